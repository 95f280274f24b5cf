#include "ray-forms.h"

#include <math.h>

/* As in rays.cl. A ray crosses plane t of the axis `drive` at ((a + t da) / n, (b + t db) / n) on the two axes that
 * follow it. Those five are linear forms of the pixel: column, row and 1, counted from the detector's middle. */
typedef struct {
    float u[4], v[4], w[4];
    float n[4], a[4], da[4], b[4], db[4];
    float reach[2];
    float bend, unused;
    gint32 drive, taps[2], padding;
} View;
G_STATIC_ASSERT(sizeof(View) == sizeof(float) * RAY_FORMS);

/* With the centre of the detector's middle pixel at (0, 0). */
static Projection centred(const Scene *scene, gint64 view)
{
    const Pose pose = scene_pose(scene, view);
    const gint64 column = scene->columns / 2, row = scene->rows / 2;
    Projection p = projection_of(&pose);

    for (int i = 0; i < 4; i++) {
        p.u[i] -= ((double)column + 0.5) * p.w[i];
        p.v[i] -= ((double)row + 0.5) * p.w[i];
    }
    return p;
}

/* A ray is where the planes u = column w and v = row w meet. This is a minor of their two equations. */
static void minor_of(const Projection *p, int i, int j, double divisor, float form[4])
{
    form[0] = (float)((p->w[j] * p->v[i] - p->w[i] * p->v[j]) / divisor);
    form[1] = (float)((p->u[j] * p->w[i] - p->u[i] * p->w[j]) / divisor);
    form[2] = (float)((p->u[i] * p->v[j] - p->u[j] * p->v[i]) / divisor);
    form[3] = 0;
}

static double central_minor(const Projection *p, int drive)
{
    const int a = (drive + 1) % 3, b = (drive + 2) % 3;
    return p->u[a] * p->v[b] - p->u[b] * p->v[a];
}

/* How far from its own image a voxel touches pixels, where `form` gives the image and `size` is the detector's. */
static double reach_of(const double form[4], const double w[4], int a, int b, gint64 size)
{
    const double edge = (double)size / 2 + 1;
    return MAX(fabs(form[a] - edge * w[a]) + fabs(form[b] - edge * w[b]),
               fabs(form[a] + edge * w[a]) + fabs(form[b] + edge * w[b]));
}

static View view_of(const Scene *scene, gint64 index, BfTask *task)
{
    const Projection p = centred(scene, index);
    const double slope = fabs(p.w[X]) + fabs(p.w[Y]) + fabs(p.w[Z]);
    double nearest = p.w[3];
    View view = {0};

    for (int axis = X; axis <= Z; axis++) {
        nearest += MIN(0, p.w[axis] * (double)(scene->size[axis] - 1));
        view.drive = fabs(central_minor(&p, axis)) > fabs(central_minor(&p, view.drive)) ? axis : view.drive;
    }
    for (int i = 0; i < 4; i++) {
        view.u[i] = (float)p.u[i];
        view.v[i] = (float)p.v[i];
        view.w[i] = (float)p.w[i];
    }
    const int m = view.drive, a = (m + 1) % 3, b = (m + 2) % 3;
    const double n = central_minor(&p, m);
    minor_of(&p, a, b, n, view.n);
    minor_of(&p, b, 3, n, view.a);
    minor_of(&p, b, m, n, view.da);
    minor_of(&p, 3, a, n, view.b);
    minor_of(&p, m, a, n, view.db);
    const double turning = (fabsf(view.n[0]) * (double)scene->columns + fabsf(view.n[1]) * (double)scene->rows) / 2;
    if (!(nearest > MAX(0.05, 4 * slope)))
        bf_fail(task, BF_ERROR_PIPELINE, "the source lies in or next to the volume of %ld x %ld x %ld voxels",
                scene->size[X], scene->size[Y], scene->size[Z]);
    if (scene->beam.tilt != 0 && turning > 0.75)
        bf_fail(task, BF_ERROR_PIPELINE, "the cone is too wide for a tilted axis; crop the detector");
    if (bf_failed(task))
        return view;
    /* Within one voxel the perspective changes too. */
    view.bend = (float)(1 + 3 * slope / nearest);
    view.reach[0] = (float)(reach_of(p.u, p.w, a, b, scene->columns) * view.bend / nearest);
    view.reach[1] = (float)(reach_of(p.v, p.w, a, b, scene->rows) * view.bend / nearest);
    for (int i = 0; i < 2; i++)
        view.taps[i] = (gint32)ceil(2 * view.reach[i] - 1e-6);
    return view;
}

float *ray_forms(const Scene *scene, BfTask *task)
{
    View *views = g_new0(View, scene->views);

    for (gint64 i = 0; i < scene->views && !bf_failed(task); i++)
        views[i] = view_of(scene, i, task);
    return (float *)views;
}
