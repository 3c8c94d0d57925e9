/* Collectives that move data. A source is written just before the call and overwritten just after
 * it, which shows a PE that reads another's too early or too late. */
#include "random.h"

#include <string.h>

/* Calls the collective for the group's kind and the element's width. */
#define MOVE(group, width, name, ...)                                                              \
    ((group)->active_set                                                                           \
         ? ((width) == 4 ? shmem_##name##32 : shmem_##name##64)(__VA_ARGS__, SET(group),           \
                                                                (group)->psync)                    \
         : REQUIRE(((width) == 1   ? shmem_##name##mem((group)->team, __VA_ARGS__)                 \
                    : (width) == 4 ? shmem_int32_##name((group)->team, __VA_ARGS__)                \
                                   : shmem_int64_##name((group)->team, __VA_ARGS__)) == 0))

static size_t draw_width(const struct group *group)
{
    return !group->active_set && draw(3) == 0 ? 1 : (size_t)4 << draw(2);
}

static void finish(const struct group *group, struct extent dest, struct extent source)
{
    scramble_members(group, source);
    if (group->rank >= 0)
        expect(dest);
}

void broadcast_step(void)
{
    const struct group group = draw_group();
    const size_t width = draw_width(&group);
    const size_t count = draw_size(MAX_EXTENT / width);
    const int root = (int)draw((size_t)group.size);
    const struct extent dest = claim(count * width, width, SYMMETRIC, "broadcast's dest");
    const struct extent source = claim(count * width, width, SYMMETRIC, "broadcast's source");

    scramble(source, group.pes[root]);
    for (int rank = 0; rank < group.size; rank++)
        if (rank != root || !group.active_set)
            memcpy(model(dest, group.pes[rank]), model(source, group.pes[root]), dest.bytes);
    if (group.rank >= 0)
        MOVE(&group, width, broadcast, dest.real, source.real, count, root);
    finish(&group, dest, source);
}

void collect_step(void)
{
    const struct group group = draw_group();
    const size_t width = draw_width(&group);
    const size_t most = draw_size(MAX_EXTENT / width / (size_t)group.size);
    const bool fixed = draw(2);
    size_t counts[MAX_PES];
    size_t total = 0;
    for (int rank = 0; rank < group.size; rank++) {
        counts[rank] = fixed ? most : draw(4) ? draw(most + 1) : 0;
        total += counts[rank];
    }
    const struct extent dest =
        claim(total * width, width, SYMMETRIC, fixed ? "fcollect's dest" : "collect's dest");
    const struct extent source = claim(most * width, width, SYMMETRIC, "collect's source");

    scramble_members(&group, source);
    size_t offset = 0;
    for (int from = 0; from < group.size; from++) {
        for (int to = 0; to < group.size; to++)
            memcpy(model(dest, group.pes[to]) + offset, model(source, group.pes[from]),
                   counts[from] * width);
        offset += counts[from] * width;
    }
    if (group.rank >= 0 && fixed)
        MOVE(&group, width, fcollect, dest.real, source.real, most);
    else if (group.rank >= 0)
        MOVE(&group, width, collect, dest.real, source.real, counts[group.rank]);
    finish(&group, dest, source);
}

void alltoall_step(void)
{
    const struct group group = draw_group();
    const size_t size = (size_t)group.size;
    const bool strided = draw(2);
    struct shape pair = {draw_width(&group), 1, 0, 1, 1};
    if (strided) {
        pair.dest_stride += (ptrdiff_t)draw(3);
        pair.source_stride += (ptrdiff_t)draw(3);
    }
    pair.count = draw_size(MAX_EXTENT / pair.width / size / (strided ? 3 : 1));
    const size_t dest_step = pair.count * (size_t)pair.dest_stride * pair.width;
    const size_t source_step = pair.count * (size_t)pair.source_stride * pair.width;
    const struct extent dest = claim(size * dest_step, pair.width, SYMMETRIC,
                                     strided ? "alltoalls' dest" : "alltoall's dest");
    const struct extent source =
        claim(size * source_step, pair.width, SYMMETRIC, "alltoall's source");

    scramble_members(&group, source);
    for (size_t from = 0; from < size; from++)
        for (size_t to = 0; to < size; to++)
            model_copy(model(dest, group.pes[to]) + from * dest_step,
                       model(source, group.pes[from]) + to * source_step, pair);
    if (group.rank >= 0 && strided)
        MOVE(&group, pair.width, alltoalls, dest.real, source.real, pair.dest_stride,
             pair.source_stride, pair.count);
    else if (group.rank >= 0)
        MOVE(&group, pair.width, alltoall, dest.real, source.real, pair.count);
    finish(&group, dest, source);
}
