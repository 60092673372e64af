// The Taylor test: at each point of each output, the difference quotients of the value must approach the tangent as the
// step shrinks. Points are judged one by one, so that a kink spoils only the points that it affects.
#include "check/linearization.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

// A point fails only if its error is MARGIN times all that could explain it. An order is reported only if more than one
// in FEW_ORDERS of the points that agreed has one.
enum { MARGIN = 10, FEW_ORDERS = 20 };

// The slopes on the two sides of a kink differ by more than this fraction of the tangent's size.
static const double LEAST_KINK = 1e-2;

struct sweep {
  struct linearization *about;
  struct taylor_findings *findings;
  bool starts_on_kinks; // the direction moves the zeros of the state, where a derivative is often a convention
  double epsilon, tolerance;
  const struct array *dx, *y, *dy, *ahead[TAYLOR_STEPS], *behind[TAYLOR_STEPS];
  const struct array *jittered_y[JITTERED_CALLS], *jittered_dy[JITTERED_CALLS]; // made on first need
};

// One point of one output.
struct slopes {
  int output;
  long long at;
  double y, dy, size;           // size is |dy| plus the mean of |dy| over the output
  double central[TAYLOR_STEPS]; // the central difference quotients
  double gap[TAYLOR_STEPS];     // the gap between the forward and the backward quotient
  int best;                     // the step whose quotient is nearest the tangent
};

static double error_at(const struct slopes *slopes, int step) {
  const double error = fabs(slopes->central[step] - slopes->dy);
  return isnan(error) ? INFINITY : error;
}

static struct slopes slopes_at(const struct sweep *sweep, int output, long long at, double mean_tangent) {
  struct slopes slopes = {output, at, .y = sweep->y[output].values[at], .dy = sweep->dy[output].values[at]};
  slopes.size = fabs(slopes.dy) + mean_tangent;
  for (int step = 0; step < TAYLOR_STEPS; step++) {
    const double h = sweep->findings->steps[step], up = sweep->ahead[step][output].values[at] - slopes.y,
                 down = slopes.y - sweep->behind[step][output].values[at];
    slopes.central[step] = (up + down) / (2 * h);
    slopes.gap[step] = fabs(up - down) / h;
    slopes.best = error_at(&slopes, step) < error_at(&slopes, slopes.best) ? step : slopes.best;
  }
  return slopes;
}

// A gap between the two sides at every step shows a kink. A gap from curvature would shrink with the step.
static bool is_kink(const struct sweep *sweep, const struct slopes *slopes) {
  for (int step = 0; step < TAYLOR_STEPS; step++)
    if (slopes->gap[step] <=
        LEAST_KINK * slopes->size + 100 * sweep->epsilon * fabs(slopes->y) / sweep->findings->steps[step])
      return false;
  return true;
}

static double spread_at(const struct array *const *jittered, const struct slopes *slopes) {
  double spread = 0;
  for (int n = 1; n < JITTERED_CALLS; n++) {
    const double moved =
        jittered[0] && jittered[n]
            ? fabs(jittered[n][slopes->output].values[slopes->at] - jittered[0][slopes->output].values[slopes->at])
            : NAN;
    spread = isnan(moved) ? INFINITY : fmax(spread, moved);
  }
  return spread;
}

// How far a step's quotient may be from the slope, by curvature alone.
static double unevenness(const struct slopes *slopes, int step) {
  return slopes->gap[step] + fabs(slopes->central[step] - slopes->central[step - 1]);
}

// Whether the error may be due to curvature, or to rounding errors of `of_y` in the value and `of_dy` in the tangent. A
// value that is not smooth even over the least step, such as the sine of a huge number, may have any slope.
static bool is_explained(const struct sweep *sweep, const struct slopes *slopes, double of_y, double of_dy) {
  const double noise = of_y + sweep->epsilon * (fabs(slopes->y) + slopes->size), *steps = sweep->findings->steps;
  const int least = TAYLOR_STEPS - 1;
  if (!(unevenness(slopes, least) <= LEAST_KINK * fabs(slopes->central[least]) + MARGIN * noise / steps[least]))
    return true;
  double doubt = INFINITY;
  for (int step = 1; step < TAYLOR_STEPS; step++)
    doubt = fmin(doubt, unevenness(slopes, step) + noise / steps[step]);
  return error_at(slopes, slopes->best) <= MARGIN * (doubt + of_dy);
}

static bool is_fault(struct sweep *sweep, const struct slopes *slopes) {
  if (is_explained(sweep, slopes, 0, 0))
    return false;
  for (int n = 0; n < JITTERED_CALLS && !sweep->jittered_dy[JITTERED_CALLS - 1]; n++) {
    sweep->jittered_y[n] = call_value(sweep->about, NULL, 0, (uint64_t)n + 1);
    sweep->jittered_dy[n] = call_tangent(sweep->about, sweep->dx, (uint64_t)n + 1);
  }
  return !is_explained(sweep, slopes, spread_at(sweep->jittered_y, slopes), spread_at(sweep->jittered_dy, slopes));
}

static void note_agreement(const struct sweep *sweep, const struct slopes *slopes, double mean_value) {
  struct taylor_findings *findings = sweep->findings;
  findings->agreed++;
  findings->worst_error = fmax(findings->worst_error, error_at(slopes, slopes->best) / slopes->size);
  double order = NAN, before = NAN;
  for (int step = 0; step < TAYLOR_STEPS; step++) {
    const double remainder =
        fabs(sweep->ahead[step][slopes->output].values[slopes->at] - slopes->y - findings->steps[step] * slopes->dy);
    findings->remainders[step] += isfinite(remainder) ? remainder / slopes->size : 0;
    if (step && remainder > 100 * sweep->epsilon * (fabs(slopes->y) + mean_value + slopes->size))
      order = log(before / remainder) / log(findings->steps[step - 1] / findings->steps[step]);
    before = remainder;
  }
  if (isfinite(order))
    PUSH(&sweep->about->context->arena, &findings->orders, order);
}

static bool report_fault(const struct sweep *sweep, const struct slopes *slopes, const long long point[AXIS_COUNT]) {
  const struct linearization *about = sweep->about;
  const char *const *names = about->set->outputs.items[slopes->output].names;
  return report_failure(
      about->context, "%s: '%s' is %.10g at (%lld, %lld, %lld) of size %s, but differences of '%s' give %.10g",
      about->set->kernels[ROLE_TANGENT], names[ROLE_TANGENT], slopes->dy, point[AXIS_X], point[AXIS_Y], point[AXIS_Z],
      describe_size(about->arena, &about->loaded->reader, &about->state), names[ROLE_VALUE],
      slopes->central[slopes->best]);
}

static bool judge_output(struct sweep *sweep, int output) {
  const struct array *y = &sweep->y[output];
  const double mean_value = mean_magnitude(y), mean_tangent = mean_magnitude(&sweep->dy[output]);
  long long point[AXIS_COUNT] = {0};
  for (long long at = 0; at < array_size(y); at++, array_advance(y, point)) {
    const struct slopes slopes = slopes_at(sweep, output, at, mean_tangent);
    if (!isfinite(slopes.y) || !isfinite(slopes.dy))
      continue;
    if (is_kink(sweep, &slopes)) {
      sweep->findings->kinks++;
    } else if (sweep->starts_on_kinks) {
      continue;
    } else if (error_at(&slopes, slopes.best) <= sweep->tolerance * slopes.size) {
      if (slopes.dy != 0)
        note_agreement(sweep, &slopes, mean_value);
    } else if (is_fault(sweep, &slopes)) {
      return report_fault(sweep, &slopes, point);
    } else {
      sweep->findings->unresolved++;
    }
  }
  return true;
}

static bool sweep_along(struct linearization *about, struct taylor_findings *findings, const struct array *dx,
                        bool starts_on_kinks) {
  struct sweep sweep = {about,
                        findings,
                        starts_on_kinks,
                        .epsilon = about->is_single ? FLT_EPSILON : DBL_EPSILON,
                        .tolerance = about->is_single ? 1e-3 : 1e-6,
                        .dx = dx};
  bool ran = (sweep.y = call_value(about, NULL, 0, 0)) && (sweep.dy = call_tangent(about, dx, 0));
  for (int step = 0; ran && step < TAYLOR_STEPS; step++)
    ran = (sweep.ahead[step] = call_value(about, dx, findings->steps[step], 0)) &&
          (sweep.behind[step] = call_value(about, dx, -findings->steps[step], 0));
  for (int output = 0; ran && output < about->set->outputs.count; output++)
    if (!judge_output(&sweep, output))
      return false;
  return ran || about->was_refused;
}

// Kinks often lie where the state is 0, as for a wind at rest or dry air. So the test first leaves the zeros alone. A
// second run perturbs them too, only to count the kinks.
bool test_taylor(struct linearization *about, struct derivative_check *check) {
  static const double in_double[TAYLOR_STEPS] = {1e-3, 1e-4, 1e-5, 1e-6, 1e-7},
                      in_single[TAYLOR_STEPS] = {1e-1, 3e-2, 1e-2, 1e-3, 1e-4};
  memcpy(check->taylor.steps, about->is_single ? in_single : in_double, sizeof in_double);
  bool has_zeros = false;
  return sweep_along(about, &check->taylor, random_direction(about, &check->seed, false, &has_zeros), false) &&
         (!has_zeros ||
          sweep_along(about, &check->taylor, random_direction(about, &check->seed, true, &has_zeros), true));
}

static int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double taylor_order(struct taylor_findings *findings) {
  if (findings->orders.count <= findings->agreed / FEW_ORDERS)
    return NAN;
  qsort(findings->orders.items, (size_t)findings->orders.count, sizeof(double), compare_doubles);
  return findings->orders.items[findings->orders.count / 2];
}
