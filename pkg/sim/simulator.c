/* The loop: keep the appointments up to the next cycle, then let each pool schedule. */
#include "sim/world.h"

/* With nothing running and nothing to come, only the scheduler's own timers can start a job. This
 * long after the last event, they are not waited for any more. */
#define PATIENCE (60 * MINUTE)

static void run_until(struct world *world, millis time)
{
    while (agenda_next_time(&world->agenda) <= time)
        world_step(world);
    world->now = time;
}

static bool record(struct world *world, GError **error)
{
    for (size_t i = 0; i < world->pool_count; i++)
        if (!pool_record(world->pools[i], error))
            return false;
    return true;
}

static millis scheduler_due(const struct world *world)
{
    millis due = NEVER;
    for (size_t i = 0; i < world->pool_count; i++) {
        millis own = pool_next_due(world->pools[i]);
        due = MIN(due, own == NEVER ? NEVER : own - SIMULATION_EPOCH);
    }
    return due;
}

static millis next_cycle(const struct world *world)
{
    millis period = world->simulation->cycle_period;
    millis next = world->now + period;
    if (!world->simulation->fast_forward)
        return next;
    millis due = MIN(MIN(scheduler_due(world), agenda_next_time(&world->agenda)), SCENARIO_HORIZON);
    return MAX(next, (due + period - 1) / period * period);
}

static enum conclusion judge(struct world *world)
{
    struct spectator *spectator = world->simulation->spectator;
    if (agenda_next_time(&world->agenda) == NEVER) {
        if (world->jobs.length == 0)
            return CONCLUSION_FINISHED;
        if (scheduler_due(world) == NEVER || world->now - world->tally->now > PATIENCE)
            return CONCLUSION_STUCK;
    }
    if (spectator && spectator->follow &&
        !spectator->follow(spectator, world->now, world->tally->succeeded_pods))
        return CONCLUSION_INTERRUPTED;
    return CONCLUSION_NONE;
}

static bool run(struct world *world, GError **error)
{
    struct tally *tally = world->tally;
    millis limit = MIN(world->simulation->time_limit ?: NEVER, SCENARIO_HORIZON);
    for (millis time = 0; time <= limit; time = next_cycle(world)) {
        run_until(world, time);
        for (size_t i = 0; i < world->pool_count; i++)
            pool_schedule(world->pools[i]);
        if (!record(world, error))
            return false;
        tally->conclusion = judge(world);
        if (tally->conclusion == CONCLUSION_STUCK)
            tally->reason = world_explain_wait(world);
        if (tally->conclusion != CONCLUSION_NONE)
            return true;
    }
    bool is_between_cycles = world->now < limit;
    if (is_between_cycles)
        run_until(world, limit);
    bool is_done = world->jobs.length == 0 && agenda_next_time(&world->agenda) == NEVER;
    tally->conclusion = is_done ? CONCLUSION_FINISHED : CONCLUSION_TIMED_OUT;
    return !is_between_cycles || record(world, error);
}

bool simulate(const struct simulation *simulation, struct tally *tally, GError **error)
{
    struct world world;
    tally_init(tally, simulation->scenario);
    world_init(&world, simulation, tally);
    bool is_recorded = run(&world, error);
    bool was_cut =
        tally->conclusion == CONCLUSION_TIMED_OUT || tally->conclusion == CONCLUSION_INTERRUPTED;
    tally_close(tally, was_cut ? world.now : tally->now);
    world_finish(&world);
    return is_recorded;
}
