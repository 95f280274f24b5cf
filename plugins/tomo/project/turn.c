#include "turn.h"

#include "common/angles.h"

#include <math.h>

double *turn_angles(BfTask *task, gsize count)
{
    const gboolean endpoint = (gboolean)bf_int(task, "endpoint");
    double *angles = g_new0(double, count);
    gsize listed;
    const double *list = bf_list(task, "angles", &listed);

    if (listed && listed != count)
        bf_fail(task, BF_ERROR_PIPELINE, "there are %zu angles for %zu views", listed, count);
    for (gsize i = 0; i < count && !bf_failed(task); i++) {
        angles[i] =
            (listed ? list[i] : even_angle(bf_float(task, "arc"), (gint64)i, (gint64)count, endpoint)) * G_PI / 180;
        if (!isfinite(angles[i]))
            bf_fail(task, BF_ERROR_PIPELINE, "the angle of view %zu is not finite", i);
    }
    return angles;
}

void require_sinograms(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);

    if (in->depth > 1 || in->is_complex)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes real, 2-D sinograms");
    if (in->width > 65536)
        bf_fail(task, BF_ERROR_PIPELINE, "the sinograms have %ld columns, and the limit is 65536", in->width);
}
