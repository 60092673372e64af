// Finds which way each dimension is stored, such as top-down or bottom-up. Its coordinate or z_f says so, and a
// dimension with neither follows the other dimensions of its axis. Any doubt is an error, unless it cannot change the
// output.
#include "cli/files/netcdf/input.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define LEVELS_FIX "add --levels top-down or --levels bottom-up"
#define DOUBT_FIX LEVELS_FIX "; a kernel with the option levels = \"top_down\" takes such levels as top-down"

// The dimensions that the inputs have along one axis, and the dimensions that may be their centers or faces.
struct family {
  LIST(struct file_dimension *) members;
  struct file_dimension *heights; // the dimension of z_f, which is then the first member; or NULL
};

static int order_of(const double *values, long long count) {
  const int order = count < 2 ? 0 : (values[1] > values[0]) - (values[1] < values[0]);
  for (long long n = 1; n < count; n++)
    if (!((values[n] - values[n - 1]) * order > 0))
      return 0;
  return order;
}

// Whether a coordinate only numbers its points, as 0, 1, 2, ... or 1, 2, 3, ..., with no units of length or pressure.
static bool only_counts(const struct file_dimension *dimension) {
  for (long long n = 0; n < dimension->length; n++)
    if (dimension->values[n] != (double)n + (dimension->values[0] == 1))
      return false;
  return dimension->coordinate->quantity != LENGTH && dimension->coordinate->quantity != PRESSURE;
}

static const char *direction_text(enum role role, int direction) {
  return role == ROLE_Z ? (direction > 0 ? "bottom-up" : "top-down") : direction > 0 ? "increasing" : "decreasing";
}

// Returns 1 if greater values are higher, -1 if they are lower, and 0 if that is unknown. It does not believe values
// that contradict their labels: level numbers that are called heights, a sigma that is positive up, or depths that fall
// below zero.
static int vertical_sense(const struct job *job, struct file_dimension *levels) {
  const struct variable *variable = levels->coordinate;
  const double first = levels->values[0], last = levels->values[levels->length - 1];
  const int positive = positive_of(variable), standard = standard_sense(variable), stated = stated_sense(variable);
  const bool is_z_f = variable == job->netcdf->heights, counts = !is_z_f && only_counts(levels);
  const bool is_plain = !is_z_f && variable->quantity != LENGTH && variable->quantity != PRESSURE;
  if (counts ? !positive && standard >= 0 : is_plain && positive > 0 && standard < 0 && first > 0 && last > 0)
    return 0;
  const bool says_depth = first >= 0 && last >= 0 && !strncasecmp(attribute_text(variable, "long_name"), "depth", 5);
  const bool names_order = starts_with(variable->name, "bottom_top") && levels->order < 0;
  const int sense = stated ? stated : says_depth && levels->order ? -1 : names_order ? 0 : named_sense(variable->name);
  levels->is_certain = stated;
  if (sense >= 0 || !levels->order || first > 0 || last > 0)
    return sense ? sense : is_z_f;
  if (levels->order > 0 && stated && !job->invocation->level_direction && (levels->is_bound || is_z_f))
    report_warning(job->context, NULL, LEVELS_FIX, "%s: '%s' is positive down, but negative; it is taken as top-down",
                   job->netcdf->dataset.path, variable->name);
  return levels->order > 0 && stated ? -1 : 0;
}

static bool read_coordinate(const struct job *job, struct file_dimension *dimension,
                            const struct variable *coordinate) {
  if (!coordinate || dimension->length == 0)
    return true;
  double *values = dimension->values = read_line(dimension->coordinate = coordinate, dimension);
  if (!values)
    return false;
  if (dimension->role == ROLE_X && is_longitude(coordinate) && !order_of(values, dimension->length))
    for (long long n = 1; n < dimension->length; n++)
      values[n] = values[n - 1] + remainder(values[n] - values[n - 1], 360 / fabs(coordinate->factor));
  dimension->order = order_of(values, dimension->length);
  dimension->is_certain = dimension->role != ROLE_Z;
  dimension->sense = dimension->role == ROLE_Z ? vertical_sense(job, dimension) : coordinate->factor < 0 ? -1 : 1;
  dimension->direction = dimension->sense * dimension->order;
  return true;
}

static bool report_conflict(const struct job *job, const struct file_dimension *a, const struct file_dimension *b) {
  const char *name = a->coordinate->name;
  return report_error(job->context, NULL,
                      a->role != ROLE_Z ? "store them in the same order"
                      : a->coordinate != job->netcdf->heights
                          ? LEVELS_FIX
                          : arena_printf(&job->context->arena,
                                         "give '%s' the attribute positive = \"up\" or \"down\"; or " LEVELS_FIX, name),
                      "%s: the order along %c is ambiguous: '%s' is %s, but '%s' is %s", job->netcdf->dataset.path,
                      axis_letter((enum axis)a->role), name, direction_text(a->role, a->direction), b->coordinate->name,
                      direction_text(a->role, b->direction));
}

// Collects the family of an axis, and reads its coordinates. z_f, and the variable that --var z_c names, take the place
// of a dimension's own coordinate.
static bool gather(const struct job *job, enum axis axis, struct family *family) {
  const struct netcdf_input *input = job->netcdf;
  for (struct file_dimension *member = input->dataset.dimensions; member < input->dataset.dimensions_end; member++) {
    if (member->role != (enum role)axis)
      continue;
    const struct variable *z_f = axis == AXIS_Z && !family->heights ? input->heights : NULL;
    const bool has_z_f = z_f && is_numeric_type(z_f->type) && has_dimension(z_f, member);
    const bool has_z_c = axis == AXIS_Z && input->centers && has_dimension(input->centers, member);
    bool is_near = has_z_f && job->kernel->graph.has_halo[axis];
    for (const struct binding *binding = input->bindings; binding; binding = binding->next)
      is_near |= binding->along[axis] && llabs(binding->along[axis]->length - member->length) <= 1;
    const struct variable *coordinate = has_z_c ? input->centers : coordinate_of(&input->dataset, member);
    if (!is_near)
      continue;
    if (!read_coordinate(job, member, coordinate))
      return false;
    const struct file_dimension own = *member;
    PUSH(&job->context->arena, &family->members, member);
    if (!has_z_f || has_z_c)
      continue;
    family->members.items[family->members.count - 1] = family->members.items[0];
    family->members.items[0] = family->heights = member;
    if (!read_coordinate(job, member, z_f))
      return false;
    if (own.is_bound && own.direction * member->direction < 0 && !job->invocation->level_direction)
      return report_conflict(job, member, &own);
  }
  return true;
}

// If a coordinate's values lie between those of z_f, in either order, then it measures the same thing, and takes the
// same sense.
static void compare_with_heights(struct file_dimension *heights, struct file_dimension *levels) {
  struct file_dimension trial = *levels;
  trial.sense = heights->sense;
  trial.direction = trial.sense * trial.order;
  if (faces_between(&trial, heights) != FACES_ALL ||
      (levels->sense ? levels->sense != trial.sense && (levels->is_certain || levels->sense < 0) : only_counts(levels)))
    return;
  *levels = trial;
  levels->is_certain = heights->is_certain = true;
}

// The direction that a variable other than the coordinate suggests, judging by its first column. A field suggests
// nothing unless it is a height, or a pressure that reaches at least 200 hPa.
static int suggested_direction(const struct variable *variable, const struct file_dimension *levels, bool is_field) {
  const bool can_say = !is_field || variable->quantity == PRESSURE || variable->quantity == LENGTH;
  if (!can_say || !has_dimension(variable, levels) || !is_numeric_type(variable->type) || levels->length < 2)
    return 0;
  const int sense = stated_sense(variable) ? stated_sense(variable) : named_sense(variable->name);
  const double *values = sense ? read_line(variable, levels) : NULL;
  const double end = values ? values[levels->length - 1] : 0;
  if (!values || (is_field && sense < 0 && fmin(values[0], end) < 0) ||
      (is_field && variable->quantity == PRESSURE && fmax(values[0], end) * variable->factor < 2e4))
    return 0;
  return sense * order_of(values, levels->length);
}

// Chooses a direction for levels whose coordinate gives none, from what other variables suggest. With no evidence at
// all, the levels go as the kernel's do, as in .npy files. Returns 0 after an error.
static int assume_direction(const struct job *job, const struct file_dimension *levels) {
  const struct dataset *dataset = &job->netcdf->dataset;
  // levels called "height" are often numbered from the top.
  const int named = starts_with(levels->name, "height") ? 0 : named_sense(levels->name);
  bool is_doubtful = levels->values ? named <= 0 || !only_counts(levels) : named < 0;
  const char *up = NULL, *down = NULL;
  for (const struct variable *other = dataset->variables; other < dataset->variables_end; other++) {
    bool is_input = false;
    for (const struct binding *binding = job->netcdf->bindings; binding; binding = binding->next)
      is_input |= binding->variable == other;
    const bool is_field = is_input || other->rank > 1;
    const int direction = is_input || !is_field || !named ? suggested_direction(other, levels, is_field) : 0;
    is_doubtful |= direction < 0 && !is_field;
    up = direction > 0 ? other->name : up;
    down = direction < 0 ? other->name : down;
  }
  const bool is_top_down = job->kernel->options.is_top_down;
  if (is_top_down && !up)
    return -1;
  if (is_doubtful || is_top_down)
    return report_error(job->context, NULL, is_top_down ? LEVELS_FIX : DOUBT_FIX,
                        "%s: it is ambiguous whether the levels of '%s' are stored top-down or bottom-up",
                        dataset->path, levels->name);
  const int direction = down && !up ? -1 : 1;
  const char *witness = up ? up : down;
  if (!named || down)
    report_warning(job->context, NULL, DOUBT_FIX, "%s: no coordinate says which way '%s' goes; it is taken as %s%s",
                   dataset->path, levels->name, direction_text(ROLE_Z, direction),
                   witness ? arena_printf(&job->context->arena, ", as '%s' suggests", witness) : "");
  return job->context->errors ? 0 : direction;
}

// Returns the direction for the dimensions that have none of their own, or 0 after an error. Two dimensions may go
// opposite ways only if every one is certain of its direction.
static int weigh_coordinates(const struct job *job, enum axis axis, const struct family *family) {
  const struct file_dimension *used = NULL, *unused = NULL, *contrary = NULL;
  bool all_certain = true;
  for (int n = 0; n < family->members.count; n++) {
    const struct file_dimension *member = family->members.items[n];
    if (member->is_bound && member->values && member->length > 1 && !member->order && is_directed(job->kernel, axis))
      return report_error(job->context, NULL, "sort the file along it, and leave no value of it missing",
                          "%s: '%s' must increase or decrease along the dimension '%s'", job->netcdf->dataset.path,
                          member->coordinate->name, member->name);
    if (!member->is_bound && member != family->heights) {
      bool is_staggered = false;
      for (int m = 0; m < family->members.count; m++)
        is_staggered |= family->members.items[m]->is_bound && family->members.items[m]->length != member->length;
      unused = !unused && is_staggered && member->direction ? member : unused;
      continue;
    }
    used = !used && member->direction ? member : used;
    contrary = used && member->direction == -used->direction ? member : contrary;
    all_certain &= member->is_certain && member->direction;
  }
  if (used || unused)
    return contrary && !all_certain ? report_conflict(job, used, contrary) : (used ? used : unused)->direction;
  const int usual = axis == AXIS_Z && job->kernel->options.is_top_down ? -1 : 1;
  int direction = usual;
  const bool matters = axis == AXIS_Z && (is_directed(job->kernel, axis) || !job->invocation->writes_netcdf);
  for (int n = 0; matters && direction == usual && n < family->members.count; n++)
    if (family->members.items[n]->is_bound && family->members.items[n]->length > 1)
      direction = assume_direction(job, family->members.items[n]);
  return direction;
}

// --levels sets the direction of every dimension along z. The exception is a dimension that only z_f has, if z_f itself
// says which way is up.
static bool obey_levels(const struct job *job, const struct family *family) {
  const int direction = job->invocation->level_direction;
  struct file_dimension *heights = family->heights;
  bool is_read = false, is_shared = false;
  for (const struct binding *binding = job->netcdf->bindings; binding && heights; binding = binding->next) {
    is_read |= binding->variable == heights->coordinate;
    is_shared |= binding->variable != heights->coordinate && binding->along[AXIS_Z] == heights;
  }
  const bool differs = is_read && heights->direction == -direction;
  if (differs && (is_shared || !heights->is_certain))
    return report_error(
        job->context, NULL, "give it the attribute positive = \"down\" if it holds depths, or \"up\" if heights",
        "%s: --levels says %s, but '%s' is %s", job->netcdf->dataset.path, direction_text(ROLE_Z, direction),
        heights->coordinate->name, direction_text(ROLE_Z, -direction));
  for (int n = differs; n < family->members.count; n++)
    family->members.items[n]->direction = direction;
  return true;
}

bool find_direction(struct job *job, enum axis axis) {
  struct family family = {0};
  if (!gather(job, axis, &family))
    return false;
  for (int n = 1; family.heights && n < family.members.count; n++)
    compare_with_heights(family.heights, family.members.items[n]);
  const int flag = axis == AXIS_Z ? job->invocation->level_direction : 0;
  const int direction = flag ? flag * obey_levels(job, &family) : weigh_coordinates(job, axis, &family);
  for (int n = 0; n < family.members.count; n++) {
    struct file_dimension *member = family.members.items[n];
    member->direction = member->direction && (member->is_bound || member->is_certain) ? member->direction : direction;
    member->sense = member->order ? member->direction * member->order : member->sense < 0 ? -1 : 1;
  }
  return (job->netcdf->direction[axis] = direction);
}
