//! The `test` command.

use crate::console::{self, BAD, GOOD, STRONG};
use crate::options::TestOptions;
use crate::output::{TraceView, unwritable};
use crate::{Stop, project};
use opportune_engine::{Agent, Error, Knowledge, NoInput, Session};
use opportune_lang::Diagnostic;
use opportune_lang::ir::Test;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

pub fn test(options: &TestOptions) -> Result<ExitCode, Stop> {
    let mut stdout = anstream::stdout();
    let mut say = |text: String| writeln!(stdout, "{text}").map_err(|error| unwritable("standard output", &error));
    let (mut passed, mut failed) = (0, 0);
    for path in &options.files {
        let knowledge = match project::compile(path) {
            Ok(knowledge) => knowledge,
            Err(stop) => {
                if let Stop::Problem(problem) = stop {
                    console::error(&problem);
                }
                failed += 1;
                say(format!("{BAD}FAIL{BAD:#}  {} could not be loaded", path.display()))?;
                continue;
            }
        };
        if options.files.len() > 1 {
            say(format!("{STRONG}{}{STRONG:#}", path.display()))?;
        }
        for test in knowledge.program.tests.iter().filter(|test| {
            options
                .filter
                .as_ref()
                .is_none_or(|text| if options.exact { test.name == *text } else { test.name.contains(text) })
        }) {
            let name = console::plain(&test.name);
            match run_one(&knowledge, test, options) {
                Ok(()) => passed += say(format!("{GOOD}ok{GOOD:#}    {name}")).map(|()| 1)?,
                Err(account) => failed += say(format!("{BAD}FAIL{BAD:#}  {name}\n{account}")).map(|()| 1)?,
            }
        }
    }
    if passed + failed == 0 {
        console::warning(if options.filter.is_some() {
            "no test's name contains that text"
        } else {
            "there are no tests"
        });
    }
    say(format!("{passed} passed, {failed} failed"))?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}

/// The error is the account of the failure.
fn run_one(knowledge: &Arc<Knowledge>, test: &Test, options: &TestOptions) -> Result<(), String> {
    let render = |diagnostic: &Diagnostic| console::render(diagnostic, &knowledge.files);
    let explain = |error: Error| match error {
        Error::Run(error) => render(&error.diagnostic()),
        Error::Input(rejection) => rejection.message,
    };
    let mut agent = Agent::new(knowledge.clone(), options.engine.options(options.trace)).map_err(explain)?;
    agent.start().map_err(explain)?;
    let mut session = Session::new(agent, options.max_cycles);
    session.reserve(test.body.slots);
    for command in &test.body.code {
        let account = match session.run(command, &mut NoInput) {
            Ok(None) if options.trace => continue,
            Ok(None) => {
                session.entries.clear();
                continue;
            }
            Ok(Some(mismatch)) => render(&mismatch.diagnostic()),
            Err(error) => explain(error),
        };
        let mut view = TraceView::default();
        let trace = session.entries.iter().filter(|_| options.trace).map(|entry| view.lines(entry));
        return Err(trace.collect::<String>() + &account);
    }
    Ok(())
}
