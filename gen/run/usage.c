#include "run/usage.h"

#include "emit/emit.h"
#include "plan/cost.h"
#include "run/device.h"
#include "run/toolchain.h"

#include <stdlib.h>

// The number that stands before those words in one function's part of ptxas's report, or 0.
static int number_before(const char *report, const char *words) {
  const char *at = strstr(report, words);
  while (at && at > report && is_digit(at[-1]))
    at--;
  return at ? (int)strtol(at, NULL, 10) : 0;
}

// The variant of a launch that a call would run. These functions repeat the choice of the launchers in
// runtime/include/tendril/gpu. `template_argument` is the variant's spelling in a mangled name.
struct variant {
  const char *words, *template_argument;
};

static bool is_on_chip(const struct compiled *launch, long long levels) {
  const struct plan *plan = &launch->plan;
  const struct demands *demands = &launch->program.demands;
  const long long pieces = (levels + plan->along[AXIS_Z].has_faces - 1) / slot_count(plan) + 1;
  const long long numbers =
      (demands->cells | 1) * pieces + demands->storages * ((pieces * slot_count(plan) | 1) + 2LL * demands->margin);
  return pieces <= plan->threads && numbers * demands->element_size <= launch->options.target->most_shared_bytes;
}

static struct variant variant_of(const struct compiled *launch, const long long *size) {
  const struct plan *plan = &launch->plan;
  if (shares_columns(plan))
    return !size || is_on_chip(launch, size[AXIS_Z]) ? (struct variant){"columns on the chip", "ILb1E"}
                                                     : (struct variant){"tall columns, in scratch", "ILb0E"};
  if (!has_patches(plan))
    return (struct variant){"its only one", ""};
  if (size && (double)size[AXIS_X] * (double)size[AXIS_Y] * (double)size[AXIS_Z] >= 0x1p31)
    return (struct variant){"64-bit offsets", "variantE2E"};
  return plan->width > 1 && (!size || size[plan->order[0]] % plan->width == 0)
             ? (struct variant){"wide loads", "variantE0E"}
             : (struct variant){"single loads", "variantE1E"};
}

// The variant's description if the mangled name is that of this launch's variant, and otherwise NULL. A mangled name
// ends with the type of the parameters, after the function's own name or its template's result.
static const char *variant_in(struct arena *arena, const char *mangled, const struct compiled *launch,
                              const long long *size) {
  const char *type = arena_printf(arena, "%zu%s_params", strlen(launch->name) + strlen("_params"), launch->name);
  const struct variant variant = variant_of(launch, size);
  const char *ending = *variant.template_argument ? arena_printf(arena, "%sEv%s", variant.template_argument, type)
                                                  : arena_printf(arena, "_kernel%s", type);
  return ends_with(mangled, ending) ? variant.words : NULL;
}

static void read_report(struct arena *arena, const char *log, const struct compilation *compilation,
                        const long long *size, struct usage *usages) {
  static const char mark[] = "Compiling entry function '";
  for (const char *at = strstr(log, mark), *next; at; at = next) {
    at += strlen(mark);
    next = strstr(at, mark);
    const char *report = arena_string(arena, at, next ? (size_t)(next - at) : strlen(at)),
               *mangled = arena_string(arena, at, strcspn(at, "'"));
    for (int n = 0; n < compilation->kernels.count; n++) {
      const struct compiled *kernel = &compilation->kernels.items[n];
      kernel = kernel->runner ? kernel->runner : kernel;
      for (int part = 0; part < launch_count(kernel); part++) {
        const char *variant = variant_in(arena, mangled, first_launch(kernel) + part, size);
        const struct usage so_far = usages[n];
        const int registers = number_before(report, " registers");
        if (variant)
          usages[n] = (struct usage){true, max_int(so_far.registers, registers),
                                     max_int(so_far.spills, number_before(report, " bytes spill stores")),
                                     max_int(so_far.shared_bytes, number_before(report, " bytes smem")),
                                     registers > so_far.registers ? variant : so_far.variant};
      }
    }
  }
}

struct usage *measure_usage(struct context *context, const struct compilation *compilation, const char *architecture,
                            const long long *size) {
  struct arena *arena = &context->arena;
  struct usage *usages = NEW(arena, struct usage, compilation->kernels.count);
  struct strings command = find_nvcc(arena);
  if (!command.count || !compilation->kernels.items[0].options.target->has_blocks)
    return usages;
  add_words(arena, &command,
            arena_printf(arena, "-std=c++17 -O3 -arch=%s -Xptxas -v -cubin -Iinclude source/module.cu", architecture));
  const struct file header = text_file(arena_printf(arena, "%s.h", compilation->stem), emit_header(arena, compilation));
  const struct files files =
      module_files(arena, text_file("source/module.cu", emit_source(arena, compilation)), &header);
  const char *log = build_for_log(context, command, files.items, files.count);
  if (log)
    read_report(arena, log, compilation, size, usages);
  return log ? usages : NULL;
}

static bool is_within(struct context *context, const struct compiled *kernel, enum budget budget, int found) {
  static const char *const what[] = {"needs %d registers a thread", "spills %d bytes a thread",
                                     "moves %d bytes a point"};
  const int limit = kernel->options.budget[budget];
  return limit == NO_BUDGET || found <= limit ||
         report_error(context, kernel->site, "see tendril explain; simplify or split the kernel, or raise its budget",
                      "the kernel '%s' %s, which is over its budget of %d", kernel->name,
                      arena_printf(&context->arena, what[budget], found), limit);
}

static bool needs_nvcc(const struct options *options) {
  return options->target->has_blocks &&
         (options->budget[BUDGET_REGISTERS] != NO_BUDGET || options->budget[BUDGET_SPILLS] != NO_BUDGET);
}

bool check_budgets(struct context *context, const struct compilation *compilation, const char *architecture) {
  const struct usage *usages = NULL;
  bool ok = true;
  for (int n = 0; n < compilation->kernels.count; n++) {
    const struct compiled *kernel = &compilation->kernels.items[n];
    ok &= is_within(context, kernel, BUDGET_BYTES, cost_of(kernel).bytes);
    if (!needs_nvcc(&kernel->options))
      continue;
    if (!usages && !(usages = measure_usage(context, compilation, architecture, NULL)))
      return false;
    if (!usages[n].is_known)
      report_warning(context, kernel->site, "put nvcc on the PATH, or name it in NVCC",
                     "without nvcc, the registers and spills of '%s' were not checked against its budget",
                     kernel->name);
    ok &= is_within(context, kernel, BUDGET_REGISTERS, usages[n].registers);
    ok &= is_within(context, kernel, BUDGET_SPILLS, usages[n].spills);
  }
  return ok;
}
