#include "literals.h"

#include <link.h>
#include <stddef.h>
#include <sys/auxv.h>

static struct dl_phdr_info executable;

static int take_if_executable(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    if ((uintptr_t)object->dlpi_phdr == getauxval(AT_PHDR))
        executable = *object;
    return executable.dlpi_phnum;
}

void cv_literals_locate(void)
{
    dl_iterate_phdr(take_if_executable, NULL);
}

bool cv_literals_hold(const char *text)
{
    for (int i = 0; i < executable.dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &executable.dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            (uintptr_t)text - executable.dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}
