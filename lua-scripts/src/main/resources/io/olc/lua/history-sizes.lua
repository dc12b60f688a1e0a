-- What each of a tenant's conversations takes of its cap and its share. It follows clock.lua and history-memory.lua.
--
-- KEYS[1]  a hash of each conversation's bytes, and their `total`
-- KEYS[2]  a sorted set of when each conversation expires
-- ARGV     the step, the session, the tenant's cap, the conversation's bytes, its life in milliseconds, and whether
--          there is no other tenant
-- reply    the most bytes that this conversation may have. `raise` has done nothing if it asked for more

local step, session, cap, bytes, millis = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local sole_tenant = ARGV[6] == 'true'
local MAX_SWEPT = 500
-- What Redis needs to keep one conversation's key and its entries here, even once it is deleted.
local ENTRY_BYTES = 512

local function count(field)
  return tonumber(redis.call('HGET', KEYS[1], field) or 0)
end

local function forget(field)
  local size = count(field)
  if size > 0 then
    redis.call('HINCRBY', KEYS[1], 'total', -size)
  end
  redis.call('HDEL', KEYS[1], field)
  redis.call('ZREM', KEYS[2], field)
end

for _, expired in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', now, 'LIMIT', 0, MAX_SWEPT)) do
  forget(expired)
end

local own = count(session)
local total = count('total')
local spare = free_memory()
if not sole_tenant then
  -- A tenant may hold only as much as it leaves free.
  spare = math.floor((spare - total - ENTRY_BYTES * redis.call('ZCARD', KEYS[2])) / 2)
end
local room = own + math.max(0, math.min(cap - total, spare))
if step == 'lower' or (step == 'raise' and bytes <= room) then
  bytes = step == 'raise' and math.max(own, bytes) or math.min(own, bytes)
  forget(session)
  redis.call('HSET', KEYS[1], session, bytes)
  redis.call('HINCRBY', KEYS[1], 'total', bytes)
  redis.call('ZADD', KEYS[2], now + millis, session)
  local life = math.max(millis, redis.call('PTTL', KEYS[1]))
  redis.call('PEXPIRE', KEYS[1], life)
  redis.call('PEXPIRE', KEYS[2], life)
end
return string.format('%.0f', math.min(room, 2 ^ 53))
