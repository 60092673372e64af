// The comparison with the reference must notice a damaged kernel.
#include "support.h"

#include "check/verify.h"
#include "emit/emit.h"

static const char HYPER[] = "-div(w * grad(div(grad(q, G))), Z)";
static const char ADV3[] = "-div(interp(rho) * upwind3(w, q, O1), Z)";

// Replaces the nth occurrence, from 0, of those from `start` on.
static const char *damaged(const char *text, const char *start, const char *old, int nth, const char *replacement) {
  const char *at = strstr(start, old);
  for (; at && nth > 0; nth--)
    at = strstr(at + 1, old);
  if (!at)
    fail_with("no '%s' in:\n%s", old, text);
  return format("%.*s%s%s", (int)(at - text), text, replacement, at + strlen(old));
}

static bool passes(const struct compilation *compilation, const char *source) {
  return verify_kernel(&context, load_text(compilation, DEVICE_EMULATE, source), &(struct verification){0});
}

// The damage is to the generated code, past the comment that quotes the formula.
static bool survives(const struct compilation *compilation, const char *old, int nth, const char *replacement) {
  const char *text = emit_source(ARENA, compilation);
  return passes(compilation, damaged(text, strstr(text, "using k_tile"), old, nth, replacement));
}

// The damage is to a copy of one of the headers in tendril/gpu, which takes the place of the real one.
static bool survives_in_header(const struct compilation *compilation, const char *name, const char *old, int nth,
                               const char *replacement) {
  const char *header = embedded_file(format("include/tendril/gpu/%s.cuh", name))->bytes;
  const char *guard = strstr(header, "TENDRIL_"), *include = "#include <tendril/device.cuh>\n";
  guard = arena_string(ARENA, guard, strcspn(guard, "\n"));
  const char *copy =
      format("#define %s\n%s#undef %s\n%s", guard, include, guard, damaged(header, header, old, nth, replacement));
  return passes(compilation, replaced(emit_source(ARENA, compilation), include, copy));
}

// The kernel has the shape that it asks for, and passes while it is whole.
static const struct compilation *sound(const char *options, const char *expression) {
  const struct compilation *compilation =
      compile(format("%s kernel('k', { %s }) { out = %s }", PRELUDE, options, expression), NULL);
  assert_null(compilation->kernels.items[0].plan.refusal);
  assert_true(passes(compilation, emit_source(ARENA, compilation)));
  return compilation;
}

DEFINE_TEST(an_undamaged_kernel_passes) {
  assert_true(survives(compile_expression(HYPER, NULL), "__syncthreads();", 0, "__syncthreads(); "));
}

DEFINE_TEST(every_barrier_is_needed) {
  const char *const expressions[] = {HYPER, ADV3};
  for (int e = 0; e < COUNT_OF(expressions); e++) {
    const struct compilation *compilation = compile_expression(expressions[e], NULL);
    const int barriers = count_occurrences(emit_source(ARENA, compilation), "__syncthreads();");
    assert_int_equal(barriers, e == 0 ? 4 : 2);
    for (int n = 0; n < barriers; n++)
      assert_false(survives(compilation, "__syncthreads();", n, ""));
  }
}

// The second of three barriers only keeps the ninth buffer from overwriting the first while that is being read.
DEFINE_TEST(a_barrier_before_reuse_is_needed) {
  const struct compilation *compilation =
      compile("local sum = 0 for n = 1, 9 do sum = sum + div(face('f' .. n)) end kernel 'k' { out = sum }", NULL);
  assert_int_equal(count_occurrences(emit_source(ARENA, compilation), "__syncthreads();"), 3);
  assert_false(survives(compilation, "__syncthreads();", 1, ""));
}

DEFINE_TEST(the_barriers_of_columns_are_needed) {
  const struct compilation *compilation =
      sound("schedule = 'columns:32x2'", "div(grad(scan_up(0, function(m) return m / 2 + interp(f) end), G))");
  const int barriers = count_occurrences(emit_source(ARENA, compilation), "__syncthreads();");
  assert_int_equal(barriers, 4);
  for (int n = 0; n < barriers; n++)
    if (survives(compilation, "__syncthreads();", n, ""))
      fail_with("barrier %d makes no difference", n);
}

// Each collective is followed by another, which uses the same cells of shared memory.
DEFINE_TEST(the_barriers_inside_collectives_are_needed) {
  const struct compilation *compilation =
      sound("schedule = 'columns:32x2', layout = 'xyz'",
            "scan_up(0, function(m) local D = { dominant = true } "
            "local twice = solve_tridiagonal(1, 4, 1, solve_tridiagonal(tanh(a), 4, 1, q, D), D) "
            "return m / 2 + q - column_max(q * column_min(twice)) end)");
  const int barriers = count_occurrences(embedded_file("include/tendril/gpu/collectives.cuh")->bytes, "__syncthreads");
  assert_true(survives_in_header(compilation, "collectives", "__syncthreads();", 0, "__syncthreads(); "));
  for (int n = 0; n < barriers; n++)
    if (survives_in_header(compilation, "collectives", "__syncthreads();", n, ""))
      fail_with("barrier %d makes no difference", n);
}

static const char AROUND[] = "x.shift(exp(tanh(q)), 1) + 2 * y.shift(exp(tanh(q)), -1) + x.shift(exp(tanh(q)), -1)";

DEFINE_TEST(every_part_of_an_exchange_is_needed) {
  const struct compilation *compilation =
      sound("layout = 'xyz', x = 'periodic', y = 'periodic', schedule = 'sweep:128x1x1x1,along=z,share=1'", AROUND);
  assert_false(survives(compilation, "__syncthreads();", 0, ""));
  assert_false(survives(compilation, "td::take_turns(tile);", 0, ""));
  assert_false(survives(compilation, "/*overlap*/ 1, 1", 0, "/*overlap*/ 1, 0"));
  assert_false(survives(compilation, "/*overlap*/ 1, 0", 0, "/*overlap*/ 0, 0"));
}

DEFINE_TEST(every_part_of_a_shuffle_is_needed) {
  const struct compilation *compilation = sound(
      "layout = 'xyz', x = 'periodic', y = 'periodic', schedule = 'sweep:64x1x1x1,along=z,share=1,lanes=1'", AROUND);
  assert_false(survives(compilation, "td::shuffle(", 0, "if (false) td::shuffle("));
  assert_false(survives(compilation, "/*overlap*/ 1, 1", 0, "/*overlap*/ 0, 1"));
}

// Each stretch but the first has to fill its windows before it stores anything.
DEFINE_TEST(every_part_of_a_window_is_needed) {
  static const char *const options[] = {"layout = 'xyz', schedule = 'sweep:32x1x1x1,along=z,stretch=8'",
                                        "y = 'periodic', schedule = 'sweep:32x1x1x1,along=y,stretch=8'"};
  static const char *const expressions[] = {"div(w * grad(q, G), Z)", "y.div(y.grad(q) * y.interp(a))"};
  for (int e = 0; e < COUNT_OF(expressions); e++) {
    const struct compilation *compilation = sound(options[e], expressions[e]);
    const char *source = emit_source(ARENA, compilation), *start = strstr(source, "tile.slide_all(");
    assert_non_null(start);
    const char *call = arena_string(ARENA, start, strcspn(start, ";"));
    assert_true(count_occurrences(call, ",") >= 1);
    for (const char *name = strchr(call, '(') + 1; *name; name += strspn(name, ",) ")) {
      const int length = (int)strcspn(name, ",)"); // a copy slides in place of this window
      assert_false(
          survives(compilation, call, 0,
                   format("auto copy = %.*s; %.*scopy%s", length, name, (int)(name - call), call, name + length)));
      name += length;
    }
    assert_false(survives(compilation, "/*depth*/ 2", 0, "/*depth*/ 1"));
  }
}

DEFINE_TEST(every_kept_column_and_every_wait_of_a_warp_is_needed) {
  const struct compilation *compilation = sound("schedule = 'sweep:32x1x1x1'", "solve_tridiagonal(tanh(a), 4, 1, q)");
  const int kept = count_occurrences(emit_source(ARENA, compilation), "td::keep(");
  assert_int_equal(kept, 3);
  for (int n = 0; n < kept; n++)
    assert_false(survives(compilation, "td::keep(", n, "if (false) td::keep("));
  assert_false(survives(compilation, "td::recall(tile, rest_column)", 0, "td::recall(tile, rest_column, 1)"));

  const int waits = count_occurrences(embedded_file("include/tendril/gpu/kept.cuh")->bytes, "sync_warp();");
  assert_true(waits > 0 && survives_in_header(compilation, "kept", "sync_warp();", 0, "sync_warp(); "));
  for (int n = 0; n < waits; n++)
    if (survives_in_header(compilation, "kept", "sync_warp();", n, ""))
      fail_with("wait %d makes no difference", n);
}

DEFINE_TEST(every_offset_matters) {
  const struct compilation *compilation = compile_expression(ADV3, NULL);
  assert_false(survives(compilation, "(s, -2)", 0, "(s, -1)"));
  assert_false(survives(compilation, "(s, 1)", 1, "(s, 2)"));
  assert_false(survives(compilation, "k == 1", 0, "k == 2"));
  assert_false(survives(compilation, "/*below*/ 2", 0, "/*below*/ 1"));
  assert_false(survives(compilation, "/*above*/ 2", 0, "/*above*/ 1"));
}

DEFINE_TEST(small_and_hidden_changes_are_caught) {
  assert_false(survives(compile_expression("where(ge(k_c + 1, 3), q, 0)", NULL), ">= 3.0", 0, "> 3.0"));
  assert_false(survives(compile_expression("q + 1e-14 * a", NULL), "1e-14", 0, "2e-14"));
  assert_false(survives(compile_expression("log(q - 35.86)", NULL), "35.86", 0, "36.86"));
  assert_false(survives(compile_expression("log(q - 1000)", NULL), "1000.0", 0, "2000.0"));
}

DEFINE_TEST(damage_that_no_point_can_show_does_not_pass) {
  assert_false(survives(compile_expression("log(-1000 - abs(q))", NULL), "1000.0", 0, "2000.0"));
  assert_contains(text_string(&context.messages), "nothing of the kernel 'k' was compared");
}

DEFINE_TEST(stray_accesses_are_caught) {
  const struct compilation *compilation = compile_expression(ADV3, NULL);
  assert_false(survives(compilation, "s.center()", 0, "s"));
  assert_contains(text_string(&context.messages), "outside an array");
  assert_false(survives(compilation, "store_center(", 0, "store("));
}

DEFINE_TEST(a_barrier_that_some_threads_miss_is_caught) {
  assert_false(
      survives(compile_expression(ADV3, NULL), "__syncthreads();", 0, "if (threadIdx.x > 0) __syncthreads();"));
  assert_contains(text_string(&context.messages), "did not all reach the same barrier");
}

int main(int argc, char **argv) {
  device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(an_undamaged_kernel_passes),
      TEST(every_barrier_is_needed),
      TEST(a_barrier_before_reuse_is_needed),
      TEST(the_barriers_of_columns_are_needed),
      TEST(the_barriers_inside_collectives_are_needed),
      TEST(every_part_of_an_exchange_is_needed),
      TEST(every_part_of_a_shuffle_is_needed),
      TEST(every_part_of_a_window_is_needed),
      TEST(every_kept_column_and_every_wait_of_a_warp_is_needed),
      TEST(every_offset_matters),
      TEST(damage_that_no_point_can_show_does_not_pass),
      TEST(small_and_hidden_changes_are_caught),
      TEST(stray_accesses_are_caught),
      TEST(a_barrier_that_some_threads_miss_is_caught),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
