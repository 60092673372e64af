// tendril gen: writes a script's files, or with --check compares them with those in the folder.
#include "cli/cli.h"
#include "emit/emit.h"
#include "emit/fortran.h"
#include "run/process.h"

#include <errno.h>

// Escapes the characters that make and ninja would misread.
static void add_escaped_path(struct text *rule, const char *path) {
  for (const char *c = path; *c; c++) {
    text_add(rule, *c == '$' ? "$" : *c == ' ' || *c == '#' ? "\\" : "");
    text_add_bytes(rule, c, 1);
  }
}

// The file of plans also gets an empty rule, so that make can go on once it has been deleted.
static const char *dependency_rule(struct arena *arena, const char *target, const struct compilation *compilation) {
  const struct strings files = compilation->script.files;
  struct text rule = {.arena = arena};
  add_escaped_path(&rule, target);
  text_add(&rule, ":");
  for (int n = 0; n < files.count; n++) {
    text_add(&rule, " ");
    add_escaped_path(&rule, files.items[n]);
  }
  text_add(&rule, "\n");
  if (compilation->plans.exists) {
    add_escaped_path(&rule, compilation->plans.path);
    text_add(&rule, ":\n");
  }
  return text_string(&rule);
}

// The text as gen wrote it, before git or an editor gave it a byte order mark or CRLF.
static const char *as_written(struct arena *arena, const char *text) {
  struct text plain = {.arena = arena};
  for (text = skip_byte_order_mark(text); *text; text++)
    text_add_bytes(&plain, text, text[0] != '\r' || text[1] != '\n');
  return text_string(&plain);
}

static void print_difference(struct context *context, FILE *out, const char *old, const struct file *fresh) {
  struct arena *arena = &context->arena;
  const char *const words[] = {
      find_program(arena, "diff"), "-u", "-a", "-L", fresh->path, "-L", fresh->path, "old", "new"};
  const struct file files[] = {text_file("old", old), {"new", fresh->bytes, fresh->size}};
  struct strings command = {0};
  for (int n = 0; n < COUNT_OF(words); n++)
    PUSH(arena, &command, words[n]);
  struct outcome outcome = {0};
  if (!words[0])
    report_warning(context, NULL, "install diffutils",
                   "showing what differs needs the program diff, which was not found");
  else if (run_with_files(context, NULL, command, files, COUNT_OF(files), &outcome))
    fputs(outcome.log, out);
  remove_tree(outcome.folder);
}

static bool is_current(struct context *context, FILE *out, const struct file *fresh) {
  struct file old;
  const bool exists = read_file(&context->arena, fresh->path, LARGEST_BUILD_FILE, &old);
  if (!exists && errno != ENOENT)
    return report_failure(context, "cannot read %s: %s", fresh->path, strerror(errno));
  const char *text = exists ? as_written(&context->arena, old.bytes) : "";
  if (equal(text, fresh->bytes) && strlen(old.bytes) == old.size)
    return true;
  print_difference(context, out, text, fresh);
  return report_error(context, NULL, "run the same command without --check", "%s is %s", fresh->path,
                      exists ? "stale" : "missing");
}

// Refuses to overwrite a file of the user's, such as model.c beside model.lua. A placeholder of one line may go.
static bool may_replace(struct context *context, const char *path) {
  struct file old;
  if (!read_file(&context->arena, path, LARGEST_BUILD_FILE, &old) || strstr(old.bytes, BANNER_START))
    return true;
  const char *line_end = strchr(old.bytes, '\n');
  return !line_end || !line_end[1] ||
         report_error(context, NULL, "write to another folder, rename the script, or delete that file",
                      "tendril did not generate %s, so it will not replace it", path);
}

bool command_gen(struct context *context, const struct invocation *invocation, const struct compilation *compilation) {
  struct arena *arena = &context->arena;
  const char *stem = path_join(arena, invocation->output_path, compilation->stem);
  const char *source = arena_printf(arena, "%s%s", stem, source_extension(compilation));
  const char *header = arena_printf(arena, "%s.h", stem);
  struct files files = {0};
  PUSH(arena, &files, text_file(source, emit_source(arena, compilation)));
  PUSH(arena, &files, text_file(header, emit_header(arena, compilation)));
  if (invocation->fortran) {
    const char *module = emit_fortran(context, compilation);
    if (!module)
      return false;
    PUSH(arena, &files, text_file(arena_printf(arena, "%s.f90", stem), module));
  }
  if (has_word("assert complex ctype errno features float limits math pthread sched signal stddef stdint stdio stdlib "
               "string time",
               compilation->stem))
    report_warning(context, NULL, "rename the script", "%s will hide <%s.h> from any build that has its folder on -I",
                   header, compilation->stem);
  bool ok = command_check(context, invocation, compilation);
  for (int n = 0; n < files.count; n++)
    ok &= invocation->check ? is_current(context, invocation->out, &files.items[n])
                            : may_replace(context, files.items[n].path);
  if (invocation->depfile)
    PUSH(arena, &files, text_file(invocation->depfile, dependency_rule(arena, source, compilation)));
  for (int n = 0; n < files.count; n++)
    for (int read = 0; read < compilation->script.files.count; read++)
      if (is_same_file(files.items[n].path, compilation->script.files.items[read]))
        return report_error(context, NULL, "choose another path", "writing %s would replace a script",
                            files.items[n].path);
  return ok && (invocation->check || write_files(context, files.items, files.count));
}
