// The handler through which XLA calls every kernel. The generator compiles it into the cache, against the header of the
// JAX that is installed.
//
// Its attributes are the binding; the numbers and heights that were known when the call was traced; the strides of all
// the fields, one after another; and the sources. A source is a place among the operands and then the results, or -1
// for a value that is known. There is one for each number, one for each field, and one for any heights. The heights
// and the strides end with a spare number, so that neither is empty.
#include "binding.h"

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

static td_status call(const XLA_FFI_CallFrame *frame, struct device device) {
  const XLA_FFI_Array *known = attribute(frame, NUMBERS), *heights = attribute(frame, HEIGHTS);
  const int64_t *source = attribute(frame, SOURCES)->data, *strides = attribute(frame, STRIDES)->data;
  const size_t count = attribute(frame, SOURCES)->size - known->size;
  td_binding *binding = *(td_binding **)attribute(frame, BINDING)->data;
  double numbers[known->size]; // a kernel has at most a thousand arguments
  for (size_t n = 0; n < known->size; n++, source++) {
    numbers[n] = ((const double *)known->data)[n];
    if (*source < 0)
      continue;
    const td_tensor number = tensor_of(frame, *source, device.gpu >= 0);
    const td_status status = td_read_numbers(&numbers[n], binding, &number, 1, device.stream);
    if (status != TD_OK)
      return status;
  }
  const td_tensor known_heights = {.data = heights->data, .device_type = DL_HOST, .bits = 64};
  td_tensor tensors[count];
  const td_tensor *pointers[count];
  for (size_t n = 0; n < count; n++) {
    tensors[n] = source[n] < 0 ? known_heights : tensor_of(frame, source[n], device.gpu >= 0);
    tensors[n].strides = strides;
    strides += tensors[n].rank;
    pointers[n] = &tensors[n];
  }
  return td_call_bound(binding, pointers, (int)count, numbers, device.gpu, device.stream);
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
  if (error || call(frame, device) == TD_OK)
    return error;
  XLA_FFI_Error_Create_Args failure = {.struct_size = XLA_FFI_Error_Create_Args_STRUCT_SIZE,
                                       .message = td_last_error(),
                                       .errc = XLA_FFI_Error_Code_INVALID_ARGUMENT};
  return frame->api->XLA_FFI_Error_Create(&failure);
}

XLA_FFI_Error *td_xla_cpu(XLA_FFI_CallFrame *frame) { return handle(frame, false); }
XLA_FFI_Error *td_xla_cuda(XLA_FFI_CallFrame *frame) { return handle(frame, true); }
