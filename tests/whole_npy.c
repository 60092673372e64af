#include "whole_npy.h"

#include "support.h"

#include <stdio.h>

static struct npy shape_of(const struct whole_npy *array) {
  struct npy shape = {array->rank, {0}};
  memcpy(shape.shape, array->shape, sizeof shape.shape);
  return shape;
}

long long whole_npy_size(const struct whole_npy *array) {
  const struct npy shape = shape_of(array);
  return npy_size(&shape);
}

const char *whole_npy_shape_text(const struct whole_npy *array) {
  const struct npy shape = shape_of(array);
  return npy_shape_text(ARENA, &shape);
}

// Where the element that is number `at` in C's order lies in Fortran's.
static long long fortran_place(const struct npy *shape, long long at) {
  long long place = 0;
  for (int axis = shape->rank - 1; axis >= 0; axis--) {
    place = place * shape->shape[axis] + at % shape->shape[axis];
    at /= shape->shape[axis];
  }
  return place;
}

bool npy_read(struct context *own, const char *path, struct whole_npy *array) {
  struct npy shape;
  struct npy_encoding encoding;
  if (!npy_read_header(own, path, &shape, &encoding))
    return false;
  const long long size = npy_size(&shape);
  double *stored = NEW(&own->arena, double, size);
  if (!npy_read_values(own, path, encoding, 0, size, stored))
    return false;
  *array = (struct whole_npy){shape.rank, .values = encoding.fortran_order ? NEW(&own->arena, double, size) : stored};
  memcpy(array->shape, shape.shape, sizeof shape.shape);
  for (long long at = 0; encoding.fortran_order && at < size; at++)
    array->values[at] = stored[fortran_place(&shape, at)];
  return true;
}

bool npy_parse(struct context *own, const struct file *file, struct whole_npy *array) {
  const char *path = scratch_path(file->path);
  remove(path); // truncating a file is much slower on some file systems
  FILE *stream = fopen(path, "wb");
  assert_non_null(stream);
  assert_int_equal(fwrite(file->bytes, 1, file->size, stream), file->size);
  assert_int_equal(fclose(stream), 0);
  return npy_read(own, path, array);
}

struct file npy_format(struct arena *arena, const char *path, const struct whole_npy *array, bool single) {
  const struct npy shape = shape_of(array);
  struct text bytes = npy_header(arena, &shape, single ? TD_F32 : TD_F64);
  for (long long n = 0; n < npy_size(&shape); n++) {
    const float narrow = (float)array->values[n];
    text_add_bytes(&bytes, single ? (const char *)&narrow : (const char *)&array->values[n], single ? 4 : 8);
  }
  return (struct file){path, bytes.bytes, bytes.length};
}
