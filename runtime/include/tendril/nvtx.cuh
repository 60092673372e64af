// Names a call in a profiler's timeline, where the toolkit has NVTX.
#ifndef TENDRIL_NVTX_CUH
#define TENDRIL_NVTX_CUH

#if !defined(TD_EMULATE) && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace td {
struct nvtx_range {
  explicit nvtx_range(const char *name) { nvtxRangePushA(name); }
  nvtx_range(const nvtx_range &) = delete;
  ~nvtx_range() { nvtxRangePop(); }
};
} // namespace td

#define TD_NVTX_RANGE(name) const td::nvtx_range td_range(name)
#else
#define TD_NVTX_RANGE(name) (void)(name)
#endif

#endif
