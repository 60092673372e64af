// How the runtime reaches the CUDA driver, and what it asks about the GPU.
#ifndef TENDRIL_RUNTIME_DRIVER_H
#define TENDRIL_RUNTIME_DRIVER_H

#include "core/internal.h"
#include "device/libcuda.h"

#pragma GCC visibility push(hidden)

// Returns NULL, or why there is no GPU.
const char *td_driver_open(void);

// Opens the driver, and makes sure that the thread has a context.
td_status td_driver_enter(void);

// Whether the context that td_driver_enter would give is already open. If it is not, it can hold no work and no memory.
// Asking opens neither a context nor the driver, so a program that uses only the CPU takes nothing from a GPU.
bool td_driver_has_context(void);

// Finds the GPU of the context that td_driver_enter would give, without opening that context.
td_status td_driver_device(int *device);

// Whether that GPU has an attribute such as CU_HAS_POOLS.
bool td_device_has(int attribute);

// Turns the result of a driver function into a status, with the message "CUDA failed to ACTION: ...".
td_status td_driver_check(int result, const char *action);

#pragma GCC visibility pop

#endif
