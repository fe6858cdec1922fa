/* The rules of volumes. A member that has a place also has its promises, which are booked in the
 * session's copy of the storage, so that no two members are given one volume. */
#include "allocators/volumes/binder.h"
#include "base/table.h"
#include "framework/session.h"
#include "plugins/plugins.h"

struct plugin_state {
    struct storage *storage;
    GHashTable *promises; /* by member; holds a reference to each list */
};

static void open_storage(struct plugin_context *self)
{
    struct arena *arena = &self->session->arena;
    self->state = ARENA_NEW(arena, struct plugin_state, 1);
    self->state->storage = KEEP(arena, SHARE(self->session->snapshot->storage));
    self->state->promises = shared_table_new();
}

static void close_storage(struct plugin_context *self)
{
    g_hash_table_unref(self->state->promises);
}

static void moved(struct plugin_context *self, const struct member *member, int sign)
{
    if (!member->task->mounts ||
        (member->standing != STANDING_PLACED && member->standing != STANDING_HELD))
        return;
    struct plugin_state *state = self->state;
    SHARED_AUTO const struct promise *promises = NULL;
    if (sign > 0)
        mounts_choose(state->storage, member->task, session_node(self->session, member->node),
                      &promises);
    else
        promises = shared_ref(g_hash_table_lookup(state->promises, member));
    FOR_EACH (promise, promises)
        storage_book(state->storage, promise, sign);
    shared_table_set(state->promises, member, sign > 0 ? promises : NULL);
}

static unsigned prepare(struct plugin_context *self, const struct member *member,
                        enum view view G_GNUC_UNUSED)
{
    return member->task->mounts && mounts_constrain(self->state->storage, member->task)
               ? WILL_FILTER
               : 0;
}

static const char *filter(struct plugin_context *self, const struct member *member, uint32_t index,
                          enum view view)
{
    const struct storage *storage = self->state->storage;
    const struct node *node = session_node(self->session, index);
    return mounts_choose(storage, member->task, node, NULL)
               ?: mounts_crowding(storage, self->session->census, member->task, node->name,
                                  view == VIEW_NOW);
}

/* By the snapshot, so that the promises of earlier turns do not change a share. */
static bool confines(struct plugin_context *self, const struct member *member, uint32_t node)
{
    const struct storage *storage = self->session->snapshot->storage;
    if (node == NOWHERE)
        return member->task->mounts && mounts_constrain(storage, member->task);
    return mounts_choose(storage, member->task, session_node(self->session, node), NULL) != NULL;
}

static void complete(struct plugin_context *self, const struct member *member,
                     struct placement *bind, struct arena *arena)
{
    if (member->task->mounts)
        bind->promises =
            KEEP(arena, shared_ref(g_hash_table_lookup(self->state->promises, member)));
}

const struct plugin volumes_plugin = {
    .name = "volumes",
    .open = open_storage,
    .close = close_storage,
    .moved = moved,
    .prepare = prepare,
    .filter = filter,
    .confines = confines,
    .complete = complete,
};
