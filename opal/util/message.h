/* The core's side of the messages in <tessera/base.h>. */
#ifndef OPAL_UTIL_MESSAGE_H
#define OPAL_UTIL_MESSAGE_H

#include <tessera/base.h>

/* From now on messages name `pe`. tsr_fatal calls `before`, prints, and calls `after` to end the
 * other PEs. */
void tsr_message_setup(int pe, void (*before)(void), void (*after)(void));

/* In place of fflush(NULL), which waits for each stream's lock in turn. A thread that reads, or
 * keeps printing, may never give one up. */
void tsr_flush_streams(void);

#endif
