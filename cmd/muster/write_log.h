/* Logs and counts the writes that dispatch attempts. */
#pragma once

#include "dashboard/dashboard.h"
#include "monitor.h"

/* Plain data, which belongs to the thread that writes. */
struct write_log {
    struct witness witness; /* first, so that its address is the log's */
    struct monitor *monitor;
    struct dashboard *dashboard; /* may be NULL */
    bool dry_run;
    millis period_start;
    uint64_t failures; /* in this period */
};

/* Borrows the monitor. */
struct write_log write_log_new(struct monitor *monitor, struct dashboard *dashboard, bool dry_run);

/* To be called often. At the end of each period, it says how many failures were left out. */
void write_log_tick(struct write_log *log);
