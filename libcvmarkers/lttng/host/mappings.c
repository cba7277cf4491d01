/* SPDX-License-Identifier: MIT */
/*
 * LTTng's threads wait for a daemon on a page of a file in /dev/shm. Nobody allocates that page, so
 * when /dev/shm is full, their first look at it kills the host with SIGBUS. It is the only
 * regular file that LTTng maps shared and read-only. Its buffers are writable, and the daemon has
 * filled those.
 */
#include "mappings.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "descriptors.h"
#include "registration.h"

/* The other such mapping is that of a perf counter. */
static bool is_wait_file(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

/* A read by the kernel allocates the page for good, or fails with EFAULT and no signal. */
static bool can_read(const void *page)
{
    /* The word is 0 or 1, so this does not wait. */
    return syscall(SYS_futex, page, FUTEX_WAIT, -1, &(struct timespec){0}, NULL, 0) == 0 ||
           errno != EFAULT;
}

/* No daemon can wake a private page. A 1 says that one runs, so LTTng keeps trying to connect. */
static void *replace_wait_page(void *page, size_t size)
{
    munmap(page, size);
    int32_t *word = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (word != MAP_FAILED)
        *word = 1;
    return word;
}

void *cv_mapping_create(void *address, size_t size, int protection, int flags, int fd,
                        off64_t offset)
{
    void *memory = mmap64(address, size, protection, flags, fd, offset);
    if (memory == MAP_FAILED || fd < 0 || !(flags & MAP_SHARED))
        return memory;
    if (!(protection & PROT_WRITE))
        return is_wait_file(fd) && !can_read(memory) ? replace_wait_page(memory, size) : memory;
    cv_registration_note_buffer();
    cv_descriptors_release_buffer(fd);
    return memory;
}
