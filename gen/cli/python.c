// tendril python: what the Python package asks of the generator, in a form that may change with any release. It prints
// a description of the script. With --kernel it also compiles that one, into the cache that tendril run uses.
//
// Running and planning a script take longer than loading its module does. So the cache also keeps a note of each
// request: a line with the module's name, and then the description. --digest, from an earlier description, finds that
// note.
#include "cli/cli.h"
#include "emit/emit.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static enum device device_of(const struct invocation *invocation) {
  return invocation->request.for_cpu ? DEVICE_CPU : DEVICE_CUDA;
}

// It has no folder if there is no cache, or after an error.
static struct cache_entry note_for(struct context *context, const struct invocation *invocation, const char *digest) {
  struct arena *arena = &context->arena;
  const struct script_request *request = &invocation->request;
  struct strings words;
  if (!compiler_command(context, device_of(invocation), invocation->architecture, &words))
    return (struct cache_entry){0};
  struct stat generator = {0};
  stat("/proc/self/exe", &generator);
  PUSH(arena, &words,
       arena_printf(arena, "%ju %jd.%ld %s %s %s", (uintmax_t)generator.st_ino, (intmax_t)generator.st_mtim.tv_sec,
                    generator.st_mtim.tv_nsec, digest, invocation->kernel, request->path));
  for (int n = 0; n < request->settings.count; n++)
    PUSH(arena, &words, arena_printf(arena, "%s=%s", request->settings.items[n].key, request->settings.items[n].value));
  return cache_entry_for(arena, words, NULL, 0, ".note");
}

static void print_answer(struct arena *arena, FILE *out, const char *module, const char *description) {
  fprintf(out, "{\"module\": %s, \"script\": %s}\n", json_text(arena, module), description);
}

// False unless the note and its module are both whole.
static bool print_note(struct arena *arena, FILE *out, const struct cache_entry *note) {
  struct file text;
  if (!read_cache_entry(arena, note, &text))
    return false;
  const size_t length = strcspn(text.bytes, "\n");
  const struct cache_entry module = {note->folder,
                                     path_join(arena, note->folder, arena_string(arena, text.bytes, length)),
                                     strtoull(text.bytes, NULL, 16)};
  if (!read_cache_entry(arena, &module, &(struct file){0}))
    return false;
  print_answer(arena, out, module.path, text.bytes + length);
  return true;
}

bool answer_from_note(struct context *context, const struct invocation *invocation) {
  const struct cache_entry note = note_for(context, invocation, invocation->digest);
  return print_note(&context->arena, invocation->out, &note);
}

static bool build_and_note(struct context *context, const struct invocation *invocation, struct compilation compilation,
                           const struct cache_entry *note, const char *description) {
  struct arena *arena = &context->arena;
  if (!plan_kernels(context, &compilation))
    return false;
  const struct file header = text_file(arena_printf(arena, "%s.h", compilation.stem), emit_header(arena, &compilation));
  struct build build = start_module_for(context, device_of(invocation), invocation->architecture,
                                        emit_source(arena, &compilation), &header);
  if (!finish_build(context, &build))
    return false;
  const struct file draft = text_file(arena_printf(arena, "%s-%d", note->path, getpid()),
                                      arena_printf(arena, "%s\n%s", path_name(build.entry.path), description));
  return write_files(context, &draft, 1) && move_to_cache(arena, draft.path, note);
}

// The module is null if no cache can keep it.
bool command_python(struct context *context, const struct invocation *invocation,
                    const struct compilation *compilation) {
  struct arena *arena = &context->arena;
  const char *description = describe_for_python(arena, invocation, compilation);
  const struct cache_entry note = invocation->kernel
                                      ? note_for(context, invocation, digest_text(arena, &compilation->script))
                                      : (struct cache_entry){0};
  if (!note.folder || !build_and_note(context, invocation, *compilation, &note, description) ||
      !print_note(arena, invocation->out, &note))
    print_answer(arena, invocation->out, NULL, description);
  return !context->errors;
}

static bool read_as(struct context *context, const char *path, const char *name, struct file *file) {
  const bool is_read = read_file(&context->arena, path, LARGEST_BUILD_FILE, file);
  file->path = name;
  return is_read || report_failure(context, "cannot read %s: %s", path, strerror(errno));
}

// The compiler gets copies of the headers, which puts their text in the cache's key.
bool build_xla_handler(struct context *context, const struct invocation *invocation) {
  struct arena *arena = &context->arena;
  const char *source = invocation->request.path, *xla = absolute_path(arena, invocation->xla_folder);
  struct strings command = find_cc(arena);
  if (!command.count)
    return report_failure(context, "JAX needs a C compiler, or CC to name one, but none was found");
  add_words(arena, &command, "-std=c11 -O1 -shared -fPIC source/xla.c -Iinclude");
  PUSH(arena, &command, arena_printf(arena, "-I%s", xla));
  struct file handler = {0}, binding = {0}, api = {0};
  if (!read_as(context, source, "source/xla.c", &handler) ||
      !read_as(context, path_join(arena, path_folder(arena, source), "binding.h"), "binding.h", &binding) ||
      !read_as(context, path_join(arena, xla, "xla/ffi/api/c_api.h"), "include/xla/ffi/api/c_api.h", &api))
    return false;
  struct files files = module_files(arena, handler, &binding);
  PUSH(arena, &files, api);
  fprintf(invocation->out, "%s\n", json_text(arena, build_into_cache(context, command, files.items, files.count)));
  return !context->errors;
}
