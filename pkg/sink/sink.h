/* Where transitions and the results of cycles go. A sink belongs to one thread. */
#pragma once

#include "jobdb/transitions.h"

#define RESOURCE_GPU "nvidia.com/gpu"

/* One queue after a cycle. A share runs from 0 to 1. */
struct queue_stats {
    atom name;
    const struct amount *allocated;
    double fair_share;     /* by weight, among the queues that have jobs */
    double deserved_share; /* after demand and limits, on the scale of `actual_share` */
    double actual_share;   /* of its largest resource */
    uint32_t scheduled_pods;
    uint32_t preempted_pods;
};

struct cycle {
    millis at;
    const char *pool;
    VECTOR(struct queue_stats) queues; /* each that has ever had a job, in order of name */
};

/* Arguments are borrowed for the call. After a failure a sink can only be closed, and it then
 * leaves nothing behind. */
struct sink {
    bool (*on_transitions)(struct sink *self, const struct transitions *record, GError **error);
    bool (*on_cycle_end)(struct sink *self, const struct cycle *cycle, GError **error);
    /* Frees the sink, even if it fails. */
    bool (*close)(struct sink *self, GError **error);
};

/* Discards everything. */
struct sink *null_sink_new(void);

/* Writes jobs.parquet and queue_stats.parquet into a directory that exists. Their times count
 * seconds from `origin`. */
struct sink *parquet_sink_new(const char *directory, millis origin, GError **error);

enum sink_table {
    TABLE_JOBS,
    TABLE_QUEUES,
    TABLE_COUNT,
};

const char *sink_table_file_name(enum sink_table table);

/* A reader may take the footer from one edition of a file and the pages from the next. So an
 * interim edition only adds a row group to the one before, and only the final one is compact. */
enum edition {
    EDITION_INTERIM,
    EDITION_FINAL,
    EDITION_COUNT,
};

/* Keeps both tables in memory, with times since 1970. It never fails. */
struct sink *memory_sink_new(void);

size_t memory_sink_rows(const struct sink *sink, enum sink_table table);

/* A whole Parquet file of the rows so far. The caller releases the result. */
GBytes *memory_sink_contents(struct sink *sink, enum sink_table table, enum edition edition);
