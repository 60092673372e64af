#include "run/device.h"

#include "emit/emit.h"

#include <dlfcn.h>
#include <errno.h>

const char *device_name(enum device device) {
  static const char *const names[] = {"auto", "cuda", "cpu", "emulate", "reference"};
  return names[device];
}

bool cuda_is_usable(struct arena *arena, const char **reason) {
  if (td_device_select(0) != TD_OK)
    *reason = arena_printf(arena, "%s", td_last_error());
  else
    *reason = find_nvcc(arena).count ? NULL : "nvcc was not found; put it on the PATH, or name it in NVCC";
  return !*reason;
}

bool choose_device(struct context *context, enum device *device, bool needs_cuda_text, const char **note) {
  const char *reason = NULL;
  if (*device != DEVICE_AUTO && *device != DEVICE_CUDA)
    return true;
  if (cuda_is_usable(&context->arena, &reason)) {
    *device = DEVICE_CUDA;
    return true;
  }
  if (*device == DEVICE_CUDA)
    return report_error(context, NULL, "use --device cpu, or --device emulate to run the same CUDA on the CPU",
                        "cannot use a GPU: %s", reason);
  *device = needs_cuda_text ? DEVICE_EMULATE : find_cc(&context->arena).count ? DEVICE_CPU : DEVICE_REFERENCE;
  *note = arena_printf(&context->arena, "tendril: note: running on the CPU (--device %s), because %s\n",
                       device_name(*device), reason);
  return true;
}

// How each device's code is compiled. The emulator has fused multiply-add off, so that it gives exactly the reference's
// bits. It runs small problems, so optimising it would take longer than it saves. Its last macro is the include guard
// of libstdc++'s special functions, which no kernel uses, and which take a third of the time spent on headers.
static const struct recipe {
  struct strings (*find)(struct arena *);
  const char *compiler, *variable_of_flags, *flags, *source, *libraries;
} recipes[] = {
    [DEVICE_CUDA] = {find_nvcc, "nvcc, or NVCC", "TENDRIL_NVCCFLAGS", "-std=c++17 -O3 -lineinfo -Xcompiler -fPIC",
                     "source/module.cu", ""},
    [DEVICE_CPU] = {find_cc, "a C compiler, or CC", "TENDRIL_CFLAGS",
                    "-std=c11 -O3 -march=native -fopenmp -ffp-contract=fast -fno-math-errno -fno-trapping-math -fPIC",
                    "source/module.c", "-lm"},
    [DEVICE_EMULATE] =
        {find_cxx, "a C++ compiler, or CXX", "TENDRIL_CXXFLAGS",
         "-std=c++17 -O0 -w -ffp-contract=off -fno-builtin -fno-exceptions -fno-asynchronous-unwind-tables -fPIC "
         "-pthread -x c++ -DTD_EMULATE -D_GLIBCXX_BITS_SPECFUN_H",
         "source/module.cu", ""},
};

bool compiler_command(struct context *context, enum device device, const char *architecture, struct strings *command) {
  struct arena *arena = &context->arena;
  const struct recipe *recipe = &recipes[device];
  *command = recipe->find(arena);
  if (!command->count)
    return report_failure(context, "--device %s needs %s to name one, but none was found", device_name(device),
                          recipe->compiler);
  td_device_info gpu = {0};
  if (device == DEVICE_CUDA && !architecture && td_device_query(&gpu) != TD_OK)
    return report_failure(context, "%s", td_last_error());
  architecture = architecture ? architecture : arena_printf(arena, "sm_%d%d", gpu.major, gpu.minor);
  if (device == DEVICE_CUDA)
    PUSH(arena, command, arena_printf(arena, "-arch=%s", architecture));
  const char *own_flags = environment_variable(recipe->variable_of_flags);
  add_words(arena, command,
            arena_printf(arena, "%s %s -shared -Xlinker -Bsymbolic -Iinclude %s %s", recipe->flags,
                         own_flags ? own_flags : "", recipe->source, recipe->libraries));
  return true;
}

struct files module_files(struct arena *arena, struct file source, const struct file *header) {
  struct files files = {0};
  PUSH(arena, &files, source);
  for (const struct file *file = embedded_files; file < embedded_files + embedded_file_count; file++)
    if (starts_with(file->path, "include/"))
      PUSH(arena, &files, *file);
  if (header)
    PUSH(arena, &files,
         (struct file){path_join(arena, "source", path_name(header->path)), header->bytes, header->size});
  return files;
}

struct build start_module_for(struct context *context, enum device device, const char *architecture, const char *text,
                              const struct file *header) {
  struct strings command;
  if (!compiler_command(context, device, architecture, &command))
    return (struct build){0};
  const struct files files = module_files(&context->arena, text_file(recipes[device].source, text), header);
  return start_build(context, command, files.items, files.count);
}

struct build start_module(struct context *context, enum device device, const char *text, const struct file *header) {
  return start_module_for(context, device, NULL, text, header);
}

void *load_module(struct context *context, enum device device, const char *text, const struct file *header) {
  struct build build = start_module(context, device, text, header);
  return finish_build(context, &build);
}

static bool read_generated(struct context *context, const char *folder, const char *stem, const char *extension,
                           struct file *file) {
  const char *path = path_join(&context->arena, folder, arena_printf(&context->arena, "%s%s", stem, extension));
  return read_file(&context->arena, path, LARGEST_BUILD_FILE, file) ||
         report_failure(context, "cannot read %s: %s", path, strerror(errno));
}

static bool matches(const td_kernel *info, const struct compiled *kernel) {
  bool same = info && info->argument_count == kernel->interface.arguments.count &&
              equal(info->layout, kernel->options.layout) &&
              (info->precision == TD_F32) == kernel->options.arithmetic.single;
  for (int n = 0; same && n < info->argument_count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    same = equal(info->arguments[n].name, argument->name) && info->arguments[n].role == argument->role &&
           equal(info->arguments[n].location, argument->location.on);
  }
  return same;
}

static void *load_generated(struct context *context, const struct compilation *compilation, enum device device,
                            const char *folder) {
  struct arena *arena = &context->arena;
  struct file source, header;
  if (folder) {
    const bool found = read_generated(context, folder, compilation->stem, source_extension(compilation), &source) &&
                       read_generated(context, folder, compilation->stem, ".h", &header);
    return found ? load_module(context, device, source.bytes, &header) : NULL;
  }
  header = text_file(arena_printf(arena, "%s.h", compilation->stem), emit_header(arena, compilation));
  return load_module(context, device, emit_source(arena, compilation), &header);
}

bool find_kernel(struct context *context, void *module, struct loaded *loaded) {
  const struct compiled *kernel = loaded->kernel;
  loaded->info = dlsym(module, arena_printf(&context->arena, "%s_info", kernel->name));
  return matches(loaded->info, kernel) ||
         report_error(context, NULL, "run tendril gen again, with the same --set",
                      "the generated code has no kernel '%s' with the script's arguments, precision and layout",
                      kernel->name);
}

struct loaded *load_kernels(struct context *context, const struct compilation *compilation, enum device device,
                            const char *generated_folder) {
  void *module = device == DEVICE_REFERENCE ? NULL : load_generated(context, compilation, device, generated_folder);
  if (!module && device != DEVICE_REFERENCE)
    return NULL;
  struct loaded *loaded = NEW(&context->arena, struct loaded, compilation->kernels.count);
  for (int n = 0; n < compilation->kernels.count; n++) {
    loaded[n] = (struct loaded){&compilation->kernels.items[n], device, NULL};
    if (module && !find_kernel(context, module, &loaded[n]))
      return NULL;
  }
  return loaded;
}
