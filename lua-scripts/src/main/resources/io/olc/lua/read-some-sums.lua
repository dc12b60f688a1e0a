-- Reads a page of the totals whose names have a prefix.
--
-- KEYS   the two hashes that sums.lua adds to, its writers, and its index
-- ARGV   the prefix; the entry of the index after which to begin
-- reply  a JSON list of lists of strings. The first has '1' if the index is whole, and the entry after which more may
--        follow, or ''. Then for each of the three hashes, names and numbers in turn.

local PAGE = 1000

local entries = redis.call('ZRANGEBYLEX', KEYS[4], '(' .. ARGV[2], '(' .. ARGV[1] .. '\255', 'LIMIT', 0, PAGE)
local whole = redis.call('ZCARD', KEYS[4]) >= redis.call('HLEN', KEYS[1]) + redis.call('HLEN', KEYS[2])
local lists = { { whole and '1' or '0', entries[PAGE] or '' }, {}, {}, redis.call('HGETALL', KEYS[3]) }
for _, entry in ipairs(entries) do
  local which, name = tonumber(string.sub(entry, -1)), string.sub(entry, 1, -2)
  local sum = redis.call('HGET', KEYS[which], name)
  if sum then
    table.insert(lists[1 + which], name)
    table.insert(lists[1 + which], sum)
  end
end
for i, list in ipairs(lists) do
  lists[i] = #list > 0 and cjson.encode(list) or '[]'
end
return '[' .. table.concat(lists, ',') .. ']'
