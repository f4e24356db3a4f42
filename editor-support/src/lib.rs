//! The Opportune language server.
//!
//! [`features`] are plain functions of a checked program and a place in its text. The [`Workspace`] knows which
//! program each file belongs to. Only `protocol` speaks LSP.

pub mod features;
mod protocol;
mod workspace;

pub use protocol::serve;
pub use workspace::{Place, Read, Workspace};
