#include "rays.h"

#include "ray-forms.h"

#include <math.h>

/* As in rays.cl. */
enum { LINE_PADDING = 6, AIM_FLOATS = 8, CPU_LANES = 8, GPU_GROUP = 256 };
/* As in rays-stairs.cl. */
enum { LONGEST_STAIR = 32, TILE = 8, BLOCK = 128, STAIR_LANES = 32, STAIR_MEMORY = 32 << 10 };
enum { PAGE_BYTES = 256 << 20, LEAST_PAGES = 8, MOST_VIEWS = 32 };

static Shape cut(gint64 width, gint64 height, gint64 layers, gint64 most)
{
    const gint64 fitting = PAGE_BYTES / (gint64)sizeof(float) / (width * height);
    const gint64 in_page = CLAMP(MIN(fitting, (layers + LEAST_PAGES - 1) / LEAST_PAGES), 1, most);

    return (Shape){width, height, layers, in_page > TILE ? in_page - in_page % TILE : in_page};
}

/* No ray strays more than a quarter of a slice from its true height, and none is magnified much. */
static gint64 stair_for(const Scene *scene)
{
    const Beam *beam = &scene->beam;
    const double height = MAX(fabs(beam->center_row), fabs((double)scene->rows - 1 - beam->center_row));
    const double rise = beam->is_fan ? 0 : G_SQRT2 * height / beam->distance;
    gint64 stair = LONGEST_STAIR;

    while (stair > 1 && rise * (double)(stair - 1) > 0.5)
        stair /= 2;
    return stair < 4 || beam->tilt != 0 || scene_radius(scene) + 2 * LONGEST_STAIR > 0.35 * beam->distance ? 1 : stair;
}

void rays_prepare(Rays *rays, BfTask *task, const Scene *scene)
{
    *rays = (Rays){.scene = *scene,
                   .image = cut(RAYS_BEFORE + (scene->size[Z] + 5) / 4 * 4, scene->size[X], scene->size[Y], G_MAXINT),
                   .data = cut(scene->columns, scene->rows, scene->views, MOST_VIEWS),
                   .is_upright = scene->beam.tilt == 0,
                   .stair = stair_for(scene)};
    if (MAX(scene->rows, scene->size[Z]) > 65536 || MAX(page_bytes(rays->image), page_bytes(rays->data)) > G_MAXINT)
        bf_fail(task, BF_ERROR_PIPELINE, "it exceeds the limit of 65536 rows or slices, or of 2^29 pixels in a plane");
    if (!bf_failed(task))
        rays->forms = bf_keep(task, ray_forms(scene, task), g_free);
}

static gsize line_bytes(const Rays *rays)
{
    return sizeof(float) * rays->data.in_page * rays->data.width * (rays->data.height + LINE_PADDING);
}

static gsize aim_bytes(const Rays *rays)
{
    return sizeof(float) * AIM_FLOATS * rays->data.in_page * rays->data.width;
}

gsize rays_memory(const Rays *rays)
{
    return line_bytes(rays) + aim_bytes(rays) + page_bytes(rays->data) + page_bytes(rays->image) +
           sizeof(float) * RAY_FORMS * rays->scene.views;
}

/* As in rays.cl: one page of the image and one of the data. */
typedef struct {
    gint32 width, top, bottom, depth;
    gint32 columns, rows, first_view, views;
    float center_row, center_slice;
} Pair;

static Pair pair_of(const Rays *rays, gint64 band, gint64 page)
{
    const Scene *scene = &rays->scene;
    const gint64 top = band * rays->image.in_page;

    return (Pair){(gint32)scene->size[X],
                  (gint32)top,
                  (gint32)(top + page_layers(rays->image, band)),
                  (gint32)scene->size[Z],
                  (gint32)scene->columns,
                  (gint32)scene->rows,
                  (gint32)(page * rays->data.in_page),
                  (gint32)page_layers(rays->data, page),
                  (float)scene->beam.center_row,
                  (float)(scene->beam.center_row - scene->z)};
}

/* What the kernels know of the page's rays. */
static BfFrames *aim(const Rays *rays, BfTask *task, Pair pair)
{
    if (!rays->is_upright)
        return rays->table;
    BfFrames *aims = bf_scratch(task, aim_bytes(rays));
    BF_LAUNCH(task, bf_kernel(task, rays->program, "aim"), bf_grid(pair.columns, pair.views, 1),
              BF_AS_BUFFER(rays->table), BF_AS_VALUE(pair), BF_AS_BUFFER(aims));
    return aims;
}

/* Items for `count` rows or slices along the first axis, and one for each of the others. */
static BfGrid grid_of(const Rays *rays, BfTask *task, gint64 count, gint64 second, gint64 third)
{
    const gint64 blocks = (count - 1) / (rays->lanes * rays->each) + 1, others = GPU_GROUP / rays->lanes;

    if (bf_device(task)->is_cpu)
        return (BfGrid){{blocks, second, third}, {1, 4, 4}};
    const gint64 side = others >= 64 ? 8 : others >= 16 ? 4 : 2;
    return (BfGrid){{blocks * rays->lanes, second, third}, {rays->lanes, side, others / side}};
}

static void turn(const Rays *rays, BfTask *task, const char *kernel, Pair pair, BfFrames *aims, BfFrames *from,
                 BfFrames *to)
{
    BF_LAUNCH(task, bf_kernel(task, rays->program, kernel),
              ((BfGrid){{pair.rows + LINE_PADDING, pair.columns, pair.views}, {8, 16, 1}}), BF_AS_BUFFER(aims),
              BF_AS_VALUE(pair), BF_AS_BUFFER(from), BF_AS_BUFFER(to));
}

static void forward_group(const Rays *rays, BfTask *task, const Pages *image, gint64 first, gint64 count,
                          BfFrames **lines)
{
    /* On shorter stairs, adding each to the lines costs more than it saves. */
    const gboolean on_stairs = rays->on_stairs && rays->stair >= 16;

    for (gint64 band = 0; band < page_count(rays->image) && !bf_failed(task); band++) {
        SCOPE(task);
        BfFrames *voxels = page_get(image, task, band);
        for (gint64 i = 0; i < count; i++) {
            SCOPE(task);
            const Pair pair = pair_of(rays, band, first + i);
            const BfGrid columns = {{STAIR_LANES, pair.views, pair.columns}, {STAIR_LANES, 2, 4}};
            BF_LAUNCH(task, bf_kernel(task, rays->program, on_stairs ? "project_stairs" : "project"),
                      on_stairs ? columns : grid_of(rays, task, pair.rows, pair.views, pair.columns),
                      BF_AS_BUFFER(aim(rays, task, pair)), BF_AS_VALUE(pair), BF_AS_BUFFER(voxels),
                      BF_AS_BUFFER(lines[i]));
        }
    }
}

static BfFrames *cleared(BfTask *task, BfFrames *frames)
{
    bf_clear(task, frames);
    return frames;
}

/* A ray's sum runs over the image's pages in order, and a voxel's over the views, whatever the groups. */
static void forward(const Projector *projector, BfTask *task, const Pages *image, Visit visit, void *data)
{
    const Rays *rays = (const Rays *)projector;
    g_autofree BfFrames **lines = g_new0(BfFrames *, rays->data_group);

    for (gint64 first = 0; first < page_count(rays->data) && !bf_failed(task); first += rays->data_group) {
        SCOPE(task);
        const gint64 count = MIN(rays->data_group, page_count(rays->data) - first);
        for (gint64 i = 0; i < count; i++)
            lines[i] = cleared(task, bf_scratch(task, line_bytes(rays)));
        forward_group(rays, task, image, first, count, lines);
        for (gint64 i = 0; i < count; i++) {
            SCOPE(task);
            const Pair pair = pair_of(rays, 0, first + i);
            BfFrames *result = page_new(task, rays->data);
            turn(rays, task, "from_lines", pair, aim(rays, task, pair), lines[i], result);
            visit(task, first + i, result, data);
        }
    }
}

static void adjoint_group(const Rays *rays, BfTask *task, const Pages *measured, gint64 first, gint64 count,
                          BfFrames **bands)
{
    for (gint64 page = 0; page < page_count(rays->data) && !bf_failed(task); page++) {
        SCOPE(task);
        BfFrames *lines = bf_scratch(task, line_bytes(rays)), *aims = aim(rays, task, pair_of(rays, 0, page));
        turn(rays, task, "to_lines", pair_of(rays, 0, page), aims, page_get(measured, task, page), lines);
        for (gint64 i = 0; i < count; i++) {
            const Pair pair = pair_of(rays, first + i, page);
            const BfGrid tiles = {{(pair.depth + BLOCK - 1) / BLOCK * GPU_GROUP, (pair.width + TILE - 1) / TILE,
                                   (pair.bottom - 1) / TILE - pair.top / TILE + 1},
                                  {GPU_GROUP, 1, 1}};
            BF_LAUNCH(task, bf_kernel(task, rays->program, rays->on_stairs ? "gather_stairs" : "gather"),
                      rays->on_stairs ? tiles : grid_of(rays, task, pair.depth, pair.width, pair.bottom - pair.top),
                      BF_AS_BUFFER(rays->table), BF_AS_BUFFER(aims), BF_AS_VALUE(pair), BF_AS_BUFFER(lines),
                      BF_AS_BUFFER(bands[i]));
        }
    }
}

static void adjoint(const Projector *projector, BfTask *task, const Pages *measured, Visit visit, void *data)
{
    const Rays *rays = (const Rays *)projector;
    g_autofree BfFrames **bands = g_new0(BfFrames *, rays->image_group);

    for (gint64 first = 0; first < page_count(rays->image) && !bf_failed(task); first += rays->image_group) {
        SCOPE(task);
        const gint64 count = MIN(rays->image_group, page_count(rays->image) - first);
        for (gint64 i = 0; i < count; i++)
            bands[i] = cleared(task, page_new(task, rays->image));
        adjoint_group(rays, task, measured, first, count, bands);
        for (gint64 i = 0; i < count; i++) {
            SCOPE(task);
            visit(task, first + i, bands[i], data);
        }
    }
}

void rays_start(Rays *rays, BfTask *task, gsize *room)
{
    const gint64 longest = MAX(rays->scene.rows, rays->scene.size[Z]);
    const gsize spare = *room < bf_self(task)->room ? *room / 2 : 0;

    *room -= spare;
    rays->projector = (Projector){forward, adjoint};
    rays->data_group = MIN(1 + (gint64)(spare / line_bytes(rays)), page_count(rays->data));
    rays->image_group = MIN(1 + (gint64)(spare / page_bytes(rays->image)), page_count(rays->image));
    rays->lanes = longest <= 2 ? 1 : bf_device(task)->is_cpu || longest <= 16 ? CPU_LANES : STAIR_LANES;
    rays->each = CLAMP((longest + rays->lanes - 1) / rays->lanes, 1, 4);
    rays->on_stairs = rays->stair > 1 && rays->scene.size[Z] > BLOCK / 4 && !bf_device(task)->is_cpu &&
                      bf_device(task)->local_memory >= STAIR_MEMORY;
    rays->each = rays->on_stairs ? BLOCK / STAIR_LANES : rays->each;

    g_autofree char *options = g_strdup_printf("-DLANES=%ld -DEACH=%ld -DFAN=%d -DSTAIR=%ld", rays->lanes, rays->each,
                                               rays->scene.beam.is_fan, rays->stair);
    rays->program = bf_program(task,
                               rays->on_stairs    ? "tomo/rays-stairs.cl"
                               : rays->is_upright ? "tomo/rays-upright.cl"
                                                  : "tomo/rays-tilted.cl",
                               options);
    rays->layout = bf_program(task, "tomo/rays-slices.cl", NULL);
    rays->table = bf_hold(task, bf_table(task, rays->forms, sizeof(float) * RAY_FORMS * rays->scene.views));
}

void rays_put_slices(const Rays *rays, BfTask *task, const Pages *image, BfFrames *slices, gint64 first)
{
    for (gint64 band = 0; band < page_count(rays->image); band++) {
        SCOPE(task);
        const Pair pair = pair_of(rays, band, 0);
        BfFrames *voxels = page_get(image, task, band);
        BF_LAUNCH(task, bf_kernel(task, rays->layout, "put_slices"),
                  ((BfGrid){{slices->count, pair.width, pair.bottom - pair.top}, {8, 16, 1}}), BF_AS_FRAMES(slices),
                  BF_AS_INT(first), BF_AS_VALUE(pair), BF_AS_BUFFER(voxels));
        page_put(image, task, band, voxels);
    }
}

void rays_get_slices(const Rays *rays, BfTask *task, const Pages *image, BfFrames *slices, const gint64 corner[3],
                     double scale)
{
    const gint32 start[] = {(gint32)corner[X], (gint32)corner[Y], (gint32)corner[Z], 0};

    bf_clear(task, slices);
    for (gint64 band = 0; band < page_count(rays->image); band++) {
        SCOPE(task);
        const Pair pair = pair_of(rays, band, 0);
        if (pair.bottom > corner[Y] && pair.top < corner[Y] + slices->height)
            BF_LAUNCH(task, bf_kernel(task, rays->layout, "get_slices"),
                      ((BfGrid){{slices->count, pair.width, pair.bottom - pair.top}, {8, 16, 1}}),
                      BF_AS_BUFFER(page_get(image, task, band)), BF_AS_VALUE(pair), BF_AS_VALUE(start),
                      BF_AS_FLOAT(scale), BF_AS_FRAMES(slices));
    }
}
