#include "edf-header.h"

enum { BLOCK = 512, LONGEST_SIDE = 1 << 30 };

static Stored stored_named(const char *name)
{
    static const struct {
        const char *names[4];
        Stored stored;
    } types[] = {
        {{"UnsignedByte", "Unsigned8", "UnsignedChar"}, {UNSIGNED, 8, FALSE}},
        {{"SignedByte", "Signed8", "SignedChar"}, {SIGNED, 8, FALSE}},
        {{"UnsignedShort", "Unsigned16", "UnsignedShortInteger"}, {UNSIGNED, 16, FALSE}},
        {{"SignedShort", "Signed16", "SignedShortInteger"}, {SIGNED, 16, FALSE}},
        {{"UnsignedInteger", "Unsigned32", "UnsignedLong"}, {UNSIGNED, 32, FALSE}},
        {{"SignedInteger", "Signed32", "SignedLong"}, {SIGNED, 32, FALSE}},
        {{"Unsigned64"}, {UNSIGNED, 64, FALSE}},
        {{"Signed64"}, {SIGNED, 64, FALSE}},
        {{"FloatValue", "Float", "FloatIEEE32"}, {FLOATING, 32, FALSE}},
        {{"DoubleValue", "Double", "DoubleIEEE64"}, {FLOATING, 64, FALSE}},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(types); i++)
        for (const char *const *known = types[i].names; *known; known++)
            if (g_ascii_strcasecmp(name, *known) == 0)
                return types[i].stored;
    return (Stored){0};
}

/* -1 unless the text is a whole number from 1 to `most`. */
static gint64 count_of(const char *text, gint64 most)
{
    gint64 count;
    return g_ascii_string_to_signed(text, 10, 1, most, &count, NULL) ? count : -1;
}

static gint64 length_of(const char *bytes, gsize size)
{
    for (gsize i = 0; i + 1 < MIN(size, EDF_LONGEST_HEADER); i++) {
        const gsize newline = i + 1 + (bytes[i + 1] == '\r');
        if (bytes[i] == '}' && newline < size && bytes[newline] == '\n')
            return (gint64)newline + 1;
    }
    return 0;
}

static const char *parse_entries(char *text, EdfHeader *header)
{
    gboolean big_endian = FALSE;
    char *rest = NULL;

    for (char *key = strtok_r(text, ";\n", &rest); key; key = strtok_r(NULL, ";\n", &rest)) {
        char *value = strchr(key, '=');
        if (!value)
            continue;
        *value++ = 0;
        g_strstrip(key);
        g_strstrip(value);
        if (g_ascii_strcasecmp(key, "Dim_1") == 0)
            header->width = count_of(value, LONGEST_SIDE);
        else if (g_ascii_strcasecmp(key, "Dim_2") == 0)
            header->height = count_of(value, LONGEST_SIDE);
        else if (g_ascii_strcasecmp(key, "Dim_3") == 0)
            header->images = count_of(value, LONGEST_SIDE);
        else if (g_ascii_strcasecmp(key, "Size") == 0 || g_ascii_strcasecmp(key, "EDF_BinarySize") == 0)
            header->size = count_of(value, G_MAXINT64);
        else if (g_ascii_strcasecmp(key, "DataType") == 0)
            header->stored = stored_named(value);
        else if (g_ascii_strcasecmp(key, "ByteOrder") == 0)
            big_endian = g_ascii_strcasecmp(value, "HighByteFirst") == 0;
        else if (g_ascii_strcasecmp(key, "Compression") == 0 && g_ascii_strncasecmp(value, "no", 2) != 0)
            return "its data is compressed, which is not supported";
    }
    header->stored.swapped = big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
    return NULL;
}

const char *edf_parse_header(const char *bytes, gsize size, EdfHeader *header)
{
    gsize start = 0;

    *header = (EdfHeader){.length = length_of(bytes, size), .images = 1};
    while (start < size && g_ascii_isspace(bytes[start]))
        start++;
    if (start == size || bytes[start] != '{')
        return "it does not begin with '{'";
    if (header->length == 0)
        return "it has no end";
    if (header->length % BLOCK != 0)
        return "its length is not a multiple of 512 bytes";

    g_autofree char *text = g_strndup(bytes + start + 1, header->length - start - 1);
    const char *complaint = parse_entries(text, header);
    if (complaint)
        return complaint;
    if (header->width < 1 || header->height < 1 || header->images < 1)
        return "Dim_1 and Dim_2 must be numbers from 1 to 2^30";
    if (header->stored.bits == 0)
        return "its DataType is missing or unknown";
    if (header->width * header->height > ((gint64)1 << 56) / header->images)
        return "it claims more than any file holds";

    const gint64 data = (gint64)stored_bytes(header->stored, header->width) * header->height * header->images;
    if (header->size == 0)
        header->size = data;
    if (header->size != data && header->size != (data + BLOCK - 1) / BLOCK * BLOCK)
        return "its Size does not fit Dim_1, Dim_2 and DataType";
    return NULL;
}
