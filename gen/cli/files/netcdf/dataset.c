// Opens a NetCDF file, and lists its dimensions and variables. The static functions return libnetcdf's status.
#include "cli/files/netcdf/dataset.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

struct file_dimension *find_dimension(const struct dataset *dataset, const char *name) {
  for (struct file_dimension *dimension = dataset->dimensions; dimension < dataset->dimensions_end; dimension++)
    if (equal(dimension->name, name))
      return dimension;
  return NULL;
}

const struct variable *find_variable(const struct dataset *dataset, const char *name) {
  for (const struct variable *variable = dataset->variables; variable < dataset->variables_end; variable++)
    if (equal(variable->name, name))
      return variable;
  return NULL;
}

// A text attribute loses the spaces that Fortran pads it with.
struct attribute find_attribute(const struct variable *variable, const char *name) {
  struct text text = {.arena = &variable->dataset->context->arena};
  struct attribute attribute = {NC_NAT, .text = ""};
  const int file = variable->dataset->id;
  size_t length = 0;
  if (nc_inq_att(file, variable->id, name, &attribute.type, &length) || attribute.type > NC_STRING)
    return attribute;
  void *values = NEW(text.arena, double, length + 1);
  if (is_numeric_type(attribute.type)) {
    attribute.count = nc_get_att_double(file, variable->id, name, attribute.numbers = values) ? 0 : length;
  } else if (attribute.type == NC_CHAR && !nc_get_att_text(file, variable->id, name, values)) {
    text_add(&text, values);
  } else if (attribute.type == NC_STRING && !nc_get_att_string(file, variable->id, name, values)) {
    for (char **string = values; string < (char **)values + length; string++)
      text_add_item(&text, " ", *string ? *string : "");
    nc_free_string(length, values);
  }
  while (text.length > 0 && text.bytes[text.length - 1] == ' ')
    text.bytes[--text.length] = '\0';
  attribute.text = text_string(&text) + strspn(text_string(&text), " ");
  return attribute;
}

const char *attribute_text(const struct variable *variable, const char *name) {
  return find_attribute(variable, name).text;
}

const char *all_attribute_text(const struct dataset *dataset, const char *name) {
  struct text text = {.arena = &dataset->context->arena};
  text_add(&text, attribute_text(&dataset->global, name));
  for (const struct variable *variable = dataset->variables; variable < dataset->variables_end; variable++)
    text_add_item(&text, " ", attribute_text(variable, name));
  return text_string(&text);
}

bool has_dimension(const struct variable *variable, const struct file_dimension *dimension) {
  for (int n = 0; n < variable->rank; n++)
    if (variable->dimensions[n] == dimension)
      return true;
  return false;
}

const char *variable_text(const struct variable *variable) {
  struct text text = {.arena = &variable->dataset->context->arena};
  for (int n = 0; n < variable->rank; n++)
    text_printf(&text, "%s%s = %lld", n ? ", " : "", variable->dimensions[n]->name, variable->dimensions[n]->length);
  return arena_printf(text.arena, "%s(%s)", variable->name, text_string(&text));
}

static int load_dimensions(struct dataset *dataset) {
  struct arena *arena = &dataset->context->arena;
  int count = 0, unlimited_count = 0, status = nc_inq_dimids(dataset->id, &count, NULL, false);
  int *ids = NEW(arena, int, count + 1), *unlimited = NEW(arena, int, count + 1);
  status = status ? status : nc_inq_dimids(dataset->id, &count, ids, false);
  status = status ? status : nc_inq_unlimdims(dataset->id, &unlimited_count, unlimited);
  dataset->dimensions = dataset->dimensions_end = NEW(arena, struct file_dimension, count);
  for (int n = 0; n < count && !status; n++) {
    char name[NC_MAX_NAME + 1] = "";
    size_t length = 0;
    status = nc_inq_dim(dataset->id, ids[n], name, &length);
    struct file_dimension *dimension = dataset->dimensions_end++;
    *dimension =
        (struct file_dimension){arena_printf(arena, "%s", name), ids[n], (long long)length, .role = ROLE_UNKNOWN};
    dimension->kept = dimension->length;
    for (int u = 0; u < unlimited_count; u++)
      dimension->is_unlimited |= unlimited[u] == ids[n];
  }
  return status;
}

static int load_variable(const struct dataset *dataset, int id, struct variable *variable) {
  struct arena *arena = &dataset->context->arena;
  char name[NC_MAX_NAME + 1] = "";
  int ids[NC_MAX_VAR_DIMS];
  *variable = (struct variable){dataset, .id = id};
  int status = nc_inq_var(dataset->id, id, name, &variable->type, &variable->rank, ids, &variable->attribute_count);
  variable->name = arena_printf(arena, "%s", name);
  variable->units = attribute_text(variable, "units");
  variable->dimensions = NEW(arena, struct file_dimension *, variable->rank);
  for (int n = 0; n < variable->rank && !status; n++) {
    for (struct file_dimension *dimension = dataset->dimensions; dimension < dataset->dimensions_end; dimension++)
      variable->dimensions[n] = dimension->id == ids[n] ? dimension : variable->dimensions[n];
    status = variable->dimensions[n] ? NC_NOERR : NC_EBADDIM;
  }
  return status;
}

static int load_contents(struct dataset *dataset) {
  int count = 0, status = nc_inq(dataset->id, NULL, &count, &dataset->global.attribute_count, NULL);
  status = status ? status : load_dimensions(dataset);
  dataset->variables = dataset->variables_end = NEW(&dataset->context->arena, struct variable, count);
  for (int id = 0; id < count && !status; id++)
    status = load_variable(dataset, id, dataset->variables_end++);
  const char *listed = all_attribute_text(dataset, "coordinates");
  for (struct variable *variable = dataset->variables; variable < dataset->variables_end && !status; variable++)
    variable->is_coordinate = (variable->rank > 0 && equal(variable->dimensions[0]->name, variable->name)) ||
                              has_word(listed, variable->name);
  return status;
}

// libnetcdf is given the real path, so that it cannot mistake the path for a URL.
bool open_dataset(struct context *context, const char *path, struct dataset *dataset) {
  *dataset = (struct dataset){context, path, .global = {dataset, .id = NC_GLOBAL}};
  char real[PATH_MAX];
  if (!realpath(path, real))
    return report_failure(context, "cannot read %s: %s", path, strerror(errno));
  if (!check_netcdf_header(context, path))
    return false;
  int status = nc_open(real, NC_NOWRITE, &dataset->id);
  dataset->is_open = !status;
  status = status ? status : load_contents(dataset);
  if (status == NC_ENOTNC || status == EINVAL)
    return report_error(context, NULL, "give --in a NetCDF file, or a folder of .npy files", "%s is not a NetCDF file",
                        path);
  return status ? report_error(context, NULL, "close it where it is being written, or copy or write it again",
                               "%s is truncated, damaged or open for writing: %s", path, nc_strerror(status))
                : read_units(dataset);
}
