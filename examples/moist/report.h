// What a run prints and writes.
#ifndef MOIST_REPORT_H
#define MOIST_REPORT_H

#include "model.h"
#include "options.h"

#include <stdio.h>

// The outputs of the kernel `measure`. Amounts are in kg/m^2, as means over the columns.
struct totals {
  double air, water, cloud, rain;
  double air_from_sides, water_from_sides, from_subsidence, from_sponge, from_surface, fallen;
  double most_fallen, least_water, checksum;
};

struct totals read_totals(struct model *model, int columns);

// The budget of a conserved amount. Each term is summed separately, and the error is relative to the amount stored at
// first.
struct budget {
  double first, stored, fallen, from_surface, from_sides, from_subsidence, from_sponge;
  double error;
};

struct budgets {
  struct budget mass, water;
};

struct budgets find_budgets(const struct totals *first, const struct totals *now);

void print_heading(const struct options *options, const char *device);
void print_progress(double time, const struct totals *totals, const struct budgets *budgets);
void print_summary(const struct budgets *budgets, double ms_per_step);
void print_json(const struct options *options, const char *device, const struct totals *totals,
                const struct budgets *budgets, double ms_per_step);

// Writes the state with all its digits, so two files are equal only if the bits are.
void write_csv(FILE *file, struct model *model, const double *z_f);

#endif
