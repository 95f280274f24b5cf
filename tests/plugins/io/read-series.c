/* Large, lying and changing TIFF input. The files are put together here, byte by byte. */
#include "support/test.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <tiff.h>
#include <unistd.h>

/* A BigTIFF directory for one strip of 8-bit samples, in the host's byte order. */
typedef struct __attribute__((packed)) {
    guint64 count;
    struct __attribute__((packed)) {
        guint16 tag, type;
        guint64 count, value;
    } entries[6];
    guint64 next;
} Directory;

typedef struct {
    guint64 width, height, compression, offset, bytes;
} Strip;

enum { HEADER = 16, FIRST_SAMPLE = HEADER + sizeof(Directory) };

static void put(int file, const void *data, gsize size, guint64 offset)
{
    g_assert_cmpint(pwrite(file, data, size, (off_t)offset), ==, size);
}

static int begin_tiff(const char *path)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    put(file, (guint16[]){G_BYTE_ORDER == G_BIG_ENDIAN ? TIFF_BIGENDIAN : TIFF_LITTLEENDIAN, TIFF_VERSION_BIG, 8, 0}, 8,
        0);
    put(file, &(guint64){HEADER}, 8, 8);
    return file;
}

static void put_directory(int file, guint64 offset, Strip strip, guint64 next)
{
    const Directory directory = {6,
                                 {{TIFFTAG_IMAGEWIDTH, TIFF_LONG8, 1, strip.width},
                                  {TIFFTAG_IMAGELENGTH, TIFF_LONG8, 1, strip.height},
                                  {TIFFTAG_BITSPERSAMPLE, TIFF_LONG8, 1, 8},
                                  {TIFFTAG_COMPRESSION, TIFF_LONG8, 1, strip.compression},
                                  {TIFFTAG_STRIPOFFSETS, TIFF_LONG8, 1, strip.offset},
                                  {TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG8, 1, strip.bytes}},
                                 next};
    put(file, &directory, sizeof directory, offset);
}

/* An image of 2 x 1 samples of that value. Returns the file, still open. */
static int begin_frame(const char *folder, int number, int value)
{
    g_autofree char *path = g_strdup_printf("%s/p%d.tif", folder, number);
    const int file = begin_tiff(path);

    put_directory(file, HEADER, (Strip){2, 1, COMPRESSION_NONE, FIRST_SAMPLE, 2}, 0);
    put(file, (guint8[]){value, value}, 2, FIRST_SAMPLE);
    return file;
}

static void save_frames(const char *folder, int first, int end)
{
    g_mkdir(folder, 0777);
    for (int number = first; number < end; number++)
        close(begin_frame(folder, number, number));
}

TEST("/io/read/tiff/pages-past-4-gb")
{
    const guint64 far = (guint64)5 << 30;
    const int file = begin_tiff("a.tif");

    put_directory(file, HEADER, (Strip){2, 1, COMPRESSION_NONE, far, 2}, far + 8);
    put_directory(file, far + 8, (Strip){2, 1, COMPRESSION_PACKBITS, far + 2, 3}, 0);
    put(file, (guint8[]){7, 8, 1, 9, 10}, 5, far);
    close(file);
    g_autoptr(Stack) got = run_pipeline("read path=a.tif ! out", NULL);
    g_assert_cmpmem(got->data, got->count * 2 * sizeof(float), ((float[]){7, 8, 9, 10}), 4 * sizeof(float));
}

TEST("/io/read/tiff/more-than-65536-pages")
{
    enum { PAGES = 65540, STRIDE = sizeof(Directory) + 2 };
    const int file = begin_tiff("a.tif");

    for (guint64 page = 0, at = HEADER; page < PAGES; page++, at += STRIDE) {
        put_directory(file, at, (Strip){2, 1, COMPRESSION_NONE, at + STRIDE - 2, 2},
                      page + 1 < PAGES ? at + STRIDE : 0);
        put(file, (guint8[]){page >> 16, page & 255}, 2, at + STRIDE - 2);
    }
    close(file);
    g_auto(Trial) trial = {0};
    g_assert_true(trial_run(&trial, "read path=a.tif image-start=65535 image-step=4 ! out"));
    g_assert_cmpmem(trial.outputs[0]->data, trial.outputs[0]->count * 2 * sizeof(float), ((float[]){0, 255, 1, 3}),
                    4 * sizeof(float));
}

TEST("/io/read/tiff/headers-that-claim-too-much")
{
    static const guint64 compressions[] = {COMPRESSION_NONE, COMPRESSION_PACKBITS, COMPRESSION_LZW,
                                           COMPRESSION_ADOBE_DEFLATE};

    for (gsize i = 0; i < G_N_ELEMENTS(compressions); i++) {
        const int file = begin_tiff("a.tif");
        put_directory(file, HEADER, (Strip){20000, 20000, compressions[i], FIRST_SAMPLE, 4}, 0);
        put(file, "four", 4, FIRST_SAMPLE);
        close(file);
        /* Planning refuses it, and that allocates no frame. */
        assert_command(1, "a.tif: the file is cut short",
                       "beamflow launch read path=a.tif ! null --dump a.json && beamflow check a.json");
    }
}

TEST("/io/read/a-gap-in-the-numbering-draws-a-warning")
{
    save_frames(".", 7, 10);
    save_frames(".", 11, 12);
    assert_command(0, "between ./p9.tif and ./p11.tif", "beamflow launch read path=. ! null");
    assert_command(1, "", "rm p8.tif; beamflow launch read path=. ! null 2>&1 | grep gap");
}

TEST("/io/read/inputs-that-change-after-planning")
{
    static const char *const cases[][2] = {
        {"rm in/p2.tif", "p2.tif: No such file"},
        {"truncate -s -1 in/p2.tif", "p2.tif: the file was cut short"},
        {"touch -d yesterday in/p2.tif", "p2.tif: the file has changed"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(BfGraph) graph = bf_graph_new(test_registry());
        BfNode *read = bf_graph_add(graph, "read", NULL, NULL), *write = bf_graph_add(graph, "write", NULL, NULL);

        save_frames("in", 0, 4);
        g_assert_true(bf_node_set(read, "path", "in", NULL) && bf_node_set(write, "filename", "out.tif", NULL) &&
                      bf_graph_connect(graph, read, write, 0, NULL));
        g_autoptr(BfRun) run = bf_run_new(graph, test_resources());
        g_assert_true(bf_run_plan(run, NULL));
        assert_command(0, "", cases[i][0]);
        g_assert_false(bf_run_execute(run, &error));
        assert_contains(error->message, cases[i][1]);
        g_assert_false(g_file_test("out.tif", G_FILE_TEST_EXISTS));
    }
}

TEST("/io/read/damage-within-a-series")
{
    save_frames("in", 0, 4);
    const int file = begin_tiff("in/p2.tif");
    put_directory(file, HEADER, (Strip){2, 1, COMPRESSION_ADOBE_DEFLATE, FIRST_SAMPLE, 6}, 0);
    put(file, "damage", 6, FIRST_SAMPLE);
    close(file);
    assert_command(1, "p2.tif: damaged", "beamflow launch read path=in ! write filename=out.tif");
    assert_command(1, "p2.tif: the file is cut short", "truncate -s -1 in/p2.tif; beamflow launch read path=in ! null");
    g_assert_false(g_file_test("out.tif", G_FILE_TEST_EXISTS));
}

static void *camera(void *unused G_GNUC_UNUSED)
{
    g_usleep(50000);
    save_frames("in", 0, 2);
    /* This one looks whole for much longer than it takes to settle, but its samples come last. */
    const int file = begin_frame("in", 2, 99);
    save_frames("in", 3, 4);
    g_usleep(300000);
    put(file, (guint8[]){2, 2}, 2, FIRST_SAMPLE);
    close(file);
    save_frames("in", 4, 12);
    return NULL;
}

static void assert_follows(const char *pipeline, int frames)
{
    g_auto(Trial) trial = {0};

    trial_run(&trial, pipeline);
    g_assert_no_error(trial.error);
    g_assert_cmpint(trial.outputs[0]->count, ==, frames);
    FOR_SAMPLES (trial.outputs[0], x, y, frame)
        g_assert_cmpfloat(AT(trial.outputs[0], x, y, frame), ==, frame);
}

TEST("/io/read/follow/takes-only-finished-files")
{
    GThread *thread = g_thread_new("camera", camera, NULL);

    assert_follows("read path=in follow=true follow-settle=0.1 number=11 ! out", 11);
    g_thread_join(thread);
    assert_follows("read path=in/*.tif follow=true follow-settle=0.01 follow-timeout=0.1 ! out", 12);

    g_autoptr(Stack) sinogram =
        run_pipeline("read path=in follow=true follow-settle=0 number=12 ! transpose-projections ! out", NULL);
    FOR_SAMPLES (sinogram, x, view, row)
        g_assert_cmpfloat(AT(sinogram, x, view, row), ==, view);
}

#define FOLLOW "read path=in follow=true follow-settle=0.01 follow-timeout=0.1 "

TEST("/io/read/follow/a-time-out-hides-no-loss")
{
    assert_refused(BF_ERROR_INPUT, "no image file came", FOLLOW "! out", NULL);
    save_frames("in", 0, 3);
    assert_refused(BF_ERROR_INPUT, "only 3 of 4 frames", FOLLOW "number=4 ! out", NULL);
    assert_command(0, "", "truncate -s -1 in/p2.tif");
    assert_refused(BF_ERROR_INPUT, "p2.tif: not finished", FOLLOW "! out", NULL);
}

TEST("/io/read/follow/files-that-come-or-change-too-late")
{
    static const char *const cases[][2] = {
        {"cp p0.tif in", "p0.tif came after in/p1.tif had been read"},
        {"touch -d yesterday in/p1.tif", "p1.tif changed after it had been read"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        save_frames(".", 0, 3);
        /* The next file comes only when the first has been written out. */
        g_autofree char *command =
            g_strdup_printf("rm -rf in out; mkdir in; cp p1.tif in; beamflow launch read path=in follow=true number=2 "
                            "follow-settle=0 ! write filename=out/%%i.tif bytes-per-file=0 & "
                            "while [ ! -e out/0.tif ] && kill -0 $!; do sleep 0.02; done; %s; cp p2.tif in; wait $!",
                            cases[i][0]);
        assert_command(1, cases[i][1], command);
    }
}

TEST("/io/read/listed-rows")
{
    static const gint64 rows[] = {1, 2, 3, 7, 9};
    g_autoptr(Stack) in = stack_random(5, 23, 1, 6, 1), expected = stack_new(5, 5, 1, 6);

    FOR_SAMPLES (expected, x, y, i)
        AT(expected, x, y, i) = AT(in, x, 2 + 2 * rows[y], i);
    for (const char *const *path = (const char *[]){"a.tif", "a.h5:/data", NULL}; *path; path++) {
        g_autofree char *writing = g_strconcat("in ! write filename=", *path, NULL);
        g_autofree char *reading = g_strconcat("read y=2 y-step=2 rows=1,2,3,7,9 path=", *path,
                                               " ! transpose-projections ! transpose-projections ! out", NULL);
        g_assert_null(run_pipeline(writing, in, NULL));
        g_autoptr(Stack) out = run_pipeline(reading, NULL);
        assert_same_bits(out, expected);
    }
    assert_refused(BF_ERROR_PIPELINE, "rows must rise within the 23 rows, and 23", "read path=a.tif rows=4,23 ! out",
                   NULL);
}
