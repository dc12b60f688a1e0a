-- Records that a gateway replica is alive, or that it is leaving.
--
-- KEYS[1]  sorted set of replica ids, scored by the time in ms at which each counts as gone
-- ARGV[1]  this replica's id
-- ARGV[2]  "stay" or "leave"
--
-- Returns "<seconds> <microseconds> <live replicas> <1 if Redis did not know this replica, else 0>".
local LIFETIME_MS = 10000

local replicas, id = KEYS[1], ARGV[1]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local known = tonumber(redis.call('ZSCORE', replicas, id) or 0) > now

-- This write comes first: a full Redis refuses a script only if its first write can grow memory.
redis.call('ZADD', replicas, ARGV[2] == 'stay' and now + LIFETIME_MS or now, id)
redis.call('ZREMRANGEBYSCORE', replicas, '-inf', now)
redis.call('PEXPIRE', replicas, LIFETIME_MS)

return table.concat({time[1], time[2], redis.call('ZCARD', replicas), known and 0 or 1}, ' ')
