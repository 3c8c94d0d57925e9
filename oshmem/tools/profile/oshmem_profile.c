/* oshmem_profile merges the parts that the PEs of a job left when it ended early. */
#include "config.h"

#include "folder.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *word = argc == 2 ? argv[1] : "-";
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0)
        return puts("oshmem_profile (" PACKAGE_NAME ") " PACKAGE_VERSION) < 0;
    if (*word != '-')
        return !tsr_folder_merge(word);
    bool asked = strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
    fputs("Usage: oshmem_profile DIR\n"
          "Makes the profile of a job that ended early from DIR/parts. See oshmem_profile(1).\n",
          asked ? stdout : stderr);
    return asked ? 0 : 2;
}
