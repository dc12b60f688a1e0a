-- One period of a quota. What is spent only ever grows, so a replica can tell when Redis has lost some, and put it back.
-- Until a call ends, all of its charge is reserved; `streamed` is the part of that which streams have really used.
-- Its keys have no expiry, which would let Redis evict them; KeySweeper.java removes them.
--
-- key     a string: spent, reserved, streamed, when its reservations lapse, when the key was made, how much was put
--         back, how much was granted on top of the limit
-- side    who holds the reservations; see leases.lua
-- batch   the changes in spent and granted; when the key that the replica last saw was
--         made, and what it saw spent and granted; what its calls have reserved and streamed, and their bounds
-- call    reads its bounds; answers fits, used, what may yet be given back, granted, and the running calls' bounds
-- answer  spent, used, what may yet be given back, when the key was made, granted

local MARGIN_FOR_STREAMS = 1 / 8

-- A reservation that no lease names, and that no one renews, stays charged.
local function returnable(quota)
  return quota.lapses_at > now and quota.held - quota.streamed or 0
end

kinds[2] = {
  load = function(key)
    local leases_key = read_side_key()
    local more_spent, more_granted, seen_made_at, seen_spent, seen_granted,
      own_held, own_streamed, own_bound, own_unreserved, own_largest = read('>dddddddddd')
    local both = redis.call('MGET', key, leases_key)
    local stored, leases = both[1], both[2]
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
    local quota = {
      spent = min(MAX_USED, spent + more_spent),
      held = reserved,
      streamed = streamed,
      granted = min(MAX_USED, max(granted, seen_granted) + more_granted),
      lapses_at = own_held > 0 and now + LEASE_MILLIS or lapses_at,
      made_at = made_at,
      restored = restored,
      stored = stored,
      bound = own_bound,
      unreserved = own_unreserved,
      largest = own_largest,
      own_held = own_held,
      own_streamed = own_streamed,
      own_bound = own_bound,
      own_unreserved = own_unreserved,
      own_largest = own_largest,
      leases_key = leases_key,
      leases = leases,
    }
    quota.others_leases = read_leases(quota, stored and leases)
    quota.held = max(0, quota.held) + own_held
    quota.streamed = min(quota.held, max(0, quota.streamed) + own_streamed)
    return quota
  end,

  read_ask = function(ask)
    ask.bound, ask.unreserved, ask.largest = read('>ddd')
  end,

  -- The rule is Bounds.java's.
  fits = function(quota, limit, needed, _, ask)
    local left = limit + quota.granted - quota.spent - quota.held
    local others = quota.unreserved - max(quota.largest, ask.largest)
    local crowded = quota.unreserved > 0 and ask.unreserved > 0 and max(0, others + ask.unreserved) or 0
    return needed <= left and others + max(needed, ask.bound) + crowded * MARGIN_FOR_STREAMS <= left
  end,

  tell = function(quota, fits)
    answer('>ddddddd', fits and 1 or 0, quota.spent + quota.held, returnable(quota), quota.granted,
      quota.bound, quota.unreserved, quota.largest)
  end,

  take = function(quota, amount, _, ask)
    quota.held, quota.own_held = quota.held + amount, quota.own_held + amount
    quota.bound, quota.own_bound = quota.bound + ask.bound, quota.own_bound + ask.bound
    quota.unreserved, quota.own_unreserved = quota.unreserved + ask.unreserved, quota.own_unreserved + ask.unreserved
    quota.largest, quota.own_largest = max(quota.largest, ask.largest), max(quota.own_largest, ask.largest)
    quota.lapses_at = now + LEASE_MILLIS
    quota.taken = true
  end,

  save = function(quota, key)
    local used = quota.spent + quota.held
    local value = pack('>ddddddd',
      quota.spent, quota.held, quota.streamed, quota.lapses_at, quota.made_at, quota.restored, quota.granted)
    local exists = quota.stored or quota.taken or used > 0 or quota.granted > 0
    if exists and value ~= quota.stored then
      write('SET', key, value)
    end
    local leases = pack_leases(quota)
    if leases and leases ~= quota.leases then
      write('SET', quota.leases_key, leases)
    elseif quota.leases and not leases then
      write('DEL', quota.leases_key)
    end
    answer('>ddddd', quota.spent, used, returnable(quota), exists and quota.made_at or 0, quota.granted)
  end,
}
