! Times tiles.lua beside loops in the manner of WRF. One thread of the host's parallel loop calls each, tile by tile and
! tracer by tracer, on arrays with a halo of 3. Usage: tiles ROWS_OF_A_TILE. Prints JSON.
program tiles
  use tendril
  use tiles_kernels
  implicit none
  integer, parameter :: tracers = 6, repeats = 61, ims = -2, jms = -2
  integer, volatile :: sizes(3) = [128, 96, 50] ! a model learns its sizes as it starts
  integer :: nx, ny, nz, ime, jme
  real, parameter :: tolerance = 1e-5
  real :: khdif = 50, prandtl = 0.7, kmin = 0.1, rdx = 1e-3, rdy = 1e-3
  real, allocatable, target :: moist(:, :, :, :), tend(:, :, :, :, :) ! the last is of the loops, and of the kernel
  real, allocatable, target, dimension(:, :, :) :: rho, xkv, z_w
  real, allocatable, target, dimension(:, :) :: qfx, msft, land
  integer, allocatable :: landmask(:, :)
  real(8) :: best(2) = huge(1d0), start, finish
  character(16) :: argument
  integer :: rows, jts, k, turn, who, status

  call get_command_argument(1, argument)
  read (argument, *, iostat=status) rows
  if (status /= 0) rows = 0
  if (rows < 1) error stop "usage: tiles ROWS_OF_A_TILE"
  nx = sizes(1)
  ny = sizes(2)
  nz = sizes(3)
  ime = nx + 4
  jme = ny + 4
  allocate (moist(ims:ime, nz + 1, jms:jme, tracers), tend(ims:ime, nz + 1, jms:jme, tracers, 2))
  allocate (rho(ims:ime, nz + 1, jms:jme), qfx(ims:ime, jms:jme), landmask(ims:ime, jms:jme))
  allocate (xkv, z_w, mold=rho)
  allocate (msft, land, mold=qfx)
  call random_number(moist)
  call random_number(rho)
  call random_number(xkv)
  call random_number(z_w)
  call random_number(qfx)
  call random_number(msft)
  rho = rho + 1
  xkv = 100 * xkv
  landmask = nint(msft)
  land = real(landmask)
  msft = msft + 1
  do k = 1, nz + 1
    z_w(:, k, :) = 20 * z_w(:, k, :) + 50 * k + k * k
  end do
  tend = 0

  do turn = 0, 2 * repeats - 1
    who = mod(turn, 2) + 1
    call cpu_time(start)
    !$omp parallel do num_threads(1)
    do jts = 1, ny, rows
      if (who == 1) then
        call loops(tend(:, :, :, :, who), moist, rho, xkv, z_w, qfx, landmask, msft, 1, nx, jts, min(jts + rows - 1, ny))
      else
        call kernels(jts, min(jts + rows - 1, ny))
      end if
    end do
    call cpu_time(finish)
    best(who) = min(best(who), finish - start)
  end do
  if (.not. all(abs(tend(:, :, :, :, 1) - tend(:, :, :, :, 2)) < tolerance * maxval(abs(tend)))) &
      error stop "the kernel and the loops disagree"
  print '(a, f12.4, a, f12.4, a)', '{"loops_ms":', 1d3 * best(1), ', "ms":', 1d3 * best(2), '}'

contains

  subroutine check(status)
    integer, intent(in) :: status

    if (status /= TD_OK) error stop td_last_error()
  end subroutine check

  type(td_field) function volume(array, levels, jts, jte)
    real, intent(in), target :: array(:, :, :)
    integer, intent(in) :: levels, jts, jte

    volume = td_field(array, "xzy", lower=[ims, 1, jms], first=[1, 1, jts], last=[nx, levels, jte])
  end function volume

  type(td_field) function surface(array, jts, jte)
    real, intent(in), target :: array(:, :)
    integer, intent(in) :: jts, jte

    surface = td_field(array, "xy", lower=[ims, jms], first=[1, jts], last=[nx, jte])
  end function surface

  subroutine kernels(jts, jte)
    integer, intent(in) :: jts, jte
    type(td_grid) :: grid
    integer :: n

    call check(td_grid_create(grid, td_grid_spec(nx=nx, ny=jte - jts + 1, nz=nz, x=TD_HALO, y=TD_HALO, halo=[1, 1, 0], &
        dx=1 / rdx, dy=1 / rdy, memory=TD_HOST)))
    do n = 1, tracers
      call check(wrf_mix(grid, khdif=khdif, kmin=kmin, prandtl=prandtl, landmask=surface(land, jts, jte), &
          msft=surface(msft, jts, jte), qfx=surface(qfx, jts, jte), q=volume(moist(:, :, :, n), nz, jts, jte), &
          rho=volume(rho, nz, jts, jte), xkv=volume(xkv, nz + 1, jts, jte), z_f=volume(z_w, nz + 1, jts, jte), &
          tend=volume(tend(:, :, :, n, 2), nz, jts, jte)))
    end do
    call td_grid_destroy(grid)
  end subroutine kernels

  subroutine loops(tend, moist, rho, xkv, z_w, qfx, landmask, msft, its, ite, jts, jte)
    real, intent(inout) :: tend(ims:ime, nz + 1, jms:jme, tracers)
    real, intent(in) :: moist(ims:ime, nz + 1, jms:jme, tracers)
    real, dimension(ims:ime, nz + 1, jms:jme), intent(in) :: rho, xkv, z_w
    real, dimension(ims:ime, jms:jme), intent(in) :: qfx, msft
    integer, intent(in) :: landmask(ims:ime, jms:jme), its, ite, jts, jte
    real :: flux(its:ite, nz + 1)
    integer :: i, j, k, n

    do n = 1, tracers
      do j = jts, jte
        do k = 2, nz
          do i = its, ite
            flux(i, k) = -0.5 * (rho(i, k, j) + rho(i, k - 1, j)) * max(xkv(i, k, j) / prandtl, kmin) &
                * (moist(i, k, j, n) - moist(i, k - 1, j, n)) / (0.5 * (z_w(i, k + 1, j) - z_w(i, k - 1, j)))
          end do
        end do
        flux(:, 1) = merge(qfx(its:ite, j), 0.0, landmask(its:ite, j) == 1)
        flux(:, nz + 1) = 0
        do k = 1, nz
          do i = its, ite
            tend(i, k, j, n) = tend(i, k, j, n) &
                - (flux(i, k + 1) - flux(i, k)) / (z_w(i, k + 1, j) - z_w(i, k, j)) / rho(i, k, j) &
                + khdif * msft(i, j)**2 &
                * (rdx**2 * (moist(i + 1, k, j, n) - 2 * moist(i, k, j, n) + moist(i - 1, k, j, n)) &
                + rdy**2 * (moist(i, k, j + 1, n) - 2 * moist(i, k, j, n) + moist(i, k, j - 1, n)))
          end do
        end do
      end do
    end do
  end subroutine loops
end program tiles
