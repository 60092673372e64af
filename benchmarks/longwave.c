// Usage: longwave COLUMNS LEVELS POINTS [FOLDER]
// Times the radiation example, and prints JSON. The folder gets each argument's bare numbers, with x fastest.
#include "sky_inputs.h"

#include <stdbool.h>
#include <string.h>
#include <time.h>

enum { BATCHES = 7, CALLS = 3 };

static double now_ms(void) {
  struct timespec now;
  check(td_stream_synchronize(NULL));
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static int64_t pool_bytes(td_memory memory) {
  int64_t taken, held = 0;
  if (memory == TD_DEVICE)
    check(td_pool_query(&taken, &held));
  return held;
}

static void save(const struct model *model, const char *folder, const char *name, const char *location,
                 td_array array) {
  size_t bytes = model->precision == TD_F32 ? sizeof(float) : sizeof(double);
  for (int n = 0; n < 3 + array.rank; n++)
    bytes *= (size_t)(n < 3 ? array.field.extent[n] : array.extent[n - 3]);
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  void *values = malloc(bytes);
  FILE *file = fopen(path, "wb");
  if (values)
    fetch(model, location, array, values);
  if (!values || !file || fwrite(values, bytes, 1, file) != 1 || fclose(file)) {
    perror(path);
    exit(1);
  }
  free(values);
}

static void save_all(struct model model, td_grid_spec spec, const longwave_args *args, const char *folder) {
  spec.layout = "xyz";
  spec.memory = TD_HOST;
  check(td_grid_create(&model.grid, &spec));
  for (int n = 0; n < longwave_info.argument_count; n++) {
    const td_argument *argument = &longwave_info.arguments[n];
    const bool is_table = strcmp(argument->location, "---") == 0;
    td_array array = {0};
    memcpy(&array, (const char *)args + argument->offset, is_table ? sizeof array : sizeof array.field);
    save(&model, folder, argument->name, argument->location, array);
  }
  td_grid_destroy(model.grid);
}

int main(int argc, char **argv) {
  if (argc < 4) {
    fprintf(stderr, "usage: longwave COLUMNS LEVELS POINTS [FOLDER]\n");
    return 2;
  }
  const td_grid_spec spec = {.nx = strtol(argv[1], NULL, 10), .ny = 1, .nz = strtol(argv[2], NULL, 10)};
  struct model model = open_model(&longwave_info, spec);
  td_device_info device = {.name = "the CPU"};
  if (model.memory == TD_DEVICE)
    check(td_device_query(&device));
  const longwave_args args = make_sky(&model, strtol(argv[3], NULL, 10));
  const int64_t held_before = pool_bytes(model.memory);
  double best = INFINITY;
  for (int batch = 0; batch <= BATCHES; batch++) { // the first is a warm-up
    const double began = now_ms();
    for (int call = 0; call < CALLS; call++)
      check(longwave(model.grid, &args, NULL));
    best = batch ? fmin(best, (now_ms() - began) / CALLS) : best;
  }
  printf("{\"hardware\": \"%s\", \"ms\": %g, \"bytes\": %lld}\n", device.name, best,
         (long long)(pool_bytes(model.memory) - held_before));
  if (argc > 4)
    save_all(model, spec, &args, argv[4]);
  close_model(&model);
  return 0;
}
