/* Which views a solver holds out, and how much the others count. */
#include "solver.h"
#include "tomo/project/weights.h"

gboolean *held_out_views(const Scene *scene)
{
    g_autofree gsize *order = sort_directions(scene->angles, scene->views);
    gboolean *held = g_new0(gboolean, scene->views);

    for (gint64 i = 2; i < scene->views; i += 5)
        held[order[i]] = TRUE;
    return held;
}

double *view_shares(const Scene *scene, const gboolean *left_out)
{
    g_autofree double *angles = g_new0(double, scene->views);
    double *shares = g_new0(double, scene->views);
    gsize kept = 0;

    for (gint64 view = 0; view < scene->views; view++)
        if (!left_out || !left_out[view])
            angles[kept++] = scene->angles[view];
    g_autofree double *of_kept = view_weights(angles, kept);
    for (gint64 view = scene->views; view-- > 0;)
        shares[view] = !left_out || !left_out[view] ? of_kept[--kept] : 0;
    return shares;
}

double usual_step(const Scene *scene, const double *shares)
{
    g_autofree gsize *order = sort_directions(scene->angles, scene->views);
    double covered = 0, directions = 0, last = -1;

    for (gint64 i = 0; i < scene->views; i++) {
        const double direction = direction_of(scene->angles[order[i]]);
        if (shares[order[i]] == 0)
            continue;
        /* Opposite views fall on each other, and add no direction. */
        directions += direction - last > shares[order[i]] / 2;
        covered += shares[order[i]];
        last = direction;
    }
    return covered / MAX(directions, 1);
}

double missing_share(const Scene *scene)
{
    g_autofree double *shares = view_shares(scene, NULL);
    double missing = 1;

    for (gint64 view = 0; view < scene->views; view++)
        missing -= shares[view] / G_PI;
    return missing;
}
