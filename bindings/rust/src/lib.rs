//! Marks the phases of a program, to see them beside its threads in cvviz.
//!
//! ```no_run
//! let tiles = cvmarkers::Writer::new("Renderer").series("Tiles");
//! let _frame = cvmarkers::span!("frame {}", 7);
//! let _tile = cvmarkers::span!(tiles => "tile {}", 12);
//! ```
//!
//! The macros evaluate nothing while nobody listens.

#![warn(missing_docs)]

mod library;
#[doc(hidden)]
pub mod macros;

use library::{Handle, Object, Text};
use std::fmt::{Arguments, Write};
use std::sync::atomic::Ordering;

/// How much a marker matters. A provider file can leave out the lesser ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Importance {
    Low = 1,
    Normal,
    High,
    Critical,
}

/// Lets an LTTng session or `cvviz record --pid` have the markers, as `CVMARKERS=on` does.
pub fn enable() -> bool {
    // SAFETY: It takes nothing.
    unsafe { library::cv_enable() }
}

/// Whether any marker would be recorded now.
#[inline]
pub fn is_listening() -> bool {
    // SAFETY: The library accesses the word only atomically.
    unsafe { library::cv_loaded.load(Ordering::Relaxed) != 0 && library::cv_is_listening() }
}

/// A text for C, which ends at its first zero byte.
struct Terminated(String);

impl Terminated {
    fn new(text: Arguments) -> Self {
        let mut made = String::with_capacity(64);
        // A `Display` that fails leaves what it had written.
        let _ = made.write_fmt(text);
        made.push('\0');
        Terminated(made)
    }

    fn of(text: &str) -> Self {
        Self::new(format_args!("{text}"))
    }

    fn get(&self) -> Text {
        self.0.as_ptr().cast()
    }
}

/// A provider of markers: by convention, one for each program or library.
#[derive(Debug)]
pub struct Writer(Object);

// SAFETY: Any call of the library may be made from any thread.
unsafe impl Send for Writer {}
unsafe impl Sync for Writer {}

impl Writer {
    /// Its GUID comes from its name.
    pub fn new(name: &str) -> Self {
        // SAFETY: The text outlives the call.
        Writer(unsafe { library::cv_writer_create(std::ptr::null(), Terminated::of(name).get()) })
    }

    /// Gives `None` for a malformed GUID.
    pub fn with_guid(guid: &str, name: &str) -> Option<Self> {
        let (guid, name) = (Terminated::of(guid), Terminated::of(name));
        // SAFETY: The texts outlive the call.
        let made = unsafe { library::cv_writer_create(guid.get(), name.get()) };
        (!made.is_null()).then(|| Writer(made))
    }

    /// It may outlive the writer.
    pub fn series(&self, name: &str) -> Series {
        // SAFETY: The writer is alive or null, and the text outlives the call.
        Series(unsafe { library::cv_series_create(self.0, Terminated::of(name).get()) })
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // SAFETY: We own it.
        unsafe { library::cv_writer_destroy(self.0) }
    }
}

/// A named group of a provider's markers. Each thread that uses it gets a lane for it.
#[derive(Debug)]
pub struct Series(Object);

// SAFETY: As for `Writer`.
unsafe impl Send for Series {}
unsafe impl Sync for Series {}

/// The default provider's unnamed series, which the macros use if they are given none.
pub static DEFAULT: Series = Series(std::ptr::null_mut());

impl Series {
    /// One of the default provider.
    pub fn new(name: &str) -> Self {
        Writer(std::ptr::null_mut()).series(name)
    }

    /// What a macro takes in place of a series, to give its marker an importance and a category.
    pub fn with(&self, importance: Importance, category: i32) -> Style<'_> {
        Style {
            series: self,
            importance,
            category,
        }
    }

    #[doc(hidden)]
    pub fn style(&self) -> Style<'_> {
        self.with(Importance::Normal, 0)
    }
}

impl Drop for Series {
    fn drop(&mut self) {
        // SAFETY: We own it, and a span may outlive it.
        unsafe { library::cv_series_destroy(self.0) }
    }
}

/// A series, with an importance and a category.
#[derive(Clone, Copy, Debug)]
pub struct Style<'a> {
    series: &'a Series,
    importance: Importance,
    category: i32,
}

impl Style<'_> {
    /// Whether such a marker would be recorded now.
    pub fn is_enabled(self) -> bool {
        // SAFETY: The series is alive or null.
        unsafe { library::cv_is_enabled_ex(self.series.0, self.importance as _, self.category) }
    }

    #[doc(hidden)]
    pub fn style(self) -> Self {
        self
    }
}

/// A stretch of time. It is left when this is dropped, on whichever thread that is.
#[derive(Debug, Default)]
#[must_use = "a span is left when it is dropped: bind it to a name such as `_span`"]
pub struct Span(Handle);

impl Span {
    /// Leaves it now.
    pub fn leave(self) {}
}

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        if self.0.id != 0 {
            // SAFETY: A handle is two numbers.
            unsafe { library::cv_span_leave(self.0) }
        }
    }
}

/// Work that was handed over. It travels with the work, and only `end` ends it.
#[derive(Clone, Copy, Debug, Default)]
#[must_use = "call `end` where the work is picked up"]
pub struct Flow(Handle);

impl Flow {
    /// Says that this thread has picked the work up.
    #[inline]
    pub fn end(self) {
        if self.0.id != 0 {
            // SAFETY: A handle is two numbers.
            unsafe { library::cv_flow_end(self.0) }
        }
    }
}
