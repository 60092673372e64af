// The comments that say what a generated file computes.
#include "command_line.h"

#include "base/files.h"
#include "emit/emit.h"

static const char *source_of(const char *script, const char *setting) {
  return emit_source(ARENA, compile(script, setting));
}

// What gen writes for the script at the path.
static const char *generated(const char *path, const char *stem, const char *flags) {
  expect(format("gen %s -o %s%s", path, scratch_path("out"), flags), 0, "");
  return read_whole(scratch_path(format("out/%s.cu", stem)));
}

// The lines of the script that the file quotes, without the marks of comments.
static const char *quoted_lines(const char *source) {
  struct text lines = {.arena = ARENA};
  for (const char *line = source; *line; line = next_line(line))
    if (starts_with(line, "//   ") && !starts_with(line, "//           "))
      text_add_bytes(&lines, line + 5, (size_t)(next_line(line) - line - 5));
  return text_string(&lines);
}

DEFINE_TEST(a_kernel_opens_with_its_statement_options_fields_and_cost) {
  assert_contains(source_of("local q, w = center 'q', face 'w' -- a comment\n"
                            "local nu = option('nu', 0.125)\n\n"
                            "kernel 'k' {\n"
                            "  dq = nu * interp(w) * q,\n"
                            "}\n",
                            NULL),
                  "//   local q, w = center 'q', face 'w'\n"
                  "//   local nu = option('nu', 0.125)\n"
                  "//\n"
                  "// The script's options: nu = 0.125\n"
                  "\n"
                  "// k\n"
                  "//\n"
                  "//   kernel 'k' {\n"
                  "//     dq = nu * interp(w) * q,\n"
                  "//   }\n"
                  "//\n"
                  "// Options   precision=f64 layout=zxy x=bounded y=bounded z=bounded\n"
                  "// Reads     q (ccc), w (ccf)\n"
                  "// Writes    dq (ccc)\n"
                  "// Cost      4 flops and at least 24 bytes a point: 2 full-size arrays read, 1 written\n");
  assert_contains(source_of("kernel 'k' { out = center 'q' }", NULL),
                  "other options: levels=bottom_up heights=profile division=ieee power=ieee reproducible=false\n");
  assert_contains(source_of("kernel('k', { levels = 'top_down', power = 'fast' }) { out = center 'q' }", NULL),
                  "z=bounded levels=top_down power=fast\n");
  assert_contains(source_of("kernel('k', { x = 'halo' }) { out = x.shift(center 'q', -2) }", NULL),
                  "q (ccc; halo: 2 west)");
}

DEFINE_TEST(arguments_of_one_kind_are_listed_together) {
  assert_contains(source_of("kernel 'k' { out = center 'a' * scalar 'b' * center 'c' * scalar 'd' }", NULL),
                  "// Reads     a, c (ccc), b, d (scalar)\n");
}

DEFINE_TEST(an_operator_in_use_has_its_note_once) {
  const char *script = "local q, w = center 'q', face 'w'\nlocal unused = remap(q, z_f, w)\n"
                       "kernel 'a' { out = weno(w, q) }\nkernel 'b' { out = x.weno_value(1, q) }";
  assert_int_equal(count_occurrences(source_of(script, NULL), "upwind WENO-Z, by default of order 5"), 1);
  assert_null(strstr(source_of(script, NULL), "parabolic"));
  assert_contains(source_of(replaced(script, "weno(w, q)", "unused"), NULL), "parabolic");
}

// The lines of one text that the other lacks.
static int count_lost(const char *text, const char *other) {
  int lost = 0;
  for (const char *line = text; *line; line = next_line(line))
    lost += !strstr(other, format("\n%.*s", (int)(next_line(line) - line), line));
  return lost - 1; // the first line follows no other
}

DEFINE_TEST(a_small_edit_of_the_cloud_scheme_changes_few_lines) {
  static const struct {
    const char *old, *new;
    int most;
  } edits[] = {
      {"melted_share, 0.8", "melted_share, 0.75", 4},
      {"+ formed_cover", "+ formed_cover - 0.001 * dt * cover", 20},
      {"+ new.heating,", "+ new.heating + 0.01 * center 'extra',", 20},
  };
  const char *path = example_path("cloud/cloud_scheme"), *flags = format(" -I %s", path_folder(ARENA, path));
  const char *before = generated(path, "cloud_scheme", flags);
  for (int n = 0; n < COUNT_OF(edits); n++) {
    const char *edited = write_scratch("cloud_scheme.lua", replaced(read_whole(path), edits[n].old, edits[n].new));
    const char *after = generated(edited, "cloud_scheme", flags);
    assert_in_range(max_int(count_lost(before, after), count_lost(after, before)), 2, edits[n].most);
  }
}

DEFINE_TEST(the_options_are_those_in_force) {
  static const char *const settings[] = {"precision=f32",   "layout=yxz",        "x=periodic",       "y=halo",
                                         "levels=top_down", "heights=field",     "division=fast",    "power=fast",
                                         "debug=true",      "reproducible=true", "distributed=true", "profile=true"};
  for (int n = 0; n < COUNT_OF(settings); n++)
    assert_contains(source_of("kernel('k', { layout = 'xyz' }) { out = center 'q' }", settings[n]), settings[n]);
  const char *script = "local s = option('order', 5) + option('order', 5) + #option('name', 'a')\n"
                       "kernel 'k' { out = center 'q' * (option('on', true) and s) }";
  assert_contains(source_of(script, NULL), "options: order = 5, name = \"a\", on = true\n");
  assert_contains(source_of(script, "order=7"), "options: order = 7 (--set), name");
  assert_contains(source_of("kernel 'k' { out = center 'q' ^ 2 }", "derivatives=true"),
                  "// k_ad, the adjoint of k\n//\n// Options");
}

// Each script gives c its value in another way. A line that starts with - has no bearing on it.
DEFINE_TEST(the_quote_has_all_that_decides_the_result_and_no_more) {
  static const char *const scripts[] = {
      "local a = 2\n-local b = 3\nlocal c = a * a\n-assert(b > 0)\n-defaults { precision = 'f32' }\n",
      "local c = 1\nif option('more', true) then\nc = c + 1\nend\n",
      "local P = {\na = 1,\n-b = 2,\n}\nP.d = 3\n-P.e = 4\nlocal c = P.a + P.d\n",
      "local P = {\na = 1,\nb = 2,\n}\nlocal key = 'a'\nlocal c = P[key]\n",
      "local P = { a = {\nb = 2,\n} }\nlocal c = P.a.b\n",
      "local P = {}\nlocal alias = P\nalias.a = 2\nlocal c = P.a\n",
      "local P, Q = {}, {}\nQ = P\nQ.a = 2\nlocal c = P.a\n",
      "local P = {}\nlocal function fill(t) t.a = 2 return t end\nlocal unused = fill(P)\nlocal c = P.a\n",
      "local list = { 1, 2 }\nlocal last = table.remove(list)\nlocal c = #list\n",
      "local list = {}\nlocal add = table.insert\nadd(list, 2)\nlocal c = list[1]\n",
      "local n = 0\nlocal function id() n = n + 1 return n end\nlocal P = {\na = id(),\nb = id(),\n}\nlocal c = P.b\n",
      "local M = {}\nfunction M.f() return 2 end\n-function M.g() return 3 end\nlocal c = M.f()\n",
      "local M = {\na = 2,\n}\nfunction M:f() return self.a end\nlocal c = M:f()\n",
      "local base = {\na = 2,\n}\nlocal c = setmetatable({}, { __index = base }).a\n",
      "-local function f() local t = {} t[1] = 2 return t end\n-local other = f()\nlocal c = 2\n",
      "local function f(n) return n < 2 and 1 or n * f(n - 1) end\n-local function g() end\nlocal c = f(3)\n",
      "local c = 0\nfor n = 1, 3 do\nif n == 2 then goto on end\nlocal m = n\nc = c + m\n::on::\nend\n",
      "local c = 0\n::again::\nc = c + 1\nif c < 3 then goto again end\n",
      "local P = {}\ndo local t = {} t = P t.a = 2 end\nlocal c = P.a\n",
      "local text = [[\nreturn 1 +\n2]]\nlocal c = load(text)()\n",
      "-local c = 1\n-local d = c\nlocal c = 2\n",
  };
  const char *last = "kernel 'k' { out = c * center 'q' }\n";
  for (int n = 0; n < COUNT_OF(scripts); n++) {
    struct text script = {.arena = ARENA}, wanted = {.arena = ARENA};
    for (const char *line = scripts[n]; *line; line = next_line(line)) {
      const char *whole = arena_string(ARENA, line, (size_t)(next_line(line) - line));
      text_add(&script, whole + (*line == '-'));
      text_add(&wanted, *line == '-' ? "" : whole);
    }
    assert_string_equal(quoted_lines(source_of(format("%s%s", script.bytes, last), NULL)),
                        format("%s%s", wanted.bytes, last));
  }
}

DEFINE_TEST(what_did_not_run_is_marked) {
  const char *script = "local slow, fast = 1, 2\nlocal unused = 3\nlocal c\n"
                       "if option('fast', false) then\n  c = fast\n  c = c * unused\nelse c = slow end\n"
                       "kernel 'k' { out = c * center 'q' }";
  assert_contains(quoted_lines(source_of(script, NULL)),
                  "2\nlocal c\nif option('fast', false) then\n  ...\nelse c = slow end");
  assert_contains(quoted_lines(source_of(script, "fast=true")), "  c = c * unused\nelse ... end");
}

DEFINE_TEST(the_heading_explains_only_the_dots_that_mark_a_gap) {
  const char *legend = "Statements that did not run are shown as ...";
  const char *in_shared_line = "local c = 1\nif c > 1 then c = 2 else c = 3 end\nkernel 'k' { out = c * center 'q' }";
  const char *in_kernel = "local q = center 'q'\n"
                          "kernel 'k' { out = (function(c) if c > 1 then c = 2 else c = 3 end return c * q end)(1) }";
  const char *authors_dots = "--- And so on...\nlocal function named(...) return center(...) end\n"
                             "kernel 'k' { out = 2 * named 'q' }";
  assert_contains(source_of(in_shared_line, NULL), legend);
  assert_contains(source_of(in_kernel, NULL), legend);
  const char *source = source_of(authors_dots, NULL);
  assert_contains(source, "center(...)");
  assert_null(strstr(source, legend));
}

DEFINE_TEST(modules_are_quoted_as_far_as_they_are_used) {
  write_scratch("numbers.lua", "return {\n  g = 9.8,\n  R = 287,\n  cp = 1004,\n}");
  write_scratch("air.lua", "local N = require 'numbers'\nlocal air = {}\nfunction air.weight(m) return N.g * m end\n"
                           "function air.heat(m) return N.cp * m end\nreturn air");
  const char *path = write_scratch("model.lua", "local air, q = require 'air', center 'q'\n"
                                                "local N = require('numbers')\n"
                                                "kernel 'gas' { out = N.R * center 'q' }\n"
                                                "local same = require 'air'\n"
                                                "kernel 'weight' { out = same.weight(center 'q') }\n"
                                                "kernel 'heat' { out = air.heat(q) }\n");
  assert_string_equal(quoted_lines(generated(path, "model", " --kernel gas")),
                      "-- the module numbers\nreturn {\n  R = 287,\n}\n"
                      "-- model.lua\nlocal N = require('numbers')\nkernel 'gas' { out = N.R * center 'q' }\n");
  assert_string_equal(quoted_lines(generated(path, "model", " --kernel weight")),
                      "-- the module numbers\nreturn {\n  g = 9.8,\n}\n"
                      "-- the module air\nlocal N = require 'numbers'\nlocal air = {}\n"
                      "function air.weight(m) return N.g * m end\nreturn air\n"
                      "-- model.lua\nlocal same = require 'air'\nkernel 'weight' { out = same.weight(center 'q') }\n");
  const char *all = generated(path, "model", "");
  assert_contains(all, "//   -- see below for gas\n//   local same");
  assert_int_equal(count_occurrences(all, "cp = 1004,"), 1);
  write_scratch("numbers.lua", "if option('mars', true) then return { g = 3.7, R = 192, cp = 735 } end");
  assert_contains(generated(path, "model", " --kernel gas"), "then return { g = 3.7, R = 192, cp = 735 } end");
}

// The quote of a file with one kernel is a script, and must give the same kernel again.
DEFINE_TEST(the_quote_alone_gives_the_same_kernel) {
  static const char *const examples[][2] = {{"weno", "weno_advection"},
                                            {"shallow_water", "shallow_water"},
                                            {"miniweather/miniweather", "stage_z"},
                                            {"miniweather/miniweather", "add_bubble"},
                                            {"real/ocean", "ocean_T"}};
  for (int n = 0; n < COUNT_OF(examples); n++) {
    const char *stem = path_name(examples[n][0]), *flags = format(" --kernel %s", examples[n][1]);
    const char *source = generated(example_path(examples[n][0]), stem, flags);
    struct text script = {.arena = ARENA}, options = {.arena = ARENA};
    for (const char *at = strstr(source, "// Options") + 10, *end = strstr(at, "// Reads"); at < end;
         at += strcspn(at, " \n")) {
      at += strspn(at, " /\n");
      text_add(&options, at < end + 3 ? format(" --set %.*s", (int)strcspn(at, " \n"), at) : "");
    }
    for (const char *line = quoted_lines(source); *line; line = next_line(line)) {
      const char *whole = arena_string(ARENA, line, (size_t)(next_line(line) - line));
      text_add(&script, strstr(whole, " ...") ? replaced(whole, " ...", " error()") : whole);
    }
    const char *again = write_scratch(format("%s.lua", stem), script.bytes);
    const char *title = format("\n// %s\n", examples[n][1]);
    assert_contains(generated(again, stem, options.bytes), strstr(source, title));
  }
}

DEFINE_TEST(quoted_text_stays_a_comment) {
  const char *source = source_of("local q = center 'q'\nkernel 'k' { out = q * #'*/ ?"
                                 "?/' * #[[\r\n#error\\\r]] * #\"\\\n\xff\x7f\f\" * #option('o', 'a\\nb') }",
                                 NULL);
  assert_contains(source, "#'*/ <3F><3F>/' * #[[\n//   #error<5C>\n//   ]] * #\"<5C>\n//   <FF><7F><0C>\"");
  assert_contains(source, "options: o = \"a<0A>b\"\n");
  assert_null(strchr(source, '\\'));
}

DEFINE_TEST(comments_with_three_dashes_are_quoted) {
  write_scratch("units.lua", "--- All are SI.\nreturn {\n  g = 9.8, --- m/s2\n  R = 287, --- J/kg/K\n}");
  const char *path = write_scratch("noted.lua", "--- A model.\n-- private\nlocal unused = 1 --- unused\n"
                                                "local C = require 'units'\n------\n---@type number\n"
                                                "--[[\n--- within\n]]\n"
                                                "--- kg/kg */ ?"
                                                "?/ \x01\\\r\nlocal q = center 'q' -- plain\n"
                                                "--- Its weight.\nkernel 'k' { out = C.g * q } --- N/kg");
  assert_string_equal(quoted_lines(generated(path, "noted", "")),
                      "--- A model.\n-- the module units\n--- All are SI.\nreturn {\n  g = 9.8, --- m/s2\n}\n"
                      "-- noted.lua\nlocal C = require 'units'\n--- kg/kg */ <3F><3F>/ <01><5C>\nlocal q = center 'q'\n"
                      "--- Its weight.\nkernel 'k' { out = C.g * q } --- N/kg\n");
}

DEFINE_TEST(a_long_script_is_quoted_whole) {
  struct text script = {.arena = ARENA};
  text_add(&script, "local P = {\n");
  for (int n = 0; n < 20000; n++)
    text_printf(&script, "a%d = %d,%s", n, n, n < 10000 ? "\n" : " ");
  text_add(&script, "}\nlocal c = 0 for _, a in pairs(P) do c = c + a end\nkernel 'k' { out = c * center 'q' }");
  const char *source = source_of(script.bytes, NULL);
  assert_contains(source, "a9999 = 9999,\n");
  assert_contains(source, " 19999,");
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(a_kernel_opens_with_its_statement_options_fields_and_cost),
                                     TEST(arguments_of_one_kind_are_listed_together),
                                     TEST(an_operator_in_use_has_its_note_once),
                                     TEST(a_small_edit_of_the_cloud_scheme_changes_few_lines),
                                     TEST(the_options_are_those_in_force),
                                     TEST(the_quote_has_all_that_decides_the_result_and_no_more),
                                     TEST(what_did_not_run_is_marked),
                                     TEST(the_heading_explains_only_the_dots_that_mark_a_gap),
                                     TEST(modules_are_quoted_as_far_as_they_are_used),
                                     TEST(the_quote_alone_gives_the_same_kernel),
                                     TEST(quoted_text_stays_a_comment),
                                     TEST(comments_with_three_dashes_are_quoted),
                                     TEST(a_long_script_is_quoted_whole)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
