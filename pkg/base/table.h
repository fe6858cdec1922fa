/* GLib's hash tables, keyed by address. Their order is arbitrary, so nothing may depend on it. */
#pragma once

#include "base/shared.h"

static inline void shared_table_release(gpointer value)
{
    shared_unref(value);
}

/* Holds a reference to each value, but not to its key, which the value should keep alive. */
static inline GHashTable *shared_table_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, shared_table_release);
}

/* NULL removes the key. */
static inline void shared_table_set(GHashTable *table, gconstpointer key, gconstpointer value)
{
    if (value)
        g_hash_table_replace(table, (gpointer)key, (gpointer)shared_ref(value));
    else
        g_hash_table_remove(table, key);
}

static inline GHashTableIter *table_start(GHashTableIter *cursor, GHashTable *table)
{
    g_hash_table_iter_init(cursor, table);
    return cursor;
}

static inline gpointer table_next(GHashTableIter *cursor)
{
    gpointer value;
    return g_hash_table_iter_next(cursor, NULL, &value) ? value : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare */
/* Points `item` at each value. The table must not change meanwhile. */
#define FOR_EACH_IN_TABLE(type, item, table)                                                       \
    for (GHashTableIter item##_cursor, *item##_at = table_start(&item##_cursor, table); item##_at; \
         item##_at = NULL)                                                                         \
        for (typeof(type) *item; (item = table_next(item##_at));)
/* NOLINTEND(bugprone-macro-parentheses) */
