// A formula that the script repeats stands once in generated code, and its calls compute what the script says.
#include "support.h"

#include "emit/emit.h"
#include "plan/price.h"

static enum device device;

static const char SATURATION[] = "local T0 = 273.16\n"
                                 "local function saturation(T, slope)\n"
                                 "  local warmth = T - T0\n"
                                 "  return 611.2 * exp(slope * warmth / (T + 300))\n"
                                 "end\n"
                                 "local function split(water, limit)\n"
                                 "  local excess = max(water - limit, 0) / (1 + limit * limit)\n"
                                 "  local kept = water - excess\n"
                                 "  return kept, sqrt(excess) * kept + 1\n"
                                 "end\n";

static const struct compilation *compiled(const char *kernels, const char *setting) {
  return compile(format("%s\n%s%s", PRELUDE, SATURATION, kernels), setting);
}

// Without the lines that quote the script.
static const char *code_of(const struct compilation *compilation) {
  struct text code = {.arena = ARENA};
  for (const char *line = emit_source(ARENA, compilation); *line; line = next_line(line))
    if (!starts_with(line, "//"))
      text_add_bytes(&code, line, (size_t)(next_line(line) - line));
  return text_string(&code);
}

static const char *source_of(const char *kernels) { return code_of(compiled(kernels, NULL)); }
static const char *example_source(const char *name) { return code_of(compile(read_whole(example_path(name)), NULL)); }

// Puts the type of a real for each $.
static const char *typed(const char *text) {
  struct text out = {.arena = ARENA};
  for (; *text; text++)
    text_printf(&out, *text != '$' ? "%c" : compiles_for_cpu ? "td_vec" : "double", *text);
  return text_string(&out);
}

DEFINE_TEST(a_helper_stands_once_with_its_own_names) {
  const char *text = source_of("local hot, cold = saturation(a, 17.5), saturation(b, 17.5)\n"
                               "kernel 'k' { out = hot - cold + saturation(a + b, 17.5) }");
  assert_contains(text, typed("$ fn_saturation($ T) {\n"));
  assert_contains(text, typed("  $ warmth = T - T0;\n"));
  assert_contains(text, " hot = fn_saturation(");
  assert_int_equal(count_occurrences(text, "611.2"), 1);
  assert_int_equal(count_occurrences(text, " warmth = "), 1);
}

DEFINE_TEST(a_function_changes_no_estimate) {
  static const char *const formulas[] = {
      "f(a) + f(b) + f(c)", "(exp(a) / (1 + log(a)) + sin(a) * cos(a)) + (exp(b) / (1 + log(b)) + sin(b) * "
                            "cos(b)) + (exp(c) / (1 + log(c)) + sin(c) * cos(c))"};
  const struct compiled *kernels[2];
  for (int n = 0; n < 2; n++)
    kernels[n] = compile(format("%s local function f(v) return exp(v) / (1 + log(v)) + sin(v) * cos(v) end\n"
                                "kernel 'k' { out = %s }",
                                PRELUDE, formulas[n]),
                         NULL)
                     ->kernels.items;
  assert_true(kernels[0]->program.functions.count == 1 && kernels[1]->program.functions.count == 0);
  assert_true(price_of(kernels[0]).time == price_of(kernels[1]).time);
}

DEFINE_TEST(a_number_that_differs_is_a_parameter) {
  const char *text = source_of("kernel 'k' { out = saturation(a, 17.5) - saturation(a, 22.5) }");
  assert_int_equal(count_occurrences(text, "611.2"), 1);
  assert_contains(text, ", 17.5)");
  assert_contains(text, ", 22.5)");
}

DEFINE_TEST(constants_with_one_value_keep_their_names) {
  const char *text = source_of("local Pr = 0.7\nlocal Sc = 0.7\nlocal heat = saturation(a, Pr)\n"
                               "kernel 'k' { out = heat - saturation(b, Sc) }");
  assert_contains(text, ", Pr)");
  assert_contains(text, ", Sc)");
}

static size_t bytes_for_helpers(int count) {
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s local e, helpers = q, {}\n", PRELUDE);
  for (int n = 0; n < count; n++)
    text_printf(&script,
                "function helpers.f%d(u) return exp(u * %d.5) / (1 + u * u) - u end\n"
                "e = helpers.f%d(e) * helpers.f%d(e + b)\n",
                n, n, n, n);
  text_add(&script, "kernel 'k' { out = e }");
  const size_t before = ARENA->bytes;
  assert_int_equal(first_launch(compile(script.bytes, NULL)->kernels.items)->program.functions.count, count);
  return ARENA->bytes - before;
}

DEFINE_TEST(memory_grows_with_the_functions) {
  assert_in_range(bytes_for_helpers(1000), 0, 15 * bytes_for_helpers(100));
}

DEFINE_TEST(several_results_come_through_pointers) {
  const char *text = source_of("local rain, fall = split(a, q)\nlocal snow, drift = split(b, c)\n"
                               "kernel 'k' { out = rain * snow + fall * drift }");
  assert_contains(text, typed("void fn_split($ water, $ limit, $ *kept_out, $ *result) {\n"));
  assert_contains(text, ", &rain, &fall);");
  assert_contains(text, ", &snow, &drift);");
}

DEFINE_TEST(the_turns_of_a_loop_share_a_function) {
  const char *text = source_of("local out = {}\nfor name, field in pairs { da = a, db = b, dc = c } do\n"
                               "  local loss = field * field / (0.37 + abs(field)) - q\n  out[name] = loss\nend\n"
                               "kernel 'k' (out)");
  assert_int_equal(count_occurrences(text, "0.37"), 1);
  assert_contains(text, " = fn_loss(");
}

DEFINE_TEST(trivia_and_single_calls_stay_where_they_are) {
  assert_null(
      strstr(source_of("kernel 'k' { out = interp(f) + interp(g) * interp(w) + div(f, Z) * div(g, Z) }"), "fn_"));
  assert_null(strstr(source_of("kernel 'k' { out = saturation(a, 17.5) }"), "fn_"));
}

DEFINE_TEST(kernels_share_a_function_and_leave_each_other_alone) {
  const char *first = "kernel 'first' { out = saturation(a, 17.5) * saturation(b, 17.5) }\n",
             *same = "kernel 'same' { out = saturation(c, 17.5) - saturation(q, 17.5) }\n",
             *other = "kernel 'other' { out = saturation(c, 22.5) - saturation(q, 22.5) }\n";
  const char *text = source_of(format("%s%s%s", first, same, other));
  assert_int_equal(count_occurrences(text, "611.2"), 2);
  assert_contains(strstr(text, "same_tile"), "fn_saturation(");
  assert_contains(strstr(text, "other_tile"), "fn_saturation_in_other(");
  assert_contains(text, strstr(source_of(first), "first_tile"));
  assert_contains(text, strstr(source_of(format("%s%s", same, other)), "same_tile"));
}

DEFINE_TEST(weno_stands_once_for_each_order) {
  const char *text = example_source("weno");
  assert_int_equal(count_occurrences(text, " tau = "), 2);
  assert_true(count_occurrences(text, "fn_weno5(") >= 4);
  assert_true(count_occurrences(text, "fn_weno3(") >= 2);
}

DEFINE_TEST(the_ocean_has_each_kind_of_weno_once) {
  // It has two orders, with 0 to 2 guides. The CPU may keep the sign of a velocity in place of the velocity.
  assert_in_range(count_occurrences(example_source("real/ocean"), " tau = "), 6, compiles_for_cpu ? 12 : 6);
}

DEFINE_TEST(lines_of_the_script_reach_into_functions) {
  const char *text =
      code_of(compiled("kernel 'k' { out = saturation(a, 17.5) * saturation(b, 17.5) }", "profile=true"));
  assert_contains(text, typed("#line 4 \"test.lua\"\n  $ warmth = T - T0;\n"));
}

// An error or a yield leaves a call that never returns.
DEFINE_TEST(errors_and_yields_do_no_harm) {
  const char *text = source_of("pcall(function() local _ = saturation(c, 1) error('no') end)\n"
                               "local next_one = coroutine.wrap(function() coroutine.yield(a * 2) return b end)\n"
                               "local function down(n, e) if n == 0 then return e end return down(n - 1, e) end\n"
                               "kernel 'k' { out = saturation(next_one(), 3) * saturation(down(999, next_one()), 3) }");
  assert_int_equal(count_occurrences(text, "611.2"), 1);
}

static const char TRACERS[] = "local function tracers(count)\n"
                              "  local out = {}\n"
                              "  for n = 1, count do\n"
                              "    local tracer = center(('q%02d'):format(n))\n"
                              "    local flux = interp(rho) * upwind3(w, tracer, O1)\n"
                              "    local held = where(gt(tracer, 0), exp(tracer / (n + 0.3)), 0)\n"
                              "    out[('dq%02d'):format(n)] = -div(flux, Z) / rho + held\n"
                              "  end\n"
                              "  return out\n"
                              "end\n";

static int tracer_lines(int count) {
  const struct compilation *compilation = compiled(format("%skernel 'k' (tracers(%d))", TRACERS, count), "fuse=all");
  return count_occurrences(body_text(first_launch(compilation->kernels.items)), "\n");
}

// C has no lambdas.
DEFINE_TEST(more_tracers_only_add_calls) {
  if (compiles_for_cpu)
    skip();
  assert_in_range(tracer_lines(64) - tracer_lines(32), 1, 32 * 2);
}

DEFINE_TEST(repeated_work_computes_what_the_script_says) {
  if (compiles_for_cpu)
    skip();
  const struct compilation *compilation =
      compiled(format("%skernel('tile_', { schedule = 'tile' })(tracers(22))\n"
                      "kernel('whole', { schedule = 'columns' })(tracers(32))\n"
                      "kernel('swept', { schedule = 'sweep', layout = 'xyz' })(tracers(8))\n"
                      "kernel('boxed', { schedule = 'box', layout = 'xyz' })(tracers(8))\n",
                      TRACERS),
               "fuse=all");
  for (int n = 0; n < compilation->kernels.count; n++)
    assert_contains(body_text(first_launch(&compilation->kernels.items[n])), "td_repeated(");
  assert_verified(compilation, device);
}

// The field's type is auto there, and C++ would otherwise read the < as a comparison.
DEFINE_TEST(a_lambda_marks_the_templates_of_a_field_that_it_takes) {
  if (compiles_for_cpu)
    skip();
  const char *text = source_of("local out = {}\nfor n = 1, 40 do\n"
                               "  local u, v = center('u' .. n), center('v' .. n)\n"
                               "  out['out' .. n] = column_sum(u * q) * u + column_max(u + v) * v\n"
                               "end\nkernel('k', { schedule = 'columns', fuse = 'all' })(out)");
  assert_contains(text, ".template fetch<OnChip>(");
  assert_contains(text, "args.q.fetch<OnChip>(");
}

static const char KINDS[] =
    "local function both(e)\n"
    "  local warm = gt(e * e - q, 0.1 * rho + 0.2)\n"
    "  return warm, where(warm, e * q - 1, q - e) * 3\n"
    "end\n"
    "local function far(e)\n"
    "  local slope = (shift(e, 1, E) - shift(e, -1, E)) * (1 + abs(e)) + e * e\n"
    "  return slope, diff(interp(slope, E)) * slope - e\n"
    "end\n"
    "local function settle(e) return scan_down(0, function(above) return saturation(above * 1e-3, 2) + e end) end\n"
    "local function mixed()\n"
    "  local rain, fall = split(a, q)\n"
    "  local snow, drift = split(rain + b, c)\n"
    "  local a_warm, a_gain = both(a)\n"
    "  local b_warm, b_gain = both(b)\n"
    "  local a_slope, a_bend = far(a)\n"
    "  local b_slope, b_bend = far(b)\n"
    "  local turned = iterate(3, a, function(e) return saturation(e, 0.1) * 1e-3 + saturation(e * q, 0.2) * 1e-3 end)\n"
    "  return { water = snow * fall + diff(interp(drift, E)), gain = where(a_warm & ~b_warm, a_gain, b_gain),\n"
    "    rare = where(gt(c, 0.5), saturation(a, 1) * saturation(b, 2), saturation(c, 3)), turned = turned,\n"
    "    flux = weno(w, a) + weno(w, b), bend = a_slope * b_bend + b_slope * a_bend }\n"
    "end\n"
    "local columns = mixed()\n"
    "columns.settled = settle(a) * settle(b) + column_sum(saturation(q, 1) * saturation(c, 1))\n";

DEFINE_TEST(the_names_of_results_meet_no_macro_or_function) {
  const char *text = source_of("local function both(u, v)\n"
                               "  local M_SQRT2 = u * v + exp(u) / (1 + v * v)\n"
                               "  local fn_saturation = saturation(u, 1) - saturation(v, 1) * u + 3 * v\n"
                               "  return M_SQRT2, fn_saturation\n"
                               "end\n"
                               "local one, two = both(a, b)\n"
                               "local three, four = both(c, q)\n"
                               "kernel 'k' { out = one * two + three * four }");
  assert_contains(text, " *M_SQRT2");
  assert_contains(text, "#undef M_SQRT2\n");
  assert_contains(text, "*fn_saturation = td_fn_saturation(");
}

DEFINE_TEST(a_long_calculation_is_followed_only_so_far) {
  const char *text = source_of("local early = saturation(a, 1) * saturation(b, 1)\n"
                               "local sum, abs = 0, math.abs\n"
                               "for _ = 1, 700000 do sum = sum + abs(abs(abs(1))) end\n"
                               "local late = saturation(c, 1)\n"
                               "kernel 'k' { out = early + late * sum }");
  assert_contains(text, " early = fn_saturation(");
  assert_contains(text, " late = ");
  assert_int_equal(count_occurrences(text, " late = fn_"), 0);
  assert_contains(text, "700000.0");
}

// After a long calculation, a script skips the hook of a statement that has run before, unless it has an effect for
// another top-level one.
DEFINE_TEST(each_call_that_has_an_effect_is_quoted) {
  const char *text = emit_source(ARENA, compiled("local weights = {}\n"
                                                 "local function add(w) weights[#weights + 1] = w return w end\n"
                                                 "for _ = 1, 1500000 do weights.turns = _ end\n"
                                                 "local first = add(3)\n"
                                                 "local unrelated = 4\n"
                                                 "local second = add(5)\n"
                                                 "kernel 'k' { out = a * weights[1] + b * weights[2] }",
                                                 NULL));
  assert_contains(text, "local first = add(3)");
  assert_contains(text, "local second = add(5)");
  assert_int_equal(count_occurrences(text, "unrelated"), 0);
}

// The watchdog has its own versions of these functions.
DEFINE_TEST(coroutines_work_as_in_lua) {
  assert_contains(source_of("local sum = coroutine.wrap(function(x, y) return x + y + coroutine.yield(x, y) end)\n"
                            "assert(select('#', sum(1, 2)) == 2)\n"
                            "local total = sum(40)\n"
                            "assert(select(2, pcall(sum)):find('dead coroutine') and not pcall(coroutine.resume, 1))\n"
                            "local failing = coroutine.create(function() coroutine.yield() error('spent', 0) end)\n"
                            "assert(coroutine.resume(failing) and select(2, coroutine.resume(failing)) == 'spent')\n"
                            "assert(coroutine.close(coroutine.create(print)))\n"
                            "kernel 'k' { out = a * total }"),
                  "43.0");
}

// The names of functions must not meet those of kernels, fields or locals.
DEFINE_TEST(calls_compute_what_the_script_says) {
  const char *schedules =
      compiles_for_cpu
          ? "kernel('lines', { layout = 'xyz' })(columns)\nkernel('levels')(mixed())\nkernel('whole')(columns)\n"
          : "kernel('tile_', { schedule = 'tile' })(mixed())\nkernel('whole', { schedule = 'columns' })(columns)\n"
            "kernel('swept', { schedule = 'sweep', layout = 'xyz' })(columns)\n"
            "kernel('boxed', { schedule = 'box', layout = 'xyz' })(mixed())\n";
  const struct compilation *compilation =
      compiled(format("%s%s"
                      "kernel('exact', { reproducible = true, precision = 'f32' }) {\n"
                      "  out = -saturation(a, 1) / saturation(b, 1) + split(a, b) * split(b, c) }\n"
                      "local fn_saturation = saturation(center 'fn_split', 1)\n"
                      "kernel 'fn_saturation' { out = fn_saturation * saturation(fn_saturation * 1e-3, 1) }\n",
                      KINDS, schedules),
               NULL);
  for (int n = 0; n < compilation->kernels.count; n++)
    assert_true(first_launch(&compilation->kernels.items[n])->program.functions.count > 0);
  assert_verified(compilation, device);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(a_helper_stands_once_with_its_own_names),
                                     TEST(a_number_that_differs_is_a_parameter),
                                     TEST(constants_with_one_value_keep_their_names),
                                     TEST(memory_grows_with_the_functions),
                                     TEST(several_results_come_through_pointers),
                                     TEST(the_turns_of_a_loop_share_a_function),
                                     TEST(trivia_and_single_calls_stay_where_they_are),
                                     TEST(kernels_share_a_function_and_leave_each_other_alone),
                                     TEST(weno_stands_once_for_each_order),
                                     TEST(the_ocean_has_each_kind_of_weno_once),
                                     TEST(lines_of_the_script_reach_into_functions),
                                     TEST(errors_and_yields_do_no_harm),
                                     TEST(a_function_changes_no_estimate),
                                     TEST(more_tracers_only_add_calls),
                                     TEST(the_names_of_results_meet_no_macro_or_function),
                                     TEST(a_long_calculation_is_followed_only_so_far),
                                     TEST(each_call_that_has_an_effect_is_quoted),
                                     TEST(coroutines_work_as_in_lua),
                                     TEST(repeated_work_computes_what_the_script_says),
                                     TEST(a_lambda_marks_the_templates_of_a_field_that_it_takes),
                                     TEST(calls_compute_what_the_script_says)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
