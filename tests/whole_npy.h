// Whole .npy files, for the tests' inputs and results. They are read with the same functions as `tendril run` uses.
#ifndef TENDRIL_TESTS_WHOLE_NPY_H
#define TENDRIL_TESTS_WHOLE_NPY_H

#include "cli/files/npy.h"

struct whole_npy {
  int rank;
  long long shape[NPY_MOST_AXES];
  double *values; // with the last index fastest
};

long long whole_npy_size(const struct whole_npy *array);
const char *whole_npy_shape_text(const struct whole_npy *array);

bool npy_read(struct context *own, const char *path, struct whole_npy *array);

// Writes the file's bytes to the test's scratch folder, and reads them from there.
bool npy_parse(struct context *own, const struct file *file, struct whole_npy *array);

// The bytes of a .npy file that holds the array as floats or as doubles.
struct file npy_format(struct arena *arena, const char *path, const struct whole_npy *array, bool single);

#endif
