-- For wrk, with one thread. Arguments: the body's file, the most calls to send, the most seconds to send for,
-- and perhaps a file of callers who take turns, each a line with an Authorization header, a tab and a user.
-- Left to itself wrk cuts off the calls in flight. This waits for them, so that token counts can be compared exactly.
-- Prints "answered N" and exits 0, or exits 1 at the first status other than $EXPECTED_STATUS, or else 200.
local sent, answered, most_calls, deadline = 0, 0, 0, 0
local EXPECTED = tonumber(os.getenv("EXPECTED_STATUS") or "200")
local NEVER_MS = 86400000

local function take_turns(callers_file)
  local requests, turn = {}, 0
  for line in io.lines(callers_file) do
    wrk.headers["Authorization"], wrk.headers["X-User-Id"] = line:match("(.*)\t(.*)")
    requests[#requests + 1] = wrk.format()
  end
  return function()
    turn = turn % #requests + 1
    return requests[turn]
  end
end

function init(args)
  wrk.method = "POST"
  wrk.body = assert(io.open(args[1])):read("*a")
  most_calls = tonumber(args[2])
  deadline = os.time() + tonumber(args[3])
  request = args[4] and take_turns(args[4])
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
  if status ~= EXPECTED then
    print("status " .. status .. ": " .. body)
    os.exit(1)
  end
  answered = answered + 1
end
