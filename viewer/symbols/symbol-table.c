#include "symbol-table.h"

#include <libiberty/demangle.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The C++ ABI's demangler, from libstdc++, which has no C header for it. */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

#define REGION_SUFFIX ".omp_outlined"

void symbol_table_init(SymbolTable *table)
{
    *table = (SymbolTable){g_array_new(FALSE, FALSE, sizeof(Symbol)), g_string_chunk_new(1 << 16)};
}

void symbol_table_clear(SymbolTable *table)
{
    g_array_unref(table->symbols);
    g_string_chunk_free(table->names);
}

static Symbol *add(SymbolTable *table, guint64 address, guint64 size, const char *name,
                   gsize length)
{
    Symbol symbol = {address, size, g_string_chunk_insert_len(table->names, name, (gssize)length),
                     FALSE};
    g_array_append_val(table->symbols, symbol);
    return &g_array_index(table->symbols, Symbol, table->symbols->len - 1);
}

void symbol_table_add_function(SymbolTable *table, guint64 address, guint64 size, const char *name)
{
    add(table, address, size, name, strlen(name));
}

/* Whether the four bytes at `at` end an x86-64 lea, mov or call that has `target`. */
static gboolean refers_to(const guint8 *code, guint64 at, guint64 base, guint64 target)
{
    enum { LEA = 0x8d, CALL = 0xe8, MOVE_TO_EDX = 0xba };
    gint32 value;
    memcpy(&value, code + at, sizeof value);
    return code[at - 1] == MOVE_TO_EDX ? (guint64)value == target
                                       : (code[at - 2] == LEA || code[at - 1] == CALL) &&
                                             base + at + sizeof value + value == target;
}

/* Its name gains "@" and the address of the nearest instruction that refers to it. */
static void add_region(SymbolTable *table, Elf *elf, const GElf_Sym *symbol, const char *name)
{
    enum { REACH = 256 << 10 };
    GElf_Shdr header;
    Elf_Scn *section = elf_getscn(elf, symbol->st_shndx);
    const Elf_Data *code = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    for (gint64 step = 1; code && code->d_buf && step < REACH; step++) {
        guint64 at = symbol->st_value - header.sh_addr + (step % 2 ? -step / 2 : step / 2);
        if (at < 2 || at >= code->d_size || code->d_size - at < sizeof(gint32) ||
            !refers_to(code->d_buf, at, header.sh_addr, symbol->st_value))
            continue;
        g_autofree char *marked =
            g_strdup_printf("%s@%" G_GINT64_MODIFIER "x", name, header.sh_addr + at);
        add(table, symbol->st_value, symbol->st_size, marked, strlen(marked));
        return;
    }
    add(table, symbol->st_value, symbol->st_size, name, strlen(name));
}

void symbol_table_add_elf(SymbolTable *table, Elf *elf)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            int type = GELF_ST_TYPE(symbol.st_info);
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (type == STT_FUNC && symbol_is_unnamed_region(name))
                add_region(table, elf, &symbol, name);
            else if ((type == STT_FUNC || type == STT_OBJECT) && symbol.st_shndx != SHN_UNDEF &&
                     symbol.st_size && name && *name)
                add(table, symbol.st_value, symbol.st_size, name, strcspn(name, "@"))->is_data =
                    type == STT_OBJECT;
        }
    }
}

void symbol_table_add_kernel(SymbolTable *table, int fd)
{
    FILE *file = fdopen(fd, "r");
    for (char line[640]; file && fgets(line, sizeof line, file);) {
        char *rest;
        guint64 address = strtoull(line, &rest, 16);
        /* "ADDRESS t name.isra.0\t[module]". Without the right to see them, addresses are 0. */
        if (address && strlen(rest) > 3 && strchr("tTwW", rest[1]) &&
            !g_str_has_prefix(rest + 3, "__pfx_"))
            add(table, address, 0, rest + 3, strcspn(rest + 3, ".\t\n"));
    }
    g_clear_pointer(&file, fclose);
}

static int compare_symbols(const void *a, const void *b)
{
    const Symbol *left = a, *right = b;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    int underscores = (int)strspn(left->name, "_") - (int)strspn(right->name, "_");
    return underscores ? underscores : (int)strlen(left->name) - (int)strlen(right->name);
}

gboolean symbol_is_unnamed_region(const char *name)
{
    return name && g_str_has_prefix(name, REGION_SUFFIX ".");
}

/* The function that refers to a region's body, past any other such bodies; or NULL. */
static const Symbol *find_parent(const SymbolTable *table, const Symbol *region)
{
    enum { MOST_NESTED = 8 };
    for (int i = 0; region && i < MOST_NESTED; i++) {
        if (!symbol_is_unnamed_region(region->name))
            return region;
        const char *reference = strchr(region->name, '@');
        region = reference ? symbol_table_find(table, strtoull(reference + 1, NULL, 16)) : NULL;
    }
    return NULL;
}

/* Before version 17, clang does not name an OpenMP region's body. */
static void name_regions(SymbolTable *table)
{
    for (guint i = 0; i < table->symbols->len; i++) {
        Symbol *symbol = &g_array_index(table->symbols, Symbol, i);
        const Symbol *parent = find_parent(table, symbol);
        if (!parent || parent == symbol)
            continue;
        const char *suffix = g_str_has_suffix(parent->name, REGION_SUFFIX) ? "" : REGION_SUFFIX;
        g_autofree char *name = g_strconcat(parent->name, suffix, NULL);
        symbol->name = g_string_chunk_insert_const(table->names, name);
    }
}

void symbol_table_sort(SymbolTable *table)
{
    g_array_sort(table->symbols, compare_symbols);
    Symbol *symbols = (Symbol *)table->symbols->data;
    guint kept = 0;
    for (guint i = 0; i < table->symbols->len; i++)
        if (kept == 0 || symbols[i].address != symbols[kept - 1].address)
            symbols[kept++] = symbols[i];
    g_array_set_size(table->symbols, kept);
    name_regions(table);
}

const Symbol *symbol_table_find(const SymbolTable *table, guint64 address)
{
    const Symbol *symbols = (const Symbol *)table->symbols->data;
    guint low = 0, high = table->symbols->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (symbols[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const Symbol *found = low ? &symbols[low - 1] : NULL;
    return found && (found->size == 0 || address - found->address < found->size) ? found : NULL;
}

char *symbol_readable_name(const char *name)
{
    static const char *const suffixes[] = {".cold",     ".constprop", ".isra",      ".part",
                                           ".lto_priv", ".llvm",      ".localalias"};
    char *plain = g_strdup(name);
    for (gsize i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        char *suffix = strstr(plain, suffixes[i]);
        if (suffix && !g_ascii_isalpha(suffix[strlen(suffixes[i])]))
            *suffix = '\0';
    }
    /* Rust's older mangling is valid C++ too, so Rust is asked first. */
    char *demangled = rust_demangle(plain, DMGL_NO_OPTS);
    if (!demangled && g_str_has_prefix(plain, "_Z"))
        demangled = __cxa_demangle(plain, NULL, NULL, NULL);
    if (!demangled)
        return plain;
    g_free(plain);
    plain = g_strdup(demangled);
    free(demangled);
    return plain;
}
