#include "provider-file.h"

#include "error.h"

Providers *provider_file_load(const char *path, GError **error)
{
    struct cv_providers_error mistake;
    Providers *providers = cv_providers_load(path, &mistake);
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
