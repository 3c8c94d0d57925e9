#include "opal/process/imports.h"

#include <link.h>
#include <stdint.h>
#include <string.h>

static uintptr_t dynamic_entry(const ElfW(Dyn) * entry, int tag)
{
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == DT_NULL ? 0 : entry->d_un.d_val;
}

/* The loader relocates these entries on some processors and not on others. */
static const void *table(const struct dl_phdr_info *object, const ElfW(Dyn) * dynamic, int tag)
{
    const uintptr_t address = dynamic_entry(dynamic, tag);
    return (const void *)(address < object->dlpi_addr ? address + object->dlpi_addr : address);
}

/* Nothing records the number of symbols, but every one in use has a relocation. */
static int imports(struct dl_phdr_info *object, size_t size, void *text)
{
    static const int lists[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    (void)size;
    const ElfW(Dyn) *dynamic = NULL;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic = (const ElfW(Dyn) *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    if (!dynamic)
        return 0;
    const ElfW(Sym) *const symbols = table(object, dynamic, DT_SYMTAB);
    const char *const names = table(object, dynamic, DT_STRTAB);
    if (!memmem(names, dynamic_entry(dynamic, DT_STRSZ), text, strlen(text)))
        return 0;
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
        const ElfW(Rela) *const uses = table(object, dynamic, lists[list][0]);
        for (size_t i = 0; i < dynamic_entry(dynamic, lists[list][1]) / sizeof *uses; i++) {
            const ElfW(Sym) *const symbol = &symbols[ELF64_R_SYM(uses[i].r_info)];
            if (symbol->st_shndx == SHN_UNDEF && strstr(names + symbol->st_name, text))
                return 1;
        }
    }
    return 0;
}

bool tsr_is_imported(const char *text)
{
    return dl_iterate_phdr(imports, (void *)text);
}
