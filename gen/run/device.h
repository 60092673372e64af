// The devices that a kernel can run on, and how generated text is compiled and loaded for each.
#ifndef TENDRIL_DEVICE_H
#define TENDRIL_DEVICE_H

#include "compile.h"
#include "run/toolchain.h"

enum device { DEVICE_AUTO, DEVICE_CUDA, DEVICE_CPU, DEVICE_EMULATE, DEVICE_REFERENCE };

const char *device_name(enum device device);

// Whether there is a GPU, and nvcc to compile for it. If not, `reason` says which is missing.
bool cuda_is_usable(struct arena *arena, const char **reason);

// Turns DEVICE_AUTO into the GPU if that is usable. Otherwise it takes the CPU, and sets `note` to a line that says so.
bool choose_device(struct context *context, enum device *device, bool needs_cuda_text, const char **note);

// The command that compiles a module. `architecture` is such as "sm_90", or NULL for the current GPU's.
bool compiler_command(struct context *context, enum device device, const char *architecture, struct strings *command);

// All the files that the compiler needs: the source, the runtime's headers under include/, and the generated header, if
// any, under source/.
struct files module_files(struct arena *arena, struct file source, const struct file *header);

// Compiles CUDA or C text into a shared object, called a module, and loads it. `header` may be NULL. Modules are cached
// by a hash of everything that goes into them. They stay loaded, because the CUDA runtime inside them cannot be
// unloaded safely.
void *load_module(struct context *context, enum device device, const char *text, const struct file *header);

// The first half of load_module. finish_build is the second.
struct build start_module(struct context *context, enum device device, const char *text, const struct file *header);

// Works as start_module does, for the given GPU architecture.
struct build start_module_for(struct context *context, enum device device, const char *architecture, const char *text,
                              const struct file *header);

// A kernel on a device.
struct loaded {
  const struct compiled *kernel;
  enum device device;
  const td_kernel *info; // NULL on the reference
};

// Sets `info` from a module that was compiled for the kernel's device.
bool find_kernel(struct context *context, void *module, struct loaded *loaded);

// Loads each kernel of the compilation. The code is what `tendril gen` would write now, or else what it wrote earlier
// in `generated_folder`.
struct loaded *load_kernels(struct context *context, const struct compilation *compilation, enum device device,
                            const char *generated_folder);

#endif
