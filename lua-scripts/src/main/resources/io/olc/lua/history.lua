-- A session's conversation, and the lease that lets one turn at a time change it. It follows history-memory.lua.
--
-- KEYS[1]  the conversation: a hash of `packed`, and `by`, the token of the turn that wrote it
-- KEYS[2]  the lease: the token of the turn that is running
-- ARGV     the step, the turn's token, milliseconds for the key that the step writes, and a conversation
-- reply    '+', followed by the conversation for `begin` and `read`; '-' if the lease is not this turn's;
--          '!' if there is no memory for a `commit`

local step, token, millis, packed = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

if step == 'begin' and not redis.call('SET', KEYS[2], token, 'NX', 'PX', millis) then
  return '-'
end
if step == 'begin' or step == 'read' then
  return '+' .. (redis.call('HGET', KEYS[1], 'packed') or '')
end

local written = redis.call('HGET', KEYS[1], 'by') == token
if written and step == 'commit' then
  return '+'
elseif written and step == 'undo' then
  -- The commit's reply was lost, so its client was told that it failed.
  redis.call('HSET', KEYS[1], 'packed', packed, 'by', '')
  return '+'
elseif redis.call('GET', KEYS[2]) ~= token then
  return '-'
elseif step == 'renew' then
  redis.call('PEXPIRE', KEYS[2], millis)
  return '+'
elseif step == 'commit' then
  -- On a Cluster, the tenant's share was judged by another shard's memory. What a deletion leaves always fits.
  local growth = #packed - redis.call('HSTRLEN', KEYS[1], 'packed')
  if growth > 0 and struct.unpack('>i8', packed) > 0 and growth > free_memory() then
    return '!'
  end
  redis.call('HSET', KEYS[1], 'packed', packed, 'by', token)
  redis.call('PEXPIRE', KEYS[1], millis)
end
redis.call('DEL', KEYS[2])
return '+'
