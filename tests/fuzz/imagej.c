#include "io/read/imagej.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_assert_cmpint(imagej_images((const char *)bytes, size), >=, 0);
    return 0;
}
