/* cmocka, the headers that it needs first, and a runner for tables of cases. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* Runs `check` once for each row of `rows`, under the row's `name`, with the row as its state.
 * Evaluates to the number of failures. */
#define RUN_TABLE(check, rows)                                                      \
    ({                                                                              \
        struct CMUnitTest table_[G_N_ELEMENTS(rows)];                               \
        for (size_t i_ = 0; i_ < G_N_ELEMENTS(rows); i_++)                          \
            table_[i_] = (struct CMUnitTest){.name = (rows)[i_].name,               \
                                             .test_func = (check),                  \
                                             .initial_state = (void *)&(rows)[i_]}; \
        cmocka_run_group_tests_name(#rows, table_, NULL, NULL);                     \
    })

/* On a line of its own, makes the linker send the function's callers to its __wrap_ twin. */
#define WRAP(function) typeof(function) __real_##function, __wrap_##function

#define assert_contains(text, part)                                               \
    do {                                                                          \
        const char *text_ = (text);                                               \
        if (!text_ || !strstr(text_, (part)))                                     \
            fail_msg("\"%s\" lacks \"%s\"", text_ ? text_ : "(nothing)", (part)); \
    } while (0)
