/* What an application tells the library. */
#include "tomo.h"

BfTomo *bf_tomo_new(BfRegistry *registry, BfResources *resources)
{
    BfTomo *tomo = g_new(BfTomo, 1);

    *tomo = (BfTomo){.fresh = g_hash_table_new(g_str_hash, g_str_equal),
                     .repeated = g_ptr_array_new_with_free_func(g_free)};
    given_init(&tomo->given);
    settings_init(&tomo->settings);
    session_init(&tomo->session, registry, resources);
    return tomo;
}

BfTomo *tomo_copy(const BfTomo *tomo, BfResources *resources)
{
    BfTomo *copy = bf_tomo_new(tomo->session.registry, resources);

    given_copy(&tomo->given, &copy->given);
    settings_copy(&tomo->settings, &copy->settings);
    bf_tomo_set_runner(copy, tomo->session.runner, tomo->session.runner_data);
    bf_tomo_set_probe_runner(copy, tomo->session.probe_runner, tomo->session.probe_data);
    return copy;
}

void tomo_tell_left_out(const BfTomo *tomo, Session *session)
{
    for (guint i = 0; i < tomo->settings.left_out->len; i++)
        if (!g_hash_table_contains(tomo->given.texts, tomo->settings.left_out->pdata[i]))
            session_note(session, "settings: --%s is left out, as it belongs to another scan",
                         (char *)tomo->settings.left_out->pdata[i]);
}

void bf_tomo_free(BfTomo *tomo)
{
    settings_clear(&tomo->settings);
    session_clear(&tomo->session);
    given_clear(&tomo->given);
    g_hash_table_unref(tomo->fresh);
    g_ptr_array_unref(tomo->repeated);
    g_free(tomo);
}

gboolean bf_tomo_set(BfTomo *tomo, const char *option, const char *value, GError **error)
{
    const BfTomoOption *known = option_known(option, error);
    const char *before = g_hash_table_lookup(tomo->given.texts, option);
    const gboolean is_file = g_str_equal(option, "settings");

    if (!known || !option_check_form(known, value, error) ||
        (is_file && !settings_load(&tomo->settings, value, tomo->session.registry, &tomo->given, error)))
        return FALSE;
    if (g_str_equal(option, "set")) {
        g_ptr_array_add(tomo->given.settings, g_strdup(value));
        return TRUE;
    }
    const gboolean adds = g_str_equal(option, "unset") && before;
    if (!is_file && !adds && !g_hash_table_add(tomo->fresh, (char *)known->name) && g_strcmp0(before, value) != 0)
        g_ptr_array_add(tomo->repeated,
                        g_strdup_printf("--%s is given as both %s and %s, and the last counts; leave one out", option,
                                        before, value));
    g_hash_table_insert(tomo->given.texts, (char *)known->name,
                        adds ? g_strjoin(",", before, value, NULL) : g_strdup(value));
    g_hash_table_remove(tomo->settings.origins, option);
    settings_yield(&tomo->settings, &tomo->given);
    return TRUE;
}

gboolean bf_tomo_use_filter(BfTomo *tomo, const char *role, const char *filter, GError **error)
{
    char **slot = g_str_equal(role, "output") ? &tomo->given.sink : NULL;

    for (Role known = 0; known < ROLES; known++)
        slot = g_str_equal(role, role_names[known]) ? &tomo->given.sources[known] : slot;
    if (!slot)
        return tomo_fail(error, BF_ERROR_PIPELINE, "a scan has no role '%s'", role);
    g_free(*slot);
    *slot = g_strdup(filter);
    settings_yield(&tomo->settings, &tomo->given);
    return TRUE;
}

void bf_tomo_set_angles(BfTomo *tomo, const double *degrees, gsize count)
{
    g_clear_pointer(&tomo->given.angles, g_array_unref);
    tomo->given.angles = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(double)), degrees, count);
    settings_yield(&tomo->settings, &tomo->given);
}

void bf_tomo_cancel(BfTomo *tomo)
{
    g_atomic_int_set(&tomo->session.cancelled, TRUE);
}

void bf_tomo_on_report(BfTomo *tomo, BfWarningFunc func, void *data)
{
    tomo->session.on_report = func;
    tomo->session.report_data = data;
}

void bf_tomo_on_note(BfTomo *tomo, BfWarningFunc func, void *data)
{
    tomo->session.on_note = func;
    tomo->session.note_data = data;
}

void bf_tomo_set_runner(BfTomo *tomo, BfTomoRunner runner, void *data)
{
    tomo->session.runner = runner;
    tomo->session.runner_data = data;
}

void bf_tomo_on_warning(BfTomo *tomo, BfWarningFunc func, void *data)
{
    tomo->session.on_warning = func;
    tomo->session.warning_data = data;
}

void bf_tomo_set_probe_runner(BfTomo *tomo, BfTomoRunner runner, void *data)
{
    tomo->session.probe_runner = runner;
    tomo->session.probe_data = data;
}

void bf_tomo_set_agree(BfTomo *tomo, BfTomoAgree agree, void *data)
{
    tomo->session.agree = agree;
    tomo->session.agree_data = data;
}
