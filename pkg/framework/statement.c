/* Books a member's standing in the nodes, its gang, its queues and the census. */
#include "framework/statement.h"

#include "framework/job_info.h"
#include "framework/limits.h"
#include "framework/ranking.h"

static bool occupies_now(enum standing standing)
{
    return standing != STANDING_WAITING && standing != STANDING_HELD;
}

static void book_on_node(struct session *session, const struct member *member, int now, int later)
{
    claims_book_node(session, member->node, -1);
    FOR_EACH_IN_VECTOR (charge, member->footprint->charges) {
        size_t cell = node_table_cell(session->nodes, charge->column, member->node);
        session->room.idle[cell] -= now * charge->amount;
        session->room.future[cell] -= later * charge->amount;
        if (member->task->endless || member->task->stuck)
            session->room.drained[cell] -= later * charge->amount;
    }
    claims_book_node(session, member->node, 1);
    rankings_touch(session, member->node);
}

static void book_in_gang(struct session *session, const struct member *member, int now, int later)
{
    struct gang *gang = member->gang;
    limits_book_gang(session, gang, -1);
    FOR_EACH_IN_VECTOR (charge, member->footprint->charges) {
        total amount = charge->amount;
        gang->allocated[charge->column] += later * amount;
        for (struct account *account = gang->account; account; account = account->parent) {
            account->used[VIEW_NOW][charge->column] += now * amount;
            account->used[VIEW_FUTURE][charge->column] += later * amount;
        }
    }
    if (member->is_lost)
        later = 0;
    gang->present += (uint32_t)later;
    if (member->role != NOWHERE)
        gang->role_counts[member->role] += later;
    gang->placed += member->standing == STANDING_PLACED ? (uint32_t)later : 0;
    gang->held += member->standing == STANDING_HELD ? (uint32_t)later : 0;
    limits_book_gang(session, gang, 1);
}

static void book_eviction(const struct member *member, int sign)
{
    if (member->allowance)
        member->allowance->left -= sign;
    if (member->retries)
        member->retries->retries.left -= sign * member_retry_cost(member);
    if (!member->like_members)
        return;
    member->gang->kinds_evicted -= *member->like_members == 0;
    *member->like_members -= (uint32_t)sign;
    member->gang->kinds_evicted += *member->like_members == 0;
}

static void book(struct session *session, const struct member *member, int sign)
{
    enum standing standing = member->standing;
    if (standing == STANDING_WAITING)
        return;
    int now = occupies_now(standing) ? sign : 0;
    int later = member_is_present(member) ? sign : 0;
    if (member->node != NOWHERE)
        book_on_node(session, member, now, later);
    book_in_gang(session, member, now, later);
    if (standing == STANDING_EVICTED)
        book_eviction(member, sign);
}

static void relist(struct session *session, struct member *member)
{
    if (!census_concerns(session->census, member->task))
        return;
    if (member->listed && !member->task->node)
        census_remove(session->census, member->listed);
    HAND_OVER(member->listed, NULL);
    if (member->standing == STANDING_WAITING)
        return;
    struct task *copy = SHARE(member->task);
    if (!copy->node)
        ASSIGN(copy->node, session_node(session, member->node)->name);
    copy->held = member->standing == STANDING_HELD;
    copy->evicted_at = member->standing == STANDING_EVICTED ? session->now : 0;
    census_add(session->census, copy);
    member->listed = copy;
}

static void apply(struct session *session, struct move move)
{
    struct member *member = move.member;
    if (!member->has_moved)
        PUSH(&session->arena, session->moved, member);
    member->has_moved = true;
    FOR_EACH_HOOK (plugin, session, moved)
        plugin->hooks.moved(&plugin->context, member, -1);
    book(session, member, -1);
    member->standing = move.standing;
    member->node = move.node;
    book(session, member, 1);
    relist(session, member);
    FOR_EACH_HOOK (plugin, session, moved)
        plugin->hooks.moved(&plugin->context, member, 1);
    session->effort++;
}

void statement_move(struct session *session, struct member *member, enum standing standing,
                    uint32_t node)
{
    PUSH(&session->arena, session->log, (struct move){member, member->standing, member->node});
    apply(session, (struct move){member, standing, node});
}

void statement_shift_room(struct session *session, uint32_t node, uint32_t column, int64_t amount)
{
    if (amount == 0)
        return;
    claims_book_node(session, node, -1);
    session->room.future[node_table_cell(session->nodes, column, node)] += amount;
    claims_book_node(session, node, 1);
    rankings_touch(session, node);
}

void statement_roll_back(struct session *session, size_t mark)
{
    while (session->log.count > mark)
        apply(session, session->log.items[--session->log.count]);
}

void statement_commit(struct session *session, struct gang *actor)
{
    bool has_gained = false;
    bool gave_back = false;
    FOR_EACH_IN_VECTOR (move, session->log) {
        struct member *member = move->member;
        enum standing standing = member->standing;
        has_gained |= standing == STANDING_PLACED || standing == STANDING_EVICTED;
        gave_back |= move->standing == STANDING_RUNNING || move->standing == STANDING_HELD;
        session->has_leavers |= standing == STANDING_EVICTED;
        if (member->gang != actor && (standing == STANDING_EVICTED || standing == STANDING_WAITING))
            member->gang->has_lost = true;
    }
    if (has_gained && !actor->has_gained) {
        actor->has_gained = true;
        PUSH(&session->arena, session->gainers, actor);
    }
    session->generation += gave_back;
    session->log.count = 0;
}
