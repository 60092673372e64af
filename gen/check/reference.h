// The reference interpreter defines what a kernel means. It computes one whole array for each node.
//
// It works on the graph as the script wrote it, and derives the geometry and the undefined points for itself. So it
// shares nothing with the analysis of walls, the simplifier, the lowering or the runtime that it is a check on.
#ifndef TENDRIL_REFERENCE_H
#define TENDRIL_REFERENCE_H

#include "check/problem.h"

// Writes the outputs into `results`, which initial_results must have made. The sizes must have passed check_problem.
//
// A jitter other than 0 seeds a random error of a few units in the last place of each rounded result. That shows which
// points are sensitive to a change of rounding, such as a GPU's fused multiply-add. Such a run also gives the GPU's
// result where a divisor is outside the range of fast_div.
//
// Returns false, and writes nothing, if a loop would pass the problem's loop_limit.
bool reference_run(const struct compiled *kernel, const struct problem *problem, uint64_t jitter,
                   struct array *results);

// The same, but leaves the outputs in the kernel's precision, as they are before a store converts them.
bool reference_compute(const struct compiled *kernel, const struct problem *problem, uint64_t jitter,
                       struct array *results);

// Runs the checks of the debug option, and returns the status that a call would. Without that option, returns TD_OK.
td_status reference_check(const struct compiled *kernel, const struct problem *problem);

#endif
