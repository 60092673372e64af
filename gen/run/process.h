// Runs other programs. No word of a command is expanded by a shell.
#ifndef TENDRIL_PROCESS_H
#define TENDRIL_PROCESS_H

#include "base/files.h"

// NULL if it is not set, or is empty.
const char *environment_variable(const char *name);

const char *absolute_path(struct arena *arena, const char *path);

// The full path of a program on the PATH, or NULL.
const char *find_program(struct arena *arena, const char *name);

void add_words(struct arena *arena, struct strings *command, const char *words);

struct outcome {
  int status;         // as the program's exit gave it, or -1
  const char *log;    // its output and its errors
  const char *folder; // which the caller removes, with remove_tree; NULL if none was made
  const char *program;
  pid_t process;
};

// Runs the command in a fresh folder that holds the files, under `parent` or else in the temporary one. The command
// then needs none of the user's paths, which matters because nvcc passes its arguments on through a shell. The
// program's own temporary files go there too, and it is stopped if tendril is. False if it could not start.
bool run_with_files(struct context *context, const char *parent, struct strings command, const struct file *files,
                    int count, struct outcome *outcome);

// The same in two steps, so that several programs can run at once. One that has started must be waited for, which is
// quick once it has ended.
bool start_with_files(struct context *context, const char *parent, struct strings command, const struct file *files,
                      int count, struct outcome *outcome);
bool has_ended(const struct outcome *outcome);
bool wait_for_program(struct context *context, struct outcome *outcome);

#endif
