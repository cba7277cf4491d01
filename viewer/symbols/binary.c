#include "binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "debug-files.h"
#include "go-table.h"

int binary_open_file(const char *path)
{
    int handle = open(path, O_PATH | O_CLOEXEC);
    if (handle < 0)
        return -1;
    struct stat status;
    g_autofree char *same = g_strdup_printf("/proc/self/fd/%d", handle);
    errno = EINVAL;
    int fd = fstat(handle, &status) == 0 && S_ISREG(status.st_mode)
                 ? open(same, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                 : -1;
    int reason = errno;
    close(handle);
    errno = reason;
    return fd;
}

static char *to_hexadecimal(const guint8 *bytes, gssize size)
{
    GString *text = g_string_new(NULL);
    for (gssize i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_free(text, FALSE);
}

static guint64 find_build_id_address(Elf *elf, const GElf_Phdr *notes)
{
    Elf_Data *data = elf_getdata_rawchunk(elf, (gint64)notes->p_offset, notes->p_filesz,
                                          notes->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
    GElf_Nhdr note;
    for (size_t at = 0, name, id; data && (at = gelf_getnote(data, at, &note, &name, &id));)
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp((const char *)data->d_buf + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            return notes->p_vaddr + id;
    return 0;
}

/* Every process of our word size has the same one as we have. */
static void copy_vdso(Binary *binary)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return;
    binary->image_size = header->e_shoff + (gsize)header->e_shnum * header->e_shentsize;
    binary->image = g_memdup2(header, binary->image_size);
}

Elf *binary_open_elf(const Binary *binary)
{
    if (binary->image)
        return elf_memory(binary->image, binary->image_size);
    if (binary->copy)
        return elf_memory(binary->copy, binary->opened.st_size);
    /* Read and not mapped, since a mapped file that someone truncates would kill us. */
    return binary->fd >= 0 ? elf_begin(binary->fd, ELF_C_READ, NULL) : NULL;
}

Binary *binary_from_file(const char *path, int fd)
{
    elf_version(EV_CURRENT);
    Binary *binary = g_atomic_rc_box_new(Binary);
    *binary = (Binary){.path = g_strdup(path),
                       .fd = fd,
                       .container_debug_fd = -1,
                       .loads = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr))};
    if (g_str_equal(path, "[vdso]"))
        copy_vdso(binary);
    else if (fd >= 0)
        fstat(fd, &binary->opened);
    binary->elf = binary_open_elf(binary);
    binary->build_id = elf_build_id(binary->elf);

    GElf_Ehdr header;
    size_t count;
    if (!binary->elf || !gelf_getehdr(binary->elf, &header) ||
        elf_getphdrnum(binary->elf, &count) != 0) {
        g_clear_pointer(&binary->elf, elf_end);
        return binary;
    }
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(binary->elf, (int)i, &segment))
            continue;
        if (segment.p_type == PT_LOAD)
            g_array_append_val(binary->loads, segment);
        else if (segment.p_type == PT_NOTE && !binary->build_id_address)
            binary->build_id_address = find_build_id_address(binary->elf, &segment);
    }
    binary->entry = header.e_entry;
    binary->eh_frame = dwarf_getcfi_elf(binary->elf);
    binary->go_table = go_table_new(binary);
    return binary;
}

/* A file that is still being written lacks its section headers, which come last. */
static gboolean is_whole(const Binary *binary)
{
    GElf_Ehdr header;
    return binary->elf && gelf_getehdr(binary->elf, &header) && header.e_shoff &&
           header.e_shoff + (guint64)header.e_shnum * header.e_shentsize <=
               (guint64)binary->opened.st_size;
}

/* libelf would uncompress them by changing the copy, which two threads read. */
static gboolean has_compressed_sections(Elf *elf)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return TRUE;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || (header.sh_flags & SHF_COMPRESSED) || g_str_has_prefix(name, ".zdebug"))
            return TRUE;
    }
    return FALSE;
}

gboolean binary_copy(Binary *binary)
{
    if (!is_whole(binary) || has_compressed_sections(binary->elf))
        return FALSE;
    off_t size = binary->opened.st_size;
    g_autofree char *copy = g_malloc(size);
    Elf *elf = pread(binary->fd, copy, size, 0) == size && !binary_file_has_changed(binary)
                   ? elf_memory(copy, size)
                   : NULL;
    if (!elf)
        return FALSE;
    dwarf_cfi_end(binary->eh_frame);
    elf_end(binary->elf);
    binary->copy = g_steal_pointer(&copy);
    binary->elf = elf;
    binary->eh_frame = dwarf_getcfi_elf(elf);
    return TRUE;
}

gboolean binary_differs_from_copy(const Binary *binary, const Binary *other)
{
    if (!binary->copy || !is_whole(other))
        return FALSE;
    off_t size = binary->opened.st_size;
    if (other->opened.st_size != size)
        return TRUE;
    g_autofree char *bytes = g_malloc(size);
    return pread(other->fd, bytes, size, 0) == size && memcmp(bytes, binary->copy, size) != 0;
}

void binary_close_file(Binary *binary)
{
    close(binary->fd);
    binary->fd = -1;
}

static void binary_clear(void *data)
{
    Binary *binary = data;
    dwarf_cfi_end(binary->eh_frame);
    dwarf_end(binary->debug_frame);
    g_slist_free_full(binary->frame_buffers, g_free);
    if (binary->frame_file)
        debug_file_close(binary->frame_file);
    g_free(binary->frame_file);
    go_table_free(binary->go_table);
    if (binary->container_debug_fd >= 0)
        close(binary->container_debug_fd);
    elf_end(binary->elf);
    if (binary->fd >= 0)
        close(binary->fd);
    g_free(binary->copy);
    g_array_unref(binary->loads);
    g_free(binary->build_id);
    g_free(binary->image);
    g_free(binary->path);
}

Binary *binary_ref(Binary *binary)
{
    return g_atomic_rc_box_acquire(binary);
}

void binary_unref(Binary *binary)
{
    g_atomic_rc_box_release_full(binary, binary_clear);
}

static const GElf_Phdr *find_load(const Binary *binary, guint64 address)
{
    for (guint i = 0; i < binary->loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(binary->loads, GElf_Phdr, i);
        if (address - load->p_vaddr < load->p_memsz)
            return load;
    }
    return NULL;
}

guint64 binary_offset_of(const Binary *binary, guint64 address)
{
    const GElf_Phdr *load = find_load(binary, address);
    return load && address - load->p_vaddr < load->p_filesz
               ? address - load->p_vaddr + load->p_offset
               : 0;
}

gboolean binary_has_build_id_at(const Binary *binary, int memory, guint64 address)
{
    enum { MOST_COMPARED = 32 };
    guint8 bytes[MOST_COMPARED];
    gssize size = (gssize)MIN(strlen(binary->build_id) / 2, sizeof bytes);
    if (pread(memory, bytes, size, (off_t)address) != size)
        return FALSE;
    g_autofree char *found = to_hexadecimal(bytes, size);
    return g_str_has_prefix(binary->build_id, found);
}

static gboolean is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/*
 * cp -p can leave the size and the mtime as they were, and a clock tick can hide a write, so the
 * build id is read again. Without one, the ctime tells, unless a link or the mode explains it.
 */
/* chmod and unlink move the ctime too, and leave the contents. */
static gboolean seems_written(const struct stat *then, const struct stat *now)
{
    return !is_same_time(now->st_ctim, then->st_ctim) && now->st_nlink == then->st_nlink &&
           now->st_mode == then->st_mode;
}

gboolean binary_file_may_have_been_another(const Binary *binary)
{
    struct stat now;
    return fstat(binary->fd, &now) < 0 || seems_written(&binary->opened, &now) ||
           binary_file_has_changed(binary);
}

gboolean binary_file_has_changed(const Binary *binary)
{
    int fd = binary->fd;
    struct stat now;
    const struct stat *then = &binary->opened;
    if (fd < 0 || fstat(fd, &now) < 0)
        return FALSE;
    if (now.st_size != then->st_size || !is_same_time(now.st_mtim, then->st_mtim))
        return TRUE;
    guint64 address = binary->build_id_address;
    const GElf_Phdr *load = address ? find_load(binary, address) : NULL;
    if (load)
        return !binary_has_build_id_at(binary, fd, address - load->p_vaddr + load->p_offset);
    return seems_written(then, &now);
}

gboolean binary_was_overwritten(const Binary *binary)
{
    return !binary->copy && binary_file_has_changed(binary);
}

guint64 binary_address_of(const Binary *binary, guint64 offset)
{
    /* A mapping begins on a page, which may be before its segment. */
    for (guint i = 0; i < binary->loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(binary->loads, GElf_Phdr, i);
        if ((load->p_flags & PF_X) && offset + getpagesize() > load->p_offset &&
            offset < load->p_offset + load->p_filesz)
            return offset - load->p_offset + load->p_vaddr;
    }
    return offset;
}

gboolean binary_holds(const Binary *binary, guint64 address)
{
    return find_load(binary, address) != NULL;
}

gboolean binary_read(const Binary *binary, guint64 address, void *bytes, gsize size)
{
    const GElf_Phdr *load = find_load(binary, address);
    if (!load)
        return FALSE;
    const char *memory = binary->image ? binary->image : binary->copy;
    guint64 offset = address - load->p_vaddr + load->p_offset,
            end = binary->image ? binary->image_size : (guint64)binary->opened.st_size;
    if (offset > end || size > end - offset)
        return FALSE;
    if (memory) {
        memcpy(bytes, memory + offset, size);
        return TRUE;
    }
    return pread(binary->fd, bytes, size, (off_t)offset) == (ssize_t)size &&
           !binary_was_overwritten(binary);
}

/* Reading DWARF can take seconds, so the section is looked for first. */
static gboolean has_debug_frame(Elf *elf)
{
    GElf_Shdr header;
    return (elf_find_section(elf, ".debug_frame", &header) ||
            elf_find_section(elf, ".zdebug_frame", &header)) &&
           header.sh_type != SHT_NOBITS;
}

static void load_debug_frame(Binary *binary, const SymbolSearch *search)
{
    DebugFile *file = binary->frame_file = g_new0(DebugFile, 1);
    Elf *elf = binary->elf;
    if (!has_debug_frame(elf))
        elf = (*file = debug_file_find(binary, binary->elf, search)).elf;
    if (!has_debug_frame(elf)) {
        debug_file_close(file);
        elf = (*file = debug_file_unpack(binary->elf)).elf;
    }
    if (has_debug_frame(elf))
        binary->debug_frame = debug_file_read_dwarf(elf, &binary->frame_buffers);
    else
        debug_file_close(file);
    if (binary_was_overwritten(binary))
        g_clear_pointer(&binary->debug_frame, dwarf_end);
}

Dwarf_Frame *binary_find_frame(Binary *binary, const SymbolSearch *search, guint64 address)
{
    Dwarf_Frame *frame;
    if (binary->eh_frame && dwarf_cfi_addrframe(binary->eh_frame, address, &frame) == 0)
        return frame;
    if (binary->elf && !binary->frame_file)
        load_debug_frame(binary, search);
    Dwarf_CFI *cfi = binary->debug_frame ? dwarf_getcfi(binary->debug_frame) : NULL;
    return cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0 ? frame : NULL;
}

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) &&
            g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

char *elf_build_id(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    return to_hexadecimal(bytes, size);
}
