/* SPDX-License-Identifier: MIT */
#include "object.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if __ELF_NATIVE_CLASS == 64
#define SYMBOL_INDEX ELF64_R_SYM
#else
#define SYMBOL_INDEX ELF32_R_SYM
#endif

struct search {
    ElfW(Addr) address;
    struct cv_object *object;
};

static int take_if_holder(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct search *search = data;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            *search->object =
                (struct cv_object){info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
            return 1;
        }
    }
    return 0;
}

bool cv_object_find(struct cv_object *object, cv_function function)
{
    return dl_iterate_phdr(take_if_holder, &(struct search){(ElfW(Addr))function, object});
}

static const ElfW(Phdr) * segment_of(const struct cv_object *object, ElfW(Word) type)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == type)
            return &object->segments[i];
    return NULL;
}

/* 0 for a tag that is absent. */
static size_t value_of(const struct cv_object *object, long tag)
{
    const ElfW(Phdr) *dynamic = segment_of(object, PT_DYNAMIC);
    for (const ElfW(Dyn) *entry = (void *)(object->base + dynamic->p_vaddr); entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The linker adds the base to some of these addresses, depending on tag and architecture. */
static void *table_of(const struct cv_object *object, long tag)
{
    ElfW(Addr) address = value_of(object, tag);
    return (void *)(address < object->base ? object->base + address : address);
}

static void store(const struct cv_object *object, cv_function *slot, cv_function value)
{
    ElfW(Addr) page_size = getpagesize(), page = (ElfW(Addr))slot & -page_size;
    const ElfW(Phdr) *sealed = segment_of(object, PT_GNU_RELRO);
    ElfW(Addr) start = sealed ? object->base + sealed->p_vaddr : 0;
    bool is_sealed =
        sealed && page >= (start & -page_size) && page + page_size <= start + sealed->p_memsz;
    if (is_sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) < 0)
        return;
    *slot = value;
    if (is_sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

void cv_object_redirect(const struct cv_object *object, const char *name, cv_function replacement)
{
    const struct {
        long table, size;
        bool has_addends;
    } lists[] = {
        {DT_JMPREL, DT_PLTRELSZ, value_of(object, DT_PLTREL) == DT_RELA},
        {DT_RELA, DT_RELASZ, true}, /* Code built with -fno-plt has its imports in these two. */
        {DT_REL, DT_RELSZ, false},
    };
    const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
    const char *names = table_of(object, DT_STRTAB);
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        const char *at = table_of(object, lists[i].table);
        const char *end = at + value_of(object, lists[i].size);
        for (; at < end; at += lists[i].has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel))) {
            const ElfW(Rel) *relocation = (const void *)at;
            size_t index = SYMBOL_INDEX(relocation->r_info);
            if (index && strcmp(names + symbols[index].st_name, name) == 0)
                store(object, (cv_function *)(object->base + relocation->r_offset), replacement);
        }
    }
}

void cv_object_replace_destructors(const struct cv_object *object, cv_function replacement)
{
    cv_function *destructors = table_of(object, DT_FINI_ARRAY);
    for (size_t i = 0; i < value_of(object, DT_FINI_ARRAYSZ) / sizeof *destructors; i++)
        store(object, &destructors[i], replacement);
}
