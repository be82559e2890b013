! The recio calls through ISO_C_BINDING. Its argument is what follows the queue's name in an open string.
program recio
  use iso_c_binding
  implicit none
  interface
    integer(c_int) function iqr_recio_open(open_string, stream) bind(c)
      import
      character(kind=c_char) :: open_string(*)
      integer(c_int) :: stream
    end function
    integer(c_int) function iqr_recio_write(stream, record, length) bind(c)
      import
      integer(c_int), value :: stream
      character(kind=c_char) :: record(*)
      integer(c_size_t), value :: length
    end function
    integer(c_int) function iqr_recio_read(stream, buffer, size, length) bind(c)
      import
      integer(c_int), value :: stream
      character(kind=c_char) :: buffer(*)
      integer(c_size_t), value :: size
      integer(c_size_t) :: length
    end function
    integer(c_int) function iqr_recio_close(stream) bind(c)
      import
      integer(c_int), value :: stream
    end function
  end interface
  character(80) :: server, record
  integer(c_int) :: stream
  integer(c_size_t) :: length

  call get_command_argument(1, server)
  if (iqr_recio_open('enqueue(slabs, ' // server // ')' // c_null_char, stream) /= 0) error stop 'open'
  if (iqr_recio_write(stream, 'slab 17', 7_c_size_t) /= 0) error stop 'write'
  if (iqr_recio_close(stream) /= 0) error stop 'close'
  if (iqr_recio_open('dequeue(slabs, ' // server // ')' // c_null_char, stream) /= 0) error stop 'open'
  if (iqr_recio_read(stream, record, len(record, c_size_t), length) /= 0) error stop 'read'
  print '(a)', record(:length)
  if (iqr_recio_close(stream) /= 0) error stop 'close'
end program
