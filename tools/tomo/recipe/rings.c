#include "rings.h"

#include <math.h>

void add_ring_removal(Chain *chain, const Recipe *recipe)
{
    if (!recipe->corrections.rings)
        return;
    g_autofree char *filter = g_strconcat("destripe-", recipe->corrections.rings, NULL);
    chain_add(chain, filter, "rings");
    if (g_str_equal(recipe->corrections.rings, "auto")) {
        chain_set_number(chain, "axis", recipe_own_axis(recipe));
        set_angles(chain, &recipe->views);
    }
}

double ring_change(BfRun *run)
{
    const double change = result_of(run, "rings", "change");
    return change == 0 ? 0 : sqrt(change / result_of(run, "rings", "signal"));
}

void warn_of_rings(Session *session, const Recipe *recipe, BfRun *run)
{
    const double overcorrected = result_of(run, "rings", "overcorrected");

    if (overcorrected > 0 && g_strcmp0(recipe->corrections.rings, "vo") == 0)
        session_warn(session, "rings-overcorrected",
                     "--rings vo changed %.0f sinograms far more than their stripes explain, and has probably drawn "
                     "arcs through the sample; use --rings auto",
                     overcorrected);
}
