#include "arch.h"

#include <string.h>

#if defined(__x86_64__)

/* perf's order is ax, bx, cx, dx, si, di, bp, sp, ip, and from its bit 16 on r8 to r15. */
const Arch arch = {
    .perf_mask = 0xff01ff,
    .register_count = 17,
    .stack_pointer = 7,
    .program_counter = 16,
    .frame_pointer = 6,
    .arguments = {5, 4, 1, 10, 8},
    .system_call_size = 2,
    .dwarf_numbers = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15},
};

static int64_t displacement(const uint8_t *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

CallKind arch_decode_call(const uint8_t code[ARCH_CALL_BYTES], uint64_t return_address,
                          uint64_t *target)
{
    *target = return_address + displacement(code + 4);
    if (code[2] == 0xff && code[3] == 0x15) /* call *disp(%rip) */
        return CALL_THROUGH_SLOT;
    return code[3] == 0xe8 ? CALL_DIRECT : CALL_UNKNOWN;
}

bool arch_decode_stub(const uint8_t code[ARCH_STUB_BYTES], uint64_t address, uint64_t *slot)
{
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
    at += code[at] == 0x41 && code[at + 1] == 0xbb ? 6 : 0;       /* mold's mov $index, %r11d */
    at += code[at] == 0xf2;                                       /* bnd */
    *slot = address + at + 6 + displacement(code + at + 2);
    return code[at] == 0xff && code[at + 1] == 0x25; /* jmp *disp(%rip) */
}

bool arch_ends_with_call(const uint8_t code[ARCH_CALL_BYTES])
{
    enum { REGISTER = 3, HAS_INDEX = 4, ABSOLUTE = 5 };
    for (int at = 0; at < ARCH_CALL_BYTES - 1; at++) {
        int mode = code[at + 1] >> 6, operand = code[at + 1] & 7;
        bool has_index = mode != REGISTER && operand == HAS_INDEX;
        int base = has_index && at + 2 < ARCH_CALL_BYTES ? code[at + 2] & 7 : operand;
        int size = 2 + has_index + (mode == 1) + 4 * (mode == 2 || (mode == 0 && base == ABSOLUTE));
        if (code[at] == 0xff && (code[at + 1] & 0x38) == 0x10 && at + size == ARCH_CALL_BYTES)
            return true;
    }
    return code[3] == 0xe8;
}

bool arch_measure_locals(const uint8_t *code, size_t size, uint64_t *locals)
{
    const uint8_t *at = memmem(code, size, "\x48\x89\xe5", 3); /* mov %rsp, %rbp */
    if (!at)
        return false;
    for (*locals = 0; !*locals && at + 4 <= code + size; at++) {
        if (memcmp(at, "\x48\x83\xec", 3) == 0) /* sub $byte, %rsp */
            *locals = at[3];
        else if (memcmp(at, "\x48\x83\xc4\x80", 4) == 0) /* add $-128, %rsp */
            *locals = 128;
        else if (at + 7 <= code + size && memcmp(at, "\x48\x81\xec", 3) == 0)
            *locals = displacement(at + 3);
    }
    return true;
}

/* Returns the size of the jump at `code`, or 0 if there is none. */
static int decode_jump(const uint8_t *code, int64_t *distance)
{
    if (code[0] == 0xeb || (code[0] & 0xf0) == 0x70) {
        *distance = code[1] - (code[1] & 0x80) * 2;
        return 2;
    }
    int opcode = code[0] == 0xe9 ? 1 : code[0] == 0x0f && (code[1] & 0xf0) == 0x80 ? 2 : 0;
    *distance = displacement(code + opcode);
    return opcode ? opcode + 4 : 0;
}

/*
 * Every byte is tried as the start of a jump. A false match can only misplace the ends of the loop.
 */
bool arch_find_pause_loop(const uint8_t code[2 * ARCH_LOOP_REACH], int *from, int *to)
{
    enum { PAUSE_SIZE = 2, LONGEST_JUMP = 6 };
    const uint8_t *middle = code + ARCH_LOOP_REACH;
    int pause = memcmp(middle, "\xf3\x90", PAUSE_SIZE) == 0 ? 0 : -PAUSE_SIZE;
    *from = pause;
    *to = pause + PAUSE_SIZE + 1;
    for (int at = pause + PAUSE_SIZE; at <= ARCH_LOOP_REACH - LONGEST_JUMP; at++) {
        int64_t distance;
        int size = decode_jump(middle + at, &distance);
        if (size && at + size + distance <= pause && at + size + distance >= -ARCH_LOOP_REACH) {
            *from = (int)(at + size + distance);
            *to = at + size;
            break;
        }
    }
    return memcmp(middle + pause, "\xf3\x90", PAUSE_SIZE) == 0;
}

#elif defined(__aarch64__)

/* perf's order is DWARF's: x0 to x30, sp, and then pc. */
const Arch arch = {
    .perf_mask = (UINT64_C(1) << 33) - 1,
    .register_count = 33,
    .stack_pointer = 31,
    .program_counter = 32,
    .frame_pointer = 29,
    .link_register = 30,
    .arguments = {0, 1, 2, 3, 4},
    .system_call_size = 4,
    .dwarf_numbers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                      17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
};

/* Addresses have 39 to 52 bits, by the kernel's build, so the processor is asked. */
uint64_t arch_strip_signature(uint64_t address)
{
    register uint64_t link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors pass over */
    return link;
}

static uint32_t instruction(const uint8_t *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static int64_t sign_extend(uint64_t value, int bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

CallKind arch_decode_call(const uint8_t code[ARCH_CALL_BYTES], uint64_t return_address,
                          uint64_t *target)
{
    uint32_t call = instruction(code + 4);
    *target = return_address - 4 + sign_extend(call, 26) * 4;
    return call >> 26 == 0x25 ? CALL_DIRECT : CALL_UNKNOWN; /* bl */
}

bool arch_decode_stub(const uint8_t code[ARCH_STUB_BYTES], uint64_t address, uint64_t *slot)
{
    size_t at = instruction(code) == 0xd503245f ? 4 : 0; /* bti c */
    uint32_t page = instruction(code + at), load = instruction(code + at + 4);
    int64_t pages = sign_extend((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);
    *slot = ((address + at) & ~UINT64_C(0xfff)) + pages * 4096 + (uint64_t)(load >> 10 & 0xfff) * 8;
    /* adrp x16, page; ldr x17, [x16, offset] */
    return (page & 0x9f00001f) == 0x90000010 && (load & 0xffc003ff) == 0xf9400211;
}

static bool is_pause(uint32_t word)
{
    return word == 0xd503203f || word == 0xd503205f || word == 0xd5033fdf; /* yield, wfe, isb */
}

/* In bytes; 0 for what is no branch. */
static int64_t branch_distance(uint32_t word)
{
    if (word >> 26 == 0x05) /* b */
        return sign_extend(word, 26) * 4;
    if (word >> 24 == 0x54 || (word >> 25 & 0x3f) == 0x1a) /* b.cond, cbz, cbnz */
        return sign_extend(word >> 5, 19) * 4;
    return (word >> 25 & 0x3f) == 0x1b ? sign_extend(word >> 5, 14) * 4 : 0; /* tbz, tbnz */
}

bool arch_find_pause_loop(const uint8_t code[2 * ARCH_LOOP_REACH], int *from, int *to)
{
    const uint8_t *middle = code + ARCH_LOOP_REACH;
    int pause = is_pause(instruction(middle)) ? 0 : -4;
    *from = pause;
    *to = pause + 8;
    for (int at = pause + 4; at < ARCH_LOOP_REACH; at += 4) {
        int64_t target = at + branch_distance(instruction(middle + at));
        if (target <= pause && target >= -ARCH_LOOP_REACH) {
            *from = (int)target;
            *to = at + 4;
            break;
        }
    }
    return is_pause(instruction(middle + pause));
}

#else

const Arch arch = {0};

bool arch_find_pause_loop(const uint8_t code[2 * ARCH_LOOP_REACH], int *from, int *to)
{
    (void)code;
    *from = *to = 0;
    return false;
}

CallKind arch_decode_call(const uint8_t code[ARCH_CALL_BYTES], uint64_t return_address,
                          uint64_t *target)
{
    (void)code;
    *target = return_address;
    return CALL_UNKNOWN;
}

bool arch_decode_stub(const uint8_t code[ARCH_STUB_BYTES], uint64_t address, uint64_t *slot)
{
    (void)code;
    *slot = address;
    return false;
}

#endif

#ifndef __aarch64__

uint64_t arch_strip_signature(uint64_t address)
{
    return address;
}

#endif

#ifndef __x86_64__

bool arch_ends_with_call(const uint8_t code[ARCH_CALL_BYTES])
{
    uint32_t last;
    memcpy(&last, code + 4, sizeof last);
    uint64_t target;
    return arch_decode_call(code, 0, &target) != CALL_UNKNOWN ||
           (arch.link_register && (last & 0xfefff000) == 0xd63f0000); /* blr and its signed forms */
}

bool arch_measure_locals(const uint8_t *code, size_t size, uint64_t *locals)
{
    (void)code;
    (void)size;
    *locals = 0;
    return false;
}

#endif
