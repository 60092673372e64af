// Usage: assimilate [CHART.svg]
// Two twin experiments. A true run makes observations at later times. From those alone, 4D-Var recovers the initial
// state, and a calibration the profile of mixing. It fails unless both end near the truth.
#include "../host.h"
#include "assimilation.h"
#include "chart.h"
#include "minimise.h"

enum { NX = 32, NZ = 12, STEPS = 40, OBSERVED_EVERY = 4 };

static const double DT = 0.01; // the slice is 1 wide and 1 high

static double z_f[NZ + 1], true_q[NZ][NX], true_log_K[NZ + 1];

static struct model model;
static td_field q[STEPS + 1]; // the adjoint of each step needs the state before it
static td_field observed[STEPS / OBSERVED_EVERY + 1], log_K, cost, q_ad[2], log_K_ad;

static void run_forward(const double *start, const double *mixing) {
  send_field(&model, "ccc", q[0], start);
  send_field(&model, "--f", log_K, mixing);
  for (int n = 0; n < STEPS; n++)
    check(advance(model.grid, &(advance_args){.q = q[n], .log_K = log_K, .dt = DT, .q_next = q[n + 1]}, NULL));
}

// Gives the misfit at step n, and adds its gradient to that step's q_ad.
static double observe(int n) {
  const td_field seen = observed[n / OBSERVED_EVERY];
  double value;
  check(misfit(model.grid, &(misfit_args){.q = q[n], .observed = seen, .cost = cost}, NULL));
  check(misfit_ad(model.grid, &(misfit_ad_args){.q = q[n], .observed = seen, .cost_ad = 1, .q_ad = q_ad[n % 2]}, NULL));
  fetch_field(&model, "---", cost, &value);
  return value;
}

// Gives the cost of the latest run, and its gradients with respect to the initial state and to the mixing.
static double run_backward(double *by_start, double *by_mixing) {
  static const double zeros[NZ][NX];
  double total = 0, of_step[NZ + 1];
  send_field(&model, "ccc", q_ad[STEPS % 2], zeros);
  for (int k = 0; k <= NZ; k++)
    by_mixing[k] = 0;
  for (int n = STEPS; n > 0; n--) {
    total += n % OBSERVED_EVERY ? 0 : observe(n);
    const advance_ad_args args = {.q = q[n - 1],
                                  .log_K = log_K,
                                  .dt = DT,
                                  .q_next_ad = q_ad[n % 2],
                                  .q_ad = q_ad[(n - 1) % 2],
                                  .log_K_ad = log_K_ad};
    check(advance_ad(model.grid, &args, NULL));
    fetch_field(&model, "--f", log_K_ad, of_step);
    for (int k = 0; k <= NZ; k++)
      by_mixing[k] += of_step[k];
  }
  fetch_field(&model, "ccc", q_ad[0], by_start);
  return total;
}

static double cost_of_start(const double *start, double *gradient) {
  run_forward(start, true_log_K);
  return run_backward(gradient, (double[NZ + 1]){0});
}

static double cost_of_mixing(const double *mixing, double *gradient) {
  run_forward(true_q[0], mixing);
  return run_backward((double[NZ *NX]){0}, gradient);
}

// Two plumes, and mixing that is strongest low down. Nothing depends on K at the walls, so that is left as guessed.
static void make_truth(double guessed_log_K) {
  for (int k = 0; k <= NZ; k++) {
    z_f[k] = (double)k / NZ;
    true_log_K[k] = k % NZ ? log(0.002 + 0.03 * exp(-pow((z_f[k] - 0.3) / 0.2, 2))) : guessed_log_K;
  }
  for (int k = 0; k < NZ; k++)
    for (int i = 0; i < NX; i++) {
      const double x = (i + 0.5) / NX, z = (k + 0.5) / NZ;
      true_q[k][i] = exp(-pow(hypot(x - 0.35, z - 0.3) / 0.16, 2)) + 0.6 * exp(-pow(hypot(x - 0.6, z - 0.7) / 0.2, 2));
    }
}

static void start_model(void) {
  model = open_model(&advance_info,
                     (td_grid_spec){.nx = NX, .ny = 1, .nz = NZ, .x = TD_PERIODIC, .dx = 1.0 / NX, .z_f = z_f});
  for (int n = 0; n <= STEPS; n++)
    q[n] = new_field(&model, "ccc", NULL);
  q_ad[0] = new_field(&model, "ccc", NULL);
  q_ad[1] = new_field(&model, "ccc", NULL);
  log_K = new_field(&model, "--f", NULL);
  log_K_ad = new_field(&model, "--f", NULL);
  cost = new_field(&model, "---", NULL);
  run_forward(true_q[0], true_log_K);
  for (int n = OBSERVED_EVERY; n <= STEPS; n += OBSERVED_EVERY) {
    observed[n / OBSERVED_EVERY] = new_field(&model, "ccc", NULL);
    check(td_field_copy(&observed[n / OBSERVED_EVERY], &q[n], NULL));
  }
}

static double distance(const double *a, const double *b, int count) {
  double sum = 0;
  for (int n = 0; n < count; n++)
    sum += (a[n] - b[n]) * (a[n] - b[n]);
  return sqrt(sum);
}

// Minimises the cost from a guess. Fills in the curves of the cost and of the error, and gives the final relative
// error.
static double recover(const char *what, cost_function *cost_of, int unknowns, const double *guess, const double *truth,
                      struct curve curves[2]) {
  static struct search search;
  start_search(&search, cost_of, unknowns, guess);
  const double first_cost = search.cost, first_error = distance(guess, truth, unknowns);
  for (int iteration = 0; iteration <= ITERATIONS; iteration++) {
    if (iteration)
      improve(&search);
    curves[0].values[iteration] = search.cost / first_cost;
    curves[1].values[iteration] = distance(search.x, truth, unknowns) / first_error;
  }
  printf("%s: %d iterations leave %.0e of the cost, and %.0e of the error\n", what, ITERATIONS,
         curves[0].values[ITERATIONS], curves[1].values[ITERATIONS]);
  return curves[1].values[ITERATIONS];
}

int main(int argc, char **argv) {
  static const double guessed_q[NZ * NX];
  double guessed_log_K[NZ + 1];
  for (int k = 0; k <= NZ; k++)
    guessed_log_K[k] = log(0.01);
  make_truth(guessed_log_K[0]);
  start_model();
  struct curve curves[] = {{.label = "initial state: cost", .colour = "#1f6fb4"},
                           {.label = "initial state: error", .colour = "#1f6fb4", .is_dashed = true},
                           {.label = "mixing: cost", .colour = "#d9631e"},
                           {.label = "mixing: error", .colour = "#d9631e", .is_dashed = true}};
  const double of_start = recover("initial state", cost_of_start, NZ * NX, guessed_q, true_q[0], curves);
  const double of_mixing = recover("mixing", cost_of_mixing, NZ + 1, guessed_log_K, true_log_K, curves + 2);
  close_model(&model);
  if (argc > 1 && !draw_chart(argv[1], curves, 4)) {
    perror(argv[1]);
    return 1;
  }
  return !(of_start < 0.02 && of_mixing < 0.02);
}
