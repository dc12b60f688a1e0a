
-- Follows overhead/load.lua. Arguments after its first three: what every key starts with, how many keys and users
-- there are, and how many calls were sent before. Users call in turn, so none finds its counters in a CPU cache.
local init_load = init

function init(args)
  init_load({args[1], args[2], args[3]})
  local key_start, keys, users, before = args[4], tonumber(args[5]), tonumber(args[6]), tonumber(args[7])
  wrk.headers["Content-Type"] = "application/json"
  local line, rest = wrk.format():match("^(.-\r\n)(.*)$")
  local headers = "Authorization: Bearer %s%d\r\nX-User-Id: user-%d\r\nX-Forwarded-For: 10.%d.%d.7\r\n"
  -- wrk makes one request just to check it, which is not sent.
  local turn = before - 1
  request = function()
    -- A prime stride reaches every user, in an order unlike the file's.
    local user = turn * 15485863 % users
    turn = turn + 1
    return line .. headers:format(key_start, user % keys, user, user % 4, math.floor(user / 4) % 256) .. rest
  end
end
