/* From a file's name to its writer. */
#include "io/files.h"
#include "writer.h"

/* The linker gathers every WRITER between these two. */
extern const Writer *const writers[] __asm__("__start_bf_writers") __attribute__((visibility("hidden")));
extern const Writer *const writers_end[] __asm__("__stop_bf_writers") __attribute__((visibility("hidden")));

static const Writer *by_ending(const char *path)
{
    for (const Writer *const *writer = writers; writer < writers_end; writer++)
        if (has_ending(path, (*writer)->endings) && !(*writer)->property)
            return *writer;
    return NULL;
}

char *split_dataset(char *name)
{
    for (char *colon = strchr(name, ':'); colon; colon = strchr(colon + 1, ':')) {
        *colon = '\0';
        if (by_ending(name) && by_ending(name)->has_datasets)
            return colon + 1;
        *colon = ':';
    }
    return NULL;
}

static void refuse_ending(BfTask *task, const char *filename)
{
    g_autoptr(GString) endings = g_string_new(NULL), forms = g_string_new(NULL);

    for (const Writer *const *writer = writers; writer < writers_end; writer++) {
        if ((*writer)->has_datasets && !(*writer)->property)
            g_string_append_printf(forms, ", or be like FILE%s:/group/name", (*writer)->endings[0]);
        for (const char *const *ending = (*writer)->endings; *ending && !(*writer)->has_datasets; ending++)
            g_string_append_printf(endings, "%s%s", endings->len ? ", " : "", *ending);
    }
    bf_fail(task, BF_ERROR_PIPELINE, "filename=%s must end in one of %s%s", filename, endings->str, forms->str);
}

const Writer *writer_for(BfTask *task, const char *filename)
{
    g_autofree char *path = g_strdup(filename);
    const char *dataset = split_dataset(path);
    const Writer *writer = by_ending(path);

    if (!writer) {
        refuse_ending(task, filename);
        return NULL;
    }
    if (writer->has_datasets && (!dataset || !*dataset || g_str_has_suffix(dataset, "/"))) {
        bf_fail(task, BF_ERROR_PIPELINE, "filename=%s must name a dataset, as in %s:/data", filename, path);
        return NULL;
    }
    for (const Writer *const *other = writers; other < writers_end; other++)
        if ((*other)->property && bf_int(task, (*other)->property) && has_ending(path, (*other)->endings))
            return *other;
    return writer;
}
