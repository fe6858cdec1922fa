/* A text is refused with a reason, or gives a duration that survives being written and read. */
#include "base/duration.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(GError) error = NULL;
    millis duration;
    if (!duration_parse(text, &duration, &error)) {
        ASSERT(error);
        return 0;
    }
    g_autofree char *written = duration_format(duration);
    millis again;
    ASSERT(duration_parse(written, &again, NULL) && again == duration);
    return 0;
}
