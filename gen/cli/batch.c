// tendril --batch [--compile-only]: runs many command lines in one process, for scripts/bench. That pays because
// opening a GPU and timing its copy take several times as long as timing a kernel.
//
// A request is a line of words, separated by tabs. The reply is a line "STATUS BYTES", and then that many bytes: the
// command's output if it succeeded, and otherwise its diagnostics.
#include "cli/cli.h"
#include "run/bench.h"

#include <stdlib.h>

struct capture {
  FILE *stream;
  char *bytes;
  size_t size;
};

static bool answer(char *request, FILE *replies) {
  struct arena arena = {0};
  struct strings words = {0};
  PUSH(&arena, &words, "tendril");
  for (char *rest, *word = strtok_r(request, "\t\n", &rest); word; word = strtok_r(NULL, "\t\n", &rest))
    PUSH(&arena, &words, word);
  struct capture captures[2] = {0}, *out = &captures[0], *errors = &captures[1];
  for (int n = 0; n < COUNT_OF(captures); n++)
    captures[n].stream = open_memstream(&captures[n].bytes, &captures[n].size);
  bool ok = out->stream && errors->stream;
  const enum exit_status status =
      ok ? run_command_line(words.count, words.items, out->stream, errors->stream) : EXIT_FAULT;
  for (int n = 0; n < COUNT_OF(captures); n++)
    ok &= captures[n].stream && fclose(captures[n].stream) == 0;
  if (ok) {
    const struct capture *reply = status == EXIT_OK ? out : errors;
    fprintf(replies, "%d %zu\n", (int)status, reply->size);
    ok = fwrite(reply->bytes, 1, reply->size, replies) == reply->size && fflush(replies) == 0;
  }
  free(out->bytes);
  free(errors->bytes);
  arena_release(&arena);
  return ok;
}

enum exit_status run_batch(int flag_count, const char *const *flags, FILE *requests, FILE *replies, FILE *errors) {
  const bool compiles_only = flag_count == 1 && equal(flags[0], "--compile-only");
  if (flag_count && !compiles_only) {
    fputs("tendril: error: --batch takes no flag but --compile-only\n", errors);
    return EXIT_USAGE;
  }
  set_timing_mode(compiles_only ? TIMING_NOTHING : TIMING_ONE_COPY);
  char *line = NULL;
  size_t capacity = 0;
  bool ok = true;
  while (ok && getline(&line, &capacity, requests) > 0)
    ok = answer(line, replies);
  free(line);
  set_timing_mode(TIMING_ALL);
  if (!ok)
    fputs("tendril: error: cannot write the output\n", errors);
  return ok ? EXIT_OK : EXIT_FAULT;
}
