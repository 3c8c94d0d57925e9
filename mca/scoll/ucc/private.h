/* scoll/ucc: collectives by the Unified Collective Communication library, which reaches switches
 * that reduce and multicast. A process has one UCC context, and a group gets its UCC team when the
 * first call comes. */
#ifndef MCA_SCOLL_UCC_PRIVATE_H
#define MCA_SCOLL_UCC_PRIVATE_H

#include <tessera/scoll.h>
#include <ucc/api/ucc.h>

// clang-format off
#define TSR_UCC_FUNCTIONS(X) \
    X(status_string) X(lib_config_read) X(lib_config_release) X(init_version) \
    X(lib_get_attr) X(context_config_read) X(context_config_modify) X(context_config_release) \
    X(context_create) X(context_progress) X(team_create_post) X(team_create_test) \
    X(team_destroy) X(collective_init) X(collective_post) X(collective_finalize)
// clang-format on

#define TSR_UCC_POINTER(name) __typeof__(ucc_##name) *(name);
typedef struct tsr_ucc_functions {
    TSR_UCC_FUNCTIONS(TSR_UCC_POINTER)
} tsr_ucc_functions_t;

/* A group's state. */
typedef struct tsr_ucc_team {
    ucc_team_h handle;
    bool refused; /* UCC could not make it */
    unsigned broadcasts;
} tsr_ucc_team_t;

#pragma GCC visibility push(hidden)

extern tsr_ucc_functions_t tsr_ucc;

void tsr_ucc_require(ucc_status_t status, const char *action);

/* Collective. If some PE cannot start UCC, no team will be ready. */
void tsr_ucc_start(tsr_group_t *world);
void tsr_ucc_stop(void);

/* Collective: whether the group has a team, which it makes if need be. */
bool tsr_ucc_team_ready(tsr_group_t *group, tsr_ucc_team_t *team);
void tsr_ucc_team_free(tsr_ucc_team_t *team);

void tsr_ucc_progress(void);

tsr_coll_fn_t tsr_ucc_sync, tsr_ucc_broadcast, tsr_ucc_collect, tsr_ucc_fcollect, tsr_ucc_alltoall,
    tsr_ucc_reduce;

#pragma GCC visibility pop

#endif
