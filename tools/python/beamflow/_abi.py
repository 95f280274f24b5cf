"""The structures, constants and functions of the C headers, as of plugin API 1."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_ssize_t,
    c_uint,
    c_uint32,
    c_void_p,
)
from typing import Any

PLUGIN_API = 1
UNKNOWN = -1
FRAME, STREAM, SOURCE, SINK = 1, 2, 3, 4
ON_HOST, ANYWHERE, IN_TURN, CHECKS_FRAMES = 1, 2, 4, 128
SAMPLES = ("float32", "uint8", "int8", "uint16", "int16", "uint32", "int32")
LIMITS = ("memory", "device_memory", "threads", "batch_size", "part_size")


class GError(Structure):
    _fields_ = (("domain", c_uint32), ("code", c_int), ("message", c_char_p))


class Format(Structure):
    _fields_ = (
        *((name, c_int64) for name in ("width", "height", "depth", "length", "missing_planes")),
        *((name, c_int) for name in ("dimensions", "is_complex", "sample")),
    )


class Frames(Structure):
    _fields_ = (
        *((name, c_int64) for name in ("first", "count", "width", "height", "depth", "row", "rows")),
        ("sample", c_int),
    )


class Progress(Structure):
    _fields_ = (
        ("fraction", c_double),
        ("seconds", c_double),
        ("frames", c_int64),
        ("total", c_int64),
        ("iteration", c_int64),
    )


class TomoOption(Structure):
    _fields_ = (("name", c_char_p), ("argument", c_char_p), ("help", c_char_p))


Callback = CFUNCTYPE(None, c_void_p)
ProgressFunc = CFUNCTYPE(None, POINTER(Progress), c_void_p)
WarningFunc = CFUNCTYPE(None, c_char_p, c_void_p)
Runner = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)


class Filter(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("summary", c_char_p),
        ("kind", c_int),
        ("inputs", c_int),
        ("flags", c_uint),
        ("properties", c_void_p),
        ("results", c_void_p),
        *((name, c_char_p) for name in ("expression", "body", "kernel_file", "kernel_source", "kernel", "options")),
        ("describe", Callback),
        ("needs", c_void_p),
        *((name, c_int64) for name in ("margin", "granule", "batch")),
        ("memory", c_void_p),
        ("shared_size", c_size_t),
        ("state_size", c_size_t),
        *((name, Callback) for name in ("estimate", "start", "process", "flush", "emit")),
        ("data", c_void_p),
    )


class Module(Structure):
    _fields_ = (
        ("api", c_int),
        *((name, c_size_t) for name in ("filter_size", "property_size", "result_size")),
        ("filters", c_void_p),
        ("filters_end", c_void_p),
    )


_P, _S = c_void_p, c_char_p

# The result, then the arguments. A string that the caller must free is an address.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "g_free": (None, _P),
    "g_error_free": (None, _P),
    "bf_error_quark": (c_uint32,),
    "bf_registry_new": (_P,),
    "bf_registry_unref": (None, _P),
    "bf_registry_problems": (POINTER(_S), _P),
    "bf_registry_to_json": (_P, _P, _S, _P),
    "bf_registry_add_module": (c_int, _P, POINTER(Module), _P),
    "bf_resources_new": (_P, _S),
    "bf_resources_enable_profiling": (None, _P),
    "bf_resources_wait": (None, _P),
    "bf_resources_to_json": (_P, _P, _P),
    "bf_resources_free_idle": (c_int64, _P),
    "bf_resources_unload_compiler": (None, _P),
    "bf_graph_new": (_P, _P),
    "bf_graph_from_json": (_P, _P, _S, c_ssize_t, _P),
    "bf_graph_load": (_P, _P, _S, _P),
    "bf_graph_parse": (_P, _P, POINTER(_S), c_int, _P),
    "bf_graph_free": (None, _P),
    "bf_graph_add": (_P, _P, _S, _S, _P),
    "bf_graph_connect": (c_int, _P, _P, _P, c_int, _P),
    "bf_graph_to_json": (_P, _P),
    "bf_node_set": (c_int, _P, _S, _S, _P),
    "bf_node_set_numbers": (c_int, _P, _S, _P, c_size_t, _P),
    "bf_node_set_pointer": (c_int, _P, _S, _P, _P),
    "bf_run_new": (_P, _P, _P),
    "bf_run_free": (None, _P),
    "bf_run_set_limit": (None, _P, c_int, c_int64),
    "bf_run_set_scratch": (None, _P, _S),
    "bf_run_set_trace": (None, _P, _S),
    "bf_run_set_share": (None, _P, c_int, c_int),
    "bf_run_enable_resume": (None, _P),
    "bf_run_enable_sync": (None, _P),
    "bf_run_enable_timestamps": (None, _P),
    "bf_run_on_progress": (None, _P, ProgressFunc, _P),
    "bf_run_on_warning": (None, _P, WarningFunc, _P),
    "bf_run_execute": (c_int, _P, _P),
    "bf_run_cancel": (None, _P),
    "bf_run_to_json": (_P, _P),
    "bf_input": (POINTER(Format), _P, c_int),
    "bf_output": (POINTER(Format), _P),
    "bf_self": (POINTER(Filter), _P),
    "bf_fail": (None, _P, c_int, _S),
    "bf_failed": (c_int, _P),
    "bf_warn": (None, _P, _S),
    "bf_in": (POINTER(Frames), _P, c_int),
    "bf_out": (POINTER(Frames), _P),
    "bf_shorten": (None, _P, c_int64, c_int64),
    "bf_data": (_P, POINTER(Frames), c_int64),
    "bf_new_shaped": (POINTER(Frames), _P, c_int64, c_int64, c_int64, c_int64),
    "bf_emit": (None, _P, POINTER(Frames)),
    "bf_metadata": (_P, POINTER(Frames), c_int64),
    "bf_add_metadata": (None, POINTER(Frames), c_int64, _P),
    "bf_tomo_option": (POINTER(TomoOption), c_int),
    "bf_tomo_new": (_P, _P, _P),
    "bf_tomo_free": (None, _P),
    "bf_tomo_set": (c_int, _P, _S, _S, _P),
    "bf_tomo_use_filter": (c_int, _P, _S, _S, _P),
    "bf_tomo_set_angles": (None, _P, _P, c_size_t),
    "bf_tomo_on_note": (None, _P, WarningFunc, _P),
    "bf_tomo_on_warning": (None, _P, WarningFunc, _P),
    "bf_tomo_on_report": (None, _P, WarningFunc, _P),
    "bf_tomo_set_runner": (None, _P, Runner, _P),
    "bf_tomo_set_probe_runner": (None, _P, Runner, _P),
    "bf_tomo_scan_to_json": (_P, _P, _P),
    "bf_tomo_graph": (_P, _P, _P),
    "bf_tomo_reconstruct": (c_int, _P, _P),
}
