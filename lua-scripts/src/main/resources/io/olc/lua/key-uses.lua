-- Merges the times at which created keys were last used.
--
-- KEYS[1]  sorted set of key ids, scored by that time in ms
-- ARGV[1]  how many to keep
-- ARGV[2…] pairs of an id and the time that a replica knows, or 0
--
-- Returns the latest time of each, with spaces between them.
local uses, latest, wrote = KEYS[1], {}, false
for i = 2, #ARGV, 2 do
  local stored, given = tonumber(redis.call('ZSCORE', uses, ARGV[i]) or 0), tonumber(ARGV[i + 1])
  if given > stored then
    redis.call('ZADD', uses, ARGV[i + 1], ARGV[i])
    wrote = true
  end
  latest[#latest + 1] = string.format('%.0f', math.max(stored, given))
end
if wrote then
  redis.call('ZREMRANGEBYRANK', uses, 0, -1 - tonumber(ARGV[1]))
end
return table.concat(latest, ' ')
