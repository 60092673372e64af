// The derivatives of a tridiagonal solve, which are solves with the same matrix or its transpose.
#include "graph/derivation.h"
#include "graph/scans.h"

#include <math.h>

enum { SUBDIAGONAL = 1, DIAGONAL, SUPERDIAGONAL, RIGHT_SIDE }; // among the operands of an OP_SOLVED

struct node *residual_slope(struct builder *builder, struct node *solved, int n) {
  if (n == RIGHT_SIDE)
    return make_number(builder, 1);
  return negate_change(builder, n == DIAGONAL ? solved : shift_or_zero(builder, solved, AXIS_Z, 2 * (n - DIAGONAL)));
}

// Whether a row is finite and not empty, as it may not be on land.
static struct node *test_row(struct builder *builder, const struct node *solved) {
  struct node *size = NULL;
  for (int n = SUBDIAGONAL; n <= SUPERDIAGONAL; n++)
    size = add_changes(builder, size, make_pointwise(builder, OP_ABS, solved->args[n], NULL, NULL));
  struct node *is_finite = make_binary(builder, OP_LT, size, make_number(builder, INFINITY));
  return make_binary(builder, OP_AND, is_finite, make_binary(builder, OP_GT, size, make_number(builder, 0)));
}

// A row that is empty or not finite becomes x = chain(change, NaN). So a column whose change is 0 gets the solution 0,
// whatever its matrix holds.
struct node *solve_change(struct derivation *derivation, const struct scope *scope, const struct node *solved,
                          struct node *change, bool is_transposed) {
  struct builder *builder = derivation->builder;
  struct node *is_good = test_row(builder, solved), *args[RIGHT_SIDE + 1];
  for (int n = SUBDIAGONAL; n <= SUPERDIAGONAL; n++)
    args[n] = make_choice(builder, is_good, solved->args[n], make_number(builder, n == DIAGONAL));
  change = make_like(builder, change, solved);
  args[RIGHT_SIDE] =
      make_choice(builder, is_good, change, make_binary(builder, OP_CHAIN, change, make_number(builder, NAN)));
  if (is_transposed) {
    struct node *subdiagonal = args[SUBDIAGONAL];
    args[SUBDIAGONAL] = shift_or_zero(builder, args[SUPERDIAGONAL], AXIS_Z, -2);
    args[SUPERDIAGONAL] = shift_or_zero(builder, subdiagonal, AXIS_Z, 2);
  }
  struct node *solve =
      make_joined(builder, (struct node){.op = OP_SOLVE, .axis = AXIS_Z, .arg_count = 4, .args = args + 1}, 4);
  struct node nested = *solve;
  nested.scope = scope;
  args[0] = solve_as_scans(builder, &nested);
  if (solved->is_dominant)
    args[0] = make_by_option(builder, IF_REPRODUCIBLE, AXIS_X, args[0], solve);
  return make_same(builder, solved, args);
}
