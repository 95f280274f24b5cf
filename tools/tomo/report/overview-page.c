/* A table of reconstructions, with no scripts. */
#include "overview.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; max-width: 76em; margin: 1.5em auto; padding: 0 1em "
    "}\n"
    "table { border-collapse: collapse; width: 100% } th { text-align: left; position: sticky; top: 0; background: "
    "#fff }\n"
    "td, th { padding: .4em .7em; border-bottom: 1px solid #d0d7de } td { overflow-wrap: anywhere }\n"
    "td:first-child { width: 128px } td:nth-child(2) { min-width: 10em } td:nth-child(3), span { white-space: nowrap "
    "}\n"
    "img { display: block; width: 128px; height: 128px; object-fit: contain; background: #000 }\n"
    "small { color: #57606a } td p { margin: .2em 0 } a { color: #0969da }\n"
    "span { padding: .15em .6em; border-radius: 1em; background: #eaeef2 }\n"
    ".sound { background: #dafbe1 } .doubtful, .jump { background: #fff1a8 } .failed { background: #ffcecb }\n"
    ".running { background: #ddf4ff }\n"
    "</style>\n";

static const char *const STATUSES[] = {"sound", "doubtful", "failed", "running", "waiting"};

/* Takes over the text. */
static void add(GString *page, char *markup)
{
    g_string_append(page, markup);
    g_free(markup);
}

static const char *text_of(JsonObject *row, const char *name)
{
    return member_text(row, name) ? member_text(row, name) : "";
}

static const char *status_of(JsonObject *row)
{
    return text_of(row, member_text(row, "verdict") ? "verdict" : "state");
}

/* The names of our own files need no escaping, unlike the folder's. */
static char *link_to(JsonObject *row, const char *file)
{
    const char *path = text_of(row, file), *name = text_of(row, "name");
    return g_strconcat("./", text_of(row, "url"), g_str_has_prefix(path, name) ? path + strlen(name) : "", NULL);
}

static void add_axis(GString *page, JsonObject *row)
{
    const double axis = member_number(row, "axis"), uncertainty = member_number(row, "axis_uncertainty");
    const double jump = member_number(row, "axis_jump");
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (!isnan(axis))
        g_string_append(page, g_ascii_formatd(text, sizeof text, "%.2f", axis));
    if (!isnan(uncertainty))
        g_string_append_printf(page, " <small>&plusmn; %s</small>",
                               g_ascii_formatd(text, sizeof text, "%.2f", uncertainty));
    if (!isnan(jump))
        g_string_append_printf(page, "<br><span class=\"jump\">jumps by %s</span>",
                               g_ascii_formatd(text, sizeof text, "%+.1f", jump));
}

static void add_row(GString *page, JsonObject *row)
{
    g_autofree char *report = link_to(row, "report"), *thumbnail = link_to(row, "thumbnail");
    const char *name = text_of(row, "name"), *date = text_of(row, "date");

    if (member_text(row, "report"))
        add(page,
            g_markup_printf_escaped("<tr><td><a href=\"%s\"><img src=\"%s\" alt=\"Middle slice\" loading=\"lazy\">"
                                    "</a></td><td><a href=\"%s\" title=\"%s\">%s</a>",
                                    report, thumbnail, report, text_of(row, "scan"), name));
    else
        add(page, g_markup_printf_escaped("<tr><td></td><td title=\"%s\">%s", text_of(row, "scan"), name));
    if (member_text(row, "views"))
        add(page, g_markup_printf_escaped("<br><small>views %s</small>", text_of(row, "views")));
    else if (strlen(date) > strlen("2000-01-01T00:00"))
        add(page, g_markup_printf_escaped("<br><small>%.10s %.5s</small>", date, date + strlen("2000-01-01T")));
    g_string_append(page, "</td><td>");
    add_axis(page, row);
    add(page,
        g_markup_printf_escaped("</td><td><span class=\"%s\">%s</span></td><td>", status_of(row), status_of(row)));
    if (member_text(row, "message"))
        add(page, g_markup_printf_escaped("<p>%s</p>", text_of(row, "message")));
    for (guint i = 0; member_text_at(row, "warnings", i); i++)
        add(page, g_markup_printf_escaped("<p>%s</p>", member_text_at(row, "warnings", i)));
    g_string_append(page, "</td></tr>\n");
}

static void add_tally(GString *page, const GPtrArray *rows)
{
    guint jumps = 0;

    g_string_append(page, "<p>");
    for (gsize status = 0; status < G_N_ELEMENTS(STATUSES); status++) {
        guint count = 0;
        for (guint i = 0; i < rows->len; i++)
            count += g_str_equal(status_of(rows->pdata[i]), STATUSES[status]);
        if (count)
            g_string_append_printf(page, "<span class=\"%s\">%u %s</span> ", STATUSES[status], count, STATUSES[status]);
    }
    for (guint i = 0; i < rows->len; i++)
        jumps += !isnan(member_number(rows->pdata[i], "axis_jump"));
    if (jumps)
        g_string_append_printf(page, "<span class=\"jump\">%u with an axis that jumps</span>", jumps);
    g_string_append(page, "</p>\n");
}

GString *overview_page(const char *title, const char *what, const GPtrArray *rows, gboolean is_live)
{
    g_autofree char *valid = g_utf8_make_valid(title, -1);
    GString *page = g_string_new(HEAD);

    if (is_live)
        g_string_append(page, "<meta http-equiv=\"refresh\" content=\"10\">\n");
    add(page, g_markup_printf_escaped("<title>%s: Beamflow</title>\n<h1>%s</h1>\n", valid, valid));
    add_tally(page, rows);
    g_string_append_printf(page, "<table>\n<tr><th></th><th>%s</th><th>Axis</th><th>Verdict</th><th>Notes</th></tr>\n",
                           what);
    for (guint i = 0; i < rows->len; i++)
        add_row(page, rows->pdata[i]);
    return g_string_append(page, "</table>\n");
}
