/* Tessera SDK: the scoll framework, collectives.
 *
 * Each group has a chain of modules, highest priority first. A call goes to the first module that
 * has the operation and does not decline it. The chain ends in a module that takes everything. */
#ifndef TESSERA_FRAMEWORK_SCOLL_H
#define TESSERA_FRAMEWORK_SCOLL_H

#include <tessera/component.h>
#include <tessera/types.h>
#include <tessera/wait.h>

#define TSR_SCOLL_VERSION 1
#define TSR_SCOLL_COMPONENT(functions) TSR_COMPONENT_HEADER("scoll", TSR_SCOLL_VERSION, functions)

typedef enum tsr_coll_op {
    TSR_COLL_SYNC,
    TSR_COLL_BROADCAST,
    TSR_COLL_COLLECT,
    TSR_COLL_FCOLLECT,
    TSR_COLL_ALLTOALL,
    TSR_COLL_REDUCE,
    TSR_COLL_SCAN,
    TSR_COLL_EXCHANGE,
    TSR_COLL_OPS
} tsr_coll_op_t;

typedef enum tsr_type {
    TSR_INT8,
    TSR_INT16,
    TSR_INT32,
    TSR_INT64,
    TSR_UINT8,
    TSR_UINT16,
    TSR_UINT32,
    TSR_UINT64,
    TSR_FLOAT,
    TSR_DOUBLE,
    TSR_LONG_DOUBLE,
    TSR_COMPLEX_FLOAT,
    TSR_COMPLEX_DOUBLE,
    TSR_TYPES
} tsr_type_t;

typedef enum tsr_operator {
    TSR_AND,
    TSR_OR,
    TSR_XOR,
    TSR_MAX,
    TSR_MIN,
    TSR_SUM,
    TSR_PROD,
    TSR_OPERATORS
} tsr_operator_t;

/* out[i] = left[i] OP right[i]. `out` may equal either input; otherwise nothing overlaps. */
typedef void tsr_combine_t(void *out, const void *left, const void *right, size_t count);

/* NULL if the type lacks the operator. */
TSR_EXPORT tsr_combine_t *tsr_combiner(tsr_type_t type, tsr_operator_t reduction);

/* The same, but each result also goes to `copy`, which is faster than copying afterwards. Like
 * `out`, it may be one of the inputs. */
typedef void tsr_combine_twice_t(void *out, void *copy, const void *left, const void *right,
                                 size_t count);
TSR_EXPORT tsr_combine_twice_t *tsr_combiner_twice(tsr_type_t type, tsr_operator_t reduction);

/* One call, already checked. All but the following is equal on every member:
 * - collect's count. Its module checks dest, with tsr_symm_check, once it knows the total;
 * - pointers that this member has no use for, which may be anything: those of a zero count, a
 *   broadcast's source off the root, and the root's dest with skip_root.
 * Never touch a member's buffers before it has arrived or after it has returned. A reduction or
 * scan may have dest == source, as may a broadcast. A reduction gives the same bits on every
 * member, run after run. A zero-count reduction still synchronises. */
typedef struct tsr_coll {
    tsr_coll_op_t op;
    const char *routine; /* for messages */
    void *dest;
    const void *source;
    size_t count;            /* elements; for alltoall, per pair of members */
    size_t width;            /* bytes in an element */
    ptrdiff_t dest_stride;   /* alltoall: in elements, at least 1 */
    ptrdiff_t source_stride; /* likewise */
    int root;                /* broadcast: a rank */
    bool skip_root;          /* broadcast: leave the root's dest alone */
    bool exclusive;          /* scan: rank 0 gets zeros */
    bool local_buffers;      /* the library's own call: dest and source need not be symmetric */
    tsr_type_t type;         /* reduce and scan */
    tsr_operator_t reduction;
    tsr_combine_t *combine;

    /* exchange: see <tessera/records.h>. `count` is the most records that any member has, `width`
     * the bytes of one in all arrays together, and there is no dest or source. */
    struct tsr_records *records;
} tsr_coll_t;

/* Returns false to decline: before communicating, and only on values equal on all members. */
typedef bool tsr_coll_fn_t(tsr_group_t *group, void *state, const tsr_coll_t *call);

/* A named algorithm for one operation. Rules files, oshmem_tune and oshmem_verify may ask for it at
 * any size, so it declines what it cannot do. */
typedef struct tsr_algorithm {
    tsr_coll_op_t op;
    const char *name; /* one word, and not "auto", which stands for the plain entry */
    tsr_coll_fn_t *run;
} tsr_algorithm_t;

typedef struct tsr_scoll {
    /* Called on all members when a group is made, lowest priority first, so tsr_scoll_run already
     * works through the modules below. All members must return the same; false stays out of this
     * group's chain. Optional: without it the module joins every chain with a NULL state. */
    bool (*enable)(tsr_group_t *group, void **state);

    /* Every member has left the group's last collective. Optional. */
    void (*disable)(tsr_group_t *group, void *state);

    /* NULL inherits the operation. */
    tsr_coll_fn_t *sync;
    tsr_coll_fn_t *broadcast;
    tsr_coll_fn_t *collect;
    tsr_coll_fn_t *fcollect;
    tsr_coll_fn_t *alltoall;
    tsr_coll_fn_t *reduce;
    tsr_coll_fn_t *scan;

    /* Optional; ends with a row of zeros. If the component has a job-wide TSR_PARAM_CHOICE named
     * <operation>_alg, with tsr_coll_name's names, a value that names a row forces that row ahead
     * of all rules and priorities. collect_alg also stands in for an unset fcollect_alg. */
    const tsr_algorithm_t *algorithms;

    /* Optional, for verbose output: the name of the algorithm that the plain entry uses for this
     * call, or NULL. It has no side effects. */
    const char *(*explain)(const tsr_group_t *group, void *state, const tsr_coll_t *call);

    /* One more operation; NULL inherits it. */
    tsr_coll_fn_t *exchange;
} tsr_scoll_t;

/* Runs a collective through the group's chain. */
TSR_EXPORT void tsr_scoll_run(tsr_group_t *group, const tsr_coll_t *call);

/* "barrier", "broadcast", "collect", "fcollect", "alltoall", "reduce", "scan" or "exchange". */
TSR_EXPORT const char *tsr_coll_name(tsr_coll_op_t op);

/* The rest is for single-threaded programs that test or time algorithms. */
typedef struct tsr_candidate {
    tsr_coll_op_t op;
    const char *module;
    const char *algorithm; /* "auto" for the plain entry */
} tsr_candidate_t;

/* The selected components' algorithms, highest priority first; NULL past the last. */
TSR_EXPORT const tsr_candidate_t *tsr_scoll_candidate(size_t index);

/* Offers the program's calls of that operation to this candidate first, until the next pin; NULL
 * ends it. All PEs pin between the same two collectives. Returns how many calls the candidate that
 * was pinned before has served: it may have declined, or be absent from a group's chain. */
TSR_EXPORT uint64_t tsr_scoll_pin(const tsr_candidate_t *candidate);

#endif
