/* A raw scan of spheres in a cylinder, with exact line integrals. */
#include "common/angles.h"

#include <beamflow-plugin.h>

#include <math.h>

enum { PROJECTIONS, FLATS, DARKS };

static const BfChoice kinds[] = {
    {"projections", PROJECTIONS, NULL}, {"flats", FLATS, NULL}, {"darks", DARKS, NULL}, {0}};

static const BfProperty properties[] = {
    BF_ENUM("frames", PROJECTIONS, kinds, "Which frames of the scan to make"),
    BF_UINT("width", 256, 1, 65536, "Detector columns"),
    BF_UINT("height", 64, 1, 65536, "Detector rows"),
    BF_UINT("number", 360, 1, G_MAXUINT, "Frames"),
    BF_DOUBLE("axis", 0, -1e9, 1e9, "Column of the axis, with the centre of column 0 at 0; if unset, the middle"),
    BF_DOUBLE("arc", 180, -1e6, 1e6, "Range of the views; the last is one step short", .unit = "degrees"),
    BF_DOUBLE("tilt", 0, -45, 45, "Of the axis; positive if it lies further right in later rows", .unit = "degrees"),
    BF_LIST("across", BF_TYPE_DOUBLES, NULL, "How far the sample lies to the right in each view", .unit = "pixels"),
    BF_LIST("down", BF_TYPE_DOUBLES, NULL, "How far it lies towards later rows in each view", .unit = "pixels"),
    BF_BOOL("noise", TRUE, "Add counting noise, which is the same in every run"),
    {0},
};

/* Lengths are in half widths of the detector, but z and its radius in half heights. The attenuation
 * is per half width, and adds to that of the bodies around. */
static const struct {
    double x, y, z, radius, z_radius, attenuation;
} BODIES[] = {
    {0, 0, 0, 0.80, INFINITY, 0.9},       {0, 0, 0, 0.74, INFINITY, -0.5},     {-0.30, 0.25, 0, 0.22, 1.4, 0.4},
    {0.35, 0.20, 0.3, 0.16, 0.9, -0.3},   {0.10, -0.40, -0.3, 0.20, 1.0, 0.2}, {-0.35, -0.30, 0, 0.06, INFINITY, 1.2},
    {0.05, 0.52, 0, 0.03, INFINITY, 0.8}, {0.50, -0.20, 0.1, 0.08, 0.6, 0.6},
};

static const float BEAM = 30000, DARK = 100;

/* A number of about normal distribution that depends on `key` alone: a hash, summed in four pieces. */
static float scatter(guint64 key)
{
    for (int round = 0; round < 3; round++)
        key = (key ^ key >> 29) * 0x9e3779b97f4a7c15U + 1;
    const guint64 sum = (key & 0xffff) + (key >> 16 & 0xffff) + (key >> 32 & 0xffff) + (key >> 48);
    return ((float)sum / 0xffff - 2) * sqrtf(3);
}

static double shift_of(BfTask *task, const char *property, gint64 view)
{
    gsize count;
    const double *shifts = bf_list(task, property, &count);
    return view < (gint64)count ? shifts[view] : 0;
}

static void add_bodies(BfTask *task, float *line, gint64 view, gint64 row)
{
    const BfFormat *format = bf_output(task);
    const double half = (double)format->width / 2, height = (double)format->height,
                 tilt = bf_float(task, "tilt") * G_PI / 180;
    const double axis =
        (bf_is_set(task, "axis") ? bf_float(task, "axis") : half - 0.5) + shift_of(task, "across", view);
    const double angle = even_angle(bf_float(task, "arc") * G_PI / 180, view, format->length, FALSE);
    const double down = (double)row - shift_of(task, "down", view) - (height - 1) / 2, cosine = cos(tilt),
                 sine = sin(tilt);

    for (gsize i = 0; i < G_N_ELEMENTS(BODIES); i++) {
        const double aside = half * (BODIES[i].x * cos(angle) + BODIES[i].y * sin(angle));
        /* Where the row crosses the body's own axis, and how its height in the body changes from there. */
        const double centre = axis + (aside + down * sine) / cosine, climb = 2 * sine / height / BODIES[i].z_radius;
        const double off = (2 * (down + aside * sine) / cosine / height - BODIES[i].z) / BODIES[i].z_radius;
        const double radius = half * BODIES[i].radius, reach = radius / cosine,
                     factor = 2 * BODIES[i].attenuation / half;
        for (gint64 x = (gint64)CLAMP(ceil(centre - reach), 0, 2 * half);
             x < format->width && (double)x < centre + reach; x++) {
            const double right = (double)x - centre, z = off + climb * right;
            line[x] += (float)(factor * sqrt(MAX(radius * radius * (1 - z * z) - right * right * cosine * cosine, 0)));
        }
    }
}

static void make_row(BfTask *task, guint16 *counts, float *line, gint64 frame, gint64 row)
{
    const gint64 width = bf_output(task)->width, kind = bf_int(task, "frames");
    const guint64 pixel = (guint64)(row * width), sample = pixel + ((guint64)(3 * frame + kind + 1) << 32);
    const float noise = (float)bf_int(task, "noise");

    memset(line, 0, sizeof(float) * width);
    if (kind == PROJECTIONS)
        add_bodies(task, line, frame, row);
    for (gint64 x = 0; x < width; x++) {
        /* The beam fades to the sides, and each pixel has its own gain. */
        const float side = 2 * ((float)x + 0.5F) / (float)width - 1;
        const float beam = kind == DARKS ? 0 : BEAM * (1 - 0.2F * side * side) * (1 + 0.02F * scatter(pixel + x));
        const float photons = beam * expf(-line[x]);
        counts[x] = (guint16)(DARK + photons + noise * sqrtf(photons + 9) * scatter(sample + x) + 0.5F);
    }
}

static void describe(BfTask *task)
{
    BfFormat *out = bf_output(task);
    out->width = bf_int(task, "width");
    out->height = bf_int(task, "height");
    out->length = bf_int(task, "number");
    out->sample = BF_U16;
    for (const char *const *name = (const char *const[]){"across", "down", NULL}; *name; name++) {
        gsize count;
        bf_list(task, *name, &count);
        if (count && (gint64)count != out->length)
            bf_fail(task, BF_ERROR_PIPELINE, "%s has %zu values for %ld frames", *name, count, out->length);
    }
}

static void process(BfTask *task)
{
    BfFrames *out = bf_out(task);
    float *line = bf_host_scratch(task, sizeof(float) * out->width);

    for (gint64 i = 0; line && i < out->count; i++)
        for (gint64 y = 0; y < out->rows; y++)
            make_row(task, (guint16 *)bf_data(out, i) + y * out->width, line, out->first + i, out->row + y);
}

BF_FILTER(phantom, .name = "phantom", .summary = "Make the raw frames of a synthetic scan", .kind = BF_SOURCE,
          .properties = properties, .describe = describe, .needs = bf_same_rows, .process = process);
