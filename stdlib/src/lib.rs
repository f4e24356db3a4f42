//! The modules that a program loads with `use std/NAME`. They are written in the language, and built into the binary.

/// Each module's name and text.
pub const MODULES: &[(&str, &str)] =
    &[("control", include_str!("../std/control.dsl")), ("math", include_str!("../std/math.dsl"))];

/// The native functions that the modules declare.
pub fn natives() -> opportune_engine::Natives {
    opportune_engine::Natives::default()
}
