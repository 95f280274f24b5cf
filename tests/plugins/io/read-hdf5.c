#include "support/test.h"

#include <glib/gstdio.h>
#include <hdf5.h>

enum { FRAMES = 9, HEIGHT = 14, WIDTH = 11 };

static const hsize_t SHAPE[] = {FRAMES, HEIGHT, WIDTH};

static Stack *counts(void)
{
    Stack *stack = stack_random(WIDTH, HEIGHT, 1, FRAMES, 3);
    FOR_SAMPLES (stack, x, y, plane)
        AT(stack, x, y, plane) = floorf(1000 * AT(stack, x, y, plane));
    return stack;
}

static hid_t box(const hsize_t *start, const hsize_t *stride, const hsize_t *count)
{
    const hid_t space = H5Screate_simple(3, SHAPE, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, count, NULL);
    return space;
}

static hid_t first_frames(hsize_t count)
{
    return box((hsize_t[]){0, 0, 0}, NULL, (hsize_t[]){count, HEIGHT, WIDTH});
}

/* Makes the file with the dataset /d, and writes that many frames. It closes `creation`. */
static void save(const char *path, hid_t type, hid_t creation, hsize_t written)
{
    g_autoptr(Stack) stack = counts();
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), space = first_frames(written);
    const hid_t dataset = H5Dcreate2(file, "d", type, space, H5P_DEFAULT, creation, H5P_DEFAULT);

    g_assert_cmpint(dataset, >=, 0);
    if (written > 0)
        g_assert_cmpint(H5Dwrite(dataset, H5T_NATIVE_FLOAT, space, space, H5P_DEFAULT, stack->data), >=, 0);
    H5Dclose(dataset);
    H5Sclose(space);
    H5Fclose(file);
    H5Pclose(creation);
}

static hid_t chunked(hsize_t frames, hsize_t rows, hsize_t columns)
{
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    if (frames > 0)
        H5Pset_chunk(creation, 3, (hsize_t[]){frames, rows, columns});
    return creation;
}

static void assert_reads(const char *path, int first, int step, int y_first, int y_step)
{
    g_autofree char *pipeline =
        g_strdup_printf("read path=%s image-start=%d image-step=%d y=%d y-step=%d ! transpose-projections ! out", path,
                        first, step, y_first, y_step);
    g_autoptr(Stack) stack = counts(), got = run_pipeline(pipeline, NULL);
    g_autoptr(Stack) expected =
        stack_new(WIDTH, (FRAMES - first - 1) / step + 1, 1, (HEIGHT - y_first - 1) / y_step + 1);

    FOR_SAMPLES (expected, x, frame, y)
        AT(expected, x, frame, y) = AT(stack, x, y_first + y * y_step, first + frame * step);
    assert_same_bits(got, expected);
}

TEST("/io/read/hdf5/any-type-chunks-and-filters")
{
    const hid_t types[] = {H5T_STD_U16LE,  H5T_STD_I16BE,  H5T_STD_U32BE,     H5T_STD_I64LE,
                           H5T_IEEE_F32BE, H5T_IEEE_F64LE, H5T_NATIVE_LDOUBLE};
    static const hsize_t chunks[][3] = {{0}, {1, HEIGHT, WIDTH}, {4, 5, WIDTH}, {FRAMES, 1, 4}, {1, 2, 3}};
    g_autoptr(GRand) random = g_rand_new_with_seed(8);

    for (gsize i = 0; i < 40; i++) {
        const hsize_t *chunk = chunks[i % G_N_ELEMENTS(chunks)];
        const hid_t creation = chunked(chunk[0], chunk[1], chunk[2]);
        if (chunk[0] && i / 5 & 1)
            H5Pset_shuffle(creation);
        if (chunk[0] && i / 5 & 2)
            H5Pset_deflate(creation, 1);
        if (chunk[0] && i / 5 & 4)
            H5Pset_fletcher32(creation);
        save("a.h5", types[i % G_N_ELEMENTS(types)], creation, FRAMES);
        const int choice = g_rand_int_range(random, 0, 81);
        assert_reads("a.h5:/d", choice % 3, 1 + choice / 3 % 3, choice / 9 % 3, 1 + choice / 27);
    }
}

TEST("/io/read/hdf5/what-was-never-written-is-named")
{
    save("a.h5", H5T_STD_U16LE, chunked(0, 0, 0), 0);
    assert_refused(BF_ERROR_INPUT, "never written", "read path=a.h5:/d ! out", NULL);
    save("a.h5", H5T_STD_U16LE, chunked(2, 5, 5), 4);
    assert_refused(BF_ERROR_INPUT, "image 5 cannot be read: it was never written", "read path=a.h5:/d ! out", NULL);
    g_autoptr(Stack) got = run_pipeline("read path=a.h5:/d number=4 ! out", NULL);
    g_assert_cmpint(got->count, ==, 4);
    assert_refused(BF_ERROR_INPUT, "there is no /e", "read path=a.h5:/e/f ! out", NULL);
    assert_refused(BF_ERROR_INPUT, "b.h5: No such file", "read path=b.h5:/d ! out", NULL);
    assert_refused(BF_ERROR_INPUT, "name the dataset", "read path=a.h5 ! out", NULL);
    assert_command(1, "truncated", "truncate -s -9 a.h5; beamflow launch read path=a.h5:/d ! null");
}

TEST("/io/read/hdf5/damaged-chunks")
{
    for (int checksum = 0; checksum < 2; checksum++) {
        const hid_t creation = chunked(1, HEIGHT, WIDTH);
        g_assert_cmpint(checksum ? H5Pset_fletcher32(creation) : H5Pset_deflate(creation, 1), >=, 0);
        save("a.h5", H5T_STD_U16LE, creation, FRAMES);
        assert_command(
            1, "/d is damaged in image 9",
            "printf damage | dd of=a.h5 bs=4096 oflag=seek_bytes seek=$(($(stat -c %s a.h5) - 50)) conv=notrunc; "
            "beamflow launch read path=a.h5:/d ! null");
    }
}

static size_t leave_alone(unsigned flags G_GNUC_UNUSED, size_t count G_GNUC_UNUSED,
                          const unsigned *values G_GNUC_UNUSED, size_t bytes, size_t *room G_GNUC_UNUSED,
                          void **data G_GNUC_UNUSED)
{
    return bytes;
}

/* This process has the filter, and the launcher has not. */
TEST("/io/read/hdf5/a-missing-plugin-is-named")
{
    const H5Z_class2_t filter = {H5Z_CLASS_T_VERS, 400, 1, 1, "house-codec", NULL, NULL, leave_alone};
    const hid_t creation = chunked(2, 5, WIDTH);

    H5Zregister(&filter);
    H5Pset_filter(creation, 400, H5Z_FLAG_MANDATORY, 0, NULL);
    save("a.h5", H5T_STD_U16LE, creation, FRAMES);
    assert_reads("a.h5:/d", 1, 2, 3, 2);
    assert_command(1, "plugin 400 (house-codec)", "beamflow launch read path=a.h5:/d ! null");
}

TEST("/io/read/hdf5/external-links")
{
    g_mkdir("scan", 0777);
    save("scan/frames.h5", H5T_STD_U16LE, chunked(0, 0, 0), FRAMES);
    const hid_t file = H5Fcreate("scan/master.nxs", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("frames.h5", "/d", file, "far", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("/far", file, "near", H5P_DEFAULT, H5P_DEFAULT);
    H5Fclose(file);

    assert_reads("scan/master.nxs:/near", 0, 1, 0, 1);
    g_remove("scan/frames.h5");
    assert_refused(BF_ERROR_INPUT, "/far is a link to /d in the file frames.h5",
                   "read path=scan/master.nxs:/near ! out", NULL);
}

/* It closes `space`. */
static void map(hid_t creation, const char *source, hid_t space)
{
    g_assert_cmpint(H5Pset_virtual(creation, space, source, "/d", space), >=, 0);
    H5Sclose(space);
}

/* The source vanishes between planning and reading. */
static void assert_fails_without(const char *path, const char *source)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BfGraph) graph = bf_graph_new(test_registry());
    BfNode *read = bf_graph_add(graph, "read", NULL, NULL), *sink = bf_graph_add(graph, "null", NULL, NULL);

    g_assert_true(bf_node_set(read, "path", path, NULL) && bf_graph_connect(graph, read, sink, 0, NULL));
    g_autoptr(BfRun) run = bf_run_new(graph, test_resources());
    g_assert_true(bf_run_plan(run, NULL));
    g_remove(source);
    g_assert_false(bf_run_execute(run, &error));
    assert_contains(error->message, source);
}

TEST("/io/read/hdf5/virtual-datasets")
{
    const hid_t turns = chunked(0, 0, 0), modules = chunked(0, 0, 0), partial = chunked(0, 0, 0);

    g_mkdir("scan", 0777);
    save("scan/a.h5", H5T_STD_U16LE, chunked(0, 0, 0), FRAMES);
    save("scan/b.h5", H5T_STD_U16BE, chunked(1, 4, 4), FRAMES);
    map(turns, "a.h5", box((hsize_t[]){0, 0, 0}, (hsize_t[]){2, 1, 1}, (hsize_t[]){5, HEIGHT, WIDTH}));
    map(turns, "/moved/b.h5", box((hsize_t[]){1, 0, 0}, (hsize_t[]){2, 1, 1}, (hsize_t[]){4, HEIGHT, WIDTH}));
    save("scan/turns.h5", H5T_STD_U16LE, turns, 0);
    map(modules, "a.h5", box((hsize_t[]){0, 0, 0}, NULL, (hsize_t[]){FRAMES, HEIGHT, 6}));
    map(modules, "b.h5", box((hsize_t[]){0, 0, 6}, NULL, (hsize_t[]){FRAMES, HEIGHT, 5}));
    save("scan/modules.h5", H5T_STD_U16LE, modules, 0);
    map(partial, "a.h5", first_frames(7));
    save("scan/partial.h5", H5T_STD_U16LE, partial, 0);

    assert_reads("scan/turns.h5:/d", 0, 1, 2, 3);
    assert_reads("scan/modules.h5:/d", 1, 2, 0, 1);
    assert_refused(BF_ERROR_INPUT, "image 8 cannot be read", "read path=scan/partial.h5:/d ! out", NULL);
    assert_fails_without("scan/modules.h5:/d", "scan/b.h5");
    save("scan/b.h5", H5T_STD_U16LE, chunked(1, 4, 4), 3);
    assert_refused(BF_ERROR_INPUT, "image 4 cannot be read: it was never written", "read path=scan/modules.h5:/d ! out",
                   NULL);
    g_remove("scan/b.h5");
    assert_refused(BF_ERROR_INPUT, "b.h5:/d: the file is missing", "read path=scan/turns.h5:/d ! out", NULL);
    assert_refused(BF_ERROR_INPUT, "b.h5:/d: the file is missing", "read path=scan/modules.h5:/d ! out", NULL);
}
