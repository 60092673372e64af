// The handler through which XLA calls every kernel. _jax.py compiles it against the header of the JAX that is
// installed.
//
// Its attributes are the binding; the numbers and heights that were known when the call was traced; the strides of all
// the tensors, one after another; and the sources. A source is a place among the operands and then the results, or -1
// for a value that is known. There is one for each number, one for the heights, and one for each tensor. The heights
// and the strides end with a spare number, so that neither is empty.
#include "binding.h"

#include <stdlib.h>
#include <string.h>
#include <xla/ffi/api/c_api.h>

enum { BINDING, HEIGHTS, NUMBERS, SOURCES, STRIDES }; // XLA sorts them by name

static const XLA_FFI_Array *attribute(const XLA_FFI_CallFrame *frame, int place) { return frame->attrs.attrs[place]; }

static td_tensor tensor_of(const XLA_FFI_CallFrame *frame, int64_t source, bool is_on_gpu) {
  const int64_t operands = frame->args.size;
  const XLA_FFI_Buffer *buffer = source < operands ? frame->args.args[source] : frame->rets.rets[source - operands];
  const XLA_FFI_DataType type = buffer->dtype;
  const bool is_byte = type == XLA_FFI_DataType_U8 || type == XLA_FFI_DataType_PRED;
  return (td_tensor){.data = buffer->data,
                     .device_type = is_on_gpu ? DL_CUDA : DL_HOST,
                     .rank = (int32_t)buffer->rank,
                     .kind = is_byte                        ? DL_UNSIGNED
                             : type == XLA_FFI_DataType_S32 ? DL_SIGNED
                                                            : DL_FLOAT,
                     .bits = is_byte                        ? 8
                             : type == XLA_FFI_DataType_F64 ? 64
                                                            : 32,
                     .lanes = 1,
                     .shape = buffer->dims};
}

// A GPU's number and its stream, or -1.
struct device {
  int gpu;
  td_stream stream;
};

static td_status fill(double *to, const XLA_FFI_CallFrame *frame, int64_t source, const double *known, size_t count,
                      struct device device) {
  if (source >= 0) {
    const td_tensor tensor = tensor_of(frame, source, device.gpu >= 0);
    return td_read_numbers(to, &tensor, (int64_t)count, device.stream);
  }
  for (size_t n = 0; n < count; n++)
    to[n] = known[n];
  return TD_OK;
}

// NULL, or why the call failed.
static const char *call(const XLA_FFI_CallFrame *frame, struct device device) {
  const XLA_FFI_Array *numbers = attribute(frame, NUMBERS), *heights = attribute(frame, HEIGHTS);
  const int64_t *source = attribute(frame, SOURCES)->data, *strides = attribute(frame, STRIDES)->data;
  const size_t count = attribute(frame, SOURCES)->size - numbers->size - 1;
  const size_t levels = heights->size - 1;
  td_binding *binding = *(td_binding **)attribute(frame, BINDING)->data;
  td_tensor tensors[count]; // a kernel has at most a thousand
  const void *pointers[count];
  double *values = malloc((numbers->size + heights->size) * sizeof *values);
  if (!values)
    return "there is no memory for the call";
  td_status status = TD_OK;
  for (size_t n = 0; n < numbers->size && status == TD_OK; n++)
    status = fill(values + n, frame, *source++, (const double *)numbers->data + n, 1, device);
  if (status == TD_OK)
    status = fill(values + numbers->size, frame, *source++, heights->data, levels, device);
  for (size_t n = 0; n < count && status == TD_OK; n++) {
    tensors[n] = tensor_of(frame, *source++, device.gpu >= 0);
    tensors[n].strides = strides;
    strides += tensors[n].rank;
    pointers[n] = &tensors[n];
  }
  if (status == TD_OK)
    status =
        td_call_bound(binding, pointers, 0, values, levels ? values + numbers->size : NULL, device.gpu, device.stream);
  free(values);
  return status == TD_OK ? NULL : td_last_error();
}

static XLA_FFI_Error *find_gpu(const XLA_FFI_CallFrame *frame, struct device *device) {
  XLA_FFI_Stream_Get_Args stream = {.struct_size = XLA_FFI_Stream_Get_Args_STRUCT_SIZE, .ctx = frame->ctx};
  XLA_FFI_DeviceOrdinal_Get_Args number = {.struct_size = XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE,
                                           .ctx = frame->ctx};
  XLA_FFI_Error *error = frame->api->XLA_FFI_Stream_Get(&stream);
  error = error ? error : frame->api->XLA_FFI_DeviceOrdinal_Get(&number);
  *device = (struct device){number.device_ordinal, stream.stream};
  return error;
}

// XLA first calls a handler to ask which release of its interface that was compiled for.
static bool tell_version(const XLA_FFI_CallFrame *frame) {
  if (!frame->extension_start || frame->extension_start->type != XLA_FFI_Extension_Metadata)
    return false;
  XLA_FFI_Metadata *metadata = ((XLA_FFI_Metadata_Extension *)frame->extension_start)->metadata;
  *metadata = (XLA_FFI_Metadata){.struct_size = metadata->struct_size,
                                 .api_version = {.struct_size = XLA_FFI_Api_Version_STRUCT_SIZE,
                                                 .major_version = XLA_FFI_API_MAJOR,
                                                 .minor_version = XLA_FFI_API_MINOR}};
  return true;
}

static XLA_FFI_Error *handle(const XLA_FFI_CallFrame *frame, bool is_on_gpu) {
  if (tell_version(frame))
    return NULL;
  struct device device = {.gpu = -1};
  XLA_FFI_Error *error = is_on_gpu ? find_gpu(frame, &device) : NULL;
  XLA_FFI_Error_Create_Args failure = {.struct_size = XLA_FFI_Error_Create_Args_STRUCT_SIZE,
                                       .message = error ? NULL : call(frame, device),
                                       .errc = XLA_FFI_Error_Code_INVALID_ARGUMENT};
  return failure.message ? frame->api->XLA_FFI_Error_Create(&failure) : error;
}

XLA_FFI_Error *td_xla_cpu(XLA_FFI_CallFrame *frame) { return handle(frame, false); }
XLA_FFI_Error *td_xla_cuda(XLA_FFI_CallFrame *frame) { return handle(frame, true); }
