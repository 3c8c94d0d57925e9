/* oshmem_profile merges the parts that the PEs of a job left when it ended early, compares two
 * profiles, and writes a profile's page again. */
#include "config.h"

#include "folder.h"
#include "saved.h"

#include <stdio.h>
#include <string.h>

static int report(const char *before_name, const char *after_name)
{
    tsr_saved_t before = {0}, after = {0};
    bool good = (!before_name || tsr_saved_read(&before, before_name)) &&
                tsr_saved_read(&after, after_name) &&
                tsr_saved_report(before_name ? &before : NULL, &after);
    tsr_saved_free(&before);
    tsr_saved_free(&after);
    return !good || fflush(stdout) != 0;
}

int main(int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[1], "--compare") == 0)
        return report(argv[2], argv[3]);
    if (argc == 3 && strcmp(argv[1], "--report") == 0)
        return report(NULL, argv[2]);
    const char *word = argc == 2 ? argv[1] : "-";
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0)
        return puts("oshmem_profile (" PACKAGE_NAME ") " PACKAGE_VERSION) < 0;
    if (*word != '-')
        return !tsr_folder_merge(word);
    bool asked = strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
    fputs("Usage: oshmem_profile DIR                     make the profile from DIR/parts\n"
          "       oshmem_profile --compare BEFORE AFTER  show what got slower\n"
          "       oshmem_profile --report DIR            write DIR/report.html again\n"
          "See oshmem_profile(1).\n",
          asked ? stdout : stderr);
    return asked ? 0 : 2;
}
