// A kernel has a frozen plan for each build of it. A build is named by a line of text, such as "cuda order=7".
#ifndef TENDRIL_BUILDS_H
#define TENDRIL_BUILDS_H

#include "script/script.h"

// What tells one build of a kernel from another: the back end, --set, and the kernel's options schedule and fuse.
const char *build_of(struct arena *arena, const struct script_request *request, const struct script *script,
                     const struct options *options);

// The name of a build that has these words KEY=VALUE. It sorts them.
const char *join_build(struct arena *arena, const char *backend, struct strings settings);

// The command line that freezes one kernel's plan for this request.
const char *freeze_command(struct arena *arena, const struct script_request *request, const char *kernel);

#endif
