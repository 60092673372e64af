! Calls each function of the runtime's module, with or without a GPU.
program runtime
  use, intrinsic :: iso_c_binding, only: c_associated, c_float, c_int64_t, c_loc, wp => c_double
  use checks
  use kernels_kernels, only: column, total
  use tendril
  implicit none

  integer, parameter :: nx = 3, ny = 2, nz = 4
  real(wp), target :: q(nx, ny, nz)
  type(td_grid) :: grid

  q = reshape(numbers(size(q)), shape(q))
  call ok(td_grid_create(grid, td_grid_spec(nx, ny, nz, layout="xyz", memory=TD_HOST)))
  call strings()
  call devices()
  call grids()
  call fields()
  call one_part()
  call graphs_and_timers()
  call td_grid_destroy(grid)
  call expect(.not. c_associated(grid%handle), "a destroyed grid is cleared")

contains

  subroutine strings()
    call expect(td_status_name(TD_ERROR_SHAPE) // "." == "wrong shape.", "the name of a status")
    call expect(len(td_version()) >= 5 .and. verify(td_version(), "0123456789.") == 0, "the version")
  end subroutine strings

  subroutine devices()
    type(td_device_info) :: info
    type(td_stream) :: stream
    integer(c_int64_t) :: taken, held
    integer :: count, status

    status = td_device_count(count)
    if (status /= TD_OK .or. count == 0) then
      call expect(td_device_query(info) == TD_ERROR_NO_DEVICE, "no GPU to query")
      call expect(td_device_select(0) /= TD_OK, "no GPU to select")
      call expect(td_stream_create(stream) == TD_ERROR_NO_DEVICE, "no GPU for a stream")
      return
    end if
    call ok(td_device_select(0))
    call ok(td_device_query(info))
    call expect(len(info%name) > 0 .and. info%major > 0, "the GPU's description")
    call ok(td_stream_create(stream))
    call ok(td_stream_synchronize(stream))
    call td_stream_destroy(stream)
    call ok(td_pool_trim())
    call ok(td_pool_query(taken, held))
    call expect(taken == 0 .and. held >= 0, "an unused pool")
  end subroutine devices

  subroutine grids()
    real(wp) :: heights(2, -1:nz - 1), mass
    real(c_float) :: rounded(0:nz)
    type(td_grid) :: other

    heights = reshape(numbers(size(heights)), shape(heights))
    rounded = real(heights(2, :), c_float)
    call ok(td_grid_create(other, td_grid_spec(nx, ny, nz, memory=TD_HOST), z_f=heights(2, :)))
    call ok(total(other, q=q * 0 + 1, mass=mass))
    call expect(same(mass, nx * ny * (heights(2, nz - 1) - heights(2, -1))), "heights from a section")
    call td_grid_destroy(other)
    call ok(td_grid_create(other, td_grid_spec(nx, ny, nz, memory=TD_HOST), z_f=rounded))
    call ok(total(other, q=q * 0 + 1, mass=mass))
    call expect(same(mass, nx * ny * (heights(2, nz - 1) - heights(2, -1))), "heights in single precision")
    call td_grid_destroy(other)

    call refused(td_grid_create(other, td_grid_spec(nx, ny, nz), rounded(1:)), TD_ERROR_ARGUMENT, &
        "z_f has 4 heights")
    call refused(td_grid_create(other, td_grid_spec(nx, ny, nz, layout="xyzt")), TD_ERROR_ARGUMENT, """xyzt""")
    call refused(td_grid_create(other, td_grid_spec(nx, -1, nz)), TD_ERROR_ARGUMENT, "ny is -1")
  end subroutine grids

  subroutine fields()
    real(wp), target :: turned(nz, nx, ny)
    character(8) :: padded
    type(td_field) :: view, owned, pooled

    padded = "ccc"
    call ok(td_field_view(view, grid, padded, TD_F64, TD_HOST, c_loc(q)))
    call ok(td_field_create(owned, grid, "ccc", TD_F64, TD_HOST))
    call ok(td_pool_take(pooled, grid, "ccc", TD_F64, TD_HOST))
    call ok(td_field_copy(owned, view))
    call ok(td_field_copy(to=pooled, from=owned))
    call ok(td_field_copy(td_field(turned, "zxy"), pooled))
    call expect(all(same(turned, reshape(q, shape(turned), order=[2, 3, 1]))), "copies between layouts")
    call td_field_destroy(owned)
    call td_pool_return(pooled)
    call expect(.not. (c_associated(owned%data) .or. c_associated(pooled%data)), "released fields are cleared")
  end subroutine fields

  subroutine one_part()
    real(wp), target :: whole(nx, ny, nz), again(nx, ny, nz)
    type(td_part) :: part

    call ok(td_grid_part(grid, part))
    call expect(part%rank == 0 .and. part%size == 1 .and. all(part%first == 1 .and. part%last == shape(q)), "one part")
    call expect(td_grid_agree(grid, TD_ERROR_SHAPE) == TD_ERROR_SHAPE, "one rank agrees with itself")
    call ok(td_field_gather(td_field(whole, "xyz"), td_field(q, "xyz"), grid, "ccc"))
    call ok(td_field_scatter(td_field(again, "xyz"), td_field(whole, "xyz"), grid, "ccc"))
    call expect(all(same(whole, q) .and. same(again, q)), "gathering and scattering")
  end subroutine one_part

  subroutine graphs_and_timers()
    real(wp), target :: state(nx, ny, nz), w(nx, ny, nz + 1), s(nx, ny), p(nz)
    type(td_graph) :: graph
    type(td_timer), allocatable :: timers(:)
    character(:), allocatable :: summary

    state = 0
    w = reshape(numbers(size(w)), shape(w))
    s = 0
    p = 0
    call ok(td_graph_create(graph))
    call ok(td_graph_begin(graph))
    call ok(column(grid, q=state, w=w, s=s, p=p, dt=1.0_wp))
    call ok(td_graph_end(graph))
    call ok(td_graph_set_scalar(graph, "dt", 2.0_wp))
    call ok(td_graph_launch(graph))
    call ok(td_graph_set_scalar(graph, "dt", 5.0_c_float))
    call ok(td_graph_launch(graph))
    call expect(all(same(state, 7 * (w(:, :, 2:) - w(:, :, :nz)))), "a graph runs with the scalars that were set")

    call ok(td_graph_begin(graph))
    call refused(column(grid, q=w, w=w, s=s, p=p, dt=1.0_wp), TD_ERROR_SHAPE, "'q' has the shape")
    call expect(td_graph_end(graph) /= TD_OK, "a refused call fails the record")
    call td_graph_destroy(graph)

    call td_timers_start()
    call ok(column(grid, q=state, w=w, s=s, p=p, dt=1.0_wp))
    call ok(column(grid, q=state, w=w, s=s, p=p, dt=1.0_wp))
    call td_timers_stop()
    call ok(td_timers_read(timers))
    call expect(size(timers) == 1, "one kernel was timed")
    call expect(timers(1)%kernel == "column" .and. timers(1)%calls == 2 .and. timers(1)%bytes > 0, "its timer")
    call ok(td_timers_summary(summary))
    call expect(index(summary, "column") > 0, "the summary")
  end subroutine graphs_and_timers

end program runtime
