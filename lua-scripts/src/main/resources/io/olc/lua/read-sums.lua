-- Reads running totals.
--
-- KEYS   hashes that sums.lua adds to
-- reply  a JSON list with, for each hash, a list of names and numbers in turn, all as strings

local lists = {}
for i, key in ipairs(KEYS) do
  local sums = redis.call('HGETALL', key)
  lists[i] = #sums > 0 and cjson.encode(sums) or '[]'
end
return '[' .. table.concat(lists, ',') .. ']'
