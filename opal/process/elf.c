#include "opal/process/elf.h"

#include <dlfcn.h>
#include <link.h>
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

static void add_region(tsr_region_kind_t kind, uintptr_t start, uintptr_t end, uintptr_t loaded_end)
{
    if (start >= end)
        return;
    if (executable.count == TSR_REGIONS_MAX)
        tsr_fatal(NULL, "the executable has more than %d loaded segments.", TSR_REGIONS_MAX);
    const tsr_region_t region = {kind, (char *)start, end - start,
                                 loaded_end > start ? loaded_end - start : 0};
    tsr_region_t *const first = &executable.regions[0];
    tsr_region_t *const last = &executable.regions[executable.count++];
    *last = region;
    if (kind == TSR_REGION_WRITABLE && (first->kind != kind || first->size < region.size)) {
        *last = *first;
        *first = region;
    }
}

/* The first object is the executable. */
static int read_headers(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    const uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
    const ElfW(Phdr) *const headers = info->dlpi_phdr;
    uintptr_t relro_start = 0;
    uintptr_t relro_end = 0;

    executable.id = UINT64_C(0xcbf29ce484222325);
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
            add_region(TSR_REGION_CONSTANT, start, end, loaded_end);
        } else if (relro_end <= start || relro_start >= end) {
            add_region(TSR_REGION_WRITABLE, start, end, loaded_end);
        } else {
            add_region(TSR_REGION_WRITABLE, start, relro_start, relro_start);
            add_region(TSR_REGION_RELOCATED, tsr_max(start, relro_start), tsr_min(end, relro_end),
                       loaded_end);
            add_region(TSR_REGION_WRITABLE, relro_end, end, loaded_end);
        }
    }
    return 1;
}

const tsr_executable_t *tsr_executable(void)
{
    if (!executable.count)
        dl_iterate_phdr(read_headers, NULL);
    return &executable;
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
    Dl_info info;
    const struct link_map *library = NULL;
    if (!dladdr1(address, &info, (void **)&library, RTLD_DL_LINKMAP))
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
