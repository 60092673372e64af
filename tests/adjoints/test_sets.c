// differentiable_kernel, the option derivatives, and verify --derivatives, on the device that the argument names.
#include "command_line.h"

#include "check/derivatives.h"

#include <stdlib.h>

static enum device device;

// Such as "a q_tl > out_tl": what it reads, and what it writes. A ! marks what it does both to.
static const char *signature(const struct compilation *compilation, const char *name) {
  const struct compiled *kernel = compilation->kernels.items;
  while (!equal(kernel->name, name))
    assert_true(++kernel < compilation->kernels.items + compilation->kernels.count);
  struct text read = {.arena = ARENA}, written = {.arena = ARENA};
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    text_add_item(is_written(argument) ? &written : &read, " ",
                  format("%s%s", argument->name, argument->role == TD_IN_PLACE ? "!" : ""));
  }
  return format("%s > %s", text_string(&read), text_string(&written));
}

static const struct compilation *compile_set(const char *text, const char *setting) {
  return compile(format("%s\n%s", PRELUDE, text), setting);
}

static const char *verify_command(const char *text) {
  return format("verify %s --derivatives --device %s", write_scratch("test.lua", format("%s\n%s", PRELUDE, text)),
                device_name(device));
}

// What is declared

DEFINE_TEST(a_set_has_three_kernels) {
  const struct compilation *set = compile_set(
      "differentiable_kernel('k', { precision = 'f32', schedule = 'tile', budget = { bytes = 99 } }, { q, dt })"
      "  { out = dt * a * q } kernel 'after' { out = f }",
      "layout=xyz");
  assert_int_equal(set->kernels.count, 4);
  assert_string_equal(signature(set, "k"), "a dt q > out");
  assert_string_equal(signature(set, "k_tl"), "a dt dt_tl q q_tl > out_tl");
  assert_string_equal(signature(set, "k_ad"), "a dt out_ad q > dt_ad q_ad");
  const struct options *options = &set->kernels.items[ROLE_ADJOINT].options;
  assert_true(options->arithmetic.single && equal(options->layout, "xyz") &&
              options->budget[BUDGET_BYTES] == NO_BUDGET);
  assert_null(set->kernels.items[3].set);
}

DEFINE_TEST(outputs_of_one_name_may_differ_between_sets) {
  const struct compilation *sets =
      compile_set("kernel 'one' { out = 2 * a } kernel 'two' { out = 2 * f }", "derivatives=true");
  assert_string_equal(signature(sets, "one_ad"), "out_ad > a_ad");
  assert_string_equal(signature(sets, "two_ad"), "out_ad > f_ad");
}

DEFINE_TEST(the_option_leaves_out_what_has_no_derivative) {
  const struct compilation *set = compile_set(
      "local n = field('n', 'ccc', { type = 'i32' })\n"
      "kernel 'k' { out = where(gt(b, 0), n * a, gamma(c)), most = domain_max(a), whole = stored(a, { type = 'u8' }) }",
      "derivatives=true");
  assert_string_equal(signature(set, "k_ad"), "b n out_ad > a_ad");
  assert_contains(text_string(&context.messages), "the derivatives by 'c' are left out");
  assert_int_equal(count_occurrences(text_string(&context.messages), "warning"), 1);
}

DEFINE_TEST(an_input_that_is_not_read_draws_one_warning) {
  assert_string_equal(signature(compile_set("differentiable_kernel('k', {}, { a, b }) { out = 2 * a }", NULL), "k_ad"),
                      "out_ad > a_ad b_ad");
  assert_contains(text_string(&context.messages), "no output of 'k' depends on 'b'");
  assert_int_equal(count_occurrences(text_string(&context.messages), "warning"), 1);
}

DEFINE_TEST(a_script_may_keep_the_names_for_itself) {
  const struct compilation *own = compile_set(
      "local differentiable_kernel = option('derivatives', 2) kernel 'k' { out = differentiable_kernel * a }",
      "derivatives=3");
  assert_int_equal(own->kernels.count, 1);
}

DEFINE_TEST(derivatives_are_stored_as_their_values_are) {
  const struct compilation *set =
      compile_set("local m, n = dimension 'm', dimension 'n'\n"
                  "local r = field('r', 'ccc', { type = 'f32', dims = { n, m } })\n"
                  "differentiable_kernel('k', nil, { r }) { out = stored(r * r, { dims = { n, m } }) }",
                  NULL);
  for (enum set_role role = ROLE_TANGENT; role <= ROLE_ADJOINT; role++) {
    const struct interface *interface = &set->kernels.items[role].interface;
    const struct format of_input = find_argument(interface, role == ROLE_TANGENT ? "r_tl" : "r_ad")->format,
                        of_output = find_argument(interface, role == ROLE_TANGENT ? "out_tl" : "out_ad")->format;
    assert_true(of_input.type == STORED_F32 && of_output.type == STORED_REAL);
    assert_true(equal(of_input.dimensions[0]->name, "n") && equal(of_output.dimensions[0]->name, "n"));
  }
}

DEFINE_TEST(mistakes_are_reported_at_the_kernel) {
  static const char *const cases[][2] = {
      {"differentiable_kernel('k', {}) { out = a }",
       "argument 3 of differentiable_kernel must list some inputs, but is nil"},
      {"differentiable_kernel('k', {}, {}) { out = a }", "but is an empty table"},
      {"differentiable_kernel('k', 1, { a }) { out = a }", "the options must be a table"},
      {"differentiable_kernel('k', {}, { 'a' }) { out = a }",
       "input 1 of differentiable_kernel must be a field or a scalar"},
      {"differentiable_kernel('k', {}, { a, 2 * a }) { out = a }", "input 2 of"},
      {"differentiable_kernel('k', {}, { z_f }) { out = z_f }", "but is geometry"},
      {"local n = field('n', 'ccc', { type = 'u8' }) differentiable_kernel('k', {}, { n }) { out = n }",
       "holds integers"},
      {"differentiable_kernel('k', {}, { a }) { out = a * center 'a_tl' }", "need the name 'a_tl', which is in use"},
      {"differentiable_kernel('k', {}, { a }) { a = 2 * a, a_new = a }", "need the name 'a_new_tl'"},
      {"differentiable_kernel('k', {}, { a }) { out = a } kernel 'k_ad' { out = a }",
       "there is already a kernel 'k_ad'"},
      {"differentiable_kernel('k', {}, { a }) { out = domain_max(a) }", "the output 'out' is a domain_max"},
      {"differentiable_kernel('k', {}, { a }) { out = stored(a, { type = 'u8' }) }",
       "no output that can be differentiated"},
      {"kernel('k', { derivatives = 'a, d' }) { out = a }", "lists 'd', but the script declares no such input"},
      {"kernel 'k' { dy = jvp(a * dy, a, b) }",
       "'dy' is the name of part of the grid's geometry, which this kernel reads"},
      {"kernel('k', { derivatives = 1 }) { out = a }", "the option derivatives cannot be '1'"},
  };
  for (int n = 0; n < COUNT_OF(cases); n++) {
    expect(format("check %s", write_scratch("test.lua", format("%s\n%s", PRELUDE, cases[n][0]))), 1, cases[n][1]);
    assert_contains(errors, format("test.lua:%d: error", 2 + count_occurrences(PRELUDE, "\n")));
  }
}

DEFINE_TEST(explain_tells_the_roles) {
  expect(format("explain %s --json --backend cpu --kernel k_ad",
                write_scratch("test.lua", "local q = center 'q'\n"
                                          "differentiable_kernel('k', { accumulate = true }, { q }) { q = q * q }")),
         0,
         "{\"role\": \"adjoint\", \"value\": \"k\", \"tangent\": \"k_tl\", \"adjoint\": \"k_ad\", \"is_exact\": true");
  assert_contains(out, "{\"name\": \"q\", \"tangent\": \"q_tl\", \"adjoint\": \"q_ad\", \"accumulates\": true}");
  assert_contains(out, "{\"name\": \"q\", \"tangent\": \"q_new_tl\", \"adjoint\": \"q_new_ad\"}");
}

DEFINE_TEST(flags_that_need_others_are_refused) {
  const char *script = write_scratch("test.lua", "kernel 'k' { out = broadcast(z_c, 'ccc') }");
  expect(format("verify %s --json", script), 2, "verify takes --json only with --derivatives");
  expect(format("verify %s --derivatives --scalar dt=1", script), 2, "verify takes --scalar only with --in");
  expect(format("verify %s --derivatives --device reference", script), 1, "test.lua has no derivatives to verify");
}

// What it computes

DEFINE_TEST(an_adjoint_accumulates_into_fields_but_not_into_sums) {
  const struct compilation *set = compile_set("differentiable_kernel('k', { accumulate = true }, { q, s, p, dt }) { q "
                                              "= interior(dt * shift(q, 1) * q + s + p) }",
                                              NULL);
  assert_string_equal(signature(set, "k_tl"), "dt dt_tl p_tl q q_tl s_tl > q_new_tl");
  assert_string_equal(signature(set, "k_ad"), "dt q q_new_ad > dt_ad p_ad q_ad! s_ad!");
  const struct loaded *adjoint = &load(set, device)[ROLE_ADJOINT];
  struct problem problem = column_problem(adjoint->kernel, 3, NULL);
  set_input(adjoint->kernel, &problem, "dt", (const double[]){2});
  set_input(adjoint->kernel, &problem, "q", (const double[]){1, 2, 3});
  set_input(adjoint->kernel, &problem, "q_new_ad", (const double[]){1, 10, 100});
  set_input(adjoint->kernel, &problem, "q_ad", (const double[]){1000, 2000, 3000});
  set_input(adjoint->kernel, &problem, "s_ad", (const double[]){500});
  // The top of q is not written, so its new value is its old one.
  ASSERT_VALUES(run_for(adjoint, &problem, "q_ad"), 1004, 2062, 3140);
  ASSERT_VALUES(run_for(adjoint, &problem, "s_ad"), 511);
  ASSERT_VALUES(run_for(adjoint, &problem, "p_ad"), 1, 10, 0);
  ASSERT_VALUES(run_for(adjoint, &problem, "dt_ad"), 62);
}

DEFINE_TEST(sets_of_every_kind_pass) {
  expect(verify_command(
             "local n = dimension 'n' local r, k = field('r', 'ccc', { dims = { n } }), array('k', n)\n"
             "local u = field('u', 'fcc')\n"
             "differentiable_kernel('halos', { x = 'halo', y = 'halo', z = 'halo' }, { q, u, w, s })\n"
             "  { out = x.div(x.upwind3(u, q)) + div(w * interp(q)) * y.shift(s, 2) }\n"
             "differentiable_kernel('arrays', { levels = 'top_down', accumulate = true }, { r, k, a })\n"
             "  { r = r * k * column_sum(a * r), masses = domain_sum(r * r), cost = domain_sum(n.sum(k) * a) }\n"
             "differentiable_kernel('single', { precision = 'f32', heights = 'field' }, { q, p }) { out = grad(exp(p), "
             "G), sum = q + p }\n"
             "differentiable_kernel('changes', {}, { u }) { dx = x.div(u * u), dy = u }\n"
             "kernel 'plain' { out = a }"),
         0, "halos: the derivatives by q, s, u, w pass");
  assert_int_equal(count_occurrences(out, "dot-product test: worst error"), 4);
  assert_int_equal(count_occurrences(out, "Taylor test: worst error"), 4);
  assert_string_equal(errors, "");
}

DEFINE_TEST(an_adjoint_has_the_checks_of_debug) {
  assert_verified(compile_set("differentiable_kernel('k', { debug = true }, { q, w })\n"
                              "  { out = div(upwind3(w, q, O1), Z) }",
                              NULL),
                  device);
}

// What verify says

DEFINE_TEST(verify_gives_the_order_and_counts_kinks) {
  const char *command = verify_command("kernel 'smooth' { out = exp(a) * b } kernel 'linear' { out = grad(w) }\n"
                                       "kernel 'bent' { out = abs(a) } kernel 'rough' { out = frozen(a) * a }");
  expect(format("%s --kernel smooth", command), 0, "the remainder has order 2.00; 0 kinks");
  expect(format("%s --kernel linear", command), 0, "the remainder is only rounding; 0 kinks");
  expect(format("%s --kernel bent", command), 0, " kinks");
  assert_null(strstr(out, "; 0 kinks"));
  expect(format("%s --kernel rough", command), 0, "Taylor test: skipped");
  expect(format("%s --json", command), 0, "\"taylor\": null");
  assert_int_equal(count_occurrences(out, "\"passed\": true"), 4);
}

DEFINE_TEST(verify_fails_if_it_compares_nothing) {
  expect(format("%s --size 0,2,2", verify_command("kernel 'k' { out = a }")), 1, "the domain is empty");
  expect(verify_command("differentiable_kernel('k', {}, { a }) { out = a * log(-1 - a * a) }"), 1,
         "nothing of the derivatives of 'k' was compared: the value or the tangent is not finite");
  expect(verify_command("differentiable_kernel('k', {}, { a }) { out = floor(a) }"), 1, "the tangent is 0 everywhere");
}

// The set is made of kernels from two scripts that differ by a little.
static bool passes_mixed(const char *change, enum set_role first_changed, enum set_role last_changed) {
  const char *text = "differentiable_kernel('k', {}, { q, w }) { out = div(w * interp(q * q), { bottom = value(%s), "
                     "top = value(0) }) }";
  const struct loaded *right = load(compile_set(format(text, "at_bottom(q)"), NULL), DEVICE_REFERENCE),
                      *wrong = load(compile_set(format(text, change), NULL), DEVICE_REFERENCE);
  struct loaded_set set = gather_set(ARENA, right, right, ROLE_COUNT);
  for (enum set_role role = first_changed; role <= last_changed; role++)
    set.kernels[role] = &wrong[role];
  return verify_derivatives(&context, &set, &(struct derivative_check){.cells = (long long[]){3, 2, 20}});
}

DEFINE_TEST(verify_finds_a_small_fault_at_one_wall) {
  assert_true(passes_mixed("at_bottom(q) + 1", ROLE_TANGENT, ROLE_ADJOINT));
  assert_false(passes_mixed("at_bottom(q) * (1 + 1e-8)", ROLE_ADJOINT, ROLE_ADJOINT));
  assert_contains(text_string(&context.messages), "k_ad is not the transpose of k_tl at size 3,2,20");
  assert_false(passes_mixed("at_bottom(q) * (1 + 1e-4)", ROLE_TANGENT, ROLE_ADJOINT));
  assert_contains(text_string(&context.messages), ", 0) of size 3,2,20, but differences of 'out' give");
}

// The examples

static void verify_example(const char *name, const char *flags) {
  expect(format("verify %s --derivatives --device %s --set precision=f64 %s", example_path(name), device_name(device),
                flags),
         0, "Taylor test");
}

DEFINE_TEST(the_examples_pass) {
  static const char *const names[] = {"assimilation/assimilation",
                                      "hevi",
                                      "cmake-fortran/mixing",
                                      "diffusion",
                                      "dimensions/isobaric",
                                      "dimensions/longwave",
                                      "dimensions/transport",
                                      "hdiff",
                                      "implicit",
                                      "kessler",
                                      "meson-c/column",
                                      "miniweather/miniweather",
                                      "moist/moist",
                                      "nested",
                                      "operators",
                                      "ordinary/advection",
                                      "ordinary/continuity",
                                      "ordinary/diagnostics",
                                      "ordinary/diffusion",
                                      "ordinary/filter",
                                      "ordinary/laplacian",
                                      "ordinary/sponge",
                                      "ordinary/two_stages",
                                      "radiation",
                                      "real/acoustic",
                                      "real/hydro",

                                      "real/ppm",
                                      "shallow_water",
                                      "tendencies",
                                      "tracer",
                                      "tracers",
                                      "vadv",
                                      "weno"};
  for (int n = 0; n < COUNT_OF(names); n++)
    verify_example(names[n], "");
  verify_example("cmake-cpp/heat", format("-I %s/../../examples/cmake-cpp/lua", getenv("TENDRIL_TEST_DATA")));
  verify_example("dimensions/remapping", "--size 2,1,6");
  verify_example("real/ocean", "--kernel ocean_all --size 3,3,4");
}

DEFINE_TEST(the_cloud_scheme_passes_on_its_atmosphere) {
  const char *air = scratch_path("air");
  assert_int_equal(tendril(format("run %s --device reference --size 6,1,60 --scalar dx=1 --out %s",
                                  example_path("cloud/atmosphere"), air)),
                   0);
  verify_example("cloud/cloud_scheme", format("--in %s --scalar dt=3600", air));
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  if (argc > 2)
    cmocka_set_test_filter(argv[2]);
  const struct CMUnitTest interpreted[] = {
      TEST(a_set_has_three_kernels),
      TEST(outputs_of_one_name_may_differ_between_sets),
      TEST(the_option_leaves_out_what_has_no_derivative),
      TEST(an_input_that_is_not_read_draws_one_warning),
      TEST(a_script_may_keep_the_names_for_itself),
      TEST(derivatives_are_stored_as_their_values_are),
      TEST(mistakes_are_reported_at_the_kernel),
      TEST(explain_tells_the_roles),
      TEST(flags_that_need_others_are_refused),
      TEST(verify_gives_the_order_and_counts_kinks),
      TEST(verify_fails_if_it_compares_nothing),
      TEST(verify_finds_a_small_fault_at_one_wall),
      TEST(the_examples_pass),
  };
  const struct CMUnitTest anywhere[] = {TEST(an_adjoint_accumulates_into_fields_but_not_into_sums),
                                        TEST(sets_of_every_kind_pass), TEST(an_adjoint_has_the_checks_of_debug)},
                          slow_to_compile[] = {TEST(the_cloud_scheme_passes_on_its_atmosphere)};
  return (device == DEVICE_REFERENCE ? cmocka_run_group_tests(interpreted, NULL, NULL) : 0) +
         cmocka_run_group_tests(anywhere, NULL, NULL) +
         (device == DEVICE_REFERENCE || device == DEVICE_CUDA ? cmocka_run_group_tests(slow_to_compile, NULL, NULL)
                                                              : 0);
}
