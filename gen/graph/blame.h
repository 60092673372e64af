// Words the error for a value that is undefined near a wall: its cause, and where in the script to mend it.
#ifndef TENDRIL_BLAME_H
#define TENDRIL_BLAME_H

#include "graph/undefined.h"

// Whether a column operator, such as a scan, has carried undefined points from a wall to the middle of the axis.
bool is_pervasive(const struct line *endless, const struct undefined *undefined, const struct node *node);

// Reports why the node has undefined points, and returns false. `consequence` ends the message, and `alternative` ends
// the fix.
bool report_undefined(struct context *context, const struct line *endless, const struct undefined *undefined,
                      const struct node *node, const char *consequence, const char *alternative);

#endif
