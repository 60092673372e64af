// Temporary fields, their halos, and materialize, on the device that the argument names.
#include "support.h"

#include "check/verify.h"
#include "emit/emit.h"

#include <sys/resource.h>

static enum device device;

static const struct compilation *compiled(const char *script, const char *setting) {
  return compile(format("%s %s", PRELUDE, script), setting);
}

static const struct compiled *verified(const char *script, const char *setting) {
  const struct loaded *loaded = load(compiled(script, setting), device);
  if (!verify_kernel(&context, loaded, &(struct verification){0}))
    fail_with("this differs:\n%s", script);
  return loaded->kernel;
}

static bool has_argument(const struct compiled *kernel, int part, const char *name) {
  return part < kernel->parts.count && find_argument(&kernel->parts.items[part].interface, name);
}

// Each stage reads the position, the heights and the ends of a column, none of which may move with the grid.
DEFINE_TEST(temporaries_fill_the_halos_that_later_launches_read) {
  const char *script = "local e = q for _ = 1, 2 do "
                       "e = x.shift(e, -2) * x_c + y.shift(e, 1) * y_c + shift(e, 1) * z_c - shift(e, -1) * k_c "
                       "e = sin(e) + at_top(a * z_c) - at_bottom(a) + column_max(b * k_c) "
                       "+ (i_c + 0.5) / nx - (j_c + 2) / ny + 1 / nz end "
                       "kernel('k', { x = 'halo', y = 'halo', z = 'halo', fuse = 'none' }) { out = shift(e, -1 / 2) }";
  for (int n = 0; n < 2; n++) {
    const struct compiled *kernel = verified(script, n ? "layout=xyz" : NULL);
    assert_int_equal(kernel->parts.count, 3);
    assert_memory_equal(kernel->parts.items[0].growth, ((int[3][2]){{2, 0}, {0, 1}, {2, 1}}), sizeof(int[3][2]));
    assert_memory_equal(kernel->parts.items[2].growth, ((int[3][2]){{0}}), sizeof(int[3][2]));
  }
}

// The temporary is needed only to the east of the domain, where it reads no halo.
DEFINE_TEST(a_temporary_reads_no_halo_that_the_whole_kernel_does_not) {
  const struct compiled *kernel =
      verified("kernel('k', { x = 'halo', fuse = 'none' }) { out = x.shift(2 * x.shift(q, -3), 3) }", "layout=xyz");
  assert_int_equal(kernel->parts.count, 2);
  assert_int_equal(widest_halo(&kernel->interface, AXIS_X), 0);
}

DEFINE_TEST(a_loop_over_columns_keeps_to_the_levels_of_the_domain) {
  const struct compiled *kernel =
      verified("local e = iterate(2, a, function(m) return 0.5 * m + at_top(m) - at_bottom(m * b) + column_min(m) end) "
               "local t = materialize(q * column_sum(e)) "
               "kernel('k', { z = 'halo', reproducible = true, fuse = 'none' }) { out = shift(t, 2) - shift(t, -1) }",
               NULL);
  assert_int_equal(kernel->parts.count, 2);
  assert_true(shares_columns(&kernel->parts.items[0].plan) && kernel->parts.items[0].growth[AXIS_Z][SIDE_HIGH] == 2);
}

// b has no halo, and c one to the south alone, though their launch goes beyond the domain on every side.
DEFINE_TEST(one_launch_fills_different_spans_and_an_output) {
  const char *script =
      "local own, east, south = materialize(a * b), materialize(x.shift(a, 1) + q), materialize(a * c) "
      "kernel('k', { x = 'halo', y = 'halo', z = 'halo' }) { own = own, "
      "out = own + x.shift(east, 2) - shift(y.shift(x.shift(east, -1), 1), 1) + y.shift(south, -3) }";
  for (int n = 0; n < 2; n++) {
    const struct compiled *kernel = verified(script, n ? "layout=xyz" : NULL);
    assert_true(kernel->parts.count == 2 && kernel->temporaries.count == 2);
    assert_true(has_argument(kernel, 0, "own") && has_argument(kernel, 1, "own") && !has_argument(kernel, 1, "b"));
  }
}

DEFINE_TEST(an_output_that_is_read_beyond_the_domain_gets_a_copy) {
  const char *script = "local e = materialize(a * b) kernel 'k' { e = e, out = x.shift(e, 1) - e }";
  assert_int_equal(verified(script, "x=halo")->temporaries.count, 1);
  assert_int_equal(compiled(script, "x=periodic")->kernels.items[0].temporaries.count, 0);
}

DEFINE_TEST(a_field_that_is_updated_in_place_keeps_its_old_values) {
  const struct compiled *kernel = verified(
      "local e = materialize(q * shift(q, 1)) kernel('k', { z = 'halo' }) { q = shift(e, -2) + shift(q, 1) }", NULL);
  assert_true(has_argument(kernel, 0, "q") && has_argument(kernel, 1, "q"));
}

DEFINE_TEST(materialize_stores_tests_profiles_and_surfaces) {
  const struct compiled *kernel = verified(
      "local wet, up, flat = materialize(gt(q, 1)), materialize(broadcast(exp(p), 'ccc')), materialize(integral(a)) "
      "kernel('k', { x = 'halo', fuse = 'none' }) { out = where(x.shift(wet, 1), up, x.shift(flat, -1)) }",
      NULL);
  assert_true(kernel->parts.count == 2 && kernel->temporaries.count == 3);
  struct text locations = {.arena = ARENA};
  for (int n = 0; n < 3; n++)
    text_add_item(&locations, " ", kernel->temporaries.items[n].location.on);
  assert_string_equal(locations.bytes, "cc- --c ccc");
}

DEFINE_TEST(materialize_leaves_what_needs_no_launch) {
  const char *expression = "materialize(q) + materialize(x.shift(a, 1)) * "
                           "materialize(exp(dt)) + math.floor(materialize(2.5))";
  assert_int_equal(compile_expression(expression, "x=halo")->kernels.items[0].parts.count, 0);
  assert_int_equal(compile_expression("materialize(a * b)", NULL)->kernels.items[0].parts.count, 0);
  assert_int_equal(
      compiled("local function materialize(e) return e end kernel 'k' { out = a * materialize(a * b) }", NULL)
          ->kernels.items[0]
          .parts.count,
      0);
}

DEFINE_TEST(fuse_decides_what_becomes_of_a_mark) {
  const char *expression = "a * materialize(div(grad(q, G)))";
  assert_int_equal(compile_expression(expression, NULL)->kernels.items[0].parts.count, 2);
  assert_int_equal(compile_expression(expression, "fuse=none")->kernels.items[0].parts.count, 3);
  assert_int_equal(compile_expression(expression, "debug=true")->kernels.items[0].checker->parts.count, 2);
  assert_int_equal(context.messages.length, 0);
  assert_int_equal(compile_expression(expression, "fuse=all")->kernels.items[0].parts.count, 0);
  assert_contains(text_string(&context.messages), "warning: materialize is ignored, because 'k' has fuse = \"all\"");
}

static const char STAGES[] =
    "local e = q for n = 1, %d do local stage = materialize(0.25 * (x.shift(e, -1) + x.shift(e, 1) + y.shift(e, 1) + "
    "a)) "
    "e = stage end kernel('k', { x = 'halo', y = 'halo', layout = 'xyz', %s }) { out = e * a }";

DEFINE_TEST(a_temporary_takes_the_memory_of_one_that_is_done_with) {
  const struct compiled *kernel = verified(format(STAGES, 5, ""), NULL);
  assert_int_equal(kernel->temporaries.count, 5);
  for (int n = 0; n < 5; n++)
    assert_int_equal(kernel->temporaries.items[n].array, n % 2);
}

DEFINE_TEST(debug_names_a_point_of_the_halo) {
  const struct loaded *loaded =
      load(compiled("local e = materialize(log(q)) kernel('k', { x = 'halo', z = 'halo', debug = true }) { "
                    "out = x.shift(e, -2) + shift(e, -1) }",
                    NULL),
           device);
  const struct problem problem =
      random_problem(ARENA, loaded->kernel, (long long[]){4, 3, 5}, FIELDS_POSITIVE, &(uint64_t){0});
  problem.arguments[0].values[array_index(&problem.arguments[0], (long long[]){1, 2, 4})] = -1;
  assert_false(call_kernel(&context, loaded, &problem, 0, initial_results(ARENA, loaded->kernel, &problem)));
  assert_contains(td_last_error(), "log gives a NaN or an infinity, at (i, j, k) = (-1, 2, 3)");
}

// Of a kernel whose launches add the numbers of their variants, in millions, to a small result.
static bool is_wide(const struct loaded *marked, long long nx) {
  const struct problem problem =
      random_problem(ARENA, marked->kernel, (long long[]){nx, 3, 5}, FIELDS_POSITIVE, &(uint64_t){0});
  struct array *results = initial_results(ARENA, marked->kernel, &problem);
  assert_true(call_kernel(&context, marked, &problem, 0, results));
  return results[marked->kernel->interface.arguments.count - 1].values[0] < 1000;
}

// With three stages the host's rows start in the middle of a pair.
DEFINE_TEST(launches_with_temporaries_load_whole_vectors) {
  if (device == DEVICE_CPU)
    skip();
  for (int stages = 3; stages <= 4; stages++) {
    const char *options =
        stages == 3 ? "schedule = 'sweep:32x2x1x1'" : "schedule = 'sweep:32x4x1x1', precision = 'f32'";
    const struct compilation *compilation = compiled(format(STAGES, stages, options), NULL);
    const char *source = emit_source(ARENA, compilation);
    assert_int_equal(count_occurrences(source, " = 0.25"), stages);
    for (int n = 0; n < stages; n++)
      source = replaced(source, " = 0.25", " = 1e6f * Variant + 0.25");
    const struct loaded *marked = load_text(compilation, device, source);
    assert_true(is_wide(marked, 8) && !is_wide(marked, 7));
  }
}

// A row of the host's faces has one point too many for that.
DEFINE_TEST(a_temporary_at_faces_has_vectors_too) {
  const char *script = "local flux = materialize(x.grad(q) * x.interp(a)) "
                       "kernel('k', { x = 'halo', layout = 'xyz', schedule = 'sweep:32x2x1x1' }) { out = "
                       "x.div(x.shift(flux, 1) + flux) }";
  verified(script, NULL);
  if (device == DEVICE_CPU)
    return;
  const struct compilation *compilation = compiled(script, NULL);
  const char *source = emit_source(ARENA, compilation);
  assert_contains(source, "td::padded<0, 1>");
  assert_true(
      is_wide(load_text(compilation, device, replaced(source, "double out = ", "double out = 1e6 * Variant + ")), 8));
}

static long page_faults(void) {
  struct rusage usage;
  assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
  return usage.ru_minflt;
}

// It is larger than any block that the C library keeps.
DEFINE_TEST(the_cpu_keeps_its_scratch_between_calls) {
  enum { BYTES = 48 << 20 };
  const td_kernel info = {.name = "k", .memory = TD_HOST};
  long faults[3];
  for (int call = 0; call < COUNT_OF(faults); call++) {
    void *small, *large;
    if (call == 2)
      td_pool_trim();
    const long before = page_faults();
    succeed(td_scratch_take(&info, &small, 100, true, NULL));
    succeed(td_scratch_take(&info, &large, BYTES, true, NULL));
    td_scratch_return(&info, small, NULL);
    td_scratch_return(&info, large, NULL);
    faults[call] = page_faults() - before;
  }
  assert_true(4 * faults[1] < faults[0] && 4 * faults[1] < faults[2]);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(temporaries_fill_the_halos_that_later_launches_read),
                                     TEST(a_temporary_reads_no_halo_that_the_whole_kernel_does_not),
                                     TEST(a_loop_over_columns_keeps_to_the_levels_of_the_domain),
                                     TEST(one_launch_fills_different_spans_and_an_output),
                                     TEST(an_output_that_is_read_beyond_the_domain_gets_a_copy),
                                     TEST(a_field_that_is_updated_in_place_keeps_its_old_values),
                                     TEST(materialize_stores_tests_profiles_and_surfaces),
                                     TEST(materialize_leaves_what_needs_no_launch),
                                     TEST(fuse_decides_what_becomes_of_a_mark),
                                     TEST(a_temporary_takes_the_memory_of_one_that_is_done_with),
                                     TEST(debug_names_a_point_of_the_halo),
                                     TEST(launches_with_temporaries_load_whole_vectors),
                                     TEST(a_temporary_at_faces_has_vectors_too),
                                     TEST(the_cpu_keeps_its_scratch_between_calls)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
