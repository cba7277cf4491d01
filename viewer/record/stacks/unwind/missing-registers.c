#include "missing-registers.h"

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

gboolean follows_a_call(const AddressSpace *space, guint64 address)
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

typedef struct {
    guint64 frame_pointer, return_address;
} FrameRecord;

static gboolean is_stub(const Binary *binary, guint64 address)
{
    guint8 code[ARCH_STUB_BYTES];
    guint64 slot;
    return binary_read(binary, address, code, sizeof code) &&
           arch_decode_stub(code, address, &slot);
}

gboolean link_register_skip(Catalog *catalog, const AddressSpace *space, const Cfi *leaf,
                            Machine *machine, const Location **caller)
{
    guint64 top;
    FrameRecord record;
    if (!cfi_lacks_return_address(leaf, machine) || !cfi_find_frame_address(leaf, machine, &top) ||
        !machine_read(machine, top, &record, sizeof record) || record.frame_pointer <= top)
        return FALSE;

    guint64 address = arch_strip_signature(record.return_address), target;
    const Mapping *mapping = address_space_find_mapping(space, address - 1);
    guint8 call[ARCH_CALL_BYTES];
    if (!mapping ||
        !binary_read(mapping->binary, address - mapping->bias - sizeof call, call, sizeof call) ||
        arch_decode_call(call, address - mapping->bias, &target) != CALL_DIRECT)
        return FALSE;

    Machine outer = *machine;
    outer.registers[arch.program_counter] = address;
    outer.registers[arch.frame_pointer] = record.frame_pointer;
    const Cfi *cfi =
        catalog_location(catalog, mapping->binary, address - 1 - mapping->bias, TRUE)->cfi;
    if (!cfi || !cfi_find_stack_pointer(cfi, &outer))
        return FALSE;
    *machine = outer;
    *caller = is_stub(mapping->binary, target)
                  ? NULL
                  : catalog_location(catalog, mapping->binary, target, FALSE);
    return TRUE;
}
