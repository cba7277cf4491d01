#include "usdt.h"

#include <string.h>

enum { NOTE_TYPE = 3 };

/* A note has three addresses, and then the provider, the name and the arguments. */
static void add_probe(GArray *probes, const char *note, gsize size, guint64 base)
{
    guint64 words[3];
    const char *provider = note + sizeof words, *end = note + size;
    const char *name = size > sizeof words ? memchr(provider, '\0', end - provider) : NULL;
    if (!name++ || !memchr(name, '\0', end - name))
        return;
    memcpy(words, note, sizeof words);
    /* A prelinker moves the code, and leaves the notes as they are. */
    guint64 shift = base ? base - words[1] : 0;
    g_array_append_vals(
        probes, &(UsdtProbe){provider, name, words[0] + shift, words[2] ? words[2] + shift : 0}, 1);
}

GArray *usdt_list(const Binary *binary)
{
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(UsdtProbe));
    GElf_Shdr header, base;
    Elf_Scn *section = elf_find_section(binary->elf, ".note.stapsdt", &header);
    Elf_Data *data =
        section && gelf_getclass(binary->elf) == ELFCLASS64 ? elf_getdata(section, NULL) : NULL;
    gboolean has_base = data && elf_find_section(binary->elf, ".stapsdt.base", &base);
    GElf_Nhdr note;
    for (size_t at = 0, name, body; data && (at = gelf_getnote(data, at, &note, &name, &body));)
        if (note.n_type == NOTE_TYPE)
            add_probe(probes, (const char *)data->d_buf + body, note.n_descsz,
                      has_base ? base.sh_addr : 0);
    return probes;
}

char *usdt_describe(const GPtrArray *binaries)
{
    enum { MOST_LISTED = 4 };
    static const char *const everywhere[] = {"libc",   "libm",      "libpthread", "rtld",
                                             "libgcc", "libstdcxx", "cvmarkers",  NULL};
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < binaries->len; i++) {
        g_autoptr(GArray) probes = usdt_list(binaries->pdata[i]);
        for (guint j = 0; j < probes->len; j++) {
            const UsdtProbe *probe = &g_array_index(probes, UsdtProbe, j);
            g_autofree char *name = g_strconcat(probe->provider, ":", probe->name, NULL);
            if (!g_strv_contains(everywhere, probe->provider) &&
                !g_str_has_prefix(probe->provider, "lttng_") &&
                g_hash_table_add(names, g_strdup(name)) && g_hash_table_size(names) <= MOST_LISTED)
                g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
        }
    }
    if (g_hash_table_size(names) > MOST_LISTED)
        g_string_append_printf(list, " and %u more", g_hash_table_size(names) - MOST_LISTED);
    g_autofree char *valid = g_utf8_make_valid(list->str, -1);
    return list->len
               ? g_strdup_printf("The program has USDT probes: %s. --span-probe BEGIN,END and "
                                 "--flag-probe NAME make markers of them.",
                                 valid)
               : NULL;
}
