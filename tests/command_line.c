#include "command_line.h"

#include "cli/cli.h"

#include <unistd.h>

const char *out, *errors;

int tendril(const char *words) {
  struct strings argv = {0};
  PUSH(ARENA, &argv, "tendril");
  for (char *word = strtok(arena_printf(ARENA, "%s", words), " "); word; word = strtok(NULL, " "))
    PUSH(ARENA, &argv, word);
  FILE *out_file = fopen(scratch_path("stdout"), "w"), *error_file = fopen(scratch_path("stderr"), "w");
  assert_int_equal(chdir(scratch_path("")), 0);
  const int status = (int)run_command_line(argv.count, argv.items, out_file, error_file);
  fclose(out_file);
  fclose(error_file);
  out = read_whole("stdout");
  errors = read_whole("stderr");
  return status;
}

void expect(const char *words, int status, const char *message) {
  const int found = tendril(words);
  if (found != status || !strstr(status ? errors : out, message))
    fail_with("tendril %s gave status %d, not %d with '%s':\n%s%s", words, found, status, message, out, errors);
}
