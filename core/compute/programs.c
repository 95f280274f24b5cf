#include "programs.h"

#include "driver-cache.h"
#include "text.h"

/* An entry on disk is the SHA-256 of the binary, in hex, then the binary. Drivers crash on damaged
 * binaries, so they never see one. */
enum { DIGEST_LENGTH = 64 };

static char *entry_path(const char *key)
{
    const char *folder = g_getenv("BEAMFLOW_CACHE");
    return folder ? g_build_filename(folder, key, NULL)
                  : g_build_filename(g_get_user_cache_dir(), "beamflow", "programs", key, NULL);
}

static cl_program load(BfGpu *gpu, const char *path, const char *options)
{
    g_autofree char *entry = NULL;
    gsize size = 0;

    if (!g_file_get_contents(path, &entry, &size, NULL) || size <= DIGEST_LENGTH)
        return NULL;
    const guchar *binary = (guchar *)entry + DIGEST_LENGTH;
    size -= DIGEST_LENGTH;
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, binary, size);
    if (memcmp(digest, entry, DIGEST_LENGTH) != 0)
        return NULL;

    cl_program program = clCreateProgramWithBinary(gpu->public.context, 1, &gpu->info->id, &size, &binary, NULL, NULL);
    if (program && clBuildProgram(program, 1, &gpu->info->id, options, NULL, NULL) != CL_SUCCESS)
        g_clear_pointer(&program, clReleaseProgram);
    return program;
}

/* Failing here only costs the next run time. The rename makes it safe among processes. */
static void save(cl_program program, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    size_t size = 0;

    if (g_mkdir_with_parents(folder, 0700) != 0 ||
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS || size == 0)
        return;
    g_autofree char *entry = g_malloc0(DIGEST_LENGTH + size);
    guchar *binary = (guchar *)entry + DIGEST_LENGTH;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) != CL_SUCCESS)
        return;
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, binary, size);
    memcpy(entry, digest, DIGEST_LENGTH);
    g_file_set_contents_full(path, entry, (gssize)(DIGEST_LENGTH + size), G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

static cl_program compile(BfGpu *gpu, const char *source, const char *label, const char *options, GError **error)
{
    cl_int code;
    cl_program program = clCreateProgramWithSource(gpu->public.context, 1, &source, NULL, &code);
    size_t size = 0;

    if (!bf_cl_ok(code, "creating a program", error))
        return NULL;
    g_atomic_int_inc(&gpu->compiled);
    g_debug("compiling %s for %s", label, gpu->info->name);
    code = clBuildProgram(program, 1, &gpu->info->id, options, NULL, NULL);
    if (code == CL_SUCCESS)
        return program;

    clGetProgramBuildInfo(program, gpu->info->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    g_autofree char *log = g_malloc0(size + 1);
    clGetProgramBuildInfo(program, gpu->info->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    clReleaseProgram(program);
    g_autofree char *problem =
        strstr(gpu->info->platform_name, "Portable Computing") ? bf_driver_cache_problem() : NULL;
    if (!problem && strstr(log, "unknown target CPU"))
        problem = g_strdup("the OpenCL driver is older than this processor; install a newer one, such as the system's "
                           "pocl-opencl-icd");
    if (problem) {
        bf_set_error(error, BF_ERROR_DEVICE, "%s does not build: %s", label, problem);
        return NULL;
    }
    bf_set_error(
        error,
        code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS ? BF_ERROR_PIPELINE : BF_ERROR_DEVICE,
        "%s does not build for '%s' (%s):\n%s", label, gpu->info->name, bf_cl_error_name(code), g_strstrip(log));
    return NULL;
}

static char *all_options(const BfGpu *gpu, const char *options)
{
    const BfDeviceInfo *info = gpu->info;
    g_autofree char *name = g_strcanon(g_ascii_strup(info->name, -1), G_CSET_A_2_Z G_CSET_DIGITS, '_');
    const gboolean amd = strstr(info->vendor, "Advanced Micro") || strstr(info->platform_name, "AMD");
    const char *vendor = strstr(info->vendor, "NVIDIA") ? " -DVENDOR_NVIDIA" : amd ? " -DVENDOR_AMD" : "";

    return g_strdup_printf("-DDEVICE_%s%s%s %s", name, vendor, gpu->public.is_cpu ? " -DBF_CPU" : "",
                           options ? options : "");
}

/* Where the kernel is declared. One whose name a macro made comes last. */
static gssize place_in(const char *source, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("\\bvoid\\s+%s\\s*\\(", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int place = G_MAXINT;

    if (regex && g_regex_match(regex, source, 0, &match))
        g_match_info_fetch_pos(match, 0, &place, NULL);
    return place;
}

static int by_place(const void *a, const void *b, void *source)
{
    const gssize difference = place_in(source, *(char *const *)a) - place_in(source, *(char *const *)b);
    return (difference > 0) - (difference < 0);
}

/* Drivers list kernels in any order. */
static char **kernel_names(cl_program program, const char *source)
{
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    g_autofree char *list = g_malloc0(size + 1);
    clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, list, NULL);

    char **names = g_strsplit(list, ";", -1);
    qsort_r(names, g_strv_length(names), sizeof *names, by_place, (void *)source);
    return names;
}

void bf_program_free(BfProgram *program)
{
    clReleaseProgram(program->program);
    g_strfreev(program->kernels);
    g_free(program->label);
    g_free(program);
}

const char *const *bf_program_kernels(BfProgram *program)
{
    static const char *const none[] = {NULL};
    return program && program->kernels ? (const char *const *)program->kernels : none;
}

/* The program with that key, once no other thread is building it. If there is none, it is the caller's to build. */
static BfProgram *find_or_claim(BfGpu *gpu, const char *key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gpu->lock);

    while (g_hash_table_contains(gpu->building, key))
        g_cond_wait(&gpu->built, &gpu->lock);
    BfProgram *program = g_hash_table_lookup(gpu->programs, key);
    if (!program)
        g_hash_table_add(gpu->building, g_strdup(key));
    return program;
}

/* After a failure, each thread that waits tries for itself, and so gets the error too. */
static void end_claim(BfGpu *gpu, const char *key, BfProgram *program)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gpu->lock);

    if (program)
        g_hash_table_insert(gpu->programs, g_strdup(key), program);
    g_hash_table_remove(gpu->building, key);
    g_cond_broadcast(&gpu->built);
}

BfProgram *bf_gpu_program(BfGpu *gpu, const char *source, const char *label, const char *options, GError **error)
{
    const BfDeviceInfo *info = gpu->info;
    g_autofree char *full_options = all_options(gpu, options);
    g_autofree char *identity =
        g_strjoin("\n", info->platform_name, info->name, info->version, info->driver, full_options, source, NULL);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    BfProgram *program = find_or_claim(gpu, key);

    if (program)
        return program;
    /* Built outside the lock, so that different programs build side by side. */
    g_autofree char *path = entry_path(key);
    cl_program built = load(gpu, path, full_options);
    if (!built && (built = compile(gpu, source, label, full_options, error)))
        save(built, path);
    if (built) {
        program = g_new(BfProgram, 1);
        *program = (BfProgram){built, g_strdup(label), kernel_names(built, source)};
    }
    end_claim(gpu, key, program);
    return program;
}
