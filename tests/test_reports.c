// gen --check, explain, diff and budgets.
#include "command_line.h"

#include "emit/emit.h"
#include "run/toolchain.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char OLD[] = "local q, w = center 'q', face 'w'\n"
                          "kernel 'k' { out = div(w * interp(q), { bottom = value(0), top = value(0) }) * 3 }\n"
                          "kernel 'gone' { out = q }\n";

static void without_nvcc(void) { setenv("NVCC", "/absent/nvcc", true); }

DEFINE_TEST(check_shows_what_is_stale_and_writes_nothing) {
  write_scratch("a.lua", OLD);
  expect("gen a.lua -o made --check --depfile d", 1, "made/a.cu is missing");
  assert_false(file_exists("made") || file_exists("d"));
  expect("gen a.lua -o made", 0, "");
  expect("gen a.lua -o made --check", 0, "");
  assert_string_equal(out, "");

  struct text windows = {.arena = ARENA};
  text_add(&windows, "\xef\xbb\xbf");
  for (const char *c = read_whole("made/a.cu"); *c; c++)
    text_printf(&windows, *c == '\n' ? "\r%c" : "%c", *c);
  write_scratch("made/a.cu", windows.bytes);
  expect("gen a.lua -o made --check", 0, "");

  write_scratch("a.lua", replaced(OLD, "* 3", "* 5"));
  expect("gen a.lua -o made --check", 1, "made/a.cu is stale");
  assert_true(starts_with(out, "--- made/a.cu\n+++ made/a.cu\n@@ -"));
  assert_int_equal(count_occurrences(out, "\n-"), 2);
  assert_contains(out, "* 5.0");
  assert_string_equal(read_whole("made/a.cu"), windows.bytes);
}

DEFINE_TEST(gen_keeps_scripts_links_and_modes) {
  write_scratch("a.lua", OLD);
  expect("gen a.lua -o . --depfile ./a.lua", 1, "would replace a script");
  assert_string_equal(read_whole("a.lua"), OLD);
  write_scratch("kept.h", "old");
  assert_true(chmod("kept.h", 0640) == 0 && symlink("kept.h", "a.h") == 0);
  expect("gen a.lua -o .", 0, "");
  struct stat status;
  assert_true(stat("kept.h", &status) == 0 && (status.st_mode & 0777) == 0640);
  assert_contains(read_whole("kept.h"), "k_args");
}

DEFINE_TEST(gen_keeps_a_host_that_has_the_name_of_the_script) {
  static const char *const host = "program model\nend program\n";
  write_scratch("model.lua", OLD);
  write_scratch("model.f90", host);
  expect("gen model.lua -o . --fortran", 1, "did not generate ./model.f90");
  assert_string_equal(read_whole("model.f90"), host);
  assert_int_equal(access("model.h", F_OK), -1);
  assert_int_equal(remove("model.f90"), 0);
  for (int run = 0; run < 2; run++)
    expect("gen model.lua -o . --fortran", 0, "");
}

DEFINE_TEST(explain_gives_the_cost_and_the_reasons) {
  without_nvcc();
  write_scratch("a.lua",
                "local q = center 'q' kernel 'k' { q = q + div(face 'f') / surface 's', r = q / 4 * profile 'p' }");
  expect("explain a.lua --json --size 2,3,4", 0, "{\"kernels\": [\n  {\"name\": \"k\"");
  static const char *const facts[] = {"\"loads\": 2,",
                                      "\"stores\": 2,",
                                      "\"flops\": 6,",
                                      "\"divisions\": 1,",
                                      "\"buffers\": 1,",
                                      "\"launches\": 1,",
                                      "\"min_nz\": 1,",
                                      "\"bytes_per_point\": 32,",
                                      "\"bytes\": 896,",
                                      "\"schedule\": \"tile\",",
                                      "\"reason\": \"levels are adjacent"};
  for (int n = 0; n < COUNT_OF(facts); n++)
    assert_contains(out, facts[n]);
  assert_null(strstr(out, "\"registers\""));
  expect("explain a.lua --set layout=xyz --backend cpu", 0, "columns are adjacent in memory");
  expect("explain a.lua --set layout=xyz --set schedule=sweep", 0, "the schedule option asks for it");
  assert_contains(out, "need nvcc");
  expect("explain a.lua --dot", 0, "label=\"f_tile\", shape=box3d");
  assert_contains(out, "after a barrier");
  expect("explain a.lua --dot --json", 2, "cannot go with");
}

DEFINE_TEST(explain_says_when_work_is_serial) {
  without_nvcc();
  write_scratch("a.lua", "kernel 'k' { out = scan_up(0, function(below) return exp(below) + center 'q' end) }");
  expect("explain a.lua --json --set schedule=columns", 0, "\"serial\": \"the levels of a scan take turns");
  expect("explain a.lua --json --set schedule=sweep", 0, "\"serial\": \"a thread takes all the levels of a column");
  expect("explain a.lua --json --backend cpu", 0, "\"serial\": \"a thread takes all the levels of a column");
  expect("explain a.lua --json --backend cpu --set schedule=columns", 0, "\"serial\": \"a thread takes all the levels");
  write_scratch("a.lua", "kernel 'k' { out = scan_up(0, function(m) return m + materialize(exp(center 'q')) end) }");
  expect("explain a.lua --json --backend cpu", 0, "\"serial\": \"a thread takes all the levels of a column");
  write_scratch("a.lua", OLD);
  expect("explain a.lua --json --kernel k", 0, "\"serial\": \"nothing\"");
  expect("explain a.lua --json --kernel k --backend cpu", 0, "\"serial\": \"nothing\"");
}

DEFINE_TEST(explain_gives_the_estimate_and_the_plans_that_lost) {
  write_scratch("a.lua", "local q = center 'q' defaults { x = 'periodic', y = 'periodic' }\n"
                         "kernel 'light' { out = x.shift(q, 1) + y.shift(q, 1) }\n"
                         "local e = q for _ = 1, 20 do e = sin(e) ^ q end kernel 'heavy' { out = e }");
  without_nvcc();
  expect("explain a.lua --kernel light --size 1000,1000,100 --json", 0, "\"bound\": \"memory\"");
  const double ms = strtod(strstr(out, "\"estimated_ms\": ") + strlen("\"estimated_ms\": "), NULL);
  assert_true(ms > 0.5 && ms < 0.8); // 1.6 GB at about 3 TB/s
  assert_contains(out, "\"times_as_long\": 1");
  assert_null(strstr(out, "\"times_as_long\": 0"));
  expect("explain a.lua --kernel heavy", 0, "instructions\n");
  assert_contains(out, "Plans that lost");
}

DEFINE_TEST(graphviz_draws_the_graph) {
  if (!find_program(ARENA, "dot"))
    skip();
  expect(format("explain %s --dot it's.svg", example_path("kessler")), 0, "");
  assert_contains(read_whole("it's.svg"), ">evaporated</text>");
}

DEFINE_TEST(diff_tells_interface_from_cost) {
  without_nvcc();
  write_scratch("old.lua", OLD);
  write_scratch("same.lua", format("-- a comment\n%s", replaced(OLD, "w * interp", "w*interp")));
  expect("diff old.lua same.lua", 0, "k: unchanged");
  write_scratch("new.lua", replaced(OLD, "* 3", "* 5"));
  expect("diff old.lua new.lua", 1, "");
  assert_string_equal(out, "k: its code changed, but not its interface or its cost\ngone: unchanged\n");
  write_scratch("new.lua", replaced(replaced(OLD, "* 3", "* 3 / center 'rho'"), "gone", "fresh"));
  expect("diff old.lua new.lua --markdown", 1, "");
  static const char *const parts[] = {"### `k`: its interface changed",
                                      "| `rho` | - | \"ccc\" input",
                                      "| divisions a point | 0 | 1 | +1 |",
                                      "| compulsory bytes a point | 24 | 32 | +8 (+33 %) |",
                                      "### `fresh`: added",
                                      "### `gone`: removed"};
  for (int n = 0; n < COUNT_OF(parts); n++)
    assert_contains(out, parts[n]);
  expect("diff old.lua new.lua --json --kernel k", 1, "");
  assert_contains(out, "{\"kind\": \"cost\", \"key\": \"loads\", \"old\": 2, \"new\": 3}");
  write_scratch("new.lua", format("defaults { debug = option('checks', false) } %s", OLD));
  expect("diff old.lua new.lua --set checks=true", 1, "");
  assert_contains(out, "k: its modes changed, but not its interface");
  expect("diff old.lua new.lua --set check=true", 2, "did you mean 'checks'?");
  expect("diff old.lua new.lua --set layout=up", 2, "--set layout=up");
  expect("diff old.lua", 2, "needs two scripts");
  expect("diff old.lua new.lua --kernel other", 1, "neither script has a kernel 'other'");
}

DEFINE_TEST(a_budget_of_bytes_fails_the_build) {
  without_nvcc();
  write_scratch("a.lua", "\nkernel('k', { budget = { bytes = 16, registers = 1 } }) { out = center 'q' + center 'r' }");
  expect("gen a.lua -o made", 1,
         "a.lua:2: error: the kernel 'k' moves 24 bytes a point, which is over its budget of 16");
  assert_false(file_exists("made"));
  expect("gen a.lua -o made --set budget.bytes=24", 0, "");
  assert_contains(errors, "warning: without nvcc");
}

DEFINE_TEST(nvcc_counts_registers_and_spills) {
  unsetenv("NVCC");
  if (!find_nvcc(ARENA).count)
    skip();
  write_scratch("a.lua",
                "local terms, sum = {}, 0 for n = 1, 40 do terms[n] = center('q' .. n) sum = sum + terms[n] end\n"
                "local out = 0 for n = 1, 40 do out = out * sum + terms[n] end\n"
                "kernel('big', { schedule = 'tile:1024x2', fuse = 'all', budget = { spills = 0 } }) { out = out }\n"
                "kernel('small', { budget = { registers = 8, spills = 0 } }) { out = sum * 0 + 1 }\n"
                "kernel('fine', { budget = { registers = 64, spills = 0 } }) { out = 2 * terms[1] }");
  expect("check a.lua", 1, "a.lua:3: error: the kernel 'big' spills");
  assert_contains(errors, "a.lua:4: error: the kernel 'small' needs");
  assert_int_equal(count_occurrences(errors, "error:"), 2);
  expect("explain a.lua --json", 0, "\"spills\": 0,");
  assert_in_range(strtol(strstr(out, "\"registers\": ") + strlen("\"registers\": "), NULL, 10), 33, 64);
}

// The report of nvcc is cached, so it runs once for each kernel.
DEFINE_TEST(explain_names_the_variant_that_runs) {
  static const char *const cases[][3] = {
      {"sweep", "", "wide loads"},
      {"sweep", "--size 64,8,8", "wide loads"},
      {"sweep", "--size 63,8,8", "single loads"},
      {"sweep", "--size 2048,2048,512", "64-bit offsets"},
      {"columns", "--size 8,8,64", "columns on the chip"},
      {"columns", "--size 8,8,65", "tall columns, in scratch"},
      {"tile", "--size 8,8,8", "its only one"},
  };
  if (!find_nvcc(ARENA).count)
    skip();
  write_scratch("a.lua", "local out = 2 * center 'q'\n"
                         "kernel('sweep', { layout = 'xyz', schedule = 'sweep:32x2x1x1' }) { out = out }\n"
                         "kernel('columns', { schedule = 'columns:32x2' }) { out = out }\n"
                         "kernel('tile', { schedule = 'tile' }) { out = out }");
  for (int n = 0; n < COUNT_OF(cases); n++)
    expect(format("explain a.lua --json --kernel %s %s", cases[n][0], cases[n][1]), 0,
           format("\"variant\": \"%s\"", cases[n][2]));
}

DEFINE_TEST(nvcc_compiles_every_option) {
  if (!find_nvcc(ARENA).count)
    skip();
  write_scratch(
      "a.lua",
      "local q = center 'q' defaults { reproducible = true, debug = true }\n"
      "kernel 'k' { out = q ^ q + tanh(q) + log1p(q) * log10(q) + cbrt(q) + column_min(q) + integral(q) * x_c }");
  expect("explain a.lua --json", 0, "\"registers\": ");
}

DEFINE_TEST(nvcc_has_no_warning_for_any_kind_of_plan) {
  static const char *const schedules[] = {"tile", "columns", "box:64x2x1x1", "sweep:128x1x1x1,share=1",
                                          "sweep:64x2x1x1,share=1,lanes=1,ahead=1"};
  struct strings command = find_nvcc(ARENA);
  if (!command.count)
    skip();
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s kernel('streams', { schedule = 'sweep:32x1x1x1' }) { out = solve_tridiagonal(a, 4, b, q) }",
              PRELUDE);
  for (int n = 0; n < COUNT_OF(schedules); n++)
    text_printf(&script,
                " kernel('k%d', { layout = 'xyz', schedule = '%s' }) "
                "{ out = interior(x.diff(q * q) / max(1 / dt, 2) + x.interp(where(gt(a, 0), log(a), div(f)))) }",
                n, schedules[n]);
  const struct compilation *compilation = compile(script.bytes, NULL);
  assert_string_equal(text_string(&context.messages), "");
  const struct file header = text_file("test.h", emit_header(ARENA, compilation));
  const struct files files = module_files(ARENA, text_file("source/test.cu", emit_source(ARENA, compilation)), &header);
  add_words(ARENA, &command, "-std=c++17 -arch=sm_90 -Xcompiler -Wall,-Wextra -Iinclude -c source/test.cu");
  const char *log = build_for_log(&context, command, files.items, files.count);
  if (!log || *log)
    fail_with("nvcc says:\n%s", log ? log : "");
}

// With each value declared const, nvcc would not finish this.
DEFINE_TEST(nvcc_compiles_a_long_chain) {
  if (!find_nvcc(ARENA).count)
    skip();
  write_scratch("a.lua", "local e = center 'q' for n = 1, 80 do e = e * e + e end\n"
                         "kernel('box', { x = 'periodic' }) { out = x.grad(e) } kernel 'column' { out = integral(e) }");
  expect("explain a.lua --json", 0, "\"registers\": ");
}

static const char SPECTRAL[] =
    "local g = dimension 'g'\n"
    "local temp = dimension('temp', 5)\n"
    "local k = at(array('k', temp, g), { [temp] = field('row', 'ccc', { type = 'u8', range = { 0, 4 } }) })\n"
    "kernel 'k' { tau = stored(k * center 'mass' * scalar 'dt', { type = 'f32' }) }";

DEFINE_TEST(explain_gives_dimensions_and_types) {
  write_scratch("a.lua", SPECTRAL);
  expect("explain a.lua --backend cpu --size 2,3,4", 0, "dimensions                 g of any size, temp = 5\n");
  assert_contains(out, "\"ccc\" (g) f32 output");
  assert_contains(out, "unknown without --extent g=SIZE");
  assert_contains(out, "2 x 3 x 4 cells, with g = 16, on");
  expect("explain a.lua --backend cpu --size 2,3,4 --json", 0, "\"bytes\": null");
  assert_contains(out, "\"dimensions\": [{\"name\": \"g\", \"size\": null}, {\"name\": \"temp\", \"size\": 5}]");
  assert_contains(out, "\"type\": \"f64\", \"dimensions\": [\"temp\", \"g\"]}");
  assert_contains(out, "\"type\": \"u8\", \"dimensions\": []}");
  expect("explain a.lua --backend cpu --size 2,3,4 --json --extent g=7,temp=5", 0,
         format("\"bytes\": %d,", 8 * 5 * 7 + 24 * (1 + 8 + 4 * 7)));
  expect("explain a.lua --dot", 0, "\\nk(temp, g)\", shape=invhouse");
  assert_contains(out, "\\ntau(g) f32\", shape=house");
}

DEFINE_TEST(diff_sees_dimensions_and_types) {
  write_scratch("a.lua", SPECTRAL);
  const char *const edits[][3] = {{"'temp', 5", "'temp', 6", "g of any size, temp = 5 -> g of any size, temp = 6"},
                                  {"temp, g)", "g, temp)", "(temp, g) input -> \"---\" (g, temp) input"},
                                  {"kernel 'k'", "kernel('k', { layout = { g, 'z', 'x', 'y' } })", "zxy -> g,z,x,y"},
                                  {"'f32'", "'i32'", "(g) f32 output -> \"ccc\" (g) i32 output"}};
  for (int n = 0; n < COUNT_OF(edits); n++) {
    write_scratch("b.lua", replaced(SPECTRAL, edits[n][0], edits[n][1]));
    assert_int_equal(tendril("diff a.lua b.lua --backend cpu"), 1);
    assert_contains(out, "its interface changed");
    assert_contains(out, edits[n][2]);
  }
}

DEFINE_TEST(extents_are_checked) {
  write_scratch("a.lua", SPECTRAL);
  expect("verify a.lua --extent temp=4", 2,
         "a.lua:2: error: the dimension 'temp' has the size 5 here, but --extent gives it 4");
  expect("verify a.lua --extent tmp=5", 2, "a.lua has no dimension 'tmp'");
  assert_contains(errors, "'temp'");
  expect("verify a.lua --extent z=5", 2, "--size NX,NY,NZ gives the cells");
  const char *const malformed[] = {"g", "g=", "g=-1", "g=1.5", "=3", "g=3,", "g=99999999999999999999"};
  for (int n = 0; n < COUNT_OF(malformed); n++)
    expect(format("verify a.lua --extent %s", malformed[n]), 2, format("--extent cannot be '%s'", malformed[n]));
  expect("explain a.lua --extent g=2000000001", 1,
         "the dimension 'g' has the size 2000000001, which is more than the limit");
  expect("explain a.lua --extent g=16777217 --set precision=f32", 1, "the limit of 16777216 for an f32 kernel");
  expect("verify a.lua --device reference --size 999,999,999 --extent g=999", 1, "'tau' would have 9.96e+11 points");
  expect("bench a.lua --device reference --size 2,3,4", 2, "add --extent g=SIZE");
  expect("bench a.lua --device reference --size 2,3,4 --extent g=0", 1, "the dimension 'g' is empty");
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(check_shows_what_is_stale_and_writes_nothing),
                                     TEST(gen_keeps_scripts_links_and_modes),
                                     TEST(gen_keeps_a_host_that_has_the_name_of_the_script),
                                     TEST(explain_gives_the_cost_and_the_reasons),
                                     TEST(explain_says_when_work_is_serial),
                                     TEST(explain_gives_the_estimate_and_the_plans_that_lost),
                                     TEST(graphviz_draws_the_graph),
                                     TEST(diff_tells_interface_from_cost),
                                     TEST(a_budget_of_bytes_fails_the_build),
                                     TEST(nvcc_counts_registers_and_spills),
                                     TEST(explain_names_the_variant_that_runs),
                                     TEST(nvcc_compiles_every_option),
                                     TEST(nvcc_has_no_warning_for_any_kind_of_plan),
                                     TEST(nvcc_compiles_a_long_chain),
                                     TEST(explain_gives_dimensions_and_types),
                                     TEST(diff_sees_dimensions_and_types),
                                     TEST(extents_are_checked)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
