#include "test.h"

#include <sys/wait.h>

Outcome *shell(const char *format, ...)
{
    Outcome *outcome = g_new0(Outcome, 1);
    g_autoptr(GError) error = NULL;
    va_list args;
    int status;

    va_start(args, format);
    g_autofree char *command = g_strdup_vprintf(format, args);
    va_end(args);
    g_spawn_sync(NULL, (char *[]){"/bin/bash", "-c", command, NULL}, NULL, G_SPAWN_DEFAULT, NULL, NULL, &outcome->out,
                 &outcome->err, &status, &error);
    g_assert_no_error(error);
    outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return outcome;
}

void outcome_free(Outcome *outcome)
{
    g_free(outcome->out);
    g_free(outcome->err);
    g_free(outcome);
}

void assert_command(int status, const char *part, const char *command)
{
    g_autoptr(Outcome) outcome = shell("%s", command);
    g_autofree char *both = g_strconcat(outcome->out, outcome->err, NULL);

    if (outcome->status != status)
        g_error("`%s` exited with %d, not %d: %s", command, outcome->status, status, both);
    assert_contains(both, part);
}

void assert_count(gint64 count, const char *command)
{
    g_autoptr(Outcome) outcome = shell("%s", command);
    const char *text = g_strchomp(outcome->out), *line = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    gint64 printed;

    if (outcome->status != 0 || !g_ascii_string_to_signed(line, 10, 0, G_MAXINT64, &printed, NULL) || printed != count)
        g_error("`%s` should count %ld, but exited with %d: %s%s", command, count, outcome->status, text, outcome->err);
}

void write_text(const char *path, const char *text)
{
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}
