// Reads the command line, and works out the steps that it asks for.
#include "host.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 1000000000 };

static const double FASTEST_SIGNAL = 450; // m/s
static const double COURANT_NUMBER = 1.5;

static const struct scenario scenarios[] = {
    {"thermal", 1, {{3, 2000, 2000, 2000}}},
    {"collision", 2, {{20, 2000, 2000, 2000}, {-20, 8000, 2000, 2000}}},
    {"density-current", 1, {{-20, 5000, 4000, 2000}}},
};

static const char *const output_flags[OUTPUT_COUNT] = {[NETCDF] = "--netcdf", [PNG] = "--png", [NPY] = "--npy"};

void options_print_help(void) {
  printf("Usage: miniweather [FLAG VALUE]...\n"
         "Dry air in a slice that is 20 km wide and 10 km high.\n\n"
         "  --case NAME    thermal (the default), collision or density-current\n"
         "  --size NX,NZ   the cells; 200,100 by default\n"
         "  --time T       run for T seconds of the model's time; 400 by default\n"
         "  --steps N      or for N steps\n"
         "  --netcdf FILE  write frames of density, wind and potential temperature%s\n"
         "  --frames N     how many follow the first; 10 by default\n"
         "  --png FILE     draw the final potential temperature%s\n"
         "  --npy FILE     write the final state, for NumPy\n",
         has_netcdf ? "" : " (not in this build)", has_png ? "" : " (not in this build)");
}

// Reads a whole number in a range. The character `end` must follow it.
static bool read_count(const char *text, char end, int least, int most, int *count) {
  char *rest;
  const long number = strtol(text, &rest, 10);
  if (rest == text || *rest != end || number < least || number > most)
    return false;
  *count = (int)number;
  return true;
}

static bool read_size(struct options *options, const char *text) {
  return (read_count(text, ',', LEAST_CELLS, MOST_CELLS, &options->nx) &&
          read_count(strchr(text, ',') + 1, '\0', LEAST_CELLS, MOST_CELLS, &options->nz)) ||
         fail("--size needs NX,NZ, each from %d to %d, but was given '%s'", LEAST_CELLS, MOST_CELLS, text);
}

static bool read_time(struct options *options, const char *text) {
  char *rest;
  options->end_time = strtod(text, &rest);
  return (rest != text && !*rest && options->end_time >= 0) ||
         fail("--time needs a number of seconds that is not negative, but was given '%s'", text);
}

static bool read_case(struct options *options, const char *text) {
  for (size_t n = 0; n < sizeof scenarios / sizeof *scenarios; n++) {
    if (strcmp(text, scenarios[n].name) == 0) {
      options->scenario = &scenarios[n];
      return true;
    }
  }
  return fail("--case needs thermal, collision or density-current, but was given '%s'", text);
}

static bool read_path(struct options *options, enum output output, const char *text) {
  if (output == NETCDF && !has_netcdf)
    return fail("--netcdf needs libnetcdf, and this program was built without it");
  if (output == PNG && !has_png)
    return fail("--png needs libpng, and this program was built without it");
  options->paths[output] = text;
  return *text || fail("%s needs the name of a file", output_flags[output]);
}

static bool read_flag(struct options *options, const char *flag, const char *text) {
  if (strcmp(flag, "--case") == 0)
    return read_case(options, text);
  if (strcmp(flag, "--size") == 0)
    return read_size(options, text);
  if (strcmp(flag, "--time") == 0)
    return read_time(options, text);
  if (strcmp(flag, "--steps") == 0)
    return read_count(text, '\0', 0, MOST_STEPS, &options->steps) ||
           fail("--steps needs a whole number from 0 to %d, but was given '%s'", MOST_STEPS, text);
  if (strcmp(flag, "--frames") == 0)
    return read_count(text, '\0', 1, MOST_STEPS, &options->frames) ||
           fail("--frames needs a whole number from 1 to %d, but was given '%s'", MOST_STEPS, text);
  for (enum output output = 0; output < OUTPUT_COUNT; output++)
    if (strcmp(flag, output_flags[output]) == 0)
      return read_path(options, output, text);
  return fail("unknown flag '%s'; --help lists them", flag);
}

// Works out dt, the number of steps and the end time. Either of the last two is negative if the user did not give it.
static bool plan_steps(struct options *options) {
  options->dt = fmin((double)WIDTH / options->nx, (double)HEIGHT / options->nz) / FASTEST_SIGNAL * COURANT_NUMBER;
  if (options->steps >= 0 && options->end_time >= 0)
    return fail("give --time or --steps, but not both");
  if (options->steps >= 0) {
    options->end_time = options->steps * options->dt;
    return true;
  }
  options->end_time = options->end_time < 0 ? 400 : options->end_time;
  // Even a very short step smooths as much as a whole one, so a rounding error must not add a step.
  const double steps = ceil(options->end_time / options->dt * (1 - 1e-12));
  if (steps > MOST_STEPS)
    return fail("--time %g would take more than %d steps", options->end_time, MOST_STEPS);
  options->steps = (int)steps;
  return true;
}

bool options_parse(struct options *options, int argc, char **argv) {
  *options = (struct options){.scenario = scenarios, .nx = 200, .nz = 100, .steps = -1, .frames = 10, .end_time = -1};
  for (int n = 1; n < argc; n += 2) {
    options->wants_help = strcmp(argv[n], "--help") == 0 || strcmp(argv[n], "-h") == 0;
    if (options->wants_help)
      return true;
    const bool has_value = n + 1 < argc && strncmp(argv[n + 1], "--", 2) != 0;
    if (!read_flag(options, argv[n], has_value ? argv[n + 1] : ""))
      return false;
  }
  return plan_steps(options);
}
