// tendril explain: each kernel's interface, cost and plan, with the reasons.
#include "cli/cli.h"
#include "cli/facts.h"
#include "emit/emit.h"
#include "graph/dump.h"
#include "lower/passes.h"
#include "plan/planner.h"
#include "plan/price.h"
#include "run/bench.h"
#include "run/process.h"

static void add_rows(struct text *out, const char *title, struct facts facts) {
  text_printf(out, "  %s\n", title);
  for (int n = 0; n < facts.count; n++)
    text_printf(out, "    %-26s %s\n", facts.items[n].heading, facts.items[n].value);
}

static void add_members(struct text *out, struct facts facts) {
  for (int n = 0; n < facts.count; n++)
    if (!equal(facts.items[n].key, "dimensions")) // which JSON has as a list
      text_printf(out, ",\n   \"%s\": %s", facts.items[n].key, json_value(out->arena, facts.items[n]));
}

// A scalar is always passed as a double.
static void add_json_format(struct text *out, const struct compiled *kernel, const struct argument *argument) {
  const td_precision type = argument->role == TD_SCALAR ? TD_F64 : type_of(kernel, argument);
  text_printf(out, "\"type\": \"%s\", \"dimensions\": [", stored_type_name((enum stored_type)(STORED_F64 + type)));
  for (int n = 0; n < argument->format.rank; n++)
    text_printf(out, "%s\"%s\"", n ? ", " : "", argument->format.dimensions[n]->name);
  text_add(out, "]");
}

static void add_json_arguments(struct text *out, const struct compiled *kernel) {
  const struct interface *interface = &kernel->interface;
  static const char *const roles[] = {[TD_INPUT] = "input",
                                      [TD_POINT_INPUT] = "input",
                                      [TD_OUTPUT] = "output",
                                      [TD_IN_PLACE] = "in place",
                                      [TD_SCALAR] = "scalar"};
  text_add(out, ",\n   \"arguments\": [");
  for (int n = 0; n < interface->arguments.count; n++) {
    const struct argument *argument = &interface->arguments.items[n];
    text_printf(out, "%s\n    {\"name\": \"%s\", \"location\": \"%s\", \"role\": \"%s\", \"halo\": [", n ? "," : "",
                argument->name, argument->location.on, roles[argument->role]);
    FOR_EACH_AXIS (axis) {
      text_printf(out, "[%d, %d]%s", argument->halo[axis][SIDE_LOW], argument->halo[axis][SIDE_HIGH],
                  axis == AXIS_Z ? "], " : ", ");
    }
    add_json_format(out, kernel, argument);
    text_add(out, "}");
  }
  text_add(out, "]");
}

static void add_json_names(struct text *out, const char *key, const struct differentiated_list *list, bool are_inputs) {
  text_printf(out, ",\n    \"%s\": [", key);
  for (int n = 0; n < list->count; n++) {
    const struct differentiated *item = &list->items[n];
    text_printf(out, "%s\n     {\"name\": \"%s\", \"tangent\": \"%s\", \"adjoint\": \"%s\"", n ? "," : "",
                item->names[ROLE_VALUE], item->names[ROLE_TANGENT], item->names[ROLE_ADJOINT]);
    if (are_inputs)
      text_printf(out, ", \"accumulates\": %s", truth(item->accumulates));
    text_add(out, "}");
  }
  text_add(out, "]");
}

const char *json_derivative_set(struct arena *arena, const struct compiled *kernel) {
  if (!kernel->set)
    return "null";
  struct text out = {.arena = arena};
  text_printf(&out, "{\"role\": \"%s\"", role_name(kernel->role));
  for (enum set_role role = ROLE_VALUE; role < ROLE_COUNT; role++)
    text_printf(&out, ", \"%s\": \"%s\"", role_name(role), kernel->set->kernels[role]);
  text_printf(&out, ", \"is_exact\": %s", truth(kernel->set->is_exact));
  add_json_names(&out, "inputs", &kernel->set->inputs, true);
  add_json_names(&out, "outputs", &kernel->set->outputs, false);
  text_add(&out, "}");
  return out.bytes;
}

static void add_json_losers(struct text *out, struct losers losers) {
  text_add(out, ",\n   \"losers\": [");
  for (int n = 0; n < losers.count; n++)
    text_printf(out, "%s\n    {\"plan\": \"%s\", \"launch\": %d, \"times_as_long\": %.3g}", n ? "," : "",
                losers.items[n].plan, losers.items[n].launch, losers.items[n].ratio);
  text_add(out, "]");
}

static void add_losers(struct text *out, struct losers losers) {
  text_add(out, losers.count ? "  Plans that lost, and how many times as long they should take\n" : "");
  for (const struct loser *loser = losers.items; loser < losers.items + losers.count; loser++)
    text_printf(out, "    %-7.2f%s%s\n", loser->ratio, loser->plan,
                loser->launch ? arena_printf(out->arena, ", for launch %d", loser->launch) : "");
}

static void add_kernel(struct text *out, const struct invocation *invocation, const struct compiled *kernel,
                       struct usage usage) {
  struct arena *arena = out->arena;
  struct facts costs = list_cost_facts(arena, kernel, usage);
  struct problem problem = problem_of(invocation);
  if (!invocation->has_size)
    memcpy(problem.cells, USUAL_GRID, sizeof problem.cells);
  const char *missing = missing_extents(arena, invocation, kernel);
  if (invocation->has_size) {
    const char *bytes = !missing           ? arena_printf(arena, "%lld", compulsory_bytes(kernel, &problem))
                        : invocation->json ? "null"
                                           : arena_printf(arena, "unknown without %s", missing);
    PUSH(arena, &costs, (struct fact){"bytes", "compulsory bytes in all", bytes, true});
  }
  const struct facts estimate = list_estimate_facts(arena, kernel, &problem);
  if (invocation->json) {
    text_printf(out, "%s\n  {\"name\": \"%s\"", out->length ? "," : "", kernel->name);
    add_members(out, list_interface_facts(arena, kernel));
    add_members(out, costs);
    add_members(out, estimate);
    add_json_losers(out, list_losers(arena, kernel));
    text_printf(out, ",\n   \"dimensions\": %s", json_dimensions(arena, kernel, &problem));
    add_json_arguments(out, kernel);
    text_printf(out, ",\n   \"derivatives\": %s", json_derivative_set(arena, kernel));
    text_add(out, "}");
    return;
  }
  text_printf(out, "%s%s\n", out->length ? "\n" : "", kernel->name);
  add_rows(out, "Arguments, with their halos", list_argument_facts(arena, kernel));
  add_rows(out, "Interface", list_interface_facts(arena, kernel));
  add_rows(out, "Cost and plan", costs);
  if (kernel->options.target->has_blocks)
    text_printf(out,
                usage.is_known ? "  Registers and spills are nvcc's, for %s.\n"
                               : "  Registers and spills for %s need nvcc, which was not found.\n",
                invocation->architecture);
  add_rows(out, "Estimated time", estimate);
  add_losers(out, list_losers(arena, kernel));
}

static const char *dump_kernel(struct arena *arena, const struct compiled *kernel) {
  struct text out = {.arena = arena};
  text_printf(&out, "%s: as written\n%s", kernel->name, dump_graph(arena, &kernel->written));
  for (int n = 0; n < launch_count(kernel); n++) {
    const struct compiled *launch = first_launch(kernel) + n;
    text_printf(&out, "%s: graph\n%s", launch->name, dump_graph(arena, &launch->plan.graph));
    text_printf(&out, "%s: plan\n%s", launch->name, dump_plan(arena, launch));
    text_printf(&out, "%s: values\n%s", launch->name, dump_values(arena, &launch->program));
    text_printf(&out, "%s: statements\n%s", launch->name, dump_code(arena, &launch->code));
  }
  return out.bytes;
}

// Graphviz picks the format by the file's extension.
static bool draw(struct context *context, const char *graph, const char *path) {
  struct arena *arena = &context->arena;
  struct file drawing = text_file(path, graph);
  if (ends_with(path, ".dot") || ends_with(path, ".gv"))
    return write_files(context, &drawing, 1);
  struct strings command = {0};
  PUSH(arena, &command, find_program(arena, "dot"));
  if (!command.items[0])
    return report_error(context, NULL, "install Graphviz, or ask for a .dot file",
                        "drawing %s needs the program dot, which was not found", path);
  add_words(arena, &command, arena_printf(arena, "-T%s graph.dot -o drawing", strrchr(path, '.') + 1));
  struct outcome outcome;
  bool ok = run_with_files(context, NULL, command, &(struct file){"graph.dot", graph, strlen(graph)}, 1, &outcome);
  if (ok && (outcome.status != 0 ||
             !read_file(arena, path_join(arena, outcome.folder, "drawing"), LARGEST_BUILD_FILE, &drawing)))
    ok = report_failure(context, "dot could not draw %s:\n%.1000s", path, outcome.log);
  remove_tree(outcome.folder);
  drawing.path = path;
  return ok && write_files(context, &drawing, 1);
}

bool command_explain(struct context *context, const struct invocation *invocation,
                     const struct compilation *compilation) {
  struct text out = {.arena = &context->arena};
  if (invocation->dot) {
    const char *graph = emit_dot(out.arena, compilation);
    return invocation->drawing ? draw(context, graph, invocation->drawing) : fputs(graph, invocation->out) >= 0;
  }
  for (int n = 0; invocation->dump && n < compilation->kernels.count; n++)
    fputs(dump_kernel(out.arena, &compilation->kernels.items[n]), invocation->out);
  if (invocation->dump)
    return true;
  const struct problem problem = problem_of(invocation);
  for (int n = 0; n < compilation->kernels.count; n++)
    if (!(invocation->has_size ? check_problem : check_extents)(context, &compilation->kernels.items[n], &problem))
      return false;
  const struct usage *usages =
      measure_usage(context, compilation, invocation->architecture, invocation->has_size ? invocation->size : NULL);
  if (!usages)
    return false;
  for (int n = 0; n < compilation->kernels.count; n++)
    add_kernel(&out, invocation, &compilation->kernels.items[n], usages[n]);
  fprintf(invocation->out, invocation->json ? "{\"kernels\": [%s\n]}\n" : "%s", out.bytes);
  return true;
}
