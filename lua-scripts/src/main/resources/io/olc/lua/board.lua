-- Posts a replica's notice, and returns the other replicas', in one step. It follows clock.lua.
--
-- KEYS[1]  hash: by replica, the time at which its notice expires, as a packed double, and then the notice
-- ARGV[1]  this replica's id
-- ARGV[2]  its notice
-- ARGV[3]  for how many ms that holds
--
-- Returns each other replica's id and notice, each after its length as a packed 32-bit integer.
local board, id, lifetime = KEYS[1], ARGV[1], tonumber(ARGV[3])

-- This write comes first: a full Redis refuses a script only if its first write can grow memory.
redis.call('HSET', board, id, struct.pack('>d', now + lifetime) .. ARGV[2])
redis.call('PEXPIRE', board, lifetime)

local posted, reply = redis.call('HGETALL', board), {}
for i = 1, #posted, 2 do
  local replica, notice = posted[i], posted[i + 1]
  if struct.unpack('>d', notice) <= now then
    redis.call('HDEL', board, replica)
  elseif replica ~= id then
    reply[#reply + 1] = struct.pack('>i4', #replica) .. replica .. struct.pack('>i4', #notice - 8) .. string.sub(notice, 9)
  end
end
return table.concat(reply)
