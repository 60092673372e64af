// Describes a script and its kernels to the Python package, whose _interface.py has the same keys.
#include "cli/facts.h"
#include "cli/files/customary.h"
#include "cli/run.h"

#include <inttypes.h>

const char *json_text(struct arena *arena, const char *text) {
  return text ? json_value(arena, (struct fact){.value = text}) : "null";
}

static const char *json_names(struct arena *arena, struct strings names) {
  struct text list = {.arena = arena};
  for (int n = 0; n < names.count; n++)
    text_add_item(&list, ", ", json_text(arena, names.items[n]));
  return arena_printf(arena, "[%s]", text_string(&list));
}

static const char *json_argument(struct arena *arena, const struct compiled *kernel, const struct argument *argument) {
  struct strings dimensions = {0};
  for (int n = 0; n < argument->format.rank; n++)
    PUSH(arena, &dimensions, argument->format.dimensions[n]->name);
  struct text halo = {.arena = arena};
  FOR_EACH_AXIS (axis) {
    text_add_item(&halo, ", ",
                  arena_printf(arena, "[%d, %d]", argument->halo[axis][SIDE_LOW], argument->halo[axis][SIDE_HIGH]));
  }
  const struct output *output = is_written(argument) ? &kernel->graph.outputs[argument->output] : NULL;
  return arena_printf(arena,
                      "{\"name\": \"%s\", \"location\": \"%s\", \"halo\": [%s], \"type\": %s, \"dimensions\": %s, "
                      "\"is_scalar\": %s, \"is_read\": %s, \"is_written\": %s, \"is_interior\": %s}",
                      argument->name, argument->location.on, text_string(&halo),
                      json_text(arena, stored_type_name(argument->format.type)), json_names(arena, dimensions),
                      truth(argument->role == TD_SCALAR), truth(is_read(argument)), truth(output),
                      truth(output && output->interior && !output->total));
}

static const char *json_geometry(struct arena *arena, const struct compiled *kernel) {
  static const char *const names[AXIS_COUNT] = {"dx", "dy", "z_f"};
  static const unsigned uses[AXIS_COUNT] = {TD_USES_DX, TD_USES_DY, TD_USES_HEIGHTS};
  char topology[AXIS_COUNT + 1] = "";
  struct text axes = {.arena = arena}, directed = {.arena = arena};
  struct strings needed = {0};
  FOR_EACH_AXIS (axis) {
    const char letter[] = {axis_letter(axis), 0};
    topology[axis] = "bph"[kernel->graph.periodic[axis] ? 1 : kernel->graph.has_halo[axis] ? 2 : 0];
    text_add(&axes, kernel->interface.has_axis[axis] ? letter : "");
    text_add(&directed, is_directed(kernel, axis) ? letter : "");
    if (kernel->interface.uses & uses[axis])
      PUSH(arena, &needed, names[axis]);
  }
  return arena_printf(
      arena,
      "\"topology\": \"%s\", \"axes\": \"%s\", \"directed\": \"%s\", \"geometry\": %s, \"heights_vary\": %s, "
      "\"is_top_down\": %s",
      topology, text_string(&axes), text_string(&directed), json_names(arena, needed),
      truth(kernel->options.heights_vary), truth(kernel->options.is_top_down));
}

// The precision and the layout are null if --set can still choose them.
static const char *json_kernel(struct arena *arena, const struct invocation *invocation, const struct script *script,
                               const struct compiled *kernel) {
  const struct options *options = &kernel->options;
  const bool has_precision = options->has_precision || has_string(script->options, "precision"),
             has_layout = options->has_layout || has_string(script->options, "layout");
  const struct problem problem = problem_of(invocation);
  const char *precision = options->arithmetic.single ? "f32" : "f64";
  struct text arguments = {.arena = arena};
  for (int n = 0; n < kernel->interface.arguments.count; n++)
    text_add_item(&arguments, ",\n  ", json_argument(arena, kernel, &kernel->interface.arguments.items[n]));
  return arena_printf(arena,
                      "{\"name\": \"%s\", \"precision\": %s, \"layout\": %s, %s,\n  \"dimensions\": %s,\n  "
                      "\"derivatives\": %s, \"arguments\": [%s]}",
                      kernel->name, json_text(arena, has_precision ? precision : NULL),
                      json_text(arena, has_layout ? layout_text(arena, options) : NULL), json_geometry(arena, kernel),
                      json_dimensions(arena, kernel, &problem), json_derivative_set(arena, kernel),
                      text_string(&arguments));
}

const char *digest_text(struct arena *arena, const struct script *script) {
  return arena_printf(arena, "%016" PRIx64, script->digest);
}

const char *describe_for_python(struct arena *arena, const struct invocation *invocation,
                                const struct compilation *compilation) {
  const struct script *script = &compilation->script;
  struct text kernels = {.arena = arena};
  for (int n = 0; n < compilation->kernels.count; n++)
    text_add_item(&kernels, ",\n ", json_kernel(arena, invocation, script, &compilation->kernels.items[n]));
  return arena_printf(
      arena,
      "{\"digest\": \"%s\", \"scalars\": %s, \"fields\": %s,\n"
      " \"customary\": {\"x\": \"%s\", \"y\": \"%s\", \"z\": \"%s\", \"time\": \"%s\"},\n \"kernels\": [%s]}",
      digest_text(arena, script), json_names(arena, script->scalars), json_names(arena, script->fields), X_NAMES,
      Y_NAMES, UPWARD_NAMES " " DOWNWARD_NAMES " " LEVEL_NAMES, TIME_NAMES, text_string(&kernels));
}
