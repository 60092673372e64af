// One state of a kernel's inputs, about which its tangent and its adjoint are called.
#ifndef TENDRIL_LINEARIZATION_H
#define TENDRIL_LINEARIZATION_H

#include "check/derivatives.h"

enum { JITTERED_CALLS = 4 };

struct linearization {
  struct context *context;
  struct arena *arena;
  const struct loaded_set *loaded;
  const struct derivative_set *set;
  struct problem state; // it has the arguments of the set's `reader`
  bool is_single;       // the arithmetic is f32, or some derivative is stored as f32
  bool was_refused;     // the checks of the debug option found a fault in some call
};

// Each list of arrays below is in the order of the set's inputs or of its outputs, and has no halos. A kernel gets
// zeros in their halos: no point there is perturbed, and no cotangent comes from there. A point that a kernel leaves
// unwritten is 0.
//
// If the jitter is not 0, the call runs on the reference, as reference_run describes. A call returns NULL if the debug
// checks refused it, or after an error.

// The outputs at the state plus `step` times dx, which may be NULL.
struct array *call_value(struct linearization *about, const struct array *dx, double step, uint64_t jitter);
struct array *call_tangent(struct linearization *about, const struct array *dx, uint64_t jitter);
struct array *call_adjoint(struct linearization *about, const struct array *y_bar, uint64_t jitter);

// Whether the state asks no loop for more than FEW_TURNS.
bool has_short_loops(const struct linearization *about);

// Random changes of either sign, each about as large as the state at its point. Where the state is 0, so is the change,
// unless `moves_zeros` is set. Sets `has_zeros` if there is such a point.
struct array *random_direction(struct linearization *about, uint64_t *seed, bool moves_zeros, bool *has_zeros);

// The mean magnitude of the finite values; 0 if there are none.
double mean_magnitude(const struct array *array);

// The two tests. Each adds to the check's findings, and returns false once it has reported a fault.
bool test_dot_product(struct linearization *about, struct derivative_check *check);
bool test_taylor(struct linearization *about, struct derivative_check *check);

#endif
