#include "binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

/* Stacked file systems put their own bits in an inode number's upper half. */
static int open_if_same(const char *path, guint64 inode)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        (guint32)status.st_ino != (guint32)inode)
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC);
}

static int open_file(const char *path, gint32 pid, guint64 inode)
{
    g_autofree char *in_its_root = g_strdup_printf("/proc/%d/root%s", pid, path);
    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", pid);
    const char *places[] = {path, in_its_root, executable};
    int fd = -1;
    for (gsize i = 0; fd < 0 && i < G_N_ELEMENTS(places); i++)
        fd = open_if_same(places[i], inode);
    return fd;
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
    /* Read and not mapped, since a mapped file that someone truncates would kill us. */
    return binary->fd >= 0 ? elf_begin(binary->fd, ELF_C_READ, NULL) : NULL;
}

Binary *binary_from_file(const char *path, int fd)
{
    elf_version(EV_CURRENT);
    Binary *binary = g_atomic_rc_box_new(Binary);
    *binary = (Binary){
        .path = g_strdup(path), .fd = fd, .loads = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr))};
    if (g_str_equal(path, "[vdso]"))
        copy_vdso(binary);
    else if (fd >= 0)
        fstat(fd, &binary->opened);
    binary->elf = binary_open_elf(binary);

    GElf_Ehdr header;
    size_t count;
    if (!binary->elf || !gelf_getehdr(binary->elf, &header) ||
        elf_getphdrnum(binary->elf, &count) != 0) {
        g_clear_pointer(&binary->elf, elf_end);
        return binary;
    }
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr load;
        if (gelf_getphdr(binary->elf, (int)i, &load) && load.p_type == PT_LOAD)
            g_array_append_val(binary->loads, load);
    }
    binary->entry = header.e_entry;
    binary->eh_frame = dwarf_getcfi_elf(binary->elf);
    return binary;
}

Binary *binary_open(const char *path, gint32 pid, guint64 inode)
{
    return binary_from_file(path, g_str_equal(path, "[vdso]") ? -1 : open_file(path, pid, inode));
}

static void binary_clear(void *data)
{
    Binary *binary = data;
    dwarf_cfi_end(binary->eh_frame);
    dwarf_end(binary->debug_frame);
    elf_end(binary->elf);
    if (binary->fd >= 0)
        close(binary->fd);
    g_array_unref(binary->loads);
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

gboolean binary_was_overwritten(const Binary *binary)
{
    struct stat now;
    const struct stat *then = &binary->opened;
    return binary->fd >= 0 && fstat(binary->fd, &now) == 0 &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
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

static const GElf_Phdr *find_load(const Binary *binary, guint64 address)
{
    for (guint i = 0; i < binary->loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(binary->loads, GElf_Phdr, i);
        if (address - load->p_vaddr < load->p_memsz)
            return load;
    }
    return NULL;
}

gboolean binary_holds(const Binary *binary, guint64 address)
{
    return find_load(binary, address) != NULL;
}

gboolean binary_read(const Binary *binary, guint64 address, void *bytes, gsize size)
{
    const GElf_Phdr *load = find_load(binary, address);
    return load && pread(binary->fd, bytes, size,
                         (off_t)(address - load->p_vaddr + load->p_offset)) == (ssize_t)size;
}

Dwarf_Frame *binary_find_frame(Binary *binary, guint64 address)
{
    Dwarf_Frame *frame;
    if (binary->eh_frame && dwarf_cfi_addrframe(binary->eh_frame, address, &frame) == 0)
        return frame;
    if (binary->elf && !binary->has_tried_debug_frame)
        binary->debug_frame = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
    binary->has_tried_debug_frame = TRUE;
    Dwarf_CFI *rules = binary->debug_frame ? dwarf_getcfi(binary->debug_frame) : NULL;
    return rules && dwarf_cfi_addrframe(rules, address, &frame) == 0 ? frame : NULL;
}

char *elf_build_id(Elf *elf)
{
    const void *bytes;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    GString *text = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const guint8 *)bytes)[i]);
    return g_string_free(text, FALSE);
}
