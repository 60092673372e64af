// Seeded random graphs: test_random DEVICE FAMILY FIRST_SEED COUNT, where the family is data/random_FAMILY.lua.
// With the device "reference", it generates their code for both targets and runs none of it.
#include "coverage.h"

#include "check/verify.h"
#include "emit/emit.h"

#include <stdlib.h>

static enum device device;
static const char *family;
static int first_seed, count;

static bool nests_piecewise(const struct graph *graph) {
  bool *has_piecewise = NEW(ARENA, bool, graph->nodes.count), nests = false;
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      has_piecewise[id] |= has_piecewise[node->args[n]->id];
    nests |= node->op == OP_PIECEWISE && has_piecewise[id];
    has_piecewise[id] |= node->op == OP_PIECEWISE;
  }
  return nests;
}

static bool owns_columns(const struct compiled *kernel) {
  bool owns = false;
  for (int n = 0; n < launch_count(kernel); n++)
    owns |= first_launch(kernel)[n].plan.along[AXIS_Z].is_whole;
  return owns;
}

static struct compilation compile_family(struct context *own, bool for_cpu, int first, int kernels) {
  struct script_request request = {.path = format("%s/random_%s.lua", getenv("TENDRIL_TEST_DATA"), family),
                                   .for_cpu = for_cpu};
  PUSH(ARENA, &request.settings, (struct setting){"first", format("%d", first)});
  PUSH(ARENA, &request.settings, (struct setting){"count", format("%d", kernels)});
  struct compilation compilation;
  if (!compile_script(own, &request, NULL, &compilation))
    fail_with("the random kernels did not compile:\n%s", own == &context ? "" : text_string(&own->messages));
  assert_int_equal(compilation.kernels.count, kernels);
  return compilation;
}

// Each family leaves to the other what its own graphs have no use for, so the two cover everything.
static const char *left_to_the_other_family(void) {
  return equal(family, "boxes") ? "outer flat pieces shared kept staged walls-in-loops walls-in-scans vector-branches"
                                : "lanes exchanged row-margins growth-x growth-y growth-z checked-growth";
}

DEFINE_TEST(graphs_generate_for_both_targets) {
  enum { BATCH = 25 };
  for (int for_cpu = 0; for_cpu < 2; for_cpu++) {
    struct coverage coverage = {0};
    for (int done = 0; done < count; done += BATCH) {
      struct context own;
      context_init(&own);
      const struct compilation compilation =
          compile_family(&own, for_cpu, first_seed + done, min_int(BATCH, count - done));
      const char *source = emit_source(&own.arena, &compilation), *header = emit_header(&own.arena, &compilation);
      for (int n = 0; n < compilation.kernels.count; n++) {
        const char *name = compilation.kernels.items[n].name;
        assert_contains(source, format("td_status %s_launch(", name));
        assert_contains(header, format("td_kernel %s_info", name));
        add_coverage(&coverage, &compilation.kernels.items[n]);
      }
      context_release(&own);
    }
    assert_coverage(&coverage, for_cpu, left_to_the_other_family());
  }
}

DEFINE_TEST(graphs_agree_with_the_reference) {
  const struct compilation compilation = compile_family(&context, compiles_for_cpu, first_seed, count);
  struct coverage coverage = {0};
  for (int n = 0; n < count; n++)
    add_coverage(&coverage, &compilation.kernels.items[n]);
  assert_coverage(&coverage, compiles_for_cpu, left_to_the_other_family());

  const struct loaded *loaded = load(&compilation, device);
  int nested = 0, several = 0, reusing = 0, with_columns = 0, in_place = 0, split = 0, three_axes = 0;
  for (int n = 0; n < count; n++) {
    const struct compiled *kernel = loaded[n].kernel;
    struct verification verification = {.seed = (uint64_t)n};
    if (!verify_kernel(&context, &loaded[n], &verification))
      fail_with("%s differs", kernel->name);
    nested += nests_piecewise(&kernel->graph);
    with_columns += owns_columns(kernel);
    in_place += kernel->interface.moved_in_place != NULL;
    three_axes += !memchr(kernel->interface.is_shifted, false, AXIS_COUNT);
    split += kernel->parts.count > 0;
    several += kernel->graph.output_count > 1;
    reusing += !has_patches(&kernel->plan) && kernel->plan.buffer_count > kernel->program.demands.storages;
  }
  // The graphs must stay hard.
  print_message(
      "%d graphs: %d nest piecewise, %d have several outputs, %d reuse shared memory, %d own columns, %d shift a "
      "field that they update, %d are split\n",
      count, nested, several, reusing, with_columns, in_place, split);
  assert_true(nested >= count / 4 && several >= count / 2 && with_columns >= count / 8);
  assert_true(equal(family, "boxes") ? three_axes >= count / 3 : reusing >= count / 10 && in_place >= count / 20);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  family = argc > 2 ? argv[2] : "kernels";
  first_seed = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 1;
  count = argc > 4 ? (int)strtol(argv[4], NULL, 10) : 50;
  const struct CMUnitTest running[] = {TEST(graphs_agree_with_the_reference)},
                          generating[] = {TEST(graphs_generate_for_both_targets)};
  return device == DEVICE_REFERENCE ? cmocka_run_group_tests(generating, NULL, NULL)
                                    : cmocka_run_group_tests(running, NULL, NULL);
}
