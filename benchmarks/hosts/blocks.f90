! Times blocks.lua beside loops in the manner of the IFS. One thread of the host's parallel loop calls each, block by block.
! Usage: blocks COLUMNS_OF_A_BLOCK. Prints JSON.
program blocks
  use tendril
  use blocks_kernels
  implicit none
  integer, parameter :: nlev = 137, columns = 16000, repeats = 31
  real(8), parameter :: tolerance = 1d-12
  real(8) :: rg = 9.81d0, rkconv = 1d-4, rlcrit = 0.4d0, best(2) = huge(1d0), start, finish
  real(8), allocatable :: pq(:, :, :), paph(:, :, :), pkh(:, :, :), pqfl(:, :), land(:, :)
  real(8), allocatable :: tendency(:, :, :, :), flux(:, :, :, :) ! of the loops, and of the kernel
  logical, allocatable :: ldland(:, :)
  character(16) :: argument
  type(td_grid) :: grid
  integer :: nproma, nblocks, block, k, turn, who, status

  call get_command_argument(1, argument)
  read (argument, *, iostat=status) nproma
  if (status /= 0) nproma = 0
  if (nproma < 1 .or. nproma > columns) error stop "usage: blocks COLUMNS_OF_A_BLOCK"
  nblocks = columns / nproma
  allocate (pq(nproma, nlev, nblocks), paph(nproma, nlev + 1, nblocks), pkh(nproma, nlev + 1, nblocks))
  allocate (pqfl(nproma, nblocks), tendency(nproma, nlev, nblocks, 2), flux(nproma, nlev + 1, nblocks, 2))
  call random_number(pq)
  call random_number(pkh)
  call random_number(pqfl)
  call random_number(paph)
  do k = 1, nlev + 1
    paph(:, k, :) = 100 * paph(:, k, :) + 700 * k
  end do
  ldland = pqfl > 0.5d0
  land = merge(1d0, 0d0, ldland)
  tendency = 0
  flux = 0
  call check(td_grid_create(grid, td_grid_spec(nx=nproma, ny=1, nz=nlev, memory=TD_HOST), z_f=[(1d0 * k, k=0, nlev)]))

  do turn = 0, 2 * repeats - 1
    who = mod(turn, 2) + 1
    call cpu_time(start)
    !$omp parallel do num_threads(1)
    do block = 1, nblocks
      if (who == 1) then
        call loops(nproma, pq(:, :, block), paph(:, :, block), pkh(:, :, block), pqfl(:, block), ldland(:, block), &
            tendency(:, :, block, who), flux(:, :, block, who))
      else
        call check(vdf(grid, pq=pq(:, :, block), paph=paph(:, :, block), pkh=pkh(:, :, block), pqfl=pqfl(:, block), &
            ldland=land(:, block), rg=rg, rkconv=rkconv, rlcrit=rlcrit, ptenq=tendency(:, :, block, who), &
            pfplsl=flux(:, :, block, who)))
      end if
    end do
    call cpu_time(finish)
    best(who) = min(best(who), finish - start)
  end do
  call td_grid_destroy(grid)
  if (.not. (agree(tendency) .and. agree(flux))) error stop "the kernel and the loops disagree"
  print '(a, f12.4, a, f12.4, a)', '{"loops_ms":', 1d3 * best(1), ', "ms":', 1d3 * best(2), '}'

contains

  subroutine check(status)
    integer, intent(in) :: status

    if (status /= TD_OK) error stop td_last_error()
  end subroutine check

  logical function agree(both)
    real(8), intent(in) :: both(:, :, :, :)

    agree = all(abs(both(:, :, :, 1) - both(:, :, :, 2)) < tolerance * maxval(abs(both)))
  end function agree

  subroutine loops(klon, pq, paph, pkh, pqfl, ldland, ptenq, pfplsl)
    integer, intent(in) :: klon
    real(8), intent(in) :: pq(klon, nlev), paph(klon, nlev + 1), pkh(klon, nlev + 1), pqfl(klon)
    logical, intent(in) :: ldland(klon)
    real(8), intent(inout) :: ptenq(klon, nlev), pfplsl(klon, nlev + 1)
    real(8) :: zflux(klon, nlev + 1), zdp, zconv
    integer :: jl, jk

    do jk = 2, nlev
      do jl = 1, klon
        zflux(jl, jk) = pkh(jl, jk) * (pq(jl, jk) - pq(jl, jk - 1)) / (0.5d0 * (paph(jl, jk + 1) - paph(jl, jk - 1)))
      end do
    end do
    zflux(:, 1) = 0
    zflux(:, nlev + 1) = pqfl
    pfplsl(:, 1) = 0
    do jk = 1, nlev
      do jl = 1, klon
        zdp = paph(jl, jk + 1) - paph(jl, jk)
        zconv = rkconv * merge(1d0, 0.5d0, ldland(jl)) * max(pq(jl, jk) - rlcrit, 0d0)
        ptenq(jl, jk) = rg * (zflux(jl, jk + 1) - zflux(jl, jk)) / zdp - zconv
        pfplsl(jl, jk + 1) = pfplsl(jl, jk) + zconv * zdp / rg
      end do
    end do
  end subroutine loops
end program blocks
