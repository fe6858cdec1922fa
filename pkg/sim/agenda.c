/* A sorted sequence of appointments. */
#include "sim/agenda.h"

static int by_time(gconstpointer left, gconstpointer right, gpointer data G_GNUC_UNUSED)
{
    const struct appointment *a = left, *b = right;
    return COMPARE(a->at, b->at) ?: COMPARE(a->serial, b->serial);
}

void agenda_init(struct agenda *agenda)
{
    *agenda = (struct agenda){.appointments = g_sequence_new(g_free)};
}

void agenda_clear(struct agenda *agenda)
{
    g_sequence_free(agenda->appointments);
}

GSequenceIter *agenda_add(struct agenda *agenda, struct appointment appointment)
{
    appointment.serial = agenda->serial++;
    return g_sequence_insert_sorted(agenda->appointments,
                                    g_memdup2(&appointment, sizeof appointment), by_time, NULL);
}

millis agenda_next_time(const struct agenda *agenda)
{
    if (g_sequence_is_empty(agenda->appointments))
        return NEVER;
    const struct appointment *next =
        g_sequence_get(g_sequence_get_begin_iter(agenda->appointments));
    return next->at;
}

struct appointment agenda_take(struct agenda *agenda)
{
    GSequenceIter *first = g_sequence_get_begin_iter(agenda->appointments);
    struct appointment next = *(const struct appointment *)g_sequence_get(first);
    g_sequence_remove(first);
    return next;
}
