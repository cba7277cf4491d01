/* All that depends on the processor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Registers go by their DWARF numbers, with the program counter last. */
enum { ARCH_MAX_REGISTERS = 33, ARCH_ARGUMENTS = 5, ARCH_CALL_BYTES = 8, ARCH_STUB_BYTES = 24 };

typedef struct {
    uint64_t perf_mask; /* for sample_regs_user; 0 on a processor that we cannot unwind */
    int register_count, stack_pointer, program_counter;
    int frame_pointer;
    int arguments[ARCH_ARGUMENTS];         /* of a system call */
    int system_call_size;                  /* of its instruction */
    int link_register;                     /* 0 where a call pushes its return address */
    int dwarf_numbers[ARCH_MAX_REGISTERS]; /* of the registers of perf_mask, in a sample's order */
} Arch;

extern const Arch arch;

/* A return address without the signature that pointer authentication puts into its high bits. */
uint64_t arch_strip_signature(uint64_t address);

typedef enum { CALL_UNKNOWN, CALL_DIRECT, CALL_THROUGH_SLOT } CallKind;

/* The call that ends `code`, which are the bytes before `return_address`. */
CallKind arch_decode_call(const uint8_t code[ARCH_CALL_BYTES], uint64_t return_address,
                          uint64_t *target);

/* If the code at `address` is a stub of the procedure linkage table: the slot that it jumps
 * through. */
bool arch_decode_stub(const uint8_t code[ARCH_STUB_BYTES], uint64_t address, uint64_t *slot);

/* Whether `code` ends with a call of any kind, one through a register included. */
bool arch_ends_with_call(const uint8_t code[ARCH_CALL_BYTES]);

enum { ARCH_PROLOGUE_BYTES = 160 };

/* If `code` begins a function that sets a frame pointer: the room that it then makes for locals. */
bool arch_measure_locals(const uint8_t *code, size_t size, uint64_t *locals);

/* A spinning loop reaches no further than this from its pause. */
enum { ARCH_LOOP_REACH = 64 };

/*
 * Whether the instruction at the middle of `code`, or the one before it, is the processor's pause.
 * Sets the offsets from the middle at which the innermost loop around it begins and ends.
 */
bool arch_find_pause_loop(const uint8_t code[2 * ARCH_LOOP_REACH], int *from, int *to);
