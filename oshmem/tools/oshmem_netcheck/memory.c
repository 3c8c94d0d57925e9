/* A device keeps using the pages that it registered. If the heap gives such a page back to the
 * system and later gets another at that address, program and device no longer see the same memory.
 * So each check uses a place, has the heap change it, and uses it again. */
#include "checks.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define LARGE (256 * MIB) /* from this size on, the heap gives freed blocks back */
#define PIECE (16 * MIB)  /* the most that the library registers at once */
#define BUFFERS (8 * MIB) /* what a transport may pin for itself meanwhile */
#define PART (32 * KIB)   /* enough for a transport to use the buffer in place */

typedef struct place {
    uint64_t word;
    char put_dest[PART], get_dest[PART], source[PART];
} place_t;

/* Uses the place as each end of a put and of a get. The other end is static data. Returns the
 * serial number of what is left in its `source`. */
static uint64_t use(place_t *place)
{
    place_t *const fixed = static_area();
    const uint64_t at_place = new_serial(), at_fixed = new_serial();
    fill(place->source, PART, at_place, ring.me);
    fill(fixed->source, PART, at_fixed, ring.me);
    shmem_barrier_all();

    shmem_uint64_p(&place->word, at_place, ring.to);
    shmem_putmem_nbi(place->put_dest, fixed->source, PART, ring.to);
    shmem_putmem_nbi(fixed->put_dest, place->source, PART, ring.to);
    shmem_getmem_nbi(fixed->get_dest, place->source, PART, ring.to);
    shmem_getmem_nbi(place->get_dest, fixed->source, PART, ring.to);
    shmem_barrier_all();

    expect_value("shmem_uint64_p into the block", place->word, at_place, ring.from);
    expect_data("into the block, a put", place->put_dest, PART, at_fixed, ring.from);
    expect_data("out of the block, a put", fixed->put_dest, PART, at_place, ring.from);
    expect_data("out of the block, a get", fixed->get_dest, PART, at_place, ring.to);
    expect_data("into the block, a get", place->get_dest, PART, at_fixed, ring.to);
    return at_place;
}

static place_t *middle(char *block, size_t bytes)
{
    return (place_t *)(block + bytes / 2);
}

static place_t *last(char *block, size_t bytes)
{
    return (place_t *)(block + bytes) - 1;
}

/* Returns the serial number of the middle. */
static uint64_t use_block(void *block, size_t bytes)
{
    use(block);
    use(last(block, bytes));
    return use(middle(block, bytes));
}

static void expect_kept(const place_t *place, uint64_t serial)
{
    expect_data("the block's own contents", place->source, PART, serial, ring.me);
}

static void *resize(void *block, size_t bytes)
{
    return require_block(shmem_realloc(block, bytes), bytes);
}

void check_free(void)
{
    for (int pass = 0; pass < 2; pass++) {
        step(pass ? "after free and malloc" : "in a new block");
        char *const block = symmetric(LARGE);
        use_block(block, LARGE);
        shmem_free(block);
    }
}

void check_shrink(void)
{
    const size_t bytes = LARGE + MIB;
    step("in a new block");
    char *block = symmetric(bytes);
    use_block(block, bytes);
    const uint64_t serial = use(last(block, MIB));

    step("in what a shrinking realloc kept");
    block = resize(block, MIB);
    expect_kept(last(block, MIB), serial);
    use(last(block, MIB));

    step("in what a shrinking realloc gave back, and a second one took again");
    block = resize(block, bytes);
    use_block(block, bytes);
    shmem_free(block);
}

void check_move(void)
{
    step("in a new block");
    char *block = symmetric(LARGE);
    char *const obstacle = symmetric(LARGE);
    const uint64_t serial = use(middle(block, LARGE));

    step("where realloc moved a block to");
    block = resize(block, LARGE + MIB);
    expect_kept(middle(block, LARGE), serial);
    use(middle(block, LARGE));

    step("where realloc moved a block from");
    char *const successor = symmetric(LARGE);
    use(middle(successor, LARGE));
    shmem_free(successor);
    shmem_free(obstacle);
    shmem_free(block);
}

void check_calloc(void)
{
    static place_t zeros;
    for (int pass = 0; pass < 2; pass++) {
        step(pass ? "after a second calloc" : "after calloc");
        char *const block = require_block(shmem_calloc(LARGE, 1), LARGE);
        place_t *const place = middle(block, LARGE), *const copy = allocate(sizeof *copy);
        shmem_getmem(copy, place, sizeof *copy, ring.to);
        expect_same("a get", copy, &zeros, sizeof zeros, ring.to);
        expect_same("the block's own contents", place, &zeros, sizeof zeros, ring.me);
        free(copy);
        shmem_barrier_all();
        use(place);
        shmem_free(block);
    }
}

void check_neighbours(void)
{
    step("in three new blocks");
    char *const before = symmetric(MIB), *const block = symmetric(LARGE);
    char *const after = symmetric(MIB);
    place_t *const places[] = {last(before, MIB), (place_t *)after};
    use((place_t *)block);
    use(last(block, LARGE));
    const uint64_t kept[] = {use(places[0]), use(places[1])};

    /* With no barrier first, these can arrive while their target is still freeing. */
    step("beside a freed block");
    const uint64_t serial = new_serial();
    shmem_free(block);
    for (size_t i = 0; i < COUNT(kept); i++)
        shmem_uint64_p(&places[i]->word, serial, ring.to);
    shmem_barrier_all();
    for (size_t i = 0; i < COUNT(kept); i++) {
        expect_value("shmem_uint64_p just after the free", places[i]->word, serial, ring.from);
        expect_kept(places[i], kept[i]);
        use(places[i]);
    }
    shmem_free(after);
    shmem_free(before);
}

static void expect_pinned(long before, size_t allowed_bytes)
{
    const long growth = status_kib("VmPin") - before, allowed = (long)(allowed_bytes / KIB);
    if (growth > allowed)
        fault("VmPin has grown by %ld KiB, where %ld are allowed", growth, allowed);
}

void check_release(void)
{
    const size_t touched = PIECE;
    step("in a new block");
    use((place_t *)static_area() + 1); /* connects */
    char *const block = symmetric(LARGE);
    const long pinned = status_kib("VmPin");
    memset(middle(block, LARGE), 1, touched);
    use(middle(block, LARGE));
    const long resident = status_kib("RssShmem");

    step("after shmem_free");
    shmem_free(block);
    shmem_barrier_all();
    const long returned = resident - status_kib("RssShmem");
    if (returned < (long)(touched / KIB) * 3 / 4)
        fault("RssShmem fell by %ld KiB, though %zu were in use", returned, touched / KIB);
    expect_pinned(pinned, BUFFERS);
}

/* One pair only: where the fault exists, all PEs together could exhaust their node's memory. */
void check_pinning(void)
{
    const size_t bytes = 1126 * MIB;
    const uint64_t serial = new_serial();
    step("PE %d puts 8 bytes to PE %d", ring.origin, ring.target);
    use((place_t *)static_area() + 1); /* connects */
    const long pinned = status_kib("VmPin");
    char *const block = symmetric(bytes);
    uint64_t *const word = &last(block, bytes)->word;
    if (ring.me == ring.origin)
        shmem_uint64_p(word, serial, ring.target);
    shmem_barrier_all();
    if (ring.me == ring.target)
        expect_value("shmem_uint64_p", *word, serial, ring.origin);
    expect_pinned(pinned, PIECE + BUFFERS);
    shmem_free(block);
}
