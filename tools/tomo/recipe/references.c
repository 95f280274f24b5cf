/* Which flats serve which view. */
#include "recipe.h"

static gint64 kept_count(const Recipe *recipe, Role role)
{
    return recipe->references.kept[role] ? recipe->references.kept[role]->len : recipe->scan->frames[role].count;
}

static gint64 kept_frame(const Recipe *recipe, Role role, gint64 index)
{
    return recipe->references.kept[role] ? (gint64)NUMBER_AT(recipe->references.kept[role], index) : index;
}

/* A set of flats: when it was taken, in views, and the mean of its exposures. */
typedef struct {
    double time, exposure;
    gint64 count;
} Set;

static int by_time(const void *a, const void *b)
{
    return (((const Set *)a)->time > ((const Set *)b)->time) - (((const Set *)a)->time < ((const Set *)b)->time);
}

/* Between the last view before it and the first after it. */
static double time_of(const Recipe *recipe, Role role, gint64 frame)
{
    const Frames *frames = &recipe->scan->frames[role];
    const double last = (double)recipe->scan->views - 1;

    return frames->places && !recipe->scan->frames[FLATS_AFTER].count ? NUMBER_AT(frames->places, frame) - 0.5
           : role == FLATS                                            ? 0
                                                                      : last;
}

static GArray *find_sets(const Recipe *recipe)
{
    GArray *sets = g_array_new(FALSE, FALSE, sizeof(Set));

    for (Role role = FLATS; role <= FLATS_AFTER; role++) {
        for (gint64 i = 0; i < kept_count(recipe, role); i++) {
            const gint64 frame = kept_frame(recipe, role, i);
            const Set own = {.time = time_of(recipe, role, frame)};
            guint known;
            if (!g_array_binary_search(sets, &own, by_time, &known)) {
                g_array_sort(g_array_append_val(sets, own), by_time);
                g_array_binary_search(sets, &own, by_time, &known);
            }
            Set *set = &g_array_index(sets, Set, known);
            set->exposure +=
                (frame_exposure(&recipe->scan->frames[role], frame) - set->exposure) / (double)++set->count;
        }
    }
    return sets;
}

void recipe_place_flats(Recipe *recipe)
{
    const Scan *scan = recipe->scan;
    References *references = &recipe->references;
    g_autoptr(GArray) found = find_sets(recipe);
    const Set *sets = &g_array_index(found, Set, 0);
    GArray *places = recipe_keep(recipe, numbers_new()), *factors = recipe_keep(recipe, numbers_new());
    gboolean unequal = FALSE;

    references->first = kept_count(recipe, FLATS) ? FLATS : FLATS_AFTER;
    recipe->corrections.later_flats = kept_count(recipe, FLATS) && kept_count(recipe, FLATS_AFTER);
    for (gint64 view = 0, set = 0; found->len && view < scan->views; view++) {
        while (set + 2 < found->len && sets[set + 1].time < (double)view)
            set++;
        const Set *from = &sets[set], *to = &sets[MIN(set + 1, found->len - 1)];
        const double way = to == from ? 0 : CLAMP(((double)view - from->time) / (to->time - from->time), 0, 1);
        const double factor =
            (from->exposure + way * (to->exposure - from->exposure)) / frame_exposure(&scan->frames[PROJECTIONS], view);
        numbers_add(places, (double)set + way);
        numbers_add(factors, factor);
        /* Detectors record a time that jitters by less. */
        unequal |= fabs(factor - 1) > 0.005;
    }
    references->places = found->len > 1 ? places : NULL;
    references->factors =
        unequal && isfinite(NUMBER_AT(factors, 0)) && !recipe->corrections.is_attenuation ? factors : NULL;
    references->sets = NULL;
    if (!scan->frames[FLATS].places || found->len < 2 || recipe->corrections.later_flats)
        return;
    GArray *members = recipe_keep(recipe, numbers_new());
    for (gint64 i = 0; i < kept_count(recipe, FLATS); i++) {
        guint set = 0;
        g_array_binary_search(found, &(Set){.time = time_of(recipe, FLATS, kept_frame(recipe, FLATS, i))}, by_time,
                              &set);
        numbers_add(members, set);
    }
    references->sets = members;
}
