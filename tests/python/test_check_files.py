"""What a scan's files record or betray: roles, sets of flats, exposures, angles and geometry."""

import shutil

import h5py
import numpy as np
import pytest
from scans import (
    ANGLES,
    BEAM,
    DARK,
    ROWS,
    WIDTH,
    assert_right,
    counts,
    darks,
    flats,
    integrals,
    run,
    save_folder,
    save_nxtomo,
    save_series,
    save_values,
    views,
)

import beamflow

DETECTOR = "instrument/detector/"


@pytest.fixture(scope="module")
def plain():
    return run(views(), flats(), darks(), angles=ANGLES).volume


def assert_same(result, volume, *codes):
    assert result.codes == list(codes), result.report["warnings"]
    np.testing.assert_allclose(result.volume, volume, atol=2e-6)


def nxtomo(path, frames=None, angles=ANGLES, **more):
    return save_nxtomo(path, (2, darks()), (1, flats()), (0, views() if frames is None else frames, angles), **more)


def exchange(path, **replaced):
    parts = {"data": views(), "data_white": flats(), "data_dark": darks(), "theta": (ANGLES, "deg")} | replaced
    return save_values(path, {f"exchange/{name}": value for name, value in parts.items() if value is not None})


def drifting_beam(times):
    """Stripes that change linearly between the views 0, 40, 80 and 120, and not at all on the whole."""
    depth = np.interp(times, [0, 40, 80, 120], [0, 0.2, -0.2, 0])
    return np.broadcast_to(1 + depth[:, None, None] * np.sin(np.arange(WIDTH) / 3), (len(times), ROWS, WIDTH))


def exact(transmission):
    return np.round(DARK + BEAM * transmission).astype(np.uint16)


def drifting_scan():
    """Without noise. Returns the views, and for each set of flats the views before it and its frames."""
    sets = {time: exact(drifting_beam(np.full(3 + time // 40 % 2, time))) for time in (0, 40, 80, 120)}
    return exact(np.exp(-integrals()) * drifting_beam(np.arange(120) + 0.5)), sets


def sets_in_nxtomo(folder, frames, sets):
    parts = [[(1, own), (0, frames[time : time + 40], ANGLES[time : time + 40])] for time, own in sets.items()]
    return save_nxtomo(folder / "a.nx", (2, darks()), *[part for pair in parts for part in pair][:-1])


def sets_in_folders(folder, frames, sets):
    save_series(folder / "radios/%d.tif", frames)
    for number, own in enumerate(sets.values()):
        save_series(folder / f"flats{number + 1}/%d.tif", own)
    return folder


def sets_by_prefixes(folder, frames, sets):
    save_series(folder / "proj_%04d.tif", frames)
    for time, own in sets.items():
        save_series(folder / f"flat_{time:03}_%02d.tif", own)
    return folder


def sets_by_one_counter(folder, frames, sets):
    counter = 0
    for time, own in sets.items():
        for name, part in ("flat", own), ("proj", frames[time : time + 40]):
            save_series(folder / f"{name}_%04d.tif", part, range(counter, counter + len(part)))
            counter += len(part)
    return folder


def sets_as_at_the_esrf(folder, frames, sets):
    save_series(folder / "bone_%04d.tif", frames)
    for time, own in sets.items():
        save_series(folder / f"ref%04d_{time:04}.tif", own)
    return folder


@pytest.mark.parametrize(
    "save", [sets_in_nxtomo, sets_in_folders, sets_by_prefixes, sets_by_one_counter, sets_as_at_the_esrf]
)
@pytest.mark.parametrize("average", ["mean", "median"])
def test_each_view_gets_the_flats_beside_it(tmp_path, save, average):
    frames, sets = drifting_scan()
    result = run(scan=save(tmp_path, frames, sets), darks=DARK, flat_average=average)
    assert_right(result)
    # With the first set alone, the error is 0.003.
    np.testing.assert_allclose(result.volume, run(integrals(), no_log=True).volume, atol=2e-5)


def test_exposures_are_evened_out(tmp_path):
    times = np.r_[[0.1] * 3, [0.3] * 5, [0.1] * 60, [0.2] * 60]
    frames = counts(np.exp(-integrals()) * times[8:, None, None] * 10)
    bright = counts(np.full((5, ROWS, WIDTH), 3.0))
    more = {DETECTOR + "count_time": (times, "s")}
    assert_right(run(save_nxtomo(tmp_path / "a.nx", (2, darks()), (1, bright), (0, frames, ANGLES), more=more)))


def test_tomoscan_exposes_flats_for_a_time_of_their_own(tmp_path):
    path = exchange(tmp_path / "a.h5", data_white=counts(np.full((5, ROWS, WIDTH), 0.8)))
    group = "process/acquisition/flat_fields/"
    times = {group + "flat_exposure_time": [0.08], "measurement/instrument/detector/exposure_time": [0.1]}
    assert_right(run(save_values(path, times | {group + "different_flat_exposure": [b"Different"]})))


@pytest.mark.parametrize("dataset", ["", ":/entry/instrument/detector/data"])
def test_references_in_another_file_follow_its_image_keys(tmp_path, plain, dataset):
    scan = save_nxtomo(tmp_path / "a.nx", (0, views(), ANGLES))
    other = f"{save_nxtomo(tmp_path / 'b.nx', (2, darks()), (1, flats()))}{dataset}"
    assert_same(run(scan=scan, flats=other, darks=other), plain)


def test_unwritten_darks_are_none(tmp_path):
    path = exchange(tmp_path / "a.h5", data=views() - DARK, data_white=flats() - DARK, data_dark=None)
    with h5py.File(path, "a") as file:
        file.create_dataset("exchange/data_dark", (1, ROWS, WIDTH), "u2", chunks=True, fillvalue=65535)
    result = run(path)
    assert_right(result)
    assert "darks" not in result.report["inputs"]


@pytest.mark.parametrize(
    "names, codes",
    [
        (("proj", "ob", "di"), []),
        (("white_oak", "ob", "dc"), []),
        (("dark_chocolate", "flat", "dark"), []),
        (("tomo", "leer", "dunkel"), ["role-guessed"] * 2),
        (("a", "b", "c"), ["role-guessed"] * 2),
    ],
)
def test_roles_are_told_by_names_counts_and_brightness(tmp_path, plain, names, codes):
    for name, frames in zip(names, (views(), flats(), darks())):
        save_series(tmp_path / f"{name}_%04d.tif", frames)
    assert_same(run(tmp_path), plain, *codes)


def test_an_unused_series_is_named_while_flats_are_missing(tmp_path):
    for name, frames in ("tomo", views()), ("before", flats()), ("other", flats()):
        save_series(tmp_path / f"{name}_%04d.tif", frames)
    assert "--flats" in run(tmp_path).said("series-unused")


@pytest.mark.parametrize("copy", ["p_0007 (1).tif", "p_0007 - Copy.tif", "p_0007_copy.tif", "Copy of p_0007.tif"])
def test_stray_copies_are_left_out(tmp_path, plain, copy):
    shutil.copy(save_folder(tmp_path) / "radios/p_0007.tif", tmp_path / "radios" / copy)
    assert_same(run(tmp_path), plain, "stray-files")


@pytest.mark.parametrize("listed", [False, True])
def test_missing_files_leave_the_others_their_angles(tmp_path, listed):
    lost = [17, 80]
    for number in lost:
        (save_folder(tmp_path) if number == lost[0] else tmp_path).joinpath(f"radios/p_{number:04}.tif").unlink()
    if listed:
        np.savetxt(tmp_path / "angles.txt", ANGLES)
    expected = run(np.delete(views(), lost, 0), flats(), darks(), angles=np.delete(ANGLES, lost))
    assert_same(run(tmp_path), expected.volume, "files-missing")


def test_names_that_hold_the_angle_and_the_counter(tmp_path):
    angles = np.arange(120) * 111.246 % 180
    save_series(tmp_path / "radios/p_%s.tif", views(angles), [f"{a:07.3f}deg_{i:04}" for i, a in enumerate(angles)])
    np.savetxt(tmp_path / "angles.txt", angles)
    assert_right(run(scan=tmp_path, air="0:6", darks=DARK))


ANGLE_FILES = {
    "a log": "time,type,counter,angle,monitor\n"
    + "10:00:00,flat,0,0,51\n"
    + "".join(f"10:01:{i % 60:02},proj,{i},{a},50\n" for i, a in enumerate(ANGLES)),
    "a spreadsheet": "\ufeffNr;Theta [°]\r\n" + "".join(f"{i};{a}\r\n" for i, a in enumerate(ANGLES)).replace(".", ","),
    "radians": "# frame\trotation (rad)\n" + "".join(f"{i}\t{a}\n" for i, a in enumerate(np.radians(ANGLES))),
    "a line of units": "Rotation scan,day one\nframe,angle\n-,rad\n"
    + "".join(f"{i},{a}\n" for i, a in enumerate(np.radians(ANGLES))),
    "one line": ", ".join(map(str, ANGLES)),
    "one line with spaces": " ".join(map(str, ANGLES)) + "\n",
    "a printed list": str(ANGLES.tolist()),
}


@pytest.mark.parametrize("kind", ANGLE_FILES)
def test_angle_files(tmp_path, plain, kind):
    (tmp_path / "angles.csv").write_bytes(ANGLE_FILES[kind].encode())
    assert_same(run(views(), flats(), darks(), angles=tmp_path / "angles.csv"), plain)


def test_tomoscan_start_and_step(tmp_path):
    angles = 20 + np.arange(120) * 1.7
    path = exchange(tmp_path / "a.h5", data=views(angles), theta=None)
    steps = {"rotation_start": [20], "rotation_step": [1.7], "num_angles": [120]}
    assert_right(run(save_values(path, {f"process/acquisition/rotation/{k}": v for k, v in steps.items()})))


CONE = {"source_distance": 1, "distance": 1, "pixel_size": 1e-4, "method": None}


@pytest.mark.parametrize(
    "angles, options",
    [
        (np.delete(ANGLES, range(40, 50)), {}),
        (ANGLES[:100], {}),
        (ANGLES[:100], {"axis": "auto"}),
        (np.delete(2 * ANGLES, range(40, 50)), {"half_acquisition": True}),
        (np.delete(2 * ANGLES, np.r_[20:30, 70:85]), CONE),
        (ANGLES[:100], CONE),
        (ANGLES, {"laminography": 20, "method": None}),
    ],
)
def test_a_gap_or_a_short_arc_is_named(angles, options):
    try:
        said = " ".join(run(views(angles), flats(), darks(), angles=angles, **options).report["warnings"])
    except beamflow.InputError as error:
        said = str(error)
    assert any(words in said for words in ("gap of", "views span", "views cover")), said


def test_a_cone_with_one_gap_is_a_short_scan():
    angles = np.delete(2 * ANGLES, range(40, 50))
    far = CONE | {"source_distance": 100, "distance": 0, "pixel_size": 0.01 / WIDTH}
    result = run(views(angles), flats(), darks(), angles=angles, **far)
    result.volume /= WIDTH
    assert_right(result)


def test_radians_in_any_guise(tmp_path, plain):
    radians = np.radians(ANGLES)
    assert_same(run(exchange(tmp_path / "none.h5", theta=radians)), plain, "angles-radians")
    assert "angles-radians" in run(exchange(tmp_path / "wrong.h5", theta=(radians, "deg"))).codes
    assert "angles-radians" in run(views(), flats(), darks(), arc=3.14159).codes
    golden = np.arange(120) * np.pi * (5**0.5 - 1) / 2
    assert "angles-radians" in run(views(np.degrees(golden)), flats(), darks(), angles=golden).codes


@pytest.mark.parametrize(
    "flip, record",
    [
        (np.s_[..., ::-1], {"x_flipped": True}),
        (np.s_[:, ::-1], {"y_flipped": True}),
        (np.s_[:, ::-1, ::-1], {"transformations/rx": (180, "degree"), "transformations/ry": (np.pi, "rad")}),
    ],
)
def test_flips_are_undone(tmp_path, plain, flip, record):
    parts = (2, darks()[flip]), (1, flats()[flip]), (0, views()[flip], ANGLES)
    path = save_nxtomo(tmp_path / "a.nx", *parts, more={DETECTOR + name: value for name, value in record.items()})
    assert_same(run(path, axis=46.5 if "y_flipped" in record else WIDTH - 1 - 46.5), plain)


def test_a_recorded_half_acquisition_is_followed(tmp_path):
    more = {DETECTOR + "field_of_view": "Half"}
    result = run(nxtomo(tmp_path / "a.nx", views(2 * ANGLES, axis=14.5), 2 * ANGLES, more=more), axis=14.5)
    assert result.volume.shape == (ROWS, 162, 162)
    assert_right(result)


@pytest.mark.parametrize("linked", [False, True])
def test_the_sample_pixel_and_the_propagation_distance(tmp_path, linked):
    facts = {
        DETECTOR + "x_pixel_size": (6.5, "um"),
        DETECTOR + "distance": (500, "mm"),
        "sample/x_pixel_size": (650, "nm"),
        "sample/propagation_distance": (5, "cm"),
        "instrument/beam/incident_energy": (20000, "eV"),
    }
    path = nxtomo(tmp_path / "a.nx", more=facts)
    if linked:
        path = save_values(tmp_path / "master.nx", {"entry": h5py.ExternalLink("a.nx", "/entry")})
    expected = run(views(), flats(), darks(), delta_beta=10, energy=20, distance=0.05, pixel_size=0.65e-6)
    np.testing.assert_allclose(run(path, delta_beta=10).volume, expected.volume, atol=1e-2)
    assert expected.volume.max() > 100


@pytest.mark.parametrize("name", ["sample_motor_stack/detector_distance", "detector_motor_stack/setup/z"])
def test_distances_of_the_aps(tmp_path, name):
    path = save_values(exchange(tmp_path / "a.h5"), {f"measurement/instrument/{name}": ([80], "mm")})
    phase = {"delta_beta": 10, "energy": 20, "pixel_size": 1e-6}
    expected = run(views(), flats(), darks(), distance=0.08, **phase)
    np.testing.assert_allclose(run(path, **phase).volume, expected.volume, atol=1e-2)


@pytest.mark.parametrize("stroke, codes", [(0.2, []), (4, ["sample-translated"])])
def test_translations_beyond_a_pixel_are_named(tmp_path, stroke, codes):
    places = 1500 + stroke * np.r_[[900] * 8, np.arange(120) % 2]
    more = {"sample/x_translation": (places, "um"), DETECTOR + "x_pixel_size": (1, "um")}
    assert run(nxtomo(tmp_path / "a.nx", more=more)).codes == codes
