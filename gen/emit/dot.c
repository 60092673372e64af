// Prints each kernel's statements as a graph for Graphviz, with a frame around each stage.
#include "emit/emit.h"

struct drawer {
  struct text out, edges;
  const struct compiled *launch;
};

static bool is_drawn(const struct value *value) { return value->name && value->kind != VALUE_BLOCK; }

// Adds an edge from `from` to `to`. If `from` has no name, because it is printed inline, the edges come from the named
// values that it is computed from.
static void add_edges(struct drawer *drawer, const struct value *from, const struct value *to, const char *style) {
  from = resolved(from);
  if (is_drawn(from))
    text_printf(&drawer->edges, "  \"%s %d\" -> \"%s %d\"%s;\n", drawer->launch->name, from->id, drawer->launch->name,
                to->id, style);
  for (int n = 0; !from->name && from->kind != VALUE_CARRY && n < from->arg_count; n++)
    add_edges(drawer, from->args[n], to, style);
}

// The second line of a node's label, such as "k(temp, g) f32", if it reads or writes an array with dimensions or a
// type.
static const char *format_line(const struct drawer *drawer, const struct value *value) {
  struct arena *arena = drawer->out.arena;
  const struct argument *argument = value->field ? find_argument(&drawer->launch->interface, value->field) : NULL;
  const struct format format = argument ? argument->format : (struct format){0};
  if (!format.rank && !format.type)
    return "";
  return arena_printf(arena, "\\n%s%s%s%s", argument->name,
                      format.rank ? arena_printf(arena, "(%s)", list_dimensions(arena, format)) : "",
                      format.type ? " " : "", format.type ? stored_type_name(format.type) : "");
}

static void add_node(struct drawer *drawer, const struct value *value, int indent) {
  if (!is_drawn(value))
    return;
  const char *look = is_buffer(value) || value->kind == VALUE_EXCHANGE || value->kind == VALUE_COLUMN
                         ? "shape=box3d, fillcolor=gold"
                     : value->kind == VALUE_STORE                               ? "shape=house, fillcolor=lightpink"
                     : value->kind == VALUE_LOAD || value->kind == VALUE_GATHER ? "shape=invhouse, fillcolor=lightblue"
                                                                                : "shape=box, fillcolor=white";
  text_printf(&drawer->out, "%*s\"%s %d\" [label=\"%s%s\", %s];\n", indent, "", drawer->launch->name, value->id,
              value->kind == VALUE_STORE ? value->field : value->name, format_line(drawer, value), look);
  if (value->kind == VALUE_RESULT)
    add_edges(drawer, value->block->members[value->member].next, value, "");
  for (int n = 0; value->kind != VALUE_RESULT && n < value->arg_count; n++)
    add_edges(drawer, value->args[n], value, "");
}

// Whether a value is the state of a scan or a loop, which add_block draws inside that block's frame.
static bool is_apart(const struct value *value) { return value->kind == VALUE_STATE && value->within; }

static bool has_drawn(struct values values) {
  bool has = false;
  for (int n = 0; n < values.count; n++)
    has |= (is_drawn(values.items[n]) && !is_apart(values.items[n])) || values.items[n]->kind == VALUE_BLOCK;
  return has;
}

static void add_stages(struct drawer *drawer, struct steps steps, int indent);

static void add_block(struct drawer *drawer, const struct value *value, int indent) {
  const struct block *block = value->block;
  text_printf(&drawer->out, "%*ssubgraph \"cluster %s block %d\" {\n%*s  label=\"%s\";\n", indent, "",
              drawer->launch->name, value->id, indent, "", block->kind == BLOCK_SCAN ? "scan" : "loop");
  for (const struct member *member = block->members; member < block->members + block->member_count; member++) {
    add_node(drawer, member->state, indent + INDENT);
    add_edges(drawer, member->initial, member->state, "");
    add_edges(drawer, member->next, member->state, " [style=dashed, constraint=false]");
  }
  add_stages(drawer, block->steps, indent + INDENT);
  text_printf(&drawer->out, "%*s}\n", indent, "");
}

static void add_stages(struct drawer *drawer, struct steps steps, int indent) {
  for (int s = 0, stage = 0; s < steps.count; s++) {
    const struct values statements = steps.items[s].values;
    if (!has_drawn(statements))
      continue;
    text_printf(&drawer->out, "%*ssubgraph \"cluster %s %d\" {\n%*s  label=\"%s%s\";\n", indent, "",
                drawer->launch->name, statements.items[0]->id, indent, "",
                s ? arena_printf(drawer->out.arena, "stage %d", ++stage) : "the same for all points",
                steps.items[s].barrier_before ? ", after a barrier" : "");
    for (int n = 0; n < statements.count; n++)
      if (!is_alias(statements.items[n]))
        (statements.items[n]->kind == VALUE_BLOCK && !is_effect(statements.items[n]) ? add_block : add_node)(
            drawer, statements.items[n], indent + INDENT);
    text_printf(&drawer->out, "%*s}\n", indent, "");
  }
}

const char *emit_dot(struct arena *arena, const struct compilation *compilation) {
  struct drawer drawer = {.out.arena = arena, .edges.arena = arena};
  for (int k = 0; k < compilation->kernels.count; k++) {
    const struct compiled *kernel = &compilation->kernels.items[k];
    for (int n = 0; n < launch_count(kernel); n++) {
      drawer.launch = first_launch(kernel) + n;
      text_printf(&drawer.out, "  subgraph \"cluster %s\" {\n    label=\"%s (%s)\";\n", drawer.launch->name,
                  drawer.launch->name, pin_text(arena, &drawer.launch->plan.pin));
      for (int stage = 0; stage < drawer.launch->plan.stages.count; stage++)
        add_stages(&drawer, drawer.launch->program.stages[stage], 2 * INDENT);
      text_add(&drawer.out, "  }\n");
    }
  }
  return arena_printf(arena,
                      "strict digraph kernels {\n  graph [fontname=Helvetica, labeljust=l, style=rounded, "
                      "color=gray60];\n  node [fontname=Helvetica, style=filled];\n%s%s}\n",
                      drawer.out.bytes, text_string(&drawer.edges));
}
