-- Reads running totals.
--
-- KEYS[1]  the hash that sums.lua adds to
-- reply    a JSON list of names and numbers in turn, all as strings; nil if there are none

local sums = redis.call('HGETALL', KEYS[1])
return #sums > 0 and cjson.encode(sums) or false
