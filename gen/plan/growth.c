// Makes each part of a kernel compute its temporary fields wherever later parts read them, which may be in the halos.
//
// A part runs on a grid that has grown to cover the widest span of its outputs. Its temporary fields are stored at
// every point of that grid, and hold rubbish outside their own spans. The kernel's outputs leave the added points
// unwritten, as an interior() would. Each field's loads are clamped to the points that the spans need, which are never
// more than the whole kernel needs. So the lowering sees an ordinary launch, except that halos may be negative.
#include "graph/check.h"
#include "graph/levels.h"
#include "graph/rewrite.h"
#include "kernel/halos.h"
#include "plan/planner.h"

_Static_assert((int)MAX_REACH <= (int)TD_MOST_GROWTH, "a grid must be able to grow as far as stencils reach");

struct spans {
  struct span along[AXIS_COUNT];
};

struct grower {
  struct context *context;
  const struct compiled *kernel;
  struct map wanted; // by a field's name: the spans at which later parts read it
};

static struct spans *wanted_of(struct grower *grower, const char *field) {
  struct spans **spans = (struct spans **)map_at_name(&grower->wanted, field);
  if (!*spans)
    *spans = arena_copy(grower->wanted.arena, &(struct spans){{NO_SPAN, NO_SPAN, NO_SPAN}}, sizeof **spans);
  return *spans;
}

// By node: the spans at which the part needs it. Along an axis that has no halo, or that the node lacks, the span is
// just the node's own points.
static struct spans *find_part_spans(struct grower *grower, const struct compiled *part) {
  struct arena *scratch = grower->wanted.arena;
  const struct graph *graph = &part->graph;
  struct spans *all = NEW(scratch, struct spans, graph->nodes.count);
  FOR_EACH_AXIS (axis) {
    if (!graph->has_halo[axis])
      continue;
    struct span *of_outputs = NEW(scratch, struct span, graph->output_count);
    for (int n = 0; n < graph->output_count; n++)
      if (is_temporary(part, graph->outputs[n].name))
        of_outputs[n] = wanted_of(grower, graph->outputs[n].name)->along[axis];
    const struct span *spans = find_spans(scratch, graph, axis, of_outputs);
    for (int id = 0; id < graph->nodes.count; id++)
      if (graph->nodes.items[id]->location.on[axis] != '-')
        all[id].along[axis] = spans[id];
  }
  return all;
}

// Copies of the kernel's outputs
//
// An output has only the domain's points, and on a split grid only the points that this rectangle stores. A part that
// reads more of an output than that reads a temporary field with the same values instead.

static const char *name_of_copy(struct arena *arena, const char *output) {
  return arena_printf(arena, "_copy_of_%s", output);
}

static bool needs_copy(const struct compiled *part, const struct node *node, struct spans spans) {
  const struct argument *argument = node->input ? find_argument(part->whole, node->input->name) : NULL;
  bool lacks_points = false;
  FOR_EACH_AXIS (axis) {
    lacks_points |= spans.along[axis].beyond[SIDE_LOW] > 0 || spans.along[axis].beyond[SIDE_HIGH] > 0 ||
                    (part->distribution && axis != AXIS_Z && part->distribution->is_masked[axis]);
  }
  return argument && argument->role == TD_OUTPUT && lacks_points;
}

struct copier {
  struct builder builder;
  const struct compiled *part;
  const struct spans *spans;
};

static struct node *read_copy(void *pass, struct original original, struct node *node) {
  struct copier *copier = pass;
  struct builder *builder = &copier->builder;
  return needs_copy(copier->part, node, copier->spans[original.node->id])
             ? make_input(builder, name_of_copy(builder->arena, node->input->name), node->location, node->input->format)
             : add_copy(builder, node);
}

// Makes the part write the copies that later parts read, and read the copies that it needs itself.
static bool use_copies(struct grower *grower, struct compiled *part) {
  struct arena *arena = &grower->context->arena;
  LIST(struct output) outputs = {0};
  for (int n = 0; n < part->graph.output_count; n++) {
    struct output output = part->graph.outputs[n];
    PUSH(arena, &outputs, output);
    output.name = name_of_copy(arena, output.name);
    if (map_find_name(&grower->wanted, output.name))
      PUSH(arena, &outputs, output);
  }
  bool changes = outputs.count > part->graph.output_count;
  part->graph = with_outputs(&part->graph, outputs.items, outputs.count);
  struct copier copier = {start_graph(arena, &part->graph), part, find_part_spans(grower, part)};
  for (int id = 0; id < part->graph.nodes.count; id++)
    changes |= needs_copy(part, part->graph.nodes.items[id], copier.spans[id]);
  if (!changes)
    return true;
  rewrite_graph(&copier.builder, &part->graph, (struct rewrite){.pass = &copier, .rule = read_copy});
  return plan_part(grower->context, grower->kernel, copier.builder.graph, part);
}

// Growing

static bool grows(const struct compiled *part, enum axis axis) {
  return part->growth[axis][SIDE_LOW] || part->growth[axis][SIDE_HIGH];
}

static void find_growth(struct grower *grower, struct compiled *part) {
  for (int n = 0; n < part->graph.output_count; n++) {
    const char *name = part->graph.outputs[n].name;
    FOR_EACH_AXIS (axis) {
      for (enum side side = SIDE_LOW; side <= SIDE_HIGH && is_temporary(part, name); side++)
        part->growth[axis][side] = max_int(part->growth[axis][side], wanted_of(grower, name)->along[axis].beyond[side]);
    }
  }
  for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++)
    if (grows(part, axis)) // this flag stops the runtime from joining the rows
      part->interface.uses |= TD_USES_COLUMN_INDEX;
}

static void set_halo(const struct compiled *part, struct argument *argument, struct spans spans) {
  FOR_EACH_AXIS (axis) {
    for (enum side side = SIDE_LOW; side <= SIDE_HIGH && argument->location.on[axis] != '-'; side++)
      argument->halo[axis][side] = max_int(spans.along[axis].beyond[side], 0) - part->growth[axis][side];
  }
}

static void set_halos(struct grower *grower, struct compiled *part) {
  const struct spans *spans = find_part_spans(grower, part);
  for (int n = 0; n < part->interface.arguments.count; n++)
    if (!is_temporary(part, part->interface.arguments.items[n].name))
      set_halo(part, &part->interface.arguments.items[n], (struct spans){0});
  for (int id = 0; id < part->graph.nodes.count; id++) {
    const struct node *node = part->graph.nodes.items[id];
    if (!node->input || is_geometry(node))
      continue;
    set_halo(part, (struct argument *)find_argument(&part->interface, node->input->name), spans[id]);
    struct spans *wanted = wanted_of(grower, node->input->name);
    FOR_EACH_AXIS (axis) {
      wanted->along[axis] = joined_spans(wanted->along[axis], spans[id].along[axis]);
    }
  }
}

// Makes the kernel's outputs leave the added points unwritten. Returns whether any output has such points.
static bool mask_outputs(struct arena *arena, struct compiled *part) {
  bool has_mask = false;
  for (int n = 0; n < part->graph.output_count; n++) {
    const struct output *output = &part->graph.outputs[n];
    FOR_EACH_AXIS (axis) {
      const int *growth = part->growth[axis];
      if (is_temporary(part, output->name) || output->node->location.on[axis] == '-' || !grows(part, axis))
        continue;
      const int end = (int)graph_points(&part->graph, output->node->location, axis, ENDLESS);
      part->walls.unwritten[n][axis] = points_union(arena, points_run(arena, 0, growth[SIDE_LOW] - 1),
                                                    points_run(arena, end - growth[SIDE_HIGH], end - 1));
      has_mask = true;
    }
  }
  return has_mask;
}

static bool grow_part(struct grower *grower, struct compiled *part) {
  struct context *context = grower->context;
  find_growth(grower, part);
  set_halos(grower, part);
  const bool has_mask = mask_outputs(&context->arena, part),
             moves_ends = grows(part, AXIS_Z) && reads_ends_of_columns(&part->graph);
  if (moves_ends) {
    part->graph = keep_to_own_levels(&context->arena, &part->graph, part->growth[AXIS_Z]);
    part->interface.is_shifted[AXIS_Z] = true;
    if (!check_graph(context, &part->graph, part->name, "growing"))
      return false;
  }
  return !(has_mask || moves_ends) || choose_plan(context, part);
}

bool grow_parts(struct context *context, struct compiled *kernel) {
  struct arena scratch = {0};
  struct grower grower = {context, kernel, {.arena = &scratch}};
  bool ok = true;
  for (int n = kernel->parts.count - 1; n >= 0 && ok; n--)
    ok = use_copies(&grower, &kernel->parts.items[n]) && grow_part(&grower, &kernel->parts.items[n]);
  arena_release(&scratch);
  return ok;
}
