// Runs the command line in this process, on files in the test's scratch folder.
#ifndef TENDRIL_TESTS_COMMAND_LINE_H
#define TENDRIL_TESTS_COMMAND_LINE_H

#include "support.h"

// What the latest command printed.
extern const char *out, *errors;

// The words are separated by spaces. Returns the exit status.
int tendril(const char *words);

// The message is in the errors, or with a status of 0 in the output.
void expect(const char *words, int status, const char *message);

#endif
