-- A session's sliding window: every call in it, and its current window. The arithmetic is SlidingWindow.java's.
-- It is one string, so that a call costs one read and one write.
--
-- key     a head: when the session began, its current window, when it was last called, when it last shrank, the tokens
--         in the window, the last call's id, how many leading calls have left the window;
--         then for each call, oldest first: ms since the session began, id, tokens
-- batch   window, shrink above, least window, greatest window, grow after, ttl, the number of changes;
--         for each: the call's id (0: a call let through without Redis), its time, its tokens (-1: take it out)
-- call    answers fits, used, the wait, the current window, and the id of a call that was let in
-- answer  nothing

local HEAD, HEAD_BYTES = '>dddddI4I4', 48
local CALL, CALL_BYTES = '>I6I6I4', 16
local MAX_CALL_TOKENS = 4294967295

local function count_of(session)
  return #session.calls / CALL_BYTES
end

-- Counting from 0. Gives its time, id and tokens.
local function call_at(session, index)
  local offset, id, tokens = unpack_at(CALL, session.calls, index * CALL_BYTES + 1)
  return session.began + offset, id, tokens
end

local function begin(session)
  -- Early enough for calls that were let through without Redis.
  session.began, session.current = now - session.window, session.window
  session.active_at, session.shrunk_at = now, 0
  session.tokens, session.last_id, session.expired, session.calls = 0, 0, 0, ''
end

local function append(session, at, tokens)
  local count = count_of(session)
  at = max(at, count > 0 and call_at(session, count - 1) or session.began)
  session.last_id = session.last_id + 1
  session.calls = session.calls .. pack(CALL, at - session.began, session.last_id, tokens)
  session.tokens = session.tokens + tokens
end

local function replace(session, index, tokens)
  local at, id, old = call_at(session, index)
  if index >= session.expired then
    session.tokens = session.tokens - old + max(0, tokens)
  elseif tokens < 0 then
    session.expired = session.expired - 1
  end
  local from = index * CALL_BYTES
  session.calls = string.sub(session.calls, 1, from)
    .. (tokens < 0 and '' or pack(CALL, at - session.began, id, tokens))
    .. string.sub(session.calls, from + CALL_BYTES + 1)
end

local function settle(session, id, at, tokens)
  local low, high = 0, count_of(session) - 1
  while low <= high do
    local middle = math.floor((low + high) / 2)
    local found_at, found = call_at(session, middle)
    if found == id then
      -- An older time is that of a call in a session that has since begun anew.
      return at >= found_at - session.window and replace(session, middle, tokens)
    elseif found < id then
      low = middle + 1
    else
      high = middle - 1
    end
  end
end

local function shrink_if_dense(session)
  local index = count_of(session) - 1 - session.shrink_above
  if index >= 0 and now - session.shrunk_at >= session.least and call_at(session, index) > now - session.current then
    session.current, session.shrunk_at = max(session.least, session.current * 0.8), now
  end
end

local function arrive(session)
  local current, silence = max(session.least, session.current), now - session.active_at
  while silence >= session.grow_after and current < session.greatest do
    current, silence = current * 1.25, silence - session.grow_after
  end
  session.current, session.active_at = min(session.greatest, current), now

  local count = count_of(session)
  while session.expired < count do
    local at, _, tokens = call_at(session, session.expired)
    if at > now - session.window then
      break
    end
    session.expired, session.tokens = session.expired + 1, session.tokens - tokens
  end
  -- Those that have left the window stay while the current one holds them, since they make it shrink.
  local dropped = 0
  while dropped < session.expired and call_at(session, dropped) <= now - session.current do
    dropped = dropped + 1
  end
  if dropped > 0 then
    session.calls, session.expired = string.sub(session.calls, dropped * CALL_BYTES + 1), session.expired - dropped
  end
  shrink_if_dense(session)
end

local function used_of(session, of_tokens)
  return of_tokens and session.tokens or count_of(session) - session.expired
end

-- By how much a call is too large for now. One that fits the full limit may always have an empty window.
local function excess_of(session, limit, needed, of_tokens)
  local allowance = max(1, math.floor(limit * min(1, session.current / session.window) + 1e-6))
  return used_of(session, of_tokens) + needed - max(allowance, min(needed, limit))
end

kinds[5] = {
  load = function(key)
    local session, changes = {}
    session.window, session.shrink_above, session.least, session.greatest, session.grow_after, session.ttl, changes =
      read('>ddddddd')
    local stored = redis.call('GET', key)
    if stored then
      session.began, session.current, session.active_at, session.shrunk_at, session.tokens, session.last_id,
        session.expired = unpack_at(HEAD, stored)
      session.calls = string.sub(stored, HEAD_BYTES + 1)
    end
    if not stored or now - session.active_at >= session.ttl then
      begin(session)
    end
    for _ = 1, changes do
      local id, at, tokens = read('>ddd')
      if id == 0 then
        append(session, at, min(tokens, MAX_CALL_TOKENS))
      else
        settle(session, id, at, min(tokens, MAX_CALL_TOKENS))
      end
    end
    return session
  end,

  -- A call asks about its session's calls first, and then perhaps about its tokens; a look may be at either alone.
  fits = function(session, limit, needed, of_tokens)
    if not of_tokens or session.active_at ~= now then
      arrive(session)
    end
    return excess_of(session, limit, needed, of_tokens) <= 0
  end,

  take = function(session, amount, of_tokens)
    if of_tokens then
      replace(session, count_of(session) - 1, min(amount, MAX_CALL_TOKENS))
    else
      append(session, now, 0)
      shrink_if_dense(session)
    end
  end,

  tell = function(session, fits, taken, limit, needed, of_tokens)
    local wait = session.window
    if not fits then
      local excess = excess_of(session, limit, needed, of_tokens)
      for index = session.expired, count_of(session) - 1 do
        local at, _, tokens = call_at(session, index)
        excess = excess - (of_tokens and tokens or 1)
        if excess <= 0 then
          wait = at + session.window - now
          break
        end
      end
    end
    answer('>ddddd', fits and 1 or 0, used_of(session, of_tokens), wait, session.current, taken and session.last_id or 0)
  end,

  save = function(session, key)
    if session.last_id > 0 then
      local head = pack(HEAD, session.began, session.current, session.active_at, session.shrunk_at, session.tokens,
        session.last_id, session.expired)
      set_for(key, head .. session.calls, session.active_at + session.ttl - now)
    end
  end,
}
