/* Where the configuration comes from, and what a kubeconfig may and may not say. */
#include <openssl/pem.h>

#include "kube/access.h"
#include "scratch.h"

/* The cluster is on line 4 and the user on line 6. */
#define KUBECONFIG(cluster, user)                             \
    "current-context: x\n"                                    \
    "contexts: [{name: x, context: {cluster: c, user: u}}]\n" \
    "clusters:\n"                                             \
    "- {name: c, cluster: {" cluster "}}\n"                   \
    "users:\n"                                                \
    "- {name: u, user: {" user "}}\n"
#define SERVER "server: 'https://api.test:6443'"
#define CLUSTER(fields) KUBECONFIG(fields, "")
#define USER(fields) KUBECONFIG(SERVER, fields)
#define EXEC(fields) "exec: {apiVersion: client.authentication.k8s.io/v1beta1, " fields "}"

/* Records what it was told, and prints a token made of its argument and a variable. */
static const char plugin[] =
    "#!/bin/sh\n"
    "printf %s \"$KUBERNETES_EXEC_INFO\" > info\n"
    "echo '{\"apiVersion\":\"client.authentication.k8s.io/v1beta1\",\"kind\":\"ExecCredential\","
    "\"status\":{\"token\":\"'\"$1$WHO\"'\"}}'\n";

static void write_key_pair(const char *certificate_path, const char *key_path)
{
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    X509 *certificate = X509_new();
    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 0);
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, NULL);
    BIO *certificate_file = BIO_new_file(certificate_path, "w");
    BIO *key_file = BIO_new_file(key_path, "w");
    g_assert(PEM_write_bio_X509(certificate_file, certificate));
    g_assert(PEM_write_bio_PrivateKey(key_file, key, NULL, NULL, 0, NULL, NULL));
    BIO_free(certificate_file);
    BIO_free(key_file);
    X509_free(certificate);
    EVP_PKEY_free(key);
}

static char *contents(const char *path)
{
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static void substitute_base64(GString *text, const char *mark, const char *path)
{
    g_autofree char *pem = contents(path);
    g_autofree char *base64 = g_base64_encode((const guchar *)pem, strlen(pem));
    g_string_replace(text, mark, base64, 0);
}

/* From a directory other than the current one, so that relative paths are put to the test. */
static struct kube_config *load(const char *text, const char *master, GError **error)
{
    g_autoptr(GString) filled = g_string_new(text);
    substitute_base64(filled, "CERTIFICATE", "etc/ca.crt");
    substitute_base64(filled, "KEY", "etc/ca.key");
    scratch_write("etc/config", filled->str);
    return kube_config_load("etc/config", master, error);
}

static void describe_part(GString *description, const char *name, const char *value)
{
    if (value)
        g_string_append_printf(description, " %s%s", name, value);
}

/* Checks the URL and everything else that is set, and frees `config`. */
static void expect(struct kube_config *config, const char *expected)
{
    assert_non_null(config);
    const struct endpoint *endpoint = &config->endpoint;
    struct credentials *credentials = kube_config_credentials(config, NULL);
    g_autoptr(GString) description = g_string_new(endpoint->url);
    describe_part(description, "via=", endpoint->connect_to);
    describe_part(description, "proxy=", endpoint->proxy);
    describe_part(description, "ca=", endpoint->ca_file ? strrchr(endpoint->ca_file, '/') : NULL);
    describe_part(description, "ca=", endpoint->ca ? "inline" : NULL);
    describe_part(description, "", endpoint->insecure ? "insecure" : NULL);
    describe_part(description, "token=", credentials->token);
    describe_part(description, "", credentials->certificate ? "certificate" : NULL);
    assert_string_equal(description->str, expected);
    credentials_release(credentials);
    kube_config_free(config);
}

struct row {
    const char *name;
    const char *text;
    const char *expected;
};

static const struct row accepted[] = {
    {"a token", USER("token: t"), "https://api.test:6443 token=t"},
    {"a token file wins over a token", USER("token: t, tokenFile: token"),
     "https://api.test:6443 token=filed"},
    {"certificate files",
     KUBECONFIG(SERVER ", certificate-authority: ca.crt",
                "client-certificate: ca.crt, client-key: ./ca.key"),
     "https://api.test:6443 ca=/ca.crt certificate"},
    {"inline certificates",
     KUBECONFIG(SERVER ", certificate-authority-data: CERTIFICATE",
                "client-certificate-data: CERTIFICATE, client-key-data: KEY"),
     "https://api.test:6443 ca=inline certificate"},
    {"a path prefix", CLUSTER("server: 'https://api.test/k8s/c%2F1/'"),
     "https://api.test/k8s/c%2F1"},
    {"a server without a scheme", CLUSTER("server: 'api.test:6443'"), "https://api.test:6443"},
    {"a TLS server name", CLUSTER("server: 'https://[2001:db8::1]', tls-server-name: api.test"),
     "https://api.test via=::[2001:db8::1]:443"},
    {"a proxy", CLUSTER(SERVER ", proxy-url: 'socks5://proxy.test:1080'"),
     "https://api.test:6443 proxy=socks5h://proxy.test:1080"},
    {"no proxy for loopback", CLUSTER("server: 'https://127.0.0.1'"), "https://127.0.0.1 proxy="},
    {"no verification", CLUSTER(SERVER ", insecure-skip-tls-verify: true"),
     "https://api.test:6443 insecure"},
    {"no credentials over plain HTTP", KUBECONFIG("server: 'http://api.test'", "token: t"),
     "http://api.test"},
    {"empty and unknown fields", USER("as: '', as-groups: [], tokenFile: '', new: 1, exec: null"),
     "https://api.test:6443"},
    {"a plugin", USER(EXEC("command: ./plugin, args: ['$a '], env: [{name: WHO, value: b}]")),
     "https://api.test:6443 token=$a b"},
    {"a token wins over a plugin", USER("token: t, " EXEC("command: ./absent")),
     "https://api.test:6443 token=t"},
};

static void check_accepted(void **state)
{
    const struct row *row = *state;
    g_autoptr(GError) error = NULL;
    struct kube_config *config = load(row->text, NULL, &error);
    if (error)
        fail_msg("%s", error->message);
    expect(config, row->expected);
}

/* Expected are patterns for what follows the file's name. */
static const struct row refused[] = {
    {"bad YAML", "a: 1\nb: [SECRET\n", "?: *"},
    {"no mapping", "- a", "1: a kubeconfig must be a mapping*"},
    {"an empty file", "", "1: current-context is not set"},
    {"an unknown context", "\ncurrent-context: x", "2: there is no context named \"x\""},
    {"an unknown cluster", "current-context: x\ncontexts: [{name: x, context: {cluster: c}}]",
     "2: there is no cluster named \"c\""},
    {"a context without a cluster", "current-context: x\ncontexts: [{name: x, context: {}}]",
     "2: the current context has no cluster"},
    {"a cluster without a server", CLUSTER(""), "4: the cluster has no server"},
    {"another scheme", CLUSTER("server: 'ftp://api.test'"), "4: the server must have the form*"},
    {"a password in the server", CLUSTER("server: 'https://u:SECRET@api.test'"),
     "4: the server must have the form*"},
    {"another kind of proxy", CLUSTER(SERVER ", proxy-url: 'ftp://u:SECRET@proxy.test'"),
     "4: proxy-url must start with*"},
    {"a missing authority", CLUSTER(SERVER ", certificate-authority: absent"), "4: *etc/absent*"},
    {"an authority that is no certificate", CLUSTER(SERVER ", certificate-authority: token"),
     "4: *etc/token: not a PEM certificate"},
    {"an authority given twice",
     CLUSTER(SERVER ", certificate-authority: ca.crt, certificate-authority-data: CERTIFICATE"),
     "4: *exclude each other"},
    {"an authority without verification",
     CLUSTER(SERVER ", certificate-authority: ca.crt, insecure-skip-tls-verify: true"),
     "4: *exclude each other"},
    {"a token that is a list", USER("token: [SECRET]"), "6: *token*"},
    {"a token that would forge a header", USER("token: \"SECRET\\r\\nA: b\""),
     "6: *not printable ASCII"},
    {"a missing token file", USER("tokenFile: absent"), "6: *etc/absent*"},
    {"a key that is not base64", USER("client-key-data: SECRET!"),
     "6: client-key-data is not PEM in base64"},
    {"a certificate without a key", USER("client-certificate: ca.crt"), "6: *given together"},
    {"the key of another certificate", USER("client-certificate: ca.crt, client-key: other.key"),
     "6: *does not belong*"},
    {"impersonation", USER("as-groups: [admins]"), "6: as-groups: impersonation is not supported"},
    {"an auth provider", USER("auth-provider: {name: oidc}"), "6: auth-provider: not supported*"},
    {"a password", USER("password: SECRET"), "6: password: basic authentication*"},
    {"a plugin without a command", USER(EXEC("args: []")), "6: exec needs a command"},
    {"a plugin of an old version", USER("exec: {command: x, apiVersion: v1alpha1}"),
     "6: exec needs the apiVersion*"},
    {"a plugin that needs a terminal", USER(EXEC("command: x, interactiveMode: Always")),
     "6: interactiveMode is Always, but the scheduler gives plugins no terminal"},
    {"a plugin of an unknown mode", USER(EXEC("command: x, interactiveMode: Often")),
     "6: interactiveMode must be*"},
    {"a plugin with a bad variable", USER(EXEC("command: x, env: [{name: a=SECRET}]")),
     "6: a variable needs a name*"},
    {"a plugin that is not installed", USER(EXEC("command: ./absent, installHint: get it")),
     "6: exec plugin *absent: get it: *"},
};

static void check_refused(void **state)
{
    const struct row *row = *state;
    g_autoptr(GError) error = NULL;
    assert_null(load(row->text, NULL, &error));
    g_autofree char *pattern = g_strconcat("etc/config:", row->expected, NULL);
    if (!g_pattern_match_simple(pattern, error->message) || strstr(error->message, "SECRET"))
        fail_msg("%s", error->message);
}

static void master_replaces_only_the_server(void **state G_GNUC_UNUSED)
{
    expect(load(USER("token: t"), "https://other.test", NULL), "https://other.test token=t");
    expect(load("", "https://other.test", NULL), "https://other.test");
}

static void a_plugin_that_asks_is_told_about_the_cluster(void **state G_GNUC_UNUSED)
{
    expect(load(KUBECONFIG(SERVER ", extensions: [{name: client.authentication.k8s.io/exec,"
                                  " extension: {audience: us}}]",
                           EXEC("command: ./plugin, args: [t], provideClusterInfo: true")),
                NULL, NULL),
           "https://api.test:6443 token=t");
    g_autofree char *info = contents("info");
    assert_string_equal(g_strdelimit(info, "\"", '\''),
                        "{'apiVersion':'client.authentication.k8s.io/v1beta1',"
                        "'kind':'ExecCredential','spec':{'interactive':false,'cluster':{"
                        "'server':'https://api.test:6443','insecure-skip-tls-verify':false,"
                        "'config':{'audience':'us'}}}}");
}

static bool clock_races;

/* Stands in for GLib's. While it races, an hour passes between any two looks at the clock. */
gint64 g_get_monotonic_time(void)
{
    static gint64 now;
    return now += clock_races ? G_TIME_SPAN_HOUR : 1;
}

static void only_an_unattended_plugin_has_a_time_limit(void **state G_GNUC_UNUSED)
{
    scratch_write("etc/config", USER(EXEC("command: ./plugin, args: [t]")));
    clock_races = true;
    g_autoptr(GError) error = NULL;
    struct kube_config *attended = kube_config_load_for_user("etc/config", NULL, ATTENDED, NULL);
    struct kube_config *unattended = kube_config_load("etc/config", NULL, &error);
    clock_races = false;
    expect(attended, "https://api.test:6443 token=t");
    assert_null(unattended);
    assert_contains(error->message, "did not finish in time");
}

static void the_first_file_to_define_a_name_wins_whole(void **state G_GNUC_UNUSED)
{
    scratch_write("first", "clusters: [{name: c, cluster: {server: first.test}}]");
    scratch_write("etc/second",
                  KUBECONFIG(SERVER ", insecure-skip-tls-verify: true", "tokenFile: token"));
    scratch_write("third", "current-context: absent");
    g_setenv("KUBECONFIG", ":absent:first:etc/second:third", true);
    expect(kube_config_load("", "", NULL), "https://first.test token=filed");
}

static void with_no_kubeconfig_a_master_is_needed(void **state G_GNUC_UNUSED)
{
    g_setenv("KUBECONFIG", "absent", true);
    g_autoptr(GError) error = NULL;
    assert_null(kube_config_load(NULL, NULL, &error));
    assert_contains(error->message, "no cluster to connect to");
    expect(kube_config_load(NULL, "http://api.test:8001", NULL), "http://api.test:8001");
}

static void a_kubeconfig_that_is_named_must_exist(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    assert_null(kube_config_load("absent", "http://api.test", &error));
    assert_contains(error->message, "absent");
}

static void a_pod_uses_its_service_account(void **state G_GNUC_UNUSED)
{
    expect(kube_config_in_cluster("https://[2001:db8::1]:443", "etc", NULL),
           "https://[2001:db8::1]:443 ca=/ca.crt token=filed");
    g_autoptr(GError) error = NULL;
    assert_null(kube_config_in_cluster("https://api.test", "absent", &error));
    assert_contains(error->message, "in-cluster credentials: ");
    assert_contains(error->message, "absent/ca.crt");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(master_replaces_only_the_server),
        cmocka_unit_test(a_plugin_that_asks_is_told_about_the_cluster),
        cmocka_unit_test(only_an_unattended_plugin_has_a_time_limit),
        cmocka_unit_test(the_first_file_to_define_a_name_wins_whole),
        cmocka_unit_test(with_no_kubeconfig_a_master_is_needed),
        cmocka_unit_test(a_kubeconfig_that_is_named_must_exist),
        cmocka_unit_test(a_pod_uses_its_service_account),
    };
    g_unsetenv("KUBERNETES_SERVICE_HOST");
    g_unsetenv("WHO");
    char *scratch = scratch_enter();
    scratch_write("etc/token", "filed\n");
    scratch_write("etc/plugin", plugin);
    write_key_pair("etc/ca.crt", "etc/ca.key");
    write_key_pair("etc/other.crt", "etc/other.key");
    int failures = RUN_TABLE(check_accepted, accepted) + RUN_TABLE(check_refused, refused) +
                   cmocka_run_group_tests(tests, NULL, NULL);
    scratch_leave(scratch);
    return failures;
}
