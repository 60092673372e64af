// This pass is a rewrite in which each variant of a node is the node in one view. See views.h.
#include "graph/indices.h"

#include "graph/folds.h"
#include "graph/rewrite.h"
#include "graph/views.h"

#include <math.h>

enum { MOST_VISITS = 2000000 };

struct resolver {
  struct context *context;
  struct arena *scratch;
  struct builder builder;
  const struct graph *graph; // the launch's graph, after folds_as_loops
  const bool *is_gatherable;
  const struct node **groups;
  LIST(struct view) views; // by variant; variant 0 is the view of the outputs
  struct map variants;     // by view
  struct map instances;    // by group and view
  struct map images;       // by node and variant
  int visits;
  bool has_failed;
};

static int variant_of(struct resolver *resolver, struct view view) {
  int **variant = (int **)map_at(&resolver->variants, &view, sizeof view);
  if (!*variant) {
    *variant = arena_copy(resolver->scratch, &resolver->views.count, sizeof(int));
    PUSH(resolver->scratch, &resolver->views, view);
  }
  return **variant;
}

static struct view view_of(const struct resolver *resolver, struct original original) {
  const struct view view = resolver->views.items[original.variant];
  return original.variant ? view : view_for(original.node, view);
}

static struct node **image_in(struct resolver *resolver, const struct node *node, int variant) {
  return (struct node **)map_at(&resolver->images, (const int[]){node->id, variant}, 2 * sizeof(int));
}

static void fail(struct resolver *resolver, const struct node *node, const char *fix, const char *message) {
  if (!resolver->has_failed)
    report_error(resolver->context, node->site, fix, "%s", message);
  resolver->has_failed = true;
}

// Scans and loops

// Whether a copy of a scan or a loop needs this state. A state with a dimension that the result lacks cannot affect
// that result.
static bool is_kept(const struct node *state, const struct view *view) {
  return !(state->dimensions & ~view->dimensions);
}

static int kept_before(const struct node *group, int member, const struct view *view) {
  int count = 0;
  for (int n = 0; n < member; n++)
    count += is_kept(group->args[n], view);
  return count;
}

static const struct instance *instance_of(struct resolver *resolver, const struct node *group, struct view view) {
  const int key[] = {group->id, variant_of(resolver, view)};
  struct instance **instance = (struct instance **)map_at(&resolver->instances, key, sizeof key);
  if (*instance)
    return *instance;
  const struct scope *parent = scope_of_view(&view);
  if (parent && parent->depth + 2 >= MAX_SCOPE_DEPTH) {
    fail(resolver, group, "nest fewer of them, or store an inner result with materialize",
         arena_printf(resolver->scratch,
                      "reductions over dimensions, scans and loops are nested deeper than the limit of %d",
                      MAX_SCOPE_DEPTH - 1));
    parent = NULL;
  }
  struct scope *scope = make_scope(&resolver->builder, parent, group->own->is_scan);
  scope->folded = group->own->folded, scope->copies = group->own->copies;
  scope->takes_columns = scope->folded ? group->own->takes_columns : group->needs_column;
  return *instance = arena_copy(resolver->scratch, &(struct instance){group->own, scope, view}, sizeof **instance);
}

// Operands

static struct node *operand_image(struct resolver *resolver, struct original reader, int n);

static struct node *whole_index(struct resolver *resolver, struct original reader, int n) {
  struct node *index = operand_image(resolver, reader, n);
  if (index->op == OP_CONSTANT)
    return make_number(&resolver->builder, floor(index->constant));
  return reader.node->is_trusted || index->op == OP_FLOOR || index->op == OP_ORDINAL
             ? index
             : make_pointwise(&resolver->builder, OP_FLOOR, index, NULL, NULL);
}

// The view in which a node needs its nth operand. This does not apply to an OP_RESULT.
static struct view wanted_view(struct resolver *resolver, struct original reader, int n) {
  const struct node *node = reader.node;
  struct view view = view_of(resolver, reader);
  if (node->op == OP_SHIFT)
    view.half_cells[node->axis] += node->half_cells;
  if (!is_indexing(node) || n < node->arg_count - 1)
    return view;
  FOR_EACH_DIMENSION (number, node->over) {
    view = with_index(view, number, whole_index(resolver, reader, place_among(node->over, number)));
  }
  if (node->op == OP_AT) {
    view.level = whole_index(resolver, reader, n - 1);
    view.half_cells[AXIS_Z] = 0;
  }
  return view;
}

static struct division_of_view divide(struct resolver *resolver, struct original reader, int n) {
  return divide_view(resolver->graph, resolver->is_gatherable, reader.node->args[n], wanted_view(resolver, reader, n));
}

static int operand_variant(void *pass, struct original reader, int n) {
  struct resolver *resolver = pass;
  const struct node *node = reader.node;
  if (++resolver->visits > MOST_VISITS && node->site)
    fail(resolver, node, "store some of the values that are indexed with materialize",
         "values are indexed so many times over that the kernel would be too large");
  if (resolver->has_failed)
    return LEFT_OUT;
  resolver->builder.site = node->site, resolver->builder.birth = node->birth, resolver->builder.origins = node->origins;
  struct view view = view_of(resolver, reader);
  if (node->op == OP_RESULT) {
    view.instance = instance_of(resolver, node->args[0], view);
    return variant_of(resolver, view);
  }
  if (is_group(node) && n < 2 * state_count(node) && !is_kept(node->args[n % state_count(node)], &view))
    return LEFT_OUT;
  return variant_of(resolver, divide(resolver, reader, n).inner);
}

static struct node *finish_view(struct builder *builder, struct node *image, const int half_cells[AXIS_COUNT],
                                struct node *level) {
  FOR_EACH_AXIS (axis) {
    image = half_cells[axis] ? make_shift(builder, image, axis, half_cells[axis]) : image;
  }
  return level ? make_at(builder, image, level) : image;
}

// The image of a reader's nth operand, shifted and read at its level. The walk must have visited that operand.
static struct node *operand_image(struct resolver *resolver, struct original reader, int n) {
  const struct division_of_view division = divide(resolver, reader, n);
  struct node *image = *image_in(resolver, reader.node->args[n], variant_of(resolver, division.inner));
  return finish_view(&resolver->builder, image, division.half_cells, division.level);
}

// Images

// A gather rounds its indices down by itself.
static struct node *unrounded(struct node *index) { return index->op == OP_FLOOR ? index->args[0] : index; }

// An input that is read at the outputs' own indices stays an OP_INPUT, and the launch offsets it to those indices. Any
// other read becomes a gather.
static struct node *resolve_input(struct builder *builder, struct node *input, const struct view *view) {
  const struct format *format = &input->input->format;
  struct node *indices[TD_MAX_RANK + 1];
  bool is_own = !view->level && !(format->rank && same_location(input->location, NOWHERE));
  for (int n = 0; n < format->rank; n++) {
    indices[n] = unrounded(index_in(view, format->dimensions[n]->number));
    is_own &= indices[n]->op == OP_ORDINAL && indices[n]->dimension == format->dimensions[n];
    input->member = max_int(input->member, indices[n]->member);
  }
  indices[format->rank] = view->level ? unrounded(view->level) : NULL;
  struct node gather = {.op = OP_GATHER,
                        .location = place_in_view(input, view),
                        .table = input->input,
                        .arg_count = format->rank + (view->level != NULL),
                        .args = indices};
  FOR_EACH_AXIS (axis) {
    gather.moved[axis] = points_shifted(gather.location.on[axis], view->half_cells[axis]);
    is_own &= !view->half_cells[axis];
  }
  return is_own ? add_copy(builder, input) : make_node(builder, gather);
}

// Builds a piecewise whose view has moved along the piecewise's own axis. A second piecewise gives the number of the
// piece at each point. That number is moved as the view says, and then chooses among the images.
static struct node *choose_pieces(struct builder *builder, const struct node *original, struct node *const *images,
                                  const struct view *view) {
  const enum axis axis = original->axis;
  struct node numbers = *original;
  numbers.type = TYPE_REAL, numbers.label = (struct label){"piece", .rank = LIBRARY_RANK}, numbers.mark = NULL;
  numbers.location = moved_to(NOWHERE, axis, original->location.on[axis]);
  numbers.args = NEW(builder->arena, struct node *, numbers.arg_count);
  for (int n = 0; n < numbers.arg_count; n++)
    numbers.args[n] = make_number(builder, original->args[n] == original->args[0] ? 0 : n);
  int half_cells[AXIS_COUNT] = {0};
  half_cells[axis] = view->half_cells[axis];
  struct node *piece =
      finish_view(builder, add_copy(builder, &numbers), half_cells, axis == AXIS_Z ? view->level : NULL);
  struct node *chosen = images[0];
  for (int n = 1; n < numbers.arg_count; n++)
    if (numbers.args[n] != numbers.args[0])
      chosen = make_choice(builder, make_pointwise(builder, OP_EQ, piece, numbers.args[n], NULL), images[n], chosen);
  return chosen;
}

// Whether a trusted index still needs a guard, because its dimension may be empty. A gather gives a NaN by itself in
// that case, and a fold's loop takes no turn, so those need none.
static bool may_be_empty(const struct node *original, int n, const struct dimension *dimension) {
  const struct scope *scope = original->args[n]->scope;
  return dimension && (dimension->size == TD_ANY_SIZE || !dimension->size) && indexed_by(original)->op != OP_INPUT &&
         !(scope && scope->folded == dimension);
}

// Gives a NaN where an index is out of range. The read itself is safe there, since it takes some index that is in
// range.
static struct node *guard_indices(struct builder *builder, const struct node *original, struct node *const *images) {
  struct node *is_valid = NULL;
  dimension_set rest = original->over;
  for (int n = 0; n < original->arg_count - 1; n++, rest &= rest - 1) {
    const struct dimension *dimension = rest ? builder->graph.dimensions[first_of(rest)] : NULL;
    if (original->is_trusted && !may_be_empty(original, n, dimension))
      continue;
    struct node *zero = make_number(builder, 0), *index = original->is_trusted ? zero : images[n];
    struct node *count =
        dimension
            ? make_size(builder, dimension)
            : make_pointwise(
                  builder, OP_ADD,
                  make_end(builder, make_index(builder, AXIS_Z, indexed_by(original)->location.on[AXIS_Z]), SIDE_HIGH),
                  make_number(builder, 1), NULL);
    struct node *is_in_range = make_pointwise(builder, OP_LT, index, count, NULL);
    if (!original->is_trusted)
      is_in_range =
          make_pointwise(builder, OP_AND, make_pointwise(builder, OP_GE, index, zero, NULL), is_in_range, NULL);
    is_valid = is_valid ? make_pointwise(builder, OP_AND, is_valid, is_in_range, NULL) : is_in_range;
  }
  struct node *value = images[original->arg_count - 1];
  return is_valid ? make_choice(builder, is_valid, value, make_number(builder, NAN)) : value;
}

static struct node *resolve_group(struct resolver *resolver, struct original original, struct node *copy,
                                  const struct view *view) {
  const struct node *group = original.node;
  int count = 0;
  copy->location = NOWHERE;
  for (int n = 0; n < group->arg_count; n++) {
    if (!copy->args[n])
      continue;
    copy->args[count] = operand_image(resolver, original, n);
    if (n < state_count(group))
      copy->location = join_locations(copy->location, copy->args[count]->location);
    count++;
  }
  copy->arg_count = count;
  copy->own = view->instance->scope;
  copy->member = is_kept(group->args[group->member], view) ? kept_before(group, group->member, view) : 0;
  return add_copy(&resolver->builder, copy);
}

// Whether a node can be evaluated now. That happens to formulas and tests of a dimension's index, once the index is a
// constant.
static bool has_known_result(const struct node *node) {
  for (int n = 0; n < node->arg_count; n++)
    if (node->args[n]->op != OP_CONSTANT)
      return false;
  return is_pointwise(node->op) && op_portability(node->op) == PORTABLE_AS_IT_IS && node->op != OP_FAST_DIV;
}

static double known_result(const struct graph *graph, const struct node *node) {
  double operands[3] = {0};
  for (int n = 0; n < node->arg_count; n++)
    operands[n] = node->args[n]->constant;
  return op_evaluate(node->op, graph->is_single, operands[0], operands[1], operands[2]);
}

// Builds a node in a view. The result may lack axes that the node has there, so the caller broadcasts it.
static struct node *resolve_value(struct resolver *resolver, struct original original, struct node *copy,
                                  const struct view *view) {
  struct builder *builder = &resolver->builder;
  const struct node *node = original.node;
  if (node->op == OP_RESULT)
    return make_result(builder, copy->args[0], kept_before(node->args[0], node->member, view));
  for (int n = 0; n < node->arg_count; n++)
    copy->args[n] = operand_image(resolver, original, n);
  if (node->op == OP_INPUT)
    return resolve_input(builder, copy, view);
  if (node->op == OP_ORDINAL)
    return index_in(view, node->dimension->number);
  if (node->op == OP_INDEX && view->level)
    return view->level;
  if (node->op == OP_SHIFT || node->op == OP_BROADCAST)
    return copy->args[0];
  if (node->op == OP_WHERE && has_known_result(copy->args[0]))
    return copy->args[known_result(&builder->graph, copy->args[0]) != 0 ? 1 : 2];
  if (node->dimensions && !is_test(node) && has_known_result(copy))
    return make_number(builder, known_result(&builder->graph, copy));
  if (is_indexing(node))
    return guard_indices(builder, node, copy->args);
  if (node->op == OP_PIECEWISE && (view->half_cells[node->axis] || (node->axis == AXIS_Z && view->level)))
    return choose_pieces(builder, node, copy->args, view);
  if (node->op == OP_STATE) {
    copy->own = view->instance->scope;
    copy->member = kept_before(resolver->groups[node->id], node->member, &view->instance->view);
  }
  copy->location = place_in_view(node, view);
  return add_copy(builder, copy);
}

// A value that belongs to a thread's second index, or to a later one, gets that number after its name, as in flux_1.
static struct label label_in_view(struct arena *arena, struct label label, const struct view *view) {
  for (int n = 0; n < count_of(view->dimensions) && label.text; n++)
    if (view->indices[n]->member && (view->indices[n]->op == OP_ORDINAL || view->indices[n]->op == OP_ADD))
      return (struct label){arena_printf(arena, "%s_%d", label.text, view->indices[n]->member), label.rank,
                            label.origin, label.counters};
  return label;
}

static struct node *resolve_node(void *pass, struct original original, struct node *copy) {
  struct resolver *resolver = pass;
  if (resolver->has_failed)
    return make_number(&resolver->builder, 0);
  const struct view view = view_of(resolver, original);
  copy->over = 0, copy->mark = NULL;
  for (int n = 0; n < count_of(view.dimensions); n++)
    copy->view = max_int(copy->view, 1 + (view.indices[n]->op == OP_STATE ? 0 : view.indices[n]->member));
  const struct label label = copy->label = label_in_view(resolver->builder.arena, copy->label, &view);
  struct node *image = is_group(copy)
                           ? resolve_group(resolver, original, copy, &view)
                           : make_broadcast(&resolver->builder, resolve_value(resolver, original, copy, &view),
                                            place_in_view(original.node, &view));
  if (is_scanned(image) && image->op != OP_AT && reading_along(image, AXIS_Z) != READS_OWN_POINT)
    fail(resolver, original.node,
         "compute that operand outside all scans and loops, and leave fuse at \"auto\", so that it can be stored",
         "a reduction over a dimension in the step of a scan cannot take a value that needs whole columns");
  return *image_in(resolver, original.node, original.variant) = image->arg_count ? offer_label(image, label) : image;
}

static bool has_indices(const struct graph *graph) {
  for (int id = 0; id < graph->nodes.count; id++)
    if (graph->nodes.items[id]->dimensions || graph->nodes.items[id]->op == OP_AT)
      return true;
  return false;
}

static struct view view_of_copy(struct builder *builder, dimension_set dimensions, int copy) {
  struct view view = {0};
  FOR_EACH_DIMENSION (number, dimensions) {
    const struct dimension *dimension = builder->graph.dimensions[number];
    const struct node ordinal = {
        .op = OP_ORDINAL, .location = NOWHERE, .dimension = dimension, .member = view.dimensions ? 0 : copy};
    view = with_index(view, number, add_copy(builder, &ordinal));
  }
  return view;
}

bool resolve_indices(struct context *context, const struct graph *graph, int copies, struct graph *resolved) {
  *resolved = *graph;
  if (!has_indices(graph))
    return true;
  const dimension_set dealt = graph->outputs[0].node->dimensions;
  struct arena scratch = {0};
  const struct graph looped = folds_as_loops(&context->arena, graph, dealt ? 1 : copies);
  struct resolver resolver = {.context = context,
                              .scratch = &scratch,
                              .builder = start_graph(&context->arena, &looped),
                              .graph = &looped,
                              .is_gatherable = find_gatherable(&scratch, &looped),
                              .groups = groups_of_states(&scratch, &looped),
                              .variants.arena = &scratch,
                              .instances.arena = &scratch,
                              .images.arena = &scratch};
  resolver.builder.merges = true;
  PUSH(&scratch, &resolver.views, (struct view){0});
  copies = dealt ? copies : 1;
  struct output *outputs = NEW(&context->arena, struct output, copies * graph->output_count);
  for (int copy = 0; copy < copies; copy++) {
    resolver.views.items[0] = view_of_copy(&resolver.builder, dealt, copy);
    rewrite_graph(&resolver.builder, &looped, (struct rewrite){&resolver, resolve_node, operand_variant});
    memcpy(outputs + (ptrdiff_t)copy * graph->output_count, resolver.builder.graph.outputs,
           (size_t)graph->output_count * sizeof *outputs);
  }
  const struct graph all = with_outputs(&resolver.builder.graph, outputs, copies * graph->output_count);
  *resolved = prune_graph(&context->arena, &all);
  arena_release(&scratch);
  return !resolver.has_failed;
}
