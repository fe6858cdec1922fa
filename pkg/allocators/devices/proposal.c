/* Builds allocations, and the claims that stand for plain requests. */
#include "allocators/devices/proposal.h"

#include "allocators/devices/needs.h"

enum {
    MAX_NAME_PREFIX = 200
};

const struct amount *proposal_surcharge(struct arena *arena, const struct solution *solution,
                                        const struct device_need *need)
{
    SHARED_AUTO const struct amount *cost = NULL;
    FOR_EACH_IN_VECTOR (pick, solution->picks) {
        const struct amount amount = {.name = pick->item->resource,
                                      .value = portion_cost(pick->item, pick->portion)};
        if (pick->need == need && amount.value > 0 && !pick->option->is_admin)
            resources_add(&cost, KEEP(arena, SHARE(&amount)), 1);
    }
    return KEEP(arena, cost_beyond(cost, need->charge));
}

static struct device_result result_of(struct arena *arena, const struct catalogue *catalogue,
                                      const struct pick *pick)
{
    const struct device *device = pick->item->device;
    size_t count = pick->portion ? list_length(device->capacities) : 0;
    struct amount *consumed = ARENA_NEW(arena, struct amount, count);
    for (size_t i = 0; i < count; i++)
        consumed[i] =
            (struct amount){.name = device->capacities[i].name, .value = pick->portion[i]};
    return (struct device_result){.request = pick->option->name,
                                  .pool_id = pick->pool->id,
                                  .driver = pick->pool->slices->slice->driver,
                                  .pool = pick->pool->slices->slice->pool,
                                  .device = device->name,
                                  .consumed = KEEP(arena, resources_intern(consumed, count)),
                                  .class = catalogue_class(catalogue, pick->option->ask->class),
                                  .is_share = pick->portion != NULL,
                                  .is_admin = pick->option->is_admin};
}

/* One term: the node itself if a device is tied to it, or else all that the devices require. */
static const struct node_term *reach_of(struct arena *arena, const struct solution *solution,
                                        const struct device_need *need, const struct node *node)
{
    VECTOR(struct requirement) requirements = {0};
    FOR_EACH_IN_VECTOR (pick, solution->picks) {
        const struct device *device = pick->item->device;
        if (pick->need != need)
            continue;
        if (device->node || device->binds_to_node) {
            requirements.count = 0;
            PUSH(arena, requirements,
                 (struct requirement){.values = KEEP(arena, atom_list_new(&node->name, 1)),
                                      .match = MATCH_NAME_IN});
            break;
        }
        FOR_EACH (requirement, device->reach ? device->reach->selector->requirements : NULL) {
            bool is_known = false;
            FOR_EACH_IN_VECTOR (known, requirements)
                is_known |= memcmp(known, requirement, sizeof *known) == 0;
            if (!is_known)
                PUSH(arena, requirements, *requirement);
        }
    }
    const struct selector selector = {
        .requirements = KEEP(arena, INTERN_LIST(requirements.items, requirements.count))};
    return selector.requirements
               ? KEEP(arena,
                      INTERN(&(struct node_term){.selector = KEEP(arena, INTERN(&selector))}))
               : NULL;
}

static const struct device_allocation *allocation_of(struct arena *arena,
                                                     const struct catalogue *catalogue,
                                                     const struct solution *solution,
                                                     const struct device_need *need,
                                                     const struct node *node)
{
    VECTOR(struct device_result) results = {0};
    FOR_EACH (request, need->spec->requests)
        FOR_EACH_IN_VECTOR (pick, solution->picks)
            if (pick->need == need && pick->request == request)
                PUSH(arena, results, result_of(arena, catalogue, pick));
    return KEEP(arena, SHARE(&(struct device_allocation){
                           .results = KEEP(arena, SHARE_LIST(results.items, results.count)),
                           .reach = reach_of(arena, solution, need, node)}));
}

/* The name is not left to the API server, so that creating the claim can be repeated. */
static const struct device_claim *extended_claim(struct arena *arena, const struct task *task,
                                                 const struct device_need *need,
                                                 const struct node *node)
{
    VECTOR(struct device_request) requests = {0};
    FOR_EACH (request, need->spec->requests)
        if (request_applies_on(request, node))
            PUSH(arena, requests, *request);
    const struct claim_spec spec = {.requests =
                                        KEEP(arena, INTERN_LIST(requests.items, requests.count))};

    g_autofree char *attempt = g_strjoin(" ", task->uid, node->name, task->version, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, attempt, -1);
    size_t length = MIN(strlen(task->name), MAX_NAME_PREFIX);
    while (length > 0 && !g_ascii_isalnum(task->name[length - 1]))
        length--;
    atom name =
        KEEP(arena, atom_printf("%.*s-extended-resources-%.10s", (int)length, task->name, hash));
    return KEEP(arena, SHARE(&(struct device_claim){
                           .id = KEEP(arena, device_claim_id(task->namespace, name)),
                           .namespace = task->namespace,
                           .name = name,
                           .controller = task->uid,
                           .spec = KEEP(arena, INTERN(&spec)),
                           .is_extended = true}));
}

/* NULL for a pod that does not exist. */
static const struct device_claim *claim_behind(const struct ledger *ledger, const struct task *task,
                                               const struct device_need *need)
{
    const struct claim_reference *references =
        task->ties->claims ? task->ties->claims->references : NULL;
    atom own = references ? references[need->reference].id : NULL;
    return ledger_find(ledger, need->claim ?: own)->claim;
}

static struct assumed_devices assume(struct arena *arena, const struct allocator_data *data,
                                     const struct task *task, const struct device_need *need,
                                     const struct node *node)
{
    /* Only a pod that exists has a version. */
    struct assumed_devices assumed = {.task = task,
                                      .reference = need->reference,
                                      .is_extended = need->is_extended,
                                      .is_foreseen = need->is_extended && !task->version};
    assumed.claim = need->is_extended ? extended_claim(arena, task, need, node)
                                      : claim_behind(data->ledger, task, need);
    if (!assumed.claim) {
        atom id = KEEP(arena, atom_printf("%s#%u", task->uid, need->reference));
        assumed.claim =
            KEEP(arena, SHARE(&(struct device_claim){.id = id, .name = id, .spec = need->spec}));
        assumed.is_foreseen = true;
    }
    const struct account *account = ledger_find(data->ledger, need->claim);
    assumed.allocation = account_allocation(account);
    assumed.is_new = !account_written(account);
    assumed.is_listed = atom_list_contains(assumed.claim->consumers, task->uid);
    return assumed;
}

const struct choice *proposal_choices(const struct allocator_data *data, const struct task *task,
                                      const struct node *node, const struct solution *solution)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(struct choice) choices = {0};
    FOR_EACH (need, task->shape->devices) {
        struct assumed_devices assumed = assume(&arena, data, task, need, node);
        bool is_needless = need->is_extended && !assumed.claim->spec->requests;
        if (is_needless && !(task->ties->claims && task->ties->claims->announced))
            continue;
        if (!is_needless && !assumed.allocation)
            assumed.allocation = allocation_of(&arena, data->catalogue, solution, need, node);
        PUSH(&arena, choices,
             (struct choice){.key = KEEP(&arena, atom_printf("devices %s", assumed.claim->id)),
                             .name = assumed.claim->name,
                             .version = assumed.claim->version,
                             .assumed_devices = KEEP(&arena, SHARE(&assumed)),
                             .surcharge = proposal_surcharge(&arena, solution, need),
                             .when_failed = REASON_CLAIM_NOT_ALLOCATED,
                             .when_broken = REASON_CLAIM_CHANGED,
                             .has_steps = true});
    }
    return SHARE_LIST(choices.items, choices.count);
}
