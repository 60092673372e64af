// The debug option, on the device that the argument names.
#include "support.h"

#include "check/verify.h"
#include "emit/emit.h"

#include <math.h>

static enum device device;

// Every input is 1 on 4 x 3 x 6 cells, but for q at (2, 1, 3). A case with no message must succeed.
struct fault {
  const char *lines;
  double odd_one;
  const char *message;
};

static const struct fault faults[] = {
    {"local r = 2 * q\nlocal e = log(r)\nlocal out = div(grad(e, G))", -1,
     "test.lua:2: k: log gives a NaN or an infinity, at (i, j, k) = (2, 1, 3)"},
    {"local e = a / q\nlocal out = e + 1", 0,
     "test.lua:1: k: '/' gives a NaN or an infinity, at (i, j, k) = (2, 1, 3)"},
    {"\nlocal out = x.interp(x.interp(q, { west = extrapolate, east = extrapolate }))", NAN,
     "test.lua:2: k: the input 'q' is a NaN or an infinity, at (i, j, k) = (2, 1, 3)"},
    {"local guarded = where(gt(q, 0), log(q), 0)\nlocal out = guarded + sqrt(q)", -1, "test.lua:2: k: sqrt gives"},
    {"local out = where(gt(q, 0), log(q), 0) + exp(-1 / (q + 1))", -1, NULL},
    {"local out = interior(div(grad(log(q)))) ", 2, NULL},
    {"\nlocal out = winterp(q, a, E)", -1,
     "test.lua:2: k: winterp gives a NaN or an infinity, at (i, j, k) = (2, 1, 3)"},
    {"local out = scan_down(0, function(above)\nreturn above + sqrt(q) end)", -1,
     "test.lua:2: k: sqrt gives a NaN or an infinity, at (i, j, k) = (2, 1, 3)"},
    {"local out = iterate(3, q, function(m)\nreturn sqrt(m - 0.05) end)", 0.051,
     "test.lua:2: k: sqrt gives a NaN or an infinity, at (i, j, k) = (2, 1, 3)"},
    {"\nlocal out = iterate(s * 1e7, q, abs)", 1, "test.lua:2: k: the count of iterate is a NaN or above its limit"},
    {"\nlocal out = where(gt(q, 0), { a }, { 0 / 0 })[1]", -1, "test.lua:2: k: where gives a NaN or an infinity"},
    {"local total = column_sum(q)\nlocal out = a * (1 / total)", -5,
     "test.lua:2: k: '/' gives a NaN or an infinity, at (i, j) = (2, 1)"},
    {"local e = log(q)\nlocal out = solve_tridiagonal(1, 3, 1, e, { dominant = true })", -1,
     "test.lua:1: k: log gives a NaN or an infinity, at (i, j, k) = (2, 1, 3)"},
    {"local e = log(q)\nlocal out = weno(w, e)", 0,
     "test.lua:1: k: log gives a NaN or an infinity, at (i, j, k) = (2, 1, 3)"},
    {"local e = q * by_precision { f32 = 1, f64 = 1e150 }\nlocal out = weno(w, e)", 1e30,
     "test.lua:2: k: weno gives a NaN or an infinity"},
    {"\nlocal out = domain_sum(q * log(dt - 2))", 1, "test.lua:2: k: log gives a NaN or an infinity\n"},
    {"\nlocal out = fast_div(1e-9, q * by_precision { f32 = 1e-37, f64 = 1e-307 })", 0.01,
     "test.lua:2: k: a divisor is outside the range of fast_div, at (i, j, k) = (2, 1, 3)"},
    {"\nlocal out = fast_div(a, q * by_precision { f32 = 1e37, f64 = 1e307 })", 15,
     "test.lua:2: k: a divisor is outside the range of fast_div, at (i, j, k) = (2, 1, 3)"},
    {"local m = dimension('m', 3)\nlocal out = 2 * at(array('t', m), { [m] = q })", 3,
     "test.lua:2: k: an index of at is out of range, at (i, j, k) = (2, 1, 3)"},
    {"\nlocal out = at(cumulative_sum(a), { [z] = q })", -0.5,
     "test.lua:2: k: an index of at is out of range, at (i, j, k) = (2, 1, 3)"},
    {"local m = dimension('m', 3)\nlocal e = log(q + m.index)\nlocal out = m.sum(e)", -0.5,
     "test.lua:2: k: log gives a NaN or an infinity, at (i, j, k) = (2, 1, 3)"},
};

static void check_fault(const struct loaded *loaded, const struct fault *fault, int first_line) {
  const struct compiled *kernel = loaded->kernel;
  struct problem problem = random_problem(ARENA, kernel, (long long[]){4, 3, 6}, FIELDS_POSITIVE, &(uint64_t){0});
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    struct array *array = &problem.arguments[n];
    for (long long at = 0; array->values && at < array_size(array); at++)
      array->values[at] = 1;
    if (array->values && equal(kernel->interface.arguments.items[n].name, "q"))
      array->values[array_index(array, (long long[]){2, 1, 3})] = fault->odd_one;
  }
  context.messages = (struct text){.arena = ARENA};
  const bool ran = call_kernel(&context, loaded, &problem, 1, initial_results(ARENA, kernel, &problem));
  if (ran != !fault->message)
    fail_with("%s after:\n%s", ran ? "no fault" : "a fault", fault->lines);
  if (fault->message)
    assert_contains(text_string(&context.messages), format("test.lua:%d: %s%s", first_line + fault->message[9] - '1',
                                                           kernel->name, fault->message + strlen("test.lua:1: k")));
}

static void check(const char *options) {
  struct text script = {.arena = ARENA};
  int first_lines[COUNT_OF(faults)];
  text_printf(&script, "%s defaults { debug = true, %s }\n", PRELUDE, options);
  for (int n = 0; n < COUNT_OF(faults); n++) {
    first_lines[n] = count_occurrences(script.bytes, "\n") + 1;
    text_printf(&script, "%s\nkernel 'k%d' { out = out }\n", faults[n].lines, n);
  }
  const struct loaded *loaded = load(compile(script.bytes, NULL), device);
  for (int n = 0; n < COUNT_OF(faults); n++)
    check_fault(&loaded[n], &faults[n], first_lines[n]);
}

DEFINE_TEST(the_first_cause_is_named) {
  check(device == DEVICE_CPU ? "precision = 'f32', layout = 'xyz'" : "precision = 'f64'");
  if (device == DEVICE_REFERENCE || device == DEVICE_CUDA)
    check("precision = 'f32', layout = 'xyz'");
}

// The heights are 2k on 4 x 3 x 6 cells, but for one. Its place counts from the corner of its halo.
static const struct {
  const char *options, *expression, *name;
  long long point[AXIS_COUNT];
  double height;
  const char *message;
} columns[] = {
    {"", "-div(upwind1(w, q), Z)", "z_f", {2, 1, 4}, 5, "'z_f' decrease, at (i, j, k) = (2, 1, 3)"},
    {"layout = 'xyz'", "where(gt(z_c, 3), field('u', 'fcc'), 0)", "z_f", {3, 2, 6}, 9, "(i, j, k) = (3, 2, 5)"},
    {"precision = 'f32'", "integral(q)", "z_f", {0, 0, 0}, 3, "'z_f' decrease, at (i, j, k) = (0, 0, 0)"},
    {"z = 'periodic'", "q * dz_c", "z_f_top", {1, 2, 0}, 9, "from 'z_f' to 'z_f_top', at (i, j, k) = (1, 2, 5)"},
    {"z = 'halo'", "shift(z_c, 1)", "z_f", {1, 1, 7}, 0, "'z_f' decrease, at (i, j, k) = (1, 1, 6)"},
    {"x = 'halo'", "x.shift(z_f, -1)", "z_f", {0, 1, 2}, 0, "'z_f' decrease, at (i, j, k) = (-1, 1, 1)"},
    {"z = 'periodic'", "z_f", "z_f", {0, 1, 5}, 7, "'z_f' decrease, at (i, j, k) = (0, 1, 4)"},
    {"", "interior(grad(q))", "z_f", {2, 1, 4}, NAN, "the input 'z_f' is a NaN"},
    {"", "q * inv_dz_c", "z_f", {2, 1, 4}, 6, "gives a NaN or an infinity, at (i, j, k) = (2, 1, 3)"},
    {"", "domain_sum(q * dz_c)", "z_f", {2, 1, 4}, 6, NULL}, // a layer may vanish
};

static struct array *input_named(const struct compiled *kernel, const struct problem *problem, const char *name) {
  const struct argument *argument = find_argument(&kernel->interface, name);
  return argument ? &problem->arguments[argument - kernel->interface.arguments.items] : NULL;
}

DEFINE_TEST(heights_that_decrease_are_named) {
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s defaults { debug = true, heights = 'field' }\n", PRELUDE);
  for (int n = 0; n < COUNT_OF(columns); n++)
    text_printf(&script, "kernel('k%d', { %s }) { out = %s }\n", n, columns[n].options, columns[n].expression);
  const struct loaded *loaded = load(compile(script.bytes, NULL), device);
  for (int n = 0; n < COUNT_OF(columns); n++) {
    const struct compiled *kernel = loaded[n].kernel;
    struct problem problem = random_problem(ARENA, kernel, (long long[]){4, 3, 6}, FIELDS_POSITIVE, &(uint64_t){0});
    struct array *heights = input_named(kernel, &problem, "z_f"), *top = input_named(kernel, &problem, "z_f_top");
    for (long long at = 0; at < array_size(heights); at++)
      heights->values[at] = 2 * (double)(at % heights->extent[AXIS_Z]);
    for (long long at = 0; top && at < array_size(top); at++)
      top->values[at] = 12;
    if (!call_kernel(&context, &loaded[n], &problem, 1, initial_results(ARENA, kernel, &problem)))
      fail_with("%s refuses heights that increase", columns[n].expression);
    struct array *changed = input_named(kernel, &problem, columns[n].name);
    changed->values[array_index(changed, columns[n].point)] = columns[n].height;
    context.messages = (struct text){.arena = ARENA};
    assert_int_equal(call_kernel(&context, &loaded[n], &problem, 1, initial_results(ARENA, kernel, &problem)),
                     !columns[n].message);
    if (columns[n].message) {
      assert_contains(text_string(&context.messages), format("test.lua:%d: k%d: ", n + 2, n));
      assert_contains(text_string(&context.messages), columns[n].message);
    }
  }
}

DEFINE_TEST(a_stray_index_is_named) {
  if (device != DEVICE_CUDA && device != DEVICE_EMULATE)
    skip();
  const struct compilation *compilation =
      compile(format("%s\n\nkernel('k', { schedule = 'tile' }) { out = 2 * q }", PRELUDE), "debug=true");
  const struct loaded *loaded = load_text(
      compilation, device, replaced(emit_source(ARENA, compilation), "args.q(s)", "args.q(s.column, s.row, s.k + 1)"));
  assert_false(verify_kernel(&context, loaded, &(struct verification){.cells = (long long[]){1, 1, 5}}));
  assert_contains(text_string(&context.messages), "k: line 3 reaches outside 'q', at (0, 0, 5)");
}

DEFINE_TEST(only_a_traced_kernel_has_lines_and_ranges) {
  const char *script = format("%s\nlocal e = a * b\n\nkernel 'k' { out = exp(e) }", PRELUDE);
  const char *plain = emit_source(ARENA, compile(script, NULL)),
             *traced = emit_source(ARENA, compile(script, "profile=true"));
  assert_int_equal(count_occurrences(plain, "#line") + count_occurrences(plain, "NVTX"), 0);
  assert_true(starts_with(strstr(strstr(traced, device == DEVICE_CPU ? "td_e_too =" : "double e ="), "#line"),
                          "#line 4 \"test.lua\"\n"));
  assert_int_equal(count_occurrences(traced, "TD_NVTX_RANGE(\"k\")"), device != DEVICE_CPU);
  int line = 1, resumptions = 0;
  for (const char *at = traced; *at; at = next_line(at), line++) {
    if (starts_with(at, "#line") && starts_with(strchr(at, '"'), "\"test.c")) {
      assert_true(starts_with(at, format("#line %d ", line + 1)));
      resumptions++;
    }
  }
  assert_true(resumptions > 0);
}

DEFINE_TEST(the_checker_grows_only_as_the_kernel_does) {
  const char *script =
      format("%s local e = q for _ = 1, 2 do e = q - dt * div(weno(w, e)) end kernel 'k' { out = e }", PRELUDE);
  const struct compiled *kernel = compile(script, "debug=true")->kernels.items;
  assert_in_range(kernel->checker->graph.nodes.count, kernel->graph.nodes.count, 2 * kernel->graph.nodes.count);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(the_first_cause_is_named), TEST(heights_that_decrease_are_named),
                                     TEST(a_stray_index_is_named), TEST(only_a_traced_kernel_has_lines_and_ranges),
                                     TEST(the_checker_grows_only_as_the_kernel_does)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
