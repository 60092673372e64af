// Generated code as a reviewer meets it: what it says, and how little of it an edit changes.
#include "support.h"

#include "emit/emit.h"

static const char MODEL[] =
    "local rho, q, r, w, K = center 'rho', center 'q', center 'r', face 'w', face 'K'\n"
    "local O1, Z = { bottom = first_order, top = first_order }, { bottom = value(0), top = value(0) }\n"
    "local nu, g = 0.125, 9.81 -- a comment\n"
    "local function flux_of(c)\n"
    "  local carried = interp(rho) * upwind3(w, c, O1) -- upwind\n"
    "\n"
    "  return carried - nu * K * grad(c)\n"
    "end\n"
    "local decay = q * (8 / 315) + 2.5e-6 * rho\n"
    "kernel 'k' {\n"
    "  dq = -div(flux_of(q), Z) / rho - decay * g,\n"
    "}\n";

static const char *source_of(const char *script) { return emit_source(ARENA, compile(script, NULL)); }

static const char *tile_source_of(const char *script) { return emit_source(ARENA, compile(script, "schedule=tile")); }

// The lines of one text that the other lacks.
static const char *lost_lines(const char *before, const char *after) {
  struct text lost = {.arena = ARENA};
  for (const char *line = before; *line; line = next_line(line)) {
    const char *whole = arena_string(ARENA, line, (size_t)(next_line(line) - line));
    text_add(&lost, strstr(after, whole) ? "" : whole);
  }
  return text_string(&lost);
}

DEFINE_TEST(constants_read_as_written) {
  const char *text = source_of(MODEL);
  assert_contains(text, "const double g = 9.81;");
  assert_contains(text, " double decay = q[s] * (8.0 / 315.0) + 2.5e-6 * rho[s];");
  assert_contains(emit_source(ARENA, compile(MODEL, "precision=f32")), "q[s] * (8.0f / 315.0f) + 2.5e-6f * rho[s];");
  // In f32 these digits would round twice, or overflow.
  text = tile_source_of("defaults { precision = 'f32' } kernel 'k' { out = center 'q' * (0.1 * 9) + 1e50 / 1e49 }");
  assert_contains(text, "q[s] * 0.9f + 10.0f);");
}

DEFINE_TEST(constants_keep_their_own_names) {
  static const char *const cases[][2] = {
      {"local g = 9.81\nkernel 'k' { out = q * g }", "q[s] * g);"},
      {"local g <const> = 9.81 local function f(v) return v * g end kernel 'k' { out = f(q) }", "q[s] * g);"},
      {"local g = 9.81 do local g = 2 end kernel 'k' { out = max(q,\n\ng) }", "td_max(q[s], g));"},
      {"local T0, P = 273.15, { melt = 273.15 } kernel 'k' { out = (q - T0) * (a - P.melt) }",
       "(q[s] - T0) * (a[s] - P_melt));"},
      {"local Pr, Sc = 0.7, 0.7 kernel 'k' { out = q / Pr + a / Sc }", "td_div_by(q[s], Pr) + td_div_by(a[s], Sc));"},
      {"local Pr, Sc = 0.7, 0.7 kernel 'k' { out = exp(q) * Pr + exp(a) * Sc }", "exp(q[s]) * 0.7 + exp(a[s]) * 0.7);"},
      {"local Rd, Rv = 287, 461.5 kernel 'k' { out = q * (Rv / Rd - 1) }", "q[s] * (Rv / Rd - 1.0));"},
      {"local Rd, Rv = 287, 461.5 kernel('k', { precision = 'f32' }) { out = q * (Rv / Rd - 1) }", "f /*Rv/Rd-1*/);"},
      {"local g = 9.81 kernel 'k' { out = q * (1 + 0.1 * g) + g ^ 2 }", "/*1+0.1*g*/ + 96.2361"},
      {"local P = { ice = { b = -0.7 } } local function f(over) return q - over.b end kernel 'k' { out = f(P.ice) }",
       "q[s] - P_ice_b);"},
      {"local L = 2.5e6 local heat = { rain = L } for n in pairs(heat) do kernel 'k' { out = q * heat[n] } end",
       "q[s] * L);"},
      {"local g = 9.81 local weight = 2 * g kernel 'k' { out = q * weight * pi }", "weight = 19.62 /*2*g*/;"},
      {"local third = 1 / 3 kernel 'k' { out = q * third }", "const double third = 1.0 / 3.0;"},
      {"local flux = 2.5 kernel 'k' { out = div(f, both(value(flux))) }", "const double flux = 2.5;"},
  };
  for (int n = 0; n < COUNT_OF(cases); n++)
    assert_contains(tile_source_of(format("%s\n%s", PRELUDE, cases[n][0])), cases[n][1]);
}

DEFINE_TEST(a_test_for_walls_names_the_face) {
  static const char *const cases[][3] = {
      {"set_boundary(f, Z)", "schedule=tile", "TD_AT_WALL(s.k, tile.nz) ? 0.0"},
      {"div(set_boundary(f * f, Z))", "schedule=sweep:32x1x1x1,along=z", "TD_AT_WALL(k + 1, nz) ? 0.0"},
      {"piecewise(f, { bottom = { f, 0 }, top = { f, 0 } })", "schedule=tile",
       "TD_IN_FROM_WALL(s.k, tile.nz, /*by*/ 1)"},
      {"piecewise(q, { bottom = { 0 }, top = { 0 } })", "schedule=tile", "s.k == 0 || s.k == tile.nz - 1 ? 0.0"},
  };
  for (int n = 0; n < COUNT_OF(cases); n++)
    assert_contains(body_text(&compile_expression(cases[n][0], cases[n][1])->kernels.items[0]), cases[n][2]);
}

DEFINE_TEST(a_new_argument_moves_few_others) {
  const char *script =
      "local e = 0 for _, stem in ipairs { 'cloud', 'graupel', 'hail', 'ice', 'rain', 'snow', 'vapour' } do\n"
      "  for _, part in ipairs { 'mass', 'number', 'source', 'sink', 'forcing', 'mixing', 'speed' } do\n"
      "    e = e + center(stem .. '_' .. part)\n  end\nend\n"
      "kernel 'k' { out = e }";
  const char *before = strstr(source_of(script), "k_launch("),
             *after = source_of(replaced(script, "out = e", "out = e + center 'aerosol'"));
  const char *lost = lost_lines(arena_string(ARENA, before, (size_t)(strstr(before, "TD_KERNEL") - before)), after);
  assert_contains(before, "\n      {call, args->snow_forcing},");
  assert_true(strstr(lost, "cloud_") && !strstr(lost, "ice_") && !strstr(lost, "vapour_"));
}

DEFINE_TEST(a_coefficient_changes_only_its_own_lines) {
  const char *before = source_of(MODEL);
  assert_string_equal(lost_lines(before, source_of(replaced(MODEL, "0.125", "9.81"))),
                      "//   local nu, g = 0.125, 9.81\n  const double nu = 0.125;\n");
  assert_int_equal(count_occurrences(lost_lines(before, source_of(replaced(MODEL, "2.5e-6", "3e-6"))), "\n"), 2);
  // The formula, the cost and the statement change, but not the plan.
  const char *solve = format("%s\nkernel 'k' { out = integral(div(f * g / 4 + w)) }", PRELUDE);
  assert_in_range(count_occurrences(lost_lines(source_of(solve), source_of(replaced(solve, "/ 4", "/ 4.4"))), "\n"), 2,
                  4);
}

// Only the formula, the cost, the lists of names, and the statement that gains the term may change.
DEFINE_TEST(a_new_term_renames_nothing) {
  static const char *const terms[] = {"sqrt(r)", "div(K * grad(r), Z)", "div(flux_of(r), Z)", "div(flux_of(q * r), Z)"};
  // A second call of a helper turns it into a function, so the model already has two.
  const char *model = replaced(MODEL, "decay * g,", "decay * g,\n  da = div(flux_of(center 'a'), Z),");
  for (int n = 0; n < COUNT_OF(terms); n++) {
    const char *lost =
        lost_lines(source_of(model), source_of(replaced(model, "decay * g", format("decay * g + %s", terms[n]))));
    if (count_occurrences(lost, "    double ") || !strstr(lost, "args.dq.store") || count_occurrences(lost, "\n") > 13)
      fail_with("adding %s loses:\n%s", terms[n], lost);
  }
}

DEFINE_TEST(calls_differ_by_their_arguments) {
  const char *script = replaced(MODEL, "decay * g", "div(flux_of(r), Z) - div(flux_of(center 'ice'), Z)");
  const char *longer = replaced(script, "div(flux_of(r)", "div(flux_of(center 'snow'), Z) - div(flux_of(r)");
  assert_contains(source_of(script), "div_flux_of_ice = ");
  assert_contains(source_of(longer), "div_flux_of_ice = ");
}

DEFINE_TEST(comments_and_other_kernels_change_nothing) {
  const char *before = source_of(MODEL), *own = strstr(before, "// k\n");
  assert_string_equal(before, source_of(replaced(replaced(MODEL, "local decay", "\n--[[ new\n]]\nlocal decay"),
                                                 "{\n  dq", "{ -- why\n\n  dq")));
  assert_contains(
      source_of(replaced(MODEL, "local decay",
                         "local more = flux_of(q)\nkernel 'first' { out = div(more, Z) * g }\nlocal decay")),
      own);
  assert_contains(source_of(format("%skernel 'last' { out = decay + div(flux_of(r), Z) }", MODEL)), own);
  const char *listed =
      "local q = center 'q'\nlocal all = {\n  a = 2 * q,\n}\nfor name, e in pairs(all) do kernel(name) { out = e } end";
  assert_contains(source_of(replaced(listed, "2 * q,\n", "2 * q,\n  b = 3 * q,\n")),
                  strstr(source_of(listed), "// a\n"));
}

static size_t bytes_to_generate(const char *step, int length) {
  struct context own;
  struct compilation compilation;
  context_init(&own);
  const char *script = format("%s local e = q for n = 1, %d do %s end kernel 'k' { out = e }", PRELUDE, length, step);
  assert_true(compile_script(&own, &(struct script_request){.path = "test.lua", .text = script}, NULL, &compilation));
  emit_source(&own.arena, &compilation);
  const size_t bytes = own.arena.bytes;
  context_release(&own);
  return bytes;
}

DEFINE_TEST(memory_grows_with_the_job) {
  static const char *const steps[] = {"e = e * n + a", "local t = exp(e) e = t * t + div(f * n)",
                                      "e = where(gt(e, n), e, a)"};
  for (int n = 0; n < COUNT_OF(steps); n++)
    assert_in_range(bytes_to_generate(steps[n], 5000), 0, 15 * bytes_to_generate(steps[n], 500));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(constants_read_as_written),       TEST(constants_keep_their_own_names),
      TEST(calls_differ_by_their_arguments), TEST(a_test_for_walls_names_the_face),
      TEST(a_new_argument_moves_few_others), TEST(a_coefficient_changes_only_its_own_lines),
      TEST(a_new_term_renames_nothing),      TEST(comments_and_other_kernels_change_nothing),
      TEST(memory_grows_with_the_job)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
