// Turns a simplified graph into one launch or several, each with its plan and its program.
#include "graph/check.h"
#include "kernel/kernel.h"
#include "lower/passes.h"
#include "plan/parameters.h"
#include "plan/planner.h"
#include "plan/price.h"
#include "plan/split.h"

static const char *const DIMENSIONS_DIFFER = "its outputs have different dimensions";

static bool describe_part(struct context *context, const struct compiled *whole, struct graph graph,
                          struct compiled *part) {
  *part = (struct compiled){
      .name = whole->name,
      .site = whole->site,
      .options = whole->options,
      .graph = graph,
      .walls = whole->walls,
      .distribution = whole->distribution,
      .frozen = whole->frozen,
      .public_name = whole->public_name,
      .whole = whole->whole ? whole->whole : arena_copy(&context->arena, &whole->interface, sizeof whole->interface)};
  part->walls.unwritten = arena_alloc(&context->arena, (size_t)graph.output_count, sizeof *part->walls.unwritten);
  for (int n = 0; n < graph.output_count; n++) {
    const struct argument *argument = find_argument(&whole->interface, graph.outputs[n].name);
    if (argument)
      memcpy(part->walls.unwritten[n], whole->walls.unwritten[argument->output], sizeof *part->walls.unwritten);
  }
  return check_graph(context, &part->graph, whole->name, "splitting") &&
         describe_interface(context, &part->graph, &part->walls, &part->interface);
}

bool plan_part(struct context *context, const struct compiled *whole, struct graph graph, struct compiled *part) {
  return describe_part(context, whole, graph, part) && choose_plan(context, part);
}

bool add_parts(struct context *context, struct compiled *kernel, struct graphs graphs) {
  for (int n = 0; n < graphs.count; n++) {
    struct compiled part;
    if (!plan_part(context, kernel, graphs.items[n], &part))
      return false;
    PUSH(&context->arena, &kernel->parts, part);
  }
  return true;
}

static bool split_everywhere(struct splitter *splitter, struct compiled *kernel) {
  mark_indexed(&kernel->graph);
  const struct graphs marked = split_at_marks(splitter, &kernel->graph);
  kernel->split_reason = "fuse is \"none\"";
  for (int n = 0; n < marked.count; n++) {
    struct graphs graphs = split_at_stencils(splitter, &marked.items[n]);
    graphs = split_by_dimensions(splitter, graphs.count ? graphs : (struct graphs){&marked.items[n], 1, 1});
    if (graphs.count == 1 && marked.count == 1)
      return choose_plan(splitter->context, kernel);
    if (!add_parts(splitter->context, kernel, graphs))
      return false;
  }
  return true;
}

// The planner may cut each of the script's own parts further.
static bool split_where_best(struct splitter *splitter, struct compiled *kernel) {
  struct context *context = splitter->context;
  const char *why_marked =
      first_mark(&kernel->graph) ? "the script has materialize" : "it stores values that are read at other indices";
  mark_indexed(&kernel->graph);
  const struct graphs marked =
      first_mark(&kernel->graph) ? split_at_marks(splitter, &kernel->graph) : (struct graphs){&kernel->graph, 1, 1};
  const struct graphs graphs = split_by_dimensions(splitter, marked);
  if (kernel->frozen && !check_frozen_parts(splitter, kernel, max_int(graphs.count, 1)))
    return false;
  if (graphs.count < 2)
    return choose_cuts(splitter, kernel);
  const char *reason = kernel->split_reason = marked.count > 1 ? why_marked : DIMENSIONS_DIFFER;
  for (int n = 0; n < graphs.count; n++) {
    struct compiled part;
    if (!describe_part(context, kernel, graphs.items[n], &part) || !choose_cuts(splitter, &part))
      return false;
    for (int launch = 0; launch < launch_count(&part); launch++)
      PUSH(&context->arena, &kernel->parts, first_launch(&part)[launch]);
    if (part.parts.count)
      kernel->split_reason = arena_printf(&context->arena, "%s, and the planner cuts further", reason);
  }
  return true;
}

static bool keep_whole(struct splitter *splitter, struct compiled *kernel) {
  const struct site *mark = first_mark(&kernel->graph);
  if (mark)
    report_warning(splitter->context, mark, "use fuse = \"auto\", or remove it",
                   "materialize is ignored, because '%s' has fuse = \"all\"", public_name_of(kernel));
  const struct graphs graphs = split_by_dimensions(splitter, (struct graphs){&kernel->graph, 1, 1});
  kernel->split_reason = DIMENSIONS_DIFFER;
  return graphs.count > 1 ? add_parts(splitter->context, kernel, graphs) : choose_plan(splitter->context, kernel);
}

static bool pin_launches(struct context *context, struct compiled *kernel) {
  const int count = kernel->options.launch_pins.count;
  if (!count || !kernel->options.target->has_blocks)
    return true;
  if (count != kernel->parts.count) {
    report_warning(context, kernel->site, "remove the option, or pin what tendril bench --tune finds",
                   "the schedule option is for %d launches, but '%s' has %d; the planner chooses instead", count,
                   public_name_of(kernel), launch_count(kernel));
    return true;
  }
  for (int n = 0; n < count; n++) {
    struct compiled *part = &kernel->parts.items[n];
    const struct rivals rivals = part->rivals; // which tuning goes on from
    part->options.pin = kernel->options.launch_pins.items[n];
    if (!choose_plan(context, part))
      return false;
    part->rivals = rivals;
  }
  return true;
}

static bool finish_launch(struct context *context, struct compiled *launch) {
  struct arena *arena = &context->arena;
  if (!launch->plan.fits)
    return report_error(context, launch->site, "leave it to the planner, with fuse = \"auto\"",
                        "the stencils of '%s' are too wide or too many for shared memory", launch->name);
  if (spare_parameters(launch) < 0)
    return report_error(context, launch->site,
                        launch->options.debug ? "split the work between several kernels, or leave out debug, with "
                                                "which a field takes up to three times the room"
                                              : "split the work between several kernels",
                        "the %d arguments of '%s' do not fit in the %d bytes that CUDA allows a launch's parameters",
                        launch->interface.arguments.count, public_name_of(launch),
                        launch->options.target->parameter_bytes);
  if (launch->plan.refusal)
    report_warning(context, launch->site, "remove the option, or pin what tendril bench --tune finds",
                   "'%s' cannot have the schedule \"%s\", because %s; the planner chooses instead", launch->name,
                   pin_text(arena, &launch->options.pin), launch->plan.refusal);
  const char *fault = plan_fault(&launch->plan);
  if (fault)
    return report_bug(context, "the plan of '%s' is unsound: %s", launch->name, fault);
  keep_workload(arena, launch);
  fault = lower_launch(arena, launch, spare_parameters(launch));
  return !fault || report_bug(context, "the lowering of '%s' is unsound: %s", launch->name, fault);
}

bool plan_launches(struct context *context, struct compiled *kernel) {
  struct arena *arena = &context->arena;
  struct splitter splitter = {context, &kernel->interface, .names.arena = arena, .counters.arena = arena};
  if (kernel->options.distributed)
    kernel->distribution = plan_distribution(arena, &kernel->graph, &kernel->walls, &kernel->interface);
  const enum fuse fuse = kernel->options.fuse;
  if (!(fuse == FUSE_NONE  ? split_everywhere
        : fuse == FUSE_ALL ? keep_whole
                           : split_where_best)(&splitter, kernel) ||
      !grow_parts(context, kernel) ||
      !(kernel->frozen ? follow_pins(&splitter, kernel) : pin_launches(context, kernel))) {
    kernel->misfit = splitter.misfit;
    return false;
  }
  kernel->decisions = record_launches(&splitter, kernel);
  for (int n = 0; n < kernel->parts.count; n++) {
    struct compiled *part = &kernel->parts.items[n];
    if (!finish_launch(context, part))
      return false;
    part->whole_name = kernel->name;
    part->public_name = public_name_of(kernel);
    part->name = arena_printf(arena, "%s_part%d", kernel->name, n + 1);
  }
  list_temporaries(arena, kernel);
  return kernel->parts.count || finish_launch(context, kernel);
}
