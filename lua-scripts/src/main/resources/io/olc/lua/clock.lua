-- Goes first in a script that needs the time. Time is Redis's, so replicas' clocks do not matter.

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- How long a key outlives its use.
local LINGER_MILLIS = 1000
