// Calls a kernel that the generator split into several launches.
//
// The parts share one struct of fields: the caller's, and then the temporaries. Where one part overwrites an array
// whose old values a later part reads, those are copied first.
#include "core/internal.h"

#include <stdlib.h>
#include <string.h>

struct snapshot {
  size_t offset; // of the field that it stands in for
  int writer;    // the part after which it does
  td_field copy;
};

struct job {
  const td_kernel *whole;
  const td_launch *parts;
  const td_temporary *temporaries;
  int part_count;
  const td_grid *grid;
  td_stream stream;
  char *fields, *moved; // the second as one part sees them
  struct snapshot *snapshots;
  int snapshot_count;
};

static td_field *field_at(const struct job *job, size_t offset) { return (td_field *)(job->fields + offset); }

// It has all the halo of the original, and so the strides of a dense one.
static td_status take_field(const struct job *job, const td_field *original, td_field *field) {
  *field = *original;
  td_make_dense(field, job->whole->layout);
  const td_status status = td_scratch_take(job->whole, &field->allocation, td_dense_bytes(field), false, job->stream);
  field->data = td_first_point(field, field->allocation);
  return status;
}

// The first part that writes to the array at that address, or the number of parts.
static int find_writer(const struct job *job, const void *data) {
  for (int part = 0; part < job->part_count; part++) {
    const td_kernel *kernel = job->parts[part].kernel;
    for (int n = kernel->argument_count - 1; n >= 0 && td_is_written(&kernel->arguments[n]); n--)
      if (field_at(job, kernel->arguments[n].offset)->data == data)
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
    if (argument->role != TD_IN_PLACE && argument->role != TD_POINT_INPUT)
      continue;
    const td_field *field = field_at(job, argument->offset);
    const int writer = find_writer(job, field->data);
    if (!is_read_after(job, argument->offset, writer))
      continue;
    struct snapshot *snapshot = &job->snapshots[job->snapshot_count++];
    *snapshot = (struct snapshot){.offset = argument->offset, .writer = writer};
    status = take_field(job, field, &snapshot->copy);
    if (status == TD_OK) {
      const td_field to = td_grown(&snapshot->copy, argument->halo), from = td_grown(field, argument->halo);
      status = td_copy_now((td_array){.field = to}, (td_array){.field = from}, job->stream);
    }
  }
  return status;
}

// Each has the widest halo that any part fills, so that those of one location have equal strides.
static td_status take_temporaries(const struct job *job, void **block) {
  int halo[3][2] = {{0}};
  for (const td_launch *part = job->parts; part < job->parts + job->part_count; part++)
    for (int axis = 0; axis < 3; axis++)
      for (int side = 0; side < 2; side++)
        halo[axis][side] = part->growth[axis][side] > halo[axis][side] ? part->growth[axis][side] : halo[axis][side];
  const size_t first = job->whole->args_size, count = (job->parts[0].kernel->args_size - first) / sizeof(td_field);
  return count ? td_take_temporaries(job->whole, job->grid, job->fields, (const int(*)[2])halo, job->temporaries,
                                     (int)count, field_at(job, first), block, job->stream)
               : TD_OK;
}

// Along an axis on which a field has one point, its stride may be anything, so it gets one that keeps addresses near.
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
       argument++)
    if (argument->role != TD_SCALAR)
      *td_field_of(argument, job->moved) = call->empty
                                               ? *field_at(job, argument->offset)
                                               : seen_by(part, argument->location, *field_at(job, argument->offset));
  return kernel->launch(&grid, job->moved, job->stream);
}

// All the memory is taken first, so that a call that fails for want of it has written nothing.
static td_status run_parts(struct job *job, const td_call *call) {
  void *block = NULL;
  td_status status = call->empty ? TD_OK : take_temporaries(job, &block);
  if (status == TD_OK && !call->empty)
    status = take_snapshots(job);
  for (int part = 0; part < job->part_count && status == TD_OK; part++) {
    status = launch_part(job, &job->parts[part], call);
    for (int n = 0; n < job->snapshot_count; n++)
      if (job->snapshots[n].writer == part)
        *field_at(job, job->snapshots[n].offset) = job->snapshots[n].copy;
  }
  for (int n = 0; n < job->snapshot_count; n++)
    td_scratch_return(job->whole, job->snapshots[n].copy.allocation, job->stream);
  td_scratch_return(job->whole, block, job->stream);
  return status;
}

td_status td_call_parts(const td_kernel *whole, const td_launch *parts, int count, const td_temporary *temporaries,
                        const td_grid *grid, const void *args, td_stream stream) {
  td_call call;
  td_status status = td_call_prepare(&call, whole, grid, args);
  if (status != TD_OK || call.lacks_indices || (call.empty && !(whole->uses & TD_USES_TOTALS)))
    return status;
  const size_t size = parts[0].kernel->args_size;
  struct job job = {.whole = whole,
                    .parts = parts,
                    .temporaries = temporaries,
                    .part_count = count,
                    .grid = grid,
                    .stream = stream,
                    .fields = calloc(2, size),
                    .snapshots = calloc((size_t)whole->argument_count, sizeof(struct snapshot))};
  if (job.fields && job.snapshots) {
    memcpy(job.fields, args, whole->args_size);
    job.moved = memcpy(job.fields + size, args, whole->args_size);
    status = run_parts(&job, &call);
  } else {
    status = td_call_fail(whole, TD_ERROR_OUT_OF_MEMORY, "cannot allocate the arguments of its parts");
  }
  free(job.fields);
  free(job.snapshots);
  return status;
}
