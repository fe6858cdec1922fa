/* Finds the nodes over which a constraint counts, and judges nodes by its counts. */
#include "allocators/affinity/spread.h"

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

void spreading_clear(struct spreading *rule)
{
    g_clear_pointer(&rule->fields, g_hash_table_unref);
}

static bool is_in_field(const struct field_key *key, const struct node *node)
{
    FOR_EACH (required, key->required_keys)
        if (!labels_get(node->labels, *required))
            return false;
    return (!key->selecting || node_rules_select(key->selecting, node)) &&
           (!key->tolerating || node_rules_tolerate_node(key->tolerating, node));
}

static struct field *survey(struct state *state, const struct field_key *key)
{
    const struct topology *topology = state_topology(state, key->topology_key);
    bool *includes = ARENA_NEW(&state->arena, bool, state->nodes->node_count);
    struct field *field = ARENA_NEW(&state->arena, struct field, 1);
    field->includes = includes;
    for (uint32_t domain = 0; domain < topology->domain_count; domain++) {
        bool has_any = false;
        for (uint32_t at = topology->starts[domain]; at < topology->starts[domain + 1]; at++) {
            uint32_t node = topology->nodes[at];
            includes[node] = is_in_field(key, state_node(state, node));
            has_any |= includes[node];
        }
        field->domain_count += has_any;
    }
    return field;
}

/* A node counts only if it has the keys of all the pod's constraints of the same kind. */
static const struct field *field_of(struct spreading *rule, const struct shape *shape,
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

    rule->fields = rule->fields ?: g_hash_table_new(NULL, NULL);
    struct field *field = g_hash_table_lookup(rule->fields, key);
    if (!field) {
        field = survey(rule->tallies->state, key);
        g_hash_table_insert(rule->fields, (gpointer)KEEP(&rule->tallies->state->arena, REF(key)),
                            field);
    }
    return field;
}

static void list_constraints(struct spreading *rule, const struct shape *shape)
{
    rule->shape = shape;
    rule->constraints.count = 0;
    FOR_EACH (spread, shape->spreads) {
        if ((spread->required != 0) != rule->is_required)
            continue;
        struct criterion criterion = {
            .query = spread->query,
            .topology = state_topology(rule->tallies->state, spread->topology_key),
            .field = field_of(rule, shape, spread),
        };
        PUSH(&rule->tallies->state->arena, rule->constraints,
             (struct constraint){spread, .tally = tallies_get(rule->tallies, criterion)});
    }
}

bool spreading_pre_filter(struct spreading *rule, const struct task *task)
{
    if (rule->shape != task->shape)
        list_constraints(rule, task->shape);
    FOR_EACH_IN_VECTOR (constraint, rule->constraints)
        constraint->counts_itself = tally_matches(constraint->tally, task);
    return rule->constraints.count > 0;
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

const char *spreading_filter(const struct spreading *rule, uint32_t node, enum view view)
{
    FOR_EACH_IN_VECTOR (constraint, rule->constraints) {
        if (tally_domain(constraint->tally, node) == NOWHERE)
            return "node(s) didn't match pod topology spread constraints (missing required label)";
        if (!is_within_skew(constraint, node, lens_of(view)) ||
            (view == VIEW_NOW && !is_within_skew(constraint, node, LENS_PRESENT)))
            return "node(s) didn't match pod topology spread constraints";
    }
    return NULL;
}

bool spreading_pre_score(struct spreading *rule, const struct task *task, enum view view)
{

    if (rule->shape != task->shape)
        list_constraints(rule, task->shape);
    rule->lens = lens_of(view);
    return rule->constraints.count > 0;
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

static bool has_every_key(const struct spreading *rule, uint32_t node)
{
    FOR_EACH_IN_VECTOR (constraint, rule->constraints)
        if (tally_domain(constraint->tally, node) == NOWHERE)
            return false;
    return true;
}

/* A pod weighs more where there are more domains to choose from, since each then has fewer. */
static void add_crowding(struct spreading *rule, const struct constraint *constraint,
                         const uint32_t *nodes, size_t count)
{
    const struct tally *tally = constraint->tally;
    memset(rule->is_met, 0, tally->criterion.topology->domain_count * sizeof(bool));
    uint32_t domains = 0;
    for (size_t i = 0; i < count; i++)
        if (rule->crowding[i] >= 0) {
            domains += !rule->is_met[tally_domain(tally, nodes[i])];
            rule->is_met[tally_domain(tally, nodes[i])] = true;
        }
    int64_t weight = natural_logarithm(domains + 2);
    int64_t tolerance = (int64_t)(constraint->spread->max_skew - 1) * ONE;
    for (size_t i = 0; i < count; i++)
        if (rule->crowding[i] >= 0)
            rule->crowding[i] += tally_count(tally, nodes[i], rule->lens) * weight + tolerance;
}

/* A node that lacks a key has a crowding of -1, and gets nothing. */
void spreading_score(struct spreading *rule, struct scoring scoring)
{
    const uint32_t *nodes = scoring.nodes;
    size_t count = scoring.count;
    if (!rule->crowding) {
        uint32_t node_count = rule->tallies->state->nodes->node_count;
        rule->crowding = ARENA_NEW(&rule->tallies->state->arena, int64_t, node_count);
        rule->is_met = ARENA_NEW(&rule->tallies->state->arena, bool, node_count);
    }
    int64_t *crowding = rule->crowding;
    for (size_t i = 0; i < count; i++)
        crowding[i] = has_every_key(rule, nodes[i]) ? 0 : -1;
    FOR_EACH_IN_VECTOR (constraint, rule->constraints)
        add_crowding(rule, constraint, nodes, count);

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
            scoring.scores[i] +=
                scoring.weight *
                (most ? scoring.most * (most + least - crowding[i]) / most : scoring.most);
}
