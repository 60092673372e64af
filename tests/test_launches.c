// Kernels that are several launches, or that update what they read, on the device that the argument names.
#include "support.h"

#include "check/verify.h"

static enum device device;

static const struct loaded *verified(const char *script, const char *setting) {
  const struct loaded *loaded = load(compile(format("%s %s", PRELUDE, script), setting), device);
  if (!verify_kernel(&context, loaded, &(struct verification){0}))
    fail_with("this differs:\n%s", script);
  return loaded;
}

DEFINE_TEST(in_place_reads_see_old_values) {
  verified("kernel 'k' { q = q + div(grad(shift(left_bias(q, { bottom = value(0) }), -1 / 2), G)) }", NULL);
  verified("kernel('k', { z = 'periodic' }) { q = shift(q, 2) - shift(a, -40), a = q }", "layout=xyz");
  verified("kernel('k', { z = 'periodic' }) { q = shift(q, -1) + at_top(q) }", NULL);
  verified("kernel 'k' { s = at_top(q) + s, q = interior(shift(q, 1) * s) }", NULL);
}

// The lowest point of the shift is its condition, so nothing reads those loops.
DEFINE_TEST(a_sweep_skips_a_loop_that_only_an_unchosen_piece_reads) {
  verified("local function ground(v) return at_bottom(shift(b + iterate(2, at_top(v), function(m) "
           "return column_max(m * a) end), -1, { bottom = value(1) })) end "
           "kernel('k', { schedule = 'sweep', fuse = 'all' }) { "
           "out = ground(q) + iterate(2, a, function(m) return m + ground(m) + column_max(m) end) }",
           "layout=xyz");
}

// The outer loop takes whole columns in the first term. In the others it is a sum that each level makes for itself.
DEFINE_TEST(a_sweep_nests_a_loop_of_surfaces_in_a_loop_of_levels) {
  verified("local function fade(v) return iterate(2, v, function(m) return 0.5 * m * s end) end "
           "local n = dimension('n', 3) local path = scan_up(0, function(m) return m + a end) "
           "kernel('k', { schedule = 'sweep', fuse = 'all' }) { "
           "out = iterate(2, { path, s }, function(m, skin) return m + fade(skin), 0.5 * skin end) "
           "+ n.sum(path * fade(n.index * s)) + n.max(path * iterate(2, n.index + s, fade)) }",
           "layout=xyz");
}

DEFINE_TEST(fuse_none_has_a_launch_for_each_stencil_node) {
  const struct compiled *kernel =
      verified("kernel 'k' { q = q + div(f * grad(div(grad(q, G)), G)), out = domain_sum(a * q) }", "fuse=none")
          ->kernel;
  assert_int_equal(kernel->parts.count, 4);
  assert_int_equal(kernel->temporaries.count, 3);
  assert_int_equal(compile_expression("a + shift(b, 0) * div(f)", "fuse=none")->kernels.items[0].parts.count, 0);
}

DEFINE_TEST(interior_keeps_its_points_when_shifts_cancel) {
  verified("kernel 'k' { out = interior(y.shift(y.shift(q, 1), -1)), n = domain_sum(interior(x.shift(broadcast(1, "
           "'ccc'), 1))) }",
           NULL);
  const struct loaded *loaded =
      verified("kernel 'k' { q = interior(q * x.shift(broadcast(p, 'ccc'), -1)) }", "layout=xyz");
  assert_int_equal(loaded->info->topology[AXIS_X], 'b');
  verified(
      "kernel 'k' { out = interior(shift(shift(q, 1), -1)), n = domain_sum(interior(shift(broadcast(s, 'ccc'), 1))) }",
      NULL);
}

// The first output has no last face to store, so its loads stand under a guard that is the same in every column.
DEFINE_TEST(a_launch_on_whole_columns_stores_centers_and_faces) {
  verified("local e = grad(field('e', 'cfc')) local u = field('u', 'ffc') "
           "kernel('k', { y = 'halo', z = 'halo', layout = 'yxz', precision = 'f32', fuse = 'all' }) { "
           "o1 = y.grad(field('t', 'fcc')), o3 = y.div(e - column_max(e)), "
           "o2 = x.upwind1(u, field('v', 'cfc') - field('e', 'cfc'), { west = value(0.5), east = value(field('r', "
           "'ffc')) }) }",
           NULL);
}

DEFINE_TEST(what_would_spill_is_split) {
  const char *many =
      "local outputs = {} for n = 1, 24 do outputs['d' .. n] = div(upwind3(w, center('t' .. n) / rho, O1), Z) end "
      "kernel('k', { layout = 'xyz', schedule = 'march:128x1' })(outputs)";
  const char *long_sum = "local e = 0 for n = 1, 40 do e = e + div(upwind3(w, center('t' .. n) / rho, O1), Z) end "
                         "kernel('k', { layout = 'xyz', schedule = 'march:128x1' }) { out = e }";
  for (int n = 0; n < 2; n++) {
    const struct compiled *kernel = verified(n ? long_sum : many, NULL)->kernel;
    assert_int_equal(compile(format("%s %s", PRELUDE, n ? long_sum : many), "fuse=all")->kernels.items[0].parts.count,
                     0);
    assert_in_range(kernel->parts.count, 2, 16);
    assert_int_equal(kernel->temporaries.count > 0, n);
    assert_contains(kernel->split_reason, "a single launch would need more registers");
  }
}

// Each tracer reads the next, which an earlier launch may have updated.
DEFINE_TEST(a_later_launch_sees_old_values) {
  const char *tracers =
      "local outputs = {} for n = 1, 24 do local t = center('t' .. n) "
      "outputs['t' .. n] = t - div(w * upwind3(w, center('u' .. n) / rho, O1), Z) / center('t' .. n % 24 + 1) end "
      "kernel('k', { layout = 'xyz', schedule = 'march:128x1' })(outputs)";
  assert_true(verified(tracers, NULL)->kernel->parts.count > 1);
  verified(replaced(replaced(tracers, "center('u' .. n)", "t"), "march:128x1", "auto"), NULL); // with whole columns
}

DEFINE_TEST(an_output_may_still_be_an_input_of_a_later_launch) {
  const char *script = "local outputs = { first = 2 * a, last = a + 1 } for n = 1, 40 do "
                       "outputs['g' .. n] = div(upwind3(w, b * n, O1), Z) end "
                       "kernel('k', { layout = 'xyz', schedule = 'march:128x1' })(outputs)";
  const struct loaded *loaded = load(compile(format("%s %s", PRELUDE, script), NULL), device);
  const td_kernel *info = loaded->info;
  assert_true(loaded->kernel->parts.count > 1);
  td_grid *grid;
  const td_grid_spec spec = {
      .nx = 1, .ny = 1, .nz = 3, .z_f = (const double[]){0, 1, 2, 3}, .layout = "xyz", .memory = info->memory};
  assert_int_equal(td_grid_create(&grid, &spec), TD_OK);
  td_field *fields = NEW(ARENA, td_field, info->argument_count), *first = fields,
           *last = &fields[info->argument_count - 1];
  for (int n = 0; n < info->argument_count; n++) {
    first = equal(info->arguments[n].name, "first") ? &fields[n] : first;
    assert_int_equal(td_field_create(&fields[n], grid, info->arguments[n].location, TD_F64, info->memory), TD_OK);
  }
  assert_ptr_not_equal(first, fields);
  double numbers[3] = {1, 2, 3};
  const td_field host = flat_view(numbers, 3, TD_F64, TD_HOST);
  assert_int_equal(td_field_copy(first, &host, NULL), TD_OK);
  td_field_destroy(&fields[0]);
  fields[0] = flat_view(first->data, 3, TD_F64, info->memory); // a

  assert_int_equal(td_invoke(info, grid, fields, NULL), TD_OK);
  assert_true(td_field_copy(&host, first, NULL) == TD_OK && finish(info->memory) == TD_OK && numbers[2] == 6);
  assert_true(td_field_copy(&host, last, NULL) == TD_OK && finish(info->memory) == TD_OK && numbers[2] == 4);
  for (int n = 0; n < info->argument_count; n++)
    td_field_destroy(&fields[n]);
  td_grid_destroy(grid);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(in_place_reads_see_old_values),
                                     TEST(a_launch_on_whole_columns_stores_centers_and_faces),
                                     TEST(interior_keeps_its_points_when_shifts_cancel),
                                     TEST(fuse_none_has_a_launch_for_each_stencil_node),
                                     TEST(a_sweep_skips_a_loop_that_only_an_unchosen_piece_reads),
                                     TEST(a_sweep_nests_a_loop_of_surfaces_in_a_loop_of_levels)};
  const struct CMUnitTest spilling[] = {TEST(what_would_spill_is_split), TEST(a_later_launch_sees_old_values),
                                        TEST(an_output_may_still_be_an_input_of_a_later_launch)};
  // The CPU back end has no registers to run out of.
  return cmocka_run_group_tests(tests, NULL, NULL) +
         (device == DEVICE_CPU ? 0 : cmocka_run_group_tests(spilling, NULL, NULL));
}
