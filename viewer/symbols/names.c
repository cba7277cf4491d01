#include "names.h"

#include <string.h>

#include "arch.h"
#include "go-table.h"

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

static void add_exports(Names *names, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        char *name = elf_strptr(names->elf, header->sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF)
            g_hash_table_add(names->exports, name);
    }
}

Names *names_new(Binary *binary)
{
    Names *names = g_new(Names, 1);
    *names = (Names){.binary = binary_ref(binary),
                     .elf = binary_open_elf(binary),
                     .imports = g_hash_table_new(NULL, NULL),
                     .exports = g_hash_table_new(g_str_hash, g_str_equal)};
    symbol_table_init(&names->symbols);
    Elf *elf = names->elf;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_RELA && (header.sh_flags & SHF_ALLOC))
            add_imports(names, elf, section, &header);
        else if (header.sh_type == SHT_DYNSYM)
            add_exports(names, section, &header);
    }
    return names;
}

void names_load(Names *names, const SymbolSearch *search, NameDetail detail)
{
    if (names->detail < NAME_FUNCTIONS) {
        names->debug_file = debug_file_find(names->binary, names->elf, search);
        DebugFile mini = debug_file_unpack(names->elf);
        symbol_table_add_elf(&names->symbols, names->elf);
        symbol_table_add_elf(&names->symbols, names->debug_file.elf);
        symbol_table_add_elf(&names->symbols, mini.elf);
        symbol_table_sort(&names->symbols);
        debug_file_close(&mini);
    }
    if (names->detail < NAME_LINES && detail == NAME_LINES) {
        names->lines = source_lines_new(names->elf);
        if (!names->lines && !names->debug_file.elf && search->asks_debuginfod) {
            names->debug_file = debug_file_download(names->binary->build_id);
            symbol_table_add_elf(&names->symbols, names->debug_file.elf);
            symbol_table_sort(&names->symbols);
        }
        if (!names->lines)
            names->lines = source_lines_new(names->debug_file.elf);
    }
    names->detail = MAX(names->detail, detail);
}

void names_free(Names *names)
{
    g_hash_table_unref(names->imports);
    g_hash_table_unref(names->exports);
    symbol_table_clear(&names->symbols);
    source_lines_free(names->lines);
    debug_file_close(&names->debug_file);
    elf_end(names->elf);
    binary_unref(names->binary);
    g_free(names);
}

const char *names_find_import(const Names *names, guint64 address)
{
    guint8 stub[ARCH_STUB_BYTES];
    guint64 slot;
    if (!binary_read(names->binary, address, stub, sizeof stub) ||
        !arch_decode_stub(stub, address, &slot))
        return NULL;
    const char *name = g_hash_table_lookup(names->imports, GSIZE_TO_POINTER(slot));
    return name ? name : "";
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

/* The symbol has the public name of a function that DWARF knows by its internal one. */
GArray *names_find_frames(const Names *names, guint64 address)
{
    GArray *frames = go_table_find_frames(names->binary->go_table, address);
    if (frames)
        return frames;
    frames = source_lines_find(names->lines, address);
    const Symbol *symbol = symbol_table_find(&names->symbols, address);
    for (guint i = 0; symbol && i < frames->len; i++) {
        SourceFrame *frame = &g_array_index(frames, SourceFrame, i);
        if (i + 1 == frames->len || symbol_is_unnamed_region(frame->function))
            frame->function = symbol->name;
    }
    return frames;
}
