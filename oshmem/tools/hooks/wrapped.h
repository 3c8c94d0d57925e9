/* The routines that oshcc --races has the linker send to this folder's TSR_WRAP definitions. */
#ifndef OSHMEM_TOOLS_HOOKS_WRAPPED_H
#define OSHMEM_TOOLS_HOOKS_WRAPPED_H

#define TSR_WRAP_OPTION                                                                            \
    "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=memcmp,--wrap=pthread_create"           \
    ",--wrap=pthread_join,--wrap=pthread_tryjoin_np,--wrap=pthread_timedjoin_np"                   \
    ",--wrap=pthread_once,--wrap=pthread_barrier_wait,--wrap=pthread_mutex_lock"                   \
    ",--wrap=pthread_mutex_trylock,--wrap=pthread_mutex_timedlock,--wrap=pthread_mutex_unlock"     \
    ",--wrap=pthread_spin_lock,--wrap=pthread_spin_trylock,--wrap=pthread_spin_unlock"             \
    ",--wrap=pthread_rwlock_rdlock,--wrap=pthread_rwlock_wrlock,--wrap=pthread_rwlock_tryrdlock"   \
    ",--wrap=pthread_rwlock_trywrlock,--wrap=pthread_rwlock_timedrdlock"                           \
    ",--wrap=pthread_rwlock_timedwrlock,--wrap=pthread_rwlock_unlock,--wrap=pthread_cond_wait"     \
    ",--wrap=pthread_cond_timedwait,--wrap=pthread_cond_signal,--wrap=pthread_cond_broadcast"      \
    ",--wrap=sem_post,--wrap=sem_wait,--wrap=sem_trywait,--wrap=sem_timedwait"                     \
    ",--wrap=GOMP_parallel,--wrap=GOMP_parallel_sections,--wrap=GOMP_parallel_loop_dynamic"        \
    ",--wrap=GOMP_parallel_loop_guided,--wrap=GOMP_parallel_loop_runtime"                          \
    ",--wrap=GOMP_parallel_loop_nonmonotonic_dynamic"                                              \
    ",--wrap=GOMP_parallel_loop_nonmonotonic_guided"                                               \
    ",--wrap=GOMP_parallel_loop_nonmonotonic_runtime"                                              \
    ",--wrap=GOMP_parallel_loop_maybe_nonmonotonic_runtime,--wrap=GOMP_barrier"                    \
    ",--wrap=GOMP_loop_end,--wrap=GOMP_sections_end,--wrap=GOMP_barrier_cancel"                    \
    ",--wrap=GOMP_loop_end_cancel,--wrap=GOMP_sections_end_cancel,--wrap=GOMP_single_copy_start"   \
    ",--wrap=GOMP_single_copy_end,--wrap=GOMP_critical_start,--wrap=GOMP_critical_end"             \
    ",--wrap=GOMP_critical_name_start,--wrap=GOMP_critical_name_end,--wrap=GOMP_atomic_start"      \
    ",--wrap=GOMP_atomic_end,--wrap=GOMP_ordered_start,--wrap=GOMP_ordered_end,--wrap=GOMP_task"   \
    ",--wrap=GOMP_taskwait,--wrap=GOMP_taskwait_depend,--wrap=GOMP_taskgroup_end"                  \
    ",--wrap=GOMP_taskloop,--wrap=GOMP_taskloop_ull,--wrap=GOMP_doacross_post"                     \
    ",--wrap=GOMP_doacross_ull_post,--wrap=GOMP_parallel_reductions,--wrap=GOMP_teams_reg"         \
    ",--wrap=GOMP_target_ext,--wrap=omp_set_lock,--wrap=omp_unset_lock,--wrap=omp_test_lock"       \
    ",--wrap=omp_set_nest_lock,--wrap=omp_unset_nest_lock,--wrap=omp_test_nest_lock"               \
    ",--wrap=GOMP_sections_start,--wrap=GOMP_sections_next,--wrap=GOMP_single_start"               \
    ",--wrap=pthread_cond_clockwait,--wrap=pthread_mutex_clocklock,--wrap=sem_clockwait"           \
    ",--wrap=pthread_clockjoin_np,--wrap=pthread_rwlock_clockrdlock"                               \
    ",--wrap=pthread_rwlock_clockwrlock,--wrap=mtx_lock,--wrap=mtx_trylock,--wrap=mtx_timedlock"   \
    ",--wrap=mtx_unlock,--wrap=cnd_wait,--wrap=cnd_timedwait,--wrap=cnd_signal"                    \
    ",--wrap=cnd_broadcast,--wrap=call_once,--wrap=pipe,--wrap=pipe2,--wrap=eventfd"               \
    ",--wrap=socketpair,--wrap=strlen,--wrap=strcpy,--wrap=strncpy,--wrap=strcmp,--wrap=strncmp"   \
    ",--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort"              \
    ",--wrap=_gfortran_transfer_integer_write,--wrap=_gfortran_transfer_logical_write"             \
    ",--wrap=_gfortran_transfer_real_write,--wrap=_gfortran_transfer_complex_write"                \
    ",--wrap=_gfortran_transfer_character_write,--wrap=_gfortran_transfer_array_write"             \
    ",--wrap=_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE"

/* A static language library follows the hooks' archive in the link, too late to draw these from it.
 */
#define TSR_KEEP_OPTION "-Wl,-u,__wrap_pthread_create"
#define TSR_KEEP_CXX_OPTION "-Wl,-u,__wrap___cxa_guard_acquire"

#endif
