// The reference interpreter's operations on whole columns: sums, extremes, solves, scans and loops.
#include "check/interpreter.h"

#include <math.h>

// The column of a node that is being computed.
struct column {
  struct interpreter *run;
  const struct node *node;
  long long point[AXIS_COUNT];
  long long levels; // how many the operands have
};

static struct sample operand(struct column *column, int n, long long k) {
  column->point[AXIS_Z] = k;
  return sample(column->run, column->node->args[n], column->point);
}

static void put(struct column *column, long long k, struct sample result) {
  column->point[AXIS_Z] = k;
  put_sample(column->run, column->node, column->point, result);
}

static double calculate(struct column *column, enum op op, double a, double b) {
  return operate(column->run, column->node, op, a, b);
}

static void accumulate(struct column *column) {
  const bool is_prefix = column->node->op == OP_PREFIX;
  const enum op fold = is_prefix ? OP_ADD : column->node->fold;
  struct sample total = {empty_fold(fold), false};
  const int margin = column->run->margin[AXIS_Z];
  const bool is_upward = column->node->side == SIDE_LOW;
  for (long long n = margin; n < column->levels - margin; n++) {
    const long long k = is_upward ? n : column->levels - 1 - n;
    if (is_prefix)
      put(column, k + !is_upward, total);
    const struct sample term = operand(column, 0, k);
    total = (struct sample){calculate(column, fold, total.value, term.value), total.undefined | term.undefined};
  }
  put(column, is_prefix && is_upward ? column->levels : 0, total);
}

static bool dominates(double diagonal, double a, double b) {
  return fabs(diagonal) >= (fabs(a) + fabs(b)) * (1 - 1e-6);
}

// Thomas's algorithm, with the same roundings as a solve that is not declared dominant. If the matrix is not dominant
// after all, or a pivot is not a normal number, a kernel may give any answer. A run with jitter then gives NaNs.
static void solve(struct column *column, double *factors, double *rests) {
  struct sample above = {0};
  bool by_rows = true, by_columns = true, has_pivots = true;
  for (long long k = 0; k < column->levels; k++) {
    double row[4];
    for (int n = 0; n < 4; n++) {
      row[n] = operand(column, n, k).value;
      above.undefined |= operand(column, n, k).undefined;
    }
    by_rows &= dominates(row[1], row[0], row[2]);
    by_columns &= dominates(row[1], k ? operand(column, 2, k - 1).value : 0,
                            k + 1 < column->levels ? operand(column, 0, k + 1).value : 0);
    const double pivot = calculate(column, OP_SUB, row[1], calculate(column, OP_MUL, row[0], k ? factors[k - 1] : 0));
    has_pivots &= column->run->kernel->options.arithmetic.single ? isnormal((float)pivot) : isnormal(pivot);
    const double rest = calculate(column, OP_SUB, row[3], calculate(column, OP_MUL, row[0], k ? rests[k - 1] : 0));
    const double inverse_pivot = calculate(column, OP_DIV, 1, pivot);
    factors[k] = calculate(column, OP_MUL, inverse_pivot, row[2]);
    rests[k] = calculate(column, OP_MUL, inverse_pivot, rest);
  }
  above.value = column->run->jitter && !(has_pivots && (by_rows || by_columns)) ? NAN : 0;
  for (long long k = column->levels - 1; k >= 0; k--) {
    above.value = calculate(column, OP_SUB, rests[k], calculate(column, OP_MUL, factors[k], above.value));
    put(column, k, above);
  }
}

void run_collective(struct interpreter *run, const struct node *node) {
  struct arena scratch = {0};
  const long long *extent = open_slab(run, node)->array.extent;
  struct column column = {run, node, {0}, run->slabs[node->args[0]->id].array.extent[AXIS_Z]};
  double *factors = NEW(&scratch, double, column.levels), *rests = NEW(&scratch, double, column.levels);
  FOR_EACH_INDEX (run, &run->slabs[node->id].array) {
    for (column.point[AXIS_Y] = 0; column.point[AXIS_Y] < extent[AXIS_Y]; column.point[AXIS_Y]++)
      for (column.point[AXIS_X] = 0; column.point[AXIS_X] < extent[AXIS_X]; column.point[AXIS_X]++)
        node->op == OP_SOLVE ? solve(&column, factors, rests) : accumulate(&column);
  }
  arena_release(&scratch);
}

static void run_body(struct interpreter *run, const struct node *group) {
  const struct nodes body = run->bodies[group->id];
  for (int n = 0; n < body.count; n++)
    if (body.items[n]->op != OP_STATE)
      run_node(run, body.items[n]);
}

// Gives a state the value that the previous level left. Once a state is undefined, it stays so to the end of the
// column.
static void pass_on(struct interpreter *run, const struct node *scan, int member, long long step, bool is_second) {
  const struct node *state = scan->args[member];
  FOR_EACH_POINT (run, state, point) {
    const long long before[AXIS_COUNT] = {point[AXIS_X], point[AXIS_Y], point[AXIS_Z] - step};
    struct sample passed = sample(run, next_state(scan, member), before);
    passed.undefined |= sample(run, state, before).undefined & (is_second ? ~(1U << AXIS_Z) : ~0U);
    put_sample(run, state, point, passed);
  }
}

void run_scan(struct interpreter *run, const struct node *scan) {
  const long long levels = open_slab(run, scan->args[0])->array.extent[AXIS_Z], step = scan->side == SIDE_LOW ? 1 : -1;
  for (long long turn = 0; turn < levels && !run->gave_up; turn++) {
    run->level = step > 0 ? turn : levels - 1 - turn;
    for (int n = 0; n < state_count(scan); n++)
      turn ? pass_on(run, scan, n, step, turn == 1) : run_node(run, scan->args[n]);
    run_body(run, scan);
  }
  run->level = ALL_LEVELS;
}

// A loop's count at a point. A whole count, such as 30 + ceil(x), is exact on every device, so it has its jitter
// removed. Otherwise a kernel that took one turn too few could pass as rounding.
static double count_at(const struct interpreter *run, const struct node *node, const long long point[AXIS_COUNT]) {
  return without_jitter(run, sample(run, node, point).value);
}

// Gives the states their next values, at the points whose count has not run out. A point becomes undefined even after
// that, since it must be defined for any count. Returns whether some point became undefined.
static bool update_states(struct interpreter *run, const struct node *loop, int turn) {
  struct arena scratch = {0};
  LIST(struct sample) updates = {.items = NEW(&scratch, struct sample, 1), .capacity = 1};
  for (int n = 0; n < state_count(loop); n++) {
    FOR_EACH_POINT (run, loop->args[n], point) {
      PUSH(&scratch, &updates, sample(run, next_state(loop, n), point));
    }
  }
  bool spread = false;
  for (int n = 0, at = 0; n < state_count(loop); n++) {
    FOR_EACH_POINT (run, loop->args[n], point) {
      const struct sample old = sample(run, loop->args[n], point), next = updates.items[at++];
      const bool goes_on = turn <= count_at(run, loop_count(loop), point);
      spread |= (next.undefined & ~old.undefined) != 0;
      put_sample(run, loop->args[n], point,
                 (struct sample){goes_on ? next.value : old.value, old.undefined | next.undefined});
    }
  }
  arena_release(&scratch);
  return spread;
}

// How many evaluations one turn takes: the points of all the nodes in the loop's body.
static double work_of_turn(const struct interpreter *run, const struct node *loop) {
  const struct nodes body = run->bodies[loop->id];
  double points = 0;
  for (int n = 0; n < body.count; n++) {
    const struct array shape = shape_of(run, body.items[n]);
    points += (double)array_size(&shape);
  }
  return points;
}

static double most_turns(struct interpreter *run, const struct node *count) {
  double turns = 0;
  FOR_EACH_POINT (run, count, point) {
    turns = fmax(turns, count_at(run, count, point));
  }
  return turns;
}

void run_loop(struct interpreter *run, const struct node *loop) {
  double turns = most_turns(run, loop_count(loop));
  const struct loop_limit limit = run->problem->loop_limit;
  const struct running_loops outer = run->loops;
  run->loops.turns = fmax(outer.turns, 1) * turns;
  run->loops.is_long |= limit.turns && turns > limit.turns && loop_count(loop)->op != OP_CONSTANT;
  run->gave_up |= run->loops.is_long && run->loops.turns * work_of_turn(run, loop) > limit.work && !run->jitter;
  for (int n = 0; n < state_count(loop); n++)
    run_node(run, loop->args[n]);
  bool spread = true;
  for (int turn = 1; !run->gave_up && (turn <= turns || spread); turn++) {
    run_body(run, loop);
    spread = !run->gave_up && update_states(run, loop, turn);
    turns = last_turn_of(loop) ? most_turns(run, last_turn_of(loop)) : turns;
  }
  run->loops = outer;
}
