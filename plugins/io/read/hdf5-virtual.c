/* Virtual datasets. libhdf5 hands out the fill value for a source that it cannot find, so we open
 * each ourselves. Whole images are then read from the sources; libhdf5 assembles the others. */
#include "hdf5-dataset.h"

enum { DEEPEST = 8 };

/* The images that a selection touches: blocks of `block`, `stride` apart. */
typedef struct {
    gint64 start, stride, count, block; /* count or block is BF_ALL if it has no end */
    gint64 samples;                     /* in each image */
    gboolean regular;                   /* else these are only its bounds */
} Images;

typedef struct {
    Survey *survey;
    Dataset *dataset;
    GArray *covered; /* gint64: the samples of each page that have a source */
} Assembly;

static gint64 bounded(hsize_t count)
{
    return count == H5S_UNLIMITED ? BF_ALL : (gint64)MIN(count, G_MAXUINT32);
}

static Images images_of(hid_t space, const Dataset *dataset)
{
    const int skip = AXES - dataset->rank;
    hsize_t start[AXES] = {0}, stride[AXES] = {1, 1, 1}, count[AXES] = {1, 1, 1}, block[AXES] = {1, 1, 1};
    const gint64 whole = dataset->size[ROW] * dataset->size[COLUMN];

    if (H5Sget_select_type(space) == H5S_SEL_ALL)
        return (Images){0, 1, 1, dataset->size[IMAGE], whole, TRUE};
    if (H5Sget_select_type(space) == H5S_SEL_NONE)
        return (Images){0, 1, 0, 1, 0, FALSE};
    if (H5Sget_simple_extent_ndims(space) != dataset->rank)
        return (Images){0, 1, 1, dataset->size[IMAGE], 0, FALSE};
    if (H5Sis_regular_hyperslab(space) <= 0) {
        H5Sget_select_bounds(space, start + skip, block + skip);
        return (Images){bounded(start[IMAGE]), 1, 1, skip ? 1 : bounded(block[IMAGE] - start[IMAGE] + 1), 0, FALSE};
    }
    H5Sget_regular_hyperslab(space, start + skip, stride + skip, count + skip, block + skip);
    const hsize_t samples = count[ROW] * block[ROW] * count[COLUMN] * block[COLUMN];
    return (Images){bounded(start[IMAGE]),
                    bounded(stride[IMAGE]),
                    bounded(count[IMAGE]),
                    MAX(bounded(block[IMAGE]), 1),
                    (gint64)MIN(samples, (hsize_t)whole + 1),
                    TRUE};
}

/* The index of the n-th of them, or BF_ALL past the last. */
static gint64 nth_image(const Images *images, gint64 n)
{
    return n / images->block < images->count ? images->start + n / images->block * images->stride + n % images->block
                                             : BF_ALL;
}

/* The name of a mapping's source, in which %b stands for the number of the block. */
static char *source_name(ssize_t (*get)(hid_t, size_t, char *, size_t), hid_t creation, gsize mapping, gint64 block,
                         gboolean *numbered)
{
    const ssize_t length = MAX(get(creation, mapping, NULL, 0), 0);
    g_autofree char *pattern = g_malloc0(length + 1);
    GString *name = g_string_new(NULL);

    get(creation, mapping, pattern, length + 1);
    for (const char *c = pattern; *c; c++) {
        if (c[0] == '%' && c[1] == 'b') {
            g_string_append_printf(name, "%ld", block);
            *numbered = TRUE;
        } else {
            g_string_append_c(name, *c);
        }
        c += c[0] == '%' && c[1];
    }
    return g_string_free(name, FALSE);
}

/* Looks where libhdf5 does, so that both find the same file. NULL if there is none. */
static char *find_source(const Dataset *dataset, const char *name)
{
    g_autofree char *home = g_path_get_dirname(dataset->path), *base = g_path_get_basename(name);
    g_autoptr(GString) list = g_string_new(g_getenv("HDF5_VDS_PREFIX"));

    if (g_str_equal(name, "."))
        return g_strdup(dataset->path);
    if (g_path_is_absolute(name) && g_file_test(name, G_FILE_TEST_EXISTS))
        return g_strdup(name);
    g_auto(GStrv) prefixes =
        g_strsplit(g_string_append(list, list->len ? ":${ORIGIN}:." : "${ORIGIN}:.")->str, ":", -1);
    for (char **prefix = prefixes; *prefix; prefix++) {
        g_autoptr(GString) folder = g_string_new(*prefix);
        g_string_replace(folder, "${ORIGIN}", home, 1);
        g_autofree char *path = g_build_filename(folder->str, g_path_is_absolute(name) ? base : name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    /* Last, beside the file that a symbolic link leads to. */
    g_autofree char *real = realpath(dataset->path, NULL), *real_home = g_path_get_dirname(real ? real : dataset->path);
    g_autofree char *path = g_build_filename(real_home, g_path_is_absolute(name) ? base : name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

static const Dataset *open_source(const Assembly *assembly, hid_t creation, gsize mapping, gint64 block,
                                  gboolean *numbered, const char **fault)
{
    g_autofree char *file = source_name(H5Pget_virtual_filename, creation, mapping, block, numbered);
    g_autofree char *name = source_name(H5Pget_virtual_dsetname, creation, mapping, block, numbered);
    g_autofree char *path = find_source(assembly->dataset, file);
    const char *reason = "the file is missing";
    const Dataset *source = path ? dataset_open(assembly->survey, path, name, &reason) : NULL;

    *fault = source ? NULL
                    : survey_text(assembly->survey, "the virtual dataset %s takes it from %s:%s: %s",
                                  assembly->dataset->name, file, name, reason);
    return source;
}

/* Makes sure that the pages up to `image` exist. */
static Page *page_at(const Assembly *assembly, gint64 image)
{
    while (assembly->dataset->pages->len <= image)
        dataset_add_page(assembly->dataset, NULL);
    g_array_set_size(assembly->covered, assembly->dataset->pages->len);
    return &g_array_index(assembly->dataset->pages, Page, image);
}

/* Any fault among the images that a source gives. */
static const char *first_fault(const Dataset *source, const Images *from)
{
    for (gint64 n = 0; nth_image(from, n) < source->size[IMAGE]; n++)
        if (dataset_page(source, nth_image(from, n))->fault)
            return dataset_page(source, nth_image(from, n))->fault;
    return NULL;
}

/* Whether reading the source's samples as they are gives what libhdf5 would convert them to. */
static gboolean is_alike(const Dataset *a, const Dataset *b)
{
    return a->size[ROW] == b->size[ROW] && a->size[COLUMN] == b->size[COLUMN] && a->stored.kind == b->stored.kind &&
           a->stored.bits == b->stored.bits;
}

/* libhdf5, which puts such images together, decodes only whole chunks. */
static gboolean library_reads_rows_cheaply(const Dataset *source)
{
    const Page *page = dataset_page(source, 0);
    return page->cheap_rows && !has_sections(page->stack);
}

static void map_source(const Assembly *assembly, const Images *to, const Dataset *source, hid_t selection,
                       const char *fault)
{
    const Dataset *dataset = assembly->dataset;
    const gint64 whole = dataset->size[ROW] * dataset->size[COLUMN];
    const Images from = source ? images_of(selection, source) : *to;
    const gboolean paired = source && to->regular && from.regular && to->samples == from.samples;
    const char *short_of = source ? survey_text(assembly->survey, "its source %s:%s has only %ld images", source->path,
                                                source->name, source->size[IMAGE])
                                  : NULL;

    if (source && !(paired && to->samples == whole && is_alike(source, dataset)))
        g_hash_table_add(dataset->sources, (void *)source);
    if (source && !paired)
        fault = first_fault(source, &from);
    for (gint64 n = 0; nth_image(to, n) < dataset->size[IMAGE]; n++) {
        const gint64 image = nth_image(to, n), there = nth_image(&from, n);
        Page *page = page_at(assembly, image);

        g_array_index(assembly->covered, gint64, image) += to->regular ? to->samples : whole;
        if (paired)
            fault = there < source->size[IMAGE] ? dataset_page(source, there)->fault : short_of;
        if (fault || page->fault)
            page->fault = page->fault ? page->fault : fault;
        else if (paired && to->samples == whole && is_alike(source, dataset))
            *page = *dataset_page(source, there);
        else if (source)
            *page = (Page){page->width,
                           page->height,
                           1,
                           dataset->stored,
                           .cheap_rows = page->cheap_rows && library_reads_rows_cheaply(source),
                           .offset = -1,
                           .place = image,
                           .stack = dataset};
    }
}

static void map(const Assembly *assembly, hid_t creation, gsize mapping)
{
    const hid_t space = H5Pget_virtual_vspace(creation, mapping),
                selection = H5Pget_virtual_srcspace(creation, mapping);
    const Images all = images_of(space, assembly->dataset);
    gboolean numbered = TRUE;

    for (gint64 block = 0; numbered && block < all.count && !bf_failed(assembly->survey->task); block++) {
        const Images one = {all.start + block * all.stride, 1, 1, all.block, all.samples, all.regular};
        const char *fault = NULL;
        if (one.start >= assembly->dataset->size[IMAGE])
            break;
        numbered = FALSE;
        const Dataset *source = open_source(assembly, creation, mapping, block, &numbered, &fault);
        map_source(assembly, numbered ? &one : &all, source, selection, fault);
    }
    H5Sclose(space);
    H5Sclose(selection);
}

const char *survey_virtual(Survey *survey, Dataset *dataset, hid_t creation)
{
    const char *unmapped = survey_text(survey, "the virtual dataset %s has no source for it", dataset->name);
    g_autoptr(GArray) covered = g_array_new(FALSE, TRUE, sizeof(gint64));
    const Assembly assembly = {survey, dataset, covered};
    size_t mappings = 0;

    if (survey->depth >= DEEPEST)
        return survey_text(survey, "virtual datasets are nested more than %d deep", DEEPEST);
    dataset->layout = OPAQUE;
    dataset->sources = g_hash_table_new(NULL, NULL);
    H5Pget_virtual_count(creation, &mappings);
    survey->depth++;
    for (gsize i = 0; i < mappings; i++)
        map(&assembly, creation, i);
    survey->depth--;

    page_at(&assembly, MIN(dataset->pages->len, dataset->size[IMAGE] - 1));
    for (guint i = 0; i < dataset->pages->len; i++) {
        const gint64 samples = g_array_index(covered, gint64, i);
        if (samples == 0)
            page_at(&assembly, i)->fault = unmapped;
        else if (samples < dataset->size[ROW] * dataset->size[COLUMN])
            bf_warn(survey->task, "%s: parts of the images of %s have no source, and hold its fill value",
                    dataset->path, dataset->name);
    }
    return NULL;
}
