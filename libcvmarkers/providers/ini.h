/* The lexical side of a provider file: its encoding, lines, comments and quotes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum cv_ini_kind { CV_INI_BLANK, CV_INI_SECTION, CV_INI_SETTING, CV_INI_MALFORMED };

struct cv_ini_line {
    enum cv_ini_kind kind;
    char *name;  /* the section's name, the key, or the whole malformed line */
    char *value; /* still with its quotes and comment */
};

/*
 * Turns UTF-8, or UTF-16 with a byte-order mark, into a UTF-8 string with plain spaces and quotes,
 * and '\n' between lines. The caller frees it. On failure it returns NULL and sets errno.
 */
char *cv_ini_decode(const void *data, size_t size);

/* The cause and the remedy for an errno that cv_ini_decode() has set. */
const char *cv_ini_describe_failure(int number);

/* Whether it has nothing, or only a comment. */
bool cv_ini_is_blank(const char *text);

/* Splits one line, in place. */
struct cv_ini_line cv_ini_split(char *line);

/* Removes a value's comment and quotes, in place. `find_comment` may be NULL, for the first ';'. */
char *cv_ini_value(char *value, char *(*find_comment)(char *value));

/* These ignore the case of ASCII letters, whatever the host's locale. */
char cv_ini_lower(char letter);
bool cv_ini_starts_with(const char *text, const char *word);
bool cv_ini_is_word(const char *text, const char *word);
