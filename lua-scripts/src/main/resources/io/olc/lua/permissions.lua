-- Goes before heartbeat.lua while a breaker is open. A user who may send heartbeats but not batches would look healthy.
-- Before version 7, Redis cannot be asked.

if redis.acl_check_cmd then
  local key = KEYS[1]
  for _, command in ipairs({
    { 'EVALSHA', 'digest', '0' }, { 'GET', key }, { 'MGET', key }, { 'SET', key, '1' }, { 'DEL', key },
    { 'HGET', key, 'field' }, { 'HGETALL', key }, { 'HSET', key, 'field', '1' }, { 'HDEL', key, 'field' },
    { 'HINCRBY', key, 'field', '1' }, { 'PEXPIRE', key, '1' }, { 'ZADD', key, '1', 'member' }, { 'ZSCORE', key, 'member' },
    { 'LLEN', key }, { 'LINDEX', key, '0' }, { 'LRANGE', key, '0', '0' }, { 'RPUSH', key, '1' }, { 'LTRIM', key, '0', '0' },
    { 'ZREMRANGEBYRANK', key, '0', '0' },
  }) do
    local asked, allowed = pcall(redis.acl_check_cmd, unpack(command))
    if asked and not allowed then
      return redis.error_reply('NOPERM this user may not run ' .. command[1])
    end
  end
end
