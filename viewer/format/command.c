#include "command.h"

#include <string.h>
#include <sys/stat.h>

#include "directory.h"

enum { MOST_FILES = 4, MOST_LOOKED_UP = 64, LONGEST_NAME = 255 };

#define ELLIPSIS "…"

char *command_quote(char *const *words)
{
    GString *line = g_string_new(NULL);
    for (; *words; words++) {
        gboolean is_plain = **words && !strpbrk(*words, " \t\n\"'\\$`&|;<>()*?[]#~!{}");
        g_autofree char *quoted = is_plain ? g_strdup(*words) : g_shell_quote(*words);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
    }
    return g_string_free(line, FALSE);
}

char *command_quote_start(char *const *words)
{
    char *line = command_quote(words);
    if (strlen(line) > COMMAND_MOST_BYTES)
        memcpy(g_utf8_find_prev_char(line, line + COMMAND_MOST_BYTES - strlen(ELLIPSIS)), ELLIPSIS,
               sizeof ELLIPSIS);
    return line;
}

static gboolean has_ending_of_file(const char *word)
{
    static const char *const endings[] = {
        "c",   "cc",  "cpp", "cxx",  "h",   "hpp",  "s",    "S",    "f",   "f90", "o",  "a",
        "so",  "rs",  "go",  "java", "jar", "py",   "js",   "mjs",  "ts",  "sh",  "pl", "rb",
        "sql", "txt", "csv", "json", "xml", "yaml", "toml", "conf", "ini", "log", "db", "dat",
        "bin", "tar", "gz",  "xz",   "zst", "zip",  "mk",   "png",  "jpg", "mp4", NULL};
    const char *dot = strrchr(word, '.');
    return dot && g_strv_contains(endings, dot + 1);
}

/* What a compiler writes has a made-up name, and says nothing of its work. */
static gboolean names_output(const char *option)
{
    return g_strv_contains((const char *[]){"-o", "-MD", "-MMD", "-MF", "-MT", "-MQ", "-dumpbase",
                                            "-dumpbase-ext", "-plugin", NULL},
                           option);
}

static gboolean is_file(const char *word, int directory, int *looked_up)
{
    struct stat status;
    if (*word == '-' || strpbrk(word, "=:@ \t\n") || strlen(path_last_part(word)) > LONGEST_NAME)
        return FALSE;
    return has_ending_of_file(word) ||
           (directory >= 0 && ++*looked_up <= MOST_LOOKED_UP &&
            fstatat(directory, word, &status, 0) == 0 && S_ISREG(status.st_mode));
}

GStrv command_shorten(char *const *words, int directory)
{
    GPtrArray *kept = g_ptr_array_new();
    /* A process that retitles itself has its whole command in the first word. */
    g_autofree char *program = g_strndup(words[0], MIN(strcspn(words[0], " "), COMMAND_MOST_BYTES));
    g_ptr_array_add(kept, g_strndup(path_last_part(program), LONGEST_NAME));
    for (int i = 1, looked_up = 0; words[i] && kept->len <= MOST_FILES + 1; i++) {
        const char *name = path_last_part(words[i]);
        if (!names_output(words[i - 1]) && is_file(words[i], directory, &looked_up) &&
            !g_ptr_array_find_with_equal_func(kept, name, g_str_equal, NULL))
            g_ptr_array_add(kept, g_strdup(kept->len <= MOST_FILES ? name : ELLIPSIS));
    }
    g_ptr_array_add(kept, NULL);
    return (GStrv)g_ptr_array_free(kept, FALSE);
}
