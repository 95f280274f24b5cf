/* Searches each band on a thread of its own, and judges what they found. */
#include "blemishes-band.h"

#include <math.h>

enum { FEWEST_VIEWS = 16, FEWEST_COLUMNS = 24, USUAL_FLATS = 10, FEWEST_ZINGERS = 3 };
static const double FAINT_RATIO = 1.7;

typedef struct {
    Band band;
    Stripes stripes;
    gint64 zingers;
} Search;

static void search_band(gint64 index, void *searches)
{
    Search *search = (Search *)searches + index;
    g_autofree float *noise = band_measure_noise(&search->band);

    search->band.noise = noise;
    search->stripes = band_find_stripes(&search->band);
    search->zingers = band_count_zingers(&search->band);
}

static void search_bands(const Recipe *recipe, const Bands *bands, Blemishes *found)
{
    g_autofree SortedView *order = views_sorted(&recipe->views);
    const gint64 flats = recipe->scan->frames[FLATS].count;
    Search each[MOST_BANDS];

    for (gint64 i = 0; i < bands->count; i++) {
        each[i].band =
            (Band){.values = bands->values + i * bands->views * bands->columns,
                   .order = order,
                   .views = bands->views,
                   .columns = bands->columns,
                   .thickness = bands->thickness,
                   .sectors = MIN(bands->views - 1, MOST_SECTORS),
                   /* Bands are not binned. */
                   .axis = (recipe_own_axis(recipe) + 0.5) * (double)recipe->bin - 0.5,
                   .noise_share = sqrtf(1.0F / (float)(flats ? flats : USUAL_FLATS) + 1.5F / (float)bands->views)};
    }
    run_at_once(bands->count, search_band, each);
    for (gint64 i = 0; i < bands->count; i++) {
        const Stripes *own = &each[i].stripes;
        found->zingers += each[i].zingers;
        found->stripes = (Stripes){found->stripes.count + own->count, fmax(found->stripes.height, own->height),
                                   fmax(found->stripes.faint_height, own->faint_height),
                                   fmax(found->stripes.faint_ratio, own->faint_ratio)};
    }
}

Blemishes search_blemishes(const Recipe *recipe, const Bands *bands)
{
    Blemishes own = {0};

    if (bands->views >= FEWEST_VIEWS && bands->columns >= FEWEST_COLUMNS)
        search_bands(recipe, bands, &own);
    return own;
}

Blemishes judge_blemishes(Session *session, Blemishes own)
{
    double agreed[] = {(double)own.stripes.count, own.stripes.height, own.stripes.faint_height, own.stripes.faint_ratio,
                       (double)own.zingers};
    session_agree(session, agreed, G_N_ELEMENTS(agreed));
    Blemishes found = {.stripes = {(gint64)agreed[0], agreed[1], agreed[2], agreed[3]}, .zingers = (gint64)agreed[4]};
    found.rings_needed = found.stripes.count > 0 || found.stripes.faint_ratio > FAINT_RATIO;
    found.zingers_needed = found.zingers >= FEWEST_ZINGERS;
    return found;
}
