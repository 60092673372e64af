! Calls the kernels of boxes.lua on tiles inside larger arrays, as WRF has them, and on blocks of columns.
program boxes
  use, intrinsic :: iso_c_binding, only: wp => c_double
  use boxes_kernels
  use checks
  use tendril
  implicit none

  integer, parameter :: nx = 17, ny = 12, nz = 2
  real(wp) :: q(nx, nz, ny), u(nx + 1, nz, ny), v(nx, nz, ny + 1), G(nx, nz, ny), w(nx + 1, nz, ny)
  type(td_grid) :: whole

  q = reshape(numbers(size(q)), shape(q))
  u = reshape(numbers(size(u)), shape(u)) - 500
  v = 400 - reshape(numbers(size(v)), shape(v))
  w = u
  call ok(td_grid_create(whole, td_grid_spec(nx, ny, nz, dx=3, dy=7, memory=TD_HOST)))
  call ok(advect(whole, q=q, u=u, v=v, G=G, w=w))

  call tiles_of_the_whole()
  call patch([1, 1], [10, 4])
  call patch([11, 1], [nx, 7])
  call patch([1, 5], [10, ny])
  call patch([11, 8], [nx, ny])
  call blocks()
  call wrong_boxes()

  call td_grid_destroy(whole)

contains

  subroutine tiles_of_the_whole()
    real(wp) :: tiled(nx, nz, ny), doubled(nx + 1, nz, ny)
    type(td_grid) :: tile
    integer :: i, j

    doubled = u
    do j = 1, ny, 5
      do i = 1, nx, 2
        call ok(td_grid_create_box(tile, whole, [i, j], min([i + 1, j + 4], [nx, ny]), lower=[1, 1], upper=[nx, ny]))
        call ok(advect(tile, q=q, u=u, v=v, G=tiled, w=doubled))
        call td_grid_destroy(tile)
      end do
    end do
    call expect(all(same(tiled, G)) .and. all(same(doubled, w)), "tiles have the bits of the whole")
  end subroutine tiles_of_the_whole

  ! Centers and faces have the same bounds, which go beyond the patch by different amounts.
  subroutine patch(first, last)
    integer, intent(in) :: first(2), last(2)
    real(wp), dimension(first(1) - 4:last(1) + 5, nz, first(2) - 3:last(2) + 4) :: own_q, own_u, own_v, own_G, own_w
    type(td_grid) :: tile
    integer :: i, j, last_face

    own_G = -1
    do j = lbound(own_q, 3), ubound(own_q, 3)
      do i = lbound(own_q, 1), ubound(own_q, 1)
        own_q(i, :, j) = value_at(q, i, j)
        own_u(i, :, j) = value_at(u, i, j)
        own_v(i, :, j) = value_at(v, i, j)
      end do
    end do
    own_w = own_u
    do j = first(2), last(2), 3
      call ok(td_grid_create_box(tile, whole, [first(1), j], [last(1), min(j + 2, last(2))], lower=first - [4, 3], &
          upper=last + [5, 4]))
      call ok(advect(tile, q=own_q, u=own_u, v=own_v, G=own_G, w=own_w))
      call td_grid_destroy(tile)
    end do
    last_face = merge(nx + 1, last(1), last(1) == nx)
    own_u(first(1):last_face, :, first(2):last(2)) = w(first(1):last_face, :, first(2):last(2))
    call expect(all(same(own_w, own_u)), "a patch writes its own faces, and no others")
    call expect(all(same(own_G(first(1):last(1), :, first(2):last(2)), G(first(1):last(1), :, first(2):last(2)))), &
        "a patch has the bits of the whole")
    call expect(count(same(own_G, -1.0_wp)) == size(own_G) - nz * product(last - first + 1), "its halo is left alone")
  end subroutine patch

  function value_at(array, i, j) result(column)
    real(wp), intent(in) :: array(:, :, :)
    integer, intent(in) :: i, j
    real(wp) :: column(nz)

    column = 1e30_wp
    if (i >= 1 .and. i <= size(array, 1) .and. j >= 1 .and. j <= size(array, 3)) column = array(i, :, j)
  end function value_at

  ! The last block has 5 columns.
  subroutine blocks()
    real(wp) :: settled(nx, nz, ny), wanted(nx, nz, ny)
    type(td_grid) :: full, short

    settled = q
    wanted = q + spread(sum(q, 2), 2, nz)
    wanted(6:, :, ny) = q(6:, :, ny)
    call ok(td_grid_create_box(full, whole, [1, 1], [nx, ny - 1], lower=[1, 1], upper=[nx, ny]))
    call ok(td_grid_create_box(short, whole, [1, ny], [5, ny], lower=[1, ny], upper=[nx, ny]))
    call ok(settle(full, q=settled))
    call ok(settle(short, q=settled(:, :, ny)))
    call expect(all(same(settled, wanted)), "a short last block")
    call refused(settle(short, q=settled), TD_ERROR_SHAPE, &
        "'q' has the shape (17, 2, 12), but a ""ccc"" array on this box, indexed ""xzy"", has (17, 2, 1)")
    call td_grid_destroy(full)
    call td_grid_destroy(short)
  end subroutine blocks

  subroutine wrong_boxes()
    type(td_grid) :: box

    call refused(td_grid_create_box(box, whole, [0, 1], [nx, ny]), TD_ERROR_ARGUMENT, &
        "the box has 18 cells from index -1")
    call refused(td_grid_create_box(box, whole, [1, 1], [2, 2], lower=[1, 1]), TD_ERROR_ARGUMENT, &
        "both of lower and upper")
    call ok(td_grid_create_box(box, whole, [1, 1], [nx, 6], lower=[1, 1], upper=[nx, 7]))
    call refused(advect(box, q=q(:, :, :7), u=u(:, :, :7), v=v(:, :, :7), G=G(:, :, :7), w=w(:, :, :7)), &
        TD_ERROR_SHAPE, &
        "'q' has a halo of 0 before and 1 after along y, but the kernel needs 0 and 3")
    call td_grid_destroy(box)
  end subroutine wrong_boxes

end program boxes
