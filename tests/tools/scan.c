/* What `reconstruct` finds in a scan. */
#include "support/test.h"

#include <hdf5.h>

#define FIND "beamflow reconstruct --axis 3 --output out --dump graph.json "

/* `f NAME FRAMES` makes a stack of 8 x 2 images, and `s PREFIX FILES` a series. */
static void make(const char *files)
{
    g_autofree char *command =
        g_strconcat("set -e; rm -rf scan; mkdir scan; cd scan\n"
                    "f() { mkdir -p \"$(dirname \"$1\")\"; for n in $(seq $2); do printf "
                    "'{%-509s}\\n%16s' 'Dim_1=8;Dim_2=2;DataType=UnsignedByte;' x; done > \"$1.edf\"; }\n"
                    "s() { for i in $(seq $2); do f \"$1$i\" 1; done; }\n",
                    files, NULL);
    assert_command(0, "", command);
}

/* The notes that it must print end with NULL. */
static void assert_finds(const char *arguments, ...)
{
    g_autoptr(Outcome) outcome =
        shell(FIND "%s 2>&1 | sed \"s|$(pwd -P)/||; s| of 8 x 2||\"; exit ${PIPESTATUS[0]}", arguments);
    va_list notes;

    va_start(notes, arguments);
    for (const char *note; (note = va_arg(notes, const char *));)
        assert_contains(outcome->out, note);
    va_end(notes);
    g_assert_cmpint(outcome->status, ==, 0);
}

TEST("/scan/folders")
{
    make("s radios/a 11; s Flats/a 2; s flats2/a 3; s darks/a 4; s slices/a 5; s previews/a 6");
    assert_finds("scan", "projections: 11 in scan/radios", "flats: 2 in scan/Flats", "flats-after: 3 in scan/flats2",
                 "darks: 4 in scan/darks", "not used: scan/previews\n", NULL);
    make("for i in $(seq 16); do f tomo/p${i}_$i.5deg 1; done");
    assert_finds("scan", "projections: 16 in scan/tomo\n", "flats and darks: none found", NULL);
    make("s tomo_ 11; s tomo_flat_ 2; s tomo_flat_2_ 3; f tomo_dark 4; seq 0 10 100 > tomo_angles.csv");
    assert_finds("scan", "projections: 11 in", "flats: 2 in", "flats-after: 3 in", "darks: 4 in scan/tomo_dark.edf",
                 "0 to 100 degrees", NULL);
    make("s 'bone[1]*' 5; s ob_ 2; s dc_ 3");
    assert_finds("scan", "projections: 5 in", "flats: 2 in scan/ob_*", "darks: 3 in scan/dc_*", NULL);
    make("s raw/proj_ 5; s raw/white_ 2; f raw/scan7_dark 3");
    assert_finds("scan", "projections: 5 in scan/raw/proj_*", "flats: 2 in", "darks: 3 in", NULL);
}

TEST("/scan/ambiguous-folders-name-the-option")
{
    make("s tomo/a 3; s proj/a 4; s ref/a 1; s white/a 2");
    assert_command(2, "say which with --projections", FIND "scan");
    assert_command(2, "say which with --flats", FIND "scan --projections scan/proj");
    assert_finds("scan --projections scan/proj --flats scan/white", "projections: 4 in", "flats: 2 in", NULL);
    make("s tomo/first_ 3; s tomo/second_ 3");
    assert_command(2, "say which with --projections", FIND "scan");
    make("s tomo/a 3; mkdir flats");
    assert_command(1, "flats: there is no image file", FIND "scan");
}

TEST("/scan/angle-files-as-people-save-them")
{
    static const char *const alike[] = {
        "-1.5\n30\n60.25\n",
        "\xef\xbb\xbf-1.5\r\n\r\n30\r\n60.25",
        "Scan 7\rangle (deg)\r-1.5\r30\r60.25\r",
        "\"theta\"\n\"-1,5\"\n\"30\"\n\"60,25\"\n",
        "# saved today\n \u22121.5\xc2\xb0;\n+3e1\t# second\n60.25,\n;;\n",
        "time,angle\n5,-1.5\n9,30\n14,60.25\n",
        "angle [rad]\n-0.0261799388\n0.5235987756\n1.0515608743\n",
    };
    static const char *const refused[][2] = {
        {"0\n30\n60\n90\n", "has 4 angles, but there are 3"},
        {"0\n3O\n60\n", "line 2: '3O'"},
        {"nan\n30\n60\n", "line 1: 'nan'"},
        {"angle\n(5)\n30\n60\n", "line 2: '(5)'"},
        {"N/A\n30\n60\n", "line 1: 'N/A'"},
        {"1 0\n2 30\n3 60\n", "line 1: '1 0'"},
        {"1,0\n2,30\n3,60\n", "line 1: the comma"},
        {"time,place\n5,0\n9,30\n14,60\n", "line 2: the comma"},
        {"0\n.4\n.8\n1.2\n1.6\n2\n2.4\n2.8\n", "look like radians"},
        {"5\n5\n5\n", "all angles are 5"},
        {"", "no angle"},
    };

    make("s tomo/a 3");
    for (gsize i = 0; i < G_N_ELEMENTS(alike); i++) {
        write_text("scan/angles.txt", alike[i]);
        assert_finds("scan", "angles: -1.5 to 60.25 degrees", NULL);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(refused); i++) {
        write_text("scan/angles.txt", refused[i][0]);
        assert_command(1, refused[i][1], FIND "scan");
    }
    assert_command(1, "UTF-16", "printf '\\xff\\xfe0\\0' > a.txt;" FIND "scan --angles a.txt");
}

static hid_t create(hid_t file, const char *name, hid_t type, int rank, const hsize_t *size, const void *data)
{
    const hid_t links = H5Pcreate(H5P_LINK_CREATE), space = H5Screate_simple(rank, size, NULL);

    H5Pset_create_intermediate_group(links, 1);
    const hid_t dataset = H5Dcreate2(file, name, type, space, links, H5P_DEFAULT, H5P_DEFAULT);
    g_assert_cmpint(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data), >=, 0);
    H5Sclose(space);
    H5Pclose(links);
    return dataset;
}

static void add_frames(hid_t file, const char *name, hsize_t count)
{
    g_autofree char *zeros = g_malloc0(count * 16);
    H5Dclose(create(file, name, H5T_NATIVE_UINT8, 3, (hsize_t[]){count, 2, 8}, zeros));
}

static void add_numbers(hid_t file, const char *name, const char *unit, hsize_t count, const double *numbers)
{
    const hid_t dataset = create(file, name, H5T_NATIVE_DOUBLE, 1, &count, numbers);
    const hid_t text = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR);

    H5Tset_size(text, H5T_VARIABLE);
    if (unit) {
        const hid_t attribute = H5Acreate2(dataset, "units", text, space, H5P_DEFAULT, H5P_DEFAULT);
        H5Awrite(attribute, text, (const void *)&unit);
        H5Aclose(attribute);
    }
    H5Sclose(space);
    H5Tclose(text);
    H5Dclose(dataset);
}

TEST("/scan/data-exchange")
{
    const hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);

    add_frames(file, "exchange/data", 3);
    add_frames(file, "exchange/data_white", 2);
    add_frames(file, "exchange/data_dark", 1);
    add_numbers(file, "exchange/theta", "rad", 3, (double[]){0, G_PI / 3, 2 * G_PI / 3});
    add_numbers(file, "other", NULL, 3, (double[]){10, 20, 30});
    add_numbers(file, "measurement/instrument/monochromator/energy", "eV", 1, (double[]){25000});
    H5Fclose(file);
    assert_finds("a.h5", "projections: 3 in a.h5:/exchange/data\n", "flats: 2", "darks: 1", "0 to 120 degrees",
                 "energy: 25 keV", NULL);
    assert_finds(". --angles a.h5:/other", "projections: 3", "10 to 30 degrees", NULL);
}

static void add_entry(hid_t file, const char *name, hsize_t keys)
{
    const hid_t entry = H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);

    add_frames(entry, "instrument/detector/data", 10);
    add_numbers(entry, "instrument/detector/image_key", NULL, keys, (double[]){2, 1, 1, 0, 3, 0, 0, 1, 2, 0});
    add_numbers(entry, "instrument/detector/image_key_control", NULL, keys, (double[]){2, 1, 1, 0, 3, 0, 0, 1, 2, -1});
    add_numbers(entry, "sample/rotation_angle", "degree", 10, (double[]){0, 0, 0, 5, 0, 65, 125, 0, 0, 90});
    add_numbers(entry, "instrument/detector/distance", "mm", 1, (double[]){150});
    add_numbers(entry, "instrument/detector/x_pixel_size", "um", 1, (double[]){6.5});
    add_numbers(entry, "instrument/beam/incident_energy", "keV", 1, (double[]){19});
    H5Lcreate_external("gone.h5", "/x", entry, "instrument/monitor", H5P_DEFAULT, H5P_DEFAULT);
    H5Gclose(entry);
}

TEST("/scan/nexus")
{
    hid_t file = H5Fcreate("a.nx", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);

    add_entry(file, "one", 10);
    H5Fclose(file);
    assert_finds("a.nx", "projections: 3 in a.nx:/one/instrument/detector/data, images 3:4,5:7", "images 1:3\n",
                 "flats-after: 1", "images 0:1,8:9", "5 to 125 degrees", "19 keV", "0.15 m", "6.5e-06 m", NULL);
    assert_command(0, "\"3:4,5:7\"", "cat graph.json");

    file = H5Fopen("a.nx", H5F_ACC_RDWR, H5P_DEFAULT);
    add_entry(file, "two", 9);
    H5Fclose(file);
    assert_command(1, "several scans", FIND "a.nx");
    assert_finds("a.nx:/one", "projections: 3", NULL);
    assert_command(1, "9 keys, but there are 10 frames", FIND "a.nx:/two");

    file = H5Fopen("a.nx", H5F_ACC_RDWR, H5P_DEFAULT);
    H5Ldelete(file, "two/instrument/detector/data", H5P_DEFAULT);
    H5Lcreate_external("frames.h5", "/data", file, "two/instrument/detector/data", H5P_DEFAULT, H5P_DEFAULT);
    H5Fclose(file);
    assert_command(1, "in the file frames.h5", FIND "a.nx:/two");
}
