#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

void warn_of_gap(BfTask *task, const char *before, const char *after)
{
    bf_warn_as(task, "files-missing", "the numbering has a gap: files are missing between %s and %s", before, after);
}

/* A series may count in steps, as 0, 10, 20; it takes three files to show that. */
static void find_gap(BfTask *task, const GPtrArray *files)
{
    gint64 step = files->len > 2 ? BF_ALL : 1;

    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 1; i < files->len; i++) {
            const gint64 distance = number_distance(files->pdata[i - 1], files->pdata[i]);
            if (pass == 0 && distance > 0)
                step = MIN(step, distance);
            if (pass == 1 && distance > step)
                warn_of_gap(task, files->pdata[i - 1], files->pdata[i]);
        }
    }
}

void sort_files(BfTask *task, GPtrArray *files)
{
    const char *odd = sort_names(files);
    gsize chosen;

    if (odd)
        bf_warn_as(task, "file-order",
                   "%s has leading zeros that like names lack, so the files are not one numbered series; "
                   "they are read in the order of their bytes, as UFO does",
                   odd);
    /* Whoever lists the frames has seen which there are. */
    bf_list(task, "indices", &chosen);
    if (!odd && !chosen)
        find_gap(task, files);
}

GPtrArray *list_files(BfTask *task, const char *path)
{
    int code;
    GPtrArray *files = list_names(path, &code);

    if (code != 0)
        bf_fail(task, BF_ERROR_INPUT, "%s: %s", path, g_strerror(code));
    return files;
}

static void add_tree(GPtrArray *paths, char *path)
{
    struct stat status;

    if (lstat(path, &status) != 0) {
        g_free(path);
        return;
    }
    g_autoptr(GDir) folder = S_ISDIR(status.st_mode) ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        add_tree(paths, g_build_filename(path, name, NULL));
    g_ptr_array_add(paths, path);
}

GPtrArray *list_tree(const char *path)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    add_tree(paths, g_strdup(path));
    return paths;
}

void remove_tree(const char *path)
{
    g_autoptr(GPtrArray) paths = list_tree(path);

    for (guint i = 0; i < paths->len; i++)
        g_remove(paths->pdata[i]);
}

int read_all(int file, void *data, gsize bytes, gint64 offset)
{
    for (gsize done = 0; done < bytes;) {
        const gssize got = pread(file, (char *)data + done, bytes - done, offset + (gint64)done);
        if (got == 0)
            return -1;
        if (got < 0 && errno != EINTR)
            return errno;
        done += MAX(got, 0);
    }
    return 0;
}

int write_all(int file, const void *data, gsize bytes, gint64 offset)
{
    for (gsize done = 0; done < bytes;) {
        const char *rest = (const char *)data + done;
        const gssize put =
            offset < 0 ? write(file, rest, bytes - done) : pwrite(file, rest, bytes - done, offset + (gint64)done);
        if (put < 0 && errno != EINTR)
            return errno;
        done += MAX(put, 0);
    }
    return 0;
}

int write_into(const char *path, const void *data, gsize bytes, gint64 offset, gboolean sync)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

    if (file < 0)
        return errno;
    int code = write_all(file, data, bytes, offset);
    code = code == 0 && sync && fsync(file) != 0 ? errno : code;
    return close(file) != 0 && code == 0 ? errno : code;
}
