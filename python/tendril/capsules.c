// Takes Python's lists of DLPack's capsules, since opening each from Python would cost more than the rest of a call.
// _native.py calls these functions with the GIL held.
#include "binding.h"

#include <string.h>
#include <sys/types.h>

// These are in Python's stable ABI. With them declared here, a build needs none of its headers.
typedef struct python_object object;
ssize_t PyList_Size(object *list);
object *PyList_GetItem(object *list, ssize_t index);
const char *PyCapsule_GetName(object *capsule);
void *PyCapsule_GetPointer(object *capsule, const char *name);
object *PyBytes_FromStringAndSize(const char *bytes, ssize_t size);
char *PyBytes_AsString(object *bytes);
void *PyEval_SaveThread(void);
void PyEval_RestoreThread(void *state);

// DLPack's DLManagedTensorVersioned. The older form starts with its tensor, and is never read-only.
struct versioned {
  uint32_t version[2];
  void *context, *deleter;
  uint64_t flags;
  td_tensor tensor;
};
enum { DL_READ_ONLY = 1 };

static const td_tensor *open_capsule(object *capsules, ssize_t n, bool *is_read_only) {
  object *capsule = PyList_GetItem(capsules, n);
  const char *name = PyCapsule_GetName(capsule);
  const void *content = PyCapsule_GetPointer(capsule, name);
  const struct versioned *versioned = strcmp(name, "dltensor_versioned") == 0 ? content : NULL;
  *is_read_only = versioned && (versioned->flags & DL_READ_ONLY);
  return versioned ? &versioned->tensor : content;
}

static void open_capsules(const td_tensor **tensors, object *capsules, ssize_t count) {
  for (ssize_t n = 0; n < count; n++)
    tensors[n] = open_capsule(capsules, n, &(bool){0});
}

// Only counts the bytes if `signature` is NULL.
static size_t append(char *signature, size_t length, const void *bytes, size_t count) {
  if (signature && count)
    memcpy(signature + length, bytes, count);
  return length + count;
}

static size_t write_signature(char *signature, object *capsules) {
  size_t length = 0;
  for (ssize_t n = 0, count = PyList_Size(capsules); n < count; n++) {
    bool is_read_only;
    const td_tensor *tensor = open_capsule(capsules, n, &is_read_only);
    const bool is_aligned =
        tensor->bits < 8 || ((uintptr_t)tensor->data + tensor->byte_offset) % (tensor->bits / 8) == 0;
    const uint8_t facts[] = {
        (uint8_t)tensor->device_type, (uint8_t)tensor->rank, tensor->kind, tensor->bits,
        (uint8_t)tensor->lanes,       is_read_only,          is_aligned,   tensor->strides != NULL};
    const size_t axes = (size_t)tensor->rank * sizeof *tensor->shape;
    length = append(signature, length, facts, sizeof facts);
    length = append(signature, length, &tensor->device, sizeof tensor->device);
    length = append(signature, length, tensor->shape, axes);
    length = append(signature, length, tensor->strides, tensor->strides ? axes : 0);
  }
  return length;
}

// Bytes that say everything about the tensors but their addresses and their values.
object *td_signature(object *capsules) {
  object *bytes = PyBytes_FromStringAndSize(NULL, (ssize_t)write_signature(NULL, capsules));
  if (bytes)
    write_signature(PyBytes_AsString(bytes), capsules);
  return bytes;
}

// Other threads of Python run meanwhile.
td_status td_call_capsules(td_binding *binding, object *capsules, const double *numbers, int gpu, td_stream stream) {
  const int count = (int)PyList_Size(capsules);
  const td_tensor *tensors[count]; // a kernel has from one to a thousand
  open_capsules(tensors, capsules, count);
  void *const state = PyEval_SaveThread();
  const td_status status = td_call_bound(binding, tensors, count, numbers, gpu, stream);
  PyEval_RestoreThread(state);
  return status;
}

td_status td_check_capsules(const td_binding *binding, object *capsules, const double *numbers) {
  const int count = (int)PyList_Size(capsules);
  const td_tensor *tensors[count];
  open_capsules(tensors, capsules, count);
  return td_check_bound(binding, tensors, count, numbers);
}
