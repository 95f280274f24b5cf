#include "variant.h"

void variant_init(Variant *variant, const Given *given)
{
    *variant = (Variant){0};
    given_init(&variant->given);
    given_copy(given, &variant->given);
}

void variant_clear(Variant *variant)
{
    if (!variant->given.texts)
        return;
    findings_clear(&variant->work.findings);
    recipe_clear(&variant->work.recipe);
    scan_clear(&variant->work.scan);
    given_clear(&variant->given);
    *variant = (Variant){0};
}

gboolean variant_begin(Variant *variant, Session *session, const Scan *scan, GError **error)
{
    Work *work = &variant->work;

    work->session = session;
    work->began = work->found = g_get_monotonic_time();
    return options_parse(&variant->given, session->registry, &work->options, error) &&
           (scan || scan_find(session, &work->options, &work->scan, error)) &&
           recipe_draft(&work->options, scan ? scan : &work->scan, &work->recipe, error);
}

void given_pin_decisions(Given *given, const Work *work)
{
    const GArray *all = work->findings.advice;

    given_set_number(given, "axis", work->recipe.axis);
    if (option_text(&work->options, "tilt"))
        given_set_number(given, "tilt", work->recipe.straightening.tilt);
    if (g_strcmp0(work->options.method, "tv") == 0 && work->recipe.solver.strength > 0)
        given_set_number(given, "strength", work->recipe.solver.strength);
    for (guint i = 0; i < all->len; i++) {
        const Advice *advice = &g_array_index(all, Advice, i);
        g_auto(GStrv) words = g_strsplit(advice->option + strlen("--"), " ", 2);
        if (advice->applied && option_find(words[0]))
            given_set(given, words[0], words[1] ? words[1] : "true");
    }
    given_set(given, "auto", NULL);
}
