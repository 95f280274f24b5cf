/* The weight of a ray is its counts, as the variance of its attenuation is one over those. A masked ray has none. */
#include "recipe.h"

static void add_counts(Chain *chain, const Recipe *recipe)
{
    char level[G_ASCII_DTOSTR_BUF_SIZE];

    chain->last = chain->raw;
    if (chain->corrected && !recipe->corrections.is_attenuation) {
        chain_add(chain, "ray-weights", "weights");
        chain_feed(chain, chain->dark, 1);
        chain_feed(chain, chain->corrected, 2);
        return;
    }
    g_autofree char *counts = g_strdup_printf("isfinite(v) ? fmax(v - %sf, 0) : 0",
                                              g_ascii_formatd(level, sizeof level, "%.9e", recipe->scan->dark_level));
    chain->last = chain->corrected ? chain->corrected : chain->raw;
    chain_add(chain, "calculate", "weights");
    chain_set(chain, "expression", recipe->corrections.is_attenuation ? "isfinite(v) ? 1 : 0" : counts);
}

BfNode *add_weights(Chain *chain, const Recipe *recipe)
{
    gboolean as_sinograms = scan_main_role(recipe->scan) == SINOGRAMS;

    add_counts(chain, recipe);
    if (recipe->columns < recipe->scan->columns) {
        chain_add(chain, "crop", "columns-of-weights");
        chain_set_number(chain, "x", (double)recipe->first_column);
        chain_set_number(chain, "width", (double)recipe->columns);
    }
    if (recipe->flipped) {
        chain_add(chain, "flip", "upright-weights");
        chain_set(chain, "direction", "vertical");
    }
    if (as_sinograms && (recipe->bin > 1 || recipe_straightens(recipe) || !recipe->beam.is_parallel)) {
        chain_add(chain, "transpose-projections", "weights-to-projections");
        as_sinograms = FALSE;
    }
    if (recipe->bin > 1) {
        chain_add(chain, "bin", "bin-weights");
        chain_set_number(chain, "size", (double)recipe->bin);
    }
    add_straightening(chain, recipe, "straighten-weights");
    if (!as_sinograms && recipe->beam.is_parallel)
        chain_add(chain, "transpose-projections", "transpose-weights");
    return chain->last;
}
