// Diagnostics: places in the user's scripts, and the functions that report errors and warnings at those places.
#ifndef TENDRIL_DIAG_H
#define TENDRIL_DIAG_H

#include "base/map.h"
#include "base/text.h"

struct source {
  const char *path; // as the user would type it
  const char *text;
  bool is_library;
  const struct outline *outline;
};

// The start of the next line, or the end of the text. Lua ends a line at LF, CR, CRLF or LFCR.
const char *next_line(const char *at);

struct place {
  const struct source *source;
  int line;
};

enum { SITE_DEPTH = 4 };

// Where something was written: the user's lines that led to it, innermost first. Lines of the Lua library are left out.
struct site {
  struct place places[SITE_DEPTH];
  int count;
  const struct operator_info *op; // the innermost named operator that the user's code called, or NULL
  int op_place;                   // the index in `places` of the call of that operator
  bool in_library;                // the Lua library ran the operation, on the user's behalf
};

struct operator_info {
  const char *name;
  const char *advice; // how to define the operator at a wall, with SIDE for the wall's name; may be NULL
  const char *note;   // for generated code: what the operator decides that its calls do not show; may be NULL
};

// What every compiler pass works with: the arena, and the messages so far.
struct context {
  struct arena arena;
  struct text messages;
  struct map warned;
  int errors;
  bool is_bad_usage; // the command line is at fault, not a file that it names
  bool found_bug;    // tendril itself is at fault
};

void context_init(struct context *context);
void context_release(struct context *context);

// Both functions add "FILE:LINE: error: ..." or "warning: ...", and then the source line, the fix and the callers.
// Without a site, the prefix is "tendril:". The fix may be NULL. report_error returns false, for its caller to return.
// Each warning is given only once.
bool report_error(struct context *context, const struct site *site, const char *fix, const char *format, ...)
    PRINTF_LIKE(4);
void report_warning(struct context *context, const struct site *site, const char *fix, const char *format, ...)
    PRINTF_LIKE(4);

// Adds "FILE:LINE: note: ..." and the source line to the latest error.
void report_note(struct context *context, const struct site *site, const char *message);

// An error about a file or a flag, which has no place in a script.
#define report_failure(context, ...) report_error(context, NULL, NULL, __VA_ARGS__)

// Reports an internal error, which no script should be able to cause. Returns false.
bool report_bug(struct context *context, const char *format, ...) PRINTF_LIKE(2);

// The site without the places inside its operator, so that it starts at the user's call of that operator.
struct site site_of_call(const struct site *site);

#endif
