-- Applies all that one replica has to settle, top up and renew, then decides its waiting calls in turn.
-- It follows clock.lua, wire.lua and the kinds.
--
-- KEYS[1]    the replica's receipts: a hash with two fields for each batch that may be unanswered. Each begins with
--            the batch's number. reply:N goes on with its reply, for recall.lua; taken:N with what it took of each key.
-- KEYS[2..]  the keys that the batch touches, and then their side keys
-- batch      when it was sent, for how long it is good, its number, its receipt's, that of the unanswered batch before
--            it (-1: none), how long to keep the receipts, the numbers of keys and of calls;
--            for each key, its kind and what that kind reads;
--            for each leased key in each unanswered batch: its index here, that batch's receipt, its index there; a 0;
--            for each call, the number of its counters, whether it takes or only looks, and for each counter: key
--            index, whether it is a shadow, whether it counts tokens, capacity, needed, amount, and what its kind reads
-- reply      now, and 0 if the batch is turned away; else 1, then
--            for each call, for each counter: fits and used, unless its kind tells otherwise;
--            for each key, what its kind answers

-- Absorbs the rounding in a bucket's drain, so that a call fits at exactly the advertised time.
local EPSILON = 1e-6

-- What a batch's calls took of one key: the amount, and a quota's three bounds.
local TAKEN, TAKEN_BYTES = '>dddd', 32
local NOTHING_TAKEN = pack(TAKEN, 0, 0, 0, 0)

local sent_at, good_for, number, receipt, follows, keep_millis, keys, calls = read('>dddddddd')

local earlier = setmetatable({}, {
  __index = function(receipts, wanted)
    receipts[wanted] = redis.call('HGET', KEYS[1], 'taken:' .. wanted)
    return receipts[wanted]
  end,
})

-- If it is late, the replica has stopped waiting and will ask what became of it. It must never run after that.
-- Nor may it overtake a batch whose news would then undo its own.
if now > sent_at + good_for or follows >= 0 and (not earlier[follows] or unpack_at('>d', earlier[follows]) ~= number - 1) then
  return pack('>dd', now, 0)
end
answer('>dd', now, 1)

local states = {}
for i = 2, keys + 1 do
  local kind = kinds[read('>d')]
  states[i] = kind.load(KEYS[i])
  states[i].kind = kind
end

-- The replica has stated its leases without what it has yet to learn that it was granted.
while true do
  local index = read('>d')
  if index == 0 then
    break
  end
  local its_receipt, its_index = read('>dd')
  local amount, bound, unreserved, largest = unpack_at(TAKEN, earlier[its_receipt], 9 + (its_index - 2) * TAKEN_BYTES)
  if amount > 0 or bound > 0 then
    states[index].kind.take(states[index], amount, false, { bound = bound, unreserved = unreserved, largest = largest })
  end
end

local function note_taken(counter, ask)
  local taken = counter.in_batch or { 0, 0, 0, 0 }
  counter.in_batch, taken[1] = taken, taken[1] + ask.amount
  if counter.kind.read_ask then
    taken[2], taken[3], taken[4] = taken[2] + ask.bound, taken[3] + ask.unreserved, max(taken[4], ask.largest)
  end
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
      note_taken(ask.counter, ask)
    end
    local tell = kind.tell or tell_used
    tell(ask.counter, ask.fits, taken, ask.capacity, ask.needed, ask.of_tokens)
  end
end

local taken = { pack('>d', number) }
for i = 2, keys + 1 do
  states[i].kind.save(states[i], KEYS[i])
  taken[i] = states[i].in_batch and pack(TAKEN, unpack(states[i].in_batch)) or NOTHING_TAKEN
end

-- Redis does not roll back. With the receipt first, a write that fails cannot get the others applied again.
local packed = table.concat(reply)
redis.call('HSET', KEYS[1], 'reply:' .. receipt, taken[1] .. packed, 'taken:' .. receipt, table.concat(taken))
redis.call('PEXPIRE', KEYS[1], keep_millis + LINGER_MILLIS)
local failure
for _, command in ipairs(writes) do
  local result = redis.pcall(unpack(command))
  failure = failure or (type(result) == 'table' and result.err and result)
end
return failure or packed
