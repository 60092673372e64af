! libtendril for Fortran 2008: the grids, fields and streams that generated kernels are called with.
!
! The names are those of tendril.h, which documents each. A function that returns a status in C is an integer function
! here, and td_last_error() says why it failed. No procedure stops or prints. A stream may always be left out.
!
! The module is one long file so that a model's build needs to compile, or to copy, only this file. It has the public
! types first, then C's structs and functions, and then the procedures, in the sections of tendril.h.
module tendril
  use, intrinsic :: iso_c_binding, only: c_bool, c_char, c_double, c_f_pointer, c_float, c_funloc, c_funptr, c_int, &
      c_int8_t, c_int32_t, c_int64_t, c_loc, c_null_char, c_null_ptr, c_ptr, c_size_t
  use, intrinsic :: iso_fortran_env, only: compiler_version
  implicit none
  private

  public :: td_status_name, td_last_error, td_version
  public :: td_device_query, td_device_count, td_device_select
  public :: td_stream_create, td_stream_synchronize, td_stream_destroy
  public :: td_grid_create, td_grid_create_box, td_grid_destroy, td_grid_part, td_grid_agree, td_sum_of_digits
  public :: td_field, td_field_view, td_field_create, td_field_destroy, td_field_copy, td_field_gather, td_field_scatter
  public :: td_array_view, td_array_create, td_array_destroy, td_array_copy, td_array_gather, td_array_scatter
  public :: td_pool_take, td_pool_return, td_pool_take_array, td_pool_return_array, td_pool_query, td_pool_trim
  public :: td_graph_create, td_graph_destroy, td_graph_begin, td_graph_end, td_graph_set_scalar, td_graph_launch
  public :: td_timers_start, td_timers_stop, td_timers_read, td_timers_summary
  public :: td_kernel_memory

  ! These names are public for generated code and for tendril_mpi. A host does not use them.
  public :: td_arguments, td_kernel, td_kernel_function, td_c_grid, td_c_grid_spec, td_c_describe_grid, td_c_fail
  logical, parameter, public :: td_c_misplaces = index(compiler_version(), "GCC") == 1 ! see td_fortran_inspect

  integer, parameter, public :: TD_INTERFACE = 4

  integer, parameter, public :: TD_OK = 0
  integer, parameter, public :: TD_ERROR_ARGUMENT = 1
  integer, parameter, public :: TD_ERROR_GRID = 2
  integer, parameter, public :: TD_ERROR_SHAPE = 3
  integer, parameter, public :: TD_ERROR_PRECISION = 4
  integer, parameter, public :: TD_ERROR_LAYOUT = 5
  integer, parameter, public :: TD_ERROR_MEMORY_SPACE = 6
  integer, parameter, public :: TD_ERROR_OVERLAP = 7
  integer, parameter, public :: TD_ERROR_OUT_OF_MEMORY = 8
  integer, parameter, public :: TD_ERROR_NO_DEVICE = 9
  integer, parameter, public :: TD_ERROR_DEVICE = 10
  integer, parameter, public :: TD_ERROR_CHECK = 11
  integer, parameter, public :: TD_ERROR_ARITHMETIC = 12
  integer, parameter, public :: TD_ERROR_VERSION = 13
  integer, parameter, public :: TD_ERROR_RANKS = 14

  integer, parameter, public :: TD_DEVICE = 0, TD_HOST = 1
  integer, parameter, public :: TD_BOUNDED = 0, TD_PERIODIC = 1, TD_HALO = 2
  integer, parameter, public :: TD_F64 = 0, TD_F32 = 1, TD_I32 = 2, TD_U8 = 3
  integer, parameter, public :: TD_MAX_COLUMNS = 2000000000, TD_MAX_LEVELS = 1000000
  integer, parameter, public :: TD_MAX_RANK = 6, TD_MAX_EXTENT = 2000000000, TD_MAX_SINGLE_EXTENT = 2**24
  integer, parameter, public :: TD_SUM_DIGITS = 85

  integer, parameter :: LAYOUT_ROOM = 16 ! more than a layout needs, so that a wrong one is not cut to fit
  integer(c_int), parameter :: IN_PLACE = 0, ABSENT = 1, MISPLACED = 2, OTHER_TYPE = 3, OTHER_RANK = 4 ! as in fortran.h
  integer, parameter :: LOGICAL_32 = 4 ! the kind of a default logical, unless a flag promotes it
  integer, parameter :: MOST_AXES = 3 + TD_MAX_RANK

  ! Each handle is C's pointer, so the two languages can share them. A stream's is a cudaStream_t.
  type, public :: td_stream
    type(c_ptr) :: handle = c_null_ptr
  end type td_stream

  type, public :: td_grid
    type(c_ptr) :: handle = c_null_ptr
  end type td_grid

  type, public :: td_graph
    type(c_ptr) :: handle = c_null_ptr
  end type td_graph

  type, public :: td_device_info
    character(:), allocatable :: name
    integer :: major = 0, minor = 0 ! compute capability
  end type td_device_info

  type, public :: td_grid_spec
    integer(c_int64_t) :: nx, ny, nz ! cells
    integer :: x = TD_BOUNDED, y = TD_BOUNDED, z = TD_BOUNDED
    real(c_double) :: dx = 0, dy = 0, x0 = 0, y0 = 0
    character(LAYOUT_ROOM) :: layout = "zxy" ! of the fields that the library makes
    integer :: memory = TD_DEVICE
    integer :: halo(3) = 0 ! along x, y and z: the extra points at each end of the host's arrays
  end type td_grid_spec

  type, public :: td_part
    integer :: rank = 0, size = 0, ranks(2) = 0
    integer :: first(3) = 1, last(3) = 0, cells(3) = 0 ! this rank's cells in the whole grid, which counts from 1
  end type td_part

  type, public :: td_timer
    character(:), allocatable :: kernel
    integer(c_int64_t) :: calls = 0
    real(c_double) :: seconds = 0, bytes = 0
  end type td_timer

  type, bind(c) :: td_field
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: extent(3) = 0, stride(3) = 0 ! along x, y and z
    integer(c_int) :: precision = TD_F64, memory = TD_DEVICE
    type(c_ptr) :: allocation = c_null_ptr
    integer(c_int) :: halo(2, 3) = 0 ! before and after, along each axis
  end type td_field

  type, bind(c), public :: td_array
    type(td_field) :: field
    integer(c_int) :: rank = 0
    integer(c_int64_t) :: extent(TD_MAX_RANK) = 0, stride(TD_MAX_RANK) = 0
  end type td_array

  ! td_field(array, axes [, memory] [, halo | lower, first, last]) is a view of a pointer's array or of a target.
  ! `axes` names its dimensions, such as "xzy". The domain is all of it; or all but `halo` points at each end; or
  ! first:last, where the array begins at `lower`. The memory is TD_HOST unless given. A scalar takes only the memory.
  interface td_field
    module procedure field_f64_0, field_f64_1, field_f64_2, field_f64_3
    module procedure field_f32_0, field_f32_1, field_f32_2, field_f32_3
  end interface td_field

  ! td_grid_create(grid, spec [, z_f]) takes the nz + 1 face heights. They are not in the spec, because gfortran's
  ! constructors misread a section with a stride.
  interface td_grid_create
    module procedure create_grid_f64, create_grid_f32
  end interface td_grid_create

  interface td_graph_set_scalar
    module procedure set_scalar_f64, set_scalar_f32
  end interface td_graph_set_scalar

  ! One call of a kernel. It is started, given every argument in order, and finished, which runs the kernel.
  type :: td_arguments
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: start => start_call
    procedure, private :: add_f64, add_f32
    generic :: add_scalar => add_f64, add_f32
    procedure, private :: add_field, add_view, add_0, add_1, add_2, add_3, add_4, add_5, add_6, add_7, add_8, add_9
    generic :: add_described => add_field, add_view
    generic :: add => add_0, add_1, add_2, add_3, add_4, add_5, add_6, add_7, add_8, add_9
    procedure :: refuse
    procedure :: finish => finish_call
  end type td_arguments

  abstract interface
    integer(c_int) function td_kernel_function(grid, args, stream) bind(c)
      import :: c_int, c_ptr
      type(c_ptr), value :: grid, args, stream
    end function td_kernel_function

    ! A kernel's description is a constant of C's, and only its address is ever taken. It is declared as a procedure
    ! because Fortran has no other way to name a symbol without also defining it.
    subroutine td_kernel() bind(c)
    end subroutine td_kernel
  end interface

  ! The other structs of the C library.

  type, bind(c) :: td_c_grid_spec
    integer(c_int64_t) :: nx, ny, nz
    integer(c_int) :: x, y, z
    type(c_ptr) :: z_f
    real(c_double) :: dx, dy, x0, y0
    type(c_ptr) :: layout
    integer(c_int) :: memory, halo(3)
  end type td_c_grid_spec

  ! A td_c_grid_spec, together with the layout and the heights that it points to.
  type :: td_c_grid
    type(td_c_grid_spec) :: spec
    character(kind=c_char) :: layout(LAYOUT_ROOM + 1)
    real(c_double), allocatable :: z_f(:)
  end type td_c_grid

  type, bind(c) :: c_device_info
    character(kind=c_char) :: name(128)
    integer(c_int) :: major, minor
  end type c_device_info

  type, bind(c) :: c_timer
    type(c_ptr) :: kernel
    integer(c_int64_t) :: calls
    real(c_double) :: seconds, bytes
  end type c_timer

  type, bind(c) :: c_part
    integer(c_int) :: rank, size, ranks(2)
    integer(c_int64_t) :: first(3), cells(3)
  end type c_part

  type, bind(c) :: c_box
    integer(c_int64_t) :: first(2), cells(2), array_first(2) = 0, array_points(2) = 0
  end type c_box

  type, bind(c) :: c_array
    integer(c_int) :: rank = 0, precision = TD_F64
    integer(c_int) :: state = ABSENT
    integer(c_int64_t) :: size(MOST_AXES) = 1
    type(c_ptr) :: first = c_null_ptr, next(MOST_AXES) = c_null_ptr
  end type c_array

  ! The functions of the C library.
  interface
    pure integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function c_strlen

    pure type(c_ptr) function c_status_name(status) bind(c, name="td_status_name")
      import
      integer(c_int), value :: status
    end function c_status_name

    pure type(c_ptr) function c_last_error() bind(c, name="td_last_error")
      import
    end function c_last_error

    type(c_ptr) function c_version() bind(c, name="td_version")
      import
    end function c_version

    integer(c_int) function c_device_query(info) bind(c, name="td_device_query")
      import
      type(c_device_info), intent(out) :: info
    end function c_device_query

    integer(c_int) function c_device_count(count) bind(c, name="td_device_count")
      import
      integer(c_int), intent(inout) :: count
    end function c_device_count

    integer(c_int) function c_device_select(number) bind(c, name="td_device_select")
      import
      integer(c_int), value :: number
    end function c_device_select

    integer(c_int) function c_stream_create(stream) bind(c, name="td_stream_create")
      import
      type(c_ptr), intent(inout) :: stream
    end function c_stream_create

    integer(c_int) function c_stream_synchronize(stream) bind(c, name="td_stream_synchronize")
      import
      type(c_ptr), value :: stream
    end function c_stream_synchronize

    subroutine c_stream_destroy(stream) bind(c, name="td_stream_destroy")
      import
      type(c_ptr), value :: stream
    end subroutine c_stream_destroy

    integer(c_int) function c_grid_create(grid, spec) bind(c, name="td_grid_create")
      import
      type(c_ptr), intent(out) :: grid
      type(td_c_grid_spec), intent(in) :: spec
    end function c_grid_create

    integer(c_int) function c_grid_create_box(grid, outer, box) bind(c, name="td_grid_create_box")
      import
      type(c_ptr), intent(out) :: grid
      type(c_ptr), value :: outer
      type(c_box), intent(in) :: box
    end function c_grid_create_box

    real(c_double) function c_sum_of_digits(digits, precision) bind(c, name="td_sum_of_digits")
      import
      real(c_double), intent(in) :: digits(*)
      integer(c_int), value :: precision
    end function c_sum_of_digits

    subroutine c_grid_destroy(grid) bind(c, name="td_grid_destroy")
      import
      type(c_ptr), value :: grid
    end subroutine c_grid_destroy

    integer(c_int) function c_grid_part(grid, part) bind(c, name="td_grid_part")
      import
      type(c_ptr), value :: grid
      type(c_part), intent(out) :: part
    end function c_grid_part

    integer(c_int) function c_grid_agree(grid, status) bind(c, name="td_grid_agree")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: status
    end function c_grid_agree

    integer(c_int) function c_field_view(field, grid, location, precision, memory, data) bind(c, name="td_field_view")
      import
      type(td_field), intent(inout) :: field
      type(c_ptr), value :: grid, data
      character(kind=c_char), intent(in) :: location(*)
      integer(c_int), value :: precision, memory
    end function c_field_view

    integer(c_int) function c_field_create(field, grid, location, precision, memory) bind(c, name="td_field_create")
      import
      type(td_field), intent(inout) :: field
      type(c_ptr), value :: grid
      character(kind=c_char), intent(in) :: location(*)
      integer(c_int), value :: precision, memory
    end function c_field_create

    subroutine c_field_destroy(field) bind(c, name="td_field_destroy")
      import
      type(td_field), intent(inout) :: field
    end subroutine c_field_destroy

    integer(c_int) function c_field_copy(to, from, stream) bind(c, name="td_field_copy")
      import
      type(td_field), intent(in) :: to, from
      type(c_ptr), value :: stream
    end function c_field_copy

    integer(c_int) function c_field_gather(whole, part, grid, location, stream) bind(c, name="td_field_gather")
      import
      type(c_ptr), value :: whole, grid, stream
      type(td_field), intent(in) :: part
      character(kind=c_char), intent(in) :: location(*)
    end function c_field_gather

    integer(c_int) function c_field_scatter(part, whole, grid, location, stream) bind(c, name="td_field_scatter")
      import
      type(td_field), intent(in) :: part
      type(c_ptr), value :: whole, grid, stream
      character(kind=c_char), intent(in) :: location(*)
    end function c_field_scatter

    integer(c_int) function c_array_view(array, grid, location, precision, memory, data, rank, extent) &
        bind(c, name="td_array_view")
      import
      type(td_array), intent(inout) :: array
      type(c_ptr), value :: grid, data
      character(kind=c_char), intent(in) :: location(*)
      integer(c_int), value :: precision, memory, rank
      integer(c_int64_t), intent(in) :: extent(*)
    end function c_array_view

    integer(c_int) function c_array_create(array, grid, location, precision, memory, rank, extent) &
        bind(c, name="td_array_create")
      import
      type(td_array), intent(inout) :: array
      type(c_ptr), value :: grid
      character(kind=c_char), intent(in) :: location(*)
      integer(c_int), value :: precision, memory, rank
      integer(c_int64_t), intent(in) :: extent(*)
    end function c_array_create

    integer(c_int) function c_array_copy(to, from, stream) bind(c, name="td_array_copy")
      import
      type(td_array), intent(in) :: to, from
      type(c_ptr), value :: stream
    end function c_array_copy

    integer(c_int) function c_array_gather(whole, part, grid, location, stream) bind(c, name="td_array_gather")
      import
      type(c_ptr), value :: whole, grid, stream
      type(td_array), intent(in) :: part
      character(kind=c_char), intent(in) :: location(*)
    end function c_array_gather

    integer(c_int) function c_array_scatter(part, whole, grid, location, stream) bind(c, name="td_array_scatter")
      import
      type(td_array), intent(in) :: part
      type(c_ptr), value :: whole, grid, stream
      character(kind=c_char), intent(in) :: location(*)
    end function c_array_scatter

    integer(c_int) function c_pool_take_array(array, grid, location, precision, memory, rank, extent, stream) &
        bind(c, name="td_pool_take_array")
      import
      type(td_array), intent(inout) :: array
      type(c_ptr), value :: grid, stream
      character(kind=c_char), intent(in) :: location(*)
      integer(c_int), value :: precision, memory, rank
      integer(c_int64_t), intent(in) :: extent(*)
    end function c_pool_take_array

    integer(c_int) function c_pool_take(field, grid, location, precision, memory, stream) bind(c, name="td_pool_take")
      import
      type(td_field), intent(inout) :: field
      type(c_ptr), value :: grid, stream
      character(kind=c_char), intent(in) :: location(*)
      integer(c_int), value :: precision, memory
    end function c_pool_take

    subroutine c_pool_return(field, stream) bind(c, name="td_pool_return")
      import
      type(td_field), intent(inout) :: field
      type(c_ptr), value :: stream
    end subroutine c_pool_return

    integer(c_int) function c_pool_query(taken, held) bind(c, name="td_pool_query")
      import
      integer(c_int64_t), intent(out) :: taken, held
    end function c_pool_query

    integer(c_int) function c_pool_trim() bind(c, name="td_pool_trim")
      import
    end function c_pool_trim

    integer(c_int) function c_graph_create(graph) bind(c, name="td_graph_create")
      import
      type(c_ptr), intent(inout) :: graph
    end function c_graph_create

    subroutine c_graph_destroy(graph) bind(c, name="td_graph_destroy")
      import
      type(c_ptr), value :: graph
    end subroutine c_graph_destroy

    integer(c_int) function c_graph_begin(graph) bind(c, name="td_graph_begin")
      import
      type(c_ptr), value :: graph
    end function c_graph_begin

    integer(c_int) function c_graph_end(graph) bind(c, name="td_graph_end")
      import
      type(c_ptr), value :: graph
    end function c_graph_end

    integer(c_int) function c_graph_set_scalar(graph, name, value) bind(c, name="td_graph_set_scalar")
      import
      type(c_ptr), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value
    end function c_graph_set_scalar

    integer(c_int) function c_graph_launch(graph, stream) bind(c, name="td_graph_launch")
      import
      type(c_ptr), value :: graph, stream
    end function c_graph_launch

    subroutine c_timers_start() bind(c, name="td_timers_start")
    end subroutine c_timers_start

    subroutine c_timers_stop() bind(c, name="td_timers_stop")
    end subroutine c_timers_stop

    integer(c_int) function c_timers_read(timers, room, count) bind(c, name="td_timers_read")
      import
      type(c_timer), intent(out) :: timers(*)
      integer(c_int), value :: room
      integer(c_int), intent(out) :: count
    end function c_timers_read

    integer(c_int) function c_timers_summary(text) bind(c, name="td_timers_summary")
      import
      type(c_ptr), intent(out) :: text
    end function c_timers_summary

    subroutine c_fortran_describe(field, array, axes, memory, margins, pairs) bind(c, name="td_fortran_describe")
      import
      type(td_field), intent(out) :: field
      type(c_array), intent(in) :: array
      character(kind=c_char), intent(in) :: axes(*)
      integer(c_int), value :: memory, pairs
      integer(c_int64_t), intent(in) :: margins(2, *)
    end subroutine c_fortran_describe

    integer(c_int) function c_fortran_fail(status, message) bind(c, name="td_fortran_fail")
      import
      integer(c_int), value :: status
      character(kind=c_char), intent(in) :: message(*)
    end function c_fortran_fail

    integer(c_int) function c_fortran_memory(kernel) bind(c, name="td_fortran_memory")
      import
      type(c_funptr), value :: kernel
    end function c_fortran_memory

    type(c_ptr) function c_fortran_start(kernel, grid) bind(c, name="td_fortran_start")
      import
      type(c_funptr), value :: kernel
      type(c_ptr), value :: grid
    end function c_fortran_start

    subroutine c_fortran_add_scalar(call, name, value) bind(c, name="td_fortran_add_scalar")
      import
      type(c_ptr), value :: call
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value
    end subroutine c_fortran_add_scalar

    subroutine c_fortran_add_view(call, name, view) bind(c, name="td_fortran_add_view")
      import
      type(c_ptr), value :: call
      character(kind=c_char), intent(in) :: name(*)
      type(td_array), intent(in) :: view
    end subroutine c_fortran_add_view

    subroutine c_fortran_add_array(call, name, axes, array) bind(c, name="td_fortran_add_array")
      import
      type(c_ptr), value :: call
      character(kind=c_char), intent(in) :: name(*), axes(*)
      type(c_array), intent(in) :: array
    end subroutine c_fortran_add_array

    integer(c_int) function c_fortran_finish(call, function, stream) bind(c, name="td_fortran_finish")
      import
      type(c_ptr), value :: call, stream
      type(c_funptr), value :: function
    end function c_fortran_finish
  end interface

contains

  ! Strings

  pure function to_c(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: to_c

    to_c = text
    to_c(len(to_c):) = c_null_char
  end function to_c

  subroutine from_c(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: n

    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    do n = 1, size(letters)
      text(n:n) = letters(n)
    end do
  end subroutine from_c

  ! Status

  ! These two results have no deferred length, because gfortran keeps that in a variable that all threads share.
  function td_status_name(status) result(name)
    integer, intent(in) :: status
    character(c_strlen(c_status_name(int(status, c_int)))) :: name
    character(:), allocatable :: text

    call from_c(c_status_name(int(status, c_int)), text)
    name = text
  end function td_status_name

  function td_last_error() result(message)
    character(c_strlen(c_last_error())) :: message
    character(:), allocatable :: text

    call from_c(c_last_error(), text)
    message = text
  end function td_last_error

  function td_version() result(version)
    character(:), allocatable :: version

    call from_c(c_version(), version)
  end function td_version

  ! Sets the thread's message, and returns the status.
  integer function td_c_fail(status, message)
    integer, intent(in) :: status
    character(*), intent(in) :: message

    td_c_fail = c_fortran_fail(int(status, c_int), to_c(message))
  end function td_c_fail

  ! Devices and streams

  integer function td_device_query(info) result(status)
    type(td_device_info), intent(out) :: info
    type(c_device_info), target :: found

    info%name = ""
    status = c_device_query(found)
    if (status /= TD_OK) return
    call from_c(c_loc(found%name), info%name)
    info%major = found%major
    info%minor = found%minor
  end function td_device_query

  integer function td_device_count(count) result(status)
    integer, intent(out) :: count
    integer(c_int) :: found

    found = 0
    status = c_device_count(found)
    count = found
  end function td_device_count

  ! GPUs are numbered from 0, as CUDA numbers them.
  integer function td_device_select(number) result(status)
    integer, intent(in) :: number

    status = c_device_select(int(number, c_int))
  end function td_device_select

  type(c_ptr) function handle_of(stream)
    type(td_stream), intent(in), optional :: stream

    handle_of = c_null_ptr
    if (present(stream)) handle_of = stream%handle
  end function handle_of

  integer function td_stream_create(stream) result(status)
    type(td_stream), intent(out) :: stream

    status = c_stream_create(stream%handle)
  end function td_stream_create

  integer function td_stream_synchronize(stream) result(status)
    type(td_stream), intent(in), optional :: stream

    status = c_stream_synchronize(handle_of(stream))
  end function td_stream_synchronize

  subroutine td_stream_destroy(stream)
    type(td_stream), intent(inout) :: stream

    call c_stream_destroy(stream%handle)
    stream%handle = c_null_ptr
  end subroutine td_stream_destroy

  ! Grids

  integer function td_c_describe_grid(described, spec, z_f) result(status)
    type(td_c_grid), intent(out), target :: described
    type(td_grid_spec), intent(in) :: spec
    real(c_double), intent(in), optional :: z_f(:)
    character(100) :: message

    described%layout = transfer(to_c(spec%layout) // spec%layout, described%layout, size(described%layout))
    described%spec = td_c_grid_spec(spec%nx, spec%ny, spec%nz, spec%x, spec%y, spec%z, c_null_ptr, spec%dx, spec%dy, &
        spec%x0, spec%y0, c_loc(described%layout), spec%memory, spec%halo)
    status = TD_OK
    if (.not. present(z_f) .or. spec%nz < 0) return
    if (size(z_f) - 1 == spec%nz) then
      allocate (described%z_f(size(z_f)), source=z_f)
      described%spec%z_f = c_loc(described%z_f)
    else
      write (message, "(2(a, i0))") "z_f has ", size(z_f), " heights, but must have nz + 1, and nz is ", spec%nz
      status = td_c_fail(TD_ERROR_ARGUMENT, message)
    end if
  end function td_c_describe_grid

  integer function create_grid_f64(grid, spec, z_f) result(status)
    type(td_grid), intent(out) :: grid
    type(td_grid_spec), intent(in) :: spec
    real(c_double), intent(in), optional :: z_f(:)
    type(td_c_grid), target :: described

    status = td_c_describe_grid(described, spec, z_f)
    if (status == TD_OK) status = c_grid_create(grid%handle, described%spec)
  end function create_grid_f64

  integer function create_grid_f32(grid, spec, z_f) result(status)
    type(td_grid), intent(out) :: grid
    type(td_grid_spec), intent(in) :: spec
    real(c_float), intent(in) :: z_f(:)

    status = create_grid_f64(grid, spec, real(z_f, c_double))
  end function create_grid_f32

  ! The box is the cells first:last along x and y. The host's arrays go from `lower` to `upper`, if those are given. All
  ! four are indices of the whole grid, from 1.
  integer function td_grid_create_box(grid, outer, first, last, lower, upper) result(status)
    type(td_grid), intent(out) :: grid
    type(td_grid), intent(in) :: outer
    integer, intent(in) :: first(2), last(2)
    integer, intent(in), optional :: lower(2), upper(2)
    type(c_box) :: box

    box = c_box(first - 1_c_int64_t, last - (first - 1_c_int64_t))
    if (present(lower) .neqv. present(upper)) then
      status = td_c_fail(TD_ERROR_ARGUMENT, "td_grid_create_box: give both of lower and upper, or neither")
      return
    else if (present(lower)) then
      box%array_first = lower - 1_c_int64_t
      box%array_points = upper - box%array_first
    end if
    status = c_grid_create_box(grid%handle, outer%handle, box)
  end function td_grid_create_box

  real(c_double) function td_sum_of_digits(digits, precision) result(sum)
    real(c_double), intent(in) :: digits(TD_SUM_DIGITS)
    integer, intent(in) :: precision

    sum = c_sum_of_digits(digits, int(precision, c_int))
  end function td_sum_of_digits

  subroutine td_grid_destroy(grid)
    type(td_grid), intent(inout) :: grid

    call c_grid_destroy(grid%handle)
    grid%handle = c_null_ptr
  end subroutine td_grid_destroy

  integer function td_grid_part(grid, part) result(status)
    type(td_grid), intent(in) :: grid
    type(td_part), intent(out) :: part
    type(c_part) :: found

    status = c_grid_part(grid%handle, found)
    if (status /= TD_OK) return
    part = td_part(found%rank, found%size, found%ranks, first=int(found%first) + 1, &
        last=int(found%first + found%cells), cells=int(found%cells))
  end function td_grid_part

  integer function td_grid_agree(grid, status) result(agreed)
    type(td_grid), intent(in) :: grid
    integer, intent(in) :: status

    agreed = c_grid_agree(grid%handle, int(status, c_int))
  end function td_grid_agree

  ! Views of arrays. Fortran tells no strides, so they come from the addresses of neighbouring elements.
  !
  ! An array arrives as a pointer, so the compiler accepts only a variable that outlasts the call, and never copies it.
  ! The pointer is asynchronous, or gfortran would still take a vector subscript, and point to a copy.
  ! gfortran misplaces a pointer to a component of an array, as in cells%q or z%im. Such a pointer is not associated
  ! with the array that it becomes as an ordinary argument, which is how it is found and refused.

  subroutine measure(array, sizes, is_same)
    type(c_array), intent(inout) :: array
    integer(c_int64_t), intent(in) :: sizes(:)
    logical, intent(in) :: is_same

    array%size(:size(sizes)) = sizes
    array%state = merge(IN_PLACE, MISPLACED, is_same .or. any(sizes == 0))
  end subroutine measure

  type(td_field) function field_of(array, axes, memory, halo, lower, first, last) result(field)
    type(c_array), intent(in) :: array
    character(*), intent(in) :: axes
    integer, intent(in), optional :: memory, halo(:), lower(:), first(:), last(:)
    integer(c_int64_t) :: margins(2, 3)
    integer(c_int) :: space, pairs
    logical :: bounds(3)

    space = TD_HOST
    if (present(memory)) space = int(memory, c_int)
    bounds = [present(lower), present(first), present(last)]
    margins = 0
    pairs = -1
    if (present(halo) .and. .not. any(bounds)) then
      pairs = size(halo, kind=c_int)
      if (pairs == array%rank) margins(:, :pairs) = spread(halo, 1, 2)
    else if (all(bounds) .and. .not. present(halo)) then
      if (all([size(lower), size(first), size(last)] == array%rank)) then
        pairs = array%rank
        margins(1, :pairs) = int(first, c_int64_t) - lower
        margins(2, :pairs) = lower + array%size(:pairs) - 1 - last
      end if
    else if (.not. any(bounds)) then
      pairs = array%rank
    end if
    call c_fortran_describe(field, array, to_c(axes), space, margins, pairs)
  end function field_of

  type(td_field) function field_f64_0(array, memory) result(field)
    real(c_double), intent(in), pointer :: array
    integer, intent(in), optional :: memory
    type(c_array) :: found

    found = c_array(0, TD_F64)
    if (associated(array)) then
      found%state = IN_PLACE
      found%first = c_loc(array)
    end if
    field = field_of(found, "", memory)
  end function field_f64_0

  type(td_field) function field_f64_1(array, axes, memory, halo, lower, first, last) result(field)
    real(c_double), intent(in), pointer, asynchronous :: array(:)
    character(*), intent(in) :: axes
    integer, intent(in), optional :: memory, halo(:), lower(:), first(:), last(:)
    type(c_array) :: found

    found = c_array(1, TD_F64)
    if (associated(array)) call find_f64_1(found, array, array)
    field = field_of(found, axes, memory, halo, lower, first, last)
  end function field_f64_1

  subroutine find_f64_1(found, array, given)
    type(c_array), intent(inout) :: found
    real(c_double), intent(in), target :: array(:)
    real(c_double), intent(in), pointer :: given(:)

    call measure(found, shape(array, c_int64_t), associated(given, array))
    if (any(found%size == 0)) return
    found%first = c_loc(array(1))
    if (found%size(1) > 1) found%next(1) = c_loc(array(2))
  end subroutine find_f64_1

  type(td_field) function field_f64_2(array, axes, memory, halo, lower, first, last) result(field)
    real(c_double), intent(in), pointer, asynchronous :: array(:, :)
    character(*), intent(in) :: axes
    integer, intent(in), optional :: memory, halo(:), lower(:), first(:), last(:)
    type(c_array) :: found

    found = c_array(2, TD_F64)
    if (associated(array)) call find_f64_2(found, array, array)
    field = field_of(found, axes, memory, halo, lower, first, last)
  end function field_f64_2

  subroutine find_f64_2(found, array, given)
    type(c_array), intent(inout) :: found
    real(c_double), intent(in), target :: array(:, :)
    real(c_double), intent(in), pointer :: given(:, :)

    call measure(found, shape(array, c_int64_t), associated(given, array))
    if (any(found%size == 0)) return
    found%first = c_loc(array(1, 1))
    if (found%size(1) > 1) found%next(1) = c_loc(array(2, 1))
    if (found%size(2) > 1) found%next(2) = c_loc(array(1, 2))
  end subroutine find_f64_2

  type(td_field) function field_f64_3(array, axes, memory, halo, lower, first, last) result(field)
    real(c_double), intent(in), pointer, asynchronous :: array(:, :, :)
    character(*), intent(in) :: axes
    integer, intent(in), optional :: memory, halo(:), lower(:), first(:), last(:)
    type(c_array) :: found

    found = c_array(3, TD_F64)
    if (associated(array)) call find_f64_3(found, array, array)
    field = field_of(found, axes, memory, halo, lower, first, last)
  end function field_f64_3

  subroutine find_f64_3(found, array, given)
    type(c_array), intent(inout) :: found
    real(c_double), intent(in), target :: array(:, :, :)
    real(c_double), intent(in), pointer :: given(:, :, :)

    call measure(found, shape(array, c_int64_t), associated(given, array))
    if (any(found%size == 0)) return
    found%first = c_loc(array(1, 1, 1))
    if (found%size(1) > 1) found%next(1) = c_loc(array(2, 1, 1))
    if (found%size(2) > 1) found%next(2) = c_loc(array(1, 2, 1))
    if (found%size(3) > 1) found%next(3) = c_loc(array(1, 1, 2))
  end subroutine find_f64_3

  type(td_field) function field_f32_0(array, memory) result(field)
    real(c_float), intent(in), pointer :: array
    integer, intent(in), optional :: memory
    type(c_array) :: found

    found = c_array(0, TD_F32)
    if (associated(array)) then
      found%state = IN_PLACE
      found%first = c_loc(array)
    end if
    field = field_of(found, "", memory)
  end function field_f32_0

  type(td_field) function field_f32_1(array, axes, memory, halo, lower, first, last) result(field)
    real(c_float), intent(in), pointer, asynchronous :: array(:)
    character(*), intent(in) :: axes
    integer, intent(in), optional :: memory, halo(:), lower(:), first(:), last(:)
    type(c_array) :: found

    found = c_array(1, TD_F32)
    if (associated(array)) call find_f32_1(found, array, array)
    field = field_of(found, axes, memory, halo, lower, first, last)
  end function field_f32_1

  subroutine find_f32_1(found, array, given)
    type(c_array), intent(inout) :: found
    real(c_float), intent(in), target :: array(:)
    real(c_float), intent(in), pointer :: given(:)

    call measure(found, shape(array, c_int64_t), associated(given, array))
    if (any(found%size == 0)) return
    found%first = c_loc(array(1))
    if (found%size(1) > 1) found%next(1) = c_loc(array(2))
  end subroutine find_f32_1

  type(td_field) function field_f32_2(array, axes, memory, halo, lower, first, last) result(field)
    real(c_float), intent(in), pointer, asynchronous :: array(:, :)
    character(*), intent(in) :: axes
    integer, intent(in), optional :: memory, halo(:), lower(:), first(:), last(:)
    type(c_array) :: found

    found = c_array(2, TD_F32)
    if (associated(array)) call find_f32_2(found, array, array)
    field = field_of(found, axes, memory, halo, lower, first, last)
  end function field_f32_2

  subroutine find_f32_2(found, array, given)
    type(c_array), intent(inout) :: found
    real(c_float), intent(in), target :: array(:, :)
    real(c_float), intent(in), pointer :: given(:, :)

    call measure(found, shape(array, c_int64_t), associated(given, array))
    if (any(found%size == 0)) return
    found%first = c_loc(array(1, 1))
    if (found%size(1) > 1) found%next(1) = c_loc(array(2, 1))
    if (found%size(2) > 1) found%next(2) = c_loc(array(1, 2))
  end subroutine find_f32_2

  type(td_field) function field_f32_3(array, axes, memory, halo, lower, first, last) result(field)
    real(c_float), intent(in), pointer, asynchronous :: array(:, :, :)
    character(*), intent(in) :: axes
    integer, intent(in), optional :: memory, halo(:), lower(:), first(:), last(:)
    type(c_array) :: found

    found = c_array(3, TD_F32)
    if (associated(array)) call find_f32_3(found, array, array)
    field = field_of(found, axes, memory, halo, lower, first, last)
  end function field_f32_3

  subroutine find_f32_3(found, array, given)
    type(c_array), intent(inout) :: found
    real(c_float), intent(in), target :: array(:, :, :)
    real(c_float), intent(in), pointer :: given(:, :, :)

    call measure(found, shape(array, c_int64_t), associated(given, array))
    if (any(found%size == 0)) return
    found%first = c_loc(array(1, 1, 1))
    if (found%size(1) > 1) found%next(1) = c_loc(array(2, 1, 1))
    if (found%size(2) > 1) found%next(2) = c_loc(array(1, 2, 1))
    if (found%size(3) > 1) found%next(3) = c_loc(array(1, 1, 2))
  end subroutine find_f32_3

  ! Fields

  ! A view of dense memory that is known only by its address. For a Fortran array, use td_field instead.
  integer function td_field_view(field, grid, location, precision, memory, data) result(status)
    type(td_field), intent(out) :: field
    type(td_grid), intent(in) :: grid
    character(*), intent(in) :: location
    integer, intent(in) :: precision, memory
    type(c_ptr), intent(in) :: data

    status = c_field_view(field, grid%handle, to_c(location), int(precision, c_int), int(memory, c_int), data)
  end function td_field_view

  integer function td_field_create(field, grid, location, precision, memory) result(status)
    type(td_field), intent(out) :: field
    type(td_grid), intent(in) :: grid
    character(*), intent(in) :: location
    integer, intent(in) :: precision, memory

    status = c_field_create(field, grid%handle, to_c(location), int(precision, c_int), int(memory, c_int))
  end function td_field_create

  subroutine td_field_destroy(field)
    type(td_field), intent(inout) :: field

    call c_field_destroy(field)
  end subroutine td_field_destroy

  integer function td_field_copy(to, from, stream) result(status)
    type(td_field), intent(in) :: to, from
    type(td_stream), intent(in), optional :: stream

    status = c_field_copy(to, from, handle_of(stream))
  end function td_field_copy

  type(c_ptr) function address_of(field, array)
    type(td_field), intent(in), optional, target :: field
    type(td_array), intent(in), optional, target :: array

    address_of = c_null_ptr
    if (present(field)) address_of = c_loc(field)
    if (present(array)) address_of = c_loc(array)
  end function address_of

  ! In td_field_gather and td_field_scatter, only rank 0 needs `whole`.
  integer function td_field_gather(whole, part, grid, location, stream) result(status)
    type(td_field), intent(in), optional, target :: whole
    type(td_field), intent(in) :: part
    type(td_grid), intent(in) :: grid
    character(*), intent(in) :: location
    type(td_stream), intent(in), optional :: stream

    status = c_field_gather(address_of(whole), part, grid%handle, to_c(location), handle_of(stream))
  end function td_field_gather

  integer function td_field_scatter(part, whole, grid, location, stream) result(status)
    type(td_field), intent(in) :: part
    type(td_field), intent(in), optional, target :: whole
    type(td_grid), intent(in) :: grid
    character(*), intent(in) :: location
    type(td_stream), intent(in), optional :: stream

    status = c_field_scatter(part, address_of(whole), grid%handle, to_c(location), handle_of(stream))
  end function td_field_scatter

  ! Arrays. The size of `extent` is the rank.

  integer function td_array_view(array, grid, location, precision, memory, data, extent) result(status)
    type(td_array), intent(out) :: array
    type(td_grid), intent(in) :: grid
    character(*), intent(in) :: location
    integer, intent(in) :: precision, memory, extent(:)
    type(c_ptr), intent(in) :: data

    status = c_array_view(array, grid%handle, to_c(location), int(precision, c_int), int(memory, c_int), data, &
        size(extent, kind=c_int), int(extent, c_int64_t))
  end function td_array_view

  integer function td_array_create(array, grid, location, precision, memory, extent) result(status)
    type(td_array), intent(out) :: array
    type(td_grid), intent(in) :: grid
    character(*), intent(in) :: location
    integer, intent(in) :: precision, memory, extent(:)

    status = c_array_create(array, grid%handle, to_c(location), int(precision, c_int), int(memory, c_int), &
        size(extent, kind=c_int), int(extent, c_int64_t))
  end function td_array_create

  subroutine td_array_destroy(array)
    type(td_array), intent(inout) :: array

    call c_field_destroy(array%field)
    array = td_array(array%field)
  end subroutine td_array_destroy

  integer function td_array_copy(to, from, stream) result(status)
    type(td_array), intent(in) :: to, from
    type(td_stream), intent(in), optional :: stream

    status = c_array_copy(to, from, handle_of(stream))
  end function td_array_copy

  integer function td_array_gather(whole, part, grid, location, stream) result(status)
    type(td_array), intent(in), optional, target :: whole
    type(td_array), intent(in) :: part
    type(td_grid), intent(in) :: grid
    character(*), intent(in) :: location
    type(td_stream), intent(in), optional :: stream

    status = c_array_gather(address_of(array=whole), part, grid%handle, to_c(location), handle_of(stream))
  end function td_array_gather

  integer function td_array_scatter(part, whole, grid, location, stream) result(status)
    type(td_array), intent(in) :: part
    type(td_array), intent(in), optional, target :: whole
    type(td_grid), intent(in) :: grid
    character(*), intent(in) :: location
    type(td_stream), intent(in), optional :: stream

    status = c_array_scatter(part, address_of(array=whole), grid%handle, to_c(location), handle_of(stream))
  end function td_array_scatter

  ! The pool

  integer function td_pool_take(field, grid, location, precision, memory, stream) result(status)
    type(td_field), intent(out) :: field
    type(td_grid), intent(in) :: grid
    character(*), intent(in) :: location
    integer, intent(in) :: precision, memory
    type(td_stream), intent(in), optional :: stream

    status = c_pool_take(field, grid%handle, to_c(location), int(precision, c_int), int(memory, c_int), &
        handle_of(stream))
  end function td_pool_take

  subroutine td_pool_return(field, stream)
    type(td_field), intent(inout) :: field
    type(td_stream), intent(in), optional :: stream

    call c_pool_return(field, handle_of(stream))
  end subroutine td_pool_return

  integer function td_pool_take_array(array, grid, location, precision, memory, extent, stream) result(status)
    type(td_array), intent(out) :: array
    type(td_grid), intent(in) :: grid
    character(*), intent(in) :: location
    integer, intent(in) :: precision, memory, extent(:)
    type(td_stream), intent(in), optional :: stream

    status = c_pool_take_array(array, grid%handle, to_c(location), int(precision, c_int), int(memory, c_int), &
        size(extent, kind=c_int), int(extent, c_int64_t), handle_of(stream))
  end function td_pool_take_array

  subroutine td_pool_return_array(array, stream)
    type(td_array), intent(inout) :: array
    type(td_stream), intent(in), optional :: stream

    call c_pool_return(array%field, handle_of(stream))
    array = td_array(array%field)
  end subroutine td_pool_return_array

  integer function td_pool_query(taken, held) result(status)
    integer(c_int64_t), intent(out) :: taken, held

    status = c_pool_query(taken, held)
  end function td_pool_query

  integer function td_pool_trim() result(status)
    status = c_pool_trim()
  end function td_pool_trim

  ! Graphs

  integer function td_graph_create(graph) result(status)
    type(td_graph), intent(out) :: graph

    status = c_graph_create(graph%handle)
  end function td_graph_create

  subroutine td_graph_destroy(graph)
    type(td_graph), intent(inout) :: graph

    call c_graph_destroy(graph%handle)
    graph%handle = c_null_ptr
  end subroutine td_graph_destroy

  integer function td_graph_begin(graph) result(status)
    type(td_graph), intent(in) :: graph

    status = c_graph_begin(graph%handle)
  end function td_graph_begin

  integer function td_graph_end(graph) result(status)
    type(td_graph), intent(in) :: graph

    status = c_graph_end(graph%handle)
  end function td_graph_end

  integer function set_scalar_f64(graph, name, value) result(status)
    type(td_graph), intent(in) :: graph
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value

    status = c_graph_set_scalar(graph%handle, to_c(name), value)
  end function set_scalar_f64

  integer function set_scalar_f32(graph, name, value) result(status)
    type(td_graph), intent(in) :: graph
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value

    status = set_scalar_f64(graph, name, real(value, c_double))
  end function set_scalar_f32

  integer function td_graph_launch(graph, stream) result(status)
    type(td_graph), intent(in) :: graph
    type(td_stream), intent(in), optional :: stream

    status = c_graph_launch(graph%handle, handle_of(stream))
  end function td_graph_launch

  ! Timers

  subroutine td_timers_start()
    call c_timers_start()
  end subroutine td_timers_start

  subroutine td_timers_stop()
    call c_timers_stop()
  end subroutine td_timers_stop

  ! Gives a timer for each kernel, the slowest first.
  integer function td_timers_read(timers) result(status)
    type(td_timer), allocatable, intent(out) :: timers(:)
    type(c_timer) :: none(1)
    type(c_timer), allocatable :: found(:)
    integer(c_int) :: room, count
    integer :: n

    status = c_timers_read(none, 0_c_int, room)
    if (status == TD_OK) then
      allocate (found(room))
      status = c_timers_read(found, room, count)
    end if
    if (status /= TD_OK) then
      allocate (timers(0))
      return
    end if
    allocate (timers(min(room, count)))
    do n = 1, size(timers)
      call from_c(found(n)%kernel, timers(n)%kernel)
      timers(n)%calls = found(n)%calls
      timers(n)%seconds = found(n)%seconds
      timers(n)%bytes = found(n)%bytes
    end do
  end function td_timers_read

  integer function td_timers_summary(text) result(status)
    character(:), allocatable, intent(out) :: text
    type(c_ptr) :: address

    text = ""
    status = c_timers_summary(address)
    if (status == TD_OK) call from_c(address, text)
  end function td_timers_summary

  ! Kernels

  ! Where the kernel's arrays must be: TD_DEVICE or TD_HOST.
  integer function td_kernel_memory(kernel) result(memory)
    procedure(td_kernel) :: kernel

    memory = c_fortran_memory(c_funloc(kernel))
  end function td_kernel_memory

  subroutine start_call(args, kernel, grid)
    class(td_arguments), intent(inout) :: args
    procedure(td_kernel) :: kernel
    type(td_grid), intent(in) :: grid

    args%handle = c_fortran_start(c_funloc(kernel), grid%handle)
  end subroutine start_call

  subroutine add_f64(args, name, value)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value

    call c_fortran_add_scalar(args%handle, to_c(name), value)
  end subroutine add_f64

  subroutine add_f32(args, name, value)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value

    call add_f64(args, name, real(value, c_double))
  end subroutine add_f32

  subroutine add_field(args, name, field)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name
    type(td_field), intent(in) :: field

    call add_view(args, name, td_array(field))
  end subroutine add_field

  subroutine add_view(args, name, view)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name
    type(td_array), intent(in) :: view

    call c_fortran_add_view(args%handle, to_c(name), view)
  end subroutine add_view

  ! Compares types in place of `select type`, which cannot have an interoperable type as a case.
  pure logical function is_like(given, sample)
    class(*), intent(in) :: given, sample

    is_like = same_type_as(given, sample)
  end function is_like

  ! Records the shape of a plain array of any type. Returns the number of elements whose addresses give its strides:
  ! the first element, and then that element's neighbour along each dimension.
  integer function count_elements(found, sizes) result(count)
    type(c_array), intent(out) :: found
    integer(c_int64_t), intent(in) :: sizes(:)

    found%rank = size(sizes, kind=c_int)
    found%size(:size(sizes)) = sizes
    found%state = merge(OTHER_RANK, IN_PLACE, any(sizes < 0))
    count = merge(size(sizes) + 1, 0, all(sizes > 0))
  end function count_elements

  ! The indices of the nth element that count_elements counted.
  function indices(found, n) result(i)
    type(c_array), intent(in) :: found
    integer, intent(in) :: n
    integer :: i(MOST_AXES)

    i = 1
    if (n > 1) i(n - 1) = merge(2, 1, found%size(n - 1) > 1)
  end function indices

  subroutine note(found, n, element)
    type(c_array), intent(inout) :: found
    integer, intent(in) :: n
    class(*), intent(in), target :: element

    select type (element)
    type is (real(c_double))
      call keep(TD_F64, c_loc(element))
    type is (real(c_float))
      call keep(TD_F32, c_loc(element))
    type is (integer(c_int32_t))
      call keep(TD_I32, c_loc(element))
    type is (integer(c_int8_t))
      call keep(TD_U8, c_loc(element))
    type is (logical(c_bool))
      call keep(TD_U8, c_loc(element))
    type is (logical(LOGICAL_32))
      call keep(TD_I32, c_loc(element))
    class default
      found%state = OTHER_TYPE
    end select

  contains

    subroutine keep(precision, address)
      integer, intent(in) :: precision
      type(c_ptr), intent(in) :: address

      found%precision = int(precision, c_int)
      if (n == 1) then
        found%first = address
      else if (found%size(n - 1) > 1) then
        found%next(n - 1) = address
      end if
    end subroutine keep
  end subroutine note

  ! `axes` names the dimensions of a plain array, as in td_fortran_add_array.
  subroutine add_0(args, name, axes, given)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name, axes
    class(*), intent(in), target :: given
    type(td_field), pointer :: field
    type(td_array), pointer :: view
    type(c_array) :: found

    found%state = IN_PLACE
    call note(found, 1, given)
    if (found%state == OTHER_TYPE .and. is_like(given, td_field())) then
      field => given
      call add_field(args, name, field)
    else if (found%state == OTHER_TYPE .and. is_like(given, td_array(td_field()))) then
      view => given
      call add_view(args, name, view)
    else
      call c_fortran_add_array(args%handle, to_c(name), to_c(axes), found)
    end if
  end subroutine add_0

  subroutine add_1(args, name, axes, array)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name, axes
    class(*), intent(in), target :: array(:)
    type(c_array) :: found
    integer :: n, i(MOST_AXES)

    do n = 1, count_elements(found, shape(array, c_int64_t))
      i = indices(found, n)
      call note(found, n, array(i(1)))
    end do
    call c_fortran_add_array(args%handle, to_c(name), to_c(axes), found)
  end subroutine add_1

  subroutine add_2(args, name, axes, array)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name, axes
    class(*), intent(in), target :: array(:, :)
    type(c_array) :: found
    integer :: n, i(MOST_AXES)

    do n = 1, count_elements(found, shape(array, c_int64_t))
      i = indices(found, n)
      call note(found, n, array(i(1), i(2)))
    end do
    call c_fortran_add_array(args%handle, to_c(name), to_c(axes), found)
  end subroutine add_2

  subroutine add_3(args, name, axes, array)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name, axes
    class(*), intent(in), target :: array(:, :, :)
    type(c_array) :: found
    integer :: n, i(MOST_AXES)

    do n = 1, count_elements(found, shape(array, c_int64_t))
      i = indices(found, n)
      call note(found, n, array(i(1), i(2), i(3)))
    end do
    call c_fortran_add_array(args%handle, to_c(name), to_c(axes), found)
  end subroutine add_3

  subroutine add_4(args, name, axes, array)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name, axes
    class(*), intent(in), target :: array(:, :, :, :)
    type(c_array) :: found
    integer :: n, i(MOST_AXES)

    do n = 1, count_elements(found, shape(array, c_int64_t))
      i = indices(found, n)
      call note(found, n, array(i(1), i(2), i(3), i(4)))
    end do
    call c_fortran_add_array(args%handle, to_c(name), to_c(axes), found)
  end subroutine add_4

  subroutine add_5(args, name, axes, array)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name, axes
    class(*), intent(in), target :: array(:, :, :, :, :)
    type(c_array) :: found
    integer :: n, i(MOST_AXES)

    do n = 1, count_elements(found, shape(array, c_int64_t))
      i = indices(found, n)
      call note(found, n, array(i(1), i(2), i(3), i(4), i(5)))
    end do
    call c_fortran_add_array(args%handle, to_c(name), to_c(axes), found)
  end subroutine add_5

  subroutine add_6(args, name, axes, array)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name, axes
    class(*), intent(in), target :: array(:, :, :, :, :, :)
    type(c_array) :: found
    integer :: n, i(MOST_AXES)

    do n = 1, count_elements(found, shape(array, c_int64_t))
      i = indices(found, n)
      call note(found, n, array(i(1), i(2), i(3), i(4), i(5), i(6)))
    end do
    call c_fortran_add_array(args%handle, to_c(name), to_c(axes), found)
  end subroutine add_6

  subroutine add_7(args, name, axes, array)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name, axes
    class(*), intent(in), target :: array(:, :, :, :, :, :, :)
    type(c_array) :: found
    integer :: n, i(MOST_AXES)

    do n = 1, count_elements(found, shape(array, c_int64_t))
      i = indices(found, n)
      call note(found, n, array(i(1), i(2), i(3), i(4), i(5), i(6), i(7)))
    end do
    call c_fortran_add_array(args%handle, to_c(name), to_c(axes), found)
  end subroutine add_7

  subroutine add_8(args, name, axes, array)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name, axes
    class(*), intent(in), target :: array(:, :, :, :, :, :, :, :)
    type(c_array) :: found
    integer :: n, i(MOST_AXES)

    do n = 1, count_elements(found, shape(array, c_int64_t))
      i = indices(found, n)
      call note(found, n, array(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8)))
    end do
    call c_fortran_add_array(args%handle, to_c(name), to_c(axes), found)
  end subroutine add_8

  subroutine add_9(args, name, axes, array)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name, axes
    class(*), intent(in), target :: array(:, :, :, :, :, :, :, :, :)
    type(c_array) :: found
    integer :: n, i(MOST_AXES)

    do n = 1, count_elements(found, shape(array, c_int64_t))
      i = indices(found, n)
      call note(found, n, array(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8), i(9)))
    end do
    call c_fortran_add_array(args%handle, to_c(name), to_c(axes), found)
  end subroutine add_9

  ! Refuses an array that none of add_0 to add_9 takes.
  subroutine refuse(args, name)
    class(td_arguments), intent(inout) :: args
    character(*), intent(in) :: name

    call c_fortran_add_array(args%handle, to_c(name), to_c(""), c_array(state=OTHER_RANK))
  end subroutine refuse

  integer function finish_call(args, kernel_function, stream) result(status)
    class(td_arguments), intent(inout) :: args
    procedure(td_kernel_function) :: kernel_function
    type(td_stream), intent(in), optional :: stream

    status = c_fortran_finish(args%handle, c_funloc(kernel_function), handle_of(stream))
    args%handle = c_null_ptr
  end function finish_call

end module tendril
