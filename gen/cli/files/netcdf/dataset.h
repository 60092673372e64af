// A NetCDF file that is open for reading, by the file that defines each part. Only its root group is seen.
#ifndef TENDRIL_DATASET_H
#define TENDRIL_DATASET_H

#include "base/diag.h"

#include <netcdf.h>

// The first three are those of enum axis. The last is that of a dimension of the script.
enum role { ROLE_X, ROLE_Y, ROLE_Z, ROLE_TIME, ROLE_UNKNOWN, ROLE_DIMENSION };

// A plain number has no units, or ones such as "1".
enum quantity { NUMBER, UNREADABLE, ANGLE, LENGTH, PRESSURE, DURATION, OTHER_QUANTITY };

struct file_dimension {
  const char *name;
  int id;
  long long length;
  bool is_unlimited;

  // What tendril run finds out.
  enum role role;
  const struct dimension *counterpart; // in the script, with ROLE_DIMENSION
  bool is_bound;                       // an input has it as an axis
  const struct variable *coordinate;   // or NULL
  double *values;                      // of that, with longitudes unwrapped
  int order;                           // 1 if they increase, -1 if they decrease, and else 0
  int sense;          // 1 if greater values are further east, north or up; -1 for the reverse; 0 if that is not known
  bool is_certain;    // the sense comes from more than a name
  int direction;      // 1 if it is stored toward east, north or the top; -1 if the other way; 0 until that is known
  long long repeated; // how many points at its end repeat those at its start

  // In the output file, which may have only a stretch of it.
  long long start, kept;
  bool is_taken, is_defined; // an output has it, so its stretch is final; output_id is set
  int output_id;
};

struct variable {
  const struct dataset *dataset;
  const char *name, *units;
  int id, type, rank, attribute_count;
  struct file_dimension **dimensions; // the last is fastest
  enum quantity quantity;
  double factor;      // takes its values to degrees, metres, pascals or seconds; 1 for other quantities
  bool is_coordinate; // of a dimension, or by some `coordinates` attribute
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
  size_t count; // of numbers
};

static inline bool is_numeric_type(int type) { return type >= NC_BYTE && type < NC_STRING && type != NC_CHAR; }

// The bytes of one value, for the types from NC_BYTE to NC_STRING.
static inline int type_size(int type) {
  return (const int[]){0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8, (int)sizeof(char *)}[type];
}

// dataset_header.c: refuses what is not an ordinary file, and a classic one that is cut short.
bool check_netcdf_header(struct context *context, const char *path);

// units.c: gives each variable its quantity and factor.
bool read_units(struct dataset *dataset);

// Refuses a variable whose units are not those of a length. A plain number is taken as it is.
bool check_length(const struct variable *variable, const char *use, const char *fix);

// dataset.c

bool open_dataset(struct context *context, const char *path, struct dataset *dataset);

// Both give NULL if there is none of that name.
struct file_dimension *find_dimension(const struct dataset *dataset, const char *name);
const struct variable *find_variable(const struct dataset *dataset, const char *name);

struct attribute find_attribute(const struct variable *variable, const char *name);
const char *attribute_text(const struct variable *variable, const char *name);
const char *all_attribute_text(const struct dataset *dataset,
                               const char *name); // of every variable, as a list of words
bool has_dimension(const struct variable *variable, const struct file_dimension *dimension);
const char *variable_text(const struct variable *variable); // such as "q(time = 2, lev = 30)"

// dataset_values.c: values come unpacked, with NaN for the missing ones.

bool read_values(const struct variable *variable, const size_t *start, const size_t *count, double *values);

// The values along one dimension, at the start of the others; or NULL after an error.
double *read_line(const struct variable *variable, const struct file_dimension *along);

// conventions.c: what CF's attributes, or else customary names, say.

enum role role_of_dimension(const struct dataset *dataset, const struct file_dimension *dimension);

enum role role_of_variable(const struct variable *variable);
bool is_longitude(const struct variable *coordinate); // of one along x

// The variable that gives the places along a dimension whose role is known, or NULL.
const struct variable *coordinate_of(const struct dataset *dataset, const struct file_dimension *dimension);

// 1 if greater values are higher, -1 if they are lower, and 0 if that is not said.
int positive_of(const struct variable *variable);    // by the attribute of that name
int standard_sense(const struct variable *variable); // by its standard_name
int stated_sense(const struct variable *variable);   // by its units, or else by those
int named_sense(const char *name);

#endif
