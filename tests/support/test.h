/* What all tests share: self-registering cases, stacks of frames, and running pipelines on them. */
#pragma once

#include <beamflow-plugin.h>
#include <json-glib/json-glib.h>
#include <math.h>

/* TEST("/image/clip/limits") { ... } Each case runs in an empty folder of its own. */
#define TEST(path) TEST_NAMED(path, G_PASTE(test_at_line_, __LINE__))
#define TEST_NAMED(path, name)                                                                                         \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void G_PASTE(name, _add)(void)                                                 \
    {                                                                                                                  \
        test_add(path, name);                                                                                          \
    }                                                                                                                  \
    static void name(void)
void test_add(const char *path, void (*func)(void));

/* Shared by a program's cases. The registry has the filters `in` and `out` of pipeline.c too. */
BfRegistry *test_registry(void);
BfResources *test_resources(void);

/* ---- stack.c ---- */

typedef struct {
    gint64 width, height, depth, count;
    gint64 planes; /* of all frames; less than depth * count if some are shallow */
    gboolean is_complex;
    float *data;
} Stack;

Stack *stack_new(gint64 width, gint64 height, gint64 depth, gint64 count); /* of zeros */
/* Uniform in [0.5, 1.5), and the same for the same seed. */
Stack *stack_random(gint64 width, gint64 height, gint64 depth, gint64 count, guint32 seed);
void stack_free(Stack *stack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stack, stack_free)

/* Planes are counted through all frames. */
#define AT(stack, x, y, plane) ((stack)->data[((plane) * (stack)->height + (y)) * (stack)->width + (x)])
#define FOR_SAMPLES(stack, x, y, plane)                                                                                \
    for (gint64 plane = 0; (plane) < (stack)->planes; (plane)++)                                                       \
        for (gint64 y = 0; (y) < (stack)->height; (y)++)                                                               \
            for (gint64 x = 0; (x) < (stack)->width; (x)++)

/* The same shape, and a relative L2 distance of at most `tolerance`. */
void assert_close(const Stack *got, const Stack *expected, double tolerance);
void assert_same_bits(const Stack *got, const Stack *expected);
void assert_contains(const char *text, const char *part);

/* ---- pipeline.c ----
 * A pipeline is launch syntax, or JSON if it begins with '{'. `in index=N` emits inputs[N] (default
 * 0), with `live=true` as a stream of unknown length. `out index=N` collects outputs[N]. */

enum { MOST_STACKS = 8 };

typedef struct {
    const Stack *inputs[MOST_STACKS];
    gint64 limits[BF_LIMIT_PART + 1];
    BfResources *resources; /* NULL for the shared ones */
    BfStack *stack;         /* for the nodes stack-in and stack-out */

    Stack *outputs[MOST_STACKS];
    JsonNode *summary; /* what bf_run_to_json() gave */
    GError *error;
} Trial;

/* Fills in the second half of the trial. */
gboolean trial_run(Trial *trial, const char *pipeline);
void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)
/* The first number at a JSONPath of the summary, such as "$.stages[0].parts". */
double trial_number(const Trial *trial, const char *path);

/* Runs it on the inputs, which end with NULL, and returns outputs[0]. It must succeed, and give the
 * same bits again with batches and parts of one frame. */
Stack *run_pipeline(const char *pipeline, ...) G_GNUC_NULL_TERMINATED;
/* It must fail with the code, and a message that contains `part`. */
void assert_refused(BfError code, const char *part, const char *pipeline, ...) G_GNUC_NULL_TERMINATED;

/* ---- command.c ---- */

typedef struct {
    int status; /* 128 and the number, after a signal */
    char *out, *err;
} Outcome;

/* Runs a shell command line, with `beamflow` on the PATH. */
Outcome *shell(const char *format, ...) G_GNUC_PRINTF(1, 2);
void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)
/* It must exit with `status`, and print `part` on either stream. */
void assert_command(int status, const char *part, const char *command);
/* It must succeed, and the last line that it prints must be just that number. */
void assert_count(gint64 count, const char *command);
void write_text(const char *path, const char *text);
