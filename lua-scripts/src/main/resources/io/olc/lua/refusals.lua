-- Keeps a tenant's last refusals, or reads them. Sending one twice changes nothing.
--
-- KEYS[1]  a sorted set of refusals as JSON, by their time. Each starts with its `sender`.
-- ARGV     none to read. Else how many to keep in all, and of one sender; for how many seconds; then times and refusals.
-- reply    to a read, a JSON list

if #ARGV == 0 then
  return '[' .. table.concat(redis.call('ZRANGE', KEYS[1], 0, -1), ',') .. ']'
end

redis.call('ZADD', KEYS[1], unpack(ARGV, 4))
local kept, kept_of = 0, {}
for _, refusal in ipairs(redis.call('ZREVRANGE', KEYS[1], 0, -1)) do
  local sender = string.match(refusal, '^[^,]*')
  kept_of[sender] = (kept_of[sender] or 0) + 1
  if kept < tonumber(ARGV[1]) and kept_of[sender] <= tonumber(ARGV[2]) then
    kept = kept + 1
  else
    redis.call('ZREM', KEYS[1], refusal)
  end
end
redis.call('EXPIRE', KEYS[1], ARGV[3])
return ''
