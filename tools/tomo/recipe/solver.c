#include "recipe.h"

Solver solver_draft(const Options *options)
{
    return (Solver){.method = method_is_iterative(options->method) ? options->method : NULL,
                    .iterations = options->iterations,
                    .support = options->support,
                    .strength = options->strength,
                    .low = options->bounds[0],
                    .high = options->bounds[1]};
}

gboolean recipe_choose_solver(Session *session G_GNUC_UNUSED, Recipe *recipe, GError **error)
{
    return !recipe->solver.method ||
           tomo_fail(error, BF_ERROR_PIPELINE, "there is no filter for --method %s", recipe->solver.method);
}
