#include "io/read/edf-header.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    EdfHeader header;

    if (!edf_parse_header((const char *)bytes, size, &header)) {
        g_assert_true(header.length > 0 && (gsize)header.length <= size && header.length % 512 == 0);
        g_assert_true(header.width > 0 && header.height > 0 && header.images > 0 && header.size > 0);
    }
    return 0;
}
