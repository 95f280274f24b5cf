#include "cluster.h"

#include "launcher.h"

#include <dlfcn.h>
#include <glob.h>
#include <json-glib/json-glib.h>
#include <stdio.h>

static const Link *mpi;
static Place place = {0, 1, 0, 1};

/* As Open MPI, Slurm's PMI and Slurm's job steps announce it. */
static gint64 processes_started(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};

    for (gsize i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]))
            return g_ascii_strtoll(g_getenv(variables[i]), NULL, 10);
    return 1;
}

static void leave(int status, void *unused G_GNUC_UNUSED)
{
    fflush(NULL);
    mpi->leave(status);
}

gboolean cluster_join(GError **error)
{
    const gint64 started = processes_started();

    if (started <= 1 || mpi)
        return TRUE;
    g_autofree char *folder = library_folder();
    g_autofree char *built = g_build_filename(folder, "mpi.so", NULL);
    g_autofree char *installed = g_build_filename(folder, "beamflow", "mpi.so", NULL);
    /* Open MPI's own modules look for its symbols among the global ones. */
    void *module = dlopen(g_str_has_suffix(folder, "/.libs") ? built : installed, RTLD_NOW | RTLD_GLOBAL);

    mpi = module ? dlsym(module, "bf_mpi_link") : NULL;
    if (!mpi) {
        g_set_error(error, BF_ERROR, BF_ERROR_FAILED,
                    "%ld processes were started, but this build has no MPI (%s); give each its --share I/%ld", started,
                    dlerror(), started);
        return FALSE;
    }
    place = mpi->join();
    on_exit(leave, NULL);
    if (place.size != started)
        g_set_error(
            error, BF_ERROR, BF_ERROR_FAILED,
            "%ld processes were started, but MPI connects %d; use srun --mpi=pmix, or give each its --share I/%ld",
            started, place.size, started);
    return place.size == started;
}

const Place *cluster_place(void)
{
    return &place;
}

GStrv cluster_gather(const char *text)
{
    return mpi ? mpi->gather(text) : g_strdupv((char *[]){(char *)text, NULL});
}

void cluster_agree_on_failure(const GError *error)
{
    g_auto(GStrv) failures = cluster_gather(error ? "failed" : "");
    int first = 0;

    while (failures[first] && !*failures[first])
        first++;
    while (failures[first] && first != place.rank)
        g_usleep(G_USEC_PER_SEC);
}

/* NVIDIA's and AMD's devices for computing. A card that only drives a console has neither. */
static gboolean host_has_gpu(void)
{
    glob_t found = {0};
    const gboolean any = glob("/dev/{nvidia[0-9]*,kfd}", GLOB_BRACE, NULL, &found) == 0;

    globfree(&found);
    return any;
}

/* mpirun may not pass on what the OpenCL loader needs to find a driver. */
static void warn_of_hidden_gpu(JsonArray *devices)
{
    for (guint i = 0; i < json_array_get_length(devices); i++)
        if (!g_str_equal(json_object_get_string_member(json_array_get_object_element(devices, i), "type"), "cpu"))
            return;
    fprintf(
        stderr,
        "beamflow: warning: rank %d sees only a CPU, but %s has a GPU; pass on OCL_ICD_FILENAMES or OCL_ICD_VENDORS "
        "with mpirun -x, or give --devices cpu\n",
        place.rank, g_get_host_name());
}

GPtrArray *selected_devices(JsonArray *devices)
{
    GPtrArray *selected = g_ptr_array_new();

    for (guint i = 0; devices && i < json_array_get_length(devices); i++)
        if (json_object_get_boolean_member(json_array_get_object_element(devices, i), "selected"))
            g_ptr_array_add(selected, json_array_get_object_element(devices, i));
    return selected;
}

gint64 card_memory(JsonObject *device)
{
    const gboolean is_card = g_str_equal(json_object_get_string_member(device, "type"), "gpu") &&
                             !json_object_get_boolean_member(device, "integrated");
    return is_card ? json_object_get_int_member(device, "memory") : 0;
}

char *cluster_devices(const char *devices, gint64 *memory)
{
    const gboolean expects_gpu =
        place.size > 1 && place.host_rank == 0 && !devices && !g_getenv("BEAMFLOW_DEVICES") && host_has_gpu();
    g_autoptr(BfResources) all = place.host_size > 1 || expects_gpu ? bf_resources_new(devices) : NULL;
    g_autofree char *text = all ? bf_resources_to_json(all, NULL) : NULL;
    g_autoptr(JsonNode) list = text ? json_from_string(text, NULL) : NULL;
    g_autoptr(GPtrArray) selected = selected_devices(list ? json_node_get_array(list) : NULL);

    if (expects_gpu && selected->len > 0)
        warn_of_hidden_gpu(json_node_get_array(list));
    /* A run that needs a device will say why there is none. */
    if (selected->len == 0 || place.host_size == 1)
        return g_strdup(devices);

    const int count = (int)selected->len, first = place.host_rank % count;
    const int users = (place.host_size - first - 1) / count + 1;
    GString *own = g_string_new(NULL);
    for (int i = first; i < count; i += place.host_size)
        g_string_append_printf(own, "%s%ld", i > first ? "," : "",
                               json_object_get_int_member(selected->pdata[i], "index"));
    /* Ranks that have one card between them split its memory. */
    if (users > 1 && !*memory)
        *memory = card_memory(selected->pdata[first]) / 2 / users;
    return g_string_free(own, FALSE);
}
