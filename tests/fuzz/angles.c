#include <scan/angles.h>

#include <math.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) angles = angles_parse((const char *)bytes, size, &error);

    g_assert_true((angles != NULL) != (error != NULL));
    for (guint i = 0; angles && i < angles->len; i++)
        g_assert_true(isfinite(g_array_index(angles, double, i)));
    return 0;
}
