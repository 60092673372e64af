// Chooses and checks the names in the Fortran module. Fortran ignores case and allows 63 characters. It reserves no
// words, and the module calls no intrinsic, so a name can only clash with another of the script's names, or with one
// that the module declares or imports.
#include "emit/fortran.h"

enum { LONGEST_NAME = 63, LONGEST_SUFFIX = 8 };

static const char imported[] = "c_double c_float iso_c_binding td_arguments td_field td_grid td_kernel "
                               "td_kernel_function td_stream tendril";

// A module imports these names only if an argument has dimensions or a type, or if a kernel uses Fortran 2018.
static const char also_imported[] = "c_int8_t c_int32_t td_add_any td_array td_c_misplaces";

static const char *folded(struct arena *arena, const char *name) {
  char *lower = arena_string(arena, name, strlen(name));
  for (char *c = lower; *c; c++)
    *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
  return lower;
}

// A scope maps each name in lower case to its owner: the user's name that it came from.
static const char *owner_of(const struct map *scope, const char *name) {
  return map_find_name(scope, folded(scope->arena, name));
}

static void claim(struct map *scope, const char *name, const char *owner) {
  *map_at_name(scope, folded(scope->arena, name)) = (void *)owner;
}

// Returns the wanted name, with a suffix if either scope has it already, and adds the result to the first scope.
static const char *claim_free(struct map *scope, const struct map *other, const char *wanted) {
  const char *name = wanted;
  for (int n = 1; owner_of(scope, name) || owner_of(other, name); n++)
    name = n == 1 ? arena_printf(scope->arena, "%.*s_", LONGEST_NAME - 1, wanted)
                  : arena_printf(scope->arena, "%.*s_%d", LONGEST_NAME - LONGEST_SUFFIX, wanted, n);
  claim(scope, name, name);
  return name;
}

static bool name_module(struct context *context, const struct compilation *compilation, struct fortran_module *module) {
  struct arena *arena = &context->arena;
  char *stem = arena_string(arena, compilation->stem, strlen(compilation->stem));
  if (strlen(stem) > LONGEST_NAME - LONGEST_SUFFIX)
    return report_error(context, compilation->kernels.items[0].site, "rename the script",
                        "the name of the script is longer than the %d characters that its Fortran module allows",
                        LONGEST_NAME - LONGEST_SUFFIX);
  for (char *c = stem; *c; c++)
    if (!is_word_character(*c))
      *c = '_';
  const bool starts_with_letter = stem[0] && !strchr("0123456789_", stem[0]);
  module->name = starts_with_letter ? arena_printf(arena, "%s_kernels", stem) : arena_printf(arena, "kernels_%s", stem);
  return true;
}

static bool check_name(struct context *context, const struct fortran_module *module, const struct site *site,
                       const char *name, int longest) {
  const char *lower = folded(&context->arena, name);
  if ((int)strlen(name) > longest)
    return report_error(context, site, "use a shorter one", "the name '%s' is longer than the %d characters that %s",
                        name, longest, longest < LONGEST_NAME ? "a kernel may have in Fortran" : "Fortran allows");
  if (has_word(imported, lower) || ((module->has_formats || module->takes_any) && has_word(also_imported, lower)) ||
      equal(lower, folded(&context->arena, module->name)))
    return report_error(context, site, "choose another name", "the Fortran module needs the name '%s' for itself",
                        name);
  return true;
}

static bool claim_public_names(struct context *context, const struct fortran_module *module,
                               const struct compiled *kernel, struct map *scope) {
  static const char *const suffixes[] = {"", "_info", "_halo_x", "_halo_y", "_halo_z"};
  if (!check_name(context, module, kernel->site, kernel->name, LONGEST_NAME - LONGEST_SUFFIX))
    return false;
  for (int n = 0; n < COUNT_OF(suffixes); n++) {
    const char *name = arena_printf(&context->arena, "%s%s", kernel->name, suffixes[n]), *owner = owner_of(scope, name);
    if (owner)
      return report_error(context, kernel->site, "rename one of them",
                          "Fortran ignores case, so the kernels '%s' and '%s' would both declare %s", owner,
                          kernel->name, name);
    claim(scope, name, kernel->name);
  }
  return true;
}

static const struct site *site_of_argument(const struct compiled *kernel, const struct argument *argument) {
  if (is_written(argument))
    return kernel->graph.outputs[argument->output].site;
  for (int id = 0; id < kernel->graph.nodes.count; id++) {
    const struct input *input = kernel->graph.nodes.items[id]->input;
    if (input && input->site && equal(input->name, argument->name))
      return input->site;
  }
  return kernel->site;
}

static bool claim_arguments(struct context *context, const struct fortran_module *module,
                            const struct fortran_kernel *names, struct map *scope) {
  const struct compiled *kernel = names->kernel;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const struct site *site = site_of_argument(kernel, argument);
    const char *name = argument->name, *owner = owner_of(scope, name);
    if (!check_name(context, module, site, name, LONGEST_NAME))
      return false;
    if (equal(folded(scope->arena, name), folded(scope->arena, names->info)))
      return report_error(context, site, "choose another name",
                          "in Fortran, '%s' is the description of the kernel '%s'", name, kernel->name);
    if (owner)
      return report_error(context, site, "rename one of them",
                          "Fortran ignores case, so '%s' and '%s' would be one argument of the kernel '%s'", owner,
                          name, kernel->name);
    claim(scope, name, name);
  }
  return true;
}

static bool has_formats(const struct compiled *kernel) {
  bool has_one = false;
  for (int n = 0; n < kernel->interface.arguments.count; n++)
    has_one |= kernel->interface.arguments.items[n].format.rank || kernel->interface.arguments.items[n].format.type;
  return has_one;
}

static bool takes_any(const struct fortran_module *module, const struct compiled *kernel) {
  return kernel->options.fortran == FORTRAN_AUTO ? module->has_formats : kernel->options.fortran == FORTRAN_2018;
}

static bool name_kernel(struct context *context, struct fortran_module *module, const struct compiled *kernel,
                        struct map *in_module) {
  static const char *const suffixes[CALLING_COUNT] = {"arrays", "slices", "fields", "any"};
  struct arena *arena = &context->arena;
  struct fortran_kernel names = {
      .kernel = kernel, .takes_any = takes_any(module, kernel), .info = arena_printf(arena, "%s_info", kernel->name)};
  struct map local = {.arena = arena};
  if (!claim_arguments(context, module, &names, &local))
    return false;
  names.in_c = claim_free(in_module, &local, arena_printf(arena, "%s_in_c", kernel->name));
  for (enum calling form = 0; form < CALLING_COUNT; form++)
    names.specifics[form] = claim_free(in_module, &local, arena_printf(arena, "%s_%s", kernel->name, suffixes[form]));
  names.grid = claim_free(&local, &local, "grid");
  names.stream = claim_free(&local, &local, "stream");
  names.args = claim_free(&local, &local, "args");
  names.status = claim_free(&local, &local, "status");
  PUSH(arena, &module->kernels, names);
  return true;
}

bool name_fortran(struct context *context, const struct compilation *compilation, struct fortran_module *module) {
  *module = (struct fortran_module){0};
  struct map scope = {.arena = &context->arena};
  for (int n = 0; n < compilation->kernels.count; n++)
    module->has_formats |= has_formats(&compilation->kernels.items[n]);
  for (int n = 0; n < compilation->kernels.count; n++)
    module->takes_any |= takes_any(module, &compilation->kernels.items[n]);
  bool ok = name_module(context, compilation, module);
  for (int n = 0; ok && n < compilation->kernels.count; n++)
    ok = claim_public_names(context, module, &compilation->kernels.items[n], &scope);
  for (int n = 0; ok && n < compilation->kernels.count; n++)
    ok = name_kernel(context, module, &compilation->kernels.items[n], &scope);
  return ok;
}
