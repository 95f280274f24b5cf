"""UFO's Python binding, over our graphs. `beamflow as-ufo` gives it the names that programs import."""
