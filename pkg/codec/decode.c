/* What decoding has in common for all kinds. */
#include "codec/decode.h"

struct change decode(const struct decoder *decoder, const struct object_type *type,
                     enum dialect dialect, json_t *object)
{
    json_t *metadata = AT(object, "metadata");
    struct change change = {
        .kind = type->kind,
        .dialect = dialect,
        .namespace = atom_of(decoder->arena, AT(metadata, "namespace")),
        .name = atom_of(decoder->arena, AT(metadata, "name")),
        .uid = atom_of(decoder->arena, AT(metadata, "uid")),
    };
    type->decode(decoder, object, &change);
    return change;
}
