/* result[i] = table[index[i]], where the table is spread over all PEs: one get for each element. */
#include "workload.h"

enum {
    WORDS = 1 << 18 /* of each PE */
};

int main(int argc, char **argv)
{
    const int count = start(argc, argv, "gets", 1000000);
    long *const table = allocate(WORDS, sizeof *table);
    place_t *const index = allocate(count, sizeof *index);
    long *const result = allocate(count, sizeof *result);
    for (int i = 0; i < WORDS; i++)
        table[i] = number_of((place_t){me, i});
    for (int i = 0; i < count; i++) {
        index[i] = random_place((long)me * count + i, WORDS);
        result[i] = -1;
    }

    const double begin = common_time();
    for (int i = 0; i < count; i++)
        result[i] = shmem_long_g(&table[index[i].index], index[i].pe);
    const double time = common_time() - begin;

    int wrong = 0;
    for (int i = 0; i < count; i++)
        wrong |= result[i] != number_of(index[i]);
    return finish("gets", (unsigned long)count * (unsigned long)npes, time, wrong);
}
