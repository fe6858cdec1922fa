/* A short array, kept in order by moving it. */
#include "dashboard/eviction_log.h"

#define ONE_OCCASION (30 * SECOND)

static void release(struct logged_eviction *entry)
{
    shared_unref(entry->task);
    shared_unref(entry->why);
}

void eviction_log_add(struct eviction_log *log, const struct task *task, const char *why,
                      millis now)
{
    for (struct logged_eviction *entry = log->entries; entry < log->entries + log->count; entry++)
        if (entry->task->job == task->job && g_strcmp0(entry->why, why) == 0 &&
            now - entry->at < ONE_OCCASION) {
            entry->pods++;
            return;
        }
    if (log->count == EVICTION_LOG_LENGTH)
        release(&log->entries[--log->count]);
    memmove(log->entries + 1, log->entries, log->count++ * sizeof *log->entries);
    log->entries[0] = (struct logged_eviction){REF(task), atom_new(why), now, 1};
}

struct eviction_log eviction_log_copy(const struct eviction_log *log)
{
    for (size_t i = 0; i < log->count; i++) {
        shared_ref(log->entries[i].task);
        shared_ref(log->entries[i].why);
    }
    return *log;
}

void eviction_log_clear(struct eviction_log *log)
{
    while (log->count > 0)
        release(&log->entries[--log->count]);
}
