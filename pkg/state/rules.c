/* Combines the allocators' answers. */
#include "state/rules.h"

static unsigned index_of(const struct allocator_context *allocator)
{
    return (unsigned)(allocator - allocator->state->allocators.items);
}

const struct reason *state_pre_enqueue(struct state *state, const struct task *task)
{
    const struct reason *reason = NULL;
    FOR_EACH_ALLOCATOR (self, state, pre_enqueue)
        reason = reason ?: self->allocator->pre_enqueue(self, task);
    return reason;
}

const struct reason *state_remark(struct state *state, const struct task *task)
{
    const struct reason *remark = NULL;
    FOR_EACH_ALLOCATOR (self, state, remark)
        remark = remark ?: self->allocator->remark(self, task);
    return remark;
}

void state_amend_task(struct state *state, struct task *draft)
{
    if (!draft->ties->claims)
        return;
    SHARED_AUTO const struct shape *own = REF(draft->ties->own_shape ?: draft->shape);
    ASSIGN(draft->shape, own);
    FOR_EACH_ALLOCATOR (self, state, amend_shape)
        HAND_OVER(draft->shape, self->allocator->amend_shape(self, draft, draft->shape));
    if (draft->ties->own_shape || draft->shape != own)
        ASSIGN(EDIT(draft->ties)->own_shape, draft->shape == own ? NULL : own);
}

void state_review(struct state *state, struct review *review)
{
    FOR_EACH_ALLOCATOR (self, state, review)
        self->allocator->review(self, review);
    if (review->amends_nodes)
        state_amend_nodes(state);
}

unsigned state_pre_filter(struct state *state, const struct task *task, enum view view)
{
    unsigned filters = 0;
    FOR_EACH_ALLOCATOR (self, state, pre_filter)
        filters |= (unsigned)self->allocator->pre_filter(self, task, view) << index_of(self);
    return filters;
}

const char *state_filter(struct state *state, unsigned filters, const struct task *task,
                         uint32_t node, enum view view)
{
    const char *reason = NULL;
    for (; filters && !reason; filters &= filters - 1) {
        struct allocator_context *self = &state->allocators.items[__builtin_ctz(filters)];
        reason = self->allocator->filter(self, task, node, view);
    }
    return reason;
}

bool state_reads_labels(struct state *state, const struct task *task)
{
    bool reads = false;
    FOR_EACH_ALLOCATOR (self, state, reads_labels)
        reads = reads || self->allocator->pre_filter(self, task, VIEW_NOW);
    return reads;
}

bool state_confines(struct state *state, const struct task *task, uint32_t node)
{
    bool confines = false;
    FOR_EACH_ALLOCATOR (self, state, confines)
        confines = confines || self->allocator->confines(self, task, node);
    return confines;
}

const struct choice *state_reserve(struct state *state, const struct task *task, uint32_t node)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(struct choice) all = {0};
    FOR_EACH_ALLOCATOR (self, state, reserve)
        FOR_EACH (choice, KEEP(&arena, self->allocator->reserve(self, task, node))) {
            PUSH(&arena, all, *choice);
            all.items[all.count - 1].allocator = index_of(self);
        }
    return SHARE_LIST(all.items, all.count);
}

struct appraisal state_appraise(struct state *state, const struct task *task, uint32_t node)
{
    struct appraisal sum = {0};
    FOR_EACH_ALLOCATOR (self, state, appraise) {
        struct appraisal own = self->allocator->appraise(self, task, node);
        resources_add(&sum.surcharge, own.surcharge, 1);
        shared_unref(own.surcharge);
        sum.score += own.score;
    }
    return sum;
}

static bool passes_again(struct allocator_context *self, const struct allocation *allocation)
{
    const struct allocator *allocator = self->allocator;
    if (allocator->recheck)
        return allocator->recheck(self, allocation);
    return allocator->conflicts || !allocator->pre_filter(self, allocation->task, VIEW_NOW) ||
           !allocator->filter(self, allocation->task, allocation->node, VIEW_NOW);
}

bool state_recheck(struct state *state, const struct allocation *allocation)
{
    bool passes = true;
    FOR_EACH_ALLOCATOR (self, state, filter)
        passes = passes && passes_again(self, allocation);
    return passes;
}

unsigned state_traits(struct state *state, const struct shape *shape)
{
    unsigned traits = 0;
    FOR_EACH_ALLOCATOR (self, state, traits)
        traits |= self->allocator->traits(shape);
    return traits;
}

enum rivalry state_rivalry(struct state *state, const struct task *task, const struct task *other)
{
    enum rivalry most = RIVALRY_NONE;
    FOR_EACH_ALLOCATOR (self, state, rivalry) {
        enum rivalry rivalry = self->allocator->rivalry(self, task, other);
        most = MAX(most, rivalry);
    }
    return most;
}

bool state_conflicts(struct state *state, const struct allocation *placed,
                     const struct allocation *other)
{
    bool conflicts = false;
    FOR_EACH_ALLOCATOR (self, state, conflicts)
        conflicts = conflicts ||
                    (other->node != NOWHERE && self->allocator->conflicts(self, placed, other));
    return conflicts;
}

const atom *state_domain_keys(struct state *state, const struct task *task,
                              const struct task *other, bool repels)
{
    const atom *keys = NULL;
    FOR_EACH_ALLOCATOR (self, state, domain_keys)
        keys = keys ?: self->allocator->domain_keys(self, task, other, repels);
    return keys;
}

struct pre_bind_status state_pre_bind(struct state *state, const struct task *task,
                                      const struct node *node)
{
    struct pre_bind_status status = {0};
    FOR_EACH_ALLOCATOR (self, state, pre_bind)
        pre_bind_status_merge(&status, self->allocator->pre_bind(self, task, node));
    return status;
}

enum choice_state state_check_choice(struct state *state, const struct choice *choice,
                                     const struct choice **current)
{
    struct allocator_context *self = &state->allocators.items[choice->allocator];
    return self->allocator->check_choice(self, choice, current);
}
