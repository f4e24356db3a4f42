//! The modules that a program loads with `use std/NAME`. They are written in the language, and built into the binary.

mod grid;
pub mod meta;

/// Each module's name and text.
pub const MODULES: &[(&str, &str)] = &[
    ("control", include_str!("../std/control.dsl")),
    ("coordination", include_str!("../std/coordination.dsl")),
    ("coordination-behaviours", include_str!("../std/coordination-behaviours.dsl")),
    ("coordination-conflicts", include_str!("../std/coordination-conflicts.dsl")),
    ("coordination-dialogue", include_str!("../std/coordination-dialogue.dsl")),
    ("coordination-goals", include_str!("../std/coordination-goals.dsl")),
    ("coordination-grid", include_str!("../std/coordination-grid.dsl")),
    ("coordination-rounds", include_str!("../std/coordination-rounds.dsl")),
    ("double-pass", include_str!("../std/double-pass.dsl")),
    ("grid", include_str!("../std/grid.dsl")),
    ("grid-maps", include_str!("../std/grid-maps.dsl")),
    ("interrap", include_str!("../std/interrap.dsl")),
    ("math", include_str!("../std/math.dsl")),
    ("meta", include_str!("../std/meta.dsl")),
    ("negotiation", include_str!("../std/negotiation.dsl")),
    ("negotiation-acts", include_str!("../std/negotiation-acts.dsl")),
    ("negotiation-contracts", include_str!("../std/negotiation-contracts.dsl")),
    ("negotiation-plans", include_str!("../std/negotiation-plans.dsl")),
    ("taems", include_str!("../std/taems.dsl")),
];

/// The native functions that the modules declare.
pub fn natives() -> opportune_engine::Natives {
    let mut natives = opportune_engine::Natives::default();
    grid::bind(&mut natives);
    meta::natives::bind(&mut natives);
    natives
}
