// Records the planner's decisions, and follows those of a frozen plan.
//
// A cut names each value that it passes in a way that most edits leave alone: by its label and its location, as in
// flux@ccf. A value without a label goes by a hash of its formula, down to the values that have one, and without its
// constants. Where several values would have one name, flux@ccf[2/3] is the second of three.
#include "plan/parameters.h"
#include "plan/planner.h"

static const char *const IS_FROZEN = "its plan is frozen";

static uint64_t hash_text(uint64_t hash, const char *text) { return hash_bytes(hash, text, strlen(text) + 1); }

static bool has_plain_label(const struct node *node) { return node->label.text && is_identifier(node->label.text); }

static uint64_t hash_formula(struct arena *arena, const struct node *node, const uint64_t *hashes) {
  if (node->input || (node->arg_count && has_plain_label(node)))
    return hash_text(HASH_START, node->input ? node->input->name : node->label.text);
  const char *own = arena_printf(arena, "%s %s %d", op_name(node->op), node->location.on, node->half_cells);
  uint64_t hash = hash_text(HASH_START, own);
  for (int n = 0; n < node->arg_count; n++)
    hash = hash_text(hash, arena_printf(arena, "%llx", (unsigned long long)hashes[node->args[n]->id]));
  return hash;
}

// By node; NULL for one that cannot be passed.
static const char **name_passable_nodes(struct arena *arena, const struct graph *graph) {
  const int count = graph->nodes.count;
  const char **names = NEW(arena, const char *, count);
  uint64_t *hashes = NEW(arena, uint64_t, count);
  int *ordinals = NEW(arena, int, count);
  struct map namesakes = {.arena = arena}; // by name: the ordinal of the last
  for (int id = 0; id < count; id++) {
    const struct node *node = graph->nodes.items[id];
    hashes[id] = hash_formula(arena, node, hashes);
    if (!can_be_temporary(node))
      continue;
    const char *stem =
        has_plain_label(node) ? node->label.text : arena_printf(arena, "_%06x", (unsigned)(hashes[id] >> 40));
    void **last = map_at_name(&namesakes, names[id] = arena_printf(arena, "%s@%s", stem, node->location.on));
    ordinals[id] = *last ? *(int *)*last + 1 : 1;
    *last = &ordinals[id];
  }
  for (int id = 0; id < count; id++) {
    const int total = names[id] ? *(int *)map_find_name(&namesakes, names[id]) : 0;
    names[id] = total > 1 ? arena_printf(arena, "%s[%d/%d]", names[id], ordinals[id], total) : names[id];
  }
  return names;
}

void record_cut(struct splitter *splitter, const struct graph *graph, struct cut cut) {
  struct arena scratch = {0}, *arena = &splitter->context->arena;
  const char **names = name_passable_nodes(&scratch, graph);
  struct decision decision = {.is_cut = true};
  for (int n = 0; n < graph->output_count; n++)
    if (!cut.is_late[graph->outputs[n].node->id])
      PUSH(arena, &decision.writes, graph->outputs[n].name);
  for (int id = 0; id < graph->nodes.count; id++)
    if (cut.is_passed[id])
      PUSH(arena, &decision.passes, arena_printf(arena, "%s", names[id]));
  PUSH(arena, &splitter->decisions, decision);
  arena_release(&scratch);
}

static struct pin pin_of(const struct compiled *launch) {
  const struct plan *plan = &launch->plan;
  if (!launch->options.target->has_blocks)
    return shares_columns(plan) ? (struct pin){.schedule = SCHEDULE_COLUMNS}
                                : (struct pin){.along = axis_letter(serial_axis(plan))};
  return plan->recomputes && plan->pin.schedule != SCHEDULE_INLINE ? (struct pin){.schedule = SCHEDULE_INLINE}
                                                                   : plan->pin;
}

// Only the cutter leaves decisions for the launches that it ends with.
static void add_launches(struct splitter *splitter, const struct compiled *kernel) {
  for (int n = splitter->decisions.count ? 0 : launch_count(kernel); n > 0; n--)
    PUSH(&splitter->context->arena, &splitter->decisions, (struct decision){0});
}

struct decisions record_launches(struct splitter *splitter, const struct compiled *kernel) {
  add_launches(splitter, kernel);
  const struct compiled *launch = first_launch(kernel);
  for (int n = 0; n < splitter->decisions.count; n++)
    if (!splitter->decisions.items[n].is_cut)
      splitter->decisions.items[n].pin = pin_of(launch++);
  return splitter->decisions;
}

// Following a frozen plan

static bool report_misfit(struct splitter *splitter, const struct compiled *kernel, const struct decision *decision,
                          const char *reason) {
  splitter->misfit = reason;
  return report_error(splitter->context, decision->site, kernel->frozen->fix,
                      "the frozen plan of '%s' no longer fits, because %s", public_name_of(kernel), reason);
}

// Each of these three gives NULL, or why the graph cannot have the cut.

static const char *find_late(struct arena *arena, const struct graph *graph, struct strings writes, bool *is_late) {
  struct map outputs = {.arena = arena};
  for (int n = 0; n < graph->output_count; n++) {
    is_late[graph->outputs[n].node->id] = true;
    *map_at_name(&outputs, graph->outputs[n].name) = graph->outputs[n].node;
  }
  for (int n = 0; n < writes.count; n++) {
    const struct node *node = map_find_name(&outputs, writes.items[n]);
    if (!node)
      return arena_printf(arena, "there is no output '%s' to write before the cut", writes.items[n]);
    is_late[node->id] = false;
  }
  return NULL;
}

static const char *find_passed(struct arena *arena, const struct graph *graph, struct strings passes,
                               const bool *is_late, bool *is_passed) {
  const char **names = name_passable_nodes(arena, graph);
  struct map nodes = {.arena = arena};
  for (int id = 0; id < graph->nodes.count; id++)
    if (names[id] && !is_late[id])
      *map_at_name(&nodes, names[id]) = graph->nodes.items[id];
  for (int n = 0; n < passes.count; n++) {
    const struct node *node = map_find_name(&nodes, passes.items[n]);
    if (!node)
      return arena_printf(arena, "there is no value %s to pass across the cut", passes.items[n]);
    is_passed[node->id] = true;
  }
  bool *is_needed = arena_copy(arena, is_late, (size_t)graph->nodes.count * sizeof *is_late);
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    if (is_passed[id] && !is_needed[id])
      return arena_printf(arena, "nothing after the cut reads %s", names[id]);
    for (int n = 0; is_needed[id] && !is_passed[id] && n < graph->nodes.items[id]->arg_count; n++)
      is_needed[graph->nodes.items[id]->args[n]->id] = true;
  }
  return NULL;
}

static const char *check_halves(const struct graph *whole, struct graphs halves) {
  for (const struct graph *half = halves.items; half < halves.items + halves.count; half++) {
    if (!half->output_count || half->nodes.count >= whole->nodes.count)
      return "the cut leaves all the work on one side";
    for (int n = 1; n < half->output_count; n++)
      if (half->outputs[n].node->dimensions != half->outputs[0].node->dimensions)
        return "one launch would write fields whose dimensions differ";
  }
  return NULL;
}

static bool follow_cut(struct splitter *splitter, const struct compiled *kernel, const struct graph *graph,
                       struct graphs *pieces) {
  struct arena *arena = &splitter->context->arena;
  const struct decisions *frozen = &kernel->frozen->decisions;
  const int next = splitter->decisions.count;
  const struct decision decision = next < frozen->count ? frozen->items[next] : (struct decision){0};
  PUSH(arena, &splitter->decisions, decision);
  if (!decision.is_cut) {
    PUSH(arena, pieces, *graph);
    return true;
  }
  bool *is_late = NEW(arena, bool, graph->nodes.count), *is_passed = NEW(arena, bool, graph->nodes.count);
  const char *misfit = find_late(arena, graph, decision.writes, is_late);
  if (misfit || (misfit = find_passed(arena, graph, decision.passes, is_late, is_passed)))
    return report_misfit(splitter, kernel, &decision, misfit);
  const struct graphs halves = split_in_two(splitter, graph, is_passed, is_late);
  if ((misfit = check_halves(graph, halves)))
    return report_misfit(splitter, kernel, &decision, misfit);
  return follow_cut(splitter, kernel, &halves.items[0], pieces) &&
         follow_cut(splitter, kernel, &halves.items[1], pieces);
}

// Without this, the cuts of one part would be tried on another, and the reason for their misfit would mislead.
bool check_frozen_parts(struct splitter *splitter, const struct compiled *kernel, int parts) {
  const struct decisions *frozen = &kernel->frozen->decisions;
  int frozen_parts = 0;
  for (int n = 0; n < frozen->count; n++)
    frozen_parts += frozen->items[n].is_cut ? -1 : 1;
  return frozen_parts == parts || frozen_parts == frozen->count ||
         report_misfit(splitter, kernel, frozen->items,
                       arena_printf(&splitter->context->arena,
                                    "it is for a kernel of %d part%s, and materialize or dimensions now make that %d",
                                    frozen_parts, plural(frozen_parts), parts));
}

bool follow_cuts(struct splitter *splitter, struct compiled *kernel) {
  struct graphs pieces = {0};
  if (!follow_cut(splitter, kernel, &kernel->graph, &pieces))
    return false;
  if (pieces.count == 1)
    return choose_plan(splitter->context, kernel);
  kernel->split_reason = IS_FROZEN;
  return add_parts(splitter->context, kernel, pieces);
}

// Gives NULL, or why the launch does not have the plan that the pin asks for.
static const char *find_misfit(struct arena *arena, const struct compiled *launch, struct pin pin) {
  const struct pin found = pin_of(launch);
  if (!launch->options.target->has_blocks && (found.schedule != pin.schedule || found.along != pin.along))
    return arena_printf(arena, "it can only have \"%s\"", launch_text(arena, &found, launch->options.target));
  return launch->plan.refusal           ? launch->plan.refusal
         : !launch->plan.fits           ? "its buffers would not fit in shared memory"
         : spare_parameters(launch) < 0 ? "it would have more parameters than CUDA allows"
                                        : NULL;
}

// On the CPU the script's own pin still gives the length of a line.
static bool follow_pin(struct splitter *splitter, const struct compiled *kernel, const struct decision *decision,
                       struct compiled *launch) {
  struct pin *pin = &launch->options.pin;
  if (launch->options.target->has_blocks || decision->pin.schedule == SCHEDULE_COLUMNS)
    *pin = decision->pin;
  else
    pin->along = decision->pin.along;
  pin->is_frozen = true;
  if (!choose_plan(splitter->context, launch))
    return false;
  const char *misfit = find_misfit(&splitter->context->arena, launch, decision->pin);
  launch->plan.reason = launch->plan.shape_reason = IS_FROZEN;
  return !misfit || report_misfit(splitter, kernel, decision, misfit);
}

bool follow_pins(struct splitter *splitter, struct compiled *kernel) {
  const struct decisions *frozen = &kernel->frozen->decisions;
  int launches = 0;
  for (int n = 0; n < frozen->count; n++)
    launches += !frozen->items[n].is_cut;
  add_launches(splitter, kernel);
  if (splitter->decisions.count != frozen->count || launches != launch_count(kernel))
    return report_misfit(splitter, kernel, frozen->items,
                         arena_printf(&splitter->context->arena,
                                      "it is for %d launch%s, and fuse, materialize or dimensions now make that %d",
                                      launches, launches == 1 ? "" : "es", launch_count(kernel)));
  struct compiled *launch = kernel->parts.count ? kernel->parts.items : kernel;
  for (int n = 0; n < frozen->count; n++)
    if (!frozen->items[n].is_cut && !follow_pin(splitter, kernel, &frozen->items[n], launch++))
      return false;
  return true;
}
