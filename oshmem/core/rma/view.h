/* The view through which <shmem.h> does small operations in place. */
#ifndef OSHMEM_CORE_RMA_VIEW_H
#define OSHMEM_CORE_RMA_VIEW_H

/* Makes it agree with tsr_state: open while the library runs, unless a tool must see every call. */
void tsr_view_update(void);

#endif
