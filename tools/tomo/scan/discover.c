/* The images of a folder are a scan if it has flats or darks too. Else they are loose, and the folder above decides:
 * they may be one role of its scan, or a scan of their own. */
#include "discover.h"

#include "common/names.h"
#include "listing.h"

/* As many as find_in_folder() takes for projections that have no name. */
enum { FEWEST_VIEWS = 16 };

typedef struct {
    Finder *finder;
    GHashTable *known;
    GPtrArray *sightings;
    GArray *above; /* the struct stat of each folder on the way, as links may lead back */
    struct stat avoided;
} Walk;

typedef struct {
    const char *path;
    Kind kind;
    gint64 frames;
    gboolean is_role; /* its name is no more than a role's word */
} Loose;

void sighting_free(Sighting *sighting)
{
    g_free(sighting->scan);
    g_free(sighting->projections);
    g_free(sighting->path);
    g_free(sighting->entry);
    g_ptr_array_unref(sighting->parts);
    g_free(sighting);
}

static Sighting *add_sighting(Walk *walk, const char *path)
{
    Sighting *sighting = g_new(Sighting, 1);

    *sighting = (Sighting){g_strdup(path), .path = g_strdup(path), .parts = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(sighting->parts, g_strdup(path));
    g_ptr_array_add(walk->sightings, sighting);
    return sighting;
}

static const Listing *listing_of(Walk *walk, const char *path, const struct stat *now)
{
    void *key = NULL, *listing = g_hash_table_lookup(walk->known, path);

    if (listing)
        return listing;
    if (walk->finder->known)
        g_hash_table_steal_extended(walk->finder->known, path, &key, &listing);
    listing = listing_renew(listing, path, now, walk->finder->settle);
    g_hash_table_insert(walk->known, key ? key : g_strdup(path), listing);
    return listing;
}

static void visit_file(Walk *walk, const char *path)
{
    struct stat now;

    /* A dead link is a scan that fails. */
    if (stat(path, &now) != 0) {
        add_sighting(walk, path)->is_file = TRUE;
        return;
    }
    const Listing *listing = listing_of(walk, path, &now);
    if (listing->entries && listing->entries->len == 0)
        g_ptr_array_add(walk->finder->passed, g_strdup(path));
    for (guint i = 0; listing->entries && i < listing->entries->len; i++) {
        const char *entry = listing->entries->pdata[i];
        Sighting *sighting = add_sighting(walk, path);
        sighting->is_file = TRUE;
        sighting->still_since = listing->since;
        if (*entry) {
            g_free(sighting->scan);
            sighting->scan = g_strconcat(path, ":", entry, NULL);
            sighting->entry = g_strdup(entry);
        }
    }
}

static gboolean are_views(Kind kind, gint64 frames)
{
    return kind == NAMED_PROJECTIONS ? frames > 0 : kind == UNNAMED && frames >= FEWEST_VIEWS;
}

static gboolean has_references(const Tally *tally)
{
    for (Kind kind = NAMED_FLATS; kind < NAMED_RESULTS; kind++)
        if (tally->frames[kind])
            return TRUE;
    return FALSE;
}

/* Also where the sample's name has the word of another role, as white_oak has. */
static gboolean has_views(const Tally *tally)
{
    return tally->frames[NAMED_PROJECTIONS] || are_views(UNNAMED, tally->frames[UNNAMED]) ||
           (tally->series >= 3 && tally->most >= FEWEST_VIEWS && tally->most >= 3 * tally->second);
}

static Loose loose_of(const char *path, const Tally *images)
{
    g_autofree char *name = g_path_get_basename(path);
    Loose loose = {path, kind_of(name), 0, is_role_word(name)};
    const gboolean is_named = loose.kind != UNNAMED;

    for (Kind kind = NAMED_DARKS_AFTER + 1; kind-- > UNNAMED;) {
        loose.frames += images->frames[kind];
        if (!is_named && images->frames[kind] && (kind != UNNAMED || are_views(kind, images->frames[kind])))
            loose.kind = kind;
    }
    return loose;
}

static void add_parts(Sighting *sighting, const GArray *below, gboolean with_views)
{
    for (guint i = 0; i < below->len; i++) {
        const Loose *loose = &g_array_index(below, Loose, i);
        if (with_views || !are_views(loose->kind, loose->frames))
            g_ptr_array_add(sighting->parts, g_strdup(loose->path));
    }
}

/* Whether the folder with its loose subfolders is one scan. `is_hub` if it has whole scans below it. */
static gboolean is_one_scan(const Listing *listing, const GArray *below, gboolean is_hub)
{
    Tally all = listing->images;
    guint views = 0, named = 0, roles = 0, others = 0;

    for (guint i = 0; i < below->len; i++) {
        const Loose *loose = &g_array_index(below, Loose, i);
        tally_add(&all, loose->kind, loose->frames);
        views += are_views(loose->kind, loose->frames);
        named += loose->kind == NAMED_PROJECTIONS;
        roles += loose->kind == NAMED_PROJECTIONS && loose->is_role;
        others += loose->kind != NAMED_PROJECTIONS && !are_views(loose->kind, loose->frames);
    }
    if (has_views(&listing->images) && (has_references(&listing->images) || (views == 0 && others && !is_hub)))
        return TRUE;
    if (roles == 1 && named == 1 && (views == 1 || has_references(&all)))
        return TRUE;
    if (is_hub)
        return FALSE;
    if (views == 0)
        return has_references(&all) && (has_views(&all) || all.frames[UNNAMED]);
    return (views == 1 || named == 1) && (has_references(&all) || listing->has_angles || (views == 1 && others));
}

/* Each folder of views is a scan. They share what flats and darks lie beside them. */
static void take_apart(Walk *walk, const char *path, const Listing *listing, const GArray *below, gboolean is_hub)
{
    gboolean shares = has_references(&listing->images) || listing->has_angles, used = FALSE;

    for (guint i = 0; i < below->len; i++)
        shares |= g_array_index(below, Loose, i).kind >= NAMED_FLATS;
    shares &= !is_hub;
    for (guint i = 0; i < below->len; i++) {
        const Loose *loose = &g_array_index(below, Loose, i);
        Sighting *sighting = are_views(loose->kind, loose->frames) ? add_sighting(walk, loose->path) : NULL;
        if (sighting && shares) {
            sighting->projections = sighting->scan;
            sighting->scan = g_strdup(path);
            add_parts(sighting, below, FALSE);
            used = TRUE;
        }
    }
    for (guint i = 0; i < below->len && !used; i++) {
        const Loose *loose = &g_array_index(below, Loose, i);
        if (loose->frames && !are_views(loose->kind, loose->frames))
            g_ptr_array_add(walk->finder->passed, g_strdup(loose->path));
    }
}

gboolean names_something(const char *path)
{
    g_autofree char *file = g_strdup(path);
    int code;

    if (strstr(file, ":/"))
        *g_strrstr(file, ":/") = '\0';
    if (g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(file, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    g_autoptr(GPtrArray) files = list_names(path, &code);
    return files->len > 0;
}

static gboolean take_marked(Walk *walk, const char *path, const Listing *listing)
{
    g_autofree char *marked = g_build_filename(path, walk->finder->marker, NULL);

    if (!names_something(marked))
        return FALSE;
    g_ptr_array_extend(add_sighting(walk, path)->parts, listing->folders, (GCopyFunc)(void (*)(void))g_strdup, NULL);
    return TRUE;
}

static gboolean is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static gboolean may_enter(const Walk *walk, const struct stat *folder)
{
    for (guint i = 0; i < walk->above->len; i++)
        if (is_same_file(folder, &g_array_index(walk->above, struct stat, i)))
            return FALSE;
    return !is_same_file(folder, &walk->avoided);
}

/* Returns its loose images; without a path if it has none. If it `yields`, the folder above may still claim images
 * that would be a scan by themselves. */
static Loose visit(Walk *walk, const char *path, gboolean yields)
{
    g_autoptr(GArray) below = g_array_new(FALSE, FALSE, sizeof(Loose));
    struct stat now;

    if (stat(path, &now) != 0 || !S_ISDIR(now.st_mode) || !may_enter(walk, &now))
        return (Loose){0};
    const Listing *listing = listing_of(walk, path, &now);
    if (!listing->folders) {
        g_ptr_array_add(walk->finder->unread, g_strdup(path));
        return (Loose){0};
    }
    if (walk->finder->marker && take_marked(walk, path, listing))
        return (Loose){0};
    for (guint i = 0; i < listing->files->len && !walk->finder->marker; i++)
        visit_file(walk, listing->files->pdata[i]);

    const guint before = walk->sightings->len;
    g_array_append_val(walk->above, now);
    for (guint i = 0; i < listing->folders->len; i++) {
        const Loose loose = visit(walk, listing->folders->pdata[i], listing->has_angles && listing->folders->len == 1);
        if (loose.path && loose.kind != NAMED_RESULTS)
            g_array_append_val(below, loose);
    }
    g_array_set_size(walk->above, walk->above->len - 1);
    if (walk->finder->marker)
        return (Loose){0};

    const gboolean is_hub = walk->sightings->len > before;
    Loose own = loose_of(path, &listing->images);
    const gboolean is_whole = has_views(&listing->images) && has_references(&listing->images);
    const gboolean defers = walk->above->len > 0 && below->len == 0 && !listing->has_angles &&
                            (own.is_role || yields || (own.kind > NAMED_PROJECTIONS && !is_whole));
    if (!defers && is_one_scan(listing, below, is_hub)) {
        add_parts(add_sighting(walk, path), below, TRUE);
        return (Loose){0};
    }
    take_apart(walk, path, listing, below, is_hub);
    if (is_whole && !own.is_role)
        own.kind = NAMED_PROJECTIONS;
    return own.frames || (own.is_role && listing->folders->len + listing->files->len == 0) ? own : (Loose){0};
}

void finder_clear(Finder *finder)
{
    g_clear_pointer(&finder->passed, g_ptr_array_unref);
    g_clear_pointer(&finder->unread, g_ptr_array_unref);
    g_clear_pointer(&finder->known, g_hash_table_unref);
}

GPtrArray *finder_walk(Finder *finder, const GPtrArray *roots)
{
    g_autoptr(GArray) above = g_array_new(FALSE, FALSE, sizeof(struct stat));
    Walk walk = {finder, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)listing_free),
                 g_ptr_array_new_with_free_func((GDestroyNotify)sighting_free), .above = above};

    g_clear_pointer(&finder->passed, g_ptr_array_unref);
    g_clear_pointer(&finder->unread, g_ptr_array_unref);
    finder->passed = g_ptr_array_new_with_free_func(g_free);
    finder->unread = g_ptr_array_new_with_free_func(g_free);
    stat(finder->avoid, &walk.avoided);
    for (guint i = 0; i < roots->len; i++) {
        const char *root = roots->pdata[i];
        const Loose loose = visit(&walk, root, FALSE);
        if (are_views(loose.kind, loose.frames))
            add_sighting(&walk, root);
        else if (loose.frames && loose.kind != NAMED_RESULTS)
            g_ptr_array_add(finder->passed, g_strdup(root));
        else if (is_scan_file(root) && !g_file_test(root, G_FILE_TEST_IS_DIR) && !finder->marker)
            visit_file(&walk, root);
    }
    g_clear_pointer(&finder->known, g_hash_table_unref);
    finder->known = walk.known;
    return walk.sightings;
}
