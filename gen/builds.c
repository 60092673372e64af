#include "builds.h"

const char *join_build(struct arena *arena, const char *backend, struct strings settings) {
  struct text build = {.arena = arena};
  sort_strings(settings);
  text_add(&build, backend);
  for (int n = 0; n < settings.count; n++)
    text_add_item(&build, " ", settings.items[n]);
  return build.bytes;
}

// KEY=VALUE as one word, with %20 for a space and so on.
static const char *setting_word(struct arena *arena, const char *key, const char *value) {
  struct text word = {.arena = arena};
  for (const unsigned char *c = (const unsigned char *)arena_printf(arena, "%s=%s", key, value); *c; c++)
    text_printf(&word, *c <= ' ' || *c > '~' || *c == '#' || *c == '%' ? "%%%02X" : "%c", *c);
  return word.bytes;
}

const char *build_of(struct arena *arena, const struct script_request *request, const struct script *script,
                     const struct options *options) {
  struct strings words = {0}, pins = {0};
  for (const struct setting *setting = request->settings.items;
       setting && setting < request->settings.items + request->settings.count; setting++) {
    const bool is_left_out =
        has_word("schedule fuse profile fortran", setting->key) || starts_with(setting->key, "budget.");
    if (find_setting(&request->settings, setting->key) == setting->value &&
        ((is_option(setting->key) && !is_left_out) || has_string(script->options, setting->key)))
      PUSH(arena, &words, setting_word(arena, setting->key, setting->value));
  }
  for (int n = 0; n < options->launch_pins.count; n++)
    PUSH(arena, &pins, pin_text(arena, &options->launch_pins.items[n]));
  if (pins.count || options->pin.schedule != SCHEDULE_AUTO)
    PUSH(arena, &words,
         setting_word(arena, "schedule", pins.count ? join_pins(arena, pins) : pin_text(arena, &options->pin)));
  if (options->fuse != FUSE_AUTO)
    PUSH(arena, &words, options->fuse == FUSE_ALL ? "fuse=all" : "fuse=none");
  return join_build(arena, options->target->has_blocks ? "cuda" : "cpu", words);
}

// Adds a flag and its value, in quotes if a shell would need them.
static void add_argument(struct text *command, const char *flag, const char *value) {
  const char *quote = "";
  for (const char *c = value; *c; c++)
    quote = is_word_character(*c) || strchr("+,-./:=@", *c) ? quote : "'";
  text_printf(command, " %s%s", flag, quote);
  for (const char *c = value; *c; c++)
    text_printf(command, *c == '\'' ? "%c\\''" : "%c", *c);
  text_add(command, quote);
}

const char *freeze_command(struct arena *arena, const struct script_request *request, const char *kernel) {
  struct text command = {.arena = arena};
  text_add(&command, "tendril freeze");
  add_argument(&command, request->is_on_stdin ? "--stdin " : "", request->path);
  add_argument(&command, "--kernel ", kernel);
  text_add(&command, request->for_cpu ? " --backend cpu" : "");
  for (int n = 0; n < request->settings.count; n++)
    add_argument(&command, "--set ",
                 arena_printf(arena, "%s=%s", request->settings.items[n].key, request->settings.items[n].value));
  for (int n = 0; n < request->include_folders.count; n++)
    add_argument(&command, "-I ", request->include_folders.items[n]);
  if (request->plans)
    add_argument(&command, "--plans ", request->plans);
  return command.bytes;
}
