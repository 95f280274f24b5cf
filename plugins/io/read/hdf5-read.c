/* One dataset of an HDF5 file, as FILE:DATASET. */
#include "io/files.h"
#include "hdf5-dataset.h"

#include <unistd.h>

gsize hdf5_file_length(BfTask *task, const char *path)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return 0;
    for (const char *colon = strchr(path, ':'); colon; colon = strchr(colon + 1, ':')) {
        g_autofree char *file = g_strndup(path, colon - path);
        if (has_ending(file, hdf5_reader.endings) || g_file_test(file, G_FILE_TEST_IS_REGULAR) ||
            (bf_int(task, "type") == TYPE_HDF5 && !strchr(colon + 1, ':')))
            return colon - path;
    }
    return 0;
}

static void index_hdf5(BfTask *task, InputFile *file, int descriptor G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) opened = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Survey survey = {task, opened, 0};
    const char *fault = NULL;

    hdf5_lock();
    const Dataset *dataset = dataset_open(&survey, file->path, file->dataset, &fault);
    hdf5_unlock();
    if (!dataset || dataset->pages->len == 0) {
        refuse_file(file, "%s", fault ? fault : "cancelled");
        return;
    }
    g_array_append_vals(file->pages, dataset->pages->data, dataset->pages->len);
    file->lacking = dataset->size[IMAGE] - dataset->pages->len;

    for (guint i = 0; i < dataset->pages->len; i++) {
        const Dataset *stack = dataset_page(dataset, i)->stack;
        const gsize scratch = i && stack == dataset_page(dataset, i - 1)->stack ? 0 : chunk_scratch(stack);
        file->scratch = MAX(file->scratch, scratch);
    }
}

static hid_t native_type(BfSample sample)
{
    const hid_t types[] = {[BF_F32] = H5T_NATIVE_FLOAT,  [BF_U8] = H5T_NATIVE_UINT8,  [BF_I8] = H5T_NATIVE_INT8,
                           [BF_U16] = H5T_NATIVE_UINT16, [BF_I16] = H5T_NATIVE_INT16, [BF_U32] = H5T_NATIVE_UINT32,
                           [BF_I32] = H5T_NATIVE_INT32};
    return types[sample];
}

/* libhdf5 opens them as it reads, and is silent if it cannot. */
static void check_sources(BfTask *task, const Dataset *dataset)
{
    g_autoptr(GList) sources = dataset->sources ? g_hash_table_get_keys(dataset->sources) : NULL;

    for (const GList *link = sources; link && !bf_failed(task); link = link->next) {
        const Dataset *source = link->data;
        const int descriptor = open_unchanged(task, source->path, &source->seen);
        if (descriptor >= 0)
            close(descriptor);
        check_sources(task, source);
    }
}

static void read_opaque(BfTask *task, const Dataset *dataset, gint64 image, const Rows *rows)
{
    const hsize_t start[] = {image, rows->first, 0}, stride[] = {rows->image_step, rows->step, 1};
    const hsize_t count[] = {rows->images, rows->count, dataset->size[COLUMN]};
    const int skip = AXES - dataset->rank;

    hdf5_lock();
    const hid_t there = H5Dget_space(dataset->id), here = H5Screate_simple(dataset->rank, count + skip, NULL);
    if (!bf_failed(task) &&
        (H5Sselect_hyperslab(there, H5S_SELECT_SET, start + skip, stride + skip, count + skip, NULL) < 0 ||
         H5Dread(dataset->id, native_type(rows->sample), here, there, H5P_DEFAULT, rows->data) < 0)) {
        g_autofree char *complaint = hdf5_complaint();
        bf_fail(task, BF_ERROR_INPUT, "%s: %s cannot be read from image %ld on: %s", dataset->path, dataset->name,
                image + 1, complaint);
    }
    check_sources(task, dataset);
    H5Sclose(here);
    H5Sclose(there);
    hdf5_unlock();
}

static void read_contiguous(BfTask *task, const Dataset *dataset, int descriptor, Page page, Rows rows)
{
    const gint64 bytes = (gint64)stored_bytes(page.stored, page.width) * page.height;

    for (gint64 i = 0; i < rows.images && !bf_failed(task); i++) {
        page.offset = dataset->offset + (page.place + i * rows.image_step) * bytes;
        read_plain(task, dataset->path, descriptor, &page, &rows);
        rows.data = (char *)rows.data + rows.count * page.width * bf_sample_size(rows.sample);
    }
}

/* The samples may be in another file than the one that was named. */
static void decode_hdf5(BfTask *task, const InputFile *file G_GNUC_UNUSED, int named G_GNUC_UNUSED, const Page *page,
                        const Rows *rows)
{
    const Dataset *dataset = page->stack;
    const int descriptor = open_unchanged(task, dataset->path, &dataset->seen);

    if (descriptor < 0)
        return;
    if (dataset->layout == CONTIGUOUS)
        read_contiguous(task, dataset, descriptor, *page, *rows);
    else if (dataset->layout == CHUNKED)
        read_chunks(task, dataset, descriptor, page->place, rows);
    else
        read_opaque(task, dataset, page->place, rows);
    close(descriptor);
}

const Reader hdf5_reader = {TYPE_HDF5, (const char *const[]){".h5", ".hdf5", ".hdf", ".nxs", ".nx", NULL}, index_hdf5,
                            decode_hdf5};
