//! The macros, and the functions that they call once a marker is known to be wanted.
//!
//! In each call of the library, the series is alive or null, and the texts outlive the call.

use crate::{library, Flow, Importance, Span, Style, Terminated};
use std::fmt::Arguments;

/// A text without arguments has no format, so that its numbers are folded as in C.
fn with_texts<T>(
    format: &str,
    text: Arguments,
    call: impl FnOnce(library::Text, library::Text) -> T,
) -> T {
    let format = format.contains('{').then(|| Terminated::of(format));
    let format = format.as_ref().map_or(std::ptr::null(), Terminated::get);
    call(format, Terminated::new(text).get())
}

pub fn span(style: Style, format: &str, text: Arguments) -> Span {
    let (series, importance) = (style.series.0, style.importance as _);
    Span(with_texts(format, text, |format, text| unsafe {
        library::cv_span_enter_as(series, importance, style.category, format, text)
    }))
}

pub fn flow(style: Style, format: &str, text: Arguments) -> Flow {
    Flow(with_texts(format, text, |format, text| unsafe {
        library::cv_flow_begin_as(style.series.0, format, text)
    }))
}

pub fn flag(style: Style, _: &str, text: Arguments) {
    let (importance, text) = (style.importance as _, Terminated::new(text));
    unsafe { library::cv_flag_ex_text(style.series.0, importance, style.category, text.get()) }
}

pub fn message(style: Style, _: &str, text: Arguments) {
    let (importance, text) = (style.importance as _, Terminated::new(text));
    unsafe { library::cv_message_ex_text(style.series.0, importance, style.category, text.get()) }
}

pub fn as_alert(style: Style) -> Style {
    style.series.with(Importance::Critical, -1)
}

pub fn scenario(text: Arguments) -> Span {
    Span(unsafe { library::cv_scenario_enter_text(Terminated::new(text).get()) })
}

pub fn counter(style: Style, name: &str, value: f64) {
    unsafe { library::cv_counter(style.series.0, Terminated::of(name).get(), value) }
}

#[doc(hidden)]
#[macro_export]
macro_rules! emit {
    ($function:ident, $format:literal $($rest:tt)*) => {
        $crate::emit!($function, $crate::DEFAULT => $format $($rest)*)
    };
    ($function:ident, $series:expr => $format:literal $($rest:tt)*) => {
        if $crate::is_listening() {
            match $series.style() {
                style if style.is_enabled() => {
                    $crate::macros::$function(style, $format, format_args!($format $($rest)*))
                }
                _ => Default::default(),
            }
        } else {
            Default::default()
        }
    };
}

/// Enters a [`Span`](crate::Span): `span!("frame {}", i)`, or `span!(series => "frame {i}")`.
#[macro_export]
macro_rules! span {
    ($($all:tt)+) => { $crate::emit!(span, $($all)+) };
}

/// Begins a [`Flow`](crate::Flow), where work is handed over.
#[macro_export]
macro_rules! flow {
    ($($all:tt)+) => { $crate::emit!(flow, $($all)+) };
}

/// Marks a notable instant.
#[macro_export]
macro_rules! flag {
    ($($all:tt)+) => { $crate::emit!(flag, $($all)+) };
}

/// Writes a line of log.
#[macro_export]
macro_rules! message {
    ($($all:tt)+) => { $crate::emit!(message, $($all)+) };
}

/// Raises a critical flag, on which a flight recorder can take a snapshot.
#[macro_export]
macro_rules! alert {
    ($format:literal $($rest:tt)*) => { $crate::alert!($crate::DEFAULT => $format $($rest)*) };
    ($series:expr => $($text:tt)+) => {
        $crate::flag!($crate::macros::as_alert($series.style()) => $($text)+)
    };
}

/// Enters a phase of the whole program, which no provider file removes.
#[macro_export]
macro_rules! scenario {
    ($($text:tt)+) => {
        if $crate::is_listening() {
            $crate::macros::scenario(format_args!($($text)+))
        } else {
            Default::default()
        }
    };
}

/// Sets a value over time: `counter!("queue", jobs.len())`.
#[macro_export]
macro_rules! counter {
    ($name:expr, $value:expr $(,)?) => { $crate::counter!($crate::DEFAULT => $name, $value) };
    ($series:expr => $name:expr, $value:expr $(,)?) => {
        if $crate::is_listening() {
            $crate::macros::counter($series.style(), $name, $value as f64)
        }
    };
}
