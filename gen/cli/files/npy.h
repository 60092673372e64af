// NumPy's .npy files: formats 1 to 3, either byte order and array order, of floats, integers or booleans.
#ifndef TENDRIL_NPY_H
#define TENDRIL_NPY_H

#include "base/files.h"

#include <tendril/tendril.h>

enum { NPY_MOST_AXES = 3 + TD_MAX_RANK };

// The shape of an array.
struct npy {
  int rank;
  long long shape[NPY_MOST_AXES];
};

long long npy_size(const struct npy *array);
const char *npy_shape_text(struct arena *arena, const struct npy *array); // such as "(3, 4)", as Python writes it

struct npy_encoding {
  char kind; // 'f', 'i', 'u' or 'b'
  int size;
  bool big_endian, fortran_order;
  size_t start; // where the values begin
};

// Reads the shape and no values, and checks the length of the file.
bool npy_read_header(struct context *context, const char *path, struct npy *array, struct npy_encoding *encoding);

// Reads values that are consecutive in the file.
bool npy_read_values(struct context *context, const char *path, struct npy_encoding encoding, long long first,
                     long long count, double *values);

// The header of a .npy file whose numbers have that type and this machine's byte order, with the last index fastest.
struct text npy_header(struct arena *arena, const struct npy *array, td_precision type);

#endif
