-- Tells a replica what became of a batch whose reply it never got. It follows clock.lua.
--
-- KEYS[1]  the replica's receipts; see batch.lua
-- ARGV[1]  packed doubles: the batch's number, its receipt's, and when it stopped being good
-- reply    the batch's own reply if it ran; that of a late batch if it never will; nil if it still may

local number, receipt_number, good_until = struct.unpack('>ddd', ARGV[1])
local receipt = redis.call('HGET', KEYS[1], 'reply:' .. receipt_number)
if receipt and struct.unpack('>d', receipt) == number then
  return string.sub(receipt, 9)
end
return now > good_until and struct.pack('>dd', now, 0) or false
