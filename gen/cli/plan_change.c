// Says why two versions of a kernel have different plans. It makes each version follow the other's plan, and compares
// the four estimates.
#include "cli/plan_change.h"

#include "plan/cost.h"
#include "plan/planner.h"
#include "plan/price.h"

#include <math.h>

// Such as " (writes u, v and 2 temporaries)". It leaves out the outputs that the other version lacks.
static const char *list_writes(struct arena *arena, const struct compiled *launch, const struct compiled *other) {
  struct text list = {.arena = arena};
  int temporaries = 0;
  for (const struct output *output = launch->graph.outputs; output < launch->graph.outputs + launch->graph.output_count;
       output++) {
    temporaries += is_temporary(launch, output->name);
    if (!is_temporary(launch, output->name) && find_argument(&other->interface, output->name))
      text_add_item(&list, ", ", output->name);
  }
  if (temporaries)
    text_add_item(&list, " and ", arena_printf(arena, "%d temporar%s", temporaries, temporaries == 1 ? "y" : "ies"));
  return list.length ? arena_printf(arena, " (writes %s)", list.bytes) : "";
}

static const char *describe_plan(struct arena *arena, const struct compiled *kernel, const struct compiled *other) {
  const struct strings launches = list_launches(arena, kernel);
  for (int n = 0; n < kernel->parts.count; n++)
    launches.items[n] =
        arena_printf(arena, "%s%s", launches.items[n], list_writes(arena, &kernel->parts.items[n], other));
  return join_pins(arena, launches);
}

// What the planner weighs. The figures that depend on a plan are sums over the launches, but for the registers.
static struct facts list_demands(struct arena *arena, const struct compiled *kernel, bool with_prices) {
  struct facts facts = {0};
  struct text axes = {.arena = arena};
  struct price sum = {0};
  int column_operations = 0;
  FOR_EACH_AXIS (axis) {
    text_add(&axes, kernel->interface.is_shifted[axis] ? (char[]){axis_letter(axis), 0} : "");
  }
  for (int id = 0; id < kernel->graph.nodes.count; id++)
    column_operations += kernel->graph.nodes.items[id]->needs_column;
  const struct cost cost = cost_of(kernel);
  add_text_fact(arena, &facts, "precision", "precision", kernel->options.arithmetic.single ? "f32" : "f64");
  add_text_fact(arena, &facts, "layout", "layout", layout_text(arena, &kernel->unplanned->options));
  add_text_fact(arena, &facts, "stencil_axes", "axes that stencils cross", axes.length ? axes.bytes : "none");
  add_number_fact(arena, &facts, "column_operations", "operations on columns", column_operations);
  add_number_fact(arena, &facts, "bytes_per_point", "bytes a point", cost.bytes);
  if (!with_prices)
    return facts;
  add_number_fact(arena, &facts, "flops", "flops a point", cost.flops);
  add_number_fact(arena, &facts, "divisions", "divisions a point", cost.divisions);
  if (!kernel->options.target->has_blocks)
    return facts;
  for (const struct compiled *launch = first_launch(kernel); launch < first_launch(kernel) + launch_count(kernel);
       launch++) {
    const struct price price = price_of(launch);
    const double ms = launch_ms(launch, price, USUAL_GRID) / price.time;
    sum = (struct price){max_int(sum.registers, price.registers), sum.memory + ms * price.memory,
                         sum.instructions + ms * price.instructions, sum.waiting + ms * price.waiting, 0};
  }
  add_number_fact(arena, &facts, "registers", "estimated registers", sum.registers);
  const struct fact times[] = {
      {"memory_ms", "ms of memory traffic", arena_printf(arena, "%.3g", sum.memory), true},
      {"instructions_ms", "ms of instructions", arena_printf(arena, "%.3g", sum.instructions), true},
      {"waiting_ms", "ms of waiting", arena_printf(arena, "%.3g", sum.waiting), true}};
  for (int n = 0; n < COUNT_OF(times); n++)
    PUSH(arena, &facts, times[n]);
  return facts;
}

// The kernel with another's plan. Its `misfit` says why it cannot have that.
static struct compiled with_plan_of(struct context *trial, const struct compiled *kernel,
                                    const struct compiled *other) {
  const struct frozen_plan frozen = {other->decisions, NULL};
  struct compiled copy = *kernel->unplanned;
  copy.unplanned = kernel->unplanned;
  copy.frozen = arena_copy(&trial->arena, &frozen, sizeof frozen);
  if (!plan_launches(trial, &copy) && !copy.misfit)
    copy.misfit = "the kernel is too large for it";
  return copy;
}

static const char *explain_estimates(struct arena *arena, const struct plan_change *change) {
  const double(*ms)[2] = change->ms;
  const char *earlier = isnan(ms[1][0])
                            ? "the old kernel could not have the new plan"
                            : arena_printf(arena, "for the old kernel they were %.4g and %.4g ms", ms[0][0], ms[1][0]);
  return arena_printf(
      arena, "the old plan is now estimated at %.4g ms and the new one at %.4g ms%s; %s", ms[0][1], ms[1][1],
      ms[0][1] > ms[1][1] ? "" : ", but the planner no longer tries the old one or finds too little gain in it",
      earlier);
}

// The kernel's own options that steer the planner.
static const char *steering_of(struct arena *arena, const struct compiled *kernel) {
  return build_of(arena, &(struct script_request){0}, &(struct script){0}, &kernel->unplanned->options);
}

static const char *advise(struct arena *arena, const struct plan_version versions[2]) {
  const struct compiled *old = versions[0].kernel;
  struct script_request request = *versions[0].request;
  const char *path = plans_path(arena, versions[1].request);
  request.plans = path ? path : plans_beside(arena, versions[1].request->path);
  const char *freezing = old->frozen ? arena_printf(arena, "copy its lines from %s to %s",
                                                    plans_path(arena, versions[0].request), request.plans)
                                     : arena_printf(arena, "run `%s`", freeze_command(arena, &request, old->name));
  if (old->parts.count || versions[1].kernel->parts.count || !old->options.target->has_blocks)
    return freezing;
  return arena_printf(arena, "give the kernel the option `schedule = \"%s\"`, or %s",
                      list_launches(arena, old).items[0], freezing);
}

static void find_cause(struct arena *arena, const struct plan_version versions[2], const char *misfit,
                       struct plan_change *change) {
  const struct compiled *old = versions[0].kernel, *new = versions[1].kernel;
  change->remedy = misfit ? NULL : advise(arena, versions);
  if (!equal(steering_of(arena, old), steering_of(arena, new))) {
    change->cause = "options";
    change->reason = "its option schedule or fuse changed";
    change->remedy = misfit ? NULL : "give that option its old value";
  } else if (misfit) {
    change->cause = "misfit";
    change->reason = arena_printf(arena, "the old plan no longer fits: %s", misfit);
  } else if (old->frozen || new->frozen) {
    change->cause = "frozen";
    change->reason = !new->frozen   ? "only the old plan is frozen"
                     : !old->frozen ? "only the new plan is frozen"
                                    : "the frozen plans differ";
  } else {
    change->cause = "estimates";
    change->reason = explain_estimates(arena, change);
  }
}

const struct plan_change *find_plan_change(struct arena *arena, const struct plan_version versions[2]) {
  const struct compiled *old = versions[0].kernel, *new = versions[1].kernel;
  struct plan_change change = {.plans = {describe_plan(arena, old, new), describe_plan(arena, new, old)}};
  if (equal(change.plans[0], change.plans[1]))
    return NULL;
  struct context trial;
  context_init(&trial);
  const struct compiled kept = with_plan_of(&trial, new, old), early = with_plan_of(&trial, old, new);
  const struct compiled *const cases[2][2] = {{old, &kept}, {&early, new}};
  for (int plan = 0; plan < 2; plan++)
    for (int version = 0; version < 2; version++)
      change.ms[plan][version] = cases[plan][version]->misfit ? NAN : estimated_ms(cases[plan][version], USUAL_GRID);
  change.demands[0] = list_demands(arena, old, !kept.misfit);
  change.demands[1] = list_demands(arena, kept.misfit ? new : &kept, !kept.misfit);
  find_cause(arena, versions, kept.misfit, &change);
  context_release(&trial);
  return arena_copy(arena, &change, sizeof change);
}

// Printing

static bool has_moved(const struct plan_change *change, int n) {
  return !equal(change->demands[0].items[n].value, change->demands[1].items[n].value);
}

void add_plan_change(struct text *out, const struct plan_change *change, bool is_markdown) {
  struct arena *arena = out->arena;
  struct text moved = {.arena = arena};
  for (int n = 0; n < change->demands[0].count; n++)
    if (has_moved(change, n))
      text_add_item(&moved, "; ",
                    arena_printf(arena, "%s %s -> %s", change->demands[0].items[n].heading,
                                 change->demands[0].items[n].value, change->demands[1].items[n].value));
  const char *tick = is_markdown ? "`" : "";
  const char *const rows[][2] = {{"old plan", arena_printf(arena, "%s%s%s", tick, change->plans[0], tick)},
                                 {"new plan", arena_printf(arena, "%s%s%s", tick, change->plans[1], tick)},
                                 {"why", change->reason},
                                 {"what moved", moved.bytes},
                                 {"to keep the old plan", change->remedy}};
  text_add(out, is_markdown ? "\n" : "");
  for (int n = 0; n < COUNT_OF(rows); n++)
    if (rows[n][1])
      text_printf(out, is_markdown ? "- **%s:** %s\n" : "  %-26s %s\n", rows[n][0], rows[n][1]);
}

static const char *json_ms(struct arena *arena, const double ms[2]) {
  struct text out = {.arena = arena};
  for (int version = 0; version < 2; version++)
    text_printf(&out, "\"%s\": %s%s", version ? "new" : "old",
                isnan(ms[version]) ? "null" : arena_printf(arena, "%.4g", ms[version]), version ? "" : ", ");
  return out.bytes;
}

const char *json_plan_change(struct arena *arena, const struct plan_change *change) {
  struct text moved = {.arena = arena};
  for (int n = 0; n < change->demands[0].count; n++)
    if (has_moved(change, n))
      text_add_item(&moved, ", ",
                    arena_printf(arena, "{\"key\": \"%s\", \"old\": %s, \"new\": %s}", change->demands[0].items[n].key,
                                 json_value(arena, change->demands[0].items[n]),
                                 json_value(arena, change->demands[1].items[n])));
  return arena_printf(arena,
                      "{\"old\": \"%s\", \"new\": \"%s\", \"cause\": \"%s\", \"reason\": %s,\n"
                      "    \"old_plan_ms\": {%s}, \"new_plan_ms\": {%s},\n    \"moved\": [%s],\n    \"remedy\": %s}",
                      change->plans[0], change->plans[1], change->cause, json_text(arena, change->reason),
                      json_ms(arena, change->ms[0]), json_ms(arena, change->ms[1]), text_string(&moved),
                      json_text(arena, change->remedy));
}
