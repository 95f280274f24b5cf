#include "hdf5-values.h"

#include <math.h>

enum { MOST_NUMBERS = 1 << 24, LONGEST_TEXT = 1 << 16 };

gboolean hdf5_has(hid_t file, const char *name)
{
    return H5Lexists(file, name, H5P_DEFAULT) > 0;
}

static herr_t add_member(hid_t group G_GNUC_UNUSED, const char *name, const H5L_info_t *link G_GNUC_UNUSED, void *names)
{
    g_ptr_array_add(names, g_strdup(name));
    return 0;
}

GPtrArray *hdf5_members(hid_t file, const char *group)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    H5Literate_by_name(file, group, H5_INDEX_NAME, H5_ITER_INC, NULL, add_member, names, H5P_DEFAULT);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = names->pdata[i];
        names->pdata[i] = g_build_filename(group, name, NULL);
    }
    return names;
}

gint64 hdf5_length(hid_t file, const char *name, int rank)
{
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), space = H5Dget_space(dataset);
    hsize_t size[H5S_MAX_RANK] = {0};
    const gboolean fits = H5Sget_simple_extent_dims(space, size, NULL) == rank;

    H5Sclose(space);
    H5Dclose(dataset);
    return fits ? (gint64)size[0] : -1;
}

gboolean hdf5_is_unwritten(hid_t file, const char *name)
{
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), creation = H5Dget_create_plist(dataset);
    const gboolean unwritten =
        dataset >= 0 && H5Pget_layout(creation) != H5D_VIRTUAL && H5Dget_storage_size(dataset) == 0;

    H5Pclose(creation);
    H5Dclose(dataset);
    return unwritten;
}

double hdf5_number(hid_t file, const char *group, const char *member)
{
    g_autofree char *name = g_build_filename(group, member, NULL);
    g_autoptr(GArray) numbers = hdf5_numbers(file, name);
    return numbers ? g_array_index(numbers, double, numbers->len / 2) : NAN;
}

GArray *hdf5_numbers(hid_t file, const char *name)
{
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), space = H5Dget_space(dataset);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    GArray *numbers = count > 0 && count <= MOST_NUMBERS ? g_array_new(FALSE, TRUE, sizeof(double)) : NULL;

    if (numbers && H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                           g_array_set_size(numbers, (guint)count)->data) < 0)
        g_clear_pointer(&numbers, g_array_unref);
    H5Sclose(space);
    H5Dclose(dataset);
    return numbers;
}

static herr_t read_dataset(hid_t dataset, hid_t type, void *data)
{
    return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data);
}

/* Of a dataset or an attribute. It closes `type` and `space`. */
static char *text_of(hid_t id, hid_t type, hid_t space, herr_t (*read)(hid_t, hid_t, void *))
{
    const gboolean single = H5Tget_class(type) == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1;
    char *text = NULL, *variable = NULL;

    if (single && H5Tis_variable_str(type) > 0) {
        if (read(id, type, (void *)&variable) >= 0)
            text = g_strdup(variable);
        H5free_memory(variable);
    } else if (single && H5Tget_size(type) <= LONGEST_TEXT) {
        text = g_malloc0(H5Tget_size(type) + 1);
        read(id, type, text);
    }
    H5Tclose(type);
    H5Sclose(space);
    return text ? g_strstrip(text) : NULL;
}

char *hdf5_text(hid_t file, const char *name)
{
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    char *text = text_of(dataset, H5Dget_type(dataset), H5Dget_space(dataset), read_dataset);

    H5Dclose(dataset);
    return text;
}

char *hdf5_unit(hid_t file, const char *name)
{
    /* Asked for by name, the attributes behind an external link are not found. */
    const hid_t object = H5Oopen(file, name, H5P_DEFAULT);
    const hid_t attribute = H5Aopen(object, H5Aexists(object, "units") > 0 ? "units" : "unit", H5P_DEFAULT);
    g_autofree char *text = text_of(attribute, H5Aget_type(attribute), H5Aget_space(attribute), H5Aread);

    H5Aclose(attribute);
    H5Oclose(object);
    return text && *text ? g_ascii_strdown(text, -1) : NULL;
}

double hdf5_unit_size(const char *unit, Dimension dimension)
{
    static const struct {
        Dimension dimension;
        double size;
        const char *names[8];
    } units[] = {
        {LENGTH, 1, {"m", "meter", "metre", "meters", "metres"}},
        {LENGTH, 1e-2, {"cm"}},
        {LENGTH, 1e-3, {"mm", "millimeter", "millimetre"}},
        {LENGTH, 1e-6, {"um", "\xc2\xb5m", "\xce\xbcm", "micron", "microns", "micrometer", "micrometre"}},
        {LENGTH, 1e-9, {"nm", "nanometer", "nanometre"}},
        {TIME, 1, {"s", "sec", "second", "seconds"}},
        {TIME, 1e-3, {"ms", "millisecond", "milliseconds"}},
        {ENERGY, 1, {"kev", "kiloelectron_volt"}},
        {ENERGY, 1e-3, {"ev", "electron_volt"}},
    };

    for (gsize i = 0; unit && i < G_N_ELEMENTS(units); i++)
        if (units[i].dimension == dimension && g_strv_contains(units[i].names, unit))
            return units[i].size;
    return 0;
}

double hdf5_quantity(hid_t file, const char *group, const char *const *names, Dimension dimension)
{
    for (; *names; names++) {
        g_autofree char *name = g_build_filename(group, *names, NULL), *unit = hdf5_unit(file, name);
        g_autoptr(GArray) numbers = hdf5_numbers(file, name);
        /* Of a value for each frame, the middle one belongs to a projection. */
        const double value =
            numbers ? g_array_index(numbers, double, numbers->len / 2) * hdf5_unit_size(unit, dimension) : 0;
        if (value != 0 && isfinite(value))
            return fabs(value);
    }
    return 0;
}
