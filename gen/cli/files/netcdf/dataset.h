// A NetCDF file that is open for reading. Only its root group is read. The functions are grouped by the file that
// defines them.
#ifndef TENDRIL_DATASET_H
#define TENDRIL_DATASET_H

#include "base/diag.h"

#include <netcdf.h>

// What a file's dimension stands for. The first three match enum axis, and ROLE_DIMENSION is a dimension of the script.
enum role { ROLE_X, ROLE_Y, ROLE_Z, ROLE_TIME, ROLE_UNKNOWN, ROLE_DIMENSION };

// What a variable's units measure. A NUMBER has no units, or units such as "1". UNREADABLE units are unknown to
// UDUNITS.
enum quantity { NUMBER, UNREADABLE, ANGLE, LENGTH, PRESSURE, DURATION, OTHER_QUANTITY };

struct file_dimension {
  const char *name;
  int id;
  long long length;
  bool is_unlimited;

  // `tendril run` works out these members.
  enum role role;
  const struct dimension *counterpart; // with ROLE_DIMENSION: the script's dimension
  bool is_bound;                       // some input has it as an axis
  const struct variable *coordinate;   // the variable that gives its positions, or NULL
  double *values;                      // the coordinate's values, with longitudes unwrapped
  int order;                           // 1 if the values increase, -1 if they decrease, and otherwise 0
  int sense;          // 1 if greater values are further east, north or up; -1 for the reverse; 0 if that is not known
  bool is_certain;    // the sense comes from more than a name
  int direction;      // 1 if it is stored toward east, north or the top; -1 if the other way; 0 until that is known
  long long repeated; // how many points at its end repeat those at its start

  // These members describe it in the output file, which may keep only a range of its points.
  long long start, kept;
  bool is_taken, is_defined; // an output has it, so the range is final; and output_id is set
  int output_id;
};

struct variable {
  const struct dataset *dataset;
  const char *name, *units;
  int id, type, rank, attribute_count;
  struct file_dimension **dimensions; // the last is fastest
  enum quantity quantity;
  double factor;      // converts its values to degrees, metres, pascals or seconds; 1 for other quantities
  bool is_coordinate; // it is named after its dimension, or listed in a `coordinates` attribute
};

struct dataset {
  struct context *context;
  const char *path;
  bool is_open;
  int id;
  struct file_dimension *dimensions, *dimensions_end;
  struct variable *variables, *variables_end;
  struct variable global; // holds the file's own attributes
};

struct attribute {
  int type;         // NC_NAT if there is no such attribute
  const char *text; // "" unless it is text
  double *numbers;
  size_t count; // the length of `numbers`
};

static inline bool is_numeric_type(int type) { return type >= NC_BYTE && type < NC_STRING && type != NC_CHAR; }

// The bytes of one value, for the types from NC_BYTE to NC_STRING.
static inline int type_size(int type) {
  return (const int[]){0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8, (int)sizeof(char *)}[type];
}

// dataset_header.c: refuses anything but an ordinary file, and a classic NetCDF file that is truncated.
bool check_netcdf_header(struct context *context, const char *path);

// units.c: gives each variable its quantity and factor.
bool read_units(struct dataset *dataset);

// Refuses a variable whose units are not a length. A variable without units is accepted as it is.
bool check_length(const struct variable *variable, const char *use, const char *fix);

// dataset.c

bool open_dataset(struct context *context, const char *path, struct dataset *dataset);

// Both return NULL if nothing has that name.
struct file_dimension *find_dimension(const struct dataset *dataset, const char *name);
const struct variable *find_variable(const struct dataset *dataset, const char *name);

struct attribute find_attribute(const struct variable *variable, const char *name);
const char *attribute_text(const struct variable *variable, const char *name);
// The texts of that attribute in the file itself and in every variable, joined by spaces.
const char *all_attribute_text(const struct dataset *dataset, const char *name);
bool has_dimension(const struct variable *variable, const struct file_dimension *dimension);
const char *variable_text(const struct variable *variable); // such as "q(time = 2, lev = 30)"

// dataset_values.c: values come unpacked, with NaN for the missing ones.

bool read_values(const struct variable *variable, const size_t *start, const size_t *count, double *values);

// The values along one dimension, at index 0 of the others. Returns NULL after an error.
double *read_line(const struct variable *variable, const struct file_dimension *along);

// conventions.c: what CF's attributes, or else customary names, say.

enum role role_of_dimension(const struct dataset *dataset, const struct file_dimension *dimension);

enum role role_of_variable(const struct variable *variable);
bool is_longitude(const struct variable *coordinate); // for a coordinate along x

// The variable that gives the positions along a dimension whose role is known, or NULL.
const struct variable *coordinate_of(const struct dataset *dataset, const struct file_dimension *dimension);

// Each returns 1 if greater values are higher, -1 if they are lower, and 0 if its source does not say.
int positive_of(const struct variable *variable);    // from the attribute `positive`
int standard_sense(const struct variable *variable); // from the attribute `standard_name`
int stated_sense(const struct variable *variable);   // from units of pressure, or else from those two attributes
int named_sense(const char *name);

#endif
