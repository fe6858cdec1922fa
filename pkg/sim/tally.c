/* Adds events up as they happen. */
#include "sim/tally.h"

#include "sink/sink.h"

void tally_init(struct tally *tally, const struct scenario *scenario)
{
    *tally = (struct tally){.scenario = scenario,
                            .outcomes = g_array_new(false, false, sizeof(struct job_outcome)),
                            .estimate_errors = g_array_new(false, false, sizeof(millis))};
    struct arena *arena = &tally->arena;
    tally->gpu = KEEP(arena, atom_new(RESOURCE_GPU));
    tally->cpu = KEEP(arena, atom_new(RESOURCE_CPU));
    tally->evicted_pods = ARENA_NEW(arena, uint64_t, scenario->queues.count);
    tally->spans = spans_new(scenario);
    time_series_init(&tally->timeline, scenario->queues.count);

    SHARED_AUTO const struct amount *capacity = NULL;
    SHARED_AUTO const struct amount *asked = NULL;
    FOR_EACH_IN_VECTOR (pool, scenario->pools)
        resources_add(&capacity, pool->capacity, 1);
    FOR_EACH_IN_VECTOR (template, scenario->templates)
        resources_add(&asked, template->pod->shape->request, 1);
    tally->size_resource = resources_find(asked, tally->gpu) ? tally->gpu : tally->cpu;
    FOR_EACH (amount, capacity)
        if (resources_find(asked, amount->name) && !g_str_equal(amount->name, RESOURCE_PODS))
            PUSH(arena, tally->resources,
                 (struct resource_use){.name = amount->name, .capacity = (double)amount->value});
}

void tally_clear(struct tally *tally)
{
    time_series_clear(&tally->timeline);
    g_clear_pointer(&tally->spans, spans_free);
    g_clear_pointer(&tally->outcomes, g_array_unref);
    g_clear_pointer(&tally->estimate_errors, g_array_unref);
    g_clear_pointer(&tally->reason, g_free);
    arena_clear(&tally->arena);
}

static void advance(struct tally *tally, millis now)
{
    FOR_EACH_IN_VECTOR (resource, tally->resources)
        resource->work += resource->used * (double)(now - tally->now);
    tally->now = now;
}

void tally_close(struct tally *tally, millis end)
{
    advance(tally, end);
    time_series_close(&tally->timeline, end);
}

struct job_outcome tally_outcome(const struct tally *tally, const struct job_template *template)
{
    uint32_t count = template->spec.min_member;
    atom resource = tally->size_resource;
    total size =
        resources_get(template->pod->shape->request, resource) * (count - template->lesser_count) +
        resources_get(template->lesser_pod->shape->request, resource) * template->lesser_count;
    size = (size + 999) / 1000; /* both count thousandths */
    return (struct job_outcome){.queue = template->queue,
                                .size = (uint32_t)MIN(size, INT32_MAX),
                                .pod_count = count,
                                .recorded_wait = template->recorded_wait,
                                .has_recorded_wait = template->has_recorded_wait};
}

void tally_submission(struct tally *tally, millis now, uint32_t queue, bool has_run)
{
    advance(tally, now);
    time_series_add(&tally->timeline, now, queue, SERIES_WAITING, 1);
    if (has_run)
        return;
    tally->last_arrival = now;
    FOR_EACH_IN_VECTOR (resource, tally->resources) {
        resource->work_until_last_arrival = resource->work;
        resource->lost_until_last_arrival = resource->lost_work;
    }
}

void tally_job_start(struct tally *tally, millis now, uint32_t queue, millis waited)
{
    time_series_add(&tally->timeline, now, queue, SERIES_WAITING, -1);
    time_series_add(&tally->timeline, now, queue, SERIES_STARTS, 1);
    time_series_add(&tally->timeline, now, queue, SERIES_WAITED, (double)waited);
}

void tally_estimate(struct tally *tally, millis error, millis waited)
{
    millis distance = ABS(error);
    g_array_append_val(tally->estimate_errors, distance);
    tally->late_starts += error > 0;
    tally->timely_starts += error <= waited / 10;
}

void tally_job_end(struct tally *tally, const struct job_outcome *job)
{
    g_array_append_vals(tally->outcomes, job, 1);
}

static void use(struct tally *tally, millis now, uint32_t queue, const struct task *pod, int sign)
{
    advance(tally, now);
    FOR_EACH_IN_VECTOR (resource, tally->resources) {
        double amount = sign * (double)resources_get(pod->shape->request, resource->name);
        resource->used += amount;
        if (resource->name == tally->gpu || resource->name == tally->cpu)
            time_series_add(&tally->timeline, now, queue,
                            resource->name == tally->gpu ? SERIES_GPUS : SERIES_CPU,
                            amount / resource->capacity);
    }
}

void tally_pod_start(struct tally *tally, millis now, uint32_t queue, const struct task *pod)
{
    use(tally, now, queue, pod, 1);
}

void tally_pod_success(struct tally *tally, millis now, uint32_t queue, const struct task *pod)
{
    use(tally, now, queue, pod, -1);
    tally->succeeded_pods++;
}

void tally_pod_eviction(struct tally *tally, millis now, uint32_t queue, const struct task *pod,
                        millis ran)
{
    use(tally, now, queue, pod, -1);
    tally->evicted_pods[queue]++;
    millis ran_before = MAX(tally->last_arrival - (now - ran), 0);
    FOR_EACH_IN_VECTOR (resource, tally->resources) {
        double amount = (double)resources_get(pod->shape->request, resource->name);
        resource->lost_work += amount * (double)ran;
        resource->lost_until_last_arrival += amount * (double)ran_before;
    }
}
