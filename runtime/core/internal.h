// What the runtime's files share, by the file that defines it. None of it is exported.
#ifndef TENDRIL_RUNTIME_INTERNAL_H
#define TENDRIL_RUNTIME_INTERNAL_H

#include <string.h>
#include <tendril/kernel.h>

#pragma GCC visibility push(hidden)

// status.c

enum { TD_MESSAGE_SIZE = 512 };

// Sets the thread's message and returns the status.
td_status td_fail(td_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

// The status that td_last_error explains.
td_status td_last_status(void);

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

// NULL if it has no dimensions.
static inline td_array *td_array_of(const td_argument *argument, const void *args) {
  return argument->rank ? (td_array *)((const char *)args + argument->offset) : NULL;
}

// An argument that is not a scalar. A field is an array of rank 0.
static inline td_array td_view_of(const td_argument *argument, const void *args) {
  return argument->rank ? *td_array_of(argument, args) : (td_array){.field = *td_field_of(argument, args)};
}

static inline void td_set_view(const td_argument *argument, void *args, const td_array *array) {
  memcpy((char *)args + argument->offset, array, argument->rank ? sizeof(td_array) : sizeof(td_field));
}

// The bytes that it has in the kernel's struct.
static inline size_t td_member_size(const td_argument *argument) {
  return argument->role == TD_SCALAR ? sizeof(double) : argument->rank ? sizeof(td_array) : sizeof(td_field);
}

// Fails if the host left the argument out, or if it is one that a Fortran constructor could not make.
td_status td_check_given(const td_kernel *kernel, const td_argument *argument, const td_field *field);

// The checks of td_call_prepare that concern one argument alone, which is not a scalar.
td_status td_check_argument(const td_kernel *kernel, const td_grid *grid, const td_argument *argument,
                            const void *args);
bool td_domain_is_empty(const td_kernel *kernel, const td_grid *grid);

// indices.c

// Checks the dimensions of the arguments against one another and the script, and gives the call their sizes.
td_status td_find_sizes(td_call *call, bool of_totals_only);

// Gives an array the dimensions that an argument has in the call, but not their strides.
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

// invoke.c; both take any grid

td_status td_check_call(const td_kernel *kernel, const td_grid *grid, const void *args);

// Runs a call, without recording or timing it.
td_status td_dispatch(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream);

// graph.c

bool td_is_recording(void);

// Each takes the status of the checks, and returns it or a failure of its own.
td_status td_record_call(td_status status, const td_kernel *kernel, const td_grid *grid, const void *args);
td_status td_record_copy(td_status status, const td_array to_and_from[2]);

// Whether the record being made has taken over the field's memory, to free it when it is itself discarded.
typedef void td_releaser(void *memory, td_memory space);
bool td_record_keeps(const td_field *field, td_releaser *release);

// timers.c

bool td_is_timing(void);
td_status td_dispatch_timed(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream);

// copy.c

// As td_array_copy, but it is never recorded.
td_status td_copy_now(td_array to, td_array from, td_stream stream);

// Checks that two valid arrays have the same type and dimensions.
td_status td_check_alike(const char *caller, const char *a_name, const td_array *a, const char *b_name,
                         const td_array *b);

// device.c

// Creates the event if it is NULL. Waiting for NULL, or destroying it, does nothing.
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

// Allocates zeroed memory. The zeros are there, for every stream, on return.
td_status td_allocate(void **memory, size_t bytes, td_memory space);
void td_release(void *memory, td_memory space);

// Host memory that kernels on the GPU can use too.
td_status td_allocate_pinned(void **memory, size_t bytes);
void td_release_pinned(void *memory);

td_status td_copy_rows(td_rows to, td_rows from, size_t row_bytes, size_t rows, td_stream stream);

// spares.c: scratch in the host's memory, aligned for any vector

void *td_spare_take(size_t bytes); // NULL if there is no memory
void td_spare_return(void *memory);
void td_spares_free(void); // those of the calling thread

// grid.c

// As td_grid_create. The centers are at z_c, which goes the same way as z_f; or if that is NULL, halfway between faces.
td_status td_grid_with_centers(td_grid **grid, const td_grid_spec *spec, const double *z_c);

// Where only centers are known, an end face is as far beyond its center as the next face is within. It does not pass
// zero, which is the surface.
double td_end_face(double center, double next);

// Along x or y, what a box lies in: the points of the outer grid, and those of the host's arrays if it gave them.
struct td_outer {
  int64_t first, centers, faces;
  int64_t array_first, array_points;
};

struct td_grid {
  int64_t cells[3];
  td_topology topology[3];
  char layout[4]; // the axes from the unit-stride one
  int halo[3];
  double dx, dy, x0, y0;
  td_memory memory;
  bool is_top_down;           // its heights fall
  void *profiles[2];          // their allocation, by memory space; NULL without heights
  struct td_sharers *sharers; // the grids that have those: a whole one, and its boxes
  // Level 0 of each, by memory space and precision. `tendril verify` points these at copies between fences.
  const void *profile[2][2][TD_PROFILE_COUNT];
  struct td_ranks *ranks; // NULL unless it is one part of several
  bool is_box;
  struct td_outer outer[2]; // of a box
  bool lacks_last_face[3];  // the next part has it
  bool is_window;           // of a part
  bool is_partial;          // see td_call
  td_window window;
  const td_call *whole_call; // in the grid of a td_launch: the call that it belongs to, which has passed the checks
};

static inline bool td_is_part(const td_grid *grid) { return grid->ranks || grid->is_box; }

// A copy that has the same profiles, for td_grid_destroy. NULL if there is no memory.
td_grid *td_grid_share(const td_grid *grid);

// Makes a grid the part of the whole that has those cells along x or y.
void td_keep_cells(td_grid *grid, int axis, int64_t first, int64_t cells);

// The cells of the whole grid that lie beyond one side of a part; INT_MAX where they go round a periodic axis.
int td_cells_beyond(const td_grid *grid, int axis, int side);

// The points along an axis of a field with the given letter there.
int64_t td_grid_points(const td_grid *grid, int axis, char letter);

// The view that a td_launch has.
td_grid td_grid_grown(const td_grid *grid, const int growth[3][2]);

// temporaries.c

// The temporaries of a call of td_call_parts.
struct td_temporaries {
  const td_call *call; // of the whole kernel
  const td_grid *grid;
  const td_launch *parts;
  int part_count;
  const td_temporary *list;
  int count;
};

// Gives each its shape and its memory, which is one block of scratch, in the struct that the parts share.
td_status td_take_temporaries(const struct td_temporaries *temporaries, void *fields, void **block, td_stream stream);

// field.c

// No array spans more elements than this, so offsets in bytes, and sums of a few, stay far inside 64 bits.
#define TD_MAX_SPAN 0x1p52

static inline size_t td_element_size(td_precision precision) {
  return precision == TD_F64 ? 8 : precision == TD_U8 ? 1 : 4;
}
static inline const char *td_precision_name(td_precision precision) {
  return precision == TD_F64 ? "f64" : precision == TD_F32 ? "f32" : precision == TD_I32 ? "i32" : "u8";
}
static inline const char *td_memory_name(td_memory memory) { return memory == TD_HOST ? "host" : "device"; }
static inline bool td_field_is_empty(const td_field *f) { return !f->extent[0] || !f->extent[1] || !f->extent[2]; }

// The view of a field's points and of that much of its halo.
td_field td_grown(const td_field *field, const int halo[3][2]);

// Sets the extents and the halos that a field has at that location on the grid.
void td_give_shape(td_field *field, const td_grid *grid, const char *location);

// Describes a dense field that has no data yet, and counts its bytes, with the halo.
td_status td_field_describe(td_field *field, const char *caller, const td_grid *grid, const char *location,
                            td_precision precision, td_memory memory);
size_t td_dense_bytes(const td_field *field);

// Gives a field the strides of an array of its extents and halos, with the axes of `layout`, such as "xyz".
void td_make_dense(td_field *field, const char *layout);

// Along one axis, the view of `count` points from `first` on. What is left of the field becomes halo.
void td_narrow(td_field *field, int axis, int64_t first, int64_t count);

// Of a dense field whose halo begins at the address. NULL gives NULL.
void *td_first_point(const td_field *field, void *corner);

// Checks what must hold of any view, whose dimensions span so many more elements, or leave it empty. Messages begin
// "CALLER: 'NAME'".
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

// The address of an array of rank 0 that lasts as long as the block, or NULL.
#define TD_AS_ARRAY(pointer) ((pointer) ? &(td_array){.field = *(pointer)} : NULL)

bool td_has_empty_dimension(const td_array *array);
static inline bool td_array_is_empty(const td_array *array) {
  return td_field_is_empty(&array->field) || td_has_empty_dimension(array);
}

td_status td_array_validate(const td_array *array, const char *caller, const char *name);

// Gives the dimensions of an array whose field is dense the strides that make it all dense, the first fastest. Fails if
// it would be too large.
td_status td_stack_slices(td_array *array, const char *caller);

// A dense array with the shape of a valid one, and no data. If it is too large, no memory can be had for its bytes.
td_array td_packed(const td_array *array, const char *layout);

// As td_field_describe and td_dense_bytes.
td_status td_array_describe(td_array *array, const char *caller, const td_grid *grid, const char *location,
                            td_precision precision, td_memory memory, int rank, const int64_t *extent);
size_t td_array_bytes(const td_array *array);

// fortran/views.c

// Fails, with the reason, if the view is one that a Fortran constructor could not make.
td_status td_explain_mistake(const td_field *field, const char *caller, const char *name);

// overlap.c; all take valid views that are not empty

// Lists the axes that have several points, from the least stride to the greatest, and counts them.
int td_axes_by_stride(const td_array *array, int order[TD_MAX_AXES]);
bool td_same_points(const td_array *a, const td_array *b);
bool td_overlaps_itself(const td_array *array);
// False only where the views certainly share no byte. Exact for parts of one array.
bool td_may_overlap(const td_array *a, const td_array *b);

#pragma GCC visibility pop

#endif
