! Passes arrays whose u(i) is on the east face of cell i, and whose v(j) is on the north face of cell j, as NEMO's are.
program faces
  use, intrinsic :: iso_c_binding, only: wp => c_double
  use checks
  use faces_kernels
  use tendril
  implicit none

  integer, parameter :: nx = 7, ny = 5, nz = 2
  real(wp), dimension(-1:nx + 2, -1:ny + 2, nz), target :: q, u, v, G
  real(wp) :: flux(0:nx, ny, nz), wanted(nx, ny, nz)
  type(td_grid) :: whole

  q = reshape(numbers(size(q)), shape(q))
  u = reshape(numbers(size(u)), shape(u)) - 500
  v = 400 - q
  flux = u(0:nx, 1:ny, :) * merge(q(0:nx, 1:ny, :), q(1:nx + 1, 1:ny, :), u(0:nx, 1:ny, :) > 0)
  wanted = flux(1:, :, :) - flux(:nx - 1, :, :) + q(1:nx, 1:ny, :) * (v(1:nx, 1:ny, :) - v(1:nx, 0:ny - 1, :))
  call ok(td_grid_create(whole, td_grid_spec(nx, ny, nz, x=TD_HALO, halo=[2, 2, 0], memory=TD_HOST)))

  call on_the_grid()
  call on_tiles()
  call one_face_short()

  call td_grid_destroy(whole)

contains

  subroutine compare(what)
    character(*), intent(in) :: what

    call expect(all(same(G(1:nx, 1:ny, :), wanted)), what)
  end subroutine compare

  subroutine on_the_grid()
    G = 0
    call ok(advect(whole, q=q, u=u(0:nx, :, :), v=v(:, 0:ny, :), G=G))
    call compare("sections")
    call ok(wide(whole, u=td_field(u, "xyz", lower=lbound(u), first=[0, 1, 1], last=[nx, ny, nz]), G=G))
    call expect(all(same(G(1:nx, 1:ny, :), u(2:nx + 1, 1:ny, :))), "a view, where the kernel reads a halo")
  end subroutine on_the_grid

  subroutine on_tiles()
    real(wp) :: long_u(-2:nx + 2, -1:ny + 2, nz), long_v(-1:nx + 2, -2:ny + 2, nz), from_long(-1:nx + 2, -1:ny + 2, nz)
    type(td_grid) :: tile
    type(td_field) :: east, north
    integer :: its, ite, jts, jte

    G = 0
    from_long = 0
    long_u = 0
    long_v = 0
    long_u(-1:, :, :) = u
    long_v(:, -1:, :) = v
    do jts = 1, ny, 2
      do its = 1, nx, 3
        ite = min(its + 2, nx)
        jte = min(jts + 1, ny)
        call ok(td_grid_create_box(tile, whole, [its, jts], [ite, jte], lower=[-1, -1], upper=[nx + 2, ny + 2]))
        east = td_field(u, "xyz", lower=lbound(u), first=[its - 1, jts, 1], &
            last=[merge(ite, ite - 1, ite == nx), jte, nz])
        north = td_field(v, "xyz", lower=lbound(v), first=[its, jts - 1, 1], &
            last=[ite, merge(jte, jte - 1, jte == ny), nz])
        call ok(advect(tile, q=q, u=east, v=north, G=G))
        call ok(advect(tile, q=q, u=long_u, v=long_v, G=from_long))
        call td_grid_destroy(tile)
      end do
    end do
    call compare("views on tiles")
    G = from_long
    call compare("plain arrays that start one face before the centers")
  end subroutine on_tiles

  subroutine one_face_short()
    type(td_grid) :: box

    call refused(advect(whole, q=q, u=u, v=v(:, 0:ny, :), G=G), TD_ERROR_SHAPE, &
        "one face short along x, where 7 cells have 8 faces. If the domain starts at cell 1, pass the section " // &
        "1:8 if element i is on the west face of cell i, or 0:7 if it is on the east face")
    call refused(advect(whole, q=q, u=u(0:nx, :, :), v=v, G=G), TD_ERROR_SHAPE, &
        "section 1:6 if element j is on the south face of cell j, or 0:5 if it is on the north face")
    call refused(wide(whole, u=u, G=G), TD_ERROR_SHAPE, "pass a td_field whose domain is 1:8 if")
    call refused(advect(whole, q=q, u=u(1:nx, :, :), v=v, G=G), TD_ERROR_SHAPE, "Give the array the faces at both ends")
    call refused(wide(whole, u=td_field(u, "xyz", halo=[2, 2, 0]), G=G), TD_ERROR_SHAPE, &
        "has 8; it needs one face more than there are cells")
    call refused(wide(whole, u=u(1:3, :, :), G=G), TD_ERROR_SHAPE, "'u' has the shape (3, 9, 2)")
    call expect(index(td_last_error(), "short") == 0, "no guess about an array that is wrong in another way")
    call ok(td_grid_create_box(box, whole, [1, 1], [nx, ny], lower=[-1, -1], upper=[nx + 2, ny]))
    call refused(advect(box, q=q(:, :ny, :), u=u(:, :ny, :), v=v(:, :ny, :), G=G(:, :ny, :)), TD_ERROR_SHAPE, &
        "one face short along y, where 5 cells have 6 faces. Give")
    call td_grid_destroy(box)
  end subroutine one_face_short

end program faces
