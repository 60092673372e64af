// Assigns a graph's scans and loops to the passes of a sweep in which one thread has a whole column.
//
// Passes go up and down in turn. A scan runs in the first pass that has its direction and in which its operands are
// known. The nodes that feed the scan, or follow from it, run in that pass too. The last level of a scanned value is
// known only after the pass. A value that a later pass needs is kept in scratch, unless it is cheap to compute again
// from the inputs. A loop over whole columns runs between two passes, and its body has passes of its own.
//
// The graph must have walls along z, and its sums and solves must have been rewritten as scans.
#include "plan/planner.h"

enum { MOST_STAGES = 64, LEVELS = MAX_SCOPE_DEPTH + 1 };

// When a node can be computed. A level here is a depth of nesting: level 0 is the kernel itself, and level n is the
// body of a scope of depth n - 1. A time is the number of a pass among those of one level.
struct timing {
  int time[LEVELS];                // by level: the first pass in which the node can be computed
  const struct node *loop[LEVELS]; // by level: the scan or the loop whose body that level is
  bool is_streamed;                // it comes from a scan or a loop, so only a pass can compute its column
};

// The passes of the kernel, or of the body of one loop over whole columns.
struct body {
  int last_time;
  bool has_direction, is_odd_upward;
  int *stages; // by time: the index of that pass among the plan's stages
};

struct dealer {
  struct arena *arena, *scratch;
  const struct compiled *kernel;
  struct plan *plan;
  const struct node **groups;
  struct timing *timings; // by node
  struct body *bodies;    // the kernel's body is first, and a loop's is at its node's id plus 1
  uint64_t *wanted;       // by node: a bit for each stage that reads the node
};

static bool is_column_loop(const struct node *node) { return node->op == OP_LOOP && node->needs_column; }

bool is_loop_column(const struct node *node, const struct node *const *groups) {
  const struct node *group = node->op == OP_RESULT ? node->args[0] : node->op == OP_STATE ? groups[node->id] : NULL;
  return group && is_column_loop(group) && node->location.on[AXIS_Z] != '-';
}

int stage_of(const struct plan *plan, const struct node *loop, enum stage_kind kind) {
  int stage = 0;
  while (plan->stages.items[stage].loop != loop || plan->stages.items[stage].kind != kind)
    stage++;
  return stage;
}

static int level_of(const struct node *node) { return node->scope ? node->scope->depth + 1 : 0; }

// Whether the node belongs to a scan or to a loop at one point. Such a node runs in the same pass as that scan or loop.
static bool is_inner(const struct dealer *dealer, const struct node *node) {
  return node->scope && !is_column_loop(dealer->timings[node->id].loop[level_of(node)]);
}

static struct body *body_at(const struct dealer *dealer, const struct node *node, int level) {
  return &dealer->bodies[level ? dealer->timings[node->id].loop[level]->id + 1 : 0];
}

static enum side start_of(const struct body *body, int time) {
  return time % 2 == body->is_odd_upward ? SIDE_LOW : SIDE_HIGH;
}

static bool is_taken_in_passing(const struct dealer *dealer, const struct node *node) {
  return node->op == OP_END && dealer->timings[node->args[0]->id].is_streamed;
}

static void time_node(struct dealer *dealer, const struct node *node) {
  struct timing *own = &dealer->timings[node->id];
  for (int n = 0; n < node->arg_count; n++) {
    const struct timing *of_arg = &dealer->timings[node->args[n]->id];
    own->is_streamed |= of_arg->is_streamed;
    for (int level = 0; level < LEVELS; level++) {
      const bool is_within = !level || (node->carried >> (level - 1) & 1);
      own->time[level] = is_within ? max_int(own->time[level], of_arg->time[level]) : 0;
      own->loop[level] = is_within && of_arg->loop[level] ? of_arg->loop[level] : own->loop[level];
    }
  }
  if (node->op == OP_STATE)
    own->loop[node->own->depth + 1] = dealer->groups[node->id];
  own->is_streamed |= node->op == OP_SCAN || is_loop_column(node, dealer->groups);
  own->is_streamed &= varies_along(dealer->plan, node, AXIS_Z);
  if (is_inner(dealer, node))
    return;
  struct body *body = body_at(dealer, node, level_of(node));
  int *time = &own->time[level_of(node)];
  if (node->op == OP_SCAN && !body->has_direction) {
    body->has_direction = true;
    body->is_odd_upward = (node->side == SIDE_LOW) == *time % 2;
  }
  *time += node->op == OP_SCAN     ? start_of(body, *time) != node->side
           : node->op == OP_RESULT ? is_column_loop(node->args[0])
                                   : is_taken_in_passing(dealer, node);
  body->last_time = max_int(body->last_time, *time);
}

static void add_stage(struct dealer *dealer, struct stage stage) { PUSH(dealer->arena, &dealer->plan->stages, stage); }

static void add_stages(struct dealer *dealer, struct body *body) {
  const struct graph *graph = &dealer->plan->graph;
  body->stages = NEW(dealer->scratch, int, body->last_time + 1);
  add_stage(dealer, (struct stage){.kind = STAGE_ONCE});
  for (int time = 0; time <= body->last_time && dealer->plan->stages.count <= MOST_STAGES; time++) {
    body->stages[time] = dealer->plan->stages.count;
    add_stage(dealer, (struct stage){.kind = STAGE_PASS, .start = start_of(body, time)});
    add_stage(dealer, (struct stage){.kind = STAGE_ONCE});
    for (int id = 0; id < graph->nodes.count && dealer->plan->stages.count <= MOST_STAGES; id++) {
      const struct node *loop = graph->nodes.items[id];
      if (!is_column_loop(loop) || body_at(dealer, loop, level_of(loop)) != body ||
          dealer->timings[id].time[level_of(loop)] != time)
        continue;
      add_stage(dealer, (struct stage){.kind = STAGE_OPEN, .loop = loop});
      add_stages(dealer, &dealer->bodies[id + 1]);
      add_stage(dealer, (struct stage){.kind = STAGE_CLOSE, .loop = loop});
      add_stage(dealer, (struct stage){.kind = STAGE_ONCE});
    }
  }
}

// The stage of the first pass that can compute the node.
static int first_pass(const struct dealer *dealer, const struct node *node) {
  return body_at(dealer, node, level_of(node))->stages[dealer->timings[node->id].time[level_of(node)]];
}

static void add_root(struct dealer *dealer, const struct node *node, int stage) {
  dealer->wanted[node->id] |= UINT64_C(1) << stage;
  PUSH(dealer->arena, &dealer->plan->stages.items[stage].roots, node);
}

// The host may pass one array as both an output and an input. An output that could overwrite an input in that way is
// not stored until the last pass.
static bool may_overwrite_input(const struct interface *interface, const struct output *output) {
  for (int n = 0; n < interface->arguments.count; n++) {
    const struct argument *argument = &interface->arguments.items[n];
    if (argument->role == TD_IN_PLACE
            ? equal(argument->name, output->name)
            : argument->role == TD_POINT_INPUT && same_location(argument->location, output_location(output)))
      return true;
  }
  return false;
}

// The pass after a scan is empty if only the scan's end is left to use, and no output need wait for that pass. But a
// field that is updated in place may be read at an end until then.
static int last_reading_pass(const struct dealer *dealer) {
  const struct body *kernels = &dealer->bodies[0];
  const struct interface *interface = &dealer->kernel->interface;
  int time = 0;
  for (int n = 0; n < interface->arguments.count; n++)
    time = interface->arguments.items[n].role == TD_IN_PLACE ? kernels->last_time : time;
  for (int id = 0; id < dealer->plan->graph.nodes.count; id++) {
    const struct node *node = dealer->plan->graph.nodes.items[id];
    if (node->location.on[AXIS_Z] != '-' || is_column_loop(node))
      time = max_int(time, dealer->timings[id].time[0] + is_column_loop(node));
  }
  return kernels->stages[min_int(time, kernels->last_time)];
}

static void place_stores(struct dealer *dealer) {
  struct plan *plan = dealer->plan;
  const int last_pass = last_reading_pass(dealer);
  for (int n = 0; n < plan->graph.output_count; n++) {
    const struct output *output = &plan->graph.outputs[n];
    plan->store_stage[n] = output->node->location.on[AXIS_Z] == '-' ? plan->stages.count - 1
                           : !plan->is_staged && may_overwrite_input(&dealer->kernel->interface, output)
                               ? last_pass
                               : first_pass(dealer, output->node);
    if (output->node->location.on[AXIS_Z] != '-')
      add_root(dealer, output->node, plan->store_stage[n]);
  }
}

// The columns that hold a loop's states get their initial values in the pass before the loop. In each turn, a column is
// overwritten in the first pass of the body that can compute its next value.
static void place_loop(struct dealer *dealer, const struct node *loop) {
  const int level = loop->own->depth + 1;
  dealer->plan->home[loop->id] = first_pass(dealer, loop);
  for (int n = 0; n < state_count(loop); n++) {
    const struct node *state = loop->args[n], *next = next_state(loop, n);
    if (state->location.on[AXIS_Z] == '-')
      continue;
    dealer->plan->home[state->id] = dealer->bodies[loop->id + 1].stages[dealer->timings[next->id].time[level]];
    add_root(dealer, state->args[0], first_pass(dealer, loop));
    add_root(dealer, next, dealer->plan->home[state->id]);
  }
}

// By node: the instructions needed to compute it from the inputs. An operand that is reached by two paths counts twice.
// An operand costs nothing if it does not vary along z, or if a derivative reads it, since a later pass then has it
// anyway.
static const int *find_costs(struct arena *arena, const struct plan *plan) {
  int *cost = NEW(arena, int, plan->graph.nodes.count);
  bool *is_free = NEW(arena, bool, plan->graph.nodes.count);
  for (int id = 0; id < plan->graph.nodes.count; id++)
    for (int n = 0; n < plan->graph.nodes.items[id]->arg_count; n++) {
      const struct node *node = plan->graph.nodes.items[id], *arg = node->args[n];
      is_free[arg->id] |= !varies_along(plan, arg, AXIS_Z) || (node->is_derived && !arg->is_derived);
    }
  for (int id = 0; id < plan->graph.nodes.count; id++) {
    const struct node *node = plan->graph.nodes.items[id];
    cost[id] = node_cost(node);
    for (int n = 0; n < node->arg_count; n++)
      cost[id] = min_int(cost[id] + (is_free[node->args[n]->id] ? 0 : cost[node->args[n]->id]), ENDLESS);
  }
  return cost;
}

static int loop_depth(const struct plan *plan, int stage) {
  int depth = 0;
  for (int n = 0; n < stage; n++)
    depth += (plan->stages.items[n].kind == STAGE_OPEN) - (plan->stages.items[n].kind == STAGE_CLOSE);
  return depth;
}

// The pass that computes the node and keeps it in scratch for later passes, or 0 if each pass that reads the node
// computes it again.
static int keeper_of(const struct dealer *dealer, const struct node *node, int cost) {
  const struct options *options = &dealer->kernel->options;
  const uint64_t wanted = dealer->wanted[node->id];
  if (!wanted || is_inner(dealer, node) || is_group(node) || node->op == OP_SHIFT || node->op == OP_BROADCAST)
    return 0;
  const int earliest = __builtin_ctzll(wanted), first = first_pass(dealer, node);
  if (node->is_derived && node->op != OP_RESULT && wanted >> earliest == 1 &&
      loop_depth(dealer->plan, earliest) == loop_depth(dealer->plan, first))
    return 0; // an adjoint has many slopes, which are all computed again from a few states
  const bool is_repeated = loop_depth(dealer->plan, earliest) > loop_depth(dealer->plan, first);
  const int keeper = dealer->timings[node->id].is_streamed || is_repeated ? first : earliest;
  // Keeping costs a store and a load. Doubles make both keeping and computing twice as costly, so the precision does
  // not matter. On a CPU, keeping is cheap because the columns stay in the cache.
  const double cost_of_keeping = has_lines(dealer->plan) ? 8 : 2 * sizeof(float) * options->target->costs.byte;
  return (dealer->timings[node->id].is_streamed || cost > cost_of_keeping) && wanted >> keeper > 1 ? keeper : 0;
}

static void place_nodes(struct dealer *dealer) {
  struct plan *plan = dealer->plan;
  const int *costs = find_costs(dealer->scratch, plan);
  for (int id = plan->graph.nodes.count - 1; id >= 0; id--) {
    const struct node *node = plan->graph.nodes.items[id];
    if (is_column_loop(node)) {
      place_loop(dealer, node);
    } else if (is_taken_in_passing(dealer, node)) {
      add_root(dealer, node->args[0], plan->home[id] = first_pass(dealer, node->args[0]));
    } else if (varies_along(plan, node, AXIS_Z) && !is_loop_column(node, dealer->groups)) {
      const int keeper = keeper_of(dealer, node, costs[id]);
      plan->home[id] = node->op == OP_SCAN ? first_pass(dealer, node) : keeper;
      if (keeper) {
        plan->storage[id] = STORAGE_KEPT;
        dealer->wanted[id] = 0;
        add_root(dealer, node, keeper);
      }
      if (plan->is_staged && node->input && plan->varies[id] != 1U << AXIS_Z)
        plan->storage[id] = STORAGE_STAGED;
      for (int n = 0; n < node->arg_count; n++)
        dealer->wanted[node->args[n]->id] |= dealer->wanted[id];
    }
  }
}

// A column in scratch has no halo. So a plan that keeps any column cannot share values between neighbouring columns,
// and computes them again.
static bool keeps_columns(const struct plan *plan) {
  bool keeps = plan->is_staged;
  for (int id = 0; id < plan->graph.nodes.count; id++)
    keeps |= plan->storage[id] == STORAGE_KEPT || is_column_loop(plan->graph.nodes.items[id]);
  return keeps;
}

// Whether the result of a loop over whole columns is read in another column. Each column has its own count of turns, so
// one thread cannot run the loop for two columns at once.
static bool shifts_a_loop(struct arena *arena, const struct graph *graph) {
  bool *is_looped = NEW(arena, bool, graph->nodes.count), shifts = false;
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    is_looped[id] = is_column_loop(node);
    for (int n = 0; n < node->arg_count; n++)
      is_looped[id] |= is_looped[node->args[n]->id];
    shifts |= is_looped[id] && node->op == OP_SHIFT && node->axis != AXIS_Z;
  }
  return shifts;
}

bool plan_passes(struct arena *arena, const struct compiled *kernel, struct plan *plan) {
  struct arena scratch = {0};
  const int count = plan->graph.nodes.count;
  struct dealer dealer = {.arena = arena,
                          .scratch = &scratch,
                          .kernel = kernel,
                          .plan = plan,
                          .groups = groups_of_states(&scratch, &plan->graph),
                          .timings = NEW(&scratch, struct timing, count),
                          .bodies = NEW(&scratch, struct body, count + 1),
                          .wanted = NEW(&scratch, uint64_t, count)};
  for (int id = 0; id < count; id++)
    time_node(&dealer, plan->graph.nodes.items[id]);
  add_stages(&dealer, &dealer.bodies[0]);
  const bool can = plan->stages.count <= MOST_STAGES && !shifts_a_loop(&scratch, &plan->graph);
  if (can) {
    place_stores(&dealer);
    place_nodes(&dealer);
    plan->along[AXIS_X].in_registers = plan->along[AXIS_Y].in_registers = !keeps_columns(plan);
  }
  arena_release(&scratch);
  return can;
}
