#include "recipe.h"

void add_ring_removal(Chain *chain, const Recipe *recipe)
{
    if (recipe->corrections.rings) {
        g_autofree char *filter = g_strconcat("destripe-", recipe->corrections.rings, NULL);
        chain_add(chain, filter, "rings");
    }
}
