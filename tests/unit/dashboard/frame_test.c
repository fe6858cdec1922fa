/* What bounds a frame: the length of the line, of the log of evictions, and of the answers. */
#include "dashboard/frame.h"

#include "codec/json.h"
#include "support/scenario.h"

static json_t *paint(struct cluster *cluster, struct eviction_log *log, char *const *questions)
{
    struct snapshot snapshot = {0};
    assert_true(cache_peek(cluster->cache, &snapshot));
    g_autofree char *text = frame_paint(cluster->engine, &snapshot, log, questions);
    snapshot_clear(&snapshot);
    eviction_log_clear(log);
    return json_loads(text, 0, NULL);
}

SCENARIO(a_long_line_is_cut_but_keeps_the_job_with_the_reservation)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_POD(cluster, "running", "cpu=1", .node = "n");
    ADD_PODS(cluster, "huge", FRAME_MAX_LINE + 5, "cpu=3", .age = 20 * MINUTE);
    ADD_GANG(cluster, "last", 2, "cpu=1", .age = 10 * MINUTE);
    settle(cluster);
    json_auto_t *frame = paint(cluster, &(struct eviction_log){0},
                               (char *[]){"no such job", "group/default/last", NULL});
    json_t *line = AT(frame, "jobs", "line");
    assert_int_equal(json_integer_value(AT(frame, "jobs", "waiting")), FRAME_MAX_LINE + 6);
    assert_int_equal(json_array_size(line), FRAME_MAX_LINE + 1);
    assert_string_equal(text_of(AT(json_array_get(line, FRAME_MAX_LINE), "name")), "last");
    assert_int_equal(json_object_size(AT(frame, "explanations")), 1);
    g_autofree char *nodes = value_to_text(AT(frame, "nodes"));
    assert_string_equal(nodes, "[[\"n\",1,\"cpu\",2,1,\"default\",1]]");
}

SCENARIO(the_log_keeps_the_latest_evictions_and_counts_the_pods_of_one_occasion)
{
    const struct task *task = ADD_POD(cluster, "victim", "cpu=1", .group = "train")->task;
    SHARED_AUTO struct task *member = SHARE(task);
    settle(cluster);
    member->job = atom_new("group/default/train");
    struct eviction_log log = {0};
    for (millis at = 0; at < 20 * MINUTE; at += MINUTE) {
        eviction_log_add(&log, member, "Preempted", at);
        eviction_log_add(&log, member, "Preempted", at + SECOND);
    }
    json_auto_t *frame = paint(cluster, &log, (char *[]){NULL});
    assert_int_equal(json_array_size(AT(frame, "evictions")), EVICTION_LOG_LENGTH);
    g_autofree char *latest = value_to_text(json_array_get(AT(frame, "evictions"), 0));
    assert_contains(latest, "\"name\":\"train\",\"pods\":2,\"why\":\"Preempted\",\"at\":1140000");
}

int main(void)
{
    return run_scenarios();
}
