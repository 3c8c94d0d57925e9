/* What existing programs do around the header. Valid as C89 and as C++, and only compiled. */

/* The specification's parameter names, and other words that programs define. */
#define SHMEM 1
#define dest )
#define source )
#define nelems )
#define pe )
#define npes )
#define value )
#define cond )
#define fetch )
#define ctx )
#define team )
#define size )
#define count )
#define status )
#define signal )
#define cmp )
#define name )
#define type )
#define start )
#define stride )
#define pSync )
#define pWrk )
#define PE_size )
#define noreturn )
#define deprecated )
#define TYPE )
#define T )
#define N )

#ifdef __cplusplus
extern "C" {
#endif
#include <mpp/pshmem.h>
#include <mpp/pshmemx.h>
#include <mpp/shmem.h>
#include <mpp/shmemx.h>
#ifdef __cplusplus
}
#endif
#include <pshmem.h>
#include <pshmemx.h>
#include <shmem.h>
#include <shmemx.h>

#if SHMEM_MAJOR_VERSION != 1 || SHMEM_MINOR_VERSION != 6 || _SHMEM_MINOR_VERSION != 6
#error "the version is wrong"
#endif
#if defined(OSHMEM_MAJOR_VERSION) || defined(complex) || defined(bool)
#error "the header takes a name that is not its own"
#endif
#if SHMEM_SYNC_VALUE != 0 || _SHMEM_BCAST_SYNC_SIZE != SHMEM_SYNC_SIZE ||                          \
    _SHMEM_BARRIER_SYNC_SIZE != SHMEM_SYNC_SIZE || _SHMEM_COLLECT_SYNC_SIZE != SHMEM_SYNC_SIZE ||  \
    _SHMEM_REDUCE_SYNC_SIZE != SHMEM_SYNC_SIZE || SHMEM_ALLTOALL_SYNC_SIZE != SHMEM_SYNC_SIZE ||   \
    SHMEM_ALLTOALLS_SYNC_SIZE != SHMEM_SYNC_SIZE || _SHMEM_REDUCE_MIN_WRKDATA_SIZE < 1
#error "a zeroed pSync of any size must suit every collective"
#endif
#if !(SHMEM_THREAD_SINGLE < SHMEM_THREAD_FUNNELED &&                                               \
      SHMEM_THREAD_FUNNELED < SHMEM_THREAD_SERIALIZED &&                                           \
      SHMEM_THREAD_SERIALIZED < SHMEM_THREAD_MULTIPLE)
#error "thread levels must rise"
#endif
#if (SHMEM_CTX_PRIVATE & SHMEM_CTX_SERIALIZED) || (SHMEM_CTX_PRIVATE & SHMEM_CTX_NOSTORE) ||       \
    (SHMEM_CTX_SERIALIZED & SHMEM_CTX_NOSTORE) ||                                                  \
    (SHMEM_MALLOC_ATOMICS_REMOTE & SHMEM_MALLOC_SIGNAL_REMOTE)
#error "options must not overlap"
#endif

shmem_ctx_t contexts[] = {SHMEM_CTX_DEFAULT, SHMEM_CTX_INVALID};
shmem_team_t teams[] = {SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED, SHMEM_TEAM_INVALID};
char vendor[_SHMEM_MAX_NAME_LEN] = "built with " _SHMEM_VENDOR_STRING;
long I[SHMEM_SYNC_SIZE];

/* These are generic names too. */
void (*wait_until)(long *, int, long) = shmem_wait_until;
long (*swap)(long *, long, int) = shmem_swap;
void (*active_set_sync)(int, int, int, long *) = shmem_sync;

/* The names of inline routines are still functions. */
void (*put_one)(long *, long, int) = shmem_long_p;
void (*any_routine)(void) = (void (*)(void))shmem_quiet;
__typeof__(shmem_int_g) *get_one = &shmem_int_g;
#ifdef __cplusplus
template <class Routine> long fetch_with(Routine routine)
{
    return routine(I, 0);
}
decltype(&shmem_long_g) get_long = shmem_long_g;
auto increment = shmem_long_atomic_inc;
long fetched = fetch_with(shmem_long_atomic_fetch) + fetch_with(&shmem_long_g);
void *as_data = reinterpret_cast<void *>(shmem_double_p);
#endif

/* Wrappers, as the specification would write them. */
void shmem_long_put(long *to, const long *from, size_t length, int target)
{
    pshmem_long_put(to, from, length, target);
}

long shmem_long_g(const long *from, int target)
{
    shmem_int_atomic_inc((int *)I, target);
    shmem_quiet();
    return pshmem_long_g(from, target);
}

void shmem_sync(int first, int log_stride, int members, long *work)
{
    pshmem_sync(first, log_stride, members, work);
}

int never_returns(void)
{
    shmem_wait_until(I, _SHMEM_CMP_EQ, shmem_swap(I, 1, 0));
    shmem_global_exit(1);
}
