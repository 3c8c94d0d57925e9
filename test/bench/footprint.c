/* What a PE holds after start-up and a few collectives. memory.pl runs it.
 *
 * Prints "ROW KIB", the mean over the PEs. With -DPLAIN it is the same process with no library. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef PLAIN
#include <shmem.h>
#endif

static const struct {
    const char *row;
    const char *field;
} rows[] = {{"resident", "VmRSS:"}, {"private", "RssAnon:"}, {"page_tables", "VmPTE:"}};

enum {
    ROWS = sizeof rows / sizeof *rows
};

static long kib[ROWS];

static void read_status(void)
{
    FILE *const file = fopen("/proc/self/status", "r");
    if (!file)
        exit(1);
    for (char line[256]; fgets(line, sizeof line, file);)
        for (size_t i = 0; i < ROWS; i++)
            if (strncmp(line, rows[i].field, strlen(rows[i].field)) == 0)
                kib[i] = strtol(line + strlen(rows[i].field), NULL, 10);
    fclose(file);
}

static void print(int pes)
{
    for (size_t i = 0; i < ROWS; i++)
        printf("%s %ld\n", rows[i].row, kib[i] / pes);
}

int main(void)
{
#ifdef PLAIN
    read_status();
    print(1);
#else
    shmem_init();
    shmem_free(shmem_malloc(4096));
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, kib, kib, ROWS);
    read_status();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, kib, kib, ROWS);
    if (shmem_my_pe() == 0)
        print(shmem_n_pes());
    shmem_finalize();
#endif
    return 0;
}
