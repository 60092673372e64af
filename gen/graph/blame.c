// The error is usually at the operator that reads beyond the wall, since a condition there is the cure. But several
// such operators may meet in one value at faces, whose wall point stencils then carry further in. One
// set_boundary on that value cures them all, so the error is at the value.
#include "graph/blame.h"

#include <stdlib.h>

bool is_pervasive(const struct line *endless, const struct undefined *undefined, const struct node *node) {
  return points_contain(undefined->sets[node->id], point_count(endless, node) / 2);
}

static bool same_line(const struct site *a, const struct site *b) {
  const struct place first = a->places[a->op_place], second = b->places[b->op_place];
  return first.source == second.source && first.line == second.line;
}

static bool same_call(const struct site *a, const struct site *b) { return a->op == b->op && same_line(a, b); }

// Whether both nodes are parts of one operator's formula.
static bool in_one_operator(const struct node *a, const struct node *b) {
  return a->site && b->site && a->site->op && same_call(a->site, b->site);
}

static const char *operator_name(const struct node *node, const char *otherwise) {
  return node->site->op ? node->site->op->name : otherwise;
}

static void add_note(struct context *context, const struct node *node, const char *message) {
  const struct site call = site_of_call(node->site);
  report_note(context, &call, message);
}

// The usual error

static const char *advice_for(struct arena *arena, const struct node *shift, const char *side) {
  const struct operator_info *op = shift->site->op;
  const char *advice = op && op->advice ? op->advice
                       : op             ? "define the points at the SIDE with piecewise"
                       : is_test(shift) ? "give shift a condition there, such as { SIDE = value(false) }"
                                        : "give shift a condition there, such as { SIDE = extrapolate }, or define "
                                          "those points with piecewise";
  struct text fix = {.arena = arena};
  for (const char *mark; (mark = strstr(advice, "SIDE")); advice = mark + strlen("SIDE")) {
    text_add_bytes(&fix, advice, (size_t)(mark - advice));
    text_add(&fix, side);
  }
  text_add(&fix, advice);
  return text_string(&fix);
}

static const char *name_walls(struct arena *arena, enum axis axis, enum side side, bool both) {
  return both ? arena_printf(arena, "%s and %s walls", side_name(axis, side), side_name(axis, other_side(side)))
              : arena_printf(arena, "%s wall", side_name(axis, side));
}

static void blame_operator(struct context *context, enum axis axis, struct culprit first, struct culprit last,
                           const char *consequence, const char *alternative) {
  struct arena *arena = &context->arena;
  const bool both = first.side != last.side && same_call(first.shift->site, last.shift->site);
  const struct site call = site_of_call(first.shift->site);
  report_error(context, &call,
               arena_printf(arena, "%s%s", advice_for(arena, first.shift, side_name(axis, first.side)), alternative),
               "%s reads beyond the %s, so %s", operator_name(first.shift, "shift"),
               name_walls(arena, axis, first.side, both), consequence);
}

// The error at a value that lacks a set_boundary

// Whether the step is at an undefined wall point that a stencil of the script reads from another point.
static bool is_read_on_wall(const struct line *line, const struct trail *reader, enum side side) {
  const struct node *node = reader->next->node;
  return is_along(line, reader->node, OP_SHIFT) && node->location.on[line->axis] == 'f' &&
         reader->next->point == end_point(line, node, side) && node->site && !node->is_derived &&
         !in_one_operator(node, reader->node);
}

// The step of the trail that reads such a wall point, or NULL. A step does not count if it only carries the point to
// the cell beside the wall, as div does with its flux.
static const struct trail *find_wall_reader(const struct line *line, struct culprit culprit) {
  int half_cells = 0;
  for (const struct trail *step = culprit.trail; step->next; step = step->next) {
    half_cells += is_along(line, step->node, OP_SHIFT) ? abs(step->node->half_cells) : 0;
    if (half_cells > 1 && is_read_on_wall(line, step, culprit.side))
      return step;
  }
  return NULL;
}

// Whether the point would stay undefined if only the culprit had a condition.
static bool has_other_causes(const struct undefined *undefined, const struct trail *step, const struct node *shift) {
  for (; step->next; step = step->next) {
    const struct node *node = step->node;
    for (int n = 0; n < node->arg_count && is_pointwise(node->op) && !in_one_operator(node, shift); n++)
      if (node->args[n] != step->next->node && points_contain(undefined->sets[node->args[n]->id], step->point))
        return true;
  }
  return false;
}

static void blame_value(struct context *context, const struct line *line, const struct undefined *undefined,
                        struct culprit culprit, const struct trail *reader, const char *consequence,
                        const char *alternative) {
  struct arena *arena = &context->arena;
  const struct node *node = reader->next->node;
  const char *name = node->label.rank < OPERATOR_RANK ? node->label.text : NULL;
  const char *reads = operator_name(reader->node, "shift"), *start = is_test(node) ? "false" : "0";
  const char *subject = name ? arena_printf(arena, "'%s'", name) : arena_printf(arena, "the argument of %s", reads);
  const bool both = points_contain(undefined->sets[node->id], end_point(line, node, other_side(culprit.side)));
  const enum side side = both ? SIDE_LOW : culprit.side;
  struct text fix = {.arena = arena};
  text_printf(&fix, "give it values there before %s reads it, as in ", reads);
  if (line->axis != AXIS_Z)
    text_printf(&fix, "%c.", axis_letter(line->axis));
  text_printf(&fix, "set_boundary(%s, { %s = value(%s)", name ? name : "...", side_name(line->axis, side), start);
  if (both)
    text_printf(&fix, ", %s = value(%s)", side_name(line->axis, SIDE_HIGH), start);
  text_printf(&fix, " })%s", alternative);
  const struct site call = site_of_call(name ? node->site : reader->node->site);
  report_error(context, &call, text_string(&fix), "%s is undefined on the %s, so %s", subject,
               name_walls(arena, line->axis, side, both), consequence);
  add_note(context, culprit.shift,
           arena_printf(arena, "%s is undefined there because %s, among others, reads beyond the wall", subject,
                        operator_name(culprit.shift, "shift")));
  add_note(context, reader->node,
           arena_printf(arena, "%s reads its wall value at a point that no later condition replaces", reads));
}

// Names the column operator that makes much of one undefined point.
static void note_spreading(struct context *context, const struct line *endless, const struct undefined *undefined,
                           const struct trail *step) {
  const struct node *spreader = NULL;
  for (; step; step = step->next)
    if (step->node->site && is_pervasive(endless, undefined, step->node))
      spreader = step->node;
  if (spreader)
    add_note(context, spreader,
             arena_printf(&context->arena, "%s carries an undefined point into the rest of the column",
                          operator_name(spreader, spreader->op == OP_STATE ? "a scan" : "this line")));
}

bool report_undefined(struct context *context, const struct line *endless, const struct undefined *undefined,
                      const struct node *node, const char *consequence, const char *alternative) {
  const struct points set = undefined->sets[node->id];
  const struct culprit first = find_culprit(endless, undefined, node, set.runs[0].first);
  const struct culprit last = find_culprit(endless, undefined, node, set.runs[set.count - 1].last);
  const struct trail *reader = find_wall_reader(endless, first);
  if (reader && has_other_causes(undefined, reader->next, first.shift))
    blame_value(context, endless, undefined, first, reader, consequence, alternative);
  else
    blame_operator(context, endless->axis, first, last, consequence, alternative);
  note_spreading(context, endless, undefined, first.trail);
  return false;
}
