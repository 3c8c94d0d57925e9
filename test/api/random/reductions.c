/* Reductions and scans. The values are small integers, so that no type overflows or rounds and
 * the order of the operations cannot matter. */
#include "random.h"

enum type {
    INT16,
    INT32,
    INT64,
    DOUBLE,
    TYPES
};

enum op {
    AND, /* These three are not for DOUBLE. */
    OR,
    XOR,
    MAX,
    MIN,
    PROD,
    SUM,
    INSCAN, /* These two are not for active sets. */
    EXSCAN,
    OPS
};

static const size_t widths[TYPES] = {2, 4, 8, 8};

static void store(void *array, enum type type, size_t i, int64_t value)
{
    if (type == INT16)
        ((int16_t *)array)[i] = (int16_t)value;
    else if (type == INT32)
        ((int32_t *)array)[i] = (int32_t)value;
    else if (type == INT64)
        ((int64_t *)array)[i] = value;
    else
        ((double *)array)[i] = (double)value;
}

static int64_t operand(enum op op, int rank, uint64_t noise)
{
    if (op == PROD)
        return (noise & 1 ? -1 : 1) * (rank < 8 ? 1 + (int64_t)(noise >> 1 & 1) : 1);
    return (int64_t)(noise % 1001) - 500;
}

static int64_t combine(enum op op, int64_t a, int64_t b)
{
    switch (op) {
    case AND:
        return a & b;
    case OR:
        return a | b;
    case XOR:
        return a ^ b;
    case MAX:
        return a > b ? a : b;
    case MIN:
        return a < b ? a : b;
    case PROD:
        return a * b;
    default:
        return a + b;
    }
}

/* These pick the routine for the type, and use the parameters of call(). */
#define TEAM_CALL(prefix, name) REQUIRE(shmem_##prefix##_##name(g->team, dest, source, count) == 0)
#define SET_CALL(prefix, name)                                                                     \
    shmem_##prefix##_##name(dest, source, (int)count, SET(g), work, g->psync)
#define TEAM_INTEGERS(name)                                                                        \
    (type == INT16   ? TEAM_CALL(int16, name)                                                      \
     : type == INT32 ? TEAM_CALL(int32, name)                                                      \
                     : TEAM_CALL(int64, name))
#define SET_INTEGERS(name)                                                                         \
    (type == INT16   ? SET_CALL(short, name)                                                       \
     : type == INT32 ? SET_CALL(int, name)                                                         \
                     : SET_CALL(longlong, name))
#define TEAM_ANY(name) (type == DOUBLE ? TEAM_CALL(double, name) : TEAM_INTEGERS(name))
#define SET_ANY(name) (type == DOUBLE ? SET_CALL(double, name) : SET_INTEGERS(name))

static void call(const struct group *g, enum op op, enum type type, void *dest, const void *source,
                 size_t count)
{
    static double works[MAX_EPOCH][MAX_EXTENT / 16 + 1 + SHMEM_REDUCE_MIN_WRKDATA_SIZE];
    void *const work = works[step % MAX_EPOCH];
    if (op == AND)
        g->active_set ? SET_INTEGERS(and_to_all) : TEAM_INTEGERS(and_reduce);
    else if (op == OR)
        g->active_set ? SET_INTEGERS(or_to_all) : TEAM_INTEGERS(or_reduce);
    else if (op == XOR)
        g->active_set ? SET_INTEGERS(xor_to_all) : TEAM_INTEGERS(xor_reduce);
    else if (op == MAX)
        g->active_set ? SET_ANY(max_to_all) : TEAM_ANY(max_reduce);
    else if (op == MIN)
        g->active_set ? SET_ANY(min_to_all) : TEAM_ANY(min_reduce);
    else if (op == PROD)
        g->active_set ? SET_ANY(prod_to_all) : TEAM_ANY(prod_reduce);
    else if (op == SUM)
        g->active_set ? SET_ANY(sum_to_all) : TEAM_ANY(sum_reduce);
    else if (op == INSCAN)
        TEAM_ANY(sum_inscan);
    else
        TEAM_ANY(sum_exscan);
}

void reduce_step(void)
{
    const struct group group = draw_group();
    const enum op op = (enum op)draw(group.active_set ? INSCAN : OPS);
    const enum type type = (enum type)draw(op <= XOR ? DOUBLE : TYPES);
    const size_t width = widths[type];
    const size_t count = draw_size(MAX_EXTENT / width);
    const bool in_place = draw(3) == 0;
    const uint64_t salt = draw(SIZE_MAX);
    const struct extent dest =
        claim(count * width, width, SYMMETRIC, op >= INSCAN ? "scan's dest" : "reduction's dest");
    const struct extent source =
        in_place ? dest : claim(count * width, width, SYMMETRIC, "reduction's source");

    for (size_t i = 0; i < count; i++) {
        int64_t before[MAX_PES + 1]; /* the result of the ranks before each one */
        before[0] = 0;
        for (int rank = 0; rank < group.size; rank++) {
            const int64_t value = operand(op, rank, mix(salt + i * MAX_PES + (size_t)rank));
            before[rank + 1] = rank == 0 ? value : combine(op, before[rank], value);
            if (rank == group.rank)
                store(source.real, type, i, value);
        }
        for (int rank = 0; rank < group.size; rank++)
            store(model(dest, group.pes[rank]), type, i,
                  before[op < INSCAN ? group.size : rank + (op == INSCAN)]);
    }

    /* In place, writing the source also writes a dest, which has to be ready on all members.
     * An active set's one pSync is taken. */
    if (in_place && group.active_set)
        shmem_sync_all();
    else if (in_place && group.rank >= 0)
        group_sync(&group);
    if (group.rank >= 0)
        call(&group, op, type, dest.real, source.real, count);
    if (!in_place)
        scramble_members(&group, source);
    if (group.rank >= 0)
        expect(dest);
}
