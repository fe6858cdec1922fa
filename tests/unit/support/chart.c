/* Sums of small integers, and exhaustive search. */
#include "support/chart.h"

void chart_occupy(struct chart *chart, const struct part *part, int host, int sign)
{
    const struct team *teams = chart->world->teams;
    chart->ports[host] += sign * part->entry->has_port;
    for (enum good good = 0; good < GOOD_COUNT; good++) {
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
    chart->members[entry].on_host[host] += sign;
    chart->members[entry].in_zone[chart->world->hosts[host].zone] += sign;
}

static const char *shortage(const struct chart *chart, const struct part *part, int host)
{
    const struct host *node = &chart->world->hosts[host];
    const struct team *teams = chart->world->teams;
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
    const struct host *node = &chart->world->hosts[host];
    const struct entry *entry = part->entry;
    if ((node->tainted && !entry->tolerant) ||
        (entry->zone != NOT_GIVEN && entry->zone != node->zone))
        return "forbidden node";
    if (entry->per_node && chart->members[entry->index].on_host[host] >= entry->per_node)
        return "more than maxPerNode";
    for (int zone = 0; entry->in_one_zone && zone < WORLD_ZONES; zone++)
        if (zone != node->zone && chart->members[entry->index].in_zone[zone] > 0)
            return "gang in two zones";
    return shortage(chart, part, host);
}

static bool is_whole_with(const struct chart *chart, const struct entry *entry, struct crew more)
{
    for (int part = 0; part < 2; part++)
        more.pods[part] += chart->members[entry->index].seated.pods[part] +
                           chart->members[entry->index].succeeded.pods[part];
    return more.pods[0] >= entry->leaders && more.pods[0] + more.pods[1] >= entry->minimum;
}

bool chart_is_whole(const struct chart *chart, const struct entry *entry)
{
    return is_whole_with(chart, entry, (struct crew){0});
}

bool chart_is_whole_or_absent(const struct chart *chart, const struct entry *entry)
{
    const int *seated = chart->members[entry->index].seated.pods;
    return seated[0] + seated[1] == 0 || chart_is_whole(chart, entry);
}

/* Equal pods take their hosts in rising order, so that no arrangement is tried twice. */
static bool can_seat_from(struct chart *chart, const struct entry *entry, struct crew crew,
                          int first_host)
{
    int index = crew.pods[0] > 0 ? 0 : 1;
    const struct part *part = &entry->parts[index];
    if (crew.pods[index]-- == 0)
        return true;
    bool is_seated = false;
    for (int host = first_host; host < chart->world->host_count && !is_seated; host++) {
        if (chart_objection(chart, part, host))
            continue;
        chart_seat(chart, part, host, 1);
        is_seated = can_seat_from(chart, entry, crew, crew.pods[index] > 0 ? host : 0);
        chart_seat(chart, part, host, -1);
    }
    return is_seated;
}

bool chart_can_seat(struct chart *chart, const struct entry *entry, struct crew crew)
{
    return can_seat_from(chart, entry, crew, 0);
}

bool chart_can_grow(struct chart *chart, const struct entry *entry, struct crew waiting)
{
    for (int first = 0; first <= waiting.pods[0]; first++)
        for (int second = first == 0; second <= waiting.pods[1]; second++) {
            struct crew crew = {{first, second}};
            if (is_whole_with(chart, entry, crew) && chart_can_seat(chart, entry, crew))
                return true;
        }
    return false;
}
