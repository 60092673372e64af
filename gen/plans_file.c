#include "plans_file.h"

#include "base/files.h"

#include <errno.h>
#include <stdlib.h>

#define VERSION_LINE "tendril plans 1"

static const char NEW_HEAD[] =
    "# The plans that tendril follows for the script of this name. `tendril freeze` writes them.\n" VERSION_LINE "\n";

const char *plans_beside(struct arena *arena, const char *script_path) {
  return arena_printf(arena, "%s.plans", without_ending(arena, script_path, ".lua"));
}

const char *plans_path(struct arena *arena, const struct script_request *request) {
  return !request->plans ? plans_beside(arena, request->path) : equal(request->plans, "none") ? NULL : request->plans;
}

// Entries

struct plans_entry *find_entry(const struct plans_file *file, const char *kernel, const char *build) {
  const int *number = map_find_name(&file->by_title, arena_printf(file->by_title.arena, "%s %s", kernel, build));
  return number ? &file->entries.items[*number] : NULL;
}

static struct plans_entry *add_entry(struct arena *arena, struct plans_file *file, const char *kernel,
                                     const char *build, const struct target *target) {
  *map_at_name(&file->by_title, arena_printf(arena, "%s %s", kernel, build)) =
      arena_copy(arena, &file->entries.count, sizeof file->entries.count);
  PUSH(arena, &file->entries, (struct plans_entry){kernel, build, target, .comments = "\n", .text = ""});
  return &file->entries.items[file->entries.count - 1];
}

static void add_names(struct text *out, const char *key, struct strings names) {
  for (int n = 0; n < names.count; n++)
    text_printf(out, "%s%s", n ? "," : key, names.items[n]);
}

// Prints the decisions for one graph: a launch, or a cut and its two halves. Returns the decision after those.
static const struct decision *add_decisions(struct text *out, const struct decision *decision,
                                            const struct target *target, int indent) {
  text_printf(out, "%*s%s", indent, "", decision->is_cut ? "cut" : "launch ");
  add_names(out, " writes=", decision->writes);
  add_names(out, " passes=", decision->passes);
  text_printf(out, "%s\n", decision->is_cut ? "" : launch_text(out->arena, &decision->pin, target));
  return decision->is_cut ? add_decisions(out, add_decisions(out, decision + 1, target, indent + 2), target, indent + 2)
                          : decision + 1;
}

static const char *entry_text(struct arena *arena, const struct plans_entry *entry) {
  struct text out = {.arena = arena};
  text_printf(&out, "kernel %s %s\n", entry->kernel, entry->build);
  for (const struct decision *next = entry->decisions.items; next < entry->decisions.items + entry->decisions.count;)
    next = add_decisions(&out, next, entry->target, 2);
  return out.bytes;
}

void set_entry(struct arena *arena, struct plans_file *file, const struct compiled *kernel, const char *build) {
  struct plans_entry *entry = find_entry(file, kernel->name, build);
  entry = entry ? entry : add_entry(arena, file, kernel->name, build, kernel->options.target);
  const char *old = entry_text(arena, entry);
  entry->decisions = kernel->decisions;
  const char *text = entry_text(arena, entry);
  entry->text = equal(old, text) ? entry->text : text;
}

const char *plans_text(struct arena *arena, const struct plans_file *file) {
  struct text out = {.arena = arena};
  text_add(&out, file->head);
  for (int n = 0; n < file->entries.count; n++)
    text_printf(&out, "%s%s", file->entries.items[n].comments, file->entries.items[n].text);
  text_add(&out, file->tail);
  return out.bytes;
}

// Reading

enum { MOST_CUTS = 10000 }; // in one plan; the functions that walk its cuts are recursive

struct reader {
  struct context *context;
  struct plans_file *file;
  const struct site *site, *title; // the present line, and the first line of the last entry
  struct text text;                // the last entry's lines
  int open_halves;                 // how many graphs of the last entry still need a cut or a launch
};

static bool refuse(const struct reader *reader, const struct site *site, const char *fix, const char *message) {
  return report_error(reader->context, site,
                      arena_printf(&reader->context->arena, "%s; or delete the file, and run tendril freeze", fix),
                      "%s", message);
}

static struct strings split_words(struct arena *arena, const char *text, size_t length, const char *separators) {
  struct strings words = {0};
  char *rest = NULL;
  for (char *word = strtok_r(arena_string(arena, text, length), separators, &rest); word;
       word = strtok_r(NULL, separators, &rest))
    PUSH(arena, &words, word);
  return words;
}

static bool read_version(const struct reader *reader, struct strings words) {
  if (words.count != 3 || !equal(words.items[0], "tendril") || !equal(words.items[1], "plans"))
    return refuse(reader, reader->site, "start it with the line `" VERSION_LINE "`", "this is not a file of plans");
  return equal(words.items[2], "1") || refuse(reader, reader->site, "use the release of tendril that wrote it",
                                              "this tendril reads only version 1 of the file of plans");
}

static bool close_entry(const struct reader *reader) {
  return !reader->open_halves ||
         refuse(reader, reader->title, "give the kernel a launch, and each cut two launches or cuts after it",
                "this plan lacks a launch");
}

static bool read_title(struct reader *reader, struct strings words) {
  struct arena *arena = &reader->context->arena;
  bool is_valid = words.count >= 3 && is_identifier(words.items[1]) && has_word("cuda cpu", words.items[2]);
  for (int n = 3; n < words.count; n++)
    is_valid &= strchr(words.items[n], '=') != NULL;
  if (!is_valid)
    return refuse(reader, reader->site, "write it as in `kernel tracer cuda precision=f32`",
                  "a plan must start with its kernel's name, cuda or cpu, and any settings");
  const char *build = join_build(arena, words.items[2], (struct strings){words.items + 3, words.count - 3, 0});
  if (find_entry(reader->file, words.items[1], build))
    return refuse(reader, reader->site, "remove one of them",
                  arena_printf(arena, "there is already a plan of '%s' for %s", words.items[1], build));
  add_entry(arena, reader->file, words.items[1], build, equal(words.items[2], "cpu") ? &cpu_target : &gpu_target);
  reader->title = reader->site;
  reader->open_halves = 1;
  return true;
}

static bool read_cut(const struct reader *reader, struct strings words, struct decision *cut) {
  for (int n = 1; n < words.count; n++) {
    const char *word = words.items[n], *names = word + strcspn(word, "=");
    struct strings *list = starts_with(word, "writes=")   ? &cut->writes
                           : starts_with(word, "passes=") ? &cut->passes
                                                          : NULL;
    if (!list || list->count)
      return refuse(reader, reader->site, "write it as in `cut writes=u,v passes=flux@ccf`",
                    arena_printf(&reader->context->arena, "a cut cannot have '%s' there", word));
    *list = split_words(&reader->context->arena, names, strlen(names), "=,");
  }
  return cut->writes.count || cut->passes.count ||
         refuse(reader, reader->site, "write it as in `cut writes=u,v passes=flux@ccf`",
                "a cut must write or pass something");
}

static bool read_launch(const struct reader *reader, struct strings words, const struct target *target,
                        struct pin *pin) {
  struct arena *arena = &reader->context->arena;
  if (words.count != 2)
    return refuse(reader, reader->site, "write it as in `launch tile:128x2`", "a launch takes one word");
  if (target == &cpu_target) {
    const struct pin choices[] = {{.schedule = SCHEDULE_COLUMNS}, {.along = 'x'}, {.along = 'y'}, {.along = 'z'}};
    for (int n = 0; n < COUNT_OF(choices); n++)
      if (*pin = choices[n], equal(launch_text(arena, pin, &cpu_target), words.items[1]))
        return true;
    return refuse(reader, reader->site, "write chunks, or lines with its serial axis, as in lines,along=y",
                  arena_printf(arena, "a launch on the CPU cannot be '%s'", words.items[1]));
  }
  struct options options = DEFAULT_OPTIONS;
  const struct refusal refusal = set_option(arena, &options, "schedule", words.items[1]);
  *pin = options.pin;
  return !refusal.message || refuse(reader, reader->site, refusal.fix, refusal.message);
}

static bool read_decision(struct reader *reader, struct strings words) {
  struct arena *arena = &reader->context->arena;
  if (!has_word("cut launch", words.items[0]))
    return refuse(reader, reader->site, "start each line with kernel, cut or launch, and a comment with #",
                  arena_printf(arena, "a file of plans has no line that starts with '%s'", words.items[0]));
  if (!reader->title)
    return refuse(reader, reader->site, "put a line such as `kernel tracer cuda` before it",
                  "this line belongs to no kernel");
  struct plans_entry *entry = &reader->file->entries.items[reader->file->entries.count - 1];
  struct decision decision = {.is_cut = equal(words.items[0], "cut"), .site = reader->site};
  if (decision.is_cut && entry->decisions.count > 2 * MOST_CUTS)
    return refuse(reader, reader->site, "remove some",
                  arena_printf(arena, "this plan has more than the limit of %d cuts", MOST_CUTS));
  if (!(decision.is_cut ? read_cut(reader, words, &decision)
                        : read_launch(reader, words, entry->target, &decision.pin)))
    return false;
  reader->open_halves = max_int(reader->open_halves, 1) + (decision.is_cut ? 1 : -1);
  PUSH(arena, &entry->decisions, decision);
  return true;
}

static const struct site *site_at(struct arena *arena, const struct source *source, int line) {
  struct site *site = NEW(arena, struct site, 1);
  site->places[site->count++] = (struct place){source, line};
  return site;
}

// Keeps the text of a line of the last entry. `lines` ends with that line, and starts with the comments before it.
static void keep_text(struct reader *reader, const char *lines, size_t comments_length) {
  struct plans_entry *entry = &reader->file->entries.items[reader->file->entries.count - 1];
  if (!entry->decisions.count) {
    entry->comments = arena_string(&reader->context->arena, lines, comments_length);
    reader->text = (struct text){.arena = &reader->context->arena};
    lines += comments_length;
  }
  text_add(&reader->text, lines);
  entry->text = reader->text.bytes;
}

static bool read_lines(struct reader *reader, const struct source *source) {
  struct arena *arena = &reader->context->arena;
  struct text lines = {.arena = arena};
  const char *line = source->text;
  bool has_version = false;
  reader->site = site_at(arena, source, 1);
  for (int number = 1; *line; number++, line = next_line(line)) {
    const struct strings words = split_words(arena, line, strcspn(line, "#\r\n"), " \t");
    const size_t comments_length = lines.length;
    text_printf(&lines, "%.*s\n", (int)strcspn(line, "\r\n"), line);
    if (!words.count)
      continue;
    reader->site = site_at(arena, source, number);
    if (!(!has_version                      ? read_version(reader, words)
          : equal(words.items[0], "kernel") ? close_entry(reader) && read_title(reader, words)
                                            : read_decision(reader, words)))
      return false;
    if (has_version)
      keep_text(reader, lines.bytes, comments_length);
    else
      reader->file->head = lines.bytes;
    has_version = true;
    lines = (struct text){.arena = arena};
  }
  reader->file->tail = text_string(&lines);
  return has_version ? close_entry(reader) : read_version(reader, (struct strings){0});
}

bool read_plans(struct context *context, const char *path, struct plans_file *file) {
  struct arena *arena = &context->arena;
  *file = (struct plans_file){.path = path, .head = NEW_HEAD, .tail = "", .by_title.arena = arena};
  struct file bytes;
  if (!path)
    return true;
  if (!read_file(arena, path, MAX_SCRIPT_BYTES, &bytes))
    return errno == ENOENT || errno == ENOTDIR || report_failure(context, "cannot read %s: %s", path, strerror(errno));
  if (strlen(bytes.bytes) != bytes.size)
    return report_error(context, NULL, "save it as UTF-8", "%s is not a text file of plans", path);
  file->exists = true;
  const struct source source = {path, skip_byte_order_mark(bytes.bytes), false, NULL};
  return read_lines(&(struct reader){.context = context, .file = file}, arena_copy(arena, &source, sizeof source));
}
