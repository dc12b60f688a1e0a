-- Replaces a string, unless another replica has changed it. Returns what it now is. A missing one is empty.
-- KEYS[1]  the string
-- ARGV[1]  what this replica last read
-- ARGV[2]  what is to take its place
local stored = redis.call('GET', KEYS[1]) or ''
if stored ~= ARGV[1] or stored == ARGV[2] then
  return stored
end
redis.call('SET', KEYS[1], ARGV[2])
return ARGV[2]
