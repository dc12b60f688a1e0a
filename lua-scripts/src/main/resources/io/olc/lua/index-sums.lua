-- Puts a page of one hash's names into the index that sums.lua keeps.
--
-- KEYS   as in read-some-sums.lua
-- ARGV   which hash, '1' or '2'; the scan's cursor; for how many seconds the index is kept
-- reply  the next cursor, which is '0' at the end

local page = redis.call('HSCAN', KEYS[tonumber(ARGV[1])], ARGV[2], 'COUNT', 500)
for i = 1, #page[2], 2 do
  redis.call('ZADD', KEYS[4], 0, page[2][i] .. ARGV[1])
end
redis.call('EXPIRE', KEYS[4], ARGV[3])
return page[1]
