// Calls a kernel that the generator split into several launches, which are called its parts.
//
// The parts share one struct of fields: the caller's arguments, and then the temporary fields. If one part overwrites
// an array whose old values a later part reads, the call first takes a copy of that array, called a snapshot.
#include "core/internal.h"

#include <stdlib.h>
#include <string.h>

struct snapshot {
  const td_argument *argument; // the argument that the snapshot stands in for
  int writer;                  // the part that overwrites the argument; later parts read the snapshot
  td_array copy;
};

struct job {
  const td_kernel *whole;
  const td_launch *parts;
  int part_count;
  const td_grid *grid;
  td_stream stream;
  char *fields, *moved; // the shared struct, and a copy whose views suit one part's grown grid
  struct snapshot *snapshots;
  int snapshot_count;
};

static td_field *field_at(const struct job *job, size_t offset) { return (td_field *)(job->fields + offset); }

// Copies an argument into scratch. The copy is dense, and has room for all of the original's halo.
static td_status take_copy(const struct job *job, const td_argument *argument, td_array *copy) {
  td_array from = td_view_of(argument, job->fields);
  *copy = td_packed(&from, job->whole->layout);
  const td_status status =
      td_scratch_take(job->whole, &copy->field.allocation, td_array_bytes(copy), false, job->stream);
  copy->field.data = td_first_point(&copy->field, copy->field.allocation);
  td_array to = *copy;
  to.field = td_grown(&to.field, argument->halo);
  from.field = td_grown(&from.field, argument->halo);
  return status != TD_OK ? status : td_copy_now(to, from, job->stream);
}

// The first part that writes to the array at that address, or the number of parts.
static int find_writer(const struct job *job, const void *data) {
  for (int part = 0; part < job->part_count; part++) {
    const td_kernel *kernel = job->parts[part].kernel;
    for (int n = kernel->argument_count - 1; n >= 0 && td_is_written(&kernel->arguments[n]); n--)
      if (field_at(job, kernel->arguments[n].offset)->data == data &&
          !td_lacks_indices(&kernel->arguments[n], job->fields))
        return part;
  }
  return job->part_count;
}

static bool is_read_after(const struct job *job, size_t offset, int writer) {
  for (int part = writer + 1; part < job->part_count; part++)
    for (int n = 0; n < job->parts[part].kernel->argument_count; n++)
      if (job->parts[part].kernel->arguments[n].offset == offset)
        return true;
  return false;
}

static td_status take_snapshots(struct job *job) {
  td_status status = TD_OK;
  for (int n = 0; n < job->whole->argument_count && status == TD_OK; n++) {
    const td_argument *argument = &job->whole->arguments[n];
    if ((argument->role != TD_IN_PLACE && argument->role != TD_POINT_INPUT) || td_lacks_indices(argument, job->fields))
      continue;
    const int writer = find_writer(job, field_at(job, argument->offset)->data);
    if (!is_read_after(job, argument->offset, writer))
      continue;
    struct snapshot *snapshot = &job->snapshots[job->snapshot_count++];
    *snapshot = (struct snapshot){.argument = argument, .writer = writer};
    status = take_copy(job, argument, &snapshot->copy);
  }
  return status;
}

// A field's view on a part's grown grid. Along an axis with only one point, the host may have given any stride, so the
// view gets a stride of 1, which keeps addresses near the field.
static td_field seen_by(const td_launch *part, const char *location, td_field field) {
  int growth[3][2] = {{0}};
  for (int axis = 0; axis < 3; axis++) {
    if (location[axis] == '-' || !(part->growth[axis][0] || part->growth[axis][1]))
      continue;
    memcpy(growth[axis], part->growth[axis], sizeof growth[axis]);
    if (field.extent[axis] + field.halo[axis][0] + field.halo[axis][1] == 1)
      field.stride[axis] = 1;
  }
  return td_grown(&field, (const int(*)[2])growth);
}

static td_status launch_part(const struct job *job, const td_launch *part, const td_call *call) {
  const td_kernel *kernel = part->kernel;
  td_grid grid = td_grid_grown(job->grid, part->growth);
  grid.whole_call = call;
  for (const td_argument *argument = kernel->arguments; argument < kernel->arguments + kernel->argument_count;
       argument++) {
    if (argument->role == TD_SCALAR)
      continue;
    td_array view = td_view_of(argument, job->fields);
    view.field = call->empty ? view.field : seen_by(part, argument->location, view.field);
    td_set_view(argument, job->moved, &view);
  }
  return kernel->launch(&grid, job->moved, job->stream);
}

// All the memory is taken first, so that a call that fails for want of it has written nothing.
static td_status run_parts(struct job *job, const struct td_temporaries *temporaries) {
  const td_call *call = temporaries->call;
  void *block = NULL;
  td_status status = call->empty ? TD_OK : td_take_temporaries(temporaries, job->fields, &block, job->stream);
  if (status == TD_OK && !call->empty)
    status = take_snapshots(job);
  for (int part = 0; part < job->part_count && status == TD_OK; part++) {
    status = launch_part(job, &job->parts[part], call);
    for (int n = 0; n < job->snapshot_count; n++)
      if (job->snapshots[n].writer == part)
        td_set_view(job->snapshots[n].argument, job->fields, &job->snapshots[n].copy);
  }
  for (int n = 0; n < job->snapshot_count; n++)
    td_scratch_return(job->whole, job->snapshots[n].copy.field.allocation, job->stream);
  td_scratch_return(job->whole, block, job->stream);
  return status;
}

td_status td_call_parts(const td_kernel *whole, const td_launch *parts, int count, const td_temporary *temporaries,
                        int temporary_count, const td_grid *grid, const void *args, td_stream stream) {
  td_call call;
  td_status status = td_call_prepare(&call, whole, grid, args);
  if (status != TD_OK || !td_call_writes(&call))
    return status;
  const size_t size = parts[0].kernel->args_size;
  struct job job = {.whole = whole,
                    .parts = parts,
                    .part_count = count,
                    .grid = grid,
                    .stream = stream,
                    .fields = calloc(2, size),
                    .snapshots = calloc((size_t)whole->argument_count, sizeof(struct snapshot))};
  if (job.fields && job.snapshots) {
    memcpy(job.fields, args, whole->args_size);
    job.moved = memcpy(job.fields + size, args, whole->args_size);
    status = run_parts(&job, &(struct td_temporaries){&call, grid, parts, count, temporaries, temporary_count});
  } else {
    status = td_call_fail(whole, TD_ERROR_OUT_OF_MEMORY, "cannot allocate the arguments of its parts");
  }
  free(job.fields);
  free(job.snapshots);
  return status;
}
