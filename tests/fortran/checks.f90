! The assertions of the Fortran tests.
module checks
  use, intrinsic :: iso_c_binding, only: c_double
  use tendril, only: TD_OK, td_last_error, td_status_name
  implicit none

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (holds) return
    print "(2a)", "failed: ", what
    error stop 1
  end subroutine expect

  subroutine ok(status)
    integer, intent(in) :: status

    call expect(status == TD_OK, td_last_error())
  end subroutine ok

  subroutine refused(status, wanted, words)
    integer, intent(in) :: status, wanted
    character(*), intent(in) :: words

    call expect(status == wanted, words // ": the status is " // td_status_name(status) // "; " // td_last_error())
    call expect(index(td_last_error(), words) > 0, words // ": the message is " // td_last_error())
  end subroutine refused

  ! The tests compute with whole numbers, so their results are exact.
  elemental logical function same(a, b)
    real(c_double), intent(in) :: a, b

    same = abs(a - b) <= 0
  end function same

  ! Different whole numbers, for reshape.
  function numbers(count)
    integer, intent(in) :: count
    real(c_double) :: numbers(count)
    integer :: n

    numbers = [(mod(n * n, 1009), n = 1, count)]
  end function numbers

end module checks
