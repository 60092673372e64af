// tendril run on one device: how fields reach a kernel and come back.
#include "command_line.h"
#include "whole_npy.h"

#include <math.h>

static enum device device;

static void save(const char *name, struct whole_npy array) {
  const struct file file = npy_format(ARENA, scratch_path(name), &array, false);
  assert_true(write_files(&context, &file, 1));
}

// Whole numbers, so that every device must give the same bits.
static void save_random(const char *name, struct whole_npy array, uint64_t seed) {
  array.values = NEW(ARENA, double, whole_npy_size(&array));
  for (long long n = 0; n < whole_npy_size(&array); n++)
    array.values[n] = floor(random_between(&seed, -100, 100));
  save(name, array);
}

static struct whole_npy result(const char *name) {
  struct whole_npy array;
  assert_true(npy_read(&context, scratch_path(name), &array));
  return array;
}

DEFINE_TEST(agrees_with_the_reference) {
  write_scratch("a.lua", "local q, p = center 'q', center 'p'\n"
                         "kernel('k', { x = 'halo' }) { p = p + x.shift(q, -2) * scalar 'dt' + surface 's',\n"
                         "  step = interior(diff(p)), total = domain_sum(p) }");
  save_random("in/q.npy", (struct whole_npy){3, .shape = {7, 3, 4}}, 1);
  save_random("in/p.npy", (struct whole_npy){3, .shape = {5, 3, 4}}, 2);
  save_random("in/s.npy", (struct whole_npy){2, .shape = {5, 3}}, 3);
  const char *const options[] = {"", "--set layout=xyz --set precision=f32"}, *const names[] = {"p", "step", "total"};
  for (int n = 0; n < COUNT_OF(options); n++) {
    const char *run = format("run a.lua --in in --scalar dt=3 %s", options[n]);
    expect(format("%s --out expected --device reference", run), 0, "");
    expect(format("%s --out found --device %s", run, device_name(device)), 0, "");
    for (int output = 0; output < COUNT_OF(names); output++) {
      const struct whole_npy expected = result(format("expected/%s.npy", names[output]));
      const struct whole_npy found = result(format("found/%s.npy", names[output]));
      assert_int_equal(whole_npy_size(&found), ((const int[]){60, 75, 1}[output]));
      assert_memory_equal(found.values, expected.values, (size_t)whole_npy_size(&found) * sizeof(double));
    }
    assert_true(result("found/p.npy").values[0] ==
                result("in/p.npy").values[0] + 3 * result("in/q.npy").values[0] + result("in/s.npy").values[0]);
  }
}

DEFINE_TEST(takes_the_heights_of_centers) {
  write_scratch("a.lua", "kernel 'k' { slope = interior(grad(profile 'q')), thickness = dz_c, height = z_c }");
  const char *run = format("run a.lua --in in --out out --device %s", device_name(device));
  save("in/q.npy", (struct whole_npy){1, {3}, (double[]){0, 1, 2}});
  expect(run, 1, "z_c.npy");
  save("in/z_c.npy", (struct whole_npy){1, {3}, (double[]){1, 5, 7}});
  expect(run, 0, "");
  assert_memory_equal(result("out/slope.npy").values + 1, ((double[]){0.25, 0.5}), 2 * sizeof(double));
  assert_memory_equal(result("out/thickness.npy").values, ((double[]){3, 3, 2}), 3 * sizeof(double));
  assert_memory_equal(result("out/height.npy").values, ((double[]){1, 5, 7}), 3 * sizeof(double));
  save("in/z_c.npy", (struct whole_npy){1, {3}, (double[]){1, 7, 5}});
  expect(run, 1, "in/z_c.npy: the heights of the centers must increase");
}

DEFINE_TEST(takes_dimensions_and_types) {
  write_scratch("a.lua",
                "local n = dimension 'n'\n"
                "local q, i = field('q', 'ccc', { dims = { n }, type = 'f32' }), field('i', 'cc-', { type = 'i32' })\n"
                "kernel('k', { x = 'halo' }) { out = stored(x.shift(q, 1) / 2 + i * array('w', n), { type = 'i32' }),\n"
                "  total = domain_sum(q) }");
  save_random("in/q.npy", (struct whole_npy){4, .shape = {6, 3, 4, 2}}, 1);
  save_random("in/i.npy", (struct whole_npy){2, .shape = {5, 3}}, 2);
  save_random("in/w.npy", (struct whole_npy){1, .shape = {2}}, 3);
  const double *q = result("in/q.npy").values, *i = result("in/i.npy").values, *w = result("in/w.npy").values;
  double expected[120], totals[2] = {0};
  for (int at = 0; at < COUNT_OF(expected); at++) {
    expected[at] = nearbyint(q[at + 24] / 2 + i[at / 8] * w[at % 2]) + 0.0;
    totals[at % 2] += q[at];
  }
  const char *const layouts[] = {"zxy", "n,x,y,z"};
  for (int n = 0; n < COUNT_OF(layouts); n++) {
    expect(format("run a.lua --in in --out out --set layout=%s --device %s", layouts[n], device_name(device)), 0, "");
    assert_string_equal(whole_npy_shape_text((struct whole_npy[]){result("out/out.npy")}), "(5, 3, 4, 2)");
    assert_memory_equal(result("out/out.npy").values, expected, sizeof expected);
    assert_memory_equal(result("out/total.npy").values, totals, sizeof totals);
  }
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(agrees_with_the_reference), TEST(takes_the_heights_of_centers),
                                     TEST(takes_dimensions_and_types)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
