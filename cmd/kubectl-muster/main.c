/* The kubectl plugin. Under the name kubectl_complete-muster, it completes its own arguments. */
#include <locale.h>

#include "cli/commands.h"

/* The shared packages log for a daemon's operator. Here, every failure is returned instead. */
static void drop_log_line(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                          const char *message G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    g_log_set_handler(
        NULL, G_LOG_LEVEL_WARNING | G_LOG_LEVEL_MESSAGE | G_LOG_LEVEL_INFO | G_LOG_LEVEL_DEBUG,
        drop_log_line, NULL);
    bool completes = g_str_has_suffix(argv[0], "kubectl_complete-muster");
    return (int)(completes ? cli_complete(argv + 1) : cli_run(argv + 1));
}
