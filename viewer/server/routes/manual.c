/* The route "manual": the page of docs/patterns for a finding. */
#include "query.h"
#include "request.h"
#include "viewer/format/error.h"
#include "viewer/server/page-files.h"

static void write_page(Json *json, const char *key, const PageFile *file)
{
    g_autofree char *text = g_strndup((const char *)file->data, file->size);
    json_text(json, key, text);
}

gboolean route_manual(Request *request, GError **error)
{
    const char *page = query_get_text(request->query, "page");
    g_autofree char *name = g_strconcat(page ? page : "", ".md", NULL);
    const PageFile *found = page_files;
    while (page && found->name && !g_str_equal(found->name, name))
        found++;
    if (!found->name)
        return fail_usage(error, "the manual has no page for this pattern");
    json_open(&request->json, NULL, '{');
    if (page)
        write_page(&request->json, "text", found);
    for (const PageFile *file = page_files; !page && file->name; file++)
        if (g_str_has_suffix(file->name, ".md"))
            write_page(&request->json, file->name, file);
    json_close(&request->json, '}');
    return TRUE;
}
