/* Keys and keywords as people type them: in any letter case, and with typing mistakes. */
#pragma once

#include <stdbool.h>

/* Ends a message: `. Did you mean "high"?`, or nothing. */
struct cv_hint {
    char text[96];
};

/* Each list of words ends with NULL. The index of `text` in it, or -1. */
int cv_keyword_find(const char *text, const char *const *words);

/* Names the word that `text` is closest to, if it is a near miss of any. */
struct cv_hint cv_keyword_hint(const char *text, const char *const *words);

/* The words for no, at even indexes, and for yes, at odd ones. */
extern const char *const cv_switch_words[];
