// Reads the command line, and prints the help.
#include "cli/cli.h"

#include "base/files.h"
#include "cli/flag_values.h"

#include <sys/stat.h>

#define INTO(member) offsetof(struct invocation, member)

static const struct flag {
  const char *name, *value; // a switch has no value
  flag_reader *read;
  size_t member; // the offset in struct invocation that `read` fills in
  const char *help;
} flags[] = {
    {"-o", "DIR", read_text, INTO(output_path), "where the generated files go"},
    {"--depfile", "FILE", read_text, INTO(depfile), "also write the scripts that were read, as a Makefile rule"},
    {"--backend", "NAME", read_backend, INTO(request.for_cpu), "cuda, the default, or cpu for plain C with OpenMP"},
    {"--fortran", NULL, read_switch, INTO(fortran), "also write FILE.f90, a module that calls the kernels"},
    {"--check", NULL, read_switch, INTO(check), "write nothing; if DIR is stale, print a diff and fail"},
    {"--arch", "sm_NN", read_architecture, INTO(architecture),
     "the GPU for which nvcc counts registers and spills; sm_90 by default"},
    {"--in", "DIR", read_text, INTO(input_path),
     "holds NAME.npy for each input, and z_f.npy if the kernel uses heights; or a FILE.nc"},
    {"--out", "DIR", read_text, INTO(output_path), "gets NAME.npy for each output; or a FILE.nc"},
    {"--scalar", "NAME=VALUE", read_setting, INTO(scalars), "the value of a scalar, or of dx, dy, x0 or y0"},
    {"--var", "NAME=VARIABLE", read_setting, INTO(variables),
     "the NetCDF variable that holds an input, or the heights z_f or z_c"},
    {"--dim", "NAME=AXIS", read_dimension, INTO(dimensions),
     "what a NetCDF dimension is: x, y, z, time, or a dimension of the script"},
    {"--levels", "ORDER", read_levels, INTO(level_direction),
     "how the NetCDF file stores its levels: top-down or bottom-up"},
    {"--faces", "AXIS=SIDE", read_faces, INTO(faces),
     "for fewer than n + 1 faces: x=west|east, y=south|north, z=bottom|top, or AXIS=inner"},
    {"--time", "N", read_count, INTO(time), "only this record of the NetCDF file, counting from 0"},
    {"--size", "NX,NY,NZ", read_size, INTO(size), "the cells along each axis"},
    {"--extent", "NAME=SIZE", read_extents, INTO(named_extents),
     "the size of a dimension, as in g=16; several may be joined by commas"},
    {"--device", "DEVICE", read_device, INTO(device),
     "auto, cuda, cpu, emulate (the .cu, on the CPU) or reference (the interpreter)"},
    {"--generated", "DIR", read_text, INTO(generated_folder), "use the files that gen wrote there, as they are now"},
    {"--seed", "N", read_count, INTO(seed), "of the random fields"},
    {"--derivatives", NULL, read_switch, INTO(request.wants_sets),
     "give tangents and adjoints the dot-product and Taylor tests instead"},
    {"--json", NULL, read_switch, INTO(json), "print JSON"},
    {"--markdown", NULL, read_switch, INTO(markdown), "print Markdown, for a pull request"},
    {"--dot", NULL, read_switch, INTO(dot),
     "print the graph for Graphviz; or draw it, if a .svg, .png, .pdf or .dot file follows"},
    {"--dump", NULL, read_switch, INTO(dump),
     "print each stage of the generator: the graph, the plan, the values and the statements"},
    {"--tune", NULL, read_switch, INTO(tune), "also time other plans, and print the option that pins the fastest"},
    {"--digest", "TEXT", read_text, INTO(digest), "of the script's files, when it was described"},
    {"--xla", "DIR", read_text, INTO(xla_folder), "has the headers of XLA, for which FILE is a handler in C"},
    {"--kernel", "NAME", read_text, INTO(kernel), "only this kernel"},
    {"--set", "KEY=VALUE", read_setting, INTO(request.settings), "an option of the script, or of every kernel"},
    {"--plans", "FILE", read_text, INTO(request.plans),
     "the file of frozen plans, or none; by default FILE.plans, beside the script"},
    {"--stdin", NULL, read_switch, INTO(request.is_on_stdin),
     "read the script from standard input; FILE.lua only names it"},
    {"-I", "DIR", read_another_text, INTO(request.include_folders), "another folder for require to search"},
};

static const char NETCDF_FLAGS[] = "--var --dim --levels --time";
static const char STATE_FLAGS[] = "--json --in --scalar --faces"; // verify takes these only with --derivatives

static bool accepts(const struct command *command, const struct flag *flag) {
  return has_word(command->flags, flag->name) || has_word("--kernel --set --plans --stdin -I", flag->name);
}

void print_help(FILE *out, const struct command *command) {
  if (!command || !command->summary) {
    fputs("usage: tendril COMMAND FILE.lua [FLAGS]\n\nTurns tendencies written in Lua into fused CUDA kernels.\n\n",
          out);
    for (int n = 0; n < command_count; n++)
      if (commands[n].summary)
        fprintf(out, "  %-9s%s\n", commands[n].name, commands[n].summary);
    fputs("\n'tendril COMMAND --help' lists a command's flags, and 'tendril --version' gives the version.\n"
          "Exit status: 0; 1 if the input is at fault or a comparison differs; 2 for bad usage.\n",
          out);
    return;
  }
  fprintf(out, "usage: tendril %s %s [FLAGS]\n\nIt %s.\n\n", command->name, command->usage, command->summary);
  for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
    if (accepts(command, flag))
      fprintf(out, "  %s %-*s%s\n", flag->name, 22 - (int)strlen(flag->name), flag->value ? flag->value : "",
              flag->help);
}

// Takes "--flag=value" and "-Ivalue" as well as two words. `joined` gets such a value.
static const struct flag *find_flag(struct context *context, const struct command *command, const char *word,
                                    const char **joined) {
  struct strings names = {0};
  for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
    const size_t length = strlen(flag->name);
    if (!accepts(command, flag))
      continue;
    PUSH(&context->arena, &names, flag->name);
    if (!starts_with(word, flag->name) || (word[length] && (!flag->value || (length > 2 && word[length] != '='))))
      continue;
    *joined = word[length] ? word + length + (length > 2) : NULL;
    return flag;
  }
  const char *see_help = arena_printf(&context->arena, "see tendril %s --help", command->name);
  report_error(context, NULL, did_you_mean(&context->arena, word, names, see_help), "%s has no flag %s", command->name,
               word);
  return NULL;
}

static bool take_path(struct invocation *invocation, const char *word_before, const char *path) {
  const bool is_drawing =
      equal(word_before, "--dot") && strchr(path, '.') && has_word(".svg .png .pdf .dot .gv", strrchr(path, '.'));
  const char **place = is_drawing ? &invocation->drawing
                       : invocation->request.path && invocation->command->run == command_diff
                           ? &invocation->second_script
                           : &invocation->request.path;
  const bool is_free = !*place;
  *place = path;
  return is_free;
}

static bool has_netcdf_suffix(const char *path) { return path && (ends_with(path, ".nc") || ends_with(path, ".nc4")); }

// Models also write NetCDF files with other suffixes, or with none, as WRF does.
static void find_formats(struct invocation *invocation) {
  const char *input = invocation->input_path;
  struct stat status;
  invocation->reads_netcdf =
      has_netcdf_suffix(input) || (input && stat(input, &status) == 0 && S_ISREG(status.st_mode));
  invocation->writes_netcdf = has_netcdf_suffix(invocation->output_path);
}

static const char *usage_of(struct arena *arena, const struct command *command) {
  return arena_printf(arena, "write: tendril %s %s [FLAGS]", command->name, command->usage);
}

// Reports a missing flag, or flags that do not go together. `given` has an element for each row of the table.
static bool check_flags(struct context *context, const struct invocation *invocation, const bool *given) {
  const struct command *command = invocation->command;
  const char *usage = usage_of(&context->arena, command);
  const bool takes_two = command->run == command_diff;
  if (!invocation->request.path || (takes_two && !invocation->second_script))
    return report_error(context, NULL, usage, "%s needs %s", command->name, takes_two ? "two scripts" : "a script");
  if (invocation->json && (invocation->dot || invocation->markdown))
    return report_error(context, NULL, "leave one out", "--json cannot go with %s",
                        invocation->dot ? "--dot" : "--markdown");
  if (invocation->dump && (invocation->json || invocation->dot))
    return report_error(context, NULL, "leave one out", "--dump cannot go with %s",
                        invocation->dot ? "--dot" : "--json");
  for (int n = 0; n < COUNT_OF(flags); n++) {
    if (given[n] && command->run == command_verify && has_word(STATE_FLAGS, flags[n].name) &&
        !(invocation->request.wants_sets && (invocation->input_path || equal(flags[n].name, "--json"))))
      return report_error(context, NULL, "leave it out", "verify takes %s only with %s", flags[n].name,
                          invocation->request.wants_sets ? "--in" : "--derivatives");
    if (given[n] && has_word(NETCDF_FLAGS, flags[n].name) && !invocation->reads_netcdf)
      return report_error(context, NULL,
                          equal(flags[n].name, "--levels")
                              ? "for .npy files whose level 0 is the highest, add --set levels=top_down"
                              : "leave it out",
                          "%s goes only with --in FILE.nc", flags[n].name);
    if (!given[n] && has_word(command->required, flags[n].name))
      return report_error(context, NULL, usage, "%s needs %s %s", command->name, flags[n].name, flags[n].value);
  }
  return true;
}

static bool parse_flags(struct context *context, int argc, const char *const *argv, struct invocation *invocation) {
  const struct command *command = invocation->command;
  const char *usage = usage_of(&context->arena, command);
  const bool takes_two = command->run == command_diff;
  bool given[COUNT_OF(flags)] = {0};
  for (int n = 2; n < argc; n++) {
    if (argv[n][0] != '-') {
      if (!take_path(invocation, argv[n - 1], argv[n]))
        return report_error(context, NULL, usage, "%s takes %s, but was also given '%s'", command->name,
                            takes_two ? "two scripts" : "one script", argv[n]);
      continue;
    }
    const char *value = NULL;
    const struct flag *flag = find_flag(context, command, argv[n], &value);
    if (!flag)
      return false;
    if (given[flag - flags] && flag->member == INTO(input_path))
      return report_error(context, NULL, "put the inputs in one folder or file, as with xarray.merge",
                          "%s takes only one --in", command->name);
    given[flag - flags] = true;
    invocation->has_size |= flag->member == INTO(size);
    invocation->has_time |= flag->member == INTO(time);
    if (flag->value && !value && ++n < argc)
      value = argv[n];
    if ((flag->value && !value) || !flag->read(&context->arena, value, (char *)invocation + flag->member))
      return report_error(context, NULL,
                          arena_printf(&context->arena, "write %s %s: %s", flag->name, flag->value, flag->help),
                          "%s cannot be '%s'", flag->name, value ? value : "");
  }
  find_formats(invocation);
  return check_flags(context, invocation, given);
}

bool parse_command_line(struct context *context, int argc, const char *const *argv, struct invocation *invocation) {
  struct strings names = {0};
  for (int n = 0; n < command_count; n++) {
    if (commands[n].summary)
      PUSH(&context->arena, &names, commands[n].name);
    if (argc > 1 && equal(argv[1], commands[n].name))
      invocation->command = &commands[n];
  }
  for (int n = 1; n < argc; n++) {
    invocation->help |= equal(argv[n], "--help") || equal(argv[n], "-h") || (n == 1 && equal(argv[n], "help"));
    invocation->version |= equal(argv[n], "--version");
  }
  if (invocation->help || invocation->version)
    return true;
  if (argc < 2)
    return report_error(context, NULL, "see tendril --help", "no command was given");
  if (!invocation->command)
    return report_error(context, NULL, did_you_mean(&context->arena, argv[1], names, "see tendril --help"),
                        "there is no command '%s'", argv[1]);
  return parse_flags(context, argc, argv, invocation);
}
