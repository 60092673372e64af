// Runs the command line in this process, on files in the test's scratch folder.
#ifndef TENDRIL_TESTS_COMMAND_LINE_H
#define TENDRIL_TESTS_COMMAND_LINE_H

#include "support.h"

// What the latest command printed.
extern const char *out, *errors;

// Runs a command line, whose words are separated by spaces. Returns the exit status.
int tendril(const char *words);

// Runs a command line and checks its status. The message must be in its errors, or in its output if the status is 0.
void expect(const char *words, int status, const char *message);

#endif
