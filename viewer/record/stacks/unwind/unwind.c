#include "unwind.h"

#include <string.h>

#include "missing-registers.h"
#include "viewer/record/jit/jits.h"
#include "viewer/symbols/go-table.h"

enum { MAX_FRAMES = 512, ENTRY_CODE_SIZE = 128, LARGEST_FRAME = 8 << 20, WORD = 8 };

typedef struct {
    Catalog *catalog;
    AddressSpace *space;
    StackSample sample;
    Machine machine;
    guint64 first_frame_pointer;
    guint8 *whole_copy; /* of the stack, where the kernel's has a hole */

    const Location *location; /* of the frame in hand; NULL in JIT code */
    const Binary *callee;     /* the binary of the frame before it, or NULL */
    guint32 digest;           /* of the code that the frame in hand is in */
    WalkRule applied;         /* the last step, as the kernel could take it; or zeros */
    gboolean has_jit_code;
    gboolean is_return;
    int last_entry_to_libc; /* the index of the first of its frames in a row, or 0 */
    guint32 locations[MAX_FRAMES + 2];
    int count;
} Unwinder;

static gboolean is_libc(const Binary *binary)
{
    return binary && strstr(binary->path, "/libc.so");
}

static guint32 digest_code(const Mapping *mapping, guint64 address)
{
    guint64 identity = 0;
    const char *build_id = mapping->binary->build_id;
    if (*build_id)
        memcpy(&identity, build_id, strnlen(build_id, sizeof identity));
    else if (mapping->binary->elf)
        identity = g_str_hash(mapping->binary->path);
    return hash_add(identity, mapping->binary->elf ? address - mapping->bias : 0) >>
           (ADDRESS_BITS + LABEL_DIGEST_SHIFT);
}

/* Adds the frame at the program counter. A return address may lie past its function's end. */
static gboolean add_frame(Unwinder *unwinder, guint64 program_counter)
{
    guint64 address = program_counter - unwinder->is_return;
    const Mapping *mapping = address_space_find_mapping(unwinder->space, address);
    if (!mapping || unwinder->count >= MAX_FRAMES)
        return FALSE;
    unwinder->callee = unwinder->location ? unwinder->location->binary : NULL;
    if (is_libc(mapping->binary) && !is_libc(unwinder->callee))
        unwinder->last_entry_to_libc = unwinder->count;
    gboolean is_jit = !mapping->binary->elf && !mapping->binary->absence;
    unwinder->has_jit_code |= is_jit;
    unwinder->digest = unwinder->sample.walk ? digest_code(mapping, address) : 0;
    unwinder->location = is_jit ? NULL
                                : catalog_location(unwinder->catalog, mapping->binary,
                                                   address - mapping->bias, unwinder->is_return);
    unwinder->locations[unwinder->count++] =
        is_jit ? jits_locate(catalog_jits(unwinder->catalog), address_space_pid(unwinder->space),
                             address, unwinder->sample.time)
               : unwinder->location->id;
    return TRUE;
}

/*
 * JIT code is not checked: its bytes are in no file, and an interpreter returns to where it has
 * made no call. Go does the same for a goroutine's outermost frame.
 */
static gboolean may_be_return_address(const Unwinder *unwinder, guint64 address)
{
    const Mapping *mapping = address_space_find_mapping(unwinder->space, address - 1);
    if (!mapping || !mapping->binary->elf)
        return mapping && !mapping->binary->absence;
    FrameRule rule;
    return follows_a_call(unwinder->space, address) ||
           (go_table_find_rule(mapping->binary->go_table, address - 1 - mapping->bias, &rule) &&
            rule.kind == RULE_OUTERMOST);
}

/* glibc's clone ends its rules just before the system call. They still hold for the parent. */
static const Cfi *find_cfi(const Unwinder *unwinder)
{
    const Location *location = unwinder->location;
    if (!location || (location->cfi && cfi_kind(location->cfi) == RULE_CERTAIN) ||
        location->is_return || !is_libc(location->binary))
        return location ? location->cfi : NULL;
    const Cfi *before = catalog_location(unwinder->catalog, location->binary,
                                         location->address - arch.system_call_size - 1, FALSE)
                            ->cfi;
    return before && cfi_kind(before) == RULE_CERTAIN ? before : location->cfi;
}

static Step step_by_rule(Unwinder *unwinder, const Cfi *cfi)
{
    Machine *machine = &unwinder->machine;
    if (cfi_kind(cfi) == RULE_INFERRED || cfi_kind(cfi) == RULE_DOUBTFUL) {
        Machine caller = *machine;
        if (cfi_step(cfi, &caller) != STEP_TAKEN ||
            caller.registers[arch.stack_pointer] <= machine->registers[arch.stack_pointer] ||
            !may_be_return_address(unwinder, caller.registers[arch.program_counter]))
            return STEP_FAILED;
        *machine = caller;
        if (unwinder->sample.walk && (unwinder->is_return || cfi_kind(cfi) == RULE_INFERRED))
            unwinder->applied = cfi_simplify(cfi);
        unwinder->applied.label |= unwinder->applied.label ? LABEL_CHECKED : 0;
        return STEP_TAKEN;
    }
    if (unwinder->sample.walk)
        unwinder->applied = cfi_simplify(cfi);
    Step step = cfi_step(cfi, machine);
    if (step == STEP_FAILED && frame_pointer_recover(unwinder->space, unwinder->location, machine))
        step = cfi_step(cfi, machine);
    const Location *skipped = NULL;
    if (step == STEP_FAILED &&
        link_register_skip(unwinder->catalog, unwinder->space, cfi, machine, &skipped))
        step = STEP_TAKEN;
    if (skipped)
        unwinder->locations[unwinder->count++] = skipped->id;
    return step;
}

/* A frame record is the caller's frame pointer, and then the return address. */
static Step step_by_frame_pointer(Unwinder *unwinder)
{
    guint64 *registers = unwinder->machine.registers, record[2];
    guint64 frame = registers[arch.frame_pointer];
    if (frame < registers[arch.stack_pointer] || frame % WORD ||
        !machine_read(&unwinder->machine, frame, record, sizeof record) ||
        !may_be_return_address(unwinder, arch_strip_signature(record[1])))
        return STEP_FAILED;
    registers[arch.frame_pointer] = record[0];
    registers[arch.program_counter] = arch_strip_signature(record[1]);
    registers[arch.stack_pointer] = frame + sizeof record;
    /* Where a thread is interrupted, the frame may be there one time and not the next. */
    if (unwinder->is_return)
        unwinder->applied = (WalkRule){{RULE_BY_FRAME_POINTER | LABEL_CHECKED, 2, -1, -2}};

    /* On aarch64 the record lies at the bottom of its frame, so the caller's rule finds the top. */
    const Mapping *mapping =
        arch.link_register
            ? address_space_find_mapping(unwinder->space, registers[arch.program_counter] - 1)
            : NULL;
    const Cfi *cfi =
        mapping && mapping->binary->elf
            ? catalog_location(unwinder->catalog, mapping->binary,
                               registers[arch.program_counter] - 1 - mapping->bias, TRUE)
                  ->cfi
            : NULL;
    if (cfi)
        cfi_find_stack_pointer(cfi, &unwinder->machine);
    return STEP_TAKEN;
}

/* Python's trampoline keeps one word on the stack, which is the frame pointer only from 3.14 on. */
static Step step_out_of_trampoline(Unwinder *unwinder)
{
    guint64 *registers = unwinder->machine.registers, address;
    if (arch.link_register || unwinder->location || !unwinder->callee ||
        runtime_of_binary(unwinder->callee->path) != RUNTIME_PYTHON ||
        registers[arch.frame_pointer] == registers[arch.stack_pointer] ||
        !machine_read(&unwinder->machine, registers[arch.stack_pointer] + WORD, &address, WORD) ||
        !follows_a_call(unwinder->space, address))
        return STEP_FAILED;
    registers[arch.program_counter] = address;
    registers[arch.stack_pointer] += (guint64)2 * WORD;
    unwinder->applied = (WalkRule){{RULE_BY_STACK_POINTER | LABEL_CHECKED, 2, -1, 0}};
    return STEP_TAKEN;
}

/* For a sample before the function has made its frame, or in one that makes none. */
static Step step_out_of_leaf(Unwinder *unwinder)
{
    guint64 *registers = unwinder->machine.registers;
    guint64 address = arch_strip_signature(registers[arch.link_register]);
    int most_words = unwinder->location ? 1 : 2;
    for (int i = 0; !unwinder->is_return && i < most_words; i++) {
        guint64 slot = registers[arch.stack_pointer] + (guint64)i * WORD;
        if ((arch.link_register || machine_read(&unwinder->machine, slot, &address, WORD)) &&
            follows_a_call(unwinder->space, address)) {
            registers[arch.program_counter] = address;
            registers[arch.stack_pointer] =
                arch.link_register ? registers[arch.stack_pointer] : slot + WORD;
            return STEP_TAKEN;
        }
    }
    return STEP_FAILED;
}

/* Entry code has no rules, or never returns. It clears the frame pointer, as the ABI asks. */
static gboolean is_entry_code(const Unwinder *unwinder, const Cfi *cfi)
{
    const Location *location = unwinder->location;
    if (!location || !location->binary->elf || (cfi && cfi_kind(cfi) != RULE_DOUBTFUL))
        return FALSE;
    return (location->binary->entry &&
            location->address - location->binary->entry < ENTRY_CODE_SIZE) ||
           (unwinder->is_return && unwinder->sample.has_all_registers &&
            unwinder->machine.registers[arch.frame_pointer] == 0);
}

static Step take_step(Unwinder *unwinder, const Cfi *cfi)
{
    unwinder->applied.bits = 0;
    if (cfi && cfi_kind(cfi) == RULE_OTHER_STACK) {
        unwinder->applied.label = RULE_CHANGES_STACK;
        return STEP_FAILED;
    }
    if (is_entry_code(unwinder, cfi)) {
        unwinder->applied.label = unwinder->machine.registers[arch.frame_pointer]
                                      ? RULE_ENDS
                                      : RULE_ENDS_WITHOUT_FRAME_POINTER;
        return STEP_OUTERMOST;
    }
    /* The frame pointer is another function's in all code that does not set it. */
    if (cfi && cfi_kind(cfi) != RULE_DOUBTFUL)
        return step_by_rule(unwinder, cfi);
    Step step = cfi ? step_by_rule(unwinder, cfi) : step_out_of_trampoline(unwinder);
    if (step == STEP_FAILED && arch.link_register && unwinder->location)
        step = step_out_of_leaf(unwinder);
    if (step == STEP_FAILED && (!unwinder->location || unwinder->location->binary->elf))
        step = step_by_frame_pointer(unwinder);
    return step == STEP_FAILED && !cfi ? step_out_of_leaf(unwinder) : step;
}

static gboolean is_past_copy(const Unwinder *unwinder, const Cfi *cfi)
{
    const Machine *machine = &unwinder->machine;
    guint64 top = machine->registers[arch.frame_pointer] + (guint64)2 * WORD;
    guint64 end = machine->stack_base + machine->stack_size;
    return (!cfi || cfi_find_frame_address(cfi, machine, &top)) && top > end &&
           top - end < LARGEST_FRAME;
}

/* The rest is read a moment later, so it counts only if the part that we have has not changed. */
static gboolean fill_hole(Unwinder *unwinder)
{
    Machine *machine = &unwinder->machine;
    gsize room = unwinder->sample.stack_room;
    if (unwinder->whole_copy || machine->stack_size >= room)
        return FALSE;
    unwinder->whole_copy = g_malloc(room);
    gssize size =
        address_space_read_across(unwinder->space, catalog_helper(unwinder->catalog),
                                  machine->stack_base + machine->stack_size, unwinder->sample.time,
                                  machine->stack_base, unwinder->whole_copy, room);
    if (size <= (gssize)machine->stack_size ||
        memcmp(unwinder->whole_copy, machine->stack, machine->stack_size) != 0)
        return FALSE;
    machine->stack = unwinder->whole_copy;
    machine->stack_size = size;
    return TRUE;
}

static int explain_end_of_copy(const Unwinder *unwinder)
{
    const Machine *machine = &unwinder->machine;
    gboolean is_short =
        machine->stack != unwinder->whole_copy && machine->stack_size < unwinder->sample.stack_room;
    return is_short ? CUT_AT_ABSENT_PAGE : CUT_AT_END_OF_COPY;
}

/* Which of the kernel's return addresses is in the record at the frame pointer, or their count. */
static gsize find_in_chain(const Unwinder *unwinder)
{
    guint64 frame = unwinder->first_frame_pointer;
    gsize index = 0;
    while (index < unwinder->sample.caller_count &&
           frame != unwinder->machine.registers[arch.frame_pointer])
        index = machine_read(&unwinder->machine, frame, &frame, WORD)
                    ? index + 1
                    : unwinder->sample.caller_count;
    return index;
}

/* Goes on for as long as each function keeps a frame pointer, so that none is left out. */
static Step follow_chain(Unwinder *unwinder)
{
    const StackSample *sample = &unwinder->sample;
    unwinder->is_return = TRUE;
    for (gsize i = find_in_chain(unwinder); i < sample->caller_count; i++) {
        guint64 address = arch_strip_signature(sample->callers[i]);
        if (!may_be_return_address(unwinder, address) || !add_frame(unwinder, address))
            break;
        const Cfi *cfi = find_cfi(unwinder);
        if (cfi && cfi_kind(cfi) == RULE_OUTERMOST)
            return STEP_OUTERMOST;
        if (cfi && cfi_kind(cfi) != RULE_OTHER_STACK && !cfi_keeps_frame_pointer(cfi))
            break;
    }
    return STEP_FAILED;
}

/*
 * A Go thread's own stack begins where it has left a goroutine's, which may be running elsewhere.
 */
static void change_stack(Unwinder *unwinder)
{
    int count = unwinder->count;
    if (follow_chain(unwinder) != STEP_OUTERMOST)
        unwinder->count = count;
}

static void teach(const Unwinder *unwinder, guint64 address, WalkRule rule)
{
    const StackSample *sample = &unwinder->sample;
    rule.label |= rule.label ? unwinder->digest << LABEL_DIGEST_SHIFT : 0;
    if (sample->walk)
        rule_table_set(sample->rules, rule_key(sample->walk->space, address, unwinder->is_return),
                       rule);
}

/* Returns why the stack is cut, or 0. */
static int follow(Unwinder *unwinder)
{
    /* The kernel takes each frame but the first for a caller's, so none above a signal is taught.
     */
    gboolean may_teach = TRUE;
    for (guint64 address;
         add_frame(unwinder, address = unwinder->machine.registers[arch.program_counter]);) {
        const Cfi *cfi = find_cfi(unwinder);
        Step step = take_step(unwinder, cfi);
        if (may_teach)
            teach(unwinder, address, unwinder->applied);
        may_teach &= !cfi || !cfi_is_for_signal(cfi);
        if (step == STEP_FAILED && cfi && cfi_kind(cfi) == RULE_OTHER_STACK) {
            change_stack(unwinder);
            return 0;
        }
        if (step == STEP_FAILED && is_past_copy(unwinder, cfi) && fill_hole(unwinder))
            step = take_step(unwinder, cfi);
        if (step == STEP_FAILED && !is_past_copy(unwinder, cfi))
            return CUT_WITHOUT_RULES;
        if (step == STEP_FAILED && (!cfi || cfi_keeps_frame_pointer(cfi)))
            step = follow_chain(unwinder);
        if (step != STEP_TAKEN)
            return step == STEP_OUTERMOST ? 0 : explain_end_of_copy(unwinder);
        unwinder->is_return = !cfi || !cfi_is_for_signal(cfi);
    }
    return unwinder->count >= MAX_FRAMES ? CUT_AT_END_OF_COPY : CUT_WITHOUT_RULES;
}

/* Numbers the frames that the kernel has walked, and goes on in the copy. Returns as follow(). */
static int replay(Unwinder *unwinder)
{
    const TracedStack *walk = unwinder->sample.walk;
    guint32 label = 0;
    for (guint i = 0; i < walk->frame_count; i++) {
        guint64 address = unwinder->sample.frames[i] & (((guint64)1 << ADDRESS_BITS) - 1);
        if (((label & LABEL_CHECKED) && !may_be_return_address(unwinder, address)) ||
            !add_frame(unwinder, address))
            return unwinder->count >= MAX_FRAMES ? CUT_AT_END_OF_COPY : CUT_WITHOUT_RULES;
        label = unwinder->sample.frames[i] >> ADDRESS_BITS;
        if (label >> LABEL_DIGEST_SHIFT != unwinder->digest) {
            teach(unwinder, address, (WalkRule){.bits = 0});
            return CUT_WITHOUT_RULES;
        }
        unwinder->is_return = TRUE;
    }
    if (walk->ending == WALK_CHAINED)
        change_stack(unwinder);
    if (walk->ending != WALK_MISSED)
        return walk->ending == WALK_TOO_DEEP ? CUT_AT_END_OF_COPY : 0;
    guint64 next = unwinder->machine.registers[arch.program_counter];
    return (label & LABEL_CHECKED) && !may_be_return_address(unwinder, next) ? CUT_WITHOUT_RULES
                                                                             : follow(unwinder);
}

/* A whole stack ends with start_thread and clone, or with what lies between main and _start. */
static void learn_base(Unwinder *unwinder)
{
    gboolean is_of_main_thread = !unwinder->location || !is_libc(unwinder->location->binary);
    int first = unwinder->last_entry_to_libc, count = unwinder->count - first;
    if (first == 0 || count < 2 || count > 2 + is_of_main_thread || !is_libc(unwinder->callee))
        return;
    StackBase *base = address_space_base(unwinder->space, is_of_main_thread);
    base->count = count;
    memcpy(base->locations, unwinder->locations + first, count * sizeof *base->locations);
}

/* These frames keep no frame pointer, so the kernel's chain ends at the first of them. */
static gboolean add_base(Unwinder *unwinder)
{
    for (int is_of_main_thread = 0; is_of_main_thread < 2; is_of_main_thread++) {
        const StackBase *base = address_space_base(unwinder->space, is_of_main_thread);
        if (base->count > 0 && unwinder->count > 0 && unwinder->count < MAX_FRAMES &&
            unwinder->locations[unwinder->count - 1] == base->locations[0]) {
            for (int i = 1; i < base->count; i++)
                unwinder->locations[unwinder->count++] = base->locations[i];
            return TRUE;
        }
    }
    return FALSE;
}

static void *key_of_walk(const StackSample *sample)
{
    return GSIZE_TO_POINTER(sample->walk->hash ^ GPOINTER_TO_SIZE(sample->note));
}

guint32 unwind_recall(const AddressSpace *space, const StackSample *sample)
{
    return sample->walk && sample->walk->ending != WALK_MISSED
               ? GPOINTER_TO_UINT(
                     g_hash_table_lookup(address_space_walked_stacks(space), key_of_walk(sample)))
               : 0;
}

guint32 unwind(Catalog *catalog, AddressSpace *space, Machine machine, StackSample sample)
{
    Unwinder unwinder;
    memset(&unwinder, 0, offsetof(Unwinder, locations));
    unwinder.catalog = catalog;
    unwinder.space = space;
    unwinder.sample = sample;
    unwinder.machine = machine;
    unwinder.first_frame_pointer = machine.registers[arch.frame_pointer];
    unwinder.count = 0;
    if (sample.note)
        unwinder.locations[unwinder.count++] = catalog_named_location(catalog, sample.note);
    int reason = sample.walk ? replay(&unwinder) : follow(&unwinder);
    if (!reason)
        learn_base(&unwinder);
    else if (!add_base(&unwinder))
        unwinder.locations[unwinder.count++] = catalog_cut_location(catalog, reason);
    g_free(unwinder.whole_copy);
    guint32 stack = catalog_stack(catalog, unwinder.locations, unwinder.count);
    /* What a JIT has at an address depends on the time. */
    if (sample.walk && sample.walk->ending != WALK_MISSED && !reason && !unwinder.has_jit_code)
        g_hash_table_insert(address_space_walked_stacks(space), key_of_walk(&sample),
                            GUINT_TO_POINTER(stack));
    return stack;
}
