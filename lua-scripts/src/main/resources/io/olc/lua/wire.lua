-- Reads a batch and builds its reply. Numbers travel, and are stored, as packed big-endian doubles: as text, Lua would
-- keep only 14 digits of them.
--
-- ARGV[1]    the replica's id
-- ARGV[2]    the batch's numbers
-- ARGV[3..]  its texts, in the order in which they are read

local replica = ARGV[1]
local numbers, at = ARGV[2], 1
local texts_read = 2
local reply, replied = {}, 0
local pack, unpack_at, max, min = struct.pack, struct.unpack, math.max, math.min

-- The format is '>' and a 'd' for each number.
local function read(format)
  local from = at
  at = at + 8 * (#format - 1)
  return unpack_at(format, numbers, from)
end

local function read_text()
  texts_read = texts_read + 1
  return ARGV[texts_read]
end

-- Side keys come last in KEYS, and are read from the end.
local side_keys_read = 0

local function read_side_key()
  side_keys_read = side_keys_read + 1
  return KEYS[#KEYS + 1 - side_keys_read]
end

local function answer(format, ...)
  replied = replied + 1
  reply[replied] = pack(format, ...)
end

-- What a replica holds lapses this long after its last batch that named the key.
local LEASE_MILLIS = 10000

-- Stops debt short of where doubles lose whole numbers.
local MAX_USED = 4e15

-- Writes wait until the whole batch is decided.
local writes = {}

local function write(...)
  writes[#writes + 1] = { ... }
end

local function set_for(key, value, millis)
  write('SET', key, value, 'PX', math.ceil(min(millis, 1e13)) + LINGER_MILLIS)
end

-- Each kind of key, by its number in the batch. A kind is a table of functions:
--   load(key)              reads the key and what the batch says of it, and returns its state. Writes nothing.
--   take(state, amount)    for a counter, whose state also has `used`
--   fits and tell          only if it decides otherwise than by `used`; see batch.lua
--   read_ask(ask)          only if a call says more of it than of any counter
--   save(state, key)       writes the key, and answers with what the replica keeps of it
local kinds = {}
