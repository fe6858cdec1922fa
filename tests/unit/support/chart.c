/* Sums of small integers, and exhaustive search. */
#include "support/chart.h"

#include "allocators/ports/ports.h"

void chart_occupy(struct chart *chart, const struct part *part, int host, int sign)
{
    const struct world_queue *teams = chart->world->teams;
    chart->ports[host] += sign * part->entry->has_port;
    chart->members[part->entry->index].occupied[host] += sign;
    for (enum good good = 0; good < GOOD_COUNT; good++) {
        chart->of_team[part->entry->team][host][good] += sign * part->request[good];
        chart->unevictable[part->entry->team][good] +=
            sign * part->request[good] * part->entry->unevictable;
        chart->on_host[host][good] += sign * part->request[good];
        for (int team = part->entry->team; team != NOT_GIVEN; team = teams[team].parent)
            chart->in_team[team][good] += sign * part->request[good];
    }
}

void chart_seat(struct chart *chart, const struct part *part, int host, int sign)
{
    int entry = part->entry->index;
    chart_occupy(chart, part, host, sign);
    chart->members[entry].seated.pods[part_index(part)] += sign;
    chart->members[entry].placed[host].pods[part_index(part)] += sign;
    chart->members[entry].on_host[host] += sign;
    chart->members[entry].in_zone[chart->world->hosts[host].zone] += sign;
}

void chart_unseat_all(struct chart *chart, const struct world_job *entry)
{
    for (int host = 0; host < chart->world->host_count; host++)
        for (int part = 0; part < 2; part++)
            chart_seat(chart, &entry->parts[part], host,
                       -chart->members[entry->index].placed[host].pods[part]);
}

static int sum_of(const struct world_job *job, struct crew crew, enum good good)
{
    return crew.pods[0] * job->parts[0].request[good] + crew.pods[1] * job->parts[1].request[good];
}

/* The part of its minResources that its pods have yet to take. */
static int unclaimed_cpus(const struct chart *chart, const struct world_job *job)
{
    int taken = sum_of(job, chart->members[job->index].seated, GOOD_CPU);
    return job->has_claim ? MAX(WORLD_CLAIM - taken, 0) : 0;
}

static int asked_by(const struct chart *chart, const struct world_job *job, struct crew crew,
                    enum good good)
{
    return MAX(sum_of(job, crew, good), good == GOOD_CPU ? unclaimed_cpus(chart, job) : 0);
}

static int claim_of(const struct chart *chart, const struct world_job *job)
{
    return chart->members[job->index].claims ? unclaimed_cpus(chart, job) : 0;
}

int chart_claimed(const struct chart *chart, int queue)
{
    int claimed = 0;
    FOR_EACH_JOB (job, chart->world)
        claimed += queue == NOT_GIVEN || queue == job->team ? claim_of(chart, job) : 0;
    return claimed;
}

/* A reservation yields at once to a higher priority in its own queue. */
static bool must_heed(const struct chart *chart, const struct world_job *job,
                      const struct world_job *holder)
{
    const int *pods = chart->members[holder->index].reserved.pods;
    return pods[0] + pods[1] > 0 && job != holder &&
           (job->team != holder->team || job->priority <= holder->priority);
}

/* The most that the holder's minimum asks for, leaving out some of its pods. */
static int reserved_by(const struct chart *chart, const struct world_job *holder,
                       int pods_elsewhere, enum good good)
{
    int pods = MAX(holder->minimum - chart_member_count(chart, holder), 1) - pods_elsewhere;
    int largest = MAX(holder->parts[0].request[good], holder->parts[1].request[good]);
    return MIN(MAX(pods, 1) * largest,
               sum_of(holder, chart->members[holder->index].reserved, good));
}

int chart_reserved(const struct chart *chart, const struct world_job *job, int queue,
                   enum good good)
{
    int reserved = 0;
    FOR_EACH_JOB (holder, chart->world)
        if (must_heed(chart, job, holder) &&
            world_queue_is_below(chart->world, holder->team, queue))
            reserved += MAX(reserved_by(chart, holder, 0, good),
                            good == GOOD_CPU ? unclaimed_cpus(chart, holder) : 0);
    return reserved;
}

bool chart_is_reserved(const struct chart *chart, int node)
{
    FOR_EACH_JOB (holder, chart->world)
        if (chart->members[holder->index].reserved_nodes >> node & 1)
            return true;
    return false;
}

/* Whether the holder's rules, and not only its requests, keep the job off its nodes. */
static bool could_spoil(const struct world_job *job, const struct world_job *holder,
                        const struct world_node *node)
{
    return node->has_numa || holder->joins != NOT_GIVEN || holder->max_skew || holder->has_port ||
           holder->shuns != NOT_GIVEN || job->shuns == holder->index ||
           (holder->has_disk && job->has_disk);
}

/* For a pod that has just been seated. The holder has at least one pod on each of its nodes. */
static bool takes_reserved_room(const struct chart *chart, const struct part *part, int node)
{
    const struct world_node *offer = &chart->world->hosts[node];
    FOR_EACH_JOB (holder, chart->world) {
        uint32_t nodes = chart->members[holder->index].reserved_nodes;
        if (!(nodes >> node & 1) || !must_heed(chart, part->entry, holder))
            continue;
        if (could_spoil(part->entry, holder, offer))
            return true;
        for (enum good good = 0; good < GOOD_COUNT; good++)
            if (part->request[good] > 0 &&
                offer->offers[good] - offer->foreign[good] - chart->on_host[node][good] <
                    reserved_by(chart, holder, __builtin_popcount(nodes) - 1, good))
                return true;
    }
    return false;
}

/* On the hosts that the job may use, or for NULL on all. */
static int idle_cpus(const struct chart *chart, const struct world_job *entry)
{
    int idle = 0;
    for (int host = 0; host < chart->world->host_count; host++) {
        const struct world_node *node = &chart->world->hosts[host];
        int left =
            node->offers[GOOD_CPU] - node->foreign[GOOD_CPU] - chart->on_host[host][GOOD_CPU];
        if (!chart_is_reserved(chart, host) && (!entry || entry_may_use(entry, node, false)))
            idle += MAX(left, 0);
    }
    return idle;
}

void chart_claim(struct chart *chart, const struct world_job *entry)
{
    chart->members[entry->index].claims = true;
}

/* For a pod that has just been seated. */
static bool takes_claimed_room(const struct chart *chart, const struct part *part, int host)
{
    const struct world *world = chart->world;
    for (const struct world_job *other = world->entries;
         other < world->entries + world->entry_count; other++)
        if (claim_of(chart, other) > 0 && part->request[GOOD_CPU] > 0 &&
            entry_may_use(other, &world->hosts[host], false) &&
            idle_cpus(chart, other) < chart_claimed(chart, NOT_GIVEN))
            return true;
    return false;
}

bool chart_limits_allow(const struct chart *chart, const struct world_job *entry, struct crew crew)
{
    const struct world *world = chart->world;
    for (int team = entry->team; team != NOT_GIVEN; team = world->teams[team].parent)
        for (enum good good = 0; good < GOOD_COUNT; good++) {
            int limit = world->teams[team].capability[good];
            if (limit == NOT_GIVEN)
                continue;
            int taken = chart->in_team[team][good] + chart_reserved(chart, entry, team, good);
            FOR_EACH_JOB (other, world)
                if (good == GOOD_CPU && other != entry &&
                    world_queue_is_below(world, other->team, team))
                    taken += claim_of(chart, other);
            if (asked_by(chart, entry, crew, good) > MAX(limit - taken, 0))
                return false;
        }
    int claimed = chart_claimed(chart, NOT_GIVEN) - claim_of(chart, entry);
    if (claimed + unclaimed_cpus(chart, entry) == 0)
        return true;
    int idle = idle_cpus(chart, entry->has_claim ? entry : NULL);
    return asked_by(chart, entry, crew, GOOD_CPU) <= MAX(idle - claimed, 0);
}

int chart_member_count(const struct chart *chart, const struct world_job *entry)
{
    const int *seated = chart->members[entry->index].seated.pods;
    const int *succeeded = chart->members[entry->index].succeeded.pods;
    return seated[0] + seated[1] + succeeded[0] + succeeded[1];
}

/* The job's pods on the node, or in its zone. */
static int count_near(const struct chart *chart, int job, int node, bool in_zone)
{
    const struct world_node *nodes = chart->world->hosts;
    int count = 0;
    for (int other = 0; other < chart->world->host_count; other++)
        if (other == node || (in_zone && nodes[other].zone == nodes[node].zone))
            count += chart->members[job].occupied[other];
    return count;
}

static const char *crowding(const struct chart *chart, const struct world_job *entry, int host)
{
    FOR_EACH_JOB (other, chart->world) {
        if ((other->shuns == entry->index &&
             count_near(chart, other->index, host, other->shuns_zone) > 0) ||
            (entry->shuns == other->index &&
             count_near(chart, other->index, host, entry->shuns_zone) > 0))
            return "broken anti-affinity";
        if (chart->world->hosts[host].has_one_attachment && other != entry &&
            chart->members[other->index].occupied[host] > 0 && job_needs_attachment(other) &&
            job_needs_attachment(entry))
            return "too many attachments";
    }
    return NULL;
}

bool chart_has_affinity(const struct chart *chart, const struct world_job *job, int node)
{
    if (job->joins == NOT_GIVEN || count_near(chart, job->joins, node, job->joins_zone) > 0)
        return true;
    /* The first pod of a job that attracts itself may go anywhere. */
    bool is_first = job->joins == job->index;
    for (int other = 0; other < chart->world->host_count; other++)
        is_first &= chart->members[job->index].occupied[other] == 0;
    return is_first;
}

bool chart_is_spread(const struct chart *chart, const struct world_job *job, const int *added,
                     int more)
{
    if (!job->max_skew)
        return true;
    /* A zone counts if the job's selector allows one of its nodes, whatever the taints and volumes.
     */
    const int *counts = chart->members[job->index].in_zone;
    int lowest = INT_MAX;
    for (const struct world_node *node = chart->world->hosts;
         node < chart->world->hosts + chart->world->host_count; node++)
        if (entry_may_use(job, &(struct world_node){.zone = node->zone, .model = node->model},
                          false))
            lowest = MIN(lowest, counts[node->zone]);
    for (int zone = 0; zone < WORLD_ZONES; zone++)
        if (added[zone] > 0 && counts[zone] - more - job->max_skew > lowest)
            return false;
    return true;
}

bool chart_is_surely_aligned(const struct chart *chart, const struct part *part, int node)
{
    const struct world_node *offer = &chart->world->hosts[node];
    for (enum good good = 0; offer->has_numa && good < GOOD_COUNT; good++)
        if (pinned_amount(part, good) > 0 &&
            chart->on_host[node][good] + pinned_amount(part, good) > numa_zone_size(offer, 0, good))
            return false;
    return true;
}

static const char *shortage(const struct chart *chart, const struct part *part, int host)
{
    const struct world_node *node = &chart->world->hosts[host];
    const struct world_queue *teams = chart->world->teams;
    for (enum good good = 0; good < GOOD_COUNT; good++) {
        int more = part->request[good];
        if (more == 0)
            continue;
        if (node->foreign[good] + chart->on_host[host][good] + more > node->offers[good])
            return "overfilled node";
        for (int team = part->entry->team; team != NOT_GIVEN; team = teams[team].parent)
            if (teams[team].capability[good] != NOT_GIVEN &&
                chart->in_team[team][good] + more > teams[team].capability[good])
                return "queue over its capability";
    }
    return part->entry->has_port && chart->ports[host] > 0 ? "host port used twice" : NULL;
}

const char *chart_objection(const struct chart *chart, const struct part *part, int host)
{
    const struct world_node *node = &chart->world->hosts[host];
    const struct world_job *entry = part->entry;
    if (!entry_may_use(entry, node, true))
        return entry_may_use(entry, node, false) ? "volume out of reach" : "forbidden node";
    if (entry->per_node && chart->members[entry->index].on_host[host] >= entry->per_node)
        return "more than maxPerNode";
    for (int zone = 0; entry->in_one_zone && zone < WORLD_ZONES; zone++)
        if (zone != node->zone && chart->members[entry->index].in_zone[zone] > 0)
            return "gang in two zones";
    return shortage(chart, part, host) ?: crowding(chart, entry, host);
}

static bool is_whole_with(const struct chart *chart, const struct world_job *entry,
                          struct crew more)
{
    for (int part = 0; part < 2; part++)
        more.pods[part] += chart->members[entry->index].seated.pods[part] +
                           chart->members[entry->index].succeeded.pods[part];
    return more.pods[0] >= entry->leaders && more.pods[0] + more.pods[1] >= entry->minimum;
}

bool chart_is_whole(const struct chart *chart, const struct world_job *entry)
{
    return is_whole_with(chart, entry, (struct crew){0});
}

bool chart_is_whole_or_absent(const struct chart *chart, const struct world_job *entry)
{
    const int *seated = chart->members[entry->index].seated.pods;
    return seated[0] + seated[1] == 0 || chart_is_whole(chart, entry);
}

/* The first NUMA zone that is known to have room for the pod, or NOT_GIVEN. Unequal pods must fit
 * in every order of arrival, so for those it is never known. */
static int free_numa_zone(const struct chart *chart, const struct part *part, int node)
{
    const struct part *parts = part->entry->parts;
    if (parts[1].count > 0 &&
        memcmp(parts[0].request, parts[1].request, sizeof parts->request) != 0)
        return NOT_GIVEN;
    for (int zone = 0; zone < WORLD_NUMA_ZONES; zone++) {
        bool fits = true;
        for (enum good good = 0; good < GOOD_COUNT; good++)
            fits &= pinned_amount(part, good) <= chart->numa_free[node][zone][good];
        if (fits)
            return zone;
    }
    return NOT_GIVEN;
}

/* The first pod's zone decides where the volume is. */
static bool would_get_volume(const struct chart *chart, const struct world_job *job, int zone)
{
    const int *seated = chart->members[job->index].seated.pods;
    return !job->awaits_volume ||
           (chart->members[job->index].volume_zones[zone] &&
            chart->members[job->index].in_zone[zone] == seated[0] + seated[1]);
}

static bool may_seat(const struct chart *chart, const struct part *part, int node)
{
    return !chart_objection(chart, part, node) && chart_has_affinity(chart, part->entry, node) &&
           would_get_volume(chart, part->entry, chart->world->hosts[node].zone) &&
           (chart_is_surely_aligned(chart, part, node) ||
            free_numa_zone(chart, part, node) != NOT_GIVEN);
}

static void seat_on_trial(struct chart *chart, const struct part *part, int node, int numa_zone,
                          int sign)
{
    chart_seat(chart, part, node, sign);
    for (enum good good = 0; good < GOOD_COUNT; good++)
        chart->numa_free[node][numa_zone][good] -= sign * pinned_amount(part, good);
}

/* Equal pods take their hosts in rising order, so that no arrangement is tried twice. */
static bool can_seat_from(struct chart *chart, const struct world_job *entry, struct crew crew,
                          int first_host, int *added)
{
    if (!chart_is_spread(chart, entry, added, crew.pods[0] + crew.pods[1]))
        return false;
    int index = crew.pods[0] > 0 ? 0 : 1;
    const struct part *part = &entry->parts[index];
    if (crew.pods[index]-- == 0)
        return true;
    bool is_seated = false;
    for (int host = first_host; host < chart->world->host_count && !is_seated; host++) {
        if (!may_seat(chart, part, host))
            continue;
        int numa_zone = free_numa_zone(chart, part, host) == 1;
        seat_on_trial(chart, part, host, numa_zone, 1);
        added[chart->world->hosts[host].zone]++;
        is_seated = !takes_claimed_room(chart, part, host) &&
                    !takes_reserved_room(chart, part, host) &&
                    can_seat_from(chart, entry, crew, crew.pods[index] > 0 ? host : 0, added);
        added[chart->world->hosts[host].zone]--;
        seat_on_trial(chart, part, host, numa_zone, -1);
    }
    return is_seated;
}

bool chart_can_seat(struct chart *chart, const struct world_job *entry, struct crew crew)
{
    return chart_limits_allow(chart, entry, crew) &&
           can_seat_from(chart, entry, crew, 0, (int[WORLD_ZONES]){0});
}

bool chart_can_grow(struct chart *chart, const struct world_job *entry, struct crew waiting)
{
    for (int first = 0; first <= waiting.pods[0]; first++)
        for (int second = first == 0; second <= waiting.pods[1]; second++) {
            struct crew crew = {{first, second}};
            if (is_whole_with(chart, entry, crew) && chart_can_seat(chart, entry, crew))
                return true;
        }
    return false;
}
