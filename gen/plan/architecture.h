// The limits that plans are made for. They are an H100's, and hold for every GPU that CUDA 13 supports.
#ifndef TENDRIL_ARCHITECTURE_H
#define TENDRIL_ARCHITECTURE_H

enum {
  WARP_THREADS = 32,
  MOST_THREADS = 1024,                 // of a block
  STATIC_SHARED_BYTES = 48 << 10,      // that a block may declare
  MOST_REGISTERS = 255,                // of a thread
  MULTIPROCESSOR_REGISTERS = 64 << 10, // which all its threads share
  WIDEST_LOAD_BYTES = 16,
  LINE_BYTES = 128, // of the caches
};

// With so many for a thread, a multiprocessor holds 16 warps: the fewest that keep it busy.
enum { COMFORTABLE_REGISTERS = MULTIPROCESSOR_REGISTERS / (16 * WARP_THREADS) };

#endif
