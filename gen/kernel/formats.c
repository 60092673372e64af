#include "kernel/formats.h"

#include <math.h>

td_precision field_type(const struct compiled *launch, const char *field) {
  const struct argument *argument = find_argument(&launch->interface, field);
  return element_type(argument ? argument->format.type : STORED_REAL, launch->options.arithmetic.single);
}

bool is_converted(const struct compiled *launch, const char *field) {
  return field_type(launch, field) != element_type(STORED_REAL, launch->options.arithmetic.single);
}

const char *item_name(const struct compiled *launch, const char *field) {
  return element_type_name(field_type(launch, field));
}

int item_size(const struct compiled *launch, const char *field) {
  return (int)td_element_size(field_type(launch, field));
}

int argument_size(const struct compiled *launch, const struct argument *argument) {
  return (int)td_element_size(element_type(argument->format.type, launch->options.arithmetic.single));
}

bool is_strided(const struct compiled *launch, const char *field) {
  const struct options *options = &launch->options;
  const struct argument *argument = field && options->order.count ? find_argument(&launch->interface, field) : NULL;
  if (!argument || is_temporary(launch, field))
    return false;
  const int first_axis = place_in_order(options, (char[]){options->layout[0], 0});
  for (int n = 0; n < argument->format.rank; n++)
    if (place_in_order(options, argument->format.dimensions[n]->name) < first_axis)
      return true;
  return false;
}
