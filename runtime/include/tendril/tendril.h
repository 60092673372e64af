// libtendril: the grids, fields and streams that generated kernels are called with.
//
// A function that can fail returns a status, and td_last_error() then says why. None exits or prints. A failed call
// has written to none of the caller's arrays. The library loads the CUDA driver on first use, so a program that links
// it also starts on a machine without one. Threads may call it at once, and may share grids.
#ifndef TENDRIL_TENDRIL_H
#define TENDRIL_TENDRIL_H

#include <stdint.h>

// Generated code needs the headers and the library that have its own number.
#define TD_INTERFACE 3

#ifdef __cplusplus
extern "C" {
#endif

// Status

typedef enum td_status {
  TD_OK = 0,
  TD_ERROR_ARGUMENT,      // a null pointer, or a value out of range
  TD_ERROR_GRID,          // the grid is too small for the kernel, has another topology, or lacks geometry
  TD_ERROR_SHAPE,         // a field's extents do not match the grid, or the sizes of a dimension disagree
  TD_ERROR_PRECISION,     // a field holds numbers of another type
  TD_ERROR_LAYOUT,        // a field's strides or alignment do not suit the kernel
  TD_ERROR_MEMORY_SPACE,  // host memory where device memory is needed, or the reverse
  TD_ERROR_OVERLAP,       // an output overlaps another argument, or itself
  TD_ERROR_OUT_OF_MEMORY, // on the host or on the device
  TD_ERROR_NO_DEVICE,     // no GPU, or no usable driver
  TD_ERROR_DEVICE,        // any other failure that CUDA reported
  TD_ERROR_CHECK,         // a kernel with the debug option found a fault
  TD_ERROR_ARITHMETIC,    // a reproducible kernel was compiled with a part of fast-math
  TD_ERROR_VERSION,       // a kernel was compiled for another release of the library
  TD_ERROR_RANKS,         // MPI failed, or the ranks do not agree
} td_status;

// A few words for a status, such as "wrong shape".
const char *td_status_name(td_status status);

// The message of the calling thread's latest failure. It names the kernel and the argument at fault.
const char *td_last_error(void);

// The library's release, such as "0.1.0".
const char *td_version(void);

// Devices and streams

typedef struct td_device_info {
  char name[128];
  int major, minor; // compute capability
} td_device_info;

// Describes the calling thread's current GPU (the first, unless the host chose another), without opening it.
td_status td_device_query(td_device_info *info);

// Makes a GPU the calling thread's current one, as cudaSetDevice does. They are numbered from 0.
td_status td_device_count(int *count);
td_status td_device_select(int number);

// The same type as cudaStream_t, so a host can pass its own. NULL is the default stream.
typedef struct CUstream_st *td_stream;

td_status td_stream_create(td_stream *stream);
td_status td_stream_synchronize(td_stream stream); // of NULL, it needs no GPU, and opens none
void td_stream_destroy(td_stream stream);

// Grids

typedef enum td_memory { TD_DEVICE, TD_HOST } td_memory;

// A bounded axis of n cells has n + 1 faces, the outer two being walls. A periodic one has n. One with a halo
// has n + 1 and no walls: fields go on past its ends.
typedef enum td_topology { TD_BOUNDED, TD_PERIODIC, TD_HALO } td_topology;

#define TD_MAX_COLUMNS 2000000000 // along each of x and y
#define TD_MAX_LEVELS 1000000

// Geometry may be left out. A kernel that needs what was left out returns TD_ERROR_GRID.
typedef struct td_grid_spec {
  int64_t nx, ny, nz; // cells; a zero makes the domain empty
  td_topology x, y, z;
  const double *z_f; // nz + 1 face heights in host memory, also when z is periodic; falling for top-down levels; copied
  double dx, dy;     // uniform spacing
  double x0, y0;     // where the first x and y faces are
  const char *layout; // of the dense fields made for it: the axes from the unit-stride one; NULL is "zxy"
  td_memory memory;   // where the kernels that use this grid run; a TD_DEVICE grid serves both places
  int halo[3];        // of the dense fields made for it: their extra points at each end of an axis
} td_grid_spec;

typedef struct td_grid td_grid;

td_status td_grid_create(td_grid **grid, const td_grid_spec *spec);
void td_grid_destroy(td_grid *grid);

// Fields

// The type of a field's elements. A kernel computes in one of the first two.
typedef enum td_precision { TD_F64, TD_F32, TD_I32, TD_U8 } td_precision;

// A view of an array. Point (i, j, k) is at data[i * stride[0] + j * stride[1] + k * stride[2]]. A host may fill one
// in, or change one, to describe padding or part of a larger array. A halo is outside the extents, so its indices are
// negative or past them.
typedef struct td_field {
  void *data;
  int64_t extent[3]; // points along x, y and z; 1 where the field does not vary
  int64_t stride[3]; // in elements, not negative
  td_precision precision;
  td_memory memory;
  void *allocation; // what td_field_destroy frees; NULL in a view of the caller's memory
  int halo[3][2];   // the points before and after the extents, along each axis
} td_field;

// Describes the caller's dense array, which starts at `data` and has the grid's layout and halos.
// A location has a letter for each of x, y and z:
// 'c' for centers, 'f' for faces, '-' where the field does not vary.
td_status td_field_view(td_field *field, const td_grid *grid, const char *location, td_precision precision,
                        td_memory memory, void *data);

// Allocates such an array, filled with zeros.
td_status td_field_create(td_field *field, const td_grid *grid, const char *location, td_precision precision,
                          td_memory memory);

// Frees what td_field_create allocated, and clears the view. The memory of any other view is left alone. While a graph
// is being recorded, the graph takes the memory over instead.
void td_field_destroy(td_field *field);

// Copies between fields of equal extents and precision, whatever their strides and memory spaces, with as much halo as
// both have. A copy that involves the device is ordered on the stream: synchronise before reading its result on the
// host.
td_status td_field_copy(const td_field *to, const td_field *from, td_stream stream);

// Arrays: fields that also have dimensions, such as tracers or the axes of a table.

#define TD_MAX_RANK 6
#define TD_MAX_EXTENT 2000000000       // along a dimension
#define TD_MAX_SINGLE_EXTENT (1 << 24) // the same, for a kernel that computes in f32

typedef struct td_array {
  td_field field; // at index 0 of each dimension
  int rank;
  int64_t extent[TD_MAX_RANK], stride[TD_MAX_RANK]; // in the script's order; in elements, not negative
} td_array;

// As the functions of fields. A dense array has `rank` dimensions of those extents outside the grid's axes, the first
// fastest, as in Fortran's q(i, j, k, n). One with an empty dimension needs no data.
td_status td_array_view(td_array *array, const td_grid *grid, const char *location, td_precision precision,
                        td_memory memory, void *data, int rank, const int64_t *extent);
td_status td_array_create(td_array *array, const td_grid *grid, const char *location, td_precision precision,
                          td_memory memory, int rank, const int64_t *extent);
void td_array_destroy(td_array *array);
td_status td_array_copy(const td_array *to, const td_array *from, td_stream stream);

// The pool. Device memory is taken and returned in the order of a stream, so nothing waits, and is kept for reuse.

// As td_field_create, but the values are not set.
td_status td_pool_take(td_field *field, const td_grid *grid, const char *location, td_precision precision,
                       td_memory memory, td_stream stream);

// Work that is already on the stream may still use the field, as may a graph being recorded. Clears the view.
void td_pool_return(td_field *field, td_stream stream);

td_status td_pool_take_array(td_array *array, const td_grid *grid, const char *location, td_precision precision,
                             td_memory memory, int rank, const int64_t *extent, td_stream stream);
void td_pool_return_array(td_array *array, td_stream stream);

// The bytes of the current GPU that are taken, and those that the pool holds, taken or not. Those that it holds include
// CUDA's reserve for the scratch of graphs.
td_status td_pool_query(int64_t *taken, int64_t *held);

// Waits for the GPU's work, and gives the system what is not taken.
td_status td_pool_trim(void);

// Graphs: a step that is recorded once, and launched as a whole.

typedef struct td_graph td_graph;

td_status td_graph_create(td_graph **graph);
void td_graph_destroy(td_graph *graph);

// Between these, the thread's kernel calls and copies are checked and recorded, but not run. If one of them
// fails, so does td_graph_end, and the graph stays as it was. Their grids and arrays must last as long as the record.
td_status td_graph_begin(td_graph *graph);
td_status td_graph_end(td_graph *graph);

// Changes every recorded scalar of that name. They must have been recorded with one value.
td_status td_graph_set_scalar(td_graph *graph, const char *name, double value);

td_status td_graph_launch(td_graph *graph, td_stream stream);

// Timers: while they are on, the calls of every thread are timed.

typedef struct td_timer {
  const char *kernel;
  int64_t calls;
  double seconds;
  double bytes; // compulsory: each input and output once, an in-place field twice
} td_timer;

// Starting them forgets earlier times.
void td_timers_start(void);
void td_timers_stop(void);

// Waits for the timed calls, counts the kernels, and gives up to `room` of them, the slowest first.
td_status td_timers_read(td_timer *timers, int room, int *count);

// The same as a table, with effective bandwidths. The text lasts until the thread asks again.
td_status td_timers_summary(const char **text);

// Boxes: parts of a grid for a host that has its own decomposition, and fills the halos itself.

// Along x and y. All indices are those of the whole grid, from 0.
typedef struct td_box {
  int64_t first[2], cells[2];
  // The points that the host's arrays have, at centers and faces alike, if those are larger than the box. With no
  // points, the box's dense fields have the grid's halo.
  int64_t array_first[2], array_points[2];
} td_box;

// Makes the grid of a box of `outer`, which is a whole grid or another box. That is cheap, and either may be destroyed
// first. A call on it takes the fields of the box or those of `outer`, and writes only the box's own points. The face
// between two boxes belongs to the one east or north of it.
td_status td_grid_create_box(td_grid **grid, const td_grid *outer, const td_box *box);

// On a box, the output of a domain_sum may be a field of so many f64 points along z. It then gets the box's sum as
// exact digits. The host adds those of all its boxes, point by point and in any order, and td_sum_of_digits rounds the
// result to the kernel's precision. It gives a NaN for numbers that are not such digits.
#define TD_SUM_DIGITS 85
double td_sum_of_digits(const double *digits, td_precision precision);

// Grids that are split over ranks; tendril/mpi.h makes them. Any other grid is one part, on rank 0 of 1.

typedef struct td_part {
  int rank, size;
  int ranks[2];               // along x and y; rank r is at (r % ranks[0], r / ranks[0])
  int64_t first[3], cells[3]; // this rank's cells, in the whole grid
} td_part;

td_status td_grid_part(const td_grid *grid, td_part *part);

// Every rank must make each of these calls.

// Returns TD_OK if every rank passed that. Otherwise all get the status and the message of the first that did not.
// A host may pass a status of its own.
td_status td_grid_agree(const td_grid *grid, td_status status);

// Copy between each rank's part of a field and the whole of it on rank 0, without halos. The other ranks may pass NULL
// for `whole`. On a box, they copy its own points. They return when the copy has finished.
td_status td_field_gather(const td_field *whole, const td_field *part, const td_grid *grid, const char *location,
                          td_stream stream);
td_status td_field_scatter(const td_field *part, const td_field *whole, const td_grid *grid, const char *location,
                           td_stream stream);
td_status td_array_gather(const td_array *whole, const td_array *part, const td_grid *grid, const char *location,
                          td_stream stream);
td_status td_array_scatter(const td_array *part, const td_array *whole, const td_grid *grid, const char *location,
                           td_stream stream);

#ifdef __cplusplus
}
#endif

#endif
