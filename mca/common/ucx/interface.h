/* libtessera_ucx is the network engine with UCX as its driver. spml/ucx and atomic/ucx open it with
 * dlopen, so that a job which needs no UCX never loads it, and one that does can set it up first.
 */
#ifndef MCA_COMMON_UCX_INTERFACE_H
#define MCA_COMMON_UCX_INTERFACE_H

#include "../net/engine.h"

#define TSR_UCX_LIBRARY "libtessera_ucx.so"

#endif
