#include "link-register.h"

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
