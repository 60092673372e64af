// Finds which of the file's dimensions is which axis: first from --dim, then from attributes and names, and last by
// ruling out the other axes.
#include "cli/files/netcdf/input.h"

// Such as "x|y|z|time|g".
static const char *list_axes(const struct job *job) {
  struct text names = {.arena = &job->context->arena};
  text_add(&names, "x|y|z|time");
  FOR_EACH_DIMENSION (number, job->kernel->graph.used_dimensions) {
    text_add_item(&names, "|", job->kernel->graph.dimensions[number]->name);
  }
  return names.bytes;
}

static bool refuse_axis(const struct job *job, struct setting flag) {
  job->context->is_bad_usage = true;
  return report_error(job->context, NULL,
                      arena_printf(&job->context->arena, "write --dim %s=%s", flag.key, list_axes(job)),
                      "--dim cannot be '%s=%s'", flag.key, flag.value);
}

static bool apply_dim_flags(const struct job *job) {
  const struct dataset *dataset = &job->netcdf->dataset;
  for (int n = 0; n < job->invocation->dimensions.count; n++) {
    const struct setting flag = job->invocation->dimensions.items[n];
    struct file_dimension *named = find_dimension(dataset, flag.key);
    const struct dimension *counterpart = script_dimension(job, flag.value);
    if (!counterpart && !has_word("x y z time", flag.value))
      return refuse_axis(job, flag);
    if (named) {
      named->counterpart = counterpart;
      named->role = counterpart                 ? ROLE_DIMENSION
                    : equal(flag.value, "time") ? ROLE_TIME
                                                : (enum role)(*flag.value - 'x');
      continue;
    }
    struct text names = {.arena = &job->context->arena};
    for (const struct file_dimension *dimension = dataset->dimensions; dimension < dataset->dimensions_end; dimension++)
      text_add_item(&names, ", ", dimension->name);
    return report_error(job->context, NULL, arena_printf(names.arena, "choose among: %s", text_string(&names)),
                        "--dim %s=%s: %s has no such dimension", flag.key, flag.value, dataset->path);
  }
  return true;
}

static int count_role(const struct variable *variable, enum role role) {
  int count = 0;
  for (int n = 0; n < variable->rank; n++)
    count += variable->dimensions[n]->role == role;
  return count;
}

// A bit for each axis that a field varies along, and for which its variable has no dimension yet.
static unsigned open_axes(const struct binding *binding) {
  unsigned open = 0;
  FOR_EACH_AXIS (axis) {
    open |= (unsigned)(binding->location.on[axis] != '-' && !count_role(binding->variable, (enum role)axis)) << axis;
  }
  return open;
}

// An unlimited dimension is taken as time, unless some field would then have too few dimensions for the axes that it
// must have.
static bool can_be_time(const struct job *job, const struct file_dimension *dimension) {
  const unsigned needed = 1U << AXIS_Z | (unsigned)is_directed(job->kernel, AXIS_X) << AXIS_X |
                          (unsigned)is_directed(job->kernel, AXIS_Y) << AXIS_Y;
  for (const struct binding *binding = job->netcdf->bindings; binding; binding = binding->next)
    if (has_dimension(binding->variable, dimension) &&
        (count_role(binding->variable, ROLE_UNKNOWN) <= __builtin_popcount(open_axes(binding) & needed) ||
         count_role(binding->variable, ROLE_TIME)))
      return false;
  return true;
}

static long long cells_of(const struct job *job, const struct binding *binding, enum axis axis, long long points) {
  const bool wraps = job->kernel->graph.periodic[axis] && binding->variable != job->netcdf->heights;
  return binding->location.on[axis] != 'f' || wraps
             ? points
             : points - 1 + lacks_first_face(job->faces[axis]) + lacks_last_face(job->faces[axis]);
}

// The axes that a field's dimension could be, as bits. If no axis suits its length, lengths are ignored here, and
// find_sizes reports the mismatch.
static unsigned possible_axes(const struct job *job, const struct binding *binding,
                              const struct file_dimension *dimension) {
  unsigned possible = open_axes(binding), misfits = 0;
  for (const struct binding *other = job->netcdf->bindings; other; other = other->next) {
    if (has_dimension(other->variable, dimension) && dimension->length != 1)
      possible &= open_axes(other);
    for (int n = 0; n < other->variable->rank; n++) {
      const struct file_dimension *known = other->variable->dimensions[n];
      const enum axis axis = (enum axis)known->role;
      if (known->role < ROLE_TIME && other->location.on[axis] != '-' && !job->kernel->graph.has_halo[axis] &&
          cells_of(job, other, axis, known->length) != cells_of(job, binding, axis, dimension->length))
        misfits |= 1U << axis;
    }
  }
  return possible & ~misfits ? possible & ~misfits : possible;
}

// Gives one of a field's dimensions a role, if only one role is possible, and returns whether it did. As in .npy files,
// z cannot be left out, and a lone horizontal dimension is x unless the kernel works along y. A dimension of one point
// counts only if the field needs it.
static bool settle(const struct job *job, const struct binding *binding, bool may_choose_x) {
  const unsigned x = 1U << AXIS_X, y = 1U << AXIS_Y, z = 1U << AXIS_Z;
  const struct variable *variable = binding->variable;
  const int open = __builtin_popcount(open_axes(binding));
  struct file_dimension *unknown[AXIS_COUNT];
  unsigned possible[AXIS_COUNT];
  int count = 0, verticals = 0;
  for (int n = 0; n < variable->rank; n++) {
    struct file_dimension *dimension = variable->dimensions[n];
    if (dimension->role != ROLE_UNKNOWN || (dimension->length == 1 && count_role(variable, ROLE_UNKNOWN) > open))
      continue;
    if (count == open)
      return false;
    possible[count] = possible_axes(job, binding, unknown[count] = dimension);
    verticals += (possible[count++] & z) != 0;
  }
  for (int n = 0; n < count; n++) {
    const bool is_x = may_choose_x || (count - verticals == 1 && !is_directed(job->kernel, AXIS_Y));
    const unsigned choice = possible[n] & z && verticals == 1 ? z : possible[n] == (x | y) && is_x ? x : possible[n];
    if (__builtin_popcount(choice) == 1) {
      unknown[n]->role = (enum role)__builtin_ctz(choice);
      return true;
    }
  }
  return false;
}

// Settles one more dimension of any field. Where exchanging x and y would not change the output file, either choice
// will do.
static bool settle_one(const struct job *job) {
  const struct compiled *kernel = job->kernel;
  bool is_symmetric = !is_directed(kernel, AXIS_X) && !is_directed(kernel, AXIS_Y) && !job->invocation->has_size &&
                      job->invocation->writes_netcdf;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const char *on = kernel->interface.arguments.items[n].location.on;
    is_symmetric &= on[AXIS_X] == on[AXIS_Y];
  }
  for (const struct binding *binding = job->netcdf->bindings; binding; binding = binding->next) {
    if (settle(job, binding, false))
      return true;
    is_symmetric &= !count_role(binding->variable, ROLE_X) && !count_role(binding->variable, ROLE_Y);
  }
  for (const struct binding *binding = job->netcdf->bindings; binding && is_symmetric; binding = binding->next)
    if (settle(job, binding, true))
      return true;
  return false;
}

static bool bind_dimension(const struct job *job, struct binding *binding, struct file_dimension *dimension) {
  struct arena *arena = &job->context->arena;
  const enum role role = dimension->role;
  const bool is_wanted = role == ROLE_TIME || (role < ROLE_TIME && binding->location.on[role] != '-');
  struct file_dimension **place = !is_wanted ? NULL : role == ROLE_TIME ? &job->netcdf->time : &binding->along[role];
  if (place && (!*place || (role == ROLE_TIME && *place == dimension) ||
                ((*place)->length == 1 && (role != ROLE_TIME || dimension->length != 1))))
    return (*place = dimension);
  if (dimension->length == 1 || (role == ROLE_DIMENSION && axis_along(binding->along, dimension) >= 0))
    return true;
  const char *what = arena_printf(arena, "%s: %s", job->netcdf->dataset.path, variable_text(binding->variable));
  const char *say = arena_printf(arena, "say which axis it is, with --dim %s=x|y|z|time", dimension->name);
  const char *axis = (const char *[]){"x", "y", "z", "time", "", ""}[role];
  if (place)
    return report_error(job->context, NULL, say, "%s: both '%s' and '%s' look like %s", what, (*place)->name,
                        dimension->name, axis);
  if (binding->scalar)
    return report_error(job->context, NULL, arena_printf(arena, "add --scalar %s=VALUE", binding->name),
                        "%s is not a scalar", what);
  if (role == ROLE_DIMENSION)
    return report_error(job->context, NULL,
                        arena_printf(arena,
                                     "declare it with dims = { %s }; or if that is an axis here, rename one of the two",
                                     dimension->counterpart->name),
                        "%s: '%s' is the script's dimension '%s', but the field '%s' is declared without that", what,
                        dimension->name, dimension->counterpart->name, binding->name);
  if (role == ROLE_UNKNOWN)
    return report_error(job->context, NULL, say, "%s: it is ambiguous which axis the dimension '%s' is", what,
                        dimension->name);
  return report_error(job->context, NULL,
                      equal(binding->name, "z_f")
                          ? "for heights that differ between columns, set the option heights = \"field\""
                          : arena_printf(arena, "declare it at another location, or %s", say),
                      "%s: the dimension '%s' looks like %s, but the \"%s\" field '%s' does not vary along that", what,
                      dimension->name, axis, binding->location.on, binding->name);
}

// Checks that every field which varies along the axis has a dimension for it. A horizontal axis may be missing if no
// other variable has more than one point along it.
static bool check_axis(const struct job *job, enum axis axis) {
  const struct binding *lacking = NULL, *having = NULL;
  for (const struct binding *binding = job->netcdf->bindings; binding; binding = binding->next) {
    lacking = binding->location.on[axis] != '-' && !binding->along[axis] ? binding : lacking;
    having = binding->along[axis] && (!having || binding->along[axis]->length != 1) ? binding : having;
    if (binding->along[axis])
      binding->along[axis]->is_bound = true;
  }
  job->netcdf->lacks[axis] = lacking && !having;
  if (!lacking || (axis != AXIS_Z && (!having || having->along[axis]->length == 1) && cells_of(job, lacking, axis, 1)))
    return true;
  struct arena *arena = &job->context->arena;
  return report_error(
      job->context, NULL,
      arena_printf(arena, "declare it at another location, or name the dimension, with --dim NAME=%c",
                   axis_letter(axis)),
      "%s: %s has no dimension that is %c, which the \"%s\" field '%s' needs%s", job->netcdf->dataset.path,
      variable_text(lacking->variable), axis_letter(axis), lacking->location.on, lacking->name,
      having ? arena_printf(arena, "; '%s' has '%s'", having->variable->name, having->along[axis]->name) : "");
}

bool find_axes(struct job *job) {
  const struct netcdf_input *input = job->netcdf;
  const struct dataset *dataset = &input->dataset;
  for (struct file_dimension *dimension = dataset->dimensions; dimension < dataset->dimensions_end; dimension++) {
    dimension->role = role_of_dimension(dataset, dimension);
    for (int n = 0; n < 2 && dimension->role == ROLE_UNKNOWN; n++) {
      const struct variable *heights = n ? input->centers : input->heights;
      dimension->role = heights && heights->rank == 1 && has_dimension(heights, dimension) ? ROLE_Z : ROLE_UNKNOWN;
    }
  }
  if (!apply_dim_flags(job) || !bind_counterparts(job))
    return false;
  for (struct file_dimension *dimension = dataset->dimensions; dimension < dataset->dimensions_end; dimension++)
    if (dimension->role == ROLE_UNKNOWN && dimension->is_unlimited && can_be_time(job, dimension))
      dimension->role = ROLE_TIME;
  while (settle_one(job))
    continue;
  for (struct binding *binding = input->bindings; binding; binding = binding->next)
    for (int n = 0; n < binding->variable->rank; n++)
      if (!bind_dimension(job, binding, binding->variable->dimensions[n]))
        return false;
  return check_axis(job, AXIS_X) && check_axis(job, AXIS_Y) && check_axis(job, AXIS_Z);
}
