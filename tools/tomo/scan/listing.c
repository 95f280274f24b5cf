#include "listing.h"

#include "common/names.h"
#include "common/open-files.h"
#include "common/tiff-open.h"
#include "layout.h"

/* More lone files than this are single images, not stacks. */
enum { MOST_STACKS = 8 };

void tally_add(Tally *tally, Kind kind, gint64 frames)
{
    if (kind == NAMED_RESULTS || frames == 0)
        return;
    tally->frames[kind] += frames;
    tally->series++;
    tally->second = MAX(tally->second, MIN(frames, tally->most));
    tally->most = MAX(tally->most, frames);
}

void listing_free(Listing *listing)
{
    g_clear_pointer(&listing->folders, g_ptr_array_unref);
    g_clear_pointer(&listing->files, g_ptr_array_unref);
    g_clear_pointer(&listing->entries, g_ptr_array_unref);
    g_free(listing);
}

static gint64 count_pages(const char *path)
{
    TIFF *tiff = tiff_open_quietly(path);
    const gint64 pages = tiff ? TIFFNumberOfDirectories(tiff) : 1;

    if (tiff)
        TIFFClose(tiff);
    return MAX(pages, 1);
}

static gboolean is_our_own(const char *name)
{
    return g_str_equal(name, "volume.tif") || g_str_equal(name, "volume.h5") || g_str_has_prefix(name, "volume.h5.") ||
           g_str_has_suffix(name, ".partial") || g_str_has_suffix(name, ".zarr");
}

static void count_images(Listing *listing, const char *folder, const GPtrArray *names)
{
    g_autoptr(GArray) all = series_among(folder, names);

    for (guint i = 0; i < all->len; i++) {
        const Series *series = &g_array_index(all, Series, i);
        const gboolean may_be_stack = series->files == 1 && all->len <= MOST_STACKS;
        int code;
        g_autoptr(GPtrArray) files = may_be_stack ? list_names(series->path, &code) : NULL;
        const char *file = series->path;
        for (guint k = 0; files && k < files->len; k++)
            file = is_image_file(files->pdata[k]) ? files->pdata[k] : file;
        tally_add(&listing->images, series->kind, may_be_stack ? count_pages(file) : series->files);
        /* A stack grows without a change to its folder. */
        listing->is_firm &= !may_be_stack;
    }
}

static int by_name(const void *a, const void *b)
{
    return compare_naturally(*(char *const *)a, *(char *const *)b);
}

static void list_folder(Listing *listing, const char *folder)
{
    g_autoptr(GPtrArray) names = folder_names(folder), images = g_ptr_array_new();
    gboolean has_trials = FALSE;

    /* A change within the same tick of the clock would not show. */
    listing->is_firm = g_get_monotonic_time() - listing->since > 2L * G_USEC_PER_SEC;
    if (access(folder, R_OK | X_OK) != 0)
        return;
    listing->folders = g_ptr_array_new_with_free_func(g_free);
    listing->files = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        has_trials |= g_str_has_suffix(name, "-trials.png");
        listing->has_angles |= !is_image_file(name) && is_angle_file(name);
        if (is_our_own(name))
            continue;
        g_autofree char *path = is_image_file(name) ? NULL : g_build_filename(folder, name, NULL);
        if (!path)
            g_ptr_array_add(images, name);
        else if (g_file_test(path, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(listing->folders, g_steal_pointer(&path));
        else if (is_scan_file(name))
            g_ptr_array_add(listing->files, g_steal_pointer(&path));
    }
    g_ptr_array_sort(listing->folders, by_name);
    g_ptr_array_sort(listing->files, by_name);
    count_images(listing, folder, images);
    if (has_trials && !listing->images.frames[NAMED_PROJECTIONS] && !listing->images.frames[NAMED_DARKS])
        listing->images = (Tally){0};
}

static gboolean is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
           a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

Listing *listing_renew(Listing *old, const char *path, const struct stat *now, gint64 settle)
{
    const gboolean same = old && is_unchanged(&old->seen, now);

    if (same && old->is_firm)
        return old;
    Listing *listing = g_new(Listing, 1);
    *listing = (Listing){.seen = *now, .since = same ? old->since : g_get_monotonic_time()};
    if (old)
        listing_free(old);
    if (S_ISDIR(now->st_mode)) {
        list_folder(listing, path);
    } else if (settle == 0 || (g_get_monotonic_time() - listing->since >= settle && !is_open_for_writing(path))) {
        /* libhdf5 locks a file that it reads, which would fail a camera that opens it again. */
        listing->entries = S_ISREG(now->st_mode) ? scan_file_entries(path, &listing->is_firm) : g_ptr_array_new();
    }
    return listing;
}
