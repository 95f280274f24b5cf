#include "pattern.h"

/* Copies up to the next field. "%%" is a percent sign. */
static char *take_text(const char **text)
{
    GString *plain = g_string_new(NULL);
    for (; **text && (**text != '%' || (*text)[1] == '%'); *text += **text == '%' ? 2 : 1)
        g_string_append_c(plain, **text);
    return g_string_free(plain, FALSE);
}

void pattern_parse(BfTask *task, Pattern *pattern, const char *text)
{
    const char *rest = text;

    *pattern = (Pattern){.before = bf_keep(task, take_text(&rest), g_free)};
    if (!*rest)
        return;
    /* A precision pads with zeros too. */
    pattern->zeros = rest[1] == '0' || rest[1] == '.';
    rest += 1 + pattern->zeros;
    for (; g_ascii_isdigit(*rest) && pattern->width < 100; rest++)
        pattern->width = 10 * pattern->width + (*rest - '0');
    rest += strspn(rest, "l");
    if (*rest && strchr("diu", *rest)) {
        rest++;
        pattern->after = bf_keep(task, take_text(&rest), g_free);
    }
    if (!pattern->after || *rest)
        bf_fail(task, BF_ERROR_PIPELINE,
                "%s: a file name may hold one integer field, such as %%05i; write %%%% for a percent sign", text);
}

char *pattern_format(const Pattern *pattern, gint64 number)
{
    if (!pattern->after)
        return g_strdup(pattern->before);
    return g_strdup_printf(pattern->zeros ? "%s%0*ld%s" : "%s%*ld%s", pattern->before, pattern->width, number,
                           pattern->after);
}
