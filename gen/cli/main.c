#include "cli/cli.h"

int main(int argc, char **argv) {
  const char *const *words = (const char *const *)argv;
  if (argc > 1 && equal(words[1], "--batch"))
    return (int)run_batch(argc - 2, words + 2, stdin, stdout, stderr);
  return (int)run_command_line(argc, words, stdout, stderr);
}
