! A model that steps a periodic channel on its own communicators, of 1 to 4 ranks, and fails on one of them.
program ranks
  use, intrinsic :: iso_c_binding, only: c_int64_t, wp => c_double
  use checks
  use mpi_f08
  use ranks_kernels
  use tendril
  use tendril_mpi, only: td_grid_create_mpi
  implicit none

  integer, parameter :: nx = 19, ny = 17, nz = 2, hx = advect_halo_x, hy = advect_halo_y
  real(wp), parameter :: heights(0:nz) = [0, 1, 3], rate(nz) = [0.9_wp, 0.7_wp], dt = 0.1_wp

  ! The arrays have the indices of the whole grid.
  type :: model
    type(td_grid) :: grid
    type(td_part) :: part
    real(wp), allocatable :: c(:, :, :, :), u(:, :, :), v(:, :, :), source(:, :)
    real(wp) :: mass = 0
  end type model

  type(td_grid_spec) :: spec
  type(model), target :: whole
  integer :: me

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, me)
  spec = td_grid_spec(nx, ny, nz, x=TD_PERIODIC, dx=0.7, dy=1.3, x0=2, y0=-5, halo=[hx, hy, 0], &
      memory=td_kernel_memory(advect_info))
  call ok(td_grid_create(whole%grid, spec, heights))
  call fill(whole)
  call run(whole)

  call compare(1)
  call compare(2)
  call compare(3, cells_x=[3, 13, 3])
  call compare(3, along=[1, 0])
  call compare(4, cells_x=[15, 4], cells_y=[3, 14])
  call wrong_descriptions()
  call wrong_calls()

  call td_grid_destroy(whole%grid)
  call MPI_Finalize()

contains

  ! Halos start with a number that would spoil any result.
  subroutine fill(m)
    type(model), intent(inout) :: m
    integer :: i, j, k

    call ok(td_grid_part(m%grid, m%part))
    associate (is => m%part%first(1), ie => m%part%last(1), js => m%part%first(2), je => m%part%last(2))
      allocate (m%c(is - hx:ie + hx, js - hy:je + hy, nz, 2), m%u(is - hx:ie + hx, js - hy:je + hy, nz), source=1e30_wp)
      allocate (m%v(is - hx:ie + hx, js - hy:je + hy + 1, nz), source=1e30_wp)
      allocate (m%source(is - hx:ie + hx, js - hy:je + hy), source=1e30_wp)
      do concurrent (i = is:ie, j = js:je, k = 1:nz)
        m%c(i, j, k, 1) = mod(i * i + 7 * j + 3 * k, 23) / 7.0_wp
        m%u(i, j, k) = mod(i * j + k, 5) / 3.0_wp - 0.6_wp
        m%v(i, j, k) = mod(i + j * j * k, 7) / 5.0_wp - 0.5_wp
      end do
      do concurrent (i = is:ie, j = js:je)
        m%source(i, j) = real(i, wp) / (9 + j)
      end do
      if (je == ny) m%v(is:ie, ny + 1, :) = 1
    end associate
  end subroutine fill

  integer function step(m, from, to)
    type(model), intent(inout) :: m
    integer, intent(in) :: from, to

    step = advect(m%grid, c=m%c(:, :, :, from), u=m%u, v=m%v, source=m%source, dt=dt, c_next=m%c(:, :, :, to))
  end function step

  ! Where a kernel needs no halo, a section leaves it out. Every rank passes the face after its last cell.
  subroutine run(m)
    type(model), intent(inout) :: m

    associate (is => m%part%first(1), ie => m%part%last(1), js => m%part%first(2), je => m%part%last(2))
      call ok(step(m, 1, 2))
      call ok(damp(m%grid, v=m%v(is:ie, js:je + 1, :), rate=rate))
      call ok(step(m, 2, 1))
      call ok(weigh(m%grid, c=m%c(is:ie, js:je, :, 1), mass=m%mass))
    end associate
  end subroutine run

  elemental logical function same_bits(a, b)
    real(wp), intent(in) :: a, b

    same_bits = transfer(a, 0_c_int64_t) == transfer(b, 0_c_int64_t)
  end function same_bits

  ! On the first `count` ranks, in reverse order.
  subroutine compare(count, along, cells_x, cells_y)
    integer, intent(in) :: count
    integer, intent(in), optional :: along(2), cells_x(:), cells_y(:)
    real(wp), target :: gathered(nx, ny, nz)
    type(model), target :: m
    type(MPI_Comm) :: team

    call MPI_Comm_split(MPI_COMM_WORLD, merge(0, MPI_UNDEFINED, me < count), -me, team)
    if (me >= count) return
    call ok(td_grid_create_mpi(m%grid, spec, team%MPI_VAL, heights, along, cells_x, cells_y))
    call MPI_Comm_free(team)
    call fill(m)
    call expect(m%part%size == count .and. m%part%rank == count - 1 - me, "the ranks are the communicator's")
    if (present(along)) call expect(m%part%ranks(1) == along(1), "the ranks along x")
    if (present(cells_x)) call expect(m%part%cells(1) == cells_x(1 + mod(m%part%rank, size(cells_x))), "its cells")
    call run(m)
    call expect(same_bits(m%mass, whole%mass) .and. abs(m%mass) < 1e6, "every rank has the sum of one rank")
    call ok(td_field_gather(td_field(gathered, "xyz"), td_field(m%c(:, :, :, 1), "xyz", halo=spec%halo), m%grid, "ccc"))
    if (m%part%rank == 0) call expect(all(same_bits(gathered, whole%c(1:nx, 1:ny, :, 1))), "the bits of one rank")
    call td_grid_destroy(m%grid)
  end subroutine compare

  subroutine wrong_descriptions()
    integer, parameter :: cells(3) = [9, 10, 0]
    type(td_grid) :: grid

    call refused(td_grid_create_mpi(grid, spec, MPI_COMM_WORLD%MPI_VAL, heights(merge(1, 0, me == 2):)), &
        TD_ERROR_ARGUMENT, "rank 2: z_f has 2 heights")
    call refused(td_grid_create_mpi(grid, spec, MPI_COMM_WORLD%MPI_VAL, ranks=[2, 2], &
        cells_x=cells(:merge(3, 2, me == 1))), TD_ERROR_ARGUMENT, "rank 1: td_grid_create_mpi: cells_x must have")
    call refused(td_grid_create_mpi(grid, spec, MPI_COMM_NULL%MPI_VAL), TD_ERROR_ARGUMENT, "MPI_COMM_NULL")
  end subroutine wrong_descriptions

  subroutine wrong_calls()
    real(wp), target :: gathered(nx, ny, nz)
    type(model), target :: m

    call ok(td_grid_create_mpi(m%grid, spec, MPI_COMM_WORLD%MPI_VAL, heights, ranks=[2, 2]))
    call fill(m)
    call refused(weigh(m%grid, c=m%c(:, :, :merge(1, nz, me == 3), 1), mass=m%mass), TD_ERROR_SHAPE, &
        "rank 3: weigh: 'c' has the shape (15, 14, 1)")
    call refused(advect(m%grid, c=m%c(:, :, :, 1), u=m%u, v=m%v, source=m%source, dt=dt, &
        c_next=m%c(m%part%first(1):m%part%last(1), :, :, 2)), TD_ERROR_SHAPE, &
        "rank 0: advect: 'c_next' has the shape (10, 15, 2), but a ""ccc"" array on this rank, " // &
        "indexed ""xyz"", has (16, 15, 2)")
    call expect(index(td_last_error(), "without halos") == 0, "no shape is offered that would be refused")
    call refused(td_field_gather(td_field(gathered, "xyz"), td_field(m%c(:, :, :, 1), merge("xyz", "ijk", me /= 1), &
        halo=spec%halo), m%grid, "ccc"), TD_ERROR_ARGUMENT, "rank 1: td_field_gather: 'part' was made from axes")
    if (me == 2) then
      call refused(td_grid_agree(m%grid, 5001), 5001, "rank 2: the host failed with status 5001")
    else
      call refused(step(m, 1, 2), 5001, "rank 2: the host failed with status 5001")
    end if
    call run(m)
    call expect(same_bits(m%mass, whole%mass), "the failures have changed nothing")
    call td_grid_destroy(m%grid)
  end subroutine wrong_calls

end program ranks
