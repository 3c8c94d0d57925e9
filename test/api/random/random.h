/* The seeded random test. Every PE draws the same steps, does its own part of each, and applies
 * all PEs' parts to a sequential model of all PEs' memory.
 *
 * Steps come in epochs with no synchronisation but their own, so PEs run far apart. A step works
 * on memory that no other step of its epoch touches, so the specification allows one outcome only.
 * All PEs must draw alike: never draw under a condition that depends on the PE. */
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H

#include <shmem.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_PES = 64,
    MAX_EPOCH = 32,          /* steps */
    MAX_EXTENT = 256 * 1024, /* bytes; a step claims at most three of these, and a few words */
};

extern int me, npes, step;

/* random.c */

uint64_t mix(uint64_t x);
/* Below `limit`. */
size_t draw(size_t limit);
/* From 0 to `limit`: mostly small, and at every scale. */
size_t draw_size(size_t limit);
/* Now and then holds this PE back, differently on each PE. */
void delay(void);
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : fail("%s:%d: %s", __FILE__, __LINE__, #condition))

/* memory.c */

/* The same bytes on every PE: this PE's real ones, and the model of everyone's. */
struct extent {
    void *real;
    size_t bytes;
    const struct region *region;
};

enum reach {
    SYMMETRIC,
    ANYWHERE
};

void memory_open(void);
void memory_close(void);
/* Memory that is this step's until the epoch ends. It holds whatever earlier epochs left. */
struct extent claim(size_t bytes, size_t alignment, enum reach reach, const char *purpose);
bool memory_is_short(void);
char *model(struct extent extent, int pe);
/* Gives `pe`'s copy new contents, in the model and, on that PE, really. */
void scramble(struct extent extent, int pe);
/* This PE's copy is as the model says. */
void expect(struct extent extent);
/* The same for all memory; then ends all claims. */
void memory_expect_all(void);
void heap_step(void);

/* groups.c */

/* A team or an active set. All PEs know its members; only members hold its handles. */
struct group {
    int size;
    int rank; /* or -1 */
    int pes[MAX_PES];
    shmem_team_t team;
    shmem_ctx_t ctx;
    bool own_ctx;
    bool active_set;
    int log_stride;
    long *psync;
};

void groups_open(void);
void groups_close(void);
/* An active set comes with a pSync that is this step's until the epoch ends. */
struct group draw_group(void);
void group_sync(const struct group *group);
void quiet_all_contexts(void);
void expect_psyncs_restored(void);
void split_step(void);

/* A member's number in the group's context. */
static inline int target(const struct group *group, int rank)
{
    return group->own_ctx ? rank : group->pes[rank];
}

static inline void scramble_members(const struct group *group, struct extent extent)
{
    for (int rank = 0; rank < group->size; rank++)
        scramble(extent, group->pes[rank]);
}

/* Calls shmem_NAME, or shmem_ctx_NAME if the group has a context of its own. */
#define ON(group, name, ...)                                                                       \
    ((group)->own_ctx ? shmem_ctx_##name((group)->ctx, __VA_ARGS__) : shmem_##name(__VA_ARGS__))
/* The arguments that end an active-set routine, but for its work arrays. */
#define SET(group) (group)->pes[0], (group)->log_stride, (group)->size

/* transfers.c */

/* `count` blocks of `block` elements of `width` bytes. Strides count elements. */
struct shape {
    size_t width, block, count;
    ptrdiff_t dest_stride, source_stride;
};

/* Bytes from the first element to the end of the last. */
size_t span(struct shape shape, ptrdiff_t stride);
void model_copy(char *dest, const char *source, struct shape shape);
void put_step(void);
void get_step(void);

/* atomics.c */

void atomic_step(void);
void lock_step(void);
void sync_step(void);

/* collectives.c, reductions.c */

void broadcast_step(void);
void collect_step(void);
void alltoall_step(void);
void reduce_step(void);

#endif
