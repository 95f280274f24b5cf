/* What a tuner tells of a scan, as JSON. */
#include "json-text.h"
#include "members.h"
#include "tuner.h"

/* Takes over the object. */
static char *text_of(JsonObject *object)
{
    g_autoptr(JsonNode) root = json_node_new(JSON_NODE_OBJECT);

    json_node_take_object(root, object);
    return bf_json_print(root, FALSE);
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
    JsonObject *facts = json_object_new();
    json_object_set_int_member(facts, "columns", decision->work.scan.columns);
    json_object_set_int_member(facts, "rows", decision->work.scan.rows);
    json_object_set_int_member(facts, "views", decision->work.scan.views);
    return text_of(facts);
}

static void add_remarks(JsonObject *facts, const Decision *decision)
{
    const GArray *warnings = decision->work.session->warnings;

    json_object_set_array_member(facts, "notes", json_array_new());
    for (guint i = 0; i < decision->notes->len; i++)
        member_add_text(facts, "notes", decision->notes->pdata[i]);
    json_object_set_array_member(facts, "warnings", json_array_new());
    for (guint i = 0; i < warnings->len; i++) {
        JsonObject *entry = json_object_new();
        member_set_text(entry, "code", g_array_index(warnings, BfWarning, i).code);
        member_set_text(entry, "message", g_array_index(warnings, BfWarning, i).message);
        member_add_object(facts, "warnings", entry);
    }
    report_add_advice(facts, decision->work.findings.advice);
}

static void add_views(JsonObject *facts, const Work *work)
{
    g_autoptr(GArray) views = numbers_new();

    for (gint64 i = 0; i < work->recipe.views.count; i++)
        numbers_add(views, (double)recipe_view(&work->recipe, i));
    g_autoptr(GArray) angles = numbers_pick(work->scan.angles, views);
    member_set_numbers(facts, "skipped_views", work->findings.skipped[PROJECTIONS], TRUE);
    member_set_numbers(facts, "views", views, TRUE);
    member_set_numbers(facts, "angles", angles, FALSE);
}

char *bf_tuner_check(BfTuner *tuner, BfTomo *tomo, GError **error)
{
    const Decision *decision = tuner_decide(tuner, tomo, TRUE, error);

    if (!decision)
        return NULL;
    const Recipe *recipe = &decision->work.recipe;
    JsonObject *facts = json_object_new();
    add_remarks(facts, decision);
    add_views(facts, &decision->work);
    member_set_number(facts, "axis", recipe->axis);
    member_set_number(facts, "tilt", recipe->straightening.tilt);
    member_set_number(facts, "strength", recipe->solver.strength);
    member_set_text(facts, "unit", recipe_unit(recipe));
    member_set_number(facts, "minimum", recipe->output.low);
    member_set_number(facts, "maximum", recipe->output.high);
    return text_of(facts);
}
