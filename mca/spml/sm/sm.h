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

enum {
    TSR_SM_FILES_MAX = 2
};

/* Where a PE keeps one of its segments. */
typedef struct tsr_sm_extent {
    int file; /* which of its files, or -1 */
    size_t offset;
    size_t size;
} tsr_sm_extent_t;

/* maps.c. Between the first and the third, tsr_sm_map maps those of a peer's first `count` segments
 * that lie in its file number `file`, which is `fd` here. It fails with errno. */
void tsr_sm_maps_begin(int peers, const tsr_sm_extent_t *own);
bool tsr_sm_map(int pe, int fd, int file, const tsr_sm_extent_t *extents, int count);
void tsr_sm_maps_end(void);
void tsr_sm_unmap(void);

/* inbox.c */
void tsr_sm_inbox_open(const tsr_sm_domain_t *domain);
void tsr_sm_inbox_close(void);
void tsr_sm_send(void *ctx, int pe, const tsr_am_t *message);
void tsr_sm_reply(const tsr_am_origin_t *origin, const tsr_am_t *message);
bool tsr_sm_progress(void);
void tsr_sm_serve(void);

#endif
