// Decides where to cut a kernel into several launches.
//
// It prices the halves that each proposed cut would leave, takes the cheapest pair, and goes on with each of those. The
// parts replace the whole only if together they are clearly faster.
#include "plan/cost.h"
#include "plan/divisions.h"
#include "plan/parameters.h"
#include "plan/planner.h"
#include "plan/price.h"

#include <math.h>

// A cut must save these shares of the time. One that needs temporaries also takes memory.
static const double CLEAR_GAIN = 0.04, GAIN_FOR_TEMPORARIES = 0.08;

// Unless memory bounds it, a GPU's launch is measured to take this much more than its estimate, beside its own halves.
static const double CROWDING = 1.05;

// Halves that take this much longer than the whole are not worth cutting further.
static const double HOPELESS = 1.15;

// A larger kernel gets fewer proposals for each cut, so that planning takes about as long for all.
enum { MOST_PROPOSALS = 10, PROPOSED_NODES = 10000 };

struct cutter {
  struct splitter *splitter;
  const struct compiled *kernel;
  int proposals;
};

// A graph, and its time as one launch, in milliseconds on the usual grid.
struct piece {
  struct graph graph;
  double time; // INFINITY if it cannot be one
  bool spills, is_crowded, is_deep, has_columns;
};

static struct piece piece_of(const struct compiled *launch) {
  if (!launch->plan.fits || spare_parameters(launch) < 0)
    return (struct piece){launch->graph, INFINITY, .spills = true};
  const struct price price = price_of(launch);
  return (struct piece){launch->graph, launch_ms(launch, price, USUAL_GRID),
                        .spills = price.registers > launch->options.target->registers,
                        .is_crowded = fmax(price.instructions, price.waiting) > price.memory,
                        .has_columns = launch->plan.along[AXIS_Z].is_whole};
}

static struct piece unplanned(struct graph graph) {
  return (struct piece){graph, INFINITY, .spills = true, .is_deep = nests_deeply(&graph)};
}

static struct piece try_piece(const struct cutter *cutter, struct graph graph) {
  struct piece piece = unplanned(graph);
  struct context trial;
  struct compiled launch;
  context_init(&trial);
  if (!piece.is_deep && plan_part(&trial, cutter->kernel, graph, &launch))
    piece = piece_of(&launch);
  context_release(&trial);
  return piece;
}

// In milliseconds on the usual grid.
static double least_ms(const struct cutter *cutter, struct location location, double fields, double instructions) {
  double points = 1;
  FOR_EACH_AXIS (axis) {
    points *= location.on[axis] == '-' ? 1 : (double)USUAL_GRID[axis];
  }
  return points * least_picoseconds(&cutter->kernel->options, fields, instructions) / 1e9;
}

// No plan beats loading each field once, and computing each node once.
static double least_time(const struct cutter *cutter, const struct graph *graph, int more_fields) {
  const int rank = graph_rank(graph);
  struct location full = NOWHERE;
  double fields = more_fields, instructions = 0;
  for (int n = 0; n < graph->output_count; n++)
    fields += rank_of(output_location(&graph->outputs[n])) == rank;
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (rank_of(node->location) < rank)
      continue;
    full = node->location;
    fields += node->input != NULL;
    instructions += node_cost(node);
  }
  return least_ms(cutter, full, fields, instructions);
}

// The runtime first copies a field that one launch updates in place, if a later one reads it.
static double copying_time(const struct cutter *cutter, struct graphs graphs) {
  struct arena scratch = {0};
  struct map stored = {.arena = &scratch};
  double time = 0;
  for (int n = 0; n < graphs.items[0].output_count; n++)
    *map_at_name(&stored, graphs.items[0].outputs[n].name) = &stored;
  for (int id = 0; id < graphs.items[1].nodes.count; id++) {
    const struct node *node = graphs.items[1].nodes.items[id];
    const struct argument *argument = node->input && map_find_name(&stored, node->input->name)
                                          ? find_argument(cutter->splitter->interface, node->input->name)
                                          : NULL;
    time += argument && argument->role == TD_IN_PLACE ? least_ms(cutter, node->location, 2, 0) : 0;
  }
  arena_release(&scratch);
  return time;
}

// A pin on the GPU is for the kernel as it is written, so that is cut only if it must be. So is a checker, whose
// size matters more than its time, unless it takes whole columns: it would repeat its scans for each neighbour.
static bool may_gain(const struct cutter *cutter, const struct piece *piece) {
  const struct options *options = &cutter->kernel->options;
  const bool is_pinned = options->pin.schedule == SCHEDULE_INLINE ||
                         (options->pin.schedule != SCHEDULE_AUTO && options->target->has_blocks);
  const bool stays_whole = is_pinned || (options->is_checker && !piece->has_columns);
  return (piece->spills || !stays_whole) && least_time(cutter, &piece->graph, 1) < (1 - CLEAR_GAIN) * piece->time;
}

struct halves {
  struct cut cut;
  struct piece pieces[2];
  double time;
};

// Gives false if no cut is likely to pay. Where none leaves halves that can be launched, it takes the first that leaves
// smaller ones.
static bool find_halves(const struct cutter *cutter, const struct piece *whole, struct arena *scratch,
                        struct halves *best) {
  const struct cuts cuts =
      propose_cuts(scratch, cutter->splitter, &whole->graph, whole->is_deep, whole->is_deep ? 1 : cutter->proposals);
  *best = (struct halves){.time = HOPELESS * whole->time};
  for (const struct cut *cut = cuts.items; cut < cuts.items + cuts.count; cut++) {
    struct context trial;
    context_init(&trial);
    const struct graphs graphs = split_in_two(&(struct splitter){&trial, cutter->splitter->interface, .is_trial = true},
                                              &whole->graph, cut->is_passed, cut->is_late);
    const double least[] = {least_time(cutter, &graphs.items[0], 0), least_time(cutter, &graphs.items[1], 0)};
    const bool shrinks = max_int(graphs.items[0].nodes.count, graphs.items[1].nodes.count) < whole->graph.nodes.count;
    struct halves halves = {*cut, .time = least[0] + least[1] + copying_time(cutter, graphs)};
    for (int n = 0; n < 2 && shrinks && (halves.time < best->time || isinf(best->time)); n++) {
      halves.pieces[n] = try_piece(cutter, graphs.items[n]);
      halves.time += halves.pieces[n].time - least[n];
    }
    if (shrinks && (halves.time < best->time || (isinf(best->time) && !best->cut.is_late)))
      *best = halves;
    context_release(&trial);
  }
  return best->cut.is_late != NULL;
}

// Adds the piece, or parts of it that are faster. Gives their time, and sets `rival` to how many times as long the
// loser would take, if there is one.
static double add_fastest(const struct cutter *cutter, const struct piece *whole, struct graphs *pieces,
                          double *rival) {
  struct arena scratch = {0}, *arena = &cutter->splitter->context->arena;
  struct decisions *decisions = &cutter->splitter->decisions;
  const int before = pieces->count, decided = decisions->count, named = cutter->splitter->taken.count;
  struct halves halves;
  double time = 0, ignored;
  bool is_cut = may_gain(cutter, whole) && find_halves(cutter, whole, &scratch, &halves);
  *rival = INFINITY;
  if (is_cut) {
    record_cut(cutter->splitter, &whole->graph, halves.cut);
    const struct graphs graphs =
        split_in_two(cutter->splitter, &whole->graph, halves.cut.is_passed, halves.cut.is_late);
    time = copying_time(cutter, graphs);
    for (int n = 0; n < 2; n++) {
      halves.pieces[n].graph = graphs.items[n];
      time += add_fastest(cutter, &halves.pieces[n], pieces, &ignored);
    }
    const bool has_temporaries =
        graphs.items[0].output_count + graphs.items[1].output_count > whole->graph.output_count;
    const double uncut = whole->time * (whole->is_crowded ? CROWDING : 1);
    is_cut = time < (1 - (has_temporaries ? GAIN_FOR_TEMPORARIES : CLEAR_GAIN)) * uncut;
    *rival = is_cut ? uncut / time : time / uncut;
  }
  arena_release(&scratch);
  if (is_cut)
    return time;
  pieces->count = before;
  decisions->count = decided;
  release_names(cutter->splitter, named);
  PUSH(arena, decisions, (struct decision){0});
  PUSH(arena, pieces, whole->graph);
  return whole->time;
}

static const char *reason_for(const struct compiled *kernel, const struct piece *whole) {
  return whole->is_deep                 ? "its stencils nest too deep for a single launch"
         : spare_parameters(kernel) < 0 ? "a single launch would have more parameters than CUDA allows"
         : !kernel->plan.fits           ? "the buffers of a single launch would not fit in shared memory"
         : whole->spills                ? "a single launch would need more registers than a thread can have"
                                        : "a single launch is estimated to be slower";
}

bool choose_cuts(struct splitter *splitter, struct compiled *kernel) {
  if (kernel->frozen)
    return follow_cuts(splitter, kernel);
  struct context *context = splitter->context;
  const struct cutter cutter = {splitter, kernel,
                                max_int(min_int(PROPOSED_NODES / kernel->graph.nodes.count, MOST_PROPOSALS), 1)};
  struct piece whole = unplanned(kernel->graph);
  if (!whole.is_deep) {
    if (!choose_plan(context, kernel))
      return false;
    whole = piece_of(kernel);
  }
  struct graphs pieces = {0};
  double rival;
  add_fastest(&cutter, &whole, &pieces, &rival);
  kernel->rival_ratio = isfinite(rival) ? rival : 0;
  if (pieces.count == 1)
    return !whole.is_deep || choose_plan(context, kernel);
  kernel->split_reason = reason_for(kernel, &whole);
  return add_parts(context, kernel, pieces);
}
