/* The kernel's function names. Reading them takes tens of milliseconds, so a thread does that. */
#pragma once

#include "perf-buffer.h"
#include "viewer/symbols/kernel-chain.h"

typedef struct KernelSymbols KernelSymbols;

/* Takes `fd`, which is of /proc/kallsyms, or -1. */
KernelSymbols *kernel_symbols_new(int fd);
void kernel_symbols_free(KernelSymbols *symbols);

/* These wait for the thread, and any thread may call them. */
gboolean kernel_symbols_are_hidden(KernelSymbols *symbols);
void kernel_symbols_resolve(KernelSymbols *symbols, const Record *record, Chain *chain);
