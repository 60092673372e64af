// Loops that stop, in every frame of the device that the argument names.
#include "support.h"

#include "check/verify.h"
#include "emit/emit.h"

#include <math.h>

static enum device device;

// On the CPU a periodic z gives a loop over columns the frame of chunks.
static const char *const frames[] = {"schedule = 'sweep', layout = 'xyz'", "schedule = 'columns:32x2'",
                                     "z = 'periodic', precision = 'f32'"};

// `kept` is the definition. `halve` takes 0.5 to 1.5 below 0.1 in three or four turns.
static const char DEFINITIONS[] =
    "local periodic, n = false, dimension('tracer', 3) local t = field('t', 'ccc', { dims = { n } })\n"
    "local function kept(n, init, body, options)\n"
    "  return iterate(n, init, function(o) return where(options.stop(o), o, body(o)) end) end\n"
    "local function halve(o) return { m = o.m / 2, turns = o.turns + 1 } end\n"
    "local function smooth(o) return { m = (o.m + column_min(o.m)) / 4, turns = o.turns + 1 } end\n"
    "local function convect() return { m = exp(b) / column_sum(exp(b)), turns = 1 } end\n"
    "local function peak() return { m = column_max(exp(a)) } end\n"
    "local function jump() return { m = exp(a), turns = b } end\n"
    "local function share() return { m = exp(t) / n.sum(exp(t * a)), turns = column_max(t) } end\n"
    "local function gather() return { m = n.sum(exp(t)), turns = 1 } end\n"
    "local function from(m) return { m = m, turns = 0 } end\n"
    "local start, low = from(q), { stop = function(o) return lt(o.m, 4) end }\n"
    "local small = { stop = function(o) return lt(o.m, 0.1) end }\n"
    "local all_small = { stop = function(o) return lt(column_max(o.m), 0.1) end }\n"
    "local calm = { stop = function() return le(s, 1) end }\n"
    "local function scan(step) return periodic and step(q) or scan_up(0, step) end\n"
    "local function both(o) return o.m + o.turns end\n";

static const char *const loops[] = {
    "both(loop(50, start, halve, small))",
    "both(loop(3 * s, start, halve, small)) + both(loop(3, start, halve, calm))",
    "both(loop(50, start, smooth, all_small)) + both(loop(3 * s, start, halve, all_small))",
    "both(loop(1, start, convect, calm)) + loop(1, { m = s }, peak, calm).m",
    "scan(function(m) return both(loop(1, from(m + q), jump, low)) + both(loop(9, from(m), halve, small)) end)",
    "n.sum(both(loop(1, from(t), share, { stop = function(o) return lt(at_top(o.m), 1) end })))",
    "n.max(both(loop(9, from(t), halve, small))) + loop(1, start, gather, calm).m",
    "both(loop(9, start, function(o) return loop(2, smooth(o), halve, small) end, all_small))",
};

static const struct compilation *compile_in_frames(const char *options, const char *const *outputs, int count) {
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s %s defaults { %s }\n", PRELUDE, DEFINITIONS, options);
  for (int n = 0; n < count * COUNT_OF(frames); n++)
    text_printf(&script, "periodic = %d > 0 kernel('k%d', { %s }) { %s }\n",
                starts_with(frames[n % COUNT_OF(frames)], "z = "), n, frames[n % COUNT_OF(frames)],
                outputs[n / COUNT_OF(frames)]);
  return compile(script.bytes, NULL);
}

DEFINE_TEST(a_stop_gives_the_bits_of_where) {
  const char *outputs[COUNT_OF(loops)];
  for (int n = 0; n < COUNT_OF(loops); n++)
    outputs[n] =
        format("stopped = (function(loop) return %s end)(iterate), kept = (function(loop) return %s end)(kept)",
               loops[n], loops[n]);
  const struct loaded *loaded = load(compile_in_frames("reproducible = true", outputs, COUNT_OF(loops)), device);
  for (int n = 0; n < COUNT_OF(loops) * COUNT_OF(frames); n++) {
    const long long cells[] = {37, 2, 9};
    const struct problem problem = random_problem(ARENA, loaded[n].kernel, cells, FIELDS_POSITIVE, &(uint64_t){1});
    const struct array stopped = run_for(&loaded[n], &problem, "stopped"), kept = run_for(&loaded[n], &problem, "kept");
    assert_true(isfinite(kept.values[0]));
    assert_memory_equal(stopped.values, kept.values, (size_t)array_size(&kept) * sizeof(double));
    if (device != DEVICE_REFERENCE && !verify_kernel(&context, &loaded[n], &(struct verification){.cells = cells}))
      fail_with("%s differs with %s", loops[n / COUNT_OF(frames)], frames[n % COUNT_OF(frames)]);
  }
}

static struct problem problem_of_ones(const struct compiled *kernel) {
  const struct problem problem = random_problem(ARENA, kernel, (long long[]){5, 2, 4}, FIELDS_POSITIVE, &(uint64_t){0});
  for (int n = 0; n < kernel->interface.arguments.count; n++)
    for (long long at = 0; problem.arguments[n].values && at < array_size(&problem.arguments[n]); at++)
      problem.arguments[n].values[at] = 1;
  return problem;
}

static const char *replaced_everywhere(const char *text, const char *old, const char *replacement) {
  struct text result = {.arena = ARENA};
  for (const char *at; (at = strstr(text, old)); text = at + strlen(old))
    text_printf(&result, "%.*s%s", (int)(at - text), text, replacement);
  return format("%s%s", text_string(&result), text);
}

// Each loop notes the turn that it has finished, and a second call shows that in place of a number.
DEFINE_TEST(a_loop_that_has_stopped_takes_no_more_turns) {
  if (device == DEVICE_REFERENCE)
    skip();
  static const char *const outputs[] = {
      "out = both(iterate(1, start, convect, calm)), seen = 12345 * a",
      "out = both(iterate(50, start, smooth, all_small)), seen = 12345 * a",
      "out = both(iterate(50, start, halve, small)) + column_sum(a), seen = 12345 * a",
  };
  static const double turns[] = {0, 4, 5}; // the test at a point takes a turn of its own
  const struct compilation *compilation = compile_in_frames("", outputs, COUNT_OF(outputs));
  const char *source = replaced_everywhere(emit_source(ARENA, compilation), "12345.0f", "(float)latest");
  source =
      replaced_everywhere(replaced_everywhere(source, "12345.0", "(double)latest"), "; turn++", "; latest = turn++");
  source = replaced_everywhere(source, "// Go on to the next turn.", "latest = turn;"); // a branch has no increment
  const struct loaded *loaded = load_text(
      compilation, device, format("static %s int latest;\n%s", device == DEVICE_CUDA ? "__device__" : "", source));
  for (int n = 0; n < compilation->kernels.count; n++) {
    const struct problem problem = problem_of_ones(loaded[n].kernel);
    run_for(&loaded[n], &problem, "out");
    assert_int_equal(run_for(&loaded[n], &problem, "seen").values[0], turns[n / COUNT_OF(frames)]);
  }
}

DEFINE_TEST(a_branch_holds_the_work_that_only_it_needs) {
  static const char *const outputs[] = {
      "out = both(iterate(1, start, convect, calm))",
      "out = iterate(1, s, function() return column_max(exp(a)) end, calm)",
      "out = iterate(1, q, function() return exp(a) end, { stop = function(m) return lt(m, 1) end })",
      ("out = iterate(1, q, function() return iterate(1, a, function() return convect().m end, "
       "  { stop = function() return lt(s, 2) end }) end, calm)"),
  };
  const struct compilation *compilation = compile_in_frames("", outputs, COUNT_OF(outputs));
  for (int n = 0; n < compilation->kernels.count; n++) {
    const char *text = body_text(&compilation->kernels.items[n]), *turn = strstr(text, "turn = 1;");
    const char *loop = turn ? strstr(turn, "if (") : NULL;
    if (!loop || !strstr(loop, "exp") || strstr(text, "exp") < loop)
      fail_with("exp is not in the loop:\n%s", text);
  }
}

DEFINE_TEST(debug_blames_only_the_turns_that_a_point_takes) {
  const struct compilation *compilation = compile(
      format("%s defaults { debug = true } local function root(m) return sqrt(m - 0.75) end\n"
             "kernel 'point' { out = iterate(9, q, root, { stop = function(m) return lt(m, dt) end }) }\n"
             "kernel 'column' { out = iterate(9, q, root, { stop = function(m) return lt(at_top(m), dt) end }) }\n"
             "kernel 'branch' { out = iterate(1, q, function() return column_sum(root(a / 2)) end,\n"
             "  { stop = function() return gt(s * dt, 0) end }) }",
             PRELUDE),
      NULL);
  const struct loaded *loaded = load(compilation, device);
  for (int n = 0; n < compilation->kernels.count; n++) {
    struct problem problem = problem_of_ones(loaded[n].kernel);
    assert_true(run_for(&loaded[n], &problem, "out").values[0] == (n < 2 ? 0.5 : 1));
    set_input(loaded[n].kernel, &problem, "dt", (const double[]){0});
    context.messages = (struct text){.arena = ARENA};
    assert_false(call_kernel(&context, &loaded[n], &problem, 0, initial_results(ARENA, loaded[n].kernel, &problem)));
    assert_contains(text_string(&context.messages), "sqrt gives a NaN");
  }
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(a_stop_gives_the_bits_of_where), TEST(a_loop_that_has_stopped_takes_no_more_turns),
      TEST(a_branch_holds_the_work_that_only_it_needs), TEST(debug_blames_only_the_turns_that_a_point_takes)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
