#include "ini.h"

#include <string.h>

#define BLANKS " \t"

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

bool cv_ini_is_blank(const char *text)
{
    return strchr("#;", text[strspn(text, BLANKS)]) != NULL;
}

struct cv_ini_line cv_ini_split(char *line)
{
    line = trim(line);
    if (cv_ini_is_blank(line))
        return (struct cv_ini_line){.kind = CV_INI_BLANK};

    char *end = line[0] == '[' ? strchr(line, ']') : strpbrk(line, "=:");
    while (line[0] == '[' && end && !cv_ini_is_blank(end + 1))
        end = strchr(end + 1, ']');
    if (!end)
        return (struct cv_ini_line){.kind = CV_INI_MALFORMED, .name = line};

    *end = '\0';
    if (line[0] == '[')
        return (struct cv_ini_line){.kind = CV_INI_SECTION, .name = trim(line + 1)};
    return (struct cv_ini_line){.kind = CV_INI_SETTING, .name = trim(line), .value = end + 1};
}

/* What is between the quotes, if only a comment follows them. */
static char *unquote(char *value)
{
    /* Curly single quotes are not among the replacements, as a name may have the apostrophe. */
    static const char *const pairs[][2] = {
        {"\"", "\""}, {"'", "'"}, {"\xe2\x80\x98", "\xe2\x80\x99"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        size_t length = strlen(pairs[i][0]);
        char *closing =
            cv_ini_starts_with(value, pairs[i][0]) ? strstr(value + length, pairs[i][1]) : NULL;
        if (closing && cv_ini_is_blank(closing + length)) {
            *closing = '\0';
            return trim(value + length);
        }
    }
    return NULL;
}

char *cv_ini_value(char *value, char *(*find_comment)(char *value))
{
    value = trim(value);
    char *quoted = unquote(value);
    if (quoted)
        return quoted;
    value[strcspn(value, "#")] = '\0';
    char *comment = find_comment ? find_comment(value) : strchr(value, ';');
    if (comment)
        *comment = '\0';
    return trim(value);
}

char cv_ini_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool cv_ini_starts_with(const char *text, const char *word)
{
    for (; *word; text++, word++)
        if (cv_ini_lower(*word) != cv_ini_lower(*text))
            return false;
    return true;
}

bool cv_ini_is_word(const char *text, const char *word)
{
    return cv_ini_starts_with(text, word) && text[strlen(word)] == '\0';
}
