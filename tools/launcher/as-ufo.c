/* Runs a command with our programs and Python modules in the place of UFO's. */
#include "launcher.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* Where the build installs these two, seen from the libraries. */
extern const char ufo_from_lib[], python_from_lib[];

static const char *const variables[] = {"PATH", "PYTHONPATH", "GI_TYPELIB_PATH"};

static void put_first(const char *variable, const char *folder)
{
    const char *before = g_getenv(variable);
    g_autofree char *value = g_strjoin(":", folder, before && *before ? before : NULL, NULL);

    g_setenv(variable, value, TRUE);
}

static void set_variables(void)
{
    g_autofree char *libraries = library_folder();
    /* A build folder has another layout. */
    const char *uninstalled = g_getenv("BEAMFLOW_UFO_DIR");
    g_autofree char *folder = g_canonicalize_filename(uninstalled ? uninstalled : ufo_from_lib, libraries);
    g_autofree char *python = g_canonicalize_filename(python_from_lib, libraries);
    g_autofree char *typelib = g_build_filename(folder, "Ufo-0.0.typelib", NULL);

    /* Packages put `beamflow` where Python finds it by itself. */
    if (g_file_test(python, G_FILE_TEST_IS_DIR))
        put_first("PYTHONPATH", python);
    for (gsize i = 0; i < G_N_ELEMENTS(variables); i++)
        put_first(variables[i], folder);
    if (!g_file_test(typelib, G_FILE_TEST_EXISTS))
        fprintf(stderr, "beamflow: warning: gi.repository.Ufo is missing, as this build had no g-ir-compiler\n");
}

static gboolean as_ufo(char ***argv, GError **error)
{
    char **command = *argv + 1;

    /* All from the command's name on is its own. */
    if (*command && g_str_equal(*command, "--"))
        command++;
    else if (*command && **command == '-')
        return parse_options(&as_ufo_command, (const GOptionEntry[]){{0}}, FALSE, argv, error) &&
               usage_error(error, "as-ufo takes a command");
    set_variables();
    if (*command) {
        /* What main() ignores would stay ignored. */
        signal(SIGPIPE, SIG_DFL);
        signal(SIGXFSZ, SIG_DFL);
        execvp(*command, command);
        return usage_error(error, "cannot run %s: %s", *command, g_strerror(errno));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(variables); i++) {
        g_autofree char *value = g_shell_quote(g_getenv(variables[i]));
        printf("export %s=%s\n", variables[i], value);
    }
    return TRUE;
}

const Command as_ufo_command = {"as-ufo", "[COMMAND...]",
                                "Run a command with Beamflow in UFO's place, or print the variables for that",
                                "beamflow as-ufo tofu tomo --sinograms sinos --output slice-%04i.tif", as_ufo};
