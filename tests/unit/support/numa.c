/* Gives each pod the first zone with room, and reports what is left. */
#include "support/numa.h"

#include "allocators/numa/topology_manager.h"
#include "support/notation.h"
#include "support/server.h"

static void report(struct cluster *cluster, atom node, const struct numa_zone *zones, size_t count)
{
    SHARED_AUTO const struct numa_zone *list = INTERN_LIST(zones, count);
    SHARED_AUTO const struct numa_report *made =
        numa_report_new(list, false, server_new_version(cluster));
    cluster_apply(cluster,
                  &(struct change){.kind = KIND_NUMA_REPORT, .name = node, .numa_report = made});
}

void cluster_add_numa_zones(struct cluster *cluster, const char *node, const char *first,
                            const char *second)
{
    const struct amount *amounts[] = {resources_from(&cluster->arena, first),
                                      resources_from(&cluster->arena, second)};
    const struct numa_zone zones[] = {{.allocatable = amounts[0], .available = amounts[0]},
                                      {.allocatable = amounts[1], .available = amounts[1]}};
    report(cluster, atom_from(&cluster->arena, node), zones, G_N_ELEMENTS(zones));
}

const struct numa_request *cluster_pins(struct cluster *cluster, const char *amounts)
{
    const struct amount *pinned = resources_from(&cluster->arena, amounts);
    const struct numa_request numa_request = {.peak = pinned, .lasting = pinned};
    return pinned ? KEEP(&cluster->arena, INTERN_LIST(&numa_request, 1)) : NULL;
}

/* A pod that fits nowhere overfills the first zone, where a checker can see it. */
static int choose_zone(const struct numa_report *report, const struct amount *pinned)
{
    FOR_EACH (zone, report->zones) {
        bool fits = true;
        FOR_EACH (amount, pinned)
            fits &= amount->value <= resources_get(zone->available, amount->name);
        if (fits)
            return (int)(zone - report->zones);
    }
    return 0;
}

void numa_follow_pod(struct cluster *cluster, struct pod *pod)
{
    const struct task *task = pod->task;
    bool holds = !pod->gone && task_holds_room(task);
    if (!cluster->exports_numa || !task->shape->numa_requests || holds == pod->is_pinned)
        return;
    const struct change *known = cluster_find(cluster, KIND_NUMA_REPORT, task->node);
    if (!known)
        return;
    const struct amount *pinned = task->shape->numa_requests->lasting;
    pod->is_pinned = holds;
    if (holds)
        pod->numa_zone = choose_zone(known->numa_report, pinned);
    struct numa_zone zones[] = {known->numa_report->zones[0], known->numa_report->zones[1]};
    const struct amount *available = REF(zones[pod->numa_zone].available);
    resources_add(&available, pinned, holds ? -1 : 1);
    zones[pod->numa_zone].available = KEEP(&cluster->arena, available);
    report(cluster, task->node, zones, G_N_ELEMENTS(zones));
}
