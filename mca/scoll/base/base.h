/* The scoll framework's base: builds each group's chain of modules. For the core. */
#ifndef MCA_SCOLL_BASE_BASE_H
#define MCA_SCOLL_BASE_BASE_H

#include "opal/mca/mca.h"

#include <tessera/framework/scoll.h>

extern tsr_framework_t tsr_scoll_framework;

/* Opens the loaded components, before the wire-up, and closes them. */
void tsr_scoll_open(void);
void tsr_scoll_close(void);

/* Stands for this PE's rules, or for having none. tsr_rules_compare ends the job unless another
 * PE's is the same: PEs that chose different algorithms would hang. */
uint64_t tsr_rules_digest(void);
void tsr_rules_compare(uint64_t digest);

/* Collective: sets group->chain. Threads may do this for different groups at once. */
void tsr_scoll_attach(tsr_group_t *group);

/* Frees the chain. With `synchronise` it is collective, and first makes sure that every member has
 * left the modules; without, the caller knows that they have. */
void tsr_scoll_detach(tsr_group_t *group, bool synchronise);

/* Collective: combines a few private words across a group, in place. */
void tsr_agree(tsr_group_t *group, uint64_t *words, size_t count, tsr_operator_t reduction);

#endif
