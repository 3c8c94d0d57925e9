#include "opal/process/variable.h"

#include "opal/process/mapping.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

static bool read_section(int fd, const ElfW(Ehdr) * file, size_t index, ElfW(Shdr) * section)
{
    return index < file->e_shnum &&
           tsr_file_read(fd, section, sizeof *section, file->e_shoff + index * sizeof *section);
}

static bool search(int fd, uintptr_t bias, uintptr_t address, tsr_variable_visitor_t *visit,
                   void *argument)
{
    ElfW(Ehdr) file;
    ElfW(Shdr) table = {0};
    ElfW(Shdr) strings;
    if (!tsr_file_read(fd, &file, sizeof file, 0))
        return false;
    for (size_t i = 0; table.sh_type != SHT_SYMTAB; i++)
        if (!read_section(fd, &file, i, &table))
            return false;
    if (!read_section(fd, &file, table.sh_link, &strings))
        return false;

    ElfW(Sym) symbol;
    for (size_t at = 0;
         at < table.sh_size && tsr_file_read(fd, &symbol, sizeof symbol, table.sh_offset + at);
         at += sizeof symbol) {
        const uintptr_t start = bias + symbol.st_value;
        if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT ||
            (address && address - start >= symbol.st_size))
            continue;
        char name[96] = "";
        if (pread(fd, name, sizeof name - 1, (off_t)(strings.sh_offset + symbol.st_name)) <= 0)
            return false;
        if (visit(name, start, symbol.st_size, argument))
            return true;
    }
    return false;
}

/* The executable comes first. */
static int note_bias(struct dl_phdr_info *module, size_t size, void *bias)
{
    (void)size;
    *(uintptr_t *)bias = module->dlpi_addr;
    return 1;
}

bool tsr_variable_search(const void *address, tsr_variable_visitor_t *visit, void *argument)
{
    uintptr_t bias = 0;
    dl_iterate_phdr(note_bias, &bias);
    const int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool found = search(fd, bias, (uintptr_t)address, visit, argument);
    close(fd);
    return found;
}

typedef struct naming {
    uintptr_t address;
    char *text;
    size_t room;
} naming_t;

static bool write_name(const char *name, uintptr_t start, size_t bytes, void *argument)
{
    (void)bytes;
    const naming_t *const naming = argument;
    if (naming->address > start)
        snprintf(naming->text, naming->room, "%s+%zu", name, naming->address - start);
    else
        snprintf(naming->text, naming->room, "%s", name);
    return true;
}

bool tsr_variable_name(const void *address, char *text, size_t room)
{
    return address &&
           tsr_variable_search(address, write_name, &(naming_t){(uintptr_t)address, text, room});
}
