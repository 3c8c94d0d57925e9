#include "oshmem/core/state/parameters.h"

#include "mca/atomic/base/base.h"
#include "mca/memheap/base/base.h"
#include "mca/scoll/base/base.h"
#include "mca/spml/base/base.h"

tsr_settings_t tsr_settings;

tsr_framework_t *const tsr_frameworks[] = {&tsr_spml_framework, &tsr_atomic_framework,
                                           &tsr_scoll_framework, &tsr_memheap_framework, NULL};

static const tsr_param_t params[] = {
    {.name = "check",
     .type = TSR_PARAM_BOOL,
     .value = &tsr_settings.check,
     .initial = "false",
     .help = "Look for mistakes in the program's use of the library, as oshrun --check does",
     .job_wide = true},
    {.name = "check_races",
     .type = TSR_PARAM_BOOL,
     .value = &tsr_settings.check_races,
     .initial = "true",
     .help = "Count data races among those mistakes",
     .job_wide = true},
    {.name = "check_suppress",
     .type = TSR_PARAM_STRING,
     .value = (void *)&tsr_settings.check_suppress,
     .help = "Data races not to report, with commas: the FILE:LINE of an access or of an "
             "allocation, or a variable's name",
     .job_wide = true},
    {.name = "hostile",
     .type = TSR_PARAM_INT,
     .value = &tsr_settings.hostile,
     .initial = "0",
     .help = "The seed with which operations complete late and out of order, as with oshrun "
             "--hostile; 0 is off",
     .min = 0,
     .max = 2000000000,
     .job_wide = true},
    {.name = "remap_static",
     .type = TSR_PARAM_BOOL,
     .value = &tsr_settings.remap_static,
     .initial = "true",
     .help = "Share global and static variables with the node's other PEs; if not, they are "
             "reached by messages, far more slowly"},
    {.name = "symmetric_libraries",
     .type = TSR_PARAM_STRING,
     .value = (void *)&tsr_settings.symmetric_libraries,
     .help = "Shared libraries whose global and static variables are symmetric, as the "
             "executable's are: their files' names, with commas",
     .job_wide = true},
    {.name = "fork_copy",
     .type = TSR_PARAM_CHOICE,
     .value = &tsr_settings.fork_copy,
     .initial = "auto",
     .choices = "auto,all=1=true,none=0=false",
     .help = "What symmetric memory fork copies; with auto, the globals, and the heap while at "
             "most 64 MiB of it is filled. In the rest, a child sees the parent's later writes"},
    {.name = "huge_pages",
     .type = TSR_PARAM_CHOICE,
     .value = &tsr_settings.huge_pages,
     .initial = "none",
     .choices = "auto,none=0=false,all=1=true",
     .help = "Huge pages, made by a thread, for the symmetric memory that the program fills: all "
             "of it; or with auto, ahead of a sweep, and the rest only where a plain process "
             "would have them"},
    {.name = "counters",
     .type = TSR_PARAM_BOOL,
     .value = &tsr_settings.counters,
     .initial = "false",
     .help = "Count operations for shmemx_pcntr(3) even if no use of it is found; this is slow"},
    {.name = "crash_report",
     .type = TSR_PARAM_BOOL,
     .value = &tsr_settings.crash_report,
     .initial = "true",
     .help = "On a fatal signal that the program does not handle, print the PE, the host and a "
             "backtrace"},
    {.name = "status_after",
     .type = TSR_PARAM_INT,
     .value = &tsr_settings.status_after,
     .initial = "0",
     .help = "Seconds from shmem_init after which each PE prints what it is doing; 0 is never",
     .min = 0,
     .max = 1000000000},
    {.name = "max_teams",
     .type = TSR_PARAM_INT,
     .value = &tsr_settings.max_teams,
     .initial = "4096",
     .help = "How many teams of its own making a PE can belong to at once",
     .min = 0,
     .max = 1 << 20},
    {.name = "work_size",
     .type = TSR_PARAM_SIZE,
     .value = &tsr_settings.work_size,
     .initial = "128m",
     .help = "Address space for the flags and buffers of components; groups that find none left "
             "use slower collectives",
     .job_wide = true},
    {0},
};

void tsr_settings_read(void)
{
    tsr_mca_register("oshmem", params);
}
