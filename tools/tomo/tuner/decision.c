/* From options to a recipe, without a new check where that could not change it. */
#include "tuner.h"

enum { MOST_DECISIONS = 12 };

/* Of the check's decisions only the axis depends on any of these, so derive() takes them from a new draft. */
static const char *const late_options[] = {
    "axis",  "tilt",   "zingers", "flat-average", "rings",       "delta-beta",       "rows",    "region",
    "mask",  "filter", "method",  "iterations",   "strength",    "bounds",           "support", "bits",
    "range", "format", "output",  "overwrite",    "compression", "ome-zarr-version", "strict",  NULL};

/* These measure something about the axis, or on frames as they are corrected. */
static gboolean decides_late(const Options *options)
{
    return options->automatic || options->align || g_strcmp0(option_text(options, "tilt"), "auto") == 0;
}

/* Beside a search by held-out views a check costs little, and one that came later would search again. */
static gboolean searches(const Options *options)
{
    return method_is_iterative(options->method) &&
           isnan(g_str_equal(options->method, "tv") ? options->strength : options->iterations);
}

static void add_escaped(GString *key, const char *text)
{
    g_autofree char *escaped = g_strescape(text ? text : "", NULL);
    g_string_append_printf(key, "%s\n", escaped);
}

static char *key_of(const Given *given, gboolean with_late)
{
    GString *key = g_string_new(NULL);

    for (int i = 0; bf_tomo_option(i); i++)
        if (with_late || !g_strv_contains(late_options, bf_tomo_option(i)->name))
            add_escaped(key, g_hash_table_lookup(given->texts, bf_tomo_option(i)->name));
    for (Role role = 0; role < ROLES; role++)
        add_escaped(key, given->sources[role]);
    for (guint i = 0; i < given->settings->len; i++)
        add_escaped(key, given->settings->pdata[i]);
    for (guint i = 0; given->angles && i < given->angles->len; i++)
        g_string_append_printf(key, "%a ", NUMBER_AT(given->angles, i));
    return g_string_free(key, FALSE);
}

static void keep_note(const char *note, void *notes)
{
    g_ptr_array_add(notes, g_strdup(note));
}

static void use_runners(Session *session, const BfTomo *tomo)
{
    session->runner = tomo->session.runner;
    session->runner_data = tomo->session.runner_data;
    session->probe_runner = tomo->session.probe_runner;
    session->probe_data = tomo->session.probe_data;
}

static Decision *decision_new(BfTuner *tuner, const BfTomo *tomo)
{
    Decision *decision = g_rc_box_new0(Decision);

    decision->tomo = bf_tomo_new(tuner->registry, tuner->resources);
    decision->work.session = &decision->tomo->session;
    decision->notes = g_ptr_array_new_with_free_func(g_free);
    decision->all_options = key_of(&tomo->given, TRUE);
    decision->basic_options = key_of(&tomo->given, FALSE);
    given_copy(&tomo->given, &decision->tomo->given);
    bf_tomo_on_note(decision->tomo, keep_note, decision->notes);
    use_runners(decision->work.session, tomo);
    return decision;
}

static void decision_clear(void *data)
{
    Decision *decision = data;

    decision->work.session = &decision->tomo->session;
    work_clear(&decision->work);
    bf_tomo_free(decision->tomo);
    g_ptr_array_unref(decision->notes);
    g_clear_pointer(&decision->checked, decision_release);
    g_free(decision->all_options);
    g_free(decision->basic_options);
}

void decision_release(Decision *decision)
{
    g_rc_box_release_full(decision, decision_clear);
}

Decision *decision_begin(BfTuner *tuner, BfTomo *tomo, GError **error)
{
    g_autoptr(Decision) decision = decision_new(tuner, tomo);
    return work_begin(decision->tomo, &decision->work, error) ? g_steal_pointer(&decision) : NULL;
}

static gboolean check(Decision *decision, GError **error)
{
    Work *work = &decision->work;

    if (!work_begin(decision->tomo, work, error) || !work_look(work, error) || !work_decide(work, error))
        return FALSE;
    /* They are large, and nothing looks at them again. */
    g_clear_pointer(&work->findings.bands.values, g_free);
    g_clear_pointer(&work->findings.straight.values, g_free);
    g_clear_pointer(&work->findings.projection.values, g_free);
    g_clear_pointer(&work->findings.flat.values, g_free);
    /* Only the whole graph shows a --set that names no node. */
    g_autoptr(BfGraph) graph = work_build(work, NULL, FALSE, error);
    return graph != NULL;
}

static gboolean derive(Decision *decision, Decision *checked, GError **error)
{
    Work *work = &decision->work;
    Recipe *recipe = &work->recipe, draft = {0};
    Session *session = checked->work.session;

    use_runners(session, decision->tomo);
    decision->checked = g_rc_box_acquire(checked);
    /* Its memo knows the files. */
    work->session = session;
    const gboolean drafted = recipe_draft(&work->options, &checked->work.scan, &draft, error);
    *recipe = checked->work.recipe;
    recipe->arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    recipe_take_making(recipe, &draft);
    recipe->straightening.tilt = draft.straightening.tilt;
    recipe->first_row = draft.first_row;
    recipe->end_row = draft.end_row;
    recipe->output = draft.output;
    recipe_clear(&draft);
    if (!drafted || !recipe_set_axis(recipe, given_or(work->options.axis, recipe->axis), error))
        return FALSE;

    /* What the solver says is of these options, not of those that were checked. */
    Session own = *session;
    own.warnings = decision->tomo->session.warnings;
    own.note_data = decision->notes;
    return recipe_choose_solver(&own, recipe, error);
}

static Decision *find_same(GQueue *queue, const Decision *wanted)
{
    for (GList *link = queue->head; link; link = link->next)
        if (g_str_equal(((Decision *)link->data)->all_options, wanted->all_options))
            return link->data;
    return NULL;
}

static Decision *find_basis(GQueue *queue, const Decision *wanted)
{
    const Options *options = &wanted->work.options;

    for (GList *link = queue->head; link && !decides_late(options); link = link->next) {
        const Decision *known = link->data;
        const Options *own = &known->work.options;
        const gboolean has_axis = isnan(own->axis) && given_or(own->tilt, 0) == given_or(options->tilt, 0);
        if (g_str_equal(known->basic_options, wanted->basic_options) && !decides_late(own) &&
            (has_axis || !isnan(options->axis)))
            return link->data;
    }
    return NULL;
}

static Decision *use(BfTuner *tuner, Decision *decision)
{
    return queue_use(decision->checked ? &tuner->derived : &tuner->checked, decision, MOST_DECISIONS,
                     (GDestroyNotify)decision_release);
}

Decision *tuner_decide(BfTuner *tuner, BfTomo *tomo, gboolean findings, GError **error)
{
    g_autoptr(Decision) wanted = decision_new(tuner, tomo);
    Decision *same = find_same(&tuner->checked, wanted);

    if (!same && !findings)
        same = find_same(&tuner->derived, wanted);
    if (same) {
        use_runners(same->work.session, tomo);
        return use(tuner, same);
    }
    if (!options_parse(&wanted->tomo->given, tuner->registry, &wanted->work.options, error))
        return NULL;
    Decision *basis = findings || searches(&wanted->work.options) ? NULL : find_basis(&tuner->checked, wanted);
    if (basis ? !derive(wanted, use(tuner, basis), error) : !check(wanted, error))
        return NULL;
    return use(tuner, g_steal_pointer(&wanted));
}
