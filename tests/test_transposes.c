// The tangent and the adjoint of each operation of the graph, against differences of the value and against one another.
// The arguments are a device, and perhaps n to take only every nth formula.
#include "support.h"

#include "check/verify.h"

#include <math.h>
#include <stdlib.h>

static enum device device;
static int every;

static const char DEFINITIONS[] =
    "local n, m = dimension('n', 3), dimension 'm'\n"
    "local t, tm = field('t', 'ccc', { dims = { n } }), field('tm', 'ccc', { dims = { m } })\n"
    "local table_n, u = array('table_n', n), field('u', 'fcc')\n"
    "local W = { west = value(1), east = extrapolate }\n"
    "local function like(name, v) return field(name, location(v), { dims = dimensions(v) }) end\n"
    "local function derivatives(number, options, v, of)\n"
    "  local e, change = of(v), like('change' .. number, v)\n"
    "  local outputs = { tl = jvp(e, v, change), ad = vjp(e, v, like('bar' .. number, e)) }\n"
    "  if with_differences then outputs.up, outputs.down = of(v + 1e-6 * change), of(v - 1e-6 * change) end\n"
    "  kernel('k' .. number, options)(outputs)\n"
    "end\n";

// y is a formula of v, which is x.
struct formula {
  const char *x, *y, *options;
};

static const struct array *given(const struct compiled *kernel, const struct problem *problem, const char *stem) {
  const struct argument *argument = find_argument(&kernel->interface, format("%s%s", stem, kernel->name + 1));
  if (!argument)
    fail_with("%s does not read its %s", kernel->name, stem);
  return &problem->arguments[argument - kernel->interface.arguments.items];
}

static bool is_in_halo(const struct array *array, const long long point[AXIS_COUNT]) {
  FOR_EACH_AXIS (axis) {
    if (point[axis] < array->halo[axis][SIDE_LOW] || point[axis] >= array->extent[axis] - array->halo[axis][SIDE_HIGH])
      return true;
  }
  return false;
}

static void clear_halo(const struct array *input) {
  long long point[AXIS_COUNT] = {0};
  for (long long at = 0; at < array_size(input); at++, array_advance(input, point))
    input->values[at] = is_in_halo(input, point) ? 0 : input->values[at];
}

// It also adds the sizes of its terms to `size`. An interior() leaves NaNs, which are skipped.
static double dot(const struct array *input, struct array output, bool is_interior, double *size) {
  double sum = 0;
  long long point[AXIS_COUNT] = {0};
  for (long long at = 0, own = 0; at < array_size(input); at++, array_advance(input, point)) {
    const double term = is_in_halo(input, point) ? 0 : input->values[at] * output.values[own++];
    if (!is_interior || !isnan(term))
      sum += term, *size += fabs(term);
  }
  return sum;
}

static void check_size(const struct loaded *loaded, const struct formula *formula, const long long cells[AXIS_COUNT]) {
  const struct compiled *kernel = loaded->kernel;
  const struct problem problem = random_problem(ARENA, kernel, cells, FIELDS_POSITIVE, &(uint64_t){7});
  const struct array *change = given(kernel, &problem, "change"), *bar = given(kernel, &problem, "bar");
  const char *title = format("%s by %s, at %lld,%lld,%lld", formula->y, formula->x, cells[0], cells[1], cells[2]);
  clear_halo(change), clear_halo(bar);
  const struct array tl = run_for(loaded, &problem, "tl");
  double size = 0;
  const double forward = dot(bar, tl, starts_with(formula->y, "interior"), &size);
  const double backward = dot(change, run_for(loaded, &problem, "ad"), false, &size);
  if (!(fabs(forward - backward) <= 1e-13 * size))
    fail_with("%s: the tangent gives %.17g, and the adjoint %.17g", title, forward, backward);
  if (device != DEVICE_REFERENCE)
    return;
  const struct array up = run_for(loaded, &problem, "up"), down = run_for(loaded, &problem, "down");
  for (long long at = 0; at < array_size(&tl); at++) {
    const double slope = (up.values[at] - down.values[at]) / 2e-6;
    if (isnan(slope) != isnan(tl.values[at]) ||
        fabs(slope - tl.values[at]) > 1e-6 * (1 + fabs(slope) + fabs(up.values[at])))
      fail_with("%s: the tangent is %.17g, but the differences give %.17g", title, tl.values[at], slope);
  }
}

static void check(const struct formula *formulas, int count) {
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s local with_differences = %s %s", PRELUDE, device == DEVICE_REFERENCE ? "true" : "false",
              DEFINITIONS);
  count = (count + every - 1) / every;
  for (int n = 0; n < count; n++)
    text_printf(&script, "derivatives(%d, { %s }, %s, function(v) return %s end)\n", n,
                formulas[n * every].options ? formulas[n * every].options : "", formulas[n * every].x,
                formulas[n * every].y);
  const struct loaded *loaded = load(compile(script.bytes, NULL), device);
  for (int n = 0; n < count; n++) {
    const int *least = loaded[n].kernel->walls.least_cells;
    for (int more = 0; more < 9; more++)
      check_size(&loaded[n], &formulas[n * every],
                 (long long[]){least[AXIS_X] + more % 5, least[AXIS_Y] + more % 2, least[AXIS_Z] + more});
    if (device != DEVICE_REFERENCE &&
        !verify_kernel(&context, &loaded[n], &(struct verification){.cells = (long long[]){19, 3, 35}}))
      fail_with("%s differs from the reference", formulas[n * every].y);
  }
}

#define CHECK(...) check((const struct formula[]){__VA_ARGS__}, COUNT_OF(((const struct formula[]){__VA_ARGS__})))

DEFINE_TEST(pointwise_operations) {
  CHECK(
      {"q", "v * a - b / v + v / a + fast_div(v, v + a) - v ^ 3 + v ^ -2 + v ^ 1.7 + a ^ v + (7 * v) % a + 5 % v",
       NULL},
      {"q", "abs(v - 1) + sign(v) + copysign(v - 1, a - 1) + floor(v) + ceil(v) + min(v, a) + max(b, v, v * v)", NULL},
      {"q", "sqrt(v) + cbrt(v - 2) + hypot(v, 2 * v + a) + exp(v) + expm1(v) + log(v) + log10(v) + log1p(v) + erf(v)",
       NULL},
      {"q", "sin(v) + cos(2 * v) + tan(v / 2) + asin(v / 2) + acos(v / 3) + atan(v) + atan2(v, a - v * v)", NULL},
      {"q",
       "sinh(v) + cosh(2 * v) + tanh(v) + where(gt(v, 1), v * v, a * v) + chain(v, v + a) + by_precision { f32 = v, "
       "f64 = v * v }",
       "reproducible = true"},
      {"a * b", "v * v * a + gamma(frozen(a)) + v ^ dt", "power = 'fast', division = 'fast', debug = true"});
}

DEFINE_TEST(stencils_and_walls) {
  CHECK({"q", "-div(upwind1(w - 1, v) - f * grad(v), Z)", NULL}, {"w", "-div(weno(v - 1, q * interp(v)), Z)", NULL},
        {"q", "x.div(x.weno(u - 1, v)) + div(vanleer(w - 1, v, dt, 'monotone_harmonic', O1), Z)",
         "x = 'periodic', levels = 'top_down'"},
        {"q", "x.div(x.grad(v * v)) + y.interp(y.interp(v)) * shift(v, 2)", "x = 'halo', y = 'periodic', z = 'halo'"},
        {"q", "div(grad(v, G), E) * x.div(x.grad(v * dz_c, { west = value(1), east = gradient(0) }))",
         "heights = 'field'"},
        {"q", "piecewise(shift(v, 1) * shift(v, -1), { bottom = { v * v, false, 2 * v }, top = { a * v, sin(v) } })",
         NULL},
        {"q", "interior(x.interp(shift(v, 2) * shift(v, -1)))", NULL},
        {"q", "defined_or(piecewise(shift(v, 2) * v, { bottom = { v, false, v } }), defined_or(shift(v, -1), a * v))",
         NULL},
        {"q", "div(materialize(grad(v, G) ^ 2)) + x.interp(x.interp(materialize(v * a), W))", NULL},
        {"s",
         "div(grad(q, { bottom = value(v * v), top = gradient(v) }), E) + piecewise(q, { bottom = { v, v }, top = { v "
         "} })",
         NULL},
        {"dt", "x.div(x.grad(v * q, { west = value(v), east = gradient(v) })) * interp(v * w) + at_top(v * p)",
         "heights = 'field'"},
        {"dt", "domain_sum(v * u) + domain_sum(v * v * w) - domain_sum(interior(grad(v * q))) + domain_sum(v * s)",
         NULL});
}

DEFINE_TEST(sums_over_the_domain) {
  CHECK({"p", "div(interp(v, E) * grad(q * v, G)) + x.interp(u * v * v) + at_top(v)", NULL},
        {"field('r', '-c-')", "y.interp(y.interp(v * q, { south = value(1), north = extrapolate })) * v",
         "layout = 'xyz'"},
        {"q", "domain_sum(v * v, '--c') - domain_sum(x.interp(v) * u, '--c')", "x = 'periodic', levels = 'top_down'"},
        {"dt", "x.shift(y.shift(v * q, -2), 1) * x.interp(v * u) + shift(v * a, 1)",
         "x = 'halo', y = 'halo', z = 'halo'"},
        {"s", "shift(v * q * column_max(v * a), 1) + interp(shift(v * w - at_top(v * w), -1))",
         "z = 'halo', levels = 'top_down'"},
        {"p", "x.shift(scan_up(0, function(o) return atan(o) * v + q end), 2) + x.interp(u * v)", "x = 'halo'"},
        {"q", "shift(v * column_max(v), 1) + shift(v - at_top(v), -1)", "z = 'halo'"},
        {"q", "domain_sum(v * v * dz_c, 'cc-')", "heights = 'field'"},
        {"dt", "domain_sum(v * u) / v + 0.5 * -domain_sum(v * v * q) * v", "x = 'halo'"});
}

DEFINE_TEST(columns) {
  CHECK(
      {"q", "column_sum(v * v) * at_bottom(v) + column_max(v * a) * at_top(v * v) + column_min(v) + integral(v)", NULL},
      {"w", "v * column_sum(shift(v, 1)) + at_top(shift(v, -1)) * at_bottom(v)", "z = 'halo'"},
      {"w", "v * column_max(shift(v, 1)) + at_top(v) * at_bottom(v)", "z = 'periodic', levels = 'top_down'"},
      {"q", "cumulative_integral(v * v, at_top(v)) * cumulative_sum(v, { from = 'top' })", NULL},
      {"q", "solve_tridiagonal(-v, 4 + v * v, -a * v, b * v)", NULL},
      {"q", "solve_tridiagonal(-v, 1 + v + a * v, -a * v, v, { dominant = true, wet = gt(c, 0.6) })",
       "levels = 'top_down'"},
      {"s", "scan_down(v, function(above) return atan(above) * v + q end)", NULL},
      {"q", "select(2, scan_up({ 0, at_top(v) }, function(o, r) return o * r + v, atan(o) * interp(interp(v, E)) end))",
       "layout = 'xyz'"},
      {"dt", "select(2, scan_up({ v, 0 }, function(o, r) return atan(o) * v * p, o * r + q end))", NULL});
}

DEFINE_TEST(loops) {
  CHECK(
      {"q", "iterate(5, v, function(o) return atan(o) + v * a end) * iterate(0, v, tanh) + iterate(1, v, tanh)", NULL},
      {"s", "iterate(3 * at_bottom(a), q * v, function(o) return o + 0.1 * v * div(grad(o * o, G)) * dz_c ^ 2 end)",
       NULL},
      {"q", "iterate(40, v, function(o) return o * v / 2 end, { stop = function(o) return lt(o, 0.1) end })", NULL},
      {"q",
       "iterate(9, v, function(o) return (o + column_min(o * v)) / 4 end, { stop = function(o) return "
       "lt(column_max(o), 0.2) end })",
       NULL},
      {"q", "iterate(1, v, function() return exp(v) / column_sum(v) end, { stop = function() return le(s, 1) end })",
       NULL},
      {"q", "scan_up(0, function(o) return iterate(3, o + v, function(r) return atan(r * o / 4) + v end) end)", NULL},
      {"q",
       "iterate(2, v, function(o) return scan_up(0, function(r) return atan(r) * o + v end) + iterate(2, o, tanh) end)",
       NULL},
      {"q",
       "(function(r) return linearized_as(r, (v - r ^ 3) / frozen(3 * r * r)) end)(frozen(iterate(9, 1, function(o) "
       "return o - (o ^ 3 - v) / jvp(o ^ 3 - v, o, 1) end)))",
       NULL});
}

DEFINE_TEST(dimensions_and_tables) {
  CHECK({"q", "n.sum(v * t) * m.max(tm * v) + t * v", NULL},
        {"t", "v / n.sum(v) + n.min(v) * at(v, { [n] = 1 }) + lookup(v, { [n] = 2 * a - 1 })", NULL},
        {"tm", "v * at(v * v, { [m] = min(m.index + 1, m.size - 1) })", NULL},
        {"table_n", "n.sum(v * v * t) + at(v, { [n] = 2 })", NULL},
        {"q",
         "lookup(table_n, { [n] = v }) + at(v * v, { [z] = (s - 0.5) * nz }) * lookup(v, { [z] = (a - 0.5) * nz })",
         NULL},
        {"q",
         "interpolate(v, k_c + v / 4, at_bottom(v / 4) + (a - 0.5) * (nz - 1) / 2) + scan_up(0, function(o) return a * "
         "atan(o) + lookup(v, { [z] = o }) end)",
         "levels = 'top_down'"},
        {"q", "remap(v, cumulative_sum(v), cumulative_sum(a) - 0.1)", NULL},
        {"q", "select(2, scan_up({ 0, 0 }, function(o, r) return atan(o) + v, r * o + t * v end))", NULL},
        {"t", "iterate(3, v, function(o) return o * v / n.sum(o) end)", NULL});
}

DEFINE_TEST(derivatives_nest) {
  CHECK({"q", "vjp(div(weno(w - 1, v), Z) ^ 2, v, a)", NULL}, {"q", "jvp(div(grad(v * v, G)) * v, v, sin(v))", NULL},
        {"q", "vjp(domain_sum(scan_up(0, function(o) return atan(o) * v + v end) ^ 2), v, 1)", NULL},
        {"q", "vjp(solve_tridiagonal(-v, 4 + v, -a, v, { dominant = true }) + iterate(3, v, tanh), v, v)", NULL},
        {"q", "iterate(2, v, function(o) return o - 0.1 * vjp(interior(diff(o * v) ^ 2), o, 1) end)", NULL});
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  every = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;
  const struct CMUnitTest tests[] = {
      TEST(pointwise_operations),  TEST(stencils_and_walls), TEST(sums_over_the_domain), TEST(columns), TEST(loops),
      TEST(dimensions_and_tables), TEST(derivatives_nest)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
