// Estimates the time of a plan for one thread of a CPU with vectors of 32 bytes.
#include "plan/cost.h"
#include "plan/price.h"

#include <math.h>

// In picoseconds.
static const double BYTE_TIME = 60, INSTRUCTION_TIME = 200;

enum { VECTOR_BYTES = 32 };

double cpu_picoseconds(const struct compiled *launch) {
  const struct values values = launch->program.values;
  double instructions = 0;
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    if (value->rank == RANK_SLOT)
      instructions += value_cost(value) + (value->kind != VALUE_OPERATION) + 2 * is_carried(value);
  }
  const double lanes = (double)VECTOR_BYTES / launch->program.demands.element_size;
  return hypot(traffic_of(launch).bytes * BYTE_TIME, instructions / lanes * INSTRUCTION_TIME);
}
