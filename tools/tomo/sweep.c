/* --try: the middle slice for each value of an option. A trial repeats only the steps that the option has a part in. */
#include "sweep.h"

#include "members.h"
#include "report/sheet.h"
#include "variant.h"

typedef enum { FINDING, LOOKING, DECIDING, MAKING } Step;

typedef struct {
    const Work *whole;
    Session *session;
    Sweep sweep;
    Step first_step;
    Variant base;  /* the middle trial, whose earlier steps the others share */
    Recipe looked; /* its recipe after the check */
    GArray *tiles;
    GPtrArray *told; /* warnings */
    gint64 row;
} Trials;

/* An option that is not listed has all of the check done again, which is right for any. */
static Step first_step_of(const Sweep *sweep, const Options *options)
{
    static const char *const making[] = {"rings",  "zingers", "flat-average", "delta-beta", "energy",
                                         "region", "mask",    "method",       "filter",     "padding",
                                         "bounds", "support", "iterations",   "strength",   NULL};

    if (!sweep->option || g_strv_contains(making, sweep->name))
        return MAKING;
    if (g_str_equal(sweep->name, "axis")) {
        /* The rest of the geometry follows the axis, and one that is to be found needs its step. */
        gboolean decides = option_text(options, "tilt") || options->align || options->automatic;
        for (guint i = 0; i < sweep->values->len; i++)
            decides |= g_ascii_isalpha(*(char *)sweep->values->pdata[i]);
        return decides ? DECIDING : MAKING;
    }
    if (g_str_equal(sweep->name, "tilt") || g_str_equal(sweep->name, "align"))
        return DECIDING;
    return option_is_path(sweep->option) || g_str_equal(sweep->name, "arc") || g_str_equal(sweep->name, "endpoint")
               ? FINDING
               : LOOKING;
}

static void init_trial(const Trials *trials, guint index, gboolean pinned, Variant *trial)
{
    variant_init(trial, trials->whole->options.given);
    if (pinned) {
        given_pin_decisions(&trial->given, &trials->base.work);
        /* The strength that suits one trial need not suit the next. */
        given_set(&trial->given, "strength", option_text(&trials->whole->options, "strength"));
    }
    sweep_apply(&trials->sweep, index, &trial->given);
}

/* Gives a draft what check_frames() has decided. */
static void take_check(Recipe *draft, const Recipe *looked)
{
    draft->views = looked->views;
    draft->references = looked->references;
    draft->lit = looked->lit;
    draft->masked = looked->masked;
    draft->corrections = looked->corrections;
}

static gboolean decide_again(Trials *trials, Work *work, GError **error)
{
    Findings *shared = &trials->base.work.findings;

    take_check(&work->recipe, &trials->looked);
    g_clear_pointer(&shared->axis.curve, g_free);
    shared->axis = (AxisFinding){0};
    work->findings = *shared;
    const gboolean ok = work_decide(work, error);
    *shared = work->findings;
    work->findings = (Findings){0};
    return ok;
}

/* Sets `recipe`, which borrows from the trial and the base. */
static gboolean decide(Trials *trials, guint index, Variant *trial, Recipe *recipe, GError **error)
{
    const Step step = trials->first_step;
    Work *work = &trial->work;

    init_trial(trials, index, step == MAKING, trial);
    if (!variant_begin(trial, trials->session, step == FINDING ? NULL : &trials->whole->scan, error))
        return FALSE;
    if (step == MAKING) {
        *recipe = trials->base.work.recipe;
        recipe_take_making(recipe, &work->recipe);
        return recipe_set_axis(recipe, work->options.axis, error) &&
               recipe_choose_solver(trials->session, recipe, error);
    }
    if (!(step == DECIDING ? decide_again(trials, work, error) : work_look(work, error) && work_decide(work, error)))
        return FALSE;
    *recipe = work->recipe;
    return TRUE;
}

static gboolean make_slice(Trials *trials, Recipe *recipe, Image *slice, GError **error)
{
    Chain chain = chain_begin(trials->session);
    const gint64 pixels = recipe->window.width * recipe->window.height;

    recipe->first_row = trials->row = (recipe->first_row + recipe->end_row) / 2;
    recipe->end_row = recipe->first_row + 1;
    *slice = (Image){recipe->window.width, recipe->window.height, g_try_new(float, pixels)};
    add_slices(&chain, recipe, NULL);
    if (!chain.error)
        option_apply_settings(recipe->given, chain.graph, trials->sweep.option != NULL, &chain.error);
    chain_add(&chain, "memory-out", "trial");
    chain_set_pointer(&chain, "pointer", slice->values);
    chain_set_number(&chain, "max-size", (double)(pixels * sizeof(float)));
    if (!slice->values && !chain.error)
        tomo_fail(&chain.error, BF_ERROR_MEMORY, "there is no memory for another trial slice");
    g_autoptr(BfRun) run = session_probe(trials->session, chain_finish(&chain, error), 0, error);
    const BfFormat *made = run ? bf_run_format(run, "trial") : NULL;
    return made && ((made->width == slice->width && made->height == slice->height) ||
                    tomo_fail(error, BF_ERROR_PIPELINE, "--set must not change the slice's size; give --region"));
}

/* Tells each warning once, with the first value that drew it. A wrong axis or tilt is no news in a sweep of it. */
static void tell_warnings(Trials *trials, guint from, const char *value)
{
    static const char *const misfits[] = {"axis-contradicted",  "axis-tilted",  "views-disagree",
                                          "views-inconsistent", "sample-moves", NULL};
    Session *session = trials->session;
    const gboolean is_geometry = g_strv_contains((const char *[]){"axis", "tilt", NULL}, trials->sweep.name);
    const guint end = session->warnings->len;

    for (guint i = from; i < end; i++) {
        const BfWarning warning = g_array_index(session->warnings, BfWarning, i);
        if ((is_geometry && g_strv_contains(misfits, warning.code)) ||
            g_ptr_array_find_with_equal_func(trials->told, warning.message, g_str_equal, NULL))
            continue;
        g_ptr_array_add(trials->told, g_strdup(warning.message));
        if (value)
            session_warn(session, warning.code, "%s=%s: %s", trials->sweep.name, value, warning.message);
        else
            session_warn(session, warning.code, "%s", warning.message);
    }
    if (end > from)
        g_array_remove_range(session->warnings, from, end - from);
}

/* Where all trials share the frames, one that fails is a fault of the call. Else its value may just be wrong. */
static gboolean make_trial(Trials *trials, guint index, GError **error)
{
    Session *session = trials->session;
    const char *value = trials->sweep.values->pdata[index];
    const guint before = session->warnings->len;
    g_autoptr(GError) failure = NULL;
    g_auto(Variant) trial = {0};
    Tile tile = {.label = value};
    Recipe recipe;

    session->is_muted = TRUE;
    const gboolean ok =
        decide(trials, index, &trial, &recipe, &failure) && make_slice(trials, &recipe, &tile.slice, &failure);
    session->is_muted = FALSE;
    tell_warnings(trials, before, value);
    if (!ok)
        g_clear_pointer(&tile.slice.values, g_free);
    tile.sharpness = ok ? image_sharpness(&tile.slice) : NAN;
    g_array_append_val(trials->tiles, tile);
    if (ok)
        session_note(session, "%s=%s: sharpness %.4f", trials->sweep.name, value, tile.sharpness);
    else if (failure->code == BF_ERROR_INPUT && trials->first_step < MAKING && !trials->whole->recipe.output.sink)
        session_warn(session, "trial-failed", "%s=%s gives no slice: %s", trials->sweep.name, value, failure->message);
    else
        return tomo_fail(error, failure->code, "%s=%s: %s", trials->sweep.name, value, failure->message);
    return TRUE;
}

static gboolean make_base(Trials *trials, GError **error)
{
    Session *session = trials->session;
    Work *work = &trials->base.work;
    const guint before = session->warnings->len;

    if (trials->first_step < DECIDING)
        return TRUE;
    init_trial(trials, trials->sweep.values->len / 2, FALSE, &trials->base);
    /* The solver has its turn in each trial. */
    if (trials->first_step == MAKING) {
        given_set(&trials->base.given, "region", NULL);
        for (const char *const *name = (const char *[]){"method", "iterations", "strength", "bounds", "support", NULL};
             *name; name++)
            given_set(&trials->base.given, *name, NULL);
    }
    session->is_muted = TRUE;
    gboolean ok = variant_begin(&trials->base, session, &trials->whole->scan, error) && work_look(work, error);
    trials->looked = work->recipe;
    ok = ok && (trials->first_step == DECIDING || work_decide(work, error));
    session->is_muted = FALSE;
    tell_warnings(trials, before, NULL);
    if (ok && trials->first_step == MAKING && isnan(work->options.axis))
        session_note(session, "axis: %.2f +- %.2f", work->recipe.axis, work->findings.axis.uncertainty);
    return ok;
}

/* Before any frame is read. */
static gboolean check_drafts(const Trials *trials, GError **error)
{
    for (guint i = 0; i < trials->sweep.values->len && trials->first_step > FINDING; i++) {
        g_auto(Variant) trial = {0};
        init_trial(trials, i, FALSE, &trial);
        if (!variant_begin(&trial, trials->session, &trials->whole->scan, error)) {
            g_prefix_error(error, "%s=%s: ", trials->sweep.name, (char *)trials->sweep.values->pdata[i]);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean hand_over(const Trials *trials, GError **error)
{
    const Tile *tiles = &g_array_index(trials->tiles, Tile, 0);
    const gint64 width = tiles->slice.width, height = tiles->slice.height, count = trials->tiles->len;
    g_autofree float *all = g_try_new(float, count *width *height);

    if (!all)
        return tomo_fail(error, BF_ERROR_MEMORY, "there is no memory for %ld trial slices", count);
    for (gint64 i = 0; i < count; i++) {
        if (tiles[i].slice.width != width || tiles[i].slice.height != height)
            return tomo_fail(error, BF_ERROR_PIPELINE, "the trial slices differ in size; give --output or --region");
        memcpy(all + i * width * height, tiles[i].slice.values, sizeof(float) * width * height);
    }
    Chain chain = chain_begin(trials->session);
    chain_add_memory_in(&chain, all, width, height, count);
    chain_add(&chain, trials->whole->recipe.output.sink, "slices");
    g_autoptr(BfRun) run = session_probe(trials->session, chain_finish(&chain, error), 0, error);
    return run != NULL;
}

static gboolean save_slice(const Trials *trials, const Image *slice, const char *name, GError **error)
{
    g_autofree char *pattern = output_pattern(&trials->whole->recipe.output, name);
    Chain chain = chain_begin(trials->session);

    chain_add_memory_in(&chain, slice->values, slice->width, slice->height, 1);
    chain_add(&chain, "write", NULL);
    chain_set(&chain, "filename", pattern);
    g_autoptr(BfRun) run = session_probe(trials->session, chain_finish(&chain, error), 0, error);
    return run != NULL;
}

static gboolean save(const Trials *trials, GError **error)
{
    const Output *output = &trials->whole->recipe.output;
    const Tile *tiles = &g_array_index(trials->tiles, Tile, 0), *best = NULL;
    g_autofree char *sheet = sweep_file(&trials->sweep, ".png"), *list_name = sweep_file(&trials->sweep, ".json");
    g_autoptr(JsonObject) list = json_object_new();

    member_set_text(list, "option", trials->sweep.name);
    json_object_set_int_member(list, "slice", trials->row);
    for (guint i = 0; i < trials->tiles->len; i++) {
        g_autofree char *name = tiles[i].slice.values ? sweep_slice_file(&trials->sweep, i) : NULL;
        JsonObject *entry = json_object_new();
        member_set_text(entry, "value", tiles[i].label);
        member_set_text(entry, "file", name);
        member_set_number(entry, "sharpness", tiles[i].sharpness);
        member_add_object(list, "trials", entry);
        if (name && !save_slice(trials, &tiles[i].slice, name, error))
            return FALSE;
        best = name && (!best || tiles[i].sharpness > best->sharpness) ? &tiles[i] : best;
    }
    if (!best)
        return tomo_fail(error, BF_ERROR_INPUT, "no value of %s gives a slice", trials->sweep.name);
    member_set_text(list, "sharpest", best->label);
    g_autoptr(GBytes) png = sheet_to_png(tiles, trials->tiles->len);
    g_autofree char *path = output_path(output, sheet);
    session_note(trials->session, "trials: slice %ld for %u values, side by side in %s; the sharpest is %s=%s",
                 trials->row, trials->tiles->len, path, trials->sweep.name, best->label);
    return output_save(output, sheet, g_bytes_get_data(png, NULL), g_bytes_get_size(png), error) &&
           object_save(list, output->folder, list_name, error);
}

static void clear_tile(void *tile)
{
    g_free(((Tile *)tile)->slice.values);
}

gboolean sweep_make(Work *work, GError **error)
{
    g_autoptr(GArray) tiles = g_array_new(FALSE, FALSE, sizeof(Tile));
    g_autoptr(GPtrArray) told = g_ptr_array_new_with_free_func(g_free);
    Trials trials = {work, work->session, .tiles = tiles, .told = told};
    gboolean ok = sweep_parse(work->options.sweep, work->session->registry, &trials.sweep, error);

    g_array_set_clear_func(tiles, clear_tile);
    trials.first_step = ok ? first_step_of(&trials.sweep, &work->options) : FINDING;
    for (guint i = 0; i < work->session->warnings->len; i++)
        g_ptr_array_add(told, g_strdup(g_array_index(work->session->warnings, BfWarning, i).message));
    if (ok && g_str_equal(trials.sweep.name, "tilt") && !work->options.rows.given)
        session_note(work->session,
                     "a tilt shows least in the middle slice; --rows picks one nearer the top or the bottom");
    ok = ok && check_drafts(&trials, error) && make_base(&trials, error);
    for (guint i = 0; ok && i < trials.sweep.values->len; i++)
        ok = make_trial(&trials, i, error);
    ok = ok && (work->recipe.output.sink ? hand_over : save)(&trials, error);
    variant_clear(&trials.base);
    sweep_clear(&trials.sweep);
    return ok;
}
