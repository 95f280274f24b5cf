#include "names.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>

int compare_naturally(const char *a, const char *b)
{
    gsize same = 0;

    /* Names of a series differ only near their ends. */
    for (gsize i = 0; a[i] && a[i] == b[i]; i++)
        same = g_ascii_isdigit(a[i]) ? same : i + 1;
    const char *x = a + same, *y = b + same;
    while (*x && *y) {
        if (!g_ascii_isdigit(*x) || !g_ascii_isdigit(*y)) {
            if (*x != *y)
                break;
            x++;
            y++;
            continue;
        }
        x += strspn(x, "0");
        y += strspn(y, "0");
        const gsize x_digits = strspn(x, G_CSET_DIGITS), y_digits = strspn(y, G_CSET_DIGITS);
        const int order = x_digits != y_digits ? (x_digits > y_digits ? 1 : -1) : strncmp(x, y, x_digits);
        if (order)
            return order;
        x += x_digits;
        y += y_digits;
    }
    return *x != *y ? (guchar)*x - (guchar)*y : strcmp(a, b);
}

gboolean has_ending(const char *name, const char *const *endings)
{
    const char *dot = strrchr(name, '.');
    for (; dot && *endings; endings++)
        if (g_ascii_strcasecmp(dot, *endings) == 0)
            return TRUE;
    return FALSE;
}

static int by_natural_order(const void *a, const void *b)
{
    return compare_naturally(*(char *const *)a, *(char *const *)b);
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A name whose number is padded to more digits than a like name's has, as p03 beside p1; or NULL. */
static const char *padded_unlike_others(const GPtrArray *files)
{
    typedef struct {
        gsize shortest, padded;
        const char *padded_name;
    } Digits;
    g_autoptr(GHashTable) counters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (guint i = 0; i < files->len; i++) {
        const char *name = files->pdata[i], *number = name + strlen(name);
        /* Only the last number before the ending counts, and only among names that begin alike. */
        number = strrchr(name, '.') ? strrchr(name, '.') : number;
        while (number > name && !g_ascii_isdigit(number[-1]))
            number--;
        while (number > name && g_ascii_isdigit(number[-1]))
            number--;
        const gsize length = strspn(number, G_CSET_DIGITS);
        g_autofree char *stem = g_strndup(name, number - name);
        Digits *digits = g_hash_table_lookup(counters, stem);

        if (length == 0)
            continue;
        if (!digits)
            g_hash_table_insert(counters, g_steal_pointer(&stem),
                                digits = g_memdup2(&(Digits){length, 0, NULL}, sizeof(Digits)));
        digits->shortest = MIN(digits->shortest, length);
        if (*number == '0' && length > digits->padded)
            *digits = (Digits){digits->shortest, length, name};
        if (digits->padded > digits->shortest)
            return digits->padded_name;
    }
    return NULL;
}

gint64 number_distance(const char *a, const char *b)
{
    gsize same = 0;
    char *a_rest, *b_rest;

    while (a[same] && a[same] == b[same])
        same++;
    while (same > 0 && g_ascii_isdigit(a[same - 1]))
        same--;
    if (!g_ascii_isdigit(a[same]) || !g_ascii_isdigit(b[same]))
        return 0;
    const gint64 low = g_ascii_strtoll(a + same, &a_rest, 10), high = g_ascii_strtoll(b + same, &b_rest, 10);
    return g_ascii_strcasecmp(a_rest, b_rest) == 0 ? high - low : 0;
}

const char *sort_names(GPtrArray *files)
{
    const char *odd = padded_unlike_others(files);

    g_ptr_array_sort(files, odd ? by_bytes : by_natural_order);
    return odd;
}

static int list_folder(const char *path, GPtrArray *files)
{
    DIR *folder = opendir(path);
    const struct dirent *entry;

    while (folder && (errno = 0, entry = readdir(folder))) {
        g_autofree char *file = g_build_filename(path, entry->d_name, NULL);
        /* A dead link stays in the list, so that reading it is an error and no frame goes missing. */
        if (entry->d_name[0] != '.' && (entry->d_type == DT_REG || !g_file_test(file, G_FILE_TEST_IS_DIR)))
            g_ptr_array_add(files, g_steal_pointer(&file));
    }
    const int code = errno;
    if (folder)
        closedir(folder);
    return code;
}

static void list_matches(const char *pattern, GPtrArray *files)
{
    g_autofree char *folder = g_path_get_dirname(pattern), *name = g_path_get_basename(pattern);
    g_autoptr(GString) literal = g_string_new(NULL);
    glob_t matches = {0};

    /* A folder that exists is meant literally, brackets and all. */
    for (const char *c = folder; *c; c++)
        g_string_append_printf(literal, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    g_string_append_printf(literal, "/%s", name);
    glob(strchr(pattern, '/') && g_file_test(folder, G_FILE_TEST_IS_DIR) ? literal->str : pattern,
         GLOB_TILDE | GLOB_MARK | GLOB_NOSORT, NULL, &matches);
    for (gsize i = 0; i < matches.gl_pathc; i++)
        if (!g_str_has_suffix(matches.gl_pathv[i], "/"))
            g_ptr_array_add(files, g_strdup(matches.gl_pathv[i]));
    globfree(&matches);
}

GPtrArray *list_names(const char *path, int *code)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);

    *code = 0;
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && strpbrk(path, "*?["))
        list_matches(path, files);
    else
        *code = list_folder(path, files);
    return files;
}
