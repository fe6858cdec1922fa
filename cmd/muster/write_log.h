/* Logs and counts the writes that dispatch attempts. */
#pragma once

#include "dashboard/dashboard.h"
#include "monitor.h"

/* Plain data, which belongs to the thread that writes. */
struct journal {
    struct witness witness; /* first, so that its address is the journal's */
    struct monitor *monitor;
    struct dashboard *dashboard; /* may be NULL */
    bool dry_run;
    millis period_start;
    uint64_t failures; /* in this period */
};

/* Borrows the monitor. */
struct journal journal_new(struct monitor *monitor, struct dashboard *dashboard, bool dry_run);
