// Chooses the values that one launch passes to the next, as the minimum cut of a flow network.
//
// Each node has two vertices. One means that the second launch has the node's value, and the other that the second
// launch computes it. The capacity of the edge between them is the cost of passing the value. Flow runs from the late
// nodes to their operands. It may leave the network at each computing vertex, up to the cost of computing that node
// again. When no more can flow, the vertices that can still be reached belong to the second launch.
#include "plan/cost.h"
#include "plan/divisions.h"

enum { ROOT, NONE = -1, SMALL_SHARE = 16 }; // a field that lacks an axis costs 1 / SMALL_SHARE of a full one

// Edge n ^ 1 is the reverse of edge n.
struct edge {
  int to, next, room;
};

struct vertex {
  int first_edge, demand;
  int path;     // the edge by which the latest search reached the vertex, or NONE
  bool is_shut; // an edge of that path has since become full
};

struct network {
  struct vertex *vertices;
  struct edge *edges;
  int count, edge_count, *queue;
};

static int has_value(int id) { return 2 * id + 1; }
static int computes(int id) { return 2 * id + 2; }

static void add_edge(struct network *network, int from, int to, int room) {
  network->edges[network->edge_count] = (struct edge){to, network->vertices[from].first_edge, room};
  network->vertices[from].first_edge = network->edge_count++;
}

static void connect(struct network *network, int from, int to, int room) {
  add_edge(network, from, to, room);
  add_edge(network, to, from, 0);
}

static int previous(const struct network *network, int vertex) {
  return network->edges[network->vertices[vertex].path ^ 1].to;
}

// Searches breadth first from the root, along edges that have room. Returns the number of vertices reached.
static int search(struct network *network) {
  for (int n = 0; n < network->count; n++)
    network->vertices[n].path = NONE, network->vertices[n].is_shut = false;
  int reached = 1;
  for (int n = 0; n < reached; n++) {
    for (int e = network->vertices[network->queue[n]].first_edge; e != NONE; e = network->edges[e].next) {
      const struct edge edge = network->edges[e];
      if (edge.room > 0 && edge.to != ROOT && network->vertices[edge.to].path == NONE) {
        network->vertices[edge.to].path = e;
        network->queue[reached++] = edge.to;
      }
    }
  }
  return reached;
}

// Sends as much of a vertex's demand as its path has room for, and returns that amount.
static int serve(struct network *network, int end) {
  struct vertex *vertices = network->vertices;
  int amount = vertices[end].demand, stop = end;
  for (; stop != ROOT && amount > 0; stop = previous(network, stop))
    amount = vertices[stop].is_shut ? 0 : min_int(amount, network->edges[vertices[stop].path].room);
  for (int at = end; at != stop; at = previous(network, at)) {
    network->edges[vertices[at].path].room -= amount;
    network->edges[vertices[at].path ^ 1].room += amount;
    vertices[at].is_shut = amount == 0;
  }
  vertices[end].demand -= amount;
  return amount;
}

static void fill(struct network *network) {
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    const int reached = search(network);
    for (int n = 1; n < reached; n++)
      has_grown |= serve(network, network->queue[n]) > 0;
  }
}

int graph_rank(const struct graph *graph) {
  int rank = 0;
  for (int id = 0; id < graph->nodes.count; id++)
    rank = max_int(rank, rank_of(graph->nodes.items[id]->location));
  return rank;
}

// By node: the cost of passing it. That is a store and a load, or only a load for an output, which is stored anyway.
// Ties go to the cut that does not make the first launch load a further input.
static const int *find_tolls(struct arena *arena, const struct splitter *splitter, const struct graph *graph,
                             const int *worth, dimension_set passed) {
  const struct output *const *outputs = readable_outputs(arena, splitter, graph);
  const int rank = graph_rank(graph);
  int *tolls = NEW(arena, int, graph->nodes.count);
  bool *needs_more = NEW(arena, bool, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    const bool is_full = rank_of(node->location) == rank;
    needs_more[id] = node->input && is_full && !worth[id];
    for (int n = 0; n < node->arg_count; n++)
      needs_more[id] |= needs_more[node->args[n]->id];
    tolls[id] = !can_be_temporary(node) || node->dimensions != passed
                    ? ENDLESS
                    : (outputs[id] ? 1 : 2) * NUMBER_COST / (is_full ? 1 : SMALL_SHARE) + needs_more[id];
  }
  return tolls;
}

const bool *find_narrows(struct arena *arena, const struct splitter *splitter, const struct graph *graph,
                         const int *worth, const bool *is_late, dimension_set passed) {
  struct arena scratch = {0};
  const int count = 2 * graph->nodes.count + 1, *tolls = find_tolls(&scratch, splitter, graph, worth, passed);
  int edges = 0;
  for (int id = 0; id < graph->nodes.count; id++)
    edges += 2 * (1 + graph->nodes.items[id]->arg_count);
  struct network network = {NEW(&scratch, struct vertex, count), NEW(&scratch, struct edge, edges), count, 0,
                            NEW(&scratch, int, count)};
  for (int n = 0; n < count; n++)
    network.vertices[n].first_edge = NONE;
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    connect(&network, is_late[id] ? ROOT : has_value(id), computes(id), is_late[id] ? ENDLESS : tolls[id]);
    network.vertices[computes(id)].demand = is_late[id] ? 0 : worth[id];
    for (int n = 0; n < node->arg_count; n++)
      connect(&network, computes(id), has_value(node->args[n]->id), ENDLESS);
  }
  fill(&network);
  bool *is_passed = NEW(arena, bool, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++)
    is_passed[id] = network.vertices[has_value(id)].path != NONE && network.vertices[computes(id)].path == NONE;
  arena_release(&scratch);
  return is_passed;
}
