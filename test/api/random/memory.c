/* The memory that steps work on, its model, and the steps that allocate it. */
#include "random.h"

#include <stdlib.h>
#include <string.h>

enum {
    PRIVATE,
    DATA,
    BSS, /* the largest: where a claim goes that fits nowhere else */
    FIRST_BLOCK,
    REGIONS = FIRST_BLOCK + 6,
    STEP_BYTES = 4 * MAX_EXTENT,
    MAX_CLAIMS = 8 * MAX_EPOCH
};

static struct region {
    char *real;
    size_t bytes, claimed;
    char *model[MAX_PES];
} regions[REGIONS];

/* Kept to name the step at fault. */
static struct {
    const struct region *region;
    size_t start, end;
    int step;
    const char *purpose;
} claims[MAX_CLAIMS];
static size_t claim_count;

static struct extent part(const struct region *region, size_t start, size_t end)
{
    return (struct extent){region->real + start, end - start, region};
}

char *model(struct extent extent, int pe)
{
    return extent.region->model[pe] + ((char *)extent.real - extent.region->real);
}

void scramble(struct extent extent, int pe)
{
    char *const bytes = model(extent, pe);
    uint64_t word = draw(SIZE_MAX);
    size_t i = 0;
    for (; i + sizeof word <= extent.bytes; i += sizeof word, word += 0x9e3779b97f4a7c15U)
        memcpy(bytes + i, &word, sizeof word);
    memcpy(bytes + i, &word, extent.bytes - i);
    if (pe == me)
        memcpy(extent.real, bytes, extent.bytes);
}

void expect(struct extent extent)
{
    const unsigned char *const got = extent.real;
    const unsigned char *const want = (unsigned char *)model(extent, me);
    if (memcmp(got, want, extent.bytes) == 0)
        return;

    size_t i = 0;
    while (i < extent.bytes && got[i] == want[i])
        i++;
    if (i == extent.bytes)
        fail("data arrived only after it had been declared complete");
    const size_t offset = (size_t)((char *)extent.real - extent.region->real) + i;
    for (size_t k = 0; k < claim_count; k++)
        if (claims[k].region == extent.region && claims[k].start <= offset &&
            offset < claims[k].end)
            fail("%s of step %d: byte %zu of %zu is %#x, expected %#x", claims[k].purpose,
                 claims[k].step, offset - claims[k].start, claims[k].end - claims[k].start, got[i],
                 want[i]);
    fail("byte %zu of region %td, which no step claimed, is %#x, expected %#x", offset,
         extent.region - regions, got[i], want[i]);
}

struct extent claim(size_t bytes, size_t alignment, enum reach reach, const char *purpose)
{
    const size_t first = reach == SYMMETRIC ? DATA : PRIVATE;
    const size_t gap = draw(24);
    for (int attempt = 0;; attempt++) {
        struct region *const region = &regions[attempt < 4 ? first + draw(REGIONS - first) : BSS];
        const size_t start = (region->claimed + gap + alignment - 1) / alignment * alignment;
        if (region->real && start + bytes <= region->bytes) {
            REQUIRE(claim_count < MAX_CLAIMS);
            region->claimed = start + bytes;
            claims[claim_count].region = region;
            claims[claim_count].start = start;
            claims[claim_count].end = start + bytes;
            claims[claim_count].step = step;
            claims[claim_count++].purpose = purpose;
            return part(region, start, start + bytes);
        }
        REQUIRE(attempt < 4);
    }
}

bool memory_is_short(void)
{
    return regions[BSS].bytes - regions[BSS].claimed < STEP_BYTES;
}

void memory_expect_all(void)
{
    for (struct region *region = regions; region < regions + REGIONS; region++) {
        if (region->real)
            expect(part(region, 0, region->bytes));
        region->claimed = draw(region->bytes / 4 + 1);
    }
    claim_count = 0;
}

/* Puts the region at `real`. What it gains is zero in the model; no bytes means no region. */
static void resize(struct region *region, void *real, size_t bytes)
{
    REQUIRE(real || bytes == 0);
    for (int pe = 0; pe < npes; pe++) {
        char *const copy = bytes ? calloc(bytes, 1) : NULL;
        REQUIRE(copy || bytes == 0);
        if (copy && region->model[pe])
            memcpy(copy, region->model[pe], bytes < region->bytes ? bytes : region->bytes);
        free(region->model[pe]);
        region->model[pe] = copy;
    }
    region->real = real;
    region->bytes = bytes;
    region->claimed = bytes ? region->claimed : 0;
}

static void scramble_from(const struct region *region, size_t start)
{
    for (int pe = 0; pe < npes && start < region->bytes; pe++)
        scramble(part(region, start, region->bytes), pe);
}

void memory_open(void)
{
    static _Alignas(16) char data[MAX_EXTENT / 4] = {1};
    static _Alignas(16) char bss[2 * STEP_BYTES];
    resize(&regions[PRIVATE], malloc(2 * MAX_EXTENT), 2 * MAX_EXTENT);
    resize(&regions[DATA], data, sizeof data);
    resize(&regions[BSS], bss, sizeof bss);
    for (int i = 0; i < FIRST_BLOCK; i++)
        scramble_from(&regions[i], 0);
    resize(&regions[FIRST_BLOCK], shmem_calloc(STEP_BYTES, 1), STEP_BYTES);
}

void memory_close(void)
{
    free(regions[PRIVATE].real);
    for (int i = 0; i < REGIONS; i++) {
        if (i >= FIRST_BLOCK)
            shmem_free(regions[i].real);
        resize(&regions[i], NULL, 0);
    }
}

void heap_step(void)
{
    struct region *const region = &regions[FIRST_BLOCK + draw(REGIONS - FIRST_BLOCK)];
    const size_t old_bytes = region->bytes;
    const size_t bytes = 1 + (draw(2) ? draw(2 * MAX_EXTENT) : draw_size(MAX_EXTENT));
    const size_t alignment = (size_t)16 << draw(12);
    const size_t how = draw(4);

    /* The library's barrier keeps the block until slower PEs have finished with it, but need not
     * complete what other contexts have under way. */
    if (region->real)
        quiet_all_contexts();

    if (region->real && how < 2) {
        shmem_free(region->real);
        resize(region, NULL, 0);
    } else if (how == 0) { /* Other PEs may use it the moment that they return. */
        resize(region, shmem_calloc(bytes, 1), bytes);
    } else {
        void *const block = region->real ? shmem_realloc(region->real, bytes)
                            : how == 1   ? shmem_align(alignment, bytes)
                            : how == 2   ? shmem_malloc_with_hints(bytes, 0)
                                         : shmem_malloc(bytes);
        REQUIRE((uintptr_t)block % (how == 1 ? alignment : _Alignof(max_align_t)) == 0);
        resize(region, block, bytes);
        scramble_from(region, old_bytes);
        shmem_sync_all();
    }
}
