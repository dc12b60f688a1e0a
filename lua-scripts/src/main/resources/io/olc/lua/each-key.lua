-- Runs a command on each key, and returns for how many of them it did anything.
--
-- ARGV[1]  PERSIST or UNLINK

local changed = 0
for _, key in ipairs(KEYS) do
  changed = changed + redis.call(ARGV[1], key)
end
return tostring(changed)
