/* Pours each resource down the tree of queues, in floating point. */
#include "support/shares.h"

/* A set of hosts, one bit each. */
typedef uint32_t hosts;

#define EVERYWHERE UINT32_MAX

/* GPUs and slots are divided in whole units, and what is left over may go to anybody. */
static double rounding(enum good good)
{
    return good == GOOD_GPU || good == GOOD_SLOT ? 0.999 : 0.01;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `team_` is a name to declare */
#define FOR_EACH_APART(team_, world, leaf, other)                        \
    for (int team_ = (leaf); !world_queue_is_below(world, other, team_); \
         team_ = (world)->teams[team_].parent)
/* NOLINTEND(bugprone-macro-parentheses) */

static int room_on(const struct world_node *host, enum good good)
{
    return MAX(host->offers[good] - host->foreign[good], 0);
}

static hosts usable_by(const struct world *world, const struct part *part, bool with_volume)
{
    hosts usable = 0;
    for (int host = 0; host < world->host_count; host++) {
        bool fits = entry_may_use(part->entry, &world->hosts[host], with_volume);
        for (enum good good = 0; good < GOOD_COUNT; good++)
            fits &= part->request[good] <= room_on(&world->hosts[host], good);
        usable |= (hosts)fits << host;
    }
    return usable;
}

static int supply_of(const struct world *world, hosts scope, enum good good)
{
    int supply = 0;
    for (int host = 0; host < world->host_count; host++)
        supply += (scope >> host & 1) ? room_on(&world->hosts[host], good) : 0;
    return supply;
}

/* By the team's own jobs. */
static int used_by(const struct chart *chart, int team, hosts scope, enum good good)
{
    int used = 0;
    for (int host = 0; host < chart->world->host_count; host++)
        used += (scope >> host & 1) ? chart->of_team[team][host][good] : 0;
    return used;
}

/* One resource on some hosts. A team's own jobs are its child at the index WORLD_MAX_TEAMS + team.
 */
struct pouring {
    const struct world *world;
    struct claim {
        int parent;
        double weight;
        double floor;
        double ceiling;
    } claims[2 * WORLD_MAX_TEAMS];
};

static double share_at(const struct claim *claim, double level)
{
    return MAX(MIN(level * claim->weight, claim->ceiling), claim->floor);
}

static double share_of(const struct pouring *pouring, int index, double supply)
{
    const struct claim *own = &pouring->claims[index];
    if (own->parent != NOT_GIVEN)
        supply = share_of(pouring, own->parent, supply);
    double low = 0;
    double high = supply + 1;
    double sum = 0;
    for (int step = 0; step <= 40; step++) {
        double level = step < 40 ? (low + high) / 2 : low;
        sum = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(pouring->claims); i++)
            sum +=
                pouring->claims[i].parent == own->parent ? share_at(&pouring->claims[i], level) : 0;
        *(sum <= supply ? &low : &high) = level;
    }
    /* Guarantees beyond the supply are scaled down alike. */
    return share_at(own, low) * (sum > supply ? supply / sum : 1);
}

static int demand_of(const struct world *world, const struct backlog *backlog, int team,
                     hosts scope, enum good good, bool at_most)
{
    int demand = 0;
    int reach = 0;
    for (const struct world_job *entry = world->entries;
         entry < world->entries + world->entry_count; entry++)
        for (int index = 0; entry->team == team && index < 2; index++) {
            const struct part *part = &entry->parts[index];
            hosts usable = scope & usable_by(world, part, !at_most);
            int pods = (at_most ? backlog->possible : backlog->certain)[entry->index].pods[index];
            demand += usable ? pods * part->request[good] : 0;
            demand +=
                usable && pods && at_most && entry->has_claim && good == GOOD_CPU ? WORLD_CLAIM : 0;
            if (usable && pods && part->request[good])
                reach = MIN(reach ?: INT_MAX, supply_of(world, usable, good));
        }
    return at_most ? demand : MIN(demand, reach);
}

/* Of the team's own jobs: the most that it could be, or the least. */
static double deserved(const struct chart *chart, const struct backlog *backlog, int team,
                       hosts scope, enum good good, bool at_most)
{
    const struct world *world = chart->world;
    struct pouring pouring = {.world = world};
    int outside[WORLD_MAX_TEAMS] = {0};
    double slack = 0;
    for (int other = world->team_count - 1; other >= 0; other--) {
        const struct world_queue *spec = &world->teams[other];
        struct claim *claim = &pouring.claims[other];
        bool is_high = at_most == (other == team);
        int own = used_by(chart, other, scope, good) +
                  demand_of(world, backlog, other, scope, good, is_high);
        own += is_high && good == GOOD_CPU ? chart_claimed(chart, other) : 0;
        pouring.claims[WORLD_MAX_TEAMS + other] = (struct claim){other, 1, 0, own};
        outside[other] += used_by(chart, other, ~scope, good);
        int limit =
            spec->capability[good] == NOT_GIVEN ? INT_MAX : spec->capability[good] - outside[other];
        double ceiling = MAX(MIN(claim->ceiling + own, limit), 0);
        double floor = MAX(claim->floor, spec->guarantee[good] - outside[other]);
        *claim = (struct claim){spec->parent, spec->weight, MIN(floor, ceiling), ceiling};
        if (spec->parent != NOT_GIVEN) {
            outside[spec->parent] += outside[other];
            pouring.claims[spec->parent].ceiling += claim->ceiling;
            pouring.claims[spec->parent].floor += claim->floor;
            slack += world_queue_is_below(world, team, spec->parent) ? rounding(good) : 0;
        }
    }
    double share = share_of(&pouring, WORLD_MAX_TEAMS + team, supply_of(world, scope, good));
    if (at_most)
        return share + slack + rounding(good);
    return good == GOOD_GPU || good == GOOD_SLOT ? (int)(share - slack + 1e-6)
                                                 : share - slack - rounding(good);
}

static bool is_shielded_from(const struct world *world, int victim_queue, int preemptor)
{
    FOR_EACH_APART (team, world, victim_queue, preemptor)
        if (!world->teams[team].reclaimable)
            return true;
    return false;
}

/* Whether the pod's CPU and the rest are within its GPUs' part of the host. */
static bool is_proportionate(const struct part *part, const struct world_node *host)
{
    for (enum good good = 0; good < GOOD_COUNT; good++)
        if (part->request[good] * host->offers[GOOD_GPU] >
            part->request[GOOD_GPU] * host->offers[good])
            return false;
    return part->request[GOOD_GPU] > 0;
}

/* Reclaim. */

static int sum_of(const struct world_job *entry, struct crew crew, enum good good)
{
    return crew.pods[0] * entry->parts[0].request[good] +
           crew.pods[1] * entry->parts[1].request[good];
}

static bool claims_beyond_its_gpus(const struct chart *chart, const struct world_job *job,
                                   const struct world_node *node)
{
    int gpus = sum_of(job, chart->members[job->index].seated, GOOD_GPU);
    return chart->members[job->index].claims &&
           WORLD_CLAIM * node->offers[GOOD_GPU] > gpus * node->offers[GOOD_CPU];
}

/* The request that reclaimed asked for no less: the job's minimum, or one pod. */
static int least_asked(const struct reclaiming *reclaiming, enum good good)
{
    const struct world_job *entry = reclaiming->preemptor;
    const struct crew *gained = &reclaiming->gained;
    int least = MIN(gained->pods[0] ? entry->parts[0].request[good] : INT_MAX,
                    gained->pods[1] ? entry->parts[1].request[good] : INT_MAX);
    int members = chart_member_count(reclaiming->before, entry);
    return least * MAX(entry->minimum - members, 1);
}

static bool is_guaranteed(const struct reclaiming *reclaiming)
{
    const struct world *world = reclaiming->before->world;
    const struct world_job *preemptor = reclaiming->preemptor;
    FOR_EACH_APART (team, world, preemptor->team, reclaiming->victim_queue)
        for (enum good good = 0; good < GOOD_COUNT; good++)
            if (world->teams[team].guarantee[good] > 0 &&
                (preemptor->parts[0].request[good] + preemptor->parts[1].request[good] > 0 ||
                 preemptor->has_claim) &&
                reclaiming->emptiest->in_team[team][good] + least_asked(reclaiming, good) <=
                    world->teams[team].guarantee[good])
                return true;
    return false;
}

/* The sets of hosts that the scheduler may have divided for the job. */
static void list_scopes(const struct reclaiming *reclaiming, hosts reach, hosts scopes[4])
{
    const struct world *world = reclaiming->before->world;
    const struct world_job *entry = reclaiming->preemptor;
    const struct part *last = &entry->parts[entry->parts[1].count > 0];
    scopes[0] = usable_by(world, &entry->parts[0], false) & reach;
    scopes[1] = usable_by(world, last, false) & reach;
    scopes[2] = scopes[0] | scopes[1];
    scopes[3] = scopes[0];
    for (int team = entry->team; team != NOT_GIVEN; team = world->teams[team].parent)
        for (enum good good = 0; good < GOOD_COUNT; good++)
            if (world->teams[team].capability[good] != NOT_GIVEN)
                scopes[3] = EVERYWHERE;
    if (entry->has_claim || chart_claimed(reclaiming->before, NOT_GIVEN) > 0 ||
        chart_claimed(reclaiming->fullest, NOT_GIVEN) > 0 || shares_may_hold_back(world, entry))
        scopes[3] = EVERYWHERE;
}

static bool is_within_share(const struct reclaiming *reclaiming, const hosts *scopes)
{
    const struct world_job *preemptor = reclaiming->preemptor;
    bool is_within[GOOD_COUNT] = {0};
    for (int i = 0; i < 4; i++)
        for (enum good good = 0; good < GOOD_COUNT; good++)
            is_within[good] |= used_by(reclaiming->emptiest, preemptor->team, scopes[i], good) +
                                   least_asked(reclaiming, good) <=
                               deserved(reclaiming->before, reclaiming->backlog, preemptor->team,
                                        scopes[i], good, true);
    if (least_asked(reclaiming, GOOD_GPU) > 0)
        return is_within[GOOD_GPU];
    return is_within[GOOD_CPU] || is_within[GOOD_MEMORY] || is_within[GOOD_SLOT];
}

/* The greatest part of any supply that the job may have gained. */
static double greatest_gain(const struct reclaiming *reclaiming, hosts scope)
{
    const struct world_job *preemptor = reclaiming->preemptor;
    double gain = 0;
    for (enum good good = 0; good < GOOD_COUNT; good++) {
        int asked = sum_of(preemptor, reclaiming->backlog->possible[preemptor->index], good);
        asked += preemptor->has_claim && good == GOOD_CPU ? WORLD_CLAIM : 0;
        gain = MAX(gain, asked / MAX(supply_of(reclaiming->before->world, scope, good), 1.0));
    }
    return gain;
}

static const char *judge_weights_within(const struct reclaiming *reclaiming, hosts reach)
{
    const struct world *world = reclaiming->before->world;
    int victim_queue = reclaiming->victim_queue;
    hosts scopes[4];
    list_scopes(reclaiming, reach, scopes);
    for (int index = 0; index < world->entry_count; index++)
        for (int part = 0; part < 2; part++)
            if (reclaiming->lost->members[index].seated.pods[part] > 0 &&
                (usable_by(world, &world->entries[index].parts[part], false) &
                 ~(scopes[0] & scopes[1])))
                scopes[3] = EVERYWHERE;
    if (!is_within_share(reclaiming, scopes))
        return "reclaim beyond the share";
    const char *finding = "reclaim from a queue within its share";
    for (int i = 0; i < 4; i++)
        for (enum good good = 0; good < GOOD_COUNT; good++) {
            int used = used_by(reclaiming->fullest, victim_queue, scopes[i], good);
            int claimed = good == GOOD_CPU ? chart_claimed(reclaiming->fullest, victim_queue) : 0;
            used += claimed;
            int lost = used_by(reclaiming->lost, victim_queue, scopes[i], good);
            double share = deserved(reclaiming->before, reclaiming->backlog, victim_queue,
                                    scopes[i], good, false);
            if (lost + claimed == 0 || used <= share)
                continue;
            if (share - (used - lost) <=
                greatest_gain(reclaiming, scopes[i]) * supply_of(world, scopes[i], good))
                return NULL;
            finding = "reclaim that leaves the queues further short";
        }
    return finding;
}

static hosts nodes_in(const struct world *world, int zone)
{
    hosts nodes = 0;
    for (int node = 0; node < world->host_count; node++)
        nodes |= (hosts)(zone == NOT_GIVEN || world->hosts[node].zone == zone) << node;
    return nodes;
}

/* A snapshot may show a claim still unbound, and the volumes that are free in any of the zones. */
static const char *judge_weights(const struct reclaiming *reclaiming)
{
    const struct world *world = reclaiming->before->world;
    const struct world_job *preemptor = reclaiming->preemptor;
    const char *finding = judge_weights_within(reclaiming, nodes_in(world, preemptor->zone));
    for (int zone = NOT_GIVEN; finding && preemptor->binding != BINDING_DONE && zone < WORLD_ZONES;
         zone++)
        finding = judge_weights_within(reclaiming, nodes_in(world, zone)) ? finding : NULL;
    return finding;
}

const char *shares_judge_reclaim(const struct reclaiming *reclaiming)
{
    const struct world *world = reclaiming->before->world;
    if (is_shielded_from(world, reclaiming->victim_queue, reclaiming->preemptor->team))
        return "reclaim from a queue that is not reclaimable";
    bool by_guarantee = is_guaranteed(reclaiming);
    bool are_proportionate = true;
    for (int index = 0; index < world->entry_count; index++)
        for (int host = 0; host < world->host_count; host++)
            for (int part = 0; reclaiming->lost->members[index].on_host[host] && part < 2; part++)
                are_proportionate &=
                    reclaiming->lost->members[index].seated.pods[part] == 0 ||
                    (is_proportionate(&world->entries[index].parts[part], &world->hosts[host]) &&
                     !claims_beyond_its_gpus(reclaiming->before, &world->entries[index],
                                             &world->hosts[host]));
    FOR_EACH_APART (team, world, reclaiming->victim_queue, reclaiming->preemptor->team) {
        int held = reclaiming->fullest->in_team[team][GOOD_GPU];
        int lost = reclaiming->lost->in_team[team][GOOD_GPU];
        int guarantee = world->teams[team].guarantee[GOOD_GPU];
        if (lost > 0 &&
            (by_guarantee ? held <= guarantee && are_proportionate : held - lost < guarantee))
            return "reclaim from a guarantee";
    }
    return by_guarantee ? NULL : judge_weights(reclaiming);
}

/* Work that cannot be taken back. */

bool shares_may_hold_back(const struct world *world, const struct world_job *entry)
{
    bool is_kept = entry->unevictable || is_shielded_from(world, entry->team, NOT_GIVEN);
    for (int team = 0; is_kept && team < world->team_count; team++)
        for (enum good good = 0; good < GOOD_COUNT; good++)
            if (world->teams[team].guarantee[good] > 0 &&
                !world_queue_is_below(world, entry->team, team))
                return true;
    return false;
}

/* What the queues outside the team, or for NOT_GIVEN nobody, could never have. */
static int pledged(const struct chart *chart, int team, enum good good, bool with_guarantees)
{
    const struct world *world = chart->world;
    int sum = team == NOT_GIVEN ? 0 : chart->unevictable[team][good];
    for (int child = 0; child < world->team_count; child++)
        sum +=
            world->teams[child].parent == team ? pledged(chart, child, good, with_guarantees) : 0;
    if (team == NOT_GIVEN)
        return sum;
    sum = world->teams[team].reclaimable ? sum : MAX(sum, chart->in_team[team][good]);
    return with_guarantees ? MAX(sum, world->teams[team].guarantee[good]) : sum;
}

bool shares_surely_allow(const struct chart *chart, const struct world_job *job, struct crew crew)
{
    const struct world *world = chart->world;
    if (!shares_may_hold_back(world, job))
        return true;
    hosts tolerated = 0;
    for (int node = 0; node < world->host_count; node++)
        tolerated |= (hosts)(job->tolerant || !world->hosts[node].tainted) << node;
    for (enum good good = 0; good < GOOD_COUNT; good++) {
        bool is_guaranteed = false;
        for (int queue = 0; queue < world->team_count; queue++)
            is_guaranteed |= world->teams[queue].guarantee[good] > 0 &&
                             !world_queue_is_below(world, job->team, queue);
        if (!is_guaranteed)
            continue;
        /* Guaranteed GPUs also keep their part of the nodes, which is not modelled. */
        if (good == GOOD_GPU)
            return false;
        int asked = sum_of(job, crew, good) + (job->has_claim ? WORLD_CLAIM : 0) +
                    chart_claimed(chart, NOT_GIVEN);
        if (pledged(chart, NOT_GIVEN, good, true) + asked > supply_of(world, tolerated, good))
            return false;
        for (int queue = job->team; queue != NOT_GIVEN; queue = world->teams[queue].parent)
            if (world->teams[queue].capability[good] != NOT_GIVEN &&
                pledged(chart, queue, good, true) + asked > world->teams[queue].capability[good])
                return false;
    }
    return true;
}

const char *shares_judge_start(const struct chart *chart, const struct part *part)
{
    struct chart after = *chart;
    chart_occupy(&after, part, 0, 1);
    for (enum good good = 0; good < GOOD_COUNT; good++) {
        int pledges = pledged(&after, NOT_GIVEN, good, true);
        if (pledges <= pledged(chart, NOT_GIVEN, good, true) ||
            pledges <= supply_of(chart->world, EVERYWHERE, good))
            continue;
        for (int team = 0; team < chart->world->team_count; team++)
            if (!world_queue_is_below(chart->world, part->entry->team, team) &&
                chart->world->teams[team].guarantee[good] > pledged(chart, team, good, false))
                return "start in another queue's guarantee";
    }
    return NULL;
}

/* Waiting. */

/* Whether nothing but a share could keep the job from being a victim. */
static bool is_plain_victim(const struct chart *chart, const struct world_job *victim,
                            const struct world_job *preemptor)
{
    const struct world *world = chart->world;
    FOR_EACH_APART (team, world, victim->team, preemptor->team)
        for (enum good good = 0; good < GOOD_COUNT; good++)
            if (world->teams[team].guarantee[good] > 0)
                return false;
    for (int host = 0; host < world->host_count; host++)
        if (chart_is_reserved(chart, host) && chart->members[victim->index].on_host[host] > 0)
            return false;
    return victim->team != preemptor->team && !victim->unevictable &&
           !is_shielded_from(world, victim->team, preemptor->team);
}

static bool is_owed_by_guarantee(const struct chart *chart, const struct world_job *entry,
                                 struct crew crew)
{
    const struct world *world = chart->world;
    if (chart->in_team[entry->team][GOOD_GPU] + sum_of(entry, crew, GOOD_GPU) >
        world->teams[entry->team].guarantee[GOOD_GPU])
        return false;
    struct chart cleared = *chart;
    for (const struct world_job *victim = world->entries;
         victim < world->entries + world->entry_count; victim++)
        if (!world_queue_is_below(world, victim->team, entry->team) &&
            is_plain_victim(chart, victim, entry))
            chart_unseat_all(&cleared, victim);
    return chart_can_seat(&cleared, entry, crew);
}

/* How many of the job's pods the free GPUs in the scope would hold. */
static int gpu_seats(const struct chart *chart, const struct world_job *entry, hosts scope)
{
    int seats = 0;
    for (int host = 0; host < chart->world->host_count; host++) {
        int free = room_on(&chart->world->hosts[host], GOOD_GPU) - chart->on_host[host][GOOD_GPU];
        seats += (scope >> host & 1) ? MAX(free, 0) / entry->parts[0].request[GOOD_GPU] : 0;
    }
    return seats;
}

/* Whether the job could start if the victim went whole, or lost one pod, with no more GPUs than the
 * job's own. */
static bool makes_way(const struct chart *chart, const struct world_job *victim,
                      const struct world_job *entry, struct crew crew)
{
    const struct part *part = &victim->parts[0];
    int members = chart_member_count(chart, victim);
    int asked = sum_of(entry, crew, GOOD_GPU);
    struct chart cleared = *chart;
    chart_unseat_all(&cleared, victim);
    if (members * part->request[GOOD_GPU] <= asked && chart_can_seat(&cleared, entry, crew))
        return true;
    for (int host = 0; members > victim->minimum && host < chart->world->host_count; host++) {
        if (chart->members[victim->index].on_host[host] == 0)
            continue;
        cleared = *chart;
        chart_seat(&cleared, part, host, -1);
        if (part->request[GOOD_GPU] <= asked && chart_can_seat(&cleared, entry, crew))
            return true;
    }
    return false;
}

/* Whether a job that lacks GPUs could have them from one job of a queue with some to spare. */
static bool is_owed_by_weight(const struct chart *chart, const struct backlog *backlog,
                              const struct world_job *entry, struct crew crew)
{
    const struct world *world = chart->world;
    hosts scope = usable_by(world, &entry->parts[0], true);
    if (gpu_seats(chart, entry, scope) >= crew.pods[0] ||
        used_by(chart, entry->team, scope, GOOD_GPU) + sum_of(entry, crew, GOOD_GPU) +
                chart_reserved(chart, entry, entry->team, GOOD_GPU) >
            deserved(chart, backlog, entry->team, scope, GOOD_GPU, false))
        return false;
    for (const struct world_job *victim = world->entries;
         victim < world->entries + world->entry_count; victim++)
        if (is_plain_victim(chart, victim, entry) && victim->parts[1].count == 0 &&
            !(scope & ~usable_by(world, &victim->parts[0], true)) &&
            used_by(chart, victim->team, scope, GOOD_GPU) >
                deserved(chart, backlog, victim->team, scope, GOOD_GPU, true) &&
            makes_way(chart, victim, entry, crew))
            return true;
    return false;
}

const char *shares_judge_wait(const struct chart *chart, const struct backlog *backlog,
                              const struct world_job *entry)
{
    const struct world *world = chart->world;
    struct crew crew = {{MAX(entry->minimum - chart_member_count(chart, entry), 1), 0}};
    if (entry->never_preempts || entry->parts[1].count > 0 || entry->has_claim ||
        crew.pods[0] > backlog->possible[entry->index].pods[0] ||
        shares_may_hold_back(world, entry))
        return NULL;
    for (int host = 0; host < world->host_count; host++)
        if (world->hosts[host].offers[GOOD_GPU] > 0 &&
            !is_proportionate(&entry->parts[0], &world->hosts[host]))
            return NULL;
    /* Under a limit, what the job lacks is not on a node. */
    if (entry->parts[0].request[GOOD_GPU] == 0 || !chart_limits_allow(chart, entry, crew))
        return NULL;
    if (is_owed_by_guarantee(chart, entry, crew))
        return "guarantee not kept";
    return is_owed_by_weight(chart, backlog, entry, crew) ? "share not reclaimed" : NULL;
}
