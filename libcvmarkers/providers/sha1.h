/* SHA-1, which UUIDv5 is defined over. Nothing here relies on it for security. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CV_SHA1_SIZE = 20 };

struct cv_sha1 {
    uint32_t state[5];
    uint64_t length;
    uint8_t block[64];
};

void cv_sha1_init(struct cv_sha1 *sha1);
void cv_sha1_add(struct cv_sha1 *sha1, const void *data, size_t size);
void cv_sha1_finish(struct cv_sha1 *sha1, uint8_t digest[CV_SHA1_SIZE]);
