#include "loaded-image.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 32, MOST_TAGS = 128, LARGEST_IMAGE = 256 << 20 };

typedef struct {
    int memory;
    guint64 bias;
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    GByteArray *bytes;
} Image;

static gboolean read_memory(const Image *image, guint64 address, void *bytes, gsize size)
{
    return pread(image->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

static gboolean read_headers(Image *image, guint64 base)
{
    const Elf64_Ehdr *header = &image->header;
    if (!read_memory(image, base, &image->header, sizeof image->header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_phnum > MOST_SEGMENTS ||
        !read_memory(image, base + header->e_phoff, image->segments,
                     header->e_phnum * sizeof(Elf64_Phdr)))
        return FALSE;
    for (int i = header->e_phnum; i-- > 0;)
        if (image->segments[i].p_type == PT_LOAD)
            image->bias = base - image->segments[i].p_vaddr + image->segments[i].p_offset;
    return TRUE;
}

static gboolean copy_segments(Image *image)
{
    for (int i = 0; i < image->header.e_phnum; i++) {
        const Elf64_Phdr *load = &image->segments[i];
        if (load->p_type != PT_LOAD || (load->p_flags & PF_W))
            continue;
        if (load->p_offset > LARGEST_IMAGE || load->p_filesz > LARGEST_IMAGE - load->p_offset)
            return FALSE;
        while (image->bytes->len < load->p_offset + load->p_filesz)
            g_byte_array_append(image->bytes, (const guint8[4096]){0}, 4096);
        if (!read_memory(image, image->bias + load->p_vaddr, image->bytes->data + load->p_offset,
                         load->p_filesz))
            return FALSE;
    }
    return image->bytes->len >= sizeof image->header;
}

/* The file offset of an address in the dynamic section, to which glibc has added the bias. */
static guint64 offset_of(const Image *image, guint64 address)
{
    address -= address >= image->bias ? image->bias : 0;
    for (int i = 0; i < image->header.e_phnum; i++) {
        const Elf64_Phdr *load = &image->segments[i];
        if (load->p_type == PT_LOAD && address - load->p_vaddr < load->p_filesz)
            return address - load->p_vaddr + load->p_offset;
    }
    return 0;
}

/* Section headers are not loaded. The symbols reach to the next table, whatever that is. */
static void add_sections(Image *image)
{
    Elf64_Dyn tags[MOST_TAGS] = {0};
    for (int i = 0; i < image->header.e_phnum; i++)
        if (image->segments[i].p_type == PT_DYNAMIC)
            read_memory(image, image->bias + image->segments[i].p_vaddr, tags,
                        MIN(image->segments[i].p_filesz, sizeof tags));
    Elf64_Shdr sections[] = {{0},
                             {.sh_type = SHT_DYNSYM, .sh_link = 2, .sh_entsize = sizeof(Elf64_Sym)},
                             {.sh_type = SHT_STRTAB}};
    for (int i = 0; i < MOST_TAGS && tags[i].d_tag != DT_NULL; i++) {
        if (tags[i].d_tag == DT_SYMTAB || tags[i].d_tag == DT_STRTAB)
            sections[tags[i].d_tag == DT_SYMTAB ? 1 : 2].sh_offset =
                offset_of(image, tags[i].d_un.d_ptr);
        else if (tags[i].d_tag == DT_STRSZ)
            sections[2].sh_size = tags[i].d_un.d_val;
    }
    guint64 start = sections[1].sh_offset, end = image->bytes->len;
    for (int i = 0; i < MOST_TAGS && tags[i].d_tag != DT_NULL; i++) {
        Elf64_Sxword tag = tags[i].d_tag;
        guint64 offset = offset_of(image, tags[i].d_un.d_ptr);
        if (offset > start && (tag == DT_STRTAB || tag == DT_VERSYM || tag == DT_GNU_HASH ||
                               tag == DT_HASH || tag == DT_VERNEED || tag == DT_VERDEF))
            end = MIN(end, offset);
    }
    sections[1].sh_size =
        start && start < end ? (end - start) / sizeof(Elf64_Sym) * sizeof(Elf64_Sym) : 0;
    image->header.e_shoff = image->bytes->len;
    image->header.e_shnum = G_N_ELEMENTS(sections);
    image->header.e_shentsize = sizeof *sections;
    image->header.e_shstrndx = SHN_UNDEF;
    memcpy(image->bytes->data, &image->header, sizeof image->header);
    g_byte_array_append(image->bytes, (const guint8 *)sections, sizeof sections);
}

int loaded_image_open(int memory, guint64 base)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Image image = {.memory = memory, .bytes = bytes};
    if (!read_headers(&image, base) || !copy_segments(&image))
        return -1;
    add_sections(&image);
    int fd = memfd_create("loaded image", MFD_CLOEXEC);
    if (fd < 0 || write(fd, bytes->data, bytes->len) == (ssize_t)bytes->len)
        return fd;
    close(fd);
    return -1;
}
