#include "support/test.h"

#include <hdf5.h>
#include <png.h>
#include <stdio.h>
#include <tiffio.h>

#include <jpeglib.h> /* needs stdio.h first */

static void store(const Stack *stack, const char *properties)
{
    g_autofree char *pipeline = g_strconcat("in ! write ", properties, NULL);
    g_auto(Trial) trial = {.inputs = {stack}, .limits[BF_LIMIT_BATCH] = 2};

    trial_run(&trial, pipeline);
    g_assert_no_error(trial.error);
}

/* Whole levels that rise smoothly, and differ in each plane. */
static Stack *ramp(gint64 depth, gint64 count, float step)
{
    Stack *stack = stack_new(9, 8, depth, count);
    FOR_SAMPLES (stack, x, y, plane)
        AT(stack, x, y, plane) = step * (float)(x + 2 * y + 30 * plane);
    return stack;
}

static void assert_dataset(const char *name, const Stack *expected)
{
    const hid_t file = H5Fopen("a.h5", H5F_ACC_RDONLY, H5P_DEFAULT), dataset = H5Dopen2(file, name, H5P_DEFAULT);
    const hid_t space = H5Dget_space(dataset);
    hsize_t size[3], most[3];

    g_assert_cmpint(H5Sget_simple_extent_dims(space, size, most), ==, 3);
    g_assert_true(most[0] == H5S_UNLIMITED);
    g_autoptr(Stack) got = stack_new((gint64)size[2], (gint64)size[1], 1, (gint64)size[0]);
    g_assert_cmpint(H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, got->data), >=, 0);
    g_assert_cmpmem(got->data, 4 * size[0] * size[1] * size[2], expected->data,
                    4 * expected->planes * expected->height * expected->width);
    H5Sclose(space);
    H5Dclose(dataset);
    H5Fclose(file);
}

TEST("/write/hdf5-keeps-other-datasets")
{
    g_autoptr(Stack) first = ramp(1, 5, 1), second = ramp(3, 2, 2), third = ramp(1, 2, 3);

    store(third, "filename=a.h5:/entry/data/one");
    store(first, "filename=a.h5:/entry/data/one");
    assert_dataset("/entry/data/one", first);
    store(second, "filename=a.h5:/entry/two bits=16 rescale=false");
    store(third, "filename=a.h5:/entry/data/one");
    assert_dataset("/entry/two", second);
    assert_dataset("/entry/data/one", third);
    assert_refused(BF_ERROR_OUTPUT, "is no dataset", "in ! write filename=a.h5:/entry", first, NULL);
    assert_refused(BF_ERROR_PIPELINE, "must name a dataset", "in ! write filename=a.h5", first, NULL);
    write_text("b.h5", "notes");
    assert_refused(BF_ERROR_OUTPUT, "b.h5", "in ! write filename=b.h5:/data", first, NULL);
}

TEST("/write/the-grey-range-is-stored")
{
    g_autoptr(Stack) stack = ramp(1, 2, 1);
    const char *text = NULL;
    float maximum = 0;

    store(stack, "filename=a.tif bits=8 minimum=-1 maximum=126.5");
    TIFF *tiff = TIFFOpen("a.tif", "r");
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    assert_contains(text, "images=2\ncf=0\nc0=-1\nc1=0.5\nvunit=value\nminimum=-1\nmaximum=126.5\n");
    TIFFClose(tiff);

    store(stack, "filename=a.h5:/data bits=16 minimum=-1 maximum=126.5");
    const hid_t file = H5Fopen("a.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t attribute = H5Aopen_by_name(file, "data", "maximum", H5P_DEFAULT, H5P_DEFAULT);
    H5Aread(attribute, H5T_NATIVE_FLOAT, &maximum);
    g_assert_cmpfloat(maximum, ==, 126.5);
    H5Aclose(attribute);
    H5Fclose(file);
}

TEST("/write/raw-and-standard-output")
{
    g_autoptr(Stack) stack = stack_random(5, 3, 2, 7, 1);
    g_autofree char *bytes = NULL;
    gsize length;

    store(stack, "filename=a.raw");
    g_assert_true(g_file_get_contents("a.raw", &bytes, &length, NULL));
    g_assert_cmpmem(bytes, length, stack->data, sizeof(float) * 5 * 3 * 2 * 7);
    store(stack, "filename=a.tif");
    assert_command(0, "", "beamflow launch --batch-size 1 read path=a.tif ! write | cmp - a.raw");
    assert_command(1, "standard output: No space", "beamflow launch read path=a.tif ! write > /dev/full");
}

/* A frame of 1100 x 1001 leaves the device in pieces. */
TEST("/write/a-device-makes-the-hosts-levels")
{
    static const struct {
        const char *properties;
        int bits;
        float low, high;
    } cases[] = {{"minimum=0.6 maximum=1.3", 16, 0.6F, 1.3F},
                 {"minimum=1.4 maximum=0.7", 8, 1.4F, 0.7F},
                 {"minimum=1 maximum=1", 8, 1, 1},
                 {"rescale=false", 16, 0, 65535}};
    g_autoptr(BfResources) both = bf_resources_new("all");

    for (gsize i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        const int bits = cases[i / 2].bits;
        const double low = cases[i / 2].low, high = cases[i / 2].high, top = exp2(bits) - 1;
        g_autoptr(Stack) in = i % 2 ? stack_random(1100, 1001, 1, 3, i) : stack_random(7, 5, 2, 9, i);
        g_autofree char *options = g_strdup_printf("filename=a.raw bits=%d %s", bits, cases[i / 2].properties);
        g_autofree char *pipeline = g_strconcat("in ! flip ! flip ! write ", options, NULL);
        g_auto(Trial) trial = {.inputs = {in}, .limits[BF_LIMIT_BATCH] = 2, .resources = both};
        g_autofree char *host = NULL, *device = NULL;
        gsize host_bytes, device_bytes;

        memcpy(in->data, (float[]){NAN, INFINITY, -INFINITY, -3, 1e30F, 4321.9F}, 6 * sizeof(float));
        store(in, options);
        g_assert_true(g_file_get_contents("a.raw", &host, &host_bytes, NULL));
        trial_run(&trial, pipeline);
        g_assert_no_error(trial.error);
        g_assert_true(g_file_get_contents("a.raw", &device, &device_bytes, NULL));
        g_assert_cmpmem(device, device_bytes, host, host_bytes);
        for (gint64 k = 0; k < in->planes * in->height * in->width; k++) {
            const double exact = low == high ? 0 : fmin(fmax((in->data[k] - low) / (high - low), 0), 1) * top;
            const double level = bits == 8 ? ((guint8 *)device)[k] : ((guint16 *)device)[k];
            g_assert_cmpfloat_with_epsilon(level, exact - 0.5, 0.52);
        }
    }
}

TEST("/write/png")
{
    g_autoptr(Stack) grey = ramp(1, 2, 700), colour = ramp(3, 1, 1);
    png_image image = {.version = PNG_IMAGE_VERSION};
    guint16 wide[8][9];
    guint8 rgb[8][9][3];

    store(grey, "filename=grey-%i.png bits=16 rescale=false");
    g_assert_true(png_image_begin_read_from_file(&image, "grey-1.png") && image.format == PNG_FORMAT_LINEAR_Y);
    g_assert_true(png_image_finish_read(&image, NULL, wide, 0, NULL));
    g_assert_cmpfloat(wide[5][3], ==, AT(grey, 3, 5, 1));
    store(colour, "filename=colour.png rescale=false");
    g_assert_true(png_image_begin_read_from_file(&image, "colour.png") && image.format == PNG_FORMAT_RGB);
    g_assert_true(png_image_finish_read(&image, NULL, rgb, 0, NULL));
    FOR_SAMPLES (colour, x, y, plane)
        g_assert_cmpfloat(rgb[y][x][plane], ==, AT(colour, x, y, plane));
    assert_refused(BF_ERROR_PIPELINE, "needs a field", "in ! write filename=a.png", grey, NULL);
    assert_refused(BF_ERROR_PIPELINE, "no floats", "in ! write filename=a.png bits=32", colour, NULL);
}

TEST("/write/jpeg")
{
    g_autoptr(Stack) stack = ramp(1, 2, 2);
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    g_autofree char *bytes = NULL;
    gsize length;
    guint8 row[9];

    store(stack, "filename=%i.jpg rescale=false jpeg-quality=100");
    g_assert_true(g_file_get_contents("1.jpg", &bytes, &length, NULL));
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, (guint8 *)bytes, length);
    jpeg_read_header(&jpeg, TRUE);
    jpeg_start_decompress(&jpeg);
    g_assert_true(jpeg.output_width == 9 && jpeg.output_height == 8 && jpeg.output_components == 1);
    for (int y = 0; y < 8; y++) {
        jpeg_read_scanlines(&jpeg, &(JSAMPROW){row}, 1);
        for (int x = 0; x < 9; x++)
            g_assert_cmpfloat_with_epsilon(row[x], AT(stack, x, y, 1), 1.5);
    }
    jpeg_destroy_decompress(&jpeg);
}

TEST("/write/fault-full-at-the-start")
{
    assert_command(1, "bytes are needed",
                   "beamflow launch dummy-data width=4096 height=4096 number=1000000000 ! write filename=a.tif");
    assert_command(0, "", "test -z \"$(ls -A)\"");
}

TEST("/write/fault-full-midway-keeps-the-old-file")
{
    static const char *const names[] = {"a.tif", "a.raw", "a.h5:/data", "a-%i.png", "a-%i.jpg"};
    g_autoptr(Stack) noise = stack_random(128, 128, 1, 2, 1);

    store(noise, "filename=in.tif");
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *command = g_strdup_printf(
            "rm -rf out old; beamflow launch dummy-data number=2 ! write filename=out/%s && cp -r out old && "
            "ulimit -f 4 && beamflow launch read path=in.tif ! write filename=out/%s",
            names[i], names[i]);
        assert_command(1, "File too large", command);
        assert_command(0, "", "diff -r out old");
    }
}

TEST("/write/fault-unwritable-or-an-input")
{
    assert_command(0, "", "beamflow launch dummy-data ! write filename=in.tif && ln in.tif link.tif && mkdir d.tif");
    assert_command(2, "is an input", "beamflow launch read path=in.tif ! write filename=link.tif");
    assert_command(1, "Not a directory", "beamflow launch dummy-data ! write filename=in.tif/a.tif");
    assert_command(1, "no regular file", "beamflow launch dummy-data ! write filename=d.tif");
    assert_command(1, "cannot write /proc/a.tif", "beamflow launch dummy-data ! write filename=/proc/a.tif");
}

static BfStreamInfo seen;

static void note_info(BfTask *task)
{
    seen = *bf_input_info(task, 0);
    seen.unit = g_intern_string(seen.unit);
    seen.provenance = g_intern_string(seen.provenance);
}

TEST("/io/write/a-stream-brings-its-meaning-to-the-sink")
{
    static const BfFilter sink = {
        .name = "t-info", .kind = BF_SINK, .flags = BF_IN_TURN, .describe = note_info, .process = note_info};
    g_autoptr(Stack) in = stack_random(4, 3, 1, 6, 1);

    g_assert_true(bf_registry_add(test_registry(), &sink, NULL));
    g_assert_null(run_pipeline(
        "in live=true ! annotate voxel-size=2e-6 unit=1/cm provenance=here ! select step=3 ! t-info", in, NULL));
    g_assert_true(seen.voxel_size[0] == 2e-6 && seen.voxel_size[2] == 3 * 2e-6);
    g_assert_cmpstr(seen.unit, ==, "1/cm");
    g_assert_null(run_pipeline("in ! annotate voxel-size=2e-6 unit=1/cm provenance=here ! bin ! t-info", in, NULL));
    g_assert_true(seen.voxel_size[0] == 0 && !seen.unit);
    g_assert_cmpstr(seen.provenance, ==, "here");

    g_assert_null(run_pipeline("in ! annotate minimum=0.25 maximum=2 ! write filename=a.tif bits=8", in, NULL));
    g_assert_null(run_pipeline("in ! write filename=b.tif bits=8 minimum=0.25 maximum=2", in, NULL));
    assert_command(0, "", "cmp a.tif b.tif");
}
