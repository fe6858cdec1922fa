/* A cache that watches for long before it may decide, as a standby's does. */
#include "cache/internal.h"
#include "support/scenario.h"

static void observe(struct cache *cache, atom uid, const struct task *task)
{
    struct batch batch = {0};
    PUSH(&batch.arena, batch.changes, (struct change){.kind = KIND_POD, .uid = uid, .task = task});
    cache_apply(cache, &batch);
    batch_clear(&batch);
}

SCENARIO(jobs_that_have_come_and_gone_leave_nothing_behind)
{
    cluster_deliver(cluster);
    struct cache *standby = cache_new(&cluster->settings);
    const struct task *waiting = ADD_POD(cluster, "waiting", "cpu=1")->task;
    observe(standby, waiting->uid, waiting);

    ADD_PODS(cluster, "short", 100, "cpu=1", .node = "n");
    FOR_EACH_IN_VECTOR (pod, cluster->pods) {
        const struct task *task = (*pod)->task;
        observe(standby, task->uid, task);
        if (task != waiting)
            observe(standby, task->uid, NULL);
    }
    assert_in_range(standby->jobs.drafts.length, 1, 4);
    assert_int_equal(g_hash_table_size(standby->journal.moves), 0);

    cache_set_synced(standby);
    g_autofree char *dump = cache_dump(standby);
    assert_contains(dump, "job default/waiting: queued");
    assert_null(strstr(dump, "short"));
    cache_free(standby);
}

int main(void)
{
    return run_scenarios();
}
