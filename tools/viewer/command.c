/* `beamflow view`. The server is a module, so that no other command loads its libraries. */
#include "../launcher/tomo-options.h"
#include "module.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>

/* Of the common options, only those that limit a run. Returns the library's, which end with NULL. */
static GPtrArray *parse(char ***argv, int *port, GError **error)
{
    static const char *const limits[] = {"devices", "memory",     "device-memory", "scratch",
                                         "threads", "batch-size", "part-size",     NULL};
    g_autoptr(GArray) entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    const GOptionEntry entry = {"port", 0, 0, G_OPTION_ARG_INT, port, "The port on 127.0.0.1 (default: a free one)",
                                "N"};
    g_autoptr(GPtrArray) pairs = add_tomo_options(g_array_append_val(entries, entry));

    for (const GOptionEntry *common = common_options; common->long_name; common++)
        if (g_strv_contains(limits, common->long_name))
            g_array_append_val(entries, *common);
    if (!parse_options(&view_command, &g_array_index(entries, GOptionEntry, 0), FALSE, argv, error) ||
        (g_strv_length(*argv) > 2 &&
         !usage_error(error, "view takes one scan or output, but '%s' follows it", (*argv)[2])) ||
        ((*port < 0 || *port > G_MAXUINT16) && !usage_error(error, "--port %d must be from 1 to 65535", *port)))
        return NULL;
    if ((*argv)[1]) {
        g_ptr_array_add(pairs, g_strdup("scan"));
        g_ptr_array_add(pairs, g_strdup((*argv)[1]));
    }
    g_ptr_array_add(pairs, NULL);
    return g_steal_pointer(&pairs);
}

static const ViewerModule *load_module(GError **error)
{
    g_autofree char *folder = library_folder();
    g_autofree char *path =
        g_build_filename(folder, g_str_has_suffix(folder, "/.libs") ? "." : "beamflow", "viewer.so", NULL);
    void *module = dlopen(path, RTLD_NOW);
    const ViewerModule *viewer = module ? dlsym(module, "bf_viewer_module") : NULL;

    if (!viewer)
        g_set_error(error, BF_ERROR, BF_ERROR_FAILED,
                    "the viewer needs libmicrohttpd; install it (libmicrohttpd-dev on Debian) and build again (%s)",
                    dlerror());
    return viewer;
}

static gboolean view(char ***argv, GError **error)
{
    g_autofree char *address = NULL;
    sigset_t signals;
    int port = 0, number;
    g_autoptr(GPtrArray) pairs = parse(argv, &port, error);
    const ViewerModule *module = pairs ? load_module(error) : NULL;

    if (!module)
        return FALSE;
    /* Before any thread starts, so that this one alone takes them. */
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    g_autoptr(BfResources) resources = session_resources_alone();
    g_autoptr(BfRegistry) registry = load_registry();
    Viewer *viewer = module->start(&(Launch){registry, resources, session_probe_alone, (char **)pairs->pdata, port},
                                   &address, &port, error);
    if (!viewer)
        return FALSE;
    printf("%s\nFrom another computer, first run: ssh -N -L %d:127.0.0.1:%d %s@%s\nCtrl-C ends the viewer.\n", address,
           port, port, g_get_user_name(), g_get_host_name());
    fflush(stdout);

    sigwait(&signals, &number);
    /* A kernel cannot be stopped, so a second signal ends the wait for it. */
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    if (!module->stop(viewer))
        return TRUE;
    g_set_error(error, BF_ERROR, BF_ERROR_CANCELLED, "interrupted before the volume was finished");
    return FALSE;
}

const Command view_command = {"view", "SCAN|DIR", "Tune a scan in a browser, or look at a finished volume",
                              "beamflow view scan --output slices", view};
