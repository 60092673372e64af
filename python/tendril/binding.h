// What the Python package calls in its shared library, which also holds all of libtendril. A binding turns DLPack's
// tensors into a kernel's arguments. Whether those suit the kernel is left to the checks of td_invoke.
#ifndef TENDRIL_BINDING_H
#define TENDRIL_BINDING_H

#include <tendril/kernel.h>

// The layout and the codes of DLPack's DLTensor, which every release of that protocol keeps.
enum { DL_HOST = 1, DL_CUDA = 2, DL_PINNED = 3, DL_MANAGED = 13 };
enum { DL_SIGNED = 0, DL_UNSIGNED = 1, DL_FLOAT = 2, DL_BOOL = 6 };

typedef struct td_tensor {
  void *data;
  int32_t device_type, device, rank;
  uint8_t kind, bits;
  uint16_t lanes;
  const int64_t *shape, *strides; // in elements
  uint64_t byte_offset;
} td_tensor;

// A kernel at one size, on one device. Threads may share it.
typedef struct td_binding td_binding;

// The topology has b, p or h for each axis. Tensors lack y if `left_out` is 1, and also x if it is 2. The heights of
// each call are those of the centers if `has_centers` is set.
td_status td_bind(td_binding **binding, const td_kernel *kernel, const int64_t cells[3], const char *topology,
                  int left_out, bool has_centers);
void td_unbind(td_binding *binding);

// There is a tensor of the right rank for each of the kernel's arguments that is not a scalar. One more, if any, has
// the heights, which td_read_numbers reads. The numbers are the scalars, and then dx, dy, x0 and y0.
td_status td_call_bound(td_binding *binding, const td_tensor *const *tensors, int count, const double *numbers, int gpu,
                        td_stream stream);

// Checks all of a call but where its fields are in memory.
td_status td_check_bound(const td_binding *binding, const td_tensor *const *tensors, int count, const double *numbers);

// Reads a number, or the binding's heights, from a dense tensor of floats. On a GPU it waits for the stream.
td_status td_read_numbers(double *numbers, td_binding *binding, const td_tensor *tensor, int64_t count,
                          td_stream stream);

#endif
