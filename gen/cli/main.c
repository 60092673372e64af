#include "cli/cli.h"

#include <malloc.h>

// The planner fills and releases an arena for each plan. Without some room kept, each would fault its pages in again.
enum { KEPT_BYTES = 32 << 20 };

int main(int argc, char **argv) {
  mallopt(M_TOP_PAD, KEPT_BYTES);
  const char *const *words = (const char *const *)argv;
  if (argc > 1 && equal(words[1], "--batch"))
    return (int)run_batch(argc - 2, words + 2, stdin, stdout, stderr);
  return (int)run_command_line(argc, words, stdout, stderr);
}
