/* Everything goes in as Base64, so no text of a recording is ever markup. */
#include "bundle.h"

#include <string.h>
#include <zlib.h>

#include "data.h"
#include "viewer/format/directory.h"
#include "viewer/server/page-files.h"

static GString *page_text(const char *name)
{
    const PageFile *file = page_files;
    while (!g_str_equal(file->name, name))
        file++;
    return g_string_new_len((const char *)file->data, (gssize)file->size);
}

/* A module from a data: URL has no base for "./", so its imports go through an import map. */
static char *data_url(const char *name, const char *type)
{
    g_autoptr(GString) text = page_text(name);
    g_autofree char *beside =
        g_strdup_printf("from \"cvviz/%.*s", (int)(path_last_part(name) - name), name);
    g_string_replace(text, "from \"./", beside, 0);
    g_string_replace(text, "from \"../", "from \"cvviz/", 0);
    g_autofree char *encoded = g_base64_encode((const guchar *)text->str, text->len);
    return g_strconcat("data:", type, ";charset=utf-8;base64,", encoded, NULL);
}

static void embed(GString *page, const char *name, const char *type)
{
    g_autofree char *url = data_url(name, type);
    g_string_replace(page, name, url, 0);
}

static void append_import_map(GString *head)
{
    const char *separator = "";
    g_string_append(head, "<script type=\"importmap\">{\"imports\": {");
    for (const PageFile *file = page_files; file->name; file++) {
        if (!g_str_has_suffix(file->name, ".js"))
            continue;
        g_autofree char *url = data_url(file->name, "text/javascript");
        g_string_append_printf(head, "%s\n\"cvviz/%s\": \"%s\"", separator, file->name, url);
        separator = ",";
    }
    g_string_append(head, "}}</script>\n");
}

static void append_data(GString *head, const Selection *selection)
{
    g_autofree char *json = NULL;
    size_t size;
    FILE *stream = open_memstream(&json, &size);
    offline_data_write(stream, selection);
    fclose(stream);

    uLongf packed_size = compressBound(size);
    g_autofree Bytef *packed = g_malloc(packed_size);
    if (compress(packed, &packed_size, (const Bytef *)json, size) != Z_OK)
        g_error("out of memory");
    g_autofree char *encoded = g_base64_encode(packed, packed_size);
    g_string_append_printf(head, "<script type=\"text/plain\" id=\"offline-data\">%s</script>\n",
                           encoded);
}

void bundle_write(FILE *out, const Selection *selection)
{
    g_autoptr(GString) page = page_text("index.html");
    embed(page, "main.js", "text/javascript");
    embed(page, "icon.svg", "image/svg+xml");
    for (const PageFile *file = page_files; file->name; file++)
        if (g_str_has_suffix(file->name, ".css"))
            embed(page, file->name, "text/css");

    g_autoptr(GString) head = g_string_new("<meta http-equiv=\"Content-Security-Policy\" "
                                           "content=\"default-src data: 'unsafe-inline'\">\n");
    append_import_map(head);
    append_data(head, selection);
    g_string_insert(page, strstr(page->str, "<title>") - page->str, head->str);
    fwrite(page->str, 1, page->len, out);
}
