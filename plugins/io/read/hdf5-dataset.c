/* Opens a dataset and finds out where its samples are. */
#include "hdf5-dataset.h"

#include <errno.h>

const char *survey_text(const Survey *survey, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return bf_keep(survey->task, text, g_free);
}

const Page *dataset_page(const Dataset *dataset, gint64 image)
{
    return &g_array_index(dataset->pages, Page, MIN(image, dataset->pages->len - 1));
}

gboolean has_whole_chunks(const Dataset *dataset)
{
    return dataset->filter_count > 0 || (dataset->layout == CHUNKED && !dataset->chunks);
}

gboolean is_thin(const Dataset *dataset, gint64 rows)
{
    return rows <= MAX(16, dataset->size[ROW] / 16);
}

void dataset_add_page(Dataset *dataset, const char *fault)
{
    const gint64 height = dataset->size[ROW], band = dataset->chunk[ROW];
    const Page page = {dataset->size[COLUMN],
                       height,
                       1,
                       dataset->stored,
                       .cheap_rows = !has_whole_chunks(dataset) || is_thin(dataset, band) || has_sections(dataset),
                       .offset = -1,
                       .place = dataset->pages->len,
                       .stack = dataset,
                       .fault = fault,
                       .chunk_images = has_whole_chunks(dataset) ? dataset->chunk[IMAGE] : 0,
                       .chunk_rows = band};

    g_array_append_val(dataset->pages, page);
}

static void free_dataset(void *data)
{
    Dataset *dataset = data;

    hdf5_lock();
    if (dataset->id >= 0)
        H5Dclose(dataset->id);
    hdf5_unlock();
    g_array_unref(dataset->pages);
    g_clear_pointer(&dataset->sources, g_hash_table_unref);
    free_chunks(dataset);
    g_free(dataset->path);
    g_free(dataset->name);
    g_free(dataset);
}

/* Whether the type is a plain integer or IEEE float. libhdf5 turns other numbers into floats. */
static gboolean describe_samples(hid_t type, Stored *stored)
{
    const gsize bits = 8 * H5Tget_size(type);
    const H5T_order_t order = H5Tget_order(type);
    const gboolean floating = H5Tget_class(type) == H5T_FLOAT;
    const Stored plain = {floating                         ? FLOATING
                          : H5Tget_sign(type) == H5T_SGN_2 ? SIGNED
                                                           : UNSIGNED,
                          (guint8)MIN(bits, 255), order != H5Tget_order(H5T_NATIVE_INT)};
    const gboolean usual = H5Tget_class(type) != H5T_ENUM && stored_is_supported(plain) && order != H5T_ORDER_VAX &&
                           H5Tget_precision(type) == bits &&
                           (!floating || H5Tget_ebias(type) == (bits == 16   ? 15U
                                                                : bits == 32 ? 127U
                                                                             : 1023U));

    *stored = usual ? plain : (Stored){FLOATING, 32, FALSE};
    return usual;
}

static const char *survey_shape(const Survey *survey, Dataset *dataset)
{
    const hid_t space = H5Dget_space(dataset->id), type = H5Dget_type(dataset->id);
    const H5T_class_t class = H5Tget_class(type);
    const gboolean numeric = class == H5T_INTEGER || class == H5T_FLOAT || class == H5T_ENUM;
    hsize_t size[AXES] = {1, 1, 1};

    dataset->rank = H5Sget_simple_extent_ndims(space);
    if (dataset->rank == 2 || dataset->rank == 3)
        H5Sget_simple_extent_dims(space, size + AXES - dataset->rank, NULL);
    dataset->layout = numeric && describe_samples(type, &dataset->stored) ? CONTIGUOUS : OPAQUE;
    H5Sclose(space);
    H5Tclose(type);
    if (dataset->rank != 2 && dataset->rank != 3)
        return survey_text(survey, "%s has %d dimensions, but images need 2 or 3", dataset->name, dataset->rank);
    if (!numeric)
        return survey_text(survey, "%s does not hold real numbers", dataset->name);
    if (size[IMAGE] == 0 || size[ROW] == 0 || size[COLUMN] == 0)
        return survey_text(survey, "%s is empty", dataset->name);
    if (size[IMAGE] > MOST_IMAGES || MAX(size[ROW], size[COLUMN]) > 1 << 30 || size[ROW] * size[COLUMN] > 1ULL << 34)
        return survey_text(survey, "%s exceeds the limit of %d images of 2^34 samples", dataset->name, MOST_IMAGES);
    for (int axis = 0; axis < AXES; axis++)
        dataset->size[axis] = (gint64)size[axis];
    return NULL;
}

static const char *survey_contiguous(const Survey *survey, Dataset *dataset, hid_t creation)
{
    const gint64 image = (gint64)stored_bytes(dataset->stored, dataset->size[COLUMN]) * dataset->size[ROW];

    if (H5Pget_external_count(creation) > 0)
        return survey_text(survey, "%s keeps its samples in raw files; read those", dataset->name);
    if (H5Dget_storage_size(dataset->id) == 0)
        return survey_text(survey, "%s was never written", dataset->name);
    dataset->offset = (gint64)H5Dget_offset(dataset->id);
    if (dataset->offset < 0)
        dataset->layout = OPAQUE;
    if (dataset->layout == CONTIGUOUS && dataset->size[IMAGE] > (dataset->seen.st_size - dataset->offset) / image)
        return survey_text(survey, "%s is cut short: it lacks samples of %s", dataset->path, dataset->name);
    while (dataset->pages->len < dataset->size[IMAGE])
        dataset_add_page(dataset, NULL);
    return NULL;
}

static char *name_of(hid_t id, ssize_t (*get)(hid_t, char *, size_t))
{
    const ssize_t length = get(id, NULL, 0);
    char *name = g_malloc0(MAX(length, 0) + 1);

    get(id, name, MAX(length, 0) + 1);
    return name;
}

static const char *survey_dataset(Survey *survey, Dataset *dataset)
{
    const char *fault = survey_shape(survey, dataset);

    if (fault)
        return fault;
    if (stat(dataset->path, &dataset->seen) != 0)
        return survey_text(survey, "%s: %s", dataset->path, g_strerror(errno));
    bf_claim_input(survey->task, dataset->path);

    const hid_t creation = H5Dget_create_plist(dataset->id);
    const H5D_layout_t layout = H5Pget_layout(creation);
    fault = layout == H5D_VIRTUAL   ? survey_virtual(survey, dataset, creation)
            : layout == H5D_CHUNKED ? survey_chunks(survey, dataset, creation)
                                    : survey_contiguous(survey, dataset, creation);
    H5Pclose(creation);
    return fault;
}

const Dataset *dataset_open(Survey *survey, const char *path, const char *name, const char **fault)
{
    g_autofree char *key = g_strconcat(path, ":", name, NULL);
    Dataset *dataset = g_hash_table_lookup(survey->opened, key);

    if (dataset)
        return dataset;
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (file < 0) {
        g_autofree char *complaint = hdf5_complaint();
        *fault = survey_text(survey, "damaged, being written or no HDF5 file: %s", complaint);
        return NULL;
    }
    const hid_t id = H5Dopen2(file, name, H5P_DEFAULT);
    *fault = id < 0 ? bf_keep(survey->task, explain_absence(file, name), g_free) : NULL;
    H5Fclose(file);
    if (id < 0)
        return NULL;

    dataset = bf_keep(survey->task, g_new(Dataset, 1), free_dataset);
    *dataset = (Dataset){name_of(id, H5Fget_name), g_strdup(name), .id = id, .needs_library = TRUE,
                         .pages = g_array_new(FALSE, FALSE, sizeof(Page))};
    *fault = survey_dataset(survey, dataset);
    /* A virtual dataset may have more sources than a process may have open files. */
    if (*fault || dataset->layout == CONTIGUOUS || !dataset->needs_library) {
        H5Dclose(id);
        dataset->id = H5I_INVALID_HID;
    }
    if (*fault)
        return NULL;
    g_hash_table_insert(survey->opened, g_steal_pointer(&key), dataset);
    return dataset;
}
