! Prints what the kernel makes of 3.
program host
  use, intrinsic :: iso_fortran_env, only: REAL_KIND
  use tendril
  use scale_kernels
  implicit none
  type(td_grid) :: grid
  real(REAL_KIND) :: q(1, 1, 1) = 3, scaled(1, 1, 1) = 0
  integer :: status

  status = td_grid_create(grid, td_grid_spec(nx=1, ny=1, nz=1, memory=TD_HOST))
  if (status == TD_OK) status = multiply(grid, q=q, scaled=scaled)
  if (status /= TD_OK) print "(a)", td_last_error()
  call td_grid_destroy(grid)
  print "(i0)", nint(scaled)
end program host
