// A state depends on its own next value, so the walk over the graph repeats until it finds nothing new. As in walls.h,
// the search runs on an endless column, and then on short ones.
#include "graph/terms.h"

#include "graph/undefined.h"

struct search {
  struct terms *terms;
  struct line line;
  bool grew;
};

struct term_key {
  int id;
  struct level level;
};

const struct dependence *dependence_of(const struct terms *terms, const struct node *node) {
  static const struct dependence none;
  return node->id < terms->seed->id ? &none : &terms->nodes[node->id - terms->seed->id];
}

bool reads_level(const struct terms *terms, const struct node *node, struct level level) {
  const struct term_key key = {node->id, level};
  return map_find(&terms->by_level, &key, sizeof key);
}

static const struct node *group_of(const struct terms *terms, const struct scope *scope) {
  return map_find_pointer(&terms->groups, scope);
}

bool is_affected_scope(const struct terms *terms, const struct scope *scope) {
  const struct node *group = group_of(terms, scope);
  return group && dependence_of(terms, group)->is_affected;
}

static struct level from_wall(enum side side, int points, const struct node *node) {
  const int half_cells = 2 * points + (node->location.on[AXIS_Z] == 'c');
  return (struct level){(enum origin)side, side == SIDE_LOW ? half_cells : -half_cells};
}

// A loop's whole body must count its levels from one origin, so a wall piece inside a loop fixes no point.
struct level fixed_point_of(const struct terms *terms, const struct node *node, int n) {
  if (node->op == OP_END)
    return from_wall(node->side, 0, node->args[0]);
  if (node->op != OP_PIECEWISE || node->axis != AXIS_Z || n == 0 || group_of(terms, node->args[n]->scope))
    return (struct level){FROM_OWN_POINT, 0};
  return n <= node->low_pieces ? from_wall(SIDE_LOW, n - 1, node)
                               : from_wall(SIDE_HIGH, n - 1 - node->low_pieces, node);
}

static struct dependence *own_dependence(struct search *search, const struct node *node) {
  return &search->terms->nodes[node->id - search->terms->seed->id];
}

static void add_term(struct search *search, const struct node *node, struct term added) {
  struct terms *terms = search->terms;
  const struct term_key key = {node->id, added.level};
  struct term **known = (struct term **)map_at(&terms->by_level, &key, sizeof key);
  if (!*known) {
    *known = NEW(terms->arena, struct term, 1);
    **known = (struct term){.level = added.level, .end = added.end};
    PUSH(terms->arena, &own_dependence(search, node)->terms, *known);
    search->grew = true;
  }
  struct term *term = *known;
  const struct points all = points_union(search->line.arena, term->points, added.points);
  search->grew |= !points_equal(all, term->points);
  term->points = all;
  term->is_served |= all.count > 0;
}

static void obstruct(struct search *search, const struct node *node, const struct node *obstacle, const char *kind) {
  struct dependence *own = own_dependence(search, node);
  if (obstacle && kind && !own->obstacle) {
    own->obstacle = obstacle;
    own->obstacle_kind = kind;
    search->grew = true;
  }
}

// What keeps a node that reads the seed through its nth operand from being banded, or NULL.
static const char *kind_of_obstacle(const struct node *seed, const struct node *node, int n, const struct term *term) {
  const struct node *operand = node->args[n];
  if (node->op == OP_SHIFT && node->axis != AXIS_Z && node->location.on[node->axis] != '-')
    return "a horizontal shift";
  if (crossed_dimensions(node, n) & seed->dimensions)
    return "other indices of its dimensions";
  if (node->needs_column)
    return node->op == OP_LOOP     ? "a loop that couples levels"
           : node->op == OP_AT     ? "a read at a computed level"
           : node->op == OP_REDUCE ? "a column reduction"
                                   : "a scan or a solve";
  const bool spreads = !is_group(node) && operand->location.on[AXIS_Z] == '-' && node->location.on[AXIS_Z] != '-';
  return spreads && term->level.origin == FROM_OWN_POINT ? "a broadcast along z" : NULL;
}

// The points of a node that read some points of its nth operand.
static struct points readers(const struct line *line, const struct node *node, int n, struct points set) {
  const struct node *operand = node->args[n];
  if (node->op == OP_END)
    return points_run(line->arena, 0, points_contain(set, end_point(line, operand, node->side)) - 1);
  if (operand->location.on[AXIS_Z] == '-' && set.count)
    set = all_points(line, node);
  if (is_along(line, node, OP_SHIFT))
    return points_moved(line->arena, set, -shift_offset(node), 0, point_count(line, node) - 1);
  return is_along(line, node, OP_PIECEWISE) ? served_by(line, node, n, set) : set;
}

static void read_operand(struct search *search, const struct node *node, int n) {
  const struct dependence *read = dependence_of(search->terms, node->args[n]);
  const struct level fixed = fixed_point_of(search->terms, node, n);
  own_dependence(search, node)->is_affected |= read->is_affected;
  obstruct(search, node, read->obstacle, read->obstacle_kind);
  for (int t = 0; t < read->terms.count && !read->obstacle; t++) {
    struct term term = *read->terms.items[t];
    obstruct(search, node, node, kind_of_obstacle(search->terms->seed, node, n, &term));
    term.points = readers(&search->line, node, n, term.points);
    if (term.level.origin == FROM_OWN_POINT && node->op == OP_END) {
      term.level = (struct level){fixed.origin, fixed.half_cells + term.level.half_cells};
      term.end = node;
    } else if (term.level.origin == FROM_OWN_POINT) {
      term.level.half_cells += is_along(&search->line, node, OP_SHIFT) ? node->half_cells : 0;
    } else if (term.level.origin == fixed.origin && node->op == OP_PIECEWISE) {
      term.level = (struct level){FROM_OWN_POINT, term.level.half_cells - fixed.half_cells};
    } else if (fixed.origin != FROM_OWN_POINT && term.level.origin != fixed.origin) {
      obstruct(search, node, term.end, END_OBSTACLE);
    }
    add_term(search, node, term);
  }
}

// A state inherits the terms of its next value, and a result inherits those of its state.
static void inherit(struct search *search, const struct node *node, const struct node *from, const struct node *group) {
  const struct dependence *terms = dependence_of(search->terms, from), *whole = dependence_of(search->terms, group);
  struct dependence *own = own_dependence(search, node);
  search->grew |= whole->is_affected && !own->is_affected;
  own->is_affected |= whole->is_affected;
  obstruct(search, node, whole->obstacle, whole->obstacle_kind);
  for (int t = 0; t < terms->terms.count && !whole->obstacle; t++)
    add_term(search, node, *terms->terms.items[t]);
}

static void visit(struct search *search, const struct node *node) {
  if (node->op == OP_RESULT) {
    inherit(search, node, node->args[0]->args[node->member], node->args[0]);
    return;
  }
  for (int n = 0; n < node->arg_count; n++)
    read_operand(search, node, n);
  for (int n = 0; is_group(node) && n < state_count(node); n++)
    inherit(search, node->args[n], next_state(node, n), node);
}

// Finds the terms in a column of that many cells. For an endless column, returns the size from which a column behaves
// like an endless one, or 0 if every term is already served and no shorter column need be searched.
static int search_at(struct terms *terms, int cells) {
  const struct graph *graph = terms->graph;
  struct arena scratch = {0};
  struct search search = {terms, {&scratch, graph, AXIS_Z, cells}, true};
  add_term(&search, terms->seed, (struct term){{FROM_OWN_POINT, 0}, .points = all_points(&search.line, terms->seed)});
  while (search.grew) {
    search.grew = false;
    for (int id = terms->seed->id; id < graph->nodes.count; id++)
      visit(&search, graph->nodes.items[id]);
  }
  int depth = 0;
  bool are_served = true;
  for (int id = terms->seed->id; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    const struct dependence *own = dependence_of(terms, node);
    if (is_along(&search.line, node, OP_PIECEWISE))
      depth = max_int(depth, node->arg_count);
    for (int t = 0; t < own->terms.count; t++) {
      struct term *term = own->terms.items[t];
      depth = max_int(depth, points_depth(term->points, point_count(&search.line, node)));
      are_served &= term->is_served;
      term->points = (struct points){0};
    }
  }
  arena_release(&scratch);
  return are_served ? 0 : 2 * depth + 2;
}

struct terms find_terms(struct arena *arena, const struct graph *graph, const struct node *seed) {
  struct terms terms = {arena,
                        graph,
                        seed,
                        graph->nodes.count,
                        NEW(arena, struct dependence, graph->nodes.count - seed->id),
                        .by_level.arena = arena,
                        .groups.arena = arena};
  for (int id = seed->id; id < graph->nodes.count; id++)
    if (is_group(graph->nodes.items[id]))
      *map_at_pointer(&terms.groups, graph->nodes.items[id]->own) = graph->nodes.items[id];
  terms.nodes[0].is_affected = true;
  const int settled = search_at(&terms, ENDLESS);
  for (int cells = 1; cells < settled; cells++)
    search_at(&terms, cells);
  return terms;
}
