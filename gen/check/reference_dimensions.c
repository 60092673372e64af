// The reference interpreter's operations that read other indices than their own: folds along a dimension, and `at`.
#include "check/interpreter.h"

struct sample folded(struct interpreter *run, const struct node *fold, const long long point[AXIS_COUNT]) {
  long long *index = &run->index[fold->dimension->number];
  struct sample total = {empty_fold(fold->fold), sample(run, fold->args[0], point).undefined};
  for (; *index < size_of(run->problem, fold->dimension); ++*index) {
    const double term = sample(run, fold->args[0], point).value;
    total.value = operate(run, fold, fold->fold, total.value, term);
  }
  *index = 0;
  return total;
}

// The node's nth operand, rounded down to an index; or -1 if that is not from 0 to count - 1. If the operand is
// undefined at the point, this adds its bits to `undefined`.
static long long index_at(const struct interpreter *run, const struct node *node, int n,
                          const long long point[AXIS_COUNT], long long count, unsigned *undefined) {
  const struct sample given = sample(run, node->args[n], point);
  const double index = floor(without_jitter(run, given.value));
  *undefined |= given.undefined;
  return index >= 0 && index < (double)count ? (long long)index : -1;
}

static void swap_indices(struct interpreter *run, dimension_set set, long long *others) {
  FOR_EACH_DIMENSION (number, set) {
    const long long own = run->index[number];
    run->index[number] = *others;
    *others++ = own;
  }
}

struct sample indexed(struct interpreter *run, const struct node *node, const long long point[AXIS_COUNT]) {
  const struct slab *source = &run->slabs[indexed_by(node)->id];
  long long indices[TD_MAX_RANK] = {0}, there[AXIS_COUNT] = {point[AXIS_X], point[AXIS_Y], point[AXIS_Z]};
  struct sample result = {NAN, node->op == OP_AT ? source->undefined_in_column[column_of(source, point)]
                                                 : sample(run, indexed_by(node), point).undefined};
  bool is_inside = true;
  int n = 0;
  FOR_EACH_DIMENSION (number, node->over) {
    const long long size = size_of(run->problem, run->kernel->written.dimensions[number]);
    indices[n] = index_at(run, node, n, point, size, &result.undefined);
    is_inside &= indices[n++] >= 0;
  }
  if (node->op == OP_AT) {
    there[AXIS_Z] = index_at(run, node, n, point, source->array.extent[AXIS_Z], &result.undefined);
    is_inside &= there[AXIS_Z] >= 0;
  }
  if (is_inside) {
    swap_indices(run, node->over, indices);
    result.value = sample(run, indexed_by(node), there).value;
    swap_indices(run, node->over, indices);
  }
  return result;
}
