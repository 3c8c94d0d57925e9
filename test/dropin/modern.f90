! The module: teams, contexts, signals, generic names and optional arguments.
program modern
  use shmem
  implicit none
  integer(shmem_team_t) :: team
  integer(shmem_ctx_t) :: ctx
  integer(c_long), save :: counter
  integer(c_int64_t), save :: signal
  integer(c_int), save :: flags(2), mine, total
  real(c_double), pointer :: grid(:, :)
  type(c_ptr) :: block
  integer(c_int) :: me, n, provided

  if (shmem_init_thread(SHMEM_THREAD_SINGLE, provided) /= 0) error stop 1
  me = shmem_my_pe(); n = shmem_n_pes()
  if (shmem_team_split_strided(SHMEM_TEAM_WORLD, n - 1, -1, n, config_mask=0_c_long, new_team=team) /= 0) error stop 2
  if (team == SHMEM_TEAM_INVALID .or. shmem_team_my_pe(team) /= n - 1 - me) error stop 3
  if (shmem_team_create_ctx(team, SHMEM_CTX_PRIVATE, ctx) /= 0) error stop 4
  call shmem_atomic_add(ctx, counter, 2_c_long**40, 0)
  call shmem_ctx_destroy(ctx)
  call shmem_barrier_all()
  if (shmem_g(counter, n - 1) /= n * 2_c_long**40) error stop 5

  block = shmem_calloc(6_c_size_t, c_sizeof(1d0))
  call c_f_pointer(block, grid, [2, 3])
  call shmem_double_put_signal(grid(1, 2), [1d0, 2d0], 2_c_size_t, signal, 9_c_int64_t, SHMEM_SIGNAL_SET, mod(me + 1, n))
  if (shmem_signal_wait_until(signal, SHMEM_CMP_NE, 0_c_int64_t) /= 9) error stop 6
  if (any(reshape(grid, [6]) /= [0, 0, 1, 2, 0, 0])) error stop 7
  call shmem_p(flags(2), 1, mod(me + 1, n))
  if (shmem_int_wait_until_any(flags, 2_c_size_t, cmp=SHMEM_CMP_EQ, cmp_value=1) /= 1) error stop 8
  mine = me + 1
  if (shmem_int_sum_reduce(team, total, mine, 1_c_size_t) /= 0) error stop 9
  if (total /= n * (n + 1) / 2) error stop 10
  call shmem_free(block)
  call shmem_team_destroy(team)
  call shmem_finalize()
  if (me == 0) print '(a)', 'verified'
end program
