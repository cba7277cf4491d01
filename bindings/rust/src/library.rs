//! The part of cvmarkers.h that the crate calls.

use std::os::raw::{c_char, c_int, c_void};
use std::sync::atomic::AtomicI32;

/// A `cv_span` or a `cv_flow`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Handle {
    pub id: u64,
    detail: u64,
}

pub type Text = *const c_char;
pub type Object = *mut c_void;

extern "C" {
    pub static cv_loaded: AtomicI32;
    pub fn cv_enable() -> bool;
    pub fn cv_is_listening() -> bool;
    pub fn cv_writer_create(guid: Text, name: Text) -> Object;
    pub fn cv_writer_destroy(writer: Object);
    pub fn cv_series_create(writer: Object, name: Text) -> Object;
    pub fn cv_series_destroy(series: Object);
    pub fn cv_is_enabled_ex(series: Object, importance: c_int, category: c_int) -> bool;
    pub fn cv_span_enter_as(
        series: Object,
        importance: c_int,
        category: c_int,
        format: Text,
        text: Text,
    ) -> Handle;
    pub fn cv_scenario_enter_text(text: Text) -> Handle;
    pub fn cv_span_leave(span: Handle);
    pub fn cv_flag_ex_text(series: Object, importance: c_int, category: c_int, text: Text);
    pub fn cv_message_ex_text(series: Object, importance: c_int, category: c_int, text: Text);
    pub fn cv_counter(series: Object, name: Text, value: f64);
    pub fn cv_flow_begin_as(series: Object, format: Text, text: Text) -> Handle;
    pub fn cv_flow_end(flow: Handle);
}
