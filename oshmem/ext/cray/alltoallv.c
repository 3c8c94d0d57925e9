/* Only the receiver knows where a block goes, so it fetches: between two syncs, a round of gets for
 * the senders' offsets and sizes, and one for the data. That is 3 P gets and one copy of each byte.
 * Each member starts with its neighbour, which spreads the load. */
#include "oshmem/ext/cray/alltoallv.h"

#include "oshmem/core/group/active_set.h"
#include "oshmem/core/group/team.h"
#include "oshmem/core/rma/rma.h"

#include <stdlib.h>
#include <strings.h>

#define CHECK_VARIABLE "SHMEM_ALLTOALLV_TSIZE_CHK"

typedef enum excess {
    EXCESS_UNCHECKED,
    EXCESS_ABORTS,
    EXCESS_IS_CUT,
} excess_t;

typedef struct block {
    size_t offset, size;
} block_t;

static excess_t excess_policy(const char *routine)
{
    const char *const text = getenv(CHECK_VARIABLE);
    if (!text || !*text || strcasecmp(text, "none") == 0)
        return EXCESS_UNCHECKED;
    if (strcasecmp(text, "abort") == 0)
        return EXCESS_ABORTS;
    if (strcasecmp(text, "trunc") != 0)
        tsr_fatal(routine, CHECK_VARIABLE " is \"%s\".\nUse none, abort or trunc.", text);
    return EXCESS_IS_CUT;
}

static void get(const char *routine, void *dest, const void *source, size_t bytes, int pe)
{
    tsr_api_get(routine, SHMEM_CTX_DEFAULT, dest, source, bytes, 1, pe, true);
}

void tsr_api_alltoallv(const char *routine, const tsr_members_t *members, void *dest,
                       const size_t *dest_offsets, size_t *dest_sizes, const void *source,
                       const size_t *source_offsets, const size_t *source_sizes)
{
    tsr_api_sync(routine, members);
    const tsr_group_t *const group = members->active_set ? tsr_active_set(routine, members, false)
                                                         : tsr_team_group(routine, members->team);
    const size_t table = (size_t)group->size * sizeof(size_t);
    tsr_check_symmetric(routine, "source_offsets", source_offsets, table, TSR_READ);
    tsr_check_symmetric(routine, "source_sizes", source_sizes, table, TSR_READ);
    tsr_check_buffer(routine, "dest_offsets", dest_offsets);
    tsr_check_buffer(routine, "dest_sizes", dest_sizes);
    const excess_t policy = excess_policy(routine);

    block_t *const blocks = tsr_calloc((size_t)group->size, sizeof *blocks);
    for (int step = 1; step <= group->size; step++) {
        const int from = (group->rank + step) % group->size;
        const int pe = tsr_group_pe(group, from);
        get(routine, &blocks[from].offset, &source_offsets[group->rank], sizeof(size_t), pe);
        get(routine, &blocks[from].size, &source_sizes[group->rank], sizeof(size_t), pe);
    }
    tsr_quiet();
    for (int step = 1; step <= group->size; step++) {
        const int from = (group->rank + step) % group->size;
        const int pe = tsr_group_pe(group, from);
        block_t *const block = &blocks[from];
        if (policy == EXCESS_ABORTS && block->size > dest_sizes[from])
            tsr_fatal(routine,
                      "PE %d sends %zu bytes, and dest_sizes allows %zu.\n"
                      "Make room, or set " CHECK_VARIABLE " to trunc.",
                      pe, block->size, dest_sizes[from]);
        if (policy == EXCESS_IS_CUT)
            block->size = tsr_min(block->size, dest_sizes[from]);
        if (block->size)
            get(routine, (char *)dest + dest_offsets[from], (const char *)source + block->offset,
                block->size, pe);
    }
    tsr_quiet();

    /* dest_sizes may be source_sizes, which others read until the sync. */
    tsr_api_sync(routine, members);
    for (int from = 0; from < group->size; from++)
        dest_sizes[from] = blocks[from].size;
    free(blocks);
}
