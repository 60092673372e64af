// Chooses the cases of a verification, and judges whether they compared anything.
#include "check/verify.h"

#include "check/sizes.h"
#include "check/trial.h"

enum { FIELDS_AT_ONE_SIZE = FIELDS_LARGE + 1, SMALL_CASE = 4, MOST_GROWTH = 4 };

// A case whose dimensions take it beyond this many evaluations of a node at a point is made smaller. They take about
// half a second.
static const double MOST_WORK = 0x1p24;

struct campaign {
  struct context *context;
  const struct loaded *loaded;
  struct verification *verification;
  dimension_set varied;        // the dimensions whose sizes neither the script nor the user gave
  bool has_run[AWKWARD_SIZES]; // by size
};

// Halves the excess of the longest axis over its least size. Returns false if every axis already has its least size.
static bool shrink(const struct compiled *kernel, long long cells[AXIS_COUNT]) {
  enum axis longest = AXIS_X;
  long long spare[AXIS_COUNT];
  FOR_EACH_AXIS (axis) {
    spare[axis] = cells[axis] - max_int(kernel->walls.least_cells[axis], 1);
    longest = spare[axis] > spare[longest] ? axis : longest;
  }
  cells[longest] -= (spare[longest] + 1) / 2;
  return spare[longest] > 0;
}

// The nth awkward size, and the fields that suit it.
static enum fields awkward_case(const struct compiled *kernel, int n, long long cells[AXIS_COUNT]) {
  const struct compiled *launch = kernel->parts.count ? &kernel->parts.items[(n + 1) % kernel->parts.count] : kernel;
  awkward_size(kernel, launch, n, cells);
  // Column physics seldom means anything for negative fields.
  return launch->plan.along[AXIS_Z].is_whole && n % 4 ? FIELDS_POSITIVE
         : n % 3 != 2                                 ? FIELDS_SIGNED_WITH_ZEROS
         : n % 2                                      ? FIELDS_LARGE
                                                      : FIELDS_POSITIVE;
}

// How many values all the nodes have, with or without their dimensions. Tables are left out, since a smaller grid does
// not make them smaller.
static double count_values(const struct compiled *kernel, const struct problem *problem, bool has_dimensions) {
  const struct graph *graph = &kernel->written;
  double values = 0;
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    const struct array shape = array_shape(kernel, problem->cells, node->location);
    double own = is_group(node) || same_location(node->location, NOWHERE) ? 0 : (double)slice_size(&shape);
    FOR_EACH_DIMENSION (number, has_dimensions ? node->dimensions : 0) {
      own *= (double)size_of(problem, graph->dimensions[number]);
    }
    values += own;
  }
  return values;
}

// Halves the largest of the dimensions. False if none has more than three indices.
static bool shrink_dimensions(dimension_set varied, long long *sizes) {
  long long *largest = NULL;
  FOR_EACH_DIMENSION (number, varied) {
    largest = sizes[number] > (largest ? *largest : 3) ? &sizes[number] : largest;
  }
  if (largest)
    *largest = (*largest + 1) / 2;
  return largest;
}

// Gives the problem of the nth case its sizes, which are 0 for the `empty` dimensions.
static void choose_sizes(const struct campaign *campaign, int n, dimension_set empty, struct problem *problem) {
  const struct compiled *kernel = campaign->loaded->kernel;
  const struct verification *verification = campaign->verification;
  if (verification->extents)
    memcpy(problem->sizes, verification->extents, sizeof problem->sizes);
  FOR_EACH_DIMENSION (number, campaign->varied) {
    problem->sizes[number] = empty >> number & 1 ? 0 : awkward_extent(n, place_among(campaign->varied, number));
  }
  for (bool can_shrink = true; can_shrink;) {
    const double values = count_values(kernel, problem, true);
    can_shrink = values > MOST_WORK && values > MOST_GROWTH * count_values(kernel, problem, false) &&
                 (shrink_dimensions(campaign->varied, problem->sizes) ||
                  (!verification->cells && shrink(kernel, problem->cells)));
  }
}

// A size that the user gave is never changed.
static bool run_case(struct campaign *campaign, int n, bool is_mixed, dimension_set empty) {
  struct verification *verification = campaign->verification;
  const struct compiled *kernel = campaign->loaded->kernel;
  struct problem problem = {0};
  if (verification->cells)
    memcpy(problem.cells, verification->cells, sizeof problem.cells);
  const enum fields usual =
      verification->cells ? (enum fields)(n % FIELDS_AT_ONE_SIZE) : awkward_case(kernel, n, problem.cells);
  choose_sizes(campaign, n, empty, &problem);
  if (kernel->graph.used_dimensions && !check_problem(campaign->context, kernel, &problem))
    return false;
  enum trial_result result;
  int attempts = 0;
  do {
    result = run_trial(campaign->context, campaign->loaded, &problem, is_mixed ? FIELDS_MIXED : usual, verification);
    attempts++;
  } while (result == TRIAL_TOO_LONG && !verification->cells && shrink(kernel, problem.cells));

  verification->skipped += result == TRIAL_TOO_LONG;
  verification->refused += result == TRIAL_REFUSED;
  if (result == TRIAL_PASSED) {
    bool *has_run = &campaign->has_run[verification->cells ? 0 : n];
    verification->sizes += !*has_run;
    verification->shrunk += attempts > 1;
    *has_run = true;
  }
  return result != TRIAL_FAILED;
}

static bool run_cases(struct campaign *campaign, int count, bool is_mixed) {
  for (int n = 0; n < count; n++)
    if (!run_case(campaign, n, is_mixed, 0))
      return false;
  return true;
}

// Runs a case for each varied dimension with the size 0. Its results, such as a sum of 0, must be right, but do not
// count as evidence for the formula.
static bool run_empty_cases(const struct campaign *campaign) {
  struct verification aside = *campaign->verification;
  aside.evidence = NEW(&campaign->context->arena, enum evidence, campaign->loaded->kernel->interface.arguments.count);
  struct campaign own = *campaign;
  own.verification = &aside;
  FOR_EACH_DIMENSION (number, campaign->varied) {
    if (!run_case(&own, SMALL_CASE, false, UINT64_C(1) << number))
      return false;
  }
  return true;
}

static enum evidence best_evidence(const struct compiled *kernel, const struct verification *verification) {
  enum evidence best = EVIDENCE_NONE;
  for (int n = 0; n < kernel->interface.arguments.count; n++)
    best = verification->evidence[n] > best ? verification->evidence[n] : best;
  return best;
}

static const char OWN_FIELDS[] = "compare devices with tendril run, on fields of your own";

// Why nothing of an output was compared.
static const struct {
  const char *what, *fix;
} gaps[] = {
    [EVIDENCE_NONE] = {"was written at the sizes tried", "give a larger --size"},
    [EVIDENCE_NOT_FINITE] = {"was a finite number on the random fields", OWN_FIELDS},
    [EVIDENCE_UNSTABLE] = {"was stable under rounding on the random fields", OWN_FIELDS},
};

static bool report_nothing_compared(struct context *context, const struct compiled *kernel,
                                    struct verification *verification) {
  const enum evidence best = best_evidence(kernel, verification);
  const char *reason = arena_printf(&context->arena, "no point of any output %s", gaps[best].what),
             *fix = gaps[best].fix;
  if (verification->cells && problem_is_empty(kernel, verification->cells)) {
    reason = "the domain is empty";
  } else if (!verification->sizes && verification->refused) {
    reason = "the debug checks refused the random fields of every case that ran";
    fix = arena_printf(&context->arena, "verify with --set debug=false, or %s", OWN_FIELDS);
  } else if (!verification->sizes) {
    reason = "in every case its loops would run too long on the reference";
    fix = verification->cells ? "give a smaller --size, or none" : OWN_FIELDS;
  }
  verification->compared_nothing = true;
  return report_error(context, kernel->site, fix, "nothing of the kernel '%s' was compared: %s", kernel->name, reason);
}

bool verify_kernel(struct context *context, const struct loaded *loaded, struct verification *verification) {
  const struct compiled *kernel = loaded->kernel;
  const struct interface *interface = &kernel->interface;
  struct campaign campaign = {.context = context, .loaded = loaded, .verification = verification};
  verification->evidence = NEW(&context->arena, enum evidence, interface->arguments.count);
  const dimension_set unsized = free_dimensions(kernel);
  FOR_EACH_DIMENSION (number, unsized) {
    if (!verification->extents || verification->extents[number] == TD_ANY_SIZE)
      campaign.varied |= UINT64_C(1) << number;
  }
  if (verification->cells && !check_cells(context, kernel, verification->cells))
    return false;
  if (!run_cases(&campaign, verification->cells ? FIELDS_AT_ONE_SIZE : AWKWARD_SIZES, false) ||
      !run_empty_cases(&campaign))
    return false;
  // Some formulas mean something only at other magnitudes, such as those of pressures.
  if (best_evidence(kernel, verification) != EVIDENCE_AGREED && !run_cases(&campaign, AWKWARD_SIZES, true))
    return false;
  if (best_evidence(kernel, verification) != EVIDENCE_AGREED)
    return report_nothing_compared(context, kernel, verification);
  for (int n = 0; n < interface->arguments.count; n++) {
    const enum evidence evidence = verification->evidence[n];
    if (is_written(&interface->arguments.items[n]) && evidence != EVIDENCE_AGREED)
      report_warning(context, kernel->site, gaps[evidence].fix, "no point of '%s' %s, so this says little about it",
                     interface->arguments.items[n].name, gaps[evidence].what);
  }
  return true;
}
