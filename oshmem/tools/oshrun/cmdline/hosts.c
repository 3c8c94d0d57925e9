#include "oshmem/tools/oshrun/cmdline/hosts.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* One of the two names may lack the domain. Asking a resolver could take seconds. */
static bool spelt_alike(const char *a, const char *b)
{
    size_t common = strlen(a) < strlen(b) ? strlen(a) : strlen(b);
    char next = (a[common] ? a : b)[common];
    return strncasecmp(a, b, common) == 0 && (next == '\0' || next == '.');
}

static bool is_this_host(const char *name)
{
    static const char *const loopback[] = {"localhost", "localhost.localdomain", "127.0.0.1",
                                           "::1"};
    for (size_t i = 0; i < COUNT_OF(loopback); i++)
        if (strcasecmp(name, loopback[i]) == 0)
            return true;
    char self[HOST_NAME_MAX + 1] = "";
    gethostname(self, sizeof self);
    return spelt_alike(name, self);
}

bool hosts_same(const char *a, const char *b)
{
    return spelt_alike(a, b) || (is_this_host(a) && is_this_host(b));
}

char *hosts_next_line(char **rest)
{
    char *line = *rest;
    *rest += strcspn(line, "\r\n");
    *rest += starts_with(*rest, "\r\n") ? 2 : **rest != '\0';
    line[strcspn(line, "#\r\n")] = '\0';
    return line;
}

/* Adds NAME or NAME:SLOTS, and returns the slots or 0. `where` is for messages. */
static int add_host(struct hosts *hosts, const char *where, char *name)
{
    static const char legal[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.:@[]%";
    int slots = 0;
    char *colon = strchr(name, ':');
    if (colon && !strchr(colon + 1, ':')) { /* more colons make an IPv6 address */
        *colon = '\0';
        slots = strcmp(colon + 1, "*") == 0 ? 0 : parse_count(where, colon + 1);
    }
    if (!*name || *name == '-' || name[strspn(name, legal)])
        die(STATUS_USAGE, "%s: '%.200s' is not a host's name.", where, name);
    hosts->remote |= !is_this_host(name);
    if (hosts->names.count == 0 || strcmp(hosts->names.word[hosts->names.count - 1], name) != 0)
        words_add(&hosts->names, "%s", name);
    return slots;
}

/* For the host that was added last. */
static void add_slots(struct hosts *hosts, int slots)
{
    words_add(&hosts->entries, "%s:%d", hosts->names.word[hosts->names.count - 1],
              slots ? slots : 1);
    if (hosts->slots <= MAX_PES) /* beyond that the sum is too large whatever follows */
        hosts->slots += slots ? slots : 1;
}

/* Reads HOST [slots=N] [KEY=VALUE]... and adds its clean form to `lines`. Returns whether the
 * line began with that form. */
static bool read_line(struct hosts *hosts, const char *where, const char *line, struct words *lines)
{
    struct words fields = {0};
    words_split(&fields, line, " \t=");
    if (fields.count == 0)
        return true;
    if (fields.count % 2 == 0)
        die(STATUS_USAGE, "%s: cannot read '%.200s'. Write one host a line, as in: node1 slots=4",
            where, line);
    int slots = add_host(hosts, where, fields.word[0]);
    struct words clean = {0};
    words_add(&clean, "%s", fields.word[0]);
    for (size_t i = 1; i < fields.count; i += 2) {
        const char *key = fields.word[i];
        if (strcasecmp(key, "slots") == 0 || strcasecmp(key, "cpu") == 0 ||
            strcasecmp(key, "count") == 0)
            slots = parse_count(where, fields.word[i + 1]);
        else
            words_add(&clean, "%s=%s", key, fields.word[i + 1]);
    }
    if (slots)
        words_add(&clean, "slots=%d", slots);
    add_slots(hosts, slots);
    hosts->slotless += !slots;

    char *joined = words_join(&clean, ' ');
    words_add(lines, "%s", joined);
    size_t length = strlen(joined);
    bool was_clean = strncmp(line, joined, length) == 0 && line[length] != ':';
    free(joined);
    words_free(&clean);
    words_free(&fields);
    return was_clean;
}

const char *hosts_write_copy(const struct words *lines)
{
    static struct words paths;
    int fd = memfd_create("hostfile", 0);
    char *text = words_join(lines, '\n');
    if (fd < 0 || dprintf(fd, "%s\n", text) < 0)
        die(1, "cannot copy the list of hosts: %s.", strerror(errno));
    free(text);
    words_add(&paths, "/proc/%d/fd/%d", (int)getpid(), fd);
    return paths.word[paths.count - 1];
}

static void read_hostfile(struct hosts *hosts, struct program *program)
{
    char *text = read_text("host file", program->hostfile);
    struct stat file;
    bool usable = stat(program->hostfile, &file) == 0 && S_ISREG(file.st_mode) &&
                  !strchr(text, '\r') && after_mark(text) == text;

    struct words lines = {0};
    char *rest = after_mark(text);
    for (int number = 1; *rest; number++) {
        const char *line = hosts_next_line(&rest);
        char where[PATH_MAX + 32];
        (void)snprintf(where, sizeof where, "%s, line %d", program->hostfile, number);
        usable &= read_line(hosts, where, line, &lines);
    }
    if (lines.count == 0)
        die(STATUS_USAGE, "the host file %s names no host.", program->hostfile);
    if (!usable)
        program->hostfile = hosts_write_copy(&lines);
    words_free(&lines);
    free(text);
}

void hosts_read(struct hosts *hosts, struct program *program)
{
    if (program->hostfile)
        read_hostfile(hosts, program);
    if (program->hosts.count == 0)
        return;
    hosts_free(hosts); /* as in Open MPI, --host chooses among the file's hosts */
    for (size_t i = 0; i < program->hosts.count; i++) {
        char *host = must(strdup(program->hosts.word[i]));
        add_slots(hosts, add_host(hosts, "--host", host));
        free(host);
    }
}

void hosts_free(struct hosts *hosts)
{
    words_free(&hosts->names);
    words_free(&hosts->entries);
    *hosts = (struct hosts){0};
}
