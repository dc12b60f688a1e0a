-- Tells a replica what became of a batch whose reply it never got. It follows clock.lua.
--
-- KEYS[1]  the replica's receipt
-- ARGV[1]  packed doubles: the batch's number, and when it stopped being good
-- reply    the batch's own reply if it ran; that of a late batch if it never will; nil if it still may

local number, good_until = struct.unpack('>dd', ARGV[1])
local receipt = redis.call('GET', KEYS[1])
if receipt and struct.unpack('>d', receipt) == number then
  return string.sub(receipt, 9)
end
return now > good_until and struct.pack('>dd', now, 0) or false
