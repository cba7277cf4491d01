#include "instructions.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "arch.h"

#ifdef __x86_64__

#include <Zydis/Zydis.h>

enum { LARGEST_FUNCTION = 16 << 20, LARGEST_WITHOUT_SIZE = 64 << 10, NEAR = 4096 };

/* A switch adds an entry of its table to the table's address. */
static gboolean is_switch(const ZydisDecodedInstruction *jump, const ZydisDecodedOperand *operand,
                          ZydisMnemonic before)
{
    return (jump->attributes & ZYDIS_ATTRIB_HAS_NOTRACK) ||
           (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && before == ZYDIS_MNEMONIC_ADD);
}

static gboolean is_awkward(const ZydisDecodedInstruction *instruction)
{
    static const guint8 refused[] = {0x26, 0x2e, 0x36, 0x3e, 0xf0};
    for (int i = 0; i < instruction->raw.prefix_count; i++)
        if (memchr(refused, instruction->raw.prefixes[i].value, sizeof refused))
            return TRUE;
    return instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
}

static Instruction classify(const ZydisDecodedInstruction *instruction,
                            const ZydisDecodedOperand *operand, guint64 address,
                            ZydisMnemonic before)
{
    Instruction step = {address, 0, is_awkward(instruction) ? OP_AWKWARD : OP_PLAIN};
    ZydisInstructionCategory category = instruction->meta.category;
    ZyanU64 target;
    if (instruction->operand_count_visible > 0 && operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
        operand->imm.is_relative &&
        ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(instruction, operand, address, &target)))
        step.target = target;
    if (category == ZYDIS_CATEGORY_RET)
        step.kind = OP_RETURN;
    else if (category == ZYDIS_CATEGORY_CALL)
        step.kind = OP_CALL;
    else if (step.target)
        step.kind = category == ZYDIS_CATEGORY_UNCOND_BR ? OP_JUMP : OP_BRANCH;
    else if (category == ZYDIS_CATEGORY_UNCOND_BR && !is_switch(instruction, operand, before))
        step.kind = OP_INDIRECT_JUMP;
    return step;
}

static gboolean ends_way(const ZydisDecodedInstruction *instruction)
{
    return instruction->meta.category == ZYDIS_CATEGORY_RET ||
           instruction->meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
           instruction->mnemonic == ZYDIS_MNEMONIC_UD2 ||
           instruction->mnemonic == ZYDIS_MNEMONIC_INT3;
}

GArray *instructions_read(const Binary *binary, guint64 address, guint64 size)
{
    guint64 room = size ? size : LARGEST_WITHOUT_SIZE;
    if (room > LARGEST_FUNCTION || gelf_getclass(binary->elf) != ELFCLASS64)
        return NULL;
    g_autofree guint8 *code = g_malloc(room);
    while (room > 0 && !binary_read(binary, address, code, room))
        room = size ? 0 : room / 2;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Instruction));
    ZydisDecodedInstruction instruction = {0};
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    for (guint64 at = 0, reach = 0; at < room;) {
        ZydisMnemonic before = instruction.mnemonic;
        if (!ZYAN_SUCCESS(
                ZydisDecoderDecodeFull(&decoder, code + at, room - at, &instruction, operands)))
            return NULL;
        Instruction step = classify(&instruction, operands, address + at, before);
        g_array_append_val(steps, step);
        if (step.kind == OP_BRANCH && step.target - step.address < NEAR)
            reach = MAX(reach, step.target - address);
        at += instruction.length;
        if (size ? at == size : ends_way(&instruction) && at > reach)
            return g_steal_pointer(&steps);
    }
    return NULL;
}

#else

GArray *instructions_read(G_GNUC_UNUSED const Binary *binary, G_GNUC_UNUSED guint64 address,
                          G_GNUC_UNUSED guint64 size)
{
    return NULL;
}

#endif

gboolean instructions_may_leave(Binary *binary, const SymbolSearch *search, guint64 address)
{
    Dwarf_Frame *frame = binary_find_frame(binary, search, address);
    Dwarf_Op *rule;
    size_t length;
    gboolean may =
        !frame || dwarf_frame_cfa(frame, &rule, &length) != 0 ||
        (length == 1 && rule->atom == DW_OP_bregx &&
         rule->number == (Dwarf_Word)arch.stack_pointer && rule->number2 == sizeof(guint64));
    free(frame);
    return may;
}

GArray *instructions_guess_calls(const Binary *binary, GHashTable *targets)
{
    enum { CALL = 0xe8, CALL_SIZE = 5, BLOCK = 1 << 20 };
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autofree guint8 *code = g_malloc(BLOCK + CALL_SIZE);
    for (guint i = 0; i < binary->loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(binary->loads, GElf_Phdr, i);
        for (guint64 from = 0; (load->p_flags & PF_X) && from < load->p_filesz; from += BLOCK) {
            guint64 base = load->p_vaddr + from,
                    size = MIN(load->p_filesz - from, BLOCK + CALL_SIZE - 1);
            if (!binary_read(binary, base, code, size))
                break;
            for (guint64 at = 0; at + CALL_SIZE <= size; at++) {
                gint32 distance;
                memcpy(&distance, code + at + 1, sizeof distance);
                if (code[at] == CALL &&
                    g_hash_table_contains(targets,
                                          GSIZE_TO_POINTER(base + at + CALL_SIZE + distance)))
                    g_array_append_vals(calls, &(guint64){base + at}, 1);
            }
        }
    }
    return calls;
}
