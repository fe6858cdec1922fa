/* Turns a server's address, as Kubernetes tools take it, into what libcurl takes. */
#include "kube/endpoint.h"

#include "kube/pem.h"

#define HTTPS_PORT 443

static bool is_loopback(const char *host)
{
    return g_str_equal(host, "localhost") || g_str_equal(host, "::1") ||
           (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
}

static GUri *parse_server(const char *server)
{
    g_autofree char *url = g_strconcat(strstr(server, "://") ? "" : "https://", server, NULL);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (!uri)
        return NULL;
    const char *scheme = g_uri_get_scheme(uri), *host = g_uri_get_host(uri);
    bool is_http = g_str_equal(scheme, "https") || g_str_equal(scheme, "http");
    bool has_extras = g_uri_get_userinfo(uri) || g_uri_get_query(uri) || g_uri_get_fragment(uri);
    return is_http && host && *host && !has_extras ? g_steal_pointer(&uri) : NULL;
}

bool endpoint_set_server(struct endpoint *endpoint, const char *server, const char *tls_name,
                         GError **error)
{
    g_autoptr(GUri) uri = parse_server(server);
    if (!uri)
        return FAIL(error, "the server must have the form http[s]://HOST[:PORT][/PATH]");
    const char *scheme = g_uri_get_scheme(uri), *host = g_uri_get_host(uri);
    int port = g_uri_get_port(uri);

    /* Like kubectl, and unlike libcurl, never take a proxy for loopback from the environment. */
    if (!endpoint->proxy && is_loopback(host))
        endpoint->proxy = g_strdup("");

    /* libcurl takes the name to send and verify from the URL alone. */
    if (tls_name && g_str_equal(scheme, "https")) {
        endpoint->connect_to = g_strdup_printf(strchr(host, ':') ? "::[%s]:%d" : "::%s:%d", host,
                                               port < 0 ? HTTPS_PORT : port);
        host = tls_name;
    }

    endpoint->url =
        g_uri_join(G_URI_FLAGS_ENCODED, scheme, NULL, host, port, g_uri_get_path(uri), NULL, NULL);
    if (g_str_has_suffix(endpoint->url, "/"))
        endpoint->url[strlen(endpoint->url) - 1] = '\0';
    return true;
}

bool endpoint_set_ca_file(struct endpoint *endpoint, const char *path, GError **error)
{
    g_autofree char *pem = NULL;
    if (!g_file_get_contents(path, &pem, NULL, error))
        return false;
    if (!pem_check_certificate(pem, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    endpoint->ca_file = g_strdup(path);
    return true;
}

bool endpoint_is_encrypted(const struct endpoint *endpoint)
{
    return g_str_has_prefix(endpoint->url, "https:");
}

void endpoint_clear(struct endpoint *endpoint)
{
    g_free(endpoint->url);
    g_free(endpoint->connect_to);
    g_free(endpoint->proxy);
    g_free(endpoint->ca_file);
    g_free(endpoint->ca);
    *endpoint = (struct endpoint){0};
}
