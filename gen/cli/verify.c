// tendril verify: compares each kernel on a device with the reference interpreter, and prints how well they agree.
#include "check/verify.h"

#include "cli/cli.h"

static void print_agreement(FILE *out, const struct loaded *loaded, const struct verification *result) {
  const struct interface *interface = &loaded->kernel->interface;
  fprintf(out, "%s: %s agrees with the reference at %d size%s; worst error %.1e", loaded->kernel->name,
          device_name(loaded->device), result->sizes, plural(result->sizes), result->worst_error);
  if (result->unstable_points)
    fprintf(out, ", but for %lld points that rounding alone moves further", result->unstable_points);
  if (result->shrunk)
    fprintf(out, "; %d case%s made smaller, whose loops are long", result->shrunk, plural(result->shrunk));
  if (result->skipped)
    fprintf(out, "; %d case%s skipped, whose loops would run too long", result->skipped, plural(result->skipped));
  if (result->refused)
    fprintf(out, "; the debug checks refused the random fields of %d", result->refused);
  for (int n = 0; n < interface->arguments.count; n++)
    if (is_written(&interface->arguments.items[n]) && result->evidence[n] != EVIDENCE_AGREED)
      fprintf(out, "; '%s' was not compared", interface->arguments.items[n].name);
  fputs("\n", out);
}

bool command_verify(struct context *context, const struct invocation *invocation,
                    const struct compilation *compilation) {
  if (invocation->request.wants_sets)
    return verify_sets(context, invocation, compilation);
  const enum device device = invocation->device;
  if (device == DEVICE_REFERENCE)
    report_warning(context, NULL, "use --device cuda, cpu or emulate", "the reference is being compared with itself");
  const struct loaded *loaded = load_kernels(context, compilation, device, invocation->generated_folder);
  for (int n = 0; loaded && n < compilation->kernels.count; n++) {
    struct verification result = {.seed = (uint64_t)invocation->seed,
                                  .cells = invocation->has_size ? invocation->size : NULL,
                                  .extents = invocation->extents};
    if (verify_kernel(context, &loaded[n], &result))
      print_agreement(invocation->out, &loaded[n], &result);
    else
      fprintf(invocation->out, "%s: FAILED on %s%s\n", loaded[n].kernel->name, device_name(device),
              result.compared_nothing ? ", because nothing was compared" : "");
  }
  return context->errors == 0;
}
