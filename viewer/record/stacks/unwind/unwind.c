#include "unwind.h"

#include <string.h>

#include "missing-registers.h"

enum { MAX_FRAMES = 512, ENTRY_CODE_SIZE = 128 };

/* The loader's entry point, which is under every constructor, has no unwinding rules. */
static gboolean is_entry_point(const Location *location)
{
    return location->binary->entry && location->address - location->binary->entry < ENTRY_CODE_SIZE;
}

/* glibc's clone ends its rules just before the system call. They still hold for the parent. */
static const Cfi *find_cfi(Catalog *catalog, const Location *location)
{
    if (location->cfi || location->is_return || !strstr(location->binary->path, "/libc.so"))
        return location->cfi;
    return catalog_location(catalog, location->binary,
                            location->address - arch.system_call_size - 1, FALSE)
        ->cfi;
}

guint32 unwind(Catalog *catalog, const AddressSpace *space, Machine machine, const char *note)
{
    static const char cut[] = FRAME_CUT;
    guint32 locations[MAX_FRAMES + 2];
    int count = 0;
    if (note)
        locations[count++] = catalog_named_location(catalog, note);

    Step step = STEP_TAKEN;
    for (gboolean is_return = FALSE; step == STEP_TAKEN && count < MAX_FRAMES;) {
        /* A return address may lie past the end of the calling function. */
        guint64 address = machine.registers[arch.program_counter] - is_return;
        const Mapping *mapping = address_space_find_mapping(space, address);
        if (!mapping)
            break;
        const Location *location =
            catalog_location(catalog, mapping->binary, address - mapping->bias, is_return);
        locations[count++] = location->id;
        const Cfi *cfi = find_cfi(catalog, location);
        if (!cfi) {
            step = is_entry_point(location) ? STEP_OUTERMOST : STEP_FAILED;
            break;
        }
        step = cfi_step(cfi, &machine);
        if (step == STEP_FAILED && frame_pointer_recover(space, location, &machine))
            step = cfi_step(cfi, &machine);
        const Location *skipped = NULL;
        if (step == STEP_FAILED && link_register_skip(catalog, space, cfi, &machine, &skipped))
            step = STEP_TAKEN;
        if (skipped)
            locations[count++] = skipped->id;
        is_return = !cfi_is_for_signal(cfi);
    }
    if (step != STEP_OUTERMOST)
        locations[count++] = catalog_named_location(catalog, cut);
    return catalog_stack(catalog, locations, count);
}
