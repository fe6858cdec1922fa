/* Like the real API server, this one lets two claims have one device. */
#include "support/devices.h"

#include "support/notation.h"
#include "support/queries.h"
#include "support/server.h"
#include "support/test.h"

#include "support/drafts.h"

static void add_class(struct cluster *cluster, const char *name, const char *where,
                      const char *resource)
{
    struct arena *arena = &cluster->arena;
    atom expression = atom_from(arena, where);
    const struct device_class class = {
        .name = atom_from(arena, name),
        .selection = KEEP(arena, selection_new(KEEP(arena, atom_list_new(&expression, 1)))),
        .resource = atom_from(arena, resource)};
    if (!cluster_find(cluster, KIND_DEVICE_CLASS, name))
        cluster_apply(cluster, &(struct change){.kind = KIND_DEVICE_CLASS,
                                                .name = class.name,
                                                .device_class = KEEP(arena, SHARE(&class))});
}

/* `halves` has a bit for each half of the card that it takes. */
static struct device device_of(struct arena *arena, const struct slice_recipe *recipe, atom driver,
                               uint32_t index, unsigned halves)
{
    static const char *const suffixes[] = {"", "a", "b", ""};
    static const char *const counters[] = {NULL, "a=1", "b=1", "a=1 b=1"};
    total memory = halves == 3 ? 80 : 40;
    struct cel_property attributes[] = {
        {driver, atom_from(arena, "index"), .number = index},
        {driver, atom_from(arena, "pair"), .number = index / 2},
        {driver, atom_from(arena, "whole"), .number = halves == 3, .type = CEL_BOOL}};
    const struct cel_device properties = {
        driver, KEEP(arena, cel_properties_intern(attributes, G_N_ELEMENTS(attributes))),
        .allow_multiple_allocations = recipe->is_shareable};
    const struct device_capacity capacity = {atom_from(arena, "memory"), .value = memory,
                                             .fallback = memory, .max = memory};
    const struct counter_set consumed = {KEEP(arena, atom_printf("card-%u", index)),
                                         .counters = resources_from(arena, counters[halves])};
    return (struct device){
        .name = KEEP(arena, atom_printf("%s%u%s", driver, index, suffixes[halves])),
        .properties = KEEP(arena, INTERN(&properties)),
        .capacities = KEEP(arena, SHARE(&capacity)),
        .taints = index + 1 == recipe->count ? taints_from(arena, recipe->taints) : NULL,
        .consumes = recipe->has_halves ? KEEP(arena, SHARE(&consumed)) : NULL,
        .node = atom_from(arena, recipe->node)};
}

void cluster_add_slice(struct cluster *cluster, const struct slice_recipe *recipe)
{
    struct arena *arena = &cluster->arena;
    add_class(cluster, "gpu", "device.driver == 'gpu' && device.attributes['gpu'].whole",
              "nvidia.com/gpu");
    add_class(cluster, "any", "true", NULL);
    struct device_slice slice = {.driver = atom_from(arena, recipe->driver ?: "gpu"),
                                 .slice_count = 1 + recipe->is_incomplete};
    slice.node = slice.pool = atom_from(arena, recipe->node);
    slice.name = slice.pool_id = KEEP(arena, device_pool_id(slice.driver, slice.pool));
    VECTOR(struct device) devices = {0};
    VECTOR(struct counter_set) cards = {0};
    for (uint32_t index = 0; index < recipe->count; index++) {
        PUSH(arena, devices, device_of(arena, recipe, slice.driver, index, 3));
        if (recipe->has_halves)
            PUSH(arena, cards, *devices.items[devices.count - 1].consumes);
        for (unsigned half = 1; recipe->has_halves && half <= 2; half++)
            PUSH(arena, devices, device_of(arena, recipe, slice.driver, index, half));
    }
    slice.devices = KEEP(arena, SHARE_LIST(devices.items, devices.count));
    slice.counter_sets = KEEP(arena, SHARE_LIST(cards.items, cards.count));
    cluster_apply(cluster, &(struct change){.kind = KIND_DEVICE_SLICE,
                                            .name = slice.name,
                                            .device_slice = KEEP(arena, SHARE(&slice))});
}

static struct subrequest subrequest_from(struct arena *arena, const struct ask_recipe *recipe,
                                         size_t number)
{
    atom where = atom_from(arena, recipe->where);
    const struct amount memory = {atom_from(arena, "memory"), .value = recipe->memory};
    const struct device_ask ask = {
        atom_from(arena, recipe->class ?: "gpu"), KEEP(arena, atom_list_new(&where, where != NULL)),
        .capacity = recipe->memory ? KEEP(arena, INTERN(&memory)) : NULL};
    return (struct subrequest){.name = KEEP(arena, atom_printf("r%zu", number)),
                               .ask = KEEP(arena, INTERN(&ask)),
                               .tolerations = tolerations_from(arena, recipe->tolerations),
                               .count = recipe->count,
                               .is_admin = recipe->is_admin};
}

const struct claim_spec *claim_spec_from(struct cluster *cluster,
                                         const struct claim_spec_recipe *recipe)
{
    struct arena *arena = &cluster->arena;
    VECTOR(struct device_request) requests = {0};
    struct subrequest options[MAX_ASK_RECIPES];
    for (size_t i = 0, first = 0; i < MAX(recipe->count, 1); i++) {
        options[i] = subrequest_from(arena, &recipe->asks[i], i);
        first = recipe->asks[i].is_alternative ? first : i;
        requests.count -= first < i && requests.items;
        PUSH(arena, requests,
             (struct device_request){options[first].name,
                                     .options =
                                         KEEP(arena, INTERN_LIST(&options[first], i + 1 - first))});
    }
    const struct device_constraint constraint = {
        .domain = atom_from(arena, "gpu"),
        .id = atom_from(arena, recipe->match ?: recipe->distinct),
        .is_distinct = recipe->distinct != NULL};
    return KEEP(arena,
                INTERN(&(struct claim_spec){
                    .requests = KEEP(arena, INTERN_LIST(requests.items, requests.count)),
                    .constraints = constraint.id ? KEEP(arena, INTERN(&constraint)) : NULL}));
}

static void store(struct cluster *cluster, struct device_claim claim)
{
    claim.version = server_new_version(cluster);
    cluster_apply(cluster, &(struct change){.kind = KIND_DEVICE_CLAIM,
                                            .namespace = claim.namespace,
                                            .name = claim.name,
                                            .uid = claim.uid,
                                            .device_claim = KEEP(&cluster->arena, SHARE(&claim))});
}

static const struct device_claim *claim_named(const struct cluster *cluster, const char *name)
{
    const struct change *known = cluster_find(cluster, KIND_DEVICE_CLAIM, name);
    return known ? known->device_claim : NULL;
}

const struct task *claiming(struct cluster *cluster, const char *name,
                            const struct claim_spec *spec)
{
    struct arena *arena = &cluster->arena;
    const struct claim_reference reference = {.name = atom_from(arena, name),
                                              .id = KEEP(arena, device_claim_id("default", name))};
    if (spec)
        store(cluster, (struct device_claim){.id = reference.id,
                                             .namespace = atom_from(arena, "default"),
                                             .name = reference.name,
                                             .uid = server_new_uid(cluster),
                                             .spec = spec});
    const struct pod_claims claims = {.references = KEEP(arena, INTERN(&reference))};
    struct task *task = TASK_WITH(arena, ties, .claims = KEEP(arena, INTERN(&claims)));
    task->has_device_claims = true;
    return task;
}

void cluster_add_claimants(struct cluster *cluster, const struct claim_spec *spec,
                           const struct job_recipe *recipe)
{
    for (uint32_t i = 0; i < recipe->count; i++) {
        struct job_recipe one = *recipe;
        one.count = 1;
        one.task =
            claiming(cluster, KEEP(&cluster->arena, atom_printf("%s-%u", recipe->name, i)), spec);
        cluster_add_pods(cluster, &one);
    }
}

void cluster_allocate(struct cluster *cluster, const char *claim, const char *node,
                      const char *device)
{
    struct arena *arena = &cluster->arena;
    struct device_claim draft = *claim_named(cluster, claim);
    const struct device_result result = {.request = atom_from(arena, "r0"),
                                         .pool_id = KEEP(arena, device_pool_id("gpu", node)),
                                         .pool = atom_from(arena, node),
                                         .device = atom_from(arena, device)};
    draft.allocation =
        KEEP(arena, SHARE(&(struct device_allocation){.results = KEEP(arena, SHARE(&result))}));
    store(cluster, draft);
}

const char *cluster_devices(struct cluster *cluster, const char *claim)
{
    const struct device_allocation *allocation = claim_named(cluster, claim)->allocation;
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (result, allocation ? allocation->results : NULL)
        g_string_append_printf(text, "%s%s/%s", text->len ? " " : "", result->pool, result->device);
    return KEEP(&cluster->arena, atom_new(text->str));
}

static const atom *consumers_with(struct arena *arena, const atom *consumers, atom uid,
                                  bool present)
{
    VECTOR(atom) kept = {0};
    FOR_EACH (consumer, consumers)
        if (*consumer != uid)
            PUSH(arena, kept, *consumer);
    if (present)
        PUSH(arena, kept, uid);
    return KEEP(arena, atom_list_new(kept.items, kept.count));
}

enum outcome devices_serve(struct cluster *cluster, const struct assumed_devices *assumed)
{
    const struct device_claim *claim = claim_named(cluster, assumed->claim->name);
    if (!claim || (assumed->step != STEP_PROTECT && claim->version != assumed->claim->version))
        return OUTCOME_STALE;
    if (assumed->step == STEP_RESERVE && server_chance(cluster, cluster->faults.refused_bind))
        return OUTCOME_REFUSED;
    struct device_claim draft = *claim;
    draft.has_finalizer |= assumed->step == STEP_PROTECT;
    if (assumed->step == STEP_RESERVE)
        draft.allocation = draft.allocation ?: assumed->allocation;
    if (assumed->step == STEP_DEALLOCATE)
        draft.allocation = NULL;
    if (assumed->step != STEP_PROTECT)
        FOR_EACH_IN_SET (pod, assumed->pods)
            draft.consumers = consumers_with(&cluster->arena, draft.consumers, pod->uid,
                                             assumed->step == STEP_RESERVE);
    if (assumed->step != STEP_PROTECT || !claim->has_finalizer)
        store(cluster, draft);
    FOR_EACH_IN_SET (pod, assumed->pods)
        devices_follow_pod(cluster, g_hash_table_lookup(cluster->server->pods_by_uid, pod->uid));
    return OUTCOME_DONE;
}

static const struct device_claim *claim_of(const struct cluster *cluster, const struct pod *pod)
{
    const struct pod_claims *claims = pod->task->ties->claims;
    return claims && claims->references ? claim_named(cluster, claims->references->name) : NULL;
}

static void drop_consumer(struct cluster *cluster, const struct appointment *appointment)
{
    const struct device_claim *claim = claim_of(cluster, appointment->pod);
    if (!claim || !atom_list_contains(claim->consumers, appointment->pod->task->uid))
        return;
    struct device_claim draft = *claim;
    draft.consumers =
        consumers_with(&cluster->arena, draft.consumers, appointment->pod->task->uid, false);
    if (!draft.consumers && draft.has_finalizer) {
        draft.allocation = NULL;
        draft.has_finalizer = false;
    }
    store(cluster, draft);
}

void devices_follow_pod(struct cluster *cluster, struct pod *pod)
{
    if (claim_of(cluster, pod) && (pod->gone || pod->task->phase >= POD_SUCCEEDED))
        server_schedule(
            cluster,
            (struct appointment){.at = cluster->now + SECOND, .keep = drop_consumer, .pod = pod});
}

void check_devices(struct cluster *cluster, bool is_at_rest)
{
    g_autoptr(GHashTable) holders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH_IN_VECTOR (pod, cluster->pods) {
        const struct device_claim *claim = (*pod)->gone ? NULL : claim_of(cluster, *pod);
        bool runs = task_holds_room((*pod)->task);
        if (!claim || !(runs || is_at_rest))
            continue;
        assert_int_equal(atom_list_contains(claim->consumers, (*pod)->task->uid), runs);
        assert_true(!runs || claim->allocation);
        assert_true(!claim->allocation || claim->consumers);
        FOR_EACH (result, claim->allocation ? claim->allocation->results : NULL) {
            char *key = g_strjoin("/", result->pool_id, result->device, NULL);
            const struct device_claim *other = g_hash_table_lookup(holders, key);
            g_hash_table_insert(holders, key, (gpointer)claim);
            assert_true(!other || other == claim || result->is_share || result->is_admin);
            assert_true(!runs || result->pool == (*pod)->task->node);
        }
    }
}
