/* Decides where a run is split into stages, and how each stage is cut into parts. */
#include "internal.h"
#include "phases.h"
#include "policy.h"
#include "text.h"

void bf_stage_free(BfStage *stage)
{
    g_ptr_array_unref(stage->steps);
    g_array_unref(stage->parts);
    g_free(stage);
}

/* Takes over `steps`. Its range stays empty unless all sinks want the same, known frames. */
static BfStage *new_stage(const BfPlan *plan, GPtrArray *steps)
{
    BfStage *stage = g_new0(BfStage, 1);
    int sinks = 0;

    stage->plan = plan;
    stage->steps = steps;
    stage->device_budget = plan->device_budget;
    stage->parts = g_array_new(FALSE, FALSE, sizeof(BfRange));
    BF_FOR_STEPS (step, steps) {
        const BfRange range = {step->wanted.first, step->wanted.end};
        if (step->filter.kind != BF_SINK)
            continue;
        if (range.end == BF_ALL || (sinks++ && (range.first != stage->range.first || range.end != stage->range.end))) {
            stage->range = (BfRange){0, 0};
            break;
        }
        stage->range = range;
    }
    return stage;
}

static gboolean has(const GPtrArray *steps, const BfStep *step)
{
    return g_ptr_array_find((GPtrArray *)steps, step, NULL);
}

/* The steps and all that feed them, in the stage's order. */
static GPtrArray *with_ancestors(const BfStage *stage, const GPtrArray *steps)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    GPtrArray *all = g_ptr_array_new();

    BF_FOR_STEPS (step, steps)
        g_hash_table_add(found, step);
    for (guint i = stage->steps->len; i-- > 0;) {
        BfStep *step = stage->steps->pdata[i];
        if (!g_hash_table_contains(found, step))
            continue;
        g_ptr_array_insert(all, 0, step);
        BF_FOR_STEPS (input, step->inputs)
            g_hash_table_add(found, input);
    }
    return all;
}

static gboolean has_sum(const BfFilter *filter)
{
    for (const BfResult *result = filter->results; result->name; result++)
        if (result->merge == BF_MERGE_SUM)
            return TRUE;
    return FALSE;
}

/* Whether two parts, with these regions, would each do the step's work again, or cannot share it. */
static gboolean must_run_once(const BfStep *step, const BfRegion *a, const BfRegion *b)
{
    const BfFilter *filter = &step->filter;
    const gboolean overlap =
        MAX(a->first, b->first) < MIN(a->end, b->end) && MAX(a->row, b->row) < MIN(a->row_end, b->row_end);

    if (filter->kind == BF_SINK || step->stager)
        return FALSE;
    if (filter->kind == BF_SOURCE)
        return (filter->flags & BF_IN_TURN) || (overlap && !filter->needs);
    if ((filter->kind == BF_STREAM && !filter->needs) || step->output.length == BF_UNKNOWN)
        return TRUE;
    return overlap && (has_sum(filter) || memcmp(a, b, sizeof *a) == 0);
}

/* The steps whose output must be staged before the rest can be cut into parts. */
static GPtrArray *find_cut(const BfStage *stage)
{
    const gint64 granule = bf_granule(stage->steps);
    const gint64 middle = stage->range.first + MAX(bf_stage_frames(stage) / 2 / granule, 1) * granule;
    const BfRange halves[] = {{stage->range.first, middle}, {middle, stage->range.end}};
    g_autoptr(BfDuties) a = bf_duties_for_part(stage, &halves[0]), b = bf_duties_for_part(stage, &halves[1]);
    g_autoptr(GHashTable) behind = g_hash_table_new(NULL, NULL);
    GPtrArray *cut = g_ptr_array_new();

    for (guint i = stage->steps->len; i-- > 0;) {
        BfStep *step = stage->steps->pdata[i];
        if (!g_hash_table_contains(behind, step)) {
            if (!must_run_once(step, &a->of[step->index].region, &b->of[step->index].region))
                continue;
            g_ptr_array_add(cut, step);
        }
        BF_FOR_STEPS (input, step->inputs)
            g_hash_table_add(behind, input);
    }
    return cut;
}

/* The last step whose memory grows with the part, such as a transposition, and how much it holds. */
static BfStep *find_holder(const BfStage *stage, const BfRange *range, gint64 *bytes)
{
    g_autoptr(BfDuties) duties = bf_duties_for_part(stage, range);
    BfStep *holder = NULL;

    *bytes = 0;
    BF_FOR_STEPS (step, stage->steps) {
        BfDuty duty = duties->of[step->index];
        duty.batch = 1;
        const gint64 all = bf_duty_memory(step, &duty);
        duty.region.end = duty.region.first + 1;
        if (step->filter.needs && all > bf_duty_memory(step, &duty) && all >= *bytes / 2) {
            holder = step;
            *bytes = all;
        }
    }
    return holder;
}

static void cut_into_parts(BfStage *stage)
{
    const gint64 part = MIN(stage->sizes.part, MAX(bf_stage_frames(stage), 1));
    g_autoptr(GArray) missing = bf_missing_ranges(stage);

    g_array_set_size(stage->parts, 0);
    for (guint i = 0; stage->cuttable && i < missing->len; i++) {
        const BfRange gap = g_array_index(missing, BfRange, i);
        for (gint64 first = gap.first; first < gap.end; first += part)
            g_array_append_vals(stage->parts, &(BfRange){first, MIN(first + part, gap.end)}, 1);
    }
    if (!stage->cuttable)
        g_array_append_val(stage->parts, stage->range);
}

BfStage *bf_stage_smaller(const BfStage *stage)
{
    g_autoptr(BfStage) smaller = new_stage(stage->plan, g_ptr_array_ref(stage->steps));

    /* Where nothing fits, this gives the smallest plan, which is still worth a try. */
    smaller->device_budget = stage->sizes.device_bytes / 2;
    bf_fit_stage(smaller, stage->sizes.part);
    if (smaller->sizes.device_bytes >= stage->sizes.device_bytes)
        return NULL;
    smaller->device_budget = MAX(smaller->device_budget, smaller->sizes.device_bytes);
    smaller->cuttable = stage->cuttable;
    cut_into_parts(smaller);
    return g_steal_pointer(&smaller);
}

static gboolean add_stage(BfPlan *plan, BfStage *stage)
{
    cut_into_parts(stage);
    g_ptr_array_add(plan->stages, stage);
    return TRUE;
}

/* Sends what `producer` gives to later steps through a store. Returns the step that reads it. */
static BfStep *stage_output(BfPlan *plan, BfStep *producer, GPtrArray *earlier, const BfDuties *duties)
{
    g_autofree char *name = g_strdup_printf("%s (staged)", producer->name);
    g_autoptr(GArray) consumers = g_array_copy(producer->consumers);
    BfStep *in = NULL, *out = NULL;

    for (guint i = 0; i < consumers->len; i++) {
        const BfLink link = g_array_index(consumers, BfLink, i);
        if (has(earlier, link.step))
            continue;
        const BfRegion *needed = &duties->of[link.step->index].inputs[link.port];
        if (!out) {
            in = bf_plan_add_step(plan, name, bf_values_new(&bf_stage_in_plugin));
            out = bf_plan_add_step(plan, name, bf_values_new(&bf_stage_out_plugin));
            in->output = out->output = producer->output;
            in->info = out->info = producer->info;
            in->stager = out->stager = in;
            out->filter.flags |= producer->output.length == BF_UNKNOWN ? BF_IN_TURN : 0;
            in->wanted = *needed;
            bf_step_link(producer, in);
        }
        /* Frame 0 may be asked for by an estimate, and an in-turn source starts there. */
        in->wanted = (BfRegion){out->filter.flags & BF_IN_TURN ? 0 : MIN(in->wanted.first, needed->first),
                                MAX(in->wanted.end, needed->end), MIN(in->wanted.row, needed->row),
                                MAX(in->wanted.row_end, needed->row_end)};
        bf_step_relink(out, link.step, link.port);
    }
    if (in)
        g_ptr_array_add(earlier, in);
    return out;
}

/* Sinks that take only from the earlier steps run with them, which spares a store. */
static void adopt_sinks(const BfStage *stage, const GPtrArray *cut, GPtrArray **earlier)
{
    BF_FOR_STEPS (sink, stage->steps) {
        g_autoptr(GPtrArray) wider = g_ptr_array_new();
        gboolean touches = FALSE, crosses = FALSE;

        if (sink->filter.kind != BF_SINK)
            continue;
        g_ptr_array_add(wider, sink);
        g_autoptr(GPtrArray) its = with_ancestors(stage, wider);
        BF_FOR_STEPS (step, its) {
            touches |= has(*earlier, step);
            crosses |= has(cut, step);
        }
        if (touches && !crosses) {
            g_ptr_array_extend_and_steal(wider, *earlier);
            *earlier = with_ancestors(stage, wider);
        }
    }
}

/* Whether a store after this pixel step would replace several before it. */
static gboolean joins_stores(const BfStep *step, const GPtrArray *earlier)
{
    int spared = 0;

    if (step->filter.kind != BF_PIXEL || has(earlier, step) || bf_step_consumer(step, 0).step->stager)
        return FALSE;
    BF_FOR_STEPS (input, step->inputs) {
        gboolean is_only = input->output.length == step->output.length;
        if (!has(earlier, input))
            return FALSE;
        for (guint i = 0; i < input->consumers->len; i++)
            is_only &= bf_step_consumer(input, i).step == step || has(earlier, bf_step_consumer(input, i).step);
        spared += is_only;
    }
    return spared > 1;
}

static void adopt_joins(const BfStage *stage, GPtrArray **earlier)
{
    g_autoptr(GPtrArray) wider = *earlier;

    BF_FOR_STEPS (step, stage->steps)
        if (joins_stores(step, wider))
            g_ptr_array_add(wider, step);
    *earlier = with_ancestors(stage, wider);
}

static gboolean add_stages(BfPlan *plan, GPtrArray *steps, GError **error);

/* Runs the cut and what feeds it as a stage of their own, before the rest. */
static gboolean split(BfPlan *plan, const BfStage *stage, const GPtrArray *cut, gboolean adopt, GError **error)
{
    g_autoptr(BfDuties) duties = bf_duties_for_part(stage, NULL);
    GPtrArray *earlier = with_ancestors(stage, cut);
    g_autoptr(GPtrArray) later = g_ptr_array_new();

    if (adopt) {
        adopt_sinks(stage, cut, &earlier);
        adopt_joins(stage, &earlier);
    }
    BF_FOR_STEPS (step, stage->steps) {
        BfStep *next = has(earlier, step) ? stage_output(plan, step, earlier, duties) : step;
        if (next)
            g_ptr_array_add(later, next);
    }
    return add_stages(plan, earlier, error) && add_stages(plan, g_steal_pointer(&later), error);
}

static gboolean refuse(const BfPlan *plan, const BfStage *stage, GError **error)
{
    const BfRange least = {stage->range.first, stage->range.first + 1};
    g_autoptr(BfDuties) duties = bf_duties_for_part(stage, stage->sizes.part < bf_stage_frames(stage) ? &least : NULL);
    const gboolean host = stage->sizes.host_bytes > plan->host_budget;
    const gint64 needed = host ? stage->sizes.host_bytes : stage->sizes.device_bytes;
    const gint64 budget = host ? plan->host_budget : plan->device_budget;
    const BfStep *hungriest = stage->steps->pdata[0];
    gint64 most = 0;

    bf_duties_size(duties, stage, &stage->sizes);
    BF_FOR_STEPS (step, stage->steps) {
        const BfDuty *duty = &duties->of[step->index];
        const gint64 bytes = bf_duty_memory(step, duty) + bf_region_frame_bytes(step, &duty->region, BF_F32);
        if (bytes > most) {
            most = bytes;
            hungriest = step;
        }
    }
    if (needed <= budget)
        return bf_set_error(error, BF_ERROR_MEMORY,
                            "node '%s': it needs %ld bytes in one piece, more than the device allows", hungriest->name,
                            most);
    return bf_set_error(
        error, BF_ERROR_MEMORY,
        "node '%s': even the smallest part needs %ld bytes of %s memory, and the budget is %ld; raise %s",
        hungriest->name, needed, host ? "host" : "device", budget, host ? "--memory" : "--device-memory");
}

/* A holder that is too large gets a stage of its own, where it can always be cut. */
static gboolean isolate(BfPlan *plan, const BfStage *stage, BfStep *holder, GError **error)
{
    g_autoptr(GPtrArray) cut = g_ptr_array_new();

    if (holder && !(holder->consumers->len == 1 && bf_step_consumer(holder, 0).step->stager))
        g_ptr_array_add(cut, holder);
    else if (holder)
        BF_FOR_STEPS (input, holder->inputs)
            if (!input->stager)
                g_ptr_array_add(cut, input);
    return cut->len ? split(plan, stage, cut, FALSE, error) : refuse(plan, stage, error);
}

static BfUncut survey(BfStage *stage, const GPtrArray *cut, const BfStep *holder)
{
    g_autoptr(GPtrArray) behind = cut ? with_ancestors(stage, cut) : NULL;
    BfUncut facts = {.fits = bf_fit_stage(stage, BF_ALL),
                     .can_split = cut != NULL,
                     .frees_holder = cut && holder && !has(behind, holder),
                     .staged_anyway = TRUE};

    BF_FOR_STEPS (step, stage->steps)
        facts.frees_solver |= cut && step->filter.room && !has(behind, step);
    for (guint i = 0; cut && i < cut->len; i++)
        for (guint j = 0; j < ((BfStep *)cut->pdata[i])->consumers->len; j++)
            facts.staged_anyway &= bf_step_consumer(cut->pdata[i], j).step->stager != NULL;
    return facts;
}

/* Makes one stage of the steps, or several. Takes over `steps`. */
static gboolean add_stages(BfPlan *plan, GPtrArray *steps, GError **error)
{
    g_autoptr(BfStage) stage = new_stage(plan, steps);
    g_autoptr(GPtrArray) cut = bf_stage_frames(stage) > bf_granule(steps) ? find_cut(stage) : NULL;
    const BfRange least = {stage->range.first, stage->range.first + 1};
    gint64 held;
    BfStep *holder = find_holder(stage, NULL, &held);

    stage->cuttable = cut && cut->len == 0;
    if (stage->cuttable && bf_fit_stage(stage, bf_choose_part(stage, held)))
        return add_stage(plan, g_steal_pointer(&stage));
    /* What the smallest part still needs whole, such as an earlier transposition, can be staged. */
    if (stage->cuttable)
        return isolate(plan, stage, find_holder(stage, &least, &held), error);

    const BfUncut facts = survey(stage, cut, holder);
    switch (bf_choose_remedy(stage, &facts)) {
    case BF_STAGE_FIRST:
        g_assert(cut);
        /* A cut that feeds only stores must not take the other sinks along, or the stage would stay as it is. */
        return split(plan, stage, cut, !facts.staged_anyway, error);
    case BF_ISOLATE_HOLDER:
        return isolate(plan, stage, holder, error);
    default:
        return add_stage(plan, g_steal_pointer(&stage));
    }
}

gboolean bf_cut_stages(BfPlan *plan, GError **error)
{
    if (!add_stages(plan, g_ptr_array_copy(plan->order, NULL, NULL), error))
        return FALSE;
    g_ptr_array_set_size(plan->order, 0);
    for (guint i = 0; i < plan->stages->len; i++)
        g_ptr_array_extend(plan->order, ((BfStage *)plan->stages->pdata[i])->steps, NULL, NULL);
    return TRUE;
}
