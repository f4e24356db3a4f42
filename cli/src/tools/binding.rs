//! Which program carries out which external action.

use clap::Args;
use opportune_lang::diagnostic::{listed, nearest};
use opportune_lang::ir::{Program, Type};
use std::num::NonZeroUsize;

#[derive(Args)]
pub struct ToolOptions {
    /// Run this program, with no shell, for each call of an external action; may be repeated
    #[arg(long, value_name = "NAME=COMMAND", value_parser = Tool::parse, help_heading = "Tools")]
    tool: Vec<Tool>,
    /// Keep this program running, to serve all calls of these external actions; may be repeated
    #[arg(long, value_name = "NAME,...=COMMAND", value_parser = Tool::parse, help_heading = "Tools")]
    tool_server: Vec<Tool>,
    /// Calls that run at once; further ones wait for their turn, and hold up the input
    #[arg(long, value_name = "N", default_value = "64", help_heading = "Tools")]
    pub(super) max_calls: NonZeroUsize,
}

#[derive(Clone)]
pub struct Tool {
    pub actions: Vec<String>,
    /// The program, then its arguments.
    pub words: Vec<String>,
    pub is_server: bool,
    /// One of its actions has a result.
    pub has_result: bool,
    /// What tells a journalled run from others.
    pub run: Option<String>,
}

impl Tool {
    fn parse(written: &str) -> Result<Self, String> {
        let (names, command) = written.split_once('=').ok_or("write it as in search='python3 search.py'")?;
        let words = shlex::split(command).ok_or("a quote in the command is never closed")?;
        if words.is_empty() {
            return Err("the command is empty".into());
        }
        let actions = names.split(',').map(|name| name.trim().to_string()).collect();
        Ok(Self { actions, words, is_server: false, has_result: false, run: None })
    }

    /// For messages.
    pub fn name(&self) -> String {
        self.actions.join(",")
    }
}

impl ToolOptions {
    pub fn is_empty(&self) -> bool {
        self.tool.is_empty() && self.tool_server.is_empty()
    }

    pub fn bind(&self, program: &Program) -> Result<Vec<Tool>, String> {
        let servers = self.tool_server.iter().map(|tool| Tool { is_server: true, ..tool.clone() });
        let mut tools: Vec<Tool> = self.tool.iter().cloned().chain(servers).collect();
        let mut unbound: Vec<_> = program.externals().collect();
        for tool in &mut tools {
            for name in &tool.actions {
                if !unbound.iter().any(|action| action.name == *name) {
                    return Err(misnamed(name, program));
                }
                tool.has_result |= unbound.iter().any(|action| action.name == *name && action.result != Type::Nothing);
                unbound.retain(|action| action.name != *name);
            }
            if which::which(&tool.words[0]).is_err() {
                let (name, file) = (tool.name(), &tool.words[0]);
                let cause = match std::path::Path::new(file) {
                    path if !path.is_file() => "there is no such program",
                    _ if file.contains('/') => "the file is not executable",
                    _ => "it is not on the PATH; put `./` before its name",
                };
                return Err(format!("cannot run `{file}`, the tool of `{name}`: {cause}"));
            }
        }
        match unbound.first() {
            None => Ok(tools),
            Some(first) => Err(format!(
                "{} {} external, with no tool; bind {} as in --tool {}='python3 tool.py'",
                listed(unbound.iter().map(|action| &action.name), "and"),
                if unbound.len() == 1 { "is" } else { "are" },
                if unbound.len() == 1 { "it" } else { "each" },
                first.name
            )),
        }
    }
}

fn misnamed(name: &str, program: &Program) -> String {
    if program.externals().any(|action| action.name == name) {
        return format!("`{name}` is given two tools");
    }
    let near = nearest(name, program.externals().map(|action| action.name.as_str()));
    let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
    format!("a tool is given for `{name}`, but the program has no such external action{hint}")
}
