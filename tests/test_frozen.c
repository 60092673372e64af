// Frozen plans, and what diff says of a plan that has changed.
#include "command_line.h"

#include "base/files.h"

#include <stdio.h>
#include <stdlib.h>

// A stencil that feeds a solve. The planner cuts between them.
static const char STEP[] = "local q, K = center 'q', center 'K'\n"
                           "local function flux(axis) return axis.weno(axis.interp(K), q, { order = 5 }) end\n"
                           "local known = q - 0.5 * (x.div(flux(x)) + y.div(flux(y)))\n"
                           "defaults { x = 'periodic', y = 'periodic' }\n"
                           "kernel 'step' { out = solve_tridiagonal(-K, 1 + 2 * K, -K, known) }\n";

static const char COPY[] = "local q = center 'q'\nkernel 'k' { out = 2 * q }\n";

static const char *script, *plans;

static void write_model(const char *text) {
  script = write_scratch("model.lua", text);
  plans = scratch_path("model.plans");
}

static void write_plans(const char *entries) { write_scratch("model.plans", format("tendril plans 1\n%s", entries)); }

// The generated code, without its comments.
static const char *code_of(const char *path, const char *flags) {
  expect(format("gen %s -o %s%s", path, scratch_path("out"), flags), 0, "");
  const char *stem = replaced(path_name(path), ".lua", "");
  struct text code = {.arena = ARENA};
  for (const char *line = read_whole(scratch_path(format("out/%s.%s", stem, strstr(flags, "cpu") ? "c" : "cu"))); *line;
       line = next_line(line))
    text_add_bytes(&code, line, starts_with(line, "//") ? 0 : (size_t)(next_line(line) - line));
  return code.bytes;
}

DEFINE_TEST(freezing_changes_no_code) {
  static const char *const cases[][2] = {{"real/acoustic", " --kernel acoustic"},
                                         {"real/hydro", " --backend cpu"},
                                         {"real/ocean", " --kernel ocean_uv --set vorticity=3"},
                                         {"dimensions/remapping", ""},
                                         {"dimensions/isobaric", " --backend cpu"},
                                         {"hdiff", " --set schedule=inline"},
                                         {"hdiff", " --set schedule=sheet"},
                                         {"hdiff", " --set schedule=inline --backend cpu"},
                                         {"hdiff", " --set fuse=none"},
                                         {"nested", " --set debug=true"},
                                         {"nested", " --set derivatives=true"}};
  const char *flag = format(" --plans %s", scratch_path("all.plans"));
  for (int n = 0; n < COUNT_OF(cases); n++) {
    const char *path = example_path(cases[n][0]);
    remove(scratch_path("all.plans"));
    expect(format("freeze %s%s%s", path, cases[n][1], flag), 0, "frozen as");
    const char *frozen = code_of(path, format("%s%s", cases[n][1], flag));
    assert_string_equal(errors, "");
    assert_string_equal(frozen, code_of(path, cases[n][1]));
  }
}

// A stored cut finds its values by their labels, so this fails if a change renames what the library calls them.
DEFINE_TEST(plans_that_a_release_stored_are_followed) {
  const char *path = format("%s/../released/plans/model.lua", getenv("TENDRIL_TEST_DATA"));
  static const char *const builds[] = {"", " --backend cpu", " --set layout=xyz --set precision=f32"};
  int launches = 0;
  for (int n = 0; n < COUNT_OF(builds); n++) {
    expect(format("gen %s -o %s%s", path, scratch_path("out"), builds[n]), 0, "");
    assert_string_equal(errors, "");
    const char *code = read_whole(scratch_path(strstr(builds[n], "cpu") ? "out/model.c" : "out/model.cu"));
    assert_int_equal(count_occurrences(code, "// Schedule"), count_occurrences(code, "because its plan is frozen"));
    launches += count_occurrences(code, "_launch(td_call");
  }
  assert_int_equal(launches, count_occurrences(read_whole(replaced(path, ".lua", ".plans")), "launch "));
}

DEFINE_TEST(a_frozen_plan_outlasts_edits) {
  write_model(STEP);
  expect(format("freeze %s", script), 0, "step: frozen as sweep");
  assert_contains(read_whole(plans), "tendril plans 1\n\nkernel step cuda\n  cut passes=known@ccc\n    launch sweep:");
  write_plans("kernel step cuda\ncut passes=known@ccc\nlaunch box:64x1x1x1\nlaunch columns:128x2x4\n");
  static const char *const edits[][2] = {{"0.5", "0.25"},
                                         {"q - 0.5", "q + exp(center 'source') - 0.5"},
                                         {"order = 5", "order = 3"},
                                         {"known) }", "known) * K, more = K * K }"}};
  for (int n = 0; n < COUNT_OF(edits); n++) {
    write_model(replaced(STEP, edits[n][0], edits[n][1]));
    expect(format("explain %s --json", script), 0, "\"shape\": \"box:64x1x1x1 + columns:128x2x4\"");
    assert_contains(out, "its plan is frozen");
  }
  expect(format("verify %s --device emulate --size 9,8,7", script), 0, "agrees");
  expect(format("explain %s --plans none", script), 0, "a scan needs whole columns");
}

DEFINE_TEST(a_kernel_may_be_frozen_whole_or_cut_against_the_estimate) {
  write_model(STEP);
  write_plans("kernel step cuda\nlaunch columns:128x2x4\n"
              "kernel step cpu\ncut passes=known@ccc\nlaunch lines,along=x\nlaunch chunks\n");
  expect(format("explain %s --json", script), 0, "\"launches\": 1,");
  expect(format("explain %s --backend cpu --json", script), 0, "\"schedule\": \"lines; chunks\"");
  const char *along_x = code_of(script, " --backend cpu");
  expect(format("verify %s --device cpu --size 9,8,7", script), 0, "agrees");
  write_scratch("model.plans", replaced(read_whole(plans), "along=x", "along=y"));
  assert_string_not_equal(along_x, code_of(script, " --backend cpu"));
}

DEFINE_TEST(each_build_has_its_own_plan) {
  write_model(format("option('n', 1) option('s', '')\n%s", COPY));
  write_plans("kernel k cuda\nlaunch tile:64x1\nkernel k cuda precision=f32  n=2\nlaunch tile:96x1\n"
              "kernel k cuda s=a%23%25\nlaunch tile:160x1\nkernel k cuda schedule=tile\nlaunch tile:192x1\n");
  static const char *const cases[][2] = {{"", "tile:64x1"},
                                         {" --set profile=true", "tile:64x1"},
                                         {" --set n=3 --set precision=f32 --set n=2", "tile:96x1"},
                                         {" --set s=a#%", "tile:160x1"},
                                         {" --set schedule=tile", "tile:192x1"},
                                         {" --set schedule=tile:32x1", "tile:32x1"},
                                         {" --set n=3", "tile:128x2"}};
  for (int n = 0; n < COUNT_OF(cases); n++)
    expect(format("explain %s%s", script, cases[n][0]), 0, cases[n][1]);
  expect(format("check %s --set s=it's --backend cpu", script), 0, "");
  assert_contains(errors, "model.plans has no plan of 'k' for cpu s=it's, so the planner chooses one");
  assert_contains(errors, "model.lua --kernel k --backend cpu --set 's=it'\\''s'\n");
}

DEFINE_TEST(freeze_replaces_only_what_it_is_asked_to) {
  write_model(format("%skernel 'new' { out = q + 1 }", COPY));
  const char *others = "\n# for the laptop\nkernel k cpu\n\tlaunch chunks # tuned\n# the end\n";
  write_plans(format("kernel gone cuda\nlaunch tile\n# why\nkernel k cuda\nlaunch tile:64x1\n%s", others));
  expect(format("freeze %s --kernel new", script), 0, "new: frozen as tile:128x2\n");
  assert_contains(read_whole(plans), "kernel gone cuda\nlaunch tile\n# why\nkernel k cuda\nlaunch tile:64x1\n");
  expect(format("freeze %s", script), 0, "k: changes to tile:128x2\nnew: stays tile:128x2\ngone: removed");
  assert_string_equal(read_whole(plans),
                      format("tendril plans 1\n# why\nkernel k cuda\n  launch tile:128x2\n%s",
                             replaced(others, "# the", "\nkernel new cuda\n  launch tile:128x2\n# the")));
  expect(format("freeze %s --plans none", script), 2, "freeze cannot take --plans none");
  expect(format("check %s --plans %s", script, scratch_path("other.plans")), 1, "there is no file of plans");
}

DEFINE_TEST(gen_depends_on_the_plans) {
  write_model(COPY);
  write_plans("kernel k cuda\nlaunch tile:64x1\n");
  const char *gen = format("gen %s -o %s", script, scratch_path("out"));
  expect(format("%s --depfile %s", gen, scratch_path("model.d")), 0, "");
  assert_contains(read_whole(scratch_path("model.d")), format("model.lua %s\n%s:\n", plans, plans));
  write_scratch("model.plans", "\xef\xbb\xbftendril plans 1\r\n\r\nkernel k cuda \r\n  launch tile:64x1");
  expect(format("%s --check", gen), 0, "");
  write_plans("kernel k cuda\nlaunch tile:96x1\n");
  expect(format("%s --check", gen), 1, "is stale");
}

static void expect_fault(const char *flags, int line, const char *message) {
  expect(format("gen %s -o %s%s", script, scratch_path("out"), flags), 1, message);
  assert_contains(errors, format("model.plans:%d: error: ", line));
  assert_contains(errors, "tendril freeze");
  assert_false(file_exists(scratch_path("out")));
}

DEFINE_TEST(a_plan_that_no_longer_fits_is_an_error) {
  static const struct {
    const char *lines;
    int line;
    const char *reason;
  } cases[] = {
      {"cuda\nlaunch tile:128x2", 3, "a scan needs whole columns"},
      {"cuda\ncut passes=known@ccc\nlaunch box\nlaunch box", 5, "a scan needs whole columns"},
      {"cuda\ncut passes=known@ccf\nlaunch box\nlaunch columns", 3, "there is no value known@ccf to pass"},
      {"cuda\ncut writes=dq\nlaunch box\nlaunch columns", 3, "there is no output 'dq' to write"},
      {"cuda\ncut writes=out\nlaunch columns\nlaunch box", 3, "the cut leaves all the work on one side"},
      {"cuda\ncut writes=out passes=known@ccc\nlaunch box\nlaunch box", 3, "nothing after the cut reads known@ccc"},
      {"cuda\nlaunch box\nlaunch columns", 3,
       "it is for 2 launches, and fuse, materialize or dimensions now make that 1"},
      {"cpu\nlaunch lines,along=y", 3, "it can only have \"lines,along=z\""},
  };
  write_model(STEP);
  for (int n = 0; n < COUNT_OF(cases); n++) {
    write_plans(format("kernel step %s\n", cases[n].lines));
    expect_fault(starts_with(cases[n].lines, "cpu") ? " --backend cpu" : "", cases[n].line,
                 format("the frozen plan of 'step' no longer fits, because %s", cases[n].reason));
  }
  expect(format("freeze %s --backend cpu", script), 0, "step: changes to");
  expect(format("check %s --backend cpu", script), 0, "");
  write_model("local q, a = center 'q', field('a', 'ccc', { dims = { dimension 'n' } })\n"
              "local e = exp(q) kernel 'k' { one = e * a, two = a * a * q }");
  write_plans("kernel k cuda\ncut writes=two passes=e@ccc\nlaunch tile\nlaunch tile\n");
  expect_fault("", 3, "one launch would write fields whose dimensions differ");
  write_model("local e = materialize(exp(center 'q')) kernel 'k' { one = e * e, two = e + 1 }");
  write_plans("kernel k cuda\ncut writes=two\nlaunch tile\nlaunch tile\n");
  expect_fault("", 3, "it is for a kernel of 1 part, and materialize or dimensions now make that 2");
}

DEFINE_TEST(a_malformed_file_is_refused_and_kept) {
  static const struct {
    const char *text;
    int line;
    const char *message;
  } cases[] = {
      {"", 1, "this is not a file of plans"},
      {"# plans\nkernel k cuda\n", 2, "this is not a file of plans"},
      {"tendril plans 2\n", 1, "reads only version 1"},
      {"+launch tile\n", 2, "this line belongs to no kernel"},
      {"+kernel k\n", 2, "a plan must start with its kernel's name"},
      {"+kernel k cuda f32\n", 2, "a plan must start with its kernel's name"},
      {"+kernel k cuda\nkernel j cuda\nlaunch tile\n", 2, "this plan lacks a launch"},
      {"+kernel k cuda\ncut writes=out\nlaunch tile\n", 2, "this plan lacks a launch"},
      {"+kernel k cuda\nlaunch tile\nkernel k cuda\n", 4, "there is already a plan of 'k' for cuda"},
      {"+kernel k cuda\n<<<<<<< HEAD\n", 3, "no line that starts with '<<<<<<<'"},
      {"+kernel k cuda\nlaunch tile:100x2\n", 3, "has no valid shape"},
      {"+kernel k cuda\nlaunch box + tile\n", 3, "a launch takes one word"},
      {"+kernel k cpu\nlaunch tile\n", 3, "a launch on the CPU cannot be 'tile'"},
      {"+kernel k cuda\ncut\n", 3, "a cut must write or pass something"},
      {"+kernel k cuda\ncut writes=a, b\n", 3, "a cut cannot have 'b' there"},
  };
  write_model(COPY);
  for (int n = 0; n < COUNT_OF(cases); n++) {
    const char *text = *cases[n].text == '+' ? format("tendril plans 1\n%s", cases[n].text + 1) : cases[n].text;
    write_scratch("model.plans", text);
    expect_fault("", cases[n].line, cases[n].message);
    expect(format("freeze %s", script), 1, cases[n].message);
    assert_string_equal(read_whole(plans), text);
  }
}

// diff

static const char *diff_of(const char *old, const char *new, const char *flags) {
  assert_int_equal(
      tendril(format("diff %s %s%s", write_scratch("old.lua", old), write_scratch("model.lua", new), flags)), 1);
  return out;
}

// The light stencil suits a box, and the heavy one a sweep.
DEFINE_TEST(diff_says_which_estimates_changed_a_plan) {
  const char *light = "local q = center 'q'\nlocal e = q\n"
                      "kernel('k', { layout = 'xyz', x = 'periodic', y = 'periodic' }) {\n"
                      "  out = x.diff(x.diff(e)) + y.diff(y.diff(e)) }";
  const char *heavy = replaced(light, "e = q", "e = exp(q) / log(q) ^ q");
  assert_null(strstr(diff_of(light, replaced(light, "e = q", "e = 2 * q"), ""), "plan"));
  const char *text = diff_of(light, heavy, "");
  assert_contains(text, "; it has a new plan\n");
  assert_contains(text, "  old plan                   box:");
  assert_contains(text, "  why                        the old plan is now estimated at ");
  assert_contains(text, "ms of instructions ");
  assert_contains(text, "give the kernel the option `schedule = \"box:");
  assert_contains(diff_of(light, heavy, " --markdown"), "\n\n- **old plan:** `box:");
  double old_plan[2], new_plan[2];
  assert_contains(diff_of(light, heavy, " --json"), "\"cause\": \"estimates\"");
  // NOLINTNEXTLINE(cert-err34-c): the count of conversions is checked
  assert_int_equal(
      sscanf(strstr(out, "\"old_plan_ms\""),
             "\"old_plan_ms\": {\"old\": %lf, \"new\": %lf}, \"new_plan_ms\": {\"old\": %lf, \"new\": %lf}",
             &old_plan[0], &old_plan[1], &new_plan[0], &new_plan[1]),
      4);
  assert_true(old_plan[0] < new_plan[0] && old_plan[1] > new_plan[1]);

  const char *command = strstr(text, "`tendril ") + strlen("`tendril ");
  expect(format("%.*s", (int)strcspn(command, "`"), command), 0, "k: frozen as box:");
  assert_null(strstr(diff_of(light, heavy, ""), "new plan"));
}

DEFINE_TEST(diff_names_the_other_causes) {
  const char *solving = replaced(COPY, "2 * q", "solve_tridiagonal(-q, 3 * q, -q, q)");
  assert_contains(diff_of(COPY, solving, ""), "the old plan no longer fits: a scan needs whole columns");
  assert_contains(out, "operations on columns 0 -> ");
  assert_null(strstr(out, "to keep"));
  assert_contains(diff_of(COPY, solving, " --json --backend cpu"), "\"cause\": \"misfit\"");
  assert_contains(out, "\"new\": null}");
  assert_contains(diff_of(COPY, format("defaults { schedule = 'box' } %s", COPY), ""),
                  "its option schedule or fuse changed");
  write_plans("kernel step cuda\nlaunch columns:128x2x4\n");
  assert_contains(diff_of(STEP, STEP, ""), "only the new plan is frozen");
  assert_contains(out, " (writes 1 temporary) + columns:");
}

int main(void) {
  setenv("NVCC", "/absent/nvcc", true); // explain and diff would count registers
  const struct CMUnitTest tests[] = {TEST(freezing_changes_no_code),
                                     TEST(plans_that_a_release_stored_are_followed),
                                     TEST(a_frozen_plan_outlasts_edits),
                                     TEST(a_kernel_may_be_frozen_whole_or_cut_against_the_estimate),
                                     TEST(each_build_has_its_own_plan),
                                     TEST(freeze_replaces_only_what_it_is_asked_to),
                                     TEST(gen_depends_on_the_plans),
                                     TEST(a_plan_that_no_longer_fits_is_an_error),
                                     TEST(a_malformed_file_is_refused_and_kept),
                                     TEST(diff_says_which_estimates_changed_a_plan),
                                     TEST(diff_names_the_other_causes)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
