#include "keywords.h"

#include <stdio.h>
#include <string.h>

#include "ini.h"

enum { LONGEST = 64, SHORTEST_STEM = 3 };

const char *const cv_switch_words[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};

int cv_keyword_find(const char *text, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (cv_ini_is_word(text, words[i]))
            return i;
    return -1;
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

static bool is_same(char a, char b)
{
    return cv_ini_lower(a) == cv_ini_lower(b);
}

/* How many letters must be added, dropped, changed or swapped with the next. */
static int count_edits(const char *a, int a_length, const char *b, int b_length)
{
    unsigned char edits[LONGEST + 1][LONGEST + 1];
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            int count = i + j;
            if (i > 0 && j > 0)
                count = least(least(edits[i - 1][j], edits[i][j - 1]) + 1,
                              edits[i - 1][j - 1] + !is_same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && is_same(a[i - 1], b[j - 2]) && is_same(a[i - 2], b[j - 1]))
                count = least(count, edits[i - 2][j - 2] + 1);
            edits[i][j] = (unsigned char)count;
        }
    }
    return edits[a_length][b_length];
}

/*
 * The edit distance of a near miss, which has at most one edit for every three letters or is the
 * word's beginning. Otherwise -1.
 */
static int measure_miss(const char *text, const char *word)
{
    int length = (int)strnlen(text, LONGEST + 1), word_length = (int)strnlen(word, LONGEST + 1);
    if (length > LONGEST || word_length > LONGEST)
        return -1;
    int edits = count_edits(text, length, word, word_length);
    bool is_stem = length >= SHORTEST_STEM && cv_ini_starts_with(word, text);
    return is_stem || edits * 3 <= (length > word_length ? length : word_length) ? edits : -1;
}

struct cv_hint cv_keyword_hint(const char *text, const char *const *words)
{
    struct cv_hint hint = {""};
    for (int best = LONGEST + 1; *words; words++) {
        int edits = measure_miss(text, *words);
        if (edits >= 0 && edits < best) {
            best = edits;
            snprintf(hint.text, sizeof hint.text, ". Did you mean \"%.*s\"?", LONGEST, *words);
        }
    }
    return hint;
}
