// The kernels of this folder are what a modeller would write first: a thread for each point, or for each column where
// levels depend on one another, with coalesced loads and no tiling. REAL is float or double.
//
// Each file has a function `launch`, which returns CUDA's status. It takes nx, ny and nz, and then, in the order of
// ../harness/peers/workloads.py, the inputs, the outputs that are not also inputs, any scratch, and the scalars.
#pragma once

#include <cuda_runtime.h>

using real = REAL;
using input = const real *__restrict__;
using output = real *__restrict__;

constexpr int threads = 256;
inline int blocks_for(int count) { return (count + threads - 1) / threads; }

// In three dimensions.
const dim3 box(64, 4, 1);
inline dim3 boxes_for(int nx, int ny, int nz) { return dim3((nx + box.x - 1) / box.x, (ny + box.y - 1) / box.y, nz); }
