/* The Parquet writer, as another program reads its files. */
#include "sink/parquet.h"

#include <math.h>

#include "reading.h"

static const struct parquet_column columns[] = {
    {"small", PARQUET_INT32}, {"large", PARQUET_INT64},     {"real", PARQUET_DOUBLE},
    {"text", PARQUET_STRING}, {"word", PARQUET_DICTIONARY},
};

static int enter(void **state)
{
    *state = scratch_enter();
    return 0;
}

static int leave(void **state)
{
    scratch_leave(*state);
    return 0;
}

static struct parquet_writer *open_table(void)
{
    struct parquet_writer *writer = parquet_open("t.parquet", columns, G_N_ELEMENTS(columns), NULL);
    assert_non_null(writer);
    return writer;
}

static bool add(struct parquet_writer *writer, int32_t small, int64_t large, double real,
                const char *text, const char *word)
{
    const union cell row[] = {
        {.integer = small}, {.integer = large}, {.real = real}, {.text = text}, {.text = word}};
    return parquet_add_row(writer, row, NULL);
}

static void an_empty_table_has_its_columns(void **state G_GNUC_UNUSED)
{
    assert_true(parquet_close(open_table(), NULL));
    assert_rows("SELECT count(*) FROM 't.parquet'", "0");
    assert_rows(
        "SELECT name, duckdb_type, repetition_type FROM parquet_schema('t.parquet') OFFSET 1",
        "small|INTEGER|REQUIRED\nlarge|BIGINT|REQUIRED\nreal|DOUBLE|REQUIRED\n"
        "text|VARCHAR|REQUIRED\nword|VARCHAR|REQUIRED");
}

static void extreme_values_and_their_bounds_survive(void **state G_GNUC_UNUSED)
{
    struct parquet_writer *writer = open_table();
    assert_true(add(writer, INT32_MAX, INT64_MAX, 0.25, "größe", "z"));
    assert_true(add(writer, INT32_MIN, INT64_MIN, -1e300, NULL, "é"));
    assert_true(parquet_close(writer, NULL));
    assert_rows("FROM 't.parquet'", "2147483647|9223372036854775807|0.25|größe|z\n"
                                    "-2147483648|-9223372036854775808|-1e+300||é");
    assert_rows("SELECT stats_min_value, stats_max_value, compression, encodings "
                "FROM parquet_metadata('t.parquet')",
                "-2147483648|2147483647|ZSTD|PLAIN\n"
                "-9223372036854775808|9223372036854775807|ZSTD|PLAIN\n"
                "-1e+300|0.25|ZSTD|PLAIN\n|größe|ZSTD|PLAIN\nz|é|ZSTD|PLAIN_DICTIONARY");
}

static void a_column_with_nan_has_no_bounds(void **state G_GNUC_UNUSED)
{
    struct parquet_writer *writer = open_table();
    assert_true(add(writer, 0, 0, NAN, "", ""));
    assert_true(add(writer, 0, 0, 2, "", ""));
    assert_true(parquet_close(writer, NULL));
    assert_rows("SELECT real FROM 't.parquet'", "nan\n2.0");
    assert_rows("SELECT stats_max_value FROM parquet_metadata('t.parquet') WHERE column_id = 2",
                "NULL");
}

static void every_row_of_several_groups_reads_back(void **state G_GNUC_UNUSED)
{
    struct parquet_writer *writer = open_table();
    for (int i = 0; i < 2 * PARQUET_GROUP_ROWS + 3; i++) {
        g_autofree char *text = g_strdup_printf("row %d", i);
        g_autofree char *word = g_strdup_printf("w%d", i % 1000);
        assert_true(add(writer, -i, (int64_t)i << 32, i / 4.0, text, word));
    }
    assert_true(parquet_close(writer, NULL));
    assert_rows("SELECT count(*) FROM (SELECT *, file_row_number AS i FROM 't.parquet') "
                "WHERE small = -i AND large = i << 32 AND real = i / 4 AND text = 'row ' || i "
                "AND word = 'w' || i % 1000",
                "131075");
    assert_rows("SELECT num_values, stats_min_value, stats_max_value "
                "FROM parquet_metadata('t.parquet') WHERE column_id = 0",
                "65536|-65535|0\n65536|-131071|-65536\n3|-131074|-131072");
}

static void long_rows_end_a_group_early(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strnfill(PARQUET_GROUP_BYTES / 1000, 'x');
    struct parquet_writer *writer = open_table();
    for (int i = 0; i < 1500; i++)
        assert_true(add(writer, i, 0, 0, text, ""));
    assert_true(parquet_close(writer, NULL));
    assert_rows("SELECT num_rows, num_row_groups FROM parquet_file_metadata('t.parquet')",
                "1500|2");
}

static void a_file_is_replaced_only_by_a_whole_one(void **state G_GNUC_UNUSED)
{
    assert_true(parquet_close(open_table(), NULL));
    struct parquet_writer *discarded = open_table();
    struct parquet_writer *kept = open_table();
    assert_true(add(discarded, 1, 0, 0, "", ""));
    assert_true(add(kept, 2, 0, 0, "", ""));
    parquet_discard(discarded);
    assert_rows("SELECT count(*) FROM 't.parquet'", "0");
    assert_true(parquet_close(kept, NULL));
    assert_rows("SELECT small FROM 't.parquet'", "2");
    assert_int_equal(count_entries("."), 1);
}

static void a_failed_write_is_named_and_leaves_nothing(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    limit_files(10);
    bool is_closed = parquet_close(open_table(), &error);
    limit_files(RLIM_INFINITY);
    assert_false(is_closed);
    assert_string_equal(error->message, "t.parquet: File too large");
    assert_int_equal(count_entries("."), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter, leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_empty_table_has_its_columns),
        TEST(extreme_values_and_their_bounds_survive),
        TEST(a_column_with_nan_has_no_bounds),
        TEST(every_row_of_several_groups_reads_back),
        TEST(long_rows_end_a_group_early),
        TEST(a_file_is_replaced_only_by_a_whole_one),
        TEST(a_failed_write_is_named_and_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
