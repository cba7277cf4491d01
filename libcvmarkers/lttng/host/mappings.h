/* SPDX-License-Identifier: MIT */
/* The files that LTTng maps into the host. */
#pragma once

#include <sys/types.h>

/* What liblttng-ust calls in place of mmap(). */
void *cv_mapping_create(void *address, size_t size, int protection, int flags, int fd,
                        off64_t offset);
