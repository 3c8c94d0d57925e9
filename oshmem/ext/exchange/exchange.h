/* Record exchange: checks a call, hands it to the scoll chain, and puts the result in place. */
#ifndef OSHMEM_EXT_EXCHANGE_EXCHANGE_H
#define OSHMEM_EXT_EXCHANGE_EXCHANGE_H

#include <shmem.h>
#include <tessera/ext/exchange.h>

int tsr_api_exchange(const char *routine, shmem_team_t team, shmemx_array_t *arrays, size_t narrays,
                     size_t *count, size_t pe_offset, long options);
int tsr_api_exchange_to(const char *routine, shmem_team_t team, shmemx_array_t *arrays,
                        size_t narrays, size_t *count, const int *pes, size_t pe_stride,
                        long options);

#endif
