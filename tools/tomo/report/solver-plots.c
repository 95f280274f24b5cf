/* The plots of an iterative method in report.html. Their values span decades. */
#include "report.h"

enum { SIDE = 400, LEFT = 56, MARGIN = 30, TICKS = 3 };

typedef struct {
    double x, y; /* y is a logarithm */
} Point;

static int by_x(const void *a, const void *b)
{
    return (((const Point *)a)->x > ((const Point *)b)->x) - (((const Point *)a)->x < ((const Point *)b)->x);
}

static Point on_page(Point point, Point low, Point high)
{
    return (Point){LEFT + (SIDE - LEFT - MARGIN) * (point.x - low.x) / MAX(high.x - low.x, 1e-9),
                   SIDE - MARGIN - (SIDE - 2 * MARGIN) * (point.y - low.y) / MAX(high.y - low.y, 1e-9)};
}

/* Opens a figure. Without `xs` the values belong to iterations; with them, both scales are logarithmic. */
static void add_log_plot(GString *page, const float *xs, const float *ys, int count, double marked, const char *name)
{
    g_autofree Point *points = g_new0(Point, count);
    Point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};

    for (int i = 0; i < count; i++) {
        points[i] = (Point){xs ? logf(xs[i]) : (double)i + 1, log(fmax(ys[i], 1e-30))};
        low = (Point){MIN(low.x, points[i].x), MIN(low.y, points[i].y)};
        high = (Point){MAX(high.x, points[i].x), MAX(high.y, points[i].y)};
    }
    qsort(points, count, sizeof *points, by_x);
    g_string_append_printf(page, "<figure><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n", SIDE, SIDE,
                           name);
    for (int i = 0; i < TICKS; i++) {
        const Point tick = {low.x + (high.x - low.x) * i / (TICKS - 1), low.y + (high.y - low.y) * i / (TICKS - 1)};
        const Point at = on_page(tick, low, high);
        g_string_append_printf(page,
                               "<path d=\"M%.1f %dV%dM%d %.1fH%d\" stroke=\"#d0d7de\"/>"
                               "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.4g</text>"
                               "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.3g</text>\n",
                               at.x, MARGIN, SIDE - MARGIN, LEFT, at.y, SIDE - MARGIN, at.x, SIDE - 10,
                               xs ? exp(tick.x) : tick.x, LEFT - 4, at.y + 4, exp(tick.y));
    }
    if (marked > 0)
        g_string_append_printf(page, "<path d=\"M%.1f %dV%d\" stroke=\"#cf222e\" stroke-dasharray=\"4\"/>\n",
                               on_page((Point){log(marked), low.y}, low, high).x, MARGIN, SIDE - MARGIN);
    g_string_append(page, "<polyline fill=\"none\" stroke=\"#0969da\" stroke-width=\"1.5\" points=\"");
    for (int i = 0; i < count; i++)
        g_string_append_printf(page, "%.1f,%.1f ", on_page(points[i], low, high).x, on_page(points[i], low, high).y);
    g_string_append_printf(page, "\"/></svg>\n<figcaption>%s", name);
}

void add_solver_plots(GString *page, const Solver *solver)
{
    const SolverLog *log = solver->log;

    if (!solver->method || log->trials + log->iterations == 0)
        return;
    const gboolean is_tv = g_str_equal(solver->method, "tv");
    const double chosen = is_tv ? solver->strength : solver->iterations;
    g_string_append_printf(page, "<h2>Iterative method: %s</h2>\n<section>\n", solver->method);
    if (log->trials) {
        add_log_plot(page, log->tried, log->scores, log->trials, chosen,
                     is_tv ? "Choice of strength" : "Choice of iterations");
        g_string_append_printf(page,
                               ": how badly each trial predicts the views that it did not see. The dashed line is the "
                               "choice, %g.</figcaption></figure>\n",
                               chosen);
    }
    if (log->iterations) {
        add_log_plot(page, NULL, log->change, log->iterations, NAN, "Convergence");
        g_string_append(
            page,
            ": the share by which each iteration changed the slices around the middle one.</figcaption></figure>\n");
        add_log_plot(page, NULL, log->misfit, log->iterations, NAN, "Misfit");
        g_string_append(
            page,
            ": the share of their data that those slices did not explain in each iteration.</figcaption></figure>\n");
    }
    g_string_append(page, "</section>\n");
}
