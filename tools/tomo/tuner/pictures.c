/* Single pictures, from the graphs of a reconstruction. A slice's graph is cut in two where it can be, and what the
 * first half makes is kept. */
#include "tuner.h"

/* Slices are made in pairs, so rows are kept from an even one on. Two sets serve a comparison. */
enum { KEPT_ROWS = 8, KEPT_SETS = 3 };

void bf_picture_free(BfPicture *picture)
{
    g_free(picture->values);
    g_free(picture);
}

static void add_select(Chain *chain, gint64 first, gint64 number)
{
    chain_add(chain, "select", "chosen");
    chain_set_number(chain, "first", (double)first);
    chain_set_number(chain, "number", (double)number);
}

static void apply_settings(Chain *chain, const Recipe *recipe)
{
    if (!chain->error)
        option_apply_settings(recipe->given, chain->graph, TRUE, &chain->error);
}

/* A --set may make any filter reach into other rows, and rings are removed before the views are straightened. */
static gboolean slice_has_one_sinogram(const Recipe *recipe)
{
    return recipe->beam.is_parallel && !recipe->solver.method && !recipe->given->settings->len &&
           !(recipe->corrections.rings && recipe_straightens(recipe));
}

/* The graph itself tells whether rows that are kept still hold. */
static BfStack *keep_rows(BfTuner *tuner, Session *session, const Recipe *recipe, gint64 first, GError **error)
{
    Chain chain = chain_begin(session);

    add_sinograms(&chain, recipe);
    add_select(&chain, first, KEPT_ROWS);
    g_autofree char *graph = chain.error ? NULL : bf_graph_to_json(chain.graph);
    for (GList *link = tuner->rows.head; link; link = link->next) {
        Rows *known = link->data;
        if (g_strcmp0(known->graph, graph) == 0) {
            bf_graph_free(chain.graph);
            queue_use(&tuner->rows, known, KEPT_SETS, (GDestroyNotify)rows_free);
            return known->stack;
        }
    }
    g_autoptr(BfStack) stack = bf_stack_new(tuner->resources);
    chain_add(&chain, "stack-out", "kept");
    chain_set_pointer(&chain, "stack", stack);
    g_autoptr(BfRun) run = session_probe(session, chain_finish(&chain, error), 0, error);
    if (!run)
        return NULL;
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){g_steal_pointer(&stack), g_steal_pointer(&graph)};
    queue_use(&tuner->rows, rows, KEPT_SETS, (GDestroyNotify)rows_free);
    return rows->stack;
}

/* Begins the chain with the sinograms around that of the slice, and returns its place among them. Ring removal may
 * depend on the axis, so it comes after the stack if it is the last step. */
static gint64 add_kept_sinograms(Chain *chain, BfTuner *tuner, const Work *work, gint64 slice)
{
    const gboolean rings_are_last = !recipe_straightens(&work->recipe);
    Recipe before = work->recipe;

    if (rings_are_last)
        before.corrections.rings = NULL;
    BfStack *stack = keep_rows(tuner, work->session, &before, slice - slice % KEPT_ROWS, &chain->error);
    chain_add(chain, "stack-in", "kept");
    chain_set_pointer(chain, "stack", stack);
    if (rings_are_last)
        add_ring_removal(chain, &work->recipe);
    return slice % KEPT_ROWS;
}

static void add_slice(Chain *chain, BfTuner *tuner, const Work *work, gint64 slice)
{
    Recipe one = work->recipe;

    if (slice_has_one_sinogram(&one)) {
        const gint64 place = add_kept_sinograms(chain, tuner, work, slice);
        add_backprojection(chain, &one);
        add_select(chain, place, 1);
        return;
    }
    one.first_row = slice;
    one.end_row = slice + 1;
    add_slices(chain, &one, NULL);
}

static void add_sinogram(Chain *chain, BfTuner *tuner, const Work *work, gint64 slice)
{
    if (slice_has_one_sinogram(&work->recipe))
        slice = add_kept_sinograms(chain, tuner, work, slice);
    else
        add_sinograms(chain, &work->recipe);
    add_select(chain, slice, 1);
}

/* Ring removal would take every view of every row. */
static void add_projection(Chain *chain, const Recipe *recipe, gint64 place)
{
    Recipe with_rings = *recipe;

    with_rings.corrections.rings = NULL;
    add_attenuation(chain, &with_rings);
    if (scan_main_role(recipe->scan) == SINOGRAMS)
        chain_add(chain, "transpose-projections", "as-projections");
    add_select(chain, place, 1);
}

/* The slice of a row, or the place of a view among those that are used; else -1. */
static gint64 find_place(const Recipe *recipe, BfPictureKind kind, gint64 index, GError **error)
{
    const gint64 rows = recipe_slices(recipe) * recipe->bin;

    if (kind != BF_PICTURE_PROJECTION) {
        if (index >= 0 && index < rows)
            return index / recipe->bin;
        tomo_fail(error, BF_ERROR_PIPELINE, "row %ld gives no slice; the rows from 0 to %ld do", index, rows - 1);
        return -1;
    }
    for (gint64 place = 0; place < recipe->views.count; place++)
        if (recipe_view(recipe, place) == index)
            return place;
    tomo_fail(error, BF_ERROR_PIPELINE, "view %ld is not among those that are used", index);
    return -1;
}

static BfPicture outline(const Recipe *recipe, BfPictureKind kind)
{
    const Window *window = &recipe->window;
    const gint64 columns = recipe_columns(recipe);
    const gint64 height = kind == BF_PICTURE_SINOGRAM ? recipe->views.count : recipe_slices(recipe);

    if (kind != BF_PICTURE_SLICE)
        return (BfPicture){NULL, columns, height, 0, 0, columns, height, recipe_own_axis(recipe)};
    return (BfPicture){NULL,      window->width, window->height, window->x,
                       window->y, window->size,  window->size,   (double)(window->size - 1) / 2};
}

static gboolean fill(BfPicture *picture, Chain *chain, const Work *work, GError **error)
{
    const gint64 count = picture->width * picture->height;

    apply_settings(chain, &work->recipe);
    picture->values = g_try_new(float, count);
    if (!picture->values && !chain->error)
        tomo_fail(&chain->error, BF_ERROR_MEMORY, "there is no host memory for a picture of %ld x %ld", picture->width,
                  picture->height);
    g_autofree char *last = chain->error ? NULL : g_strdup(bf_node_name(chain->last));
    chain_add_memory_out(chain, picture->values, count);
    g_autoptr(BfRun) run = session_probe(work->session, chain_finish(chain, error), 0, error);
    const BfFormat *made = run ? bf_run_format(run, last) : NULL;
    return made && ((made->width == picture->width && made->height == picture->height && made->length == 1) ||
                    tomo_fail(error, BF_ERROR_PIPELINE, "--set changes the picture's size; use --region or --bin"));
}

BfPicture *bf_tuner_picture(BfTuner *tuner, BfTomo *tomo, BfPictureKind kind, gint64 index, GError **error)
{
    const Decision *decision = tuner_decide(tuner, tomo, FALSE, error);
    const gint64 place = decision ? find_place(&decision->work.recipe, kind, index, error) : -1;

    if (place < 0)
        return NULL;
    const Work *work = &decision->work;
    g_autoptr(BfPicture) picture = g_new(BfPicture, 1);
    Chain chain = chain_begin(work->session);

    *picture = outline(&work->recipe, kind);
    if (kind == BF_PICTURE_PROJECTION)
        add_projection(&chain, &work->recipe, place);
    else
        (kind == BF_PICTURE_SLICE ? add_slice : add_sinogram)(&chain, tuner, work, place);
    return fill(picture, &chain, work, error) ? g_steal_pointer(&picture) : NULL;
}
