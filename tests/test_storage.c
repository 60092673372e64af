// Fields that are stored in other types than the kernel's precision, on the device that the argument names.
#include "support.h"

#include "check/verify.h"
#include "emit/emit.h"
#include "plan/cost.h"

#include <float.h>
#include <math.h>

static enum device device;

// Each type at centers, at faces, as a surface and as a profile, on one line.
static const char TYPED[] =
    "local function typed(stem, at) local all = {} for n, type in ipairs { 'f64', 'f32', 'i32', 'u8' } do "
    "all[n] = field(stem .. '_' .. type, at, { type = type }) end return table.unpack(all) end "
    "local d, r, i, m = typed('c', 'ccc') local df, rf, jf, mf = typed('f', 'ccf') "
    "local ds, rs, is, ms = typed('s', 'cc-') local dp, rp, ip, mp = typed('p', '--c') "
    "local function as(type, e) return stored(e, { type = type }) end ";

// Options that lead to each frame, and to each way in which a frame moves its fields.
static const struct frame_case {
  const char *options;
  bool has_columns, is_for_gpu;
} frames[] = {
    {"layout = 'xyz', schedule = 'sweep:32x4x1x1,along=z,ahead=1'", false, false},
    {"layout = 'zxy', schedule = 'box:32x4x1x2', x = 'periodic', z = 'periodic'", false, false},
    {"layout = 'xyz', schedule = 'box:32x2x1x2', x = 'halo'", false, true},
    {"layout = 'zxy', schedule = 'tile:32x2'", false, true},
    {"layout = 'zxy', schedule = 'columns:32x2'", true, false},
    {"layout = 'yxz', schedule = 'columns:32x2'", true, false},
    {"layout = 'zxy', schedule = 'sweep:32x1x1x1'", true, false},
    {"layout = 'xyz', schedule = 'sweep:32x1x1x1'", true, true},
};

// A kernel for each of those in each precision. In the outputs, `column` needs whole columns where the frame has them.
static const struct compilation *compile_in_frames(const char *outputs) {
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s %s local column\n", PRELUDE, TYPED);
  for (int n = 0; n < 2 * COUNT_OF(frames); n++) {
    const struct frame_case *frame = &frames[n / 2];
    if (!frame->is_for_gpu || !compiles_for_cpu)
      text_printf(&script,
                  "column = %s kernel('k%d', { precision = '%s', fuse = 'all', %s, reproducible = %s }) { %s }\n",
                  frame->has_columns ? "scan_down(0, function(above) return 0.5 * above + a end)" : "a", n,
                  n % 2 ? "f32" : "f64", frame->options, n % 3 ? "false" : "true", outputs);
  }
  return compile(script.bytes, NULL);
}

static void verify(const struct loaded *loaded, const long long *cells) {
  if (!verify_kernel(&context, loaded, &(struct verification){.cells = cells}))
    fail_with("%s differs", loaded->kernel->name);
}

enum { NO_I32 = INT32_MIN };

static const struct edge {
  double number, i32, u8;
  bool needs_f64; // to hold the number
} edges[] = {
    {0.5, 0, 0, false},
    {1.5, 2, 2, false},
    {2.5, 2, 2, false},
    {0.49999999999999994, 0, 0, true},
    {0.5000000000000001, 1, 1, true},
    {-0.0, 0, 0, false},
    {-0.5, 0, 0, false},
    {-0.75, -1, 255, false},
    {-2.5, -2, 255, false},
    {253.5, 254, 254, false},
    {254.5, 254, 254, false},
    {255.25, 255, 255, false},
    {255.5, 256, 255, false},
    {256, 256, 255, false},
    {300, 300, 255, false},
    {8388607.5, 8388608, 255, false},
    {2147483520, 2147483520, 255, false},
    {2147483647.25, 2147483647, 255, true},
    {2147483647.5, NO_I32, 255, true},
    {2147483648, NO_I32, 255, false},
    {-2147483647.25, -2147483647, 255, true},
    {-2147483648, INT32_MIN, 255, false},
    {4294967297, NO_I32, 255, true},
    {-1e30, NO_I32, 255, false},
    {1e300, NO_I32, 255, true},
    {1e-42, 0, 0, false},
    {INFINITY, NO_I32, 255, false},
    {-INFINITY, NO_I32, 255, false},
    {NAN, NO_I32, 255, false},
};

static void expect_bits(const struct loaded *loaded, const struct edge *edge, double found, double wanted) {
  uint64_t bits[2];
  memcpy(bits, (double[]){found, wanted}, sizeof bits);
  if (bits[0] != bits[1])
    fail_with("%s stores %.17g as %a, not %a", loaded->kernel->name, edge->number, found, wanted);
}

static void check_edges(const struct loaded *loaded, const long long cells[AXIS_COUNT]) {
  const struct compiled *kernel = loaded->kernel;
  const bool single = kernel->options.arithmetic.single;
  struct problem problem = random_problem(ARENA, kernel, cells, FIELDS_POSITIVE, &(uint64_t){0});
  struct array *given =
      &problem.arguments[find_argument(&kernel->interface, "c_f64") - kernel->interface.arguments.items];
  for (long long at = 0; at < array_size(given); at++)
    given->values[at] = edges[at % COUNT_OF(edges)].number;
  const struct array i32 = run_for(loaded, &problem, "edge_i"), u8 = run_for(loaded, &problem, "edge_m"),
                     f32 = run_for(loaded, &problem, "edge_r");
  for (long long at = 0; at < array_size(given); at++) {
    const struct edge *edge = &edges[at % COUNT_OF(edges)];
    expect_bits(loaded, edge, f32.values[at], (float)edge->number);
    if (single && edge->needs_f64)
      continue;
    expect_bits(loaded, edge, i32.values[at], edge->i32);
    expect_bits(loaded, edge, u8.values[at], edge->u8);
  }
}

// A verification has odd sizes, and padding that leaves rows of bytes at any address. The last size lets loads be wide.
DEFINE_TEST(every_type_passes_through_every_frame) {
  const struct compilation *compilation = compile_in_frames(
      "o64 = as('f64', d + interp(df) * ds + dp), o32 = as('f32', r * interp(rf) + rs * rp), "
      "oi = as('i32', 100 * (d - r) * i + interp(jf) - is * ip), om = as('u8', 9 * (m + interp(mf) + ms + mp)), "
      "faces = as('u8', gt(rf, df)), whole = column, low = as('i32', 50 * at_bottom(r + m)), "
      "levels = as('u8', 20 * abs(rp)), inner = as('u8', interior(7 * x.shift(m, 1) + shift(i, -1))), "
      "sum = as('f32', domain_sum(r * m)), count = as('i32', domain_sum(i)), most = as('u8', domain_max(40 * m)), "
      "edge_i = as('i32', d), edge_m = as('u8', d), edge_r = as('f32', d), "
      "least = as('f64', domain_min(r)), "
      "u_u8 = 3 * field('u_u8', 'ccc', { type = 'u8' }) + 1, "
      "u_f64 = interior(field('u_f64', 'ccc', { type = 'f64' }) + shift(r, 1))");
  const struct loaded *loaded = load(compilation, device);
  for (int n = 0; n < compilation->kernels.count; n++) {
    verify(&loaded[n], NULL);
    verify(&loaded[n], (long long[]){40, 4, 12});
    check_edges(&loaded[n], (long long[]){16, 4, 8});
    check_edges(&loaded[n], (long long[]){7, 3, 5});
  }
}

// The rounded outputs have the very nodes that later launches read, in the domain and beyond it. The launch that writes
// the mask is not the one that reads it.
DEFINE_TEST(later_launches_read_exact_values) {
  const struct compilation *compilation = compile(
      format("%s %s local e, old = materialize(3.3 * r), materialize(m + 0.5)\n"
             "for n, ends in ipairs { 'periodic', 'halo' } do kernel('k' .. n, { x = ends, layout = 'xyz' }) {\n"
             "rounded = as('i32', e), single = as('f32', e), out = x.shift(e, 1) - e, c_u8 = 3 * old } end",
             PRELUDE, TYPED),
      NULL);
  const struct loaded *loaded = load(compilation, device);
  for (int n = 0; n < compilation->kernels.count; n++) {
    assert_int_equal(loaded[n].kernel->parts.count, 2);
    verify(&loaded[n], NULL);
  }
}

static const char *message_for(const struct loaded *loaded, double odd_one) {
  const struct compiled *kernel = loaded->kernel;
  struct problem problem = random_problem(ARENA, kernel, (long long[]){4, 3, 6}, FIELDS_POSITIVE, &(uint64_t){0});
  struct array *q = &problem.arguments[0];
  for (long long at = 0; at < array_size(q); at++)
    q->values[at] = at == array_index(q, (long long[]){2, 1, 3}) ? odd_one : 1;
  context.messages = (struct text){.arena = ARENA};
  return call_kernel(&context, loaded, &problem, 1, initial_results(ARENA, kernel, &problem))
             ? ""
             : text_string(&context.messages);
}

DEFINE_TEST(debug_reports_what_a_type_cannot_hold) {
  static const struct {
    const char *outputs;
    double fits[2], misses[2];
    const char *message;
  } cases[] = {
      {"out = as('u8', q)",
       {-0.5, 255.49},
       {-0.51, 255.5},
       "'out' is outside the range of u8, at (i, j, k) = (2, 1, 3)"},
      {"out = as('i32', q)",
       {-2147483648.5, 2147483647.49},
       {-2147483648.51, 2147483647.5},
       "'out' is outside the range of i32"},
      {"out = as('f32', q)",
       {-0x1.fffffefffffffp127, FLT_MAX},
       {-0x1.ffffffp127, 0x1.ffffffp127},
       "'out' is outside the range of f32"},
      {"v = q + 0 * field('v', 'ccc', { type = 'u8' })",
       {0, 255},
       {-1, 256},
       "'v' is outside the range of u8, at (i, j, k) = (2, 1, 3)"},
      {"out = as('u8', domain_sum(q * dimension('n', 2).index))",
       {-71, 184},
       {-72, 185},
       "'out' is outside the range of u8\n"},
      {"out = as('u8', domain_sum(q))", {-71, 184}, {-72, 185}, "'out' is outside the range of u8\n"},
      {"out = as('i32', domain_max(interior(shift(q, 1))))",
       {-1e10, 2e9},
       {3e9, 1e300},
       "'out' is outside the range of i32\n"},
  };
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s %s defaults { debug = true }\n", PRELUDE, TYPED);
  for (int n = 0; n < COUNT_OF(cases); n++)
    text_printf(&script, "kernel 'k%d' { %s }\n", n, cases[n].outputs);
  const struct loaded *loaded = load(compile(script.bytes, NULL), device);
  for (int n = 0; n < COUNT_OF(cases); n++) {
    for (int side = 0; side < 2; side++) {
      assert_string_equal(message_for(&loaded[n], cases[n].fits[side]), "");
      assert_contains(message_for(&loaded[n], cases[n].misses[side]),
                      format("test.lua:%d: k%d: the output %s", n + 2, n, cases[n].message));
    }
  }
  assert_contains(message_for(&loaded[0], NAN), "the input 'q' is a NaN or an infinity");
  assert_contains(message_for(&loaded[4], NAN), "the input 'q' is a NaN or an infinity");
}

DEFINE_TEST(costs_count_each_fields_own_bytes) {
  const struct compilation *compilation =
      compile(format("%s %s defaults { layout = 'xyz' }\n"
                     "kernel 'mixed' { out = as('f32', d * m + i + ms) } kernel 'single' { out = as('f32', 2 * r) }",
                     PRELUDE, TYPED),
              NULL);
  assert_int_equal(cost_of(&compilation->kernels.items[0]).bytes, 8 + 1 + 4 + 4);
  assert_contains(emit_source(ARENA, compilation), "c_u8 (ccc, u8)");
  assert_int_equal(cost_of(&compilation->kernels.items[1]).bytes, 4 + 4);
  assert_int_equal(compilation->kernels.items[1].plan.width, compiles_for_cpu ? 1 : 4);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(every_type_passes_through_every_frame),
      TEST(later_launches_read_exact_values),
      TEST(debug_reports_what_a_type_cannot_hold),
      TEST(costs_count_each_fields_own_bytes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
