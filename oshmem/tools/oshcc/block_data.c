/* Declarations may be continued, included or preprocessed, and hold for one scope each. So the
 * compiler is asked which type each call got. */
#include "oshmem/tools/oshcc/block_data.h"

#include "oshmem/tools/oshcc/compiler.h"

#include <err.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_line(const char *path, const char *pattern)
{
    regex_t statement;
    FILE *const file = fopen(path, "r");
    if (!file)
        return false;
    if (regcomp(&statement, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        errx(1, "out of memory");
    bool found = false;
    for (char line[1024]; !found && fgets(line, sizeof line, file);)
        found = regexec(&statement, line, 0, NULL, 0) == 0;
    regfree(&statement);
    (void)fclose(file);
    return found;
}

bool block_data_is_in(const char *path)
{
    return has_line(path, "^(\xef\xbb\xbf)?[ \t0-9]*block[ \t]*data[^=(!]*(!|$)");
}

/* Reads a symbol of gfortran's dump, from its name on:
 *
 *     shmem_n_pes'
 *     type spec : (REAL 8)
 *     attributes: (PROCEDURE EXTERNAL-PROC  FUNCTION IMPLICIT-TYPE)
 */
static bool lacks_its_type(const char *entry, const char *header)
{
    char symbol[512];
    char name[64];
    char type[16];
    char kind[4];
    char attributes[256];
    (void)snprintf(symbol, sizeof symbol, "%.*s", (int)sizeof symbol - 1, entry);
    if (sscanf(symbol, "%63[a-z0-9_]' type spec : (%15[A-Z] %3[0-9]) attributes: (%255[^)]", name,
               type, kind, attributes) != 4 ||
        !strstr(attributes, "FUNCTION") ||
        (!strstr(attributes, "IMPLICIT-TYPE") && strcmp(type, "UNKNOWN") != 0))
        return false;
    char declared[128];
    char alike[128];
    (void)snprintf(declared, sizeof declared, "\\) %s\n", name);
    (void)snprintf(alike, sizeof alike, " %s\\(%s\\) %s\n", type, kind, name);
    return has_line(header, declared) && !has_line(header, alike);
}

bool block_data_needs_types(const struct words *command, const char *incdir)
{
    static const char mark[] = "symbol: '";
    char *const header = join(incdir, FORTRAN_TYPES "/shmem.fh");
    char *const dump = compiler_ask(command, "-w -fdump-fortran-original");
    /* With no answer, as from another compiler, a refusal is better than a wrong result. */
    bool needs = !strstr(dump, mark);
    for (const char *next = dump; !needs && (next = strstr(next, mark));)
        needs = lacks_its_type(next += strlen(mark), header);
    free(dump);
    free(header);
    return needs;
}

void block_data_advise(const char *messages, const char *incdir)
{
    static const char twice[] = "' at (1) already has basic type";
    const char *const symbol = strstr(messages, "Symbol 'shmem_");
    if (strstr(messages, "INTERFACE statement is not allowed inside of BLOCK DATA"))
        warnx("BLOCK DATA needs a shmem.fh with no interfaces. Add -I %s" FORTRAN_TYPES
              " for this file.",
              incdir);
    else if (symbol && strstr(symbol, twice))
        warnx(
            "beside BLOCK DATA, a program must declare all the shmem_ functions that it calls, or "
            "none. Or put the BLOCK DATA in a file of its own, and compile that by itself.");
}
