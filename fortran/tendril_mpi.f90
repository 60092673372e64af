! libtendril-mpi for Fortran 2008: grids that are split over the ranks of a communicator. See tendril/mpi.h.
module tendril_mpi
  use, intrinsic :: iso_c_binding, only: c_double, c_float, c_int, c_int64_t, c_loc, c_null_ptr, c_ptr
  use tendril, only: TD_ERROR_ARGUMENT, TD_OK, td_c_describe_grid, td_c_fail, td_c_grid, td_c_grid_spec, td_grid, &
      td_grid_spec
  implicit none
  private

  public :: td_grid_create_mpi

  ! Every rank passes the same description of the whole grid, and gets its own part. With mpi_f08, the communicator is
  ! comm%MPI_VAL. `ranks` counts them along x and y, where 0 lets the library choose. `cells_x` and `cells_y` give the
  ! cells of each in order, and so also their number; left out, they are as even as can be.
  interface td_grid_create_mpi
    module procedure create_f64, create_f32
  end interface td_grid_create_mpi

  type, bind(c) :: c_split
    integer(c_int) :: ranks(2)
    type(c_ptr) :: cells(2)
  end type c_split

  interface
    integer(c_int) function c_grid_create_mpi(grid, whole, communicator, split, status) &
        bind(c, name="td_fortran_create_mpi")
      import
      type(c_ptr), intent(inout) :: grid
      type(td_c_grid_spec), intent(in) :: whole
      integer(c_int), value :: communicator, status
      type(c_split), intent(in) :: split
    end function c_grid_create_mpi
  end interface

contains

  integer function create_f64(grid, whole, communicator, z_f, ranks, cells_x, cells_y) result(status)
    type(td_grid), intent(out) :: grid
    type(td_grid_spec), intent(in) :: whole
    integer, intent(in) :: communicator
    real(c_double), intent(in), optional :: z_f(:)
    integer, intent(in), optional :: ranks(2), cells_x(:), cells_y(:)
    integer(c_int64_t), allocatable, target :: along_x(:), along_y(:)
    type(td_c_grid), target :: described
    type(c_split) :: split

    split%ranks = 0
    split%cells = c_null_ptr
    if (present(ranks)) split%ranks = int(ranks, c_int)
    status = td_c_describe_grid(described, whole, z_f)
    if (status == TD_OK .and. present(cells_x)) status = set_cells(split, 1, cells_x, along_x)
    if (status == TD_OK .and. present(cells_y)) status = set_cells(split, 2, cells_y, along_y)
    ! This is called even after a failure, because the other ranks are waiting to hear of it.
    status = c_grid_create_mpi(grid%handle, described%spec, int(communicator, c_int), split, int(status, c_int))
  end function create_f64

  integer function create_f32(grid, whole, communicator, z_f, ranks, cells_x, cells_y) result(status)
    type(td_grid), intent(out) :: grid
    type(td_grid_spec), intent(in) :: whole
    integer, intent(in) :: communicator
    real(c_float), intent(in) :: z_f(:)
    integer, intent(in), optional :: ranks(2), cells_x(:), cells_y(:)

    status = create_f64(grid, whole, communicator, real(z_f, c_double), ranks, cells_x, cells_y)
  end function create_f32

  ! Gives the split the ranks' cells along an axis. The split then points into `copy`, which must outlive it.
  integer function set_cells(split, axis, cells, copy) result(status)
    type(c_split), intent(inout) :: split
    integer, intent(in) :: axis, cells(:)
    integer(c_int64_t), allocatable, intent(out), target :: copy(:)
    character, parameter :: letters(2) = ["x", "y"]

    if (size(cells) == 0 .or. (split%ranks(axis) /= 0 .and. split%ranks(axis) /= size(cells))) then
      status = td_c_fail(TD_ERROR_ARGUMENT, "td_grid_create_mpi: cells_" // letters(axis) // &
          " must have a number for each rank along " // letters(axis))
      return
    end if
    allocate (copy(size(cells)))
    copy(:) = cells
    split%ranks(axis) = size(cells, kind=c_int)
    split%cells(axis) = c_loc(copy)
    status = TD_OK
  end function set_cells

end module tendril_mpi
