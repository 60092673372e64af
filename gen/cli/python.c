// tendril python: what the Python package asks of the generator, as JSON whose form may change with any release. It
// describes the script and its kernels. With --kernel it also compiles that one, into the cache that tendril run uses.
#include "cli/facts.h"
#include "cli/files/customary.h"
#include "cli/run.h"
#include "emit/emit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *json_flag(bool flag) { return flag ? "true" : "false"; }

static const char *json_text(struct arena *arena, const char *text) {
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
                      json_flag(argument->role == TD_SCALAR), json_flag(is_read(argument)), json_flag(output),
                      json_flag(output && output->interior && !output->total));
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
      json_flag(kernel->options.heights_vary), json_flag(kernel->options.is_top_down));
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

static enum device device_of(const struct invocation *invocation) {
  return invocation->request.for_cpu ? DEVICE_CPU : DEVICE_CUDA;
}

// Planning can take longer than all else, so the cache also notes which module each request has led to. The words start
// with the compiler's command.
static struct cache_entry note_for(struct arena *arena, struct strings words, const struct invocation *invocation,
                                   const struct compilation *compilation) {
  const struct script_request *request = &invocation->request;
  struct stat generator = {0};
  stat("/proc/self/exe", &generator);
  PUSH(arena, &words,
       arena_printf(arena, "%s %016" PRIx64 " %ju %jd.%ld", invocation->kernel, compilation->script.digest,
                    (uintmax_t)generator.st_ino, (intmax_t)generator.st_mtim.tv_sec, generator.st_mtim.tv_nsec));
  for (int n = 0; n < request->settings.count; n++)
    PUSH(arena, &words, arena_printf(arena, "%s=%s", request->settings.items[n].key, request->settings.items[n].value));
  for (int n = 0; n < compilation->script.files.count; n++)
    PUSH(arena, &words, compilation->script.files.items[n]);
  return cache_entry_for(arena, words, NULL, 0, ".note");
}

// The path of the module that a note names, or NULL unless both are whole.
static const char *follow_note(struct arena *arena, const struct cache_entry *note) {
  struct file content;
  if (!read_cache_entry(arena, note, &content))
    return NULL;
  const struct cache_entry module = {note->folder, path_join(arena, note->folder, content.bytes),
                                     strtoull(content.bytes, NULL, 16)};
  return read_cache_entry(arena, &module, &content) ? module.path : NULL;
}

static bool build_module(struct context *context, const struct invocation *invocation, struct compilation compilation,
                         const struct cache_entry *note) {
  struct arena *arena = &context->arena;
  if (!plan_kernels(context, &compilation))
    return false;
  const struct file header = text_file(arena_printf(arena, "%s.h", compilation.stem), emit_header(arena, &compilation));
  struct build build = start_module_for(context, device_of(invocation), invocation->architecture,
                                        emit_source(arena, &compilation), &header);
  if (!finish_build(context, &build))
    return false;
  const struct file draft = text_file(arena_printf(arena, "%s-%d", note->path, getpid()), path_name(build.entry.path));
  return write_files(context, &draft, 1) && move_to_cache(arena, draft.path, note);
}

// The path is left NULL if there is no cache to keep the module.
static bool find_module(struct context *context, const struct invocation *invocation,
                        const struct compilation *compilation, const char **path) {
  struct strings command;
  if (!compiler_command(context, device_of(invocation), invocation->architecture, &command))
    return false;
  const struct cache_entry note = note_for(&context->arena, command, invocation, compilation);
  if (!note.folder || (*path = follow_note(&context->arena, &note)))
    return true;
  *path = build_module(context, invocation, *compilation, &note) ? follow_note(&context->arena, &note) : NULL;
  return !context->errors;
}

bool command_python(struct context *context, const struct invocation *invocation,
                    const struct compilation *compilation) {
  struct arena *arena = &context->arena;
  const struct script *script = &compilation->script;
  const char *module = NULL;
  if (invocation->kernel && !find_module(context, invocation, compilation, &module))
    return false;
  struct text kernels = {.arena = arena};
  for (int n = 0; n < compilation->kernels.count; n++)
    text_add_item(&kernels, ",\n ", json_kernel(arena, invocation, script, &compilation->kernels.items[n]));
  fprintf(invocation->out,
          "{\"module\": %s, \"digest\": \"%016" PRIx64 "\", \"scalars\": %s, \"fields\": %s,\n"
          " \"customary\": {\"x\": \"%s\", \"y\": \"%s\", \"z\": \"%s\", \"time\": \"%s\"},\n \"kernels\": [%s]}\n",
          json_text(arena, module), script->digest, json_names(arena, script->scalars),
          json_names(arena, script->fields), X_NAMES, Y_NAMES, UPWARD_NAMES " " DOWNWARD_NAMES " " LEVEL_NAMES,
          TIME_NAMES, text_string(&kernels));
  return true;
}
