#include "angles.h"

#include "angle-table.h"

#include <math.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 64 << 20 };

typedef struct {
    GArray *angles;
    gboolean radians, degrees; /* what the header says */
    int comma_line;            /* the first whose comma was taken as the decimal sign */
    gboolean columns;          /* the header has a comma */
} Parser;

gboolean angles_look_like_radians(const GArray *angles)
{
    double least = INFINITY, most = -INFINITY;

    for (guint i = 0; i < angles->len; i++) {
        least = fmin(least, g_array_index(angles, double, i));
        most = fmax(most, g_array_index(angles, double, i));
    }
    return angles->len >= 8 && most - least > 1 && most - least < 2.05 * G_PI;
}

void angles_to_degrees(GArray *radians)
{
    for (guint i = 0; i < radians->len; i++)
        g_array_index(radians, double, i) *= 180 / G_PI;
}

static void note_header(Parser *parser, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) words = g_strsplit(g_strcanon(lower, G_CSET_a_2_z, ' '), " ", -1);

    for (char **word = words; *word; word++) {
        parser->radians |= g_strv_contains((const char *[]){"rad", "radian", "radians", NULL}, *word);
        parser->degrees |= g_strv_contains((const char *[]){"deg", "degree", "degrees", NULL}, *word);
    }
}

static gboolean parse_line(Parser *parser, const char *line, int number, GError **error)
{
    g_autoptr(GString) copy = g_string_new_len(line, (gssize)strcspn(line, "#"));
    char *text = bare_number(copy), *comma = strchr(text, ','), *end;
    const gboolean first = parser->angles->len == 0;

    if (first)
        note_header(parser, line);
    if (!*text)
        return TRUE;
    if (comma)
        *comma = '.';
    const double angle = g_ascii_strtod(text, &end);
    if (first && *end && is_header(text)) {
        parser->columns = comma != NULL;
        return TRUE;
    }
    if (*end || !isfinite(angle) || strpbrk(text, "xX")) {
        g_autofree char *shown = g_utf8_make_valid(line, (gssize)MIN(strlen(line), 40));
        g_set_error(
            error, BF_ERROR, BF_ERROR_INPUT,
            "line %d: '%s' is not one angle; give a single number a line, or name the angles' column in a header",
            number, shown);
        return FALSE;
    }
    if (comma && !parser->comma_line)
        parser->comma_line = number;
    g_array_append_val(parser->angles, angle);
    return TRUE;
}

/* "1,2" "2,4" "3,6" may be 1.2, 2.4 and 3.6, or a counter beside 2, 4 and 6. */
static gboolean may_be_counted(const GArray *angles)
{
    const double *angle = &g_array_index(angles, double, 0);
    gboolean uneven = FALSE;

    for (guint i = 1; i < angles->len; i++) {
        if (floor(angle[i]) != floor(angle[0]) + i)
            return FALSE;
        uneven |= fabs(angle[i] - angle[i - 1] - 1) > 0.05;
    }
    return uneven;
}

static const char *doubt_of(const Parser *parser)
{
    if (parser->angles->len == 0)
        return "it holds no angle; give a single number a line, or name the angles' column in a header";
    if (!parser->radians && !parser->degrees && angles_look_like_radians(parser->angles))
        return "the angles span less than 7 and look like radians; begin the file with a line 'radians' or 'degrees'";
    return NULL;
}

static GStrv split_lines(char *text)
{
    char *to = text;

    for (const char *from = text; *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = *from;
    *to = '\0';
    return g_strsplit_set(text, "\r\n", -1);
}

GArray *angles_parse(const char *bytes, gsize size, GError **error)
{
    g_autoptr(GArray) angles = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree char *text = g_strndup(size ? bytes : "", size);
    Parser parser = {.angles = angles};
    char *line = g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text;

    if (strlen(text) < size) {
        g_set_error(error, BF_ERROR, BF_ERROR_INPUT, "it is UTF-16 or no text at all; save it as UTF-8");
        return NULL;
    }
    g_auto(GStrv) lines = split_lines(line);
    if (!narrow_table(lines, error))
        return NULL;
    spread_row(&lines);
    for (int i = 0; lines[i]; i++)
        if (!parse_line(&parser, lines[i], i + 1, error))
            return NULL;
    if (parser.comma_line && (parser.columns || may_be_counted(angles))) {
        g_set_error(error, BF_ERROR, BF_ERROR_INPUT,
                    "line %d: the comma may be a decimal sign or part two columns; give one column with decimal points",
                    parser.comma_line);
        return NULL;
    }
    if (doubt_of(&parser)) {
        g_set_error_literal(error, BF_ERROR, BF_ERROR_INPUT, doubt_of(&parser));
        return NULL;
    }
    if (parser.radians && !parser.degrees)
        angles_to_degrees(angles);
    return g_steal_pointer(&angles);
}

GArray *angles_load(const char *path, GError **error)
{
    g_autoptr(GError) reading = NULL;
    g_autofree char *text = NULL;
    struct stat status;
    gsize size;

    if (stat(path, &status) == 0 && status.st_size > LARGEST_FILE) {
        g_set_error(error, BF_ERROR, BF_ERROR_INPUT, "%s exceeds the limit of %d MiB for a file of angles", path,
                    LARGEST_FILE >> 20);
        return NULL;
    }
    if (!g_file_get_contents(path, &text, &size, &reading)) {
        g_set_error_literal(error, BF_ERROR, BF_ERROR_INPUT, reading->message);
        return NULL;
    }
    GArray *angles = angles_parse(text, size, error);
    if (!angles)
        g_prefix_error(error, "%s: ", path);
    return angles;
}
