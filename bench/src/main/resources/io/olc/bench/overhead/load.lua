-- For wrk, with one thread. Arguments: the body's file, the most calls to send, the most seconds to send for.
-- Left to itself wrk cuts off the calls in flight. This waits for them, so that token counts can be compared exactly.
-- Prints "answered N" and exits 0, or exits 1 at the first status other than 200.
local sent, answered, most_calls, deadline = 0, 0, 0, 0
local NEVER_MS = 86400000

function init(args)
  wrk.method = "POST"
  wrk.body = assert(io.open(args[1])):read("*a")
  most_calls = tonumber(args[2])
  deadline = os.time() + tonumber(args[3])
end

-- wrk calls this before each request.
function delay()
  if sent < most_calls and os.time() <= deadline then
    sent = sent + 1
    return 0
  end
  if answered == sent then
    print("answered " .. answered)
    os.exit(0)
  end
  return NEVER_MS
end

function response(status, headers, body)
  if status ~= 200 then
    print("status " .. status .. ": " .. body)
    os.exit(1)
  end
  answered = answered + 1
end
