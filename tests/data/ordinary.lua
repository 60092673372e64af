#!/usr/bin/env tendril
-- Scripts are rewritten before they run. This one asserts that every part of Lua's grammar still means what it did.
-- luacheck: ignore 581 (it negates comparisons on purpose)
local q, p = center "q", center "p"

local function none() end
local function three() return 1, 2, 3 end
local function same(...) return ... end

-- Logic keeps its values, its laziness and its count of results.
assert((nil or 5) == 5 and (false and error("not lazy")) == false and (1 and 2 or 3) == 2)
assert(select("#", three() and three()) == 1 and select("#", none() or none()) == 1)
assert(none() == nil and nil == none() and three() == 1 and 1 == three())
assert(not nil == true and not (1 == 2) and (1 ~= 2) == true and 1 < 2 == true and - -1 == 1 and 2 ^ -1 == 0.5)
assert(not not same"text" and #same{1, 2} == 2 and ~0 == -1 and 1 << 2 | 1 == 5 and 7 // 2 .. "" == "3")
assert(setmetatable({}, { __eq = function() return true end }) == {})

-- Expressions are ordinary values.
local absent = none()
assert((absent or q) == q and q ~= p and q ~= nil and q ~= "q" and assert(q) and center "q" == q)
assert(lt(1, 2) and not gt(1, 2) and max(2, 3) == 3 and math.type(floor(2.5)) == "integer" and sqrt(4) == 2)
assert(location(q * z_c) == "ccc" and location(1) == "---" and location(shift(q, 1 / 2)) == "ccf")
assert(z.grad == grad and sides[2] == "top" and spacing(q) == dz_c and staggering(dz_f) == "f")
assert(value(q).kind == "value" and vorticity(1, 2)[2] == 2 and extrapolate.kind == "extrapolate")

-- Strings, comments and numbers hide nothing from the reader, and nothing in them is rewritten.
assert([==[a ]] and b == c]==] == "a ]] and b \61= c" and 'it\'s or' == "it's \z
  or") --[[ if x and
  y ]] assert(0x1p-1 == .5 and 1e+1 == 10 and 0xe-1 == 13 and 3. == 3)

-- Statements.
local object <const> = { n = 0, [1 == 1] = "yes"; list = { 1 and 2, nil or 3 } }
function object:add(n) self.n = self.n + (n or 1) return self end
function object.list.size() return 2; end
object:add():add(2).list[1], object.m = object.n == 3, ...
assert(object.list[1] == true and object[true] == "yes" and object.list.size() == 2)
do
  local _ <close> = setmetatable({}, { __close = function() object.closed = true end })
end
assert(object.closed)
local total = 0
for n = 1, 1 == 1 and 4 or 0 do
  if n == 1 then goto continue elseif n == 4 or none() then break else total = total + n end
  do local _ = n end
  ::continue::
end
repeat local done = total == 5 until done
while(total ~= 0)do total = total - 1 end
local flag = total == 0
;(function(...) assert(flag and select("#", ...) == 0) end)()
assert(select(2, pcall(function() error({ code = 7 }) end)).code == 7)
assert(coroutine.wrap(function() coroutine.yield(q ~= p and 4) end)() == 4)
assert(load("return ... == 1 and pi")(1) == math.pi and load("return x", "chunk", "t", { x = 2 })() == 2)

-- Order and text are the same on every run.
local keys, walked = {}, {}
local mixed = { b = 1, a = 1, [2] = 1, [1] = 1, [p] = 1, [q] = 1, [true] = 1 }
for key in pairs(mixed) do keys[#keys + 1] = tostring(key) end
for key in next, mixed do walked[#walked + 1], mixed[key] = tostring(key), nil end
assert(table.concat(keys, " ") == "1 2 a b true q p" and table.concat(walked, " ") == "1 2 a b true q p")
assert(next(mixed) == nil and next({ 1 }, 1) == nil and tostring({}) == "table" and tostring(1.5) == "1.5")

local objects = {}
for n = 1, 300 do objects[{ rank = n % 7, n = n }] = true end
local list = {}
for object_key in pairs(objects) do list[#list + 1] = object_key end
table.sort(list, function(a, b) return a.rank < b.rank end)
for n = 2, 300 do
  assert(list[n - 1].rank < list[n].rank or list[n - 1].rank == list[n].rank and list[n - 1].n < list[n].n)
end
local step, state = pairs({ a = 1, b = 2 })
assert(step(state) == "a" and step(state) == "a" and ("%s %d%%p"):format({}, 3) == "table 3%p")

kernel "passed" { out = q }
