/* Cone beam and laminography from `reconstruct`, on the exact line integrals through spheres. */
#include "support/test.h"

enum { WIDTH = 64, ROWS = 48 };

static const double AXIS = 30.7, CENTER_ROW = 22.4, DEGREE = G_PI / 180;

/* In pixels of the slice from the central ray's point on the axis; y is up, and z grows with the row. */
static const struct {
    double x, y, z, radius, attenuation;
} spheres[] = {{12.5, 9.5, -0.4, 8, 0.03}, {-13.5, -2.5, 3.6, 7, 0.02}, {3.5, -14.5, -4.4, 7, 0.01}};

typedef struct {
    double source; /* from the axis, in pixels of the slice */
    double tilt;
    gboolean counterclockwise;
    int views;
    double first, step, jitter; /* degrees */
} Geometry;

/* In laminography each sphere casts shadows on the others, so there is only one. */
static gsize count_spheres(const Geometry *geometry)
{
    return geometry->tilt != 0 ? 1 : G_N_ELEMENTS(spheres);
}

static double line_integral(const Geometry *geometry, double angle, double u, double v)
{
    const double length = sqrt(u * u + v * v + geometry->source * geometry->source), tilt = geometry->tilt * DEGREE;
    double sum = 0;

    for (gsize i = 0; i < count_spheres(geometry); i++) {
        const double across = spheres[i].x * cos(angle) + spheres[i].y * sin(angle);
        const double away =
            (spheres[i].y * cos(angle) - spheres[i].x * sin(angle)) * (geometry->counterclockwise ? -1 : 1);
        const double depth = geometry->source + away * cos(tilt) - spheres[i].z * sin(tilt);
        const double down = spheres[i].z * cos(tilt) + away * sin(tilt);
        const double along = (across * u + depth * geometry->source + down * v) / length;
        const double missed = across * across + depth * depth + down * down - along * along;
        sum += 2 * spheres[i].attenuation * sqrt(MAX(spheres[i].radius * spheres[i].radius - missed, 0));
    }
    return sum;
}

static void make_scan(const Geometry *geometry)
{
    g_autoptr(Stack) projections = stack_new(WIDTH, ROWS, 1, geometry->views);
    g_autoptr(GString) angles = g_string_new(NULL);

    for (gint64 view = 0; view < geometry->views; view++) {
        /* Interlaced, and unevenly spaced. */
        const double place = (double)(view * 7 % geometry->views);
        const double degrees = geometry->first + geometry->step * place + geometry->jitter * sin(place / 9);
        g_string_append_printf(angles, "%.9f\n", degrees);
        for (gint64 y = 0; y < ROWS; y++)
            for (gint64 x = 0; x < WIDTH; x++)
                AT(projections, x, y, view) =
                    (float)line_integral(geometry, degrees * DEGREE, (double)x - AXIS, (double)y - CENTER_ROW);
    }
    write_text("angles.txt", angles->str);
    g_auto(Trial) trial = {.inputs = {projections}};
    g_assert_true(trial_run(&trial, "in ! write filename=scan.tif"));
}

#define RECONSTRUCT "beamflow reconstruct --projections scan.tif --no-log --angles angles.txt --axis 30.7 "
/* A magnification of 4, pixels of 25 um at the axis, and the source 100 of them from it. */
#define CONE RECONSTRUCT "--center-row 22.4 --source-distance 0.0025 --distance 0.0075 --pixel-size 1e-4 "
static const double PER_CM = 400;

/* Each sphere has `factor` times its attenuation around its centre, and its centroid in the right place.
 * A short scan is exact only in the source's plane, and is checked there. */
static void assert_spheres(const Geometry *geometry, gint64 bin, double factor, double tolerance)
{
    const gboolean is_short = fabs(geometry->views * geometry->step) < 360;
    g_autoptr(Stack) slices = run_pipeline("read path=out/slice_*.tif ! out", NULL);
    const double side = (double)bin;

    g_assert_cmpint(slices->count, ==, ROWS / bin);
    g_assert_cmpint(slices->width, ==, WIDTH / bin);
    for (gsize i = 0; i < count_spheres(geometry); i++) {
        double inner = 0, count = 0, mass = 0, moments[3] = {0};
        FOR_SAMPLES (slices, x, y, k) {
            const double off[] = {((double)x + 0.5) * side - WIDTH / 2.0 - spheres[i].x,
                                  WIDTH / 2.0 - ((double)y + 0.5) * side - spheres[i].y,
                                  ((double)k + 0.5) * side - 0.5 - CENTER_ROW - spheres[i].z};
            const double distance = hypot(hypot(off[0], off[1]), off[2]), value = AT(slices, x, y, k);
            if (is_short && k != lround(CENTER_ROW))
                continue;
            const double counted = value * CLAMP(spheres[i].radius + 4 - distance, 0, 2);
            inner += distance < spheres[i].radius - 2.5 ? value : 0;
            count += distance < spheres[i].radius - 2.5;
            mass += counted;
            for (int axis = 0; axis < 3; axis++)
                moments[axis] += counted * off[axis];
        }
        g_assert_cmpfloat_with_epsilon(inner / count / spheres[i].attenuation / factor, 1, tolerance);
        for (int axis = 0; axis < (is_short ? 2 : 3); axis++)
            g_assert_cmpfloat_with_epsilon(moments[axis] / mass, 0, 10 * tolerance);
    }
}

TEST("/reconstruct/cone-beam/a-full-turn-in-slabs-rows-and-bins")
{
    const Geometry full = {.source = 100, .views = 120, .first = 400, .step = -3, .jitter = 8};
    make_scan(&full);
    assert_command(0, "", CONE "--output out");
    assert_spheres(&full, 1, PER_CM, 0.01);
    /* The volume has 768 KiB. */
    assert_count(50, "set -e; " CONE "--output slabs --device-memory 600K; " CONE "--output rows --rows 21:23\n"
                     "for f in {slabs,rows}/*.tif; do cmp $f out/${f#*/}; done; ls slabs rows | grep -c slice_");
    assert_command(0, "", "rm -r out; " CONE "--bin 2 --output out");
    assert_spheres(&full, 2, PER_CM, 0.02);
}

TEST("/reconstruct/cone-beam/a-short-scan-in-either-sense")
{
    const Geometry least = {.source = 100, .views = 110, .first = 250, .step = 2};
    make_scan(&least);
    assert_command(0, "", CONE "--output out");
    assert_spheres(&least, 1, PER_CM, 0.01);
    const Geometry reversed = {
        .source = 100, .counterclockwise = TRUE, .views = 110, .first = 30, .step = -2.3, .jitter = 4};
    make_scan(&reversed);
    assert_command(0, "", "rm -r out; " CONE "--counterclockwise --output out");
    assert_spheres(&reversed, 1, PER_CM, 0.01);
    make_scan(&(Geometry){.source = 100, .views = 30, .step = 6});
    assert_command(0, "cover 180.0 degrees, and this geometry needs 214.1", "rm -r out; " CONE "--output out");
}

/* The views lack a cone of frequencies around the axis, and a sphere keeps the rest: cos(tilt). */
TEST("/reconstruct/laminography/parallel-and-cone-beams")
{
    const Geometry parallel = {.source = 1e6, .tilt = 25, .views = 120, .step = 3, .jitter = 8};
    make_scan(&parallel);
    assert_command(0, "", RECONSTRUCT "--center-row 22.4 --laminography 25 --output out");
    assert_spheres(&parallel, 1, cos(25 * DEGREE), 0.01);
    const Geometry cone = {.source = 100, .tilt = -15, .views = 120, .step = 3};
    make_scan(&cone);
    assert_command(0, "", "rm -r out; " CONE "--laminography -15 --output out");
    assert_spheres(&cone, 1, PER_CM * cos(15 * DEGREE), 0.01);
}

TEST("/reconstruct/cone-beam/wrong-calls")
{
    make_scan(&(Geometry){.source = 100, .views = 4, .step = 90});
    assert_command(2, "--pixel-size", RECONSTRUCT "--source-distance 0.1 --distance 0.1 --output out");
    assert_command(2, "--distance", RECONSTRUCT "--source-distance 0.1 --pixel-size 1e-4 --output out");
    assert_command(2, "positive", CONE "--source-distance -1 --output out");
    assert_command(2, "in metres", CONE "--pixel-size 9e-4 --output out");
    assert_command(2, "--method direct", CONE "--method fourier --output out");
    assert_command(2, "-89 to 89", RECONSTRUCT "--laminography 90 --output out");
    assert_command(2, "decimal point", RECONSTRUCT "--laminography 30,5 --output out");
    assert_command(1, "give --axis", RECONSTRUCT "--laminography 30 --axis auto --output out");
    assert_command(2, "need --source-distance", RECONSTRUCT "--center-row 3 --output out");
    assert_command(2, "--arc 360",
                   "beamflow reconstruct --projections scan.tif --axis 3 --laminography 30 --output out");
    assert_command(1, "", "test -e out");
}
