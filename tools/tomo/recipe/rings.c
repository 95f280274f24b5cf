#include "recipe.h"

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
