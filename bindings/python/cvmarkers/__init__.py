"""Marks the phases of a program, to see them beside its threads in cvviz.

    with cvmarkers.span("step %d", i):
        ...

A text is a format and its arguments, as in logging, and is made only while someone records.
Without libcvmarkers, every call does nothing.
"""
from ._library import enable
from ._markers import Flow, Importance, Series, Span, Writer, scenario

__all__ = ["Flow", "Importance", "Series", "Span", "Writer", "alert", "counter", "enable", "flag",
           "flow", "is_enabled", "message", "scenario", "span"]

_default = Series()
span = _default.span
flag = _default.flag
message = _default.message
alert = _default.alert
counter = _default.counter
flow = _default.flow
is_enabled = _default.is_enabled
