// Finds which way each dimension is stored. Coordinates, and z_f, are clues; a dimension without one follows the others
// of its axis. Doubt is an error, unless it cannot change the output.
#include "netcdf/input.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

struct clue {
  struct dimension *dimension;
  const struct variable *variable; // NULL if the dimension has no coordinate
  double *values;
  int sense;       // 1 if greater values are further east, north or up; -1 for the reverse; 0 if that is not known
  bool is_certain; // the sense comes from more than a name
  bool is_used;    // an input has the dimension, or this is z_f
};

struct clues {
  struct clue *items;
  int count, capacity;
};

static const char LEVELS_FIX[] = "add --levels top-down or --levels bottom-up";

int order_of(const double *values, long long count) {
  const int order = count < 2 ? 0 : (values[1] > values[0]) - (values[1] < values[0]);
  for (long long n = 1; n < count; n++)
    if (!((values[n] - values[n - 1]) * order > 0))
      return 0;
  return order;
}

bool lie_between(const double *centers, const double *faces, long long count) {
  for (long long n = 0; n < count; n++)
    if (!((centers[n] - faces[n]) * (faces[n + 1] - centers[n]) > 0))
      return false;
  return true;
}

static int order_of_clue(const struct clue *clue) {
  return clue->values ? order_of(clue->values, clue->dimension->length) : 0;
}

static int direction_of(const struct clue *clue) { return clue->sense * order_of_clue(clue); }

// 0, 1, 2, ... or 1, 2, 3, ...
static bool only_counts(const struct clue *clue) {
  for (long long n = 0; n < clue->dimension->length; n++)
    if (clue->values[n] != (double)n + (clue->values[0] == 1))
      return false;
  return true;
}

// What a variable's name suggests. WRF's levels go up by name, while its usual coordinate for them falls.
static int suggested_sense(const struct clue *clue) {
  const long long length = clue->dimension->length;
  if (length > 1 && clue->values[0] >= 0 && clue->values[length - 1] >= 0 &&
      !strncasecmp(attribute_text(clue->variable, "long_name"), "depth", strlen("depth")))
    return -1;
  return starts_with(clue->variable->name, "bottom_top") && order_of_clue(clue) < 0 ? 0
                                                                                    : named_sense(clue->variable->name);
}

// Some ocean models call their heights, which are below zero, depths. Only an attribute on increasing ones is believed.
static void doubt_depths(const struct job *job, struct clue *clue) {
  const long long length = clue->dimension->length;
  if (clue->sense >= 0 || length < 2 || clue->values[0] > 0 || clue->values[length - 1] > 0)
    return;
  if (order_of_clue(clue) < 0 || !clue->is_certain)
    clue->sense = 0;
  else if (!job->invocation->level_direction && clue->is_used)
    report_warning(job->context, NULL, LEVELS_FIX, "%s: '%s' is positive down, but negative; it is taken as top-down",
                   job->netcdf->dataset.path, clue->variable->name);
}

// ICON numbers its levels from the top, and gives the numbers the standard_name "height". GEOS-Chem says positive =
// "up" of the order of its levels, whose sigma falls. A depth that is positive up is credible if it is below zero.
static bool is_mislabelled(const struct clue *clue) {
  const struct variable *variable = clue->variable;
  const long long length = clue->dimension->length;
  if (length < 2 || is_pressure(variable) || is_in_metres(variable))
    return false;
  if (only_counts(clue))
    return !positive_of(variable) && standard_sense(variable) > 0;
  return positive_of(variable) > 0 && standard_sense(variable) < 0 && clue->values[0] > 0 &&
         clue->values[length - 1] > 0;
}

static void find_vertical_sense(const struct job *job, struct clue *clue) {
  if (clue->variable != job->netcdf->heights && is_mislabelled(clue))
    return;
  clue->is_certain = stated_sense(clue->variable) != 0;
  clue->sense = clue->is_certain ? stated_sense(clue->variable) : suggested_sense(clue);
  if (clue->variable == job->netcdf->heights)
    clue->sense = clue->sense ? clue->sense : 1;
  else if (!clue->is_certain && only_counts(clue) && !is_in_metres(clue->variable))
    clue->sense = 0;
  doubt_depths(job, clue);
}

static void unwrap_longitudes(struct clue *clue) {
  const bool is_degrees =
      starts_with(attribute_text(clue->variable, "units"), "degree") || starts_with(clue->variable->name, "lon");
  for (long long n = 1; is_degrees && n < clue->dimension->length; n++)
    clue->values[n] = clue->values[n - 1] + remainder(clue->values[n] - clue->values[n - 1], 360);
}

static bool add_clue(const struct job *job, struct clues *clues, struct clue clue) {
  if (clue.variable) {
    clue.values = read_line(&job->netcdf->dataset, clue.variable, clue.dimension);
    if (!clue.values)
      return false;
    if (clue.dimension->role == ROLE_Z)
      find_vertical_sense(job, &clue);
    else
      clue.sense = clue.is_certain = true;
    if (clue.dimension->role == ROLE_X && !order_of_clue(&clue))
      unwrap_longitudes(&clue);
  }
  PUSH(&job->context->arena, clues, clue);
  return true;
}

// Whether an input has a dimension along the axis that is this one, or with `staggered`, one point longer or shorter.
static bool is_bound(const struct job *job, const struct dimension *dimension, bool staggered) {
  for (struct binding *binding = first_binding(job->netcdf); binding; binding = next_binding(job->netcdf, binding)) {
    const struct dimension *along = binding->along[dimension->role];
    if (along && (staggered ? llabs(along->length - dimension->length) == 1 : along == dimension))
      return true;
  }
  return false;
}

// z_f comes first, if it can belong to the inputs' levels.
static bool list_clues(const struct job *job, enum axis axis, struct clues *clues) {
  const struct dataset *dataset = &job->netcdf->dataset;
  const struct variable *heights = axis == AXIS_Z ? job->netcdf->heights : NULL;
  for (int n = 0; heights && is_numeric_type(heights->type) && n < heights->rank && !clues->count; n++) {
    struct dimension *faces = heights->dimensions[n];
    if (faces->role == ROLE_Z &&
        (is_bound(job, faces, false) || is_bound(job, faces, true) || job->kernel->graph.has_halo[axis]) &&
        !add_clue(job, clues, (struct clue){faces, heights, .is_used = true}))
      return false;
  }
  for (int n = 0; n < dataset->dimension_count; n++) {
    struct dimension *dimension = &dataset->dimensions[n];
    if (dimension->role != (enum role)axis)
      continue;
    const struct clue clue = {dimension, coordinate_of(dataset, dimension), .is_used = is_bound(job, dimension, false)};
    if ((clue.is_used || is_bound(job, dimension, true)) && (!heights || clue.variable != heights) &&
        !add_clue(job, clues, clue))
      return false;
  }
  return true;
}

// A coordinate whose values lie between those of z_f, in either order, measures the same thing.
static void compare_with_heights(const struct job *job, struct clue *heights, struct clue *clue) {
  const long long count = clue->dimension->length;
  if (!direction_of(heights) || !order_of_clue(clue) || count + 1 != heights->dimension->length ||
      (clue->sense ? clue->sense != heights->sense && (clue->is_certain || clue->sense < 0) : only_counts(clue)))
    return;
  double *values = NEW(&job->context->arena, double, count);
  for (long long n = 0; n < count; n++)
    values[n] = clue->values[order_of_clue(clue) == order_of_clue(heights) ? n : count - 1 - n];
  if (lie_between(values, heights->values, count)) {
    clue->sense = heights->sense;
    clue->is_certain = heights->is_certain = true;
  }
}

static const char *direction_text(enum role role, int direction) {
  return role == ROLE_Z ? (direction > 0 ? "bottom-up" : "top-down") : direction > 0 ? "increasing" : "decreasing";
}

static bool report_conflict(const struct job *job, const struct clue *a, const struct clue *b) {
  const enum role role = a->dimension->role;
  return report_error(job->context, NULL,
                      role != ROLE_Z ? "store them in the same order"
                      : a->variable != job->netcdf->heights
                          ? LEVELS_FIX
                          : arena_printf(&job->context->arena,
                                         "give '%s' the attribute positive = \"up\" or \"down\"; or %s",
                                         a->variable->name, LEVELS_FIX),
                      "%s: the order along %c is ambiguous: '%s' is %s, but '%s' is %s", job->netcdf->dataset.path,
                      axis_letter((enum axis)role), a->variable->name, direction_text(role, direction_of(a)),
                      b->variable->name, direction_text(role, direction_of(b)));
}

// Dimensions may differ in direction only if each is certain of its own.
static bool check_agreement(const struct job *job, struct clues clues, const struct clue *first) {
  const struct clue *other = NULL;
  bool all_certain = true;
  for (const struct clue *clue = clues.items; clue < clues.items + clues.count; clue++) {
    const int direction = direction_of(clue);
    if (clue->is_used != first->is_used || !direction)
      continue;
    other = direction != direction_of(first) ? clue : other;
    all_certain &= clue->is_certain && clue->is_used && clue->dimension->direction != -direction;
    clue->dimension->direction = direction;
  }
  for (int n = 0; n < clues.count; n++)
    all_certain &= !clues.items[n].is_used || clues.items[n].dimension->direction;
  return !other || all_certain || report_conflict(job, first, other);
}

// Whether a variable that is neither a coordinate nor an input, such as NEMO's nav_lev, suggests top-down levels.
static bool has_top_down_hint(const struct job *job, const struct dimension *levels) {
  const struct dataset *dataset = &job->netcdf->dataset;
  for (const struct variable *other = dataset->variables; other < dataset->variables + dataset->variable_count;
       other++) {
    const int sense = stated_sense(other) ? stated_sense(other) : named_sense(other->name);
    bool is_hint = sense && is_line_along(other, levels);
    for (struct binding *binding = first_binding(job->netcdf); binding; binding = next_binding(job->netcdf, binding)) {
      is_hint &= binding->variable != other;
    }
    const double *values = is_hint ? read_line(dataset, other, levels) : NULL;
    if (values && sense * order_of(values, levels->length) < 0)
      return true;
  }
  return false;
}

// With no clue at all, levels are bottom-up, as in .npy files, if their name allows it. ICON's "height" does not.
static bool check_default(const struct job *job, const struct clue *clue) {
  const char *path = job->netcdf->dataset.path, *name = clue->dimension->name;
  const int named = starts_with(name, "height") ? 0 : named_sense(name);
  if ((clue->values ? named <= 0 || !only_counts(clue) : named < 0) || has_top_down_hint(job, clue->dimension))
    return report_error(job->context, NULL, LEVELS_FIX,
                        "%s: it is ambiguous whether the levels of '%s' are stored top-down or bottom-up", path, name);
  if (job->context->errors)
    return false;
  if (!named)
    report_warning(job->context, NULL, LEVELS_FIX, "%s: nothing says which way '%s' goes; it is taken as bottom-up",
                   path, name);
  return true;
}

// The direction that most dimensions of the axis have, or 0 after an error.
static int weigh_clues(const struct job *job, enum axis axis, struct clues clues) {
  const struct clue *first = NULL;
  for (const struct clue *clue = clues.items; clue < clues.items + clues.count; clue++) {
    if (clue->is_used && clue->values && clue->dimension->length > 1 && !order_of_clue(clue) &&
        is_bound(job, clue->dimension, false) && is_directed(job->kernel, axis))
      return report_error(job->context, NULL, "sort the file along it, and leave no value of it missing",
                          "%s: '%s' must increase or decrease along the dimension '%s'", job->netcdf->dataset.path,
                          clue->variable->name, clue->dimension->name);
    if (direction_of(clue) && (!first || (clue->is_used && !first->is_used)))
      first = clue;
  }
  if (first)
    return check_agreement(job, clues, first) ? direction_of(first) : 0;
  for (const struct clue *clue = clues.items; axis == AXIS_Z && clue < clues.items + clues.count; clue++)
    if (clue->is_used && clue->dimension->length > 1 &&
        (is_directed(job->kernel, axis) || !job->invocation->writes_netcdf) && !check_default(job, clue))
      return 0;
  return 1;
}

// --levels speaks for every dimension but one that only z_f has, if z_f says which way is up.
static int obey_levels(const struct job *job, const struct clue *heights) {
  const int direction = job->invocation->level_direction;
  bool is_read = false, is_shared = false;
  if (!heights || direction_of(heights) != -direction)
    return direction;
  for (struct binding *binding = first_binding(job->netcdf); binding; binding = next_binding(job->netcdf, binding)) {
    is_read |= binding->variable == heights->variable;
    is_shared |= binding->variable != heights->variable && binding->along[AXIS_Z] == heights->dimension;
  }
  if (is_read && (is_shared || !heights->is_certain))
    return report_error(job->context, NULL,
                        "give it the attribute positive = \"down\" if it holds depths, or \"up\" if heights",
                        "%s: --levels says %s, but '%s' is %s", job->netcdf->dataset.path,
                        direction_text(ROLE_Z, direction), heights->variable->name, direction_text(ROLE_Z, -direction));
  heights->dimension->direction = is_read ? -direction : direction;
  return direction;
}

// A periodic axis has as many faces as centers, so only coordinates can tell that each face is after its center.
static bool check_face_side(const struct job *job, enum axis axis, const struct clue *centers,
                            const struct clue *faces) {
  const long long count = centers->dimension->length;
  bool is_center = false, is_face = false;
  for (struct binding *binding = first_binding(job->netcdf); binding; binding = next_binding(job->netcdf, binding)) {
    is_center |= binding->along[axis] == centers->dimension && binding->location.on[axis] == 'c';
    is_face |= binding->along[axis] == faces->dimension && binding->location.on[axis] == 'f';
  }
  if (!is_center || !is_face || faces->dimension->length != count || !direction_of(centers) || !direction_of(faces) ||
      centers->sense != faces->sense)
    return true;
  const double *low = &centers->values[direction_of(centers) > 0 ? 0 : count - 1];
  const double face = faces->values[direction_of(faces) > 0 ? 0 : count - 1];
  return (face - *low) * (low[direction_of(centers)] - face) <= 0 ||
         report_error(job->context, NULL, "roll the faces by one point, so that each is before its center",
                      "%s: each face of '%s' is %s of its center in '%s', but a periodic axis starts with a face",
                      job->netcdf->dataset.path, faces->variable->name,
                      (const char *[]){"east", "north", "on top"}[axis], centers->variable->name);
}

static const struct clue *clue_of(struct clues clues, const struct job *job, const struct dimension *dimension) {
  for (const struct clue *clue = clues.items; clue < clues.items + clues.count; clue++)
    if (clue->dimension == dimension && clue->values && clue->variable != job->netcdf->heights)
      return clue;
  return NULL;
}

static bool have_same_places(const struct clue *a, const struct clue *b) {
  const long long last = a->dimension->length - 1;
  const double tolerance = 1e-5 * fmax(fabs(a->values[0]), fabs(a->values[last])); // one may be in single precision
  for (long long n = 0; n <= last; n++) {
    const double other = b->values[a->dimension->direction == b->dimension->direction ? n : last - n];
    if (fabs(a->values[n] * (a->sense * b->sense < 0 ? -1 : 1) - other) > tolerance)
      return false;
  }
  return true;
}

// Fields that the script puts at the same points may have dimensions of the same length at other places.
static void compare_places(const struct job *job, enum axis axis, struct clues clues) {
  const struct netcdf_input *input = job->netcdf;
  for (struct binding *a = first_binding(input); a; a = next_binding(input, a)) {
    for (struct binding *b = next_binding(input, a); b; b = next_binding(input, b)) {
      const struct clue *first = clue_of(clues, job, a->along[axis]), *second = clue_of(clues, job, b->along[axis]);
      if (first && second && a->location.on[axis] == b->location.on[axis] && first->dimension->length > 1 &&
          first->dimension->length == second->dimension->length && !have_same_places(first, second))
        report_warning(
            job->context, NULL, "declare one at another location, or interpolate it first",
            "%s: the coordinates '%s' and '%s' differ, but the kernel takes them as the same points along %c",
            input->dataset.path, first->variable->name, second->variable->name, axis_letter(axis));
    }
  }
}

static bool find_direction(const struct job *job, enum axis axis) {
  struct netcdf_input *input = job->netcdf;
  struct clues clues = {0};
  input->direction[axis] = 1;
  if (!list_clues(job, axis, &clues))
    return false;
  if (!clues.items)
    return true;
  struct clue *heights = input->heights && clues.items[0].variable == input->heights ? clues.items : NULL;
  for (int n = 1; heights && n < clues.count; n++)
    compare_with_heights(job, heights, &clues.items[n]);
  const int direction =
      axis == AXIS_Z && job->invocation->level_direction ? obey_levels(job, heights) : weigh_clues(job, axis, clues);
  if (!direction)
    return false;
  input->direction[axis] = direction;
  for (const struct clue *clue = clues.items; clue < clues.items + clues.count; clue++) {
    clue->dimension->direction = clue->dimension->direction ? clue->dimension->direction : direction;
    for (int n = 0; job->kernel->graph.periodic[axis] && is_directed(job->kernel, axis) && n < clues.count; n++)
      if (!check_face_side(job, axis, clue, &clues.items[n]))
        return false;
  }
  compare_places(job, axis, clues);
  if (heights && order_of_clue(heights))
    input->height_sense = heights->dimension->direction * order_of_clue(heights);
  return true;
}

bool find_directions(struct job *job) {
  return find_direction(job, AXIS_X) && find_direction(job, AXIS_Y) && find_direction(job, AXIS_Z);
}
