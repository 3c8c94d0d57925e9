#include "oshmem/core/group/group.h"

#include "mca/scoll/base/base.h"
#include "oshmem/core/state/state.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, tsr_core_group) groups;

bool tsr_group_visit(tsr_group_key_t key, void (*visit)(tsr_core_group_t *, void *), void *argument)
{
    pthread_mutex_lock(&lock);
    tsr_core_group_t *group = LIST_FIRST(&groups);
    while (group && !tsr_same_key(group->key, key))
        group = LIST_NEXT(group, link);
    if (group)
        visit(group, argument);
    pthread_mutex_unlock(&lock);
    return group != NULL;
}

int tsr_range_index(int value, int start, int stride, int size)
{
    const int64_t distance = (int64_t)value - start;
    const int64_t index = distance / stride;
    return distance % stride == 0 && index >= 0 && index < size ? (int)index : -1;
}

int tsr_group_rank(const tsr_group_t *group, int pe)
{
    if (!group->pes)
        return tsr_range_index(pe, group->start, group->stride, group->size);
    for (int rank = 0; rank < group->size; rank++)
        if (group->pes[rank] == pe)
            return rank;
    return -1;
}

static tsr_group_t *make(tsr_group_key_t key, int start, int stride, int size, const int *pes)
{
    const size_t list_bytes = pes ? (size_t)size * sizeof *pes : 0;
    tsr_core_group_t *const made = tsr_calloc(1, sizeof *made + list_bytes);
    tsr_group_t *const group = &made->group;
    made->key = key;
    group->start = start;
    group->stride = size == 1 ? 1 : stride;
    group->size = size;
    group->pes = pes ? memcpy(made + 1, pes, list_bytes) : NULL;
    group->rank = tsr_group_rank(group, tsr_state.job.pe);
    group->shared = size <= tsr_state.job.local_count;
    for (int rank = 0; rank < size && group->shared; rank++)
        group->shared = tsr_state.segments[TSR_SEGMENT_HEAP].mapped[tsr_group_pe(group, rank)];
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&groups, made, link);
    pthread_mutex_unlock(&lock);
    return group;
}

tsr_group_t *tsr_group_of_range(tsr_group_key_t key, int start, int stride, int size)
{
    return make(key, start, stride, size, NULL);
}

tsr_group_t *tsr_group_of_list(tsr_group_key_t key, const int *pes, int size)
{
    const int stride = size > 1 ? pes[1] - pes[0] : 1;
    bool regular = true;
    for (int i = 1; i < size; i++)
        regular &= pes[i] - pes[i - 1] == stride;
    return make(key, pes[0], stride, size, regular ? NULL : pes);
}

/* `ranks`, if not NULL, stands for the range. */
static tsr_group_t *pick(tsr_group_key_t key, const tsr_group_t *parent, const int *ranks,
                         int start, int stride, int size)
{
    int *const pes = tsr_calloc((size_t)size, sizeof *pes);
    for (int i = 0; i < size; i++)
        pes[i] = tsr_group_pe(parent, ranks ? ranks[i] : start + i * stride);
    tsr_group_t *const group = tsr_group_of_list(key, pes, size);
    free(pes);
    return group;
}

tsr_group_t *tsr_group_of_ranks(tsr_group_key_t key, const tsr_group_t *parent, int start,
                                int stride, int size)
{
    if (parent->pes)
        return pick(key, parent, NULL, start, stride, size);
    return make(key, tsr_group_pe(parent, start), size > 1 ? stride * parent->stride : 1, size,
                NULL);
}

tsr_group_t *tsr_group_subset(const tsr_group_t *parent, unsigned tag, const int *ranks, int size)
{
    enum {
        FIRST_TAG = 56,
        SECOND_TAG = 60
    };
    tsr_group_key_t key = tsr_core_group(parent)->key;
    bool valid = tag >= 1 && tag <= 15 && key.detail >> SECOND_TAG == 0;
    bool member = false;
    for (int i = 0; i < size; i++) {
        valid &= ranks[i] >= 0 && ranks[i] < parent->size;
        member |= ranks[i] == parent->rank;
    }
    if (!valid || !member)
        tsr_fatal("tsr_group_subset",
                  "the tag %u, the nesting or the list of %d ranks is not valid.", tag, size);
    key.detail |= (uint64_t)tag << (key.detail >> FIRST_TAG ? SECOND_TAG : FIRST_TAG);
    tsr_group_t *const group = pick(key, parent, ranks, 0, 0, size);
    tsr_scoll_attach(group);
    return group;
}

void tsr_group_free(tsr_group_t *group)
{
    if (!group)
        return;
    if (group->chain)
        tsr_scoll_detach(group, !tsr_finalizing());
    if (tsr_activity.kind == TSR_ACTIVITY_COLLECTIVE && tsr_activity.group == tsr_core_group(group))
        tsr_activity_end();
    pthread_mutex_lock(&lock);
    LIST_REMOVE(tsr_core_group(group), link);
    pthread_mutex_unlock(&lock);
    free(group);
}
