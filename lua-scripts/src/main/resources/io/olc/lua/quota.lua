-- One period of a quota. What is spent only ever grows, so a replica can tell when Redis has lost some, and put it back.
-- Until a call ends, all of its charge is reserved; `streamed` is the part of that which streams have really used.
--
-- key     a string: spent, reserved, streamed, when its reservations lapse, when the key was made, how much was put
--         back, how much was granted on top of the limit
-- batch   when the period ends (0: never); the changes in spent, reserved, streamed and granted; when the key that the
--         replica last saw was made, and what it saw spent and granted; how many of its calls hold a reservation
-- call    answers fits, used, reserved, granted
-- answer  spent, used, what may yet be given back, when the key was made, granted

kinds[2] = {
  load = function(key)
    local ends_at, more_spent, more_reserved, more_streamed, more_granted, seen_made_at, seen_spent, seen_granted,
      holders = read('>ddddddddd')
    local stored = redis.call('GET', key)
    local spent, reserved, streamed, lapses_at, made_at, restored, granted = 0, 0, 0, 0, now, 0, 0
    if stored then
      spent, reserved, streamed, lapses_at, made_at, restored, granted = unpack_at('>ddddddd', stored)
    end
    if stored and seen_made_at >= made_at then
      if seen_spent > spent then
        -- A failover or an old snapshot has lost writes, so some of these reservations are of calls that are now spent
        -- and would be charged twice. It becomes a new key, with none.
        spent, restored, reserved, streamed = seen_spent, seen_spent, 0, 0
        made_at = max(now, seen_made_at + 1)
      end
    elseif seen_spent > restored then
      -- The key was lost whole. The best that any replica saw goes underneath what has been spent since.
      spent, restored = spent + seen_spent - restored, seen_spent
    end
    spent = min(MAX_USED, spent + more_spent)
    if seen_made_at == made_at then
      reserved = max(0, reserved + more_reserved)
      streamed = min(reserved, max(0, streamed + more_streamed))
    end
    if holders > 0 then
      lapses_at = now + LEASE_MILLIS
    end
    return {
      used = spent + reserved,
      -- A dead replica's reservations stay charged, and nobody will give them back.
      reserved = lapses_at > now and reserved - streamed or 0,
      spent = spent,
      granted = min(MAX_USED, max(granted, seen_granted) + more_granted),
      streamed = streamed,
      lapses_at = lapses_at,
      made_at = made_at,
      restored = restored,
      ends_at = ends_at,
      stored = stored,
    }
  end,

  fits = function(quota, limit, needed)
    return quota.used + needed <= limit + quota.granted
  end,

  tell = function(quota, fits)
    answer('>dddd', fits and 1 or 0, quota.used, quota.reserved, quota.granted)
  end,

  take = function(quota, amount)
    quota.used = quota.used + amount
    quota.reserved = quota.reserved + amount
    quota.lapses_at = now + LEASE_MILLIS
    quota.taken = true
  end,

  save = function(quota, key)
    local value = pack('>ddddddd',
      quota.spent, quota.used - quota.spent, quota.streamed, quota.lapses_at, quota.made_at, quota.restored, quota.granted)
    local exists = quota.stored or quota.taken or quota.used > 0 or quota.granted > 0
    if exists and value ~= quota.stored then
      if quota.ends_at == 0 then
        write('SET', key, value)
      else
        set_for(key, value, max(0, quota.ends_at - now))
      end
    end
    answer('>ddddd', quota.spent, quota.used, quota.reserved, exists and quota.made_at or 0, quota.granted)
  end,
}
