/* A part is one PE's profile as a block of bytes, which goes to PE 0 or into a file: the header,
 * then its sites, flows and events. Users keep parts, so that layout is fixed. The second kind of
 * part goes on with a trailer, a detail for each site, and ranges. */
#ifndef PROFILE_PART_H
#define PROFILE_PART_H

#include <stddef.h>
#include <stdint.h>

#define TSR_PART_MAGIC_1 UINT64_C(0x3130747261707374) /* "tspart01" */
#define TSR_PART_MAGIC UINT64_C(0x3230747261707374)

typedef enum tsr_kind {
    TSR_KIND_PUT,
    TSR_KIND_GET,
    TSR_KIND_ATOMIC,
    TSR_KIND_COLLECTIVE,
    TSR_KIND_BARRIER,
    TSR_KIND_WAIT,
    TSR_KIND_POLL,
    TSR_KIND_SETUP,
    TSR_KIND_ORDER,
    TSR_KIND_OTHER,
    TSR_KINDS
} tsr_kind_t;

enum {
    TSR_DATA_KINDS = TSR_KIND_COLLECTIVE + 1, /* the kinds with a payload come first */
    TSR_SIZE_CLASSES = 65                     /* a size's class is its number of bits */
};

static inline int tsr_size_class(uint64_t bytes)
{
    return bytes ? 64 - __builtin_clzll(bytes) : 0;
}

static inline int tsr_kind_waits(uint32_t kind)
{
    return kind >= TSR_KIND_COLLECTIVE && kind <= TSR_KIND_SETUP;
}

/* Times are in nanoseconds. */
typedef struct tsr_part {
    uint64_t magic;
    uint32_t pe, npes, threads, sites, flows, events;
    uint64_t dropped, tracing;
    uint64_t elapsed;      /* with profiling on */
    uint64_t thread_time;  /* the same, plus each further thread's time from first call to last */
    uint64_t longest_wait; /* the most that one thread waited */
    uint64_t sizes[TSR_DATA_KINDS][TSR_SIZE_CLASSES];
    char ending[16], host[72], program[256];
} tsr_part_t;

/* The calls of one routine from one address, by threads that followed each other on one track. */
typedef struct tsr_part_site {
    uint64_t calls, bytes, time, evenly_spaced;
    uint64_t caller, offset; /* in the process, and in `object` */
    uint32_t kind, line, thread, unused;
    char routine[64], function[160], file[112], object[256];
} tsr_part_site_t;

typedef struct tsr_part_flow {
    uint32_t pe, kind;
    uint64_t calls, bytes;
} tsr_part_flow_t;

typedef struct tsr_part_event {
    uint64_t start, time, bytes;
    uint32_t site;
    int32_t pe;
} tsr_part_event_t;

typedef struct tsr_part_trailer {
    uint32_t ranges, unused;
} tsr_part_trailer_t;

typedef struct tsr_part_detail {
    uint64_t polling;     /* the part of the site's time in which it waited for a value to change */
    uint64_t lacks_debug; /* the site is in a program that is known to have no debug information */
    char folder[256];     /* of its file; the end of it, if it is longer */
} tsr_part_detail_t;

/* What reductions and scans contributed to each of `count` PEs. As flows, one reduction would fill
 * the whole matrix. */
typedef struct tsr_part_range {
    int32_t first, stride;
    uint64_t count, calls, bytes;
} tsr_part_range_t;

static inline tsr_part_site_t *tsr_part_sites(const tsr_part_t *part)
{
    return (tsr_part_site_t *)(part + 1);
}

static inline tsr_part_flow_t *tsr_part_flows(const tsr_part_t *part)
{
    return (tsr_part_flow_t *)(tsr_part_sites(part) + part->sites);
}

static inline tsr_part_event_t *tsr_part_events(const tsr_part_t *part)
{
    return (tsr_part_event_t *)(tsr_part_flows(part) + part->flows);
}

static inline size_t tsr_part_trailer_offset(const tsr_part_t *part)
{
    return sizeof *part + part->sites * sizeof(tsr_part_site_t) +
           part->flows * sizeof(tsr_part_flow_t) + part->events * sizeof(tsr_part_event_t);
}

static inline tsr_part_trailer_t *tsr_part_trailer(const tsr_part_t *part)
{
    return (tsr_part_trailer_t *)(tsr_part_events(part) + part->events);
}

static inline tsr_part_detail_t *tsr_part_details(const tsr_part_t *part)
{
    return (tsr_part_detail_t *)(tsr_part_trailer(part) + 1);
}

static inline tsr_part_range_t *tsr_part_ranges(const tsr_part_t *part)
{
    return (tsr_part_range_t *)(tsr_part_details(part) + part->sites);
}

static inline uint32_t tsr_part_range_count(const tsr_part_t *part)
{
    return part->magic == TSR_PART_MAGIC_1 ? 0 : tsr_part_trailer(part)->ranges;
}

static inline size_t tsr_part_size_with(const tsr_part_t *part, size_t ranges)
{
    return tsr_part_trailer_offset(part) + sizeof(tsr_part_trailer_t) +
           part->sites * sizeof(tsr_part_detail_t) + ranges * sizeof(tsr_part_range_t);
}

static inline size_t tsr_part_size(const tsr_part_t *part)
{
    return part->magic == TSR_PART_MAGIC_1 ? tsr_part_trailer_offset(part)
                                           : tsr_part_size_with(part, tsr_part_range_count(part));
}

#endif
