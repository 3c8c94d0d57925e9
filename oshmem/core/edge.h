/* What the generated routines call: each body is one call to a function of these headers.
 *
 * `routine` is the public name, for messages. `width` is an element's size in bytes, and counts
 * and strides are in elements, exactly as the program gave them. Forms without a context pass
 * SHMEM_CTX_DEFAULT. Everything is checked on this side. */
#ifndef OSHMEM_CORE_EDGE_H
#define OSHMEM_CORE_EDGE_H

#include "oshmem/core/amo.h"
#include "oshmem/core/collective.h"
#include "oshmem/core/context.h"
#include "oshmem/core/heap.h"
#include "oshmem/core/life.h"
#include "oshmem/core/lock.h"
#include "oshmem/core/rma.h"
#include "oshmem/core/team.h"
#include "oshmem/core/until.h"

#endif
