#include "cli/facts.h"

#include "emit/emit.h"
#include "plan/cost.h"

void add_text_fact(struct arena *arena, struct facts *facts, const char *key, const char *heading, const char *value) {
  PUSH(arena, facts, (struct fact){key, heading, value, false});
}

void add_number_fact(struct arena *arena, struct facts *facts, const char *key, const char *heading, int value) {
  PUSH(arena, facts, (struct fact){key, heading, arena_printf(arena, "%d", value), true});
}

struct facts list_argument_facts(struct arena *arena, const struct compiled *kernel) {
  struct facts facts = {0};
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    add_text_fact(arena, &facts, argument->name, argument->name,
                  argument->role == TD_SCALAR ? "scalar" : describe_argument(arena, kernel, argument));
  }
  return facts;
}

// Such as "g = 16, tracer of any size".
static const char *list_sizes(struct arena *arena, const struct graph *graph) {
  struct text list = {.arena = arena};
  FOR_EACH_DIMENSION (number, graph->used_dimensions) {
    const struct dimension *dimension = graph->dimensions[number];
    text_add_item(&list, ", ", dimension->name);
    text_add(&list, dimension->size == TD_ANY_SIZE ? " of any size" : arena_printf(arena, " = %d", dimension->size));
  }
  return text_string(&list);
}

struct facts list_interface_facts(struct arena *arena, const struct compiled *kernel) {
  const struct options *options = &kernel->options;
  struct facts facts = {0};
  struct text modes = {.arena = arena};
  const char *const names[] = {options->arithmetic.reproducible ? "reproducible" : NULL,
                               divides_fast(options->arithmetic) ? "fast division" : NULL,
                               has_fast_powers(options->arithmetic) ? "fast power" : NULL,
                               options->is_top_down ? "top-down" : NULL,
                               options->debug ? "debug" : NULL,
                               options->profile ? "profile" : NULL};
  for (int n = 0; n < COUNT_OF(names); n++)
    if (names[n])
      text_add_item(&modes, ", ", names[n]);
  add_text_fact(arena, &facts, "precision", "precision", options->arithmetic.single ? "f32" : "f64");
  add_text_fact(arena, &facts, "layout", "layout", layout_text(arena, options));
  add_text_fact(arena, &facts, "modes", "modes", modes.length ? modes.bytes : "none");
  if (kernel->graph.used_dimensions)
    add_text_fact(arena, &facts, "dimensions", "dimensions", list_sizes(arena, &kernel->graph));
  const char *grid = describe_grid(arena, kernel);
  add_text_fact(arena, &facts, "grid", "the grid needs", *grid ? grid : "nothing special");
  FOR_EACH_AXIS (axis) {
    add_number_fact(arena, &facts, arena_printf(arena, "min_n%c", axis_letter(axis)),
                    arena_printf(arena, "least n%c", axis_letter(axis)), kernel->walls.least_cells[axis]);
  }
  return facts;
}

// What the launches have to say, without saying the same twice running.
static const char *of_launches(struct arena *arena, const struct compiled *kernel,
                               const char *(*say)(struct arena *, const struct compiled *)) {
  struct text all = {.arena = arena};
  const char *latest = "";
  for (int n = 0; n < launch_count(kernel); n++) {
    const char *words = say(arena, first_launch(kernel) + n);
    if (*words && !equal(words, latest))
      text_add_item(&all, "; ", latest = words);
  }
  return text_string(&all);
}

struct strings list_pins(struct arena *arena, const struct compiled *kernel) {
  struct strings pins = {0};
  for (int n = 0; n < launch_count(kernel); n++)
    PUSH(arena, &pins, pin_text(arena, &first_launch(kernel)[n].plan.pin));
  return pins;
}

struct strings list_launches(struct arena *arena, const struct compiled *kernel) {
  struct strings launches = {0};
  for (int n = 0; n < kernel->decisions.count; n++)
    if (!kernel->decisions.items[n].is_cut)
      PUSH(arena, &launches, launch_text(arena, &kernel->decisions.items[n].pin, kernel->options.target));
  return launches;
}

static const char *say_schedule(struct arena *arena, const struct compiled *launch) {
  return (void)arena, schedule_word(launch);
}
static const char *say_reason(struct arena *arena, const struct compiled *launch) {
  return (void)arena, launch->plan.reason;
}
static const char *say_shape_reason(struct arena *arena, const struct compiled *launch) {
  return (void)arena, launch->plan.shape_reason;
}

static const char *say_serial(struct arena *arena, const struct compiled *launch) {
  const struct demands *demands = &launch->program.demands;
  if (!launch->options.target->has_blocks)
    return streams(&launch->plan) || shares_columns(&launch->plan)
               ? "a thread takes all the levels of a column in turn, and its vectors lie across the columns"
               : "";
  if (demands->scans)
    return arena_printf(
        arena,
        "the levels of a scan take turns, so one thread of a column works at a time, on %d of its %d instructions",
        demands->serial_cost, demands->cost);
  return streams(&launch->plan) ? "a thread takes all the levels of a column in turn, so it needs many columns" : "";
}

static const char *say_shared(struct arena *arena, const struct compiled *launch) {
  struct text names = {.arena = arena};
  for (int n = 0; n < launch->program.values.count; n++)
    if (is_buffer(launch->program.values.items[n]) || launch->program.values.items[n]->kind == VALUE_EXCHANGE ||
        is_window(launch, launch->program.values.items[n]))
      text_add_item(&names, ", ", launch->program.values.items[n]->name);
  return text_string(&names);
}

static const char *list_extra_work(struct arena *arena, const struct graph *graph) {
  struct text list = {.arena = arena};
  struct strings seen = {0};
  for (int id = 0; id < graph->nodes.count; id++) {
    const char *work = is_group(graph->nodes.items[id]) ? graph->nodes.items[id]->own->extra_work : NULL;
    if (work && !has_string(seen, work)) {
      PUSH(arena, &seen, work);
      text_add_item(&list, "; ", work);
    }
  }
  return text_string(&list);
}

struct facts list_cost_facts(struct arena *arena, const struct compiled *kernel, struct usage usage) {
  const struct cost cost = cost_of(kernel);
  const char *reason = of_launches(arena, kernel, say_reason), *shared = of_launches(arena, kernel, say_shared);
  struct facts facts = {0};
  add_number_fact(arena, &facts, "loads", "full-size arrays read", cost.loads);
  add_number_fact(arena, &facts, "stores", "full-size arrays written", cost.stores);
  add_number_fact(arena, &facts, "bytes_per_point", "compulsory bytes a point", cost.bytes);
  add_number_fact(arena, &facts, "flops", "flops a point", cost.flops);
  add_number_fact(arena, &facts, "divisions", "divisions a point", cost.divisions);
  add_number_fact(arena, &facts, "launches", "launches", cost.launches);
  add_number_fact(arena, &facts, "temporaries", "temporary fields", cost.temporaries);
  add_number_fact(arena, &facts, "buffers", "shared buffers", cost.buffers);
  add_number_fact(arena, &facts, "windows", "register windows", cost.windows);
  add_text_fact(arena, &facts, "buffer_names", "  all of which are", *shared ? shared : "none");
  add_text_fact(arena, &facts, "schedule", "schedule", of_launches(arena, kernel, say_schedule));
  add_text_fact(arena, &facts, "reason", "  because",
                kernel->parts.count
                    ? arena_printf(arena, "%s; the kernel is split because %s", reason, kernel->split_reason)
                    : reason);
  add_text_fact(arena, &facts, "shape", "shape", join_pins(arena, list_pins(arena, kernel)));
  add_text_fact(arena, &facts, "shape_reason", "  because", of_launches(arena, kernel, say_shape_reason));
  const char *serial = of_launches(arena, kernel, say_serial);
  add_text_fact(arena, &facts, "serial", "serial work", *serial ? serial : "nothing");
  const char *extra_work = list_extra_work(arena, &kernel->graph);
  if (*extra_work)
    add_text_fact(arena, &facts, "adjoint_work", "the adjoint's loops", extra_work);
  if (usage.is_known) {
    add_text_fact(arena, &facts, "variant", "variant that runs", usage.variant);
    add_number_fact(arena, &facts, "registers", "registers a thread", usage.registers);
    add_number_fact(arena, &facts, "spills", "spills, in bytes a thread", usage.spills);
    add_number_fact(arena, &facts, "static_shared_bytes", "static shared bytes", usage.shared_bytes);
  }
  return facts;
}

static const char *json_string(struct arena *arena, const char *text) {
  struct text out = {.arena = arena};
  text_add(&out, "\"");
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    text_printf(&out, *c < ' ' ? "\\u%04x" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
  text_add(&out, "\"");
  return out.bytes;
}

const char *json_value(struct arena *arena, struct fact fact) {
  return fact.is_number ? fact.value : json_string(arena, fact.value);
}
