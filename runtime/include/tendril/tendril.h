// libtendril: the grids, fields and streams that generated kernels are called with.
//
// A function that can fail returns a status, and td_last_error() then says why. No function exits or prints. A call
// that fails has written to none of the caller's arrays. The library loads the CUDA driver on first use, so a program
// that links it also starts on a machine without a GPU. Several threads may call the library at once, and may share
// grids.
#ifndef TENDRIL_TENDRIL_H
#define TENDRIL_TENDRIL_H

#include <stdint.h>

// The version of the interface between generated code and this library. Code that was generated for another version
// must be generated again.
#define TD_INTERFACE 4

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
  int major, minor; // the compute capability, such as 9 and 0
} td_device_info;

// Describes the calling thread's current GPU, without opening it. That is the first GPU, unless the host chose another.
td_status td_device_query(td_device_info *info);

// GPUs are numbered from 0. td_device_select makes one the calling thread's current GPU, as cudaSetDevice does.
td_status td_device_count(int *count);
td_status td_device_select(int number);

// The same type as cudaStream_t, so a host can pass its own. NULL is the default stream.
typedef struct CUstream_st *td_stream;

td_status td_stream_create(td_stream *stream);
td_status td_stream_synchronize(td_stream stream); // with a NULL stream, it needs no GPU and opens none
void td_stream_destroy(td_stream stream);

// Grids

typedef enum td_memory { TD_DEVICE, TD_HOST } td_memory;

// How an axis ends. A bounded axis of n cells has n + 1 faces, of which the outer two are walls. A periodic axis has n
// faces. An axis with a halo has n + 1 faces and no walls: its fields go on past both ends.
typedef enum td_topology { TD_BOUNDED, TD_PERIODIC, TD_HALO } td_topology;

#define TD_MAX_COLUMNS 2000000000 // the most cells along each of x and y
#define TD_MAX_LEVELS 1000000

// Describes a grid. The geometry (z_f, dx and dy) may be left as zeros. A kernel that needs geometry which was left out
// returns TD_ERROR_GRID.
typedef struct td_grid_spec {
  int64_t nx, ny, nz; // the numbers of cells; a zero makes the domain empty
  td_topology x, y, z;
  // The nz + 1 heights of the faces, in host memory, even if z is periodic. They decrease for top-down levels. The grid
  // keeps a copy.
  const double *z_f;
  double dx, dy;      // the uniform spacings along x and y
  double x0, y0;      // the positions of the first faces along x and y
  const char *layout; // the axes of the grid's dense fields, the fastest in memory first; NULL means "zxy"
  td_memory memory;   // where the kernels that use this grid run; a TD_DEVICE grid serves the CPU too
  int halo[3];        // the extra points that the grid's dense fields have at each end of x, y and z
} td_grid_spec;

typedef struct td_grid td_grid;

td_status td_grid_create(td_grid **grid, const td_grid_spec *spec);
void td_grid_destroy(td_grid *grid);

// Fields

// The type of a field's elements. A kernel computes in TD_F64 or TD_F32.
typedef enum td_precision { TD_F64, TD_F32, TD_I32, TD_U8 } td_precision;

// A view of an array. Point (i, j, k) is at data[i * stride[0] + j * stride[1] + k * stride[2]]. A host may fill in a
// view itself, or change one, to describe padding or a part of a larger array. The halo lies outside the extents, so
// its indices are negative, or at least as great as the extent.
typedef struct td_field {
  void *data;
  int64_t extent[3]; // points along x, y and z; 1 where the field does not vary
  int64_t stride[3]; // in elements, not negative
  td_precision precision;
  td_memory memory;
  void *allocation; // what td_field_destroy frees; NULL in a view of the caller's memory
  int halo[3][2];   // the points before and after the extents, along each axis
} td_field;

// Makes a view of the caller's dense array, which has the grid's layout and halos. `data` is the array's first element,
// halo included. `location` has a letter for each of x, y and z: 'c' for centers, 'f' for faces, and '-' if the field
// does not vary along that axis. For example, w is at "ccf", and a surface pressure is at "cc-".
td_status td_field_view(td_field *field, const td_grid *grid, const char *location, td_precision precision,
                        td_memory memory, void *data);

// Allocates a dense field with the grid's layout and halos, and fills it with zeros.
td_status td_field_create(td_field *field, const td_grid *grid, const char *location, td_precision precision,
                          td_memory memory);

// Frees what td_field_create allocated, and clears the view. The memory of any other view is left alone. While a graph
// is being recorded, the graph takes the memory over instead.
void td_field_destroy(td_field *field);

// Copies between two fields of equal extents and precision, whatever their strides and memory spaces. It copies as much
// of the halo as both fields have. A copy that involves the GPU is ordered on the stream, so synchronise the stream
// before the host reads the result.
td_status td_field_copy(const td_field *to, const td_field *from, td_stream stream);

// Arrays: fields that also have dimensions, such as tracers or the axes of a table.

#define TD_MAX_RANK 6
#define TD_MAX_EXTENT 2000000000       // the most indices along a dimension
#define TD_MAX_SINGLE_EXTENT (1 << 24) // the most for a kernel that computes in f32

typedef struct td_array {
  td_field field; // the field at index 0 of each dimension
  int rank;
  // Of each dimension, in the script's order; strides are in elements, and not negative.
  int64_t extent[TD_MAX_RANK], stride[TD_MAX_RANK];
} td_array;

// These work as the functions for fields do. A dense array has `rank` dimensions with the given extents. They are
// slower in memory than the grid's axes, and the first is the fastest of them, as in Fortran's q(i, j, k, n). An array
// with an empty dimension needs no data.
td_status td_array_view(td_array *array, const td_grid *grid, const char *location, td_precision precision,
                        td_memory memory, void *data, int rank, const int64_t *extent);
td_status td_array_create(td_array *array, const td_grid *grid, const char *location, td_precision precision,
                          td_memory memory, int rank, const int64_t *extent);
void td_array_destroy(td_array *array);
td_status td_array_copy(const td_array *to, const td_array *from, td_stream stream);

// The pool keeps GPU memory for reuse. Memory is taken and returned in the order of a stream, so no call waits.

// Works as td_field_create does, but takes the memory from the pool and does not set the values.
td_status td_pool_take(td_field *field, const td_grid *grid, const char *location, td_precision precision,
                       td_memory memory, td_stream stream);

// Returns a field's memory to the pool, and clears the view. Work that is already on the stream may still use the
// field, and so may a graph that is being recorded.
void td_pool_return(td_field *field, td_stream stream);

td_status td_pool_take_array(td_array *array, const td_grid *grid, const char *location, td_precision precision,
                             td_memory memory, int rank, const int64_t *extent, td_stream stream);
void td_pool_return_array(td_array *array, td_stream stream);

// Gives two counts of bytes on the current GPU: those that are taken now, and all that the pool holds, taken or not.
// `held` includes CUDA's reserve for the scratch of graphs.
td_status td_pool_query(int64_t *taken, int64_t *held);

// Waits for the GPU to finish its work, and then frees the pool's memory that is not taken.
td_status td_pool_trim(void);

// Graphs: a step that is recorded once, and launched as a whole.

typedef struct td_graph td_graph;

td_status td_graph_create(td_graph **graph);
void td_graph_destroy(td_graph *graph);

// Between td_graph_begin and td_graph_end, the thread's kernel calls and copies are checked and recorded, but not run.
// If one of them fails, td_graph_end fails too, and the graph keeps its earlier recording. The grids and arrays of the
// recorded calls must last as long as the recording.
td_status td_graph_begin(td_graph *graph);
td_status td_graph_end(td_graph *graph);

// Changes every recorded scalar argument of that name, such as "dt". All of them must have been recorded with the same
// value.
td_status td_graph_set_scalar(td_graph *graph, const char *name, double value);

td_status td_graph_launch(td_graph *graph, td_stream stream);

// Timers: while they are on, the calls of every thread are timed.

typedef struct td_timer {
  const char *kernel;
  int64_t calls;
  double seconds;
  double bytes; // the compulsory traffic: each input and output once, and an in-place field twice
} td_timer;

// td_timers_start also discards earlier times.
void td_timers_start(void);
void td_timers_stop(void);

// Waits for the timed calls to finish. Sets `count` to the number of kernels that were timed, and fills in up to `room`
// timers, the slowest kernel first.
td_status td_timers_read(td_timer *timers, int room, int *count);

// Gives the timers as a table of text, with effective bandwidths. The text lasts until this thread calls the function
// again.
td_status td_timers_summary(const char **text);

// Boxes: parts of a grid for a host that has its own decomposition, and fills the halos itself.

// A rectangle of columns. Each pair is for x and y. Indices are those of the whole grid, counted from 0.
typedef struct td_box {
  int64_t first[2], cells[2];
  // The first index and the number of points of the host's arrays, if those are larger than the box. Centers and faces
  // have the same number. If array_points is 0, the box's dense fields have the grid's halo.
  int64_t array_first[2], array_points[2];
} td_box;

// Makes the grid of a box within `outer`, which is a whole grid or another box. That is cheap, and either grid may be
// destroyed first. A call on the box takes fields of the box or of `outer`, and writes only the box's own points. The
// face between two boxes belongs to the box east or north of it.
td_status td_grid_create_box(td_grid **grid, const td_grid *outer, const td_box *box);

// On a box, the output of a domain_sum may be an f64 field with TD_SUM_DIGITS points along z. It then gets the box's
// sum as exact digits. The host adds up the digits of all its boxes, point by point and in any order. td_sum_of_digits
// then rounds the total to the given precision, or returns a NaN if the numbers are not such digits.
#define TD_SUM_DIGITS 85
double td_sum_of_digits(const double *digits, td_precision precision);

// Grids that are split over ranks; tendril/mpi.h makes them. Any other grid is one part, on rank 0 of 1.

typedef struct td_part {
  int rank, size;
  int ranks[2];               // along x and y; rank r is at (r % ranks[0], r / ranks[0])
  int64_t first[3], cells[3]; // this rank's cells, in the whole grid
} td_part;

td_status td_grid_part(const td_grid *grid, td_part *part);

// Every rank must call each of the functions below.

// Returns TD_OK if every rank passed TD_OK. Otherwise every rank gets the status and the message of the first rank that
// failed. A host may pass a status of its own.
td_status td_grid_agree(const td_grid *grid, td_status status);

// These copy between each rank's part of a field and the whole field on rank 0, without halos. The other ranks may pass
// NULL for `whole`. On a box, they copy the box's own points. They return when the copy has finished.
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
