/* A preloaded tool's last chance in a process that crashes, or that tsr_fatal ends. */
#ifndef OPAL_UTIL_DYING_H
#define OPAL_UTIL_DYING_H

#include <tessera/base.h>

/* The library does not define this. It may be called in a signal handler, and returns soon. */
TSR_EXPORT void tsr_tool_dying(bool crashed) __attribute__((weak));

#endif
