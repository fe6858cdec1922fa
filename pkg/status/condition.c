/* Verdicts and their gists. */
#include "status/condition.h"

enum {
    MAX_MESSAGE_BYTES = 1000
};

static const char *const reason_names[REASON_COUNT] = {
    [REASON_UNSCHEDULABLE] = "Unschedulable",
    [REASON_WAITING_FOR_MEMBERS] = "WaitingForMembers",
    [REASON_GROUP_NOT_FOUND] = "GroupNotFound",
    [REASON_QUEUE_NOT_FOUND] = "QueueNotFound",
    [REASON_QUEUE_FORBIDDEN] = "QueueForbidden",
    [REASON_QUEUE_LIMIT] = "QueueLimit",
    [REASON_PREEMPTING] = "Preempting",
    [REASON_RESERVED] = "Reserved",
    [REASON_CANCELLED] = "Cancelled",
    [REASON_UNSUPPORTED] = "Unsupported",
    [REASON_INVALID_SPEC] = "InvalidSpec",
};

/* A number is an unquoted word that starts with a digit, so its unit goes with it. */
static atom gist_of(const char *message)
{
    char gist[MAX_MESSAGE_BYTES + 1];
    size_t length = 0;
    bool quoted = false;
    bool in_name = false;
    const char *details = strstr(message, NOTHING_RECLAIMED);
    for (const char *at = message; *at && at != details;) {
        quoted ^= *at == '"';
        in_name = g_ascii_isalpha(*at) || (in_name && !strchr(" =(", *at));
        if (quoted || in_name || !g_ascii_isdigit(*at)) {
            gist[length++] = *at++;
            continue;
        }
        while (g_ascii_isalnum(*at))
            at++;
    }
    gist[length] = '\0';
    return atom_new(gist);
}

const struct verdict *verdict_new(enum reason reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const char *end;
    g_utf8_validate_len(text, MIN(strlen(text), MAX_MESSAGE_BYTES), &end);
    text[end - text] = '\0';
    SHARED_AUTO atom message = atom_new(text);
    SHARED_AUTO atom gist = gist_of(text);
    return INTERN(&(struct verdict){.message = message, .gist = gist, .reason = reason});
}

const struct verdict *verdict_extend(const struct verdict *verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *more = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *details =
        strstr(verdict->message, NOTHING_RECLAIMED) ?: strchr(verdict->message, '\0');
    return verdict_new((enum reason)verdict->reason, "%.*s%s%s", (int)(details - verdict->message),
                       verdict->message, more, details);
}

bool verdicts_agree(const struct verdict *a, const struct verdict *b)
{
    return a == b || (a && b && a->reason == b->reason && a->gist == b->gist);
}

const char *reason_name(enum reason reason)
{
    ASSERT(reason < REASON_COUNT);
    return reason_names[reason];
}

enum reason reason_named(const char *name)
{
    enum reason reason = 0;
    while (reason < REASON_COUNT && g_strcmp0(name, reason_names[reason]) != 0)
        reason++;
    return reason;
}
