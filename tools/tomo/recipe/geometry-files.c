#include "geometry-files.h"

#include "scan/angle-table.h"
#include "session.h"

#include <json-glib/json-glib.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 16 << 20, LONGEST_LINE = 2000, LONGEST_PREAMBLE = 1000, SHOWN = 40 };

static const char LINE_ENDS[] = "\r\n|\r|\n";

/* The caller's, without a byte order mark. */
static char *load_text(const char *path, GError **error)
{
    g_autoptr(GError) reading = NULL;
    g_autofree char *text = NULL;
    struct stat status;
    gsize size;

    if (stat(path, &status) == 0 && status.st_size > LARGEST_FILE)
        tomo_fail(error, BF_ERROR_INPUT, "%s exceeds the limit of %d MiB", path, LARGEST_FILE >> 20);
    else if (!g_file_get_contents(path, &text, &size, &reading))
        tomo_fail(error, BF_ERROR_INPUT, "%s", reading->message);
    else if (strlen(text) < size)
        tomo_fail(error, BF_ERROR_INPUT, "%s is UTF-16 or no text at all; save it as UTF-8", path);
    else
        return g_strdup(g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text);
    return NULL;
}

static GStrv split_at(const char *pattern, const char *text)
{
    return g_regex_split_simple(pattern, text, G_REGEX_RAW, 0);
}

static gboolean has(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* NAN unless the cell is one finite number. */
static double number_in(const char *cell)
{
    g_autoptr(GString) copy = g_string_new(cell);
    char *text = g_strdelimit(bare_number(copy), ",", '.'), *end;
    const double number = g_ascii_strtod(text, &end);

    return *text && !*end && isfinite(number) && !strpbrk(text, "xX") ? number : NAN;
}

static gboolean refuse_line(const char *path, int index, const char *line, const char *why, GError **error)
{
    g_autofree char *shown = g_utf8_make_valid(line, (gssize)MIN(strlen(line), SHOWN));
    return tomo_fail(error, BF_ERROR_INPUT, "%s: line %d: '%s' %s", path, index + 1, shown, why);
}

/* ---- Shifts ---- */

/* Where a comma does not part the cells, it is a decimal sign. Empty cells at the end are dropped. */
static GStrv cells_of(const char *line)
{
    static const char blanks[] = "[ \t]+(?![ \t]*[(\\[])", commas[] = ",(?=(?:[^\"]*\"[^\"]*\")*[^\"]*$)";
    g_autofree char *text = g_strdup(line);

    for (gsize end = strlen(g_strstrip(text)); end > 0 && strchr(" \t,;", text[end - 1]); end--)
        text[end - 1] = '\0';
    if (strchr(text, ';'))
        return split_at(";", text);
    if (!strchr(text, ','))
        return split_at(strchr(text, '\t') ? "\\s*\t\\s*" : blanks, text);
    return split_at(has("^[^\\s,]*\\d(?:,\\d\\S*+)?(?:\\s+[^\\s,]*\\d(?:,\\d\\S*+)?)+$", text) ? blanks : commas, text);
}

typedef struct {
    int places[2]; /* of the two shifts among a line's cells */
    guint cells;   /* 0 until a header or the first shifts have told */
    gboolean is_named;
    double counter; /* the last line's, if unnamed lines begin with one */
} Layout;

/* A line of words that names each shift once tells where they stand. */
static void read_header(const char *line, Layout *layout)
{
    static const char *const names[] = {
        "(^|[^a-z])(d|s|shift|delta|offset)?[xu](shifts?|offsets?)?([^a-z]|$)|across|hor|col",
        "(^|[^a-z])(d|s|shift|delta|offset)?[yvz](shifts?|offsets?)?([^a-z]|$)|down|ver|row"};
    g_auto(GStrv) cells = cells_of(line + strspn(line, "# \t"));
    Layout own = {.cells = g_strv_length(cells), .is_named = TRUE};
    int found[2] = {0};

    for (int i = 0; cells[i]; i++) {
        for (int side = 0; side < 2; side++) {
            if (has(names[side], cells[i])) {
                own.places[side] = i;
                found[side]++;
            }
        }
    }
    if (found[0] == 1 && found[1] == 1 && own.places[0] != own.places[1])
        *layout = own;
}

/* Returns why the cells are no shifts, or NULL. */
static const char *read_shifts(char **cells, Layout *layout, GArray *across, GArray *down)
{
    const guint count = g_strv_length(cells);

    /* A sentence in a comment may have looked like a header. */
    if (across->len == 0 && count != layout->cells) {
        if (count < 2 || count > 3)
            return "is not two shifts, across and down; with more columns, name those two in a header";
        *layout = (Layout){{(int)count - 2, (int)count - 1}, count, FALSE, number_in(cells[0]) - 1};
    }
    if (count != layout->cells)
        return "has another number of values than the lines before";
    if (count == 3 && !layout->is_named && number_in(cells[0]) != ++layout->counter)
        return "has three values, and the first does not count the views; name the columns across and down in a header";
    const double shifts[] = {number_in(cells[layout->places[0]]), number_in(cells[layout->places[1]])};
    if (isnan(shifts[0] + shifts[1]))
        return "has a shift that is no finite number";
    numbers_add(across, shifts[0]);
    numbers_add(down, shifts[1]);
    return NULL;
}

/* A first shift that is mistyped or missing must not pass for a title. */
static gboolean is_preamble(const char *bare, char **cells, const Layout *layout)
{
    for (; *cells; cells++)
        if (has("^\\W*(\\d[\\d.,e+-]*|nan|inf)\\W*$", *cells))
            return !layout->is_named && has("^\\W*(?!nan\\b|inf\\b)[a-z]{2}", bare);
    return TRUE;
}

/* The views' numbers and their angles rise all along, and by more than a sample drifts. */
static gboolean labels_views(const GArray *column)
{
    enum { FEWEST = 4, DEGREES = 100 };

    for (guint i = 1; i < column->len; i++)
        if (NUMBER_AT(column, i) <= NUMBER_AT(column, i - 1))
            return FALSE;
    return column->len >= FEWEST &&
           NUMBER_AT(column, column->len - 1) - NUMBER_AT(column, 0) >= MIN(column->len - 1, DEGREES);
}

gboolean shifts_load(const char *path, gint64 views, GArray *across, GArray *down, GError **error)
{
    g_autofree char *text = load_text(path, error);
    g_auto(GStrv) lines = text ? split_at(LINE_ENDS, text) : NULL;
    Layout layout = {0};

    for (int i = 0; lines && lines[i]; i++) {
        g_autofree char *bare = g_strndup(lines[i], strcspn(lines[i], "#"));
        const gboolean is_blank = !bare[strspn(bare, " \t,;\"")];
        if (is_blank && (across->len || !*lines[i]))
            continue;
        if (strlen(lines[i]) > LONGEST_LINE)
            return refuse_line(path, i, lines[i], "is too long; give a line for each view", error);
        g_auto(GStrv) cells = cells_of(bare);
        if (across->len == 0 && i < LONGEST_PREAMBLE && is_preamble(bare, cells, &layout)) {
            read_header(lines[i], &layout);
            continue;
        }
        const char *why = read_shifts(cells, &layout, across, down);
        if (why)
            return refuse_line(path, i, lines[i], why, error);
        if (across->len > views)
            break;
    }
    if (lines && across->len == 0)
        return tomo_fail(error, BF_ERROR_INPUT, "%s holds no shifts; give two numbers a line, across and down", path);
    if (layout.cells == 2 && !layout.is_named && labels_views(across))
        return tomo_fail(error, BF_ERROR_INPUT,
                         "%s: the first column looks like the views' numbers or angles, so a shift is missing; give "
                         "both, or name the two columns across and down in a header",
                         path);
    return lines &&
           (across->len == views ||
            tomo_fail(error, BF_ERROR_INPUT,
                      "%s has %s%u shifts, but the scan has %ld views; give a line for each, also for those left out",
                      path, across->len > views ? "at least " : "", across->len, views));
}

char *shifts_text(const GArray *across, const GArray *down)
{
    GString *text = g_string_new("# view across down\n");
    char x[G_ASCII_DTOSTR_BUF_SIZE], y[G_ASCII_DTOSTR_BUF_SIZE];

    for (guint i = 0; i < across->len; i++)
        g_string_append_printf(text, "%u %s %s\n", i, g_ascii_formatd(x, sizeof x, "%.3f", NUMBER_AT(across, i)),
                               g_ascii_formatd(y, sizeof y, "%.3f", NUMBER_AT(down, i)));
    return g_string_free(text, FALSE);
}

/* ---- Distortion ---- */

static double json_number(JsonNode *node)
{
    const GType type = node ? json_node_get_value_type(node) : G_TYPE_NONE;
    return type == G_TYPE_DOUBLE || type == G_TYPE_INT64 ? json_node_get_double(node) : NAN;
}

static gboolean read_json(const char *path, const char *text, GArray *numbers, GError **error)
{
    g_autoptr(GError) parsing = NULL;
    g_autoptr(JsonNode) root = json_from_string(text, &parsing);

    if (!root || !JSON_NODE_HOLDS_OBJECT(root))
        return tomo_fail(error, BF_ERROR_INPUT, "%s is not valid JSON: %s", path, parsing ? parsing->message : "");
    JsonObject *object = json_node_get_object(root);
    JsonNode *list = json_object_get_member(object, "list_fact");
    numbers_add(numbers, json_number(json_object_get_member(object, "xcenter")));
    numbers_add(numbers, json_number(json_object_get_member(object, "ycenter")));
    for (guint i = 0; list && JSON_NODE_HOLDS_ARRAY(list) && i < json_array_get_length(json_node_get_array(list)); i++)
        numbers_add(numbers, json_number(json_array_get_element(json_node_get_array(list), i)));
    for (guint i = 0; i < numbers->len; i++)
        if (!isfinite(NUMBER_AT(numbers, i)))
            return tomo_fail(error, BF_ERROR_INPUT, "%s: xcenter, ycenter and all of list_fact must be numbers", path);
    return TRUE;
}

/* Discorpy takes each line's last word, in order. A name that says otherwise must not pass. */
static gboolean read_lines(const char *path, const char *text, GArray *numbers, GError **error)
{
    g_auto(GStrv) lines = split_at(LINE_ENDS, text);

    for (int i = 0; lines[i]; i++) {
        g_autofree char *bare = g_strstrip(g_strndup(lines[i], strcspn(lines[i], "#")));
        g_auto(GStrv) words = split_at("[\\s=:]+", bare);
        const guint count = g_strv_length(words), place = numbers->len;
        g_autofree char *name =
            place < 2 ? g_strdup(place ? "ycenter" : "xcenter") : g_strdup_printf("factor%u", place - 2);
        g_autofree char *why = g_strdup_printf("stands where Discorpy writes '%s = NUMBER'", name);
        if (count == 0)
            continue;
        if (count > 2 || isnan(number_in(words[count - 1])) || (count == 2 && g_ascii_strcasecmp(words[0], name) != 0))
            return refuse_line(path, i, lines[i], why, error);
        numbers_add(numbers, number_in(words[count - 1]));
    }
    return TRUE;
}

gboolean lens_load(const char *path, double centre[2], GArray *factors, GError **error)
{
    g_autofree char *text = load_text(path, error);
    g_autoptr(GArray) numbers = numbers_new();

    if (!text || !(text[strspn(text, " \t\r\n")] == '{' ? read_json : read_lines)(path, text, numbers, error))
        return FALSE;
    if (numbers->len < 3)
        return tomo_fail(error, BF_ERROR_INPUT, "%s lacks xcenter, ycenter or the factors that Discorpy writes", path);
    memcpy(centre, numbers->data, 2 * sizeof(double));
    g_array_append_vals(factors, &NUMBER_AT(numbers, 2), numbers->len - 2);
    return TRUE;
}
