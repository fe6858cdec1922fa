/* The input is the body of a list of pods, and then of a watch. What a reflector makes of it must
 * not depend on where the network cut it, and must be JSON. */
#include "codec/decode.h"
#include "fuzz.h"
#include "reflecting.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct skim body = {(const char *)data, (const char *)data + size};
    check_reflection(body, pod_type.fields);

    json_auto_t *list = protobuf_decode_reply(body, FIELDS(MESSAGES(2, "items", pod_type.fields)));
    g_autofree char *text = list ? value_to_text(list) : NULL;
    ASSERT(!list || text);
    return 0;
}
