/* Apart from text.c, as libbeamflow-tomo has it too. */
#include "text.h"

enum { LONGEST_NAME = 64 };

static int edit_distance(const char *a, const char *b)
{
    const int length = (int)strnlen(b, LONGEST_NAME);
    int row[LONGEST_NAME + 1];

    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; a[i] && i < LONGEST_NAME; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int replace = diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

char *bf_suggest(const char *typed, const GPtrArray *names)
{
    const char *best = NULL;
    int least = MAX(2, (int)strnlen(typed, LONGEST_NAME) / 2) + 1;

    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        int distance = edit_distance(typed, name);
        if (strlen(typed) > 2 && strstr(name, typed))
            distance = MIN(distance, 2);
        if (distance < least && !strchr(name, '\n')) {
            least = distance;
            best = name;
        }
    }
    return best ? g_strdup_printf("; did you mean '%s'?", best) : g_strdup("");
}
