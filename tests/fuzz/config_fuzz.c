/* The input is a configuration file of any form. It is refused with its place and changes nothing,
 * or it gives a policy that an engine takes. */
#include "config/config.h"
#include "fuzz.h"
#include "scheduler/cycle/engine.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FUZZ_FILE file = fuzz_file_new(data, size);
    struct policy policy = {0};
    g_autoptr(GError) error = NULL;
    if (config_load_file(&builtin_registry, file.path, &policy, &error)) {
        ASSERT(!error);
        g_free(config_describe(&policy));
        engine_free(engine_new(&policy));
    } else {
        ASSERT(g_str_has_prefix(error->message, file.path));
        ASSERT(policy.action_count == 0 && policy.plugin_count == 0);
    }
    return 0;
}
