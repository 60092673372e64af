// The table of commands, the command `check`, and the steps that all commands share: parse the command line,
// compile the script, and run the command on the result.
#include "cli/cli.h"
#include "run/usage.h"

bool command_check(struct context *context, const struct invocation *invocation,
                   const struct compilation *compilation) {
  warn_of_unfrozen(context, compilation);
  return check_budgets(context, compilation, invocation->architecture);
}

const struct command commands[] = {
    {"gen", "FILE.lua -o DIR", "writes FILE.h, and FILE.cu or FILE.c with the script's kernels",
     "-o --depfile --backend --fortran --check --arch", "-o", command_gen},
    {"check", "FILE.lua", "reports the script's errors and warnings, and writes nothing", "--backend --arch", "",
     command_check},
    {"explain", "FILE.lua", "gives each kernel's interface, cost and plan, with the reasons",
     "--json --dot --dump --size --extent --backend --arch", "", command_explain},
    {"diff", "OLD.lua NEW.lua", "says what changed in each kernel's interface, cost and plan",
     "--markdown --json --backend --arch", "", command_diff},
    {"freeze", "FILE.lua", "writes the kernels' present plans to FILE.plans, which the other commands then follow",
     "--backend", "", command_freeze},
    {"run", "FILE.lua --in DIR --out DIR", "runs one kernel on .npy files or a NetCDF file",
     "--in --out --scalar --var --dim --levels --faces --time --size --extent --device --generated", "--out",
     command_run},
    {"verify", "FILE.lua", "compares a device with the reference, on random fields and awkward sizes",
     "--device --size --extent --seed --generated --derivatives --json --in --scalar --var --dim --levels --faces "
     "--time",
     "", command_verify},
    {"bench", "FILE.lua --size NX,NY,NZ", "times each kernel beside a copy",
     "--size --extent --device --json --tune --generated", "--size", command_bench},
    {"python", "FILE.lua", NULL, "--backend --arch --digest --xla", "", command_python},
};
const int command_count = COUNT_OF(commands);

static enum exit_status failure_of(const struct context *context) {
  return context->found_bug ? EXIT_BUG : context->is_bad_usage ? EXIT_USAGE : EXIT_FAULT;
}

static enum exit_status run(struct context *context, int argc, const char *const *argv, FILE *out, FILE *errors) {
  struct invocation invocation = {.out = out, .errors = errors, .architecture = "sm_90"};
  if (!parse_command_line(context, argc, argv, &invocation))
    return EXIT_USAGE;
  if (invocation.help)
    print_help(out, invocation.command);
  else if (invocation.version)
    fputs("tendril " TENDRIL_VERSION "\n", out);
  if (invocation.help || invocation.version)
    return EXIT_OK;
  if (invocation.xla_folder)
    return build_xla_handler(context, &invocation) ? EXIT_OK : EXIT_FAULT;
  const char *note = "";
  if (has_word(invocation.command->flags, "--device") &&
      !choose_device(context, &invocation.device, invocation.generated_folder != NULL, &note))
    return EXIT_FAULT;
  invocation.request.for_cpu |= invocation.device == DEVICE_CPU;
  invocation.request.is_compared = invocation.second_script != NULL;
  invocation.request.plans_afresh = invocation.command->run == command_freeze;
  invocation.request.defers_plans = invocation.command->run == command_python;
  if (invocation.digest && invocation.kernel && (answer_from_note(context, &invocation) || context->errors))
    return context->errors ? EXIT_FAULT : EXIT_OK;
  struct compilation compilation;
  if (!compile_script(context, &invocation.request, invocation.second_script ? NULL : invocation.kernel, &compilation))
    return failure_of(context);
  if (invocation.command->run == command_run && compilation.kernels.count > 1) {
    report_error(context, NULL,
                 arena_printf(&context->arena, "choose one, as in --kernel %s", compilation.kernels.items[0].name),
                 "%s has %d kernels, and run takes one", compilation.file_name, compilation.kernels.count);
    return EXIT_USAGE;
  }
  if (!find_extents(context, &compilation, &invocation))
    return failure_of(context);
  text_add(&context->messages, note);
  return invocation.command->run(context, &invocation, &compilation) ? EXIT_OK : failure_of(context);
}

enum exit_status run_command_line(int argc, const char *const *argv, FILE *out, FILE *errors) {
  struct context context;
  context_init(&context);
  enum exit_status status = run(&context, argc, argv, out, errors);
  if (fflush(out) != 0 && status == EXIT_OK) {
    report_failure(&context, "cannot write the output");
    status = EXIT_FAULT;
  }
  fputs(text_string(&context.messages), errors);
  context_release(&context);
  return status;
}
