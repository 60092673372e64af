// Saves memory when inputs are stored in a narrower type than their fields, as f32 files are for an f64 kernel. Large
// inputs are then read and computed in slabs, each about as large as the files. The kernel takes each end of a slab for
// a wall, or for the end of a period. So slabs overlap by as many cells as such a false end can spoil.
#include "cli/run.h"

#include "core/internal.h"
#include "run/call.h"

#include <math.h>
#include <stdlib.h>

#define TD_ANYWHERE static inline
#include <tendril/math/exact.h>

struct slabs {
  enum axis axis;
  long long cells; // the cells of a slab along the axis; usually all of them
  int overlap;     // the extra cells at each end of a slab
};

static enum total total_of(const struct compiled *kernel, const struct argument *argument) {
  return is_written(argument) ? kernel->graph.outputs[argument->output].total : TOTAL_NONE;
}

// How many cells from a false wall the results may be wrong. Returns -1 if the axis cannot be cut, because points
// depend on all of it or on their position along it.
static int overlap_of(const struct compiled *kernel, enum axis axis, struct arena *arena) {
  const struct graph *graph = &kernel->graph;
  if (axis == AXIS_Z && (graph->heights_vary || graph->is_mirrored || kernel->interface.uses & TD_USES_HEIGHTS))
    return -1;
  int *reach = NEW(arena, int, graph->nodes.count);
  // With totals, slabs always overlap.
  int most = max_int(kernel->walls.least_cells[axis], kernel->interface.totals > 0);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (reads_from_end(node, axis) || (node->op == OP_INDEX && node->axis == axis) ||
        (is_grid_size(node) && node->input->axis == axis))
      return -1;
    for (int n = 0; n < node->arg_count; n++)
      reach[id] = max_int(reach[id], reach[node->args[n]->id]);
    if (node->op == OP_SHIFT && node->axis == axis)
      reach[id] += (abs(node->half_cells) + 1) / 2;
    if (node->op == OP_PIECEWISE && node->axis == axis)
      reach[id] += max_int(piece_count(node, SIDE_LOW), piece_count(node, SIDE_HIGH));
    most = max_int(most, reach[id]);
  }
  // Spoiled terms can be subtracted from a sum again, provided that each depends on only one end of the slab.
  for (const struct output *output = graph->outputs; output < graph->outputs + graph->output_count; output++)
    if (output->kept ||
        (output->total && reach[output->node->id] && (output->total != TOTAL_SUM || graph->periodic[axis])))
      return -1;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    if (is_written(argument) && (argument->halo[axis][SIDE_LOW] || argument->halo[axis][SIDE_HIGH]))
      return -1;
  }
  return most;
}

static struct slabs whole_domain(const struct job *job) {
  return (struct slabs){AXIS_X, job->problem.cells[AXIS_X], 0};
}

// A debug kernel with totals is never cut, because its checker has no room for a td_total.
static struct slabs choose_slabs(struct job *job) {
  const struct compiled *kernel = job->kernel;
  const double large = 0x1p24;
  double stored = 0, held = 0, best_share = 0.25; // the best share so far of a slab that is overlap
  for (int n = 0; n < job->files.count; n++) {
    const struct input_file *file = &job->files.items[n];
    stored += file->argument ? (double)npy_size(&file->array) * file->element_size : 0;
    held +=
        file->argument ? (double)npy_size(&file->array) * (double)td_element_size(type_of(kernel, file->argument)) : 0;
  }
  struct slabs slabs = whole_domain(job);
  if (job->invocation->device != DEVICE_CPU || held <= large || held <= 1.25 * stored ||
      problem_is_empty(kernel, job->problem.cells) || (kernel->options.debug && kernel->interface.totals))
    return slabs;
  FOR_EACH_AXIS (axis) {
    const double cells = ceil((double)job->problem.cells[axis] / ceil(held / stored));
    const int overlap = overlap_of(kernel, axis, &job->record_arena);
    if (overlap >= 0 && (overlap + 0.25) / cells < best_share) {
      best_share = (overlap + 0.25) / cells;
      slabs = (struct slabs){axis, (long long)cells, overlap};
    }
  }
  return slabs;
}

// The calls that compute one record. Its arrays have an element for each argument.
struct series {
  struct job *job;
  struct slabs slabs;
  const td_array *outputs;
  td_total **totals; // the totals so far, at each index; NULL if the domain is not cut
  struct arena scratch;
};

static td_fold fold_of(enum total total) { return total == TOTAL_SUM ? TD_SUM : total == TOTAL_MIN ? TD_MIN : TD_MAX; }

static bool is_cut(const struct series *series, const struct argument *argument) {
  return is_written(argument) && argument->location.on[series->slabs.axis] != '-';
}

static td_array stretch_of(td_array array, enum axis axis, long long first, long long count) {
  td_field *field = &array.field;
  const int low = field->halo[axis][SIDE_LOW], high = field->halo[axis][SIDE_HIGH];
  td_narrow(field, axis, td_has_empty_dimension(&array) ? 0 : first, count);
  field->halo[axis][SIDE_LOW] = low;
  field->halo[axis][SIDE_HIGH] = high;
  return array;
}

// How many numbers a reduction over the domain gives.
static long long index_count(const td_array *total) {
  return (long long)(td_array_bytes(total) / td_element_size(total->field.precision));
}

// The same view of a reduction, with a td_total in place of each number.
static td_array with_room_for_totals(struct arena *arena, td_array view) {
  view.field.data = NEW(arena, td_total, index_count(&view));
  for (int n = 0; n < view.rank; n++)
    view.stride[n] *= (int64_t)(sizeof(td_total) / td_element_size(view.field.precision));
  return view;
}

static void merge_total(td_total *whole, const td_total *part, enum total total, int sign) {
  for (int word = 0; word < TD_WORDS && (total == TOTAL_SUM || sign > 0); word++)
    whole->words[word] =
        td_merge_words(fold_of(total), whole->words[word], (unsigned long long)sign * part->words[word]);
}

static bool copy_stretch(const struct series *series, td_array to, long long at, td_array from, long long first,
                         long long count) {
  to = stretch_of(to, series->slabs.axis, at, count);
  from = stretch_of(from, series->slabs.axis, first, count);
  return check_status(series->job->context, td_array_copy(&to, &from, NULL));
}

// Runs the kernel on the cells from `first` up to `end`, and returns its fields, or NULL after an error. With a sign of
// 1, it writes to the outputs and adds to the totals. With -1 it only subtracts from the sums, and with 0 it changes
// neither.
static const td_array *run_stretch(struct series *series, long long first, long long end, int sign) {
  struct job *job = series->job;
  const struct argument *arguments = job->kernel->interface.arguments.items;
  const int count = job->kernel->interface.arguments.count;
  const enum axis axis = series->slabs.axis;
  struct problem slab = job->problem;
  long long origin[AXIS_COUNT] = {0};
  origin[axis] = first;
  slab.cells[axis] = (end < slab.cells[axis] ? end : slab.cells[axis]) - first;
  slab.is_slab = series->totals;
  td_array *fields = NEW(&series->scratch, td_array, count);
  for (int n = 0; n < count; n++) {
    const struct array shape = argument_shape(job->kernel, &slab, &arguments[n]);
    const long long points = array_shape(job->kernel, slab.cells, arguments[n].location).extent[axis];
    fields[n] = sign <= 0 || !is_written(&arguments[n]) ? dense_array(&series->scratch, job->kernel, &shape)
                : is_cut(series, &arguments[n])         ? stretch_of(series->outputs[n], axis, first, points)
                                                        : series->outputs[n];
    if (slab.is_slab && total_of(job->kernel, &arguments[n]))
      fields[n] = with_room_for_totals(&series->scratch, fields[n]);
  }
  if (!load_and_call(job, &slab, origin, fields))
    return NULL;
  for (int n = 0; slab.is_slab && n < count; n++) {
    const enum total total = total_of(job->kernel, &arguments[n]);
    for (long long at = 0; total && at < index_count(&fields[n]); at++)
      merge_total(&series->totals[n][at], (const td_total *)fields[n].field.data + at, total, sign);
  }
  return fields;
}

// Runs the slab that starts at `first`. That spoils the previous slab's results where the two overlap, so those results
// are saved and put back.
static bool run_slab(struct series *series, long long first) {
  const struct compiled *kernel = series->job->kernel;
  const struct slabs slabs = series->slabs;
  const long long before = first ? slabs.overlap : 0;
  td_array *saved = NEW(&series->scratch, td_array, kernel->interface.arguments.count);
  bool ok = true;
  for (int n = 0; before && ok && n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    if (!is_cut(series, argument))
      continue;
    struct array shape = argument_shape(kernel, &series->job->problem, argument);
    shape.extent[slabs.axis] = before;
    saved[n] = dense_array(&series->scratch, kernel, &shape);
    ok = copy_stretch(series, saved[n], 0, series->outputs[n], first - before, before);
  }
  ok = ok && run_stretch(series, first - before, first + slabs.cells + slabs.overlap, 1);
  for (int n = 0; ok && n < kernel->interface.arguments.count; n++)
    ok = !saved[n].field.data || copy_stretch(series, series->outputs[n], first - before, saved[n], 0, before);
  arena_release(&series->scratch);
  return ok;
}

// Where two slabs overlap, a sum has each term twice: once right, and once spoiled by the nearer false wall. A run on
// just the overlap has the same false walls, so its sum is exactly the excess. Sums are held as integers until they are
// rounded, so subtracting loses nothing.
static bool subtract_overlap(struct series *series, long long seam) {
  const bool ok = run_stretch(series, seam - series->slabs.overlap, seam + series->slabs.overlap, -1);
  arena_release(&series->scratch);
  return ok;
}

// On a periodic axis, the first and the last slab lack each other's cells. So one more thin slab is run across the end
// of the axis.
static bool join_ends(struct series *series) {
  const struct interface *interface = &series->job->kernel->interface;
  const long long width = series->slabs.overlap, cells = series->job->problem.cells[series->slabs.axis];
  const td_array *fields = run_stretch(series, -2 * width, 2 * width, 0);
  bool ok = fields;
  for (int n = 0; ok && n < interface->arguments.count; n++)
    ok = !is_cut(series, &interface->arguments.items[n]) ||
         (copy_stretch(series, series->outputs[n], cells - width, fields[n], width, width) &&
          copy_stretch(series, series->outputs[n], 0, fields[n], 2 * width, width));
  arena_release(&series->scratch);
  return ok;
}

static bool run_slabs(struct series *series) {
  const struct compiled *kernel = series->job->kernel;
  const enum axis axis = series->slabs.axis;
  series->totals = NEW(&series->job->record_arena, td_total *, kernel->interface.arguments.count);
  for (int n = 0; n < kernel->interface.arguments.count; n++)
    if (total_of(kernel, &kernel->interface.arguments.items[n]))
      series->totals[n] = NEW(&series->job->record_arena, td_total, index_count(&series->outputs[n]));
  for (long long first = 0; first < series->job->problem.cells[axis]; first += series->slabs.cells)
    if (!run_slab(series, first) || (first && kernel->interface.totals && !subtract_overlap(series, first)))
      return false;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const enum total total = total_of(kernel, &kernel->interface.arguments.items[n]);
    for (long long at = 0; total && at < index_count(&series->outputs[n]); at++) {
      td_total *whole = &series->totals[n][at];
      put_element(&series->outputs[n].field, at,
                  total == TOTAL_SUM
                      ? rounded(kernel->options.arithmetic, td_rounded_sum(whole, kernel->options.arithmetic.single))
                      : td_extreme_of(fold_of(total), whole->words[0]));
    }
  }
  return !kernel->graph.periodic[axis] || !series->slabs.overlap || join_ends(series);
}

// If `debug` finds a fault in a slab, only a run on the whole domain can tell whether the fault is real, and where it
// is.
bool run_in_slabs(struct job *job, const td_array *outputs) {
  struct series series = {job, choose_slabs(job), .outputs = outputs};
  if (series.slabs.cells < job->problem.cells[series.slabs.axis] && run_slabs(&series))
    return true;
  series = (struct series){job, whole_domain(job), .outputs = outputs};
  return !job->context->errors && run_slab(&series, 0);
}
