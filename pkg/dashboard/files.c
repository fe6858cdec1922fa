/* The assembler includes each file, so the build needs no generator. */
#include "dashboard/files.h"

/* Defines the route function `name`. The path is from the top of the tree. */
#define EMBED(name, file)                                                                 \
    __asm__(".pushsection .rodata\n.globl " #name "_text\n.hidden " #name "_text\n" #name \
            "_text:\n.incbin \"pkg/dashboard/web/" file "\"\n.byte 0\n.popsection");      \
    extern const char name##_text[];                                                      \
    static unsigned name(void *context G_GNUC_UNUSED, GString *body)                      \
    {                                                                                     \
        g_string_append(body, name##_text);                                               \
        return 200;                                                                       \
    }                                                                                     \
    struct route

EMBED(dashboard_page, "index.html");
EMBED(dashboard_style, "style.css");
EMBED(dashboard_icon, "icon.svg");
EMBED(dashboard_main, "main.js");
EMBED(dashboard_panels, "panels.js");
EMBED(dashboard_map, "map.js");
EMBED(dashboard_text, "text.js");

#define SCRIPT "text/javascript; charset=utf-8"

const struct route dashboard_files[] = {
    {"/", "text/html; charset=utf-8", dashboard_page},
    {"/style.css", "text/css; charset=utf-8", dashboard_style},
    {"/icon.svg", "image/svg+xml", dashboard_icon},
    {"/main.js", SCRIPT, dashboard_main},
    {"/panels.js", SCRIPT, dashboard_panels},
    {"/map.js", SCRIPT, dashboard_map},
    {"/text.js", SCRIPT, dashboard_text},
    {0},
};
