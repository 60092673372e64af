// Times the CPU back end on examples/nested.lua, beside the same formulas as one loop nest for each operator.
// Usage: loop_nests [COLUMNS]. Build it with -DREAL=float or double, to match the generated code. Prints JSON.
#include "nested.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { NZ = 63, REPEATS = 9 };

static td_grid *grid;
static long columns;
static bool z_first;
static REAL inv_dz_c[NZ], inv_dz_f[NZ + 1];

// A loop nest over the levels from `first` to `last`, in the order of memory. C(a, k) and F(a, k) are a center and a
// face of the column.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define C(a, k) a[center + (k)*up]
#define F(a, k) a[face + (k)*up]
#define NEST(first, last, ...)                                                                                         \
  if (z_first) {                                                                                                       \
    _Pragma("omp parallel for") for (long i = 0; i < columns; i++) {                                                   \
      const long center = i * NZ, face = i * (NZ + 1), up = 1;                                                         \
      _Pragma("omp simd") for (int k = first; k <= last; k++) __VA_ARGS__;                                             \
    }                                                                                                                  \
  } else {                                                                                                             \
    for (int k = first; k <= last; k++) {                                                                              \
      _Pragma("omp parallel for simd") for (long i = 0; i < columns; i++) {                                            \
        const long center = i, face = i, up = columns;                                                                 \
        __VA_ARGS__;                                                                                                   \
      }                                                                                                                \
    }                                                                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

struct fields {
  td_field q, rho, w, dq, first, second, middle; // the last three are temporaries, whose wall faces stay 0
};

static REAL upwind(REAL w, REAL from_below, REAL from_above) { return w * (w > 0 ? from_below : from_above); }
static REAL third_order(REAL behind, REAL near, REAL ahead) {
  return (5 * near - behind + 2 * ahead) * (REAL)(1.0 / 6);
}

static void divergence(const REAL *flux, REAL sign, REAL *out) {
  NEST(0, NZ - 1, C(out, k) = sign * (F(flux, k + 1) - F(flux, k)) * inv_dz_c[k])
}

static void adv3_nests(const struct fields *f) {
  const REAL *q = f->q.data, *rho = f->rho.data, *w = f->w.data;
  REAL *rho_f = f->first.data, *flux = f->second.data;
  NEST(1, NZ - 1, F(rho_f, k) = (C(rho, k - 1) + C(rho, k)) / 2)
  NEST(2, NZ - 2,
       F(flux, k) = F(rho_f, k) * upwind(F(w, k), third_order(C(q, k - 2), C(q, k - 1), C(q, k)),
                                         third_order(C(q, k + 1), C(q, k), C(q, k - 1))))
  NEST(1, 1, F(flux, k) = F(rho_f, k) * upwind(F(w, k), C(q, k - 1), third_order(C(q, k + 1), C(q, k), C(q, k - 1))))
  NEST(NZ - 1, NZ - 1,
       F(flux, k) = F(rho_f, k) * upwind(F(w, k), third_order(C(q, k - 2), C(q, k - 1), C(q, k)), C(q, k)))
  divergence(flux, -1, f->dq.data);
}

static void hyper_nests(const struct fields *f) {
  const REAL *q = f->q.data, *K = f->w.data;
  REAL *gradient = f->first.data, *flux = f->second.data, *laplacian = f->middle.data;
  NEST(1, NZ - 1, F(gradient, k) = (C(q, k) - C(q, k - 1)) * inv_dz_f[k])
  divergence(gradient, 1, laplacian);
  NEST(1, NZ - 1, F(flux, k) = F(K, k) * (C(laplacian, k) - C(laplacian, k - 1)) * inv_dz_f[k])
  divergence(flux, -1, f->dq.data);
}

static void require(bool ok, const char *what) {
  if (!ok) {
    fprintf(stderr, "loop_nests: %s\n", what);
    exit(1);
  }
}

static void adv3_fused(const struct fields *f) {
  require(adv3(grid, &(adv3_args){.q = f->q, .rho = f->rho, .w = f->w, .dq = f->dq}, NULL) == TD_OK, td_last_error());
}

static void hyper_fused(const struct fields *f) {
  require(hyper(grid, &(hyper_args){.K = f->w, .q = f->q, .dq = f->dq}, NULL) == TD_OK, td_last_error());
}

static td_field create(const char *location, double low, double high) {
  td_field field;
  require(td_field_create(&field, grid, location, adv3_info.precision, TD_HOST) == TD_OK, td_last_error());
  for (long at = 0; at < field.extent[0] * field.extent[2]; at++)
    ((REAL *)field.data)[at] = (REAL)(low + (high - low) * drand48());
  return field;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The two take turns, since a shared machine's speed drifts.
static void report(const char *name, void (*fused)(const struct fields *), void (*nests)(const struct fields *),
                   const struct fields *fields, td_field other_dq) {
  struct fields other = *fields;
  other.dq = other_dq;
  double ms[2][REPEATS];
  for (int turn = 0; turn < 2 * REPEATS; turn++) {
    const double start = omp_get_wtime();
    turn % 2 ? nests(&other) : fused(fields);
    ms[turn % 2][turn / 2] = 1e3 * (omp_get_wtime() - start);
  }
  for (long at = 0; at < columns * NZ; at++)
    require(fabs((double)((REAL *)fields->dq.data)[at] - ((REAL *)other_dq.data)[at]) <
                (sizeof(REAL) == 4 ? 1e-4 : 1e-12),
            "the two disagree");
  qsort(ms[0], REPEATS, sizeof(double), compare);
  qsort(ms[1], REPEATS, sizeof(double), compare);
  printf("\"%s\": {\"ms\": %.3f, \"nests_ms\": %.3f}", name, ms[0][REPEATS / 2], ms[1][REPEATS / 2]);
}

int main(int argc, char **argv) {
  columns = argc > 1 ? strtol(argv[1], NULL, 10) : 250000;
  require(columns > 0 && (adv3_info.precision == TD_F32) == (sizeof(REAL) == 4),
          "usage: loop_nests [COLUMNS], built with the kernels' REAL");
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
  const struct fields fields = {create("ccc", 1, 2), create("ccc", 1, 2), create("ccf", -1, 1), create("ccc", 0, 0),
                                create("ccf", 0, 0), create("ccf", 0, 0), create("ccc", 0, 0)};
  const td_field other_dq = create("ccc", 0, 0);
  printf("{");
  report("adv3", adv3_fused, adv3_nests, &fields, other_dq);
  printf(", ");
  report("hyper", hyper_fused, hyper_nests, &fields, other_dq);
  printf("}\n");
}
