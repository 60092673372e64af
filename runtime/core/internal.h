// The types and functions that the runtime's files share, grouped by the file that defines them. None is exported.
#ifndef TENDRIL_RUNTIME_INTERNAL_H
#define TENDRIL_RUNTIME_INTERNAL_H

#include <string.h>
#include <tendril/kernel.h>

#pragma GCC visibility push(hidden)

// status.c

enum { TD_MESSAGE_SIZE = 512 };

struct td_failure {
  td_status status;
  bool names_rank; // the message begins with the rank that failed
  char message[TD_MESSAGE_SIZE];
};

// Sets the thread's message and returns the status.
td_status td_fail(td_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

// The thread's latest failure, which td_last_error explains. Assign a saved failure to it to report that one again.
struct td_failure *td_last_failure(void);

// call.c

static inline bool td_is_written(const td_argument *argument) {
  return argument->role == TD_OUTPUT || argument->role == TD_IN_PLACE;
}

static inline bool td_may_be_total(const td_kernel *kernel, const td_argument *argument) {
  return (kernel->uses & TD_USES_TOTALS) && td_is_written(argument) &&
         (argument->location[0] == '-' || argument->location[1] == '-');
}

static inline td_field *td_field_of(const td_argument *argument, const void *args) {
  return argument->role == TD_SCALAR ? NULL : (td_field *)((const char *)args + argument->offset);
}

// The argument's array in the struct `args`, or NULL if the argument has no dimensions.
static inline td_array *td_array_of(const td_argument *argument, const void *args) {
  return argument->rank ? (td_array *)((const char *)args + argument->offset) : NULL;
}

// A copy of an argument that is not a scalar. A field comes back as an array of rank 0.
static inline td_array td_view_of(const td_argument *argument, const void *args) {
  return argument->rank ? *td_array_of(argument, args) : (td_array){.field = *td_field_of(argument, args)};
}

static inline void td_set_view(const td_argument *argument, void *args, const td_array *array) {
  memcpy((char *)args + argument->offset, array, argument->rank ? sizeof(td_array) : sizeof(td_field));
}

// The size of the argument's member in the kernel's struct of arguments.
static inline size_t td_member_size(const td_argument *argument) {
  return argument->role == TD_SCALAR ? sizeof(double) : argument->rank ? sizeof(td_array) : sizeof(td_field);
}

// Fails if the host left the argument out, or if a Fortran constructor failed to make its view.
td_status td_check_given(const td_kernel *kernel, const td_argument *argument, const td_field *field);

// Runs those checks of td_call_prepare that concern only one argument. The argument must not be a scalar.
td_status td_check_argument(const td_kernel *kernel, const td_grid *grid, const td_argument *argument,
                            const void *args);
bool td_domain_is_empty(const td_kernel *kernel, const td_grid *grid);

// indices.c

// Checks the dimensions of the arguments against one another and the script, and gives the call their sizes.
td_status td_find_sizes(td_call *call, bool of_totals_only);

// Gives an array the rank and the extents that an argument has in this call. It does not set the strides.
void td_give_dimensions(td_array *array, const td_call *call, const td_argument *argument);

// The argument whose member of the call's struct is at that address.
const td_argument *td_argument_at(const td_call *call, const void *address);

// Whether every output has an empty dimension.
bool td_writes_no_index(const td_call *call);

// Whether an argument has no elements, since one of its dimensions is empty.
static inline bool td_lacks_indices(const td_argument *argument, const void *args) {
  for (int n = 0; n < argument->rank; n++)
    if (td_array_of(argument, args)->extent[n] == 0)
      return true;
  return false;
}

// invoke.c. Both functions take a whole grid, a box, or a rank's part.

td_status td_check_call(const td_kernel *kernel, const td_grid *grid, const void *args);

// Runs a call, without recording or timing it.
td_status td_dispatch(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream);

// graph.c

bool td_is_recording(void);

// Each records a call or a copy whose checks gave `status`. It returns that status, or a failure of its own.
td_status td_record_call(td_status status, const td_kernel *kernel, const td_grid *grid, const void *args);
td_status td_record_copy(td_status status, const td_array to_and_from[2]);

// While a graph is being recorded, hands the field's memory over to the recording and returns true. The recording calls
// `release` when it is discarded.
typedef void td_releaser(void *memory, td_memory space);
bool td_record_keeps(const td_field *field, td_releaser *release);

// timers.c

bool td_is_timing(void);
td_status td_dispatch_timed(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream);

// copy.c

// Copies as td_array_copy does, even while a graph is being recorded.
td_status td_copy_now(td_array to, td_array from, td_stream stream);

// Checks that two valid arrays have the same type and dimensions.
td_status td_check_alike(const char *caller, const char *a_name, const td_array *a, const char *b_name,
                         const td_array *b);

// device.c

// td_event_record creates the event if it is NULL. Waiting for a NULL event, or destroying one, does nothing.
td_status td_event_record(void **event, td_stream stream);
td_status td_event_wait(void *event);
void td_event_destroy(void *event);

// memory.c

// Rows of bytes at a regular pitch, in either memory space.
typedef struct td_rows {
  char *start;
  size_t pitch;
  td_memory memory;
} td_rows;

// Allocates zeroed memory. When it returns, every stream sees the zeros.
td_status td_allocate(void **memory, size_t bytes, td_memory space);
void td_release(void *memory, td_memory space);

// Allocates host memory that kernels on the GPU can use too.
td_status td_allocate_pinned(void **memory, size_t bytes);
void td_release_pinned(void *memory);

td_status td_copy_rows(td_rows to, td_rows from, size_t row_bytes, size_t rows, td_stream stream);

// spares.c: scratch in the host's memory, aligned for any vector

void *td_spare_take(size_t bytes); // returns NULL if there is no memory
void td_spare_return(void *memory);
void td_spares_free(void); // frees the calling thread's spare blocks

// grid.c

// Works as td_grid_create does, but takes the heights of the centers too, in the same order as z_f. If z_c is NULL, the
// centers are halfway between the faces.
td_status td_grid_with_centers(td_grid **grid, const td_grid_spec *spec, const double *z_c);

// Places the inner faces, the first or the last, for data that gives only centers. An inner face is halfway between
// two. An end face is as far from its center as the next face is, but it does not pass zero, which is the surface.
void td_place_faces(double *z_f, const double *z_c, int64_t nz, bool inner, bool first, bool last);

// What surrounds a box along x or y: the points of the outer grid, and those of the host's arrays if the host gave
// them.
struct td_outer {
  int64_t first, centers, faces;
  int64_t array_first, array_points;
};

struct td_grid {
  int64_t cells[3];
  td_topology topology[3];
  char layout[4]; // the axes, the fastest in memory first
  int halo[3];
  double dx, dy, x0, y0;
  td_memory memory;
  bool is_top_down;           // the heights decrease with the index
  void *profiles[2];          // the allocation of the vertical profiles in each memory space; NULL without heights
  struct td_sharers *sharers; // counts the grids that share those profiles: a whole grid and its boxes
  // Level 0 of each profile, by memory space and precision. `tendril verify` points these at copies between fences.
  const void *profile[2][2][TD_PROFILE_COUNT];
  struct td_ranks *ranks; // NULL unless the grid is one rank's part of several
  bool is_box;
  struct td_outer outer[2]; // for a box: along x and y
  bool lacks_last_face[3];  // the last face along the axis belongs to the next part
  bool is_window;           // this is a rectangle that ranks/windows.c made of a part
  bool is_partial;          // see td_call
  td_window window;
  const td_call *whole_call; // for one launch of several: the whole kernel's call, which has passed the checks
};

static inline bool td_is_part(const td_grid *grid) { return grid->ranks || grid->is_box; }

// Copies a grid, sharing its profiles. td_grid_destroy frees the copy. Returns NULL if there is no memory.
td_grid *td_grid_share(const td_grid *grid);

// Narrows a grid along x or y to that range of the whole grid's cells.
void td_keep_cells(td_grid *grid, int axis, int64_t first, int64_t cells);

// How many cells of the whole grid lie beyond one side of a part. INT_MAX if the part is on a periodic axis that is
// cut.
int td_cells_beyond(const td_grid *grid, int axis, int side);

// The number of points along an axis, for a field whose location has that letter there.
int64_t td_grid_points(const td_grid *grid, int axis, char letter);

// The larger grid on which a td_launch runs, in order to fill the halos of its temporary fields.
td_grid td_grid_grown(const td_grid *grid, const int growth[3][2]);

// temporaries.c

// The temporary fields of one call of td_call_parts.
struct td_temporaries {
  const td_call *call; // the call of the whole kernel
  const td_grid *grid;
  const td_launch *parts;
  int part_count;
  const td_temporary *list;
  int count;
};

// Takes one block of scratch for all the temporary fields, and fills in their views in `fields`, the struct of
// arguments that the launches share.
td_status td_take_temporaries(const struct td_temporaries *temporaries, void *fields, void **block, td_stream stream);

// field.c

// No array spans more elements than this, so offsets in bytes, and sums of a few, stay far inside 64 bits.
#define TD_MAX_SPAN 0x1p52

static inline const char *td_precision_name(td_precision precision) {
  return precision == TD_F64 ? "f64" : precision == TD_F32 ? "f32" : precision == TD_I32 ? "i32" : "u8";
}
static inline const char *td_memory_name(td_memory memory) { return memory == TD_HOST ? "host" : "device"; }
static inline bool td_field_is_empty(const td_field *f) { return !f->extent[0] || !f->extent[1] || !f->extent[2]; }

// A view whose extents also cover that much of the field's halo.
td_field td_grown(const td_field *field, const int halo[3][2]);

// Sets the extents and the halos that a field has at that location on the grid.
void td_give_shape(td_field *field, const td_grid *grid, const char *location);

// td_field_describe fills in a dense field that has no data yet. td_dense_bytes counts its bytes, halo included.
td_status td_field_describe(td_field *field, const char *caller, const td_grid *grid, const char *location,
                            td_precision precision, td_memory memory);
size_t td_dense_bytes(const td_field *field);

// Gives a field the strides of a dense array with its extents and halos, in a layout such as "xyz".
void td_make_dense(td_field *field, const char *layout);

// Narrows a view along one axis to `count` points, starting at `first`. The rest of the field becomes halo.
void td_narrow(td_field *field, int axis, int64_t first, int64_t count);

// The address of point (0, 0, 0) of a dense field whose halo begins at `corner`. NULL if `corner` is NULL.
void *td_first_point(const td_field *field, void *corner);

// Checks what must hold of any view. For an array, `span` is the number of elements that its dimensions add to the
// field's span, and `is_empty` says that a dimension is empty. Messages begin "CALLER: 'NAME'".
td_status td_view_validate(const td_field *field, double span, bool is_empty, const char *caller, const char *name);

static inline td_status td_field_validate(const td_field *field, const char *caller, const char *name) {
  return td_view_validate(field, 0, false, caller, name);
}

// array.c. The axes of an array are x, y and z, and then its dimensions.

enum { TD_MAX_AXES = 3 + TD_MAX_RANK };

static inline int64_t td_extent(const td_array *array, int axis) {
  return axis < 3 ? array->field.extent[axis] : array->extent[axis - 3];
}
static inline int64_t td_stride(const td_array *array, int axis) {
  return axis < 3 ? array->field.stride[axis] : array->stride[axis - 3];
}

// Wraps a pointer to a field in an array of rank 0, which lasts until the end of the C block. NULL stays NULL.
#define TD_AS_ARRAY(pointer) ((pointer) ? &(td_array){.field = *(pointer)} : NULL)

bool td_has_empty_dimension(const td_array *array);
static inline bool td_array_is_empty(const td_array *array) {
  return td_field_is_empty(&array->field) || td_has_empty_dimension(array);
}

td_status td_array_validate(const td_array *array, const char *caller, const char *name);

// Sets the strides of an array's dimensions so that the array is dense, with the first dimension fastest. Its field
// must be dense already. Fails if the array would be too large.
td_status td_stack_slices(td_array *array, const char *caller);

// A dense array with the shape of a valid array, and no data. If that shape is too large, allocating its td_array_bytes
// will fail.
td_array td_packed(const td_array *array, const char *layout);

// These work as td_field_describe and td_dense_bytes do.
td_status td_array_describe(td_array *array, const char *caller, const td_grid *grid, const char *location,
                            td_precision precision, td_memory memory, int rank, const int64_t *extent);
size_t td_array_bytes(const td_array *array);

// fortran/views.c

// If a Fortran constructor failed to make the view, fails with the reason. Otherwise returns TD_OK.
td_status td_explain_mistake(const td_field *field, const char *caller, const char *name);

// overlap.c. These functions take views that are valid and not empty.

// Lists the axes that have several points, from the least stride to the greatest, and returns their number.
int td_axes_by_stride(const td_array *array, int order[TD_MAX_AXES]);
bool td_same_points(const td_array *a, const td_array *b);
bool td_overlaps_itself(const td_array *array);
// Returns false only if the two views certainly share no byte. The answer is exact for two parts of one array.
bool td_may_overlap(const td_array *a, const td_array *b);

#pragma GCC visibility pop

#endif
