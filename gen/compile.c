#include "compile.h"

#include "base/files.h"
#include "graph/branches.h"
#include "graph/check.h"
#include "graph/extract.h"
#include "graph/heights.h"
#include "graph/mirror.h"
#include "graph/powers.h"
#include "graph/ties.h"
#include "kernel/c_names.h"
#include "kernel/halos.h"
#include "plan/planner.h"

static bool check_portable(struct context *context, const struct graph *graph) {
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (is_pointwise(node->op) && op_portability(node->op) == NOT_PORTABLE)
      return report_error(context, node->site,
                          "compute it beforehand, and pass it in as a field; sqrt, cbrt, ^, exp, expm1, log, log10, "
                          "log1p, sinh, cosh, tanh, atan, atan2 and hypot are reproducible",
                          "%s does not give the same bits on every device, so a reproducible kernel cannot use it",
                          op_table[node->op].name);
  }
  return true;
}

// The plan of that name for the kernel's build, or NULL.
static const struct frozen_plan *find_frozen(struct arena *arena, const struct compilation *compilation,
                                             const struct compiled *kernel, const char *name) {
  const struct script_request *request = &compilation->request;
  const struct plans_entry *entry =
      find_entry(&compilation->plans, name, build_of(arena, request, &compilation->script, &kernel->options));
  if (!entry)
    return NULL;
  const struct frozen_plan plan = {entry->decisions,
                                   arena_printf(arena, "edit this line, or let the planner choose again with: %s",
                                                freeze_command(arena, request, kernel->name))};
  return arena_copy(arena, &plan, sizeof plan);
}

// Plans a kernel with the option `debug`. It becomes two kernels: a checker, which looks for faults, and a runner,
// which does the real work.
static bool plan_checked(struct context *context, const struct compilation *compilation, struct compiled *kernel) {
  struct arena *arena = &context->arena;
  struct compiled *runner = arena_copy(arena, kernel, sizeof *kernel), *checker = NEW(arena, struct compiled, 1);
  struct causes causes = {0};
  *checker = (struct compiled){.name = arena_printf(arena, "%s_checker", kernel->name),
                               .site = kernel->site,
                               .options = kernel->options,
                               .walls = kernel->walls};
  const struct argument *heights = find_argument(&kernel->interface, HEIGHTS_NAME);
  checker->written = checker->graph =
      trace_causes(arena, &kernel->graph, heights ? heights->halo : NULL, &checker->walls, &causes);
  checker->frozen = find_frozen(arena, compilation, kernel, checker->name);
  checker->options.is_checker = true;
  checker->options.fuse = FUSE_AUTO;
  checker->options.pin = (struct pin){0};
  checker->options.launch_pins.count = 0;
  runner->name = arena_printf(arena, "%s_runner", kernel->name);
  runner->public_name = checker->public_name = kernel->name;
  if (!check_graph(context, &checker->graph, kernel->name, "tracing causes") || !plan_launches(context, runner) ||
      !describe_interface(context, &checker->graph, &checker->walls, &checker->interface) ||
      !plan_launches(context, checker))
    return false;
  *kernel = *runner;
  kernel->name = runner->public_name;
  kernel->public_name = NULL;
  kernel->runner = runner, kernel->checker = checker, kernel->causes = causes;
  return true;
}

// Builds `written`, the graph that defines what the kernel means. The reference interpreter runs this graph.
static bool find_written(struct context *context, const struct script *script, const struct kernel *declared,
                         struct compiled *kernel) {
  const struct options *options = &kernel->options;
  struct graph empty = {.is_single = options->arithmetic.single,
                        .is_reproducible = options->arithmetic.reproducible,
                        .heights_vary = options->heights_vary,
                        .dimensions = script->dimensions.items,
                        .divides_fast = divides_fast(options->arithmetic)};
  memcpy(empty.periodic, options->periodic, sizeof empty.periodic);
  memcpy(empty.has_halo, options->has_halo, sizeof empty.has_halo);

  const int errors = context->errors;
  struct graph *graph = &kernel->written;
  *graph = graph_extract(context, declared->outputs, declared->output_count, &empty);
  if (context->errors > errors || !check_graph(context, graph, kernel->name, "extraction"))
    return false;
  if (options->heights_vary &&
      (!localise_heights(context, graph) || !check_graph(context, graph, kernel->name, "localising heights")))
    return false;
  if (!has_fast_powers(options->arithmetic))
    return true;
  *graph = expand_powers(&context->arena, graph);
  return check_graph(context, graph, kernel->name, "expanding powers");
}

static bool check_layout(struct context *context, const struct script *script, const struct compiled *kernel) {
  struct strings known = {0};
  for (int n = 0; n < script->dimensions.count; n++)
    PUSH(&context->arena, &known, script->dimensions.items[n]->name);
  for (int n = 0; n < kernel->options.order.count; n++) {
    const char *name = kernel->options.order.items[n];
    if (!has_word("x y z", name) && !has_string(known, name))
      return report_error(context, kernel->site,
                          did_you_mean(&context->arena, name, known, "declare it with dimension()"),
                          "the layout lists '%s', but the script has no such dimension", name);
  }
  return true;
}

static bool check_kept_axes(struct context *context, const struct kernel *declared) {
  for (const struct output *output = declared->outputs; output < declared->outputs + declared->output_count; output++)
    if (declared->options.distributed && (output->kept & ~(1U << AXIS_Z)))
      return report_error(context, output->site, "make what is summed an output, and add it up in the host",
                          "the sum '%s' keeps x or y, which a distributed kernel cannot", output->name);
  return true;
}

// An output that is updated in place keeps its input's format, also in a launch that only writes it.
static void inherit_formats(struct compiled *kernel) {
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    if (argument->role == TD_IN_PLACE)
      kernel->graph.outputs[argument->output].format = argument->format;
  }
}

static bool compile_kernel(struct context *context, const struct script *script, const struct kernel *declared,
                           struct compiled *kernel) {
  *kernel = (struct compiled){.name = declared->name,
                              .site = declared->site,
                              .options = declared->options,
                              .set = declared->set,
                              .role = declared->role};
  const struct options *options = &kernel->options;
  if (!check_layout(context, script, kernel) || !check_kept_axes(context, declared) ||
      !find_written(context, script, declared, kernel) || !check_walls(context, &kernel->written, &kernel->walls))
    return false;

  kernel->graph = simplify(context, &kernel->written, &kernel->walls, options->arithmetic);
  kernel->graph.used_dimensions = kernel->written.used_dimensions = find_used_dimensions(&kernel->graph);
  if (!check_graph(context, &kernel->graph, kernel->name, "simplifying"))
    return false;
  kernel->graph = round_before_ties(&context->arena, &kernel->graph);
  kernel->graph = fill_branches(&context->arena, &kernel->graph);
  if (options->is_top_down)
    mirror_levels(&context->arena, &kernel->graph, &kernel->walls);
  if (!check_graph(context, &kernel->graph, kernel->name, "filling branches and mirroring") ||
      (options->arithmetic.reproducible && !check_portable(context, &kernel->graph)) ||
      !describe_interface(context, &kernel->graph, &kernel->walls, &kernel->interface))
    return false;
  inherit_formats(kernel);
  return check_sizes(context, &kernel->graph, &kernel->interface) && check_halos(context, &kernel->graph);
}

bool plan_kernels(struct context *context, struct compilation *compilation) {
  struct map owners = {.arena = &context->arena};
  for (int n = 0; n < compilation->kernels.count; n++) {
    struct compiled *kernel = &compilation->kernels.items[n];
    kernel->unplanned = arena_copy(&context->arena, kernel, sizeof *kernel);
    kernel->frozen = find_frozen(&context->arena, compilation, kernel, kernel->name);
    if (!(kernel->options.debug ? plan_checked(context, compilation, kernel) : plan_launches(context, kernel)) ||
        !check_c_names(context, kernel, &owners))
      return false;
  }
  return true;
}

static bool report_no_such_kernel(struct context *context, const struct compilation *compilation, const char *name) {
  struct text known = {.arena = &context->arena};
  bool exists = !name;
  for (int n = 0; n < compilation->script.kernels.count; n++) {
    text_add_item(&known, ", ", compilation->script.kernels.items[n].name);
    exists = exists || equal(compilation->script.kernels.items[n].name, name);
  }
  if (exists)
    return report_failure(context, "%s has no derivatives to verify", name ? name : compilation->file_name);
  return report_error(context, NULL, arena_printf(&context->arena, "choose one of: %s", text_string(&known)),
                      "%s has no kernel '%s'", compilation->file_name, name);
}

static bool is_wanted(const struct script_request *request, const struct kernel *kernel) {
  if (!request->wants_sets)
    return !request->only || equal(kernel->name, request->only);
  bool is_named = !request->only;
  for (enum set_role role = ROLE_VALUE; kernel->set && request->only && role < ROLE_COUNT; role++)
    is_named |= equal(kernel->set->kernels[role], request->only);
  return kernel->set && is_named;
}

// The file of plans joins the script's files and its digest, so that builds and caches notice when it changes.
static bool load_plans(struct context *context, struct compilation *compilation) {
  struct arena *arena = &context->arena;
  const struct script_request *request = &compilation->request;
  struct plans_file *plans = &compilation->plans;
  if (!read_plans(context, request->plans_afresh ? NULL : plans_path(arena, request), plans))
    return false;
  if (!plans->exists)
    return !plans->path || !request->plans ||
           report_error(context, NULL, "write it with tendril freeze", "there is no file of plans %s", plans->path);
  const char *text = plans_text(arena, plans);
  PUSH(arena, &compilation->script.files, plans->path);
  compilation->script.digest = hash_bytes(compilation->script.digest, text, strlen(text));
  return true;
}

bool compile_script(struct context *context, const struct script_request *request, const char *only,
                    struct compilation *compilation) {
  const char *file_name = path_name(request->path);
  *compilation =
      (struct compilation){.file_name = file_name, .stem = without_ending(&context->arena, file_name, ".lua")};
  compilation->request = *request;
  compilation->request.only = only;
  if (!script_run(context, &compilation->request, &compilation->script) || !load_plans(context, compilation))
    return false;
  for (int n = 0; n < compilation->script.kernels.count; n++) {
    const struct kernel *declared = &compilation->script.kernels.items[n];
    if (!is_wanted(&compilation->request, declared))
      continue;
    struct compiled kernel;
    if (!compile_kernel(context, &compilation->script, declared, &kernel))
      return false;
    PUSH(&context->arena, &compilation->kernels, kernel);
  }
  if (compilation->kernels.count == 0)
    return report_no_such_kernel(context, compilation, only);
  compilation->quote =
      quote_script(&context->arena, &compilation->script, compilation->kernels.items, compilation->kernels.count);
  return request->defers_plans || plan_kernels(context, compilation);
}
