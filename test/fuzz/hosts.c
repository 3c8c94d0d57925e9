/* The input as a host file, and as a --host list. The file that oshrun would hand to another
 * launcher means the same as the input. Names are only parsed: no host is looked up or reached. */
#include "oshmem/tools/oshrun/cmdline/hosts.h"
#include "fuzz.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct program program;
static struct hosts hosts;

static void read_hosts(const char *file)
{
    hosts_free(&hosts);
    program.hostfile = file;
    hosts_read(&hosts, &program);
    assert(hosts.slots >= (int)hosts.names.count);
    for (size_t i = 0; i < hosts.names.count; i++)
        assert(hosts.names.word[i][0] != '-' && !strpbrk(hosts.names.word[i], " \t\n;&|$`'\""));
}

void fuzz_target(const char *path, const char *text)
{
    words_split(&program.hosts, text, ",");
    fuzz_accepts(read_hosts, NULL);
    words_free(&program.hosts);

    if (!fuzz_accepts(read_hosts, path) || program.hostfile == path)
        return;
    const char *const copy = program.hostfile;
    const struct hosts first = hosts;
    const bool accepted = fuzz_accepts(read_hosts, copy);
    assert(accepted && program.hostfile == copy);
    assert(hosts.slots == first.slots && hosts.slotless == first.slotless &&
           hosts.remote == first.remote && hosts.names.count == first.names.count);
    close((int)strtol(strrchr(copy, '/') + 1, NULL, 10));
}
