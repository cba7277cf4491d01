/* An input is Visual Studio's XML settings file. */
#include "libcvmarkers/providers/ini.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/round-trip.h"
#include "viewer/format/provider-file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = cv_ini_decode(data, size);
    if (!text || !settings_file_is_xml(text))
        return 0;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    g_autoptr(Providers) providers = settings_file_parse(text, "file", warnings, &error);
    if (providers)
        assert_round_trip(providers);
    else
        g_assert_true(g_str_has_prefix(error->message, "file:"));
    return 0;
}
