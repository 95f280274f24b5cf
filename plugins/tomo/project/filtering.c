#include "filtering.h"

#include "common/spectra.h"
#include "weights.h"

#include <math.h>

enum { RAMP, SHEPP_LOGAN, COSINE, HAMMING, HANN, PARZEN };

const BfChoice paddings[] = {{"edge", ADDRESS_EDGE, NULL}, {"zero", ADDRESS_ZERO, NULL}, {0}};
const BfChoice ramp_windows[] = {
    {"ramp", RAMP, NULL},
    {"shepp-logan", SHEPP_LOGAN, NULL},
    {"cosine", COSINE, NULL},
    {"hamming", HAMMING, NULL},
    {"hann", HANN, NULL},
    {"parzen", PARZEN, NULL},
    {0},
};

/* `x` is the frequency as a fraction of Nyquist's. */
static double window_at(gint64 filter, double x)
{
    switch (filter) {
    case SHEPP_LOGAN:
        return x > 0 ? sin(G_PI_2 * x) / (G_PI_2 * x) : 1;
    case COSINE:
        return cos(G_PI_2 * x);
    case HAMMING:
        return 0.54 + 0.46 * cos(G_PI * x);
    case HANN:
        return 0.5 + 0.5 * cos(G_PI * x);
    case PARZEN:
        return x < 0.5 ? 1 - 6 * x * x * (1 - x) : 2 * pow(1 - x, 3);
    default:
        return 1;
    }
}

gint64 count_projections(BfTask *task)
{
    gsize listed;

    bf_list(task, "angles", &listed);
    if (bf_int(task, "number"))
        return bf_int(task, "number");
    if (listed)
        return (gint64)listed;
    if (bf_input(task, 0)->length == BF_UNKNOWN)
        bf_fail(task, BF_ERROR_PIPELINE, "set number or angles, because the length of a live stream is not known");
    return MAX(bf_input(task, 0)->length, 1);
}

double axis_describe(BfTask *task, gint64 columns)
{
    const double axis = bf_is_set(task, "axis") ? bf_float(task, "axis") : (double)(columns - 1) / 2;

    if (axis < -0.5 || axis > (double)columns - 0.5)
        bf_fail(task, BF_ERROR_PIPELINE, "axis=%g lies outside the detector's columns 0 to %ld", axis, columns - 1);
    return axis;
}

Beam beam_describe(BfTask *task, gint64 columns, gint64 rows)
{
    const double distance = bf_float(task, "source-to-detector");
    const Beam beam = {
        .distance = distance > 0 ? distance : INFINITY,
        .center_row = bf_is_set(task, "center-row") ? bf_float(task, "center-row") : (double)(rows - 1) / 2,
        .tilt = bf_float(task, "tilt") * (G_PI / 180),
        .sense = bf_int(task, "counterclockwise") ? -1 : 1,
        .is_fan = (gboolean)bf_int(task, "fan"),
    };

    if (beam.distance < (double)columns / 2)
        bf_fail(task, BF_ERROR_PIPELINE, "the source is %g pixels from a detector of %ld columns; is a unit wrong?",
                beam.distance, columns);
    if (beam.is_fan && beam.tilt != 0)
        bf_fail(task, BF_ERROR_PIPELINE, "a fan beam is square to the axis, so it has no tilt");
    return beam;
}

void filtering_describe(Filtering *filtering, BfTask *task, gint64 views)
{
    const gint64 columns = bf_input(task, 0)->width, length = power_of_two(MAX(2 * columns, 8));
    BfFormat *out = bf_output(task);

    if (columns > 65536)
        bf_fail(task, BF_ERROR_PIPELINE, "its input has %ld columns, and the limit is 65536", columns);
    const double axis = axis_describe(task, columns);
    if (bf_failed(task))
        return;
    out->width = bf_int(task, "width") ? bf_int(task, "width") : columns;
    out->height = bf_int(task, "height") ? bf_int(task, "height") : columns;
    out->dimensions = 2;

    filtering->length = length;
    filtering->left = (length - columns) / 2;
    filtering->axis = axis + (double)filtering->left;
    filtering->x = bf_float(task, "center-x") - (double)(out->width - 1) / 2;
    filtering->y = bf_float(task, "center-y") + (double)(out->height - 1) / 2;
    filtering->angles = bf_keep(task, turn_angles(task, views), g_free);
    filtering->gain = bf_keep(task, ramp_spectrum(length), g_free);
    for (gint64 k = 0; k < length; k++)
        filtering->gain[k] *=
            window_at(bf_int(task, "filter"), 2 * frequency_of(k, length)) * bf_float(task, "scale") / (double)length;
}

/* A slice's pixel is a detector pixel as it appears at the axis, so the detector is put there. */
Pose filtering_pose(const Filtering *filtering, const Beam *beam, gint64 view)
{
    Pose pose = {.origin = {filtering->x, beam->sense * filtering->y, -beam->center_row}, .step = {1, -beam->sense, 1}};

    pose.is_fan = beam->is_fan;
    pose.of[SOURCE_POSITION + Y] = -beam->distance;
    pose.of[AXIS_ANGLE + X] = beam->tilt;
    pose.of[AXIS_ANGLE + Z] = -beam->sense * filtering->angles[view];
    pose.of[CENTER_COLUMN] = filtering->axis + 0.5;
    pose.of[CENTER_ROW] = beam->center_row + 0.5;
    return pose;
}

Pose *filtering_parallel_poses(const Filtering *filtering, BfTask *task, gint64 count)
{
    g_autofree double *weights = view_weights(filtering->angles, count);
    Pose *poses = bf_keep(task, g_new(Pose, count), g_free);

    for (gint64 i = 0; i < count; i++) {
        poses[i] = filtering_pose(filtering, &(Beam){.distance = INFINITY, .sense = 1}, i);
        poses[i].weight = weights[i];
    }
    return poses;
}

BfFrames *filtering_upload(const Filtering *filtering, BfTask *task)
{
    g_autofree float *gain = g_new(float, filtering->length);

    for (gint64 k = 0; k < filtering->length; k++)
        gain[k] = (float)filtering->gain[k];
    return bf_hold(task, bf_table(task, gain, sizeof(float) * filtering->length));
}

void filtering_convolve(BfTask *task, BfFrames *rows, BfFrames *gain, gint64 length, gint64 count)
{
    bf_fft(task, rows, BF_FORWARD, length, 1, 1, count);
    BF_LAUNCH(task, bf_kernel(task, bf_program(task, "tomo/rows.cl", NULL), "apply_gain"),
              bf_grid(count * length, 1, 1), BF_AS_BUFFER(rows), BF_AS_BUFFER(gain), BF_AS_INT(length),
              BF_AS_LONG(count * length));
    bf_fft(task, rows, BF_INVERSE, length, 1, 1, count);
}

void filtering_apply(BfTask *task, BfFrames *rows, BfFrames *gain)
{
    filtering_convolve(task, rows, gain, rows->width / 2, rows->count * rows->rows);
}
