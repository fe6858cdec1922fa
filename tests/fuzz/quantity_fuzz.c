/* A quantity agrees with floating point as far as that is exact, and survives being written. */
#include "codec/quantity.h"
#include "fuzz.h"

#include <math.h>
#include <stdlib.h>

static long double factor_of(const char *suffix)
{
    static const char decimal[] = "num kMGTPE", binary[] = " KMGTPE";
    if (!*suffix)
        return 1;
    if (suffix[1] == 'i')
        return powl(1024, (long double)(strchr(binary, *suffix) - binary));
    return powl(1000, (long double)(strchr(decimal, *suffix) - strchr(decimal, ' ')));
}

static void check_value(const char *text, total thousandths)
{
    char *suffix;
    long double estimate = strtold(text, &suffix) * 1000;
    estimate *= factor_of(suffix);
    long double size = fminl(fabsl(estimate), (long double)QUANTITY_CEILING);
    ASSERT(fabsl((long double)thousandths - copysignl(size, estimate)) <= 1 + size * 1e-15L);
}

static void check_written(const char *resource, total thousandths)
{
    total value = quantity_in_units(resource, thousandths);
    if (thousandths < 0 || value > INT64_MAX)
        return;
    g_autoptr(GString) written = g_string_new(NULL);
    amount_format(written, resource, value);
    total again;
    ASSERT(quantity_parse(written->str, &again) && quantity_in_units(resource, again) == value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    total thousandths;
    if (!quantity_parse(text, &thousandths))
        return 0;
    check_value(g_strstrip(text), thousandths);
    check_written(RESOURCE_CPU, thousandths);
    check_written(RESOURCE_MEMORY, thousandths);
    return 0;
}
