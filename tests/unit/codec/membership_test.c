/* Which job a pod joins, and its role and rank there. */
#include "decoding.h"

#define ANNOTATED(map) "'annotations':{" map "}"
#define LABELLED(map) "'labels':{" map "}"
#define OWNED(kind)                                             \
    "'ownerReferences':[{'kind':'X','name':'x','uid':'other'}," \
    "{'controller':true,'kind':'" kind "','name':'owner','uid':'o1'}]"

#define GROUP "'scheduling.k8s.io/group-name':'train'"
#define COSCHEDULED "'scheduling.x-k8s.io/pod-group':'mpi'"
#define MINIMUM(text) "'scheduling.k8s.io/group-min-member':'" text "'"
#define GANG_ID "'armadaproject.io/gangId':'g'"
#define ARMADA GANG_ID ",'armadaproject.io/gangCardinality':'4'"
#define JOBSET(attempt)                                                            \
    "'jobset.sigs.k8s.io/jobset-name':'set','jobset.sigs.k8s.io/jobset-uid':'s1'," \
    "'jobset.sigs.k8s.io/restart-attempt':'" attempt "'"

static const struct way {
    const char *name;
    const char *metadata;
    enum job_kind kind;
    uint32_t min_member;
    const char *job;
    const char *key;
} ways[] = {
    {"a bare pod is alone", NULL, JOB_LONE},
    {"a controller alone makes no gang", OWNED("Job"), JOB_LONE, 0, "owner"},
    {"an empty group name is none", ANNOTATED("'scheduling.k8s.io/group-name':''"), JOB_LONE},
    {"the group annotation goes first", ANNOTATED(GROUP "," ARMADA) "," LABELLED(COSCHEDULED),
     JOB_GROUP, 0, "train", "group/ns/train"},
    {"coscheduling's label goes second", ANNOTATED(ARMADA) "," LABELLED(COSCHEDULED), JOB_GROUP, 0,
     "mpi", "coscheduling/ns/mpi"},
    {"Armada's id goes before the controller", ANNOTATED(ARMADA) "," OWNED("Job"), JOB_ANNOTATED, 4,
     "g", "armada/g"},
    {"Armada's minimum wins over its cardinality",
     ANNOTATED(ARMADA ",'armadaproject.io/gangMinimumCardinality':'2'"), JOB_ANNOTATED, 2, "g",
     "armada/g"},
    {"Armada's cardinality is nothing without an id",
     ANNOTATED("'armadaproject.io/gangCardinality':'4'"), JOB_LONE},
    {"a minimum gangs a controller's pods", ANNOTATED(MINIMUM("3")) "," OWNED("Job"), JOB_ANNOTATED,
     3, "owner", "o1"},
    {"a minimum on a bare pod gangs that pod", ANNOTATED(MINIMUM("2")), JOB_ANNOTATED, 2, "x",
     "u1"},
    {"a JobSet goes before the controller",
     ANNOTATED(MINIMUM("3")) "," LABELLED(JOBSET("0")) "," OWNED("Job"), JOB_ANNOTATED, 3, "set",
     "jobset/s1/0"},
    {"a restarted JobSet is another gang", ANNOTATED(MINIMUM("3")) "," LABELLED(JOBSET("1")),
     JOB_ANNOTATED, 3, "set", "jobset/s1/1"},
    {"a JobSet without a minimum is no gang", LABELLED(JOBSET("0")), JOB_LONE},
    {"Volcano's minimum is an alias",
     ANNOTATED("'scheduling.volcano.sh/group-min-member':'5'") "," OWNED("Job"), JOB_ANNOTATED, 5,
     "owner", "o1"},
    {"our annotation wins over an alias",
     ANNOTATED(MINIMUM("3") ",'muster.dev/min-member':'6'") "," OWNED("Job"), JOB_ANNOTATED, 6,
     "owner", "o1"},
};

static const struct task *pod_with(struct arena *arena, const char *metadata)
{
    return our_pod(arena, (struct parts){.metadata = metadata});
}

static void check_way(void **state)
{
    const struct way *way = *state;
    ARENA_AUTO struct arena arena = {0};
    const struct task *task = pod_with(&arena, way->metadata);
    assert_null(task->wait->problem);
    assert_int_equal(task->membership->kind, way->kind);
    assert_int_equal(task->membership->spec->min_member, way->min_member);
    assert_text(task->membership->name, way->job);
    assert_text(task->membership->key, way->key);
}

#define X32 "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
#define X256 X32 X32 X32 X32 X32 X32 X32 X32

static const struct mistake {
    const char *name;
    const char *metadata;
    const char *message;
} mistakes[] = {
    {"a minimum in words", ANNOTATED(MINIMUM("three")),
     "scheduling.k8s.io/group-min-member must be a whole number up to 2147483647, not \"three\""},
    {"a group name that no object could have",
     ANNOTATED("'scheduling.k8s.io/group-name':'" X256 "'"),
     "scheduling.k8s.io/group-name is longer than 253 bytes"},
    {"a long gang id", ANNOTATED("'armadaproject.io/gangId':'" X256 "'"), "gangId is longer than"},
    {"a long role", ANNOTATED("'muster.dev/role':'" X256 "'"), "the role is longer than"},
    {"a negative minimum", ANNOTATED(MINIMUM("-1")), "not \"-1\""},
    {"a minimum that overflows", ANNOTATED(MINIMUM("4294967297")), "not \"4294967297\""},
    {"a minimum with a NUL", ANNOTATED(MINIMUM("3\\u0000")), "not \"3\uFFFD\""},
    {"an Armada gang of no size", ANNOTATED(GANG_ID), "needs armadaproject.io/gangCardinality"},
    {"a duration without a unit", ANNOTATED("'muster.dev/queue-ttl':'5'"),
     "muster.dev/queue-ttl must be a duration"},
    {"a flag that is neither", ANNOTATED("'muster.dev/cancel':'yes'"), "must be true or false"},
    {"roles without counts", ANNOTATED("'muster.dev/min-task-member':'master'"),
     "must be a map of up to 1000 roles"},
    {"resources that overflow", ANNOTATED("'muster.dev/min-resources':'memory=9Ei'"),
     "quantities that are in range"},
    {"resources in broken JSON", ANNOTATED("'muster.dev/min-resources':'{cpu'"), "must be a map"},
};

static void check_mistake(void **state)
{
    const struct mistake *mistake = *state;
    ARENA_AUTO struct arena arena = {0};
    const struct task *task = pod_with(&arena, mistake->metadata);
    assert_problem(&arena, task->wait->problem, CONDITION_INVALID_SPEC, mistake->message);
    assert_null(task->membership->spec->problem);
}

static const struct place {
    const char *name;
    const char *metadata;
    const char *role;
    int32_t rank;
} places[] = {
    {"our role label", LABELLED("'muster.dev/role':'master','volcano.sh/task-spec':'b'"), "master"},
    {"Volcano's role annotation", ANNOTATED("'volcano.sh/task-spec':'worker'"), "worker"},
    {"a JobSet's replicated job", LABELLED("'jobset.sigs.k8s.io/replicatedjob-name':'ps'"), "ps"},
    {"Spark's role", LABELLED("'spark-role':'executor'"), "executor"},
    {"Spark's role as an annotation", ANNOTATED("'spark-role':'driver'"), "driver"},
    {"Ray's role as an annotation", ANNOTATED("'ray.io/node-type':'head'"), "head"},
    {"an indexed Job", ANNOTATED("'batch.kubernetes.io/job-completion-index':'12'"), NULL, 12},
    {"an operator's index goes first",
     LABELLED("'apps.kubernetes.io/pod-index':'1','training.kubeflow.org/replica-index':'2'"), NULL,
     2},
    {"Spark's first executor", LABELLED("'spark-exec-id':'1'")},
    {"an index that is no number", LABELLED("'spark-exec-id':'driver'")},
};

static void check_place(void **state)
{
    const struct place *place = *state;
    ARENA_AUTO struct arena arena = {0};
    const struct task *task = pod_with(&arena, place->metadata);
    assert_text(task->role, place->role);
    assert_int_equal(task->rank, place->rank);
}

#define INDEXED(job, pod)                                \
    LABELLED("'jobset.sigs.k8s.io/job-index':'" job "'," \
             "'batch.kubernetes.io/job-completion-index':'" pod "'")

static void a_jobset_ranks_by_job_then_pod(void **state G_GNUC_UNUSED)
{
    static const char *const ascending[] = {INDEXED("0", "0"), INDEXED("0", "99999"),
                                            INDEXED("1", "0"), INDEXED("9999999999", "9999999999")};
    ARENA_AUTO struct arena arena = {0};
    for (size_t i = 1; i < G_N_ELEMENTS(ascending); i++)
        assert_true(pod_with(&arena, ascending[i - 1])->rank <
                    pod_with(&arena, ascending[i])->rank);
}

static void controllers_of_services_are_marked(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct membership *replica = pod_with(&arena, OWNED("ReplicaSet"))->membership;
    assert_text(replica->controller, "o1");
    assert_true(replica->service);
    assert_false(pod_with(&arena, OWNED("Job"))->membership->service);
}

static void volcanos_and_armadas_annotations_are_aliases(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct task *task =
        pod_with(&arena, ANNOTATED(ARMADA ",'armadaproject.io/gangNodeUniformityLabel':'rack',"
                                          "'scheduling.volcano.sh/queue-name':'team',"
                                          "'volcano.sh/preemptable':'false'"));
    assert_text(task->membership->spec->required_topology, "rack");
    assert_text(task->membership->spec->queue, "team");
    assert_true(task->membership->spec->opts_out);
}

static void only_our_schedulers_pods_are_members(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct parts parts = {ANNOTATED(MINIMUM("three")), "'schedulerName':'default-scheduler'"};
    const struct task *foreign = decode_parts(&arena, &pod_type, DIALECT_MUSTER, parts).task;
    assert_null(foreign->membership);
    assert_null(foreign->wait->problem);
    parts.spec = "'schedulerName':'kube-batch'";
    assert_non_null(decode_parts(&arena, &pod_type, DIALECT_MUSTER, parts).task->membership);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jobset_ranks_by_job_then_pod),
        cmocka_unit_test(controllers_of_services_are_marked),
        cmocka_unit_test(volcanos_and_armadas_annotations_are_aliases),
        cmocka_unit_test(only_our_schedulers_pods_are_members),
    };
    return RUN_TABLE(check_way, ways) + RUN_TABLE(check_mistake, mistakes) +
           RUN_TABLE(check_place, places) + cmocka_run_group_tests(tests, NULL, NULL);
}
