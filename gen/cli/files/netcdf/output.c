// Writes the outputs of tendril run to a NetCDF-4 file, one record at a time.
#include "cli/files/netcdf/output.h"

#include <math.h>

// HDF5's exit handler crashes on a file that could not be closed, as on a full disk. So we turn it off, and close our
// files ourselves.
extern int H5dont_atexit(void) __attribute__((weak));

__attribute__((constructor)) static void disarm_hdf5(void) {
  if (H5dont_atexit)
    H5dont_atexit();
}

static bool check_write(const struct job *job, int status) {
  return !status ||
         report_failure(job->context, "cannot write %s: %s", job->invocation->output_path, nc_strerror(status));
}

// Every point is written once, so filling the variable first, or caching it, would only cost time and memory. Integers
// get no _FillValue, because xarray would then read them as floats.
static int define_output(const struct job *job, struct output_variable *variable) {
  static const int types[] = {[TD_F64] = NC_DOUBLE, [TD_F32] = NC_FLOAT, [TD_I32] = NC_INT, [TD_U8] = NC_UBYTE};
  const td_precision stored = type_of(job->kernel, variable->argument);
  const int file = job->output->id, type = types[stored];
  int status = define_variable(job, variable->argument->name, type, variable->dimensions.count,
                               variable->dimensions.items, &variable->id);
  status = status ? status : nc_def_var_fill(file, variable->id, NC_NOFILL, NULL);
  status = status ? status : nc_set_var_chunk_cache(file, variable->id, 1, 1, 1);
  status = status || is_integer(stored) ? status
                                        : nc_put_att_double(file, variable->id, "_FillValue", type, 1, &(double){NAN});
  return status ? status : describe_output(job, variable);
}

// A NetCDF-4 file switches between define mode and data mode by itself, so there is no nc_enddef.
static bool start_file(struct job *job) {
  struct netcdf_output *output = job->output = NEW(&job->context->arena, struct netcdf_output, 1);
  const char *path =
      lay_out_outputs(job) ? start_draft(job->context, &job->drafts, job->invocation->output_path) : NULL;
  output->is_open = path && check_write(job, nc_create(path, NC_NETCDF4, &output->id));
  int status = NC_NOERR;
  for (int n = 0; output->is_open && n < output->variables.count && !status; n++)
    status = define_output(job, &output->variables.items[n]);
  return output->is_open && check_write(job, status ? status : write_coordinates(job));
}

static bool write_tile(void *output, const struct tile *tile, void *values) {
  const struct output_variable *variable = output;
  const struct job *job = variable->job;
  size_t start[NC_MAX_VAR_DIMS + TD_MAX_AXES + 1] = {0}, count[COUNT_OF(start)] = {0};
  for (int n = 0; n < variable->dimensions.count; n++) {
    const struct file_dimension *dimension = variable->dimensions.items[n];
    const long long record = dimension == job->output->time ? job->record - dimension->start : 0;
    const int axis = axis_along(variable->along, dimension);
    start[n] = (size_t)(axis >= 0 ? tile->start[axis] : record);
    count[n] = axis >= 0 ? (size_t)tile->count[axis] : 1;
  }
  return check_write(job, nc_put_vara(job->output->id, variable->id, start, count, values));
}

static bool write_record(struct job *job, const td_array *fields) {
  bool ok = job->output || start_file(job);
  for (int n = 0; ok && n < job->output->variables.count; n++) {
    struct output_variable *variable = &job->output->variables.items[n];
    ok = store_field(&fields[variable->argument - job->kernel->interface.arguments.items], &variable->storage,
                     write_tile, variable);
  }
  return ok;
}

static bool close_output(struct job *job, bool ok) {
  const int status = job->output && job->output->is_open ? nc_close(job->output->id) : NC_NOERR;
  return ok && check_write(job, status);
}

const struct writer netcdf_writer = {write_record, close_output};
