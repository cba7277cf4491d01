/* The search for a loop around a pause, on what compilers make of spinning loops. */
#include <string.h>

#include "tests/unit/suite.h"
#include "viewer/symbols/arch.h"

typedef struct {
    const char *code; /* in hexadecimal, in the order of memory */
    int at;           /* the sampled offset */
    const char *loop; /* the offsets at which it begins and ends */
} Case;

/* clang-format off */
static const Case cases[] = {
#if defined(__x86_64__)
    /* 1: pause; mov flag(%rip),%eax; test %eax,%eax; je 1b */
    {"f390 8b05b42e0000 85c0 74f4", 0, "0-12"},
    {"f390 8b05b42e0000 85c0 74f4", 2, "0-12"},
    {"f390 8b05b42e0000 85c0 74f4", 8, "none"},
    /* glibc's pthread_spin_lock, whose first jump back leaves the inner loop. */
    {"f0ff0f 750b 31c0 c3 0f1f840000000000 f390 833f00 7fe9 ebf7", 18, "0-23"},
    /* libgomp's, with a jump out of the loop before the one that closes it. */
    {"f390 4883c001 4839c2 7410 8b0f 39ce 74ef", 2, "0-17"},
    /* 1: mov (%rdi),%eax; pause; test %eax,%eax; {disp32} je 1b */
    {"8b07 f390 85c0 0f84f4ffffff", 4, "0-12"},
    /* pause; ret, and then a jump to far before it. */
    {"f390 c3 e900f0ffff", 0, "0-3"},
    /* rep stos, which has the same prefix. */
    {"f348ab 75fb", 0, "none"},
#elif defined(__aarch64__)
    /* 1: yield; ldr w1, [x0]; cbz w1, 1b */
    {"3f2003d5 010040b9 c1ffff34", 0, "0-12"},
    {"3f2003d5 010040b9 c1ffff34", 4, "0-12"},
    {"3f2003d5 010040b9 c1ffff34", 8, "none"},
#endif
    {"00000000", 0, "none"},
};
/* clang-format on */

START_TEST(a_pause_is_found_with_its_loop)
{
    for (const Case *one = cases; one < cases + G_N_ELEMENTS(cases); one++) {
        uint8_t code[2 * ARCH_LOOP_REACH] = {0}, *byte = code + ARCH_LOOP_REACH - one->at;
        for (const char *hex = one->code; *hex; hex += 2 + (hex[2] == ' '))
            *byte++ = g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]);
        int from, to;
        g_autofree char *loop = arch_find_pause_loop(code, &from, &to)
                                    ? g_strdup_printf("%d-%d", one->at + from, one->at + to)
                                    : g_strdup("none");
        ck_assert_msg(g_str_equal(loop, one->loop), "%s at %d: %s", one->code, one->at, loop);
    }
}
END_TEST

START_TEST(a_loop_in_any_bytes_lies_within_them)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 10000; round++) {
        g_autofree uint8_t *code = g_malloc(2 * (gsize)ARCH_LOOP_REACH);
        for (int i = 0; i < 2 * ARCH_LOOP_REACH; i++)
            code[i] = g_rand_int(chance);
        int from, to;
        arch_find_pause_loop(code, &from, &to);
        ck_assert(-ARCH_LOOP_REACH <= from && from <= 0 && 0 <= to && to <= ARCH_LOOP_REACH);
    }
}
END_TEST

TESTS(a_pause_is_found_with_its_loop, a_loop_in_any_bytes_lies_within_them)
