#include "output.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The record goes when an output is whole. This attribute lets a later --resume still know the file. */
static const char MAKER[] = "user.beamflow.run";

gboolean output_ok(BfTask *task, const char *path, int code)
{
    if (code != 0)
        bf_fail(task, code == ECANCELED ? BF_ERROR_CANCELLED : BF_ERROR_OUTPUT, "cannot write %s: %s", path,
                g_strerror(code));
    return code == 0;
}

gint64 output_check(BfTask *task, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat old = {0};

    if (stat(path, &old) != 0) {
        if (errno != ENOENT || g_mkdir_with_parents(folder, 0777) != 0)
            output_ok(task, path, errno);
    } else if (bf_is_input(task, path)) {
        bf_fail(task, BF_ERROR_PIPELINE, "%s is an input of this run, so it cannot be an output", path);
    } else if (!S_ISREG(old.st_mode)) {
        bf_fail(task, BF_ERROR_OUTPUT, "cannot write %s: it exists and is no regular file", path);
    } else if (access(path, W_OK) != 0) {
        output_ok(task, path, errno);
    }
    if (!bf_failed(task) && access(folder, W_OK | X_OK) != 0)
        output_ok(task, path, errno);
    return (gint64)old.st_blocks * 512;
}

void output_check_room(BfTask *task, const char *folder, const char *path, double bytes)
{
    struct statvfs disk;

    /* Some file systems give no size at all. */
    if (statvfs(folder, &disk) != 0 || disk.f_blocks == 0)
        return;
    const double available = (double)(geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * (double)disk.f_frsize;
    if (bytes > available)
        bf_fail(task, BF_ERROR_OUTPUT, "cannot write %s: %s; %.0f bytes are needed and %.0f are free", path,
                g_strerror(ENOSPC), bytes, available);
}

static char *this_maker(BfTask *task)
{
    return g_strconcat(bf_share(task)->graph, " ", bf_share(task)->inputs, NULL);
}

int output_rename(BfTask *task, const char *temporary, const char *path)
{
    g_autofree char *maker = this_maker(task);

    /* Where this fails, a finished output is only written again. */
    setxattr(temporary, MAKER, maker, strlen(maker), 0);
    return g_rename(temporary, path) == 0 ? 0 : errno;
}

Maker output_maker(BfTask *task, const char *path)
{
    g_autofree char *maker = this_maker(task);
    char found[256] = {0};

    if (getxattr(path, MAKER, found, sizeof found - 1) < 0)
        return MADE_BY_UNKNOWN;
    return g_str_equal(found, maker) ? MADE_BY_THIS : MADE_BY_OTHER;
}
