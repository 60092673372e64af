// The generator, from a script to the text of its files.
#ifndef TENDRIL_COMPILE_H
#define TENDRIL_COMPILE_H

#include "kernel/kernel.h"
#include "script/script.h"

struct compilation {
  struct script script;
  const char *file_name; // of the script, without its folder
  const char *stem;      // that, without .lua
  LIST(struct compiled) kernels;
  struct strings formula; // the lines of the script that those depend on, beside their own
};

// Compiles the kernel of that name, or all of them if it is NULL. Reports to the context.
bool compile_script(struct context *context, const struct script_request *request, const char *only,
                    struct compilation *compilation);

// The last step of that, and by far the longest. A kernel has its interface before it.
bool plan_kernels(struct context *context, struct compilation *compilation);

#endif
