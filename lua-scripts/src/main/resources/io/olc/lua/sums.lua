-- Adds to a day's totals, once however often it is sent, and marks what Redis has lost of them. Each writer numbers its
-- additions, and keeps their sum apart, so that after a loss it can put back just what is missing.
--
-- KEYS[1..2]  the totals: hashes from name to whole number
-- KEYS[3]     a hash from each writer to its last number; and from `lost:WRITER` to the number that it had reached
-- KEYS[4]     this writer's part of the totals. It is whole or absent, and nothing but a repair needs it.
-- KEYS[5]     a sorted set of each name with its key's index behind it, by which one tenant's are found. It can be rebuilt.
-- ARGV        the writer; its last number, and that of this addition; '1' if it has no more to add; how many other
--             writers it has seen, and each with its number; then names and what to add. A name starts with its key's index.
--             Last, for how many seconds KEYS[5] is kept.
-- reply       JSON: `in_step`, `losses` newly found, `writers`; if it is not in step, `part` unless that is gone
local PART_KEPT_SECONDS = 7 * 86400
-- Version 0.1.0, which numbers nothing, and is known by the expiry that it sets.
local OLD_WRITER = 'old'

local writers_key, part_key = KEYS[3], KEYS[4]
local writer, last, number, complete = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4] == '1'
local index_key, index_kept_seconds = KEYS[5], tonumber(ARGV[#ARGV])
local first_sum = 6 + 2 * ARGV[5]

local function hash(key)
  local flat, fields = redis.call('HGETALL', key), {}
  for i = 1, #flat, 2 do
    fields[flat[i]] = flat[i + 1]
  end
  return fields
end

local reply = { writers = hash(writers_key), losses = 0 }
local writers = reply.writers

local function number_of(name)
  return tonumber(writers[name] or 0)
end

local function note(name, value)
  writers[name] = string.format('%d', value)
  redis.call('HSET', writers_key, name, writers[name])
end

local function mark_lost(name, reached)
  if not writers['lost:' .. name] then
    reply.losses = reply.losses + 1
    note('lost:' .. name, reached)
  end
end

local expires_in = redis.call('PTTL', KEYS[1])
if expires_in == -2 then
  -- The totals went alone, by eviction or by hand.
  local emptied = {}
  for name in pairs(writers) do
    if number_of(name) > 0 and not string.find(name, '^lost:') then
      emptied[#emptied + 1] = name
    end
  end
  for _, name in ipairs(emptied) do
    mark_lost(name, number_of(name))
    note(name, 0)
    redis.call('DEL', KEYS[2], index_key)
  end
end

for i = 6, first_sum - 1, 2 do
  if number_of(ARGV[i]) < tonumber(ARGV[i + 1]) then
    mark_lost(ARGV[i], tonumber(ARGV[i + 1]))
  end
end

-- Under a volatile policy, Redis may evict whatever has an expiry.
if expires_in >= 0 then
  note(OLD_WRITER, math.max(number_of(OLD_WRITER) + 1, tonumber(redis.call('TIME')[1])))
  redis.call('PERSIST', KEYS[1])
  redis.call('PERSIST', KEYS[2])
end

local stored = number_of(writer)
local has_part = redis.call('EXISTS', part_key) == 1
if stored == 0 and has_part then
  if not writers[writer] then
    -- Only the numbers went, so there is no telling what the totals hold.
    mark_lost(writer .. '-unknown', 1)
  end
  redis.call('DEL', part_key)
end

reply.in_step = stored == last or stored == number
if not reply.in_step then
  mark_lost(writer, last)
  if stored == 0 or has_part then
    reply.part = hash(part_key)
  else
    mark_lost(writer .. '-unknown', 1)
  end
  return cjson.encode(reply)
end

if stored ~= number then
  note(writer, number)
  for i = first_sum, #ARGV - 1, 2 do
    local which, name = string.sub(ARGV[i], 1, 1), string.sub(ARGV[i], 2)
    if redis.call('HINCRBY', KEYS[tonumber(which)], name, ARGV[i + 1]) == tonumber(ARGV[i + 1]) then
      redis.call('ZADD', index_key, 0, name .. which)
    end
    if stored == 0 or has_part then
      redis.call('HINCRBY', part_key, ARGV[i], ARGV[i + 1])
    end
  end
  redis.call('EXPIRE', part_key, math.min(PART_KEPT_SECONDS, index_kept_seconds))
  redis.call('EXPIRE', index_key, index_kept_seconds)
end
if complete and writers['lost:' .. writer] then
  writers['lost:' .. writer] = nil
  redis.call('HDEL', writers_key, 'lost:' .. writer)
end
return cjson.encode(reply)
