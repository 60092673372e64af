// The header that generated CUDA includes. It defines the language's functions that C++ lacks, and includes the headers
// for arrays and tiles.
#ifndef TENDRIL_DEVICE_CUH
#define TENDRIL_DEVICE_CUH

#include <tendril/math/ieee.h>

#include <string.h>
#include <tendril/info.h>
#include <tendril/kernel.h>
#include <tendril/walls.h>
#include <type_traits>

namespace td {
struct launch_shape {
  unsigned columns, rows; // of thread blocks
  int threads;
  size_t shared_bytes;
};
constexpr int warp_width = 32;
// The base of the parameters of every kernel. The launch fills it in.
template <class Domain> struct params { Domain td_domain; };
enum direction { increasing_k = 1, decreasing_k = -1 };
} // namespace td

#ifdef TD_EMULATE
#include <tendril/emulate/emulate.hpp>
#define TD_UNROLL
#define TD_ROLLED
#define TD_STEP
#else
#include <tendril/gpu/cuda.cuh>
#define TD_UNROLL _Pragma("unroll")
#define TD_ROLLED _Pragma("unroll 1")
#define TD_STEP __attribute__((always_inline)) // marks the lambda that is one step of a sweep
#endif

#include <tendril/math/stored.h>

#define TD_UNUSED [[maybe_unused]]

template <class Real> TD_EITHER Real td_sign(Real a) { return a > 0 ? Real(1) : a < 0 ? Real(-1) : a; }
template <class Real> TD_EITHER bool td_isnan(Real a) { return a != a; }

// The chain rule's product d * p, which is 0 where d is 0 even if p is infinite or NaN. The multiplication comes last,
// so that it can fuse with a sum.
template <class Real> TD_EITHER Real td_chain(Real d, Real p) { return d * (d == 0 ? Real(0) : p); }

// Rounds the product a, by keeping the compiler from fusing it with a later sum. Adding 0 turns -0 into 0. The emulator
// fuses nothing, so it needs no addition.
#ifdef TD_EMULATE
template <class Real> Real td_rounded(Real a) { return a; }
#else
template <class Real> TD_EITHER Real td_rounded(Real a) { return a + Real(0); }
#endif

template <class Real> TD_EITHER Real td_square(Real a) { return a * a; }

// Lua's modulo, which has the sign of b.
template <class Real> TD_EITHER Real td_mod(Real a, Real b) {
  const Real rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// Exactly a / b. A zero numerator would send its whole warp down the slow path of an IEEE division, and many fields
// are mostly zero. So we divide 2^-60 instead: that quotient has the right sign, and is infinite or NaN just when
// 0 / b is NaN.
template <class Real> TD_INLINE Real td_div(Real a, Real b) {
  const Real quotient = (a == 0 ? Real(0x1p-60) : a) / b;
  return a == 0 ? a * quotient : quotient;
}

namespace td {
// These two bounds keep every step of td_div_by clear of overflow and underflow.
template <class Real> constexpr Real least_divisor = sizeof(Real) == 4 ? Real(0x1p-40) : Real(0x1p-300);
template <class Real> constexpr Real least_quotient = sizeof(Real) == 4 ? Real(0x1p-60) : Real(0x1p-600);
} // namespace td

// Exactly a / b, for a b that many quotients have in common, so that the compiler finds its reciprocal once. One
// correction by the remainder then rounds the product correctly (Brisebarre, Muller and Raina, "Accelerating correctly
// rounded floating-point division when the divisor is known in advance", 2004).
template <class Real> TD_INLINE Real td_div_by(Real a, Real b) {
  const bool is_modest = fabs(b) >= td::least_divisor<Real> && fabs(b) <= 1 / td::least_divisor<Real>;
  const Real inverse = is_modest ? 1 / b : Real(NAN), estimate = td_mul(a, inverse);
  const Real quotient = fma(fma(-b, estimate, a), inverse, estimate);
  if (fabs(quotient) >= td::least_quotient<Real>)
    return quotient;
  return a == 0 && is_modest ? estimate : a / b;
}

// An index clamped to a range.
TD_INLINE int td_between(int index, int first, int last) { return max(min(index, last), first); }
TD_INLINE int td_nearest(int index, int last) { return td_between(index, 0, last); }

// Wraps an index on a periodic axis of n points. The index must be at most n beyond an end.
TD_INLINE int td_wrap_once(int index, int n) { return index + (index < 0 ? n : index >= n ? -n : 0); }

// Wraps any index. The division is reached only where a stencil is wider than the axis.
TD_INLINE int td_wrap(int k, int nz) {
  k = td_wrap_once(k, nz);
  return unsigned(k) < unsigned(nz) ? k : (k % nz + nz) % nz;
}

namespace td {

template <class Real> constexpr Real infinity = Real(INFINITY);
template <class Real> constexpr Real not_a_number = Real(NAN);

// Converts a number to Item, the type in which a field is stored.
template <class Item, class Real> TD_INLINE Item as_item(Real number) {
  constexpr bool is_single = std::is_same_v<Real, float>;
  if constexpr (std::is_same_v<Item, int32_t>)
    return is_single ? td_to_i32f(float(number)) : td_to_i32(number);
  else if constexpr (std::is_same_v<Item, uint8_t>)
    return is_single ? td_to_u8f(float(number)) : td_to_u8(number);
  else
    return Item(number);
}

// Starts a copy from a field to shared memory, which finish_fetches() waits for. A copy that converts the type goes
// through a register instead, and is done at once.
template <class Real, class Item> TD_INLINE void fetch_to_shared(Real *to, const Item *from) {
  if constexpr (std::is_same_v<Item, Real>)
    copy_to_shared(to, from);
  else
    *to = Real(*from);
}

// The launcher calls this to run, on the host, the part of a kernel that depends only on its scalars.
template <class Params> void work_out(Params &params, void (*work)(Params &)) {
  struct job {
    Params &params;
    void (*work)(Params &);
  } own = {params, work};
  td_with_default_arithmetic([](void *data) { static_cast<job *>(data)->work(static_cast<job *>(data)->params); },
                             &own);
}

} // namespace td

#include <tendril/gpu/field.cuh>
#include <tendril/gpu/patch.cuh>
#include <tendril/gpu/point.cuh>

#include <tendril/gpu/deal.cuh>

#include <tendril/gpu/indices.cuh>

#include <tendril/gpu/array.cuh>
#include <tendril/gpu/table.cuh>
#include <tendril/gpu/tile.cuh>
#include <tendril/gpu/totals.cuh>

#include <tendril/gpu/columns.cuh>

#include <tendril/gpu/collectives.cuh>

#include <tendril/gpu/exchange.cuh>
#include <tendril/gpu/kept.cuh>
#include <tendril/gpu/sweep.cuh>

#endif
