#include "kernel/target.h"

const struct target gpu_target = {.language = LANGUAGE_CUDA,
                                  .extension = ".cu",
                                  .memory = "TD_KERNEL_MEMORY",
                                  .has_blocks = true,
                                  .lanes = 32,
                                  .most_threads = 1024,
                                  .shared_bytes = 48 << 10,
                                  .most_shared_bytes = 227 << 10,
                                  .parameter_bytes = 32764,
                                  .registers = 255,
                                  .multiprocessor_registers = 64 << 10,
                                  .busy_threads = 512,
                                  .widest_load = 16,
                                  .line_bytes = 128,
                                  .schedulers_lanes = 128,
                                  .cache_share = 200000,
                                  .slot_picoseconds = 0.0331,
                                  .launch_picoseconds = 4e6,
                                  .costs =
#include "kernel/fitted_costs.h"
};

// Its costs only give the least time that any plan takes. plan/price_cpu.c has the rest.
const struct target cpu_target = {
    .language = LANGUAGE_C,
    .extension = ".c",
    .memory = "TD_HOST",
    .lanes = 1,
    .line_bytes = 64,
    .slot_picoseconds = 1,
    .launch_picoseconds = 1e6,
    .costs = {.byte = 60, .operation = 20, .double_operation = 40},
};
