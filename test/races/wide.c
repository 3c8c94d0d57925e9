/* Atomics of 16 bytes link and work under oshcc --races, and order what they guard. */
#include <shmem.h>
#include <stdbool.h>

__extension__ typedef unsigned __int128 wide_t;

static wide_t word;
static long data;

int main(void)
{
    const wide_t high = (wide_t)1 << 64;
    bool right = true;
    shmem_init();
    wide_t *const shared = shmem_ptr(&word, 0);
    if (shmem_my_pe() == 1) {
        shmem_long_p(&data, 42, 0);
        shmem_quiet();
        __atomic_store_n(shared, high - 1, __ATOMIC_RELEASE);
    } else {
        while (!__atomic_load_n(shared, __ATOMIC_ACQUIRE))
            continue;
        wide_t seen = 0;
        right = data == 42 && __atomic_fetch_add(shared, 1, __ATOMIC_RELAXED) == high - 1 &&
                !__atomic_compare_exchange_n(shared, &seen, 1, false, __ATOMIC_RELAXED,
                                             __ATOMIC_RELAXED) &&
                seen == high &&
                __atomic_compare_exchange_n(shared, &seen, 3 * high, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED) &&
                __atomic_exchange_n(shared, 0, __ATOMIC_RELAXED) == 3 * high;
    }
    shmem_finalize();
    return !right;
}
