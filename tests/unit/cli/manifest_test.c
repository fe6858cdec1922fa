/* Manifests for what-if, as people write and miswrite them. */
#include "cli/manifest.h"

#include <glib/gstdio.h>

#include "support/test.h"

#define HEAD(kind, version) "apiVersion: " version "\nkind: " kind "\nmetadata: {name: x}\n"
#define OURS(kind) HEAD(kind, "scheduling.muster.dev/v1alpha1")
#define SPEC(resources) "{schedulerName: muster, containers: [{resources: " resources "}]}"
#define POD(resources) HEAD("Pod", "v1") "spec: " SPEC(resources) "\n"
#define JOB(fields) HEAD("Job", "batch/v1") "spec: {" fields ", template: {spec: " SPEC("{}") "}}"

static const struct row {
    const char *name;
    const char *text;
    const char *outcome; /* all of the objects, or a part of the error */
} rows[] = {
    {"a limit stands in for a request", POD("{limits: {cpu: 2, a.io/b: 1}, requests: {cpu: 0.5}}"),
     "lab/x(0 a.io/b=1 cpu=500m pods=1 pinned) "},
    {"limits that equal the requests pin CPUs",
     POD("{limits: {cpu: 2, memory: 1Gi}, requests: {cpu: 2000m}}"),
     "lab/x(0 cpu=2 memory=1Gi pods=1 pinned) "},
    {"higher limits do not", POD("{limits: {cpu: 2, memory: 1Gi}, requests: {cpu: 1}}"),
     "lab/x(0 cpu=1 memory=1Gi pods=1) "},
    {"a byte-order mark, CRLF and stray separators",
     "\xEF\xBB\xBF---\r\napiVersion: v1\r\nkind: Pod\r\nmetadata: {name: 7, namespace: other}\r\n"
     "spec: " SPEC("{}") "\r\n---\r\n",
     "other/7(0 pods=1) "},
    {"a Job runs no more pods than it has completions", JOB("parallelism: 9, completions: 2"),
     "lab/x lab/x-0(0 pods=1) lab/x-1(0 pods=1) "},
    {"a class may follow the pod that names it",
     HEAD("Pod", "v1") "spec: {schedulerName: muster, priorityClassName: x, containers: [{}]}\n"
                       "---\n" HEAD("PriorityClass", "scheduling.k8s.io/v1") "value: 7",
     "x lab/x(7 pods=1) "},
    {"a List in JSON",
     "{\"kind\": \"List\", \"items\": [{\"apiVersion\": \"scheduling.muster.dev/v1alpha1\", "
     "\"kind\": \"Queue\", \"metadata\": {\"name\": \"q\"}}]}",
     "q "},
    {"an empty file", "", "there is no Job"},
    {"only other kinds", HEAD("Service", "v1"), "there is no Job"},
    {"prose", "hello", ":1: expected a mapping"},
    {"no kind", "---\n---\nmetadata: {name: x}", ":3: an object needs an apiVersion"},
    {"a bad quantity", POD("{requests: {memory: 2GB}}"), ":4: memory must be a quantity"},
    {"a misspelt request", POD("{request: {cpu: 1}}"), ":4: unknown key \"request\""},
    {"another scheduler's", HEAD("Pod", "v1") "spec: {containers: [{}]}", "set schedulerName"},
    {"a Job without a template", HEAD("Job", "batch/v1"), "has no containers"},
    {"a class that does not exist",
     HEAD("Pod", "v1") "spec: {schedulerName: muster, priorityClassName: y, containers: [{}]}",
     ":4: there is no PriorityClass \"y\""},
    {"too many pods", JOB("parallelism: 2000000000"), "more than 100000 pods"},
    {"a misspelt field", OURS("PodGroup") "spec: {minMembers: 2}", "unknown: spec.minMembers"},
    {"a bad weight", OURS("Queue") "spec: {weight: heavy}", "spec.weight"},
};

static void describe(GString *text, const struct change *change)
{
    g_string_append_printf(text, "%s%s%s", change->namespace ?: "", change->namespace ? "/" : "",
                           change->name);
    if (change->kind == KIND_POD) {
        g_string_append_printf(text, "(%d ", change->task->priority);
        resources_format(text, change->task->shape->request);
        g_string_append(text, change->task->shape->numa_requests ? " pinned)" : ")");
    }
    g_string_append_c(text, ' ');
}

static void check(void **state)
{
    const struct row *row = *state;
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    assert_true(g_file_set_contents(path, row->text, -1, NULL));
    struct manifests manifests = {
        .cluster = &(struct snapshot){.now = MINUTE, .jobs = &(struct job_view){0}},
        .scheduler_names = (const char *[]){"muster", NULL},
        .namespace = "lab"};
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_read = manifests_read(&manifests, (char *[]){path, NULL}, &error);
    g_unlink(path);
    FOR_EACH_IN_VECTOR (change, manifests.batch.changes)
        describe(text, change);
    batch_clear(&manifests.batch);
    if (is_read)
        assert_string_equal(text->str, row->outcome);
    else
        assert_contains(error->message, row->outcome);
}

int main(void)
{
    return RUN_TABLE(check, rows);
}
