// Work moves to where it costs least, and no result changes, on the device that the argument names.
#include "support.h"

#include "check/verify.h"

#include <math.h>

static enum device device;

static const char SWEEP[] = "layout = 'xyz', y = 'periodic', schedule = 'sweep:32x2x1x1,along=y'";

static const struct compilation *compile_kernel(const char *options, const char *expression) {
  const struct compilation *compilation =
      compile(format("%s kernel('k', { %s }) { out = %s }", PRELUDE, options, expression), NULL);
  assert_null(compilation->kernels.items[0].plan.refusal);
  return compilation;
}

static const struct compiled *verified(const char *options, const char *expression) {
  const struct loaded *loaded = load(compile_kernel(options, expression), device);
  if (!verify_kernel(&context, loaded, &(struct verification){.cells = (long long[]){6, 5, 7}}))
    fail_with("with %s, this differs: %s", options, expression);
  return loaded->kernel;
}

static bool has_operation(const struct expression *expression, enum op op) {
  bool has = expression && expression->form == FORM_OPERATION && expression->op == op;
  for (int n = 0; expression && n < expression->count; n++)
    has |= has_operation(expression->operands[n], op);
  return has;
}

// The statements that have the operation.
static int count_in(struct statements statements, enum op op) {
  int count = 0;
  for (const struct statement *at = statements.items; at && at < statements.items + statements.count; at++)
    count += has_operation(at->from, op) + count_in(at->body, op) + count_in(at->otherwise, op);
  return count;
}

// Those of them that lie inside a statement of that kind.
static int count_inside(struct statements statements, enum statement_kind kind, enum op op) {
  int count = 0;
  for (const struct statement *at = statements.items; at && at < statements.items + statements.count; at++)
    count += at->kind == kind ? count_in(at->body, op) + count_in(at->otherwise, op)
                              : count_inside(at->body, kind, op) + count_inside(at->otherwise, kind, op);
  return count;
}

DEFINE_TEST(values_of_scalars_are_worked_out_in_the_launcher) {
  static const char *const options[] = {SWEEP, "schedule = 'tile'", "schedule = 'columns'"};
  const char *expression = "q * exp(tanh(dt)) + where(gt(dt, 1), a, b) / sqrt(1 + dx ^ 2)";
  for (int n = 0; n < COUNT_OF(options); n++) {
    const struct code *code = &verified(options[n], expression)->code;
    assert_true(count_in(code->launcher, OP_EXP) == 1 && count_in(code->launcher, OP_SQRT) == 1);
    assert_true(count_in(code->body, OP_EXP) == 0 && count_in(code->body, OP_SQRT) == 0);
  }
  // The bits of a reproducible kernel must not depend on how its host is compiled.
  const struct code *code = &compile_kernel("reproducible = true", expression)->kernels.items[0].code;
  assert_true(code->launcher.count == 0 && count_in(code->body, OP_SQRT) == 1);
}

DEFINE_TEST(what_a_sweep_does_not_change_is_outside_its_loop) {
  const struct statements along_y = verified(SWEEP, "y.shift(q, 1) * sin(p * z_c) + cos(q)")->code.body;
  assert_true(count_in(along_y, OP_SIN) == 1 && count_inside(along_y, STATEMENT_LOOP, OP_SIN) == 0);
  assert_int_equal(count_inside(along_y, STATEMENT_LOOP, OP_COS), 1);
  const struct statements along_z =
      verified("layout = 'xyz', schedule = 'sweep:32x1x1x1,along=z'", "div(f) * sin(s * y_c) + cos(p)")->code.body;
  assert_true(count_in(along_z, OP_SIN) == 1 && count_inside(along_z, STATEMENT_LOOP, OP_SIN) == 0);
  assert_int_equal(count_inside(along_z, STATEMENT_LOOP, OP_COS), 1);
}

// Only the logarithm and the sine belong to one arm each. The exponential is needed whichever is chosen.
DEFINE_TEST(costly_work_of_one_arm_is_inside_a_branch) {
  static const char *const options[] = {SWEEP, "schedule = 'tile'", "schedule = 'columns'"};
  const char *expression =
      "exp(tanh(b)) + where(gt(a, 0), log(a) * exp(tanh(b)), where(lt(c, 0), tanh(sin(c)), 2 * q))";
  for (int n = 0; n < COUNT_OF(options); n++) {
    const struct statements body = verified(options[n], expression)->code.body;
    assert_true(count_in(body, OP_LOG) == 1 && count_inside(body, STATEMENT_IF, OP_LOG) == 1);
    assert_true(count_in(body, OP_SIN) == 1 && count_inside(body, STATEMENT_IF, OP_SIN) == 1);
    assert_true(count_in(body, OP_EXP) == 1 && count_inside(body, STATEMENT_IF, OP_EXP) == 0);
  }
  assert_null(strstr(body_text(&compile_kernel(SWEEP, "where(gt(a, 0), a * b, c)")->kernels.items[0]), "if ("));
}

DEFINE_TEST(fetches_from_neighbouring_columns_share_a_buffer) {
  const char *script =
      "%s local function left(f, n) return x.shift(f, -n) end\n"
      "local sum = column_sum(left(q, 1) * q + left(q, -1) * left(a, 2) + a + y.shift(left(q, 1), 1))\n"
      "for _, along_x in ipairs { 'periodic', 'halo', 'bounded' } do\n"
      "  local options = { x = along_x, y = 'periodic', fuse = 'all', schedule = 'columns' }\n"
      "  kernel(along_x, options) { out = interior(sum * b) }\n"
      "end";
  const struct compilation *compilation = compile(format(script, PRELUDE), NULL);
  for (int n = 0; n < compilation->kernels.count; n++) {
    const struct demands demands = compilation->kernels.items[n].program.demands;
    assert_int_equal(demands.lag, 2);
    assert_int_equal(demands.storages, 5); // q in two rows, a twice since its columns are not adjacent, and b
  }
  assert_verified(compilation, device);
}

// Any bits at all, or an edge of the type or of the fast path, or a significand that is nearly all ones or all zeros.
static double awkward_number(uint64_t *seed, bool single) {
  const int digits = single ? 24 : 53, most = single ? 127 : 1023;
  const int edges[] = {0,    1,        single ? 40 : 300, single ? 60 : 600, most - 1,
                       most, most + 1, most + digits / 2, most + digits - 2, most + digits};
  const uint64_t bits = random_bits(seed), choice = random_bits(seed);
  const double ulp = ldexp(1, 1 - digits), near = (double)(bits % 4) * ulp;
  const double significands[] = {1 + near, 2 - ulp - near, 1 + (double)(bits >> (65 - digits)) * ulp};
  const int edge = edges[(choice >> 8) % COUNT_OF(edges)] * (choice & 1 ? 1 : -1) - (int)(choice >> 1 & 1);
  const int exponents[] = {edge, (int)((choice >> 16) % (uint64_t)(2 * most)) - most, (int)((choice >> 16) % 16) - 8};
  const double specials[] = {0, INFINITY, NAN, 3};
  const double size = (choice >> 40) % 32 == 0 ? specials[(choice >> 45) % 4]
                                               : ldexp(significands[min_int((int)(choice >> 2 & 7), 2)],
                                                       exponents[min_int((int)(choice >> 5 & 3), 2)]);
  return (choice >> 63 ? -1 : 1) * (single ? (float)size : size);
}

// A numerator whose quotient is as near as can be to halfway between two numbers, where rounding is hardest.
static double hard_numerator(uint64_t *seed, double divisor, bool single) {
  const int digits = single ? 24 : 53;
  const long double halfway = 1 + ldexpl((long double)(random_bits(seed) >> (64 - digits) | 1), -digits);
  return single ? (float)(halfway * divisor) : (double)(halfway * divisor);
}

DEFINE_TEST(division_by_a_shared_divisor_is_exact) {
  enum { DIVISORS = 4096, LEVELS = 128 };
  for (int single = 0; single < 2; single++) {
    const struct loaded *loaded =
        load(compile_kernel(format("layout = 'xyz', precision = '%s', schedule = 'sweep:32x1x1x1,along=z'",
                                   single ? "f32" : "f64"),
                            "q / s"),
             device);
    assert_contains(body_text(loaded->kernel), "td_div_by(");
    uint64_t seed = 1;
    double *s = NEW(ARENA, double, DIVISORS), *q = NEW(ARENA, double, DIVISORS *LEVELS);
    for (int n = 0; n < DIVISORS; n++)
      s[n] = awkward_number(&seed, single);
    for (int n = 0; n < DIVISORS * LEVELS; n++)
      q[n] = n % 2 ? awkward_number(&seed, single) : hard_numerator(&seed, s[n / LEVELS], single);
    struct problem problem = column_problem(loaded->kernel, LEVELS, NULL);
    problem.cells[AXIS_X] = DIVISORS;
    set_input(loaded->kernel, &problem, "q", q);
    set_input(loaded->kernel, &problem, "s", s);
    const double *found = run_for(loaded, &problem, "out").values;
    for (int n = 0; n < DIVISORS * LEVELS; n++) {
      const double a = q[n], b = s[n / LEVELS], wanted = single ? (float)a / (float)b : a / b;
      if (isnan(wanted) ? !isnan(found[n]) : found[n] != wanted || !signbit(found[n]) != !signbit(wanted))
        fail_with("%a / %a gives %a, not %a", a, b, found[n], wanted);
    }
  }
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(values_of_scalars_are_worked_out_in_the_launcher), TEST(what_a_sweep_does_not_change_is_outside_its_loop),
      TEST(costly_work_of_one_arm_is_inside_a_branch), TEST(fetches_from_neighbouring_columns_share_a_buffer),
      TEST(division_by_a_shared_divisor_is_exact)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
