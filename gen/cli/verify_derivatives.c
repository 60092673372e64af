// tendril verify --derivatives: tests each kernel's tangent and adjoint, and prints the findings.
#include "check/derivatives.h"
#include "cli/run.h"

#include <math.h>

static void add_count(struct text *out, long long count, const char *noun, const char *rest) {
  if (count)
    text_printf(out, "; %lld %s%s %s", count, noun, plural(count), rest);
}

static void add_sentences(struct text *out, const struct loaded *value, struct derivative_check *check) {
  const struct derivative_set *set = value->kernel->set;
  const struct dot_product_findings *dot = &check->dot_product;
  struct text inputs = {.arena = out->arena};
  for (int n = 0; n < set->inputs.count; n++)
    text_add_item(&inputs, ", ", set->inputs.items[n].names[ROLE_VALUE]);
  text_printf(out, "%s: the derivatives by %s pass on %s\n", value->kernel->name, inputs.bytes,
              device_name(value->device));
  text_printf(out, "  dot-product test: worst error %.1e in %d case%s", dot->worst_error, dot->cases,
              plural(dot->cases));
  add_count(out, dot->unstable_cases, "more case", "that rounding alone moves further");
  add_count(out, dot->infinite_cases, "more case", "whose adjoint is not finite");
  add_count(out, check->skipped, "case", "skipped, for long loops or by the debug checks");
  add_count(out, check->not_finite, "point", "not finite, and left out");
  if (check->skips_taylor) {
    text_add(out, "\n  Taylor test: skipped, because linearized_as or frozen makes the derivatives approximate\n");
    return;
  }
  const double order = taylor_order(&check->taylor);
  text_printf(out, "\n  Taylor test: worst error %.1e at %lld points; ", check->taylor.worst_error,
              check->taylor.agreed);
  if (isnan(order))
    text_add(out, "the remainder is only rounding");
  else
    text_printf(out, "the remainder has order %.2f", order);
  text_printf(out, "; %lld kink%s", check->taylor.kinks, plural(check->taylor.kinks));
  add_count(out, check->taylor.unresolved, "point", "that no step resolves");
  text_add(out, "\n");
}

static void add_json_taylor(struct text *out, struct taylor_findings *taylor) {
  const double order = taylor_order(taylor);
  text_printf(out, "{\"points\": %lld, \"kinks\": %lld, \"unresolved\": %lld, \"worst_error\": %.3g, \"order\": %s",
              taylor->agreed, taylor->kinks, taylor->unresolved, taylor->worst_error,
              isnan(order) ? "null" : arena_printf(out->arena, "%.3g", order));
  text_add(out, ",\n              \"steps\": [");
  for (int step = 0; step < TAYLOR_STEPS && taylor->agreed; step++)
    text_printf(out, "%s{\"step\": %g, \"remainder\": %.3g}", step ? ", " : "", taylor->steps[step],
                taylor->remainders[step] / (double)taylor->agreed);
  text_add(out, "]}");
}

static void add_json(struct text *out, const struct loaded *value, struct derivative_check *check, bool passed) {
  const struct dot_product_findings *dot = &check->dot_product;
  text_printf(out, "%s\n  {\"name\": \"%s\", \"passed\": %s, \"skipped_cases\": %d, \"points_not_finite\": %lld",
              out->length ? "," : "", value->kernel->name, truth(passed), check->skipped, check->not_finite);
  text_printf(out, ",\n   \"derivatives\": %s", json_derivative_set(out->arena, value->kernel));
  text_printf(out,
              ",\n   \"dot_product\": {\"cases\": %d, \"unstable_cases\": %d, \"infinite_cases\": %d, "
              "\"worst_error\": %.3g, \"tolerance\": %g},\n   \"taylor\": ",
              dot->cases, dot->unstable_cases, dot->infinite_cases, dot->worst_error, dot->tolerance);
  if (check->skips_taylor)
    text_add(out, "null");
  else
    add_json_taylor(out, &check->taylor);
  text_add(out, "}");
}

static void verify_set(struct context *context, const struct invocation *invocation,
                       const struct compilation *compilation, const struct loaded_set *set, struct text *out) {
  const struct loaded *value = set->kernels[ROLE_VALUE];
  struct problem state;
  struct derivative_check check = {.seed = (uint64_t)invocation->seed,
                                   .cells = invocation->has_size ? invocation->size : NULL,
                                   .extents = invocation->extents,
                                   .state = invocation->input_path ? &state : NULL};
  const bool passed = (!check.state || read_problem(context, invocation, compilation, &set->reader, &state)) &&
                      verify_derivatives(context, set, &check);
  if (invocation->json)
    add_json(out, value, &check, passed);
  else if (passed)
    add_sentences(out, value, &check);
  else
    text_printf(out, "%s: the derivatives FAILED on %s%s\n", value->kernel->name, device_name(value->device),
                check.compared_nothing ? ", because nothing was compared" : "");
}

bool verify_sets(struct context *context, const struct invocation *invocation, const struct compilation *compilation) {
  const struct loaded *loaded = load_kernels(context, compilation, invocation->device, invocation->generated_folder);
  if (!loaded)
    return false;
  struct text out = {.arena = &context->arena};
  for (int n = 0; n < compilation->kernels.count; n++) {
    if (loaded[n].kernel->role != ROLE_VALUE)
      continue;
    const struct loaded_set set = gather_set(out.arena, &loaded[n], loaded, compilation->kernels.count);
    verify_set(context, invocation, compilation, &set, &out);
  }
  if (invocation->json)
    fprintf(invocation->out, "{\"device\": \"%s\", \"kernels\": [%s\n]}\n", device_name(invocation->device), out.bytes);
  else
    fputs(out.bytes, invocation->out);
  return context->errors == 0;
}
