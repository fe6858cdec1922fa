/* Reads what a sink wrote with DuckDB, which shares no code with the writer. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "kube/scratch.h"

/* The rows, a line each, with "|" between cells. The caller frees the result. */
static inline char *query(const char *sql)
{
    const char *argv[] = {"duckdb", "-no-init", "-list", "-noheader", "-c", sql, NULL};
    char *rows = NULL;
    int status = 0;
    assert_true(g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &rows,
                             NULL, &status, NULL));
    assert_int_equal(status, 0);
    return g_strchomp(rows);
}

#define assert_rows(sql, wanted)             \
    do {                                     \
        g_autofree char *rows_ = query(sql); \
        assert_string_equal(rows_, wanted);  \
    } while (0)

static inline size_t count_entries(const char *directory)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    size_t count = 0;
    while (listing && g_dir_read_name(listing))
        count++;
    return count;
}

/* As on a full disk, a write fails once a file would pass `size`. RLIM_INFINITY lifts that. */
static inline void limit_files(rlim_t size)
{
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = MIN(size, limit.rlim_max);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}
