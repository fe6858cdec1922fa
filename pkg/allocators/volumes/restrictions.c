/* Looks at the other users of a pod's claims, and of its node's disks. */
#include "allocators/volumes/restrictions.h"

#include "allocators/volumes/binder.h"

/* One task's question about one node. */
struct question {
    const struct storage *storage;
    const struct task *task;
    atom node;
    enum view view;
};

static bool is_in_the_way(const struct question *question, const struct occupant *other)
{
    return other->task->uid != question->task->uid && occupant_counts_in(other, question->view);
}

static struct occupant_set neighbours(const struct question *question)
{
    return pod_index_get(question->storage->users, NULL, question->node);
}

static bool claim_is_monopolised(const struct question *question, const struct mount *mount)
{
    const struct volume_claim *claim = listing_of(question->storage->claims, mount->id)->claim;
    if (claim && (claim->traits.access & ACCESS_WRITE_ONCE_POD))
        FOR_EACH_IN_SET (other, pod_index_get(question->storage->users, mount->id, NULL))
            if (is_in_the_way(question, other))
                return true;
    return false;
}

static bool disk_clashes(const struct question *question, const struct mount *mount)
{
    FOR_EACH_IN_SET (other, neighbours(question))
        FOR_EACH (theirs, other->task->ties->mounts)
            if (theirs->id == mount->id && !(theirs->shareable && mount->shareable) &&
                is_in_the_way(question, other))
                return true;
    return false;
}

/* What takes up one of a driver's attachments. A claim without a volume stands for the one that it
 * will get. */
struct disk {
    atom driver;
    atom handle;
};

static struct disk disk_of_volume(const struct storage *storage, atom name)
{
    const struct volume *volume = listing_of(storage->volumes, name)->volume;
    return volume ? (struct disk){volume->driver, volume->handle} : (struct disk){0};
}

static struct disk disk_of(const struct storage *storage, const struct mount *mount)
{
    if (!mount->claim)
        return (struct disk){mount->driver, mount->handle};
    const struct volume_claim *claim = listing_of(storage->claims, mount->id)->claim;
    if (!claim)
        return (struct disk){0};
    if (listing_of(storage->volumes, claim->volume)->volume)
        return disk_of_volume(storage, claim->volume);
    const struct storage_class *class = listing_of(storage->classes, claim->class)->class;
    return (struct disk){class ? class->driver : NULL, claim->id};
}

static void add_disk(GHashTable *handles, atom driver, struct disk disk)
{
    if (disk.driver == driver)
        g_hash_table_add(handles, (gpointer)disk.handle);
}

static void add_disks(GHashTable *handles, atom driver, const struct storage *storage,
                      const struct task *task)
{
    FOR_EACH (mount, task->ties->mounts)
        add_disk(handles, driver, disk_of(storage, mount));
}

static bool uses_driver(const struct question *question, atom driver)
{
    FOR_EACH (mount, question->task->ties->mounts)
        if (disk_of(question->storage, mount).driver == driver)
            return true;
    return false;
}

static bool stays_attached(const struct occupant *occupant)
{
    return occupant->status != STATUS_PIPELINED && occupant->status != STATUS_RELEASING;
}

static bool exceeds(const struct question *question, const struct amount *limit)
{
    const struct storage *storage = question->storage;
    g_autoptr(GHashTable) handles = g_hash_table_new(NULL, NULL);
    /* To share a disk costs nothing, unless its slot is yet to be freed or is to go to another. */
    FOR_EACH_IN_SET (other, neighbours(question))
        if (is_in_the_way(question, other) && stays_attached(other))
            add_disks(handles, limit->name, storage, other->task);
    guint used = g_hash_table_size(handles);
    add_disks(handles, limit->name, storage, question->task);
    if (g_hash_table_size(handles) == used)
        return false;
    FOR_EACH_IN_SET (other, neighbours(question))
        if (is_in_the_way(question, other))
            add_disks(handles, limit->name, storage, other->task);
    /* An attachment that no pod needs is itself about to go. */
    if (question->view == VIEW_NOW)
        for (const struct listing *at = NULL;
             (at = listing_next(storage->node_attachments, question->node, at));)
            add_disk(handles, limit->name, disk_of_volume(storage, at->attachment->volume));
    return g_hash_table_size(handles) > limit->value;
}

const char *mounts_crowding(const struct storage *storage, const struct task *task, atom node,
                            enum view view)
{
    const struct question question = {storage, task, node, view};
    FOR_EACH (mount, task->ties->mounts) {
        if (mount->claim && claim_is_monopolised(&question, mount))
            return "node(s) unavailable due to a ReadWriteOncePod claim that another pod uses";
        if (!mount->claim && mount->id && disk_clashes(&question, mount))
            return "node(s) had no available disk";
    }
    const struct attach_limits *limits = listing_of(storage->limits, node)->limits;
    FOR_EACH (limit, limits ? limits->limits : NULL)
        if (uses_driver(&question, limit->name) && exceeds(&question, limit))
            return "node(s) exceed max volume count";
    return NULL;
}

bool mounts_compete(const struct storage *storage, const struct task *a, const struct task *b)
{
    FOR_EACH (ours, a->ties->mounts) {
        atom driver = disk_of(storage, ours).driver;
        FOR_EACH (theirs, b->ties->mounts)
            if ((ours->id && ours->id == theirs->id && mounts_constrain(storage, a)) ||
                (resources_find(storage->limited_drivers, driver) &&
                 disk_of(storage, theirs).driver == driver))
                return true;
    }
    return false;
}
