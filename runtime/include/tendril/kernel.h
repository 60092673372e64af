// What generated code needs from libtendril: a description of each kernel, and the check of a call against it.
// A host reads this only to call kernels that it does not know at compile time.
#ifndef TENDRIL_KERNEL_H
#define TENDRIL_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <tendril/tendril.h>

// The declarations between these have the linkage of C, in C++ too.
#ifdef __cplusplus
#define TD_BEGIN_C extern "C" {
#define TD_END_C }
#else
#define TD_BEGIN_C
#define TD_END_C
#endif

#ifdef __cplusplus
extern "C" {
#endif

static inline size_t td_element_size(td_precision type) { return type == TD_F64 ? 8 : type == TD_U8 ? 1 : 4; }

typedef enum td_role {
  TD_INPUT,       // a td_field
  TD_POINT_INPUT, // a td_field read only at the point being written, so it may be the same array as an output
  TD_OUTPUT,      // a td_field
  TD_IN_PLACE,    // a td_field that is both read and written
  TD_SCALAR,      // a double
} td_role;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): initialisers rely on the order of the members
typedef struct td_argument {
  const char *name;
  const char *location;
  td_role role;
  size_t offset;  // in the kernel's struct of arguments
  int halo[3][2]; // the points that it reads beyond each side
  td_precision type;
  int rank;                    // unless this is 0, the argument is a td_array
  int dimensions[TD_MAX_RANK]; // their places in the kernel's list
  bool is_strided; // the layout puts one of those before the grid's axes, along which it may then have any strides
} td_argument;

enum { TD_MAX_DIMENSIONS = 64, TD_ANY_SIZE = -1 };

typedef struct td_dimension {
  const char *name;
  int size; // or TD_ANY_SIZE, if the arguments give it
} td_dimension;

#define TD_NO_HALO                                                                                                     \
  {                                                                                                                    \
    {0, 0}, {0, 0}, { 0, 0 }                                                                                           \
  }

// The parts of a grid that a kernel may depend on, besides its size; whether it reduces over the domain; whether it
// has the debug option; and the order of its levels, if it would notice the other.
enum {
  TD_USES_HEIGHTS = 1,
  TD_USES_DX = 2,
  TD_USES_DY = 4,
  TD_USES_COLUMN_INDEX = 8,
  TD_USES_TOTALS = 16,
  TD_USES_CHECKS = 32,
  TD_USES_BOTTOM_UP = 64,
  TD_USES_TOP_DOWN = 128
};

typedef enum td_fold { TD_SUM, TD_MIN, TD_MAX } td_fold;

// Points of a field that are read in a neighbouring rank's part. The widths along x and y are negative toward the west
// and the south, and 0 along a side.
typedef struct td_border {
  int argument;
  int width[2];
} td_border;

typedef struct td_reduction {
  int argument;
  td_fold fold;
  const char *over; // the location of what it reduces
} td_reduction;

struct td_kernel;

// What a kernel with the distributed option needs on a part of a grid: that of a rank, or a box.
typedef struct td_distribution {
  int margin[2]; // of its windows
  const td_border *borders;
  int border_count;
  const td_reduction *reductions;
  int reduction_count;
  // Packs or unpacks a border on the GPU. NULL on the CPU.
  td_status (*copy)(const struct td_kernel *kernel, const td_array *to, const td_array *from, td_stream stream);
} td_distribution;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the members that are often 0 come last
typedef struct td_kernel {
  int interface; // the TD_INTERFACE that it was generated for; the first two members stay so in every release
  const char *name;
  td_memory memory;
  const td_argument *arguments; // the written ones last
  int argument_count;
  size_t args_size;
  td_status (*launch)(const td_grid *grid, const void *args, td_stream stream); // on a whole grid, or a window
  td_precision precision;
  const char *layout;   // the axes from the unit-stride one
  const char *domain;   // the location whose points the threads cover
  const char *topology; // for each axis: 'b' bounded, 'p' periodic, 'h' halo, '-' any
  unsigned uses;
  int least_cells[3];                  // 0 along an axis that nothing in it has
  const char *least_for[3];            // an output that needs them, where they are more than 1
  const td_distribution *distribution; // may be NULL
  const td_dimension *dimensions;      // all the launches of a kernel have the same
  int dimension_count;
} td_kernel;

// Calls a kernel, as its own function does.
td_status td_invoke(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream);

// On a part of a grid, a kernel runs on windows: boxes of the part's points, with a margin. It takes each for the whole
// domain, whose walls then spoil only the margin, and stores nothing there. Any other grid is one window.
typedef struct td_window {
  int begin[2], end[2]; // the points to store, along x and y
  int first[2];         // the index of its first cell in the whole grid
  int whole[2];         // the cells of that
} td_window;

// The grid's profiles.
typedef enum td_profile { TD_Z_C, TD_Z_F, TD_DZ_C, TD_DZ_F, TD_INV_DZ_C, TD_INV_DZ_F, TD_PROFILE_COUNT } td_profile;

// A profile may be read this many numbers past its end, so that a loop over it can be whole vectors.
enum { TD_PROFILE_SLACK = 32 };

// Beyond each end it goes on for this many levels, as thick as the last.
enum { TD_PROFILE_HALO = 16 };

// A call that has passed its checks. Columns stand side by side along the first horizontal axis of the layout, and rows
// of them along the other. Where every field's rows follow one another in memory, they count as one long row.
typedef struct td_call {
  bool empty;         // there is nothing to launch
  bool lacks_indices; // it is empty because its outputs have an empty dimension, so it writes no totals either
  int cells[3];       // along x, y and z
  bool is_periodic_in_z, has_joined_rows;
  int column_axis, row_axis;
  int columns, rows, levels; // the points of the kernel's domain
  td_window window;
  bool is_partial; // a reduction gives all of its td_total, for the ranks to merge
  const void *args;
  const void *profile[TD_PROFILE_COUNT];
  double dx, dy, inv_dx, inv_dy, x0, y0;
  const td_kernel *kernel;
  int size[TD_MAX_DIMENSIONS], index[TD_MAX_DIMENSIONS]; // by the kernel's dimensions; see td_next_index
} td_call;

td_status td_call_prepare(td_call *call, const td_kernel *kernel, const td_grid *grid, const void *args);

// Whether the call has anything to write. Even an empty domain has a sum.
static inline bool td_call_writes(const td_call *call) {
  return !call->empty || ((call->kernel->uses & TD_USES_TOTALS) && !call->lacks_indices);
}

// All the outputs of one launch have the same dimensions. A launcher may take their indices in turn: this moves the
// call on to the next, and is false after the last.
bool td_next_index(td_call *call);

// One of the call's arguments, at the call's indices.
td_field td_slice(const td_call *call, const td_array *array);

// An argument's stride along one of the kernel's dimensions; 0 if it lacks that.
int64_t td_stride_along(const td_call *call, const td_array *array, int dimension);

// An argument that is read at computed indices: one for each of its dimensions, and then perhaps a level.
typedef struct td_table {
  const char *data; // NULL if it is empty
  int64_t point_bytes[3], index_bytes[TD_MAX_RANK + 1];
  int first_point[3], last_point[3], last[TD_MAX_RANK + 1];
  int64_t lowest, span; // its bytes, with the halo, go from data + lowest to just before data + span
} td_table;

// The argument is a td_field or a td_array of the call's.
td_table td_table_of(const td_call *call, const void *argument);
td_table td_table_of_profile(const td_call *call, td_profile profile);

// Gives the calling thread the default arithmetic: rounding to nearest, subnormal numbers and no traps. With false, it
// gives back the host's modes, traps and flags, as they were. It returns the setting that it replaces, for the caller
// to restore, and costs next to nothing if that is the same.
bool td_use_default_arithmetic(bool wanted);

// Runs the work with the default arithmetic. The compiler cannot move any of it out.
void td_with_default_arithmetic(void (*work)(void *), void *data);

// One of a kernel's launches. Its grid is so many cells larger on each side than the call's, so that it can fill the
// halos of temporaries. It sees every field from the corner of that grid, with a negative halo where one stops short.
typedef struct td_launch {
  const td_kernel *kernel;
  int growth[3][2];
} td_launch;

enum { TD_MOST_GROWTH = 1000 };

typedef struct td_temporary {
  int part, argument; // the launch that writes it, and its place among the arguments of that
  int array;          // the first temporary that has the same memory
} td_temporary;

// Checks and runs a kernel that is several launches. They share a struct that begins as `args` does, and ends with
// a td_field or a td_array for each of the temporaries.
td_status td_call_parts(const td_kernel *whole, const td_launch *parts, int count, const td_temporary *temporaries,
                        int temporary_count, const td_grid *grid, const void *args, td_stream stream);

// An operation at which a kernel with the debug option may find a fault.
typedef struct td_cause {
  const char *file;
  int line;
  const char *location, *what;
} td_cause;

// Runs the checker, and then, unless that finds a fault, the kernel. It returns when they have finished.
td_status td_call_checked(const td_kernel *checker, const td_kernel *runner, const td_cause *causes,
                          const td_grid *grid, const void *args, td_stream stream);

// The search that it makes, for whoever runs a checker in another way. A probe gives the least td_answer_of the
// checker's outputs. It sets each scalar whose name begins with _ to that part of the question.
#define TD_OTHER_CAUSE 0x1p40
typedef struct td_question {
  double cause, i, j; // infinite until they are known
} td_question;
typedef td_status (*td_probe)(void *context, const td_question *question, double *answer);
td_status td_find_cause(const char *kernel, const td_cause *causes, td_probe probe, void *context);
double td_question_part(const td_question *question, const char *name);

// Most outputs are answers as they are. One whose name has a type and a cause is a total, which must fit that type.
#define TD_TOTAL_NAME "_total_%d_%d"
double td_answer_of(const td_question *question, const char *name, double output);

// Memory in the kernel's space, from the runtime's pool. On a GPU it is taken, zeroed if need be, and returned in the
// order of the stream, so nothing waits. Returning NULL does nothing.
td_status td_scratch_take(const td_kernel *kernel, void **memory, size_t bytes, bool zeroed, td_stream stream);
void td_scratch_return(const td_kernel *kernel, void *memory, td_stream stream);

// While a graph gives one of its launches other scalars, this takes the new parameters, and returns true. The kernel
// must then not be launched.
bool td_graph_takes(const void *parameters);

// Which memory an address is in. Managed memory counts as the device's; without a GPU, all is the host's.
td_status td_locate(const void *address, td_memory *memory);

// Records "KERNEL: reason" for td_last_error, and returns the status.
td_status td_call_fail(const td_kernel *kernel, td_status status, const char *reason);

#ifdef __cplusplus
}
#endif

#endif
