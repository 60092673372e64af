// The derivatives of seeded random graphs, by all their inputs: test_random_sets DEVICE FAMILY FIRST_SEED COUNT, where
// the family is data/random_FAMILY.lua.
#include "support.h"

#include "check/derivatives.h"
#include "check/verify.h"

#include <stdlib.h>

enum { BATCH = 10, MOST_LEVELS = 48 };

static enum device device;
static const char *family;
static int first_seed, count;

struct tally {
  int sets, sizes, undecided, topologies[AXIS_COUNT][3];
  long long agreed, kinks, unresolved;
};

// The reference takes them in f64 throughout, and a device as they are drawn. The option debug would refuse most
// fields.
static struct compilation compile_sets(struct context *own, int first, int kernels) {
  struct script_request request = {.path = format("%s/random_%s.lua", getenv("TENDRIL_TEST_DATA"), family),
                                   .for_cpu = compiles_for_cpu,
                                   .wants_sets = true};
  const struct setting settings[] = {{"first", format("%d", first)},
                                     {"count", format("%d", kernels)},
                                     {"debug", "false"},
                                     {"precision", "f64"},
                                     {"some_typed", "false"}};
  for (int n = 0; n < COUNT_OF(settings) - (device == DEVICE_REFERENCE ? 0 : 2); n++)
    PUSH(ARENA, &request.settings, settings[n]);
  struct compilation compilation;
  // Only reads at computed indices are a reason to leave an input out.
  if (!compile_script(own, &request, NULL, &compilation) ||
      (!equal(family, "dimensions") && strstr(text_string(&own->messages), "are left out")))
    fail_with("the sets from seed %d did not compile:\n%s", first, text_string(&own->messages));
  return compilation;
}

// At one size a derivative may well be 0 everywhere.
static bool passes(const struct loaded_set *set, struct derivative_check *check) {
  struct context own;
  context_init(&own);
  const bool passed = verify_derivatives(&own, set, check);
  const char *messages = format("%s", text_string(&own.messages));
  context_release(&own);
  if (!passed && !check->compared_nothing)
    fail_with("%s", messages);
  return passed;
}

// The derivatives may not ask for a larger domain than the value. A column that is longer than the stencils of both
// walls together behaves as any longer one does.
static void check_every_nz(const struct loaded_set *set, struct tally *tally) {
  const struct walls *walls = &set->kernels[ROLE_VALUE]->kernel->walls;
  long long cells[AXIS_COUNT];
  FOR_EACH_AXIS (axis) {
    if (set->reader.walls.least_cells[axis] > max_int(walls->least_cells[axis], 1))
      fail_with("the derivatives of %s need a larger n%c than it does", set->reader.name, axis_letter(axis));
    cells[axis] = max_int(walls->least_cells[axis], 1);
  }
  const long long last = cells[AXIS_Z] + min_int(2 * walls->reach[AXIS_Z] + 2, MOST_LEVELS);
  for (; cells[AXIS_Z] <= last; cells[AXIS_Z]++) {
    struct derivative_check check = {.seed = (uint64_t)tally->sizes, .cells = cells, .skips_taylor = true, .cases = 1};
    tally->sizes += passes(set, &check);
  }
}

static void check_set(struct context *own, const struct loaded_set *set, struct tally *tally) {
  struct derivative_check check = {.seed = (uint64_t)tally->sets++, .cases = 4};
  tally->undecided += !passes(set, &check);
  tally->agreed += check.taylor.agreed;
  tally->kinks += check.taylor.kinks;
  tally->unresolved += check.taylor.unresolved;
  FOR_EACH_AXIS (axis) {
    tally->topologies[axis][set->reader.graph.periodic[axis] + 2 * set->reader.graph.has_halo[axis]]++;
  }
  if (device == DEVICE_REFERENCE) {
    assert_true(check.dot_product.tolerance == 1e-12);
    check_every_nz(set, tally);
    return;
  }
  for (enum set_role role = ROLE_TANGENT; role <= ROLE_ADJOINT; role++)
    if (!verify_kernel(own, set->kernels[role], &(struct verification){.seed = check.seed}))
      fail_with("%s", text_string(&own->messages));
}

DEFINE_TEST(random_derivatives_pass_both_tests) {
  struct tally tally = {0};
  for (int done = 0; done < count; done += BATCH) {
    struct context own;
    context_init(&own);
    const struct compilation compilation = compile_sets(&own, first_seed + done, min_int(BATCH, count - done));
    const struct loaded *loaded = load(&compilation, device);
    for (int n = 0; n < compilation.kernels.count; n += ROLE_COUNT) {
      const struct loaded_set set = gather_set(ARENA, &loaded[n], loaded, compilation.kernels.count);
      check_set(&own, &set, &tally);
    }
    context_release(&own);
  }
  print_message(
      "%d sets, of which %d showed nothing; %d sizes; %lld points agree, %lld are at kinks, %lld unresolved\n",
      tally.sets, tally.undecided, tally.sizes, tally.agreed, tally.kinks, tally.unresolved);
  assert_true(tally.sets - tally.undecided >= count * 4 / 5 && tally.unresolved <= tally.agreed / 10);
  FOR_EACH_AXIS (axis) {
    for (int kind = 0; kind < 3 && device == DEVICE_REFERENCE && equal(family, "boxes"); kind++)
      assert_true(tally.topologies[axis][kind] >= count / 10);
  }
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  family = argc > 2 ? argv[2] : "kernels";
  first_seed = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 1;
  count = argc > 4 ? (int)strtol(argv[4], NULL, 10) : 20;
  const struct CMUnitTest tests[] = {TEST(random_derivatives_pass_both_tests)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
