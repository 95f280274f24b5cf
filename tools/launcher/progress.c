#include "progress.h"

#include <stdio.h>
#include <unistd.h>

static _Atomic gboolean shown;

void progress_show(const BfProgress *progress)
{
    if (!isatty(STDERR_FILENO) || progress->seconds <= 0)
        return;

    g_autoptr(GString) line = g_string_new(NULL);
    if (progress->fraction >= 0)
        g_string_append_printf(line, "%3.0f %%  ", 100 * progress->fraction);
    g_string_append_printf(line, "%ld", progress->frames);
    if (progress->total >= 0)
        g_string_append_printf(line, " of %ld", progress->total);
    g_string_append_printf(line, " frames, %.1f a second", (double)progress->frames / progress->seconds);
    if (progress->fraction > 0.01) {
        const int left = (int)(progress->seconds * (1 - progress->fraction) / progress->fraction + 0.5);
        g_string_append_printf(line, ", %d:%02d left", left / 60, left % 60);
    }
    if (progress->iteration)
        g_string_append_printf(line, ", iteration %ld", progress->iteration);
    fprintf(stderr, "\r%s\033[K", line->str);
    shown = TRUE;
}

void progress_clear(void)
{
    if (shown)
        fputs("\r\033[K", stderr);
    shown = FALSE;
}
