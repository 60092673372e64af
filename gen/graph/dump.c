#include "graph/dump.h"

#include "base/files.h"

#include <stdio.h>
#include <stdlib.h>

// Prints a number with enough digits to read back as itself.
static void add_number(struct text *out, double number) {
  char digits[32];
  snprintf(digits, sizeof digits, "%.15g", number);
  text_printf(out, " %.*g", strtod(digits, NULL) == number ? 15 : 17, number);
}

static void add_reference(struct text *out, const struct node *node) {
  if (node)
    text_printf(out, " %%%d", node->id);
  else
    text_add(out, " null");
}

static const char *name_of_op(enum op op) {
  if ((unsigned)op >= OP_COUNT)
    return "unknown";
  return op == OP_SCALE ? "scale" : op_name(op); // in Lua both are "/"
}

static const char *name_of_wall(enum axis axis, enum side side) {
  return (unsigned)axis < AXIS_COUNT && (unsigned)side <= SIDE_HIGH ? side_name(axis, side) : "unknown wall";
}

// Prints what distinguishes the node from others with the same operation and operands.
static void add_details(struct text *out, const struct node *node) {
  const int letter = (unsigned)node->axis < AXIS_COUNT ? axis_letter(node->axis) : '?';
  switch (node->op) {
  case OP_INPUT:
    text_printf(out, " %s%s", node->input ? node->input->name : "null", is_geometry(node) ? ", of the grid" : "");
    break;
  case OP_GATHER:
    text_printf(out, ", from %s at (%d, %d, %d)", node->table ? node->table->name : "null", node->moved[AXIS_X],
                node->moved[AXIS_Y], node->moved[AXIS_Z]);
    break;
  case OP_CONSTANT:
    add_number(out, node->constant);
    break;
  case OP_INDEX:
    text_printf(out, " along %c", letter);
    break;
  case OP_SHIFT:
    text_printf(out, ", along %c by %g", letter, node->half_cells / 2.0);
    break;
  case OP_PIECEWISE:
    text_printf(out, ", with %d at the %s and %d at the %s", piece_count(node, SIDE_LOW),
                name_of_wall(node->axis, SIDE_LOW), piece_count(node, SIDE_HIGH), name_of_wall(node->axis, SIDE_HIGH));
    break;
  case OP_END:
  case OP_SCAN:
    text_printf(out, ", %s the %s", node->op == OP_END ? "at" : "from", name_of_wall(node->axis, node->side));
    break;
  case OP_REDUCE:
    text_printf(out, ", by %s", name_of_op(node->fold));
    text_add(out, node->side == SIDE_HIGH ? ", from the high side" : "");
    break;
  case OP_PREFIX:
    text_add(out, node->side == SIDE_HIGH ? ", from the high side" : "");
    break;
  case OP_ORDINAL:
  case OP_SIZE:
  case OP_FOLD:
    text_printf(out, "%s%s of %s", node->op == OP_FOLD ? ", by " : "",
                node->op == OP_FOLD ? name_of_op(node->fold) : "", node->dimension ? node->dimension->name : "null");
    break;
  case OP_STATE:
  case OP_RESULT:
    text_printf(out, ", member %d", node->member);
    break;
  case OP_LOOP:
    text_add(out, node->needs_column ? ", on whole columns" : "");
    if (node->member)
      text_printf(out, ", until member %d", node->member);
    break;
  default:
    break;
  }
}

static void add_node(struct text *out, const struct node *node) {
  const char *type = is_group(node) ? "group" : (unsigned)node->type < TYPE_COUNT ? type_name(node->type) : "unknown";
  text_printf(out, "%%%d: %s %.3s = %s", node->id, type, node->location.on, name_of_op(node->op));
  for (int n = 0; n < node->arg_count; n++)
    add_reference(out, node->args[n]);
  add_details(out, node);
  FOR_EACH_DIMENSION (number, is_indexing(node) ? node->over : 0) {
    text_printf(out, ", along dimension %d", number);
  }
  FOR_EACH_DIMENSION (number, node->dimensions) {
    text_printf(out, ", with dimension %d", number);
  }
  if (is_group(node) && node->own)
    text_printf(out, ", closes scope %d", node->own->number);
  if (node->scope)
    text_printf(out, ", in scope %d", node->scope->number);
  if (node->mark)
    text_add(out, ", materialized");
  if (node->label.text)
    text_printf(out, "  # %s", node->label.text);
  if (node->site && node->site->count)
    text_printf(out, "%s%s:%d", node->label.text ? ", " : "  # ", path_name(node->site->places[0].source->path),
                node->site->places[0].line);
}

const char *dump_node(struct arena *arena, const struct node *node) {
  struct text out = {.arena = arena};
  add_node(&out, node);
  return text_string(&out);
}

const char *dump_graph(struct arena *arena, const struct graph *graph) {
  static const char *const totals[] = {"", " domain_sum", " domain_min", " domain_max"};
  struct text out = {.arena = arena};
  text_printf(&out, "graph in %s%s", graph->is_single ? "f32" : "f64", graph->is_reproducible ? ", reproducible" : "");
  FOR_EACH_AXIS (axis) {
    text_printf(&out, ", %c %s", axis_letter(axis),
                graph->periodic[axis]   ? "periodic"
                : graph->has_halo[axis] ? "halo"
                                        : "bounded");
  }
  for (int id = 0; id < graph->nodes.count; id++) {
    text_add(&out, "\n");
    add_node(&out, graph->nodes.items[id]);
  }
  for (int n = 0; n < graph->output_count; n++) {
    const struct output *output = &graph->outputs[n];
    text_printf(&out, "\noutput %s =%s%s", output->name, totals[output->total], output->interior ? " interior" : "");
    if (output->kept)
      text_printf(&out, " at %s", output_location(output).on);
    add_reference(&out, output->node);
  }
  text_add(&out, "\n");
  return text_string(&out);
}
