#include "session.h"
#include "sweep.h"

void sweep_clear(Sweep *sweep)
{
    g_free(sweep->name);
    g_clear_pointer(&sweep->values, g_ptr_array_unref);
}

/* What the option is set to; NULL for a trial without it. */
static const char *text_of(const Sweep *sweep, guint index)
{
    const char *value = sweep->values->pdata[index];

    if (g_strv_contains((const char *[]){"none", "off", NULL}, value))
        return NULL;
    return sweep->option && !sweep->option->argument && g_str_equal(value, "on") ? "true" : value;
}

static gboolean add_steps(Sweep *sweep, const char *text, GError **error)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_auto(GStrv) words = g_strsplit(text, ":", -1);
    gboolean ok = g_strv_length(words) == 3;
    double steps[3] = {0};

    for (int i = 0; ok && i < 3; i++) {
        char *end;
        steps[i] = g_ascii_strtod(words[i], &end);
        ok = *words[i] && !*end && isfinite(steps[i]);
    }
    if (!ok || steps[0] > steps[1] || steps[2] <= 0)
        return tomo_fail(error, BF_ERROR_PIPELINE, "%s must be FROM:TO:STEP with FROM <= TO and STEP > 0", text);
    for (int i = 0; i < count_trials(steps) && i <= MOST_TRIALS; i++) {
        const double value = steps[0] + i * steps[2];
        g_ascii_formatd(number, sizeof number, "%.10g", fabs(value) < 1e-9 * steps[2] ? 0 : value);
        g_ptr_array_add(sweep->values, g_strdup(number));
    }
    return TRUE;
}

static gboolean add_values(Sweep *sweep, const char *text, GError **error)
{
    const gboolean has_commas = sweep->option && g_strcmp0(sweep->option->name, "region") == 0;
    g_auto(GStrv) items = g_strsplit(text, strchr(text, ';') || has_commas ? ";" : ",", -1);

    for (char **item = items; *item; item++) {
        const gboolean is_steps = strchr(g_strstrip(*item), ':') && (!sweep->option || option_is_number(sweep->option));
        if (is_steps && !add_steps(sweep, *item, error))
            return FALSE;
        if (!is_steps && **item)
            g_ptr_array_add(sweep->values, g_strdup(*item));
        if (sweep->values->len > MOST_TRIALS)
            return tomo_fail(error, BF_ERROR_PIPELINE, "that exceeds the limit of %d trials", MOST_TRIALS);
    }
    return sweep->values->len > 0 ||
           tomo_fail(error, BF_ERROR_PIPELINE, "give values, as in rings=none,auto or axis=9:12:0.5");
}

static gboolean parse(const char *text, BfRegistry *registry, Sweep *sweep, GError **error)
{
    static const char *const idle[] = {"output", "format",    "compression", "ome-zarr-version", "bits",
                                       "range",  "overwrite", "strict",      "settings",         "unset",
                                       "set",    "try",       "try-axis",    "views-per-volume", NULL};
    g_auto(GStrv) halves = g_strsplit(text + (g_str_has_prefix(text, "set=") ? strlen("set=") : 0), "=", 2);

    sweep->values = g_ptr_array_new_with_free_func(g_free);
    sweep->name = g_strdup(halves[0] ? g_strstrip(halves[0]) + strspn(halves[0], "-") : "");
    if (!strchr(sweep->name, '.') && !(sweep->option = option_known(g_strdelimit(sweep->name, "_", '-'), error)))
        return FALSE;
    if (g_strv_contains(idle, sweep->name))
        return tomo_fail(error, BF_ERROR_PIPELINE, "--%s changes no trial slice", sweep->name);
    if (!add_values(sweep, halves[1] ? halves[1] : sweep->option && !sweep->option->argument ? "off,on" : "", error))
        return FALSE;
    for (guint i = 0; sweep->option && i < sweep->values->len; i++)
        if (text_of(sweep, i) && !(option_check_form(sweep->option, text_of(sweep, i), error) &&
                                   option_check(sweep->option, text_of(sweep, i), registry, error)))
            return FALSE;
    return TRUE;
}

gboolean sweep_parse(const char *text, BfRegistry *registry, Sweep *sweep, GError **error)
{
    if (parse(text, registry, sweep, error))
        return TRUE;
    g_prefix_error(error, "--try %.80s: ", text);
    return FALSE;
}

void sweep_apply(const Sweep *sweep, guint index, Given *given)
{
    const char *text = text_of(sweep, index);

    given_set(given, "try", NULL);
    given_set(given, "bits", NULL);
    given_set(given, "range", NULL);
    if (!sweep->option) {
        g_ptr_array_add(given->settings, g_strconcat(sweep->name, "=", sweep->values->pdata[index], NULL));
        return;
    }
    given_set(given, sweep->name, text);
    for (int i = 0; bf_tomo_option(i); i++)
        if ((text || g_str_equal(sweep->name, "method")) &&
            option_displaces(sweep->name, text ? text : "", bf_tomo_option(i)->name))
            given_set(given, bf_tomo_option(i)->name, NULL);
}

/* Takes over the text. */
static char *as_file_name(char *text)
{
    return g_strcanon(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".+-", '_');
}

char *sweep_file(const Sweep *sweep, const char *ending)
{
    return as_file_name(g_strdup_printf("%.80s-trials%s", sweep->name, ending));
}

static char *plain_slice_file(const Sweep *sweep, guint index)
{
    const char *value = sweep->values->pdata[index];
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    /* As --try-axis names them. */
    if (g_str_equal(sweep->name, "axis") && g_ascii_isdigit(*value))
        value = g_ascii_formatd(number, sizeof number, "%07.2f", g_ascii_strtod(value, NULL));
    return as_file_name(g_strdup_printf("%.80s_%s.tif", sweep->name, value + MAX((gssize)strlen(value) - 80, 0)));
}

char *sweep_slice_file(const Sweep *sweep, guint index)
{
    g_autofree char *name = plain_slice_file(sweep, index);

    for (guint i = 0; i < index; i++) {
        g_autofree char *other = plain_slice_file(sweep, i);
        if (g_ascii_strcasecmp(name, other) == 0)
            return g_strdup_printf("%.*s_%u.tif", (int)(strlen(name) - strlen(".tif")), name, index);
    }
    return g_steal_pointer(&name);
}
