#include "kernel-symbols.h"

struct KernelSymbols {
    int fd;
    SymbolTable table;
    GThread *loader;
    gsize is_loaded;
};

static void *load(void *data)
{
    KernelSymbols *symbols = data;
    symbol_table_add_kernel(&symbols->table, symbols->fd);
    symbol_table_sort(&symbols->table);
    return NULL;
}

KernelSymbols *kernel_symbols_new(int fd)
{
    KernelSymbols *symbols = g_new0(KernelSymbols, 1);
    symbols->fd = fd;
    symbol_table_init(&symbols->table);
    symbols->loader = fd >= 0 ? g_thread_new("cvviz-kallsyms", load, symbols) : NULL;
    return symbols;
}

static const SymbolTable *get_table(KernelSymbols *symbols)
{
    if (g_once_init_enter(&symbols->is_loaded)) {
        if (symbols->loader)
            g_thread_join(symbols->loader);
        g_once_init_leave(&symbols->is_loaded, 1);
    }
    return &symbols->table;
}

void kernel_symbols_free(KernelSymbols *symbols)
{
    if (!symbols)
        return;
    get_table(symbols);
    symbol_table_clear(&symbols->table);
    g_free(symbols);
}

gboolean kernel_symbols_are_hidden(KernelSymbols *symbols)
{
    return get_table(symbols)->symbols->len == 0;
}

void kernel_symbols_resolve(KernelSymbols *symbols, const Record *record, Chain *chain)
{
    chain_resolve(chain, get_table(symbols), record->chain, record->chain_length);
}
