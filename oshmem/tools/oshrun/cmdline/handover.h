/* oshrun has no remote daemon. For other hosts it becomes a launcher that has one. */
#ifndef OSHRUN_HANDOVER_H
#define OSHRUN_HANDOVER_H

#include "oshmem/tools/oshrun/cmdline/hosts.h"
#include "oshmem/tools/oshrun/cmdline/options.h"

/* Whether we are in a Slurm allocation of several nodes. */
bool handover_in_allocation(void);

/* The nodes of Slurm's allocation, or 0 outside one. */
int handover_allocated_nodes(void);

/* Finds a launcher and executes it. `hosts` is empty if Slurm chooses the hosts. */
_Noreturn void handover(const struct options *options, const struct hosts *hosts);

#endif
