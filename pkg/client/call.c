/* Every call names the UID or the version of the object that it is about, so that a late one can
 * harm no namesake. */
#include "client/call.h"

#include "codec/allocation.h"
#include "codec/condition.h"
#include "codec/device_claim.h"
#include "codec/dialect.h"
#include "codec/grant.h"
#include "codec/mounts.h"
#include "codec/operators.h"
#include "codec/owner.h"
#include "codec/run_note.h"
#include "codec/status.h"

enum {
    EVENT_HASH_LENGTH = 16,
    BINDING_BYTES = 500, /* enough for most */
};

void call_clear(struct call *call)
{
    g_free(call->path);
    g_free(call->body);
    *call = (struct call){0};
}

static void append_segment(GString *path, const char *segment)
{
    g_string_append_c(path, '/');
    g_string_append_uri_escaped(path, segment, NULL, false);
}

char *resource_path(const char *root, const char *namespace, const char *plural, const char *name,
                    const char *suffix)
{
    GString *path = g_string_new(root);
    if (namespace) {
        append_segment(path, "namespaces");
        append_segment(path, namespace);
    }
    append_segment(path, plural);
    if (name)
        append_segment(path, name);
    return g_string_free(g_string_append(path, suffix), false);
}

/* Takes over `body`. */
static char *body_text(json_t *body)
{
    char *text = value_to_text(body);
    ASSERT(text);
    json_decref(body);
    return text;
}

/* Pods. */

static char *pod_path(const struct task *task, const char *suffix)
{
    return resource_path("/api/v1", task->namespace, "pods", task->name, suffix);
}

static struct call pod_call(enum call_kind kind, const char *method, const struct task *task,
                            const char *suffix, json_t *body)
{
    return (struct call){
        .kind = kind, .method = method, .path = pod_path(task, suffix), .body = body_text(body)};
}

/* Appends `before` as it is, and then `text` as a JSON string. */
static void append_quoted(GString *body, const char *before, const char *text)
{
    g_string_append_c(g_string_append(body, before), '"');
    for (; *text; text++)
        if (*text == '"' || *text == '\\' || g_ascii_iscntrl(*text))
            g_string_append_printf(body, "\\u%04x", (unsigned)*text);
        else
            g_string_append_c(body, *text);
    g_string_append_c(body, '"');
}

/* Through jansson, this one body would cost a twentieth of all the CPU that a backlog takes. */
struct call call_bind(const struct task *task)
{
    GString *body = g_string_sized_new(BINDING_BYTES);
    g_string_append(body, "{\"apiVersion\":\"v1\",\"kind\":\"Binding\",");
    append_quoted(body, "\"target\":{\"kind\":\"Node\",\"name\":", task->node);
    append_quoted(body, "},\"metadata\":{\"name\":", task->name);
    append_quoted(body, ",\"namespace\":", task->namespace);
    append_quoted(body, ",\"uid\":", task->uid);
    g_autofree char *note = task->life->run_note ? run_note_format(task->life->run_note) : NULL;
    if (note || task->borrowed)
        g_string_append(body, ",\"annotations\":{");
    if (note)
        append_quoted(body, "\"" RUN_ANNOTATION "\":", note);
    if (task->borrowed)
        g_string_append_printf(body, "%s\"" BORROWED_ANNOTATION "\":\"true\"", note ? "," : "");
    g_string_append(body, note || task->borrowed ? "}}}" : "}}");
    return (struct call){.kind = CALL_BINDING,
                         .method = "POST",
                         .path = pod_path(task, "/binding"),
                         .body = g_string_free(body, false),
                         .expected = task->node};
}

static json_t *delete_options(const struct eviction *eviction)
{
    return json_pack("{s:{s:s}, s:o*}", "preconditions", "uid", eviction->task->uid,
                     "gracePeriodSeconds",
                     eviction->grace ? json_integer(eviction->grace / SECOND) : NULL);
}

struct call call_evict(const struct eviction *eviction, bool dry_run)
{
    const struct task *task = eviction->task;
    json_t *body = json_pack("{s:s, s:s, s:{s:s, s:s}, s:o}", "apiVersion", "policy/v1", "kind",
                             "Eviction", "metadata", "name", task->name, "namespace",
                             task->namespace, "deleteOptions", delete_options(eviction));
    return pod_call(CALL_EVICTION, "POST", task, dry_run ? "/eviction?dryRun=All" : "/eviction",
                    body);
}

struct call call_delete(const struct eviction *eviction)
{
    return pod_call(CALL_PLAIN, "DELETE", eviction->task, "", delete_options(eviction));
}

/* A strategic patch merges conditions by type. Takes over `status`; `version` may be NULL. */
static struct call pod_status_call(const struct task *task, atom version, json_t *status)
{
    json_t *patch = json_pack("{s:{s:s, s:s*}, s:o}", "metadata", "uid", task->uid,
                              "resourceVersion", version, "status", status);
    struct call call = pod_call(CALL_PLAIN, "PATCH", task, "/status", patch);
    call.content_type = "application/strategic-merge-patch+json";
    return call;
}

static struct call pod_condition_call(const struct task *task, const char *type, const char *reason,
                                      const char *message, millis now)
{
    json_t *condition = condition_to_json(type, "True", reason, message);
    json_object_set_new(condition, "lastTransitionTime", time_to_json(now));
    return pod_status_call(task, NULL, json_pack("{s:[o]}", "conditions", condition));
}

struct call call_mark(const struct eviction *eviction, millis now)
{
    const char *reason =
        eviction->cause == CAUSE_RELEASE ? RELEASED_REASON : "PreemptionByScheduler";
    return pod_condition_call(eviction->task, "DisruptionTarget", reason, eviction->why, now);
}

struct call call_report_grant(const struct task *task, millis now)
{
    g_autofree char *terms = grant_format(task->life->grant);
    return pod_condition_call(task, GRANT_CONDITION, "Bound", terms, now);
}

struct call call_report_task(const struct task *task, const struct condition *shown, millis now)
{
    json_t *condition = condition_to_json("PodScheduled", "False",
                                          condition_reason_name(shown->reason), shown->message);
    if (!task->reported)
        json_object_set_new(condition, "lastTransitionTime", time_to_json(now));
    return pod_status_call(task, task->version,
                           json_pack("{s:[o], s:s?}", "conditions", condition, "nominatedNodeName",
                                     task->wait->nomination));
}

struct call call_nominate(const struct task *task)
{
    return pod_status_call(task, NULL,
                           json_pack("{s:s?}", "nominatedNodeName", task->wait->nomination));
}

/* Owners. */

#define SUSPENSION_POINTER "/metadata/labels/muster.dev~1suspended"

char *owner_path(unsigned kind, const char *namespace, const char *name, const char *suffix)
{
    const struct owner_api *api =
        kind < OWNER_KIND_COUNT ? &owner_apis[kind] : &operator_kind(kind)->api;
    g_autofree char *root = g_strconcat("/apis/", api->api_version, NULL);
    return resource_path(root, namespace, api->plural, name, suffix);
}

struct call call_find_owner(const struct task *task)
{
    const struct membership *membership = task->membership;
    return (struct call){
        .kind = CALL_SEARCH,
        .method = "GET",
        .path =
            owner_path(membership->owner_kind, task->namespace, membership->controller_name, ""),
        .expected = membership->controller,
    };
}

/* Takes over `value`, which may be NULL. */
static json_t *operation(const char *name, const char *pointer, json_t *value)
{
    return json_pack("{s:s, s:s, s:o*}", "op", name, "path", pointer, "value", value);
}

/* A running Job's version changes all the time, so a test stands in for it. Takes over the
 * operations. */
static struct call job_call(const struct owner *job, const char *suffix, json_t *test,
                            json_t *first, json_t *second)
{
    json_t *is_same_job = operation("test", "/metadata/uid", json_string(job->uid));
    return (struct call){
        .kind = CALL_JSON_PATCH,
        .method = "PATCH",
        .content_type = "application/json-patch+json",
        .path = owner_path(OWNER_JOB, job->namespace, job->name, suffix),
        .body = body_text(json_pack("[o, o, o, o*]", is_same_job, test, first, second)),
    };
}

struct call call_suspend(const struct owner *job)
{
    return job_call(job, "", operation("test", "/spec/suspend", json_false()),
                    operation("replace", "/spec/suspend", json_true()),
                    operation("add", SUSPENSION_POINTER, json_string(job->suspension)));
}

struct call call_reset_start(const struct owner *job)
{
    return job_call(job, "/status",
                    operation("test", SUSPENSION_POINTER, json_string(job->suspension)),
                    operation("test", "/spec/suspend", json_true()),
                    operation("remove", "/status/startTime", NULL));
}

struct call call_resume(const struct owner *job)
{
    return job_call(job, "", operation("test", SUSPENSION_POINTER, json_string(job->suspension)),
                    operation("replace", "/spec/suspend", json_false()),
                    operation("remove", SUSPENSION_POINTER, NULL));
}

/* Claims. */

static json_t *claim_reference(const struct volume_claim *claim)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:s}", "apiVersion", "v1", "kind",
                     "PersistentVolumeClaim", "namespace", claim->namespace, "name", claim->name,
                     "uid", claim->uid);
}

static json_t *annotating(atom version, const char *key, const char *value)
{
    return json_pack("{s:{s:s, s:{s:s}}}", "metadata", "resourceVersion", version, "annotations",
                     key, value);
}

struct call call_bind_claim(const struct assumed_volume *assumed_volume)
{
    const struct volume_claim *claim = assumed_volume->claim;
    const struct volume *volume = assumed_volume->volume;
    struct call call = {.method = "PATCH", .content_type = "application/merge-patch+json"};
    if (!volume) {
        call.path =
            resource_path("/api/v1", claim->namespace, "persistentvolumeclaims", claim->name, "");
        call.body =
            body_text(annotating(claim->version, SELECTED_NODE_ANNOTATION, assumed_volume->node));
        return call;
    }
    json_t *patch = annotating(volume->version, "pv.kubernetes.io/bound-by-controller", "yes");
    json_object_set_new(patch, "spec", json_pack("{s:o}", "claimRef", claim_reference(claim)));
    call.path = resource_path("/api/v1", NULL, "persistentvolumes", volume->name, "");
    call.body = body_text(patch);
    return call;
}

struct call call_write_devices(const struct assumed_devices *assumed, millis now)
{
    const struct device_claim *claim = assumed->claim;
    enum claim_step step = assumed->step;
    struct call call = {.method = step == STEP_CREATE ? "POST" : "DELETE",
                        .body = body_text(claim_step_to_json(assumed, now))};
    if (step != STEP_CREATE && step != STEP_DELETE) {
        call.method = "PATCH";
        call.content_type = "application/strategic-merge-patch+json";
    }
    bool is_status = step == STEP_RESERVE || step == STEP_UNRESERVE || step == STEP_DEALLOCATE;
    if (step == STEP_ANNOUNCE)
        call.path =
            resource_path("/api/v1", claim->namespace, "pods", assumed->task->name, "/status");
    else
        call.path =
            resource_path("/apis/" DEVICE_API, claim->namespace, "resourceclaims",
                          step == STEP_CREATE ? NULL : claim->name, is_status ? "/status" : "");
    return call;
}

/* Groups and queues. */

/* Takes over `status`, which may be NULL. */
char *dialect_path(enum dialect dialect, const char *namespace, const char *plural,
                   const char *name)
{
    g_autofree char *root = g_strconcat("/apis/", dialects[dialect].api_version, NULL);
    return resource_path(root, namespace, plural, name, "");
}

static struct call custom_status_call(enum dialect dialect, atom namespace, const char *plural,
                                      atom name, atom version, json_t *status)
{
    if (!status)
        return (struct call){0};
    return (struct call){
        .method = "PATCH",
        .content_type = "application/merge-patch+json",
        .path = dialect_path(dialect, namespace, plural, name),
        .body = body_text(
            json_pack("{s:{s:s}, s:o}", "metadata", "resourceVersion", version, "status", status)),
    };
}

struct call call_report_group(const struct group *group, const struct group_status *status,
                              millis now)
{
    return custom_status_call(group->dialect, group->namespace,
                              dialect_group_plural(group->dialect), group->name, group->version,
                              group_status_patch(group, status, now));
}

struct call call_report_queue(const struct queue *queue, const struct queue_status *status,
                              millis now)
{
    return custom_status_call(queue->dialect, NULL, "queues", queue->name, queue->version,
                              queue_status_patch(queue, status, now));
}

/* Events. */

struct subject {
    const char *api_version;
    const char *kind;
    atom namespace;
    atom name;
    atom uid;
};

static struct subject subject_of(const struct event *event)
{
    const struct task *task = event->task;
    const struct group *group = event->group;
    const struct queue *queue = event->queue;
    if (task)
        return (struct subject){"v1", "Pod", task->namespace, task->name, task->uid};
    if (event->node)
        return (struct subject){"v1", "Node", NULL, event->node->name, event_subject_uid(event)};
    if (group)
        return (struct subject){dialects[group->dialect].api_version,
                                dialect_group_kind(group->dialect), group->namespace, group->name,
                                group->uid};
    return (struct subject){dialects[queue->dialect].api_version, "Queue", NULL, queue->name,
                            queue->uid};
}

/* The same news gets the same name, so the API server refuses a repeat, even after a restart. */
static char *event_name(const struct event *event, const struct subject *subject)
{
    g_autofree char *news = g_strjoin("\n", subject->uid, event->reason, event->note, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, news, -1);
    size_t length = MIN(strlen(subject->name), MAX_OBJECT_NAME_LENGTH - EVENT_HASH_LENGTH - 1);
    while (length > 0 && !g_ascii_isalnum(subject->name[length - 1]))
        length--;
    return g_strdup_printf("%.*s.%.*s", (int)length, subject->name, EVENT_HASH_LENGTH, hash);
}

struct call call_record_event(const struct event *event, const char *controller,
                              const char *instance)
{
    struct subject subject = subject_of(event);
    g_autofree char *name = event_name(event, &subject);
    json_t *body = json_pack("{s:s, s:s, s:{s:s}}", "apiVersion", "events.k8s.io/v1", "kind",
                             "Event", "metadata", "name", name);
    if (event->evicted_job)
        json_object_set_new(AT(body, "metadata"), "annotations",
                            json_pack("{s:s}", EVICTED_JOB_ANNOTATION, event->evicted_job));
    json_object_set_new(body, "regarding",
                        json_pack("{s:s, s:s, s:s*, s:s, s:s}", "apiVersion", subject.api_version,
                                  "kind", subject.kind, "namespace", subject.namespace, "name",
                                  subject.name, "uid", subject.uid));
    json_object_set_new(body, "type", json_string(event->warning ? "Warning" : "Normal"));
    json_object_set_new(body, "reason", json_string(event->reason));
    json_object_set_new(body, "action", json_string(event->action));
    json_object_set_new(body, "note", text_to_json(event->note));
    json_object_set_new(body, "eventTime", micro_time_to_json(event->at));
    json_object_set_new(body, "reportingController", text_to_json(controller));
    json_object_set_new(body, "reportingInstance", text_to_json(instance));

    const char *namespace = subject.namespace ?: "default";
    return (struct call){
        .kind = CALL_EVENT,
        .method = "POST",
        .path = resource_path("/apis/events.k8s.io/v1", namespace, "events", NULL, ""),
        .body = body_text(body),
    };
}

/* Replies. */

/* Not in kube_reply_message(), which a long name fills before the phrase comes. */
static bool says(const struct kube_reply *reply, const char *phrase)
{
    return strstr(reply->body, phrase) != NULL;
}

static bool has_cause(const struct kube_reply *reply, const char *key, const char *value)
{
    json_auto_t *status = json_loads(reply->body, 0, NULL);
    return find_by(AT(status, "details", "causes"), key, value) != NULL;
}

/* The server gives 409 for any failure of its storage during a bind, even for a write that timed
 * out and may yet land. So only the conflicts that it explains are certain. */
static enum outcome binding_conflict(atom node, const struct kube_reply *reply)
{
    /* Our own earlier try may have landed, or somebody else's Binding. */
    g_autofree char *ours = g_strdup_printf("already assigned to node \\\"%s\\\"", node);
    if (says(reply, "already assigned"))
        return says(reply, ours) ? OUTCOME_DONE : OUTCOME_STALE;
    if (says(reply, "UID in") || says(reply, "is being deleted") || says(reply, "schedulingGates"))
        return OUTCOME_STALE;
    return says(reply, "too large") || says(reply, "larger than max") ? OUTCOME_REFUSED
                                                                      : OUTCOME_UNKNOWN;
}

static enum outcome conflict(const struct call *call, const struct kube_reply *reply)
{
    enum call_kind kind = call->kind;
    if (kind == CALL_BINDING)
        return binding_conflict(call->expected, reply);
    /* An eviction can also lose a race for its budget or for the pod, which is then still there. */
    if (kind == CALL_EVICTION && !says(reply, "UID in"))
        return OUTCOME_UNKNOWN;
    return kind == CALL_EVENT ? OUTCOME_DONE : OUTCOME_STALE;
}

static bool is_namesake(const struct call *call, const struct kube_reply *reply)
{
    json_auto_t *object = json_loads(reply->body, JSON_ALLOW_NUL, NULL);
    const char *uid = text_of(AT(object, "metadata", "uid"));
    return uid && call->expected && !g_str_equal(uid, call->expected);
}

enum outcome call_outcome(const struct call *call, const struct kube_reply *reply)
{
    enum call_kind kind = call->kind;
    /* An admission webhook chooses its own code. KubeVirt's refuses evictions with 429. */
    if (reply->status >= 400 && says(reply, "admission webhook") &&
        says(reply, "denied the request"))
        return OUTCOME_REFUSED;
    switch (reply->status) {
    case 200 ... 299:
        return kind == CALL_SEARCH && is_namesake(call, reply) ? OUTCOME_STALE : OUTCOME_DONE;
    case 404:
        return OUTCOME_STALE;
    case 409:
        return conflict(call, reply);
    case 422:
        /* A test that fails is not explained, unlike a refusal by validation or by a policy. */
        if (kind == CALL_JSON_PATCH)
            return says(reply, " is invalid") || says(reply, " is forbidden") ? OUTCOME_REFUSED
                                                                              : OUTCOME_STALE;
        /* A patch for a namesake reads as an attempt to change its UID. */
        return has_cause(reply, "field", "metadata.uid") ? OUTCOME_STALE : OUTCOME_REFUSED;
    case 429:
        if (kind == CALL_EVICTION && has_cause(reply, "reason", "DisruptionBudget"))
            return OUTCOME_REFUSED;
        return OUTCOME_THROTTLED;
    case 0:
    case 500 ... 599:
        if (kind == CALL_EVICTION && says(reply, "more than one PodDisruptionBudget"))
            return OUTCOME_REFUSED;
        return OUTCOME_UNKNOWN;
    default:
        return OUTCOME_REFUSED;
    }
}
