// The room that a launch's arguments take among its parameters.
#ifndef TENDRIL_PARAMETERS_H
#define TENDRIL_PARAMETERS_H

// The most bytes of the types in the headers of generated code. tests/parameter_sizes.cu holds them to that.
enum {
  DOMAIN_BYTES = 176, // with the window of a split grid
  KIND_BYTES = 12,    // in a sweep's domain, for each location and halo that its fields have
  ARRAY_BYTES = 24,
  SWEPT_FIELD_BYTES = 32,
  INDICES_BYTES = 112, // of the outputs' dimensions
  TABLE_BYTES = 48,    // of an array that is gathered from, and more for each index
  TABLE_INDEX_BYTES = 12,
  GUARD_BYTES = 48, // more, with the debug option
  NUMBER_BYTES = 8, // of a scalar, or of the address of a total
};

struct compiled;

// How many more numbers the parameters have room for; negative if the arguments do not fit.
int spare_parameters(const struct compiled *launch);

#endif
