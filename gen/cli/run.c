// tendril run: a kernel on a folder of .npy files, or on each record of a NetCDF file.
#include "cli/run.h"

#include <stdlib.h>

static bool read_input(struct job *job, const char *name, struct location location, const struct argument *argument) {
  struct input_file file = {job, .location = location, .argument = argument, .storage = plain_storage()};
  if (!job->reader->find_field(job, name, &file))
    return false;
  if (file.source)
    PUSH(&job->context->arena, &job->files, file);
  return true;
}

// Scalars

// Reads a scalar from --scalar, or else from a variable of the input file. Leaves the value alone if the scalar is
// neither given nor required.
static bool read_scalar(struct job *job, const char *name, bool required, double *value) {
  const char *text = find_setting(&job->invocation->scalars, name);
  if (!text)
    return (job->reader->find_scalar && job->reader->find_scalar(job, name, value)) || !required ||
           report_error(job->context, NULL, arena_printf(&job->context->arena, "add --scalar %s=VALUE", name),
                        "the kernel '%s' needs the scalar '%s'", job->kernel->name, name);
  char *end;
  *value = strtod(text, &end);
  return (end > text && !*end) || report_error(job->context, NULL, "write a number such as 60 or 1.5e-3",
                                               "--scalar %s=%s is not a number", name, text);
}

static bool check_scalar_names(struct job *job, const struct script *script) {
  struct arena *arena = &job->context->arena;
  struct strings known = {0};
  for (int n = 0; n < 4 + script->scalars.count; n++)
    PUSH(arena, &known, n < 4 ? (const char *[]){"dx", "dy", "x0", "y0"}[n] : script->scalars.items[n - 4]);
  for (int n = 0; n < job->invocation->scalars.count; n++) {
    const char *name = job->invocation->scalars.items[n].key;
    if (!has_string(known, name))
      return report_error(job->context, NULL,
                          did_you_mean(arena, name, known, "declare it with scalar, or leave it out"),
                          "the script has no scalar '%s'", name);
  }
  return true;
}

// Reads the spacing and the origin along x or y. With a NetCDF file, its coordinates may later give what is missing.
static bool read_geometry(struct job *job, enum axis axis, double *spacing, double *origin) {
  const char *spacing_name = axis == AXIS_X ? "dx" : "dy", *origin_name = axis == AXIS_X ? "x0" : "y0";
  const char *text = find_setting(&job->invocation->scalars, spacing_name);
  if (!(job->kernel->interface.uses & (axis == AXIS_X ? TD_USES_DX : TD_USES_DY)))
    return !find_setting(&job->invocation->scalars, origin_name) || read_scalar(job, origin_name, false, origin);
  return read_scalar(job, spacing_name, !job->netcdf, spacing) &&
         (!text || *spacing > 0 ||
          report_failure(job->context, "--scalar %s=%g: a spacing must be positive", spacing_name, *spacing)) &&
         read_scalar(job, origin_name, false, origin);
}

static bool read_inputs(struct job *job) {
  const struct interface *interface = &job->kernel->interface;
  struct problem *problem = &job->problem;
  problem->arguments = NEW(&job->context->arena, struct array, interface->arguments.count);
  bool ok =
      read_geometry(job, AXIS_X, &problem->dx, &problem->x0) && read_geometry(job, AXIS_Y, &problem->dy, &problem->y0);
  for (int n = 0; n < interface->arguments.count && ok; n++) {
    const struct argument *argument = &interface->arguments.items[n];
    if (argument->role == TD_SCALAR) {
      problem->arguments[n] = (struct array){.extent = {1, 1, 1}, .values = NEW(&job->context->arena, double, 1)};
      ok = read_scalar(job, argument->name, true, problem->arguments[n].values);
    } else if (is_read(argument) && !is_top_height(job->kernel, argument)) {
      ok = read_input(job, argument->name, argument->location, argument);
    }
  }
  return ok && (!(interface->uses & TD_USES_HEIGHTS) || read_input(job, "z_f", (struct location){"--f"}, NULL));
}

static bool check_netcdf_path(struct context *context, const char *path) {
#ifdef HAVE_NETCDF
  return !strstr(path, "://") || report_error(context, NULL, "give the path of a local file", "%s is a URL", path);
#else
  return report_error(context, NULL,
                      "install libnetcdf and UDUNITS-2, and build tendril with -Dnetcdf=enabled; or use a folder of "
                      ".npy files",
                      "%s is taken for a NetCDF file, but this tendril was built without NetCDF", path);
#endif
}

static bool choose_formats(struct job *job) {
  const struct invocation *invocation = job->invocation;
  const char *input = invocation->input_path, *output = invocation->output_path;
  if ((invocation->reads_netcdf && !check_netcdf_path(job->context, input)) ||
      (invocation->writes_netcdf && !check_netcdf_path(job->context, output)))
    return false;
#ifdef HAVE_NETCDF
  job->reader = invocation->reads_netcdf ? &netcdf_reader : job->reader;
  job->writer = invocation->writes_netcdf ? &netcdf_writer : job->writer;
#endif
  return !invocation->writes_netcdf || !input || !is_same_file(input, output) ||
         report_error(job->context, NULL, "write to another file",
                      "--in and --out are the same file, %s, which would lose its variables", output);
}

// Finds the files, the scalars and the sizes. The caller must close the reader even if this fails.
static bool open_job(struct job *job) {
  const struct script *script = &job->compilation->script;
  job->reader = &folder_reader;
  job->writer = &folder_writer;
  job->record_count = 1;
  memcpy(job->faces, job->invocation->faces, sizeof job->faces);
  return check_scalar_names(job, script) && choose_formats(job) &&
         (!job->reader->open || job->reader->open(job, script)) && read_inputs(job) && job->reader->arrange(job);
}

bool read_problem(struct context *context, const struct invocation *invocation, const struct compilation *compilation,
                  const struct compiled *kernel, struct problem *problem) {
  struct job job = {context, invocation, compilation, .kernel = kernel};
  bool ok = open_job(&job);
  job.record = job.first_record;
  ok = ok && read_record(&job);
  *problem = job.problem;
  if (job.reader->close)
    job.reader->close(&job);
  arena_release(&job.record_arena);
  return ok;
}

bool command_run(struct context *context, const struct invocation *invocation, const struct compilation *compilation) {
  struct job job = {context, invocation, compilation, .kernel = &compilation->kernels.items[0]};
  bool ok = open_job(&job);
  for (job.record = job.first_record; ok && job.record < job.first_record + job.record_count; job.record++) {
    ok = run_record(&job);
    if (!ok && job.record_count > 1)
      text_printf(&context->messages, "tendril: note: that was in record %lld of %s\n", job.record,
                  invocation->input_path);
    arena_release(&job.record_arena);
  }
  if (job.reader->close)
    job.reader->close(&job);
  return finish_drafts(context, job.drafts, job.writer->close ? job.writer->close(&job, ok) : ok);
}
