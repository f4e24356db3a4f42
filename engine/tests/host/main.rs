//! The engine as a host drives it.

mod bounded;
mod harness;
mod letters;
mod outside;
mod timeline;
