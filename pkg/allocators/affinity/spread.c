/* Topology spread constraints, by kube-scheduler's rules: DoNotSchedule as a filter and
 * ScheduleAnyway as a score. */
#include "allocators/affinity/counts.h"
#include "plugins/nodeorder.h"
#include "plugins/plugins.h"

/* Logarithms are fixed-point numbers with this many bits of fraction. */
enum {
    FRACTION_BITS = 16,
    ONE = 1 << FRACTION_BITS,
    LN_2 = 45426,
};

BEGIN_INTERNED

/* All that a field depends on, so that jobs which differ only in their selectors share one. */
struct field_key {
    atom topology_key;
    const atom *required_keys;
    const struct node_rules *selecting;  /* NULL to ignore node affinity */
    const struct node_rules *tolerating; /* NULL to ignore taints */
    PLAIN_DATA;
};

END_INTERNED

struct constraint {
    const struct spread *spread;
    const struct tally *tally;
    bool counts_itself;
};

struct plugin_state {
    struct tallies tallies;
    GHashTable *fields; /* by interned key */
    int64_t *crowding;  /* scratch space, by candidate */
    bool *is_met;       /* scratch space, by domain */

    /* Of the prepared member. */
    const struct shape *shape;
    VECTOR(struct constraint) constraints;
    enum lens lens;
};

static void open_spread(struct plugin_context *self)
{
    self->state = ARENA_NEW(&self->session->arena, struct plugin_state, 1);
    self->state->tallies.session = self->session;
}

static void close_spread(struct plugin_context *self)
{
    tallies_clear(&self->state->tallies);
    g_clear_pointer(&self->state->fields, g_hash_table_unref);
}

static void moved(struct plugin_context *self, const struct member *member, int sign)
{
    tallies_follow(&self->state->tallies, member, sign);
}

static bool is_in_field(const struct field_key *key, const struct node *node)
{
    FOR_EACH (required, key->required_keys)
        if (!labels_get(node->labels, *required))
            return false;
    return (!key->selecting || node_rules_select(key->selecting, node)) &&
           (!key->tolerating || node_rules_tolerate_node(key->tolerating, node));
}

static struct field *survey(struct session *session, const struct field_key *key)
{
    const struct topology *topology = memo_topology(session, key->topology_key);
    bool *includes = ARENA_NEW(&session->arena, bool, session->nodes->node_count);
    struct field *field = ARENA_NEW(&session->arena, struct field, 1);
    field->includes = includes;
    for (uint32_t domain = 0; domain < topology->domain_count; domain++) {
        bool has_any = false;
        for (uint32_t at = topology->starts[domain]; at < topology->starts[domain + 1]; at++) {
            uint32_t node = topology->nodes[at];
            includes[node] = is_in_field(key, session_node(session, node));
            has_any |= includes[node];
        }
        field->domain_count += has_any;
    }
    return field;
}

/* A node counts only if it has the keys of all the pod's constraints of the same kind. */
static const struct field *field_of(struct plugin_context *self, const struct shape *shape,
                                    const struct spread *spread)
{
    g_autofree atom *keys = g_new(atom, list_length(shape->spreads));
    size_t count = 0;
    FOR_EACH (other, shape->spreads)
        if (other->required == spread->required)
            keys[count++] = other->topology_key;
    SHARED_AUTO const atom *required_keys = atom_list_new(keys, count);
    SHARED_AUTO const struct field_key *key = INTERN(&(struct field_key){
        .topology_key = spread->topology_key,
        .required_keys = required_keys,
        .selecting = spread->honours_affinity ? shape->node_rules : NULL,
        .tolerating = spread->honours_taints ? shape->node_rules : NULL,
    });

    struct plugin_state *state = self->state;
    state->fields = state->fields ?: g_hash_table_new(NULL, NULL);
    struct field *field = g_hash_table_lookup(state->fields, key);
    if (!field) {
        field = survey(self->session, key);
        g_hash_table_insert(state->fields, (gpointer)KEEP(&self->session->arena, REF(key)), field);
    }
    return field;
}

static void list_constraints(struct plugin_context *self, const struct shape *shape, bool required)
{
    struct plugin_state *state = self->state;
    state->shape = shape;
    state->constraints.count = 0;
    FOR_EACH (spread, shape->spreads) {
        if ((spread->required != 0) != required)
            continue;
        struct criterion criterion = {
            .query = spread->query,
            .topology = memo_topology(self->session, spread->topology_key),
            .field = field_of(self, shape, spread),
        };
        PUSH(&self->session->arena, state->constraints,
             (struct constraint){spread, .tally = tallies_get(&state->tallies, criterion)});
    }
}

static unsigned prepare_hard(struct plugin_context *self, const struct member *member,
                             enum view view G_GNUC_UNUSED)
{
    if (self->state->shape != member->task->shape)
        list_constraints(self, member->task->shape, true);
    FOR_EACH_IN_VECTOR (constraint, self->state->constraints)
        constraint->counts_itself = tally_matches(constraint->tally, member->task);
    return self->state->constraints.count > 0 ? WILL_FILTER : 0;
}

static bool is_within_skew(const struct constraint *constraint, uint32_t node, enum lens lens)
{
    const struct tally *tally = constraint->tally;
    bool has_enough_domains =
        (int64_t)tally->criterion.field->domain_count >= constraint->spread->min_domains;
    int32_t lowest = has_enough_domains ? tally->levels[lens].lowest : 0;
    return tally_count(tally, node, lens) + constraint->counts_itself - lowest <=
           constraint->spread->max_skew;
}

static const char *filter(struct plugin_context *self, const struct member *member G_GNUC_UNUSED,
                          uint32_t node, enum view view)
{
    FOR_EACH_IN_VECTOR (constraint, self->state->constraints) {
        if (tally_domain(constraint->tally, node) == NOWHERE)
            return "node(s) didn't match pod topology spread constraints (missing required label)";
        if (!is_within_skew(constraint, node, lens_of(view)) ||
            (view == VIEW_NOW && !is_within_skew(constraint, node, LENS_PRESENT)))
            return "node(s) didn't match pod topology spread constraints";
    }
    return NULL;
}

static unsigned prepare_soft(struct plugin_context *self, const struct member *member,
                             enum view view)
{
    if (self->arguments[WEIGHT_TOPOLOGY_SPREAD] == 0)
        return 0;
    if (self->state->shape != member->task->shape)
        list_constraints(self, member->task->shape, false);
    self->state->lens = lens_of(view);
    return self->state->constraints.count > 0 ? WILL_RATE : 0;
}

/* Squaring a number between 1 and 2 doubles its binary logarithm, which brings out the next bit. */
static int64_t natural_logarithm(uint32_t number)
{
    int64_t binary = g_bit_storage(number) - 1;
    int64_t mantissa = ((int64_t)number << FRACTION_BITS) >> binary;
    for (int bit = 0; bit < FRACTION_BITS; bit++) {
        mantissa = mantissa * mantissa / ONE;
        bool carries = mantissa >= 2 * ONE;
        binary = 2 * binary + carries;
        mantissa >>= carries;
    }
    return binary * LN_2 / ONE;
}

static bool has_every_key(const struct plugin_state *state, uint32_t node)
{
    FOR_EACH_IN_VECTOR (constraint, state->constraints)
        if (tally_domain(constraint->tally, node) == NOWHERE)
            return false;
    return true;
}

/* A pod weighs more where there are more domains to choose from, since each then has fewer. */
static void add_crowding(struct plugin_state *state, const struct constraint *constraint,
                         const uint32_t *nodes, size_t count)
{
    const struct tally *tally = constraint->tally;
    memset(state->is_met, 0, tally->criterion.topology->domain_count * sizeof(bool));
    uint32_t domains = 0;
    for (size_t i = 0; i < count; i++)
        if (state->crowding[i] >= 0) {
            domains += !state->is_met[tally_domain(tally, nodes[i])];
            state->is_met[tally_domain(tally, nodes[i])] = true;
        }
    int64_t weight = natural_logarithm(domains + 2);
    int64_t tolerance = (int64_t)(constraint->spread->max_skew - 1) * ONE;
    for (size_t i = 0; i < count; i++)
        if (state->crowding[i] >= 0)
            state->crowding[i] += tally_count(tally, nodes[i], state->lens) * weight + tolerance;
}

/* A node that lacks a key has a crowding of -1, and gets nothing. */
static void rate(struct plugin_context *self, const struct member *member G_GNUC_UNUSED,
                 const uint32_t *nodes, size_t count, int64_t *scores)
{
    struct plugin_state *state = self->state;
    if (!state->crowding) {
        uint32_t node_count = self->session->nodes->node_count;
        state->crowding = ARENA_NEW(&self->session->arena, int64_t, node_count);
        state->is_met = ARENA_NEW(&self->session->arena, bool, node_count);
    }
    int64_t *crowding = state->crowding;
    for (size_t i = 0; i < count; i++)
        crowding[i] = has_every_key(state, nodes[i]) ? 0 : -1;
    FOR_EACH_IN_VECTOR (constraint, state->constraints)
        add_crowding(state, constraint, nodes, count);

    int64_t least = INT64_MAX;
    int64_t most = 0;
    for (size_t i = 0; i < count; i++)
        if (crowding[i] >= 0) {
            crowding[i] = (crowding[i] + ONE / 2) / ONE;
            least = MIN(least, crowding[i]);
            most = MAX(most, crowding[i]);
        }
    for (size_t i = 0; i < count; i++)
        if (crowding[i] >= 0)
            scores[i] += self->arguments[WEIGHT_TOPOLOGY_SPREAD] *
                         (most ? SCORE_MAX * (most + least - crowding[i]) / most : SCORE_MAX);
}

const struct plugin spread_plugin = {
    .name = "spread",
    .open = open_spread,
    .close = close_spread,
    .moved = moved,
    .prepare = prepare_hard,
    .filter = filter,
};

const struct plugin soft_spread_plugin = {
    .name = "soft-spread",
    .open = open_spread,
    .close = close_spread,
    .moved = moved,
    .prepare = prepare_soft,
    .rate = rate,
};
