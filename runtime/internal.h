// What the runtime's files share, by the file that defines it. None of it is exported.
#ifndef TENDRIL_RUNTIME_INTERNAL_H
#define TENDRIL_RUNTIME_INTERNAL_H

#include <tendril/kernel.h>

#pragma GCC visibility push(hidden)

// status.c

// Sets the thread's message and returns the status.
td_status td_fail(td_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

// call.c

static inline bool td_is_written(const td_argument *argument) {
  return argument->role == TD_OUTPUT || argument->role == TD_IN_PLACE;
}

// driver.c

// Rows of bytes at a regular pitch, in either memory space.
typedef struct td_rows {
  char *start;
  size_t pitch;
  td_memory memory;
} td_rows;

// Allocates zeroed memory. The zeros are there, for every stream, on return.
td_status td_allocate(void **memory, size_t bytes, td_memory space);
void td_release(void *memory, td_memory space);
td_status td_copy_rows(td_rows to, td_rows from, size_t row_bytes, size_t rows, td_stream stream);

// grid.c

struct td_grid {
  int64_t cells[3];
  td_topology topology[3];
  int layout[3]; // the axes from the unit-stride one
  int halo[3];
  double dx, dy, x0, y0;
  td_memory memory;
  void *profiles[2]; // by memory space; NULL without heights
};

// The points along an axis of a field with the given letter there.
int64_t td_grid_points(const td_grid *grid, int axis, char letter);
const void *td_grid_profile(const td_grid *grid, td_profile profile, td_precision precision, td_memory memory);

// field.c

static inline size_t td_element_size(td_precision precision) { return precision == TD_F32 ? 4 : 8; }
static inline const char *td_precision_name(td_precision precision) { return precision == TD_F32 ? "f32" : "f64"; }
static inline const char *td_memory_name(td_memory memory) { return memory == TD_HOST ? "host" : "device"; }
static inline bool td_field_is_empty(const td_field *f) { return !f->extent[0] || !f->extent[1] || !f->extent[2]; }

// The view of a field's points and of that much of its halo.
td_field td_grown(const td_field *field, const int halo[3][2]);

// Of a dense field whose halo begins at the address. NULL gives NULL.
void *td_first_point(const td_field *field, void *corner);

// Checks what must hold of any view. Messages begin "CALLER: 'NAME'".
td_status td_field_validate(const td_field *field, const char *caller, const char *name);

// overlap.c; all take valid views that are not empty

// The axes from the least stride to the greatest, those of extent 1 last.
void td_axes_by_stride(const td_field *field, int order[3]);
bool td_same_points(const td_field *a, const td_field *b);
bool td_overlaps_itself(const td_field *field);
// False only where the views certainly share no byte. Exact for views with equal strides.
bool td_may_overlap(const td_field *a, const td_field *b);

#pragma GCC visibility pop

#endif
