#include "names.h"

#include <unistd.h>

#include "debug-file.h"
#include "viewer/record/arch.h"

static void add_imports(Names *names, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    GElf_Shdr table_header;
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    if (!relocations || !symbols || !gelf_getshdr(table, &table_header))
        return;
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        GElf_Sym symbol;
        if (GELF_R_SYM(relocation.r_info) &&
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) &&
            symbol.st_shndx == SHN_UNDEF)
            g_hash_table_insert(names->imports, GSIZE_TO_POINTER(relocation.r_offset),
                                elf_strptr(elf, table_header.sh_link, symbol.st_name));
    }
}

Names *names_load(const Binary *binary, char *const *symbol_path)
{
    Names *names = g_new(Names, 1);
    *names = (Names){.binary = binary,
                     .debug_fd = -1,
                     .lines = source_lines_new(binary->elf),
                     .imports = g_hash_table_new(NULL, NULL)};
    if (!names->lines) {
        names->debug_file = debug_file_open(binary, symbol_path, &names->debug_fd);
        names->lines = source_lines_new(names->debug_file);
    }
    symbol_table_init(&names->symbols);
    symbol_table_add_elf(&names->symbols, binary->elf);
    symbol_table_add_elf(&names->symbols, names->debug_file);
    symbol_table_sort(&names->symbols);

    GElf_Shdr header;
    for (Elf_Scn *section = NULL; binary->elf && (section = elf_nextscn(binary->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            (header.sh_flags & SHF_ALLOC))
            add_imports(names, binary->elf, section, &header);
    return names;
}

void names_free(Names *names)
{
    if (!names)
        return;
    g_hash_table_unref(names->imports);
    symbol_table_clear(&names->symbols);
    source_lines_free(names->lines);
    elf_end(names->debug_file);
    if (names->debug_fd >= 0)
        close(names->debug_fd);
    g_free(names);
}

const char *names_find_callee(const Names *names, guint64 return_address)
{
    guint8 call[ARCH_CALL_BYTES], stub[ARCH_STUB_BYTES];
    guint64 target;
    if (!binary_read(names->binary, return_address - sizeof call, call, sizeof call))
        return NULL;
    CallKind kind = arch_decode_call(call, return_address, &target);
    if (kind == CALL_DIRECT && binary_read(names->binary, target, stub, sizeof stub) &&
        arch_decode_stub(stub, target, &target))
        kind = CALL_THROUGH_SLOT;
    return kind == CALL_THROUGH_SLOT ? g_hash_table_lookup(names->imports, GSIZE_TO_POINTER(target))
                                     : NULL;
}

void names_add_exports(GHashTable *exporters, const Binary *binary)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; binary->elf && (section = elf_nextscn(binary->elf, section));) {
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM
                             ? elf_getdata(section, NULL)
                             : NULL;
        GElf_Sym symbol;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            char *name = elf_strptr(binary->elf, header.sh_link, symbol.st_name);
            if (name && symbol.st_shndx != SHN_UNDEF)
                g_hash_table_insert(exporters, name, GUINT_TO_POINTER(binary->id));
        }
    }
}
