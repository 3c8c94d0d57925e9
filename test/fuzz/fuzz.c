#include "fuzz.h"

#include <assert.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static jmp_buf refused;
static bool attempting;
static FILE *open_file;

FILE *fuzz_fopen(const char *path, const char *mode)
{
    assert(!open_file);
    open_file = fopen(path, mode);
    return open_file;
}

int fuzz_fclose(FILE *file)
{
    open_file = NULL;
    return fclose(file);
}

void fuzz_exit(int status)
{
    assert(attempting && status != 0);
    longjmp(refused, 1);
}

bool fuzz_accepts(void (*parse)(const char *), const char *argument)
{
    attempting = true;
    if (setjmp(refused)) {
        if (open_file)
            fuzz_fclose(open_file);
        attempting = false;
        return false;
    }
    parse(argument);
    attempting = false;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int fd = memfd_create("input", 0);
    const ssize_t written = write(fd, data, size);
    assert(written == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    char *const text = strndup((const char *)data, size);
    fuzz_target(path, text);
    free(text);
    close(fd);
    return 0;
}
