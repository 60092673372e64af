// The options that --tune tries, and the code that each gives.
#include "cli/bench/timing.h"
#include "cli/facts.h"
#include "emit/emit.h"

// The first two matter only for a kernel that sets that option itself.
static const struct setting general_options[] = {{"schedule", "auto"}, {"fuse", "auto"}, {"fuse", "all"}};

// The pins to try on a launch that does not need whole columns. A bare name gets the planner's best shape.
static const char *const schedules[] = {
    "box",
    "box:256x2x2x1",
    "box:128x2x4x1",
    "box:128x4x2x2",
    "sweep",
    "sweep:128x1x4x1,ahead=1",
    "sweep:128x2x1x1,ahead=1",
    "sweep:128x4x1x1,ahead=1",
    "sweep:128x2x1x2,blocks=1",
    "sweep:128x4x1x2,blocks=1",
    "sweep:128x2x1x1,share=12,lanes=1,ahead=1",
    "sweep:512x2x1x1,share=12,ahead=1",
    "sheet:256x2x32",
    "tile:128x2",
    "tile:128x4",
    "inline",
};

// The pins to try on a launch that needs whole columns.
static const char *const column_schedules[] = {
    "columns:512x16x32",
    "columns:512x16x16",
    "columns:512x8x32",
    "columns:512x8x16",
    "columns:512x8x8",
    "columns:512x7x16",
    "columns:512x4x16",
    "columns:512x4x8",
    "columns:256x2x8",
    "columns:256x1x4",
    "columns:256x1x1",
    "sweep:128x1x1x1",
    "sweep:128x1x1x1,ahead=1,blocks=1",
    "sweep:128x1x1x1,ahead=1,blocks=4",
};

enum { ALL_LAUNCHES = -1, MOST_TRIED_INDICES = 8 };

// Adds an option that gives the pin to one launch. With ALL_LAUNCHES, it goes to each launch whose need for whole
// columns equals `has_columns`. The other launches keep their plans.
static void add_pin(struct arena *arena, const struct compiled *kernel, const char *pin, int launch, bool has_columns,
                    struct settings *options) {
  const struct strings pins = list_pins(arena, kernel);
  bool is_given = false;
  for (int n = 0; n < pins.count; n++)
    if (launch == ALL_LAUNCHES ? first_launch(kernel)[n].plan.along[AXIS_Z].is_whole == has_columns : n == launch) {
      pins.items[n] = pin;
      is_given = true;
    }
  if (is_given)
    PUSH(arena, options,
         (struct setting){"schedule", kernel->options.target->has_blocks ? join_pins(arena, pins) : pin});
}

static struct settings options_to_try(struct arena *arena, const struct compiled *kernel) {
  enum { MOST_RIVALS = 3 }; // for each launch, if the kernel has several
  struct settings options = {0};
  for (int n = 0; n < COUNT_OF(general_options); n++)
    PUSH(arena, &options, general_options[n]);
  for (int launch = 0; launch < launch_count(kernel); launch++) {
    const struct rivals rivals = first_launch(kernel)[launch].rivals;
    for (int n = 0; n < (kernel->parts.count ? min_int(rivals.count, MOST_RIVALS) : rivals.count); n++)
      add_pin(arena, kernel, pin_text(arena, &rivals.items[n].pin), launch, false, &options);
    struct pin own = first_launch(kernel)[launch].plan.pin;
    for (own.indices = own.indices ? MOST_TRIED_INDICES : 0; own.indices; own.indices /= 2)
      add_pin(arena, kernel, pin_text(arena, &own), launch, false, &options);
  }
  for (int n = 0; n < COUNT_OF(schedules); n++)
    add_pin(arena, kernel, schedules[n], ALL_LAUNCHES, false, &options);
  for (int n = 0; n < COUNT_OF(column_schedules); n++)
    add_pin(arena, kernel, column_schedules[n], ALL_LAUNCHES, true, &options);
  return options;
}

void propose_candidates(struct arena *arena, const struct compilation *compilation, struct timings *timings) {
  for (int k = 0; k < compilation->kernels.count; k++) {
    const struct compiled *kernel = &compilation->kernels.items[k];
    const struct loaded loaded = {kernel, timings->invocation->device, NULL};
    PUSH(arena, timings, (struct candidate){.loaded = loaded, .schedules = list_pins(arena, kernel)});
    const struct settings options = timings->invocation->tune ? options_to_try(arena, kernel) : (struct settings){0};
    for (int n = 0; n < options.count; n++)
      PUSH(arena, timings, (struct candidate){.loaded = loaded, .option = options.items[n]});
  }
  for (struct candidate *candidate = timings->items; candidate < timings->items + timings->count; candidate++)
    candidate->own = candidate->option.key ? candidate[-1].own : candidate;
}

// Hashes the code without its comments, since those say why a plan was chosen and so differ between equal plans.
static uint64_t hash_code(const char *text) {
  uint64_t hash = HASH_START;
  for (; *text; text = next_line(text))
    if (!starts_with(text + strspn(text, " "), "//"))
      hash = hash_bytes(hash, text, (size_t)(next_line(text) - text));
  return hash;
}

static bool is_repeat(const struct candidate *candidate) {
  for (const struct candidate *earlier = candidate->own; earlier < candidate; earlier++)
    if (earlier->source && earlier->code_hash == candidate->code_hash)
      return true;
  return false;
}

static void keep_code(struct arena *scratch, const struct compilation *compilation, struct candidate *candidate) {
  struct arena *arena = &candidate->context->arena;
  const char *source = emit_source(scratch, compilation);
  candidate->code_hash = hash_code(source);
  if (is_repeat(candidate))
    return;
  candidate->source = arena_printf(arena, "%s", source);
  candidate->header = text_file(arena_printf(arena, "%s.h", compilation->stem), emit_header(arena, compilation));
  candidate->schedules = list_pins(arena, &compilation->kernels.items[0]);
  candidate->stage = CANDIDATE_PLANNED;
}

// The planner's messages about an option that does not suit the kernel are dropped.
void plan_candidate(const struct invocation *invocation, struct candidate *candidate) {
  struct context trial;
  context_init(&trial);
  struct script_request request = invocation->request;
  request.settings = (struct settings){0};
  for (int n = 0; n < invocation->request.settings.count; n++)
    PUSH(&trial.arena, &request.settings, invocation->request.settings.items[n]);
  if (candidate->option.key)
    PUSH(&trial.arena, &request.settings, candidate->option);
  request.plans_afresh = candidate->option.key != NULL;
  struct compilation compilation;
  candidate->stage = CANDIDATE_DROPPED;
  if (compile_script(&trial, &request, candidate->loaded.kernel->name, &compilation)) {
    keep_code(&trial.arena, &compilation, candidate);
  } else if (trial.found_bug || candidate == candidate->own) {
    text_add(&candidate->context->messages, text_string(&trial.messages));
    candidate->stage = CANDIDATE_FAILED;
  }
  context_release(&trial);
}
