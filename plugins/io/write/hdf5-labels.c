#include "hdf5-labels.h"

/* The root of a file that label_file() has seen has this attribute, whose value is the dataset. */
static const char MARK[] = "beamflow_dataset";

static herr_t put_attribute(hid_t object, const char *name, hid_t type, hsize_t count, const void *value)
{
    const hid_t space = count > 1 ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const herr_t result = H5Awrite(attribute, type, value);

    H5Aclose(attribute);
    H5Sclose(space);
    return result;
}

/* Of variable length, which alone may exceed 64 KiB. A NULL text is left out. */
static herr_t put_text(hid_t object, const char *name, const char *text)
{
    if (!text)
        return 0;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const hid_t type = H5Tcopy(H5T_C_S1);

    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    const herr_t result = put_attribute(object, name, type, 1, (const void *)&valid);
    H5Tclose(type);
    return result;
}

herr_t label_dataset(hid_t dataset, const ImageFormat *format)
{
    const double *size = format->info->voxel_size;
    herr_t result = put_text(dataset, "units", format->info->unit);

    result |= put_text(dataset, "provenance", format->info->provenance);
    if (format->has_range) {
        result |= put_attribute(dataset, "minimum", H5T_NATIVE_FLOAT, 1, &format->minimum);
        result |= put_attribute(dataset, "maximum", H5T_NATIVE_FLOAT, 1, &format->maximum);
    }
    /* In the order of the dataset's axes. The second is the name that Fiji and ilastik look for. */
    if (size[0] > 0) {
        result |= put_attribute(dataset, "voxel_size", H5T_NATIVE_DOUBLE, 3, (double[]){size[2], size[1], size[0]});
        result |= put_text(dataset, "voxel_size_units", "m");
        result |= put_attribute(dataset, "element_size_um", H5T_NATIVE_DOUBLE, 3,
                                (double[]){size[2] * 1e6, size[1] * 1e6, size[0] * 1e6});
    }
    return result;
}

static const char SPLIT[] = "beamflow_split";

herr_t label_split(hid_t dataset, gint64 files)
{
    return put_attribute(dataset, SPLIT, H5T_NATIVE_INT64, 1, &files);
}

gboolean is_split(hid_t dataset)
{
    return H5Aexists(dataset, SPLIT) > 0;
}

/* Whether the attribute has these numbers, or is missing if they are not `wanted`. */
static gboolean has_numbers(hid_t dataset, const char *name, gboolean wanted, int count, const double *numbers)
{
    double found[3];

    if (H5Aexists(dataset, name) <= 0)
        return !wanted;
    const hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    gboolean same =
        wanted && H5Sget_simple_extent_npoints(space) == count && H5Aread(attribute, H5T_NATIVE_DOUBLE, found) >= 0;
    for (int i = 0; same && i < count; i++)
        same = found[i] == numbers[i];
    H5Sclose(space);
    H5Aclose(attribute);
    return same;
}

gboolean has_labels(hid_t dataset, const ImageFormat *format)
{
    const double *size = format->info->voxel_size;

    return has_numbers(dataset, "minimum", format->has_range, 1, &(double){format->minimum}) &&
           has_numbers(dataset, "maximum", format->has_range, 1, &(double){format->maximum}) &&
           has_numbers(dataset, "voxel_size", size[0] > 0, 3, (double[]){size[2], size[1], size[0]});
}

/* A group of that class, whose attribute `key` names its one member. */
static hid_t add_group(hid_t parent, const char *name, const char *class, const char *key, const char *member)
{
    const hid_t creation = H5Pcreate(H5P_GROUP_CREATE);

    H5Pset_obj_track_times(creation, FALSE);
    const hid_t group = H5Gcreate2(parent, name, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Pclose(creation);
    if ((put_text(group, "NX_class", class) | put_text(group, key, member)) >= 0)
        return group;
    H5Gclose(group);
    return H5I_INVALID_HID;
}

herr_t label_file(hid_t file, const char *dataset, const BfStreamInfo *info)
{
    g_autofree char *path = g_canonicalize_filename(dataset, "/");

    /* One who names groups has a layout in mind. */
    if ((info->voxel_size[0] <= 0 && !info->unit) || strchr(path + 1, '/') || g_str_equal(path, "/entry"))
        return 0;
    const hid_t entry = add_group(file, "entry", "NXentry", "default", "data");
    const hid_t data = add_group(entry, "data", "NXdata", "signal", "data");
    const herr_t result = H5Lcreate_soft(path, data, "data", H5P_DEFAULT, H5P_DEFAULT) |
                          put_text(file, "NX_class", "NXroot") | put_text(file, "default", "entry") |
                          put_text(file, MARK, path);
    H5Gclose(data);
    H5Gclose(entry);
    return result;
}

static herr_t count_attribute(hid_t object G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                              const H5A_info_t *info G_GNUC_UNUSED, void *count)
{
    ++*(int *)count;
    return 0;
}

static gboolean has_just(hid_t start, const char *name, hsize_t members, int attributes)
{
    H5G_info_t group;
    int count = 0;

    return H5Gget_info_by_name(start, name, &group, H5P_DEFAULT) >= 0 && group.nlinks == members &&
           H5Aiterate_by_name(start, name, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, count_attribute, &count, H5P_DEFAULT) >=
               0 &&
           count == attributes;
}

gboolean has_one_member(hid_t group)
{
    if (H5Aexists(group, MARK) > 0)
        return has_just(group, ".", 2, 3) && has_just(group, "entry", 1, 2) && has_just(group, "entry/data", 1, 2);
    return has_just(group, ".", 1, 0);
}
