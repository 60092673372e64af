// Damaged files, command lines and scripts end in success or in an error, never in a crash. The sanitizers do the rest.
// For a longer run: test_fuzz reference SEED ROUNDS.
#include "command_line.h"
#include "whole_npy.h"

#include "emit/emit.h"
#include "script/tokens.h"

#include <stdlib.h>

static uint64_t seed;
static int rounds;

static size_t below(size_t count) { return (size_t)(random_bits(&seed) % count); }
#define PICK(list) ((list)[below(COUNT_OF(list))])

DEFINE_TEST(npy_files) {
  static const char *const pieces[] = {
      "(",    ")",     ",",     "'", "0", "-1",         "9223372036854775807", "4294967296",
      "True", "'<f2'", "'>i8'", "{", "}", "'shape': (", "\xff\xff\xff\x7f",    " "};
  const struct file whole = npy_format(ARENA, "x.npy", &(struct whole_npy){3, {2, 1, 3}, (double[6]){0}}, false);
  int accepted = 0;
  for (int round = 0; round < 40 * rounds; round++) {
    const size_t size = below(4) ? whole.size : below(whole.size + 1);
    char *bytes = malloc(size + !size); // so that a read past its end is caught
    assert_non_null(bytes);
    memcpy(bytes, whole.bytes, size);
    for (size_t changes = below(4); size && changes > 0; changes--) {
      const size_t at = below(size < 80 ? size : 80);
      const char *piece = PICK(pieces);
      bytes[at] = (char)below(256);
      for (size_t n = 0, count = below(2) * strlen(piece); n < count && at + n < size; n++)
        bytes[at + n] = piece[n];
    }
    struct context own;
    struct whole_npy array;
    context_init(&own);
    const bool ok = npy_parse(&own, &(struct file){"x.npy", bytes, size}, &array);
    assert_true(ok ? whole_npy_size(&array) <= (long long)size : strstr(text_string(&own.messages), "x.npy") != NULL);
    accepted += ok;
    context_release(&own);
    free(bytes);
  }
  assert_in_range(accepted, rounds, 39 * rounds);
}

DEFINE_TEST(command_lines) {
  static const char *const starts[] = {"gen a.lua -o made",
                                       "gen a.lua -o made --check",
                                       "check a.lua",
                                       "explain a.lua",
                                       "diff a.lua a.lua",
                                       "run a.lua --in . --out out --device reference",
                                       "verify a.lua --device reference --size 2,1,3",
                                       "a.lua"};
  static const char *const flags[] = {"--set",  "--set",       "--set",  "--scalar", "--size",     "--kernel",
                                      "--seed", "-I",          "--json", "--dot",    "--markdown", "--backend",
                                      "--arch", "--generated", "--",     "-",        "--set=",     "-I."};
  static const char *const values[] = {"=",
                                       "a=",
                                       "precision=f32",
                                       "layout=yzx",
                                       "layout=xx",
                                       "z=halo",
                                       "x=periodic",
                                       "schedule=sheet:32x1x64",
                                       "schedule=box:32x4x8x1",
                                       "schedule=sweep:64x2x2x1,along=x,share=1",
                                       "schedule=sweep:32x1x1x1,along=",
                                       "schedule=sweep:32x16x1x2,across=0,lanes=1,share=1",
                                       "schedule=box:32x1x1x1,across=32,stretch=9,ahead=16",
                                       "schedule=tile:",
                                       "schedule=columns:32x16x32",
                                       "schedule=:",
                                       "budget.bytes=-1",
                                       "budget.bytes=nan",
                                       "budget=1",
                                       "debug=true",
                                       "reproducible=true",
                                       "fuse=none",
                                       "heights=field",
                                       "dt=1",
                                       "dt=1e999",
                                       "dx=0",
                                       "0,0,0",
                                       "3,2,1",
                                       "1,1,99999999999",
                                       "-1,2,3",
                                       ",,",
                                       "k",
                                       "cpu",
                                       "sm_%s%n",
                                       "%n%s",
                                       "99999999999999999999",
                                       "\xff"};
  setenv("NVCC", "/absent/nvcc", true);
  write_scratch("a.lua", "kernel 'k' { out = interior(x.diff(grad(center 'q')) * scalar 'dt') }");
  int statuses[3] = {0};
  for (int round = 0; round < rounds; round++) {
    const char *words = PICK(starts);
    for (size_t count = below(3); count > 0; count--)
      words = format("%s %s %s", words, PICK(flags), below(8) ? PICK(values) : "");
    const int status = tendril(words);
    if (status < 0 || status > 2 || (status && !strstr(errors, "error: ")))
      fail_with("tendril %s gave status %d, and:\n%s", words, status, errors);
    statuses[status]++;
  }
  assert_true(statuses[0] && statuses[1] && statuses[2]);
}

// Swaps, drops or repeats a few tokens.
static const char *mutated(struct arena *arena, struct tokens tokens) {
  static const char *const strangers[] = {"nil",        "0",          "-1",    "1e308",  "(0/0)",      "0.5",
                                          "{}",         "'c'",        "x",     "z_f",    "k_c",        "interior",
                                          "domain_sum", "at_top",     "grad",  "interp", "x.interp",   "y.shift",
                                          "scan_up",    "column_sum", "value", "true",   "gt(dz_c, 1)"};
  const size_t changes[] = {below((size_t)tokens.count), below(3 * (size_t)tokens.count)};
  struct text text = {.arena = arena};
  for (size_t n = 0; n < (size_t)tokens.count; n++) {
    const struct token *token = &tokens.items[n];
    text_add(&text, n && token->line > token[-1].line ? "\n" : " ");
    for (int tries = 0;
         (n == changes[0] || n == changes[1]) && tries < 9 && (tries == 0 || token->kind != tokens.items[n].kind);
         tries++)
      token = &tokens.items[below((size_t)tokens.count)];
    if (n == changes[0] && tokens.items[n].kind != TOKEN_SYMBOL && below(2))
      text_add(&text, PICK(strangers));
    else
      text_add_bytes(&text, token->start, (size_t)token->length);
  }
  return text_string(&text);
}

DEFINE_TEST(scripts) {
  static const char *const examples[] = {"tracer",        "hdiff", "implicit", "kessler",  "radiation",
                                         "shallow_water", "vadv",  "weno",     "diffusion"};
  static const struct setting settings[] = {{"fuse", "none"},
                                            {"debug", "true"},
                                            {"reproducible", "true"},
                                            {"layout", "yzx"},
                                            {"z", "periodic"},
                                            {"z", "halo"},
                                            {"heights", "field"},
                                            {"schedule", "sheet"},
                                            {"profile", "true"},
                                            {"power", "fast"},
                                            {"schedule", "sweep:64x2x2x1,share=1"}};
  int compiled = 0;
  for (int round = 0; round < 3 * rounds; round++) {
    struct context own;
    context_init(&own);
    const char *original = read_whole(example_path(PICK(examples)));
    struct script_request request = {
        .path = "test.lua", .text = mutated(&own.arena, read_tokens(&own.arena, original)), .for_cpu = below(2)};
    PUSH(&own.arena, &request.settings, PICK(settings));
    PUSH(&own.arena, &request.include_folders, path_folder(&own.arena, example_path("any")));
    struct compilation compilation;
    if (compile_script(&own, &request, NULL, &compilation))
      compiled += *emit_source(&own.arena, &compilation) && *emit_header(&own.arena, &compilation) &&
                  *emit_dot(&own.arena, &compilation);
    else if (own.found_bug || !strstr(own.messages.bytes, "test.lua:") || !strstr(own.messages.bytes, "error: "))
      fail_with("%s\nhas an error with no place:\n%s", request.text, own.messages.bytes);
    context_release(&own);
  }
  assert_in_range(compiled, rounds / 10, 2 * rounds);
}

int main(int argc, char **argv) {
  seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
  rounds = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 200;
  const struct CMUnitTest tests[] = {TEST(npy_files), TEST(command_lines), TEST(scripts)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
