/* A pod's state and constraints. */
#include "allocators/affinity/terms.h"
#include "allocators/ports/ports.h"
#include "decoding.h"

#define BOUND "'nodeName':'n'"
#define REQUIRED "'requiredDuringSchedulingIgnoredDuringExecution'"
#define PREFERRED "'preferredDuringSchedulingIgnoredDuringExecution'"
#define TERMS(list) "'affinity':{'nodeAffinity':{" REQUIRED ":{'nodeSelectorTerms':[" list "]}}}"
#define TERM(key, operator, values) \
    "{'matchExpressions':[{'key':'" key "','operator':'" operator"','values':[" values "]}]}"
#define TOLERATES(toleration) "'tolerations':[{" toleration "}]"

static const struct task *pod_with(struct arena *arena, const char *spec)
{
    return our_pod(arena, (struct parts){.spec = spec});
}

static const struct node *the_node(struct arena *arena)
{
    struct parts parts = {"'labels':{'zone':'a','cores':'8'}",
                          "'taints':[{'key':'gpu','value':'5','effect':'NoSchedule'}]"};
    return decode_parts(arena, &node_type, DIALECT_MUSTER, parts).node;
}

struct rule {
    const char *name;
    const char *spec;
    bool passes;
};

static const struct rule selections[] = {
    {"no rule", NULL, true},
    {"a node selector", "'nodeSelector':{'zone':'a'}", true},
    {"a node selector needs every pair", "'nodeSelector':{'zone':'a','disk':''}", false},
    {"one term is enough", TERMS(TERM("zone", "In", "'b'") "," TERM("zone", "Exists", "")), true},
    {"NotIn holds of a missing label", TERMS(TERM("disk", "NotIn", "'ssd'")), true},
    {"Gt compares numbers", TERMS(TERM("cores", "Gt", "'10'")), false},
    {"Lt compares numbers", TERMS(TERM("cores", "Lt", "'10'")), true},
    {"no terms match nothing", TERMS(""), false},
    {"an empty term matches nothing", TERMS("{}"), false},
    {"a malformed value spoils its term", TERMS(TERM("zone", "NotIn", "'no good'")), false},
    {"a malformed term fails alone", TERMS(TERM("zone", "Near", "") "," TERM("zone", "In", "'a'")),
     true},
    {"a field names the node",
     TERMS("{'matchFields':[{'key':'metadata.name','operator':'In','values':['x']}]}"), true},
};

static void check_selection(void **state)
{
    const struct rule *rule = *state;
    ARENA_AUTO struct arena arena = {0};
    const struct node_rules *rules = pod_with(&arena, rule->spec)->shape->node_rules;
    assert_int_equal(node_rules_select(rules, the_node(&arena)), rule->passes);
}

static const struct rule tolerations[] = {
    {"no toleration", NULL, false},
    {"Equal is the default", TOLERATES("'key':'gpu','value':'5'"), true},
    {"another value", TOLERATES("'key':'gpu'"), false},
    {"Exists without a key", TOLERATES("'operator':'Exists'"), true},
    {"another effect", TOLERATES("'operator':'Exists','effect':'NoExecute'"), false},
    {"an unknown effect", TOLERATES("'operator':'Exists','effect':'New'"), false},
    {"a taint above a bound", TOLERATES("'key':'gpu','operator':'Gt','value':'4'"), true},
};

static void check_toleration(void **state)
{
    const struct rule *rule = *state;
    ARENA_AUTO struct arena arena = {0};
    const struct node_rules *rules = pod_with(&arena, rule->spec)->shape->node_rules;
    assert_int_equal(node_rules_tolerate_node(rules, the_node(&arena)), rule->passes);
}

static const struct unsupported {
    const char *name; /* the field */
    const char *spec;
} unsupported[] = {
    {"schedulingGroup", "'schedulingGroup':{'somethingNew':'g'}"},
    {"workloadRef", "'workloadRef':{'name':'w'}"},
};

static void check_unsupported(void **state)
{
    const struct unsupported *row = *state;
    ARENA_AUTO struct arena arena = {0};
    const struct reason *problem = pod_with(&arena, row->spec)->wait->problem;
    assert_problem(&arena, problem, CONDITION_UNSUPPORTED, row->name);
}

static void an_empty_list_of_claims_is_no_problem(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    assert_null(pod_with(&arena, "'resourceClaims':[]")->wait->problem);
}

static void host_ports_are_those_of_containers_and_sidecars(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct host_port *ports =
        pod_with(&arena, "'initContainers':[{'ports':[{'hostPort':1}]},{'restartPolicy':'Always',"
                         "'ports':[{'hostPort':2,'hostIP':'0.0.0.0'}]}],'containers':[{'ports':["
                         "{'containerPort':3},{'hostPort':4,'protocol':'UDP','hostIP':'::1'}]}]")
            ->shape->ports;
    assert_int_equal(list_length(ports), 2);
    assert_text(ports[0].port, "2/TCP");
    assert_null(ports[0].address);
    assert_text(ports[1].port, "4/UDP");
    assert_text(ports[1].address, "::1");
}

#define POD_TERMS                                                                               \
    "'affinity':{'podAffinity':{" PREFERRED ":[{'weight':30,'podAffinityTerm':{'topologyKey':"  \
    "'zone','namespaceSelector':{}}}]},'podAntiAffinity':{" REQUIRED ":[{'topologyKey':'host'," \
    "'labelSelector':{}}]}}"

static void pod_terms_tell_absent_from_empty(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct pod_term *terms = pod_with(&arena, POD_TERMS)->shape->pod_terms;
    assert_int_equal(list_length(terms), 2);
    assert_false(terms[0].repels);
    assert_int_equal(terms[0].weight, 30);
    assert_null(terms[0].query->selector);
    assert_null(terms[0].query->namespaces);
    assert_true(selector_matches(terms[0].query->namespace_selector, NULL, NULL));

    assert_true(terms[1].repels);
    assert_int_equal(terms[1].weight, 0);
    assert_text(terms[1].topology_key, "host");
    assert_true(selector_matches(terms[1].query->selector, NULL, NULL));
    assert_text(terms[1].query->namespaces[0], "ns");
}

#define SPREADS                                                                                \
    "'topologySpreadConstraints':[{'topologyKey':'zone','maxSkew':2,'labelSelector':{},"       \
    "'matchLabelKeys':['run','absent'],'whenUnsatisfiable':'DoNotSchedule'},"                  \
    "{'topologyKey':'host','maxSkew':1,'minDomains':3,'labelSelector':{},'whenUnsatisfiable':" \
    "'ScheduleAnyway','nodeAffinityPolicy':'Ignore','nodeTaintsPolicy':'Honor'}]"

static void spreads_take_in_the_pods_own_labels(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct task *task = our_pod(&arena, (struct parts){"'labels':{'run':'1'}", SPREADS});
    const struct task *other = our_pod(&arena, (struct parts){"'labels':{'run':'2'}"});
    const struct spread *hard = &task->shape->spreads[0];
    assert_true(hard->required && hard->honours_affinity && !hard->honours_taints);
    assert_int_equal(hard->max_skew, 2);
    assert_int_equal(hard->min_domains, 1);
    assert_true(selector_matches(hard->query->selector, task->labels, NULL));
    assert_false(selector_matches(hard->query->selector, other->labels, NULL));

    const struct spread *soft = &task->shape->spreads[1];
    assert_true(!soft->required && !soft->honours_affinity && soft->honours_taints);
    assert_int_equal(soft->min_domains, 3);
    assert_null(soft->query->selector);
}

static void a_bound_pod_keeps_no_spreads_and_has_no_problem(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct task *task =
        pod_with(&arena, BOUND "," POD_TERMS "," SPREADS
                               ",'nodeSelector':{'a':'b'},'workloadRef':{'name':'w'}");
    assert_ptr_equal(task->shape, pod_with(&arena, POD_TERMS ",'nodeSelector':{'a':'b'}")->shape);
    assert_null(task->wait->problem);
}

static void a_kubelets_report_changes_no_byte(void **state G_GNUC_UNUSED)
{
#define RUNNING(version, restarts)                                                           \
    "{'metadata':{'name':'x','uid':'u','resourceVersion':'" version "'},'spec':{" BOUND "}," \
    "'status':{'phase':'Running','containerStatuses':[{'restartCount':" restarts "}]}}"
    ARENA_AUTO struct arena arena = {0};
    const struct task *before = decode_text(&arena, &pod_type, 0, RUNNING("1", "0")).task;
    const struct task *after = decode_text(&arena, &pod_type, 0, RUNNING("2", "1")).task;
    assert_int_equal(before->phase, POD_RUNNING);
    assert_memory_equal(before, after, sizeof *before);
}

static void a_pod_that_always_restarts_ends_only_by_a_deadline(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    assert_false(pod_with(&arena, "'restartPolicy':'OnFailure'")->endless);
    assert_true(pod_with(&arena, "'restartPolicy':'Always'")->endless);
    const struct task *task =
        pod_with(&arena, "'restartPolicy':'Always','activeDeadlineSeconds':60");
    assert_false(task->endless);
    assert_int_equal(task->max_runtime, MINUTE);
}

static void a_waiting_pod_shows_what_it_was_told(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct task *task = our_pod(
        &arena, (struct parts){"'creationTimestamp':'1970-01-01T00:01:00Z',"
                               "'annotations':{'muster.dev/run':'1,2,3,copied'}",
                               "'priority':-5,'priorityClassName':'low','preemptionPolicy':'Never',"
                               "'schedulingGates':[{'name':'g'}]",
                               "'nominatedNodeName':'n','conditions':[{'type':'PodScheduled',"
                               "'status':'False','reason':'QueueLimit','message':'full'}]"});
    assert_text(task->version, "7");
    assert_ptr_equal(task->reported, KEEP(&arena, condition_new(CONDITION_QUEUE_LIMIT, "full")));
    assert_text(task->wait->reported_nomination, "n");
    assert_int_equal(task->created, MINUTE);
    assert_int_equal(task->priority, -5);
    assert_text(task->priority_class, "low");
    assert_true(task->never_preempts && task->gated);
    assert_null(task->life->run_note);
    assert_null(task->membership->spec->ignored);
}

static void a_leaving_pod_shows_its_times_and_its_mark(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct task *task = our_pod(
        &arena,
        (struct parts){"'deletionTimestamp':'1970-01-01T00:10:30Z','deletionGracePeriodSeconds':30",
                       BOUND,
                       "'conditions':[{'type':'Ready','status':'True'},{'type':'PodScheduled',"
                       "'status':'True','lastTransitionTime':'1970-01-01T00:02:00Z'},{'type':"
                       "'DisruptionTarget','status':'True','reason':'ReleasedByScheduler'}]"});
    assert_int_equal(task_state(task), TASK_LEAVING);
    assert_int_equal(task->life->started, 2 * MINUTE);
    assert_int_equal(task->life->deletion_began, 10 * MINUTE);
    assert_int_equal(task->life->deletion_due, 10 * MINUTE + 30 * SECOND);
    assert_true(task->ready && task->released);
}

static void a_grace_period_beyond_the_calendar_still_terminates(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct parts parts = {"'deletionTimestamp':'292277026596-12-04T15:30:07Z',"
                          "'deletionGracePeriodSeconds':9223372036854775807",
                          BOUND};
    assert_int_equal(task_state(our_pod(&arena, parts)), TASK_LEAVING);
}

#define FINISHED(time) "{'state':{'terminated':{'finishedAt':'1970-01-01T" time "Z'}}}"
#define CONTAINERS                                                                       \
    "'initContainerStatuses':[" FINISHED("00:01:00") "],'containerStatuses':[" FINISHED( \
        "00:07:00") "," FINISHED("00:05:00") "]"

static millis end_with(const char *status)
{
    ARENA_AUTO struct arena arena = {0};
    return our_pod(&arena, (struct parts){.spec = BOUND, .status = status})->life->ended;
}

static void a_pod_ends_with_its_last_container(void **state G_GNUC_UNUSED)
{
    assert_int_equal(end_with("'phase':'Failed'," CONTAINERS), 7 * MINUTE);
    assert_int_equal(end_with("'phase':'Running'," CONTAINERS), 0);
    assert_int_equal(end_with("'phase':'Failed','startTime':'1970-01-01T00:08:00Z'"), 0);
    assert_int_equal(end_with("'phase':'Failed','startTime':'1970-01-01T00:08:00Z'," CONTAINERS),
                     8 * MINUTE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_list_of_claims_is_no_problem),
        cmocka_unit_test(host_ports_are_those_of_containers_and_sidecars),
        cmocka_unit_test(pod_terms_tell_absent_from_empty),
        cmocka_unit_test(spreads_take_in_the_pods_own_labels),
        cmocka_unit_test(a_bound_pod_keeps_no_spreads_and_has_no_problem),
        cmocka_unit_test(a_kubelets_report_changes_no_byte),
        cmocka_unit_test(a_pod_that_always_restarts_ends_only_by_a_deadline),
        cmocka_unit_test(a_waiting_pod_shows_what_it_was_told),
        cmocka_unit_test(a_leaving_pod_shows_its_times_and_its_mark),
        cmocka_unit_test(a_grace_period_beyond_the_calendar_still_terminates),
        cmocka_unit_test(a_pod_ends_with_its_last_container),
    };
    return RUN_TABLE(check_selection, selections) + RUN_TABLE(check_toleration, tolerations) +
           RUN_TABLE(check_unsupported, unsupported) + cmocka_run_group_tests(tests, NULL, NULL);
}
