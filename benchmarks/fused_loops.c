// Times the CPU back end on examples/nested.lua, beside the same formulas as a modeller would write them: a column, or
// a slab of columns, at a time, with its fluxes in a small array.
// Usage: fused_loops [COLUMNS]. Build it with -DREAL=float or double, to match the generated code. Prints JSON.
#include "nested.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { NZ = 63, SLAB = 500, REPEATS = 15 };

static td_grid *grid;
static long columns;
static bool z_first;
static REAL inv_dz_c[NZ], inv_dz_f[NZ + 1];

// Neighbouring columns, or a single one if levels are adjacent. Inlined, each layout has loops of its own.
struct slab {
  bool z_first;
  long first, width;
};
#define INLINED static inline __attribute__((always_inline))

// A loop over the slab and the levels from `first` to `last`, in the order of memory. C(a, k) and F(a, k) are a center
// and a face of a field, and L(a, k) is a point of an array of the slab's own.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define C(a, k) a[slab.z_first ? slab.first * NZ + (k) : slab.first + i + (k)*columns]
#define F(a, k) a[slab.z_first ? slab.first * (NZ + 1) + (k) : slab.first + i + (k)*columns]
#define L(a, k) a[slab.z_first ? (k) : (long)(k)*SLAB + i]
#define NEST(first, last, ...)                                                                                         \
  if (slab.z_first) {                                                                                                  \
    const long i = 0;                                                                                                  \
    _Pragma("omp simd") for (long k = first; k <= last; k++) __VA_ARGS__;                                              \
  } else {                                                                                                             \
    for (long k = first; k <= last; k++) {                                                                             \
      _Pragma("omp simd") for (long i = 0; i < slab.width; i++) __VA_ARGS__;                                           \
    }                                                                                                                  \
  }
#define EACH_SLAB(work, fields)                                                                                        \
  if (z_first) {                                                                                                       \
    _Pragma("omp parallel for") for (long n = 0; n < columns; n++) work(fields, (struct slab){true, n, 1});            \
  } else {                                                                                                             \
    _Pragma("omp parallel for") for (long n = 0; n < columns; n += SLAB)                                               \
        work(fields, (struct slab){false, n, columns - n < SLAB ? columns - n : SLAB});                                \
  }
// NOLINTEND(bugprone-macro-parentheses)

struct fields {
  td_field q, rho, w, dq;
};

static REAL upwind(REAL w, REAL from_below, REAL from_above) { return w * (w > 0 ? from_below : from_above); }
static REAL third_order(REAL behind, REAL near, REAL ahead) {
  return (5 * near - behind + 2 * ahead) * (REAL)(1.0 / 6);
}

// No flux passes a wall.
INLINED void divergence(struct slab slab, REAL *flux, REAL sign,
                        REAL *out){NEST(0, 0, L(flux, k) = L(flux, NZ) = 0)
                                       NEST(0, NZ - 1, C(out, k) = sign * (L(flux, k + 1) - L(flux, k)) * inv_dz_c[k])}

INLINED void adv3_slab(const struct fields *f, struct slab slab) {
  const REAL *q = f->q.data, *rho = f->rho.data, *w = f->w.data;
  REAL flux[(NZ + 1) * SLAB];
  NEST(1, 1,
       L(flux, k) = (C(rho, k - 1) + C(rho, k)) / 2 *
                    upwind(F(w, k), C(q, k - 1), third_order(C(q, k + 1), C(q, k), C(q, k - 1))))
  NEST(2, NZ - 2,
       L(flux, k) = (C(rho, k - 1) + C(rho, k)) / 2 *
                    upwind(F(w, k), third_order(C(q, k - 2), C(q, k - 1), C(q, k)),
                           third_order(C(q, k + 1), C(q, k), C(q, k - 1))))
  NEST(NZ - 1, NZ - 1,
       L(flux, k) =
           (C(rho, k - 1) + C(rho, k)) / 2 * upwind(F(w, k), third_order(C(q, k - 2), C(q, k - 1), C(q, k)), C(q, k)))
  divergence(slab, flux, -1, f->dq.data);
}

INLINED void hyper_slab(const struct fields *f, struct slab slab) {
  const REAL *q = f->q.data, *K = f->w.data;
  REAL flux[(NZ + 1) * SLAB], laplacian[NZ * SLAB];
  NEST(0, 0, L(laplacian, k) = (C(q, k + 1) - C(q, k)) * inv_dz_f[k + 1] * inv_dz_c[k])
  NEST(1, NZ - 2,
       L(laplacian, k) =
           ((C(q, k + 1) - C(q, k)) * inv_dz_f[k + 1] - (C(q, k) - C(q, k - 1)) * inv_dz_f[k]) * inv_dz_c[k])
  NEST(NZ - 1, NZ - 1, L(laplacian, k) = -(C(q, k) - C(q, k - 1)) * inv_dz_f[k] * inv_dz_c[k])
  NEST(1, NZ - 1, L(flux, k) = F(K, k) * (L(laplacian, k) - L(laplacian, k - 1)) * inv_dz_f[k])
  divergence(slab, flux, -1, f->dq.data);
}

// NOLINTBEGIN(bugprone-branch-clone): the check cannot see into parallel loops
static void adv3_loops(const struct fields *f) { EACH_SLAB(adv3_slab, f) }
static void hyper_loops(const struct fields *f) { EACH_SLAB(hyper_slab, f) }
// NOLINTEND(bugprone-branch-clone)

static void require(bool ok, const char *what) {
  if (!ok) {
    fprintf(stderr, "fused_loops: %s\n", what);
    exit(1);
  }
}

static void adv3_kernel(const struct fields *f) {
  require(adv3(grid, &(adv3_args){.q = f->q, .rho = f->rho, .w = f->w, .dq = f->dq}, NULL) == TD_OK, td_last_error());
}

static void hyper_kernel(const struct fields *f) {
  require(hyper(grid, &(hyper_args){.K = f->w, .q = f->q, .dq = f->dq}, NULL) == TD_OK, td_last_error());
}

static td_field create(const char *location, double low, double high) {
  td_field field;
  require(td_field_create(&field, grid, location, adv3_info.precision, TD_HOST) == TD_OK, td_last_error());
  for (long at = 0; at < field.extent[0] * field.extent[2]; at++)
    ((REAL *)field.data)[at] = (REAL)(low + (high - low) * drand48());
  return field;
}

// The two take turns, since a shared machine's speed drifts.
static void report(const char *name, void (*kernel)(const struct fields *), void (*loops)(const struct fields *),
                   const struct fields *fields, td_field other_dq) {
  struct fields other = *fields;
  other.dq = other_dq;
  double best[2] = {INFINITY, INFINITY};
  for (int turn = 0; turn < 2 * REPEATS; turn++) {
    const double start = omp_get_wtime();
    turn % 2 ? loops(&other) : kernel(fields);
    best[turn % 2] = fmin(best[turn % 2], 1e3 * (omp_get_wtime() - start));
  }
  for (long at = 0; at < columns * NZ; at++)
    require(fabs((double)((REAL *)fields->dq.data)[at] - ((REAL *)other_dq.data)[at]) <
                (sizeof(REAL) == 4 ? 1e-4 : 1e-12),
            "the two disagree");
  printf("\"%s\": {\"ms\": %.3f, \"loops_ms\": %.3f}", name, best[0], best[1]);
}

int main(int argc, char **argv) {
  columns = argc > 1 ? strtol(argv[1], NULL, 10) : 250000;
  require(columns > 0 && (adv3_info.precision == TD_F32) == (sizeof(REAL) == 4),
          "usage: fused_loops [COLUMNS], built with the kernels' REAL");
  z_first = adv3_info.layout[0] == 'z';
  double z_f[NZ + 1];
  for (int k = 0; k <= NZ; k++)
    z_f[k] = k + 0.01 * k * k;
  for (int k = 0; k < NZ; k++) {
    inv_dz_c[k] = (REAL)(1 / (z_f[k + 1] - z_f[k]));
    inv_dz_f[k] = k ? (REAL)(2 / (z_f[k + 1] - z_f[k - 1])) : 0;
  }
  const td_grid_spec spec = {
      .nx = columns, .ny = 1, .nz = NZ, .z_f = z_f, .layout = adv3_info.layout, .memory = TD_HOST};
  require(td_grid_create(&grid, &spec) == TD_OK, td_last_error());
  const struct fields fields = {create("ccc", 1, 2), create("ccc", 1, 2), create("ccf", -1, 1), create("ccc", 0, 0)};
  const td_field other_dq = create("ccc", 0, 0);
  printf("{");
  report("adv3", adv3_kernel, adv3_loops, &fields, other_dq);
  printf(", ");
  report("hyper", hyper_kernel, hyper_loops, &fields, other_dq);
  printf("}\n");
}
