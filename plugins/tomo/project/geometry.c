#include "geometry.h"

#include <math.h>

/* Right-handed turns about z, then y, then x. */
static void rotate(double vector[3], const double angles[3])
{
    for (int axis = Z; axis >= X; axis--) {
        if (angles[axis] == 0)
            continue;
        double *a = &vector[(axis + 1) % 3], *b = &vector[(axis + 2) % 3];
        const double cosine = cos(angles[axis]), sine = sin(angles[axis]), turned = *a * cosine - *b * sine;
        *b = *a * sine + *b * cosine;
        *a = turned;
    }
}

/* The length along `direction` of the way from `times` * `from` to `to`. */
static double along(const double direction[3], const double to[3], const double from[3], double times)
{
    return direction[X] * (to[X] - times * from[X]) + direction[Y] * (to[Y] - times * from[Y]) +
           direction[Z] * (to[Z] - times * from[Z]);
}

Projection projection_of(const Pose *pose)
{
    const double *source = pose->of + SOURCE_POSITION, *detector = pose->of + DETECTOR_POSITION;
    const gboolean cone = !isinf(source[Y]);
    const double length = detector[Y] - source[Y], shrink = cone ? -source[Y] / length : 1;
    const double gain = pose->weight > 0 ? 1 / sqrt(pose->weight) : 0;
    double across[] = {1, 0, 0}, normal[] = {0, 1, 0}, down[] = {0, 0, 1};
    Projection result = {.is_fan = pose->is_fan};

    rotate(across, pose->of + DETECTOR_ANGLE);
    rotate(normal, pose->of + DETECTOR_ANGLE);
    rotate(down, pose->of + DETECTOR_ANGLE);
    /* Three steps and a point: only the point feels translations. */
    for (int term = 0; term < 4; term++) {
        const double one = term == 3;
        double voxel[3], u, v, w = one;

        for (int axis = X; axis <= Z; axis++)
            voxel[axis] = shrink * (term == 3 ? pose->origin[axis] : term == axis ? pose->step[axis] : 0);
        rotate(voxel, pose->of + VOLUME_ANGLE);
        rotate(voxel, pose->of + AXIS_ANGLE);
        if (cone) {
            w = along(normal, voxel, source, one) / along(normal, detector, source, 1);
            u = along(across, voxel, source, one) + w * along(across, source, detector, 1);
            v = along(down, voxel, source, one) + w * along(down, source, detector, 1);
        } else {
            const double beyond = along(normal, voxel, detector, one) / normal[Y];
            u = along(across, voxel, detector, one) - beyond * across[Y];
            v = along(down, voxel, detector, one) - beyond * down[Y];
        }
        result.u[term] = u + w * pose->of[CENTER_COLUMN];
        result.v[term] = v + (pose->is_fan ? one : w) * pose->of[CENTER_ROW];
        result.w[term] = w;
        result.d[term] = gain * (cone ? (voxel[Y] - one * source[Y]) / length : one);
    }
    return result;
}

ColumnMap column_map_of(const Pose *pose)
{
    const double cosine = cos(pose->of[AXIS_ANGLE + Z]), sine = sin(pose->of[AXIS_ANGLE + Z]);

    return (ColumnMap){pose->step[X] * cosine, -pose->step[Y] * sine,
                       pose->of[CENTER_COLUMN] - 0.5 + pose->origin[X] * cosine - pose->origin[Y] * sine};
}

gboolean projection_is_upright(const Projection *projection)
{
    return projection->u[Z] == 0 && projection->w[Z] == 0 && projection->d[Z] == 0;
}

void projection_span(const Projection *projection, const double low[3], const double high[3], double span[2])
{
    for (int corner = 0; corner < 8; corner++) {
        double v = projection->v[3], w = projection->w[3];

        for (int axis = X; axis <= Z; axis++) {
            const double index = corner >> axis & 1 ? high[axis] : low[axis];
            v += index * projection->v[axis];
            w += index * projection->w[axis];
        }
        w = projection->is_fan ? 1 : w;
        /* The corners bound a box only while it stays clear of the source. */
        span[0] = w > 1e-2 ? MIN(span[0], v / w) : -INFINITY;
        span[1] = w > 1e-2 ? MAX(span[1], v / w) : INFINITY;
    }
}
