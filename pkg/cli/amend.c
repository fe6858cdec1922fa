/* `kubectl muster cancel` and `reprioritize`. Each edits what a user could edit by hand: the
 * PodGroup, or the pods' annotations where there is none. The scheduler does the rest. */
#include "apis/call.h"
#include "apis/dialect.h"
#include "apis/insight.h"
#include "cli/commands.h"
#include "cli/replica.h"
#include "cli/terminal.h"

struct amendment {
    const char *outcome;
    enum setting setting;
    json_t *value;
    bool marks_job_set;
};

/* The UID keeps the patch from a namesake. Returns a new reference. */
static json_t *patch_for(const struct amendment *amendment, const struct setting_key *fields,
                         atom uid)
{
    json_t *patch = json_pack("{s:{s:s}}", "metadata", "uid", uid);
    patch_setting(patch, fields, amendment->setting, json_incref(amendment->value));
    if (amendment->marks_job_set)
        patch_setting(patch, fields, SETTING_CANCELLED_BY, json_string("job-set"));
    return patch;
}

static bool amend_group(const struct connection *connection, const struct group *group,
                        const struct amendment *amendment, GError **error)
{
    const struct dialect_table *dialect = &dialects[group->dialect];
    g_autofree char *path =
        dialect_path(group->dialect, group->namespace, "podgroups", group->name);
    json_auto_t *patch = patch_for(amendment, dialect->group_keys, group->uid);
    return connection_patch(connection, path, patch, error);
}

/* Any of the pods may come to speak for the job. Those that run go last, since a cancellation
 * deletes them at once; one that is gone needs no patch. */
static bool amend_pods(const struct connection *connection, const struct job *job,
                       const struct amendment *amendment, GError **error)
{
    for (enum task_state state = TASK_PENDING; state <= TASK_ACTIVE; state++)
        FOR_EACH_IN_SET (task, job->tasks[state]) {
            g_autofree char *path =
                resource_path("/api/v1", task->namespace, "pods", task->name, "");
            json_auto_t *patch = patch_for(amendment, NULL, task->uid);
            if (!connection_patch(connection, path, patch, error) &&
                !g_error_matches(*error, CLI_ERROR, STATUS_NOT_FOUND))
                return false;
            g_clear_error(error);
        }
    return true;
}

static bool amend_job(const struct replica *replica, const struct job *job,
                      const struct amendment *amendment, GError **error)
{
    if (job->group)
        return amend_group(&replica->connection, job->group, amendment, error);
    if (!amend_pods(&replica->connection, job, amendment, error))
        return false;
    if (job_spokesman(job)->membership->controller)
        remark("note: job \"%s\" has no PodGroup, so this holds only for its present pods, and not "
               "for those that their controller makes later",
               job->name);
    return true;
}

static bool check_amendable(const struct replica *replica, const struct job *job, GError **error)
{
    if (job_lacks_group(job) && replica->missing_jobs) {
        g_propagate_error(error, g_error_copy(replica->missing_jobs));
        return false;
    }
    return !job_lacks_group(job) ||
           FAIL_WITH(error, STATUS_NOT_FOUND,
                     "the pods of job \"%s\" name a PodGroup that does not "
                     "exist",
                     job->name);
}

static bool check_job_set(const struct replica *replica, const char *name, struct prospects set,
                          GError **error)
{
    if (replica->missing_jobs && set.count == 0) {
        g_propagate_error(error, g_error_copy(replica->missing_jobs));
        return false;
    }
    FOR_EACH_IN_VECTOR (member, set)
        if (member->job->queue != set.items[0].job->queue)
            return FAIL_WITH(error, STATUS_USAGE,
                             "queues \"%s\" and \"%s\" each have a job set \"%s\"; choose one with "
                             "--queue",
                             set.items[0].job->queue, member->job->queue, name);
    return set.count > 0 || FAIL_WITH(error, STATUS_NOT_FOUND, "no job is in job set \"%s\"", name);
}

/* All are found and checked first, so that a slip in one name writes nothing. */
static bool find_targets(struct replica *replica, const struct invocation *invocation,
                         struct prospects *targets, GError **error)
{
    struct prospects chosen = replica_choose(replica, invocation);
    if (invocation->job_set && !check_job_set(replica, invocation->job_set, chosen, error))
        return false;
    if (invocation->job_set)
        *targets = chosen;
    for (char **name = invocation->jobs; *name; name++) {
        const struct prospect *found = replica_find(replica, chosen, *name, error);
        if (!found)
            return false;
        PUSH(&replica->arena, *targets, *found);
    }
    FOR_EACH_IN_VECTOR (target, *targets)
        if (!check_amendable(replica, target->job, error))
            return false;
    return true;
}

static bool amend_all(const struct replica *replica, const struct invocation *invocation,
                      struct prospects targets, const struct amendment *amendment, GError **error)
{
    json_auto_t *items = json_array();
    struct table *table = table_new();
    FOR_EACH_IN_VECTOR (target, targets) {
        const struct job *job = target->job;
        if (!amend_job(replica, job, amendment, error))
            break;
        json_array_append_new(items, job_name_to_json(job));
        if (invocation_wants(invocation, "json"))
            continue;
        if (job_is_finished(job))
            table_cell(table, STYLE_FAINT, "job %s/%s had ended already", job->namespace,
                       job->name);
        else
            table_cell(table, STYLE_PLAIN, "job %s/%s %s", job->namespace, job->name,
                       amendment->outcome);
        table_end_row(table);
    }
    table_print(table, stdout);
    if (invocation_wants(invocation, "json"))
        print_json(json_pack("{s:O}", "items", items));
    return !*error;
}

static bool amend(struct invocation *invocation, const struct amendment *amendment, GError **error)
{
    if (!invocation->job_set == !invocation->jobs[0])
        return FAIL_WITH(error, STATUS_USAGE, "name either jobs or a --job-set");
    if (invocation->all_namespaces && !invocation->job_set)
        return FAIL_WITH(error, STATUS_USAGE, "a job cannot be found by name in all namespaces");
    REPLICA_AUTO struct replica replica = {0};
    struct prospects targets = {0};
    if (!replica_read(&replica, invocation, REACH_JOBS, error) ||
        !find_targets(&replica, invocation, &targets, error))
        return false;
    if (invocation->job_set && replica.missing_jobs)
        remark("warning: the job set may have more jobs: %s", replica.missing_jobs->message);
    return amend_all(&replica, invocation, targets, amendment, error);
}

bool run_cancel(struct invocation *invocation, GError **error)
{
    const struct amendment amendment = {"cancelled", SETTING_CANCEL, json_true(),
                                        invocation->job_set != NULL};
    return amend(invocation, &amendment, error);
}

bool run_reprioritize(struct invocation *invocation, GError **error)
{
    int64_t priority = 0;
    if (!g_ascii_string_to_signed(invocation->to ?: "", 10, INT32_MIN, INT32_MAX, &priority, NULL))
        return FAIL_WITH(error, STATUS_USAGE, "--to needs a whole number of 32 bits, such as -1");
    json_auto_t *value = json_integer(priority);
    const struct amendment amendment = {"reprioritized", SETTING_QUEUE_PRIORITY, value, false};
    return amend(invocation, &amendment, error);
}
