/* Fills the sentences in with a reason's arguments. */
#include "status/message.h"

#include <inttypes.h>

#include "base/duration.h"
#include "status/sentences.h"

#define DETAIL_PREFIX "; nothing is reclaimed: "

enum condition_reason reason_shown_as(const struct reason *reason)
{
    return sentences[reason->code].shown_as;
}

static void append_reason(GString *text, const struct reason *reason);

static void append_number(GString *text, const struct reason *reason, total number)
{
    if (reason->resource)
        amount_format(text, reason->resource, number);
    else
        g_string_append_printf(text, "%" PRId64, (int64_t)number);
}

static void append_refusals(GString *text, const struct node_refusals *all)
{
    FOR_EACH (refusals, all)
        g_string_append_printf(text, "%c %" PRId64 " %s%s", refusals == all ? ':' : ',',
                               refusals->count, refusals->resource ? "Insufficient " : "",
                               refusals->resource ?: refusals->filter_reason);
}

/* `name` runs on to a closing brace. */
static void append_argument(GString *text, const struct reason *reason, const char *name)
{
#define IS(field) (strncmp(name, #field "}", sizeof #field) == 0)
    if (IS(have) || IS(want) || IS(limit)) {
        append_number(text, reason,
                      IS(have)   ? reason->have
                      : IS(want) ? reason->want
                                 : reason->limit);
    } else if (IS(duration)) {
        g_autofree char *duration = duration_format((millis)reason->want);
        g_string_append(text, duration);
    } else if (IS(refusals)) {
        append_refusals(text, reason->refusals);
    } else if (IS(cause)) {
        append_reason(text, reason->cause);
    } else {
        atom word = IS(namespace) ? reason->namespace
                    : IS(job)     ? reason->job
                    : IS(queue)   ? reason->queue
                                  : NULL;
        word = IS(resource) ? reason->resource
               : IS(name)   ? reason->name
               : IS(text)   ? reason->text
                            : word;
        g_string_append(text, word ?: "");
    }
#undef IS
}

static void append_reason(GString *text, const struct reason *reason)
{
    const char *rest = sentences[reason->code].text;
    for (const char *brace; (brace = strchr(rest, '{')); rest = strchr(brace, '}') + 1) {
        g_string_append_len(text, rest, brace - rest);
        append_argument(text, reason, brace + 1);
    }
    g_string_append(text, rest);
    if (reason->note)
        append_reason(text, reason->note);
    if (reason->detail)
        append_reason(g_string_append(text, DETAIL_PREFIX), reason->detail);
}

atom reason_message(const struct reason *reason)
{
    if (!reason)
        return NULL;
    g_autoptr(GString) text = g_string_sized_new(128);
    append_reason(text, reason);
    return atom_new(text->str);
}

const struct condition *reason_condition(const struct reason *reason)
{
    SHARED_AUTO atom message = reason_message(reason);
    return reason ? condition_new(reason_shown_as(reason), message) : NULL;
}

const struct condition *condition_memo_get(struct condition_memo *memo, const struct reason *reason)
{
    if (memo->reason != reason) {
        ASSIGN(memo->reason, reason);
        HAND_OVER(memo->condition, reason_condition(reason));
    }
    return memo->condition;
}

/* A number is an unquoted word that starts with a digit, so its unit goes with it. The caller frees
 * the result. */
static char *without_numbers(const char *message)
{
    GString *rest = g_string_new(NULL);
    bool is_quoted = false;
    bool is_in_name = false;
    const char *detail = strstr(message, DETAIL_PREFIX);
    for (const char *at = message; *at && at != detail;) {
        is_quoted ^= *at == '"';
        is_in_name = g_ascii_isalpha(*at) || (is_in_name && !strchr(" =(", *at));
        if (is_quoted || is_in_name || !g_ascii_isdigit(*at))
            g_string_append_c(rest, *at++);
        else
            while (g_ascii_isalnum(*at))
                at++;
    }
    return g_string_free(rest, false);
}

bool conditions_agree(const struct condition *a, const struct condition *b)
{
    if (a == b || !a || !b || a->reason != b->reason)
        return a == b;
    g_autofree char *first = without_numbers(a->message);
    g_autofree char *second = without_numbers(b->message);
    return g_str_equal(first, second);
}
