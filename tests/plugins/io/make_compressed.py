"""Writes compressed.h5 with the filters' own code. It needs hdf5plugin, which Debian lacks."""

import h5py
import hdf5plugin
import numpy as np

FILTERS = {
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle-lz4": hdf5plugin.Bitshuffle(cname="lz4"),
    "bitshuffle-lz4-blocks": hdf5plugin.Bitshuffle(nelems=32, cname="lz4"),
    "bitshuffle-zstd": hdf5plugin.Bitshuffle(cname="zstd"),
    "blosc-lz4": hdf5plugin.Blosc(cname="lz4"),
    "blosc-zstd-bits": hdf5plugin.Blosc(cname="zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
    "lz4": hdf5plugin.LZ4(),
    "lz4-blocks": hdf5plugin.LZ4(nbytes=100),
    "zstd": hdf5plugin.Zstd(),
    "zstd-shuffled": {**hdf5plugin.Zstd(), "shuffle": True},
}

z, y, x = np.ogrid[:3, :9, :21]
with h5py.File("compressed.h5", "w", libver=("v110", "v110")) as file:
    for name, options in FILTERS.items():
        for kind in ("u2", "f4"):
            values = (20000 * z + 301 * y + x // 3).astype(kind)
            file.create_dataset(f"{name}-{kind}", data=values, chunks=(2, 7, 21), **options)
