#include "kernel/c_names.h"

#include "kernel/identifiers.h"

static void warn_if_renamed(struct context *context, const struct site *site, const char *name, const char *in_c) {
  if (!equal(name, in_c))
    report_warning(context, site, "choose another name, or use that spelling in the host",
                   "C or CUDA has taken the name '%s', so generated code spells it %s", name, in_c);
}

// Each kernel, and each of its launches, declares several names at file scope. Reports an error if two would declare
// the same one.
static bool claim_identifiers(struct context *context, const struct compiled *kernel, const char *name,
                              struct map *owners) {
  static const char *const suffixes[] = {"_args",   "_info",    "_kernel",     "_params",       "_tile",
                                         "_launch", "_borders", "_reductions", "_distribution", "_fields",
                                         "_parts",  "_halo_x",  "_halo_y",     "_halo_z",       "_causes"};
  struct arena *arena = &context->arena;
  for (int n = 0; n <= COUNT_OF(suffixes); n++) {
    const char *identifier = n ? arena_printf(arena, "%s%s", name, suffixes[n - 1]) : function_identifier(arena, name);
    void **owner = map_at_name(owners, identifier);
    if (*owner)
      return report_error(context, kernel->site, "rename one of them",
                          "the kernels '%s' and '%s' would both declare %s", (char *)*owner, kernel->name, identifier);
    *owner = (void *)kernel->name;
  }
  return true;
}

static bool claim_with_parts(struct context *context, const struct compiled *kernel, const struct compiled *own,
                             struct map *owners) {
  bool ok = claim_identifiers(context, kernel, own->name, owners);
  if (own->checker)
    return ok && claim_with_parts(context, kernel, own->checker, owners) &&
           claim_with_parts(context, kernel, own->runner, owners);
  for (int n = 0; n < own->parts.count && ok; n++)
    ok = claim_identifiers(context, kernel, own->parts.items[n].name, owners);
  return ok;
}

// In C++ a member named int32_t hides that type from the other members of its struct.
static bool check_type_names(struct context *context, const struct compiled *kernel) {
  for (int n = 0; n < kernel->interface.arguments.count && kernel->options.target->language != LANGUAGE_C; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const char *type = element_type_name(element_type(argument->format.type, false));
    const bool keeps_spelling = equal(member_identifier(&context->arena, type), type); // a keyword does not
    if (keeps_spelling && find_argument(&kernel->interface, type))
      return report_error(context, kernel->site, "choose another name",
                          "the argument '%s' has the name of the type in which '%s' is stored", type, argument->name);
  }
  return true;
}

bool check_c_names(struct context *context, const struct compiled *kernel, struct map *owners) {
  struct arena *arena = &context->arena;
  warn_if_renamed(context, kernel->site, kernel->name, function_identifier(arena, kernel->name));
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const char *name = kernel->interface.arguments.items[n].name;
    warn_if_renamed(context, kernel->site, name, member_identifier(arena, name));
  }
  if (starts_with(kernel->name, "td_") || starts_with(kernel->name, "TD_") || equal(kernel->name, "td"))
    return report_error(context, kernel->site, "choose another name",
                        "the kernel '%s' has the prefix of tendril's own runtime", kernel->name);
  return check_type_names(context, kernel) && claim_with_parts(context, kernel, kernel, owners);
}
