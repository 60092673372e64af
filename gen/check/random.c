// Random numbers, grids and fields, for problems that no file gives.
#include "check/problem.h"

#include <math.h>

uint64_t random_bits(uint64_t *seed) {
  uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

double random_between(uint64_t *seed, double low, double high) {
  return low + (high - low) * (double)(random_bits(seed) >> 11) * 0x1p-53;
}

void randomise_geometry(struct arena *arena, uint64_t *seed, struct problem *problem) {
  double *z_f = NEW(arena, double, problem->cells[AXIS_Z] + 1);
  z_f[0] = random_between(seed, 0.5, 1.5);
  for (long long f = 1; f <= problem->cells[AXIS_Z]; f++)
    z_f[f] = z_f[f - 1] + random_between(seed, 0.5, 1.5);
  problem->z_f = z_f;
  problem->dx = random_between(seed, 0.5, 1.5);
  problem->dy = random_between(seed, 0.5, 1.5);
  problem->x0 = random_between(seed, 0.5, 1.5);
  problem->y0 = random_between(seed, 0.5, 1.5);
}

// Heights must rise. So do profiles among positive fields, since many are heights or the like.
static void make_rising(struct array *array, uint64_t *seed, double start, bool is_top_down) {
  const long long levels = array->extent[AXIS_Z];
  double height = start;
  for (long long at = 0; at < array_size(array); at++) {
    const long long k = at % levels;
    height = (k ? height : start) + random_between(seed, 0.5, 1.5);
    array->values[is_top_down ? at - k + levels - 1 - k : at] = height;
  }
}

static double magnitude_of(enum fields fields, uint64_t *seed) {
  static const double mixed[] = {1e-3, 1, 200, 1e5};
  return fields == FIELDS_MIXED ? mixed[random_bits(seed) % COUNT_OF(mixed)] : fields == FIELDS_LARGE ? 200 : 1;
}

// Without a range, an integer is a mask or a small index, so 0 and 1 are common.
bool random_range(const struct compiled *kernel, const struct argument *argument, double range[2]) {
  const td_precision type = type_of(kernel, argument);
  range[0] = argument->range ? argument->range[0] : 0;
  range[1] = argument->range ? argument->range[1] : 2;
  if (is_integer(type)) {
    range[0] = fmin(fmax(ceil(range[0]), least_of(type)), greatest_of(type));
    range[1] = fmax(fmin(floor(range[1]), greatest_of(type)), range[0]);
  }
  return argument->range || is_integer(type);
}

double random_in(uint64_t *seed, const double range[2], td_precision type) {
  if (is_integer(type))
    return range[0] + (double)(random_bits(seed) % (uint64_t)(range[1] - range[0] + 1));
  const double part = random_between(seed, 0, 1);
  return fmin(fmax(range[0] * (1 - part) + range[1] * part, range[0]), range[1]);
}

static void randomise_array(const struct compiled *kernel, const struct argument *argument, enum fields fields,
                            uint64_t *seed, long long nz, struct array *array) {
  double range[2];
  const bool has_range = random_range(kernel, argument, range);
  const double magnitude = magnitude_of(fields, seed);
  for (long long at = 0; at < array_size(array); at++) {
    const uint64_t dice =
        fields == FIELDS_SIGNED_WITH_ZEROS && argument->role != TD_SCALAR ? random_bits(seed) % 17 : 1;
    array->values[at] = has_range   ? random_in(seed, range, type_of(kernel, argument))
                        : dice == 0 ? 0
                                    : random_between(seed, 0.5, 1.5) * (dice % 2 ? 1 : -1) * magnitude;
  }
  if (is_heights(kernel, argument) || is_top_height(kernel, argument) ||
      (fields == FIELDS_POSITIVE && !varies_horizontally(argument->location) && !has_range))
    make_rising(array, seed, is_top_height(kernel, argument) ? 1.5 * (double)nz : 0, kernel->options.is_top_down);
}

void randomise_problem(struct arena *arena, const struct compiled *kernel, enum fields fields, uint64_t *seed,
                       struct problem *problem) {
  problem->arguments = NEW(arena, struct array, kernel->interface.arguments.count);
  randomise_geometry(arena, seed, problem);
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    struct array *array = &problem->arguments[n];
    if (!is_read(argument))
      continue;
    *array = argument_shape(kernel, problem, argument);
    array->values = NEW(arena, double, array_size(array));
    randomise_array(kernel, argument, fields, seed, problem->cells[AXIS_Z], array);
  }
}

void scale_scalars_and_surfaces(const struct compiled *kernel, struct problem *problem, double factor) {
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const struct array *array = &problem->arguments[n];
    const bool is_flat = argument->location.on[AXIS_Z] == '-' && !is_top_height(kernel, argument);
    const bool has_range = random_range(kernel, argument, (double[2]){0});
    for (long long at = 0; is_flat && !has_range && array->values && at < array_size(array); at++)
      array->values[at] *= factor;
  }
}
