#include "oshmem/core/runtime/environment.h"

#include "config.h"
#include "opal/mca/mca.h"
#include "opal/process/remap.h"
#include "oshmem/core/state/state.h"

#include <shmem.h>
#include <stdlib.h>

enum {
    SHOW_VERSION,
    SHOW_INFO,
    HEAP_SIZE,
    SHOW_DEBUG,
    VARIABLES
};
enum {
    SPELLINGS = 3
};

static const struct {
    const char *names[SPELLINGS]; /* the first that is set decides */
    const char *help;
} variables[VARIABLES] = {
    {{"SHMEM_VERSION", "SMA_VERSION"}, "Print the library's version at start-up"},
    {{"SHMEM_INFO", "SMA_INFO"}, "Print this text at start-up"},
    {{"SHMEM_SYMMETRIC_SIZE", "SHMEM_SYMMETRIC_HEAP_SIZE", "SMA_SYMMETRIC_SIZE"},
     "Bytes of symmetric heap for each PE, such as 512M or 1.5G; if unset, the node's memory"},
    {{"SHMEM_DEBUG", "SMA_DEBUG"}, "Have each PE print its memory layout at start-up"},
};

/* The name under which a variable is set, or NULL. */
static const char *spelling(int variable)
{
    for (int i = 0; i < SPELLINGS; i++) {
        const char *const name = variables[variable].names[i];
        if (name && getenv(name))
            return name;
    }
    return NULL;
}

bool tsr_environment_heap_size(size_t *bytes)
{
    const char *const name = spelling(HEAP_SIZE);
    const char *const text = name ? getenv(name) : NULL;
    if (!text || !*text)
        return false;
    if (!tsr_parse_size(text, bytes) || *bytes >> (TSR_SYMM_OFFSET_BITS - 1))
        tsr_fatal(name,
                  "\"%s\" is not a size below 128T.\n"
                  "Write a number with an optional k, m, g or t, such as 512M, or unset it.",
                  text);
    return true;
}

static void print_info(void)
{
    printf("Environment variables:\n");
    for (int i = 0; i < VARIABLES; i++) {
        const char *const name = spelling(i);
        printf("  %s = %s\n      %s\n", variables[i].names[0], name ? getenv(name) : "(unset)",
               variables[i].help);
    }
    printf("Parameters, set with oshrun --mca NAME VALUE or TESSERA_MCA_NAME:\n");
    tsr_mca_print(stdout);
}

static void print_layout(void)
{
    const tsr_job_t *const job = &tsr_state.job;
    const tsr_segment_t *const heap = &tsr_state.segments[TSR_SEGMENT_HEAP];
    const tsr_segment_t *const data = &tsr_state.segments[TSR_SEGMENT_STATIC];
    const char *const obstacle = tsr_remap_obstacle();
    tsr_note("debug",
             "%d PEs, %d on this node%s; heap %p, %zu bytes; static data %p, %zu bytes, %s%s.",
             job->npes, job->local_count, job->oversubscribed ? ", more than its processors" : "",
             (void *)heap->base, heap->size, (void *)data->base, data->size,
             obstacle ? "not shared because " : "shared", obstacle ? obstacle : "");
}

void tsr_environment_report(void)
{
    if (tsr_state.job.pe == 0 && (spelling(SHOW_VERSION) || spelling(SHOW_INFO))) {
        printf("%s, OpenSHMEM %d.%d\n", PACKAGE_STRING, SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
        if (spelling(SHOW_INFO))
            print_info();
        fflush(stdout);
    }
    if (spelling(SHOW_DEBUG))
        print_layout();
}
