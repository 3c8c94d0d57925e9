/* Every PE adds to random words of a table that is spread over all of them, with one atomic each.
 */
#include "workload.h"

enum {
    WORDS = 1 << 18 /* of each PE */
};

/* Odd, so that no change to one word leaves the weighted sum as it was. */
static unsigned long weight(place_t place)
{
    return mix((uint64_t)number_of(place)) | 1;
}

int main(int argc, char **argv)
{
    const int updates = start(argc, argv, "updates", 1000000);
    unsigned long *const table = allocate(WORDS, sizeof *table);
    for (int i = 0; i < WORDS; i++)
        table[i] = 0;
    const long first = (long)me * updates;

    const double begin = common_time();
    for (long i = first; i < first + updates; i++) {
        const place_t word = random_place(i, WORDS);
        shmem_ulong_atomic_add(&table[word.index], (unsigned long)i + 1, word.pe);
    }
    const double time = common_time() - begin;

    /* What was sent and what has arrived have the same weighted sum. */
    unsigned long balance = 0;
    for (long i = first; i < first + updates; i++)
        balance += ((unsigned long)i + 1) * weight(random_place(i, WORDS));
    for (int i = 0; i < WORDS; i++)
        balance -= table[i] * weight((place_t){me, i});
    return finish("updates", (unsigned long)updates * (unsigned long)npes, time,
                  sum_of(balance) != 0);
}
