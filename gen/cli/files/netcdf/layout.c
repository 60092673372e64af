// Gives each output the dimensions of the input that is most like it, in the same order and direction.
#include "cli/files/netcdf/output.h"

static const struct binding *find_model(const struct job *job, const struct argument *argument) {
  const struct binding *best = NULL;
  int best_score = -1;
  for (const struct binding *binding = job->netcdf->bindings; binding; binding = binding->next) {
    int score = 100 * equal(binding->name, argument->name) + 4 * has_dimension(binding->variable, job->netcdf->time);
    FOR_EACH_AXIS (axis) {
      const char on = argument->location.on[axis];
      score += (on == binding->location.on[axis]) + 8 * (on != '-' && binding->along[axis]);
    }
    score += 2 * count_of(dimensions_in(binding->format) & dimensions_in(argument->format));
    best = score > best_score ? binding : best;
    best_score = max_int(score, best_score);
  }
  return best;
}

// Returns the binding's dimension along an axis, cut to leave out its halo, if it has the output's staggering; or NULL.
// On entry `stored` describes all the output's points, and on success it describes those that the dimension has.
static struct file_dimension *take_inside(const struct job *job, const struct binding *binding, enum axis axis,
                                          char staggering, bool may_cut, struct stored_axis *stored) {
  if (!binding->along[axis] || binding->location.on[axis] != staggering)
    return NULL;
  struct stored_axis own = stored_along(job, binding, axis);
  const long long before = own.first < 0 ? -own.first : 0, past = own.first + own.length - stored->length;
  const long long after = own.period || past < 0 ? 0 : past, start = own.is_reversed ? after : before;
  own = (struct stored_axis){own.length - before - after, own.first + before, own.period, 0, own.is_reversed};
  struct file_dimension *dimension = binding->along[axis];
  if ((before + after > 0 && !(may_cut && job->kernel->graph.has_halo[axis])) ||
      (dimension->is_taken && (dimension->start != start || dimension->kept != own.length)))
    return NULL;
  dimension->start = start;
  dimension->kept = own.length;
  *stored = own;
  return dimension;
}

// Looks for a dimension that no input has, and that holds the faces of the inputs' centers or the centers of their
// faces.
static struct file_dimension *take_partner(const struct job *job, enum axis axis, char staggering,
                                           struct stored_axis *stored) {
  const struct dataset *dataset = &job->netcdf->dataset;
  const struct binding *binding = binding_at(job, axis, staggering == 'c' ? 'f' : 'c');
  const bool wraps = job->kernel->graph.periodic[axis];
  const enum faces faces = job->faces[axis] ? job->faces[axis] : wraps ? FACES_LOW : FACES_ALL;
  const long long cells = job->problem.cells[axis],
                  count = cells + 1 - lacks_first_face(faces) - lacks_last_face(faces);
  for (struct file_dimension *other = dataset->dimensions; binding && other < dataset->dimensions_end; other++) {
    const struct file_dimension *own = binding->along[axis];
    const struct file_dimension *at_centers = staggering == 'c' ? other : own,
                                *at_faces = staggering == 'c' ? own : other;
    if (other->role != (enum role)axis || other == own || other->kept != other->length ||
        at_centers->length - at_centers->repeated != cells || at_faces->length - at_faces->repeated != count ||
        (other->values && other->coordinate != job->netcdf->heights && faces_between(at_centers, at_faces) != faces))
      continue;
    *stored = (struct stored_axis){other->length, staggering == 'f' && lacks_first_face(faces), wraps ? cells : 0,
                                   .is_reversed = other->direction < 0};
    return other;
  }
  return NULL;
}

static bool is_name_taken(const struct job *job, const char *name) {
  const struct argument *argument = find_argument(&job->kernel->interface, name);
  bool is_taken = argument && is_written(argument);
  for (int n = 0; n < MOST_ADDED + TD_MAX_DIMENSIONS; n++) {
    const struct file_dimension *other =
        n < MOST_ADDED ? &job->output->added[n] : job->output->counterparts[n - MOST_ADDED];
    is_taken |= other && other->name && equal(other->name, name);
  }
  return is_taken ||
         (job->netcdf && (find_dimension(&job->netcdf->dataset, name) || find_variable(&job->netcdf->dataset, name)));
}

static const char *free_name(const struct job *job, const char *stem) {
  const char *name = stem;
  for (int n = 2; is_name_taken(job, name); n++)
    name = arena_printf(&job->context->arena, "%s_%d", stem, n);
  return name;
}

static struct file_dimension *add_dimension(const struct job *job, enum axis axis, char staggering,
                                            struct stored_axis *stored) {
  struct file_dimension *dimension = &job->output->added[2 * axis + (staggering == 'f')];
  const char *stem = arena_printf(&job->context->arena, "%c_%c", axis_letter(axis), staggering);
  const char *name = dimension->name ? dimension->name : free_name(job, stem);
  *dimension = (struct file_dimension){name, .role = (enum role)axis, .kept = stored->length};
  stored->is_reversed = is_written_backward(job, axis);
  return dimension;
}

static struct file_dimension *choose_dimension(const struct job *job, struct output_variable *variable,
                                               enum axis axis) {
  const char staggering = variable->argument->location.on[axis];
  struct stored_axis *stored = &variable->storage.along[axis];
  stored->length = array_shape(job->kernel, job->problem.cells, variable->argument->location).extent[axis];
  if (!is_in_file(job->left_out, variable->argument->location, axis) ||
      (job->netcdf && job->netcdf->lacks[axis] && stored->length == 1))
    return NULL;
  struct file_dimension *dimension = NULL;
  for (int may_cut = 0; variable->model && may_cut < 2 && !dimension; may_cut++) {
    dimension = take_inside(job, variable->model, axis, staggering, may_cut, stored);
    for (const struct binding *binding = job->netcdf->bindings; binding && !dimension; binding = binding->next)
      dimension = take_inside(job, binding, axis, staggering, may_cut, stored);
  }
  dimension = dimension || !job->netcdf ? dimension : take_partner(job, axis, staggering, stored);
  dimension = dimension ? dimension : add_dimension(job, axis, staggering, stored);
  dimension->is_taken = true;
  return dimension;
}

// The file's dimension for a dimension of the script: the one that the model has, or any in the input file with the
// right size, or else a new one.
static struct file_dimension *choose_counterpart(const struct job *job, const struct binding *model,
                                                 const struct dimension *dimension) {
  for (int n = 0; model && n < model->format.rank; n++)
    if (model->format.dimensions[n] == dimension)
      return model->along[AXIS_COUNT + n];
  const long long size = size_of(&job->problem, dimension);
  const struct dataset *dataset = job->netcdf ? &job->netcdf->dataset : &(struct dataset){0};
  for (struct file_dimension *own = dataset->dimensions; own != dataset->dimensions_end; own++)
    if (own->counterpart == dimension && own->length == size)
      return own;
  struct file_dimension **added = &job->output->counterparts[dimension->number];
  const struct file_dimension fresh = {free_name(job, dimension->name), .role = ROLE_DIMENSION, .kept = size};
  return *added = *added ? *added : arena_copy(&job->context->arena, &fresh, sizeof fresh);
}

// The output's dimension that takes the place of one of its model's dimensions, or NULL. Spare dimensions of one point
// are kept.
static struct file_dimension *in_place_of(const struct output_variable *variable, struct file_dimension *dimension) {
  if (dimension->role == ROLE_DIMENSION)
    return axis_along(variable->along, dimension) >= 0 ? dimension : NULL;
  return dimension->role >= ROLE_TIME                           ? dimension
         : variable->model->along[dimension->role] == dimension ? variable->along[dimension->role]
                                                                : NULL;
}

// Orders an output's dimensions as its model's are. Of those that the model lacks, time goes first and the others go
// last.
static void order_dimensions(const struct job *job, struct output_variable *variable) {
  struct arena *arena = &job->context->arena;
  const struct binding *model = variable->model;
  if (model && job->output->time && !has_dimension(model->variable, job->netcdf->time))
    PUSH(arena, &variable->dimensions, job->output->time);
  for (int n = 0; model && n < model->variable->rank; n++)
    if (in_place_of(variable, model->variable->dimensions[n]))
      PUSH(arena, &variable->dimensions, in_place_of(variable, model->variable->dimensions[n]));
  int *order = variable->storage.order;
  for (int axis = 0; axis < TD_MAX_AXES; axis++) {
    if (!variable->along[axis])
      *order++ = axis;
    else if (!model || (axis < AXIS_COUNT ? !model->along[axis] : axis_along(model->along, variable->along[axis]) < 0))
      PUSH(arena, &variable->dimensions, variable->along[axis]);
  }
  for (int n = 0; n < variable->dimensions.count; n++)
    if (axis_along(variable->along, variable->dimensions.items[n]) >= 0)
      *order++ = axis_along(variable->along, variable->dimensions.items[n]);
}

bool lay_out_outputs(struct job *job) {
  struct file_dimension *time = job->output->time = job->netcdf ? job->netcdf->time : NULL;
  if (time) {
    time->start = job->first_record;
    time->kept = job->record_count;
  }
  for (int n = 0; n < job->kernel->interface.arguments.count; n++) {
    const struct argument *argument = &job->kernel->interface.arguments.items[n];
    if (!is_written(argument))
      continue;
    if (job->netcdf && find_dimension(&job->netcdf->dataset, argument->name))
      return report_error(job->context, NULL, "rename the output", "the output '%s' has the name of a dimension of %s",
                          argument->name, job->netcdf->dataset.path);
    struct output_variable variable = {job, argument, .model = job->netcdf ? find_model(job, argument) : NULL,
                                       .storage = plain_storage()};
    FOR_EACH_AXIS (axis) {
      variable.along[axis] = choose_dimension(job, &variable, axis);
    }
    for (int place = 0; place < argument->format.rank; place++) {
      const struct dimension *dimension = argument->format.dimensions[place];
      variable.along[AXIS_COUNT + place] = choose_counterpart(job, variable.model, dimension);
      variable.storage.along[AXIS_COUNT + place].length = size_of(&job->problem, dimension);
    }
    order_dimensions(job, &variable);
    PUSH(&job->context->arena, &job->output->variables, variable);
  }
  return true;
}
