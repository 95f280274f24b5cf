/* --part, --resume and MPI give the bytes of a plain run. */
#include "support/test.h"

#define MPIRUN                                                                                                         \
    "mpirun --allow-run-as-root --oversubscribe --mca btl self,tcp --mca btl_tcp_if_include lo "                       \
    "--mca oob_tcp_if_include lo "

/* One of each way in which frames lie in files. */
static const char *const outputs[] = {"a.tif", "a.h5:/data", "%03i.tif bytes-per-file=0", "%i.raw bytes-per-file=5000"};

static void make_input(gint64 frames)
{
    g_autoptr(Stack) stack = stack_random(16, 16, 1, frames, 1);
    g_auto(Trial) trial = {.inputs = {stack}};

    g_assert_true(trial_run(&trial, "in ! write filename=in.tif"));
}

/* Writes g.json, and what a plain run of it makes into plain/. */
static void prepare(const char *filters, const char *output)
{
    g_autofree char *command =
        g_strdup_printf("rm -rf out plain; beamflow launch --dump g.json read path=in.tif ! %s write filename=out/%s "
                        "&& beamflow run g.json && mv out plain",
                        filters, output);
    assert_command(0, "", command);
}

static void count_frames(BfTask *task)
{
    bf_copy(task, bf_out(task), 0, bf_in(task, 0));
    bf_publish(task, "frames", (double)bf_in(task, 0)->count);
    bf_publish(task, "least", (double)bf_in(task, 0)->first);
}

TEST("/shares/results-are-merged")
{
    static const BfResult results[] = {{"frames", BF_MERGE_SUM, "Seen"}, {"least", BF_MERGE_MIN, "Index"}, {0}};
    static const BfFilter filter = {.name = "tally",
                                    .summary = "Count frames",
                                    .kind = BF_FRAME,
                                    .flags = BF_ON_HOST,
                                    .results = results,
                                    .process = count_frames};
    const char *const words[] = {"dummy-data number=10 ! tally ! write filename=a.raw", NULL};
    g_auto(GStrv) summaries = g_new0(char *, 4);
    double value;

    g_assert_true(bf_registry_add(test_registry(), &filter, NULL));
    g_autoptr(BfGraph) graph = bf_graph_parse(test_registry(), words, BF_PARSE_DEFAULT, NULL);
    for (int i = 0; i < 3; i++) {
        g_autoptr(BfRun) run = bf_run_new(graph, test_resources());
        bf_run_set_share(run, i, 3);
        g_assert_true(bf_run_execute(run, NULL));
        g_assert_cmpint(bf_run_is_complete(run), ==, i == 2);
        summaries[i] = bf_run_to_json(run);
        if (i < 2)
            continue;
        g_assert_true(bf_run_result(run, "tally", "frames", &value) && value == 3);
        g_assert_true(bf_run_merge(run, (const char *const *)summaries, NULL));
        g_assert_true(bf_run_result(run, "tally", "frames", &value) && value == 10);
        g_assert_true(bf_run_result(run, "tally", "least", &value) && value == 0);
    }
}

TEST("/shares/parts-in-any-order")
{
    make_input(23);
    for (gsize i = 0; i < G_N_ELEMENTS(outputs); i++) {
        prepare("", outputs[i]);
        assert_command(0, "last share", "beamflow run g.json --part 3/3 && beamflow run g.json --part 1/3");
        assert_command(0, "", "test ! -e out/a.tif && test ! -e out/a.h5");
        assert_command(0, "", "beamflow run g.json --part 2/3 && diff -r out plain && rm -r out");
        assert_command(0, "", "seq 0 4 | xargs -P 5 -I I beamflow run g.json --part I/5 && diff -r out plain");
    }
}

TEST("/shares/refusals")
{
    make_input(4);
    assert_command(2, "must be I/N", "beamflow launch --part 4/3 read path=in.tif ! write filename=a.tif");
    assert_command(2, "cannot be split into shares: node 'write'",
                   "beamflow launch --part 1/2 read path=in.tif ! write filename=%i.tif append=true");
    assert_command(
        0, "too short to be split",
        "for i in 1 2; do beamflow launch --part $i/2 read path=in.tif number=1 ! write filename=one.tif; done"
        " && test -e one.tif -a ! -e one.tif.partial");
    assert_command(2, "node 'monitor' needs its whole stream",
                   "beamflow launch --part 1/2 read path=in.tif ! monitor ! write filename=a.tif");
    assert_command(2, "cannot be resumed: node 'write'", "beamflow launch --resume read path=in.tif ! write");
    assert_command(0, "", "beamflow launch --part 1/2 read path=in.tif ! write filename=a.tif");
    assert_command(2, "the pipeline has changed",
                   "beamflow launch --part 2/2 read path=in.tif ! write filename=a.tif bits=8");
    assert_command(2, "the pipeline has changed",
                   "beamflow launch --resume read path=in.tif ! write filename=a.tif bits=8");
    assert_command(2, "the input files have changed",
                   "touch -d yesterday in.tif && beamflow launch --resume read path=in.tif ! write filename=a.tif");
    assert_command(0, "", "beamflow launch read path=in.tif ! write filename=a.tif && test ! -e a.tif.partial");
}

TEST("/shares/reconstruct")
{
    assert_command(0, "",
                   "beamflow phantom scan --width 64 --rows 10 --views 60 && "
                   "beamflow reconstruct scan --method direct --bits 16 --output plain");
    assert_command(0, "",
                   "for i in 2 1; do test ! -e out/report.json && "
                   "beamflow reconstruct scan --method direct --bits 16 --output out --part $i/2 || exit; done; "
                   "test -e out/report.json && diff -r -x '*.json' -x '*.html' out plain");
}

TEST("/shares/resume-makes-only-what-is-missing")
{
    make_input(12);
    prepare("", outputs[2]);
    /* Links show that files are not written again, and the trace that they are not read. */
    assert_command(0, "", "beamflow run g.json --part 2/3 && rm out/006.tif && ln out/00[457].tif .");
    assert_command(0, "", "beamflow run g.json --resume --batch-size 1 --trace=t.json && diff -r out plain");
    assert_command(0, "", "for f in 00{4,5,7}.tif; do test $f -ef out/$f || exit; done");
    assert_command(0, "reads 9.", "echo reads $(grep -o '\"cat\" *: *\"read\"' t.json | wc -l).");
}

TEST("/shares/resume-after-kills")
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);

    make_input(600);
    for (gsize i = 0; i < G_N_ELEMENTS(outputs); i++) {
        prepare("", outputs[i]);
        /* Counted from when the record appears, so that most kills fall among the writes. */
        for (int kill = 0; kill < 4; kill++) {
            g_autoptr(Outcome) killed =
                shell("beamflow run g.json --batch-size 1 %s & "
                      "while kill -0 $! && ! compgen -G 'out/*.partial' && ! compgen -G 'out/.*.partial'; do :; done; "
                      "sleep 0.%03d; kill -9 $!; wait $!",
                      kill > 1 ? "--resume" : "", g_rand_int_range(random, 0, 30));
            g_assert_true(killed->status == 0 || killed->status == 128 + 9);
            assert_command(0, "",
                           "shopt -s nullglob; for f in out/*; do test -d $f || cmp $f plain/${f#out/} || exit; done");
        }
        assert_command(0, "", "beamflow run g.json --resume && diff -r out plain");
    }
}

static gboolean has_mpi(void)
{
    g_autoptr(Outcome) found = shell("type mpirun && test -e \"$(dirname \"$(type -p beamflow)\")/mpi.la\"");

    if (found->status != 0)
        g_test_skip("built without MPI");
    /* Open MPI does not free all that it allocates. */
    g_setenv("OMPI_MCA_mca_base_env_list", "ASAN_OPTIONS=detect_leaks=0", TRUE);
    return found->status == 0;
}

TEST("/shares/mpi-ranks")
{
    if (!has_mpi())
        return;
    make_input(23);
    prepare("", outputs[0]);
    assert_command(0, "", MPIRUN "-n 1 beamflow run g.json && diff -r out plain && rm -r out");
    assert_command(0, "", MPIRUN "-n 5 beamflow run g.json && diff -r out plain");
    prepare("clip min=1 !", outputs[2]);
    assert_command(0, "Rank 1, device 1",
                   "BEAMFLOW_DEVICES=cpu " MPIRUN "-n 2 beamflow run g.json && diff -r out plain");
    assert_command(0, "repair: repaired = 46\n",
                   MPIRUN
                   "-n 2 beamflow launch read path=in.tif ! calculate 'expression=y == 3 && x % 8 == 4 ? NAN : v' ! "
                   "repair ! null");
    assert_command(2, "cannot be split", MPIRUN "-n 2 beamflow launch read path=in.tif ! write");
    assert_command(2, "rank 1 has another pipeline",
                   MPIRUN "-n 1 beamflow run g.json : -n 1 beamflow run g.json --set write.bits=8");
}

TEST("/shares/mpi-a-rank-fails-or-is-killed")
{
    if (!has_mpi())
        return;
    make_input(600);
    prepare("", outputs[0]);
    assert_command(1, "File too large",
                   MPIRUN "-n 1 beamflow run g.json : -n 1 bash -c 'ulimit -S -f 400; beamflow run g.json'");
    g_autoptr(Outcome) killed =
        shell("rm -r out; " MPIRUN "-n 1 beamflow run g.json : -n 1 bash -c 'beamflow run g.json --batch-size 1 & "
              "while kill -0 $! && test ! -e out/a.tif.partial/2-of-2.record; do :; done; kill -9 $!; wait $!'");
    /* Unless the kill came too late. */
    g_assert_true(killed->status != 0 || g_file_test("out/a.tif", G_FILE_TEST_EXISTS));
    assert_command(0, "", MPIRUN "-n 2 beamflow run g.json --resume && diff -r out plain");
}
