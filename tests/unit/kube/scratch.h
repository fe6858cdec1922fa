/* A temporary working directory for tests that need files. */
#pragma once

#include <ftw.h>
#include <glib/gstdio.h>

#include "support/test.h"

/* Makes a new directory the current one. Pass the result to scratch_leave(). */
static inline char *scratch_enter(void)
{
    char *directory = g_dir_make_tmp("muster-test-XXXXXX", NULL);
    g_assert(directory && g_chdir(directory) == 0);
    return directory;
}

static inline int scratch_remove(const char *path, const struct stat *status G_GNUC_UNUSED,
                                 int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    return g_remove(path);
}

static inline void scratch_leave(char *directory)
{
    nftw(directory, scratch_remove, 8, FTW_DEPTH | FTW_PHYS);
    g_free(directory);
}

/* Replaces the file, as the kubelet does. It is executable, so that it can be a plugin. */
static inline void scratch_write(const char *path, const char *text)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_assert(g_mkdir_with_parents(directory, 0700) == 0);
    g_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0700, NULL));
}
