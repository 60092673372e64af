// Puts an atmosphere whose temperature falls by 6.5 K a kilometre on pressure levels, over the sea and over a mountain.
// It fails unless the results are near the exact ones, and NaN inside the mountain.
#include "isobaric.h"
#include "../host.h"

#include <math.h>
#include <stdbool.h>

enum { COLUMNS = 2, NZ = 80, LEVELS = 4 };

static const double LAPSE_RATE = 0.0065, GROUND[COLUMNS] = {101325, 75000};

static double levels[LEVELS] = {85000, 70000, 50000, 25000}, p_top[COLUMNS] = {1e4, 1e4};
static double T[COLUMNS][NZ], dp[COLUMNS][NZ], T_p[LEVELS][COLUMNS], height_p[LEVELS][COLUMNS];

static double temperature(double p) { return 288.15 * pow(p / 101325, 287.05 * LAPSE_RATE / 9.81); }

int main(void) {
  for (int i = 0; i < COLUMNS; i++) {
    for (int k = 0; k < NZ; k++) {
      dp[i][k] = (GROUND[i] - p_top[i]) / NZ;
      T[i][k] = temperature(GROUND[i] - (k + 0.5) * dp[i][k]);
    }
  }
  struct model model = open_model(&isobaric_info, (td_grid_spec){.nx = COLUMNS, .ny = 1, .nz = NZ});
  const isobaric_args args = {.T = new_field(&model, "ccc", T),
                              .dp = new_field(&model, "ccc", dp),
                              .p_top = new_field(&model, "cc-", p_top),
                              .levels = new_array(&model, "---", 1, (int64_t[]){LEVELS}, levels),
                              .T_p = new_array(&model, "cc-", 1, (int64_t[]){LEVELS}, NULL),
                              .height_p = new_array(&model, "cc-", 1, (int64_t[]){LEVELS}, NULL)};
  check(isobaric(model.grid, &args, NULL));
  fetch(&model, "cc-", args.T_p, T_p);
  fetch(&model, "cc-", args.height_p, height_p);
  close_model(&model);

  bool is_right = true;
  for (int n = 0; n < LEVELS; n++) {
    printf("%4.0f hPa:", levels[n] / 100);
    for (int i = 0; i < COLUMNS; i++) {
      const double exact = temperature(levels[n]), height = (temperature(GROUND[i]) - exact) / LAPSE_RATE;
      printf("   %6.2f K, %5.0f m above the ground", T_p[n][i], height_p[n][i]);
      is_right &= levels[n] > GROUND[i] ? isnan(T_p[n][i]) && isnan(height_p[n][i])
                                        : fabs(T_p[n][i] - exact) < 0.02 && fabs(height_p[n][i] - height) < 1;
    }
    printf("\n");
  }
  return !is_right;
}
