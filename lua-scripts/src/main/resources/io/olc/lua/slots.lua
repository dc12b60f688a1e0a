-- A concurrency limit. Each replica states how many slots it holds, as a lease; so to release, to renew and to catch up
-- after an outage are the same thing, and none can be done twice.
--
-- key     a hash from replica to: slots held, when the lease ends
-- batch   the slots that this replica holds
-- answer  the slots that all hold

kinds[3] = {
  load = function(key)
    local held = read('>d')
    local leases = redis.call('HGETALL', key)
    local slots = { used = held, held = held }
    for i = 1, #leases, 2 do
      local count, ends_at = unpack_at('>dd', leases[i + 1])
      if leases[i] == replica then
        slots.listed = true
      elseif ends_at > now then
        slots.used = slots.used + count
      else
        slots.lapsed = leases[i]
      end
    end
    return slots
  end,

  take = function(slots, amount)
    slots.used = slots.used + amount
    slots.held = slots.held + amount
  end,

  save = function(slots, key)
    if slots.held > 0 then
      write('HSET', key, replica, pack('>dd', slots.held, now + LEASE_MILLIS))
      write('PEXPIRE', key, LEASE_MILLIS + LINGER_MILLIS)
    elseif slots.listed then
      write('HDEL', key, replica)
    end
    if slots.lapsed then
      write('HDEL', key, slots.lapsed)
    end
    answer('>d', slots.used)
  end,
}
