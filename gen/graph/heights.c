#include "graph/heights.h"

#include "graph/rewrite.h"

// A node's variant says where its image lies along the horizontal axes that the node lacks. Bit `axis` is set for
// faces.

struct copier {
  struct context *context;
  int errors; // the context's count of errors before this pass began
  struct builder builder;
  struct node *heights, *top; // the inputs z_f and z_f_top, at centers along x and y
  bool *has_heights;          // by old node: whether it depends on the heights
  const struct node **group;  // by old node: the scan or the loop of a state
};

static struct node *half_of(struct builder *builder, enum op op, struct node *a, struct node *b) {
  return make_pointwise(builder, OP_MUL, make_pointwise(builder, op, a, b, NULL), make_number(builder, 0.5), NULL);
}

// A field at faces that equals `inner`, except that each wall takes the value of the center beside it.
static struct node *with_walls(struct builder *builder, struct node *inner, struct node *centers, enum axis axis) {
  if (!has_walls(&builder->graph, axis))
    return inner;
  return make_piecewise(builder, inner, axis, make_shift(builder, centers, axis, 1),
                        make_shift(builder, centers, axis, -1));
}

static struct node *at_faces(struct builder *builder, struct node *f, enum axis axis) {
  struct node *mean = half_of(builder, OP_ADD, make_shift(builder, f, axis, -1), make_shift(builder, f, axis, 1));
  return with_walls(builder, mean, f, axis);
}

static struct node *given(struct builder *builder, struct node **input, const char *name, struct location location,
                          int variant) {
  *input = *input ? *input : make_input(builder, name, location, (struct format){0});
  struct node *f = variant & 1 << AXIS_X ? at_faces(builder, *input, AXIS_X) : *input;
  return variant & 1 << AXIS_Y ? at_faces(builder, f, AXIS_Y) : f;
}

// The height of each center's upper face.
static struct node *upper_height(struct copier *copier, struct node *z_f, int variant) {
  struct builder *builder = &copier->builder;
  struct node *above = make_shift(builder, z_f, AXIS_Z, 1);
  if (!builder->graph.periodic[AXIS_Z])
    return above;
  struct node *k = make_index(builder, AXIS_Z, 'c');
  struct node *is_last = make_pointwise(builder, OP_EQ, k, make_end(builder, k, SIDE_HIGH), NULL);
  struct node *top = given(builder, &copier->top, TOP_HEIGHT_NAME, (struct location){"cc-"}, variant);
  return make_pointwise(builder, OP_WHERE, is_last, top, above);
}

static struct node *derive(struct copier *copier, enum measure measure, bool at_face, int variant) {
  struct builder *builder = &copier->builder;
  if (measure == MEASURE_INVERSE_SPACING)
    return make_pointwise(builder, OP_DIV, make_number(builder, 1), derive(copier, MEASURE_SPACING, at_face, variant),
                          NULL);
  struct node *z_f = given(builder, &copier->heights, HEIGHTS_NAME, (struct location){"ccf"}, variant);
  if (measure == MEASURE_POSITION && at_face)
    return z_f;
  struct node *lower = make_shift(builder, z_f, AXIS_Z, -1), *upper = upper_height(copier, z_f, variant);
  if (measure == MEASURE_POSITION)
    return half_of(builder, OP_ADD, lower, upper);
  struct node *dz_c = make_pointwise(builder, OP_SUB, upper, lower, NULL);
  if (!at_face)
    return dz_c;
  if (builder->graph.periodic[AXIS_Z])
    return at_faces(builder, dz_c, AXIS_Z);
  // This takes differences of the face heights, which cancel less than differences of the center heights would.
  struct node *inner =
      half_of(builder, OP_SUB, make_shift(builder, z_f, AXIS_Z, 2), make_shift(builder, z_f, AXIS_Z, -2));
  return with_walls(builder, inner, dz_c, AXIS_Z);
}

// Fills in `has_heights`. If one state of a scan or a loop depends on the heights, all its states do.
static void find_dependence(struct copier *copier, const struct graph *graph) {
  for (bool grew = true; grew;) {
    grew = false;
    for (int id = 0; id < graph->nodes.count; id++) {
      const struct node *node = graph->nodes.items[id];
      copier->has_heights[id] |= is_vertical_geometry(node);
      for (int n = 0; n < node->arg_count && node->op != OP_DEMAND; n++)
        copier->has_heights[id] |= copier->has_heights[node->args[n]->id];
      for (int n = 0; is_group(node) && n < state_count(node); n++) {
        grew |= copier->has_heights[id] != copier->has_heights[node->args[n]->id];
        copier->has_heights[node->args[n]->id] = copier->has_heights[id];
      }
    }
  }
}

// The location that a node takes when it is combined with a value at the location `meets`.
static struct location located(const struct copier *copier, const struct node *node, struct location meets) {
  const struct node *group = node->op == OP_RESULT ? node->args[0] : copier->group[node->id];
  meets = join_locations(group ? join_locations(group->location, meets) : meets, (struct location){"cc-"});
  meets.on[AXIS_Z] = '-';
  return copier->has_heights[node->id] ? join_locations(node->location, meets) : node->location;
}

static int face_axes(struct location location) {
  return (location.on[AXIS_X] == 'f') << AXIS_X | (location.on[AXIS_Y] == 'f') << AXIS_Y;
}

static struct location image_location(const struct copier *copier, struct original original) {
  const struct location meets = {{"cf"[original.variant >> AXIS_X & 1], "cf"[original.variant >> AXIS_Y & 1], '-'}};
  return located(copier, original.node, meets);
}

static int operand_variant(void *pass, struct original reader, int n) {
  const struct copier *copier = pass;
  const struct node *node = reader.node, *operand = node->args[n];
  struct location meets = image_location(copier, reader);
  if (node->op == OP_SHIFT && node->location.on[node->axis] == '-')
    meets = shifted_location(meets, node->axis, node->half_cells);
  return face_axes(located(copier, operand, meets)) & ~face_axes(operand->location);
}

// The first axis on which the node and its nth operand clash, or AXIS_COUNT.
static enum axis clash_with_operand(const struct node *node, int n) {
  const struct location operand = node->args[n]->location;
  if (is_group(node)) {
    const int member = n - state_count(node);
    return member >= 0 && member < state_count(node) ? clashing_axis(operand, node->args[member]->location)
                                                     : AXIS_COUNT;
  }
  return node->op == OP_RESULT ? AXIS_COUNT
                               : clashing_axis(shifted_location(operand, node->axis, node->half_cells), node->location);
}

// Reports a state that clashes with a reader. A state lies where the other states of its scan or loop do, so it cannot
// be copied for each reader's location.
static void check_meeting(struct copier *copier, const struct node *node) {
  for (int n = 0; n < node->arg_count && copier->context->errors == copier->errors; n++) {
    const enum axis axis = clash_with_operand(node, n);
    if (axis < AXIS_Z)
      report_error(copier->context, node->site, "give the state a location of its own with broadcast",
                   "a state that depends on the heights alone meets values at both centers and faces along %c",
                   axis_letter(axis));
  }
}

static struct node *localise_node(void *pass, struct original original, struct node *copy) {
  struct copier *copier = pass;
  if (is_vertical_geometry(copy)) {
    copier->builder.birth = 0; // the geometry counts as older than any node of the script
    struct node *derived = derive(copier, copy->input->measure, copy->location.on[AXIS_Z] == 'f', original.variant);
    derived->label = (struct label){copy->input->name, .rank = 1};
    return derived;
  }
  copy->location = image_location(copier, original);
  check_meeting(copier, copy);
  if (copy->input && equal(copy->input->name, TOP_HEIGHT_NAME) && copier->builder.graph.periodic[AXIS_Z])
    report_error(copier->context, copy->input->site, "choose another name",
                 "'%s' is the height of the top in a periodic kernel whose heights are a field", TOP_HEIGHT_NAME);
  return add_copy(&copier->builder, copy);
}

bool localise_heights(struct context *context, struct graph *graph) {
  struct arena scratch = {0};
  struct copier copier = {.context = context,
                          .errors = context->errors,
                          .builder = start_graph(&context->arena, graph),
                          .has_heights = NEW(&scratch, bool, graph->nodes.count),
                          .group = groups_of_states(&scratch, graph)};
  find_dependence(&copier, graph);
  rewrite_graph(&copier.builder, graph, (struct rewrite){&copier, localise_node, operand_variant});
  *graph = prune_graph(&context->arena, &copier.builder.graph);
  arena_release(&scratch);
  return context->errors == copier.errors;
}
