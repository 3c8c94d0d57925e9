/* Tessera SDK: what a collective component includes: its framework, and the core's services. */
#ifndef TESSERA_SCOLL_H
#define TESSERA_SCOLL_H

#include <tessera/framework/scoll.h>
#include <tessera/group.h>

#endif
