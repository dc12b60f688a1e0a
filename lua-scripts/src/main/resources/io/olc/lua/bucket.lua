-- A rate. It stores what was spent, which drains away; the arithmetic is Tally.java's.
--
-- key     a string: used, drain per ms, when it was drained to, when it was last empty
-- batch   drain per ms, more to charge, what to give back, when that was taken
-- answer  used, when it was last empty

kinds[1] = {
  load = function(key)
    local drain, charge, refund, taken_at = read('>dddd')
    local stored = redis.call('GET', key)
    local used, filled_since = 0, now
    if stored then
      local old_drain, drained_at
      used, old_drain, drained_at, filled_since = unpack_at('>dddd', stored)
      used = max(0, used - max(0, now - drained_at) * old_drain)
      if used == 0 then
        filled_since = now
      end
    end
    used = min(MAX_USED, used + charge)
    -- If it has been empty since, what it holds now is other calls' and is not ours to give back.
    if filled_since <= taken_at then
      used = max(0, used - refund)
    end
    return { used = used, reserved = 0, drain = drain, filled_since = filled_since, stored = stored }
  end,

  take = function(bucket, amount)
    bucket.used = min(MAX_USED, bucket.used + amount)
  end,

  save = function(bucket, key)
    if bucket.used > 0 then
      set_for(key, pack('>dddd', bucket.used, bucket.drain, now, bucket.filled_since), bucket.used / bucket.drain)
    elseif bucket.stored then
      write('DEL', key)
    end
    answer('>dd', bucket.used, bucket.filled_since)
  end,
}
