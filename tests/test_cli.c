// The command line, run in this process on files in a scratch folder.
#include "command_line.h"
#include "run/bench.h"
#include "whole_npy.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

// Counts up from 0, with the last index fastest.
static void save(const char *name, int rank, const long long *shape) {
  struct whole_npy array = {.rank = rank};
  for (int axis = 0; axis < rank; axis++)
    array.shape[axis] = shape[axis];
  array.values = NEW(ARENA, double, whole_npy_size(&array));
  for (long long n = 0; n < whole_npy_size(&array); n++)
    array.values[n] = (double)n;
  const struct file file = npy_format(ARENA, scratch_path(name), &array, false);
  assert_true(write_files(&context, &file, 1));
}

#define SAVE(name, ...) save(name, COUNT_OF(((long long[]){__VA_ARGS__})), (long long[]){__VA_ARGS__})

static struct whole_npy result(const char *name, const char *shape) {
  struct whole_npy array;
  if (!npy_read(&context, scratch_path(name), &array))
    fail_with("no result");
  assert_string_equal(whole_npy_shape_text(&array), shape);
  return array;
}

static const char SCRIPT[] = "local q, s, dt, unused = center 'q', surface 's', scalar 'dt', scalar 'unused'\n"
                             "kernel 'k' { total = q + dt * s, slope = interior(grad(q)) }\n";

DEFINE_TEST(help_version_and_usage) {
  write_scratch("a.lua", SCRIPT);
  expect("--help", 0, "verify");
  expect("run --help", 0, "--scalar NAME=VALUE");
  expect("--version", 0, "tendril 0.");
  expect("", 2, "no command");
  expect("gne a.lua", 2, "did you mean 'gen'?");
  expect("gen a.lua", 2, "needs -o DIR");
  expect("gen -o x", 2, "needs a script");
  expect("gen a.lua b.lua -o x", 2, "takes one script");
  expect("check a.lua --kernle k", 2, "did you mean '--kernel'?");
  expect("check a.lua --set", 2, "--set cannot be");
  expect("check a.lua --set precison=f32", 2, "did you mean 'precision'?");
  expect("check a.lua --set precision=f16", 2, "f64, f32");
  expect("verify a.lua --device gpu", 2, "--device cannot be 'gpu'");
  expect("bench a.lua --size 1,2", 2, "NX,NY,NZ");
  expect("bench a.lua --size 1,2,99999999999999999999", 2, "NX,NY,NZ");
  expect("check a.lua --kernel other", 1, "choose one of: k");
  expect("check absent.lua", 1, "cannot read absent.lua");
  expect("check .", 1, "cannot read .");
}

DEFINE_TEST(gen_writes_everything_or_nothing) {
  write_scratch("a.lua", SCRIPT);
  write_scratch("bad.lua", format("%skernel 'second' { out = grad(q) }", SCRIPT));
  expect("gen bad.lua -o made", 1, "bad.lua:3: error:");
  assert_false(file_exists("made"));
  expect("gen a.lua -o made/deep", 0, "");
  assert_contains(read_whole("made/deep/a.h"),
                  "td_status k(const td_grid *grid, const k_args *args, td_stream stream);");

  expect("gen a.lua -o plain --backend cpu", 0, "");
  assert_string_equal(read_whole("plain/a.h"), read_whole("made/deep/a.h"));
  assert_true(file_exists("plain/a.c") && !file_exists("plain/a.cu"));

  struct stat before, after;
  stat("made/deep/a.cu", &before);
  expect(format("gen %s -o made/deep", scratch_path("a.lua")), 0, "");
  stat("made/deep/a.cu", &after);
  assert_int_equal(before.st_ino, after.st_ino);

  assert_true(make_folders(ARENA, "blocked/a.h"));
  expect("gen a.lua -o blocked", 1, "cannot write blocked/a.h");
  assert_false(file_exists("blocked/a.cu"));
}

DEFINE_TEST(scripts_as_people_save_them) {
  write_scratch("clean/a.lua", "-- one\nlocal q = center 'q'\nkernel 'k' { out = 2 * q }\n");
  write_scratch("windows/a.lua", "\xef\xbb\xbf-- one\r\nlocal q = center 'q'\r\nkernel 'k' { out = 2 * q }");
  struct text wide = {.arena = ARENA};
  text_add(&wide, "\xff\xfe");
  for (const char *c = read_whole(scratch_path("clean/a.lua")); *c; c++)
    text_add_bytes(&wide, (char[]){*c, 0}, 2);
  assert_true(write_files(&context, &(struct file){scratch_path("wide/a.lua"), wide.bytes, wide.length}, 1));
  const char *const folders[] = {"clean", "windows", "wide"};
  for (int n = 0; n < COUNT_OF(folders); n++) {
    expect(format("gen %s/a.lua -o %s", folders[n], folders[n]), 0, "");
    assert_string_equal(read_whole(format("%s/a.cu", folders[n])), read_whole("clean/a.cu"));
  }
  expect(format("check %s/ordinary.lua", getenv("TENDRIL_TEST_DATA")), 0, "");
}

DEFINE_TEST(a_file_name_stays_text) {
  write_scratch("it's*\"$(x)\\.lua", SCRIPT);
  expect("verify it's*\"$(x)\\.lua --device emulate --size 2,1,3", 0, "agrees");
}

DEFINE_TEST(modules_and_options) {
  write_scratch("model/main.lua",
                "local order, name = option('order', 5), option('precision', 'mine')\n"
                "assert(require 'near' == require 'near')\n"
                "defaults { precision = 'f32' }\n"
                "kernel(name .. order) { out = require 'near' * require 'pack.far' * option('c', 0.5) }");
  write_scratch("model/near.lua", "return center 'q'");
  write_scratch("library/near.lua", "error 'the folder of the script comes first'");
  write_scratch("library/pack/far.lua", "return 3");
  expect("gen model/main.lua -I library -o made --depfile made/d --set order=7 --set precision=yours --set c=2", 0, "");
  assert_contains(read_whole("made/main.cu"), "yours7_kernel");
  assert_contains(read_whole("made/main.cu"), "q[s] * 3.0f * 2.0f");
  assert_string_equal(read_whole("made/d"), "made/main.cu: model/main.lua model/near.lua library/pack/far.lua\n");
  expect("check model/main.lua -Ilibrary --set order=high", 1, "main.lua:1: error: --set order=high does not suit");
  write_scratch("library/pack/far.lua", "\nreturn 3 +");
  expect("check model/main.lua -I library", 1, "library/pack/far.lua:2: error: bad syntax");
  write_scratch("model/wary.lua", "local _, why = pcall(require, 'pack.far')\n"
                                  "error('while loading: ' .. why)");
  expect("check model/wary.lua -I library", 1, "library/pack/far.lua:2: error: while loading: bad syntax");
  write_scratch("model/wary.lua", "pcall(require, 'pack.far')\nerror 'later'");
  expect("check model/wary.lua -I library", 1, "model/wary.lua:2: error: later");
  write_scratch("library/pack/far.lua", "return require 'pack.far'");
  expect("check model/main.lua -I library", 1, "before it has finished loading");
}

DEFINE_TEST(modules_of_one_name_in_two_folders_stay_apart) {
  write_scratch("main.lua", "assert(require 'one.api' == 1 and require 'api' == 2) kernel 'k' { out = z_c }");
  write_scratch("one/api.lua", "return require 'util'");
  write_scratch("two/api.lua", "return require 'util'");
  write_scratch("one/util.lua", "return 1");
  write_scratch("two/util.lua", "return 2");
  expect("check main.lua -I two", 0, "");
}

DEFINE_TEST(run_indexes_files_by_x_y_z) {
  write_scratch("a.lua", SCRIPT);
  SAVE("in/q.npy", 2, 3, 4);
  SAVE("in/s.npy", 2, 3);
  SAVE("in/z_f.npy", 5);
  write_scratch("in/other.npy", "ignored");
  const char *const devices[] = {"reference", "emulate", "cpu"};
  for (int d = 0; d < COUNT_OF(devices); d++) {
    expect(format("run a.lua --in in --out %s --scalar dt=100 --scalar unused=1 --device=%s", devices[d], devices[d]),
           0, "");
    const struct whole_npy total = result(format("%s/total.npy", devices[d]), "(2, 3, 4)");
    const struct whole_npy slope = result(format("%s/slope.npy", devices[d]), "(2, 3, 5)");
    for (int n = 0; n < 24; n++)
      assert_true(total.values[n] == n + 100 * floor(n / 4.0));
    for (int n = 0; n < 30; n++)
      assert_true(n % 5 == 0 || n % 5 == 4 ? isnan(slope.values[n]) : slope.values[n] == 1);
  }
  expect("run a.lua --in in --out single --scalar dt=1 --device reference --set precision=f32", 0, "");
  assert_contains(read_whole("single/total.npy") + 10, "'<f4'");
}

DEFINE_TEST(run_with_axes_left_out_or_empty) {
  write_scratch("a.lua", SCRIPT);
  const char *run = "run a.lua --in in --out out --scalar dt=1 --device emulate";
  SAVE("in/z_f.npy", 5);
  SAVE("in/q.npy", 3, 4);
  SAVE("in/s.npy", 3);
  expect(run, 0, "");
  assert_true(result("out/total.npy", "(3, 4)").values[11] == 13);
  SAVE("in/q.npy", 4);
  save("in/s.npy", 0, NULL);
  expect(run, 0, "");
  result("out/slope.npy", "(5,)");
  SAVE("in/q.npy", 0, 2, 4);
  SAVE("in/s.npy", 0, 2);
  expect(run, 0, "");
  result("out/slope.npy", "(0, 2, 5)");

  write_scratch("faces.lua", "kernel 'k' { out = 2 * face 'w' }");
  SAVE("in/w.npy", 2, 1);
  expect("run faces.lua --in in --out out --device emulate", 0, "");
  assert_contains(errors, "warning: the domain of 2 x 1 x 0 cells is empty");

  write_scratch("b.lua", "kernel 'k' { out = x_f + 10 * k_c }");
  expect("run b.lua --out out --device emulate --size 2,1,2", 1, "needs the scalar 'dx'");
  expect("run b.lua --out out --device emulate --scalar dx=2", 1, "--size");
  expect("run b.lua --out out --device emulate --scalar dx=2 --scalar x0=1 --size 2,1,2", 0, "");
  assert_true(result("out/out.npy", "(3, 2)").values[5] == 15);
}

DEFINE_TEST(run_names_what_is_wrong_and_writes_nothing) {
  write_scratch("a.lua", SCRIPT);
  write_scratch("two.lua", "kernel 'a' { out = center 'q' } kernel 'b' { out = div(upwind3(face 'w', center 'q', "
                           "{ bottom = first_order, top = first_order }), { bottom = value(0), top = value(0) }) }");
  const char *run = "run a.lua --in in --out out --device reference --scalar dt=1";
  SAVE("in/q.npy", 2, 3, 2);
  expect(run, 1, "there is no in/s.npy");
  SAVE("in/s.npy", 3, 2);
  SAVE("in/z_f.npy", 3);
  expect(run, 1, "in/s.npy has shape (3, 2), with 3 points along x, but 2 were expected, since in/q.npy gives nx = 2");
  SAVE("in/s.npy", 2);
  expect(run, 1, "in/s.npy has shape (2,), but this \"cc-\" field needs the axes (x, y)");
  SAVE("in/s.npy", 2, 3);
  expect(format("%s --size 2,3,9", run), 1, "since --size gives nz = 9");
  expect(format("%s --scalar dtt=1", run), 1, "no scalar 'dtt'");
  expect(format("%s --scalar dt=1,5", run), 1, "is not a number");
  expect("run a.lua --in in --out out", 1, "--scalar dt=VALUE");
  expect("run two.lua --in in --out out", 2, "--kernel a");
  SAVE("in/w.npy", 2, 3, 3);
  expect("run two.lua --in in --out out --kernel b", 1, "needs nz of at least 3, but nz is 2");
  const struct file heights = npy_format(ARENA, "in/z_f.npy", &(struct whole_npy){1, {3}, (double[]){2, 1, 0}}, false);
  assert_true(write_files(&context, &heights, 1));
  expect(run, 1, "in/z_f.npy: the face heights must increase");
  assert_false(file_exists("out"));
}

DEFINE_TEST(run_with_halos) {
  write_scratch("a.lua",
                "kernel('k', { x = 'halo' }) { out = x.shift(center 'q', -2) + x.shift(center 'q', 1) + center 'p' }");
  const char *run = "run a.lua --in in --out out --device reference";
  SAVE("in/p.npy", 2, 1, 1);
  SAVE("in/q.npy", 5, 1, 1);
  expect(run, 0, "");
  assert_true(result("out/out.npy", "(2, 1, 1)").values[1] == 1 + 4 + 1);
  SAVE("in/q.npy", 8, 1, 1); // three on each side
  expect(run, 0, "");
  assert_true(result("out/out.npy", "(2, 1, 1)").values[1] == 2 + 5 + 1);
  SAVE("in/q.npy", 4, 1, 1);
  expect(run, 1, "in/q.npy has 4 points along x, but needs 5");
  expect("gen a.lua -o made", 0, "");
  assert_contains(read_whole("made/a.h"), "halo: 2 west, 1 east");
  assert_contains(read_whole("made/a.h"), "enum { k_halo_x = 2 };");
}

DEFINE_TEST(run_with_fewer_faces) {
  write_scratch("a.lua", "kernel 'k' { out = x.interp(field('u', 'f--')) + field('q', 'c--') }");
  const char *run = "run a.lua --in in --out out --device reference";
  SAVE("in/q.npy", 3);
  SAVE("in/u.npy", 3);
  expect(run, 1, "--faces x=west|east");
  expect(format("%s --faces x=east", run), 0, "");
  const double *sum = result("out/out.npy", "(3,)").values;
  assert_true(isnan(sum[0]) && sum[1] == 1.5 && sum[2] == 3.5);
  expect(format("%s --faces x=east --set x=periodic", run), 0, "");
  assert_true(result("out/out.npy", "(3,)").values[0] == 1);
  SAVE("in/u.npy", 2);
  expect(run, 1, "--faces x=inner");
  expect(format("%s --faces x=inner", run), 0, "");
  sum = result("out/out.npy", "(3,)").values;
  assert_true(isnan(sum[0]) && sum[1] == 1.5 && isnan(sum[2]));
}

DEFINE_TEST(run_replaces_all_outputs_or_none) {
  write_scratch("a.lua", "kernel 'k' { a = k_c, b = k_c + scalar 's' }");
  const char *run = "run a.lua --out out --device reference --size 1,1,2 --scalar s";
  struct stat before, after;
  expect(format("%s=1", run), 0, "");
  assert_int_equal(stat(scratch_path("out/a.npy"), &before), 0);
  expect(format("%s=2", run), 0, "");
  assert_int_equal(stat(scratch_path("out/a.npy"), &after), 0);
  assert_true(before.st_ino == after.st_ino && result("out/b.npy", "(2,)").values[1] == 3);
  write_scratch("other/b.npy/file", "");
  expect(format("%s=1 --out other", run), 1, "other/b.npy: it is not an ordinary file");
  assert_false(file_exists("other/a.npy"));
}

DEFINE_TEST(run_with_heights_for_each_column) {
  write_scratch("a.lua", "kernel 'k' { depth = column_sum(dz_c) + at_bottom(z_f), total = domain_sum(z_c) }");
  SAVE("in/z_f.npy", 2, 1, 3);
  expect("run a.lua --in in --out out --device reference", 1, "heights = \"field\"");
  for (int periodic = 0; periodic < 2; periodic++) {
    expect(format("run a.lua --in in --out out --device reference --set heights=field --set z=%s",
                  periodic ? "periodic" : "bounded"),
           0, "");
    assert_true(result("out/depth.npy", "(2, 1)").values[1] == 5);
    assert_true(result("out/total.npy", "()").values[0] == 0.5 + 1.5 + 3.5 + 4.5);
  }
  const struct file sinking =
      npy_format(ARENA, "in/z_f.npy", &(struct whole_npy){3, {2, 1, 2}, (double[]){0, 1, 3, 2}}, false);
  assert_true(write_files(&context, &sinking, 1));
  expect("run a.lua --in in --out out --device reference --set heights=field", 1, "face 1 of column (1, 0) is at 2");
}

DEFINE_TEST(tune_names_an_option_that_works) {
  static const char *const cases[][4] = {{"interior(x.diff(center 'q'))", "box:", "sweep:", "tile:"},
                                         {"column_max(center 'q')", "columns:", "sweep:"}};
  for (int c = 0; c < COUNT_OF(cases); c++) {
    write_scratch("a.lua", format("kernel 'k' { out = %s }", cases[c][0]));
    expect("bench a.lua --device reference --size 4,2,3 --tune --json", 0, "\"best\": \"");
    assert_true(count_occurrences(out, "{\"schedule\"") >= 8);
    for (int n = 1; n < COUNT_OF(cases[c]) && cases[c][n]; n++)
      assert_contains(out, cases[c][n]);
    const char *best = strstr(out, "\"best\": \"") + strlen("\"best\": \"");
    best = arena_string(ARENA, best, strcspn(best, "\""));
    expect(format("bench a.lua --device reference --size 4,2,3 --set schedule=%s", best), 0, best);
  }
}

DEFINE_TEST(verify_and_bench_report) {
  write_scratch("a.lua", SCRIPT);
  expect("verify a.lua --device emulate --seed 3", 0, "k: emulate agrees with the reference at 12 sizes");
  expect("gen a.lua -o made", 0, "");
  char *text = (char *)read_whole("made/a.cu");
  strstr(strstr(text, "__global__"), "_tile(s, -1)")[strlen("_tile(s, ")] = '+';
  write_scratch("made/a.cu", text);
  expect("verify a.lua --device emulate --generated made", 1, "'slope' differs from the reference at");
  expect("verify a.lua --device emulate --generated made --set precision=f32", 1, "run tendril gen again");

  expect("bench a.lua --device emulate --size 2,3,4 --json", 0, "\"bytes\": 672,");
  assert_contains(out, "\"kernels\": [\n  {\"name\": \"k\"");
  assert_true(strtod(strstr(out, "\"fraction_of_copy\":") + strlen("\"fraction_of_copy\":"), NULL) > 0);
  expect("bench a.lua --device reference --size 0,3,4", 1, "nothing to time");
  write_scratch("b.lua", "local g, row = dimension 'g', dimension('row', 5)\n"
                         "local i = field('i', 'ccc', { type = 'u8', range = { 0, 4 } })\n"
                         "local q = field('q', 'ccc', { dims = { g }, type = 'f32' })\n"
                         "kernel('k', { debug = true }) { q = min(q, at(array('t', row, g), { [row] = i })) }");
  expect("bench b.lua --device emulate --size 2,3,4 --extent g=3 --json", 0, // debug would refuse an index out of range
         format("\"bytes\": %d,", 24 + 2 * 24 * 3 * 4 + 5 * 3 * 8));
  assert_contains(out, "\"dimensions\": [{\"name\": \"g\", \"size\": 3}, {\"name\": \"row\", \"size\": 5}]");
}

DEFINE_TEST(bench_notices_a_state_that_blows_up) {
  const struct compilation *compilation =
      compile("local q = center 'q' kernel 'settles' { q = sqrt(q) } kernel 'grows' { q = exp(exp(exp(q))) }", NULL);
  const struct loaded *loaded = load(compilation, DEVICE_EMULATE);
  const struct problem problem = {.cells = {2, 3, 4}};
  struct bench_fields fields = {0};
  for (int n = 0; n < 2; n++) {
    double ms;
    assert_true(time_kernel(&context, &loaded[n], &problem, &fields, &ms) && isfinite(ms));
    assert_int_equal(fields.blew_up, equal(loaded[n].kernel->name, "grows"));
  }
  release_fields(&fields);
}

// The other tests take the small copy that the environment asks for.
DEFINE_TEST(the_size_of_the_copy_is_checked_and_has_a_default) {
  const char *bench = "bench a.lua --device reference --size 2,3,4", *given = getenv("TENDRIL_COPY_MIB");
  given = format("%s", given ? given : "");
  write_scratch("a.lua", SCRIPT);
  static const char *const wrong[] = {"0", "-1", "1.5", "8193", "much"};
  for (int n = 0; n < COUNT_OF(wrong); n++) {
    setenv("TENDRIL_COPY_MIB", wrong[n], true);
    expect(bench, 1, "TENDRIL_COPY_MIB must be a whole number from 1 to 8192");
  }
  unsetenv("TENDRIL_COPY_MIB");
  expect(bench, 0, "of a copy");
  setenv("TENDRIL_COPY_MIB", given, true);
}

DEFINE_TEST(without_a_gpu) {
  const char *reason;
  if (cuda_is_usable(ARENA, &reason))
    skip();
  write_scratch("a.lua", SCRIPT);
  expect("verify a.lua --device cuda", 1, "cannot use a GPU");
  expect("verify a.lua --size 1,1,2", 0, "cpu agrees");
  assert_contains(errors, "running on the CPU");
  expect("gen a.lua -o made", 0, "");
  expect("verify a.lua --size 1,1,2 --generated made", 0, "emulate agrees");
}

int main(int argc, char **argv) {
  device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(help_version_and_usage),
      TEST(gen_writes_everything_or_nothing),
      TEST(scripts_as_people_save_them),
      TEST(a_file_name_stays_text),
      TEST(modules_and_options),
      TEST(modules_of_one_name_in_two_folders_stay_apart),
      TEST(run_indexes_files_by_x_y_z),
      TEST(run_with_axes_left_out_or_empty),
      TEST(run_names_what_is_wrong_and_writes_nothing),
      TEST(run_with_halos),
      TEST(run_with_fewer_faces),
      TEST(run_replaces_all_outputs_or_none),
      TEST(run_with_heights_for_each_column),
      TEST(tune_names_an_option_that_works),
      TEST(verify_and_bench_report),
      TEST(bench_notices_a_state_that_blows_up),
      TEST(the_size_of_the_copy_is_checked_and_has_a_default),
      TEST(without_a_gpu),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
