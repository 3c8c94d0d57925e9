/* spml/sm: the PEs of a node map each other's segments. Shared by this component's files. */
#ifndef MCA_SPML_SM_SM_H
#define MCA_SPML_SM_SM_H

#include <tessera/spml.h>

/* The PEs that share memory with this one. The first is their leader. */
typedef struct tsr_sm_domain {
    const int *pes;
    int count;
} tsr_sm_domain_t;

extern const tsr_spml_t tsr_sm_table;

/* attach.c. `inboxes`, by world PE, gets where each PE's inbox is mapped. */
void tsr_sm_listen(const tsr_sm_domain_t *domain);
void tsr_sm_attach(const tsr_sm_domain_t *domain, void *own_inbox, void **inboxes);
void tsr_sm_detach(void);

/* inbox.c */
void tsr_sm_inbox_open(const tsr_sm_domain_t *domain);
void tsr_sm_inbox_close(void);
void tsr_sm_send(void *ctx, int pe, const tsr_am_t *message);
void tsr_sm_reply(const tsr_am_origin_t *origin, const tsr_am_t *message);
bool tsr_sm_progress(void);
void tsr_sm_serve(void);

#endif
