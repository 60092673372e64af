// What the small hosts share. They run on the CPU or a GPU, according to the code that they are linked with.
#ifndef HOST_H
#define HOST_H

#include <tendril/kernel.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(td_status status) {
  if (status == TD_OK)
    return;
  fprintf(stderr, "%s: %s\n", td_status_name(status), td_last_error());
  exit(status == TD_ERROR_NO_DEVICE ? 77 : 1); // test runners read 77 as "skipped"
}

// The larger of two errors. Unlike fmax, it keeps a NaN.
static inline double worse(double so_far, double error) {
  return isnan(so_far) || so_far > fabs(error) ? so_far : fabs(error);
}

// A grid, and the arrays that have been made for it in the memory of its kernels.
struct model {
  td_grid *grid;
  td_memory memory;
  td_precision precision;
  td_array arrays[64];
  int count;
};

static inline struct model open_model(const td_kernel *kernel, td_grid_spec spec) {
  struct model model = {.memory = kernel->memory, .precision = kernel->precision};
  spec.memory = kernel->memory;
  spec.layout = kernel->layout;
  check(td_grid_create(&model.grid, &spec));
  return model;
}

static inline void send_array(const struct model *model, const char *location, td_array array, const void *values) {
  td_array ours;
  check(
      td_array_view(&ours, model->grid, location, model->precision, TD_HOST, (void *)values, array.rank, array.extent));
  check(td_array_copy(&array, &ours, NULL));
}

static inline void send_field(const struct model *model, const char *location, td_field field, const void *values) {
  send_array(model, location, (td_array){.field = field}, values);
}

// Makes an array for the model. It starts as a copy of the caller's dense `values`, or as zeros if they are NULL.
static inline td_array new_array(struct model *model, const char *location, int rank, const int64_t *extent,
                                 void *values) {
  td_array *array = &model->arrays[model->count++];
  check(td_array_create(array, model->grid, location, model->precision, model->memory, rank, extent));
  if (values)
    send_array(model, location, *array, values);
  return *array;
}

static inline td_field new_field(struct model *model, const char *location, void *values) {
  return new_array(model, location, 0, NULL, values).field;
}

static inline void fetch(const struct model *model, const char *location, td_array array, void *values) {
  td_array ours;
  check(td_array_view(&ours, model->grid, location, model->precision, TD_HOST, values, array.rank, array.extent));
  check(td_array_copy(&ours, &array, NULL));
  check(td_stream_synchronize(NULL));
}

static inline void fetch_field(const struct model *model, const char *location, td_field field, void *values) {
  fetch(model, location, (td_array){.field = field}, values);
}

static inline void close_model(struct model *model) {
  while (model->count)
    td_array_destroy(&model->arrays[--model->count]);
  td_grid_destroy(model->grid);
}

#endif
