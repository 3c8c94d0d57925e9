/* Tessera SDK: what an algorithm for the record exchange includes. */
#ifndef TESSERA_RECORDS_H
#define TESSERA_RECORDS_H

#include <tessera/framework/records.h>
#include <tessera/scoll.h>

#endif
