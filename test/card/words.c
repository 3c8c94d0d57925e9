/* Operations on one word, repeated until they take the shortcut to the device. With an argument,
 * PE 0 then makes that mistake. */
#include "../api/cases.h"

#include <stdint.h>

enum {
    CHUNK = 256 << 10, /* of registration, at the start of the heap */
    BYTES = 3 * CHUNK,
    REPEATS = 24
};

static unsigned char pattern(size_t offset, int pe, int round)
{
    return (unsigned char)(offset * 7 + (size_t)pe * 31 + (size_t)round + 1);
}

static void warm_up(void *word)
{
    for (int i = 0; i < REPEATS; i++)
        shmem_putmem(word, &(uint64_t){0}, sizeof(uint64_t), right);
}

/* With no quiet, and before anything else has used the engine's operations. */
static void stream_of_atomics(void)
{
    enum {
        COUNT = 600
    };
    static long count;
    for (int i = 0; i < COUNT; i++)
        shmem_long_atomic_inc(&count, right);
    shmem_barrier_all();
    CHECK_EQ(count, COUNT);
}

/* Around both ends of a chunk, whichever multiple of 64 KiB from a 64 KiB boundary they are. */
static void words_across_chunks(char *block, size_t width, int round)
{
    enum {
        STEP = 64 << 10,
        SPAN = 32,
        EDGES = BYTES / STEP - 1
    };
    unsigned char got[EDGES][SPAN] = {{0}};
    const size_t skew = (size_t)round % width;
    warm_up(block + SPAN);
    for (size_t edge = 0; edge < EDGES; edge++)
        for (size_t i = 0; i < SPAN; i += width) {
            const size_t offset = (edge + 1) * STEP - SPAN / 2 + skew + i;
            unsigned char word[8];
            for (size_t byte = 0; byte < width; byte++)
                word[byte] = pattern(offset + byte, me, round);
            if (width == 4)
                shmem_put32(block + offset, word, 1, right);
            else
                shmem_putmem(block + offset, word, width, right);
        }
    shmem_barrier_all();
    warm_up(block + SPAN);
    for (size_t edge = 0; edge < EDGES; edge++)
        for (size_t i = 0; i < SPAN; i += width) {
            const char *const source = block + (edge + 1) * STEP - SPAN / 2 + skew + i;
            if (round % 4 == 3)
                shmem_getmem(&got[edge][i], source, width, right);
            else if (width == 4)
                shmem_get32_nbi(&got[edge][i], source, 1, right);
            else
                shmem_getmem_nbi(&got[edge][i], source, width, right);
        }
    shmem_quiet();
    for (size_t edge = 0; edge < EDGES; edge++)
        for (size_t i = 0; i < SPAN; i++) {
            const size_t offset = (edge + 1) * STEP - SPAN / 2 + skew + i;
            CHECK_EQ(got[edge][i], pattern(offset, me, round));
            CHECK_EQ((unsigned char)block[offset], pattern(offset, left, round));
        }
    shmem_barrier_all();
}

/* Quiet alone completes gets, with no put to make it flush. */
static void gets_alone(long *words)
{
    enum {
        COUNT = 32
    };
    for (long round = 0; round < 20; round++) {
        long got[COUNT] = {0};
        for (long i = 0; i < COUNT; i++)
            words[i] = round * COUNT + i + 1;
        shmem_barrier_all();
        for (long i = 0; i < COUNT; i++)
            shmem_long_get_nbi(&got[i], &words[i], 1, right);
        shmem_quiet();
        for (long i = 0; i < COUNT; i++)
            CHECK_EQ(got[i], round * COUNT + i + 1);
        shmem_barrier_all();
    }
}

static void narrow_words(void)
{
    static int halves[3];
    static short shorts[3];
    shorts[0] = shorts[2] = -1;
    halves[0] = halves[2] = -1;
    halves[1] = 0;
    shmem_barrier_all();
    for (int i = 0; i < REPEATS; i++) {
        CHECK_EQ(shmem_int_atomic_fetch_add(&halves[1], -3, right), -2 * i);
        shmem_int_atomic_add(&halves[1], 1, right);
        shmem_short_p(&shorts[1], (short)-i, right);
        shmem_quiet();
        CHECK_EQ(shmem_short_g(&shorts[1], right), -i);
    }
    shmem_barrier_all();
    CHECK((shorts[0] & shorts[2] & halves[0] & halves[2]) == -1);
}

static void err(const char *mistake, long *words)
{
    long on_stack = 0;
    warm_up(words);
    shmem_long_atomic_add(words, 1, right);
    if (strcmp(mistake, "pe") == 0)
        shmem_long_p(words, 1, npes);
    else if (strcmp(mistake, "stack") == 0)
        shmem_long_p(&on_stack, 1, right);
    else if (strcmp(mistake, "source") == 0)
        shmem_long_put(words, NULL, 1, right);
    else if (strcmp(mistake, "dest") == 0)
        shmem_long_get_nbi(NULL, words, 1, right);
    else
        shmem_long_atomic_add((long *)((char *)words + 4), 1, right);
}

int main(int argc, char **argv)
{
    shmem_init();
    find_place();
    char *const block = shmem_align(64 << 10, BYTES);
    if (argc > 1 && me == 0)
        err(argv[1], (long *)block);
    stream_of_atomics();
    for (int round = 0; round < 8; round++)
        words_across_chunks(block, round % 3 ? 8 : 4, round);
    gets_alone((long *)block);
    narrow_words();
    shmem_finalize();
    puts("passed");
    return 0;
}
