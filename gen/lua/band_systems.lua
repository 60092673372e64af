-- Linear systems whose blocks are banded along z, as solve_bands reads them from a script.
local core = require "tendril.core"
local checks = require "tendril.checks"
local path_to = require "tendril.path_to"
local repeatable = require "tendril.repeatable"

---@alias Bands table<number, Value> by the levels from a row's point up to the point that it reads

-- An unknown, with its row of the system.
---@class Unknown
---@field key string|integer
---@field title string in messages
---@field letter Staggering
---@field blocks table<Unknown, Bands> none of which is empty
---@field right Value
---@field holds? [boolean, boolean] whether its row is that of the identity at the bottom, and at the top
---@field value? Value once it is found

local FARTHEST_BAND = 64 -- as many points as a piecewise has at a wall
local EXAMPLE = "write solve_bands({ [-1] = a, [0] = b, [1] = c }, r), or give A[row][column][d] and r[row]"

local systems = {}

-- The entry of a band, but 0 where it points beyond a wall. There it may be undefined.
---@param row Unknown
---@param d number
---@param entry Value
---@return Value
function systems.within_walls(row, d, entry)
  local zeros = {}
  for n = 1, (row.letter == "f" and math.ceil or math.floor)(math.abs(d)) do
    zeros[n] = 0
  end
  if #zeros == 0 then
    return entry
  end
  return (core.piecewise("z", systems.at_levels(row.letter, entry), d < 0 and zeros or {}, d > 0 and zeros or {}))
end

---@param letter Staggering
---@param item Value
---@return Expression
function systems.at_levels(letter, item)
  return (core.broadcast(item, core.location(item):sub(1, 2) .. letter))
end

-- Gives an entry a name in generated code, such as A_w_rho_below.
---@param matrix string
---@param row string|integer
---@param column string|integer
---@param d number
---@param entry Value
---@return Value
function systems.named(matrix, row, column, d, entry)
  local distance = math.abs(d) > 1 and math.ceil(math.abs(d)) or ""
  local band = d < 0 and "_below" or d > 0 and "_above" or ""
  return core.named(systems.identifier(("%s_%s_%s%s%s"):format(matrix, row, column, band, distance)), entry, true)
end

---@param text string
---@return string
function systems.identifier(text)
  return (text:gsub("[^%w]+", "_"):gsub("_$", ""))
end

---@param item any
---@param path string
local function check_table(item, path)
  if type(item) ~= "table" then
    checks.fail(EXAMPLE, "%s of solve_bands must be a table, but is %s", path, checks.describe(item))
  end
end

-- Checks an entry of a row, or its right side. The first that has levels says where the unknown lies.
---@param row Unknown
---@param item any
---@param path string
local function place(row, item, path)
  if not checks.is_value(item) then
    checks.fail(EXAMPLE, "%s of solve_bands must be an expression or a number, but is %s", path, checks.describe(item))
  end
  core.check_usable(item, path .. " of solve_bands")
  local letter = core.location(item):sub(3)
  if letter ~= "-" and row.letter ~= "-" and letter ~= row.letter then
    checks.fail("give the bands and the right side of a row at the location of its unknown",
      "%s of solve_bands is at %s, but %s is at %s", path, checks.staggerings[letter], row.title,
      checks.staggerings[row.letter])
  end
  row.letter = letter == "-" and row.letter or letter
end

---@param row Unknown
---@param given any
---@param path string
---@return Bands?
local function read_block(row, given, path)
  check_table(given, path)
  local bands = {}
  for d, entry in repeatable.next, given do
    if type(d) ~= "number" or 2 * d % 1 ~= 0 then
      checks.fail(EXAMPLE, "%s of solve_bands is not a band, whose key is a whole or half number of levels",
        path_to(path, d))
    elseif math.abs(d) > FARTHEST_BAND then
      checks.fail("leave the far bands out of the matrix", "%s of solve_bands is beyond the limit of %d levels",
        path_to(path, d), FARTHEST_BAND)
    end
    place(row, entry, path_to(path, d))
    bands[d] = not rawequal(entry, 0) and entry or nil
  end
  return next(bands) and bands
end

---@param row Unknown
---@param column Unknown
local function check_distances(row, column)
  for d in repeatable.next, row.blocks[column] or {} do
    if (row.letter == "-" or column.letter == "-") and (d ~= 0 or row.letter ~= column.letter) then
      core.lacks_levels(true)
      checks.fail('give its right side a location, as in broadcast(r, "ccc")',
        "solve_bands couples %s to levels, but nothing in its row is at centers or faces along z",
        (row.letter == "-" and row or column).title)
    elseif (d % 1 == 0) ~= (row.letter == column.letter) then
      checks.fail("use whole distances between like points, and halves between centers and faces",
        "the row of %s, at %s, cannot read %s, at %s, %g levels up", row.title, checks.staggerings[row.letter],
        column.title, checks.staggerings[column.letter], d)
    end
  end
end

---@param A table
---@param r table
---@return Unknown[]
local function read_rows(A, r)
  local unknowns, by_key, names = {}, {}, {}
  for key in repeatable.next, A do
    if type(key) ~= "string" and math.type(key) ~= "integer" then
      checks.fail(EXAMPLE, "the rows of solve_bands need names, but one has the key %s", repeatable.tostring(key))
    end
    by_key[key] = { key = key, title = ("the unknown '%s'"):format(key), letter = "-", blocks = {}, right = 0 }
    unknowns[#unknowns + 1], names[#names + 1] = by_key[key], tostring(key)
  end
  local function unknown_of(path, key)
    if not by_key[key] then
      checks.fail(core.suggest(repeatable.tostring(key), names, "give each unknown a row in A"),
        "%s of solve_bands belongs to no unknown, since there is no %s", path_to(path, key), path_to("A", key))
    end
    return by_key[key]
  end
  for key, item in repeatable.next, r do
    local row = unknown_of("r", key)
    place(row, item, path_to("r", key))
    row.right = item
  end
  for _, row in ipairs(unknowns) do
    local path = path_to("A", row.key)
    check_table(A[row.key], path)
    for key, given in repeatable.next, A[row.key] do
      row.blocks[unknown_of(path, key)] = read_block(row, given, path_to(path, key))
    end
  end
  return unknowns
end

-- The unknowns, in the order of their keys. If r is not a table, there is one.
---@param A any
---@param r any
---@return Unknown[]
function systems.read(A, r)
  check_table(A, "A")
  local unknowns
  if type(r) == "table" then
    unknowns = read_rows(A, r)
  else
    local only = { key = "x", title = "the unknown", letter = "-", blocks = {}, right = r }
    place(only, r, "r")
    only.blocks[only] = read_block(only, A, "A")
    unknowns = { only }
  end
  for _, row in ipairs(unknowns) do
    for _, column in ipairs(unknowns) do
      check_distances(row, column)
    end
  end
  return unknowns
end

return systems
