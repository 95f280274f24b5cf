/* Keeps apart runs whose series overlap. All runs with one pattern have one lock file, in which a byte stands
 * for a file's number. The shares of a run hold the same bytes, so the locks are shared ones. */
#include "io/record/locks.h"
#include "series.h"

/* Numbers that are not consecutive take a lock each, and the kernel walks its list for every one. */
enum { MOST_LOCKS = 4096 };

/* Hidden, in the last folder that all files of the series have in common. */
static char *lock_path(const Pattern *pattern)
{
    g_autofree char *name = g_strdup_printf("%s%%%di%s", pattern->before, pattern->width, pattern->after);
    g_autofree char *fixed = g_strdup(pattern->before);

    split_dataset(fixed);
    const int folder = strrchr(fixed, '/') ? (int)(strrchr(fixed, '/') - fixed) + 1 : 0;
    g_strdelimit(name + folder, "/", '.');
    return g_strdup_printf("%.*s.%.200s.lock", folder, name, name + folder);
}

static Span numbers_of(BfTask *task, gint64 place, gint64 count)
{
    const gint64 first = ((Series *)bf_shared(task))->first_number + place * bf_int(task, "counter-step");
    return (Span){first, first + count};
}

static void take(BfTask *task, Span numbers)
{
    Series *series = bf_shared(task);

    if (!series->claim_path)
        series->claim_path = lock_path(&series->pattern);
    output_ok(task, series->claim_path,
              series->claim < 0 ? lock_file(task, series->claim_path, numbers, TRUE, &series->claim)
                                : lock_bytes(task, series->claim_path, series->claim, numbers, TRUE));
}

static void require_alone(BfTask *task, Span numbers)
{
    const Series *series = bf_shared(task);

    if (bf_failed(task) || !is_locked(series->claim, numbers))
        return;
    while (numbers.first + 1 < numbers.end && !is_locked(series->claim, (Span){numbers.first, numbers.first + 1}))
        numbers.first++;
    g_autofree char *name = pattern_format(&series->pattern, numbers.first);
    bf_fail(task, BF_ERROR_OUTPUT, "cannot write %s: another run or node is writing it", name);
}

static void for_known_numbers(BfTask *task, void (*func)(BfTask *task, Span numbers))
{
    const gint64 files = MAX(series_length(task), 1);

    if (!((Series *)bf_shared(task))->pattern.after)
        return;
    if (bf_int(task, "counter-step") == 1)
        func(task, numbers_of(task, 0, files));
    else
        for (gint64 place = 0; place < MIN(files, MOST_LOCKS) && !bf_failed(task); place++)
            func(task, numbers_of(task, place, 1));
}

void claim_take(BfTask *task)
{
    for_known_numbers(task, take);
}

void claim_require_alone(BfTask *task)
{
    for_known_numbers(task, require_alone);
}

void claim_one_more(BfTask *task, gint64 place)
{
    if (!((Series *)bf_shared(task))->pattern.after || (bf_int(task, "counter-step") > 1 && place >= MOST_LOCKS))
        return;
    take(task, numbers_of(task, place, 1));
    require_alone(task, numbers_of(task, place, 1));
}

void claim_release(Series *series)
{
    unlock_file(series->claim_path, &series->claim);
    g_clear_pointer(&series->claim_path, g_free);
}
