// Finds which of the file's dimensions are dimensions of the script, such as "tracer". An equal name is not enough,
// since both the file's levels and a dimension of the script might be called "level". Some input must also have the
// dimension both in the script and in the file.
#include "cli/files/netcdf/input.h"

const struct dimension *script_dimension(const struct job *job, const char *name) {
  const struct script *script = &job->compilation->script;
  for (int n = 0; n < script->dimensions.count; n++)
    if (equal(script->dimensions.items[n]->name, name))
      return script->dimensions.items[n];
  return NULL;
}

static bool is_namesake(const struct job *job, const struct file_dimension *own, const struct dimension *dimension) {
  return equal(own->name, dimension->name) && !find_setting(&job->invocation->dimensions, own->name);
}

static void pair(struct file_dimension *own, const struct dimension *dimension) {
  own->role = ROLE_DIMENSION;
  own->counterpart = dimension;
}

static bool bind_counterpart(const struct job *job, struct binding *binding, int place) {
  struct arena *arena = &job->context->arena;
  const struct dimension *dimension = binding->format.dimensions[place];
  const struct variable *variable = binding->variable;
  struct file_dimension **along = &binding->along[AXIS_COUNT + place];
  for (int n = 0; n < variable->rank; n++) {
    struct file_dimension *own = variable->dimensions[n];
    if (own->counterpart != dimension && !is_namesake(job, own, dimension))
      continue;
    if (*along)
      return report_error(job->context, NULL,
                          "give each of its dimensions a name of its own, in the file and the script",
                          "%s: %s: both '%s' and '%s' would be the dimension '%s'", variable->dataset->path,
                          variable_text(variable), (*along)->name, own->name, dimension->name);
    pair(*along = own, dimension);
  }
  return *along ||
         report_error(job->context, NULL, arena_printf(arena, "say which it is, with --dim NAME=%s", dimension->name),
                      "%s: %s has no dimension that is '%s', which the field '%s' needs", variable->dataset->path,
                      variable_text(variable), dimension->name, binding->name);
}

bool bind_counterparts(const struct job *job) {
  for (struct binding *binding = job->netcdf->bindings; binding; binding = binding->next)
    for (int place = 0; place < binding->format.rank; place++)
      if (!bind_counterpart(job, binding, place))
        return false;
  return true;
}

static bool is_read_along(const struct job *job, const struct file_dimension *own) {
  const struct netcdf_input *input = job->netcdf;
  bool is_read =
      (input->heights && has_dimension(input->heights, own)) || (input->centers && has_dimension(input->centers, own));
  for (const struct binding *binding = input->bindings; binding; binding = binding->next)
    is_read |= has_dimension(binding->variable, own);
  return is_read;
}

void adopt_counterparts(struct job *job) {
  const struct dataset *dataset = &job->netcdf->dataset;
  dimension_set lacking = job->kernel->interface.dimensions;
  for (const struct binding *binding = job->netcdf->bindings; binding; binding = binding->next)
    lacking &= ~dimensions_in(binding->format);
  for (struct file_dimension *own = dataset->dimensions; own < dataset->dimensions_end; own++) {
    const struct dimension *dimension = own->counterpart ? own->counterpart : script_dimension(job, own->name);
    if (!dimension || !(lacking & set_of(dimension)) ||
        (!own->counterpart && (!is_namesake(job, own, dimension) || is_read_along(job, own))))
      continue;
    pair(own, dimension);
    job->problem.sizes[dimension->number] = own->length;
    job->extent_source[dimension->number] = dataset->path;
  }
}
