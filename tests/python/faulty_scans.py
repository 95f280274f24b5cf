"""The scans of axis_population with one fault each, and the warnings that may name it.

build/uninstalled python3 tests/python/faulty_scans.py FIRST END [WIDTH...] tries those seeds with every fault.
"""

import sys
from dataclasses import replace

import numpy as np
from axis_population import WIDTHS, make_scan, try_scan


def shifted(frame, by):
    columns = np.arange(frame.shape[-1])
    return np.rint([np.interp(columns - by, columns, row) for row in frame]).astype(frame.dtype)


def moving(scan, rng):
    """Each view is shifted, by 1.5 to 3 columns RMS."""
    shifts = rng.uniform(1.5, 3) * rng.normal(size=len(scan.angles))
    return replace(scan, projections=np.array(list(map(shifted, scan.projections, shifts))))


def slipping(scan, rng):
    """The sample slips by 3 to 6 % of the width, once, in the middle third of the scan."""
    views, _, width = scan.projections.shape
    shifts = (np.arange(views) > views * rng.uniform(1 / 3, 2 / 3)) * width * rng.uniform(0.03, 0.06)
    return replace(scan, projections=np.array(list(map(shifted, scan.projections, shifts))))


def shuffled_angles(scan, _):
    """As when files are sorted by their names' letters: 0, 1, 10, 100, 101..."""
    return replace(scan, projections=scan.projections[sorted(range(len(scan.angles)), key=str)])


def wrong_arc(scan, _):
    """A half turn is called a full one, and anything else is spread over a half turn."""
    views = len(scan.angles)
    return replace(scan, angles=np.arange(views) * (360 if np.ptp(scan.angles) < 190 else 180) / views)


def bad_view(scan, rng):
    """One view is a tenth of the width out of place."""
    projections, view = scan.projections.copy(), rng.integers(len(scan.angles))
    projections[view] = shifted(projections[view], projections.shape[-1] / 10)
    return replace(scan, projections=projections)


def wrong_air(scan, rng):
    """The beam is 10 to 30 % weaker or stronger than in the flats."""
    factor = 1 + rng.choice([-1, 1]) * rng.uniform(0.1, 0.3)
    return replace(scan, projections=np.rint(scan.projections * factor).astype(np.uint16))


def flicker(scan, rng):
    """The beam varies by 6 % from view to view."""
    factors = 1 + 0.06 * rng.normal(size=(len(scan.angles), 1, 1))
    return replace(scan, projections=np.rint(scan.projections * factors).astype(np.uint16))


MISFITS = {"views-disagree", "sample-moves", "views-inconsistent", "refused:"}
FAULTS = {
    moving: MISFITS,
    slipping: MISFITS,
    shuffled_angles: MISFITS,
    wrong_arc: MISFITS | {"full-turn"},
    bad_view: {"views-disagree", "views-skipped"},
    wrong_air: {"air-level"},
    flicker: {"beam-varies"},
}


def try_fault(fault, seed, widths=WIDTHS):
    """The outcome, and whether it names the fault."""
    outcome = try_scan(fault(make_scan(seed, widths), np.random.default_rng([seed, 1])))
    return outcome, bool(FAULTS[fault] & set(outcome.complaints.split()))


def main():
    first, end, *widths = map(int, sys.argv[1:])
    for fault in FAULTS:
        trials = [try_fault(fault, seed, widths or WIDTHS) for seed in range(first, end)]
        for outcome, named in trials:
            if not named:
                print(f"    {outcome.name}: {outcome.complaints[:60] or 'no warning'}")
        named, warned = sum(named for _, named in trials), sum(bool(outcome.complaints) for outcome, _ in trials)
        print(f"{fault.__name__}: of {len(trials)}, {named} named and {warned} with any warning", flush=True)


if __name__ == "__main__":
    main()
