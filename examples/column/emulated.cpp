// The generated CUDA, compiled for the CPU.
#define TD_EMULATE
#include "column.cu" // NOLINT(bugprone-suspicious-include)
