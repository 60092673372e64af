// Where a kernel runs, and how its generated text becomes something to call.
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

// What compiles a module. A GPU's architecture is such as "sm_90", or NULL for the current one.
bool compiler_command(struct context *context, enum device device, const char *architecture, struct strings *command);

// All that a compiler needs: the source, the runtime's headers under include/, and the header, if any, under source/.
struct files module_files(struct arena *arena, struct file source, const struct file *header);

// Compiles CUDA or C text, with a header beside it if one is given, into a shared object, and loads it. Objects are
// cached by the hash of everything that goes into them. They stay loaded: the CUDA runtime inside cannot be unloaded
// safely.
void *load_module(struct context *context, enum device device, const char *text, const struct file *header);

// The first half of that; finish_build is the second.
struct build start_module(struct context *context, enum device device, const char *text, const struct file *header);

// The same for a GPU's architecture, as compiler_command takes it.
struct build start_module_for(struct context *context, enum device device, const char *architecture, const char *text,
                              const struct file *header);

// A kernel on a device.
struct loaded {
  const struct compiled *kernel;
  enum device device;
  const td_kernel *info; // NULL on the reference
};

// Sets the info, from a module that was compiled for that device.
bool find_kernel(struct context *context, void *module, struct loaded *loaded);

// One for each kernel of the compilation. The text is what `gen` writes, or else what it wrote in `generated_folder`.
struct loaded *load_kernels(struct context *context, const struct compilation *compilation, enum device device,
                            const char *generated_folder);

#endif
