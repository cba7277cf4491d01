#include "redirect.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr) */
struct work {
    const struct link_map *library;
    const struct redirection *list;
    size_t count;
};

static const ElfW(Phdr) *
    find_segment(const struct dl_phdr_info *object, unsigned type, ElfW(Addr) address)
{
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == type &&
            (!address || address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz))
            return segment;
    return NULL;
}

static ElfW(Addr) read_number(const struct dl_phdr_info *object, int tag)
{
    const ElfW(Phdr) *segment = find_segment(object, PT_DYNAMIC, 0);
    for (const ElfW(Dyn) *entry = segment ? (void *)(object->dlpi_addr + segment->p_vaddr) : NULL;
         entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has added the object's base, unless the table is read-only. */
static void *read_pointer(const struct dl_phdr_info *object, int tag)
{
    ElfW(Addr) value = read_number(object, tag);
    return (void *)(value && value < object->dlpi_addr ? value + object->dlpi_addr : value);
}

static void overwrite(const struct dl_phdr_info *object, ElfW(Addr) * word, ElfW(Addr) value)
{
    ElfW(Addr) size = getpagesize(), page = (ElfW(Addr))word & -size;
    const ElfW(Phdr) *load = find_segment(object, PT_LOAD, (ElfW(Addr))word),
                     *fixed = find_segment(object, PT_GNU_RELRO, (ElfW(Addr))word);
    if (!load)
        return;
    bool is_writable =
        (load->p_flags & PF_W) &&
        !(fixed && page + size <= object->dlpi_addr + fixed->p_vaddr + fixed->p_memsz);
    int usual = PROT_READ | (load->p_flags & PF_X ? PROT_EXEC : 0);
    if (!is_writable && mprotect((void *)page, size, usual | PROT_WRITE) < 0)
        return;
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
    if (!is_writable)
        mprotect((void *)page, size, usual);
}

static const struct redirection *find(const struct work *work, const char *name)
{
    for (size_t i = 0; i < work->count; i++)
        if (strcmp(work->list[i].name, name) == 0)
            return &work->list[i];
    return NULL;
}

/* GNU's hash table has no count. Its last chain ends at the last symbol. */
static size_t count_symbols(const struct dl_phdr_info *object)
{
    const Elf32_Word *plain = read_pointer(object, DT_HASH),
                     *table = read_pointer(object, DT_GNU_HASH);
    if (!table)
        return plain ? plain[1] : 0;
    const Elf32_Word *buckets = (const Elf32_Word *)((const ElfW(Addr) *)(table + 4) + table[2]),
                     *chains = buckets + table[0];
    Elf32_Word last = 0;
    for (Elf32_Word i = 0; i < table[0]; i++)
        last = buckets[i] > last ? buckets[i] : last;
    while (last >= table[1] && !(chains[last - table[1]] & 1))
        last++;
    return last + 1;
}

/* The loader looks a name up in this table, whenever it binds a call. */
static int redirect_symbols(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    const struct work *work = data;
    if (object->dlpi_addr != work->library->l_addr)
        return 0;
    ElfW(Sym) *symbols = read_pointer(object, DT_SYMTAB);
    const char *names = read_pointer(object, DT_STRTAB);
    for (size_t i = 0, count = count_symbols(object); i < count; i++) {
        const struct redirection *found = find(work, names + symbols[i].st_name);
        if (!found || symbols[i].st_shndx == SHN_UNDEF || *found->original)
            continue;
        *found->original = (void *)(object->dlpi_addr + symbols[i].st_value);
        overwrite(object, &symbols[i].st_value, (ElfW(Addr))found->replacement - object->dlpi_addr);
    }
    return 1;
}

static void redirect_slots(const struct dl_phdr_info *object, const struct work *work, int tag,
                           int size_tag)
{
    const ElfW(Rela) *relocations = read_pointer(object, tag);
    const ElfW(Sym) *symbols = read_pointer(object, DT_SYMTAB);
    const char *names = read_pointer(object, DT_STRTAB);
    size_t count = relocations ? read_number(object, size_tag) / sizeof *relocations : 0;
    for (size_t i = 0; i < count; i++) {
        size_t symbol = ELF64_R_SYM(relocations[i].r_info);
        const struct redirection *found =
            symbol ? find(work, names + symbols[symbol].st_name) : NULL;
        ElfW(Addr) *slot = (void *)(object->dlpi_addr + relocations[i].r_offset);
        if (found && *found->original && *slot == (ElfW(Addr)) * found->original)
            overwrite(object, slot, (ElfW(Addr))found->replacement);
    }
}

/* These calls have been bound already. */
static int redirect_callers(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    const struct work *work = data;
    if (object->dlpi_addr != work->library->l_addr) {
        redirect_slots(object, work, DT_JMPREL, DT_PLTRELSZ);
        redirect_slots(object, work, DT_RELA, DT_RELASZ);
    }
    return 0;
}

void redirect(const void *inside, const struct redirection *list, size_t count)
{
    Dl_info found;
    struct link_map *library;
    /* Only the relocations of 64-bit processors are known here. */
    if (sizeof(void *) != 8 || !dladdr1(inside, &found, (void **)&library, RTLD_DL_LINKMAP))
        return;
    struct work work = {library, list, count};
    dl_iterate_phdr(redirect_symbols, &work);
    dl_iterate_phdr(redirect_callers, &work);
}
/* NOLINTEND(performance-no-int-to-ptr) */
