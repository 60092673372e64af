// A node's wave is the length of the longest chain of folds that leads to it. The folds of one wave do not depend on
// one another. So the graph is copied wave by wave, and each wave starts with its loops.
#include "graph/folds.h"

#include "graph/rewrite.h"

#include <stdlib.h>

struct entry {
  const struct node *node;
  int wave;
  dimension_set in_columns;
  struct node *image;
};

// Folds that share a loop.
struct batch {
  LIST(struct entry *) folds;
  bool takes_columns;
};

struct batches {
  struct batch **items;
  int count, capacity;
};

dimension_set *dimensions_in_columns(struct arena *arena, const struct graph *graph) {
  dimension_set *in_columns = NEW(arena, dimension_set, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      in_columns[id] |= in_columns[node->args[n]->id] & ~crossed_dimensions(node, n);
    if (node->op != OP_AT && reads_from_end(node, AXIS_Z))
      in_columns[id] = node->dimensions;
  }
  return in_columns;
}

static int wave_of(const struct entry *entries, const struct node *node) {
  int wave = 0;
  for (int n = 0; n < node->arg_count; n++)
    wave = max_int(wave, entries[node->args[n]->id].wave + (node->op == OP_FOLD));
  return wave;
}

static int compare_entries(const void *a, const void *b) {
  const struct entry *first = *(struct entry *const *)a, *second = *(struct entry *const *)b;
  return first->wave != second->wave ? first->wave - second->wave : first->node->id - second->node->id;
}

// Groups a wave's folds into batches. A loop at a point needs all its states at the same location. A loop over whole
// columns may mix surfaces with fields that have levels.
static struct batches find_batches(struct arena *arena, const struct entry *entries, struct entry *const *wave,
                                   int count) {
  struct map known = {.arena = arena};
  struct batches batches = {0};
  for (int n = 0; n < count; n++) {
    const struct node *fold = wave[n]->node;
    if (fold->op != OP_FOLD)
      continue;
    const bool takes_columns = entries[fold->args[0]->id].in_columns & fold->over;
    uint64_t key[] = {fold->over, fold->dimensions, (uintptr_t)fold->scope, 0};
    memcpy(&key[3], moved_to(fold->location, AXIS_Z, (char)(takes_columns ? '*' : fold->location.on[AXIS_Z])).on,
           AXIS_COUNT);
    struct batch **batch = (struct batch **)map_at(&known, key, sizeof key);
    if (!*batch || (*batch)->folds.count == MAX_STATES) {
      *batch = arena_copy(arena, &(struct batch){.takes_columns = takes_columns}, sizeof **batch);
      PUSH(arena, &batches, *batch);
    }
    PUSH(arena, &(*batch)->folds, wave[n]);
  }
  return batches;
}

static struct label label_of_state(struct arena *arena, const struct node *fold) {
  const bool is_named = fold->label.text && fold->label.rank < OPERATOR_RANK;
  const char *word = fold->fold == OP_ADD ? "sum" : fold->fold == OP_MIN ? "least" : "greatest";
  return (struct label){arena_printf(arena, "%s_so_far", is_named ? fold->label.text : word), .rank = OPERATOR_RANK};
}

// One of the indices that a turn takes. If the last turn is short, the index may be past the end of the dimension.
struct term {
  struct node *index;
  struct node *exists; // the test that the index is in range; NULL if it always is
};

static struct term term_of(struct builder *builder, const struct dimension *dimension, struct node *counter, int copy,
                           int copies) {
  if (copy == 0)
    return (struct term){counter, NULL};
  struct node *index = make_pointwise(builder, OP_ADD, counter, make_number(builder, copy), NULL);
  index->member = copy;
  const bool divides = dimension->size != TD_ANY_SIZE && dimension->size % copies == 0;
  return (struct term){index,
                       divides ? NULL : make_pointwise(builder, OP_LT, index, make_size(builder, dimension), NULL)};
}

static struct node *add_term(struct builder *builder, const struct node *fold, struct node *operand,
                             struct node *so_far, struct term term) {
  const struct node pick = {.op = OP_PICK,
                            .location = fold->location,
                            .over = fold->over,
                            .is_trusted = true,
                            .arg_count = 2,
                            .args = (struct node *[]){term.index, operand}};
  struct node *folded = make_pointwise(builder, fold->fold, so_far, make_node(builder, pick), NULL);
  return term.exists ? make_pointwise(builder, OP_WHERE, term.exists, folded, so_far) : folded;
}

// A sum starts from 0, not from its first term, so a sum of negative zeros is +0, as it is along a column.
static struct node *initial_value(struct builder *builder, const struct node *fold) {
  struct node *neutral = make_number(builder, empty_fold(fold->fold));
  return make_spread(builder, make_broadcast(builder, neutral, fold->location), fold->dimensions);
}

// Makes the loop of one batch. Each turn takes `copies` indices, in order.
static void add_loop(struct builder *builder, const struct entry *entries, const struct batch *batch, int copies) {
  const struct node *first = batch->folds.items[0]->node;
  const struct dimension *dimension = first->dimension;
  const int count = batch->folds.count + 1;
  struct node **states = NEW(builder->arena, struct node *, count), **nexts = NEW(builder->arena, struct node *, count);
  struct term *terms = NEW(builder->arena, struct term, copies);
  builder->site = first->site, builder->birth = first->birth;
  struct scope *scope = make_scope(builder, first->scope, false);
  scope->folded = dimension, scope->copies = copies, scope->takes_columns = batch->takes_columns;
  states[0] = make_state(builder, scope, 0, make_number(builder, 0), (struct label){dimension->name, .rank = 1});
  nexts[0] = make_pointwise(builder, OP_ADD, states[0], make_number(builder, copies), NULL);
  for (int copy = 0; copy < copies; copy++)
    terms[copy] = term_of(builder, dimension, states[0], copy, copies);
  for (int n = 1; n < count; n++) {
    const struct node *fold = batch->folds.items[n - 1]->node;
    builder->site = fold->site, builder->birth = fold->birth;
    nexts[n] = states[n] =
        make_state(builder, scope, n, initial_value(builder, fold), label_of_state(builder->arena, fold));
    for (int copy = 0; copy < copies; copy++)
      nexts[n] = add_term(builder, fold, entries[fold->args[0]->id].image, nexts[n], terms[copy]);
  }
  struct node *turns = make_size(builder, dimension);
  if (copies > 1)
    turns = make_pointwise(builder, OP_CEIL, make_pointwise(builder, OP_DIV, turns, make_number(builder, copies), NULL),
                           NULL, NULL);
  struct node *loop = make_loop(builder, count, states, nexts, turns);
  for (int n = 1; n < count; n++) {
    struct entry *entry = batch->folds.items[n - 1];
    builder->site = entry->node->site, builder->birth = entry->node->birth;
    entry->image = offer_label(make_result(builder, loop, n), entry->node->label);
  }
}

static void add_wave(struct builder *builder, struct entry *entries, struct entry *const *wave, int count, int copies) {
  struct arena scratch = {0};
  const struct batches batches = find_batches(&scratch, entries, wave, count);
  for (int n = 0; n < batches.count; n++)
    add_loop(builder, entries, batches.items[n], batches.items[n]->takes_columns && wave[0]->wave == 1 ? copies : 1);
  for (int n = 0; n < count; n++) {
    struct node copy = *wave[n]->node;
    if (copy.op == OP_FOLD)
      continue;
    copy.args = NEW(&scratch, struct node *, copy.arg_count);
    for (int a = 0; a < copy.arg_count; a++)
      copy.args[a] = entries[wave[n]->node->args[a]->id].image;
    wave[n]->image = add_copy(builder, &copy);
  }
  arena_release(&scratch);
}

struct graph folds_as_loops(struct arena *arena, const struct graph *graph, int copies) {
  struct arena scratch = {0};
  const int count = graph->nodes.count;
  struct entry *entries = NEW(&scratch, struct entry, count), **order = NEW(&scratch, struct entry *, count);
  const dimension_set *in_columns = dimensions_in_columns(&scratch, graph);
  for (int id = 0; id < count; id++) {
    entries[id] =
        (struct entry){graph->nodes.items[id], wave_of(entries, graph->nodes.items[id]), in_columns[id], NULL};
    order[id] = &entries[id];
  }
  qsort(order, (size_t)count, sizeof(struct entry *), compare_entries);
  struct builder builder = start_graph(arena, graph);
  for (int first = 0, end = 0; first < count; first = end) {
    while (end < count && order[end]->wave == order[first]->wave)
      end++;
    add_wave(&builder, entries, order + first, end - first, copies);
  }
  builder.graph.outputs = arena_copy(arena, graph->outputs, (size_t)graph->output_count * sizeof *graph->outputs);
  for (int n = 0; n < graph->output_count; n++)
    builder.graph.outputs[n].node = entries[graph->outputs[n].node->id].image;
  arena_release(&scratch);
  return builder.graph;
}
