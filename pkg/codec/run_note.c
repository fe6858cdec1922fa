/* The format is STARTED,NEWEST_MEMBER,ROSTER,ID: two times in milliseconds, a hexadecimal digest,
 * and last the id, so that it may hold anything. */
#include "codec/run_note.h"

#include <inttypes.h>

#include "codec/json.h"

char *run_note_format(const struct run_note *note)
{
    return g_strdup_printf("%" PRId64 ",%" PRId64 ",%" PRIx64 ",%s", note->started,
                           note->newest_member, note->roster, note->id);
}

const struct run_note *run_note_parse(struct arena *arena, const char *text)
{
    if (!text)
        return NULL;
    g_auto(GStrv) parts = g_strsplit(text, ",", 4);
    struct run_note note = {0};
    if (g_strv_length(parts) != 4 || !*parts[3] ||
        !g_ascii_string_to_signed(parts[0], 10, 0, LATEST_TIME, &note.started, NULL) ||
        !g_ascii_string_to_signed(parts[1], 10, 0, LATEST_TIME, &note.newest_member, NULL) ||
        !g_ascii_string_to_unsigned(parts[2], 16, 0, UINT64_MAX, &note.roster, NULL))
        return NULL;
    note.id = KEEP(arena, atom_new(parts[3]));
    return KEEP(arena, INTERN(&note));
}
