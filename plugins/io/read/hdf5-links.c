/* Finds the link at which a path into an HDF5 file ends. */
#include "hdf5-dataset.h"

enum { MOST_LINKS = 4 };

/* NULL if the link at `path` leads somewhere. Sets `target` for a soft link that does not. */
static char *explain_link(hid_t start, const char *path, char **target)
{
    H5L_info_t link;
    const char *file = NULL, *object = NULL;

    if (H5Lexists(start, path, H5P_DEFAULT) <= 0 || H5Lget_info(start, path, &link, H5P_DEFAULT) < 0)
        return g_strdup_printf("there is no %s", path);
    const hid_t id = H5Oopen(start, path, H5P_DEFAULT);
    if (id >= 0) {
        H5Oclose(id);
        return NULL;
    }
    g_autofree char *complaint = hdf5_complaint();
    g_autofree char *value = link.type == H5L_TYPE_HARD ? NULL : g_malloc0(link.u.val_size + 1);
    if (!value || H5Lget_val(start, path, value, link.u.val_size, H5P_DEFAULT) < 0)
        return g_strdup_printf("%s is damaged: %s", path, complaint);
    if (link.type == H5L_TYPE_EXTERNAL && H5Lunpack_elink_val(value, link.u.val_size, NULL, &file, &object) >= 0)
        return g_strdup_printf("%s is a link to %s in the file %s, which is missing or cannot be opened", path, object,
                               file);
    g_autofree char *group = g_path_get_dirname(path);
    *target = g_canonicalize_filename(value, group);
    return g_strdup_printf("%s is a link to %s", path, value);
}

char *explain_absence(hid_t start, const char *name)
{
    GString *text = g_string_new(NULL);
    char *target = g_canonicalize_filename(name, "/");

    for (int links = 0; target && links < MOST_LINKS; links++) {
        g_autofree char *path = g_steal_pointer(&target), *reason = NULL;
        for (gsize end = 1; !reason && path[end - 1]; end++) {
            g_autofree char *part = !path[end] || path[end] == '/' ? g_strndup(path, end) : NULL;
            reason = part && end > 1 ? explain_link(start, part, &target) : NULL;
        }
        g_string_append_printf(text, "%s%s%s", links ? ", and " : "", reason ? reason : path,
                               reason ? "" : " is not a dataset");
    }
    g_free(target);
    return g_string_free(text, FALSE);
}
