#include "frame-pointer.h"

#include <dwarf.h>

/* The start of .eh_frame_hdr as every linker writes it. A table of the functions follows. */
typedef struct {
    guint8 version, pointer_encoding, count_encoding, table_encoding;
    gint32 pointer;
    guint32 count;
} IndexHeader;

typedef struct {
    gint32 start, description; /* from the header */
} IndexEntry;

static guint64 find_index(const Binary *binary)
{
    GElf_Phdr header;
    for (int i = 0; binary->elf && gelf_getphdr(binary->elf, i, &header); i++)
        if (header.p_type == PT_GNU_EH_FRAME)
            return header.p_vaddr;
    return 0;
}

/* 0 if it is not known. */
static guint64 find_function_start(const Binary *binary, guint64 address)
{
    guint64 index = find_index(binary), start = 0;
    IndexHeader header;
    if (!index || !binary_read(binary, index, &header, sizeof header) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return 0;
    for (guint32 low = 0, high = header.count; low < high;) {
        guint32 middle = low + (high - low) / 2;
        IndexEntry entry;
        if (!binary_read(binary, index + sizeof header + middle * sizeof entry, &entry,
                         sizeof entry))
            return 0;
        if (index + entry.start <= address) {
            start = index + entry.start;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return start;
}

static gboolean follows_a_call(const AddressSpace *space, guint64 address)
{
    const Mapping *mapping = address_space_find_mapping(space, address - 1);
    guint8 code[ARCH_CALL_BYTES];
    return mapping &&
           binary_read(mapping->binary, address - mapping->bias - sizeof code, code, sizeof code) &&
           arch_ends_with_call(code);
}

gboolean frame_pointer_recover(const AddressSpace *space, const Location *location,
                               Machine *machine)
{
    /* Saved registers and a call's arguments are pushed, and not among the prologue's locals. */
    enum { MOST_PUSHES = 8, ALIGNMENT = 16 };
    if (!arch.frame_pointer || machine->registers[arch.frame_pointer])
        return FALSE;
    guint64 start = find_function_start(location->binary, location->address), locals;
    guint8 code[ARCH_PROLOGUE_BYTES];
    gsize size = MIN(location->address - start, sizeof code);
    if (!start || !binary_read(location->binary, start, code, size) ||
        !arch_measure_locals(code, size, &locals))
        return FALSE;

    guint64 frame = machine->registers[arch.stack_pointer] + locals, return_address;
    for (int pushes = 0; pushes <= MOST_PUSHES; pushes++, frame += sizeof frame) {
        if (frame % ALIGNMENT == 0 &&
            machine_read(machine, frame + sizeof frame, &return_address, sizeof return_address) &&
            follows_a_call(space, return_address)) {
            machine->registers[arch.frame_pointer] = frame;
            return TRUE;
        }
    }
    return FALSE;
}
