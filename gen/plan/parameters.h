// How many bytes a launch's arguments take among its parameters, which CUDA limits.
#ifndef TENDRIL_PARAMETERS_H
#define TENDRIL_PARAMETERS_H

// Upper bounds on the sizes of the types in the headers of generated code. tests/parameter_sizes.cu checks them.
enum {
  DOMAIN_BYTES = 176, // including the td_window of a split grid
  KIND_BYTES = 12,    // in a sweep's domain, for each location and halo that its fields have
  ARRAY_BYTES = 24,
  SWEPT_FIELD_BYTES = 32,
  INDICES_BYTES = 112, // for the indices of the outputs' dimensions
  TABLE_BYTES = 48,    // for an array that is gathered from; each index adds TABLE_INDEX_BYTES
  TABLE_INDEX_BYTES = 12,
  GUARD_BYTES = 48, // extra for each array, with the option `debug`
  NUMBER_BYTES = 8, // a scalar, or the address of a total
};

struct compiled;

// How many more numbers the parameters have room for; negative if the arguments do not fit.
int spare_parameters(const struct compiled *launch);

#endif
