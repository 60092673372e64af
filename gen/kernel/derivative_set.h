// A kernel with its tangent and its adjoint, and which of their arguments are derivatives of which.
#ifndef TENDRIL_DERIVATIVE_SET_H
#define TENDRIL_DERIVATIVE_SET_H

#include <stdbool.h>

enum set_role { ROLE_VALUE, ROLE_TANGENT, ROLE_ADJOINT, ROLE_COUNT };

static inline const char *role_name(enum set_role role) {
  return role == ROLE_VALUE ? "value" : role == ROLE_TANGENT ? "tangent" : "adjoint";
}

// An argument of the value kernel. The others have its location, type and dimensions. A kernel lacks one that it does
// not read.
struct differentiated {
  const char *names[ROLE_COUNT];
  bool accumulates; // of an input: the adjoint kernel adds to its argument
};

struct differentiated_list {
  struct differentiated *items;
  int count, capacity;
};

struct derivative_set {
  const char *kernels[ROLE_COUNT];
  struct differentiated_list inputs, outputs; // a field that is updated in place may be in both
  bool is_exact;                              // it has no linearized_as
};

#endif
