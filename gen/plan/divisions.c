// Proposes the cuts of a kernel into two launches. Each proposal begins as a division, which names some nodes as early,
// for the first launch, and some as late, for the second. find_narrows then assigns the nodes in between. There are six
// kinds of division:
//
//   by indices   after the values that all the indices of the outputs' dimensions have in common
//   by phase     where stencils feed a scan or a solve, or read the result of one in other columns
//   at outputs   after the outputs from which other outputs are computed
//   by outputs   between the two groups of outputs that share least work
//   by depth     between the inner and the outer ones of nested horizontal stencils
//   by work      between the first and the last terms of a long formula
#include "plan/divisions.h"

#include "plan/cost.h"
#include "plan/planner.h"

#include <math.h>
#include <stdlib.h>

enum {
  FIRMLY = 16 * NUMBER_COST, // the worth of a node that the first launch should compute
  MOST_SORTED_OUTPUTS = 10,  // up to so many outputs, every way to share them between two launches is compared

  // The most columns in which one launch should need an average operation, and an average scan, for each column that it
  // stores.
  MOST_COLUMNS = 100,
  MOST_SCANNED_COLUMNS = 12,
};

// Pairs of fractions of a graph's depth or work. Nodes below the first fraction are early, and those above the second
// are late.
static const struct window { double early, late; } windows[] = {{0.375, 0.625}, {0.25, 0.4}, {0.6, 0.75}, {0.5, 0.5}};

struct proposer {
  struct arena *arena, *scratch;
  const struct splitter *splitter;
  const struct graph *graph;
  int rank, most;
  struct cuts cuts;
};

// The three arrays are by node. A firm node is an early node that has the worth FIRMLY.
struct division {
  bool *is_firm, *is_early, *is_late; // the operands of an early node are early, and the readers of a late one late
  int eagerness;                      // a factor on the cost of computing an early node again
  dimension_set passed;               // the dimensions of the values that the first launch passes on
};

static struct division new_division(const struct proposer *proposer, int eagerness) {
  const int count = proposer->graph->nodes.count;
  return (struct division){NEW(proposer->scratch, bool, count), NEW(proposer->scratch, bool, count),
                           NEW(proposer->arena, bool, count), eagerness, proposer->graph->outputs[0].node->dimensions};
}

static bool is_full(const struct proposer *proposer, const struct node *node) {
  return rank_of(node->location) == proposer->rank;
}

static int sideways(const struct node *node) { return abs(offset_along(node, AXIS_X) + offset_along(node, AXIS_Y)); }

static int weight_of(const struct proposer *proposer, const struct node *node) {
  return node->needs_column ? NUMBER_COST : !is_full(proposer, node) ? 0 : node->input ? NUMBER_COST : node_cost(node);
}

static void spread(const struct graph *graph, struct division division) {
  for (int id = 0; id < graph->nodes.count; id++)
    for (int n = 0; n < graph->nodes.items[id]->arg_count; n++)
      division.is_late[id] |= division.is_late[graph->nodes.items[id]->args[n]->id];
  for (int n = 0; n < graph->output_count; n++)
    division.is_early[graph->outputs[n].node->id] = true;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    division.is_early[id] = (division.is_early[id] || division.is_firm[id]) && !division.is_late[id];
    for (int n = 0; n < graph->nodes.items[id]->arg_count; n++)
      division.is_early[graph->nodes.items[id]->args[n]->id] |= division.is_early[id];
  }
}

static bool are_same(const struct graph *graph, struct cut a, struct cut b) {
  for (int n = 0; n < graph->output_count; n++)
    if (a.is_late[graph->outputs[n].node->id] != b.is_late[graph->outputs[n].node->id])
      return false;
  return !memcmp(a.is_passed, b.is_passed, (size_t)graph->nodes.count * sizeof(bool));
}

// Both launches must have something to store.
static bool divides(const struct graph *graph, struct cut cut) {
  bool has_first = memchr(cut.is_passed, true, (size_t)graph->nodes.count), has_second = false;
  for (int n = 0; n < graph->output_count; n++)
    *(cut.is_late[graph->outputs[n].node->id] ? &has_second : &has_first) = true;
  return has_first && has_second;
}

static void propose(struct proposer *proposer, struct division division) {
  const struct graph *graph = proposer->graph;
  if (proposer->cuts.count == proposer->most || !memchr(division.is_late, true, (size_t)graph->nodes.count))
    return;
  spread(graph, division);
  int *worth = NEW(proposer->scratch, int, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    worth[id] = division.is_firm[id]
                    ? FIRMLY
                    : division.is_early[id] * weight_of(proposer, node) * (node->input ? 1 : division.eagerness);
  }
  const struct cut cut = {
      find_narrows(proposer->arena, proposer->splitter, graph, worth, division.is_late, division.passed),
      division.is_late};
  bool is_new = divides(graph, cut);
  for (int n = 0; is_new && n < proposer->cuts.count; n++)
    is_new = !are_same(graph, cut, proposer->cuts.items[n]);
  if (is_new)
    PUSH(proposer->arena, &proposer->cuts, cut);
}

// By indices

static void divide_by_indices(struct proposer *proposer) {
  enum { EAGERLY = 64 }; // an early node that is not passed is computed again for each index, or for every few
  struct division division = new_division(proposer, EAGERLY);
  for (int id = 0; id < proposer->graph->nodes.count; id++) {
    division.is_late[id] = proposer->graph->nodes.items[id]->dimensions & division.passed;
    division.is_early[id] = !division.is_late[id];
  }
  division.passed = 0;
  propose(proposer, division);
}

// By phase

enum phase { NO_PHASE, STENCILS, COLUMNS };

// A stencil of a surface field is too cheap to start a phase, unless an earlier phase leads to that field.
static enum phase phase_of(const struct proposer *proposer, const struct node *node, int phases) {
  return node->needs_column ? COLUMNS : sideways(node) && (is_full(proposer, node) || phases) ? STENCILS : NO_PHASE;
}

// By node: the number of its phase. Odd phases have horizontal stencils, and even phases have work on whole columns.
static const int *count_phases(const struct proposer *proposer, int *most) {
  int *phases = NEW(proposer->scratch, int, proposer->graph->nodes.count);
  for (int id = 0; id < proposer->graph->nodes.count; id++) {
    const struct node *node = proposer->graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      phases[id] = max_int(phases[id], phases[node->args[n]->id]);
    const enum phase phase = phase_of(proposer, node, phases[id]);
    while (phase != NO_PHASE && (phases[id] == 0 || phases[id] % 2 != (phase == STENCILS)))
      phases[id]++;
    *most = max_int(*most, phases[id]);
  }
  return phases;
}

// Cuts after a few of the phases near the middle. The first launch takes the stencils and the column work of the phases
// up to there, or only their column work.
static void divide_by_phase(struct proposer *proposer) {
  enum { MOST_TRIED = 3 };
  int most = 0;
  const int *phases = count_phases(proposer, &most);
  for (int tried = 0; tried < min_int(most - 1, MOST_TRIED); tried++) {
    const int last_early = 1 + (most - 2) / 2 + (tried % 2 ? (tried + 1) / 2 : -tried / 2);
    for (int takes_stencils = 1; takes_stencils >= last_early % 2; takes_stencils--) {
      const struct division division = new_division(proposer, 1);
      for (int id = 0; id < proposer->graph->nodes.count; id++) {
        const enum phase phase = phase_of(proposer, proposer->graph->nodes.items[id], phases[id]);
        division.is_late[id] = phases[id] > last_early;
        division.is_firm[id] = !division.is_late[id] && (phase == COLUMNS || (phase == STENCILS && takes_stencils));
      }
      propose(proposer, division);
    }
  }
}

// At outputs

static void divide_at_outputs(struct proposer *proposer) {
  const struct graph *graph = proposer->graph;
  const struct output *const *outputs = readable_outputs(proposer->scratch, proposer->splitter, graph);
  const struct division division = new_division(proposer, 0);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      division.is_late[id] |= division.is_late[node->args[n]->id] || outputs[node->args[n]->id];
    division.is_firm[id] = outputs[id] && !division.is_late[id];
  }
  propose(proposer, division);
}

// By outputs

// The outputs for the first launch, as bits. They are chosen so that the work that both launches need is small beside
// the work of the smaller launch.
static unsigned loosest_outputs(const struct proposer *proposer) {
  const struct graph *graph = proposer->graph;
  const unsigned sets = 1U << graph->output_count;
  unsigned *users = NEW(proposer->scratch, unsigned, graph->nodes.count), best = 1;
  double *weights = NEW(proposer->scratch, double, sets), least = ENDLESS;
  for (int n = 0; n < graph->output_count; n++)
    users[graph->outputs[n].node->id] |= 1U << n, weights[1U << n] = NUMBER_COST;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    weights[users[id]] += weight_of(proposer, node);
    for (int n = 0; n < node->arg_count; n++)
      users[node->args[n]->id] |= users[id];
  }
  for (unsigned first = 1; first < sets - 1; first += 2) {
    double sides[2] = {0}, shared = 0;
    for (unsigned set = 1; set < sets; set++)
      *((set & first) && (set & ~first) ? &shared : &sides[!(set & first)]) += weights[set];
    const double score = (shared + NUMBER_COST) / (shared + (sides[0] < sides[1] ? sides[0] : sides[1]));
    if (score < least)
      least = score, best = first;
  }
  return best;
}

// A value that both launches need is computed in both, or is passed if that costs less.
static void divide_by_outputs(struct proposer *proposer) {
  const struct graph *graph = proposer->graph;
  const unsigned first = graph->output_count <= MOST_SORTED_OUTPUTS ? loosest_outputs(proposer) : 0;
  for (int eagerness = 0; eagerness <= 1 && graph->output_count > 1; eagerness++) {
    const struct division division = new_division(proposer, eagerness);
    for (int n = 0; n < graph->output_count; n++)
      division.is_early[graph->outputs[n].node->id] |= first ? first >> n & 1 : n < graph->output_count / 2;
    for (int id = graph->nodes.count - 1; id >= 0; id--)
      for (int n = 0; n < graph->nodes.items[id]->arg_count; n++)
        division.is_early[graph->nodes.items[id]->args[n]->id] |= division.is_early[id];
    for (int id = 0; id < graph->nodes.count; id++)
      division.is_late[id] = !division.is_early[id];
    propose(proposer, division);
  }
}

// By depth

// The longest total of horizontal shifts from the inputs to a node, and from that node to an output.
struct depth {
  int behind, ahead;
};

static int step_of(const struct proposer *proposer, const struct node *node) {
  return is_full(proposer, node) ? sideways(node) : 0;
}

static void divide_by_depth(struct proposer *proposer, struct window window) {
  const struct graph *graph = proposer->graph;
  struct depth *depths = NEW(proposer->scratch, struct depth, graph->nodes.count);
  int deepest = 0;
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      depths[id].behind = max_int(depths[id].behind, depths[node->args[n]->id].behind + step_of(proposer, node));
    deepest = max_int(deepest, depths[id].behind);
  }
  if (deepest < 2)
    return;
  const int early = max_int((int)(window.early * deepest), 1),
            late = max_int(min_int((int)(window.late * deepest + 0.5), deepest - 1), early);
  const struct division division = new_division(proposer, 1);
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++) {
      int *ahead = &depths[node->args[n]->id].ahead;
      *ahead = max_int(*ahead, depths[id].ahead + step_of(proposer, node));
    }
    division.is_late[id] = depths[id].behind > late;
    division.is_firm[id] = step_of(proposer, node) && depths[id].ahead >= deepest - early;
  }
  propose(proposer, division);
}

// By work

// By node: its place in an order of work, which is after those of its operands and less than the number of nodes. In
// depth-first order, one term of a formula is finished before the next begins. In the other order each node comes as
// late as it can, so long chains advance side by side.
static const int *find_turns(const struct proposer *proposer, bool is_depth_first) {
  const struct graph *graph = proposer->graph;
  int *turns = NEW(proposer->scratch, int, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++)
    turns[id] = is_depth_first ? id : graph->nodes.count - 1;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      turns[node->args[n]->id] = min_int(turns[node->args[n]->id], turns[id] - 1);
  }
  return turns;
}

static void divide_by_work(struct proposer *proposer, struct window window, bool is_depth_first) {
  const struct graph *graph = proposer->graph;
  const int count = graph->nodes.count, *turns = find_turns(proposer, is_depth_first);
  const struct division division = new_division(proposer, 2);
  double *done = NEW(proposer->scratch, double, count + 1); // by turn: the work before it
  for (int id = 0; id < count; id++)
    done[turns[id] + 1] += weight_of(proposer, graph->nodes.items[id]);
  for (int turn = 0; turn < count; turn++)
    done[turn + 1] += done[turn];
  for (int id = 0; id < count; id++) {
    division.is_late[id] = done[turns[id]] > window.late * done[count];
    division.is_early[id] = done[turns[id] + 1] <= window.early * done[count];
  }
  propose(proposer, division);
}

struct cuts propose_cuts(struct arena *arena, const struct splitter *splitter, const struct graph *graph, bool is_deep,
                         int most) {
  struct arena scratch = {0};
  struct proposer proposer = {arena, &scratch, splitter, graph, graph_rank(graph), most, {0}};
  if (is_deep)
    divide_by_depth(&proposer, windows[0]);
  divide_by_indices(&proposer);
  divide_by_phase(&proposer);
  divide_at_outputs(&proposer);
  divide_by_outputs(&proposer);
  for (int n = 0; n < COUNT_OF(windows); n++) {
    divide_by_depth(&proposer, windows[n]);
    divide_by_work(&proposer, windows[n], true);
  }
  divide_by_work(&proposer, windows[0], false);
  arena_release(&scratch);
  return proposer.cuts;
}

// The number of columns that need a node has two bounds: the area of a box around those columns, and the sum of the
// numbers for the node's readers.
bool nests_deeply(const struct graph *graph) {
  struct arena scratch = {0};
  struct need {
    struct box box;
    double columns;
  } *needs = NEW(&scratch, struct need, graph->nodes.count);
  double operations = 0, scans = 0; // the columns that they are needed in, beyond the allowance
  for (int n = 0; n < graph->output_count; n++)
    needs[graph->outputs[n].node->id].columns = 1;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    struct box box = needs[id].box;
    const double columns = fmin(needs[id].columns, (box.high[AXIS_X] - box.low[AXIS_X] + 1.0) *
                                                       (box.high[AXIS_Y] - box.low[AXIS_Y] + 1.0));
    operations += is_pointwise(node->op) * (columns - MOST_COLUMNS);
    scans += node->needs_column * (columns - MOST_SCANNED_COLUMNS);
    FOR_EACH_AXIS (axis) {
      box.low[axis] += offset_along(node, axis), box.high[axis] += offset_along(node, axis);
    }
    for (int n = 0; n < node->arg_count; n++) {
      struct need *need = &needs[node->args[n]->id];
      *need = (struct need){need->columns ? box_around(need->box, box) : box, need->columns + columns};
    }
  }
  arena_release(&scratch);
  return operations > 0 || scans > 0;
}
