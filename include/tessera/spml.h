/* Tessera SDK: what a transport includes: its framework, and the core's services to it. */
#ifndef TESSERA_SPML_H
#define TESSERA_SPML_H

#include <tessera/framework/spml.h>
#include <tessera/job.h>

/* NULL past the last one. */
TSR_EXPORT const tsr_segment_t *tsr_segment(int index);

/* Equal on two PEs if they run the same executable. Only then is static data symmetric. */
TSR_EXPORT uint64_t tsr_executable_id(void);

/* True from the moment that this PE has nothing left to do but wait for the others to finalize.
 * A peer that disconnects after that is no error. */
TSR_EXPORT bool tsr_finalizing(void);

/* A program that exits without finalizing does so in the library's destructor. A transport built on
 * libraries with destructors of their own calls this from its destructor, which runs before theirs.
 */
TSR_EXPORT void tsr_unloading(void);

TSR_EXPORT tsr_ctx_t *tsr_default_ctx(void);

#endif
