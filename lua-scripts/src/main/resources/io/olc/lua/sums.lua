-- Running totals, such as a day's usage.
--
-- key     a hash from name to whole number
-- batch   how long to keep the key, the number of fields; then for each its name (a text) and what to add
-- answer  nothing

kinds[4] = {
  load = function()
    local keep_millis, count = read('>dd')
    local sums = { keep_millis = keep_millis }
    for i = 1, count do
      sums[i] = { field = read_text(), more = (read('>d')) }
    end
    return sums
  end,

  save = function(sums, key)
    for _, sum in ipairs(sums) do
      write('HINCRBY', key, sum.field, sum.more)
    end
    write('PEXPIRE', key, sums.keep_millis)
  end,
}
