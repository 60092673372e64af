---@meta
-- tendril's language, for the Lua language server. Nothing runs this file.

-- Types

---A value at every point of a location. It is a node of the graph: nothing is computed while the script runs.
---@class tendril.Expression
---@operator add(tendril.Value): tendril.Expression
---@operator sub(tendril.Value): tendril.Expression
---@operator mul(tendril.Value): tendril.Expression
---@operator div(tendril.Value): tendril.Expression
---@operator mod(tendril.Value): tendril.Expression
---@operator pow(tendril.Value): tendril.Expression
---@operator unm: tendril.Expression

---A comparison at every point. Combine tests with `&`, `|` and `~`, and use them in `where`, never in Lua's `if`.
---@class tendril.Test
---@operator band(tendril.Test|boolean): tendril.Test
---@operator bor(tendril.Test|boolean): tendril.Test
---@operator bnot: tendril.Test

---@alias tendril.Value tendril.Expression|number

---A letter for each of x, y and z: `c` (center), `f` (face) or `-` (does not vary along that axis).
---@alias tendril.Location "ccc"|"ccf"|"fcc"|"cfc"|"cc-"|"--c"|"--f"|"---"|string

---@class tendril.Condition
---@field kind "value"|"gradient"|"divergence"|"vorticity"|"extrapolate"|"first_order"|"third_order"|"upwind"
---@field [integer] tendril.Value Its arguments.

---An operator's last table. Either wall may be left out.
---@class tendril.Conditions
---@field bottom? tendril.Condition At the low wall of z.
---@field top? tendril.Condition At the high wall of z.
---@field west? tendril.Condition At the low wall of x.
---@field east? tendril.Condition At the high wall of x.
---@field south? tendril.Condition At the low wall of y.
---@field north? tendril.Condition At the high wall of y.
---@field spacing? tendril.Value Replaces the grid's spacing at the result's location.

---@class tendril.FluxOptions: tendril.Conditions
---@field wet? tendril.Test The cells whose values count. A face beside any other has no flux.

---@class tendril.LimiterOptions: tendril.FluxOptions
---@field courant? "face"|"donor" With "donor", the Courant number and `spacing` are those of the donor cell.

---@class tendril.WenoOptions
---@field order? 3|5|7|9 5 by default.
---@field epsilon? tendril.Value Added to each roughness, in the units of q squared; 1e-8 by default.
---@field smoothness? tendril.Expression[] The weights come from the mean roughness of these, not from that of q.
---@field wet? tendril.Test The cells whose values count. A face beside any other has no flux.

---The points nearest each wall, counted from the wall. `false` keeps a point as it is.
---@class tendril.Pieces
---@field bottom? (tendril.Value|tendril.Test|boolean)[]
---@field top? (tendril.Value|tendril.Test|boolean)[]
---@field west? (tendril.Value|tendril.Test|boolean)[]
---@field east? (tendril.Value|tendril.Test|boolean)[]
---@field south? (tendril.Value|tendril.Test|boolean)[]
---@field north? (tendril.Value|tendril.Test|boolean)[]

---@alias tendril.Topology
---| "bounded" # n centers and n + 1 faces, the outer two being walls
---| "periodic" # n of each
---| "halo" # no walls: the caller's arrays go on past the ends

---@alias tendril.Schedule
---| "auto" # the plan with the lowest estimated time
---| "sweep" # a thread carries a few points of a plane along the third axis
---| "box" # a thread computes a few points along each axis
---| "tile" # a block takes a run of consecutive levels
---| "columns" # the threads of a block have a piece each of a few whole columns
---| "march" # a sweep along z that shares nothing
---| "sheet" # a sweep along z that shares costly values through shared memory
---| "ribbon" # a sweep along z that shares costly values within a warp
---| "inline" # the baseline: each point computes all that it needs

---@class tendril.Options
---@field precision? "f64"|"f32" Of the arithmetic, and of fields that have no type; "f64" by default.
---@field layout? "zxy"|"zyx"|"xyz"|"xzy"|"yxz"|"yzx"|(tendril.Dimension|string)[] From the fastest; "zxy" by default.
---@field x? tendril.Topology The ends of x; "bounded" by default.
---@field y? tendril.Topology The ends of y; "bounded" by default.
---@field z? tendril.Topology The ends of z; "bounded" by default.
---@field levels? "bottom_up"|"top_down" With "top_down", index 0 of every array is the highest level.
---@field heights? "profile"|"field" With "field", z_f differs between columns, and is an argument.
---@field division? "ieee"|"fast" With "fast", every `/` is `fast_div`.
---@field power? "ieee"|"fast" With "fast", `a ^ b` is `exp(b * log(a))`, or products and a square root.
---@field reproducible? boolean The same bits from every back end, schedule and split of the domain.
---@field debug? boolean Checks of bounds and NaNs that name the script's line.
---@field profile? boolean Shows the kernel's name and the script's lines to profilers.
---@field derivatives? boolean|string Adds a tangent and an adjoint, by all inputs or by those named, as in "q,K".
---@field accumulate? boolean The adjoint adds to its results.
---@field fortran? "auto"|"2008"|"2018" The standard of its Fortran function. 2018 takes arrays and fields in any mix.
---@field distributed? boolean It can run on a part of a grid: a rank's, or a box of the host's.
---@field schedule? tendril.Schedule|string A name, or one with a shape, such as "tile:128x4" or "sweep:128x2x2x1".
---@field fuse? "auto"|"all"|"none" Split only what would spill; always one launch; or a launch for each stencil node.
---@field budget? tendril.Budget `gen` and `check` fail when the kernel outgrows it.

---@class tendril.Budget
---@field registers? integer For each thread, as nvcc counts them.
---@field spills? integer As nvcc counts them.
---@field bytes? number Of memory traffic for each point.

---@alias tendril.Declaration fun(name: string): tendril.Expression
---@alias tendril.Unary fun(f: tendril.Value): tendril.Expression
---@alias tendril.Binary fun(a: tendril.Value, b: tendril.Value): tendril.Expression
---@alias tendril.Comparison fun(a: tendril.Value, b: tendril.Value): tendril.Test
---@alias tendril.TestStencil fun(f: tendril.Test, conditions?: tendril.Conditions): tendril.Test
---@alias tendril.Stencil fun(f: tendril.Expression, conditions?: tendril.Conditions): tendril.Expression
---@alias tendril.Flux fun(w: tendril.Value, q: tendril.Expression, options?: tendril.FluxOptions): tendril.Expression
---States with names. Each is an expression, a number, a test, a boolean or another such table.
---@alias tendril.States table<string, any>
---@alias tendril.NamedStep fun(states: tendril.States): tendril.States

---@alias tendril.Step fun(...: tendril.Expression): ...: tendril.Value

-- Fields and kernels

---An input at any location, as in `field("u", "fcc")`.
---@param name string
---@param location tendril.Location
---@param options? { dims: tendril.Dimension[]?, type: tendril.StoredType?, range: number[]? }
---@return tendril.Expression
function field(name, location, options) end

---@alias tendril.StoredType "f64"|"f32"|"i32"|"u8"

---@class tendril.Dimension
---@field name string
---@field index tendril.Expression counts from 0
---@field size tendril.Value
---@field sum fun(f: tendril.Expression): tendril.Expression
---@field min fun(f: tendril.Expression): tendril.Expression
---@field max fun(f: tendril.Expression): tendril.Expression

---An axis with no staggering, walls or stencils, such as tracers. Without a size, the arguments give it one.
---@param name string
---@param size? integer
---@return tendril.Dimension
function dimension(name, size) end

---A table: an input that has these dimensions, and none of the grid's axes.
---@param name string
---@param ... tendril.Dimension
---@return tendril.Expression
function array(name, ...) end

---The dimensions that a value has.
---@param f tendril.Value
---@return tendril.Dimension[]
function dimensions(f) end

---`f` at computed indices, along dimensions or z. An index that is NaN or out of range gives NaN.
---@param f tendril.Expression
---@param indices table<tendril.Dimension|tendril.Axis, tendril.Value>
---@return tendril.Expression
function at(f, indices) end

---`f` at fractional indices along dimensions or z, by multilinear interpolation. Positions are clamped by default.
---@param f tendril.Expression
---@param positions table<tendril.Dimension|tendril.Axis, tendril.Value>
---@param options? { outside: "clamp"|"extrapolate"|"nan"? }
---@return tendril.Expression
function lookup(f, positions, options) end

---The last index at which `f`, which must not decrease, is at most `v`. It is -1 if there is none, and NaN for NaN.
---@param f tendril.Expression
---@param axis tendril.Dimension|tendril.Axis a dimension or z
---@param v tendril.Value
---@return tendril.Expression
function search(f, axis, v) end

---`f` where a monotone `coordinate` equals `target`, by linear interpolation along z. It is NaN outside.
---@param f tendril.Expression
---@param coordinate tendril.Expression
---@param target tendril.Value
---@param options? { along: tendril.Dimension? }
---@return tendril.Expression
function interpolate(f, coordinate, target, options) end

---The means of `q` between the faces `to`, from its means between the faces `from`. Conservative and monotone.
---@param q tendril.Expression at centers
---@param from tendril.Expression at faces
---@param to tendril.Expression at faces
---@param options? { order: 1|2|3? }
---@return tendril.Expression
function remap(q, from, to, options) end

---An output with another type than the kernel's precision, or with its dimensions in another order.
---@param e tendril.Expression
---@param options? { dims: tendril.Dimension[]?, type: tendril.StoredType? }
---@return tendril.Expression
function stored(e, options) end

---An input at cell centers, "ccc".
---@type tendril.Declaration
center = nil

---An input at the faces between levels, "ccf".
---@type tendril.Declaration
face = nil

---An input with one value for each column, "cc-".
---@type tendril.Declaration
surface = nil

---An input that is the same in every column: "--c", or "--f" with "face".
---@param name string
---@param staggering? "center"|"face"
---@return tendril.Expression
function profile(name, staggering) end

---One number, passed by value at run time.
---@type tendril.Declaration
scalar = nil

---A Lua value of the default's type, which `--set name=value` replaces when the code is generated.
---@generic T: number|string|boolean
---@param name string
---@param default T
---@return T
function option(name, default) end

---Declares a kernel: `kernel "name" { out = expression }`. An output with the name of an input is updated in place.
---@param name string
---@param options? tendril.Options
---@return fun(outputs: table<string, tendril.Value>)
function kernel(name, options) end

---Declares a kernel, its tangent `NAME_tl` and its adjoint `NAME_ad`, by the listed fields and scalars.
---@param name string
---@param options? tendril.Options
---@param inputs tendril.Value[]
---@return fun(outputs: table<string, tendril.Value>)
function differentiable_kernel(name, options, inputs) end

---Sets options for the kernels after it.
---@param options tendril.Options
function defaults(options) end

---Where an expression lies, such as "ccf".
---@param f tendril.Value|tendril.Test
---@return tendril.Location
function location(f) end

---Gives a location to a number or a lower-rank field.
---@param f tendril.Value
---@param location tendril.Location
---@return tendril.Expression
function broadcast(f, location) end

---The same value, which an earlier launch stores in a temporary field.
---@generic T
---@param e T
---@return T
function materialize(e) end

---As an output, leaves the points that would read beyond a wall unwritten.
---@type tendril.Unary
interior = nil

---`fn`, with a name for diagnostics and generated code.
---@generic F: function
---@param name string
---@param fn F
---@param advice? string The fix shown when it leaves a wall undefined. SIDE in it becomes the wall's name.
---@return F
function operator(name, fn, advice) end

-- Geometry

---The heights of the centers.
---@type tendril.Expression
z_c = nil

---The heights of the faces.
---@type tendril.Expression
z_f = nil

---The thickness of each cell.
---@type tendril.Expression
dz_c = nil

---The distance between the centers beside each face; on a wall, the thickness of the cell beside it.
---@type tendril.Expression
dz_f = nil

---The stored reciprocal of `dz_c`.
---@type tendril.Expression
inv_dz_c = nil

---The stored reciprocal of `dz_f`.
---@type tendril.Expression
inv_dz_f = nil

---The cells of the whole grid along x.
---@type tendril.Expression
nx = nil

---The cells of the whole grid along y.
---@type tendril.Expression
ny = nil

---The cells of the whole grid along z.
---@type tendril.Expression
nz = nil

---The indices of the centers along x in the whole grid, from 0.
---@type tendril.Expression
i_c = nil

---The indices of the faces along x in the whole grid, from 0.
---@type tendril.Expression
i_f = nil

---The indices of the centers along y in the whole grid, from 0.
---@type tendril.Expression
j_c = nil

---The indices of the faces along y in the whole grid, from 0.
---@type tendril.Expression
j_f = nil

---The level numbers of the centers, from 0.
---@type tendril.Expression
k_c = nil

---The level numbers of the faces, from 0.
---@type tendril.Expression
k_f = nil

---The positions of the centers along x.
---@type tendril.Expression
x_c = nil

---The positions of the faces along x.
---@type tendril.Expression
x_f = nil

---The positions of the centers along y.
---@type tendril.Expression
y_c = nil

---The positions of the faces along y.
---@type tendril.Expression
y_f = nil

---The uniform spacing along x.
---@type tendril.Expression
dx = nil

---The uniform spacing along y.
---@type tendril.Expression
dy = nil

---The stored reciprocal of `dx`.
---@type tendril.Expression
inv_dx = nil

---The stored reciprocal of `dy`.
---@type tendril.Expression
inv_dy = nil

-- Pointwise. These take plain numbers too.

---The number π.
---@type number
pi = nil

---The absolute value.
---@type tendril.Unary
abs = nil

----1, 0 or 1.
---@type tendril.Unary
sign = nil

---The square root.
---@type tendril.Unary
sqrt = nil

---The cube root.
---@type tendril.Unary
cbrt = nil

---e to the power f.
---@type tendril.Unary
exp = nil

---exp(f) - 1, accurate near 0.
---@type tendril.Unary
expm1 = nil

---The natural logarithm.
---@type tendril.Unary
log = nil

---The logarithm to base 10.
---@type tendril.Unary
log10 = nil

---log(1 + f), accurate near 0.
---@type tendril.Unary
log1p = nil

---The sine of an angle in radians.
---@type tendril.Unary
sin = nil

---The cosine of an angle in radians.
---@type tendril.Unary
cos = nil

---The tangent of an angle in radians.
---@type tendril.Unary
tan = nil

---The arc sine, in radians.
---@type tendril.Unary
asin = nil

---The arc cosine, in radians.
---@type tendril.Unary
acos = nil

---The angle of the point (b, a), in radians.
---@type tendril.Binary
atan2 = nil

---The arc tangent of a, or with b the angle of the point (b, a), in radians.
---@param a tendril.Value
---@param b? tendril.Value
---@return tendril.Expression
function atan(a, b) end

---The size of a, with the sign of b.
---@type tendril.Binary
copysign = nil

---sqrt(a^2 + b^2), without overflow or underflow in the squares.
---@type tendril.Binary
hypot = nil

---The hyperbolic sine.
---@type tendril.Unary
sinh = nil

---The hyperbolic cosine.
---@type tendril.Unary
cosh = nil

---The hyperbolic tangent.
---@type tendril.Unary
tanh = nil

---The error function.
---@type tendril.Unary
erf = nil

---The gamma function.
---@type tendril.Unary
gamma = nil

---Rounds down to a whole number.
---@type tendril.Unary
floor = nil

---Rounds up to a whole number.
---@type tendril.Unary
ceil = nil

---The least of two or more. A NaN propagates.
---@param a tendril.Value
---@param b tendril.Value
---@param ... tendril.Value
---@return tendril.Expression
function min(a, b, ...) end

---The greatest of two or more. A NaN propagates.
---@param a tendril.Value
---@param b tendril.Value
---@param ... tendril.Value
---@return tendril.Expression
function max(a, b, ...) end

---min(max(f, low), high).
---@param f tendril.Value
---@param low tendril.Value
---@param high tendril.Value
---@return tendril.Expression
function clamp(f, low, high) end

---a / b. On a GPU it multiplies by an approximate reciprocal, and is within 2 ULP.
---@type tendril.Binary
fast_div = nil

---One value or the other, by the kernel's precision.
---@param choices { f32: tendril.Value, f64: tendril.Value }
---@return tendril.Expression
function by_precision(choices) end

---a where the test holds, and b elsewhere. A NaN on the other side does not leak.
---a and b may also be two tests, or two tables with the same keys.
---@param test tendril.Test|boolean
---@param a tendril.Value
---@param b tendril.Value
---@return tendril.Expression
---@overload fun(test: tendril.Test, a: tendril.Test|boolean, b: tendril.Test|boolean): tendril.Test
---@overload fun(test: tendril.Test, a: table, b: table): table
function where(test, a, b) end

---The test `a < b`.
---@type tendril.Comparison
lt = nil

---The test `a <= b`.
---@type tendril.Comparison
le = nil

---The test `a > b`.
---@type tendril.Comparison
gt = nil

---The test `a >= b`.
---@type tendril.Comparison
ge = nil

---The test `a == b`.
---@type tendril.Comparison
eq = nil

---The test `a ~= b`.
---@type tendril.Comparison
ne = nil

---The test for NaN.
---@param f tendril.Value
---@return tendril.Test
function isnan(f) end

-- Conditions

---The operand's value on the wall.
---@param b tendril.Value|tendril.Test|boolean A test or a boolean if the operand is a test.
---@param b_y? tendril.Value Only for `curl`, which takes the values of u and v.
---@return tendril.Condition
function value(b, b_y) end

---The operand's gradient on the wall, for `interp`, `winterp` and `grad` to faces.
---@param b tendril.Value
---@return tendril.Condition
function gradient(b) end

---The result of `div` at the wall.
---@param b tendril.Value
---@return tendril.Condition
function divergence(b) end

---The result of `curl` on the wall.
---@param c_x tendril.Value
---@param c_y tendril.Value
---@return tendril.Condition
function vorticity(c_x, c_y) end

---The two cells beyond the wall, for `interp4` and `diff3`. Each is taken in the cell beside the wall.
---@param first tendril.Value
---@param second tendril.Value
---@return tendril.Condition
function ghosts(first, second) end

---Takes the result at the wall from the nearest point inside.
---@type tendril.Condition
extrapolate = nil

---Beside the wall, first order for `upwind3` and `vanleer`, and no correction for flux-corrected transport.
---@type tendril.Condition
first_order = nil

---Beside the wall, the one-sided third-order value, for `upwind3` and `vanleer`.
---@type tendril.Condition
third_order = nil

---Beside the wall, the donor cell's value for `upwind3` and `vanleer`, whichever way the flow goes.
---@type tendril.Condition
upwind = nil

-- Stencils. The plain names work along z.

---f, n cells on. A whole n keeps the location; a half turns centers into faces and back.
---@param f tendril.Value
---@param n number
---@param conditions? tendril.Conditions `value(b)` or `extrapolate`, for the points that would lie beyond a wall.
---@return tendril.Expression
---@overload fun(f: tendril.Test, n: number, conditions?: tendril.Conditions): tendril.Test
function shift(f, n, conditions) end

---f, except at the points nearest each wall, which take the listed expressions.
---@param f tendril.Value
---@param pieces tendril.Pieces
---@return tendril.Expression
---@overload fun(f: tendril.Test, pieces: tendril.Pieces): tendril.Test
function piecewise(f, pieces) end

---The letter of f's location along the axis.
---@param f tendril.Value
---@return "c"|"f"|"-"
function staggering(f) end

---The grid's spacing along the axis at f's location.
---@param f tendril.Expression
---@return tendril.Expression spacing
---@return tendril.Expression reciprocal
function spacing(f) end

---The names of the axis's walls, the low one first.
---@type string[]
sides = nil

---shift(f, 1/2) - shift(f, -1/2). It takes no conditions.
---@type tendril.Stencil
diff = nil

---The mean of the two neighbours. To faces it takes `value`, `gradient` or `extrapolate`.
---@type tendril.Stencil
interp = nil

---The mean of the two neighbours of f, weighted by m. Its conditions are those of `interp`.
---@param m tendril.Expression
---@param f tendril.Expression
---@param conditions? tendril.Conditions
---@return tendril.Expression
function winterp(m, f, conditions) end

---The derivative. To faces it takes `value` or `gradient`; to centers, `value` or `extrapolate`.
---@type tendril.Stencil
grad = nil

---The divergence of a flux. It takes `value` or `divergence`, and to centers also `extrapolate`.
---@type tendril.Stencil
div = nil

---At faces, `.x` is -grad(v) and `.y` is grad(u). It takes `value(u0, v0)` or `vorticity`. Only along z.
---@param u tendril.Expression
---@param v tendril.Expression
---@param conditions? tendril.Conditions
---@return { x: tendril.Expression, y: tendril.Expression }
function curl(u, v, conditions) end

---The neighbour on the low side. It takes `value` at the low wall.
---@type tendril.Stencil|tendril.TestStencil
left_bias = nil

---The neighbour on the high side. It takes `value` at the high wall.
---@type tendril.Stencil|tendril.TestStencil
right_bias = nil

---The face field f, except that a wall with `value(b)` is b.
---@type tendril.Stencil|tendril.TestStencil
set_boundary = nil

---The fourth-order value at faces, from the means of four cells. It takes `ghosts` or `extrapolate`.
---@type tendril.Stencil
interp4 = nil

---The third difference at faces, from four cells. It takes `ghosts` or `extrapolate`.
---@type tendril.Stencil
diff3 = nil

---The first-order upwind flux of q, velocity included. It takes `value` or `extrapolate`.
---@type tendril.Flux
upwind1 = nil

---The third-order upwind flux of q, velocity included. `first_order` or `third_order` defines the face next to
---the wall. The wall stays undefined, so give the enclosing `div` a `value`.
---@type tendril.Flux
upwind3 = nil

---Van Leer's slope-limited flux of q, velocity included. Its conditions are those of `upwind3`.
---@param w tendril.Value
---@param q tendril.Expression
---@param dt tendril.Value
---@param constraint "algebraic_mean"|"positive_definite"|"monotone_harmonic"|"monotone_local_extrema"
---@param options? tendril.LimiterOptions
---@return tendril.Expression
function vanleer(w, q, dt, constraint, options) end

---w times the WENO-Z value of q from upwind. It takes no conditions: the order falls towards a wall, whose flux is 0.
---@param w tendril.Value
---@param q tendril.Expression
---@param options? tendril.WenoOptions
---@return tendril.Expression
function weno(w, q, options) end

---The WENO-Z value of q from upwind, without the factor w. It is 0 on a wall, and beside a dry cell.
---@param w tendril.Value
---@param q tendril.Expression
---@param options? tendril.WenoOptions
---@return tendril.Expression
function weno_value(w, q, options) end

---The part of the antidiffusive flux A that Boris and Book's limiter allows. It takes `first_order`.
---@param A tendril.Expression
---@param q tendril.Expression The field, divided by dt.
---@param conditions? tendril.Conditions
---@return tendril.Expression
function fct_boris_book(A, q, conditions) end

---The part of the antidiffusive flux A that Zalesak's limiter allows. It takes `first_order`.
---@param A tendril.Expression
---@param q tendril.Expression The field, divided by dt.
---@param t tendril.Expression The same after a low-order step.
---@param capacity? tendril.Value|tendril.Conditions The net flux that raises a cell by 1; then q is not divided by dt.
---@param conditions? tendril.Conditions They may also stand in place of the capacity.
---@return tendril.Expression
function fct_zalesak(A, q, t, capacity, conditions) end

---@class tendril.Axis
---@field name "x"|"y"|"z"
---@field size tendril.Expression the cells of the whole grid along the axis
local _Axis = {
  sides = sides,
  staggering = staggering,
  spacing = spacing,
  shift = shift,
  piecewise = piecewise,
  diff = diff,
  interp = interp,
  winterp = winterp,
  grad = grad,
  div = div,
  left_bias = left_bias,
  right_bias = right_bias,
  set_boundary = set_boundary,
  interp4 = interp4,
  diff3 = diff3,
  upwind1 = upwind1,
  upwind3 = upwind3,
  vanleer = vanleer,
  weno = weno,
  weno_value = weno_value,
  fct_boris_book = fct_boris_book,
  fct_zalesak = fct_zalesak,
}

---The stencils along x, whose walls are `west` and `east`.
---@type tendril.Axis
x = nil

---The stencils along y, whose walls are `south` and `north`.
---@type tendril.Axis
y = nil

---The stencils along z, whose walls are `bottom` and `top`.
---@class tendril.Vertical: tendril.Axis
z = {
  curl = curl,
}

-- Along a column

---`step` gets its own results from the level below, or `init` at the bottom, and returns this level's.
---@param init tendril.Value|tendril.Value[]
---@param step tendril.Step
---@return tendril.Expression ...
---@overload fun(init: tendril.States, step: tendril.NamedStep): tendril.States
function scan_up(init, step) end

---`step` gets its own results from the level above, or `init` at the top, and returns this level's.
---@param init tendril.Value|tendril.Value[]
---@param step tendril.Step
---@return tendril.Expression ...
---@overload fun(init: tendril.States, step: tendril.NamedStep): tendril.States
function scan_down(init, step) end

---The first level, as a surface.
---@type tendril.Unary
at_bottom = nil

---The last level, as a surface.
---@type tendril.Unary
at_top = nil

---The sum of each column, as a surface.
---@type tendril.Unary
column_sum = nil

---The least value of each column, as a surface.
---@type tendril.Unary
column_min = nil

---The greatest value of each column, as a surface.
---@type tendril.Unary
column_max = nil

---The sum of f `dz_c` over each column, for f at centers.
---@type tendril.Unary
integral = nil

---At each face, `init` plus the sum of f over the cells below it, or above it with `from = "top"`.
---@param f tendril.Expression
---@param init? tendril.Value
---@param options? { from: "bottom"|"top" }
---@return tendril.Expression
---@overload fun(f: tendril.Expression, options: { from: "bottom"|"top" }): tendril.Expression
function cumulative_sum(f, init, options) end

---As `cumulative_sum`, of f times `dz_c` or the given `spacing`.
---@param f tendril.Expression
---@param init? tendril.Value
---@param options? { from: "bottom"|"top"?, spacing: tendril.Value? }
---@return tendril.Expression
---@overload fun(f: tendril.Expression, options: { from: "bottom"|"top"?, spacing: tendril.Value? }): tendril.Expression
function cumulative_integral(f, init, options) end

---Solves `a x[k-1] + b x[k] + c x[k+1] = d` without pivoting. It never reads a at the bottom or c at the top.
---Promising `dominant`, that |b| >= |a| + |c|, allows a faster solve. Cells that are not `wet` are not read, and get 0.
---@param a tendril.Value
---@param b tendril.Value
---@param c tendril.Value
---@param d tendril.Value
---@param options? { dominant: boolean?, wet: tendril.Test? }
---@return tendril.Expression
function solve_tridiagonal(a, b, c, d, options) end

---Solves a system that is banded along z, without pivoting. `A[d]` multiplies the unknown d levels up, and is not read
---where that is beyond a wall. For several unknowns, give `A[row][column][d]` and `r[row]`.
---@param A table
---@param r tendril.Value
---@param options? { dominant: boolean? } A promise for the tridiagonal systems that are left.
---@return tendril.Expression
---@overload fun(A: table, r: table<any, tendril.Value>, options?: table): table<any, tendril.Expression>
function solve_bands(A, r, options) end

---The bands of the derivative of y by x along z: `J[d]` is that by the x which is d levels up. For tables, it is
---`J[row][column][d]`. Only bands that can be nonzero are present.
---@param y tendril.Value|table
---@param x tendril.Expression|table
---@return table
function jacobian(y, x) end

---A backward Euler step: Newton's method for `Y = state + dt * f(Y)`, with the Jacobian of f along z.
---@generic T: tendril.Expression|table
---@param f fun(state: T): T
---@param state T
---@param dt tendril.Value
---@param options? { turns: tendril.Value?, dominant: boolean? } One turn by default.
---@return T
function implicit_step(f, state, dt, options) end

---Applies `body`, which takes the states and returns the new ones, n times, and returns the last.
---@param n tendril.Value A number, a scalar or a surface.
---@param init tendril.Value|tendril.Value[]
---@param body tendril.Step
---@param options? { stop: fun(...): tendril.Test } A point keeps its states once this test of them holds.
---@return tendril.Expression ...
---@overload fun(n: tendril.Value, init: tendril.States, body: tendril.NamedStep, options: table?): tendril.States
function iterate(n, init, body, options) end

---The change of y, to first order, when x changes by dx. Each may be a table.
---@generic Y
---@param y Y
---@param x tendril.Expression|table
---@param dx tendril.Value|table with the keys of x; a missing one is 0
---@return Y
function jvp(y, x, dx) end

---The transpose of jvp: the cotangent of x, for a cotangent of y. Each may be a table.
---@generic X
---@param y tendril.Value|table
---@param x X
---@param y_bar tendril.Value|table with the keys of y; a missing one is 0
---@return X
function vjp(y, x, y_bar) end

---The value of e, with the derivative of g.
---@param e tendril.Value
---@param g tendril.Value
---@return tendril.Expression
function linearized_as(e, g) end

---The same value, or table of values, with a derivative of 0.
---@generic T
---@param e T
---@return T
function frozen(e) end

---d * p, but 0 where d is 0, even if p is a NaN or an infinity.
---@param d tendril.Value
---@param p tendril.Value
---@return tendril.Expression
function chain(d, p) end

---e, but the fallback at the points where e would read beyond a wall.
---@param e tendril.Value
---@param fallback tendril.Value
---@return tendril.Expression
function defined_or(e, fallback) end

---The sum over the whole domain, or along the axes that a location such as "--c" lacks. It can only be an output, or
---be added to another such sum, or scaled by a number or a scalar.
---@param f tendril.Value
---@param kept? string
---@return tendril.Expression
function domain_sum(f, kept) end

---The least value over the whole domain. It can only be an output.
---@type tendril.Unary
domain_min = nil

---The greatest value over the whole domain. It can only be an output.
---@type tendril.Unary
domain_max = nil
