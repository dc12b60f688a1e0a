-- Adds to the log of created keys, and returns the next page of it that a replica has not read.
--
-- KEYS[1]  list of "<number> <stamp> <key as JSON>". Numbers rise by one. A stamp is random, so a replica that finds
--          the last entry it read knows that nothing before it was lost.
-- ARGV[1]  "<number> <stamp> " of that entry, or ""
-- ARGV[2]  "always", or "if-read" to write only for a replica that has read everything
-- ARGV[3]  how many of the oldest entries to drop
-- ARGV[4]  a new stamp
-- ARGV[5…] the keys to add
--
-- Returns lines: "<first number> <last number> <1 if the page starts over, else 0>", then the entries.
local PAGE = 500

local log, mark, drop = KEYS[1], ARGV[1], tonumber(ARGV[3])

local function number_of(entry)
  return tonumber(string.match(entry, '^%d+'))
end

local length = redis.call('LLEN', log)
local first = length > 0 and number_of(redis.call('LINDEX', log, 0)) or 1
local last = first + length - 1
local read, starts_over = first - 1, mark ~= ''
if starts_over and number_of(mark) >= first and number_of(mark) <= last then
  if string.sub(redis.call('LINDEX', log, number_of(mark) - last - 1), 1, #mark) == mark then
    read, starts_over = number_of(mark), false
  end
end

if ARGV[2] == 'always' or (read == last and not starts_over) then
  local entries = {}
  for i = 5, #ARGV do
    last = last + 1
    entries[#entries + 1] = string.format('%d %s ', last, ARGV[4]) .. ARGV[i]
  end
  if #entries > 0 then
    redis.call('RPUSH', log, unpack(entries))
  end
  if drop > 0 and first + drop <= read then
    redis.call('LTRIM', log, drop, -1)
    first = first + drop
  end
end

local page = read < last and redis.call('LRANGE', log, read - last, math.min(read - last + PAGE - 1, -1)) or {}
table.insert(page, 1, string.format('%d %d %d', first, last, starts_over and 1 or 0))
return table.concat(page, '\n')
