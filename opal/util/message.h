/* The core's side of the messages in <tessera/base.h>. */
#ifndef OPAL_UTIL_MESSAGE_H
#define OPAL_UTIL_MESSAGE_H

#include <tessera/base.h>

/* From now on messages name `pe`, and tsr_fatal calls `on_fatal` to end the other PEs. */
void tsr_message_setup(int pe, void (*on_fatal)(void));

#endif
