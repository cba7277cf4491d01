#include "sha1.h"

#include <string.h>

static uint32_t rotate(uint32_t word, unsigned bits)
{
    return word << bits | word >> (32 - bits);
}

static uint32_t round_function(int round, const uint32_t v[5])
{
    if (round < 20)
        return ((v[1] & v[2]) | (~v[1] & v[3])) + 0x5a827999;
    if (round < 40)
        return (v[1] ^ v[2] ^ v[3]) + 0x6ed9eba1;
    if (round < 60)
        return ((v[1] & v[2]) | (v[1] & v[3]) | (v[2] & v[3])) + 0x8f1bbcdc;
    return (v[1] ^ v[2] ^ v[3]) + 0xca62c1d6;
}

static void compress(struct cv_sha1 *sha1)
{
    uint32_t words[80] = {0};
    for (int i = 0; i < 64; i++)
        words[i / 4] = words[i / 4] << 8 | sha1->block[i];
    for (int i = 16; i < 80; i++)
        words[i] = rotate(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);

    uint32_t v[5];
    memcpy(v, sha1->state, sizeof v);
    for (int round = 0; round < 80; round++) {
        uint32_t next = rotate(v[0], 5) + round_function(round, v) + v[4] + words[round];
        v[4] = v[3];
        v[3] = v[2];
        v[2] = rotate(v[1], 30);
        v[1] = v[0];
        v[0] = next;
    }
    for (int i = 0; i < 5; i++)
        sha1->state[i] += v[i];
}

static void add_byte(struct cv_sha1 *sha1, uint8_t byte)
{
    sha1->block[sha1->length++ % 64] = byte;
    if (sha1->length % 64 == 0)
        compress(sha1);
}

void cv_sha1_init(struct cv_sha1 *sha1)
{
    *sha1 = (struct cv_sha1){.state = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0}};
}

void cv_sha1_add(struct cv_sha1 *sha1, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        add_byte(sha1, ((const uint8_t *)data)[i]);
}

void cv_sha1_finish(struct cv_sha1 *sha1, uint8_t digest[CV_SHA1_SIZE])
{
    uint64_t bits = sha1->length * 8;
    add_byte(sha1, 0x80);
    while (sha1->length % 64 != 56)
        add_byte(sha1, 0);
    for (int shift = 56; shift >= 0; shift -= 8)
        add_byte(sha1, (uint8_t)(bits >> shift));
    for (int i = 0; i < CV_SHA1_SIZE; i++)
        digest[i] = (uint8_t)(sha1->state[i / 4] >> (24 - i % 4 * 8));
}
