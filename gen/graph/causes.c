#include "graph/causes.h"

#include "base/files.h"
#include "graph/heights.h"
#include "graph/mirror.h"
#include "graph/rewrite.h"

#include <limits.h>
#include <math.h>

#define TD_ANYWHERE static inline
#include <tendril/math/stored.h>

// The two keys that a pointwise value's key is made from: the one that its operands give, and its own.
struct key_parts {
  struct node *given, *own;
};

// A set of keys, sorted by the ids of their nodes.
enum { MOST_KEYS = 16 };
struct key_set {
  int count;
  int ids[MOST_KEYS];
};

struct tracer {
  struct builder builder;
  struct causes *causes;
  struct map made;   // the nodes that are needed more than once, by a description
  struct node *none; // the key of a finite value
  const struct node **groups;
  const struct site **first_use; // by node: the line at which the script first uses it
  struct node **keys;            // by node of the kernel's graph: its key
  struct key_parts *parts;       // by node of the kernel's graph: what its key is made from
  struct map sets;               // from the id of a minimum of keys to the set of those keys
  struct map minima;             // from a set of keys to their minimum
  struct node *heights, *top;    // the images of the inputs z_f and z_f_top, if the heights are a field
};

static struct node **made(struct tracer *tracer, const char *description) {
  return (struct node **)map_at_name(&tracer->made, description);
}

// The scalar input that holds one part of a td_question.
static struct node *asked(struct tracer *tracer, const char *name) {
  struct node **node = made(tracer, name);
  return *node = *node ? *node : make_input(&tracer->builder, name, NOWHERE, (struct format){0});
}

// The key that locates a fault: the first of i, j and k that the question does not yet know, at the points that match
// the indices which it does know.
static struct node *point_key(struct tracer *tracer, struct location location) {
  struct builder *builder = &tracer->builder;
  struct node **key = made(tracer, location.on);
  if (*key)
    return *key;
  *key = location.on[AXIS_Z] == '-' ? make_number(builder, 0) : make_index(builder, AXIS_Z, location.on[AXIS_Z]);
  for (int axis = AXIS_Y; axis >= AXIS_X; axis--) {
    if (location.on[axis] == '-')
      continue;
    struct node *index = make_index(builder, (enum axis)axis, location.on[axis]);
    *key = make_pointwise(builder, OP_ANSWER, index, asked(tracer, axis == AXIS_X ? "_i" : "_j"), *key);
  }
  return *key;
}

// A node that is derived from the heights has no line of its own.
static bool has_line(const struct site *site) { return site && site->count; }

// The key of a fault that begins at that line.
static struct node *own_key(struct tracer *tracer, const struct site *site, struct location location,
                            const char *what) {
  struct builder *builder = &tracer->builder;
  const struct place place = has_line(site) ? site->places[0] : (struct place){0};
  const td_cause cause = {place.source ? path_name(place.source->path) : "the script", place.line,
                          arena_string(builder->arena, location.on, AXIS_COUNT), what};
  struct node **key =
      made(tracer, arena_printf(tracer->made.arena, "%s:%d %s %s", cause.file, cause.line, cause.location, what));
  if (!*key) {
    struct node *number = make_number(builder, tracer->causes->count), *point = point_key(tracer, location);
    *key = make_pointwise(builder, OP_ANSWER, number, asked(tracer, "_cause"), point);
    PUSH(builder->arena, tracer->causes, cause);
  }
  return *key;
}

static struct key_set keys_in(struct tracer *tracer, const struct node *key) {
  const struct key_set *set = *map_at(&tracer->sets, &key->id, sizeof key->id);
  return set ? *set : (struct key_set){1, {key->id}};
}

// The union of two sets, or an empty set if it would have more than MOST_KEYS.
static struct key_set joined_keys(struct key_set a, struct key_set b) {
  struct key_set both = {0};
  for (int m = 0, n = 0; m < a.count || n < b.count;) {
    if (both.count == MOST_KEYS)
      return (struct key_set){0};
    const int id = min_int(m < a.count ? a.ids[m] : INT_MAX, n < b.count ? b.ids[n] : INT_MAX);
    m += m < a.count && a.ids[m] == id;
    n += n < b.count && b.ids[n] == id;
    both.ids[both.count++] = id;
  }
  return both;
}

// The minimum of two keys. A formula combines the same few keys in many orders, and needs only one minimum for each set
// of them.
static struct node *least(struct tracer *tracer, struct node *a, struct node *b) {
  if (a == tracer->none || b == tracer->none || a == b)
    return a == tracer->none ? b : a;
  const struct key_set both = joined_keys(keys_in(tracer, a), keys_in(tracer, b));
  if (!both.count)
    return make_pointwise(&tracer->builder, OP_MIN, a, b, NULL);
  struct node **minimum = (struct node **)map_at(&tracer->minima, &both, sizeof both);
  if (!*minimum) {
    *minimum = make_pointwise(&tracer->builder, OP_MIN, a, b, NULL);
    *map_at(&tracer->sets, &(*minimum)->id, sizeof(int)) = arena_copy(tracer->sets.arena, &both, sizeof both);
  }
  return *minimum;
}

// The key of a value whose operands have the key `given`.
static struct node *key_of(struct tracer *tracer, struct node *value, struct node *given, struct node *own) {
  return make_pointwise(&tracer->builder, OP_KEY, value, given == tracer->none ? own : given, own);
}

static const char *describe(struct arena *arena, const struct node *node) {
  const struct site *site = node->site;
  if (node->checks_count)
    return "the count of iterate is a NaN or above its limit";
  if (is_indexing(node) && site && site->op)
    return node->is_trusted ? arena_printf(arena, "%s gives a NaN or an infinity", site->op->name)
                            : arena_printf(arena, "an index of %s is out of range", site->op->name);
  const char *name = node->input ? arena_printf(arena, "the input '%s' is", node->input->name)
                     : site && site->in_library && site->op ? arena_printf(arena, "%s gives", site->op->name)
                     : !is_pointwise(node->op)              ? "an operation on the column gives"
                     : is_identifier(op_table[node->op].name)
                         ? arena_printf(arena, "%s gives", op_table[node->op].name)
                         : arena_printf(arena, "'%s' gives", op_table[node->op].name);
  return arena_printf(arena, "%s a NaN or an infinity", name);
}

// Replaces a divisor outside the range of fast_div with a NaN, on the CPU too, and returns the key of the result.
static struct node *check_divisor(struct tracer *tracer, const struct node *division, struct node **divisor,
                                  struct node *key) {
  struct builder *builder = &tracer->builder;
  const int exponent = builder->graph.is_single ? 126 : 1022;
  struct node *size = make_pointwise(builder, OP_ABS, *divisor, NULL, NULL);
  struct node *is_above = make_pointwise(builder, OP_GE, size, make_number(builder, ldexp(1, -exponent)), NULL);
  struct node *is_valid =
      make_pointwise(builder, OP_AND, is_above,
                     make_pointwise(builder, OP_LT, size, make_number(builder, ldexp(1, exponent)), NULL), NULL);
  *divisor = make_pointwise(builder, OP_WHERE, is_valid, *divisor, make_number(builder, NAN));
  return key_of(tracer, *divisor, key,
                own_key(tracer, division->site, division->location, "a divisor is outside the range of fast_div"));
}

static struct node *key_at_own_location(struct tracer *tracer, const struct node *node) {
  return make_spread(&tracer->builder, make_broadcast(&tracer->builder, tracer->keys[node->id], node->location),
                     node->dimensions);
}

// Copies a scan or a loop, with one more state for the key of each state. The keys come after the original states.
static struct node *trace_group(struct tracer *tracer, const struct node *group, struct node *copy) {
  const int count = state_count(group);
  struct node **values = copy->args;
  copy->arg_count += 2 * count;
  copy->args = NEW(tracer->made.arena, struct node *, copy->arg_count);
  copy->args[copy->arg_count - 1] = values[group->arg_count - 1];
  for (int n = 0; n < 2 * count; n++) {
    copy->args[n / count * count + n] = values[n];
    copy->args[n / count * count + n + count] = key_at_own_location(tracer, group->args[n]);
  }
  return add_copy(&tracer->builder, copy);
}

// A node with the same operation as the value, applied to the keys of the operands.
static struct node *mirror(struct tracer *tracer, const struct node *node, const struct node *value, int more_members) {
  struct node copy = *value;
  copy.member += more_members;
  copy.label.text = NULL;
  copy.args = NEW(tracer->made.arena, struct node *, node->arg_count);
  for (int n = 0; n < node->arg_count; n++)
    copy.args[n] = node->op == OP_RESULT ? value->args[n] : key_at_own_location(tracer, node->args[n]);
  return add_copy(&tracer->builder, &copy);
}

// The key of the element that an index selects. An index that is out of range gives a NaN, which is replaced by the key
// of no fault.
static struct node *indexed_key(struct tracer *tracer, const struct node *value, struct node *key) {
  struct builder *builder = &tracer->builder;
  struct node copy = *value;
  copy.label.text = NULL;
  copy.args = arena_copy(tracer->made.arena, value->args, (size_t)value->arg_count * sizeof(struct node *));
  copy.args[copy.arg_count - 1] =
      make_spread(builder, make_broadcast(builder, key, indexed_by(value)->location), indexed_by(value)->dimensions);
  key = add_copy(builder, &copy);
  return make_pointwise(builder, OP_WHERE, make_pointwise(builder, OP_ISNAN, key, NULL, NULL), tracer->none, key);
}

static struct node *inherited_key(struct tracer *tracer, const struct node *value, struct node **keys) {
  struct builder *builder = &tracer->builder;
  if (value->op == OP_FOLD)
    return keys[0]->dimensions & value->over ? make_fold(builder, keys[0], value->dimension, OP_MIN) : keys[0];
  if (is_indexing(value) && keys[value->arg_count - 1] != tracer->none)
    keys[value->arg_count - 1] = indexed_key(tracer, value, keys[value->arg_count - 1]);
  if (value->op == OP_WHERE)
    return keys[1] == keys[2] ? keys[1] : make_pointwise(builder, OP_WHERE, value->args[0], keys[1], keys[2]);
  struct node *key = tracer->none;
  for (int n = 0; n < value->arg_count; n++)
    key = least(tracer, key, keys[n]);
  if (!value->needs_column || value->op == OP_AT)
    return key;
  key = make_broadcast(builder, key, join_locations(key->location, value->args[0]->location));
  return make_reduction(builder, key, OP_MIN);
}

// Whether the node's result is never finite when its nth operand is a NaN or an infinity.
static bool passes_fault_on(const struct node *node, int n) {
  switch (node->op) {
  case OP_ADD:
  case OP_SUB:
  case OP_MUL:
  case OP_NEG:
  case OP_ABS:
  case OP_SQRT:
  case OP_WHERE:
    return true;
  default:
    return n == 0 && (node->op == OP_DIV || node->op == OP_FAST_DIV || node->op == OP_SCALE);
  }
}

// An operand that is finite exactly where the node is, and so has the same key; or NULL.
static const struct node *sole_origin(const struct node *node) {
  for (int n = 0; n < node->arg_count; n++) {
    const struct node *operand = node->args[n], *other = node->args[node->arg_count - 1 - n];
    const bool shrinks = node->op == OP_MUL && other->op == OP_CONSTANT && fabs(other->constant) <= 1;
    if ((shrinks || node->op == OP_NEG || node->op == OP_ABS) &&
        (is_pointwise(operand->op) || (operand->input && !is_geometry(operand))))
      return operand;
  }
  return NULL;
}

// All the operations in one operator's formula have the same cause. So only the operations that could hide a fault need
// to test for one.
static struct node *trace_operation(struct tracer *tracer, const struct node *node, struct node *value,
                                    struct node **keys) {
  const struct node *sole = sole_origin(node);
  if (sole) {
    tracer->parts[node->id] = sole->mark ? (struct key_parts){0} : tracer->parts[sole->id];
    return tracer->keys[sole->id];
  }
  struct node *own = own_key(tracer, node->input || !has_line(node->site) ? tracer->first_use[node->id] : node->site,
                             node->location, describe(tracer->builder.arena, node));
  for (int n = 0; n < node->arg_count; n++) {
    const struct key_parts parts = tracer->parts[node->args[n]->id];
    keys[n] = parts.own == own && !node->args[n]->mark && passes_fault_on(node, n) ? parts.given : keys[n];
  }
  tracer->parts[node->id] = (struct key_parts){inherited_key(tracer, value, keys), own};
  return key_of(tracer, value, tracer->parts[node->id].given, own);
}

static bool is_input_of_heights(const struct graph *graph, const struct node *node, const char *name) {
  return graph->heights_vary && node->input && equal(node->input->name, name) &&
         (graph->periodic[AXIS_Z] || equal(name, HEIGHTS_NAME));
}

// Gives a copy of the value the mark to be materialized. The value's key reads the original and not this copy, so one
// launch computes both the value and its key.
static struct node *marked_apart(struct tracer *tracer, struct node *value, const struct site *mark) {
  const struct node same = {.op = OP_BROADCAST,
                            .location = value->location,
                            .arg_count = 1,
                            .args = &value,
                            .mark = mark,
                            .label = value->label};
  return add_copy(&tracer->builder, &same);
}

static struct node *trace_node(void *pass, struct original original, struct node *copy) {
  struct tracer *tracer = pass;
  const struct node *node = original.node;
  tracer->builder.site = NULL; // no line of the script computes a key
  tracer->builder.birth = 0;
  if (is_group(node))
    return trace_group(tracer, node, copy);
  struct node **keys = NEW(tracer->made.arena, struct node *, node->arg_count), **key = &tracer->keys[node->id];
  for (int n = 0; n < node->arg_count; n++)
    keys[n] = tracer->keys[node->args[n]->id];
  if (node->op == OP_FAST_DIV)
    keys[1] = check_divisor(tracer, node, &copy->args[1], keys[1]);
  copy->mark = NULL;
  struct node *value = add_copy(&tracer->builder, copy);
  if (is_input_of_heights(&tracer->builder.graph, node, HEIGHTS_NAME))
    tracer->heights = value;
  if (is_input_of_heights(&tracer->builder.graph, node, TOP_HEIGHT_NAME))
    tracer->top = value;
  if (is_test(node) || node->op == OP_CONSTANT || node->op == OP_INDEX || node->op == OP_ORDINAL ||
      node->op == OP_SIZE || is_geometry(node))
    *key = tracer->none;
  else if (node->op == OP_STATE || node->op == OP_RESULT)
    *key = mirror(tracer, node, value, state_count(node->op == OP_STATE ? tracer->groups[node->id] : node->args[0]));
  else if (node->op == OP_BROADCAST || node->op == OP_ONE_NAN)
    *key = keys[0];
  else if (op_hands_on(node->op))
    *key = mirror(tracer, node, value, 0);
  else
    *key = trace_operation(tracer, node, value, keys);
  offer_mark(*key, node->mark);
  return node->mark ? marked_apart(tracer, value, node->mark) : value;
}

static void find_first_uses(struct tracer *tracer, const struct graph *graph) {
  for (int n = 0; n < graph->output_count; n++)
    tracer->first_use[graph->outputs[n].node->id] = graph->outputs[n].site;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      tracer->first_use[node->args[n]->id] = has_line(node->site) ? node->site : tracer->first_use[id];
  }
}

// The key of a cell whose upper face is below its lower face, or NULL if the kernel has no such input of heights. A
// cell with no thickness is no fault, and a NaN is left to the input's own key.
static struct node *key_of_fall(struct tracer *tracer, const struct graph *graph, const char *name, const char *what) {
  for (int id = 0; id < graph->nodes.count; id++)
    if (is_input_of_heights(graph, graph->nodes.items[id], name))
      return own_key(tracer, tracer->first_use[id], (struct location){"ccc"}, what);
  return NULL;
}

// The least key of all the cells whose heights the kernel is given, including those in the halo.
static struct node *check_heights(struct tracer *tracer, struct node *fall, struct node *top_fall,
                                  const int halo[AXIS_COUNT][2]) {
  struct builder *builder = &tracer->builder;
  struct node *lower = make_shift_up(builder, tracer->heights, -1);
  struct node *falls = make_pointwise(builder, OP_LT, make_shift_up(builder, tracer->heights, 1), lower, NULL);
  struct node *is_last = NULL;
  if (builder->graph.periodic[AXIS_Z]) { // the face above the last cell is the first face again
    struct node *k = make_index(builder, AXIS_Z, 'c');
    is_last =
        make_pointwise(builder, builder->graph.is_mirrored ? OP_GE : OP_LE, make_shift_up(builder, k, 2), k, NULL);
    falls = make_pointwise(builder, OP_AND, falls, make_pointwise(builder, OP_NOT, is_last, NULL, NULL), NULL);
  }
  struct node *const own = make_pointwise(builder, OP_WHERE, falls, fall, tracer->none), *key = own;
  FOR_EACH_AXIS (axis) {
    for (int by = -halo[axis][SIDE_LOW]; by <= halo[axis][SIDE_HIGH]; by++)
      key = least(tracer, key, by ? make_shift(builder, own, axis, 2 * by) : key);
  }
  if (!top_fall)
    return key;
  falls = make_pointwise(builder, OP_AND, is_last, make_pointwise(builder, OP_LT, tracer->top, lower, NULL), NULL);
  return least(tracer, key, make_pointwise(builder, OP_WHERE, falls, top_fall, tracer->none));
}

// Whether the output's stored type cannot hold every finite number of the kernel's precision.
static bool is_narrowed(const struct graph *graph, const struct output *output) {
  const td_precision type = element_type(output->format.type, graph->is_single);
  return type != TD_F64 && type != element_type(STORED_REAL, graph->is_single);
}

static struct node *key_of_range(struct tracer *tracer, const struct output *output) {
  return own_key(tracer, output->site, output_location(output),
                 arena_printf(tracer->builder.arena, "the output '%s' is outside the range of %s", output->name,
                              stored_type_name(output->format.type)));
}

// The key of a fault in an output's value, or else of a value that its stored type cannot hold.
static struct node *output_key(struct tracer *tracer, const struct output *output, struct node *given) {
  struct builder *builder = &tracer->builder;
  struct node *value = output->node;
  const char *what = arena_printf(builder->arena, "the output '%s' is a NaN or an infinity", output->name);
  struct node *key = key_of(tracer, value, given, own_key(tracer, output->site, value->location, what));
  if (output->total || !is_narrowed(&builder->graph, output))
    return key;
  const td_precision type = element_type(output->format.type, builder->graph.is_single);
  struct node *from = make_number(builder, td_range_from(type)), *below = make_number(builder, td_range_below(type));
  struct node *is_high_enough = make_pointwise(builder, OP_GE, value, from, NULL);
  struct node *fits =
      make_pointwise(builder, OP_AND, is_high_enough, make_pointwise(builder, OP_LT, value, below, NULL), NULL);
  struct node *stored = make_pointwise(builder, OP_WHERE, fits, value, make_number(builder, NAN));
  return key_of(tracer, stored, key, key_of_range(tracer, output));
}

static void add_output(struct graph *graph, struct arena *arena, struct walls *walls, struct output output) {
  const int count = graph->output_count++;
  graph->outputs = memcpy(NEW(arena, struct output, count + 1), graph->outputs, (size_t)count * sizeof output);
  graph->outputs[count] = output;
  walls->unwritten = memcpy(arena_alloc(arena, (size_t)count + 1, sizeof *walls->unwritten), walls->unwritten,
                            (size_t)count * sizeof *walls->unwritten);
}

// No single point knows whether a domain total fits its stored type. So the checker outputs the total itself, and
// td_answer_of tests it.
static void add_total(struct tracer *tracer, struct walls *walls, struct output total, int original) {
  struct graph *graph = &tracer->builder.graph;
  key_of_range(tracer, &total);
  total.name = arena_printf(tracer->builder.arena, TD_TOTAL_NAME, element_type(total.format.type, graph->is_single),
                            tracer->causes->count - 1);
  total.format.type = STORED_REAL;
  add_output(graph, tracer->builder.arena, walls, total);
  memcpy(walls->unwritten[graph->output_count - 1], walls->unwritten[original], sizeof *walls->unwritten);
}

struct graph trace_causes(struct arena *arena, const struct graph *graph, const int heights_halo[AXIS_COUNT][2],
                          struct walls *walls, struct causes *causes) {
  struct arena scratch = {0};
  const int count = graph->nodes.count;
  struct tracer tracer = {.builder = start_graph(arena, graph),
                          .causes = causes,
                          .made.arena = &scratch,
                          .sets.arena = &scratch,
                          .minima.arena = &scratch,
                          .parts = NEW(&scratch, struct key_parts, count),
                          .groups = groups_of_states(&scratch, graph),
                          .first_use = NEW(&scratch, const struct site *, count),
                          .keys = NEW(&scratch, struct node *, count)};
  tracer.none = make_number(&tracer.builder, INFINITY);
  find_first_uses(&tracer, graph);
  // Faults in the order of the heights get the lowest keys, since they would explain any other fault.
  struct node *fall = key_of_fall(
      &tracer, graph, HEIGHTS_NAME,
      graph->is_mirrored ? "the kernel has levels = 'top_down', but the heights '" HEIGHTS_NAME "' increase"
                         : "the kernel lacks levels = 'top_down', but the heights '" HEIGHTS_NAME "' decrease");
  struct node *top_fall = key_of_fall(&tracer, graph, TOP_HEIGHT_NAME,
                                      "the heights decrease from '" HEIGHTS_NAME "' to '" TOP_HEIGHT_NAME "'");
  rewrite_graph(&tracer.builder, graph, (struct rewrite){.pass = &tracer, .rule = trace_node});
  for (int n = 0; n < graph->output_count; n++) {
    struct output *output = &tracer.builder.graph.outputs[n];
    const struct output own = *output;
    output->node = output_key(&tracer, output, tracer.keys[graph->outputs[n].node->id]);
    const dimension_set dimensions = output->node->dimensions;
    FOR_EACH_DIMENSION (number, dimensions) {
      output->node = make_fold(&tracer.builder, output->node, graph->dimensions[number], OP_MIN);
    }
    output->format = (struct format){0};
    output->name = arena_printf(arena, "_key%d", n + 1);
    output->total = TOTAL_MIN, output->kept = 0;
    if (own.total && !own.kept && is_narrowed(graph, &own))
      add_total(&tracer, walls, own, n);
  }
  if (fall)
    add_output(&tracer.builder.graph, arena, walls,
               (struct output){.name = "_order_of_heights",
                               .node = check_heights(&tracer, fall, top_fall, heights_halo),
                               .total = TOTAL_MIN,
                               .site = graph->outputs[0].site});
  arena_release(&scratch);
  return prune_graph(arena, &tracer.builder.graph);
}
