// miniWeather: steps the model, reports on it, and writes what was asked for. See docs/miniweather.md.
#include "host.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REPORTS = 10 };
enum { EXIT_USAGE = 2, EXIT_NO_DEVICE = 77 }; // test runners read 77 as "skipped"

struct run {
  struct options options;
  struct model model;
  bool leads;       // this is the first rank, which alone prints and writes
  double *gathered; // four whole fields, if it has outputs
  struct totals first, latest;
  double seconds; // the time spent in steps
  td_status status;
};

static bool check(struct run *run, td_status status) {
  run->status = status;
  return status == TD_OK || fail("%s: %s", td_status_name(status), td_last_error());
}

static double wall_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double time_after(const struct options *options, int steps) {
  return steps == options->steps ? options->end_time : steps * options->dt;
}

// Divides the run into `parts` equal parts. Returns whether it is at its start, or has just passed the end of a part.
static bool is_due(const struct run *run, int parts) {
  const long long step = run->model.steps, steps = run->options.steps;
  return step == 0 || step * parts / steps != (step - 1) * parts / steps;
}

static bool frame_is_due(const struct run *run) {
  return run->options.paths[NETCDF] && is_due(run, run->options.frames);
}

static bool prepare_outputs(struct run *run) {
  const struct options *options = &run->options;
  if (!options->paths[NETCDF] && !options->paths[PNG] && !options->paths[NPY])
    return true;
  run->gathered = malloc(sizeof(double) * COMPONENT_COUNT * options->nx * options->nz);
  if (!run->gathered)
    return fail("out of memory for the outputs");
  return drafts_create(options->paths) && (!options->paths[NETCDF] || frames_start(options));
}

static void print_heading(const struct run *run) {
  const struct options *options = &run->options;
  printf("%s: %d x %d cells, %d steps of %.3g s, on %s", options->scenario->name, options->nx, options->nz,
         options->steps, options->dt, run->model.device.name);
  if (ranks_count() > 1)
    printf(", in %d ranks", ranks_count());
  printf("\n\n  done    time (s)        dM/M           dE/E\n");
}

static void print_progress(const struct run *run) {
  const int step = run->model.steps, steps = run->options.steps;
  printf("%4.0f %%  %10.2f  %10.2e  %13.6e\n", steps ? 100.0 * step / steps : 100, time_after(&run->options, step),
         run->latest.mass / run->first.mass - 1, run->latest.energy / run->first.energy - 1);
  fflush(stdout);
}

static bool observe(struct run *run) {
  const double time = time_after(&run->options, run->model.steps);
  if (!check(run, model_totals(&run->model, &run->latest)))
    return false;
  if (!isfinite(run->latest.energy))
    return fail("the flow became unstable before %g s", time);
  if (run->model.steps == 0)
    run->first = run->latest;
  if (run->leads && is_due(run, REPORTS))
    print_progress(run);
  return !frame_is_due(run) || (check(run, model_gather_diagnostics(&run->model, run->gathered)) &&
                                ranks_agree(!run->leads || frames_add(time, run->gathered, run->latest)));
}

// Steps until there is something to observe.
static bool advance(struct run *run) {
  const struct options *options = &run->options;
  const double start = wall_clock();
  do {
    const double left = options->end_time - time_after(options, run->model.steps);
    if (!check(run, model_step(&run->model, fmin(options->dt, left))))
      return false;
  } while (!is_due(run, REPORTS) && !frame_is_due(run));
  const bool ok = check(run, model_wait(&run->model));
  run->seconds += wall_clock() - start;
  return ok;
}

static bool finish_outputs(struct run *run, double *scale) {
  const char *const *paths = run->options.paths;
  const int nx = run->options.nx, nz = run->options.nz;
  if (paths[PNG] && !(check(run, model_gather_diagnostics(&run->model, run->gathered)) &&
                      ranks_agree(!run->leads || picture_draw(run->gathered + (size_t)THETA * nx * nz, nx, nz, scale))))
    return false;
  if (paths[NPY] && !(check(run, model_gather_state(&run->model, run->gathered)) &&
                      ranks_agree(!run->leads || npy_save(run->gathered, nx, nz))))
    return false;
  return ranks_agree(!run->leads || ((!paths[NETCDF] || frames_finish()) && drafts_publish()));
}

static void print_summary(const struct run *run, double scale) {
  const char *const *paths = run->options.paths;
  printf("\ndM/M = %.2e, dE/E = %.6e", run->latest.mass / run->first.mass - 1,
         run->latest.energy / run->first.energy - 1);
  if (run->options.steps)
    printf(", %.3g ms a step", 1e3 * run->seconds / run->options.steps);
  printf("\n");
  if (paths[NPY])
    printf("state:    %s\n", paths[NPY]);
  if (paths[NETCDF])
    printf("frames:   %s\n", paths[NETCDF]);
  if (paths[PNG])
    printf("picture:  %s, whose brightest colour is %.2f K from the background\n", paths[PNG], scale);
}

static bool simulate(struct run *run) {
  if (!check(run, model_create(&run->model, &run->options)) || !ranks_agree(!run->leads || prepare_outputs(run)))
    return false;
  if (run->leads)
    print_heading(run);
  bool ok = observe(run);
  while (ok && run->model.steps < run->options.steps)
    ok = advance(run) && observe(run);
  double scale = 0;
  ok = ok && finish_outputs(run, &scale);
  if (ok && run->leads)
    print_summary(run, scale);
  return ok;
}

int main(int argc, char **argv) {
  ranks_start();
  struct run run = {.leads = ranks_is_first()};
  int status = EXIT_SUCCESS;
  if (!options_parse(&run.options, argc, argv)) {
    status = EXIT_USAGE;
  } else if (run.options.wants_help) {
    if (run.leads)
      options_print_help();
  } else if (!simulate(&run)) {
    status = run.status == TD_ERROR_NO_DEVICE ? EXIT_NO_DEVICE : EXIT_FAILURE;
  }
  drafts_remove();
  free(run.gathered);
  model_destroy(&run.model);
  ranks_stop();
  return status;
}
