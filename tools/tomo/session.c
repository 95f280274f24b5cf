#include "session.h"

#include <math.h>

static gboolean just_execute(BfRun *run, void *data G_GNUC_UNUSED, GError **error)
{
    return bf_run_execute(run, error);
}

static void clear_warning(void *warning)
{
    g_free((char *)((BfWarning *)warning)->message);
}

void session_init(Session *session, BfRegistry *registry, BfResources *resources)
{
    *session = (Session){.registry = registry,
                         .resources = resources,
                         .runner = just_execute,
                         .warnings = g_array_new(FALSE, FALSE, sizeof(BfWarning))};
    g_array_set_clear_func(session->warnings, clear_warning);
}

void session_clear(Session *session)
{
    g_array_unref(session->warnings);
}

gboolean tomo_fail(GError **error, BfError code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(BF_ERROR, (int)code, format, args));
    va_end(args);
    return FALSE;
}

static void tell(const Session *session, BfWarningFunc func, void *data, const char *message)
{
    g_autofree char *text = g_strconcat(session->prefix ? session->prefix : "", message, NULL);

    if (func && !session->is_muted)
        func(text, data);
}

void session_note(Session *session, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *note = g_strdup_vprintf(format, args);
    va_end(args);
    tell(session, session->on_note, session->note_data, note);
}

void session_warn(Session *session, const char *code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const BfWarning warning = {code, g_strdup_vprintf(format, args)};
    va_end(args);
    g_array_append_val(session->warnings, warning);
    tell(session, session->on_warning, session->warning_data, warning.message);
}

BfRun *session_new_run(Session *session, BfGraph *graph)
{
    BfRun *run = bf_run_new(graph, session->resources);

    bf_run_set_memo(run, session->memo);
    bf_run_cancel_on(run, &session->cancelled);
    return run;
}

BfRun *session_probe(Session *session, BfGraph *graph, gint64 part, GError **error)
{
    if (!graph)
        return NULL;
    g_autoptr(BfRun) run = session_new_run(session, graph);
    bf_graph_free(graph);
    bf_run_set_limit(run, BF_LIMIT_PART, part);
    const gboolean ok = session->probe_runner ? session->probe_runner(run, session->probe_data, error)
                                              : session->runner(run, session->runner_data, error);
    return ok ? g_steal_pointer(&run) : NULL;
}

void session_agree(const Session *session, double *values, int count)
{
    if (session->agree)
        session->agree(values, count, session->agree_data);
}

double result_of(BfRun *run, const char *node, const char *result)
{
    double value;
    return bf_run_result(run, node, result, &value) ? value : NAN;
}
