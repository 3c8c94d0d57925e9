/* From a described call to the typed routine. */
#include "call.h"

#include <shmemx.h>

/* Each list gives X(constant, name in the routines, C type). */
/* clang-format off */
#define SIGNED_TYPES(X) \
    X(TSR_INT8, int8, int8_t) \
    X(TSR_INT16, int16, int16_t) \
    X(TSR_INT32, int32, int32_t) \
    X(TSR_INT64, int64, int64_t)
#define INTEGER_TYPES(X) \
    SIGNED_TYPES(X) \
    X(TSR_UINT8, uint8, uint8_t) \
    X(TSR_UINT16, uint16, uint16_t) \
    X(TSR_UINT32, uint32, uint32_t) \
    X(TSR_UINT64, uint64, uint64_t)
#define REAL_TYPES(X) \
    X(TSR_FLOAT, float, float) \
    X(TSR_DOUBLE, double, double) \
    X(TSR_LONG_DOUBLE, longdouble, long double)
#define COMPLEX_TYPES(X) \
    X(TSR_COMPLEX_FLOAT, complexf, float _Complex) \
    X(TSR_COMPLEX_DOUBLE, complexd, double _Complex)
/* clang-format on */
#define ALL_TYPES(X) INTEGER_TYPES(X) REAL_TYPES(X) COMPLEX_TYPES(X)
#define ACTIVE_SET_INTEGERS(X)                                                                     \
    X(TSR_INT16, short, short) X(TSR_INT32, int, int) X(TSR_INT64, longlong, long long)

static long psync[SHMEM_REDUCE_SYNC_SIZE];

/* The library never touches pWrk, so it need not grow with the count. */
static long double pwrk[SHMEM_REDUCE_MIN_WRKDATA_SIZE];

size_t type_width(tsr_type_t type)
{
#define WIDTH(constant, name, c_type) [constant] = sizeof(c_type),
    static const size_t widths[TSR_TYPES] = {ALL_TYPES(WIDTH)};
    return widths[type];
}

const char *type_name(tsr_type_t type)
{
#define NAME(constant, name, c_type) [constant] = #name,
    static const char *const names[TSR_TYPES] = {ALL_TYPES(NAME)};
    return names[type];
}

bool call_exists(const members_t *members, const call_t *call)
{
    const bool team = members->team != SHMEM_TEAM_INVALID;
    const tsr_type_t type = call->type;
    switch (call->op) {
    case TSR_COLL_SYNC:
        return true;
    case TSR_COLL_REDUCE:
        return tsr_combiner(type, call->reduction) &&
               (team || type >= TSR_FLOAT || (type >= TSR_INT16 && type <= TSR_INT64));
    case TSR_COLL_SCAN:
        return team && call->reduction == TSR_SUM;
    default:
        return team ? type <= TSR_INT64 || type == TSR_LONG_DOUBLE
                    : type == TSR_INT32 || type == TSR_INT64;
    }
}

#define KEY(type, variant) ((int)(type)*8 + (int)(variant))

/* The cases for one type; ONE makes the case for one operator. */
#define ARITHMETIC(ONE, ...) ONE(TSR_SUM, sum, __VA_ARGS__) ONE(TSR_PROD, prod, __VA_ARGS__)
#define ORDERED(ONE, ...)                                                                          \
    ARITHMETIC(ONE, __VA_ARGS__) ONE(TSR_MAX, max, __VA_ARGS__) ONE(TSR_MIN, min, __VA_ARGS__)
#define BITWISE(ONE, ...)                                                                          \
    ORDERED(ONE, __VA_ARGS__)                                                                      \
    ONE(TSR_AND, and, __VA_ARGS__) ONE(TSR_OR, or, __VA_ARGS__) ONE(TSR_XOR, xor, __VA_ARGS__)
#define INTEGER_CASES(...) BITWISE(REDUCE, __VA_ARGS__)
#define REAL_CASES(...) ORDERED(REDUCE, __VA_ARGS__)
#define COMPLEX_CASES(...) ARITHMETIC(REDUCE, __VA_ARGS__)

static int reduce_team(shmem_team_t team, const call_t *call, void *dest, const void *source)
{
#define REDUCE(reduction, word, type, name, c_type)                                                \
    case KEY(type, reduction):                                                                     \
        return shmem_##name##_##word##_reduce(team, dest, source, call->count);
    switch (KEY(call->type, call->reduction)) {
        INTEGER_TYPES(INTEGER_CASES)
        REAL_TYPES(REAL_CASES)
        COMPLEX_TYPES(COMPLEX_CASES)
    default:
        return -1;
    }
#undef REDUCE
}

static int reduce_active_set(const members_t *set, const call_t *call, void *dest,
                             const void *source)
{
#define REDUCE(reduction, word, type, name, c_type)                                                \
    case KEY(type, reduction):                                                                     \
        shmem_##name##_##word##_to_all(dest, source, (int)call->count, set->start,                 \
                                       set->log_stride, set->size, (c_type *)pwrk, psync);         \
        return 0;
    switch (KEY(call->type, call->reduction)) {
        ACTIVE_SET_INTEGERS(INTEGER_CASES)
        REAL_TYPES(REAL_CASES)
        COMPLEX_TYPES(COMPLEX_CASES)
    default:
        return -1;
    }
#undef REDUCE
}

static int scan(shmem_team_t team, const call_t *call, void *dest, const void *source)
{
#define SCAN(type, name, c_type)                                                                   \
    case type:                                                                                     \
        return call->exclusive ? shmem_##name##_sum_exscan(team, dest, source, call->count)        \
                               : shmem_##name##_sum_inscan(team, dest, source, call->count);
    switch (call->type) {
        ALL_TYPES(SCAN)
    default:
        return -1;
    }
}

static int move_team(shmem_team_t team, const call_t *call, void *dest, const void *source)
{
    const ptrdiff_t dest_stride = (ptrdiff_t)call->dest_stride;
    const ptrdiff_t source_stride = (ptrdiff_t)call->source_stride;
#define MOVE_TEAM(type, name, c_type)                                                              \
    case KEY(type, TSR_COLL_BROADCAST):                                                            \
        return shmem_##name##_broadcast(team, dest, source, call->count, call->root);              \
    case KEY(type, TSR_COLL_COLLECT):                                                              \
        return shmem_##name##_collect(team, dest, source, call->count);                            \
    case KEY(type, TSR_COLL_FCOLLECT):                                                             \
        return shmem_##name##_fcollect(team, dest, source, call->count);                           \
    case KEY(type, TSR_COLL_ALLTOALL):                                                             \
        return dest_stride == 1 && source_stride == 1                                              \
                   ? shmem_##name##_alltoall(team, dest, source, call->count)                      \
                   : shmem_##name##_alltoalls(team, dest, source, dest_stride, source_stride,      \
                                              call->count);
    switch (KEY(call->type, call->op)) {
        SIGNED_TYPES(MOVE_TEAM)
        MOVE_TEAM(TSR_LONG_DOUBLE, longdouble, long double)
    default:
        return -1;
    }
}

static int move_active_set(const members_t *set, const call_t *call, void *dest, const void *source)
{
#define SET set->start, set->log_stride, set->size, psync
#define MOVE_SET(type, bits)                                                                       \
    case KEY(type, TSR_COLL_BROADCAST):                                                            \
        shmem_broadcast##bits(dest, source, call->count, call->root, SET);                         \
        return 0;                                                                                  \
    case KEY(type, TSR_COLL_COLLECT):                                                              \
        shmem_collect##bits(dest, source, call->count, SET);                                       \
        return 0;                                                                                  \
    case KEY(type, TSR_COLL_FCOLLECT):                                                             \
        shmem_fcollect##bits(dest, source, call->count, SET);                                      \
        return 0;                                                                                  \
    case KEY(type, TSR_COLL_ALLTOALL):                                                             \
        shmem_alltoalls##bits(dest, source, (ptrdiff_t)call->dest_stride,                          \
                              (ptrdiff_t)call->source_stride, call->count, SET);                   \
        return 0;
    switch (KEY(call->type, call->op)) {
        MOVE_SET(TSR_INT32, 32)
        MOVE_SET(TSR_INT64, 64)
    default:
        return -1;
    }
}

/* For timing: `count` records in dest, dealt round the members, so that each gets as many back. */
static int deal(const members_t *members, const call_t *call, int *dest)
{
    size_t count = call->count;
    shmemx_array_t array = {dest, 2 * sizeof *dest, count, SHMEMX_ARRAY_FIXED};
    int rank = members->rank;
    for (size_t i = 0; i < count; i++) {
        dest[2 * i] = rank;
        rank = rank + 1 < members->size ? rank + 1 : 0;
    }
    return shmemx_exchange(members->team, &array, 1, &count, 0, 0);
}

int call_make(const members_t *members, const call_t *call, void *dest, const void *source)
{
    const bool team = members->team != SHMEM_TEAM_INVALID;
    switch (call->op) {
    case TSR_COLL_SYNC:
        if (team)
            return shmem_team_sync(members->team);
        shmem_barrier(members->start, members->log_stride, members->size, psync);
        return 0;
    case TSR_COLL_REDUCE:
        return team ? reduce_team(members->team, call, dest, source)
                    : reduce_active_set(members, call, dest, source);
    case TSR_COLL_SCAN:
        return scan(members->team, call, dest, source);
    case TSR_COLL_EXCHANGE:
        return deal(members, call, dest);
    default:
        return team ? move_team(members->team, call, dest, source)
                    : move_active_set(members, call, dest, source);
    }
}

members_t members_split(int start, int stride, int size)
{
    members_t members = {.size = size};
    if (shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, size, NULL, 0, &members.team))
        tsr_fatal(NULL, "cannot make a team of %d PEs.\nRaise oshmem_max_teams.", size);
    members.rank = shmem_team_my_pe(members.team);
    return members;
}

void members_free(const members_t *members)
{
    if (members->team != SHMEM_TEAM_INVALID)
        shmem_team_destroy(members->team);
}

int members_pe(const members_t *members, int rank)
{
    if (members->team == SHMEM_TEAM_INVALID)
        return members->start + (rank << members->log_stride);
    return shmem_team_translate_pe(members->team, rank, SHMEM_TEAM_WORLD);
}
