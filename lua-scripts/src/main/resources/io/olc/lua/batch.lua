-- Applies all that one replica has to settle, top up and renew, then decides its waiting calls in turn.
-- It follows clock.lua, wire.lua and the kinds.
--
-- KEYS[1]    the replica's receipt: this batch's number and reply, for recall.lua
-- KEYS[2..]  the keys that the batch touches, and then their side keys
-- batch      when it was sent, for how long it is good, its number, how long to keep the receipt, the numbers of keys
--            and of calls;
--            for each key, its kind and what that kind reads;
--            for each call, the number of its counters, whether it takes or only looks, and for each counter: key
--            index, whether it is a shadow, whether it counts tokens, capacity, needed, amount, and what its kind reads
-- reply      now, and 0 if the batch came too late to run; else 1, then
--            for each call, for each counter: fits and used, unless its kind tells otherwise;
--            for each key, what its kind answers

-- Absorbs the rounding in a bucket's drain, so that a call fits at exactly the advertised time.
local EPSILON = 1e-6

local sent_at, good_for, number, keep_millis, keys, calls = read('>dddddd')
-- The replica has stopped waiting, and will ask what became of the batch. It must never run after that.
if now > sent_at + good_for then
  return pack('>dd', now, 0)
end
answer('>dd', now, 1)

local states = {}
for i = 2, keys + 1 do
  local kind = kinds[read('>d')]
  states[i] = kind.load(KEYS[i])
  states[i].kind = kind
end

local function fits_by_used(counter, capacity, needed)
  return counter.used + needed <= capacity + EPSILON
end

local function tell_used(counter, fits)
  answer('>dd', fits and 1 or 0, counter.used)
end

-- For a call that only looks: to ask a session whether a call fits moves its window.
local function copies_of(originals)
  return setmetatable({}, {
    __index = function(copies, index)
      local copy = {}
      for name, value in pairs(originals[index]) do
        copy[name] = value
      end
      copies[index] = copy
      return copy
    end,
  })
end

local asks = {}
for _ = 1, calls do
  local count, takes = read('>dd')
  local enforced_fit, all_fit = takes == 1, true
  local counters = takes == 1 and states or copies_of(states)
  for i = 1, count do
    local ask = asks[i] or {}
    local index, shadow, of_tokens
    index, shadow, of_tokens, ask.capacity, ask.needed, ask.amount = read('>dddddd')
    asks[i], ask.counter, ask.shadow, ask.of_tokens = ask, counters[index], shadow == 1, of_tokens == 1
    local kind = ask.counter.kind
    if kind.read_ask then
      kind.read_ask(ask)
    end
    ask.fits = (kind.fits or fits_by_used)(ask.counter, ask.capacity, ask.needed, ask.of_tokens, ask)
    enforced_fit = enforced_fit and (ask.fits or ask.shadow)
    all_fit = all_fit and ask.fits
  end
  for i = 1, count do
    local ask = asks[i]
    local kind, taken = ask.counter.kind, enforced_fit and (all_fit or not ask.shadow)
    if taken then
      kind.take(ask.counter, ask.amount, ask.of_tokens, ask)
    end
    local tell = kind.tell or tell_used
    tell(ask.counter, ask.fits, taken, ask.capacity, ask.needed, ask.of_tokens)
  end
end

for i = 2, keys + 1 do
  states[i].kind.save(states[i], KEYS[i])
end

-- Redis does not roll back. With the receipt first, a write that fails cannot get the others applied again.
local packed = table.concat(reply)
redis.call('SET', KEYS[1], pack('>d', number) .. packed, 'PX', keep_millis + LINGER_MILLIS)
local failure
for _, command in ipairs(writes) do
  local result = redis.pcall(unpack(command))
  failure = failure or (type(result) == 'table' and result.err and result)
end
return failure or packed
