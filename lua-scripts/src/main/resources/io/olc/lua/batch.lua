-- Applies all that one replica has to settle, top up and renew, then decides its waiting calls in turn.
-- It follows clock.lua, wire.lua and the kinds.
--
-- KEYS[1]    the replica's receipt: this batch's number and reply, for recall.lua
-- KEYS[2..]  the keys that the batch touches
-- batch      when it was sent, for how long it is good, its number, how long to keep the receipt, the number of calls;
--            for each key, its kind and what that kind reads;
--            for each call, the number of its counters, and for each: key index, shadow, capacity, needed, amount
-- reply      now, and 0 if the batch came too late to run; else 1, then
--            for each call, for each counter: fits, used, reserved;
--            for each key, what its kind answers

-- Absorbs the rounding in a bucket's drain, so that a call fits at exactly the advertised time.
local EPSILON = 1e-6

local sent_at, good_for, number, keep_millis, calls = read('>ddddd')
-- The replica has stopped waiting, and will ask what became of the batch. It must never run after that.
if now > sent_at + good_for then
  return pack('>dd', now, 0)
end
answer('>dd', now, 1)

local states = {}
for i = 2, #KEYS do
  local kind = kinds[read('>d')]
  states[i] = kind.load(KEYS[i])
  states[i].kind = kind
end

local counters, shadows, amounts, fits = {}, {}, {}, {}
for _ = 1, calls do
  local count = read('>d')
  local enforced_fit, all_fit = true, true
  for i = 1, count do
    local index, shadow, capacity, needed, amount = read('>ddddd')
    counters[i], shadows[i], amounts[i] = states[index], shadow == 1, amount
    fits[i] = counters[i].used + needed <= capacity + EPSILON
    enforced_fit = enforced_fit and (fits[i] or shadows[i])
    all_fit = all_fit and fits[i]
  end
  for i = 1, count do
    local counter = counters[i]
    if enforced_fit and (all_fit or not shadows[i]) then
      counter.kind.take(counter, amounts[i])
    end
    answer('>ddd', fits[i] and 1 or 0, counter.used, counter.reserved)
  end
end

-- Every write comes last, so that an error cannot leave half a batch behind.
for i = 2, #KEYS do
  states[i].kind.save(states[i], KEYS[i])
end

local packed = table.concat(reply)
set_for(KEYS[1], pack('>d', number) .. packed, keep_millis)
return packed
