/* A file is finished when it has not changed for a while, nobody here has it open for writing, and
 * it holds all that its headers announce. */
#include "follow.h"
#include "common/open-files.h"
#include "io/files.h"

enum { PAUSE_US = 20000 };

typedef struct {
    char *path;
    struct stat seen;
    gint64 since; /* when it was first seen like that */
    char *fault;  /* why it was last found unfinished */
} Arrival;

struct Follower {
    GHashTable *known; /* all paths so far; owns them */
    GQueue waiting;    /* Arrival, in the order of reading */
    const char *last;  /* that left the queue */
    gint64 passed;     /* files that left it */
    gint64 next_look, last_change;
    gboolean ended;
};

static void free_arrival(void *arrival)
{
    g_free(((Arrival *)arrival)->fault);
    g_free(arrival);
}

static void free_follower(void *data)
{
    Follower *follower = data;
    g_queue_clear_full(&follower->waiting, free_arrival);
    g_hash_table_unref(follower->known);
    g_free(follower);
}

Follower *follower_new(BfTask *task)
{
    Follower *follower = g_new0(Follower, 1);
    follower->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    follower->last_change = g_get_monotonic_time();
    return bf_keep(task, follower, free_follower);
}

/* Returns FALSE if the file is gone. */
static gboolean observe(Follower *follower, Arrival *arrival)
{
    struct stat now = {0};
    const gboolean there = stat(arrival->path, &now) == 0 || lstat(arrival->path, &now) == 0;

    if (!arrival->since || !same_version(&now, &arrival->seen)) {
        arrival->seen = now;
        arrival->since = follower->last_change = g_get_monotonic_time();
    }
    return there;
}

static int by_name(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return compare_naturally(((const Arrival *)a)->path, ((const Arrival *)b)->path);
}

static void look(BfTask *task, Follower *follower)
{
    const char *path = bf_string(task, "path");
    const gint64 began = g_get_monotonic_time();
    /* The camera may not have made the folder yet. */
    const gboolean listable = g_file_test(path, G_FILE_TEST_EXISTS) || strpbrk(path, "*?[");
    g_autoptr(GPtrArray) names = listable ? list_files(task, path) : g_ptr_array_new();

    for (guint i = 0; i < names->len; i++) {
        if (g_hash_table_contains(follower->known, names->pdata[i]) || !reader_for(task, names->pdata[i]))
            continue;
        Arrival *arrival = g_new0(Arrival, 1);
        arrival->path = g_steal_pointer(&names->pdata[i]);
        g_hash_table_add(follower->known, arrival->path);
        g_queue_push_tail(&follower->waiting, arrival);
        if (follower->last && compare_naturally(arrival->path, follower->last) < 0)
            bf_fail(task, BF_ERROR_INPUT, "%s came after %s had been read; raise follow-settle", arrival->path,
                    follower->last);
    }
    g_queue_sort(&follower->waiting, by_name, NULL);
    /* All wait at the same time, so that the delay does not add up. */
    for (GList *link = follower->waiting.head; link; link = link->next)
        observe(follower, link->data);
    const gint64 now = g_get_monotonic_time();
    follower->next_look = now + MAX(PAUSE_US, 4 * (now - began));
}

/* The file with its pages, or NULL if it is not finished. */
static InputFile *index_finished(BfTask *task, Arrival *arrival)
{
    InputFile *file = input_file_new(arrival->path, reader_for(task, arrival->path));

    if (is_open_for_writing(arrival->path))
        refuse_file(file, "it is still open for writing");
    else
        input_file_index(task, file);
    if (!file->fault && same_version(&file->seen, &arrival->seen))
        return file;
    g_free(arrival->fault);
    arrival->fault = g_steal_pointer(&file->fault);
    input_file_free(file);
    return NULL;
}

/* Returns whether the first of the waiting files has left the queue. */
static gboolean advance(BfTask *task, Follower *follower, Sequence *sequence)
{
    Arrival *arrival = g_queue_peek_head(&follower->waiting);
    const gint64 index = follower->passed - bf_int(task, "start");

    if (!arrival)
        return FALSE;
    if (!observe(follower, arrival)) {
        bf_warn(task, "%s vanished before it was finished", arrival->path);
        g_hash_table_remove(follower->known, arrival->path);
        free_arrival(g_queue_pop_head(&follower->waiting));
        return TRUE;
    }
    if ((double)(g_get_monotonic_time() - arrival->since) < bf_float(task, "follow-settle") * G_USEC_PER_SEC)
        return FALSE;
    if (index >= 0 && index % bf_int(task, "step") == 0) {
        InputFile *file = index_finished(task, arrival);
        if (!file)
            return FALSE;
        g_ptr_array_add(sequence->files, file);
        sequence_take(task, sequence, file);
    }
    if (follower->last && number_distance(follower->last, arrival->path) > 1)
        warn_of_gap(task, follower->last, arrival->path);
    follower->last = arrival->path;
    follower->passed++;
    free_arrival(g_queue_pop_head(&follower->waiting));
    return TRUE;
}

static gboolean lacks(BfTask *task, const Follower *follower, const Sequence *sequence, gint64 frames)
{
    return sequence->frames->len < frames && !follower->ended && !bf_failed(task) &&
           (!sequence_is_full(sequence) || sequence->files->len == 0);
}

void follow_ready(BfTask *task, Follower *follower, Sequence *sequence, gint64 frames)
{
    if (lacks(task, follower, sequence, frames) && g_get_monotonic_time() >= follower->next_look)
        look(task, follower);
    while (lacks(task, follower, sequence, frames) && advance(task, follower, sequence))
        ;
}

static void time_out(BfTask *task, Follower *follower, const Sequence *sequence)
{
    const Arrival *stuck = g_queue_peek_head(&follower->waiting);
    const char *path = bf_string(task, "path");
    const double seconds = bf_float(task, "follow-timeout");

    follower->ended = TRUE;
    if (stuck)
        bf_fail(task, BF_ERROR_INPUT, "%s: not finished after %g s: %s", stuck->path, seconds,
                stuck->fault ? stuck->fault : "it keeps changing");
    else if (sequence->files->len == 0)
        bf_fail(task, BF_ERROR_INPUT, "%s: no image file came within %g s", path, seconds);
    else if (sequence->number != G_MAXUINT)
        bf_fail(task, BF_ERROR_INPUT, "%s: only %u of %ld frames came, and then none for %g s", path,
                sequence->frames->len, sequence->number, seconds);
    else
        sequence_end(task, sequence);
}

void follow_until(BfTask *task, Follower *follower, Sequence *sequence, gint64 frames)
{
    const double patience = MAX(bf_float(task, "follow-timeout"), bf_float(task, "follow-settle")) * G_USEC_PER_SEC;

    while (lacks(task, follower, sequence, frames)) {
        const gint64 now = g_get_monotonic_time();
        const gboolean late = (double)(now - follower->last_change) > patience;
        if (late)
            follower->next_look = 0;
        follow_ready(task, follower, sequence, frames);
        if (!lacks(task, follower, sequence, frames))
            return;
        if (late && follower->last_change < now)
            time_out(task, follower, sequence);
        else
            g_usleep(PAUSE_US);
    }
}

void follow_verify(BfTask *task, Follower *follower, const Sequence *sequence)
{
    look(task, follower);
    for (guint i = 0; i < sequence->files->len && !bf_failed(task); i++) {
        const InputFile *file = sequence->files->pdata[i];
        struct stat now;
        if (stat(file->path, &now) == 0 && !same_version(&now, &file->seen))
            bf_fail(task, BF_ERROR_INPUT, "%s changed after it had been read; raise follow-settle", file->path);
    }
}
