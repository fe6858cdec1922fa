/* What real operators created, played on the model cluster. */
#include "support/devices.h"
#include "support/recording.h"
#include "support/scenario.h"

#define GPUS "nvidia.com/gpu=8"
#define JOB "recorded"

/* With `rack_size` nodes to a rack, from node `first` on. */
static void add_nodes(struct cluster *cluster, int first, int count, int rack_size)
{
    for (int i = first; i < first + count; i++) {
        g_autofree char *name = g_strdup_printf("n%d", i);
        g_autofree char *rack = g_strdup_printf("rack=%c", 'a' + i / rack_size);
        ADD_NODE(cluster, name, "cpu=64 memory=512Gi " GPUS, .labels = rack);
    }
}

static void play(struct cluster *cluster, const char *name, size_t stage)
{
    cluster_play(cluster, JOB, recording_stage(name, stage));
    settle(cluster);
}

/* Merges `patch`, which it takes over, into the objects of that kind, and name if one is given. */
static json_t *edited(json_t *objects, const char *kind, const char *name, json_t *patch)
{
    size_t i;
    json_t *object;
    json_array_foreach (objects, i, object)
        if (text_is(AT(object, "kind"), kind) &&
            (!name || text_is(AT(object, "metadata", "name"), name)))
            merge_into(object, json_deep_copy(patch));
    json_decref(patch);
    return objects;
}

static void play_with(struct cluster *cluster, const char *name, const char *kind,
                      const char *patch)
{
    cluster_play(cluster, JOB, edited(recording_stage(name, 0), kind, NULL, written("%s", patch)));
    settle(cluster);
}

#define ANNOTATED(text) "{'metadata':{'annotations':{" text "}}}"

static json_t *only(json_t *objects, const char *kind, bool keeps)
{
    for (size_t i = json_array_size(objects); i-- > 0;)
        if (text_is(AT(json_array_get(objects, i), "kind"), kind) != keeps)
            json_array_remove(objects, i);
    return objects;
}

struct story {
    const char *recording;
    int nodes; /* the fewest that it starts on */
    int rack_size;
    size_t pods;  /* that are then bound */
    size_t later; /* in all, once its second stage has come; 0 if it has none */
};

/* It starts whole or not at all, and nobody gets the room of the pods that are to come. */
static void tell(struct cluster *cluster, struct story story)
{
    int rack_size = story.rack_size ?: 100;
    ADD_QUEUE(cluster, "research", .guarantee = "nvidia.com/gpu=64");
    add_nodes(cluster, 0, story.nodes - 1, rack_size);
    play(cluster, story.recording, 0);
    assert_waits(cluster, JOB, CONDITION_UNSCHEDULABLE);
    add_nodes(cluster, story.nodes - 1, 1, rack_size);
    settle(cluster);
    assert_bound(cluster, JOB, story.pods);
    ADD_POD(cluster, "other", GPUS);
    run_for(cluster, 30 * MINUTE);
    if (story.later)
        play(cluster, story.recording, 1);
    assert_bound(cluster, JOB, story.later ?: story.pods);
    assert_bound(cluster, "other", 0);
    assert_null(strstr(cluster_events(cluster, NULL), "Degraded"));
}

#define STORY(name, ...)                                         \
    SCENARIO_WITH_RESTARTS(name)                                 \
    {                                                            \
        tell(cluster, (struct story){.recording = __VA_ARGS__}); \
    }

STORY(jobset_plain, "jobset-plain", 3, .pods = 3)
STORY(jobset_in_order, "jobset-in-order", 3, .pods = 1, 3)
STORY(jobset_depends_on_ready, "jobset-depends-on-ready", 3, .pods = 1, 3)
STORY(jobset_exclusive_topology, "jobset-exclusive-topology", 4, 2, .pods = 2, 4)
STORY(trainjob_plain, "trainjob-plain", 3, .pods = 3)
STORY(kuberay_cluster_plain, "kuberay-cluster-plain", 3, .pods = 4)
STORY(kuberay_autoscaling, "kuberay-autoscaling", 1, .pods = 2, 2)
STORY(kuberay_autoscaling_volcano, "kuberay-autoscaling-volcano", 1, .pods = 2)
STORY(kuberay_job_plain, "kuberay-job-plain", 2, .pods = 3, 3)
STORY(kuberay_job_volcano, "kuberay-job-volcano", 2, .pods = 3, 4)
STORY(kuberay_multi_host, "kuberay-multi-host", 4, .pods = 5)
STORY(lws_plain, "lws-plain", 2, .pods = 2)
STORY(lws_volcano, "lws-volcano", 3, .pods = 3)
STORY(lws_subgroups, "lws-subgroups", 4, 2, .pods = 4)
STORY(lws_leader_ready, "lws-leader-ready", 3, .pods = 1, 3)
STORY(lws_leader_ready_volcano, "lws-leader-ready-volcano", 3, .pods = 1, 3)
STORY(lws_exclusive_topology, "lws-exclusive-topology", 3, .pods = 1, 3)
STORY(lws_exclusive_topology_volcano, "lws-exclusive-topology-volcano", 3, .pods = 1)
STORY(mpijob_plain, "mpijob-plain", 3, .pods = 4)
STORY(mpijob_wait_for_workers, "mpijob-wait-for-workers", 3, .pods = 3, 4)
STORY(mpijob_wait_for_workers_volcano, "mpijob-wait-for-workers-volcano", 3, .pods = 3)
STORY(mpijob_wait_for_workers_coscheduling, "mpijob-wait-for-workers-coscheduling", 3, .pods = 3)
STORY(pytorchjob_plain, "pytorchjob-plain", 3, .pods = 3)
STORY(pytorchjob_coscheduling, "pytorchjob-coscheduling", 3, .pods = 3)
STORY(pytorchjob_elastic, "pytorchjob-elastic", 2, .pods = 2)
STORY(pytorchjob_elastic_volcano, "pytorchjob-elastic-volcano", 2, .pods = 2)
STORY(spark_plain, "spark-plain", 3, .pods = 1, 4)
STORY(spark_volcano, "spark-volcano", 3, .pods = 1, 4)
STORY(spark_coscheduling, "spark-coscheduling", 3, .pods = 1)

/* Stages that follow a completion. */

static void tell_of_stages(struct cluster *cluster, const char *recording, int nodes)
{
    add_nodes(cluster, 0, nodes, 100);
    play(cluster, recording, 0);
    ADD_POD(cluster, "other", GPUS);
    settle(cluster);
    assert_bound(cluster, JOB, 1);
    assert_bound(cluster, "other", 1);
    cluster_finish_pods(cluster, JOB, POD_SUCCEEDED);
    play(cluster, recording, 1);
    assert_waits(cluster, JOB, CONDITION_UNSCHEDULABLE);
    cluster_finish_pods(cluster, "other", POD_SUCCEEDED);
    settle(cluster);
    assert_bound(cluster, JOB, 2);
}

SCENARIO_WITH_RESTARTS(trainjob_initializer)
{
    tell_of_stages(cluster, "trainjob-initializer", 2);
}

SCENARIO_WITH_RESTARTS(jobset_depends_on_complete)
{
    tell_of_stages(cluster, "jobset-depends-on-complete", 2);
}

static void tell_of_initializers(struct cluster *cluster, const char *recording)
{
    ADD_NODE(cluster, "small", "cpu=2");
    play(cluster, recording, 0);
    assert_bound(cluster, JOB, 2);
    cluster_finish_pods(cluster, JOB, POD_SUCCEEDED);
    settle(cluster);
    assert_true(cluster_group_status(cluster, "a")->phase < PHASE_RUNNING);
}

SCENARIO_WITH_RESTARTS(trainjob_initializers_coscheduling)
{
    tell_of_initializers(cluster, "trainjob-initializers-coscheduling");
}

SCENARIO_WITH_RESTARTS(trainjob_initializers_volcano)
{
    tell_of_initializers(cluster, "trainjob-initializers-volcano");
}

SCENARIO_WITH_RESTARTS(a_stage_that_begins_beside_another_starts_whole)
{
    add_nodes(cluster, 0, 1, 100);
    play(cluster, "jobset-depends-on-complete", 0);
    play(cluster, "jobset-depends-on-complete", 1);
    assert_bound(cluster, JOB, 1);
    add_nodes(cluster, 1, 1, 100);
    settle(cluster);
    assert_bound(cluster, JOB, 3);
}

/* Restarts and updates. */

static void tell_of_replacement(struct cluster *cluster, const char *recording)
{
    add_nodes(cluster, 0, 2, 100);
    play_with(cluster, recording, "JobSet", ANNOTATED("'muster.dev/queue-ttl':'10m'"));
    assert_bound(cluster, JOB, 2);
    ADD_GANG(cluster, "younger", 2, GPUS);
    run_for(cluster, MINUTE);
    cluster_remove_pods(cluster, JOB);
    cluster_play(cluster, "again", recording_stage(recording, 1));
    settle(cluster);
    assert_bound(cluster, "again", 2);
}

SCENARIO(jobset_restart_keeps_its_place_in_line)
{
    tell_of_replacement(cluster, "jobset-restart");
}

SCENARIO(lws_rolling_update_keeps_its_place_in_line)
{
    tell_of_replacement(cluster, "lws-rolling-update");
}

SCENARIO(a_restart_is_not_late_for_its_queue_ttl)
{
    add_nodes(cluster, 0, 2, 100);
    play_with(cluster, "jobset-restart", "JobSet", ANNOTATED("'muster.dev/queue-ttl':'10m'"));
    run_for(cluster, 60 * MINUTE);
    cluster_remove_pods(cluster, JOB);
    play(cluster, "jobset-restart", 1);
    assert_bound(cluster, JOB, 2);
}

/* Pods that are to come. */

SCENARIO(held_room_stays_until_its_leaders_eviction_is_seen)
{
    add_nodes(cluster, 0, 3, 100);
    play(cluster, "lws-leader-ready", 0);
    cluster_pod(cluster, "a-0")->conduct.eviction_refused = true;
    ADD_POD(cluster, "urgent", GPUS, .priority = 10);
    for (int session = 0; session < 2; session++) {
        cluster_deliver(cluster);
        if (cluster_decide(cluster))
            cluster_commit(cluster);
    }
    settle(cluster);
    assert_bound(cluster, "urgent", 0);
    play(cluster, "lws-leader-ready", 1);
    assert_bound(cluster, JOB, 3);
}

SCENARIO(held_room_is_evicted_with_its_leader)
{
    add_nodes(cluster, 0, 3, 100);
    play(cluster, "lws-leader-ready", 0);
    ADD_POD(cluster, "urgent", GPUS, .priority = 10);
    run_for(cluster, MINUTE);
    assert_bound(cluster, "urgent", 1);
    assert_evicted(cluster, "a-0");
    ADD_PODS(cluster, "other", 2, GPUS);
    settle(cluster);
    assert_bound(cluster, "other", 2);
}

SCENARIO_WITH_RESTARTS(a_leader_preempts_for_its_workers_too)
{
    add_nodes(cluster, 0, 3, 100);
    ADD_PODS(cluster, "low", 3, GPUS, .priority = -1);
    settle(cluster);
    play(cluster, "lws-leader-ready", 0);
    assert_evicted(cluster, "low-0 low-1 low-2");
    play(cluster, "lws-leader-ready", 1);
    assert_bound(cluster, JOB, 3);
}

SCENARIO(held_room_is_charged_until_the_first_pods_end)
{
    add_nodes(cluster, 0, 5, 100);
    ADD_QUEUE(cluster, "team", .capability = "nvidia.com/gpu=24");
    play_with(cluster, "spark-plain", "SparkApplication", ANNOTATED("'muster.dev/queue':'team'"));
    ADD_POD(cluster, "other", GPUS, .queue = "team");
    settle(cluster);
    assert_waits(cluster, "other", CONDITION_QUEUE_LIMIT);
    cluster_finish_pods(cluster, JOB, POD_FAILED);
    settle(cluster);
    assert_bound(cluster, "other", 1);
}

SCENARIO(cancelling_gives_held_room_back)
{
    add_nodes(cluster, 0, 3, 100);
    play(cluster, "lws-leader-ready", 0);
    ADD_PODS(cluster, "other", 3, GPUS);
    cluster_play(cluster, JOB,
                 edited(only(recording_stage("lws-leader-ready", 0), "LeaderWorkerSet", true),
                        "LeaderWorkerSet", NULL, written(ANNOTATED("'muster.dev/cancel':'true'"))));
    settle(cluster);
    assert_deleted(cluster, "a-0");
    assert_bound(cluster, "other", 3);
}

SCENARIO(executors_of_any_rank_take_the_held_nodes_one_by_one)
{
    add_nodes(cluster, 0, 3, 100);
    play(cluster, "spark-plain", 0);
    ADD_POD(cluster, "other", GPUS);
    json_auto_t *executors = recording_stage("spark-plain", 1);
    for (size_t i = 0; i < 3; i++) {
        cluster_play(cluster, JOB,
                     edited(json_pack("[O]", json_array_get(executors, i)), "Pod", NULL,
                            written("{'metadata':{'labels':{'spark-exec-id':'%zu'}}}", 9 - 4 * i)));
        run_for(cluster, 5 * MINUTE);
        assert_bound(cluster, JOB, i + 2);
    }
    cluster_delete_pods(cluster, "a-exec-1");
    run_for(cluster, 2 * MINUTE);
    assert_bound(cluster, "other", 1);
}

SCENARIO(a_leader_passes_over_a_rack_that_is_too_small)
{
    add_nodes(cluster, 1, 5, 3);
    play(cluster, "lws-exclusive-topology", 0);
    assert_true(strcmp(cluster_placement(cluster, JOB), "n3") >= 0);
}

SCENARIO(late_subgroups_get_a_rack_each)
{
    add_nodes(cluster, 0, 4, 4);
    json_t *objects = edited(recording_stage("lws-subgroups", 0), "LeaderWorkerSet", NULL,
                             written("{'spec':{'startupPolicy':'LeaderReady'}}"));
    json_t *workers = json_array();
    for (size_t i = json_array_size(objects); i-- > 0;)
        if (AT(json_array_get(objects, i), "metadata", "annotations",
               "leaderworkerset.sigs.k8s.io/leader-name")) {
            json_array_append(workers, json_array_get(objects, i));
            json_array_remove(objects, i);
        }
    cluster_play(cluster, JOB, objects);
    settle(cluster);
    assert_bound(cluster, JOB, 0);
    add_nodes(cluster, 4, 2, 4);
    settle(cluster);
    assert_bound(cluster, JOB, 1);
    cluster_play(cluster, JOB, workers);
    settle(cluster);
    assert_bound(cluster, JOB, 4);
}

SCENARIO(a_template_may_give_only_limits_and_no_tolerations)
{
    ADD_NODE(cluster, "cpu", "cpu=4");
    ADD_NODES(cluster, "gpu", 1, "cpu=4 " GPUS, .taints = "nvidia.com/gpu:NoSchedule");
    json_t *objects = recording_stage("mpijob-wait-for-workers", 0);
    json_t *roles = AT(json_array_get(objects, 0), "spec", "mpiReplicaSpecs");
    merge_into(roles, written("{'Launcher':{'replicas':2,'template':{'spec':{'containers':[{'"
                              "resources':{'limits':{'nvidia.com/gpu':8}}}]}}}}"));
    cluster_play(cluster, JOB,
                 edited(objects, "Pod", NULL, written("{'spec':{'containers':[{}]}}")));
    settle(cluster);
    assert_waits(cluster, JOB, CONDITION_UNSCHEDULABLE);
    ADD_NODES(cluster, "gpu", 2, "cpu=4 " GPUS, .taints = "nvidia.com/gpu:NoSchedule");
    settle(cluster);
    assert_bound(cluster, JOB, 3);
}

SCENARIO(room_is_held_where_gpus_are_devices)
{
    const char *const nodes[] = {"x", "y", "z"};
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++) {
        ADD_NODE(cluster, nodes[i], "cpu=64");
        ADD_SLICE(cluster, nodes[i], 8);
    }
    cluster_add_written(
        cluster, &device_class_type, DIALECT_MUSTER,
        written("{'metadata':{'name':'gpu'},'spec':{'extendedResourceName':'nvidia.com/gpu'}}"));
    play(cluster, "spark-plain", 0);
    assert_bound(cluster, JOB, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
        ADD_NODE(cluster, nodes[i], "cpu=64 memory=8Gi");
    settle(cluster);
    assert_bound(cluster, JOB, 1);
    ADD_CLAIMANTS(cluster, ASKING(cluster, 1), "other", 1, "cpu=1");
    settle(cluster);
    assert_bound(cluster, "other", 0);
}

SCENARIO(too_many_pods_to_come_are_refused)
{
    add_nodes(cluster, 0, 1, 100);
    play_with(cluster, "spark-plain", "SparkApplication",
              "{'spec':{'executor':{'instances':2000000000}}}");
    assert_reason(cluster, JOB, CONDITION_INVALID_SPEC, "on SparkApplication \"a\"");
}

/* What users declare. */

SCENARIO(a_declared_minimum_wins_and_has_the_master)
{
    add_nodes(cluster, 0, 2, 100);
    json_t *objects = edited(recording_stage("pytorchjob-plain", 0), "PyTorchJob", NULL,
                             written(ANNOTATED("'muster.dev/min-member':'2'")));
    cluster_play(
        cluster, JOB,
        edited(objects, "Pod", "a-master-0", written("{'spec':{'nodeSelector':{'rack':'b'}}}")));
    settle(cluster);
    assert_bound(cluster, JOB, 0);
    add_nodes(cluster, 1, 1, 1);
    settle(cluster);
    assert_bound(cluster, JOB, 2);
    assert_bound(cluster, "a-master-0", 1);
}

SCENARIO(a_declared_minimum_has_the_groups_leader)
{
    add_nodes(cluster, 0, 3, 100);
    json_t *objects = edited(recording_stage("lws-rolling-update", 0), "Pod", NULL,
                             written(ANNOTATED("'muster.dev/min-member':'1'")));
    cluster_play(cluster, JOB,
                 edited(objects, "Pod", "a-0", written("{'spec':{'nodeSelector':{'rack':'b'}}}")));
    settle(cluster);
    assert_bound(cluster, JOB, 0);
}

SCENARIO(the_minimum_annotation_splits_no_gang)
{
    add_nodes(cluster, 0, 3, 100);
    play_with(cluster, "mpijob-plain", "Pod",
              ANNOTATED("'scheduling.k8s.io/group-min-member':'4'"));
    assert_bound(cluster, JOB, 4);
}

SCENARIO(a_minimum_of_one_holds_nothing_for_later_pods)
{
    add_nodes(cluster, 0, 1, 100);
    play_with(cluster, "spark-plain", "SparkApplication", ANNOTATED("'muster.dev/min-member':'1'"));
    ADD_POD(cluster, "other", GPUS);
    settle(cluster);
    assert_bound(cluster, NULL, 2);
}

SCENARIO(multi_host_replicas_are_elastic_only_whole)
{
    add_nodes(cluster, 0, 3, 100);
    play_with(cluster, "kuberay-multi-host", "RayCluster",
              ANNOTATED("'muster.dev/min-member':'3'"));
    assert_bound(cluster, JOB, 3);
}

SCENARIO(a_role_that_goes_to_another_scheduler_is_not_awaited)
{
    add_nodes(cluster, 0, 2, 100);
    json_t *objects = edited(recording_stage("pytorchjob-plain", 0), "PyTorchJob", NULL,
                             written("{'spec':{'pytorchReplicaSpecs':{'Master':{'template':{'spec':"
                                     "{'schedulerName':null}}}}}}"));
    cluster_play(
        cluster, JOB,
        edited(objects, "Pod", "a-master-0", written("{'spec':{'schedulerName':'other'}}")));
    settle(cluster);
    assert_bound(cluster, JOB, 2);
}

SCENARIO(a_scheduler_that_the_operator_overrides_leaves_no_role_out)
{
    add_nodes(cluster, 0, 1, 100);
    play_with(cluster, "pytorchjob-elastic-volcano", "PyTorchJob",
              "{'spec':{'pytorchReplicaSpecs':{'Worker':{'template':{'spec':{'schedulerName':'old'}"
              "}}}}}");
    assert_waits(cluster, JOB, CONDITION_UNSCHEDULABLE);
}

static const struct job *job_called(struct cluster *cluster, const char *name)
{
    FOR_EACH_IN_SET (job, KEEP(&cluster->arena, cache_jobs(cluster->cache))->jobs)
        if (g_str_equal(job->name, name))
            return job;
    fail_msg("no job is called %s", name);
    return NULL;
}

SCENARIO(the_top_owner_names_the_job_and_gives_its_deadline)
{
    ADD_QUEUE(cluster, "team");
    play_with(cluster, "kuberay-job-plain", "RayJob",
              "{'metadata':{'annotations':{'muster.dev/"
              "queue':'team'}},'spec':{'activeDeadlineSeconds':600}}");
    const struct job *job = job_called(cluster, "a");
    assert_string_equal(job->history->owner_kind, "RayJob");
    assert_string_equal(job->queue, "team");
    assert_non_null(job->key);
    assert_false(job_representative(job)->endless);
    assert_int_equal(job_task_runtime(job, job_representative(job)), 10 * MINUTE);
}

SCENARIO(a_ray_service_is_endless)
{
    json_t *objects = recording_stage("kuberay-job-plain", 0);
    merge_into(json_array_get(objects, 0), written("{'kind':'RayService'}"));
    json_t *owners = AT(json_array_get(objects, 1), "metadata", "ownerReferences");
    merge_into(json_array_get(owners, 0), written("{'kind':'RayService'}"));
    cluster_play(cluster, JOB, objects);
    settle(cluster);
    assert_string_equal(job_called(cluster, "a")->history->owner_kind, "RayService");
    assert_true(job_representative(job_called(cluster, "a"))->endless);
}

SCENARIO(a_tensorflow_job_counts_its_roles)
{
    add_nodes(cluster, 0, 3, 100);
    json_t *objects = recording_stage("pytorchjob-plain", 0);
    size_t i;
    json_t *object;
    json_array_foreach (objects, i, object)
        merge_into(json_array_get(AT(object, "metadata", "ownerReferences"), 0) ?: object,
                   written("{'kind':'TFJob'}"));
    json_t *spec = AT(json_array_get(objects, 0), "spec");
    json_object_set(spec, "tfReplicaSpecs", AT(spec, "pytorchReplicaSpecs"));
    json_object_del(spec, "pytorchReplicaSpecs");
    merge_into(
        spec,
        written("{'tfReplicaSpecs':{'PS':{'template':{'spec':{'schedulerName':'muster'}}}}}"));
    cluster_play(cluster, JOB, objects);
    settle(cluster);
    assert_reason(cluster, JOB, CONDITION_WAITING_FOR_MEMBERS, "3 of the 4 pods");
}

/* Evictions and endings. */

SCENARIO(a_submitter_makes_no_worker_elastic)
{
    ADD_QUEUE(cluster, "research");
    add_nodes(cluster, 0, 2, 100);
    play(cluster, "kuberay-job-volcano", 0);
    play(cluster, "kuberay-job-volcano", 1);
    ADD_POD(cluster, "urgent", GPUS, .queue = "research", .priority = 10);
    settle(cluster);
    assert_bound(cluster, JOB, 0);
}

SCENARIO(an_eviction_names_the_owner_that_gains)
{
    add_nodes(cluster, 0, 3, 100);
    ADD_POD(cluster, "low", GPUS, .priority = -1, .node = "n0");
    play(cluster, "trainjob-plain", 0);
    assert_contains(cluster_events(cluster, "low"), "(TrainJob \"a\")");
    assert_null(strstr(cluster_events(cluster, JOB), "FailsIfEvicted"));
}

SCENARIO(a_job_that_an_eviction_would_fail_is_told_so)
{
    add_nodes(cluster, 0, 3, 100);
    play(cluster, "jobset-plain", 0);
    assert_contains(cluster_events(cluster, JOB), "FailsIfEvicted: one eviction would fail JobSet "
                                                  "\"a\" for good; set failurePolicy.maxRestarts");
}

SCENARIO(a_restart_does_not_release_workers_that_outlive_their_job)
{
    add_nodes(cluster, 0, 3, 100);
    play(cluster, "mpijob-plain", 0);
    cluster_finish_pods(cluster, "a-launcher-q9rcf", POD_SUCCEEDED);
    cluster_restart(cluster);
    run_for(cluster, 60 * MINUTE);
    assert_bound(cluster, JOB, 3);
}

SCENARIO(workers_that_outlive_their_job_are_the_first_victims)
{
    add_nodes(cluster, 0, 4, 100);
    play(cluster, "mpijob-plain", 0);
    run_for(cluster, 60 * MINUTE);
    ADD_POD(cluster, "young", GPUS);
    cluster_finish_pods(cluster, "a-launcher-q9rcf", POD_SUCCEEDED);
    run_for(cluster, MINUTE);

    assert_contains(cluster_events(cluster, JOB), "LeftRunning: MPIJob \"a\" has finished");
    ADD_POD(cluster, "urgent", GPUS, .priority = 10);
    settle(cluster);
    assert_bound(cluster, "young", 1);
    assert_bound(cluster, JOB, 0);
}

/* Owners that are late or missing. */

SCENARIO(pods_wait_for_their_workload)
{
    add_nodes(cluster, 0, 3, 100);
    cluster_play(cluster, JOB, only(recording_stage("pytorchjob-plain", 0), "Pod", true));
    settle(cluster);
    assert_waits(cluster, JOB, CONDITION_WAITING_FOR_MEMBERS);
    assert_reason(cluster, JOB, CONDITION_WAITING_FOR_MEMBERS,
                  "its PyTorchJob \"a\" does not exist");
    cluster_play(cluster, JOB, only(recording_stage("pytorchjob-plain", 0), "Pod", false));
    settle(cluster);
    assert_bound(cluster, JOB, 3);
}

SCENARIO(what_runs_as_single_pods_gets_its_replacements_singly)
{
    add_nodes(cluster, 0, 3, 100);
    json_t *objects =
        edited(recording_stage("pytorchjob-plain", 0), "Pod", "a-master-0",
               written("{'spec':{'nodeName':'n0'},'status':{'conditions':[{'type':'muster.dev/"
                       "Granted','status':'True',"
                       "'message':'{\\'queue\\':\\'default\\',\\'minMember\\':1}'}]}}"));
    cluster_play(cluster, JOB, objects);
    settle(cluster);
    assert_bound(cluster, JOB, 3);
}

int main(void)
{
    return run_scenarios();
}
