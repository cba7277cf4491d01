#include "provider-file.h"

#include "error.h"
#include "libcvmarkers/ini.h"
#include "settings-file.h"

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

Providers *provider_file_load(const char *path, GPtrArray *warnings, GError **error)
{
    g_autofree char *data = g_malloc(CV_PROVIDERS_MAX_BYTES + 1);
    size_t size;
    if (!read_file(path, data, &size, error))
        return NULL;
    g_autofree char *text = cv_ini_decode(data, size);
    if (text && settings_file_is_xml(text))
        return settings_file_parse(text, path, warnings, error);

    struct cv_providers_error mistake;
    Providers *providers = cv_providers_parse(data, size, &mistake);
    if (!providers && mistake.line)
        fail(error, "%s:%u: %s", path, mistake.line, mistake.message);
    else if (!providers)
        fail(error, "%s: %s", path, mistake.message);
    return providers;
}

gboolean provider_file_save(const Providers *providers, const char *path, GError **error)
{
    FILE *file = fopen(path, "wxe");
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
