/* Each function returns a new reference to a reason, or NULL. */
#include "allocators/devices/readiness.h"

/* The API server does not limit a pod's claims, and each request deepens the search. */
enum {
    MAX_POD_REQUESTS = 256
};

static const struct reason *reference_problem(const struct allocator_data *data,
                                              const struct task *task,
                                              const struct claim_reference *reference)
{
    if (data->unserved_api)
        return reason_printf(REASON_UNSUPPORTED, "spec.resourceClaims, on a cluster without %s,",
                             data->unserved_api);
    if (reference->foreseen)
        return NULL;
    const struct account *account = ledger_find(data->ledger, reference->id);
    const struct device_claim *claim = account->claim;
    if (!claim && reference->is_generated)
        return REASON(REASON_CLAIM_NOT_CREATED, .name = reference->entry);
    if (!claim)
        return REASON(REASON_CLAIM_NOT_FOUND, .name = reference->name);
    if (claim->deleting)
        return REASON(REASON_CLAIM_DELETING, .name = claim->name);
    if (reference->is_generated && claim->controller != task->uid)
        return REASON(REASON_CLAIM_NOT_OWNED, .name = claim->name);
    return account_is_being_undone(account) ? REASON(REASON_CLAIM_BEING_FREED, .name = claim->name)
                                            : NULL;
}

static const struct reason *selector_error(atom error)
{
    return error ? REASON(REASON_SELECTOR_FAILED, .text = error) : NULL;
}

/* Adds the fewest devices that it could take to `*count`. */
static const struct reason *request_problem(struct allocator_data *data,
                                            const struct device_request *request, int64_t *count)
{
    bool has_match = false;
    atom error = NULL;
    int32_t fewest = MAX_RESULTS + 1;
    FOR_EACH (option, request->options) {
        const struct census *census = census_for(data, option);
        if (!census->class)
            return REASON(REASON_DEVICE_CLASS_NOT_FOUND, .name = option->ask->class);
        const struct reason *problem =
            census->class->selection->problem ?: census->selection->problem;
        if (problem)
            return REF(problem);
        has_match |= census->has_match;
        error = error ?: census->error;
        fewest = MIN(fewest, MAX(option->count, 1));
    }
    *count += fewest;
    if (*count > MAX_RESULTS)
        return REASON(REASON_TOO_MANY_DEVICES, .limit = MAX_RESULTS);
    SHARED_AUTO const struct reason *note = selector_error(error);
    return has_match ? NULL : REASON(REASON_NO_DEVICE_MATCHES, .name = request->name, .note = note);
}

static const struct reason *need_problem(struct allocator_data *data,
                                         const struct device_need *need)
{
    if (need->claim && account_allocation(ledger_find(data->ledger, need->claim)))
        return NULL;
    const struct reason *problem = REF(need->spec->problem);
    int64_t count = 0;
    /* A node may advertise a plain resource, and then needs no device for it. */
    FOR_EACH (request, need->spec->requests)
        if (!request->resource || g_str_has_prefix(request->resource, CLASS_RESOURCE_PREFIX))
            problem = problem ?: request_problem(data, request, &count);
    return problem;
}

const struct reason *readiness_pre_enqueue(struct allocator_context *self, const struct task *task)
{
    const struct reason *problem = NULL;
    size_t requests = 0;
    FOR_EACH (reference, task->ties->claims ? task->ties->claims->references : NULL)
        problem = problem ?: reference_problem(self->data, task, reference);
    FOR_EACH (need, task->shape->devices) {
        problem = problem ?: need_problem(self->data, need);
        requests += list_length(need->spec->requests);
    }
    if (problem || requests <= MAX_POD_REQUESTS)
        return problem;
    return reason_printf(REASON_INVALID_SPEC,
                         "the pod has %zu device requests, and the limit is %d", requests,
                         MAX_POD_REQUESTS);
}

const struct reason *readiness_remark(struct allocator_context *self, const struct task *task)
{
    atom error = NULL;
    FOR_EACH (need, task->shape->devices)
        FOR_EACH (request, need->spec->requests)
            FOR_EACH (option, request->options)
                error = error ?: census_for(self->data, option)->error;
    return selector_error(error);
}
