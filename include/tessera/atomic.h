/* Tessera SDK: what an atomic component includes: its framework, and the core's services. */
#ifndef TESSERA_ATOMIC_H
#define TESSERA_ATOMIC_H

#include <tessera/framework/atomic.h>
#include <tessera/spml.h>

#endif
