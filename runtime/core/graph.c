// A td_graph is a list of checked calls and copies. It runs as one CUDA graph where it can, and otherwise call by call.
#include "core/graph.h"

#include <stdlib.h>
#include <string.h>

struct td_graph {
  struct td_record record, draft;
  bool is_recorded, is_drafting;
  struct td_failure failure; // the first while the draft was recorded
  struct td_capture capture;
};

static _Thread_local td_graph *recording;

bool td_is_recording(void) { return recording != NULL; }

static void clear(struct td_record *record) {
  for (int n = 0; n < record->count; n++)
    free(record->entries[n].args);
  free(record->entries);
  td_event_wait(record->event);
  td_event_destroy(record->event);
  for (struct td_kept *kept; (kept = record->kept); free(kept)) {
    record->kept = kept->next;
    kept->release(kept->allocation, kept->memory);
  }
  *record = (struct td_record){0};
}

static bool append(struct td_record *record, struct td_entry entry, const void *args, size_t size) {
  if (record->count == record->capacity) {
    const int capacity = 2 * record->capacity + 16;
    struct td_entry *entries = realloc(record->entries, (size_t)capacity * sizeof *entries);
    if (!entries)
      return false;
    record->entries = entries;
    record->capacity = capacity;
  }
  if (!(entry.args = malloc(size)))
    return false;
  memcpy(entry.args, args, size);
  record->entries[record->count++] = entry;
  return true;
}

static td_status note_failure(td_status status) {
  if (recording->failure.status == TD_OK) {
    recording->failure = *td_last_failure();
    recording->failure.status = status;
  }
  return status;
}

static td_status add_entry(struct td_entry entry, const void *args, size_t size) {
  return append(&recording->draft, entry, args, size)
             ? TD_OK
             : note_failure(td_fail(TD_ERROR_OUT_OF_MEMORY, "cannot allocate a graph's record of a call"));
}

td_status td_record_call(td_status status, const td_kernel *kernel, const td_grid *grid, const void *args) {
  return status != TD_OK ? note_failure(status)
                         : add_entry((struct td_entry){.kernel = kernel, .grid = grid}, args, kernel->args_size);
}

td_status td_record_copy(td_status status, const td_array to_and_from[2]) {
  return status != TD_OK ? note_failure(status) : add_entry((struct td_entry){0}, to_and_from, 2 * sizeof(td_array));
}

bool td_record_keeps(const td_field *field, td_releaser *release) {
  if (!recording || !field->allocation)
    return false;
  struct td_kept *kept = malloc(sizeof *kept);
  if (!kept) {
    note_failure(td_fail(TD_ERROR_OUT_OF_MEMORY, "cannot allocate a graph's record of a field"));
    return false;
  }
  *kept = (struct td_kept){recording->draft.kept, field->allocation, field->memory, release};
  recording->draft.kept = kept;
  recording->draft.keeps_device_memory |= field->memory == TD_DEVICE;
  return true;
}

td_status td_entry_run(const struct td_entry *entry, td_stream stream) {
  const td_array *arrays = entry->args;
  return entry->kernel ? td_dispatch(entry->kernel, entry->grid, entry->args, stream)
                       : td_copy_now(arrays[0], arrays[1], stream);
}

td_status td_graph_create(td_graph **graph) {
  if (!graph)
    return td_fail(TD_ERROR_ARGUMENT, "td_graph_create: graph is NULL");
  *graph = calloc(1, sizeof **graph);
  return *graph ? TD_OK : td_fail(TD_ERROR_OUT_OF_MEMORY, "cannot allocate a graph");
}

void td_graph_destroy(td_graph *graph) {
  if (!graph)
    return;
  recording = recording == graph ? NULL : recording;
  td_capture_release(&graph->capture);
  clear(&graph->record);
  clear(&graph->draft);
  free(graph);
}

td_status td_graph_begin(td_graph *graph) {
  if (!graph)
    return td_fail(TD_ERROR_ARGUMENT, "td_graph_begin: graph is NULL");
  if (recording || graph->is_drafting)
    return td_fail(TD_ERROR_ARGUMENT, "td_graph_begin: a graph is already being recorded");
  recording = graph;
  graph->is_drafting = true;
  graph->failure.status = TD_OK;
  return TD_OK;
}

td_status td_graph_end(td_graph *graph) {
  if (!graph || recording != graph)
    return td_fail(TD_ERROR_ARGUMENT, "td_graph_end: this thread is not recording that graph");
  recording = NULL;
  graph->is_drafting = false;
  if (graph->failure.status != TD_OK) {
    clear(&graph->draft);
    *td_last_failure() = graph->failure;
    return graph->failure.status;
  }
  td_capture_release(&graph->capture);
  clear(&graph->record);
  graph->record = graph->draft;
  graph->draft = (struct td_record){0};
  graph->is_recorded = true;
  return TD_OK;
}

static td_status check_ready(const td_graph *graph, const char *caller) {
  if (!graph)
    return td_fail(TD_ERROR_ARGUMENT, "%s: graph is NULL", caller);
  if (recording)
    return td_fail(TD_ERROR_ARGUMENT, "%s: a graph is being recorded; call td_graph_end first", caller);
  return graph->is_recorded ? TD_OK : td_fail(TD_ERROR_ARGUMENT, "%s: the graph has not been recorded", caller);
}

static double *scalar_of(const struct td_entry *entry, const char *name) {
  for (int n = 0; entry->kernel && n < entry->kernel->argument_count; n++) {
    const td_argument *argument = &entry->kernel->arguments[n];
    if (argument->role == TD_SCALAR && strcmp(argument->name, name) == 0)
      return (double *)((char *)entry->args + argument->offset);
  }
  return NULL;
}

static bool same_bits(const double *a, const double *b) {
  uint64_t bits[2];
  memcpy(&bits[0], a, sizeof *a);
  memcpy(&bits[1], b, sizeof *b);
  return bits[0] == bits[1];
}

td_status td_graph_set_scalar(td_graph *graph, const char *name, double value) {
  const td_status status = check_ready(graph, "td_graph_set_scalar");
  if (status != TD_OK || !name)
    return status != TD_OK ? status : td_fail(TD_ERROR_ARGUMENT, "td_graph_set_scalar: name is NULL");
  struct td_entry *const entries = graph->record.entries;
  const double *first = NULL;
  for (int n = 0; n < graph->record.count; n++) {
    const double *scalar = scalar_of(&entries[n], name);
    if (first && scalar && !same_bits(first, scalar))
      return td_fail(TD_ERROR_ARGUMENT,
                     "td_graph_set_scalar: '%s' was recorded as %g, and in %s as %g; give them different names, or "
                     "record the graph again",
                     name, *first, entries[n].kernel->name, *scalar);
    first = first ? first : scalar;
  }
  if (!first)
    return td_fail(TD_ERROR_ARGUMENT, "td_graph_set_scalar: no recorded kernel has a scalar '%s'", name);
  for (int n = 0; n < graph->record.count; n++) {
    double *scalar = scalar_of(&entries[n], name);
    if (scalar && !same_bits(scalar, &value)) {
      *scalar = value;
      entries[n].is_changed = true;
    }
  }
  return TD_OK;
}

static td_status launch(td_graph *graph, td_stream stream) {
  td_status status = TD_OK;
  if (!td_is_timing() && td_can_capture(&graph->record))
    return td_capture_launch(&graph->capture, &graph->record, stream);
  for (int n = 0; n < graph->record.count && status == TD_OK; n++) {
    const struct td_entry *entry = &graph->record.entries[n];
    status = entry->kernel ? td_invoke(entry->kernel, entry->grid, entry->args, stream) : td_entry_run(entry, stream);
  }
  return status;
}

td_status td_graph_launch(td_graph *graph, td_stream stream) {
  td_status status = check_ready(graph, "td_graph_launch");
  if (status != TD_OK)
    return status;
  const bool was_default = td_use_default_arithmetic(true);
  status = launch(graph, stream);
  td_use_default_arithmetic(was_default);
  const td_status marked = graph->record.keeps_device_memory ? td_event_record(&graph->record.event, stream) : TD_OK;
  return status != TD_OK ? status : marked;
}
