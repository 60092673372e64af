// A derivative set is a kernel together with its tangent kernel and its adjoint kernel. It records which of their
// arguments are derivatives of which.
#ifndef TENDRIL_DERIVATIVE_SET_H
#define TENDRIL_DERIVATIVE_SET_H

#include <stdbool.h>

enum set_role { ROLE_VALUE, ROLE_TANGENT, ROLE_ADJOINT, ROLE_COUNT };

static inline const char *role_name(enum set_role role) {
  return role == ROLE_VALUE ? "value" : role == ROLE_TANGENT ? "tangent" : "adjoint";
}

// An argument of the value kernel, with the names of its tangent and its adjoint, such as q, q_tl and q_ad. All three
// have the same location, type and dimensions. A kernel that does not read its one has no such argument.
struct differentiated {
  const char *names[ROLE_COUNT];
  bool accumulates; // for an input: the adjoint kernel adds to its adjoint, and does not overwrite it
};

struct differentiated_list {
  struct differentiated *items;
  int count, capacity;
};

struct derivative_set {
  const char *kernels[ROLE_COUNT];
  struct differentiated_list inputs, outputs; // a field that is updated in place may be in both lists
  bool is_exact;                              // the formulas do not use linearized_as
};

#endif
