// What tendril bench prints, for people or as JSON.
#include "cli/bench/timing.h"
#include "cli/facts.h"
#include "run/bench.h"

// The candidates of one kernel.
struct contest {
  const struct candidate *own, *end;
  const struct candidate *best; // NULL if none has a time
  long long bytes;
  double copy_gbs, estimated_ms;
  const struct problem *problem;
};

static bool is_timed(const struct candidate *candidate) { return candidate->stage == CANDIDATE_TIMED; }

static struct contest contest_from(const struct timings *timings, const struct candidate *own) {
  struct contest contest = {own,
                            own,
                            NULL,
                            compulsory_bytes(own->loaded.kernel, &timings->problem),
                            timings->copy_gbs,
                            estimate_for(own->loaded.kernel, &timings->problem),
                            &timings->problem};
  for (; contest.end < timings->items + timings->count && contest.end->own == own; contest.end++)
    if (is_timed(contest.end) && (!contest.best || contest.end->ms < contest.best->ms))
      contest.best = contest.end;
  return contest;
}

static double gbs_of(const struct contest *contest, const struct candidate *candidate) {
  return (double)contest->bytes / candidate->ms / 1e6;
}

static const char *precision_of(const struct compiled *kernel) {
  return kernel->options.arithmetic.single ? "f32" : "f64";
}

const char *option_text(struct arena *arena, const struct candidate *candidate) {
  const struct setting option = candidate->option;
  return option.key ? arena_printf(arena, "%s=%s", option.key, option.value) : "as it stands";
}

// For people

// Such as "2 x box:256x2x1x1 + columns:256x1x4".
static const char *schedules_text(struct arena *arena, struct strings pins) {
  struct text text = {.arena = arena};
  for (int n = 0, run = 1; n < pins.count; n++, run++)
    if (n + 1 == pins.count || !equal(pins.items[n], pins.items[n + 1])) {
      text_add_item(&text, " + ", run > 1 ? arena_printf(arena, "%d x %s", run, pins.items[n]) : pins.items[n]);
      run = 0;
    }
  return text_string(&text);
}

static void add_advice(struct text *out, const struct contest *contest) {
  const struct candidate *own = contest->own, *best = contest->best;
  const struct options *options = &own->loaded.kernel->options;
  if (best == own) {
    text_add(out, options->pin.schedule == SCHEDULE_AUTO && !options->launch_pins.count && options->fuse == FUSE_AUTO
                      ? "  The planner's own choice is the fastest, so there is nothing to pin.\n"
                      : "  The kernel is fastest with the options that it has.\n");
    return;
  }
  const char *quote = strchr(best->option.value, ' ') ? "'" : "";
  text_add(out, "  ");
  if (is_timed(own))
    text_printf(out, "The fastest saves %.1f %%. ", 100 * (1 - best->ms / own->ms));
  text_printf(out, "To pin %s, give the kernel %s = \"%s\", or pass --set %s%s%s\n",
              is_timed(own) ? "it" : "the fastest", best->option.key, best->option.value, quote,
              option_text(out->arena, best), quote);
}

static void add_text(struct text *out, const struct contest *contest, bool tunes) {
  struct arena *arena = out->arena;
  const struct candidate *own = contest->own;
  const struct compiled *kernel = own->loaded.kernel;
  text_printf(out, "%s (%s, %s): ", kernel->name, precision_of(kernel), schedules_text(arena, own->schedules));
  if (is_timed(own))
    text_printf(out, "%.4g ms, %.4g GB/s, %.1f %% of a copy at %.4g GB/s\n", own->ms, gbs_of(contest, own),
                100 * gbs_of(contest, own) / contest->copy_gbs, contest->copy_gbs);
  else
    text_add(out, "failed\n");
  for (const struct candidate *candidate = own; tunes && candidate < contest->end; candidate++)
    if (is_timed(candidate))
      text_printf(out, "  %-52s%10.4g ms%7.1f %%  %s\n", option_text(arena, candidate), candidate->ms,
                  100 * gbs_of(contest, candidate) / contest->copy_gbs, schedules_text(arena, candidate->schedules));
    else if (candidate->stage == CANDIDATE_FAILED)
      text_printf(out, "  %-52s%13s\n", option_text(arena, candidate), "failed");
  if (tunes && contest->best)
    add_advice(out, contest);
}

// As JSON

static const char *json_options(struct arena *arena, const struct candidate *candidate) {
  const struct setting option = candidate->option;
  return option.key ? arena_printf(arena, "{\"%s\": \"%s\"}", option.key, option.value) : "{}";
}

static const char *json_launches(struct arena *arena, const struct candidate *candidate) {
  struct text pins = {.arena = arena};
  for (int n = 0; n < candidate->schedules.count; n++)
    text_add_item(&pins, "\", \"", candidate->schedules.items[n]);
  return arena_printf(arena, "\"schedules\": [\"%s\"], \"launches\": %d", pins.bytes, candidate->schedules.count);
}

static void add_json_tuning(struct text *out, const struct contest *contest) {
  struct arena *arena = out->arena;
  struct text timed = {.arena = arena}, failed = {.arena = arena};
  for (const struct candidate *candidate = contest->own; candidate < contest->end; candidate++)
    if (is_timed(candidate))
      text_add_item(&timed, ", ",
                    arena_printf(arena, "{\"schedule\": \"%s\", \"options\": %s, %s, \"ms\": %.9g}",
                                 join_pins(arena, candidate->schedules), json_options(arena, candidate),
                                 json_launches(arena, candidate), candidate->ms));
    else if (candidate->stage == CANDIDATE_FAILED)
      text_add_item(&failed, ", ", json_options(arena, candidate));
  text_printf(out, ", \"candidates\": [%s], \"failed\": [%s]", text_string(&timed), text_string(&failed));
  if (contest->best)
    text_printf(out, ", \"best\": \"%s\", \"best_options\": %s", join_pins(arena, contest->best->schedules),
                json_options(arena, contest->best));
  else
    text_add(out, ", \"best\": null, \"best_options\": null");
}

static void add_json(struct text *out, const struct contest *contest, bool tunes) {
  const struct candidate *own = contest->own;
  const struct compiled *kernel = own->loaded.kernel;
  text_printf(out, "%s\n  {\"name\": \"%s\", \"precision\": \"%s\", \"schedule\": \"%s\", %s, ", out->length ? "," : "",
              kernel->name, precision_of(kernel), own->schedules.items[0], json_launches(out->arena, own));
  if (is_timed(own))
    text_printf(out, "\"ms\": %.9g, \"bytes\": %lld, \"gbs\": %.9g, \"copy_gbs\": %.9g, \"fraction_of_copy\": %.9g",
                own->ms, contest->bytes, gbs_of(contest, own), contest->copy_gbs,
                gbs_of(contest, own) / contest->copy_gbs);
  else
    text_printf(out, "\"ms\": null, \"bytes\": %lld, \"gbs\": null, \"copy_gbs\": %.9g, \"fraction_of_copy\": null",
                contest->bytes, contest->copy_gbs);
  text_printf(out, ", \"estimated_ms\": %.9g", contest->estimated_ms);
  text_printf(out, ", \"dimensions\": %s", json_dimensions(out->arena, kernel, contest->problem));
  if (tunes)
    add_json_tuning(out, contest);
  text_add(out, "}");
}

const char *timing_report(struct arena *arena, const struct timings *timings, bool is_complete) {
  const struct invocation *invocation = timings->invocation;
  struct text kernels = {.arena = arena};
  for (const struct candidate *own = timings->items; own < timings->items + timings->count;) {
    const struct contest contest = contest_from(timings, own);
    if (contest.best || own->stage == CANDIDATE_FAILED)
      (invocation->json ? add_json : add_text)(&kernels, &contest, invocation->tune);
    own = contest.end;
  }
  const char *device = device_name(invocation->device), *hardware = timings->hardware.name;
  const long long *size = invocation->size;
  if (!invocation->json)
    return arena_printf(arena, "%s on %s\n%s%s", device, hardware, text_string(&kernels),
                        is_complete
                            ? ""
                            : "This is incomplete: the tuning was stopped. What it compiled is in the cache, so "
                              "a second run is quicker.\n");
  return arena_printf(arena,
                      "{\"device\": \"%s\", \"hardware\": \"%s\", \"size\": [%lld, %lld, %lld], \"complete\": %s, "
                      "\"kernels\": [%s\n]}\n",
                      device, hardware, size[AXIS_X], size[AXIS_Y], size[AXIS_Z], truth(is_complete),
                      text_string(&kernels));
}
