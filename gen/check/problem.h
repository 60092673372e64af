// The data of one call of a kernel, on the host, in a form that every device can take.
#ifndef TENDRIL_PROBLEM_H
#define TENDRIL_PROBLEM_H

#include "kernel/kernel.h"

// An array's values are doubles, whatever type the kernel stores them in. z is fastest, then x, then y, and then the
// dimensions in their order. A slice is the points at one index of each dimension. A scalar has one point.
struct array {
  long long extent[AXIS_COUNT]; // with the halo
  double *values;
  int halo[AXIS_COUNT][2];
  struct format format;
  long long size[TD_MAX_RANK]; // the sizes of the format's dimensions
};

static inline long long slice_size(const struct array *array) {
  return array->extent[AXIS_X] * array->extent[AXIS_Y] * array->extent[AXIS_Z];
}

static inline long long slice_count(const struct array *array) {
  long long count = 1;
  for (int n = 0; n < array->format.rank; n++)
    count *= array->size[n];
  return count;
}

static inline long long array_size(const struct array *array) { return slice_size(array) * slice_count(array); }

// The index of a slice along the nth of the array's dimensions.
static inline long long slice_index(const struct array *array, long long slice, int n) {
  for (int before = 0; before < n; before++)
    slice /= array->size[before];
  return slice % array->size[n];
}

// The index of a point within a slice.
static inline long long array_index(const struct array *array, const long long point[AXIS_COUNT]) {
  return (point[AXIS_Y] * array->extent[AXIS_X] + point[AXIS_X]) * array->extent[AXIS_Z] + point[AXIS_Z];
}

// Steps to the next point in memory. Start from (0, 0, 0), which also follows the last point of a slice.
static inline void array_advance(const struct array *array, long long point[AXIS_COUNT]) {
  static const enum axis order[] = {AXIS_Z, AXIS_X, AXIS_Y};
  for (int n = 0; n < AXIS_COUNT && ++point[order[n]] == array->extent[order[n]]; n++)
    point[order[n]] = 0;
}

// Says when the reference gives up on a loop. A loop whose count depends on the data is long if that count exceeds
// `turns`. The reference runs a long loop only if it, and each loop inside it, evaluates nodes at no more than `work`
// points over all its turns.
struct loop_limit {
  int turns; // 0 is no limit
  double work;
};

struct problem {
  long long cells[AXIS_COUNT];
  const double *z_f; // the face heights from the bottom up, whatever the kernel's levels; or NULL
  double dx, dy, x0, y0;
  struct loop_limit loop_limit;
  struct array *arguments;            // as in the kernel's interface; an output that is not read has no values
  const double *z_c;                  // the heights of the centers, or NULL if each is halfway between its faces
  bool is_slab;                       // it is part of a larger domain; see call_on_fields
  long long sizes[TD_MAX_DIMENSIONS]; // by dimension: its size, if the script gives none
};

static inline long long size_of(const struct problem *problem, const struct dimension *dimension) {
  return dimension->size == TD_ANY_SIZE ? problem->sizes[dimension->number] : dimension->size;
}

// Those of the kernel's dimensions whose sizes a call chooses.
dimension_set free_dimensions(const struct compiled *kernel);

// Such as "4,3,5", or "4,3,5 with g = 16".
const char *describe_size(struct arena *arena, const struct compiled *kernel, const struct problem *problem);

static inline td_precision type_of(const struct compiled *kernel, const struct argument *argument) {
  return element_type(argument->format.type, kernel->options.arithmetic.single);
}

static inline bool is_integer(td_precision type) { return type == TD_I32 || type == TD_U8; }

// The numbers that an integer type holds.
static inline double least_of(td_precision type) { return type == TD_I32 ? INT32_MIN : 0; }
static inline double greatest_of(td_precision type) { return type == TD_I32 ? INT32_MAX : UINT8_MAX; }

// What an element of that type holds after a store of the value.
double stored_value(td_precision type, double value);

// The extents of a location on the problem's grid, without values.
struct array array_shape(const struct compiled *kernel, const long long cells[AXIS_COUNT], struct location location);

// The same for an argument, with its dimensions and the halo that the kernel reads.
struct array argument_shape(const struct compiled *kernel, const struct problem *problem,
                            const struct argument *argument);

// For each written argument, what it holds before the call: its input or else NaNs, converted to its stored type.
struct array *initial_results(struct arena *arena, const struct compiled *kernel, const struct problem *problem);

// Whether an axis that the kernel has is of size zero.
bool problem_is_empty(const struct compiled *kernel, const long long cells[AXIS_COUNT]);

// Checks the cells against the kernel's least size, and the runtime's greatest.
bool check_cells(struct context *context, const struct compiled *kernel, const long long cells[AXIS_COUNT]);

// The same for the sizes of the dimensions.
bool check_extents(struct context *context, const struct compiled *kernel, const struct problem *problem);

// Checks both, and the sizes of the arguments that have dimensions.
bool check_problem(struct context *context, const struct compiled *kernel, const struct problem *problem);

// Puts heights that rise from the bottom into the order of the kernel's levels. Returns NULL for NULL.
const double *levels_as_stored(struct arena *arena, const struct compiled *kernel, const double *rising,
                               long long count);

td_grid_spec grid_spec_of(struct arena *arena, const struct compiled *kernel, const struct problem *problem,
                          td_memory memory);

// Whether an argument holds the face heights, or that of the top.
bool is_heights(const struct compiled *kernel, const struct argument *argument);
bool is_top_height(const struct compiled *kernel, const struct argument *argument);

// random.c

// SplitMix64: the same numbers on every machine.
uint64_t random_bits(uint64_t *seed);
double random_between(uint64_t *seed, double low, double high);

// Unevenly stretched heights, and uneven dx, dy, x0 and y0.
void randomise_geometry(struct arena *arena, uint64_t *seed, struct problem *problem);

// The kinds of random fields, since no one range suits every formula. Magnitudes are from 0.5 to 1.5, or 200 times that
// in large fields, as temperatures are. In mixed fields each argument has its own magnitude, between that of a mixing
// ratio and that of a pressure.
enum fields { FIELDS_POSITIVE, FIELDS_SIGNED_WITH_ZEROS, FIELDS_LARGE, FIELDS_MIXED };

// Sets the range of the random numbers for an argument that has a declared range or an integer type. Returns false for
// any other argument.
bool random_range(const struct compiled *kernel, const struct argument *argument, double range[2]);

// A number from a range, which is whole if the type is an integer.
double random_in(uint64_t *seed, const double range[2], td_precision type);

// Gives random inputs and geometry to a problem that has its cells and sizes.
void randomise_problem(struct arena *arena, const struct compiled *kernel, enum fields fields, uint64_t *seed,
                       struct problem *problem);

// Random fields can ask a loop for thousands of turns, and smaller scalars and surfaces usually ask for fewer. So those
// without a declared range are scaled down, up to LOOP_SCALINGS times, until no loop exceeds FEW_TURNS.
enum { FEW_TURNS = 24, LOOP_SCALINGS = 6 };
void scale_scalars_and_surfaces(const struct compiled *kernel, struct problem *problem, double factor);

#endif
