// Compiles a script: runs it, and then checks, simplifies, plans and lowers each of its kernels.
#ifndef TENDRIL_COMPILE_H
#define TENDRIL_COMPILE_H

#include "plans_file.h"
#include "script/quote.h"

struct compilation {
  struct script script;
  const char *file_name; // the script's name, without its folder
  const char *stem;      // the script's name, without its folder and .lua
  struct script_request request;
  struct plans_file plans;
  LIST(struct compiled) kernels;
  struct quote quote;
};

// Compiles the kernel named `only`, or all kernels if that is NULL. Errors are reported to the context.
bool compile_script(struct context *context, const struct script_request *request, const char *only,
                    struct compilation *compilation);

// The last step of compile_script, and by far the longest, which a request may defer. Each kernel already has its
// interface before this step.
bool plan_kernels(struct context *context, struct compilation *compilation);

#endif
