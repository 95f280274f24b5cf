#include "locks.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

static struct flock range_of(Span bytes, short type)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = bytes.first, .l_len = bytes.end - bytes.first};
}

static int set_lock(int descriptor, Span bytes, short type)
{
    const struct flock range = range_of(bytes, type);
    return fcntl(descriptor, F_OFD_SETLK, &range) == 0 ? 0 : errno == EACCES ? EAGAIN : errno;
}

/* A single process can do without locks, which some cluster file systems are mounted without. */
int lock_bytes(BfTask *task, const char *path, int descriptor, Span bytes, gboolean shared)
{
    for (int code; (code = set_lock(descriptor, bytes, shared ? F_RDLCK : F_WRLCK)) != 0; g_usleep(2000)) {
        if (code != EAGAIN && bf_share(task)->count == 1)
            break;
        if (code != EAGAIN)
            bf_fail(task, BF_ERROR_OUTPUT, "shares need file locks (fcntl) on %s: %s", path, g_strerror(code));
        if (bf_failed(task))
            return code;
    }
    return 0;
}

gboolean is_locked(int descriptor, Span bytes)
{
    struct flock range = range_of(bytes, F_WRLCK);
    return fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

static gboolean is_named(int descriptor, const char *path)
{
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

int lock_file(BfTask *task, const char *path, Span bytes, gboolean shared, int *descriptor)
{
    g_autofree char *folder = g_path_get_dirname(path);

    /* The process that we waited for may have removed the file, and its folder. */
    while (!bf_failed(task)) {
        if (g_mkdir_with_parents(folder, 0777) != 0)
            return errno;
        *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (*descriptor < 0 && errno != ENOENT)
            return errno;
        if (*descriptor < 0)
            continue;
        if (lock_bytes(task, path, *descriptor, bytes, shared) == 0 && is_named(*descriptor, path))
            return 0;
        close(*descriptor);
        *descriptor = -1;
    }
    return ECANCELED;
}

void unlock_file(const char *path, int *descriptor)
{
    if (*descriptor < 0)
        return;
    /* Of two that leave at once, one then finds the file free. */
    set_lock(*descriptor, WHOLE_FILE, F_UNLCK);
    if (set_lock(*descriptor, WHOLE_FILE, F_WRLCK) != EAGAIN && is_named(*descriptor, path))
        g_unlink(path);
    close(*descriptor);
    *descriptor = -1;
}
