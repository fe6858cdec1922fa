/* Every string of the model came from the API server's JSON, so it is valid UTF-8. */
#include "output/insight.h"

#include "codec/json.h"
#include "explain/tenure.h"

json_t *amount_to_json(const char *resource, total value)
{
    int64_t units = (int64_t)MIN(value, INT64_MAX);
    if (resource_unit(resource) == 1)
        return json_integer(units);
    return units % 1000 == 0 ? json_integer(units / 1000) : json_real((double)units / 1000);
}

json_t *amounts_to_json(const struct amount *resources)
{
    json_t *map = json_object();
    FOR_EACH (amount, resources)
        if (!g_str_equal(amount->name, RESOURCE_PODS))
            json_object_set_new(map, amount->name, amount_to_json(amount->name, amount->value));
    return map;
}

json_t *names_to_json(const atom *names)
{
    json_t *array = json_array();
    FOR_EACH (name, names)
        json_array_append_new(array, json_string(*name));
    return array;
}

static json_t *count_unless_zero(uint32_t count)
{
    return count ? json_integer(count) : NULL;
}

json_t *job_name_to_json(const struct job *job)
{
    return json_pack("{s:s, s:s, s:s}", "namespace", job->namespace, "name", job->name, "queue",
                     job->queue);
}

/* Takes over `more`, and returns `object`. */
static json_t *extended(json_t *object, json_t *more)
{
    json_object_update_new(object, more);
    return object;
}

json_t *job_summary_to_json(const struct job_summary *summary)
{
    const struct job *job = summary->job;
    const struct condition *condition = summary->condition;
    json_t *object = job_name_to_json(job);
    extended(object,
             json_pack("{s:s, s:o*, s:o*, s:s*, s:s*}", "state", outlook_name(summary->outlook),
                       "place", count_unless_zero(summary->place), "placeInQueue",
                       count_unless_zero(summary->place_in_queue), "reason",
                       job_summary_reason(summary), "message",
                       condition ? condition->message : NULL));
    if (job->is_held)
        json_object_set_new(object, "held", json_true());
    if (summary->estimate)
        json_object_set_new(object, "estimatedStartTime", time_to_json(summary->estimate));
    if (job_run_start(job))
        json_object_set_new(object, "startTime", time_to_json(job_run_start(job)));
    if (job_run_end(job) != NEVER)
        json_object_set_new(object, "declaredEndTime", time_to_json(job_run_end(job)));
    if (job_deadline(job) != NEVER)
        json_object_set_new(object, "stopTime", time_to_json(job_deadline(job)));
    json_object_set_new(object, "user", json_string(job->user ?: job->namespace));
    if (job->history->owner_kind)
        json_object_set_new(object, "ownerKind", json_string(job->history->owner_kind));
    if (summary->reserved_nodes)
        json_object_set_new(object, "reservedNodes", names_to_json(summary->reserved_nodes));
    extended(object, json_pack("{s:s*, s:o, s:i, s:i}", "jobSet", job->spec->job_set, "created",
                               time_to_json(job->created), "priority", job->priority,
                               "queuePriority", job->spec->queue_priority));
    return extended(object, json_pack("{s:i, s:i, s:i, s:o, s:o}", "minMember", (int)job->minimum,
                                      "boundPods", (int)job_bound_count(job), "waitingPods",
                                      (int)job_unbound_count(job), "allocated",
                                      amounts_to_json(job->usage->allocated), "requested",
                                      amounts_to_json(job->requested)));
}

json_t *with_nodes(json_t *object, const struct job *job)
{
    ARENA_AUTO struct arena arena = {0};
    const atom *nodes = job_run_nodes(job, &arena);
    if (nodes)
        json_object_set_new(object, "nodes", names_to_json(nodes));
    return object;
}

static json_t *holders_to_json(const struct explanation *explanation)
{
    json_t *holders = json_array();
    FOR_EACH_IN_VECTOR (holder, explanation->holders)
        json_array_append_new(
            holders,
            json_pack("{s:o*, s:o, s:b}", "job", holder->job ? job_name_to_json(holder->job) : NULL,
                      "amount", amount_to_json(explanation->resource, holder->amount), "waiting",
                      holder->is_waiting));
    return holders;
}

static json_t *closures_to_json(const struct closures *closures)
{
    if (!closures->nodes)
        return NULL;
    return json_pack("{s:o, s:o, s:o}", "nodes", names_to_json(closures->nodes), "start",
                     time_to_json(closures->first_start), "end", time_to_json(closures->last_end));
}

json_t *explanation_to_json(const struct explanation *explanation)
{
    const struct job *unknown_end = explanation->unknown_end;
    json_t *remedies = json_array();
    FOR_EACH_IN_VECTOR (remedy, explanation->remedies)
        json_array_append_new(remedies,
                              json_pack("{s:s, s:s, s:i}", "kind", remedy->kind, "change",
                                        remedy->text, "evictions", (int)remedy->evictions));
    return extended(job_summary_to_json(&explanation->summary),
                    json_pack("{s:i, s:i, s:s*, s:s*, s:o, s:o, s:o*, s:o*}", "lineLength",
                              (int)explanation->line_length, "queueLength",
                              (int)explanation->queue_length, "constraint", explanation->constraint,
                              "resource", explanation->resource, "holders",
                              holders_to_json(explanation), "remedies", remedies, "maintenance",
                              closures_to_json(&explanation->closures), "unknownEnd",
                              unknown_end ? job_name_to_json(unknown_end) : NULL));
}

static json_t *share_to_json(const struct share_entry *share)
{
    return json_pack("{s:i, s:o, s:o, s:o, s:o}", "weight", (int)share->weight, "allocated",
                     amounts_to_json(share->allocated), "deserved",
                     amounts_to_json(share->deserved), "guarantee",
                     amounts_to_json(share->guarantee), "capability",
                     amounts_to_json(share->capability));
}

json_t *queue_entry_to_json(const struct queue_entry *queue)
{
    const struct queue_status *status = queue->status;
    json_t *pools = json_object();
    FOR_EACH_IN_VECTOR (share, queue->pools)
        json_object_set_new(pools, share->pool, share_to_json(share));
    json_t *object =
        json_pack("{s:s, s:s*, s:i, s:i, s:i, s:s*, s:o*}", "name", queue->name, "parent",
                  queue->depth > 0 ? queue->spec->parent : NULL, "depth", (int)queue->depth,
                  "pending", (int)status->pending, "running", (int)status->running, "problem",
                  status->problem, "hold", queue->spec->hold ? json_true() : NULL);
    extended(object, share_to_json(&queue->whole));
    return extended(object, json_pack("{s:o}", "pools", pools));
}

json_t *idleness_to_json(const struct idleness *queue)
{
    atom resource = queue->resource;
    json_t *idle = json_object();
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        json_object_set_new(idle, idle_cause_name(cause),
                            amount_to_json(resource, queue->idle[cause]));
    return json_pack("{s:s, s:o, s:o, s:o}", "resource", resource, "capacity",
                     amount_to_json(resource, queue->capacity), "used",
                     amount_to_json(resource, queue->used), "idle", idle);
}

static json_t *start_to_json(const struct start *start)
{
    json_t *pods = json_object();
    FOR_EACH_IN_VECTOR (placement, start->placements)
        json_object_set_new(pods, placement->task->name, json_string(placement->node->name));
    return json_pack("{s:o, s:b, s:o}", "job", job_name_to_json(start->job), "afterOthersLeave",
                     start->after_others_leave, "pods", pods);
}

static json_t *loss_to_json(const struct loss *loss)
{
    json_t *pods = json_object();
    FOR_EACH_IN_VECTOR (task, loss->tasks)
        json_object_set_new(pods, (*task)->name, json_string((*task)->node));
    return json_pack("{s:o, s:s, s:o, s:o}", "job", job_name_to_json(loss->job), "cause",
                     cause_name(loss->cause), "for", job_name_to_json(loss->preemptor), "pods",
                     pods);
}

json_t *consequences_to_json(const struct consequences *consequences)
{
    json_t *starts = json_array();
    json_t *evictions = json_array();
    FOR_EACH_IN_VECTOR (start, consequences->starts)
        json_array_append_new(starts, start_to_json(start));
    FOR_EACH_IN_VECTOR (loss, consequences->losses)
        json_array_append_new(evictions, loss_to_json(loss));
    return json_pack("{s:o, s:o}", "starts", starts, "evictions", evictions);
}
