// The dot-product test: the sum of y_bar * dy equals that of x_bar * dx.
#include "check/linearization.h"
#include "check/verify.h"

#include <math.h>

struct sum {
  long double value, magnitudes;
};

// A weight of 0 leaves its point out, whatever is there.
static struct sum weighted_sum(const struct array *weights, const struct array *arrays, int count) {
  struct sum sum = {0};
  for (int n = 0; n < count; n++)
    for (long long at = 0; at < array_size(&weights[n]); at++) {
      const long double term =
          weights[n].values[at] == 0 ? 0 : (long double)weights[n].values[at] * arrays[n].values[at];
      sum.value += term;
      sum.magnitudes += fabsl(term);
    }
  return sum;
}

// Each cotangent has the sign of its tangent, so that the sum of y_bar * dy does not cancel. It is scaled so that all
// outputs weigh about the same, and is 0 where the value or the tangent is not finite.
static struct array *random_cotangents(const struct linearization *about, const struct array *y, const struct array *dy,
                                       struct derivative_check *check) {
  struct array *y_bar = arena_copy(about->arena, dy, (size_t)about->set->outputs.count * sizeof *dy);
  for (int n = 0; n < about->set->outputs.count; n++) {
    const double size = mean_magnitude(&y[n]) + mean_magnitude(&dy[n]), least = about->is_single ? 1e-20 : 1e-150;
    y_bar[n].values = NEW(about->arena, double, array_size(&dy[n]));
    for (long long at = 0; at < array_size(&dy[n]); at++) {
      const double weight = random_between(&check->seed, 0.5, 1.5) / (size > least ? size : 1);
      if (isfinite(y[n].values[at]) && isfinite(dy[n].values[at]))
        y_bar[n].values[at] = stored_value(about->is_single ? TD_F32 : TD_F64, copysign(weight, dy[n].values[at]));
      else
        check->not_finite++;
    }
  }
  return y_bar;
}

// How far rounding alone can move the two sums apart.
static double rounding_spread(struct linearization *about, const struct array *dx, const struct array *y_bar,
                              struct sum forward, struct sum backward) {
  double spread = 0;
  for (uint64_t jitter = 1; jitter <= JITTERED_CALLS; jitter++) {
    const struct array *dy = call_tangent(about, dx, jitter), *x_bar = call_adjoint(about, y_bar, jitter);
    if (!dy || !x_bar)
      return INFINITY;
    const double moved = (double)(fabsl(weighted_sum(y_bar, dy, about->set->outputs.count).value - forward.value) +
                                  fabsl(weighted_sum(dx, x_bar, about->set->inputs.count).value - backward.value));
    spread = isnan(moved) ? INFINITY : fmax(spread, moved);
  }
  return spread;
}

// Whether rounding can explain the gap between the two sums. Its effect is measured between runs of the reference only,
// so that a fault of the device cannot pass as rounding.
static bool is_unstable(struct linearization *about, const struct array *dx, const struct array *y_bar, double gap) {
  const uint64_t first = JITTERED_CALLS + 1;
  const struct array *dy = call_tangent(about, dx, first), *x_bar = call_adjoint(about, y_bar, first);
  return !dy || !x_bar ||
         gap <= SPREAD_ALLOWED * rounding_spread(about, dx, y_bar, weighted_sum(y_bar, dy, about->set->outputs.count),
                                                 weighted_sum(dx, x_bar, about->set->inputs.count));
}

bool test_dot_product(struct linearization *about, struct derivative_check *check) {
  struct dot_product_findings *findings = &check->dot_product;
  findings->tolerance = about->is_single ? 1e-5 : 1e-12;
  const struct array *dx = random_direction(about, &check->seed, true, &(bool){false});
  const struct array *y = call_value(about, NULL, 0, 0), *dy = y ? call_tangent(about, dx, 0) : NULL;
  const struct array *y_bar = dy ? random_cotangents(about, y, dy, check) : NULL;
  const struct array *x_bar = y_bar ? call_adjoint(about, y_bar, 0) : NULL;
  if (!x_bar)
    return about->was_refused;

  const struct sum forward = weighted_sum(y_bar, dy, about->set->outputs.count),
                   backward = weighted_sum(dx, x_bar, about->set->inputs.count);
  const double gap = (double)fabsl(forward.value - backward.value);
  const double error = gap == 0 ? 0 : gap / (double)fmaxl(forward.magnitudes, backward.magnitudes);
  if (error <= findings->tolerance) {
    findings->cases += forward.value > 0;
    findings->worst_error = fmax(findings->worst_error, error);
  } else if (!isfinite(gap)) {
    findings->infinite_cases++;
  } else if (is_unstable(about, dx, y_bar, gap)) {
    findings->unstable_cases++;
  } else {
    return report_failure(
        about->context, "%s is not the transpose of %s at size %s: the dot products are %.17Lg and %.17Lg",
        about->set->kernels[ROLE_ADJOINT], about->set->kernels[ROLE_TANGENT],
        describe_size(about->arena, &about->loaded->reader, &about->state), backward.value, forward.value);
  }
  return true;
}
