#include "provider-file.h"

#include <fcntl.h>
#include <string.h>

#include "directory.h"
#include "error.h"
#include "libcvmarkers/providers/ini.h"

#define SAVE_AS_UTF8 "Save the file as UTF-8."

/* The file may be a pipe, so it is read once, before its syntax is known. */
static gboolean read_file(const char *path, char *data, size_t *size, GError **error)
{
    FILE *file = fopen(path, "re");
    *size = file ? fread(data, 1, CV_PROVIDERS_MAX_BYTES + 1, file) : 0;
    gboolean is_read =
        (file && !ferror(file)) || fail_errno(error, "%s: cannot read the provider file", path);
    if (file)
        fclose(file);
    return is_read && (*size <= CV_PROVIDERS_MAX_BYTES ||
                       fail(error, "%s: expected a provider file of %d MiB at most", path,
                            CV_PROVIDERS_MAX_BYTES >> 20));
}

static void G_GNUC_PRINTF(2, 3) warn(GPtrArray *warnings, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (warnings)
        g_ptr_array_add(warnings, g_strdup_vprintf(format, args));
    va_end(args);
}

/* Names match byte for byte, so one from a file in Windows-1252 silently matches nothing. */
static void warn_of_surprises(const Providers *providers, const char *path, GPtrArray *warnings)
{
    if (providers->count == 0)
        warn(warnings, "%s has no section, so it keeps all markers.", path);
    for (gsize i = 0; i < providers->count; i++) {
        const struct cv_rule *rule = &providers->rules[i];
        gboolean is_utf8 = g_utf8_validate(rule->name, -1, NULL);
        for (gsize j = 0; j < rule->skipped_series.count; j++)
            is_utf8 &= g_utf8_validate(rule->skipped_series.names[j], -1, NULL);
        if (!is_utf8) {
            warn(warnings, "%s:%u: a name in this section is not UTF-8. " SAVE_AS_UTF8, path,
                 rule->line);
            return;
        }
    }
}

static gboolean is_line_utf8(const char *text, guint line)
{
    while (--line > 0)
        text = strchr(text, '\n') + 1;
    return g_utf8_validate_len(text, strcspn(text, "\n"), NULL);
}

/* `text` is `data` decoded, or NULL if it is no text. */
static Providers *parse_ini(const char *data, size_t size, const char *text, const char *path,
                            GPtrArray *warnings, GError **error)
{
    struct cv_providers_error mistake;
    Providers *providers = cv_providers_parse(data, size, &mistake);
    if (providers)
        warn_of_surprises(providers, path, warnings);
    else if (!mistake.line || !text)
        fail(error, "%s: %s", path, mistake.message);
    else
        fail(error, "%s:%u: %s%s", path, mistake.line, mistake.message,
             is_line_utf8(text, mistake.line) ? "" : " (The line is not UTF-8. " SAVE_AS_UTF8 ")");
    return providers;
}

/* A recorded program reads the canonical form, and would keep all markers if that were too long. */
static gboolean check_canonical_size(const Providers *providers, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    cv_providers_write(providers, stream);
    fclose(stream);
    return size <= CV_PROVIDERS_MAX_BYTES ||
           fail(error, "%s: expected rules of %d MiB at most in their canonical form", path,
                CV_PROVIDERS_MAX_BYTES >> 20);
}

Providers *provider_file_load(const char *path, GPtrArray *warnings, GError **error)
{
    g_autofree char *data = g_malloc(CV_PROVIDERS_MAX_BYTES + 1);
    size_t size;
    if (!read_file(path, data, &size, error))
        return NULL;
    g_autofree char *text = cv_ini_decode(data, size);
    g_autoptr(Providers) providers = text && settings_file_is_xml(text)
                                         ? settings_file_parse(text, path, warnings, error)
                                         : parse_ini(data, size, text, path, warnings, error);
    return providers && check_canonical_size(providers, path, error) ? g_steal_pointer(&providers)
                                                                     : NULL;
}

gboolean provider_file_save(const Providers *providers, const char *path, GError **error)
{
    g_autofree char *recording = g_path_get_dirname(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, directory_file_mode(recording));
    FILE *file = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (file)
        cv_providers_write(providers, file);
    return (file && fclose(file) == 0) || fail_errno(error, "cannot write %s", path);
}

char *provider_file_categories(const struct cv_rule *rule)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    cv_categories_write(&rule->categories, stream);
    fclose(stream);
    return text;
}
