! Calls the kernels of arrays.lua with dimensions, with masks, and with any mix of arrays and fields.
program arrays
  use, intrinsic :: iso_c_binding, only: c_bool, c_f_pointer, c_int8_t, c_int64_t, c_loc, wp => c_double
  use arrays_kernels
  use checks
  use tendril
  implicit none

  integer, parameter :: nx = 6, ny = 4, nz = 5, tracers = 3
  real(wp), target :: q(nx, ny, nz, tracers), rho(nx, ny, nz), wanted(nx, ny, nz, tracers)
  logical :: wet(nx, ny, nz)
  logical(c_bool) :: land(nx, ny)
  type(td_grid) :: grid
  integer :: n

  q = reshape(numbers(size(q)), shape(q))
  rho = reshape(numbers(size(rho)), shape(rho), order=[3, 1, 2])
  wet = rho > 200
  land = logical(q(:, :, 1, 1) > 300, c_bool)
  do n = 1, tracers
    wanted(:, :, :, n) = merge(q(:, :, :, n) * rho, 0.0_wp, wet .and. .not. logical(spread(land, 3, nz)))
  end do
  call ok(td_grid_create(grid, td_grid_spec(nx, ny, nz, layout="xyz", memory=TD_HOST)))

  call masks_and_sections()
  call any_mix()
  call whatever_holds_the_array(rho(:, :, nz:1:-1))
  call tables_and_orders()
  call blocks_of_tracers()
  call sums_of_tracers()
  call wrong_arguments(rho)
  call components()

  call td_grid_destroy(grid)

contains

  subroutine masks_and_sections()
    real(wp) :: out(nx, ny, nz, tracers), larger(0:nx + 1, ny, nz, 2 * tracers)
    logical :: is_heavy(nx, ny, nz)
    integer :: flags(nx, ny, nz)

    call ok(masked(grid, q=q, rho=rho, wet=wet, land=land, out=out, is_heavy=is_heavy))
    call expect(all(same(out, wanted)) .and. all(is_heavy .eqv. rho > 500), "logical masks")
    larger = -1
    call ok(masked(grid, q=q, rho=rho, wet=merge(7, 0, wet), land=merge(-1_c_int8_t, 0_c_int8_t, land), &
        out=larger(1:nx, :, :, ::2), is_heavy=flags))
    call expect(all(same(larger(1:nx, :, :, ::2), wanted)) .and. count(larger >= 0) == size(out), "a section")
    call expect(all(flags == merge(1, 0, rho > 500)), "integer masks")
    out = -1
    call ok(typed(grid, q=q, rho=rho, wet=merge(1, 0, wet), land=merge(1_c_int8_t, 0_c_int8_t, land), out=out, &
        is_heavy=flags))
    call expect(all(same(out, wanted)), "in Fortran 2008")
    call ok(masked(grid, q=q(:, :, :, 1:0), rho=rho, wet=wet, land=land, out=out(:, :, :, 1:0), is_heavy=is_heavy))
  end subroutine masks_and_sections

  subroutine any_mix()
    real(wp), target :: out(nx, ny, nz, tracers)
    logical :: is_heavy(nx, ny, nz)
    type(td_array) :: view, owned, pooled
    type(td_grid) :: slice

    call ok(td_array_view(view, grid, "ccc", TD_F64, TD_HOST, c_loc(q), [tracers]))
    call ok(td_array_create(owned, grid, "ccc", TD_F64, TD_HOST, [tracers]))
    call ok(td_pool_take_array(pooled, grid, "ccc", TD_F64, TD_HOST, [tracers]))
    call ok(td_array_scatter(owned, view, grid, "ccc"))
    call ok(masked(grid, q=owned, rho=td_field(rho, "xyz"), wet=wet, land=land, out=pooled, is_heavy=is_heavy))
    view%field%data = c_loc(out)
    call ok(td_array_copy(view, pooled))
    call expect(all(same(out, wanted)), "td_arrays and a td_field among arrays")
    call ok(td_array_gather(view, owned, grid, "ccc"))
    call expect(all(same(out, q)), "an array is gathered")
    call refused(masked(grid, q=owned%field, rho=rho, wet=wet, land=land, out=out, is_heavy=is_heavy), TD_ERROR_SHAPE, &
        "masked: 'q' has a rank of 0, but the kernel needs 1, for (n)")
    call refused(masked(grid, q=q, rho=owned, wet=wet, land=land, out=out, is_heavy=is_heavy), TD_ERROR_SHAPE, &
        "'rho' has a rank of 1, but the kernel gives it no dimensions")
    call td_array_destroy(owned)
    call td_pool_return_array(pooled)
    call expect(owned%rank == 0 .and. pooled%rank == 0, "the views are cleared")

    out(:, :, :, 1) = rho
    call ok(scaled(grid, rho=td_field(out(:, :, :, 1), "xyz"), s=2.0_wp, b=q(:, :, :, 2)))
    call expect(all(same(out(:, :, :, 1), 2 * rho + q(:, :, :, 2))), "an output that is an expression")

    call ok(td_grid_create(slice, td_grid_spec(nx, 1, nz, memory=TD_HOST)))
    call ok(masked(slice, q=q(:, 2, :, :), rho=rho(:, 2:2, :), wet=wet(:, 2, :), land=land(:, 2), out=out(:, 1, :, :), &
        is_heavy=is_heavy(:, 1, :)))
    call expect(all(same(out(:, 1, :, :), wanted(:, 2, :, :))), "each array may leave out y")
    call td_grid_destroy(slice)
  end subroutine any_mix

  subroutine adds(b, what)
    real(wp), intent(in) :: b(:, :, :)
    character(*), intent(in) :: what
    real(wp) :: total(nx, ny, nz)

    total = 0
    call ok(scaled(grid, rho=total, s=1.0_wp, b=b))
    call expect(all(same(total, rho)), what)
  end subroutine adds

  subroutine whatever_holds_the_array(reversed)
    real(wp), intent(in) :: reversed(0:, :, :)
    type :: state
      real(wp), allocatable :: held(:, :, :)
      real(wp) :: fixed(nx, ny, nz)
    end type state
    type(state) :: states(2)
    real(wp), pointer :: pointed(:, :, :)
    real(wp) :: total(nx, ny, nz)

    states(2) = state(rho, rho)
    call c_f_pointer(c_loc(rho), pointed, shape(rho))
    total = 0
    call ok(scaled(grid, rho=total, s=1.0_wp, b=states(2)%held))
    call ok(scaled(grid, rho=total, s=1.0_wp, b=states(2)%fixed))
    call ok(scaled(grid, rho=total, s=1.0_wp, b=pointed))
    call ok(scaled(grid, rho=total, s=1.0_wp, b=reversed(:, :, nz:1:-1)))
    call ok(scaled(grid, rho=total, s=1.0_wp, b=2 * rho))
    call ok(scaled(grid, rho=total, s=1.0_wp, b=reshape(pack(rho, .true.), shape(rho))))
    call ok(scaled(grid, rho=total, s=1.0_wp, b=rho(:, [(n, n = 1, ny)], :)))
    call expect(all(same(total, 8 * rho)), "allocatables, pointers, dummies and expressions")
    call adds(states(2)%held, "a dummy of assumed shape")
  end subroutine whatever_holds_the_array

  subroutine tables_and_orders()
    real(wp) :: k(4, 2), tau(2, nz, nx, ny), out(2, nz, nx, ny)
    real(wp) :: a(nx, ny, nz, 2, 1, 2, 1, 1, 2), b(nx, ny, nz, 2, 1, 2, 1, 1, 2)

    k = reshape(numbers(size(k)), shape(k))
    tau = reshape(numbers(size(tau)), shape(tau))
    call ok(spectral(grid, k=k(::2, :), tau=tau, out=out))
    call expect(all(same(out(1, :, :, :), k(3, 1) * tau(1, :, :, :))) .and. &
        all(same(out(2, :, :, :), k(3, 2) * tau(2, :, :, :))), "a table, and a dimension that is fastest")
    call refused(spectral(grid, k=k(:, 1:1), tau=tau, out=out), TD_ERROR_SHAPE, &
        "spectral: 'tau' has 2 points along 'g', but 'k' has 1")
    a = reshape(numbers(size(a)), shape(a))
    call ok(ranked(grid, a=a, out=b))
    call expect(all(same(b, a + 1)), "six dimensions")
  end subroutine tables_and_orders

  subroutine blocks_of_tracers()
    real(wp) :: blocks(nx, nz, tracers, ny), density(nx, nz, ny), out(nx, nz, tracers, ny)
    type(td_grid) :: short

    blocks = reshape(q, shape(blocks))
    density = reshape(rho, shape(density))
    out = -1
    call ok(td_grid_create_box(short, grid, [1, ny], [4, ny], lower=[1, 1], upper=[nx, ny]))
    call ok(blocked(short, q=blocks, rho=density, out=out))
    do n = 1, tracers
      call expect(all(same(out(:4, :, n, ny), blocks(:4, :, n, ny) * density(:4, :, ny) + n - 1)), "a short block")
    end do
    call expect(count(out >= 0) == 4 * nz * tracers, "the rest of the blocks is left alone")
    call td_grid_destroy(short)
  end subroutine blocks_of_tracers

  subroutine sums_of_tracers()
    real(wp) :: each(tracers), digits(TD_SUM_DIGITS, tracers), total(TD_SUM_DIGITS, tracers)
    real(wp) :: thirds(nx, ny, nz, tracers)
    type(td_grid) :: box
    integer :: j

    thirds = q / 3
    call ok(mass(grid, q=thirds, each=each))
    total = 0
    do j = 1, ny
      call ok(td_grid_create_box(box, grid, first=[1, j], last=[nx, j], lower=[1, 1], upper=[nx, ny]))
      call ok(mass(box, q=thirds, each=digits))
      total = total + digits
      call td_grid_destroy(box)
    end do
    call expect(all(same(each, [(td_sum_of_digits(total(:, n), TD_F64), n = 1, tracers)])), "the digits of sums")
    call expect(abs(each(2) - sum(thirds(:, :, :, 2))) < 1e-9_wp, "the sum of a tracer")
  end subroutine sums_of_tracers

  subroutine wrong_arguments(assumed)
    real(wp), intent(in) :: assumed(nx, ny, *)
    real(wp) :: out(nx, ny, nz, tracers), total(nx, ny, nz)
    logical :: is_heavy(nx, ny, nz)

    out = -1
    call refused(masked(grid, q=q(:, :, :, 2:), rho=rho, wet=wet, land=land, out=out, is_heavy=is_heavy), &
        TD_ERROR_SHAPE, "masked: 'out' has 3 points along 'n', but 'q' has 2")
    call refused(masked(grid, q=q(:, :, 2:, :), rho=rho, wet=wet, land=land, out=out, is_heavy=is_heavy), &
        TD_ERROR_SHAPE, &
        "'q' has the shape (6, 4, 4, 3), but a ""ccc"" array on this grid, indexed ""xyz1"", has (6, 4, 5, 3)")
    call refused(masked(grid, q=q(:, :, 1, 1), rho=rho, wet=wet, land=land, out=out, is_heavy=is_heavy), &
        TD_ERROR_SHAPE, "'q' has a rank of 2, but the kernel needs 4, for (x, y, z, n)")
    call refused(masked(grid, q=q, rho=rho, wet=rho, land=land, out=out, is_heavy=is_heavy), TD_ERROR_PRECISION, &
        "'wet' is f64, but the script stores it as i32")
    call refused(masked(grid, q=q, rho=rho, wet=wet, land=wet(:, :, 1), out=out, is_heavy=is_heavy), &
        TD_ERROR_PRECISION, &
        "'land' is i32, but the script stores it as u8")
    call expect(all(out < 0), "a refused call writes nothing")
    total = 0
    call refused(scaled(grid, rho=total, s=1.0_wp, b=real(rho)), TD_ERROR_PRECISION, &
        "'b' is f32, but the kernel is f64")
    call refused(scaled(grid, rho=total, s=1.0_wp, b=int(rho, c_int64_t)), TD_ERROR_PRECISION, &
        "'b' was made from a type")
    call refused(scaled(grid, rho=total, s=1.0_wp, b=grid), TD_ERROR_PRECISION, "'b' was made from a type")
    call refused(scaled(grid, rho=total, s=1.0_wp, b=1.0_wp), TD_ERROR_SHAPE, "'b' has a rank of 0")
    call refused(scaled(grid, rho=total, s=1.0_wp, b=assumed), TD_ERROR_SHAPE, "an array of assumed size")
  end subroutine wrong_arguments

  ! Whatever the compiler does with them, they must not be read at wrong addresses.
  subroutine components()
    type :: cell
      real(wp) :: p, q
    end type cell
    type(cell), target :: cells(nx, ny + 1, nz)
    complex(wp) :: z(nx, ny, nz)
    real(wp), pointer :: pointed(:, :, :)
    real(wp) :: total(nx, ny, nz)

    cells = cell(1, 2)
    z = (1, 2)
    total = 0
    pointed => cells(:, :ny, :)%q
    call refused(scaled(grid, rho=total, s=1.0_wp, b=cells(:, :ny, :)%q), TD_ERROR_LAYOUT, "a component of an array")
    call refused(scaled(grid, rho=total, s=1.0_wp, b=pointed), TD_ERROR_LAYOUT, "a component of an array")
    call refused(scaled(grid, rho=total, s=1.0_wp, b=z%im), TD_ERROR_LAYOUT, "a component of an array")
    call ok(scaled(grid, rho=total, s=1.0_wp, b=(pointed)))
    call expect(all(same(total, 2.0_wp)), "a copy of a component")
  end subroutine components

end program arrays
