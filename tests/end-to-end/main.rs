//! Tests that run the `opportune` binary as a user would.

mod agents;
mod cases;
mod commands;
mod coordination;
mod docs;
mod format;
mod grid;
mod harness;
mod input;
mod install;
mod journal;
mod limits;
mod live;
mod lsp;
mod messages;
mod metareasoning;
#[cfg(unix)]
mod network;
mod pictures;
mod realtime;
mod repl;
mod repl_agents;
mod repl_tools;
#[cfg(unix)]
mod terminal;
mod times;
mod tools;
