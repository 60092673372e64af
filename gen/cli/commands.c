// The commands. Each starts from a compiled script.
#include "cli/cli.h"
#include "emit/emit.h"
#include "exec/bench.h"
#include "exec/verify.h"

// As make and ninja read it.
static void add_escaped_path(struct text *rule, const char *path) {
  for (const char *c = path; *c; c++) {
    text_add(rule, *c == '$' ? "$" : *c == ' ' || *c == '#' ? "\\" : "");
    text_add_bytes(rule, c, 1);
  }
}

static const char *dependency_rule(struct arena *arena, const char *target, struct strings files) {
  struct text rule = {.arena = arena};
  add_escaped_path(&rule, target);
  text_add(&rule, ":");
  for (int n = 0; n < files.count; n++) {
    text_add(&rule, " ");
    add_escaped_path(&rule, files.items[n]);
  }
  text_add(&rule, "\n");
  return text_string(&rule);
}

static bool command_gen(struct context *context, const struct invocation *invocation,
                        const struct compilation *compilation) {
  struct arena *arena = &context->arena;
  const char *stem = path_join(arena, invocation->output_folder, compilation->stem);
  const char *source = arena_printf(arena, "%s%s", stem, source_extension(compilation));
  const char *header = arena_printf(arena, "%s.h", stem);
  struct file files[3] = {text_file(source, emit_source(arena, compilation)),
                          text_file(header, emit_header(arena, compilation))};
  if (invocation->depfile)
    files[2] = text_file(invocation->depfile, dependency_rule(arena, source, compilation->script.files));
  if (has_word("assert complex ctype errno features float limits math pthread sched signal stddef stdint stdio stdlib "
               "string time",
               compilation->stem))
    report_warning(context, NULL, "rename the script", "%s will hide <%s.h> from any build that has its folder on -I",
                   header, compilation->stem);
  return write_files(context, files, invocation->depfile ? 3 : 2);
}

static bool command_verify(struct context *context, const struct invocation *invocation,
                           const struct compilation *compilation) {
  const enum device device = invocation->device;
  if (device == DEVICE_REFERENCE)
    report_warning(context, NULL, "use --device cuda, cpu or emulate", "the reference is being compared with itself");
  const struct loaded *loaded = load_kernels(context, compilation, device, invocation->generated_folder);
  for (int n = 0; loaded && n < compilation->kernels.count; n++) {
    struct verification result = {.seed = invocation->seed, .cells = invocation->has_size ? invocation->size : NULL};
    const char *name = loaded[n].kernel->name;
    if (!verify_kernel(context, &loaded[n], &result)) {
      fprintf(invocation->out, "%s: FAILED on %s\n", name, device_name(device));
      continue;
    }
    fprintf(invocation->out, "%s: %s agrees with the reference at %d size%s; worst error %.1e", name,
            device_name(device), result.sizes, result.sizes == 1 ? "" : "s", result.worst_error);
    if (result.unstable_points)
      fprintf(invocation->out, ", but for %lld points that rounding alone moves further", result.unstable_points);
    if (result.skipped)
      fprintf(invocation->out, "; %d case%s skipped, whose loops would run too long", result.skipped,
              result.skipped == 1 ? "" : "s");
    fputs("\n", invocation->out);
  }
  return context->errors == 0;
}

static void add_timing(struct text *report, const struct invocation *invocation, const struct compiled *kernel,
                       double ms, double copy_gbs) {
  const long long bytes = compulsory_bytes(kernel, invocation->size);
  const double gbs = (double)bytes / ms / 1e6;
  const char *precision = kernel->options.arithmetic.single ? "f32" : "f64";
  const struct plan *plan = &first_launch(kernel)->plan;
  const char *schedule = pinning_option(report->arena, plan);
  if (invocation->json)
    text_printf(report,
                "%s\n  {\"name\": \"%s\", \"precision\": \"%s\", \"schedule\": \"%s\", \"launches\": %d, \"ms\": %.9g, "
                "\"bytes\": %lld, "
                "\"gbs\": %.9g, \"copy_gbs\": %.9g, \"fraction_of_copy\": %.9g}",
                report->length ? "," : "", kernel->name, precision, schedule, max_int(kernel->parts.count, 1), ms,
                bytes, gbs, copy_gbs, gbs / copy_gbs);
  else
    text_printf(report, "%s (%s, %s): %.4g ms, %.4g GB/s, %.1f %% of a copy at %.4g GB/s\n", kernel->name, precision,
                schedule, ms, gbs, 100 * gbs / copy_gbs, copy_gbs);
}

static bool command_bench(struct context *context, const struct invocation *invocation,
                          const struct compilation *compilation) {
  const long long *size = invocation->size;
  for (int n = 0; n < compilation->kernels.count; n++) {
    if (!check_cells(context, &compilation->kernels.items[n], size))
      return false;
    if (problem_is_empty(&compilation->kernels.items[n], size))
      return report_failure(context, "the domain is empty, so there is nothing to time");
  }
  const enum device device = invocation->device;
  const struct loaded *loaded = load_kernels(context, compilation, device, invocation->generated_folder);
  double copy_gbs, ms;
  if (!loaded || !time_copy(context, device, &copy_gbs))
    return false;
  struct text report = {.arena = &context->arena};
  for (int n = 0; n < compilation->kernels.count; n++) {
    if (!time_kernel(context, &loaded[n], size, &ms))
      return false;
    add_timing(&report, invocation, loaded[n].kernel, ms, copy_gbs);
  }
  td_device_info hardware = {.name = "CPU"};
  if (device == DEVICE_CUDA)
    td_device_query(&hardware);
  if (invocation->json)
    fprintf(invocation->out,
            "{\"device\": \"%s\", \"hardware\": \"%s\", \"size\": [%lld, %lld, %lld], \"kernels\": [%s\n]}\n",
            device_name(device), hardware.name, size[AXIS_X], size[AXIS_Y], size[AXIS_Z], report.bytes);
  else
    fprintf(invocation->out, "%s on %s\n%s", device_name(device), hardware.name, report.bytes);
  return true;
}

const struct command commands[] = {
    {"gen", "-o DIR ", "writes FILE.h, and FILE.cu or FILE.c with the script's kernels", "-o --depfile --backend", "-o",
     command_gen},
    {"check", "", "reports the script's errors and warnings, and writes nothing", "", "", NULL},
    {"run", "--in DIR --out DIR ", "runs one kernel on .npy files", "--in --out --scalar --size --device --generated",
     "--out", command_run},
    {"verify", "", "compares a device with the reference, on random fields and awkward sizes",
     "--device --size --seed --generated", "", command_verify},
    {"bench", "--size NX,NY,NZ ", "times each kernel beside a copy", "--size --device --json --generated", "--size",
     command_bench},
};
const int command_count = COUNT_OF(commands);

static enum exit_status run(struct context *context, int argc, const char *const *argv, FILE *out) {
  struct invocation invocation = {.out = out};
  if (!parse_command_line(context, argc, argv, &invocation))
    return EXIT_USAGE;
  if (invocation.help)
    print_help(out, invocation.command);
  else if (invocation.version)
    fputs("tendril " TENDRIL_VERSION "\n", out);
  if (invocation.help || invocation.version)
    return EXIT_OK;
  const char *note = "";
  if (has_word(invocation.command->flags, "--device") &&
      !choose_device(context, &invocation.device, invocation.generated_folder != NULL, &note))
    return EXIT_FAULT;
  invocation.request.for_cpu |= invocation.device == DEVICE_CPU;
  struct compilation compilation;
  if (!compile_script(context, &invocation.request, invocation.kernel, &compilation))
    return compilation.script.bad_setting ? EXIT_USAGE : EXIT_FAULT;
  if (invocation.command->run == command_run && compilation.kernels.count > 1) {
    report_error(context, NULL,
                 arena_printf(&context->arena, "choose one, as in --kernel %s", compilation.kernels.items[0].name),
                 "%s has %d kernels, and run takes one", compilation.file_name, compilation.kernels.count);
    return EXIT_USAGE;
  }
  text_add(&context->messages, note);
  return !invocation.command->run || invocation.command->run(context, &invocation, &compilation) ? EXIT_OK : EXIT_FAULT;
}

enum exit_status run_command_line(int argc, const char *const *argv, FILE *out, FILE *errors) {
  struct context context;
  context_init(&context);
  enum exit_status status = run(&context, argc, argv, out);
  if (fflush(out) != 0 && status == EXIT_OK) {
    report_failure(&context, "cannot write the output");
    status = EXIT_FAULT;
  }
  fputs(text_string(&context.messages), errors);
  context_release(&context);
  return status;
}
