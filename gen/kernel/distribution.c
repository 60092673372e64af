// Finds each node's footprint: the horizontal offsets at which it is read. An input's footprint gives the borders that
// ranks exchange, and the footprints of all nodes together give the margin.
#include "kernel/distribution.h"

#include <stdlib.h>

// A set of horizontal offsets. For each offset along y (a row) it has a span: the least and the greatest offset along
// x. A row that is not read has low > high.
struct footprint {
  int first_row, rows;
  int moved; // an offset along x that is added to every span
  const struct span { int low, high; } * spans;
};

static const struct span NOT_READ = {ENDLESS, -ENDLESS};

static struct span span_at(struct footprint print, int row) {
  if (row < print.first_row || row >= print.first_row + print.rows)
    return NOT_READ;
  const struct span span = print.spans[row - print.first_row];
  return span.low > span.high ? span : (struct span){span.low + print.moved, span.high + print.moved};
}

static struct span joined(struct span a, struct span b) {
  return (struct span){min_int(a.low, b.low), max_int(a.high, b.high)};
}

static bool covers(struct footprint a, struct footprint b) {
  for (int row = b.first_row; row < b.first_row + b.rows; row++)
    if (span_at(b, row).low < span_at(a, row).low || span_at(b, row).high > span_at(a, row).high)
      return false;
  return true;
}

static struct footprint merged(struct arena *arena, struct footprint a, struct footprint b) {
  if (covers(a, b) || covers(b, a))
    return covers(a, b) ? a : b;
  const int first = min_int(a.first_row, b.first_row),
            rows = max_int(a.first_row + a.rows, b.first_row + b.rows) - first;
  struct span *spans = NEW(arena, struct span, rows);
  for (int n = 0; n < rows; n++)
    spans[n] = joined(span_at(a, first + n), span_at(b, first + n));
  return (struct footprint){first, rows, 0, spans};
}

static struct span extent_of(struct footprint print, enum axis axis) {
  struct span span = NOT_READ;
  for (int row = print.first_row; row < print.first_row + print.rows; row++)
    span = joined(span, span_at(print, row));
  return axis == AXIS_X ? span : (struct span){print.first_row, print.first_row + print.rows - 1};
}

static struct footprint *find_footprints(struct arena *arena, const struct graph *graph) {
  static const struct span here = {0, 0};
  struct footprint *prints = NEW(arena, struct footprint, graph->nodes.count);
  for (int n = 0; n < graph->output_count; n++)
    prints[graph->outputs[n].node->id] = (struct footprint){0, 1, 0, &here};
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    struct footprint read = prints[id];
    read.moved += offset_along(node, AXIS_X);
    read.first_row += offset_along(node, AXIS_Y);
    for (int n = 0; n < node->arg_count; n++)
      prints[node->args[n]->id] = merged(arena, prints[node->args[n]->id], read);
  }
  return prints;
}

// The margin along an axis. The kernel takes a rectangle's sides for walls, so every point that a stored point depends
// on must be inside the rectangle, and clear of the wall pieces at its sides.
static int find_margin(const struct graph *graph, const struct walls *walls, const struct footprint *prints,
                       enum axis axis) {
  int margin = 0;
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (node->location.on[axis] == '-' || !prints[id].rows)
      continue;
    const struct span span = extent_of(prints[id], axis);
    const bool has_pieces = node->op == OP_PIECEWISE && node->axis == axis;
    const int last_face = (int)graph_points(graph, node->location, axis, 0);
    margin = max_int(margin, max_int((has_pieces ? piece_count(node, SIDE_LOW) : 0) - span.low,
                                     (has_pieces ? piece_count(node, SIDE_HIGH) : 0) + span.high - last_face));
  }
  for (int n = 0; n < graph->output_count; n++) {
    const struct points unwritten = walls->unwritten[n][axis];
    for (const struct run *run = unwritten.runs; run < unwritten.runs + unwritten.count; run++)
      margin = max_int(margin, run->first < ENDLESS / 2 ? run->last + 1 : ENDLESS - run->first);
  }
  return margin;
}

// The border that a footprint needs from the neighbour in the direction (x, y), where each of x and y is -1, 0 or 1.
static td_border border_toward(struct footprint print, int x, int y) {
  td_border border = {0};
  for (int row = print.first_row; row < print.first_row + print.rows; row++) {
    const struct span span = span_at(print, row);
    const int across = x < 0 ? -span.low : span.high;
    if (span.low > span.high || (y && row * y <= 0) || (x && across <= 0))
      continue;
    border.width[AXIS_X] = x * max_int(abs(border.width[AXIS_X]), across);
    border.width[AXIS_Y] = y * max_int(abs(border.width[AXIS_Y]), abs(row));
  }
  return border;
}

// Whether a loop's number of turns can differ between columns. In the margin, the parts of fields that are not
// exchanged hold arbitrary numbers, on which such a loop could run very long. So such a kernel exchanges its whole
// margin.
static bool has_varying_loop(const struct graph *graph) {
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (node->op == OP_LOOP && (last_turn_of(node) || varies_horizontally(loop_count(node)->location)))
      return true;
  }
  return false;
}

static struct footprint whole_margin(struct arena *arena, const int margin[2]) {
  struct span *spans = NEW(arena, struct span, 2 * margin[AXIS_Y] + 1);
  for (int n = 0; n <= 2 * margin[AXIS_Y]; n++)
    spans[n] = (struct span){-margin[AXIS_X], margin[AXIS_X]};
  return (struct footprint){-margin[AXIS_Y], 2 * margin[AXIS_Y] + 1, 0, spans};
}

static void add_borders(struct arena *arena, struct distribution *distribution, int argument, const char *on,
                        struct footprint print) {
  for (int y = -1; y <= 1; y++) {
    for (int x = -1; x <= 1; x++) {
      td_border border = border_toward(print, x, y);
      border.argument = argument;
      if ((border.width[AXIS_X] || border.width[AXIS_Y]) && !(x && on[AXIS_X] == '-') && !(y && on[AXIS_Y] == '-'))
        PUSH(arena, &distribution->borders, border);
    }
  }
}

const struct distribution *plan_distribution(struct arena *arena, const struct graph *graph, const struct walls *walls,
                                             const struct interface *interface) {
  struct distribution *distribution = NEW(arena, struct distribution, 1);
  struct arena scratch = {0};
  const struct footprint *prints = find_footprints(&scratch, graph);
  for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
    distribution->margin[axis] = graph->has_halo[axis] ? 0 : find_margin(graph, walls, prints, axis);
    distribution->is_masked[axis] =
        distribution->margin[axis] || (interface->domain.on[axis] == 'f' && !graph->periodic[axis]);
  }
  const struct footprint least =
      has_varying_loop(graph) ? whole_margin(&scratch, distribution->margin) : (struct footprint){0};
  struct footprint *of_arguments = NEW(&scratch, struct footprint, interface->arguments.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    const struct argument *argument = node->input ? find_argument(interface, node->input->name) : NULL;
    distribution->has_index |= node->op == OP_INDEX && node->axis != AXIS_Z;
    if (argument)
      of_arguments[argument - interface->arguments.items] = merged(&scratch, prints[id], least);
  }
  for (int n = 0; n < interface->arguments.count; n++)
    add_borders(arena, distribution, n, interface->arguments.items[n].location.on, of_arguments[n]);
  arena_release(&scratch);
  return distribution;
}
