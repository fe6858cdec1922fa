/* Keeps the buckets of a pod index. */
#include "state/pod_index.h"

struct occupant_set pod_index_get(struct pod_index index, atom key, atom node)
{
    const struct bucket *bucket = pod_index_find(index, &(struct bucket){.key = key, .node = node});
    return bucket ? bucket->occupants : (struct occupant_set){0};
}

void pod_index_update(struct pod_index *index, atom key, atom node,
                      const struct allocation *allocation, int sign)
{
    SHARED_AUTO struct bucket *bucket = SHARE(
        &(struct bucket){.key = key, .node = node, .occupants = pod_index_get(*index, key, node)});
    SHARED_AUTO const struct occupant *occupant =
        SHARE(&(struct occupant){.task = allocation->task, .status = allocation->status});
    (sign > 0 ? occupant_set_put : occupant_set_remove)(&bucket->occupants, occupant);
    (bucket->occupants.root ? pod_index_put : pod_index_remove)(index, bucket);
}
