// Runs a recorded step as a CUDA graph, which it captures by making the calls on a private stream.
//
// When a scalar changes in a call that is a single launch, that launch's node is patched. When any other call has
// changed, all the calls are captured again, and the new graph updates the executable graph.
#include "core/graph.h"
#include "device/driver.h"
#include "ranks/ranks.h"

struct patch {
  void *executable, *node;
  int result;
};

static _Thread_local struct patch *patching;

bool td_graph_takes(const void *parameters) {
  struct patch *const patch = patching;
  if (!patch)
    return false;
  struct cu_kernel_node launch = {0};
  patch->result = td_driver.cuGraphKernelNodeGetParams_v2(patch->node, &launch);
  launch.parameters = (void *[]){(void *)parameters};
  launch.extra = NULL;
  if (!patch->result)
    patch->result = td_driver.cuGraphExecKernelNodeSetParams_v2(patch->executable, patch->node, &launch);
  return true;
}

bool td_can_capture(const struct td_record *record) {
  for (int n = 0; n < record->count; n++) {
    const struct td_entry *entry = &record->entries[n];
    const td_array *arrays = entry->args;
    if (entry->kernel
            ? entry->kernel->memory == TD_HOST || (entry->kernel->uses & TD_USES_CHECKS) || entry->grid->ranks ||
                  (entry->grid->is_box && td_needs_partials(entry->kernel, entry->grid, entry->args))
            : arrays[0].field.memory == TD_HOST || arrays[1].field.memory == TD_HOST)
      return false;
  }
  return record->count > 0 && td_device_has(CU_HAS_POOLS); // without a pool, returning scratch waits
}

// The latest node that the stream has captured, if it is the only new node since `count` was last updated. Otherwise
// NULL.
static void *only_new_node(td_stream stream, size_t *count) {
  const size_t before = *count;
  void *graph = NULL, *const *latest = NULL;
  size_t latest_count = 0;
  int state = 0;
  if (td_driver.cuStreamGetCaptureInfo_v2(stream, &state, NULL, &graph, &latest, &latest_count) ||
      td_driver.cuGraphGetNodes(graph, NULL, count))
    return NULL;
  return *count == before + 1 && latest_count == 1 ? latest[0] : NULL;
}

static td_status capture_calls(td_stream stream, struct td_record *record, bool notes_nodes, void **graph) {
  *graph = NULL;
  td_status status = td_driver_check(td_driver.cuStreamBeginCapture_v2(stream, CU_CAPTURE_RELAXED), "begin a graph");
  if (status != TD_OK)
    return status;
  size_t nodes = 0;
  for (int n = 0; n < record->count && status == TD_OK; n++) {
    status = td_entry_run(&record->entries[n], stream);
    if (notes_nodes)
      record->entries[n].node = only_new_node(stream, &nodes);
  }
  const int result = td_driver.cuStreamEndCapture(stream, graph);
  return status != TD_OK ? status : td_driver_check(result, "end a graph");
}

static td_status instantiate(struct td_capture *capture, struct td_record *record) {
  td_capture_release(capture);
  td_status status = td_driver_check(td_driver.cuStreamCreate(&capture->stream, CU_NON_BLOCKING), "create a stream");
  if (status == TD_OK)
    status = capture_calls(capture->stream, record, true, &capture->graph);
  if (status == TD_OK)
    status =
        td_driver_check(td_driver.cuGraphInstantiateWithFlags(&capture->executable, capture->graph, 0), "make a graph");
  if (status != TD_OK)
    td_capture_release(capture);
  return status;
}

static bool patch_nodes(const struct td_capture *capture, const struct td_record *record) {
  bool ok = true;
  for (int n = 0; n < record->count && ok; n++)
    ok = !record->entries[n].is_changed || record->entries[n].node;
  for (int n = 0; n < record->count && ok; n++) {
    struct patch patch = {capture->executable, record->entries[n].node, 0};
    patching = &patch;
    ok = !record->entries[n].is_changed ||
         (td_entry_run(&record->entries[n], capture->stream) == TD_OK && !patch.result);
    patching = NULL;
  }
  return ok;
}

static bool update(const struct td_capture *capture, struct td_record *record) {
  void *graph = NULL;
  struct cu_update_result result;
  const bool ok = capture_calls(capture->stream, record, false, &graph) == TD_OK &&
                  td_driver.cuGraphExecUpdate_v2(capture->executable, graph, &result) == 0;
  if (graph)
    td_driver.cuGraphDestroy(graph);
  return ok;
}

td_status td_capture_launch(struct td_capture *capture, struct td_record *record, td_stream stream) {
  td_status status = td_driver_enter();
  if (status == TD_OK && !(capture->executable && (patch_nodes(capture, record) || update(capture, record))))
    status = instantiate(capture, record);
  if (status != TD_OK)
    return status;
  for (int n = 0; n < record->count; n++)
    record->entries[n].is_changed = false;
  return td_driver_check(td_driver.cuGraphLaunch(capture->executable, stream), "launch a graph");
}

// It is safe to destroy a graph that is still running: CUDA lets it finish.
void td_capture_release(struct td_capture *capture) {
  if (capture->executable)
    td_driver.cuGraphExecDestroy(capture->executable);
  if (capture->graph)
    td_driver.cuGraphDestroy(capture->graph);
  td_stream_destroy(capture->stream);
  *capture = (struct td_capture){0};
}
