"""Writers, series and their markers."""
from __future__ import annotations

import contextvars
import enum
import functools
import inspect
import uuid
import weakref
from typing import Any, Callable, Generator, Optional, TypeVar, cast

from ._library import Handle, library, loaded

Function = TypeVar("Function", bound=Callable[..., Any])


class Importance(enum.IntEnum):
    LOW = 1
    NORMAL = 2
    HIGH = 3
    CRITICAL = 4


ALERT_CATEGORY = -1


def encode(text: object) -> bytes:
    return str(text).encode("utf-8", "backslashreplace").replace(b"\0", b"\\0")


def fill_in(form: str, arguments: tuple[object, ...]) -> bytes:
    """A mistake must not raise only while the program is recorded, so it gives the bare format."""
    try:
        return encode(form % arguments if arguments else form)
    except Exception:
        return encode(form)


def own(holder: object, handle: Optional[int], destroy: Callable[[int], None]) -> Optional[int]:
    """Daemon threads may still make markers at the exit, so nothing is destroyed then."""
    if handle:
        weakref.finalize(holder, destroy, handle).atexit = False
    return handle


class Writer:
    """A provider of markers. Without a GUID, it gets one from its name."""

    def __init__(self, name: str, guid: str | uuid.UUID | None = None) -> None:
        text = None if guid is None else encode(uuid.UUID(str(guid)))
        self._handle = library and own(self, library.cv_writer_create(text, encode(name)),
                                       library.cv_writer_destroy)

    def series(self, name: str = "") -> Series:
        return Series(name, self)


# What this thread or task has entered with a Span that was in use already.
_shared: contextvars.ContextVar[tuple[tuple[Span, Optional[Handle]], ...]] = (
    contextvars.ContextVar("cvmarkers", default=()))


class Span:
    """A context manager, and a decorator that makes each call of a function a span.

    One object may be in use by several threads and tasks at once.
    """

    __slots__ = ("_series", "_importance", "_category", "_format", "_arguments", "_entered")

    def __init__(self, series: Optional[Series], importance: int, category: int, form: str,
                 arguments: tuple[object, ...]) -> None:
        self._series = series
        self._importance = importance
        self._category = category
        self._format = form
        self._arguments = arguments
        self._entered: dict[int, Handle] = {}

    def _enter(self) -> Optional[Handle]:
        form, arguments = self._format, self._arguments
        if self._series is None:
            if not library.cv_is_listening():
                return None
            return cast(Handle, library.cv_scenario_enter_text(fill_in(form, arguments)))
        style = self._series._handle, self._importance, self._category
        if arguments and not library.cv_is_enabled_ex(*style):
            return None
        return cast(Handle, library.cv_span_enter_as(*style, encode(form) if arguments else None,
                                                     fill_in(form, arguments)))

    def _copy(self) -> Span:
        return Span(self._series, self._importance, self._category, self._format, self._arguments)

    def __enter__(self) -> Span:
        if loaded.value:
            handle, shared = self._enter() or Handle(), _shared.get()
            if (shared and shared[-1][0] is self
                    or self._entered.setdefault(0, handle) is not handle):
                _shared.set((*shared, (self, handle)))
        return self

    def __exit__(self, *exception: object) -> None:
        if not loaded.value:
            return
        shared = _shared.get()
        if shared and shared[-1][0] is self:
            handle = shared[-1][1]
            _shared.set(shared[:-1])
        else:
            handle = self._entered.pop(0, None)
        if handle:
            library.cv_span_leave(handle)

    def __call__(self, function: Function) -> Function:
        """The span of a coroutine or a generator lasts until that has finished."""
        async def awaiting(*arguments: Any, **keywords: Any) -> Any:
            with self._copy():
                return await function(*arguments, **keywords)

        def yielding(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
            with self._copy():
                return (yield from function(*arguments, **keywords))

        def calling(*arguments: Any, **keywords: Any) -> Any:
            if not loaded.value:
                return function(*arguments, **keywords)
            with self._copy():
                return function(*arguments, **keywords)

        if inspect.isasyncgenfunction(function):
            raise TypeError("an async generator cannot be decorated: use `with` inside it")
        wrapper: Callable[..., Any] = calling
        if inspect.iscoroutinefunction(function):
            wrapper = awaiting
        elif inspect.isgeneratorfunction(function):
            wrapper = yielding
        return cast(Function, functools.wraps(function)(wrapper))


class Flow:
    """Work that was handed over. It can be pickled, to end in another process."""

    __slots__ = ("_words",)

    def __init__(self, handle: Optional[Handle] = None) -> None:
        self._words = (handle.id, handle.detail) if handle else (0, 0)

    def end(self) -> None:
        """Says that this thread has picked the work up."""
        words, self._words = self._words, (0, 0)
        if words[0] and library:
            library.cv_flow_end(Handle(*words))


class Series:
    """A named group of a provider's markers. Each thread that uses it gets a lane for it."""

    def __init__(self, name: str = "", writer: Optional[Writer] = None) -> None:
        self._handle = library and own(
            self, library.cv_series_create(writer._handle if writer else None, encode(name)),
            library.cv_series_destroy)

    def is_enabled(self, importance: Importance = Importance.NORMAL, category: int = 0) -> bool:
        """Whether such a marker would be recorded now."""
        return bool(loaded.value and library.cv_is_enabled_ex(self._handle, importance, category))

    def span(self, format: str, *arguments: object, importance: Importance = Importance.NORMAL,
             category: int = 0) -> Span:
        """A stretch of time. Spans with one format are one kind."""
        return Span(self, importance, category, format, arguments)

    def flag(self, format: str, *arguments: object, importance: Importance = Importance.NORMAL,
             category: int = 0) -> None:
        """A notable instant."""
        if self.is_enabled(importance, category):
            library.cv_flag_ex_text(self._handle, importance, category, fill_in(format, arguments))

    def message(self, format: str, *arguments: object, importance: Importance = Importance.NORMAL,
                category: int = 0) -> None:
        """A line of log."""
        if self.is_enabled(importance, category):
            library.cv_message_ex_text(self._handle, importance, category,
                                       fill_in(format, arguments))

    def alert(self, format: str, *arguments: object) -> None:
        """A critical flag, on which a flight recorder can take a snapshot."""
        self.flag(format, *arguments, importance=Importance.CRITICAL, category=ALERT_CATEGORY)

    def counter(self, name: str, value: float) -> None:
        """A value over time."""
        if loaded.value:
            library.cv_counter(self._handle, encode(name), value)

    def flow(self, format: str, *arguments: object) -> Flow:
        """Call it where work is handed over, and end the result where it is picked up."""
        if not self.is_enabled():
            return Flow()
        return Flow(library.cv_flow_begin_as(self._handle, encode(format) if arguments else None,
                                             fill_in(format, arguments)))


def scenario(format: str, *arguments: object) -> Span:
    """A phase of the whole program. No provider file removes it."""
    return Span(None, Importance.CRITICAL, 0, format, arguments)
