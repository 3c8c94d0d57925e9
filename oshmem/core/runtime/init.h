/* Starting and ending the library, and what a program may ask about it. */
#ifndef OSHMEM_CORE_RUNTIME_INIT_H
#define OSHMEM_CORE_RUNTIME_INIT_H

#include <tessera/group.h>
#include <tessera/job.h>

void tsr_api_init(const char *routine);
int tsr_api_init_thread(const char *routine, int requested, int *provided);
void tsr_api_start_pes(const char *routine);
void tsr_api_finalize(const char *routine);
_Noreturn void tsr_api_global_exit(int status);

int tsr_api_my_pe(const char *routine);
int tsr_api_n_pes(const char *routine);
void tsr_api_query_initialized(int *initialized);
void tsr_api_query_thread(int *provided);
void tsr_api_info_get_version(int *major, int *minor);
void tsr_api_info_get_name(char *name);

int tsr_api_pe_accessible(const char *routine, int pe);
int tsr_api_addr_accessible(const char *routine, const void *address, int pe);

/* The library does not define this. If a preloaded tool does, it is called when all PEs have
 * reached their last finalize, or exited with 0, and before anything is taken down. `all` holds
 * every PE, and is for tsr_group_send and tsr_group_recv: collectives are over. */
TSR_EXPORT void tsr_tool_finalize(tsr_group_t *all);

#endif
