/* An input is a provider file. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/round-trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cv_providers_error mistake = {0};
    g_autoptr(Providers) providers = cv_providers_parse(data, size, &mistake);
    if (providers)
        assert_round_trip(providers);
    else
        g_assert_true(mistake.message[0] && mistake.line <= size + 1);
    return 0;
}
