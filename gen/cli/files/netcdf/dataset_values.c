// Reads a variable's values, and decodes them as xarray does: missing values, then _Unsigned, then packing.
#include "cli/files/netcdf/dataset.h"

#include <math.h>

// The values that libnetcdf leaves where nothing was written. By convention, bytes have no such value.
static const double default_fills[] = {[NC_BYTE] = NAN,
                                       [NC_SHORT] = NC_FILL_SHORT,
                                       [NC_INT] = NC_FILL_INT,
                                       [NC_INT64] = (double)NC_FILL_INT64,
                                       [NC_UBYTE] = NAN,
                                       [NC_USHORT] = NC_FILL_USHORT,
                                       [NC_UINT] = NC_FILL_UINT,
                                       [NC_UINT64] = (double)NC_FILL_UINT64,
                                       [NC_FLOAT] = NC_FILL_FLOAT,
                                       [NC_DOUBLE] = NC_FILL_DOUBLE};

// Replaces the value `missing` with `instead`, and returns how often it did. An attribute may have another type than
// its variable, such as a double for floats.
static size_t mask(const struct variable *variable, double missing, double instead, double *values, size_t count) {
  size_t found = 0;
  missing = variable->type == NC_FLOAT ? (float)missing : missing;
  for (size_t at = 0; at < count; at++) {
    found += values[at] == missing;
    values[at] = values[at] == missing ? instead : values[at];
  }
  return found;
}

// Classic files have only signed integers. The attribute _Unsigned says that their bits are to be read with the other
// signedness.
static void apply_sign(const struct variable *variable, const char *is_unsigned, double *values, size_t count) {
  const double period = ldexp(1, 8 * type_size(variable->type));
  const bool adds = has_word("true True", is_unsigned), subtracts = has_word("false False", is_unsigned);
  for (size_t at = 0; *is_unsigned && at < count; at++)
    values[at] += adds && values[at] < 0 ? period : subtracts && values[at] >= period / 2 ? -period : 0;
}

// Applies scale_factor and add_offset. It works in single precision if those attributes are single, unless that would
// lose digits of a 32-bit integer.
static void unpack(int type, struct attribute scale, struct attribute offset, double *values, size_t count) {
  const bool is_wide = type == NC_INT || type == NC_UINT;
  const bool single = scale.type == NC_FLOAT && (!offset.type || (offset.type == NC_FLOAT && !is_wide));
  for (size_t at = 0; scale.count && at < count; at++)
    values[at] = single ? (float)values[at] * (float)scale.numbers[0] : values[at] * scale.numbers[0];
  for (size_t at = 0; offset.count && at < count; at++)
    values[at] = single ? (float)values[at] + (float)offset.numbers[0] : values[at] + offset.numbers[0];
}

static bool decode(const struct variable *variable, double *values, size_t count) {
  enum { FILL, MISSING, SCALE, OFFSET };
  const char *const names[] = {"_FillValue", "missing_value", "scale_factor", "add_offset"};
  const struct dataset *dataset = variable->dataset;
  const bool is_integer = variable->type != NC_FLOAT && variable->type != NC_DOUBLE;
  const char *is_unsigned = is_integer ? attribute_text(variable, "_Unsigned") : "";
  struct attribute found[COUNT_OF(names)];
  apply_sign(variable, is_unsigned, values, count);
  for (int n = 0; n < COUNT_OF(names); n++) {
    found[n] = find_attribute(variable, names[n]);
    if (n < SCALE ? *found[n].text : found[n].type && (found[n].count != 1 || !isfinite(found[n].numbers[0])))
      return report_failure(dataset->context, "%s: the attribute %s of '%s' must be a number", dataset->path, names[n],
                            variable->name);
    for (size_t at = 0; n < SCALE && at < found[n].count; at++) {
      apply_sign(variable, is_unsigned, &found[n].numbers[at], 1);
      mask(variable, found[n].numbers[at], NAN, values, count);
    }
  }
  // Packing may use every integer, so in a packed variable the default fill is more likely to be a real value.
  const bool is_packed = is_integer && (found[SCALE].type || found[OFFSET].type);
  const double fill = default_fills[variable->type];
  if (!found[FILL].type && !*is_unsigned && mask(variable, fill, is_packed ? fill : NAN, values, count) && is_packed)
    report_warning(dataset->context, NULL, "if it marks missing points, make it the variable's _FillValue",
                   "%s: the packed variable '%s' holds NetCDF's default fill, %.0f, which is read as a value",
                   dataset->path, variable->name, fill);
  unpack(variable->type, found[SCALE], found[OFFSET], values, count);
  return true;
}

bool read_values(const struct variable *variable, const size_t *start, const size_t *count, double *values) {
  const struct dataset *dataset = variable->dataset;
  if (!is_numeric_type(variable->type))
    return report_failure(dataset->context, "%s: the variable '%s' does not hold numbers", dataset->path,
                          variable->name);
  size_t size = 1;
  for (int n = 0; n < variable->rank; n++)
    size *= count[n];
  const int status = size ? nc_get_vara_double(dataset->id, variable->id, start, count, values) : NC_NOERR;
  return status ? report_failure(dataset->context, "%s: cannot read the variable '%s': %s", dataset->path,
                                 variable->name, nc_strerror(status))
                : decode(variable, values, size);
}

double *read_line(const struct variable *variable, const struct file_dimension *along) {
  size_t start[NC_MAX_VAR_DIMS] = {0}, count[NC_MAX_VAR_DIMS] = {0};
  bool is_found = false;
  for (int n = 0; n < variable->rank; n++) {
    const bool is_along = !is_found && variable->dimensions[n] == along;
    count[n] = is_along ? (size_t)along->length : variable->dimensions[n]->length > 0;
    is_found |= is_along;
  }
  double *values = NEW(&variable->dataset->context->arena, double, along->length);
  return read_values(variable, start, count, values) ? values : NULL;
}
