// The committed CUDA, for the emulator.
#define TD_EMULATE
#include "miniweather.cu"
