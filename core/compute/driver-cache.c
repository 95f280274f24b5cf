#include "driver-cache.h"

#include <unistd.h>

char *bf_driver_cache_problem(void)
{
    const char *chosen = g_getenv("POCL_CACHE_DIR");
    g_autofree char *folder =
        chosen ? g_strdup(chosen) : g_build_filename(g_get_user_cache_dir(), "pocl", "kcache", NULL);
    g_autofree char *nearest = g_canonicalize_filename(folder, NULL);

    while (!g_file_test(nearest, G_FILE_TEST_EXISTS) && strrchr(nearest, '/') > nearest)
        *strrchr(nearest, '/') = '\0';
    if (g_file_test(nearest, G_FILE_TEST_IS_DIR) && access(nearest, W_OK | X_OK) == 0)
        return NULL;
    return g_strdup_printf("PoCL cannot write to its cache folder %s; set POCL_CACHE_DIR to one that you may write to",
                           folder);
}
