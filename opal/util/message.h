/* The core's side of the messages in <tessera/base.h>. */
#ifndef OPAL_UTIL_MESSAGE_H
#define OPAL_UTIL_MESSAGE_H

#include <tessera/base.h>

/* From now on messages name `pe`. tsr_fatal calls `before`, prints, and calls `after` to end the
 * other PEs. */
void tsr_message_setup(int pe, void (*before)(void), void (*after)(void));

#endif
