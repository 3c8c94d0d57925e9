#include "folder.h"

#include "output.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *tsr_folder_absolute(const char *name)
{
    char *here = *name == '/' ? NULL : getcwd(NULL, 0);
    char *path = here ? tsr_format("%s/%s", here, name) : tsr_format("%s", name);
    free(here);
    return path;
}

int tsr_folder_make(const char *folder, const char *inner)
{
    char *path = tsr_format("%s/%s/", folder, inner);
    int error = 0;
    for (char *slash = path; (!error || error == EEXIST) && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        error = mkdir(path, 0777) == 0 ? 0 : errno;
        *slash = '/';
    }
    free(path);
    return error;
}

bool tsr_folder_claim(const char *folder)
{
    static const char *const results[] = {"profile.json", "report.html", "trace.json"};
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        char *path = tsr_format("%s/%s", folder, results[i]);
        bool exists = lstat(path, &(struct stat){0}) == 0;
        free(path);
        if (exists) {
            tsr_complain("%s holds an earlier profile (%s). Remove it, or name another folder.",
                         folder, results[i]);
            return false;
        }
    }
    int error = tsr_folder_make(folder, "parts");
    if (error == EEXIST)
        tsr_complain("%s/parts belongs to a job that is running, or to an earlier profile that "
                     "oshmem_profile has not merged. Remove it, or name another folder.",
                     folder);
    else if (error)
        tsr_complain("cannot write to %s: %s. Name another folder.", folder, strerror(error));
    return !error;
}

static void write_part(FILE *out, const void *part)
{
    fwrite(part, 1, tsr_part_size(part), out);
}

bool tsr_folder_save(const char *folder, const tsr_part_t *part)
{
    char name[32];
    snprintf(name, sizeof name, "parts/%u.part", part->pe);
    tsr_folder_make(folder, "parts");
    return tsr_write_file(folder, name, write_part, part);
}

void tsr_folder_discard(const char *folder, uint32_t pe)
{
    char *path = tsr_format("%s/parts/%u.part", folder, pe);
    unlink(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
    free(path);
}

static int is_part(const struct dirent *entry)
{
    return fnmatch("[0-9]*.part", entry->d_name, 0) == 0;
}

static bool append(FILE *all, const char *parts, const char *name)
{
    char *path = tsr_format("%s/%s", parts, name);
    FILE *in = fopen(path, "r");
    char block[65536];
    for (size_t size; in && (size = fread(block, 1, sizeof block, in)) > 0;)
        fwrite(block, 1, size, all);
    bool read = in && !ferror(in) && !ferror(all);
    if (!read)
        tsr_complain("cannot read %s: %s.", path, strerror(errno));
    if (in)
        fclose(in);
    free(path);
    return read;
}

bool tsr_folder_merge(const char *folder)
{
    char *parts = tsr_format("%s/parts", folder);
    struct dirent **names = NULL;
    int count = scandir(parts, &names, is_part, NULL);
    if (count <= 0)
        tsr_complain("nothing to merge in %s: %s.", parts,
                     count < 0 ? strerror(errno) : "no PE left its part there");
    if (count == 0)
        rmdir(parts);
    char *bytes = NULL;
    size_t size = 0;
    FILE *all = open_memstream(&bytes, &size);
    bool good = all && count > 0;
    for (int i = 0; good && i < count; i++)
        good = append(all, parts, names[i]->d_name);
    good = all && fclose(all) == 0 && good && tsr_profile_write(folder, bytes, size);
    for (int i = 0; i < count; i++) {
        if (good)
            tsr_folder_discard(folder, (uint32_t)strtoul(names[i]->d_name, NULL, 10));
        free(names[i]);
    }
    free((void *)names);
    free(bytes);
    free(parts);
    return good;
}
