#include "minimise.h"

#include <math.h>
#include <string.h>

enum { MOST_HALVINGS = 20 };

static double dot(const double *a, const double *b, int count) {
  double sum = 0;
  for (int n = 0; n < count; n++)
    sum += a[n] * b[n];
  return sum;
}

static void add_multiple(double *to, double factor, const double *from, int count) {
  for (int n = 0; n < count; n++)
    to[n] += factor * from[n];
}

void start_search(struct search *search, cost_function *cost_of, int unknowns, const double *guess) {
  *search = (struct search){.cost_of = cost_of, .unknowns = unknowns};
  memcpy(search->x, guess, (size_t)unknowns * sizeof *guess);
  search->cost = cost_of(search->x, search->gradient);
}

// The gradient times the approximate inverse Hessian, which the stored pairs of changes in x and in the gradient imply.
// While there is no pair, the result is the gradient scaled to a length of 1.
static void find_ascent(const struct search *search, double *ascent) {
  const int count = search->unknowns, first = search->pairs > MEMORY ? search->pairs - MEMORY : 0;
  double weights[MEMORY], scale = 1 / sqrt(dot(search->gradient, search->gradient, count));
  memcpy(ascent, search->gradient, sizeof search->gradient);
  for (int pair = search->pairs - 1; pair >= first; pair--) {
    const double *moved = search->moved[pair % MEMORY], *turned = search->turned[pair % MEMORY];
    weights[pair % MEMORY] = dot(moved, ascent, count) / dot(moved, turned, count);
    add_multiple(ascent, -weights[pair % MEMORY], turned, count);
    if (pair == search->pairs - 1)
      scale = dot(moved, turned, count) / dot(turned, turned, count);
  }
  for (int n = 0; n < count; n++)
    ascent[n] *= scale;
  for (int pair = first; pair < search->pairs; pair++) {
    const double *moved = search->moved[pair % MEMORY], *turned = search->turned[pair % MEMORY];
    add_multiple(ascent, weights[pair % MEMORY] - dot(turned, ascent, count) / dot(moved, turned, count), moved, count);
  }
}

// Moves to x, and stores the pair of changes. If the cost curves downward along the move, the pair is left out, because
// the next direction might then not descend.
static void move_to(struct search *search, const double *x, const double *gradient, double cost) {
  double moved[MOST_UNKNOWNS] = {0}, turned[MOST_UNKNOWNS] = {0};
  for (int n = 0; n < search->unknowns; n++) {
    moved[n] = x[n] - search->x[n];
    turned[n] = gradient[n] - search->gradient[n];
    search->x[n] = x[n];
    search->gradient[n] = gradient[n];
  }
  search->cost = cost;
  if (dot(moved, turned, search->unknowns) > 0) {
    memcpy(search->moved[search->pairs % MEMORY], moved, sizeof moved);
    memcpy(search->turned[search->pairs++ % MEMORY], turned, sizeof turned);
  }
}

void improve(struct search *search) {
  double ascent[MOST_UNKNOWNS], x[MOST_UNKNOWNS], gradient[MOST_UNKNOWNS];
  find_ascent(search, ascent);
  const double slope = dot(ascent, search->gradient, search->unknowns);
  for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
    const double step = ldexp(1, -halvings);
    memcpy(x, search->x, sizeof x);
    add_multiple(x, -step, ascent, search->unknowns);
    const double cost = search->cost_of(x, gradient);
    if (cost < search->cost - 1e-4 * step * slope) {
      move_to(search, x, gradient, cost);
      return;
    }
  }
}
