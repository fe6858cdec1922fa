/* A claim counts for its devices once they are chosen, and until then for the least that they could
 * cost. Of the pods that share a claim, one carries it. */
#include "allocators/devices/needs.h"

#include "allocators/devices/portion.h"

/* Returns a new reference. Resources in nodes and shapes are compared by address. */
static const struct amount *interned(const struct amount *resources)
{
    return INTERN_LIST(resources, list_length(resources));
}

const struct amount *cost_beyond(const struct amount *cost, const struct amount *counted)
{
    g_autofree struct amount *beyond = g_new(struct amount, list_length(cost) + 1);
    size_t count = 0;
    FOR_EACH (amount, cost)
        if (amount->value > resources_get(counted, amount->name))
            beyond[count++] =
                (struct amount){.name = amount->name,
                                .value = amount->value - resources_get(counted, amount->name)};
    return resources_intern(beyond, count);
}

const struct node *needs_amend_node(struct allocator_context *self, const struct node *node)
{
    if (!node->claimable && !self->data->catalogue->resources)
        return REF(node);
    ARENA_AUTO struct arena arena = {0};
    SHARED_AUTO const struct amount *allocatable = REF(node->allocatable);
    resources_add(&allocatable, node->claimable, -1);
    /* Where a device plugin advertises the resource too, both describe the same cards. */
    VECTOR(struct amount) claimable = {0};
    FOR_EACH (amount, KEEP(&arena, catalogue_supply(self->data->catalogue, node)))
        if (resources_get(allocatable, amount->name) == 0)
            PUSH(&arena, claimable, *amount);
    struct node draft = *node;
    draft.claimable = KEEP(&arena, resources_intern(claimable.items, claimable.count));
    resources_add(&allocatable, draft.claimable, 1);
    draft.allocatable = KEEP(&arena, interned(allocatable));
    return INTERN(&draft);
}

/* The least that a request costs, whichever subrequest is taken. Notes its traits in the need. */
static struct amount appraise_request(struct allocator_data *data,
                                      const struct device_request *request,
                                      struct device_need *need)
{
    struct amount least = {0};
    bool is_first = true;
    bool has_alternatives = list_length(request->options) > 1;
    FOR_EACH (option, request->options) {
        const struct census *census = census_for(data, option);
        if (!census->has_match || option->count > MAX_RESULTS)
            continue;
        total cost =
            option->count > 0 ? (total)census->least * option->count : census->least_for_all;
        cost = census->resource && !option->is_admin && (is_first || least.name == census->resource)
                   ? cost
                   : 0;
        least = (struct amount){.name = census->resource,
                                .value = is_first ? cost : MIN(cost, least.value)};
        is_first = false;
        bool varies = has_alternatives || option->count == 0 || census->costs_vary;
        need->may_cost_more |= varies;
        need->prefers_nodes |= has_alternatives || census->has_parts;
        need->is_fungible &= !varies && cost > 0 && !census->has_parts && !census->is_selective;
    }
    return least;
}

/* Returns a new reference to the least that the need costs beyond the pod's plain requests. */
static const struct amount *appraise(struct allocator_data *data, struct device_need *need)
{
    const struct amount *sum = NULL;
    need->is_fungible = !need->spec->constraints;
    FOR_EACH (request, need->spec->requests) {
        const struct amount least = appraise_request(data, request, need);
        bool is_counted =
            request->resource && !g_str_has_prefix(request->resource, CLASS_RESOURCE_PREFIX);
        SHARED_AUTO const struct amount *term =
            least.value > 0 && !is_counted ? SHARE(&least) : NULL;
        resources_add(&sum, term, 1);
    }
    return sum;
}

struct amendment {
    struct arena arena;
    struct allocator_data *data;
    const struct task *task;
    const struct amount *plain;   /* the pod's own request */
    const struct amount *request; /* one reference */
    VECTOR(struct device_need) needs;
};

/* An assumed pod is amended before its choices are in the ledger. NULL stands for the claim of its
 * plain requests. */
static const struct device_allocation *chosen_for(const struct task *task,
                                                  const struct device_need *need)
{
    FOR_EACH (choice, task->life->choices) {
        const struct assumed_devices *assumed = choice->assumed_devices;
        if (assumed && assumed->is_extended == !need &&
            (!need || assumed->reference == need->reference))
            return assumed->allocation;
    }
    return NULL;
}

static void add_reference(struct amendment *amendment, const struct claim_reference *reference)
{
    struct arena *arena = &amendment->arena;
    const struct task *task = amendment->task;
    const struct account *account = ledger_find(amendment->data->ledger, reference->id);
    struct device_need need = {.spec = account->claim ? account->claim->spec : reference->foreseen,
                               .reference = (uint32_t)(reference - task->ties->claims->references)};
    if (!need.spec)
        return;
    const struct device_allocation *allocation =
        account_allocation(account) ?: chosen_for(task, &need);
    bool is_shared = SET_SIZE(account->pods) > 1;
    bool is_named = is_shared || (task->node ? !reference->is_generated : allocation != NULL);
    /* Another scheduler's pod needs no judging, and its selectors are then never run. */
    const struct amount *cost =
        task->membership ? KEEP(arena, appraise(amendment->data, &need)) : NULL;
    if (allocation)
        cost = KEEP(arena, allocation_cost(amendment->data->catalogue, need.spec, allocation));
    if (is_shared && account->carrier != task->uid && account->heir != task->uid)
        cost = NULL;
    need.claim = is_named ? reference->id : NULL;
    need.charge = KEEP(arena, cost_beyond(cost, reference->is_extended ? amendment->plain : NULL));
    need.may_cost_more |= is_shared;
    resources_add(&amendment->request, need.charge, 1);
    if (task->membership && !reference->is_extended)
        PUSH(arena, amendment->needs, need);
}

/* False if no node has the resource only as devices. */
static bool find_class(struct amendment *amendment, atom resource, atom *class)
{
    const struct catalogue *catalogue = amendment->data->catalogue;
    if (g_str_has_prefix(resource, CLASS_RESOURCE_PREFIX)) {
        *class = KEEP(&amendment->arena, atom_new(resource + strlen(CLASS_RESOURCE_PREFIX)));
        return true;
    }
    const struct device_class *serving = catalogue_class_serving(catalogue, resource);
    *class = serving ? serving->name : NULL;
    return resources_find(catalogue->resources, resource) != NULL;
}

static void add_plain_requests(struct amendment *amendment)
{
    struct arena *arena = &amendment->arena;
    VECTOR(struct device_request) requests = {0};
    FOR_EACH (plain, amendment->task->ties->claims->plain) {
        struct device_ask ask = {0};
        if (plain->count == 0 || !find_class(amendment, plain->resource, &ask.class))
            continue;
        const struct subrequest option = {.name = KEEP(arena, container_request_name(plain)),
                                          .ask = KEEP(arena, INTERN(&ask)),
                                          .count = plain->count};
        PUSH(arena, requests,
             (struct device_request){.name = option.name,
                                     .options = KEEP(arena, INTERN(&option)),
                                     .resource = plain->resource});
    }
    /* An earlier try may have named a claim in the pod's status, which must then be cleared. */
    if (requests.count == 0 &&
        !(amendment->task->ties->claims->plain && amendment->task->ties->claims->announced))
        return;
    const struct claim_spec spec = {.requests =
                                        KEEP(arena, INTERN_LIST(requests.items, requests.count))};
    struct device_need need = {.spec = KEEP(arena, INTERN(&spec)), .is_extended = true};
    const struct amount *beyond = KEEP(arena, appraise(amendment->data, &need));
    const struct device_allocation *allocation = chosen_for(amendment->task, NULL);
    if (allocation)
        beyond = KEEP(arena, cost_beyond(KEEP(arena, allocation_cost(amendment->data->catalogue,
                                                                     need.spec, allocation)),
                                         amendment->plain));
    SHARED_AUTO const struct amount *charge = REF(amendment->plain);
    resources_add(&charge, beyond, 1);
    need.charge = KEEP(arena, interned(charge));
    /* An init container may need devices of its own, which its plain request does not add. */
    need.may_cost_more |= requests.count > 1;
    resources_add(&amendment->request, beyond, 1);
    PUSH(arena, amendment->needs, need);
}

static bool is_concerned(const struct allocator_data *data, const struct pod_claims *claims)
{
    return claims && (claims->references || claims->announced || data->catalogue->classes.root);
}

const struct shape *needs_amend_shape(struct allocator_context *self, const struct task *task,
                                      const struct shape *shape)
{
    if (!is_concerned(self->data, task->ties->claims) || task->phase >= POD_SUCCEEDED)
        return REF(shape);
    struct amendment amendment = {.data = self->data, .task = task};
    struct arena *arena = &amendment.arena;
    VECTOR(struct amount) plain = {0};
    FOR_EACH (amount, shape->request)
        if (!g_str_has_prefix(amount->name, CLASS_RESOURCE_PREFIX))
            PUSH(arena, plain, *amount);
    amendment.plain = KEEP(arena, resources_intern(plain.items, plain.count));
    amendment.request = REF(amendment.plain);
    FOR_EACH (reference, task->ties->claims->references)
        add_reference(&amendment, reference);
    add_plain_requests(&amendment);

    struct shape draft = *shape;
    draft.request = KEEP(arena, interned(KEEP(arena, amendment.request)));
    draft.devices = KEEP(arena, INTERN_LIST(amendment.needs.items, amendment.needs.count));
    const struct shape *amended = INTERN(&draft);
    arena_clear(arena);
    return amended;
}
