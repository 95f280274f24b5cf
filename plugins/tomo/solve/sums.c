/* Each work item has a running sum of its own, which goes on from page to page. Only their total leaves the device. */
#include "solver.h"

#include <math.h>

enum { TERMS = 4, GROUP = 64, MOST_TOTALS = 2048, FLOATS_TO_AN_ITEM = 128, MOST_ITEMS = 1 << 18 };

gsize sums_bytes(Shape shape)
{
    const gint64 items = CLAMP(shape.width * shape.height * shape.in_page / FLOATS_TO_AN_ITEM, GROUP, MOST_ITEMS);
    return sizeof(float) * TERMS * (items - items % GROUP);
}

BfFrames *sums_new(BfTask *task, Shape shape)
{
    BfFrames *sums = bf_hold(task, bf_scratch(task, sums_bytes(shape)));

    bf_clear(task, sums);
    return sums;
}

static BfGrid grid_of(const BfFrames *sums)
{
    return (BfGrid){{sums->width / TERMS, 1, 1}, {GROUP, 1, 1}};
}

void sum_products(const Solver *solver, BfFrames *sums, gint64 floats, BfFrames *a, BfFrames *b)
{
    BF_LAUNCH(solver->task, bf_kernel(solver->task, solver->program, "sum_products"), grid_of(sums), BF_AS_LONG(floats),
              BF_AS_BUFFER(a), BF_AS_BUFFER(b), BF_AS_BUFFER(sums));
}

void sum_misfit(const Solver *solver, gint64 page, BfFrames *projected, gboolean is_residual)
{
    BfTask *task = solver->task;
    const Place place = place_in(solver, &solver->measured, page);
    SCOPE(task);

    BF_LAUNCH(task, bf_kernel(task, solver->program, "sum_misfit"), grid_of(solver->data_sums), BF_AS_VALUE(place),
              BF_AS_BUFFER(projected), BF_AS_BUFFER(is_residual ? projected : page_get(&solver->measured, task, page)),
              BF_AS_FLOAT(!is_residual), BF_AS_BUFFER(page_get(&solver->weights, task, page)),
              BF_AS_BUFFER(solver->used), BF_AS_BUFFER(solver->data_sums));
}

void sums_read(const Solver *solver, BfFrames *sums, double values[4])
{
    BfTask *task = solver->task;
    SCOPE(task);
    const gint64 count = MIN(sums->width / TERMS, MOST_TOTALS);
    BfFrames *totals = bf_scratch(task, sizeof(float) * TERMS * count);

    BF_LAUNCH(task, bf_kernel(task, solver->program, "add_up"), grid_of(totals), BF_AS_BUFFER(sums),
              BF_AS_INT(sums->width / TERMS), BF_AS_BUFFER(totals));
    bf_clear(task, sums);
    const float *floats = bf_data(bf_on_host(task, totals), 0);
    memset(values, 0, sizeof(double) * TERMS);
    for (int i = 0; i < TERMS * count && !bf_failed(task); i++)
        values[i % TERMS] += floats[i];
}

static void survey_with(const Solver *solver, const char *kernel, double values[4])
{
    BfTask *task = solver->task;

    FOR_PAGES (page, &solver->measured) {
        SCOPE(task);
        const Place place = place_in(solver, &solver->measured, page);
        BF_LAUNCH(task, bf_kernel(task, solver->program, kernel), grid_of(solver->data_sums), BF_AS_VALUE(place),
                  BF_AS_BUFFER(page_get(&solver->measured, task, page)),
                  BF_AS_BUFFER(page_get(&solver->weights, task, page)), BF_AS_BUFFER(solver->data_sums));
    }
    sums_read(solver, solver->data_sums, values);
}

Survey survey_data(const Solver *solver)
{
    double weights[TERMS], values[TERMS];

    survey_with(solver, "sum_weights", weights);
    survey_with(solver, "sum_values", values);
    const double rays = MAX(weights[0], 1), mean = weights[2] / rays;
    /* A second difference has six times the variance, and a normal number a mean size of sqrt(2 / pi). */
    return (Survey){.rays = weights[0],
                    .weight = weights[1],
                    .energy = values[0],
                    .noise = values[1] / MAX(values[2], 1) * sqrt(G_PI / 12),
                    .log_mean = mean,
                    .log_spread = sqrt(MAX(weights[3] / rays - mean * mean, 0))};
}
