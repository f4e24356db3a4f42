//! The engine as a host drives it.

mod bounded;
mod harness;
mod outside;
mod timeline;
