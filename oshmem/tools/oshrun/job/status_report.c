#include "oshmem/tools/oshrun/job/status_report.h"

#include "oshmem/tools/oshrun/job/output.h"
#include "oshmem/tools/oshrun/util/util.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RUNS_PER_LINE = 64
};

static char **texts; /* by PE; NULL while no report is open */
static int count;
static int missing;

void status_report_begin(int pes)
{
    texts = (char **)must(calloc((size_t)pes + 1, sizeof *texts));
    count = missing = pes;
}

bool status_report_is_open(void)
{
    return texts != NULL;
}

void status_report_enter(int pe, const char *text)
{
    if (!texts || texts[pe])
        return;
    texts[pe] = must(strdup(text));
    missing--;
}

bool status_report_is_complete(void)
{
    return missing == 0;
}

static bool is_stopped(pid_t process)
{
    char text[512];
    (void)snprintf(text, sizeof text, "/proc/%d/stat", (int)process);
    FILE *file = fopen(text, "re");
    if (!file)
        return false;
    const char *name_end = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
    (void)fclose(file);
    return name_end && (starts_with(name_end, ") T") || starts_with(name_end, ") t"));
}

void status_report_ask(int pe, pid_t process, pid_t thread)
{
    if (is_stopped(process))
        status_report_enter(pe, "stopped, by a signal or a debugger");
    else if (tgkill(process, thread, SIGURG) != 0)
        status_report_enter(pe, "cannot be asked");
}

static bool says(int pe, const char *text)
{
    return texts[pe] && strcmp(texts[pe], text) == 0;
}

/* Prints the PEs that are like `first`, and takes them out. */
static void print_group(int first)
{
    char *text = must(strdup(texts[first]));
    struct words runs = {0};
    int members = 0;
    for (int pe = first; pe < count && runs.count < RUNS_PER_LINE; pe++) {
        int start = pe;
        for (; says(pe, text); pe++, members++) {
            free(texts[pe]);
            texts[pe] = NULL;
        }
        if (pe - start == 1)
            words_add(&runs, "%d", start);
        else if (pe > start)
            words_add(&runs, "%d-%d", start, pe - 1);
    }
    char *list = words_join(&runs, ',');
    output_say("PE%s %s: %s", members > 1 ? "s" : "", list, text);
    free(list);
    words_free(&runs);
    free(text);
}

void status_report_end(void)
{
    for (int pe = 0; pe < count; pe++)
        status_report_enter(pe, "does not respond");
    for (int pe = 0; pe < count; pe++)
        if (texts[pe])
            print_group(pe);
    free((void *)texts);
    texts = NULL;
}
