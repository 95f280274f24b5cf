"""Of UFO's package of this name, Beamflow provides `ufo.numpy`."""
