/* A picture travels as bare floats. Over a slow tunnel, a page asks for less of it. */
#include "viewer.h"

gboolean take_framing(Request *request, Framing *framing, GError **error)
{
    *framing = (Framing){{0, 0, G_MAXINT, G_MAXINT}, 1};
    return take_numbers(request, "crop", framing->crop, 4, error) &&
           take_numbers(request, "shrink", &framing->shrink, 1, error) &&
           (framing->shrink > 0 || refuse(error, "shrink must be 1 or more"));
}

/* In place: no mean is stored ahead of the samples that are still to be read. */
static void shrink(BfPicture *picture, gint64 left, gint64 top, gint64 right, gint64 bottom, gint64 step)
{
    float *to = picture->values;

    for (gint64 y = top; y < bottom; y += step) {
        for (gint64 x = left; x < right; x += step) {
            const gint64 across = MIN(step, right - x), down = MIN(step, bottom - y);
            double sum = 0;
            for (gint64 v = y; v < y + down; v++)
                for (gint64 u = x; u < x + across; u++)
                    sum += picture->values[v * picture->width + u];
            *to++ = (float)(sum / (double)(across * down));
        }
    }
}

gboolean answer_picture(Request *request, BfPicture *given, const Framing *framing, GError **error)
{
    g_autoptr(BfPicture) picture = given;
    const gint64 *crop = framing->crop, step = framing->shrink;
    const gint64 left = MAX(crop[0] - picture->x, 0), right = MIN(crop[0] + crop[2] - picture->x, picture->width);
    const gint64 top = MAX(crop[1] - picture->y, 0), bottom = MIN(crop[1] + crop[3] - picture->y, picture->height);

    if (left >= right || top >= bottom)
        return refuse(error, "the part that is asked for lies outside the picture");
    const gint64 width = (right - left - 1) / step + 1, height = (bottom - top - 1) / step + 1;
    if (width < picture->width || height < picture->height)
        shrink(picture, left, top, right, bottom, step);
    request->type = "application/octet-stream";
    request->body = g_bytes_new_take(g_steal_pointer(&picture->values), sizeof(float) * width * height);
    request->picture = g_strdup_printf("{\"width\": %ld, \"height\": %ld, \"x\": %ld, \"y\": %ld, \"step\": %ld, "
                                       "\"whole_width\": %ld, \"whole_height\": %ld, \"axis\": %.6f}",
                                       width, height, picture->x + left, picture->y + top, step, picture->whole_width,
                                       picture->whole_height, picture->axis);
    return TRUE;
}
