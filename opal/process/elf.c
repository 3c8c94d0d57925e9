#include "opal/process/elf.h"

#include "opal/process/static.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static tsr_executable_t executable;

static void hash(const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        executable.id =
            (executable.id ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
}

/* The regions of one loaded object. */
typedef struct object {
    const struct link_map *map; /* NULL for the executable, which is the first */
    int count;
    tsr_region_t regions[TSR_REGIONS_MAX];
} object_t;

static void add_region(object_t *object, tsr_region_kind_t kind, uintptr_t start, uintptr_t end,
                       uintptr_t loaded_end)
{
    if (start >= end)
        return;
    tsr_region_t *const first = &object->regions[0];
    tsr_region_t *const next = &object->regions[object->count];
    /* Segments are scarce, so constants that adjoin are one. */
    if (kind == TSR_REGION_CONSTANT && next > first && next[-1].kind == kind &&
        tsr_round_up((uintptr_t)next[-1].base + next[-1].size, (size_t)getpagesize()) == start) {
        next[-1].size = end - (uintptr_t)next[-1].base;
        return;
    }
    if (object->count++ == TSR_REGIONS_MAX)
        tsr_fatal(NULL, "the program has more than %d loaded segments.", TSR_REGIONS_MAX);
    *next = (tsr_region_t){.kind = kind,
                           .base = (char *)start,
                           .size = end - start,
                           .loaded = loaded_end > start ? loaded_end - start : 0};
    if (kind == TSR_REGION_WRITABLE && (first->kind != kind || first->size < next->size)) {
        const tsr_region_t largest = *next;
        *next = *first;
        *first = largest;
    }
}

static void add_writable(object_t *object, uintptr_t start, uintptr_t end, uintptr_t loaded_end)
{
    const uintptr_t own = (uintptr_t)tsr_own_data_start;
    if (own >= start && own < end && tsr_is_static()) {
        add_region(object, TSR_REGION_WRITABLE, start, own, own);
        start = (uintptr_t)tsr_own_data_end;
    }
    add_region(object, TSR_REGION_WRITABLE, start, end, loaded_end);
}

static int read_headers(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    object_t *const object = argument;
    if (object->map && info->dlpi_name != object->map->l_name)
        return 0;
    const uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
    const ElfW(Phdr) *const headers = info->dlpi_phdr;
    uintptr_t relro_start = 0;
    uintptr_t relro_end = 0;

    hash(headers, info->dlpi_phnum * sizeof *headers);
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const uintptr_t start = info->dlpi_addr + headers[i].p_vaddr;
        if (headers[i].p_type == PT_NOTE)
            hash((const void *)start, headers[i].p_filesz);
        if (headers[i].p_type == PT_GNU_RELRO) {
            /* The loader protects whole pages, rounding both ends down. */
            relro_start = start & page_mask;
            relro_end = (start + headers[i].p_memsz) & page_mask;
        }
    }
    for (int i = 0; i < info->dlpi_phnum; i++) {
        if (headers[i].p_type != PT_LOAD || !(headers[i].p_flags & PF_R))
            continue;
        const uintptr_t exact = info->dlpi_addr + headers[i].p_vaddr;
        const uintptr_t start = exact & page_mask;
        const uintptr_t end = exact + headers[i].p_memsz;
        const uintptr_t loaded_end = exact + headers[i].p_filesz;
        if (!(headers[i].p_flags & PF_W)) {
            add_region(object, TSR_REGION_CONSTANT, start, end, loaded_end);
        } else if (relro_end <= start || relro_start >= end) {
            add_writable(object, start, end, loaded_end);
        } else {
            add_region(object, TSR_REGION_WRITABLE, start, relro_start, relro_start);
            add_region(object, TSR_REGION_RELOCATED, tsr_max(start, relro_start),
                       tsr_min(end, relro_end), loaded_end);
            add_writable(object, relro_end, end, loaded_end);
        }
    }
    return 1;
}

static void read_executable(void)
{
    object_t object = {0};
    executable.id = UINT64_C(0xcbf29ce484222325);
    dl_iterate_phdr(read_headers, &object);
    memcpy(executable.regions, object.regions, sizeof object.regions);
    executable.count = object.count;
}

const tsr_executable_t *tsr_executable(void)
{
    if (!executable.count)
        read_executable();
    return &executable;
}

static const struct link_map *object_at(const void *address)
{
    Dl_info info;
    const struct link_map *object = NULL;
    return dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

static bool needs(const struct link_map *object, const struct link_map *library)
{
    const char *strings = NULL;
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB) {
            /* The loader relocates this entry on some processors and not on others. */
            const uintptr_t address = entry->d_un.d_ptr;
            strings = (const char *)(address < object->l_addr ? address + object->l_addr : address);
        }
    for (const ElfW(Dyn) *entry = object->l_ld; strings && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strcmp(basename(strings + entry->d_un.d_val), basename(library->l_name)) == 0)
            return true;
    return false;
}

bool tsr_executable_links(const void *address)
{
    const struct link_map *library = object_at(address);
    if (!library)
        return false;

    /* Libraries are listed after the object that first needed them: follow those back. */
    while (library->l_prev) {
        const struct link_map *first_user = NULL;
        for (const struct link_map *object = library->l_prev; object; object = object->l_prev)
            if (needs(object, library))
                first_user = object;
        if (!first_user)
            return false;
        library = first_user;
    }
    return true;
}

/* "libfoo.so.1" also answers to "libfoo.so", "libfoo" and "foo". */
static bool answers_to(const char *file, const char *name)
{
    const size_t length = strlen(name);
    if (strncmp(file, name, length) != 0 && strncmp(file, "lib", 3) == 0)
        file += 3;
    return strncmp(file, name, length) == 0 && (file[length] == '\0' || file[length] == '.');
}

static const struct link_map *find_library(const char *name)
{
    const struct link_map *library = object_at(&executable);
    while (library->l_prev)
        library = library->l_prev;
    do
        library = library->l_next;
    while (library && !answers_to(basename(library->l_name), basename(name)));
    return library;
}

/* Those that are not there yet, of one kind or of the others. False if there is no room. */
static bool include_regions(const struct link_map *library, bool writable)
{
    object_t object = {.map = library};
    dl_iterate_phdr(read_headers, &object);
    for (tsr_region_t *region = object.regions; region < object.regions + object.count; region++) {
        int known = 0;
        while (known < executable.count && executable.regions[known].base != region->base)
            known++;
        if (known < executable.count || (region->kind == TSR_REGION_WRITABLE) != writable)
            continue;
        if (executable.count == TSR_REGIONS_MAX)
            return false;
        region->in_library = true;
        region->starts_later = needs(library, object_at(&executable));
        executable.regions[executable.count++] = *region;
    }
    return true;
}

static void include_library(const char *parameter, const char *name, bool writable, bool final)
{
    const struct link_map *const library = find_library(name);
    const struct link_map *const self = object_at(&executable);
    if (!library && final)
        tsr_fatal(parameter,
                  "no library named \"%s\" is loaded.\n"
                  "Name its file as ldd shows it, and load it before shmem_init.",
                  name);
    if (!library)
        return;
    /* They write their data in a forked child before any handler has made it private. */
    if (library == self || needs(self, library))
        tsr_fatal(parameter, "Tessera itself runs on %s, whose data cannot be symmetric.",
                  library->l_name);
    if (!include_regions(library, writable) && writable)
        tsr_fatal(parameter,
                  "no segment is left for %s: the program and its libraries may have %d.\n"
                  "Name only the libraries whose variables other PEs use.",
                  library->l_name, TSR_REGIONS_MAX);
    if (final)
        dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* Every library's variables come first, and then as many of their constants as there is room for.
 */
void tsr_executable_include(const char *parameter, const char *libraries, bool final)
{
    static const char separators[] = ", \t\r\n";
    read_executable();
    for (int writable = 1; writable >= 0; writable--) {
        for (const char *at = libraries; *(at += strspn(at, separators));) {
            char name[PATH_MAX];
            const size_t length = strcspn(at, separators);
            snprintf(name, sizeof name, "%.*s", (int)length, at);
            include_library(parameter, name, writable, final);
            at += length;
        }
    }
}
