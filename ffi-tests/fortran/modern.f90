! Standard Fortran with the module: answers each message that a C program has left.
module notice
  use, intrinsic :: iso_c_binding
  implicit none
contains
  subroutine arrived(count) bind(c)
    integer(c_int), intent(inout) :: count
    count = count + 1
  end subroutine
end module

program modern
  use, intrinsic :: iso_c_binding
  use iqr
  use notice
  implicit none

  type, bind(c) :: letter
    type(hdrdef) :: header
    character(kind=c_char) :: body(80)
  end type

  type(hbkdef) :: hub
  type(mqddef) :: info
  type(letter), target :: letters(2)
  character(len=200) :: buffer
  integer(c_int), target, volatile :: arrivals = 0
  integer :: reading, writing, n

  call check(iqr_attach_h(hub, mqd_count=1) == QUE_SUCCESS)
  call check(iqr_connect_read(hub, 'mixed', EFN_C_ENF, reading) == QUE_SUCCESS)
  call check(iqr_connect_write(hub, 'mixed', writing) == QUE_SUCCESS)
  call check(iqr_message_info(hub, 'mixed', info, reading) == QUE_SUCCESS)
  call check(info%mqd_q%Lcnt == size(letters) .and. c_sizeof(letters(1)%header) == HDR_K_SIZ)
  do n = 1, size(letters)
    call check(iqr_read_qw(hub, 'mixed', iqr_descr(letters(n)), reading) == QUE_SUCCESS)
    call check(iqr_ack_read(hub, 'mixed', reading) == QUE_SUCCESS)
  end do

  call check(iqr_read_qn(hub, 'mixed', buffer, reading, c_funloc(arrived), c_loc(arrivals)) == QUE_NOMESS)
  do n = 1, size(letters)
    write (buffer, '(i0, " ", *(a))') letters(n)%header%hdr_w_qseq, letters(n)%body(:letters(n)%header%hdr_w_len)
    call check(iqr_write_q(hub, 'mixed', trim(buffer), writing) == QUE_SUCCESS)
  end do
  call check(iqr_read_qt(hub, 'mixed', buffer, reading, milliseconds=1000) == QUE_SUCCESS)
  call check(arrivals == 1)
  call check(iqr_disconnect_h(hub) == QUE_SUCCESS)

contains
  subroutine check(fact)
    logical, intent(in) :: fact
    if (fact) return
    if (iqr_get_detail(buffer) == QUE_SUCCESS) print *, trim(buffer)
    error stop
  end subroutine
end program
