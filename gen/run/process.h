// Runs other programs. No word of a command is expanded by a shell.
#ifndef TENDRIL_PROCESS_H
#define TENDRIL_PROCESS_H

#include "base/files.h"

// The variable's value, or NULL if it is unset or empty.
const char *environment_variable(const char *name);

const char *absolute_path(struct arena *arena, const char *path);

// The full path of a program on the PATH, or NULL.
const char *find_program(struct arena *arena, const char *name);

void add_words(struct arena *arena, struct strings *command, const char *words);

struct outcome {
  int status;         // the program's exit status, or -1
  const char *log;    // what it printed to stdout and stderr
  const char *folder; // its folder, which the caller must remove with remove_tree; NULL if none was made
  const char *program;
  pid_t process;
};

// Runs the command in a fresh folder that holds the files. The folder is made under `parent`, or else under the
// temporary folder. The command then needs none of the user's paths, which matters because nvcc passes its arguments on
// through a shell. The program's own temporary files go in that folder too, and the program is stopped if tendril is.
// Returns false if the program could not start.
bool run_with_files(struct context *context, const char *parent, struct strings command, const struct file *files,
                    int count, struct outcome *outcome);

// run_with_files in two steps, so that several programs can run at once. A program that has started must be waited for.
// That is quick once has_ended is true.
bool start_with_files(struct context *context, const char *parent, struct strings command, const struct file *files,
                      int count, struct outcome *outcome);
bool has_ended(const struct outcome *outcome);
bool wait_for_program(struct context *context, struct outcome *outcome);

#endif
