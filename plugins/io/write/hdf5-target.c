/* What an HDF5 file holds before it is written to. */
#include "hdf5-file.h"
#include "hdf5-labels.h"
#include "io/record/locks.h"
#include "output.h"

#include <errno.h>
#include <sys/stat.h>

const char *const hdf5_endings[] = {".h5", ".hdf5", ".nxs", NULL};

/* Three planes are three images here, not colours. */
void hdf5_describe(BfTask *task G_GNUC_UNUSED, ImageFormat *format)
{
    format->channels = 1;
}

char *hdf5_data_folder(const char *path, int number)
{
    return number == 1 ? g_strconcat(path, ".data", NULL) : g_strdup_printf("%s.data-%d", path, number);
}

hid_t hdf5_checked(BfTask *task, const char *path, hid_t result)
{
    if (result < 0) {
        g_autofree char *complaint = hdf5_complaint();
        bf_fail(task, BF_ERROR_OUTPUT, "cannot write %s: %s", path, complaint);
    }
    return result;
}

static Target look_up(BfTask *task, hid_t file, const char *path, const char *dataset)
{
    g_auto(GStrv) names = g_strsplit(dataset, "/", -1);
    Target target = {.exists = TRUE, .alone = TRUE};
    hid_t object = H5Oopen(file, "/", H5P_DEFAULT);

    for (char **name = names; *name && target.exists; name++) {
        if (!**name)
            continue;
        target.alone &= has_one_member(object);
        target.exists = H5Lexists(object, *name, H5P_DEFAULT) > 0;
        if (!target.exists)
            break;
        const hid_t child = H5Oopen(object, *name, H5P_DEFAULT);
        H5Oclose(object);
        object = child;
        if (H5Iget_type(object) != (name[1] ? H5I_GROUP : H5I_DATASET))
            bf_fail(task, BF_ERROR_OUTPUT, "cannot write %s:%s: '%s' exists there and is no %s", path, dataset, *name,
                    name[1] ? "group" : "dataset");
    }
    H5Oclose(object);
    target.alone &= target.exists;
    return target;
}

/* A file that was renamed still names its first folder, which is not ours to remove then. */
static int data_folder_of(hid_t file, const char *path, const char *name)
{
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), creation = H5Dget_create_plist(dataset);
    g_autofree char *base = g_path_get_basename(path);
    char source[1024] = "";

    if (H5Pget_layout(creation) == H5D_VIRTUAL && is_split(dataset))
        H5Pget_virtual_filename(creation, 0, source, sizeof source - 1);
    H5Pclose(creation);
    H5Dclose(dataset);
    g_autoptr(GString) plain = g_string_new(source);
    g_string_replace(plain, "%%", "%", 0);
    g_autofree char *folder = g_path_get_dirname(plain->str), *first = hdf5_data_folder(base, 1);
    if (!g_str_has_prefix(folder, first))
        return 0;
    const int number = folder[strlen(first)] ? (int)g_ascii_strtoll(folder + strlen(first) + 1, NULL, 10) : 1;
    g_autofree char *proper = hdf5_data_folder(base, number);
    return g_str_equal(folder, proper) ? number : 0;
}

Target hdf5_examine(BfTask *task, const char *path, const char *dataset)
{
    struct stat old;
    Target target = {.alone = TRUE};

    if (stat(path, &old) != 0 || old.st_size == 0)
        return target;
    hdf5_lock();
    const hid_t file = hdf5_checked(task, path, H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    if (file >= 0) {
        target = look_up(task, file, path, dataset);
        target.data_folder = target.alone ? data_folder_of(file, path, dataset) : 0;
        H5Fclose(file);
    }
    hdf5_unlock();
    return target;
}

/* Shares start while others finish, and may have datasets for one file. */
static char *lock_path_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    return g_strdup_printf("%s/.%.200s.lock", folder, name);
}

Target hdf5_look(BfTask *task, const char *path, const char *dataset)
{
    g_autofree char *lock_path = lock_path_of(path);
    Target target = {.alone = TRUE};
    int lock = -1;

    if (output_ok(task, path, lock_file(task, lock_path, WHOLE_FILE, FALSE, &lock)))
        target = hdf5_examine(task, path, dataset);
    unlock_file(lock_path, &lock);
    return target;
}

int hdf5_change(const Writing *writing, int (*change)(const Writing *writing, Target target))
{
    BfTask *task = writing->task;
    const OutputFile *file = writing->file;
    g_autofree char *lock_path = lock_path_of(file->path);
    int lock = -1;

    if (!output_ok(task, file->path, lock_file(task, lock_path, WHOLE_FILE, FALSE, &lock)))
        return ECANCELED;
    const Target target = hdf5_examine(task, file->path, file->dataset);
    g_autofree char *folder = target.data_folder ? hdf5_data_folder(file->path, target.data_folder) : NULL;
    const gboolean had_folder = folder && g_file_test(folder, G_FILE_TEST_EXISTS);
    const int code = bf_failed(task) ? ECANCELED : change(writing, target);
    if (code == 0 && had_folder)
        output_remove_folder(task, folder);
    unlock_file(lock_path, &lock);
    return code;
}
