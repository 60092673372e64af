// What the passes decide: sharing, buffers, least sizes, arguments, bytes, and the size of the result.
#include "support.h"

#include "emit/emit.h"
#include "plan/parameters.h"
#include "plan/price.h"
#include "run/bench.h"

static const struct compiled *kernel_of(const char *expression, const char *setting) {
  return &compile_expression(expression, setting)->kernels.items[0];
}

static const char *body_of(const char *expression, const char *setting) {
  return body_text(kernel_of(expression, setting));
}

static const char *with_tracers(const char *size, const char *expression) {
  return format("(function(n) local r = field('r', 'ccc', { dims = { n } }) return %s end)(dimension('n', %s))",
                expression, size);
}

DEFINE_TEST(a_kernel_does_not_grow_with_a_dimension) {
  static const char *const expressions[] = {"-div(weno(w, r), Z)",
                                            "n.sum(scan_down(0, function(above) return above * exp(-r * q) + q end))"};
  for (int n = 0; n < COUNT_OF(expressions); n++) {
    const struct compiled *few = kernel_of(with_tracers("120", expressions[n]), "layout=xyz"),
                          *many = kernel_of(with_tracers("120000", expressions[n]), "layout=xyz");
    assert_int_equal(few->temporaries.count + many->temporaries.count, 0);
    assert_int_equal(count_occurrences(body_text(few), "\n"), count_occurrences(body_text(many), "\n"));
  }
}

DEFINE_TEST(a_derived_implicit_step_is_planned_like_one_by_hand) {
  const char *derived = read_whole(example_path("hevi")), *by_hand = read_whole(example_path("../benchmarks/hevi"));
  static const char *const settings[] = {"layout=zxy", "layout=xyz", "precision=f32"};
  for (int n = 0; n < COUNT_OF(settings); n++) {
    const struct compiled *kernel = &compile(derived, settings[n])->kernels.items[0],
                          *rival = &compile(by_hand, settings[n])->kernels.items[0];
    assert_int_equal(launch_count(kernel), 1);
    assert_int_equal(kernel->program.demands.scans, shares_columns(&kernel->plan) ? 2 : 0); // a sweep has passes
    assert_true(price_of(kernel).time < 1.1 * price_of(rival).time);
  }
}

// One launch for the sums and the advection of T has blocks of only four columns, and takes twice as long as a cut.
DEFINE_TEST(a_narrow_block_of_columns_is_priced_as_it_is_launched) {
  const char *script = read_whole(example_path("../benchmarks/dynamics/primitive"));
  assert_int_equal(launch_count(&compile(script, "layout=zxy")->kernels.items[0]), 3);
}

DEFINE_TEST(a_coupled_loop_grows_in_proportion_to_its_dimension) {
  const char *loop = "iterate(9, r, function(m) return m / n.sum(m) + at(m, { [n] = max(n.index - 1, 0) }) end)";
  const struct compiled *few = kernel_of(with_tracers("16", loop), "fuse=all"),
                        *many = kernel_of(with_tracers("64", loop), "fuse=all");
  assert_in_range(many->resolved.nodes.count, few->resolved.nodes.count, 5 * few->resolved.nodes.count);
}

DEFINE_TEST(the_indices_of_a_thread_share_their_loads) {
  const char *advection = with_tracers("nil", "r * exp(q)");
  const struct compiled *pinned = kernel_of(advection, "schedule=tile:128x1,indices=5");
  assert_int_equal(pinned->copies, 5);
  assert_int_equal(count_occurrences(body_text(pinned), "exp("), 1);
  assert_true(kernel_of(advection, NULL)->copies > 1);
  assert_int_equal(kernel_of(with_tracers("nil", "exp(r)"), NULL)->copies, 1);
}

DEFINE_TEST(costly_work_that_all_indices_share_gets_a_launch) {
  const struct compiled *kernel = kernel_of(
      with_tracers("nil", "r * (function() for _ = 1, 6 do q = tanh(q) ^ a + erf(q) end return q end)()"), NULL);
  assert_int_equal(kernel->parts.count, 2);
  assert_int_equal(kernel->parts.items[0].interface.dimensions, 0);
  assert_int_equal(kernel->temporaries.count, 1);
}

DEFINE_TEST(a_chain_of_indexing_is_cut_but_one_step_is_not) {
  static const char *const steps[] = {"r + q * (at(r, { [n] = n.index - 1 }) + at(r, { [n] = n.index + 1 }))",
                                      "lookup(r, { [n] = n.index - q })",
                                      "r + m.sum(array('nu', m, n) * at(r, { [n] = array('who', m) }) ^ 2)",
                                      "m.sum(array('nu', m, n) * tanh(n.sum(array('mu', m, n) * r)))"};
  for (int n = 0; n < COUNT_OF(steps); n++) {
    const char *chain = format("(function(m) for _ = 1, STEPS do r = %s end return r end)(dimension 'm')", steps[n]);
    assert_int_equal(kernel_of(with_tracers("nil", replaced(chain, "STEPS", "1")), NULL)->temporaries.count, 0);
    const struct compiled *kernel = kernel_of(with_tracers("nil", replaced(chain, "STEPS", "24")), NULL);
    assert_in_range(kernel->parts.count, 3, 48);
    for (int part = 0; part < kernel->parts.count; part++)
      assert_in_range(kernel->parts.items[part].resolved.nodes.count, 1, 2500);
  }
}

static int count_shared_arrays(const char *body) {
  int count = 0;
  for (const char *at = body; (at = strstr(at, "__shared__")); at++)
    count += 1 + count_occurrences(arena_string(ARENA, at, strcspn(at, ";")), ",");
  return count;
}

DEFINE_TEST(each_stencil_node_has_one_buffer) {
  static const struct {
    const char *expression;
    int buffers, storages;
  } cases[] = {
      {"a * b + c", 0, 0},
      {"div(f) + div(g) + div(w)", 3, 3},
      {"div(f + g + w)", 1, 1},
      {"div(f * g) + grad(g * f) * interp(f * g)", 1, 1},
      {"interior(shift(shift(q, 1), 1) + shift(q, -1))", 1, 1},
      {"interior(shift(shift(q, 1), -1))", 0, 0},
      {"q * div(z_f * dz_f)", 0, 0},
      {"interp(broadcast(p, 'ccc'), E)", 0, 0},
      {"interp(broadcast(s, 'ccf'))", 0, 0},
      {"piecewise(q, { bottom = { shift(a * b, 1) } })", 0, 0},
      {"div(f, E)", 1, 1},
      {"interior(shift(q, 100))", 0, 0},
      {"-div(interp(rho) * upwind3(w, q, O1), Z)", 3, 3},
      {"-div(w * grad(div(grad(q, G))), Z)", 4, 2},
      {"fct_zalesak(w, q, a, O1)", 6, 6},
  };
  for (int n = 0; n < COUNT_OF(cases); n++) {
    const struct compiled *kernel = kernel_of(cases[n].expression, "schedule=tile");
    const int declared = count_shared_arrays(body_text(kernel));
    if (kernel->plan.buffer_count != cases[n].buffers || declared != cases[n].storages)
      fail_with("%s has %d buffers in %d arrays", cases[n].expression, kernel->plan.buffer_count, declared);
    const char *inlined = body_of(cases[n].expression, "schedule=inline");
    assert_int_equal(count_occurrences(inlined, "__shared__") + count_occurrences(inlined, "__syncthreads"), 0);
  }
}

DEFINE_TEST(the_layout_and_the_operators_decide_the_kind_of_plan) {
  const char *adv3 = "-div(interp(rho) * upwind3(w, q, O1), Z)",
             *solve = "solve_tridiagonal(a, 4, b, q, { dominant = true })";
  assert_int_equal(kernel_of(adv3, "layout=zyx")->plan.preset, SCHEDULE_TILE);
  assert_int_equal(kernel_of("div(field('u', '-cf'))", "layout=xzy")->plan.preset, SCHEDULE_TILE);
  assert_int_equal(kernel_of(solve, NULL)->plan.preset, SCHEDULE_COLUMNS);
  const struct plan *adjacent = &kernel_of(adv3, "layout=xyz")->plan;
  assert_true(has_patches(adjacent) && adjacent->order[0] == AXIS_X);
}

// Each of these was measured to be far faster than the plans that it beats.
DEFINE_TEST(prices_choose_what_is_clearly_faster) {
  const struct plan *light = &kernel_of("interior(x.shift(q, 1) + y.shift(q, 1) + shift(q, 1))", "layout=xyz")->plan;
  assert_int_equal(light->width, 2);
  assert_int_equal(light->least_exchanged, 0);
  assert_true(
      kernel_of("interior(y.shift(q ^ a, 1) + y.shift(q ^ a, -1) + x.shift(q ^ a, 2) + x.shift(q ^ a, -2) + q ^ a)",
                NULL)
          ->plan.least_exchanged > 0);
  // A tile would take the sine again at each point.
  assert_true(has_patches(&kernel_of("(q - sin(y_c) * log(a / s)) * (a / dt) ^ 0.3 * cos(y_c)", NULL)->plan));
  const char *continuity = "div(cumulative_integral(x.div(field('u', 'fcc')) + y.div(field('v', 'cfc'))))";
  assert_true(streams(&kernel_of(continuity, "layout=xyz")->plan));
  assert_true(shares_columns(&kernel_of(continuity, "layout=zxy")->plan));
  assert_true(shares_columns(&kernel_of("solve_tridiagonal(a, 4, b, q, { dominant = true })", "layout=xyz")->plan));
  assert_true(slot_count(&kernel_of("domain_sum(q)", NULL)->plan) > 1 &&
              has_patches(&kernel_of("domain_sum(q)", NULL)->plan));
}

DEFINE_TEST(a_march_loads_each_field_once) {
  const char *script =
      format("%s kernel('k', { layout = 'xyz' }) { out = -div(interp(rho) * upwind3(w, q, O1), Z) }", PRELUDE);
  const char *body = body_text(&compile(script, "schedule=march:128x1")->kernels.items[0]);
  assert_int_equal(count_occurrences(body, "args.q)"), 1);
  const char *slide = strstr(body, "tile.slide_all(");
  assert_non_null(slide);
  assert_int_equal(count_occurrences(arena_string(ARENA, slide, strcspn(slide, ";")), ","), 2);
  assert_int_equal(count_occurrences(body, "__shared__") + count_occurrences(body, "__syncthreads"), 0);
}

DEFINE_TEST(a_ribbon_needs_no_barrier_and_a_sheet_one) {
  const char *script = read_whole(example_path("weno"));
  const char *ribbon = body_text(&compile(script, "schedule=ribbon:256x5")->kernels.items[0]),
             *sheet = body_text(&compile(script, "schedule=sheet:256x2x32")->kernels.items[0]);
  assert_true(strstr(ribbon, "td::shuffle(") && !strstr(ribbon, "__syncthreads") && !strstr(ribbon, "__shared__"));
  assert_true(count_occurrences(sheet, "__syncthreads") == 1 && !strstr(sheet, "td::shuffle("));
}

DEFINE_TEST(a_slice_shares_all_its_fluxes_at_one_barrier) {
  const struct compilation *model =
      compile(read_whole(example_path("miniweather/miniweather")), "schedule=sweep:128x1x1x1,along=z,share=41,ahead=1");
  const char *along_x = body_text(&model->kernels.items[2]), *along_z = body_text(&model->kernels.items[3]);
  assert_int_equal(count_occurrences(along_x, "td::share("), 4);
  assert_int_equal(count_occurrences(along_x, "__syncthreads"), 1);
  assert_int_equal(count_occurrences(along_x, "td_div(") + count_occurrences(along_x, "pow("), 2);
  assert_int_equal(count_occurrences(along_x, ".prefetch(") + count_occurrences(along_z, ".prefetch("), 16);
}

DEFINE_TEST(margins_cover_the_reach_and_the_walls) {
  static const struct {
    const char *expression;
    int x, y, borders;
  } cases[] = {
      {"a * b + x_c", 0, 0, 0},
      {"x.div(field('u', 'fcc'))", 0, 0, 1},
      {"interior(x.shift(a, 2) + y.shift(a, -1))", 2, 1, 2},
      {"interior(x.shift(y.shift(a * field('r', '-c-'), 1), 1))", 1, 1, 4},
      {"y.piecewise(a, { north = { b, b, b } })", 0, 3, 0},
      {"interior(iterate(s, a, function(v) return v * v end) + x.shift(b, 1))", 1, 0, 6},
  };
  for (int n = 0; n < COUNT_OF(cases); n++) {
    const struct distribution *found = kernel_of(cases[n].expression, "distributed=true")->distribution;
    if (found->margin[AXIS_X] != cases[n].x || found->margin[AXIS_Y] != cases[n].y ||
        found->borders.count != cases[n].borders)
      fail_with("%s has a margin of %d by %d, and %d borders", cases[n].expression, found->margin[AXIS_X],
                found->margin[AXIS_Y], found->borders.count);
  }
}

DEFINE_TEST(least_sizes_are_derived) {
  static const struct {
    const char *expression;
    int least;
  } cases[] = {
      {"interp(q, E)", 1},
      {"div(f, Z)", 1},
      {"div(f, E)", 2},
      {"div(grad(q), E)", 3},
      {"div(upwind3(w, q, O1), Z)", 3},
      {"fct_zalesak(w, q, a, O1)", 1},
      {"piecewise(q, { bottom = { shift(q, 5) } })", 6},
      {"piecewise(shift(q, -1), { bottom = { 0 }, top = { false, false, shift(q, -3) } })", 6},
      {"interior(shift(q, 7))", 1},
  };
  for (int n = 0; n < COUNT_OF(cases); n++) {
    const int least = kernel_of(cases[n].expression, NULL)->walls.least_cells[AXIS_Z];
    if (least != cases[n].least)
      fail_with("%s has a least nz of %d", cases[n].expression, least);
  }
  assert_int_equal(kernel_of("upwind3(w, q)", "z=periodic")->walls.least_cells[AXIS_Z], 1);
}

DEFINE_TEST(bench_counts_each_array_once) {
  const struct problem problem = {.cells = {5, 3, 63}};
  const long long centers = 15 * 63, faces = 15 * 64;
  const char *adv3 = "-div(interp(rho) * upwind3(w, q, O1), Z)";
  assert_int_equal(compulsory_bytes(kernel_of(adv3, NULL), &problem), 8 * (3 * centers + faces));
  assert_int_equal(compulsory_bytes(kernel_of(adv3, "precision=f32"), &problem), 4 * (3 * centers + faces));
  assert_int_equal(compulsory_bytes(kernel_of(adv3, "z=periodic"), &problem), 8 * (4 * centers));
  assert_int_equal(compulsory_bytes(kernel_of("q * s + p * dt", NULL), &problem), 8 * (2 * centers + 15 + 63));
  const struct compilation *in_place = compile("kernel 'k' { q = center 'q' + 1, r = field('u', 'fcc') }", NULL);
  assert_int_equal(compulsory_bytes(&in_place->kernels.items[0], &problem), 8 * (2 * centers + 2LL * 6 * 3 * 63));
}

DEFINE_TEST(a_condition_that_nothing_needs_costs_nothing) {
  const char *with = "div(interp(rho, { bottom = value(s), top = extrapolate }) * w, Z)";
  assert_string_equal(body_of(with, NULL), body_of("div(interp(rho) * w, Z)", NULL));
  assert_null(find_argument(&kernel_of(with, NULL)->interface, "s"));
}

DEFINE_TEST(simplification_keeps_values) {
  assert_int_equal(kernel_of("-(-(q * 1 / 1 - 0))", NULL)->program.demands.flops, 0);
  assert_int_equal(kernel_of("(a + b) * (b + a)", NULL)->program.demands.flops, 2);
  static const char *const cases[][2] = {
      {"q * 0", "q[s] * 0.0);"},
      {"q + 0", "q[s] + 0.0);"},
      {"q - q", "q[s] - q[s]);"},
      {"q / 4", "q[s] / 4.0);"},
      {"q / 3", "td_div_by(q[s], 3.0));"},
      {"q / a", "td_div(q[s], a[s]));"},
      {"q ^ 3", "q[s] * q[s] * q[s]);"},
      {"q ^ 0.5", "pow(q[s], 0.5));"},
      {"a + (b + c)", "a[s] + (b[s] + c[s]));"},
      {"a - (b - a)", "a[s] - (b[s] - a[s]));"},
      {"12 / (a * b)", "12.0 / (a[s] * b[s]));"},
      {"-(a * b)", "-(a[s] * b[s]));"},
      {"q * (8 / 315)", "(8.0 / 315.0));"},
      {"q + 1e-310", "1e-310);"},
      {"q * -0.0", "* -0.0);"},
  };
  for (int n = 0; n < COUNT_OF(cases); n++)
    assert_contains(body_of(cases[n][0], "schedule=tile"), cases[n][1]);
  assert_contains(body_of("q * 0.1", "precision=f32"), " * 0.1f);");
  assert_contains(body_of("a / b", "division=fast"), "td_fast_div(a");
}

static const struct compilation *chain(const char *step, int length, const char *setting) {
  return compile(format("%s local e = q for n = 1, %d do e = %s end kernel 'k' { out = e }", PRELUDE, length, step),
                 setting);
}

DEFINE_TEST(chains_grow_linearly) {
  static const char *const steps[] = {
      "e * e + e",
      "div(grad(e, G))",
      "interp(interp(e, E))",
      "e - dt * div(upwind3(w, e, O1), Z)",
      "piecewise(a, { bottom = { shift(e, 1) }, top = { shift(e, -1) } })",
      "center('q' .. n) + e",
  };
  for (int n = 0; n < COUNT_OF(steps); n++) {
    const size_t short_text = strlen(emit_source(ARENA, chain(steps[n], 60, NULL)));
    const size_t long_text = strlen(emit_source(ARENA, chain(steps[n], 240, NULL)));
    if (short_text > 120000 || long_text > 5 * short_text)
      fail_with("60 of %s take %zu bytes, and 240 take %zu", steps[n], short_text, long_text);
  }
  assert_true(chain("div(grad(e, G))", 30, "schedule=inline")->kernels.items[0].program.values.count < 20000);
  assert_int_equal(chain("e + 1", 100000, NULL)->kernels.items[0].program.demands.flops, 100000);
}

DEFINE_TEST(many_stencils_fit_in_shared_memory) {
  const struct compiled *kernel = &chain("div(face('f' .. n)) + e", 200, NULL)->kernels.items[0];
  assert_int_equal(kernel->plan.buffer_count, 200);
  assert_true(kernel->program.demands.storages <= 8 && kernel->program.demands.carried < 24);
}

DEFINE_TEST(code_carries_the_authors_names_and_no_lines) {
  const char *script = "local function slope(x) local inner = grad(x, G) return inner end\n"
                       "local heat_flux = -w * slope(q)\n"
                       "kernel 'warming' { dT = -div(heat_flux), z_part = q, a_part = a }";
  const char *text = emit_source(ARENA, compile(format("%s\n%s", PRELUDE, script), NULL));
  assert_int_equal(count_occurrences(text, "__global__"), 1);
  assert_contains(text, "heat_flux_tile[s] = heat_flux[s] = ");
  assert_contains(text, " double inner = ");
  assert_string_equal(
      text,
      emit_source(ARENA, compile(format("-- a comment\n\n%s local unused = a * b\n\n%s", PRELUDE, script), NULL)));
}

static const char SUM_OF_FIELDS[] =
    "local e = 0 for n = 1, %d do e = e + center('q' .. n) end kernel('k', { %s }) { out = e }";

DEFINE_TEST(no_launch_has_more_parameters_than_cuda_allows) {
  for (int n = 0; n < 2; n++) {
    const char *options = n ? "debug = true, layout = 'xyz'" : "debug = true";
    const struct compiled *kernel = compile(format(SUM_OF_FIELDS, 500, options), NULL)->kernels.items;
    assert_true(kernel->runner->parts.count > 1 && kernel->checker->parts.count > 1);
    for (int part = 0; part < kernel->runner->parts.count; part++)
      assert_true(spare_parameters(&kernel->runner->parts.items[part]) >= 0);
  }
  assert_int_equal(compile(format(SUM_OF_FIELDS, 999, "fuse = 'all'"), NULL)->kernels.items->parts.count, 0);
  assert_false(try_compile(format(SUM_OF_FIELDS, 500, "debug = true, fuse = 'all'"), NULL, &(struct compilation){0}));
  assert_contains(text_string(&context.messages),
                  "test.lua:1: error: the 501 arguments of 'k' do not fit in the 32764");
}

DEFINE_TEST(what_the_launcher_works_out_fits_beside_the_arguments) {
  const struct compiled *kernel =
      compile(format("%s local e = q for n = 1, 4500 do e = e * (dt + n) end kernel 'k' { out = e }", PRELUDE),
              "fuse=all")
          ->kernels.items;
  assert_in_range(kernel->code.scalars.count, 4000, spare_parameters(kernel));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(each_stencil_node_has_one_buffer),
      TEST(a_derived_implicit_step_is_planned_like_one_by_hand),
      TEST(a_narrow_block_of_columns_is_priced_as_it_is_launched),
      TEST(a_coupled_loop_grows_in_proportion_to_its_dimension),
      TEST(a_chain_of_indexing_is_cut_but_one_step_is_not),
      TEST(costly_work_that_all_indices_share_gets_a_launch),
      TEST(a_kernel_does_not_grow_with_a_dimension),
      TEST(the_indices_of_a_thread_share_their_loads),
      TEST(the_layout_and_the_operators_decide_the_kind_of_plan),
      TEST(prices_choose_what_is_clearly_faster),
      TEST(a_march_loads_each_field_once),
      TEST(least_sizes_are_derived),
      TEST(a_ribbon_needs_no_barrier_and_a_sheet_one),
      TEST(a_slice_shares_all_its_fluxes_at_one_barrier),
      TEST(margins_cover_the_reach_and_the_walls),
      TEST(bench_counts_each_array_once),
      TEST(a_condition_that_nothing_needs_costs_nothing),
      TEST(simplification_keeps_values),
      TEST(chains_grow_linearly),
      TEST(many_stencils_fit_in_shared_memory),
      TEST(no_launch_has_more_parameters_than_cuda_allows),
      TEST(what_the_launcher_works_out_fits_beside_the_arguments),
      TEST(code_carries_the_authors_names_and_no_lines),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
