/* What each write sends, and what each reply means. */
#include "client/call.h"

#include "../codec/decoding.h"
#include "codec/run_note.h"

#define POD_PATH "/api/v1/namespaces/ns/pods/x"
#define UID_ONLY "{'preconditions':{'uid':'u1'}}"

static const struct task pod = {BLANK_TASK,  .namespace = "ns", .name = "x",
                                .uid = "u1", .version = "7",    .node = "n"};

/* Takes over `call`. */
static void expect(struct call call, const char *method, const char *path, const char *body)
{
    assert_string_equal(call.method, method);
    assert_string_equal(call.path, path);
    json_auto_t *sent = json_loads(call.body, 0, NULL);
    assert_json(sent, body);
    call_clear(&call);
}

static void a_binding_carries_the_uid_and_a_note_that_reads_back(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct task task = pod;
    task.life = &(struct task_life){
        .run_note = KEEP(&arena, INTERN(&(struct run_note){.id = KEEP(&arena, atom_new("r,1")),
                                                           .started = 20,
                                                           .newest_member = 10,
                                                           .roster = UINT64_MAX}))};
#define NOTE "'annotations':{'muster.dev/run':'20,10,ffffffffffffffff,r,1'}"
    expect(call_bind(&task), "POST", POD_PATH "/binding",
           "{'apiVersion':'v1','kind':'Binding','target':{'kind':'Node','name':'n'},"
           "'metadata':{'name':'x','namespace':'ns','uid':'u1'," NOTE "}}");
    assert_ptr_equal(our_pod(&arena, (struct parts){NOTE, "'nodeName':'n'"})->life->run_note,
                     task.life->run_note);
}

static void a_backfilled_pod_is_marked_and_only_a_binding_can_mark_it(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct task task = pod;
    task.borrowed = true;
#define BORROWED "'annotations':{'muster.dev/borrowed':'true'}"
    expect(call_bind(&task), "POST", POD_PATH "/binding",
           "{'apiVersion':'v1','kind':'Binding','target':{'kind':'Node','name':'n'},"
           "'metadata':{'name':'x','namespace':'ns','uid':'u1'," BORROWED "}}");
    assert_true(our_pod(&arena, (struct parts){BORROWED, "'nodeName':'n'"})->borrowed);
    assert_false(our_pod(&arena, (struct parts){BORROWED})->borrowed);
}

static void a_binding_carries_any_text_as_text(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct task task = pod;
    task.uid = KEEP(&arena, atom_new("\",\"name\":\"other\\\n\x7fé"));
    task.life = our_pod(&arena, (struct parts){NOTE, "'nodeName':'n'"})->life;
    task.borrowed = true;
    struct call call = call_bind(&task);
    json_auto_t *body = json_loads(call.body, JSON_REJECT_DUPLICATES, NULL);
    call_clear(&call);
    assert_string_equal(text_of(AT(body, "metadata", "uid")), task.uid);
    assert_int_equal(json_object_size(AT(body, "metadata", "annotations")), 2);
}

static void a_malformed_note_is_none(void **state G_GNUC_UNUSED)
{
    static const char *const notes[] = {"",         "1,2,3",    "1,2,3,",
                                        "-1,2,3,r", "1,2,xy,r", "9223372036854775807,2,3,r"};
    ARENA_AUTO struct arena arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
        assert_null(run_note_parse(&arena, notes[i]));
}

static void removals_spare_a_namesake(void **state G_GNUC_UNUSED)
{
    const char *eviction = "{'apiVersion':'policy/v1','kind':'Eviction',"
                           "'metadata':{'name':'x','namespace':'ns'},'deleteOptions':" UID_ONLY "}";
    const struct eviction release = {.task = &pod, .why = "broken", .cause = CAUSE_RELEASE};
    expect(call_evict(&release, false), "POST", POD_PATH "/eviction", eviction);
    expect(call_evict(&release, true), "POST", POD_PATH "/eviction?dryRun=All", eviction);
    expect(call_delete(&release), "DELETE", POD_PATH, UID_ONLY);
    expect(call_delete(&(struct eviction){.task = &pod, .grace = MINUTE}), "DELETE", POD_PATH,
           "{'preconditions':{'uid':'u1'},'gracePeriodSeconds':60}");
    expect(call_mark(&release, SECOND), "PATCH", POD_PATH "/status",
           "{'metadata':{'uid':'u1'},'status':{'conditions':[{'type':'DisruptionTarget','status':"
           "'True','reason':'ReleasedByScheduler','message':'broken',"
           "'lastTransitionTime':'1970-01-01T00:00:01Z'}]}}");
}

static void a_report_names_the_version_and_a_nomination_does_not(void **state G_GNUC_UNUSED)
{
#define REPORT(time, nomination)                                                              \
    "{'metadata':{'uid':'u1','resourceVersion':'7'},'status':{'conditions':[{" time "'type':" \
    "'PodScheduled','status':'False','reason':'Preempting','message':'soon'}],"               \
    "'nominatedNodeName':" nomination "}}"
    SHARED_AUTO const struct condition *condition = condition_new(CONDITION_PREEMPTING, "soon");
    struct task task = pod;
    expect(call_report_task(&task, condition, SECOND), "PATCH", POD_PATH "/status",
           REPORT("'lastTransitionTime':'1970-01-01T00:00:01Z',", "null"));
    task.reported = condition;
    task.wait = &(struct task_wait){.nomination = "n"};
    expect(call_report_task(&task, condition, SECOND), "PATCH", POD_PATH "/status",
           REPORT("", "'n'"));
    expect(call_nominate(&task), "PATCH", POD_PATH "/status",
           "{'metadata':{'uid':'u1'},'status':{'nominatedNodeName':'n'}}");
}

static void a_name_cannot_leave_its_path_segment(void **state G_GNUC_UNUSED)
{
    g_autofree char *path = resource_path("/api/v1", "a?b", "pods", "../c", "/status");
    assert_string_equal(path, "/api/v1/namespaces/a%3Fb/pods/..%2Fc/status");
}

static atom name_of(struct arena *arena, const struct task *task, const char *note, millis at)
{
    struct event event = {.task = task, .note = note, .reason = "R", .action = "A", .at = at};
    struct call call = call_record_event(&event, "muster", "host");
    json_auto_t *body = json_loads(call.body, 0, NULL);
    call_clear(&call);
    return atom_of(arena, AT(body, "metadata", "name"));
}

static void the_same_news_has_the_same_event_name(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct task namesake = pod;
    namesake.uid = "u2";
    atom name = name_of(&arena, &pod, "news", 0);
    assert_ptr_equal(name_of(&arena, &pod, "news", MINUTE), name);
    assert_ptr_not_equal(name_of(&arena, &pod, "other news", 0), name);
    assert_ptr_not_equal(name_of(&arena, &namesake, "news", 0), name);
}

static void a_long_name_gives_a_valid_event_name(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    g_autofree char *long_name = g_strnfill(253, 'a');
    long_name[235] = '-';
    struct task task = pod;
    task.name = long_name;
    assert_true(
        g_regex_match_simple("^a{235}\\.[0-9a-f]{16}$", name_of(&arena, &task, "", 0), 0, 0));
}

static void a_queues_event_goes_to_the_default_namespace(void **state G_GNUC_UNUSED)
{
    struct queue queue = {.name = "q", .uid = "u", .dialect = DIALECT_VOLCANO};
    struct event event = {
        .queue = &queue, .note = "n", .reason = "R", .action = "A", .at = 1007, .warning = true};
    struct call call = call_record_event(&event, "muster", "host");
    assert_string_equal(call.path, "/apis/events.k8s.io/v1/namespaces/default/events");
    json_auto_t *body = json_loads(call.body, 0, NULL);
    call_clear(&call);
    json_object_del(body, "metadata");
    assert_json(
        body, "{'apiVersion':'events.k8s.io/v1','kind':'Event','type':'Warning','reason':'R',"
              "'action':'A','note':'n','eventTime':'1970-01-01T00:00:01.007000Z',"
              "'reportingController':'muster','reportingInstance':'host','regarding':{"
              "'apiVersion':'scheduling.volcano.sh/v1beta1','kind':'Queue','name':'q','uid':'u'}}");
}

#define SAYS(message) "{'kind':'Status','message':'" message "'}"
#define FIVE(text) text text text text text
#define LONG FIVE(FIVE("a-long-name"))
#define CAUSE(cause) "{'kind':'Status','details':{'causes':[{" cause "}]}}"

static const struct answer {
    const char *name;
    enum call_kind kind;
    int status;
    const char *body;
    enum outcome outcome;
} answers[] = {
    {"bound", CALL_BINDING, 201, "", OUTCOME_DONE},
    {"bound before", CALL_BINDING, 409, SAYS("pod x is already assigned to node \\'n\\'"),
     OUTCOME_DONE},
    {"bound by another", CALL_BINDING, 409, SAYS("pod x is already assigned to node \\'n2\\'"),
     OUTCOME_STALE},
    {"replaced before the bind", CALL_BINDING, 409,
     SAYS("Precondition failed: UID in precondition"), OUTCOME_STALE},
    {"deleted before the bind", CALL_BINDING, 409, SAYS("pod x is being deleted"), OUTCOME_STALE},
    {"etcd timed out", CALL_BINDING, 409, SAYS("etcdserver: request timed out"), OUTCOME_UNKNOWN},
    {"too large for etcd", CALL_BINDING, 409, SAYS("request is too large"), OUTCOME_REFUSED},
    {"a victim's namesake", CALL_EVICTION, 409, SAYS("the UID in the precondition"), OUTCOME_STALE},
    {"a race for a budget", CALL_EVICTION, 409, SAYS("has been modified"), OUTCOME_UNKNOWN},
    {"bound before, under a long name", CALL_BINDING, 409,
     SAYS(LONG LONG " is already assigned to node \\'n\\'"), OUTCOME_DONE},
    {"the owner", CALL_SEARCH, 200, "{'metadata':{'uid':'n'}}", OUTCOME_DONE},
    {"the owner's namesake", CALL_SEARCH, 200, "{'metadata':{'uid':'m'}}", OUTCOME_STALE},
    {"a test that fails", CALL_JSON_PATCH, 422, SAYS("the server rejected our request"),
     OUTCOME_STALE},
    {"a policy's refusal", CALL_JSON_PATCH, 422, SAYS("jobs.batch x is forbidden"),
     OUTCOME_REFUSED},
    {"gone", CALL_BINDING, 404, "", OUTCOME_STALE},
    {"denied by admission", CALL_BINDING, 403, "", OUTCOME_REFUSED},
    {"a server error", CALL_BINDING, 503, "", OUTCOME_UNKNOWN},
    {"no answer", CALL_BINDING, 0, "timed out", OUTCOME_UNKNOWN},
    {"throttled, in plain text", CALL_EVICTION, 429, "Too many requests", OUTCOME_THROTTLED},
    {"no budget left", CALL_EVICTION, 429, CAUSE("'reason':'DisruptionBudget'"), OUTCOME_REFUSED},
    {"a webhook's refusal, coded as throttling", CALL_EVICTION, 429,
     SAYS("admission webhook w denied the request"), OUTCOME_REFUSED},
    {"a webhook's refusal, coded as a failure", CALL_BINDING, 500,
     SAYS("admission webhook w denied the request"), OUTCOME_REFUSED},
    {"two budgets", CALL_EVICTION, 500, SAYS("has more than one PodDisruptionBudget"),
     OUTCOME_REFUSED},
    {"an eviction that failed otherwise", CALL_EVICTION, 500, SAYS("etcd"), OUTCOME_UNKNOWN},
    {"a newer version", CALL_PLAIN, 409, "", OUTCOME_STALE},
    {"a patch for a namesake", CALL_PLAIN, 422, CAUSE("'field':'metadata.uid'"), OUTCOME_STALE},
    {"an invalid patch", CALL_PLAIN, 422, CAUSE("'field':'status.phase'"), OUTCOME_REFUSED},
    {"an Event that exists", CALL_EVENT, 409, "", OUTCOME_DONE},
};

static void check_answer(void **state)
{
    const struct answer *answer = *state;
    g_autofree char *body = requote(answer->body);
    const struct call call = {.kind = answer->kind, .expected = "n"};
    assert_int_equal(call_outcome(&call, &(struct kube_reply){answer->status, body}),
                     answer->outcome);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_binding_carries_the_uid_and_a_note_that_reads_back),
        cmocka_unit_test(a_backfilled_pod_is_marked_and_only_a_binding_can_mark_it),
        cmocka_unit_test(a_binding_carries_any_text_as_text),
        cmocka_unit_test(a_malformed_note_is_none),
        cmocka_unit_test(removals_spare_a_namesake),
        cmocka_unit_test(a_report_names_the_version_and_a_nomination_does_not),
        cmocka_unit_test(a_name_cannot_leave_its_path_segment),
        cmocka_unit_test(the_same_news_has_the_same_event_name),
        cmocka_unit_test(a_long_name_gives_a_valid_event_name),
        cmocka_unit_test(a_queues_event_goes_to_the_default_namespace),
    };
    return RUN_TABLE(check_answer, answers) + cmocka_run_group_tests(tests, NULL, NULL);
}
