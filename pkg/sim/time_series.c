/* Integrates levels into slots. */
#include "sim/time_series.h"

void time_series_init(struct time_series *timeline, size_t track_count)
{
    *timeline = (struct time_series){.tracks = g_new0(struct track, track_count),
                                     .track_count = track_count,
                                     .slot_width = SECOND};
}

void time_series_clear(struct time_series *timeline)
{
    g_clear_pointer(&timeline->tracks, g_free);
}

static void halve(struct track *track)
{
    for (size_t slot = 0; slot < TIMELINE_SLOTS; slot++)
        for (enum series series = 0; series < SERIES_COUNT; series++)
            track->slots[slot][series] =
                slot < TIMELINE_SLOTS / 2
                    ? track->slots[2 * slot][series] + track->slots[2 * slot + 1][series]
                    : 0;
}

static void catch_up(struct time_series *timeline, struct track *track, millis now)
{
    for (; now >= timeline->slot_width * TIMELINE_SLOTS; timeline->slot_width *= 2)
        for (size_t i = 0; i < timeline->track_count; i++)
            halve(&timeline->tracks[i]);
    while (track->since < now) {
        millis slot = track->since / timeline->slot_width;
        millis until = MIN(now, (slot + 1) * timeline->slot_width);
        for (enum series series = 0; series < LEVEL_COUNT; series++)
            track->slots[slot][series] += track->levels[series] * (double)(until - track->since);
        track->since = until;
    }
}

void time_series_add(struct time_series *timeline, millis now, size_t index, enum series series,
                     double amount)
{
    struct track *track = &timeline->tracks[index];
    catch_up(timeline, track, now);
    if (series < LEVEL_COUNT)
        track->levels[series] += amount;
    else
        track->slots[now / timeline->slot_width][series] += amount;
}

void time_series_close(struct time_series *timeline, millis end)
{
    for (size_t i = 0; i < timeline->track_count; i++)
        catch_up(timeline, &timeline->tracks[i], end);
    timeline->end = end;
}

size_t time_series_slot_count(const struct time_series *timeline)
{
    return (size_t)((timeline->end + timeline->slot_width - 1) / timeline->slot_width);
}

double time_series_value(const struct time_series *timeline, size_t track, enum series series,
                         size_t slot)
{
    double sum = timeline->tracks[track].slots[slot][series];
    millis span = MIN(timeline->slot_width, timeline->end - (millis)slot * timeline->slot_width);
    return series < LEVEL_COUNT ? sum / (double)span : sum;
}
