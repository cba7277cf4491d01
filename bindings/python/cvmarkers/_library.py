"""Finds libcvmarkers, and declares its functions."""
from __future__ import annotations

import ctypes
import os
from ctypes import c_bool, c_char_p, c_double, c_int, c_void_p
from typing import Any

FILE = "libcvmarkers.so.1"


class Handle(ctypes.Structure):
    """A cv_span or a cv_flow."""

    _fields_ = [("id", ctypes.c_uint64), ("detail", ctypes.c_uint64)]


# The result's type, and then the parameters'.
SIGNATURES: dict[str, list[Any]] = {
    "cv_enable": [c_bool],
    "cv_writer_create": [c_void_p, c_char_p, c_char_p],
    "cv_writer_destroy": [None, c_void_p],
    "cv_series_create": [c_void_p, c_void_p, c_char_p],
    "cv_series_destroy": [None, c_void_p],
    "cv_is_enabled_ex": [c_bool, c_void_p, c_int, c_int],
    "cv_is_listening": [c_bool],
    "cv_span_enter_as": [Handle, c_void_p, c_int, c_int, c_char_p, c_char_p],
    "cv_scenario_enter_text": [Handle, c_char_p],
    "cv_span_leave": [None, Handle],
    "cv_flag_ex_text": [None, c_void_p, c_int, c_int, c_char_p],
    "cv_message_ex_text": [None, c_void_p, c_int, c_int, c_char_p],
    "cv_counter": [None, c_void_p, c_char_p, c_double],
    "cv_flow_begin_as": [Handle, c_void_p, c_char_p, c_char_p],
    "cv_flow_end": [None, Handle],
}


def list_places() -> list[str]:
    """cvviz names its module, which lies beside its own library or one level below."""
    module = os.environ.get("CVMARKERS_MODULE")
    folders = [os.path.dirname(module), os.path.dirname(os.path.dirname(module))] if module else []
    return [*(os.path.join(folder, FILE) for folder in folders if folder), FILE]


def load() -> Any:
    """A PyDLL keeps the interpreter's lock in a call, so a marker lets no other thread run."""
    for place in list_places():
        try:
            found = ctypes.PyDLL(place)
            for name, (result, *parameters) in SIGNATURES.items():
                function = getattr(found, name)
                function.restype, function.argtypes = result, parameters
            return found
        except (OSError, AttributeError):
            continue
    return None


library = load()

# While its value is 0, nobody can be listening.
loaded = c_int.in_dll(library, "cv_loaded") if library else c_int(0)


def enable() -> bool:
    """Lets an LTTng session or `cvviz record --pid` have the markers, as CVMARKERS=on does."""
    return bool(library and library.cv_enable())
