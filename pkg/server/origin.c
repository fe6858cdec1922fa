/* Another site can point a name of its own at this address, and then read it as its own. So Host
 * must be a number, localhost, or the name that the operator gave. Its port may be any, since a
 * tunnel has one of its own. */
#include "server/origin.h"

#include <arpa/inet.h>

/* Without the port or brackets, in lower case. NULL if it is malformed. */
static char *name_of(const char *authority)
{
    g_autoptr(GRegex) form =
        g_regex_new("^(?|\\[([0-9a-fA-F:.]+)\\]|([-.\\w]+))(:\\d{1,5})?\\z", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *name =
        g_regex_match(form, authority, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return name ? g_ascii_strdown(name, -1) : NULL;
}

static bool is_number(const char *name)
{
    struct in6_addr address;
    return inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1;
}

const char *origin_refusal(const char *address, const char *host, const char *origin)
{
    g_autofree char *name = host ? name_of(host) : NULL;
    g_autofree char *own_name = name_of(address);
    if (!name || !(is_number(name) || g_str_equal(name, "localhost") || !g_strcmp0(name, own_name)))
        return "this server answers only to localhost, an IP address, or the name it listens on";
    g_autofree char *own_origin = g_strconcat("http://", host, NULL);
    if (origin && g_ascii_strcasecmp(origin, own_origin) != 0)
        return "this server answers only to its own pages";
    return NULL;
}
