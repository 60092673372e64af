! Calls the kernels of kernels.lua with the arrays that a model may have, and with wrong ones.
program calls
  use, intrinsic :: iso_c_binding, only: c_loc, c_ptr, c_size_t, c_sizeof, sp => c_float, wp => c_double
  use checks
  use kernels_kernels
  use tendril
  implicit none

  integer, parameter :: nx = 6, ny = 4, nz = 5
  real(wp), parameter :: dt = 3
  real(wp), target :: q0(nx, ny, nz), w(nx, ny, 0:nz), s(nx, ny), p(nz), wanted(nx, ny, nz)
  type(td_grid) :: grid, with_halo
  integer :: k

  q0 = reshape(numbers(size(q0)), shape(q0))
  w = reshape(numbers(size(w)), shape(w), order=[3, 1, 2])
  s = reshape(numbers(size(s)), shape(s))
  p = numbers(nz)
  do k = 1, nz
    wanted(:, :, k) = q0(:, :, k) + dt * (w(:, :, k) - w(:, :, k - 1)) + s * p(k)
  end do
  call ok(td_grid_create(grid, td_grid_spec(nx, ny, nz, memory=td_kernel_memory(column_info)), &
      z_f=[(real(k**2, wp), k = 0, nz)]))
  call ok(td_grid_create(with_halo, td_grid_spec(nx, ny, nz, x=TD_HALO, y=TD_HALO, halo=[3, 1, 0], memory=TD_HOST)))

  call sections()
  call other_layout_and_kind()
  call columns_without_y()
  call halos()
  call top_down_levels()
  call fields_with_bounds()
  call reductions_and_empty_arrays()
  call wrong_arrays()
  call wrong_fields()
  call device_memory()

  call td_grid_destroy(grid)
  call td_grid_destroy(with_halo)

contains

  subroutine sections()
    real(wp) :: q(-1:nx + 1, 0:2 * ny, nz, 3), expected(-1:nx + 1, 0:2 * ny, nz, 3), rows(2, nz)

    q = -1
    expected = -1
    q(1:nx, 1::2, :, 2) = q0
    expected(1:nx, 1::2, :, 2) = wanted
    rows(1, :) = p
    call ok(column(grid, q=q(1:nx, 1::2, :, 2), w=w, s=s, p=rows(1, :), dt=dt))
    call expect(all(same(q, expected)), "a section is updated, and nothing around it")
  end subroutine sections

  subroutine top_down_levels()
    real(wp) :: path(1, 1, 3), q(1, 1, 2)
    type(td_grid) :: falling

    q(1, 1, :) = [10, 1]
    call ok(td_grid_create(falling, td_grid_spec(1, 1, 2, memory=TD_HOST), z_f=[5.0, 2.0, 0.0]))
    call ok(from_the_top(falling, q=q, path=path))
    call expect(all(same(path(1, 1, :), [32.0_wp, 2.0_wp, 0.0_wp])), "the ground is the last face")
    call td_grid_destroy(falling)
  end subroutine top_down_levels

  subroutine other_layout_and_kind()
    real(sp) :: out(nz, nx, ny)

    call ok(levels_first(grid, q=real(reshape(q0, [nz, nx, ny], order=[2, 3, 1]), sp), s=real(s, sp), p=real(p, sp), &
        w=real(reshape(w, [nz + 1, nx, ny], order=[2, 3, 1]), sp), dt=real(dt, sp), out=out))
    call expect(all(same(real(out, wp), reshape(wanted, shape(out), order=[2, 3, 1]))), "z first, in single precision")
  end subroutine other_layout_and_kind

  subroutine columns_without_y()
    real(wp) :: q(nx + 2, nz)
    type(td_grid) :: chunk

    call ok(td_grid_create(chunk, td_grid_spec(nx, 1, nz, memory=TD_HOST)))
    q(:nx, :) = q0(:, 2, :)
    call ok(column(chunk, q=q(:nx, :), w=w(:, 2, :), s=s(:, 2), p=p, dt=dt))
    call expect(all(same(q(:nx, :), wanted(:, 2, :))), "(column, level) arrays")
    call refused(column(chunk, q=q, w=w(:, 2, :), s=s(:, 2), p=p, dt=dt), TD_ERROR_SHAPE, &
        "column: 'q' has the shape (8, 5), but a ""ccc"" array on this grid, indexed ""xz"", has (6, 5)")
    call refused(column(grid, q=q(:nx, :), w=w(:, 2, :), s=s(:, 2), p=p, dt=dt), TD_ERROR_SHAPE, &
        "'s' has no dimension for y")
    call td_grid_destroy(chunk)
  end subroutine columns_without_y

  function stencil_of(q) result(out)
    real(wp), intent(in) :: q(-2:, :, 0:)
    real(wp) :: out(nx, nz, ny)

    out = q(-1:nx - 2, :, 1:ny) + 2 * q(1:nx, :, 2:ny + 1) + spread(s, 2, nz)
  end function stencil_of

  subroutine halos()
    real(wp) :: q(-2:nx + 3, nz, 0:ny + 1), out(-2:nx + 3, nz, 0:ny + 1), bare(nx, nz, ny)
    type(td_grid) :: thin

    call expect(stencil_halo_x == 2 .and. stencil_halo_y == 1, "the constants for halos")
    q = reshape(numbers(size(q)), shape(q))
    out = -1
    call ok(stencil(with_halo, q=q, s=s, out=out))
    call expect(all(same(out(1:nx, :, 1:ny), stencil_of(q))), "arrays with halos")
    call expect(count(out < 0) == size(out) - size(bare), "the halo of an output is left alone")
    call ok(stencil(with_halo, q=q, s=s, out=bare))
    call expect(all(same(bare, stencil_of(q))), "an output without a halo")

    call refused(stencil(with_halo, q=bare, s=s, out=out), TD_ERROR_SHAPE, "'q' has the shape (6, 5, 4)")
    call refused(stencil(with_halo, q=q, s=s, out=out(0:, :, :)), TD_ERROR_SHAPE, &
        "has (12, 5, 6), or without halos (6, 5, 4)")
    call ok(td_grid_create(thin, td_grid_spec(nx, ny, nz, x=TD_HALO, y=TD_HALO, memory=TD_HOST)))
    call refused(stencil(thin, q=q, s=s, out=bare), TD_ERROR_GRID, "'q' needs a halo of 2 before and 0 after along x")
    call td_grid_destroy(thin)
  end subroutine halos

  subroutine fields_with_bounds()
    real(wp), target :: q(-2:nx + 3, nz, 0:ny + 1), out(10:nx + 20, nz, -5:ny)

    q = reshape(numbers(size(q)), shape(q))
    out = -1
    call ok(stencil(with_halo, q=td_field(q, "xzy", halo=[3, 0, 1]), s=td_field(s, "xy", TD_HOST), &
        out=td_field(out, "xzy", lower=lbound(out), first=[12, 1, 0], last=[nx + 11, nz, ny - 1])))
    call expect(all(same(out(12:nx + 11, :, 0:ny - 1), stencil_of(q))), "a tile of a larger array")
    call expect(count(out >= 0) == nx * ny * nz, "only the tile is written")
  end subroutine fields_with_bounds

  subroutine reductions_and_empty_arrays()
    real(wp), target :: mass, none(0, ny, nz)
    type(td_grid) :: empty

    call ok(total(grid, q=q0, mass=mass))
    call expect(same(mass, sum([(sum(q0(:, :, k)) * (2 * k - 1), k = 1, nz)])), "a sum over the domain")
    call ok(total(grid, q=td_field(wanted, "xyz"), mass=td_field(mass)))
    call expect(same(mass, sum([(sum(wanted(:, :, k)) * (2 * k - 1), k = 1, nz)])), "a sum into a field")

    call ok(td_grid_create(empty, td_grid_spec(0, ny, nz, memory=TD_HOST)))
    call ok(column(empty, q=none, w=w(1:0, :, :), s=s(1:0, :), p=p, dt=dt))
    call ok(total(empty, q=none, mass=mass))
    call expect(same(mass, 0.0_wp), "the sum of nothing")
    call refused(total(grid, q=none, mass=mass), TD_ERROR_SHAPE, "'q' has the shape (0, 4, 5)")
    call td_grid_destroy(empty)
  end subroutine reductions_and_empty_arrays

  subroutine wrong_arrays()
    real(wp) :: q(nx, ny, nz), wide(2 * nx, ny, nz + 1)

    q = q0
    wide = 0
    call refused(column(grid, q=q, w=w(:, :, 1:), s=s, p=p, dt=dt), TD_ERROR_SHAPE, &
        "column: 'w' has the shape (6, 4, 5), but a ""ccf"" array on this grid, indexed ""xyz"", has (6, 4, 6); " // &
        "it is one face short along z, where 5 cells have 6 faces. Give the array the faces at both ends, or give")
    call refused(column(grid, q=q, w=w, s=transpose(s), p=p, dt=dt), TD_ERROR_SHAPE, "'s' has the shape (4, 6)")
    call refused(column(grid, q=q, w=wide(::2, :, :), s=s, p=p, dt=dt), TD_ERROR_LAYOUT, &
        "'w' has a stride of 2 along x")
    call refused(column(grid, q=q(:, :, nz:1:-1), w=w, s=s, p=p, dt=dt), TD_ERROR_LAYOUT, "'q' has a negative stride")
    call refused(column(grid, q=q, w=w, s=q(:, :, 1), p=p, dt=dt), TD_ERROR_OVERLAP, "'q' overlaps 's'")
    call refused(column(td_grid(), q=q, w=w, s=s, p=p, dt=dt), TD_ERROR_ARGUMENT, &
        "column: the grid has not been created")
    call refused(stale(grid, q=q0, before=q), TD_ERROR_VERSION, "stale: its Fortran module has other arguments")
    call expect(all(same(q, q0)), "a refused call writes nothing")
  end subroutine wrong_arrays

  subroutine refused_field(q, status, words)
    type(td_field), intent(in) :: q
    integer, intent(in) :: status
    character(*), intent(in) :: words
    real(wp), target :: mass

    call refused(total(grid, q=q, mass=td_field(mass)), status, words)
  end subroutine refused_field

  subroutine wrong_fields()
    real(sp), target :: single(nx, ny, nz)

    single = 0
    call refused_field(td_field(single, "xyz"), TD_ERROR_PRECISION, "total: 'q' is f32")
    call refused_field(td_field(w, "xyz"), TD_ERROR_SHAPE, "'q' has 6 points along z")
    call refused_field(td_field(), TD_ERROR_ARGUMENT, "'q' was not given")
    call refused_field(td_field(q0, "xy"), TD_ERROR_ARGUMENT, "'q' was made from axes")
    call refused_field(td_field(q0, "xzx"), TD_ERROR_ARGUMENT, "'q' was made from axes")
    call refused_field(td_field(q0, "ijk"), TD_ERROR_ARGUMENT, "'q' was made from axes")
    call refused_field(td_field(q0, "xyz", halo=[0, 0]), TD_ERROR_ARGUMENT, "incomplete bounds")
    call refused_field(td_field(q0, "xyz", first=[1, 1, 1], last=shape(q0)), TD_ERROR_ARGUMENT, "incomplete bounds")
    call refused_field(td_field(q0, "xyz", halo=[4, 0, 0]), TD_ERROR_SHAPE, "does not lie within")
    call refused_field(td_field(q0, "xyz", lower=[0, 1, 1], first=[1, 1, 1], last=shape(q0)), TD_ERROR_SHAPE, &
        "does not lie within")
    call refused(td_field_copy(td_field(wanted, "xyz"), td_field(q0, "xy")), TD_ERROR_ARGUMENT, &
        "td_field_copy: 'from' was made from axes")
  end subroutine wrong_fields

  subroutine device_memory()
    interface
      subroutine set_device_memory(start, bytes) bind(c)
        import :: c_ptr, c_size_t
        type(c_ptr), value :: start
        integer(c_size_t), value :: bytes
      end subroutine set_device_memory
    end interface
    real(wp), target :: device(nx, ny, nz, 2)

    call set_device_memory(c_loc(device), c_sizeof(device))
    device(:, :, :, 1) = q0
    call expect(td_kernel_memory(on_device_info) == TD_DEVICE, "the kernel's memory")
    call refused(on_device(grid, q=q0, out=device(:, :, :, 2)), TD_ERROR_MEMORY_SPACE, &
        "on_device: 'q' is in host memory")
    call refused(on_device(grid, q=td_field(q0, "xyz", TD_DEVICE), &
        out=td_field(device(:, :, :, 2), "xyz", TD_DEVICE)), TD_ERROR_MEMORY_SPACE, "on_device: 'q' is in host memory")
    call ok(on_device(grid, q=device(:, :, :, 1), out=device(:, :, :, 2)))
    call expect(all(same(device(:, :, :, 2), 2 * q0)), "arrays on the device")
  end subroutine device_memory

end program calls
