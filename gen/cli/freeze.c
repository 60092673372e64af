// tendril freeze: writes the planner's present plans to the file that later commands follow.
#include "base/files.h"
#include "cli/cli.h"
#include "cli/facts.h"

static void freeze_kernel(struct text *report, struct plans_file *file, const struct compiled *kernel,
                          const char *build) {
  const struct plans_entry *entry = find_entry(file, kernel->name, build);
  const char *old = entry ? entry->text : NULL;
  set_entry(report->arena, file, kernel, build);
  const bool is_same = old == find_entry(file, kernel->name, build)->text;
  text_printf(report, "%s: %s %s\n", kernel->name,
              !old      ? "frozen as"
              : is_same ? "stays"
                        : "changes to",
              join_pins(report->arena, list_launches(report->arena, kernel)));
}

// The script may have other kernels with other settings, so only the plans for this build can be known to be stale.
static void drop_stale(struct text *report, struct plans_file *file, const struct map *frozen, const char *build) {
  int kept = 0;
  for (int n = 0; n < file->entries.count; n++) {
    const struct plans_entry entry = file->entries.items[n];
    if (equal(entry.build, build) && !map_find_name(frozen, entry.kernel))
      text_printf(report, "%s: removed, since the script has no such kernel\n", entry.kernel);
    else
      file->entries.items[kept++] = entry;
  }
  file->entries.count = kept;
}

bool command_freeze(struct context *context, const struct invocation *invocation,
                    const struct compilation *compilation) {
  struct arena *arena = &context->arena;
  const struct script_request *request = &invocation->request;
  const char *path = plans_path(arena, request);
  struct plans_file file;
  if (!path) {
    context->is_bad_usage = true;
    return report_error(context, NULL, "name a file, or leave the flag out", "freeze cannot take --plans none");
  }
  if (!read_plans(context, path, &file))
    return false;
  struct text report = {.arena = arena};
  struct map frozen = {.arena = arena};
  struct options plain = DEFAULT_OPTIONS;
  for (int n = 0; n < compilation->kernels.count; n++) {
    const struct compiled *kernel = &compilation->kernels.items[n];
    const char *build = build_of(arena, request, &compilation->script, &kernel->options);
    plain.target = kernel->options.target;
    for (const struct compiled *own = kernel; own; own = own->checker) {
      freeze_kernel(&report, &file, own, build);
      *map_at_name(&frozen, own->name) = &frozen;
    }
  }
  if (!invocation->kernel)
    drop_stale(&report, &file, &frozen, build_of(arena, request, &compilation->script, &plain));
  const struct file fresh = text_file(path, plans_text(arena, &file));
  return write_files(context, &fresh, 1) && fputs(report.bytes, invocation->out) >= 0;
}

void warn_of_unfrozen(struct context *context, const struct compilation *compilation) {
  struct arena *arena = &context->arena;
  for (int n = 0; n < compilation->kernels.count && compilation->plans.exists; n++) {
    const struct compiled *kernel = &compilation->kernels.items[n];
    if (!kernel->frozen || (kernel->checker && !kernel->checker->frozen))
      report_warning(
          context, kernel->site,
          arena_printf(arena, "to freeze it, run: %s", freeze_command(arena, &compilation->request, kernel->name)),
          "%s has no plan of '%s' for %s, so the planner chooses one", compilation->plans.path,
          kernel->frozen ? kernel->checker->name : kernel->name,
          build_of(arena, &compilation->request, &compilation->script, &kernel->unplanned->options));
  }
}
