#include "names.h"

#include <stdlib.h>
#include <string.h>

static void decode(char *text)
{
    char *out = text;
    while (*text) {
        bool is_escape = *text == '%' && strspn(text + 1, "0123456789abcdefABCDEF") >= 2;
        long byte = is_escape ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : *text;
        *out++ = (char)byte;
        text += is_escape ? 3 : 1;
    }
    *out = '\0';
}

bool cv_names_add(struct cv_names *list, const char *written)
{
    char **names = reallocarray(list->names, list->count + 2, sizeof *names);
    if (!names)
        return false;
    list->names = names;
    names[list->count] = strdup(written);
    if (!names[list->count])
        return false;
    decode(names[list->count++]);
    names[list->count] = NULL;
    return true;
}

void cv_names_clear(struct cv_names *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i]);
    free(list->names);
    *list = (struct cv_names){0};
}

bool cv_names_hold(const struct cv_names *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->names[i], name) == 0)
            return true;
    return false;
}

void cv_names_write(const struct cv_names *list, const char *key, FILE *out)
{
    for (size_t i = 0; i < list->count; i++) {
        const unsigned char *name = (const unsigned char *)list->names[i];
        fprintf(out, "%s = \"", key);
        for (const unsigned char *at = name; *at; at++) {
            /* Reading trims blanks, and replaces some characters outside ASCII. */
            bool is_plain =
                *at == ' ' ? at != name && at[1] : *at > ' ' && *at < 0x7f && !strchr("\"%", *at);
            fprintf(out, is_plain ? "%c" : "%%%02X", *at);
        }
        fputs("\"\n", out);
    }
}
