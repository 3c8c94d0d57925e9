/* Checks the allocator that it is linked with against a model: a sorted array of live blocks.
 * Usage: memheap_model CASE [SEED]. */
#include "check.h"

#include <tessera/memheap.h>

#include <malloc.h>
#include <string.h>

enum {
    GRAIN = TSR_MEMHEAP_GRAIN,
    MAX_LIVE = 400,
    STEPS = 40000
};

static const tsr_memheap_t *allocator;
static bool is_buddy;
static uint64_t random_state;

static struct range {
    size_t start, end;
} live[MAX_LIVE];
static size_t live_count;

static uint64_t random_below(uint64_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state >> 12) % limit;
}

/* The size that the allocator is to give for a request. */
static size_t block_size(size_t bytes)
{
    size_t power = GRAIN;
    while (power < bytes)
        power *= 2;
    return is_buddy ? power : tsr_round_up(bytes, GRAIN);
}

static size_t random_size(size_t capacity)
{
    const size_t limit = tsr_max(capacity >> random_below(16), 1);
    return 1 + random_below(random_below(4) ? limit : tsr_min(limit, 4096));
}

static size_t gap_end(size_t i, size_t capacity)
{
    return i < live_count ? live[i].start : capacity;
}

static bool model_has_room(size_t capacity, size_t size, size_t alignment)
{
    if (is_buddy)
        alignment = tsr_max(alignment, size);
    for (size_t i = 0; i <= live_count; i++)
        if (tsr_round_up(i ? live[i - 1].end : 0, alignment) + size <= gap_end(i, capacity))
            return true;
    return false;
}

static void step_alloc(void *const heaps[2], size_t capacity)
{
    const size_t bytes = random_size(capacity);
    const size_t alignment = (size_t)GRAIN << (random_below(4) ? 0 : random_below(25));
    const size_t size = block_size(bytes);
    size_t offset = 0, twin = 0;
    const bool given = allocator->alloc(heaps[0], bytes, alignment, &offset);
    CHECK_EQ(given, model_has_room(capacity, size, alignment));
    CHECK_EQ(allocator->alloc(heaps[1], bytes, alignment, &twin), given);
    if (!given)
        return;
    CHECK_EQ(twin, offset);
    CHECK_EQ(offset % alignment, 0);
    size_t i = 0;
    while (i < live_count && live[i].end <= offset)
        i++;
    CHECK(offset + size <= gap_end(i, capacity));
    memmove(&live[i + 1], &live[i], (live_count++ - i) * sizeof *live);
    live[i] = (struct range){offset, offset + size};
}

static void step_resize(void *const heaps[2], size_t capacity, size_t i)
{
    const size_t start = live[i].start;
    const size_t bytes =
        random_below(2) ? random_size(capacity) : 1 + random_below(3 * (live[i].end - start));
    const size_t size = block_size(bytes);
    const bool possible =
        start + size <= gap_end(i + 1, capacity) && (!is_buddy || start % size == 0);
    CHECK_EQ(allocator->resize(heaps[0], start, bytes), possible);
    CHECK_EQ(allocator->resize(heaps[1], start, bytes), possible);
    if (possible)
        live[i].end = start + size;
}

static void step_free(void *const heaps[2], size_t i)
{
    allocator->free(heaps[0], live[i].start);
    allocator->free(heaps[1], live[i].start);
    CHECK_EQ(allocator->size_of(heaps[0], live[i].start), 0);
    memmove(&live[i], &live[i + 1], (--live_count - i) * sizeof *live);
}

static void check_sizes(void *heap, size_t i)
{
    const size_t size = live[i].end - live[i].start;
    CHECK_EQ(allocator->size_of(heap, live[i].start), size);
    CHECK_EQ(allocator->size_of(heap, live[i].start + 1 + random_below(size - 1)), 0);
    CHECK_EQ(allocator->size_of(heap, live[i].end - 1), 0);
    if (size > GRAIN)
        CHECK_EQ(allocator->size_of(heap, live[i].end - GRAIN), 0);
}

static size_t must_alloc(void *heap, size_t bytes)
{
    size_t offset = 0;
    CHECK(allocator->alloc(heap, bytes, GRAIN, &offset));
    return offset;
}

/* An empty heap gives all of its bytes in as few blocks as the allocator's sizes allow. */
static void check_whole(void *heap, size_t capacity)
{
    size_t used = 0;
    while (used < capacity) {
        size_t size = block_size(capacity - used);
        size /= size > capacity - used ? 2 : 1;
        CHECK_EQ(must_alloc(heap, size), used);
        used += size;
    }
    CHECK(!allocator->alloc(heap, 1, GRAIN, &used));
}

/* A request is met exactly when the model has room, and a second heap gives the same offsets. */
static void test_model(void)
{
    static const size_t capacities[] = {
        GRAIN, 37UL * GRAIN, 1UL << 20, 1000003UL * GRAIN, (3UL << 40) + 192, (1UL << 48) - GRAIN};
    for (size_t c = 0; c < sizeof capacities / sizeof *capacities; c++) {
        const size_t capacity = capacities[c];
        void *const heaps[2] = {allocator->create(capacity), allocator->create(capacity)};
        for (int step = 0; step < STEPS; step++) {
            const uint64_t alloc_share = step / 2000 % 2 ? 3 : 7; /* filling, then draining */
            const uint64_t choice = random_below(10);
            if (!live_count || (choice < alloc_share && live_count < MAX_LIVE))
                step_alloc(heaps, capacity);
            else if (choice == 9)
                step_resize(heaps, capacity, random_below(live_count));
            else
                step_free(heaps, random_below(live_count));
            if (live_count)
                check_sizes(heaps[0], random_below(live_count));
        }
        while (live_count)
            step_free(heaps, random_below(live_count));
        check_whole(heaps[0], capacity);
        allocator->destroy(heaps[0]);
        allocator->destroy(heaps[1]);
    }
}

static void test_reuse(void)
{
    void *const heap = allocator->create((5UL << 40) + 4096);
    for (size_t bytes = 1; bytes < 1UL << 32; bytes = bytes * 3 + 1) {
        const size_t first = must_alloc(heap, bytes);
        const size_t second = must_alloc(heap, bytes);
        CHECK_EQ(first, 0);
        CHECK_EQ(second, block_size(bytes));
        allocator->free(heap, first);
        CHECK_EQ(must_alloc(heap, bytes), first);
        CHECK(!allocator->resize(heap, second, SIZE_MAX));
        allocator->free(heap, first);
        allocator->free(heap, second);
    }
    allocator->destroy(heap);
}

static size_t private_bytes(void)
{
    const struct mallinfo2 usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}

static void test_metadata(void)
{
    enum {
        COUNT = 200000
    };
    const size_t before = private_bytes();
    void *const heap = allocator->create(100UL << 40);
    must_alloc(heap, 32UL << 40);
    CHECK(private_bytes() - before < 64UL * 1024);
    for (size_t i = 0; i < COUNT; i++)
        CHECK_EQ(must_alloc(heap, 1), (32UL << 40) + i * GRAIN);
    for (size_t i = 0; i < 5UL * COUNT; i++)
        allocator->free(heap, must_alloc(heap, 1 + random_below(100000)));
    CHECK(private_bytes() - before < 100UL * COUNT);
    allocator->destroy(heap);
}

static void test_capacity_for(void)
{
    for (size_t bytes = 1; bytes < 1UL << 46; bytes = bytes * 5 / 2 + 1) {
        const size_t capacity = allocator->capacity_for ? allocator->capacity_for(bytes) : bytes;
        CHECK_EQ(tsr_round_up(capacity, GRAIN), block_size(bytes));
        void *const heap = allocator->create(tsr_round_up(capacity, GRAIN));
        CHECK_EQ(must_alloc(heap, bytes), 0);
        allocator->destroy(heap);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"model", test_model},
                 {"reuse", test_reuse},
                 {"metadata", test_metadata},
                 {"capacity_for", test_capacity_for}};
    CHECK(argc > 1);
    allocator = tsr_component.table;
    is_buddy = strcmp(tsr_component.name, "buddy") == 0;
    random_state = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
