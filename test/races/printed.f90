! With an argument, PE 1 prints what PE 0 may still be putting. Only `spared` is safe.
program printed
  implicit none
  include 'shmem.fh'
  integer(8), save :: scalar(2), table(4, 3), spared(4, 3), source(2)
  call shmem_init()
  if (shmem_my_pe() == 0) then
    call shmem_put8(scalar, source, 2, 1)
    call shmem_put8(table(3, 3), source, 1, 1)
    call shmem_put8(spared(2, 3), source, 1, 1)
  end if
  if (command_argument_count() == 0) call shmem_barrier_all()
  if (shmem_my_pe() == 1) then
    print *, scalar(2)
    print *, table(1:3:2, :)
    print *, spared(1:3:2, :)
  end if
  call shmem_finalize()
end program
