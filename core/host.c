#include "host.h"

#include <beamflow.h>
#include <dlfcn.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

GPtrArray *bf_search_path(const char *variable, const char *name)
{
    static const char in_this_library = 0;
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    const char *list = g_getenv(variable);
    g_auto(GStrv) entries = g_strsplit(list ? list : "", ":", -1);
    Dl_info library;

    for (char **entry = entries; *entry; entry++)
        if (**entry)
            g_ptr_array_add(folders, g_strdup(*entry));
    if (dladdr(&in_this_library, &library)) {
        g_autofree char *folder = g_path_get_dirname(library.dli_fname);
        g_ptr_array_add(folders, g_build_filename(folder, "beamflow", name, NULL));
    }
    return folders;
}

/* The number after `key` in a small system file, or G_MAXINT64. */
static gint64 number_in(const char *path, const char *key)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !strstr(text, key))
        return G_MAXINT64;
    const gint64 number = g_ascii_strtoll(strstr(text, key) + strlen(key), NULL, 10);
    return number > 0 ? number : G_MAXINT64;
}

/* Slurm and containers put the limit on some ancestor of our group. */
static gint64 group_limit(const char *root, const char *group, const char *file)
{
    g_autofree char *folder = g_strconcat(root, group, NULL);
    gint64 limit = G_MAXINT64;

    while (strlen(folder) >= strlen(root)) {
        g_autofree char *path = g_build_filename(folder, file, NULL);
        const gint64 here = number_in(path, "");
        limit = MIN(limit, here);
        *strrchr(folder, '/') = '\0';
    }
    return limit;
}

gint64 bf_host_memory(void)
{
    const gint64 available_kib = number_in("/proc/meminfo", "MemAvailable:");
    gint64 bytes = available_kib < G_MAXINT64 ? available_kib * 1024 : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    g_autofree char *groups = NULL;
    struct rlimit space;

    g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(groups ? groups : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *old_style = strstr(*line, ":memory:");
        gint64 limit = G_MAXINT64;
        if (g_str_has_prefix(*line, "0::"))
            limit = group_limit("/sys/fs/cgroup", *line + strlen("0::"), "memory.max");
        else if (old_style)
            limit = group_limit("/sys/fs/cgroup/memory", old_style + strlen(":memory:"), "memory.limit_in_bytes");
        bytes = MIN(bytes, limit);
    }
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur < (rlim_t)bytes)
        bytes = (gint64)space.rlim_cur;
    return bytes;
}

int bf_host_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : (int)g_get_num_processors();
}

GRecMutex *bf_named_lock(const char *name)
{
    static GMutex table_lock;
    static GHashTable *table;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table_lock);

    if (!table)
        table = g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(table, name)) {
        GRecMutex *lock = g_new(GRecMutex, 1);
        g_rec_mutex_init(lock);
        g_hash_table_insert(table, g_strdup(name), lock);
    }
    return g_hash_table_lookup(table, name);
}
