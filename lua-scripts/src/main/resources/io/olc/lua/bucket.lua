-- A rate. It stores what was spent, which drains away; the arithmetic is CounterState.java's and LowPoints.java's.
--
-- key     a string: used, drain per ms, when it was drained to; then its low points, oldest first: time, level
-- batch   drain per ms, more to charge, the number of refunds; for each: the amount, and when that was taken
-- answer  used

local BUCKET_HEAD_BYTES, MAX_LOW_POINTS = 24, 16

-- By their count, the formats of so many numbers.
local doubles = setmetatable({}, {
  __index = function(formats, count)
    formats[count] = '>' .. string.rep('d', count)
    return formats[count]
  end,
})

-- `lows` is flat: a time at each odd index, and its level after it.
local function note_low(lows, level)
  local last = #lows
  while last > 0 and lows[last] >= level do
    lows[last], lows[last - 1], last = nil, nil, last - 2
  end
  if last == 0 or lows[last - 1] ~= now then
    lows[last + 1], lows[last + 2], last = now, level, last + 2
  end
  if last > 2 * MAX_LOW_POINTS then
    local least = 4
    for i = 6, last - 2, 2 do
      if lows[i + 2] - lows[i] < lows[least + 2] - lows[least] then
        least = i
      end
    end
    table.remove(lows, least)
    table.remove(lows, least - 1)
  end
end

local function give_back(lows, amount, taken_at)
  local before = #lows
  while before > 0 and lows[before - 1] > taken_at do
    amount, before = min(amount, lows[before]), before - 2
  end
  for i = before + 2, #lows, 2 do
    lows[i] = lows[i] - amount
  end
  return amount
end

local function fill(bucket, amount)
  if amount > 0 then
    note_low(bucket.lows, bucket.used)
    bucket.used = min(MAX_USED, bucket.used + amount)
  end
end

kinds[1] = {
  load = function(key)
    local drain, charge, refunds = read('>ddd')
    local stored = redis.call('GET', key)
    local bucket = { used = 0, drain = drain, lows = {}, stored = stored }
    if stored then
      local used, old_drain, drained_at = unpack_at('>ddd', stored)
      bucket.used = max(0, used - max(0, now - drained_at) * old_drain)
      bucket.lows = { unpack_at(doubles[(#stored - BUCKET_HEAD_BYTES) / 8], stored, BUCKET_HEAD_BYTES + 1) }
      -- struct.unpack ends with the position that it reached.
      table.remove(bucket.lows)
    end
    fill(bucket, charge)
    for _ = 1, refunds do
      local amount, taken_at = read('>dd')
      bucket.used = bucket.used - give_back(bucket.lows, min(amount, bucket.used), taken_at)
    end
    return bucket
  end,

  take = fill,

  save = function(bucket, key)
    if bucket.used > 0 then
      local value = pack(doubles[3 + #bucket.lows], bucket.used, bucket.drain, now, unpack(bucket.lows))
      set_for(key, value, bucket.used / bucket.drain)
    elseif bucket.stored then
      write('DEL', key)
    end
    answer('>d', bucket.used)
  end,
}
