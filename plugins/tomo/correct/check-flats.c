#include <beamflow-plugin.h>

/* Both come from one look at the whole frames, so every part and process finds the same. */
static const BfResult results[] = {
    {"dead", BF_MERGE_MAX, "Detector pixels that do not answer to the beam"},
    {"drift", BF_MERGE_MAX, "The beam in input 2 over that in input 0, less 1"},
    {0},
};

enum { FLAT, DARK, LATER_FLAT };
/* The rows of what the kernel `survey` makes. */
enum { BEAM, LATER_BEAM, DEAD, TOTALS };

static void describe(BfTask *task)
{
    if (bf_inputs(task) < 2 || bf_inputs(task) > 3 || bf_output(task)->depth > 1)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes a 2-D flat, a dark and, if there is one, a later flat");
    bf_require_same_size(task);
}

static void estimate(BfTask *task)
{
    BfFrames *flat = bf_in(task, FLAT), *columns = bf_new_shaped(task, 1, flat->width, TOTALS, 1);
    const gboolean has_later = bf_inputs(task) > LATER_FLAT;
    double totals[TOTALS] = {0};

    BF_LAUNCH(task, bf_kernel(task, NULL, "survey"), bf_grid(flat->width, 1, 1), BF_AS_FRAMES(flat),
              BF_AS_FRAMES(bf_in(task, DARK)), BF_AS_FRAMES(bf_in(task, has_later ? LATER_FLAT : FLAT)),
              BF_AS_FRAMES(columns));
    const float *sums = bf_data(bf_on_host(task, columns), 0);
    if (bf_failed(task))
        return;
    for (gint64 i = 0; i < TOTALS * flat->width; i++)
        totals[i / flat->width] += sums[i];

    const double weakest = MIN(totals[BEAM], totals[LATER_BEAM]) / (double)(flat->width * flat->height);
    if (weakest < 0)
        bf_fail(task, BF_ERROR_INPUT, "the darks are brighter than the flats, by %g on average; are they swapped?",
                -weakest);
    else if (weakest == 0)
        bf_fail(task, BF_ERROR_INPUT, "the flats are no brighter than the darks; are they the same frames?");
    bf_publish(task, "dead", totals[DEAD]);
    if (has_later)
        bf_publish(task, "drift", totals[LATER_BEAM] / totals[BEAM] - 1);
}

static void process(BfTask *task)
{
    BF_LAUNCH(task, bf_kernel(task, NULL, "mark_dead"), bf_grid_of(bf_out(task)), BF_AS_FRAMES(bf_in(task, FLAT)),
              BF_AS_FRAMES(bf_in(task, DARK)), BF_AS_FRAMES(bf_out(task)));
}

BF_FILTER(check_flats, .name = "check-flats",
          .summary = "Check a flat (input 0) against a dark (1) and a later flat (2), and make its dead pixels NaN",
          .kind = BF_FRAME, .inputs = 2, .flags = BF_INPUTS_VARY, .results = results,
          .kernel_file = "tomo/check-flats.cl", .describe = describe, .needs = bf_same_rows, .estimate = estimate,
          .process = process);
