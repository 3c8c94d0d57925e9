/* Saves the rules without losing earlier ones. */
#include "output.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct draft {
    char target[PATH_MAX];
    char name[PATH_MAX + 32];
    FILE *file;
} draft_t;

/* Creates a new file beside the target, or beside what the target links to. */
static const char *draft_open(draft_t *draft, const char *path)
{
    struct stat status;
    if (!*path)
        return "the name is empty";
    if (stat(path, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return "it is not a regular file";
        if (access(path, W_OK) != 0 || !realpath(path, draft->target))
            return strerror(errno);
    } else if (errno == ENOENT) {
        snprintf(draft->target, sizeof draft->target, "%s", path);
    } else {
        return strerror(errno);
    }
    snprintf(draft->name, sizeof draft->name, "%s.new%ld", draft->target, (long)getpid());
    draft->file = fopen(draft->name, "wx");
    return draft->file ? NULL : strerror(errno);
}

const char *output_check(const char *path)
{
    draft_t draft = {0};
    const char *const fault = strcmp(path, "-") ? draft_open(&draft, path) : NULL;
    if (draft.file) {
        fclose(draft.file);
        unlink(draft.name);
    }
    return fault;
}

static int set_aside(const char *target)
{
    char name[PATH_MAX + 32];
    struct stat status;
    unsigned number = 0;
    if (lstat(target, &status) != 0)
        return 0;
    do
        snprintf(name, sizeof name, "%s.%u", target, ++number);
    while (lstat(name, &status) == 0);
    if (rename(target, name) != 0)
        return -1;
    fprintf(stderr, "oshmem_tune: the earlier file is now %s\n", name);
    return 0;
}

const char *output_save(const char *path, const char *text)
{
    if (!strcmp(path, "-"))
        return fputs(text, stdout) < 0 || fflush(stdout) != 0 ? strerror(errno) : NULL;
    draft_t draft = {0};
    const char *fault = draft_open(&draft, path);
    if (!draft.file)
        return fault;
    const int written = fputs(text, draft.file);
    if (fclose(draft.file) != 0 || written < 0 || set_aside(draft.target) != 0 ||
        rename(draft.name, draft.target) != 0) {
        fault = strerror(errno);
        unlink(draft.name);
    }
    return fault;
}
