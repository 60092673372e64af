#include "base/diag.h"

enum { LONGEST_QUOTE = 200 };

void context_init(struct context *context) {
  *context = (struct context){.messages.arena = &context->arena, .warned.arena = &context->arena};
}

void context_release(struct context *context) { arena_release(&context->arena); }

const char *next_line(const char *at) {
  at += strcspn(at, "\r\n");
  if (!*at)
    return at;
  return at + ((at[1] == '\r' || at[1] == '\n') && at[1] != at[0] ? 2 : 1);
}

static void quote_line(struct text *out, struct place place) {
  const char *start = place.source->text;
  for (int line = 1; line < place.line && *start; line++)
    start = next_line(start);
  const size_t length = strcspn(start, "\r\n");
  if (length == 0)
    return;
  text_printf(out, "%5d | ", place.line);
  for (size_t n = 0; n < length && n < LONGEST_QUOTE; n++)
    text_add_bytes(out, (unsigned char)start[n] < ' ' ? " " : start + n, 1);
  text_add(out, length > LONGEST_QUOTE ? " ...\n" : "\n");
}

static void add_heading(struct text *out, const struct site *site, const char *severity, const char *message) {
  if (site && site->count)
    text_printf(out, "%s:%d: %s: %s\n", site->places[0].source->path, site->places[0].line, severity, message);
  else
    text_printf(out, "tendril: %s: %s\n", severity, message);
}

static void add_details(struct text *out, const struct site *site, const char *fix) {
  if (site && site->count)
    quote_line(out, site->places[0]);
  if (fix)
    text_printf(out, "  fix: %s\n", fix);
  for (int n = 1; site && n < site->count; n++) {
    text_printf(out, "%s:%d: note: called from here\n", site->places[n].source->path, site->places[n].line);
    quote_line(out, site->places[n]);
  }
}

bool report_error(struct context *context, const struct site *site, const char *fix, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_heading(&context->messages, site, "error", arena_vprintf(&context->arena, format, arguments));
  va_end(arguments);
  add_details(&context->messages, site, fix);
  context->errors++;
  return false;
}

void report_note(struct context *context, const struct site *site, const char *message) {
  add_heading(&context->messages, site, "note", message);
  if (site->count)
    quote_line(&context->messages, site->places[0]);
}

bool report_bug(struct context *context, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_heading(&context->messages, NULL, "internal error", arena_vprintf(&context->arena, format, arguments));
  va_end(arguments);
  text_add(&context->messages, "  This is a bug in tendril, not in the script. Please report it, with the script.\n");
  context->errors++;
  context->found_bug = true;
  return false;
}

void report_warning(struct context *context, const struct site *site, const char *fix, const char *format, ...) {
  struct text heading = {.arena = &context->arena};
  va_list arguments;
  va_start(arguments, format);
  add_heading(&heading, site, "warning", arena_vprintf(&context->arena, format, arguments));
  va_end(arguments);
  void **seen = map_at_name(&context->warned, heading.bytes);
  if (*seen)
    return;
  *seen = heading.bytes;
  text_add(&context->messages, heading.bytes);
  add_details(&context->messages, site, fix);
}

struct site site_of_call(const struct site *site) {
  struct site call = *site;
  call.count -= site->op_place;
  call.op_place = 0;
  memmove(call.places, site->places + site->op_place, (size_t)call.count * sizeof *call.places);
  return call;
}
