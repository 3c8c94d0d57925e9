! Calls every routine of OpenSHMEM 1.4's Fortran interface, and checks what it did. Any size of job.
#define CHECK(condition) call expect(condition, __LINE__)
program routines
  implicit none
  include 'shmem.fh'
  integer, save :: psync(SHMEM_SYNC_SIZE) = SHMEM_SYNC_VALUE
  integer :: me, n, left, right, major, minor, i
  character(len=SHMEM_MAX_NAME_LEN) :: name
  integer :: my_pe, num_pes

  call shmem_init()
  me = shmem_my_pe(); n = shmem_n_pes()
  left = mod(me + n - 1, n); right = mod(me + 1, n)
  CHECK(my_pe() == me .and. num_pes() == n)
  name = repeat('x', len(name))
  call shmem_info_get_name(name)
  call shmem_info_get_version(major, minor)
  CHECK(name == SHMEM_VENDOR_STRING)
  CHECK(major == SHMEM_MAJOR_VERSION .and. minor == SHMEM_MINOR_VERSION)
  CHECK(shmem_pe_accessible(right) .and. .not. shmem_pe_accessible(n))
  CHECK(shmem_addr_accessible(psync, right))
  call transfers
  call atomics
  call collectives
  call reductions
  call locks
  call heap
  call shmem_udcflush; call shmem_set_cache_inv; call shmem_clear_cache_inv
  call shmem_udcflush_line(psync); call shmem_set_cache_line_inv(psync)
  call shmem_finalize()
  if (me == 0) print '(a)', 'verified'
contains
  subroutine expect(condition, line)
    logical :: condition
    integer :: line
    if (condition) return
    print '(a,i0,a,i0)', 'PE ', me, ' fails at line ', line
    call shmem_global_exit(1)
  end subroutine

  function bytes_of(pe)
    integer :: pe, k
    integer(1) :: bytes_of(128)
    bytes_of = [(int(1 + mod(k + 7 * pe, 120), 1), k = 1, 128)]
  end function

  ! Moves 3 elements, and checks that exactly their bytes arrive.
  subroutine moves(routine, width, gets, strided)
    external routine
    integer :: width, k
    logical :: gets, strided
    integer(1) :: dest(128), source(128), expected(128)
    common /buffers/ dest, source
    dest = 0; source = bytes_of(me)
    call shmem_barrier_all
    if (strided) call routine(dest, source, 2, 1, 3, merge(left, right, gets))
    if (.not. strided) call routine(dest, source, 3, merge(left, right, gets))
    call shmem_fence; call shmem_quiet
    call shmem_barrier(0, 0, n, psync)
    expected = 0; source = bytes_of(left)
    do k = 0, 2
      i = merge(2, 1, strided) * k * width
      expected(i + 1:i + width) = source(k * width + 1:(k + 1) * width)
    end do
    CHECK(all(dest == expected))
  end subroutine

  subroutine transfers
#define BOTH(put, get, width, strided) block; external put, get; \
    call moves(put, width, .false., strided); call moves(get, width, .true., strided); end block
#define PLAIN(put, get, width) BOTH(put, get, width, .false.)
#define STRIDED(put, get, width) BOTH(put, get, width, .true.)
#include "transfers.inc"
  end subroutine

  subroutine atomics
    integer(4), save :: i4(2), flag
    integer(8), save :: i8
    real(4), save :: r4
    real(8), save :: r8
    integer(8), parameter :: big = 2_8**40
    i4(2) = 77
    call shmem_int4_set(i4, 5, right); call shmem_int8_set(i8, big, right)
    call shmem_real4_set(r4, 1.5, right); call shmem_real8_set(r8, 2.5d0, right)
    call shmem_quiet
    call shmem_int4_add(i4, 2, right); call shmem_int8_add(i8, big, right)
    call shmem_int4_inc(i4, right); call shmem_int8_inc(i8, right)
    call shmem_quiet
    CHECK(shmem_int4_fadd(i4, -10, right) == 8)
    CHECK(shmem_int4_finc(i4, right) == -2)
    CHECK(shmem_int4_cswap(i4, -1, 20, right) == -1)
    CHECK(shmem_int4_swap(i4, 21, right) == 20)
    CHECK(shmem_swap(i4, 22, right) == 21)
    CHECK(shmem_int4_fetch(i4, right) == 22)
    CHECK(shmem_int8_fadd(i8, big, right) == 2 * big + 1)
    CHECK(shmem_int8_finc(i8, right) == 3 * big + 1)
    CHECK(shmem_int8_cswap(i8, 3 * big + 2, -big, right) == 3 * big + 2)
    CHECK(shmem_int8_swap(i8, 5 * big, right) == -big)
    CHECK(shmem_int8_fetch(i8, right) == 5 * big)
    CHECK(shmem_real4_swap(r4, 3.5, right) == 1.5)
    CHECK(shmem_real4_fetch(r4, right) == 3.5)
    CHECK(shmem_real8_swap(r8, 4.5d0, right) == 2.5d0)
    CHECK(shmem_real8_fetch(r8, right) == 4.5d0)
    call shmem_int4_set(flag, 1, right)
    call shmem_wait(flag, 0); call shmem_int4_wait(flag, 0); call shmem_int8_wait(i8, 0_8)
    call shmem_wait_until(i4, SHMEM_CMP_EQ, 22); call shmem_int4_wait_until(i4, SHMEM_CMP_LT, 23)
    call shmem_int8_wait_until(i8, SHMEM_CMP_EQ, 5 * big)
    CHECK(all(i4 == [22, 77]) .and. flag == 1)
  end subroutine

  ! Two elements a PE, of so many words each.
  subroutine gathers(routine, words, kind)
    external routine
    integer :: words, k, j, m
    character :: kind
    integer, save :: dest(512), source(512), expected(512)
    m = 2 * words
    dest = 0; expected = 0; source = [(1000 * me + k, k = 1, 512)]
    call shmem_barrier_all
    select case (kind)
    case ('b')
      call routine(dest, source, 2, n - 1, 0, 0, n, psync)
      if (me /= n - 1) expected(:m) = [(1000 * (n - 1) + k, k = 1, m)]
    case ('s')
      call routine(dest, source, 1, 1, 2, 0, 0, n, psync)
    case default
      call routine(dest, source, 2, 0, 0, n, psync)
    end select
    if (kind /= 'b') expected(:m * n) = [((1000 * j + k + merge(0, m * me, kind == 'c'), k = 1, m), j = 0, n - 1)]
    CHECK(all(dest == expected))
  end subroutine

  subroutine collectives
#define SIZES(four, eight, kind) block; external four, eight; \
    call gathers(four, 1, kind); call gathers(eight, 2, kind); end block
    SIZES(shmem_broadcast4, shmem_broadcast8, 'b')
    SIZES(shmem_broadcast32, shmem_broadcast64, 'b')
    SIZES(shmem_collect4, shmem_collect8, 'c')
    SIZES(shmem_collect32, shmem_collect64, 'c')
    SIZES(shmem_fcollect4, shmem_fcollect8, 'c')
    SIZES(shmem_fcollect32, shmem_fcollect64, 'c')
    SIZES(shmem_alltoall32, shmem_alltoall64, 'a')
    SIZES(shmem_alltoalls32, shmem_alltoalls64, 's')
  end subroutine

  ! Each PE's value is exact in the type, and has bits that the next smaller type lacks.
  subroutine reductions
#define REDUCE(routine, type, unit, fold) block; \
    type, save :: dest(2), source(2), work(SHMEM_REDUCE_MIN_WRKDATA_SIZE); type :: values(n); \
    values = [(i + 2, i = 1, n)]; values(1) = unit; source = values(me + 1); \
    call routine(dest, source, 2, 0, 0, n, work, psync); CHECK(all(dest == fold(values))); end block
#include "reductions.inc"
  end subroutine

  ! The lock is one INTEGER, at an odd place between two that must not change.
  subroutine locks
    integer :: before, lock, after, total, k, value
    common /shared/ before, lock, after, total
    before = -1; after = -1
    call shmem_barrier_all
    do k = 1, 40
      if (mod(k, 4) /= 0) then
        call shmem_set_lock(lock)
      else
        do while (shmem_test_lock(lock) /= 0); end do
      end if
      call shmem_integer_get(value, total, 1, 0)
      call shmem_integer_put(total, value + 1, 1, 0)
      call shmem_clear_lock(lock)
    end do
    call shmem_barrier_all
    CHECK(before == -1 .and. lock == 0 .and. after == -1 .and. (me /= 0 .or. total == 40 * n))
  end subroutine

  subroutine heap
    integer :: a(*), b(*), remote(*), code
    pointer (pa, a), (pb, b), (pr, remote)
    call shpalloc(pa, 0, code, 0); CHECK(code == -1)
    call shpalloc(pa, 2**30, code, 0); CHECK(code == -2)
    call shpalloc(pa, 100, code, 1); CHECK(code == 0)
    call shpalloc(pb, 100, code, 1); CHECK(code == 0)
    a(:100) = me
    call shpclmove(pa, 2**30, code, 0); CHECK(code == -2)
    pr = pa
    call shpclmove(pa, 100000, code, 1); CHECK(code == merge(0, 1, pr == pa) .and. all(a(:100) == me))
    call shmem_integer_put(a(100000), me, 1, right)
    call shmem_barrier_all
    CHECK(a(100000) == left)
    pr = shmem_ptr(a, me); CHECK(remote(100000) == left)
    pr = loc(psync); call shpdeallc(pr, code, 0); CHECK(code == -3)
    pr = pa + 4096; call shpdeallc(pr, code, 0); CHECK(code == -5)
    call shpdeallc(pa, code, 1); CHECK(code == 0)
    call shpdeallc(pa, code, 0); CHECK(code == -4)
    call shpclmove(pa, 5, code, 0); CHECK(code == -4)
    call shpdeallc(pb, code, 1); CHECK(code == 0)
  end subroutine
end program
