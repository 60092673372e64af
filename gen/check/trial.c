#include "check/trial.h"

#include "check/reference.h"

#include <math.h>

enum { JITTERED_RUNS = 12, PADDING = 3 };

// The most evaluations of a node at a point that the reference spends on a long loop. They take about a second.
static const double MOST_WORK = 0x1p25;

// Marks the points that were not written. No result has these bits, since the reference stores only the plain NaN.
static const uint64_t UNWRITTEN_BITS = UINT64_C(0x7ff8000000007d7d);

static uint64_t bits_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// 0 for two NaNs or equal infinities, and infinite where only one is not finite.
static double distance(double a, double b) {
  if (a == b || (isnan(a) && isnan(b)))
    return 0;
  return isfinite(a) && isfinite(b) ? fabs(a - b) : INFINITY;
}

struct trial {
  struct arena *arena;
  const struct compiled *kernel;
  struct problem problem;
  bool exact;
  struct array *expected;                // the reference's outputs, before a store converts them
  bool **is_written;                     // by argument and point
  struct array *jittered[JITTERED_RUNS]; // made on first need
};

static double rounding_spread(struct trial *trial, int argument, long long at) {
  double spread = 0;
  for (int run = 0; run < JITTERED_RUNS; run++) {
    if (!trial->jittered[run]) {
      trial->jittered[run] = initial_results(trial->arena, trial->kernel, &trial->problem);
      reference_compute(trial->kernel, &trial->problem, (uint64_t)run + 1, trial->jittered[run]);
    }
    spread = fmax(spread, distance(trial->jittered[run][argument].values[at], trial->expected[argument].values[at]));
  }
  return spread;
}

static double largest_finite(const struct array *array) {
  double largest = 0;
  for (long long at = 0; at < array_size(array); at++)
    largest = isfinite(array->values[at]) ? fmax(largest, fabs(array->values[at])) : largest;
  return largest;
}

// The minimum and the maximum of an empty domain are rightly infinite, so they count as evidence.
static enum evidence evidence_of(const struct trial *trial, int argument, long long at, bool agrees) {
  if (!trial->is_written[argument][at])
    return EVIDENCE_NONE;
  const td_precision type = type_of(trial->kernel, &trial->kernel->interface.arguments.items[argument]);
  const double value = trial->expected[argument].values[at], stored = stored_value(type, value);
  const bool is_number = isfinite(stored) && (!is_integer(type) || fabs(stored - value) <= 0.5);
  if (!is_number && !problem_is_empty(trial->kernel, trial->problem.cells))
    return EVIDENCE_NOT_FINITE;
  return agrees ? EVIDENCE_AGREED : EVIDENCE_UNSTABLE;
}

// How far the device's number must have been from the expected one, for it to store what was found. A store that
// rounds can turn the least difference into a whole step, if the expected number is halfway between two.
static double least_error(td_precision type, double found, double expected) {
  const double stored = stored_value(type, expected);
  if (distance(found, stored) == 0)
    return 0;
  return distance(stored, expected) == 0 ? distance(found, expected) : distance((found + stored) / 2, expected);
}

// Whether `found` may be the stored form of a number within `allowed` of the expected one. At the ends of an integer
// type's range, that may be the value that stands for a number out of range.
static bool is_within(td_precision type, double found, double expected, double allowed) {
  return least_error(type, found, expected) <= allowed ||
         (is_integer(type) && isfinite(expected) &&
          (found == stored_value(type, expected - allowed) || found == stored_value(type, expected + allowed)));
}

static bool report_difference(struct context *context, const struct trial *trial, int argument, long long at,
                              const long long point[AXIS_COUNT], double found) {
  const struct argument *own = &trial->kernel->interface.arguments.items[argument];
  const struct array *expected = &trial->expected[argument];
  struct text indices = {.arena = trial->arena};
  for (int n = 0; n < own->format.rank; n++)
    text_printf(&indices, ", %s = %lld", own->format.dimensions[n]->name,
                slice_index(expected, at / slice_size(expected), n));
  return report_failure(context,
                        "%s: '%s' differs from the reference at (%lld, %lld, %lld%s) of size %s: %.17g, not %.17g",
                        trial->kernel->name, own->name, point[AXIS_X], point[AXIS_Y], point[AXIS_Z],
                        text_string(&indices), describe_size(trial->arena, trial->kernel, &trial->problem), found,
                        stored_value(type_of(trial->kernel, own), expected->values[at]));
}

static bool compare(struct context *context, struct trial *trial, int argument, const struct array *results,
                    struct verification *verification) {
  const struct array *expected = &trial->expected[argument];
  const td_precision type = type_of(trial->kernel, &trial->kernel->interface.arguments.items[argument]);
  const double tolerance = trial->exact ? 0 : trial->kernel->options.arithmetic.single ? 1e-4 : 1e-12;
  const double scale = largest_finite(expected);
  long long point[AXIS_COUNT] = {0};
  for (long long at = 0; at < array_size(expected); at++, array_advance(expected, point)) {
    const double found = results->values[at], value = expected->values[at];
    const double error = fmin(least_error(type, found, value), tolerance * scale);
    const bool has_other_bits = trial->exact && (trial->kernel->options.arithmetic.reproducible
                                                     ? bits_of(found) != bits_of(stored_value(type, value))
                                                     : distance(found, stored_value(type, value)) > 0);
    const bool agrees = is_within(type, found, value, tolerance * scale) && !has_other_bits;
    if (agrees)
      verification->worst_error = fmax(verification->worst_error, error > 0 ? error / scale : 0);
    else if (!trial->exact && is_within(type, found, value, SPREAD_ALLOWED * rounding_spread(trial, argument, at)))
      verification->unstable_points++;
    else
      return report_difference(context, trial, argument, at, point, found);
    const enum evidence evidence = evidence_of(trial, argument, at, agrees);
    if (evidence > verification->evidence[argument])
      verification->evidence[argument] = evidence;
  }
  return true;
}

// Sums and dominant solves may add in another order than the reference does.
static bool reassociates(const struct compiled *kernel) {
  for (int id = 0; id < kernel->graph.nodes.count; id++) {
    const struct node *node = kernel->graph.nodes.items[id];
    const bool is_sum = (node->op == OP_REDUCE || node->op == OP_FOLD) && node->fold == OP_ADD;
    if (is_sum || node->op == OP_PREFIX || node->op == OP_SOLVE)
      return true;
  }
  return false;
}

// Runs the reference, and notes which points it writes. The values cannot show that, since a field that is updated in
// place is finite at its unwritten points too.
static bool run_reference(struct trial *trial) {
  const int count = trial->kernel->interface.arguments.count;
  struct arena scratch = {0};
  struct array *results = initial_results(&scratch, trial->kernel, &trial->problem);
  for (int n = 0; n < count; n++)
    for (long long at = 0; at < array_size(&results[n]); at++)
      memcpy(&results[n].values[at], &UNWRITTEN_BITS, sizeof(double));
  const bool ran = reference_compute(trial->kernel, &trial->problem, 0, results);
  if (ran) {
    trial->expected = initial_results(trial->arena, trial->kernel, &trial->problem);
    trial->is_written = NEW(trial->arena, bool *, count);
  }
  for (int n = 0; ran && n < count; n++) {
    trial->is_written[n] = NEW(trial->arena, bool, array_size(&results[n]));
    for (long long at = 0; at < array_size(&results[n]); at++) {
      trial->is_written[n][at] = bits_of(results[n].values[at]) != UNWRITTEN_BITS;
      if (trial->is_written[n][at])
        trial->expected[n].values[at] = results[n].values[at];
    }
  }
  arena_release(&scratch);
  return ran;
}

// Runs the reference, scaling the fields down until its loops are within the limit. If they never are, this restores
// the fields and returns false.
static bool find_expected(struct trial *trial, struct loop_limit limit) {
  trial->problem.loop_limit = limit;
  for (int attempt = 0; attempt < LOOP_SCALINGS; attempt++) {
    if (run_reference(trial)) {
      trial->problem.loop_limit = (struct loop_limit){0}; // the checker of debug has the same turns, but more work
      return true;
    }
    scale_scalars_and_surfaces(trial->kernel, &trial->problem, 1.0 / 8);
  }
  scale_scalars_and_surfaces(trial->kernel, &trial->problem, pow(8, LOOP_SCALINGS));
  return false;
}

// With the debug option, a device that must match exactly must also refuse the fields that the reference refuses, and
// in the same words.
static bool refuses_too(struct context *context, const struct loaded *loaded, struct trial *trial) {
  const char *expected = arena_printf(trial->arena, "%s", td_last_error());
  struct context quiet;
  context_init(&quiet);
  const bool ran =
      call_kernel(&quiet, loaded, &trial->problem, 0, initial_results(trial->arena, trial->kernel, &trial->problem));
  context_release(&quiet);
  return !trial->exact || (!ran && equal(td_last_error(), expected)) ||
         report_failure(context, "%s: the reference says \"%s\", but the device \"%s\"", trial->kernel->name, expected,
                        ran ? "nothing" : td_last_error());
}

// Runs the kernel on the same data, dense and then padded, so that the emulator tries both orders of its threads. The
// emulator checks every address by itself. On the CPU each run is made twice, with a fence at one end of the arrays and
// then at the other.
static bool agrees(struct context *context, const struct loaded *loaded, struct trial *trial,
                   struct verification *verification) {
  static const struct array_placement unfenced[] = {{0, FENCED_NOWHERE}, {PADDING, FENCED_NOWHERE}},
                                      fenced[] = {{0, FENCED_END},
                                                  {0, FENCED_START},
                                                  {PADDING, FENCED_END},
                                                  {PADDING, FENCED_START}};
  const bool is_fenced = loaded->device == DEVICE_CPU;
  bool same = true;
  for (int run = 0; same && run < (is_fenced ? COUNT_OF(fenced) : COUNT_OF(unfenced)); run++) {
    struct arena scratch = {0};
    struct array *found = initial_results(&scratch, trial->kernel, &trial->problem);
    same = call_placed(context, loaded, &trial->problem, (is_fenced ? fenced : unfenced)[run], found);
    for (int n = 0; same && n < trial->kernel->interface.arguments.count; n++)
      same = !found[n].values || compare(context, trial, n, &found[n], verification);
    arena_release(&scratch);
  }
  return same;
}

enum trial_result run_trial(struct context *context, const struct loaded *loaded, const struct problem *sized,
                            enum fields fields, struct verification *verification) {
  struct arena scratch = {0};
  const struct compiled *kernel = loaded->kernel;
  struct trial trial = {.arena = &scratch,
                        .kernel = kernel,
                        .problem = *sized,
                        .exact = kernel->options.arithmetic.reproducible ||
                                 (loaded->device == DEVICE_EMULATE && !reassociates(kernel)) ||
                                 loaded->device == DEVICE_REFERENCE};
  randomise_problem(&scratch, kernel, fields, &verification->seed, &trial.problem);
  enum trial_result result;
  if (!find_expected(&trial, (struct loop_limit){FEW_TURNS, 0}) &&
      !find_expected(&trial, (struct loop_limit){FEW_TURNS, MOST_WORK}))
    result = TRIAL_TOO_LONG;
  else if (reference_check(kernel, &trial.problem) != TD_OK)
    result = refuses_too(context, loaded, &trial) ? TRIAL_REFUSED : TRIAL_FAILED;
  else
    result = agrees(context, loaded, &trial, verification) ? TRIAL_PASSED : TRIAL_FAILED;
  arena_release(&scratch);
  return result;
}
