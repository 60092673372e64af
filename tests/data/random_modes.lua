-- Makes every fourth random kernel reproducible, or all, and gives every tenth the debug option and a chance of NaNs.
-- Some get marks of materialize, and some loops stop, by a sequence of their own, which leaves the rest of each seed's
-- graph as it is.
local modes, current = {}, {}
local all_reproducible = option("all_reproducible", false)
local all_marked = option("all_marked", false)
local sequence, has_marks

-- Chance alone would seldom give debug a temporary with a halo on every side, so one seed in twenty aims at that.
function modes.wants_halos(seed)
  return seed % 20 == 1
end

function modes.start(seed)
  sequence, has_marks = seed, all_marked or seed % 7 == 4 or modes.wants_halos(seed)
  current = { reproducible = all_reproducible or seed % 4 == 0, debug = seed % 10 == 1 }
  return current
end

-- From 0 to count - 1.
local function draw(count)
  sequence = (sequence * 1103515245 + 12345) % (1 << 31)
  return (sequence >> 16) % count
end

function modes.mark(value)
  return draw(5) == 0 and has_marks and materialize(value) or value
end

-- A third of the loops stop, and a third are branches. The body may be called again, and must then draw the same.
function modes.iterate(count, initial, body, stop)
  local kind = draw(3)
  local before = sequence
  return iterate(kind == 2 and 1 or count, initial, function(...)
    sequence = before
    return body(...)
  end, { stop = kind > 0 and stop or nil })
end

function modes.accumulate(f, initial)
  return (draw(2) == 0 and cumulative_sum or cumulative_integral)(f, initial, { from = sides[draw(2) + 1] })
end

local function bounded(fn)
  return function(a, b)
    if current.reproducible then
      return tanh(b and a * b or a) * exp(-abs(a) ^ 0.3)
    end
    return (b and fn(a, b) or fn(a)) + (current.debug and 0 * log(1.45 + a) or -0.0)
  end
end

modes.sin, modes.cos, modes.erf, modes.atan2 = bounded(sin), bounded(cos), bounded(erf), bounded(atan2)

return modes
