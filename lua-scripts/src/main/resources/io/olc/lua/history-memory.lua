-- Goes first in a script that lets history grow.

-- The bytes that history may still take on this server. The last quarter of its memory is left to limits and totals.
local function free_memory()
  local info = redis.pcall('INFO', 'memory')
  local function field(name)
    return type(info) == 'string' and tonumber(string.match(info, '\n' .. name .. ':(%d+)')) or 0
  end
  local most = field('maxmemory')
  if most == 0 then
    most = field('total_system_memory')
  end
  return most == 0 and math.huge or math.floor(most * 3 / 4) - field('used_memory')
end

