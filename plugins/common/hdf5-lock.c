#include "hdf5-lock.h"

#include <beamflow.h>

static int depth;
/* The application's way to report errors, which it gets back. */
static H5E_auto2_t report;
static void *report_data;

void hdf5_lock(void)
{
    g_rec_mutex_lock(bf_named_lock("hdf5"));
    if (depth++ == 0) {
        H5Eget_auto2(H5E_DEFAULT, &report, &report_data);
        H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    }
}

void hdf5_unlock(void)
{
    if (--depth == 0) {
        /* A thread that ends with errors on its stack leaks them, and libhdf5 then complains at exit. */
        H5Eclear2(H5E_DEFAULT);
        H5Eset_auto2(H5E_DEFAULT, report, report_data);
    }
    g_rec_mutex_unlock(bf_named_lock("hdf5"));
}

static herr_t take_first(unsigned index G_GNUC_UNUSED, const H5E_error2_t *error, void *data)
{
    char **text = data;

    if (!*text && error->desc)
        *text = g_strdelimit(g_strdup(error->desc), "\n", ' ');
    return 0;
}

char *hdf5_complaint(void)
{
    char *text = NULL;

    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, (void *)&text);
    return text ? text : g_strdup("libhdf5 gives no reason");
}
