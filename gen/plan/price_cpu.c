// Estimates the time of a plan for one thread of a CPU with vectors of 32 bytes, on a domain too large for its caches.
//
// The time of the loops and the time of memory traffic overlap, but not wholly. The constants are fitted to a Zen 3.
#include "lower/passes.h"
#include "plan/cost.h"
#include "plan/price.h"

#include <math.h>

enum { VECTOR_BYTES = 32, USUAL_LINE = 256 };

// Picoseconds for a cycle, a loaded byte, a stored byte, and a byte that only passes through a cache.
static const double CYCLE = 300, LOADED_BYTE = 48, STORED_BYTE = 70, CACHED_BYTE = 30;

// Cycles for one vector: a plain operation, a load and a store in the cache, and transposing a field.
static const double OPERATION = 0.45, LOAD = 0.4, STORE = 1, TRANSPOSE = 3;

static double operation_cycles(const struct value *value, bool single) {
  switch (value->op) {
  case OP_DIV:
  case OP_FAST_DIV:
    return single ? 2.5 : 3.5;
  case OP_SQRT:
    return single ? 4 : 7;
  case OP_MIN:
  case OP_MAX:
    return 2 * OPERATION;
  default:
    return value_cost(value) * (value_cost(value) > 1 ? 0.7 : OPERATION);
  }
}

static double cycles_of(const struct compiled *launch, const struct value *value) {
  const bool single = launch->options.arithmetic.single;
  double cycles = value->kind == VALUE_OPERATION ? operation_cycles(value, single) : 0;
  cycles += value->total ? 12 : is_effect(value) || value->kind == VALUE_CARRY ? STORE : 0;
  cycles += value->is_array || is_buffer(value) ? STORE : 0;
  for (int n = 0; n < value->arg_count; n++)
    cycles += value->args[n]->loop != value->loop && !is_uniform(value->args[n]) ? LOAD : 0;
  return cycles * (value->within ? USUAL_TURNS : 1);
}

static int usual_extent(const struct plan *plan, int place) {
  const int points = plan->order[place] == AXIS_Z ? USUAL_LEVELS : place ? USUAL_ROW : USUAL_LINE;
  return place == 1 ? min_int(points, max_int(2 * plan->least_rows, 16)) : points;
}

// How many points a loop computes for each one that is stored.
static double repetition_of(const struct compiled *launch, const struct loop *loop, int stage) {
  const struct plan *plan = &launch->plan;
  double repetition = plan->stages.items[stage].kind == STAGE_PASS
                          ? 1 + (double)launch->program.depths[stage] / usual_extent(plan, 2)
                          : 1.0 / usual_extent(plan, 2);
  for (int place = 0; place < 2; place++) {
    const enum axis axis = plan->order[place];
    repetition *= 1 + (double)(loop->box.high[axis] - loop->box.low[axis]) / usual_extent(plan, place);
  }
  return repetition;
}

static double cycles_of_lines(const struct compiled *launch) {
  const struct program *program = &launch->program;
  struct arena scratch = {0};
  int loops = 0;
  for (int n = 0; n < program->values.count; n++)
    loops = max_int(loops, program->values.items[n]->loop + 1);
  double *repetitions = NEW(&scratch, double, loops), turns = 1, cycles = program->fills.count * TRANSPOSE;
  for (int stage = 0; stage < launch->plan.stages.count; stage++) {
    const struct step *last = &program->stages[stage].items[program->stages[stage].count - 1];
    const enum stage_kind kind = launch->plan.stages.items[stage].kind;
    turns *= kind == STAGE_OPEN ? USUAL_TURNS : kind == STAGE_CLOSE ? 1.0 / USUAL_TURNS : 1;
    for (const struct loop *loop = last->loops.items; loop < last->loops.items + last->loops.count; loop++)
      if (loop->values.count)
        repetitions[loop->values.items[0]->loop] = turns * repetition_of(launch, loop, stage);
  }
  for (int n = 0; n < program->values.count; n++) {
    const struct value *value = program->values.items[n];
    cycles += cycles_of(launch, value) * (value->within ? 1 : repetitions[value->loop]);
  }
  arena_release(&scratch);
  return cycles;
}

// A chunk copies its fields, and keeps much in scratch. Compilers do not vectorise all of its loops.
static double cycles_of_chunks(const struct compiled *launch) {
  const struct values values = launch->program.values;
  double cycles = 0;
  for (int n = 0; n < values.count; n++)
    if (values.items[n]->rank == RANK_SLOT)
      cycles += 2 * cycles_of(launch, values.items[n]) + is_carried(values.items[n]) * (LOAD + STORE);
  return cycles;
}

// The numbers for each point that pass through a cache without coming from memory. They are the scratch of a tile with
// overlap, which is too large for the second-level cache, and the copies of lines that wrap around.
static double cached_numbers(const struct compiled *launch) {
  const struct plan *plan = &launch->plan;
  const struct program *program = &launch->program;
  const int overlap = overlap_along(&program->demands, plan->order[1]);
  double numbers = overlap && streams(plan) ? 2 * program->demands.columns + program->demands.storages : 0;
  for (int n = 0; n < program->values.count && plan->graph.periodic[plan->order[0]] && !plan->is_transposed; n++) {
    const struct value *value = program->values.items[n];
    numbers += value->kind == VALUE_LOAD && value->is_vector && !value->offset.by[plan->order[0]];
  }
  return has_lines(plan) ? numbers : 0;
}

double cpu_picoseconds(const struct compiled *launch) {
  const struct cost traffic = traffic_of(launch);
  const int size = launch->program.demands.element_size;
  const double cycles = has_lines(&launch->plan) ? cycles_of_lines(launch) : cycles_of_chunks(launch);
  const double memory = (traffic.bytes - traffic.stored_bytes) * LOADED_BYTE + traffic.stored_bytes * STORED_BYTE;
  return hypot(memory, cycles * CYCLE * size / VECTOR_BYTES) + cached_numbers(launch) * size * CACHED_BYTE;
}
