#include "batch.h"

#include "report/overview.h"
#include "trees.h"

/* Microseconds. */
enum { TICK = 50000 };

struct BfTomoBatch {
    Session *session; /* the model's */
    Trees trees;
    GPtrArray *lanes;
    int share, shares;
    gint64 settle; /* 0 unless it watches */

    GPtrArray *items;
    GHashTable *named; /* the same, by name */
    GPtrArray *jobs;
    GAsyncQueue *news;
    Index *index;
    Extent last;
    gint64 next_walk;
    guint own, endings[STOPPED + 1];
    gboolean index_fails;
};

static void free_lane(void *data)
{
    Lane *lane = data;

    g_mutex_clear(&lane->lock);
    g_cond_clear(&lane->freed);
    g_free(lane);
}

static void free_item(void *data)
{
    Item *item = data;

    g_free(item->name);
    sighting_free(item->sighting);
    g_free(item->said);
    g_clear_pointer(&item->linked, g_ptr_array_unref);
    g_free(item);
}

BfTomoBatch *bf_tomo_batch_new(BfTomo *tomo, const char *const *folders, GError **error)
{
    g_autoptr(BfTomoBatch) batch = g_new(BfTomoBatch, 1);

    *batch = (BfTomoBatch){.session = &tomo->session,
                           .lanes = g_ptr_array_new_with_free_func(free_lane),
                           .shares = 1,
                           .items = g_ptr_array_new_with_free_func(free_item),
                           .named = g_hash_table_new(g_str_hash, g_str_equal),
                           .jobs = g_ptr_array_new(),
                           .news = g_async_queue_new()};
    for (guint i = 0; i < tomo->repeated->len; i++)
        session_warn(batch->session, "option-repeated", "%s", (char *)tomo->repeated->pdata[i]);
    return trees_init(&batch->trees, tomo, folders, error) ? g_steal_pointer(&batch) : NULL;
}

void bf_tomo_batch_free(BfTomoBatch *batch)
{
    trees_clear(&batch->trees);
    g_ptr_array_unref(batch->lanes);
    g_ptr_array_unref(batch->items);
    g_hash_table_unref(batch->named);
    g_ptr_array_unref(batch->jobs);
    g_async_queue_unref(batch->news);
    g_clear_pointer(&batch->index, index_free);
    g_free(batch);
}

void bf_tomo_batch_add_lane(BfTomoBatch *batch, BfResources *resources)
{
    Lane *lane = g_new0(Lane, 1);

    lane->resources = resources;
    g_mutex_init(&lane->lock);
    g_cond_init(&lane->freed);
    g_ptr_array_add(batch->lanes, lane);
}

void bf_tomo_batch_set_share(BfTomoBatch *batch, int index, int count)
{
    g_return_if_fail(index >= 0 && index < count);
    batch->share = index;
    batch->shares = count;
}

void bf_tomo_batch_watch(BfTomoBatch *batch, double settle)
{
    g_return_if_fail(settle > 0);
    batch->settle = (gint64)ceil(settle * G_USEC_PER_SEC);
}

/* The session would keep every warning of the night. */
static void forget_warnings(BfTomoBatch *batch)
{
    g_array_set_size(batch->session->warnings, 0);
}

/* While scans arrive, the processes cannot agree on their places in a list. */
static gboolean is_own(const BfTomoBatch *batch, const char *name, guint place)
{
    return (batch->settle ? g_str_hash(name) : place) % (guint)batch->shares == (guint)batch->share;
}

static void tell_of_rest(BfTomoBatch *batch)
{
    const Finder *finder = &batch->trees.finder;

    for (guint i = 0; i < finder->passed->len; i++)
        session_note(batch->session, "passed over, as no scan: %s", (char *)finder->passed->pdata[i]);
    for (guint i = 0; i < finder->unread->len; i++)
        session_warn(batch->session, "folder-unread", "cannot look for scans in %s", (char *)finder->unread->pdata[i]);
}

static gboolean refuse_none(const BfTomoBatch *batch, GError **error)
{
    return tomo_fail(error, BF_ERROR_INPUT,
                     "found no scan in %s; for a layout of your own, give --projections with "
                     "their path within each scan's folder",
                     batch->trees.base);
}

static const char *shown_scan(const Sighting *sighting)
{
    return sighting->projections ? sighting->projections : sighting->scan;
}

char **bf_tomo_batch_list(BfTomoBatch *batch, GError **error)
{
    g_autoptr(GPtrArray) names = NULL, sightings = trees_walk(&batch->trees, &names);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();

    tell_of_rest(batch);
    for (guint i = 0; i < sightings->len; i++) {
        g_autofree char *folder = g_build_filename(batch->trees.output, names->pdata[i], NULL);
        if (is_own(batch, names->pdata[i], i)) {
            g_strv_builder_add(list, shown_scan(sightings->pdata[i]));
            g_strv_builder_add(list, folder);
        }
    }
    return sightings->len || refuse_none(batch, error) ? g_strv_builder_end(list) : NULL;
}

static JsonObject *row_of(const Item *item, const char *state, const char *message)
{
    JsonObject *row = row_new(item->name, shown_scan(item->sighting));

    row_set_state(row, state, message);
    return row;
}

static void add_item(BfTomoBatch *batch, const char *name, Sighting *sighting, guint place)
{
    Item *item = g_new(Item, 1);

    *item = (Item){g_strdup(name), sighting, is_own(batch, name, place), .is_seen = TRUE};
    item->is_due = item->is_own;
    batch->own += item->is_own;
    g_ptr_array_add(batch->items, item);
    g_hash_table_insert(batch->named, item->name, item);
    index_put(batch->index, row_of(item, "waiting", NULL), TRUE);
}

/* A finished scan keeps its row when its frames are moved away. */
static void drop_unseen(BfTomoBatch *batch)
{
    for (guint i = batch->items->len; i-- > 0;) {
        Item *item = batch->items->pdata[i];
        if (item->is_seen || item->job)
            continue;
        if (item->is_own && item->is_due && !item->has_failed)
            index_remove(batch->index, item->name);
        g_hash_table_remove(batch->named, item->name);
        g_ptr_array_remove_index(batch->items, i);
    }
}

static void walk(BfTomoBatch *batch)
{
    const gint64 began = g_get_monotonic_time();
    g_autoptr(GPtrArray) names = NULL, sightings = trees_walk(&batch->trees, &names);

    for (guint i = 0; i < batch->items->len; i++)
        ((Item *)batch->items->pdata[i])->is_seen = FALSE;
    g_ptr_array_set_free_func(sightings, NULL);
    for (guint i = 0; i < names->len; i++) {
        Item *item = g_hash_table_lookup(batch->named, names->pdata[i]);
        if (item) {
            sighting_free(item->sighting);
            item->sighting = sightings->pdata[i];
            item->is_seen = TRUE;
        } else {
            add_item(batch, names->pdata[i], sightings->pdata[i], i);
        }
    }
    drop_unseen(batch);
    for (guint i = 0; i < batch->items->len && batch->settle; i++) {
        Item *item = batch->items->pdata[i];
        if (item->is_own && !item->job)
            watch_look(item, batch->settle, FALSE);
    }
    const gint64 now = g_get_monotonic_time();
    batch->next_walk = now + MAX(MIN(batch->settle / 4, G_USEC_PER_SEC), 10 * (now - began));
}

/* One scan is made ready while another runs. A single lane has a second in reserve, as the run slows the check. */
static Lane *free_lane_of(const BfTomoBatch *batch)
{
    Lane *best = NULL;

    for (guint i = 0; i < batch->lanes->len; i++) {
        Lane *lane = batch->lanes->pdata[i];
        const int most = batch->lanes->len == 1 && lane->jobs > lane->ahead ? 2 : 1;
        if (lane->ahead < most && lane->jobs < most + 2 && (!best || lane->jobs < best->jobs))
            best = lane;
    }
    return best;
}

static void start_job(BfTomoBatch *batch, Item *item, Lane *lane)
{
    Job *job = item->job = g_new(Job, 1);
    char *folder = g_build_filename(batch->trees.output, item->name, NULL);

    *job = (Job){.tomo = trees_tomo_for(&batch->trees, item->sighting, folder, lane->resources),
                 .folder = folder,
                 .lane = lane,
                 .news = batch->news,
                 .item = item,
                 .counts_ahead = TRUE,
                 .settle = batch->settle,
                 .stillness = batch->settle ? g_get_monotonic_time() - item->still_since : 0,
                 .before = batch->last,
                 .linked = g_steal_pointer(&item->linked),
                 .row = row_of(item, "waiting", NULL)};
    item->is_due = FALSE;
    lane->jobs++;
    lane->ahead++;
    g_ptr_array_add(batch->jobs, job);
    job->thread = g_thread_try_new("bf-scan", job_run, job, NULL);
    if (!job->thread)
        job_run(job);
}

static void start_jobs(BfTomoBatch *batch)
{
    for (guint i = 0; i < batch->items->len && free_lane_of(batch); i++) {
        Item *item = batch->items->pdata[i];
        if (item->is_due && !item->job && (!batch->settle || watch_is_still(item, batch->settle)))
            start_job(batch, item, free_lane_of(batch));
    }
}

static void tell_result(BfTomoBatch *batch, const Job *job)
{
    const char *name = job->item->name, *verdict = member_text(job->row, "verdict");
    g_autofree char *axis = isnan(member_number(job->row, "axis"))
                                ? g_strdup("")
                                : g_strdup_printf(", axis %.2f", member_number(job->row, "axis"));

    for (guint i = 0; member_text_at(job->row, "warnings", i); i++)
        session_warn(batch->session, "scan", "%s: %s", name, member_text_at(job->row, "warnings", i));
    if (job->ending == SKIPPED)
        session_note(batch->session, "%s: %s%s; skipped, as it is finished", name, verdict, axis);
    else
        session_note(batch->session, "%s: %s%s, in %.1f s", name, verdict, axis, job->seconds);
}

/* While watching, a failed scan is tried again at doubling intervals: what it lacks may lie elsewhere. */
static void take_ending(BfTomoBatch *batch, Job *job)
{
    Item *item = job->item;
    const gboolean is_news = g_strcmp0(item->said, job->message) != 0;

    if (job->ending == FINISHED || job->ending == SKIPPED) {
        tell_result(batch, job);
        batch->last = job->extent;
    } else if (job->ending == FAILED) {
        if (is_news || !item->has_failed)
            session_warn(batch->session, "scan-failed", "%s failed: %s", item->name, job->message);
        row_set_state(job->row, "failed", job->message);
    } else if (job->ending == HELD) {
        g_autofree char *why = g_strdup_printf("may be incomplete, and waits until it has not changed for %g s: %s",
                                               (double)job->patience / G_USEC_PER_SEC, job->message);
        if (is_news)
            session_note(batch->session, "%s %s", item->name, why);
        row_set_state(job->row, "waiting", why);
    }
    if (job->ending != STOPPED)
        index_put(batch->index, json_object_ref(job->row), FALSE);
    batch->endings[job->ending]++;
    item->has_failed = job->ending == FAILED;
    item->is_due = batch->settle && (job->ending == FAILED || job->ending == HELD);
    item->patience = job->ending == HELD ? job->patience : 2 * job->stillness;
    g_free(item->said);
    item->said = g_steal_pointer(&job->message);
}

static void end_job(BfTomoBatch *batch, Job *job)
{
    if (job->thread)
        g_thread_join(job->thread);
    take_ending(batch, job);
    forget_warnings(batch);
    job->lane->jobs--;
    job->item->job = NULL;
    job->item->linked = job->linked;
    bf_tomo_free(job->tomo);
    json_object_unref(job->row);
    g_free(job->folder);
    g_free(job->digest);
    g_free(job);
}

static gboolean is_cancelled(const BfTomoBatch *batch)
{
    return g_atomic_int_get(&batch->session->cancelled);
}

static void take_news(BfTomoBatch *batch)
{
    for (guint i = 0; i < batch->jobs->len; i++) {
        Job *job = batch->jobs->pdata[i];
        const gboolean has_ended = job->has_ended;
        if (job->counts_ahead && (job->has_run || has_ended)) {
            job->counts_ahead = FALSE;
            job->lane->ahead--;
            if (job->has_run)
                index_put(batch->index, row_of(job->item, is_cancelled(batch) ? "waiting" : "running", NULL), FALSE);
        }
        if (has_ended)
            end_job(batch, g_ptr_array_remove_index(batch->jobs, i--));
    }
}

/* A full disk must not end the night, so only the last writing has to succeed. */
static void keep_index(BfTomoBatch *batch)
{
    g_autoptr(GError) error = NULL;

    if (!index_save(batch->index, TRUE, FALSE, &error) && !batch->index_fails) {
        session_warn(batch->session, "index", "%s", error->message);
        batch->index_fails = TRUE;
    }
}

/* The index comes first, as the application may not wait for the device. */
static void stop_jobs(BfTomoBatch *batch)
{
    take_news(batch);
    for (guint i = 0; i < batch->jobs->len; i++) {
        Job *job = batch->jobs->pdata[i];
        bf_tomo_cancel(job->tomo);
        if (job->has_run)
            index_put(batch->index, row_of(job->item, "waiting", "was interrupted; the same call resumes it"), FALSE);
    }
    index_save(batch->index, FALSE, TRUE, NULL);
    while (batch->jobs->len) {
        g_async_queue_timeout_pop(batch->news, TICK);
        take_news(batch);
    }
}

/* Processes that share a batch by places must see the same list. */
static gboolean agree_on_list(const BfTomoBatch *batch, GError **error)
{
    guint hash = 0;

    for (guint i = 0; i < batch->items->len; i++)
        hash = 31 * hash + g_str_hash(((Item *)batch->items->pdata[i])->name);
    double first = hash;
    session_agree(batch->session, &first, 1);
    return first == hash ||
           tomo_fail(error, BF_ERROR_INPUT,
                     "the processes see different scans in %s; if some are still arriving, give --watch",
                     batch->trees.base);
}

static gboolean begin(BfTomoBatch *batch, GError **error)
{
    if (batch->lanes->len == 0)
        bf_tomo_batch_add_lane(batch, batch->session->resources);
    batch->trees.finder.settle = batch->settle;
    if (!(batch->index = index_open(batch->trees.output, batch->trees.overwrite, error)))
        return FALSE;
    walk(batch);
    tell_of_rest(batch);
    if (batch->settle)
        session_note(batch->session, "Watching for scans until interrupted; the index is %s/index.html",
                     batch->trees.output);
    return (batch->settle || (agree_on_list(batch, error) && (batch->items->len || refuse_none(batch, error)))) &&
           index_save(batch->index, TRUE, TRUE, error);
}

gboolean bf_tomo_batch_run(BfTomoBatch *batch, GError **error)
{
    const guint *endings = batch->endings;

    g_return_val_if_fail(!batch->index, FALSE);
    if (!begin(batch, error))
        return FALSE;
    while (!is_cancelled(batch)) {
        if (batch->settle && g_get_monotonic_time() >= batch->next_walk)
            walk(batch);
        take_news(batch);
        start_jobs(batch);
        if (!batch->settle && batch->jobs->len == 0)
            break;
        keep_index(batch);
        g_async_queue_timeout_pop(batch->news, TICK);
    }
    const gboolean stopped = is_cancelled(batch) || endings[STOPPED];
    if (stopped)
        stop_jobs(batch);
    if (!index_save(batch->index, FALSE, TRUE, error))
        return FALSE;
    if (stopped)
        return tomo_fail(error, BF_ERROR_CANCELLED,
                         "interrupted after %u scans were finished; the same call does the rest", endings[FINISHED]);
    session_note(batch->session, "%u reconstructed, %u skipped and %u failed; the index is %s/index.html",
                 endings[FINISHED], endings[SKIPPED], endings[FAILED], batch->trees.output);
    return endings[FAILED] == 0 || tomo_fail(error, BF_ERROR_FAILED, "%u of %u scans failed; see %s/index.html",
                                             endings[FAILED], batch->own, batch->trees.output);
}
