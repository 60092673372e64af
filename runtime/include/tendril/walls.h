// The tests for walls in generated C and CUDA. Include cpu.h or device.cuh, not this.
//
// They are macros so that the compiler can share each comparison with others before it joins the two.
#ifndef TENDRIL_WALL_TESTS_H
#define TENDRIL_WALL_TESTS_H

// Whether a face, on an axis of so many cells, is one of the two walls; or lies so many cells in from one.
#define TD_AT_WALL(face, cells) ((face) == 0 || (face) == (cells))
#define TD_IN_FROM_WALL(face, cells, by) ((face) == (by) || (face) == (cells) - (by))

#endif
