// One thread initialises a static variable with a get, one waits for it and one comes later.
#include <iostream>
#include <shmem.h>
#include <unistd.h>

// The linters read this file without OpenMP.
#pragma GCC diagnostic ignored "-Wunknown-pragmas"

static long remote = 7;
static long fetched;

static const long *fetch()
{
    usleep(20000);
    shmem_long_get(&fetched, &remote, 1, 0);
    return &fetched;
}

int main()
{
    int level;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level);
    long sum = 0;
#pragma omp parallel for num_threads(3) reduction(+ : sum)
    for (int i = 0; i < 3; i++) {
        usleep(i == 2 ? 60000 : 0);
        static const long *const value = fetch();
        sum += *value;
    }
    std::cout << sum << '\n';
    shmem_finalize();
    return sum != 21;
}
