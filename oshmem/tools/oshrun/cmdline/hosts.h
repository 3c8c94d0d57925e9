/* The hosts that --host and --hostfile name. */
#ifndef OSHRUN_HOSTS_H
#define OSHRUN_HOSTS_H

#include "oshmem/tools/oshrun/cmdline/options.h"

struct hosts {
    struct words names;   /* in order; a name that repeats at once is here once */
    struct words entries; /* NAME:SLOTS, for each time that one is listed */
    int slots;            /* in all, with one for a host that states none */
    int slotless;         /* the lines of a host file that state none: these mean one per core */
    bool remote;          /* some host is not this one */
};

/* Adds a program's hosts. A host file that a launcher might not read as it is gets replaced by a
 * clean copy, which lasts as long as this process, through exec too. */
void hosts_read(struct hosts *hosts, struct program *program);

/* Whether two names are one host's, as far as their spelling tells. */
bool hosts_same(const char *a, const char *b);

/* Cuts a line off a text, less its comment. */
char *hosts_next_line(char **rest);

/* Returns the name of a file that holds the lines. */
const char *hosts_write_copy(const struct words *lines);

void hosts_free(struct hosts *hosts);

#endif
