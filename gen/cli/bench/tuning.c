// bench --tune: compiles the candidates side by side, and times them one at a time.
//
// Compilers would slow a kernel on the CPU, so there the tuner alternates: it compiles a candidate on each core, and
// then times those. A GPU needs only the core that launches, so it is timed while the other cores compile. Compiling
// can still delay a launch, so the times that decide the result are taken again at the end.
#include "cli/bench/timing.h"
#include "run/bench.h"

#include <sched.h>
#include <time.h>

// A disturbed candidate is timed again if its time is within this factor of the best.
static const double CONTENDING = 1.25;

struct tuner {
  struct context *context;
  struct timings *timings;
  struct candidate *first, *end;
  cpu_set_t cores;
  int most_compilers;
  bool times_beside_compilers;
  struct bench_fields fields;
  bool has_copy, is_abandoned;
};

static int count_at(const struct tuner *tuner, enum stage_of_candidate stage) {
  int count = 0;
  for (const struct candidate *candidate = tuner->first; candidate < tuner->end; candidate++)
    count += candidate->stage == stage;
  return count;
}

static bool is_settled(const struct candidate *candidate) {
  return candidate->stage == CANDIDATE_TIMED || candidate->stage == CANDIDATE_FAILED;
}

static struct candidate *first_at(const struct tuner *tuner, enum stage_of_candidate stage) {
  for (struct candidate *candidate = tuner->first; candidate < tuner->end; candidate++)
    if (candidate->stage == stage)
      return candidate;
  return NULL;
}

// Progress

// Diagnostics are printed at once, since a signal may end the process before the tuning ends.
static void show_messages(struct tuner *tuner) {
  struct text *messages = &tuner->context->messages;
  fputs(text_string(messages), tuner->timings->invocation->errors);
  *messages = (struct text){.arena = messages->arena};
}

static void keep_report(const struct tuner *tuner) {
  struct arena scratch = {0};
  set_last_words(fileno(tuner->timings->invocation->out), timing_report(&scratch, tuner->timings, false));
  arena_release(&scratch);
}

static void show_progress(struct tuner *tuner, const struct candidate *candidate, const char *news) {
  keep_report(tuner);
  const int total = tuner->timings->count - count_at(tuner, CANDIDATE_DROPPED);
  fprintf(tuner->timings->invocation->errors, "[%d/%d] %s, %s: %s\n",
          count_at(tuner, CANDIDATE_TIMED) + count_at(tuner, CANDIDATE_FAILED), total, candidate->loaded.kernel->name,
          option_text(&tuner->context->arena, candidate), news);
}

// A failure of a kernel's own candidate is an error. A failure of any other candidate is only a warning.
static void fail(struct tuner *tuner, struct candidate *candidate) {
  struct context *context = tuner->context;
  const char *said = text_string(&candidate->context->messages), *option = option_text(&context->arena, candidate);
  candidate->stage = CANDIDATE_FAILED;
  show_progress(tuner, candidate, "failed");
  if (candidate == candidate->own) {
    text_add(&context->messages, said);
    context->errors++;
  } else {
    report_warning(context, NULL, arena_printf(&context->arena, "for all of that message, pass --set %s", option),
                   "'%s' with %s is left out, after this: %.*s", candidate->loaded.kernel->name, option,
                   (int)strcspn(said, "\n"), said);
  }
  show_messages(tuner);
}

// The tuner's steps. Each returns false if it has nothing to do now.

static void load(struct tuner *tuner, struct candidate *candidate) {
  const bool was_compiling = candidate->build.is_compiling;
  void *module = finish_build(candidate->context, &candidate->build);
  candidate->stage = CANDIDATE_LOADED;
  if (!module || !find_kernel(candidate->context, module, &candidate->loaded))
    fail(tuner, candidate);
  else if (was_compiling && !tuner->times_beside_compilers)
    show_progress(tuner, candidate, "compiled");
}

static bool load_one(struct tuner *tuner) {
  for (struct candidate *candidate = tuner->first; candidate < tuner->end; candidate++)
    if (candidate->stage == CANDIDATE_COMPILING &&
        (!candidate->build.is_compiling || has_ended(&candidate->build.compiler))) {
      load(tuner, candidate);
      return true;
    }
  return false;
}

// OpenMP may have bound this thread to one core, which a compiler would inherit.
static void start_on_all_cores(const struct tuner *tuner, struct candidate *candidate) {
  cpu_set_t bound = tuner->cores;
  sched_getaffinity(0, sizeof bound, &bound);
  sched_setaffinity(0, sizeof tuner->cores, &tuner->cores);
  candidate->build = start_module(candidate->context, candidate->loaded.device, candidate->source, &candidate->header);
  sched_setaffinity(0, sizeof bound, &bound);
}

static bool start_one(struct tuner *tuner) {
  struct candidate *candidate = first_at(tuner, CANDIDATE_PLANNED);
  const int busy =
      count_at(tuner, CANDIDATE_COMPILING) + (tuner->times_beside_compilers ? 0 : count_at(tuner, CANDIDATE_LOADED));
  if (!candidate || busy >= tuner->most_compilers || tuner->is_abandoned)
    return false;
  candidate->stage = candidate->loaded.device == DEVICE_REFERENCE ? CANDIDATE_LOADED : CANDIDATE_COMPILING;
  if (candidate->stage == CANDIDATE_COMPILING)
    start_on_all_cores(tuner, candidate);
  return true;
}

static bool plan_one(struct tuner *tuner) {
  struct candidate *candidate = first_at(tuner, CANDIDATE_PROPOSED);
  if (!candidate)
    return false;
  candidate->context = NEW(&tuner->context->arena, struct context, 1);
  context_init(candidate->context);
  plan_candidate(tuner->timings->invocation, candidate);
  if (candidate->stage == CANDIDATE_FAILED)
    fail(tuner, candidate);
  if (candidate + 1 == tuner->end)
    fprintf(tuner->timings->invocation->errors, "tuning %d candidates, and compiling up to %d at a time\n",
            tuner->timings->count - count_at(tuner, CANDIDATE_DROPPED), tuner->most_compilers);
  return true;
}

static bool may_time(const struct tuner *tuner) {
  return !tuner->is_abandoned && (tuner->times_beside_compilers || !count_at(tuner, CANDIDATE_COMPILING));
}

static bool time_the_copy(struct tuner *tuner) {
  if (tuner->has_copy || !may_time(tuner))
    return false;
  tuner->has_copy = time_copy(tuner->context, tuner->timings->invocation->device, &tuner->timings->copy_gbs);
  tuner->is_abandoned = !tuner->has_copy;
  return true;
}

static void time_candidate(struct tuner *tuner, struct candidate *candidate) {
  double ms;
  if (time_kernel(candidate->context, &candidate->loaded, &tuner->timings->problem, &tuner->fields, &ms)) {
    candidate->stage = CANDIDATE_TIMED;
    candidate->ms = ms;
    candidate->was_disturbed = count_at(tuner, CANDIDATE_COMPILING) > 0;
    show_progress(tuner, candidate, arena_printf(&tuner->context->arena, "%.4g ms", ms));
  } else if (candidate->stage != CANDIDATE_TIMED) { // an earlier time stands, even if the device is now unusable
    fail(tuner, candidate);
    tuner->is_abandoned = candidate->loaded.info && !tuner->fields.kernel; // no other candidate could make the fields
  }
}

// A kernel's own candidate is timed before its others, so that a report always has the time to compare them with.
static bool time_one(struct tuner *tuner) {
  for (struct candidate *candidate = tuner->first; may_time(tuner) && candidate < tuner->end; candidate++)
    if (candidate->stage == CANDIDATE_LOADED && (candidate == candidate->own || is_settled(candidate->own))) {
      time_candidate(tuner, candidate);
      return true;
    }
  return false;
}

// On the CPU, all loaded candidates are timed before more are compiled.
static bool step(struct tuner *tuner) {
  return load_one(tuner) || (!tuner->times_beside_compilers && tuner->has_copy && time_one(tuner)) ||
         start_one(tuner) || plan_one(tuner) || time_the_copy(tuner) || time_one(tuner);
}

static bool contends(const struct tuner *tuner, const struct candidate *candidate) {
  for (const struct candidate *other = candidate->own; other < tuner->end && other->own == candidate->own; other++)
    if (other->stage == CANDIDATE_TIMED && !(candidate->ms < CONTENDING * other->ms))
      return candidate == candidate->own;
  return true;
}

static bool time_one_again(struct tuner *tuner) {
  for (struct candidate *candidate = tuner->first; may_time(tuner) && candidate < tuner->end; candidate++)
    if (candidate->was_disturbed && contends(tuner, candidate)) {
      candidate->was_disturbed = false;
      time_candidate(tuner, candidate);
      return true;
    }
  return false;
}

static void run_candidates(struct tuner *tuner) {
  for (bool has_worked; (has_worked = step(tuner)) || count_at(tuner, CANDIDATE_COMPILING);)
    if (!has_worked)
      nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
  while (time_one_again(tuner))
    continue;
}

bool tune(struct context *context, struct timings *timings) {
  struct tuner tuner = {
      .context = context, .timings = timings, .first = timings->items, .end = timings->items + timings->count};
  sched_getaffinity(0, sizeof tuner.cores, &tuner.cores);
  const int cores = max_int(CPU_COUNT(&tuner.cores), 1);
  tuner.times_beside_compilers = timings->invocation->device == DEVICE_CUDA && cores > 1;
  tuner.most_compilers = cores - tuner.times_beside_compilers;
  show_messages(&tuner);
  keep_report(&tuner);
  run_candidates(&tuner);
  release_fields(&tuner.fields);

  FILE *out = timings->invocation->out;
  const sigset_t earlier = hold_interruptions();
  set_last_words(fileno(out), NULL);
  if (count_at(&tuner, CANDIDATE_TIMED))
    fputs(timing_report(&context->arena, timings, !tuner.is_abandoned), out);
  fflush(out);
  allow_interruptions(&earlier);
  for (struct candidate *candidate = tuner.first; candidate < tuner.end; candidate++)
    context_release(candidate->context);
  return !context->errors && !tuner.is_abandoned;
}
