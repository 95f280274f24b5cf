#include "angle-table.h"

char *bare_number(GString *line)
{
    g_string_replace(line, "\xe2\x88\x92", "-", 1);
    g_string_replace(line, "\xc2\xa0", " ", 4);
    g_string_replace(line, "\xc2\xb0", "", 1);
    char *text = line->str + strspn(line->str, " \t\"',;");
    for (gsize end = strlen(text); end > 0 && strchr(" \t\"',;", text[end - 1]); end--)
        text[end - 1] = 0;
    return text;
}

gboolean is_header(const char *text)
{
    const gboolean worded = strpbrk(text, G_CSET_a_2_z G_CSET_A_2_Z) != NULL;

    if (g_ascii_strcasecmp(text, "n/a") == 0 || g_ascii_strcasecmp(text, "na") == 0)
        return FALSE;
    return !strpbrk(text, G_CSET_DIGITS) || (worded && !strchr("+-." G_CSET_DIGITS, *text));
}

/* Splits at `separator`, but not between quotes. A space stands for any run of blanks. */
static GStrv split_cells(const char *line, char separator)
{
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    g_autoptr(GString) cell = g_string_new(NULL);
    gboolean quoted = FALSE;

    for (const char *c = line + strspn(line, separator == ' ' ? " \t#" : " #");; c++) {
        if (*c == '"') {
            quoted = !quoted;
        } else if (*c && (quoted || !(*c == separator || (separator == ' ' && *c == '\t')))) {
            g_string_append_c(cell, *c);
        } else if (separator != ' ' || cell->len) {
            g_strv_builder_add(cells, g_strstrip(cell->str));
            g_string_truncate(cell, 0);
        }
        if (!*c)
            return g_strv_builder_end(cells);
    }
}

static char separator_of(const char *line)
{
    return strchr(line, '\t') ? '\t' : strchr(line, ';') ? ';' : strchr(line, ',') ? ',' : ' ';
}

static gboolean is_number(const char *cell)
{
    g_autoptr(GString) copy = g_string_new(cell);
    char *text = g_strdelimit(bare_number(copy), ",", '.'), *end;

    g_ascii_strtod(text, &end);
    return *text && !*end;
}

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static gboolean is_blank(const char *line)
{
    return line[strspn(line, " \t,;\"")] == '\0' || line[strspn(line, " \t")] == '#';
}

/* The columns of a header that may be the angles. Returns their number. */
static int find_angle_column(char **cells, int *column)
{
    int found = 0;

    for (int i = 0; cells[i]; i++) {
        if (is_number(cells[i]))
            return 0;
        if (matches("angle|theta|omega|rot|(^|[^a-z])phi([^a-z]|$)", cells[i]) &&
            !matches("speed|veloc|step|proto|error", cells[i]) && found++ == 0)
            *column = i;
    }
    return found;
}

static gboolean is_reference_row(char **cells)
{
    for (; *cells; cells++)
        if (matches("^(flat|dark|white|bright|ob|dc|di|ref|reference|open.?beam|dark.?(current|field|image)|flat.?"
                    "field)s?$",
                    *cells))
            return TRUE;
    return FALSE;
}

static gboolean take_column(char **lines, guint header, char **names, int column, GError **error)
{
    const char separator = separator_of(lines[header]);

    for (guint i = 0; lines[i]; i++) {
        g_auto(GStrv) cells = split_cells(lines[i], separator);
        const gboolean skipped =
            i < header || (i > header && (is_blank(lines[i]) || is_reference_row(cells) ||
                                          g_strv_equal((const char **)cells, (const char **)names)));
        if (!skipped && (g_strv_length(cells) != g_strv_length(names) || !*cells[column])) {
            g_set_error(error, BF_ERROR, BF_ERROR_INPUT, "line %u: it has %s; the header names %u columns", i + 1,
                        g_strv_length(cells) != g_strv_length(names) ? "another number of values" : "no angle",
                        g_strv_length(names));
            return FALSE;
        }
        g_free(lines[i]);
        lines[i] = i == header ? g_strconcat("# ", names[column], NULL) : g_strdup(skipped ? "" : cells[column]);
    }
    return TRUE;
}

static char **next_filled(char **line)
{
    for (line++; *line && is_blank(*line);)
        line++;
    return line;
}

static gboolean names_angles(const char *line, char separator)
{
    g_auto(GStrv) cells = split_cells(line, separator);
    return find_angle_column(cells, &(int){0}) > 0;
}

/* A line of units under the header joins the name of the angles' column, and leaves a blank line. */
static void take_units(char **line, char separator, char **names, int column)
{
    g_auto(GStrv) units = split_cells(*line ? *line : "", separator);

    if (!*line || strpbrk(*line, G_CSET_DIGITS) || g_strv_length(units) != g_strv_length(names))
        return;
    g_autofree char *name = names[column];
    names[column] = g_strjoin(" ", name, units[column], NULL);
    **line = '\0';
}

gboolean narrow_table(char **lines, GError **error)
{
    for (guint i = 0; lines[i] && !is_number(lines[i]); i++) {
        const char separator = separator_of(lines[i]);
        int column = 0;
        g_auto(GStrv) names = split_cells(lines[i], separator);
        const int found = g_strv_length(names) > 1 ? find_angle_column(names, &column) : 0;
        char **next = next_filled(lines + i);
        if (found && *next && *next_filled(next) && !is_number(*next_filled(next)) && !names_angles(*next, separator))
            take_units(next, separator, names, column);
        next = next_filled(lines + i);
        g_auto(GStrv) below = split_cells(*next ? *next : "", separator);
        if (found == 0 || g_strv_length(below) != g_strv_length(names) || !is_number(below[column]))
            continue;
        if (found > 1)
            g_set_error(error, BF_ERROR, BF_ERROR_INPUT,
                        "line %u: %d columns may be the angles, '%s' among them; keep only the right one", i + 1, found,
                        names[column]);
        return found == 1 && take_column(lines, i, names, column, error);
    }
    return TRUE;
}

void spread_row(char ***lines)
{
    char **row = NULL;

    for (char **line = *lines; *line; line++) {
        if (!is_blank(*line) && row)
            return;
        row = !is_blank(*line) && !is_header(*line + strspn(*line, " [(")) ? line : row;
    }
    g_autofree char *bare_row = row ? g_strdelimit(g_strdup(*row), "[]()", ' ') : g_strdup("");
    /* "0,5 1,5 2,5" has decimal commas. */
    const gboolean spaced = matches("\\d +[-+]?\\d", bare_row) && !strpbrk(bare_row, "\t;");
    g_auto(GStrv) cells = split_cells(bare_row, spaced ? ' ' : separator_of(bare_row));
    if (!row || g_strv_length(cells) < 3)
        return;
    g_autoptr(GStrvBuilder) spread = g_strv_builder_new();
    for (char **line = *lines; line < row; line++)
        g_strv_builder_add(spread, *line);
    g_strv_builder_addv(spread, (const char **)cells);
    g_strfreev(*lines);
    *lines = g_strv_builder_end(spread);
}
