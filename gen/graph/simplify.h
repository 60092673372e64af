// The simplifier merges equal nodes, composes shifts, and drops the wall pieces that no output needs.
//
// It assumes that check_walls has passed. Every defined point of an output keeps its bits. So nothing is reassociated,
// and x * 0, x - x and x + 0 stay, because of NaNs and the sign of zero.
#ifndef TENDRIL_SIMPLIFY_H
#define TENDRIL_SIMPLIFY_H

#include "graph/walls.h"

struct arithmetic {
  bool single;        // f32, not f64
  bool fast_division; // every / is fast_div
  bool fast_power;    // a ^ b is exp(b * log(a))
  bool reproducible;  // overrides fast_division and fast_power
};

static inline bool divides_fast(struct arithmetic arithmetic) {
  return arithmetic.fast_division && !arithmetic.reproducible;
}
static inline bool has_fast_powers(struct arithmetic arithmetic) {
  return arithmetic.fast_power && !arithmetic.reproducible;
}

static inline double rounded(struct arithmetic arithmetic, double number) {
  return arithmetic.single ? (float)number : number;
}
static inline int number_size(struct arithmetic arithmetic) { return arithmetic.single ? 4 : 8; }

struct graph simplify(struct context *context, const struct graph *graph, const struct walls *walls,
                      struct arithmetic arithmetic);

#endif
