-- Adds a replica's keys to the fleet's secret, and returns them all.
-- KEYS[1]  the secret: keys with a space between them, oldest first
-- ARGV[1]  '1' if the replica has not used its key, which then counts only if there is no other
-- ARGV[2]  the replica's keys, in the same form
local MAX_KEYS = 16

local stored = redis.call('GET', KEYS[1])
if stored and ARGV[1] == '1' then
  return stored
end
local seen, all = {}, {}
for key in string.gmatch((stored or '') .. ' ' .. ARGV[2], '%x+') do
  if not seen[key] then
    seen[key] = true
    all[#all + 1] = key
  end
end
table.sort(all)
local merged = table.concat(all, ' ', 1, math.min(#all, MAX_KEYS))
if merged ~= stored then
  redis.call('SET', KEYS[1], merged)
end
return merged
