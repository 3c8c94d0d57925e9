/* A job's profile, merged from its parts by merge.c, and the forms in which it is written. */
#ifndef PROFILE_MERGE_H
#define PROFILE_MERGE_H

#include "part.h"

#include <stdbool.h>
#include <stdio.h>

/* One PE's calls at one site, in all its threads. */
typedef struct tsr_use {
    size_t site;
    uint64_t calls, bytes, time, polling, evenly_spaced;
} tsr_use_t;

typedef struct tsr_merged_site {
    const tsr_part_site_t *place;
    const tsr_part_detail_t *detail;
    char *label; /* its file, with as many folders as tell it from the others of that name */
    tsr_use_t total;
    uint64_t least_time; /* on one of its PEs */
    size_t pes;
} tsr_merged_site_t;

typedef struct tsr_merged_pe {
    const tsr_part_t *part;
    tsr_use_t *uses;
    size_t use_count;
    uint64_t computing, transferring, waiting;
} tsr_merged_pe_t;

typedef struct tsr_profile {
    tsr_merged_pe_t *pes; /* those that left a part, ascending; at least one */
    tsr_merged_site_t *sites;
    tsr_part_detail_t *details; /* of every part's sites; zeros where a part has none */
    size_t pe_count, site_count;
    uint32_t npes, awaited_pe;
    uint64_t awaited_time, dropped;
    bool awaited_matters; /* it is far enough behind to be named */
} tsr_profile_t;

/* Each takes a tsr_profile_t. */
void tsr_write_json(FILE *out, const void *data);
void tsr_write_report(FILE *out, const void *data);
void tsr_write_trace(FILE *out, const void *data);

/* A JSON string after `before`, which is also safe inside a script element. */
void tsr_put_text(FILE *out, const char *before, const char *text);

/* The page, around the JSON that `fill` writes. Its `name` is PROFILE or COMPARISON. */
void tsr_write_page(FILE *out, void (*fill)(FILE *, const char *name, const void *),
                    const void *data);

/* A name for the terminal, which it must not steer. */
void tsr_put_name(FILE *out, const char *name);

void tsr_write_summary(FILE *out, const tsr_profile_t *profile, const char *folder);

#endif
