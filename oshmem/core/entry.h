/* What the generated routines call: each body is one call to a function of these headers.
 *
 * `routine` is the public name, for messages. `width` is an element's size in bytes, and counts
 * and strides are in elements, exactly as the program gave them. Forms without a context pass
 * SHMEM_CTX_DEFAULT. Everything is checked on this side. */
#ifndef OSHMEM_CORE_ENTRY_H
#define OSHMEM_CORE_ENTRY_H

#include "oshmem/core/group/collective.h"
#include "oshmem/core/group/team.h"
#include "oshmem/core/heap/heap.h"
#include "oshmem/core/rma/amo.h"
#include "oshmem/core/rma/context.h"
#include "oshmem/core/rma/rma.h"
#include "oshmem/core/runtime/init.h"
#include "oshmem/core/sync/lock.h"
#include "oshmem/core/sync/wait_until.h"

#endif
