/* Puts and gets. Each member of a group acts on the member a random distance further on, so each
 * is also acted on by exactly one. */
#include "random.h"

#include <string.h>

enum form {
    SCALAR,
    CONTIGUOUS,
    NBI,
    STRIDED,
    BLOCKS,
    SIGNAL, /* These two are for puts only. */
    SIGNAL_NBI
};

struct transfer {
    struct group group;
    int shift;
    enum form form;
    struct shape shape;
    struct extent dest, source;
};

/* Calls the routine whose name has the element's size in bits between `head` and `tail`. */
#define SIZED(t, head, tail, ...)                                                                  \
    ((t)->shape.width == 1   ? ON(&(t)->group, head##8##tail, __VA_ARGS__)                         \
     : (t)->shape.width == 2 ? ON(&(t)->group, head##16##tail, __VA_ARGS__)                        \
     : (t)->shape.width == 4 ? ON(&(t)->group, head##32##tail, __VA_ARGS__)                        \
     : (t)->shape.width == 8 ? ON(&(t)->group, head##64##tail, __VA_ARGS__)                        \
                             : ON(&(t)->group, head##128##tail, __VA_ARGS__))

size_t span(struct shape shape, ptrdiff_t stride)
{
    return shape.count ? ((shape.count - 1) * (size_t)stride + shape.block) * shape.width : 0;
}

void model_copy(char *dest, const char *source, struct shape shape)
{
    for (size_t i = 0; i < shape.count; i++)
        memcpy(dest + i * (size_t)shape.dest_stride * shape.width,
               source + i * (size_t)shape.source_stride * shape.width, shape.block * shape.width);
}

static struct shape draw_shape(enum form form)
{
    struct shape shape = {form == SCALAR ? 8 : (size_t)1 << draw(5), 1, 1, 1, 1};
    if (form == STRIDED || form == BLOCKS) {
        shape.block = form == BLOCKS ? 1 + draw(40) : 1;
        shape.dest_stride = (ptrdiff_t)(shape.block + draw(5));
        shape.source_stride = (ptrdiff_t)(shape.block + draw(5));
        shape.count = draw_size(MAX_EXTENT / 4 / shape.width / (shape.block + 4));
    } else if (form != SCALAR) {
        shape.block = draw_size(MAX_EXTENT / shape.width);
    }
    return shape;
}

static struct transfer draw_transfer(bool put)
{
    struct transfer t = {.group = draw_group()};
    t.shift = (int)draw((size_t)t.group.size);
    t.form = (enum form)draw(put ? SIGNAL_NBI + 1 : SIGNAL);
    t.shape = draw_shape(t.form);
    t.dest = claim(span(t.shape, t.shape.dest_stride), t.shape.width, put ? SYMMETRIC : ANYWHERE,
                   put ? "put's dest" : "get's dest");
    t.source = claim(span(t.shape, t.shape.source_stride), t.shape.width,
                     put ? ANYWHERE : SYMMETRIC, put ? "put's source" : "get's source");
    return t;
}

static int partner(const struct transfer *t, int rank)
{
    return (rank + t->shift) % t->group.size;
}

static void complete(const struct transfer *t, bool partner_only)
{
    const int pe = target(&t->group, partner(t, t->group.rank));
    if (partner_only)
        ON(&t->group, pe_quiet, &pe, 1);
    else
        shmem_ctx_quiet(t->group.ctx);
}

static void get(const struct transfer *t)
{
    const struct shape s = t->shape;
    void *const dest = t->dest.real;
    const void *const source = t->source.real;
    const int pe = target(&t->group, partner(t, t->group.rank));
    if (t->form == SCALAR)
        *(uint64_t *)dest = ON(&t->group, uint64_g, source, pe);
    else if (t->form == CONTIGUOUS)
        SIZED(t, get, , dest, source, s.block, pe);
    else if (t->form == NBI)
        SIZED(t, get, _nbi, dest, source, s.block, pe);
    else if (t->form == STRIDED)
        SIZED(t, iget, , dest, source, s.dest_stride, s.source_stride, s.count, pe);
    else
        SIZED(t, ibget, , dest, source, s.dest_stride, s.source_stride, s.block, s.count, pe);
}

void get_step(void)
{
    const struct transfer t = draw_transfer(false);
    const struct group *const group = &t.group;
    const bool left_pending = draw(2) && t.form == NBI;
    const bool partner_only = draw(2);
    for (int rank = 0; rank < group->size; rank++)
        model_copy(model(t.dest, group->pes[rank]), model(t.source, group->pes[partner(&t, rank)]),
                   t.shape);
    if (group->rank < 0)
        return;

    get(&t);
    if (left_pending)
        return;
    if (t.form == NBI)
        complete(&t, partner_only);
    expect(t.dest);
}

/* Both signal operations raise the signal by one. */
static void put(const struct transfer *t, struct extent signal, int op)
{
    const struct shape s = t->shape;
    void *const dest = t->dest.real;
    const void *const source = t->source.real;
    const int rank = partner(t, t->group.rank);
    const int pe = target(&t->group, rank);
    const uint64_t value =
        op == SHMEM_SIGNAL_ADD ? 1 : *(uint64_t *)model(signal, t->group.pes[rank]);
    if (t->form == SCALAR)
        ON(&t->group, uint64_p, dest, *(const uint64_t *)source, pe);
    else if (t->form == CONTIGUOUS)
        SIZED(t, put, , dest, source, s.block, pe);
    else if (t->form == NBI)
        SIZED(t, put, _nbi, dest, source, s.block, pe);
    else if (t->form == STRIDED)
        SIZED(t, iput, , dest, source, s.dest_stride, s.source_stride, s.count, pe);
    else if (t->form == BLOCKS)
        SIZED(t, ibput, , dest, source, s.dest_stride, s.source_stride, s.block, s.count, pe);
    else if (t->form == SIGNAL)
        SIZED(t, put, _signal, dest, source, s.block, signal.real, value, op, pe);
    else
        SIZED(t, put, _signal_nbi, dest, source, s.block, signal.real, value, op, pe);
}

/* Every member puts new data, and overwrites its source as soon as that is allowed. */
static void put_round(const struct transfer *t, struct extent signal)
{
    const struct group *const group = &t->group;
    const int op = draw(2) ? SHMEM_SIGNAL_SET : SHMEM_SIGNAL_ADD;
    scramble_members(group, t->source);
    for (int rank = 0; rank < group->size; rank++) {
        const int pe = group->pes[partner(t, rank)];
        model_copy(model(t->dest, pe), model(t->source, group->pes[rank]), t->shape);
        *(uint64_t *)model(signal, pe) += t->form >= SIGNAL;
    }
    if (group->rank >= 0)
        put(t, signal, op);
    if (t->form != NBI && t->form != SIGNAL_NBI)
        scramble_members(group, t->source);
}

/* What follows a put. After all but the first, the target may look at once. */
enum sequel {
    NOTHING,
    FENCE_AND_FLAG,
    QUIET_AND_SYNC,
    SEQUELS
};

void put_step(void)
{
    struct transfer t = draw_transfer(true);
    const struct group *const group = &t.group;
    const struct extent flag = claim(8, 8, SYMMETRIC, "put's flag");
    const enum sequel sequel = t.form >= SIGNAL ? NOTHING : (enum sequel)draw(SEQUELS);
    const bool variant = draw(2);

    if (draw(3) == 0) { /* An earlier put to the same place, which a fence makes the loser. */
        struct transfer earlier = t;
        earlier.form = t.form >= SIGNAL ? NBI : t.form;
        earlier.source = claim(t.source.bytes, t.shape.width, ANYWHERE, "earlier put's source");
        put_round(&earlier, flag);
        if (group->rank >= 0)
            shmem_ctx_fence(group->ctx);
    }
    put_round(&t, flag);
    for (int rank = 0; rank < group->size; rank++)
        *(uint64_t *)model(flag, group->pes[rank]) += sequel == FENCE_AND_FLAG;
    if (group->rank < 0 || (t.form < SIGNAL && sequel == NOTHING))
        return;

    const uint64_t raised = *(uint64_t *)model(flag, me);
    if (t.form >= SIGNAL) {
        if (t.form == SIGNAL_NBI)
            complete(&t, variant);
        REQUIRE(shmem_signal_wait_until(flag.real, SHMEM_CMP_EQ, raised) == raised);
    } else if (sequel == FENCE_AND_FLAG) {
        const int rank = partner(&t, group->rank);
        const uint64_t value = *(uint64_t *)model(flag, group->pes[rank]);
        shmem_ctx_fence(group->ctx);
        if (variant)
            ON(group, uint64_atomic_set, flag.real, value, target(group, rank));
        else
            ON(group, uint64_atomic_inc, flag.real, target(group, rank));
        shmem_uint64_wait_until(flag.real, SHMEM_CMP_EQ, raised);
    } else {
        complete(&t, variant);
        group_sync(group);
    }
    expect(t.dest);
}
