/* What a tuner tells of a scan, as JSON. */
#include "tuner.h"

static void add_text(JsonBuilder *json, const char *name, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_builder_add_string_value(name ? json_builder_set_member_name(json, name) : json, valid);
}

static void add_number(JsonBuilder *json, const char *name, double number)
{
    if (name)
        json_builder_set_member_name(json, name);
    if (isfinite(number))
        json_builder_add_double_value(json, number);
    else
        json_builder_add_null_value(json);
}

static void add_count(JsonBuilder *json, const char *name, gint64 count)
{
    json_builder_add_int_value(name ? json_builder_set_member_name(json, name) : json, count);
}

static void begin_list(JsonBuilder *json, const char *name)
{
    json_builder_begin_array(json_builder_set_member_name(json, name));
}

static char *finish(JsonBuilder *json)
{
    g_autoptr(JsonNode) root = json_builder_get_root(json_builder_end_object(json));
    return json_to_string(root, FALSE);
}

static void add_pair(GStrvBuilder *pairs, const char *name, const char *text)
{
    g_strv_builder_add(pairs, name);
    g_strv_builder_add(pairs, text);
}

char **bf_tuner_options(BfTomo *tomo)
{
    g_autoptr(GStrvBuilder) pairs = g_strv_builder_new();

    for (int i = 0; bf_tomo_option(i); i++) {
        const char *name = bf_tomo_option(i)->name, *text = g_hash_table_lookup(tomo->given.texts, name);
        if (text && !g_strv_contains((const char *[]){"settings", "unset", NULL}, name))
            add_pair(pairs, name, text);
    }
    for (guint i = 0; i < tomo->given.settings->len; i++)
        add_pair(pairs, "set", tomo->given.settings->pdata[i]);
    return g_strv_builder_end(pairs);
}

char *bf_tuner_describe(BfTuner *tuner, BfTomo *tomo, GError **error)
{
    g_autoptr(Decision) decision = decision_begin(tuner, tomo, error);

    if (!decision)
        return NULL;
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());
    add_count(json, "columns", decision->work.scan.columns);
    add_count(json, "rows", decision->work.scan.rows);
    add_count(json, "views", decision->work.scan.views);
    return finish(json);
}

static void add_remarks(JsonBuilder *json, const Decision *decision)
{
    const GArray *warnings = decision->work.session->warnings, *all_advice = decision->work.findings.advice;

    begin_list(json, "notes");
    for (guint i = 0; i < decision->notes->len; i++)
        add_text(json, NULL, decision->notes->pdata[i]);
    begin_list(json_builder_end_array(json), "warnings");
    for (guint i = 0; i < warnings->len; i++) {
        add_text(json_builder_begin_object(json), "code", g_array_index(warnings, BfWarning, i).code);
        add_text(json, "message", g_array_index(warnings, BfWarning, i).message);
        json_builder_end_object(json);
    }
    begin_list(json_builder_end_array(json), "advice");
    for (guint i = 0; i < all_advice->len; i++) {
        const Advice *advice = &g_array_index(all_advice, Advice, i);
        add_text(json_builder_begin_object(json), "code", advice->code);
        add_text(json, "option", advice->option);
        add_text(json, "reason", advice->reason);
        json_builder_add_boolean_value(json_builder_set_member_name(json, "applied"), advice->applied);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

static void add_views(JsonBuilder *json, const Work *work)
{
    const GArray *skipped = work->findings.skipped[PROJECTIONS];

    begin_list(json, "skipped_views");
    for (guint i = 0; i < skipped->len; i++)
        add_count(json, NULL, (gint64)NUMBER_AT(skipped, i));
    begin_list(json_builder_end_array(json), "views");
    for (gint64 i = 0; i < work->recipe.views.count; i++)
        add_count(json, NULL, recipe_view(&work->recipe, i));
    begin_list(json_builder_end_array(json), "angles");
    for (gint64 i = 0; i < work->recipe.views.count; i++)
        add_number(json, NULL, NUMBER_AT(work->scan.angles, recipe_view(&work->recipe, i)));
    json_builder_end_array(json);
}

char *bf_tuner_check(BfTuner *tuner, BfTomo *tomo, GError **error)
{
    const Decision *decision = tuner_decide(tuner, tomo, TRUE, error);

    if (!decision)
        return NULL;
    const Recipe *recipe = &decision->work.recipe;
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());
    add_remarks(json, decision);
    add_views(json, &decision->work);
    add_number(json, "axis", recipe->axis);
    add_number(json, "tilt", recipe->straightening.tilt);
    add_number(json, "strength", recipe->solver.strength);
    add_text(json, "unit", recipe_unit(recipe));
    add_number(json, "minimum", recipe->output.low);
    add_number(json, "maximum", recipe->output.high);
    return finish(json);
}
