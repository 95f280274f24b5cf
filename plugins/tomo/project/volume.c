#include "volume.h"

#include "common/choices.h"

#include <math.h>

/* As in the kernels. */
enum { BORDER = 3, CPU_LANES = 8, TILE = 16, GPU_GROUP = 256, DEEPEST = 32, STAGED_ROWS = 47 };
enum { STAGING_BYTES = 48 << 10 };
enum { LONGEST_SIDE = 1 << 20, FORMS = 16 };

static gint64 cell_columns(const Volume *volume)
{
    return (volume->columns + 6) / 2 * 2;
}

static Projection project(const Volume *volume, BfTask *task, gint64 view, gint64 slice)
{
    const Pose pose = volume->scan ? volume->scan(task, view, slice) : volume->poses[view];
    return projection_of(&pose);
}

static gboolean fits_floats(const Projection *projection)
{
    double size = 0;
    for (int i = 0; i < 4; i++)
        size += fabs(projection->u[i]) + fabs(projection->v[i]) + fabs(projection->w[i]) + fabs(projection->d[i]);
    return size < FLT_MAX;
}

/* Whether the shadows of the deepest blocks fit local memory, even in the volume's corners. */
static gboolean has_short_shadows(const Volume *volume, const Projection *projection)
{
    const double block[] = {TILE, TILE, DEEPEST};

    for (int corner = 0; corner < 8; corner++) {
        double low[3], high[3], span[] = {INFINITY, -INFINITY};
        for (int axis = X; axis <= Z; axis++) {
            low[axis] = corner >> axis & 1 ? MAX((double)volume->size[axis] - block[axis], 0) : 0;
            high[axis] = low[axis] + block[axis] - 1;
        }
        projection_span(projection, low, high, span);
        if (span[1] - span[0] > STAGED_ROWS - 1.5)
            return FALSE;
    }
    return TRUE;
}

/* Slices that a work item sums. It depends on the whole volume alone, because it affects rounding. */
static gint64 item_depth(const Volume *volume, const BfDevice *device, gboolean is_simple)
{
    const gint64 slices = volume->size[Z];

    if (volume->scan)
        return 1;
    if (device->is_cpu)
        return 16;
    /* Blocks from 16 slices on are staged in local memory. */
    if (slices <= 8 || volume->addressing >= ADDRESS_REPEAT || device->local_memory < STAGING_BYTES)
        return slices > 4 ? 8 : slices > 1 ? 4 : 1;
    return slices > 16 && is_simple ? DEEPEST : 16;
}

void volume_prepare(Volume *volume, BfTask *task)
{
    const double low[3] = {0}, high[] = {(double)volume->size[X] - 1, (double)volume->size[Y] - 1, 0};
    gboolean is_upright = TRUE, is_short = TRUE;

    if (MAX(volume->columns, volume->rows) > LONGEST_SIDE || cell_columns(volume) * (volume->rows + BORDER) > G_MAXINT)
        bf_fail(task, BF_ERROR_PIPELINE, "the projections exceed the limit of 2^20 pixels a side or 2^31 in all");
    if (bf_failed(task))
        return;
    volume->projections = volume->scan ? NULL : bf_keep(task, g_new(Projection, volume->views), g_free);
    volume->scan_span[0] = INFINITY;
    volume->scan_span[1] = -INFINITY;
    for (gint64 slice = 0; slice < (volume->scan ? volume->size[Z] : 1) && !bf_failed(task); slice++) {
        for (gint64 view = 0; view < volume->views; view++) {
            const Projection projection = project(volume, task, view, slice);
            if (!fits_floats(&projection))
                bf_fail(task, BF_ERROR_PIPELINE,
                        "the geometry of projection %ld has a value that is not finite, or the source lies in the "
                        "detector's plane",
                        view);
            if (volume->scan) {
                projection_span(&projection, low, high, volume->scan_span);
            } else {
                volume->projections[view] = projection;
                is_upright &= projection_is_upright(&projection);
                is_short &= has_short_shadows(volume, &projection);
            }
        }
    }
    volume->depth = item_depth(volume, bf_device(task), is_upright && is_short);
    /* Left to itself, NVIDIA's compiler takes so many registers for runs that a unit holds only one group. */
    const gboolean capped = volume->depth == DEEPEST && strstr(bf_device(task)->extensions, "cl_nv_compiler_options");
    volume->options =
        bf_keep(task,
                g_strdup_printf("-DDEPTH=%ld -DRUNS=%d -DUPRIGHT=%d -DFAN=%d -DSCAN=%d -DWRAP=%d%s", volume->depth,
                                volume->depth == DEEPEST, is_upright, volume->poses && volume->poses[0].is_fan,
                                volume->scan != NULL, volume->addressing >= ADDRESS_REPEAT ? volume->addressing : 0,
                                capped ? " -cl-nv-maxrregcount=80" : ""),
                g_free);
}

BfRegion volume_shadow(const Volume *volume, const BfRegion *slices)
{
    const double height = (double)volume->rows;
    const double low[] = {0, (double)slices->row, (double)slices->first};
    const double high[] = {(double)volume->size[X] - 1, (double)slices->row_end - 1, (double)slices->end - 1};
    double span[] = {volume->scan_span[0], volume->scan_span[1]};

    for (gint64 view = 0; !volume->scan && view < volume->views; view++)
        projection_span(&volume->projections[view], low, high, span);
    /* A sample touches the rows on both sides of the nearest row boundary; the rest is for rounding. */
    const double top = floor(span[0]) - 2, bottom = ceil(span[1]) + 2;
    if (volume->addressing >= ADDRESS_REPEAT && (top < 0 || bottom > height))
        return (BfRegion){0, BF_ALL, 0, (gint64)height};
    return (BfRegion){0, BF_ALL, (gint64)CLAMP(top, 0, height - 1), (gint64)CLAMP(bottom, 1, height)};
}

static gsize cell_bytes(const Volume *volume, gint64 rows, gint64 views)
{
    return (volume->depth == DEEPEST ? 2 : 4) * sizeof(float) * cell_columns(volume) * (rows + BORDER) * views;
}

gsize volume_scratch(const Volume *volume, const BfRegion *slices, gint64 views)
{
    const BfRegion shadow = volume_shadow(volume, slices);

    return cell_bytes(volume, shadow.row_end - shadow.row, views) +
           sizeof(float) * FORMS * views * (volume->scan ? slices->end - slices->first : 1);
}

/* The matrices of `count` views from `first` on; in a scan, for one slice after another. */
static BfFrames *make_table(const Volume *volume, BfTask *task, gint64 first, gint64 count, gint64 first_slice,
                            gint64 slices)
{
    const gint64 entries = count * (volume->scan ? slices : 1);
    float *table = bf_host_scratch(task, sizeof(float) * FORMS * entries);

    for (gint64 i = 0; table && i < entries; i++) {
        const Projection projection = volume->scan ? project(volume, task, first + i % count, first_slice + i / count)
                                                   : volume->projections[first + i];
        const double *forms[] = {projection.u, projection.v, projection.w, projection.d};
        for (int n = 0; n < FORMS; n++)
            table[FORMS * i + n] = (float)forms[n / 4][n % 4];
    }
    return bf_table(task, table, sizeof(float) * FORMS * entries);
}

void volume_backproject(const Volume *volume, BfTask *task, Shadows shadows, BfFrames *sums, gint64 first_slice)
{
    BfProgram *program = bf_program(task, "tomo/volume.cl", volume->options);
    BfFrames *rows = shadows.frames, *cells = bf_scratch(task, cell_bytes(volume, rows->rows, rows->count));
    const gint32 window[] = {(gint32)volume->columns, (gint32)volume->rows, (gint32)shadows.row, (gint32)rows->rows};
    const gint64 slices = sums->count * sums->depth;
    const gint64 width = sums->width, height = sums->rows,
                 blocks = (first_slice + slices - 1) / volume->depth - first_slice / volume->depth + 1;
    const BfGrid lanes = {{(width + CPU_LANES - 1) / CPU_LANES, (height + TILE - 1) / TILE, blocks}, {1, 1, 1}};
    const BfGrid tiles = {{(width + TILE - 1) / TILE * GPU_GROUP, (height + TILE - 1) / TILE, blocks},
                          {GPU_GROUP, 1, 1}};

    BF_LAUNCH(task, bf_kernel(task, program, "make_cells"),
              bf_grid(cell_columns(volume), rows->rows + BORDER, rows->count), BF_AS_FRAMES(rows), BF_AS_BUFFER(cells),
              BF_AS_VALUE(window), BF_AS_INT(shadows.interleave), BF_AS_INT(volume->addressing));
    BF_LAUNCH(task, bf_kernel(task, program, "add_views"), bf_device(task)->is_cpu ? lanes : tiles, BF_AS_BUFFER(cells),
              BF_AS_VALUE(window),
              BF_AS_BUFFER(make_table(volume, task, shadows.first, rows->count, first_slice, slices)),
              BF_AS_INT(rows->count), BF_AS_FRAMES(sums), BF_AS_INT(first_slice));
}
