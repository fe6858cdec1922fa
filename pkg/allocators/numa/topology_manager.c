/* Plays through every course that events could take.
 *
 * The kubelet gives each container, or each pod, the first zone that has room for it, so the order
 * of arrival matters, and binds that are sent together arrive in any order. With zones of 6 and 4
 * CPUs, pods of 6 and 4 both fit only if the larger comes first, so they must not be sent together.
 */
#include "allocators/numa/topology_manager.h"

/* In bytes of the states that one search visits: some thousands of them, on a usual node. */
enum {
    MAX_EFFORT = 1 << 19
};

/* A pod that takes zones, or one part of a pod that gives a zone back. */
struct mover {
    enum turn turn;
    const struct numa_request *numa_requests;
    const total *parts; /* by part, then column; each part needs one zone */
    size_t part_count;
};

/* A state is the free amounts, by zone and then column, and then a byte for each mover that says
 * whether it has moved. */
struct search {
    struct arena arena;
    const struct numa_report *report;
    size_t column_count;
    size_t cell_count;
    total *allocatable;
    VECTOR(struct mover) movers; /* by turn */
    size_t state_size;
    GHashTable *seen;
    size_t effort;
    bool has_turnover;
    bool has_ending; /* some course agrees with what is known to have happened */
};

const struct numa_report *numa_report_new(const struct numa_zone *zones, bool aligns_pods,
                                          atom fingerprint)
{
    SHARED_AUTO const struct amount *allocatable = NULL;
    SHARED_AUTO const struct amount *available = NULL;
    FOR_EACH (zone, zones) {
        resources_add(&allocatable, zone->allocatable, 1);
        resources_add(&available, zone->available, 1);
    }
    size_t count = list_length(allocatable);
    g_autofree struct amount *amounts = g_memdup2(allocatable, count * sizeof *amounts);
    for (size_t i = 0; i < count; i++)
        amounts[i].value -= MIN(resources_get(available, amounts[i].name), amounts[i].value);
    SHARED_AUTO const struct amount *used = resources_intern(amounts, count);
    return INTERN(&(struct numa_report){
        .zones = zones, .used = used, .fingerprint = fingerprint, .aligns_pods = aligns_pods});
}

static void add_amounts(const struct search *search, total *row, const struct amount *amounts)
{
    for (size_t column = 0; column < search->column_count; column++)
        row[column] += resources_get(amounts, search->report->used[column].name);
}

static void add_pod(struct search *search, enum turn turn, const struct numa_request *numa_requests)
{
    size_t columns = search->column_count;
    bool is_whole = search->report->aligns_pods;
    size_t count = is_whole ? 1 : list_length(numa_requests);
    total *parts = ARENA_NEW(&search->arena, total, count * columns);
    for (size_t i = 0; i < list_length(numa_requests); i++)
        add_amounts(search, is_whole ? parts : &parts[i * columns],
                    turn == TURN_LEAVING ? numa_requests[i].lasting : numa_requests[i].peak);
    if (turn != TURN_LEAVING)
        PUSH(&search->arena, search->movers, (struct mover){turn, numa_requests, parts, count});
    else
        for (size_t i = 0; i < count; i++)
            PUSH(&search->arena, search->movers,
                 (struct mover){turn, numa_requests, &parts[i * columns], 1});
}

static bool covers(const struct search *search, const total *have, const total *want)
{
    for (size_t column = 0; column < search->column_count; column++)
        if (want[column] > have[column])
            return false;
    return true;
}

static void shift(const struct search *search, total *zone, const total *part, int sign)
{
    for (size_t column = 0; column < search->column_count; column++)
        zone[column] += sign * part[column];
}

/* NULL if no zone has the room. */
static total *first_fit(const struct search *search, total *state, const total *part)
{
    for (size_t cell = 0; cell < search->cell_count; cell += search->column_count)
        if (covers(search, &state[cell], part))
            return &state[cell];
    return NULL;
}

static bool *moved_in(const struct search *search, total *state)
{
    return (bool *)&state[search->cell_count];
}

/* A copy, which the caller frees, in which the mover has had its turn. */
static total *successor(const struct search *search, const total *state, size_t mover)
{
    total *next = g_memdup2(state, search->state_size);
    moved_in(search, next)[mover] = true;
    return next;
}

static bool spend_effort(struct search *search)
{
    search->effort += search->state_size;
    return search->effort <= MAX_EFFORT;
}

static bool always_ends_well(struct search *search, total *state);

static bool try_each_zone(struct search *search, const total *state, size_t leaving)
{
    for (size_t cell = 0; cell < search->cell_count; cell += search->column_count) {
        g_autofree total *next = successor(search, state, leaving);
        shift(search, &next[cell], search->movers.items[leaving].parts, 1);
        if (covers(search, &search->allocatable[cell], &next[cell]) &&
            !(spend_effort(search) && always_ends_well(search, next)))
            return false;
    }
    return true;
}

/* Gives zones to the mover's parts from `first` on. Leaves the state as it found it. */
static bool try_to_admit(struct search *search, total *state, const struct mover *mover,
                         size_t first)
{
    if (!spend_effort(search))
        return false;
    if (first == mover->part_count)
        return always_ends_well(search, state);
    const total *part = &mover->parts[first * search->column_count];
    const total *chosen = first_fit(search, state, part);
    /* A course in which an admitted pod is refused is not the one that events took. */
    bool ends_well = chosen || mover->turn == TURN_ADMITTED;
    for (size_t cell = 0; ends_well && cell < search->cell_count; cell += search->column_count) {
        if (search->has_turnover ? !covers(search, &search->allocatable[cell], part)
                                 : &state[cell] != chosen)
            continue;
        shift(search, &state[cell], part, -1);
        ends_well = try_to_admit(search, state, mover, first + 1);
        shift(search, &state[cell], part, 1);
    }
    return ends_well;
}

/* Equal pods need to be tried in only one order. */
static bool has_waiting_twin(const struct search *search, const bool *moved, size_t first,
                             size_t mover)
{
    for (size_t i = first; i < mover; i++)
        if (!moved[i] &&
            search->movers.items[i].numa_requests == search->movers.items[mover].numa_requests)
            return true;
    return false;
}

static bool try_each_arrival(struct search *search, total *state, size_t first)
{
    const struct mover *movers = search->movers.items;
    const bool *moved = moved_in(search, state);
    for (size_t i = first; i < search->movers.count && movers[i].turn == movers[first].turn; i++) {
        if (moved[i] || has_waiting_twin(search, moved, first, i))
            continue;
        g_autofree total *next = successor(search, state, i);
        if (!try_to_admit(search, next, &movers[i], 0))
            return false;
    }
    return true;
}

static bool always_ends_well(struct search *search, total *state)
{
    size_t next = 0;
    while (next < search->movers.count && moved_in(search, state)[next])
        next++;
    if (next == search->movers.count) {
        search->has_ending = true;
        return true;
    }
    if (!g_hash_table_add(search->seen, g_bytes_new(state, search->state_size)))
        return true;
    return search->movers.items[next].turn == TURN_LEAVING ? try_each_zone(search, state, next)
                                                           : try_each_arrival(search, state, next);
}

/* If one zone has room for all the arriving pods together, their order cannot matter. */
static bool one_zone_holds_all(struct search *search, total *state)
{
    total *sum = ARENA_NEW(&search->arena, total, search->column_count);
    FOR_EACH_IN_VECTOR (mover, search->movers)
        for (size_t i = 0; i < mover->part_count && mover->turn != TURN_LEAVING; i++)
            shift(search, sum, &mover->parts[i * search->column_count], 1);
    return first_fit(search, state, sum) != NULL;
}

/* Returns the first state, which the arena keeps. */
static total *set_out(struct search *search, const struct numa_traffic *traffic)
{
    const struct numa_zone *zones = search->report->zones;
    search->column_count = list_length(search->report->used);
    search->cell_count = list_length(zones) * search->column_count;
    for (enum turn turn = 0; turn < TURN_COUNT; turn++)
        FOR_EACH_IN_VECTOR (numa_requests, traffic->pods[turn])
            add_pod(search, turn, *numa_requests);
    search->state_size = search->cell_count * sizeof(total) + search->movers.count;

    total *state = ARENA_NEW(&search->arena, total, search->state_size / sizeof(total) + 1);
    search->allocatable = ARENA_NEW(&search->arena, total, search->cell_count);
    for (size_t i = 0; i < list_length(zones); i++) {
        add_amounts(search, &state[i * search->column_count], zones[i].available);
        add_amounts(search, &search->allocatable[i * search->column_count], zones[i].allocatable);
    }
    return state;
}

static void free_state(gpointer state)
{
    g_bytes_unref(state);
}

bool topology_manager_admits(const struct numa_report *report, const struct numa_traffic *traffic)
{
    struct search search = {.report = report, .has_turnover = traffic->has_turnover};
    total *state = set_out(&search, traffic);
    bool admits = one_zone_holds_all(&search, state);
    if (!admits) {
        search.seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, free_state, NULL);
        admits = always_ends_well(&search, state) && search.has_ending;
        g_hash_table_unref(search.seen);
    }
    arena_clear(&search.arena);
    return admits;
}
