// Seeded random graphs with dimensions: test_random_dimensions DEVICE FIRST_SEED COUNT. With the device "reference", it
// generates their code for both targets and runs none of it.
#include "support.h"

#include "check/verify.h"
#include "emit/emit.h"

#include <stdlib.h>

static enum device device;
static int first_seed, count;

// What the graphs must keep having, in the launches that they become.
enum feature { DEALT, COPIED, POINT_FOLD, COLUMN_FOLD, MOVED_GATHER, GATHERED_LEVEL, PICKED_LEVEL, FEATURE_COUNT };

static void note_features(const struct compiled *launch, int seen[FEATURE_COUNT]) {
  seen[DEALT] += launch->interface.dimensions != 0;
  seen[COPIED] += launch->copies > 1 || !launch->options.target->has_blocks;
  for (int id = 0; id < launch->resolved.nodes.count; id++) {
    const struct node *node = launch->resolved.nodes.items[id];
    if (node->op == OP_LOOP && node->own->folded)
      seen[node->needs_column ? COLUMN_FOLD : POINT_FOLD]++;
    seen[MOVED_GATHER] += node->op == OP_GATHER && (node->moved[AXIS_X] || node->moved[AXIS_Y] || node->moved[AXIS_Z]);
    seen[GATHERED_LEVEL] += node->op == OP_GATHER && node->arg_count > node->table->format.rank;
    seen[PICKED_LEVEL] += node->op == OP_AT;
  }
}

static struct compilation compile_graphs(bool for_cpu) {
  struct script_request request = {.path = format("%s/random_dimensions.lua", getenv("TENDRIL_TEST_DATA")),
                                   .for_cpu = for_cpu};
  PUSH(ARENA, &request.settings, (struct setting){"first", format("%d", first_seed)});
  PUSH(ARENA, &request.settings, (struct setting){"count", format("%d", count)});
  struct compilation compilation;
  if (!compile_script(&context, &request, NULL, &compilation))
    fail_with("the random kernels did not compile");
  assert_int_equal(compilation.kernels.count, count);
  int seen[FEATURE_COUNT] = {0};
  for (const struct compiled *kernel = compilation.kernels.items; kernel < compilation.kernels.items + count; kernel++)
    for (int n = 0; n < launch_count(kernel); n++)
      note_features(first_launch(kernel) + n, seen);
  for (int feature = 0; feature < FEATURE_COUNT; feature++)
    if (!seen[feature])
      fail_with("no graph has feature %d", feature);
  return compilation;
}

DEFINE_TEST(graphs_generate_for_both_targets) {
  for (int for_cpu = 0; for_cpu < 2; for_cpu++) {
    const struct compilation compilation = compile_graphs(for_cpu);
    assert_contains(emit_source(ARENA, &compilation), format("td_status random_%d_launch(", first_seed + count - 1));
  }
}

// The frames meet their awkward grids in test_random. Here the extents are awkward: a group of indices is whole or
// short.
DEFINE_TEST(graphs_agree_with_the_reference) {
  static const long long cells[][AXIS_COUNT] = {{5, 3, 7}, {4, 4, 12}, {2, 1, 35}},
                         extents[][TD_MAX_DIMENSIONS] = {{5, 2, 3}, {4, 3, 3}, {1, 5, 3}};
  const struct compilation compilation = compile_graphs(compiles_for_cpu);
  const struct loaded *loaded = load(&compilation, device);
  int compared = 0;
  for (int n = 0; n < count * COUNT_OF(cells); n++) {
    const struct loaded *one = &loaded[n / COUNT_OF(cells)];
    long long size[AXIS_COUNT];
    FOR_EACH_AXIS (axis) {
      size[axis] = max_int((int)cells[n % COUNT_OF(cells)][axis], one->kernel->walls.least_cells[axis]);
    }
    struct verification verification = {.seed = (uint64_t)n, .cells = size, .extents = extents[n % COUNT_OF(cells)]};
    if (verify_kernel(&context, one, &verification))
      compared++;
    else if (!verification.compared_nothing)
      fail_with("%s differs", one->kernel->name);
  }
  assert_true(compared >= count * COUNT_OF(cells) * 4 / 5); // the others are those that debug refuses
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  first_seed = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;
  count = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 20;
  const struct CMUnitTest running[] = {TEST(graphs_agree_with_the_reference)},
                          generating[] = {TEST(graphs_generate_for_both_targets)};
  return device == DEVICE_REFERENCE ? cmocka_run_group_tests(generating, NULL, NULL)
                                    : cmocka_run_group_tests(running, NULL, NULL);
}
