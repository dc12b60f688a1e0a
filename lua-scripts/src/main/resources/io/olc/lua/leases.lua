-- Each replica's part in a quota's reservations, so that a dead one's can be given back. A replica states its whole part
-- in every batch, so to settle, to renew and to catch up after an outage are the same thing.
--
-- key     a string: when the quota's key was made; then for each replica its id, when its lease ends, what it has
--         reserved and streamed, and its calls' bounds: their total, the part not reserved, and the largest choice's

local LEASE_FORMAT = '>sdddddd'

-- A lapsed lease keeps what was streamed for so long, in case its replica was only cut off and comes to settle it.
-- That counts from when the lapse was noticed, since a jump of the clock ends every lease at once.
local AWAIT_RETURN_MILLIS = 86400000

-- In place of the largest bound.
local LAPSE_NOTICED = -1

-- Adds the other replicas' bounds to the quota, and takes out of it what this one had and what has lapsed.
-- Returns the leases to keep.
local function read_leases(quota, leases)
  -- Those of an earlier key went with it.
  if not leases or unpack_at('>d', leases) ~= quota.made_at then
    return ''
  end
  local kept, from = '', 9
  while from <= #leases do
    local id, ends_at, reserved, streamed, bound, unreserved, largest, after = unpack_at(LEASE_FORMAT, leases, from)
    if id == replica then
      quota.held, quota.streamed = quota.held - reserved, quota.streamed - streamed
    elseif ends_at > now then
      quota.bound, quota.unreserved = quota.bound + bound, quota.unreserved + unreserved
      quota.largest = max(quota.largest, largest)
      kept = kept .. string.sub(leases, from, after - 1)
    elseif streamed > 0 and largest ~= LAPSE_NOTICED then
      quota.held = quota.held - (reserved - streamed)
      kept = kept .. pack(LEASE_FORMAT, id, now, streamed, streamed, 0, 0, LAPSE_NOTICED)
    elseif streamed > 0 and ends_at + AWAIT_RETURN_MILLIS > now then
      kept = kept .. string.sub(leases, from, after - 1)
    else
      quota.spent = quota.spent + streamed
      quota.held, quota.streamed = quota.held - reserved, quota.streamed - streamed
    end
    from = after
  end
  return kept
end

-- False if no lease is left.
local function pack_leases(quota)
  local leases = quota.others_leases
  if quota.own_held > 0 then
    leases = leases .. pack(LEASE_FORMAT, replica, now + LEASE_MILLIS,
      quota.own_held, quota.own_streamed, quota.own_bound, quota.own_unreserved, quota.own_largest)
  end
  return leases ~= '' and pack('>d', quota.made_at) .. leases
end
