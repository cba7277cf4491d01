#include "names.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "arch.h"

#define SYSTEM_DIRECTORY "/usr/lib/debug"

static void add_places(GPtrArray *paths, const char *directory, const char *build_id,
                       const char *link, const char *name)
{
    if (strlen(build_id) > 2)
        g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", directory, build_id,
                                               build_id + 2));
    if (link)
        g_ptr_array_add(paths, g_build_filename(directory, link, NULL));
    g_ptr_array_add(paths, g_strdup_printf("%s/%s.debug", directory, name));
}

static GPtrArray *list_places(const Binary *binary, char *const *symbol_path, const char *build_id,
                              const char *link)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *name = g_path_get_basename(binary->path),
                    *home = g_path_get_dirname(binary->path);
    for (; symbol_path && *symbol_path; symbol_path++) {
        add_places(paths, *symbol_path, build_id, link, name);
        g_ptr_array_add(paths, g_build_filename(*symbol_path, name, NULL));
    }
    g_autofree char *hidden = g_build_filename(home, ".debug", NULL),
                    *mirror = g_build_filename(SYSTEM_DIRECTORY, home, NULL);
    const char *directories[] = {home, hidden, SYSTEM_DIRECTORY, mirror};
    for (gsize i = 0; i < G_N_ELEMENTS(directories); i++)
        add_places(paths, directories[i], build_id, link, name);
    return paths;
}

static gboolean belongs(Elf *elf, const char *build_id, const GElf_Word *checksum)
{
    g_autofree char *its_id = elf_build_id(elf);
    if (*build_id)
        return g_str_equal(its_id, build_id);
    size_t size;
    const char *bytes = checksum ? elf_rawfile(elf, &size) : NULL;
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == *checksum;
}

/*
 * Finds the separate debug file, on this machine alone. It looks by build id and by name in each
 * directory of `symbol_path`, beside the binary and in /usr/lib/debug. The file's build id, or
 * failing that its checksum, must be the binary's. The caller ends the result and closes `*fd`.
 */
static Elf *open_debug_file(const Binary *binary, char *const *symbol_path, int *fd)
{
    GElf_Word checksum;
    g_autofree char *build_id = elf_build_id(binary->elf);
    const char *link = binary->elf ? dwelf_elf_gnu_debuglink(binary->elf, &checksum) : NULL;
    g_autoptr(GPtrArray) paths = list_places(binary, symbol_path, build_id, link);
    for (guint i = 0; i < paths->len; i++) {
        *fd = g_str_equal(paths->pdata[i], binary->path)
                  ? -1
                  : open(paths->pdata[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (*fd < 0)
            continue;
        Elf *elf = elf_begin(*fd, ELF_C_READ, NULL);
        if (elf && belongs(elf, build_id, link ? &checksum : NULL))
            return elf;
        elf_end(elf);
        close(*fd);
    }
    *fd = -1;
    return NULL;
}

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
                     .debug_fd = -1,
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

void names_load(Names *names, char *const *symbol_path, NameDetail detail)
{
    if (names->detail < NAME_FUNCTIONS) {
        Binary own = {.path = names->binary->path, .elf = names->elf};
        names->debug_file = open_debug_file(&own, symbol_path, &names->debug_fd);
        symbol_table_add_elf(&names->symbols, names->elf);
        symbol_table_add_elf(&names->symbols, names->debug_file);
        symbol_table_sort(&names->symbols);
    }
    if (names->detail < NAME_LINES && detail == NAME_LINES) {
        names->lines = source_lines_new(names->elf);
        if (!names->lines)
            names->lines = source_lines_new(names->debug_file);
    }
    names->detail = MAX(names->detail, detail);
}

void names_free(Names *names)
{
    g_hash_table_unref(names->imports);
    g_hash_table_unref(names->exports);
    symbol_table_clear(&names->symbols);
    source_lines_free(names->lines);
    elf_end(names->debug_file);
    if (names->debug_fd >= 0)
        close(names->debug_fd);
    elf_end(names->elf);
    binary_unref(names->binary);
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

/* The symbol has the public name of a function that DWARF knows by its internal one. */
GArray *names_find_frames(const Names *names, guint64 address)
{
    GArray *frames = source_lines_find(names->lines, address);
    const Symbol *symbol = symbol_table_find(&names->symbols, address);
    if (symbol && frames->len > 0)
        g_array_index(frames, SourceFrame, frames->len - 1).function = symbol->name;
    return frames;
}
