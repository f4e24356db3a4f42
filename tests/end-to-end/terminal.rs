//! Sessions on a real pseudo-terminal.

use crate::harness::{Scratch, command};
use crate::repl::PLANT;
use rexpect::session::PtySession;

struct Terminal(PtySession);

impl Terminal {
    fn open(scratch: &Scratch) -> Self {
        let mut repl = command(scratch.path(), "repl main.dsl");
        repl.stdin(std::process::Stdio::inherit()).env("TERM", "xterm").env("XDG_STATE_HOME", scratch.path());
        let mut terminal = Self(rexpect::session::spawn_command(repl, Some(30_000)).unwrap());
        terminal.sees("#0 0s").sees("> ");
        terminal
    }

    fn types(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    #[track_caller]
    fn sees(&mut self, text: &str) -> &mut Self {
        self.0.exp_string(text).unwrap();
        self
    }

    /// Keys that come before the next prompt has the terminal would be taken as plain text.
    #[track_caller]
    fn answers(&mut self, text: &str) -> &mut Self {
        self.sees(text).sees("s> ")
    }
}

#[test]
fn tab_completes_commands_names_and_sentences() {
    let scratch = Scratch::new(PLANT);
    let mut terminal = Terminal::open(&scratch);
    terminal.types("agend\t\r").answers("drain at north");
    terminal.types("sou\t.le\t + 1000\r").answers("1020");
    terminal.types("why not dr\t \t sou\t\r").answers("`@l` is 20");
    terminal.types("emit le\t(ta\t north)\r").sees("\n").sees("s> ");
    terminal.types("why not m\t\r").answers("mend at north");
}

#[test]
fn the_prompt_and_tab_follow_the_viewed_agent() {
    let scratch = Scratch::new(crate::repl_agents::DEPOT);
    let mut terminal = Terminal::open(&scratch);
    terminal.types("add clerk\r").sees("\n").sees("0s main> ");
    terminal.types("agent cl\t\r").sees("now in").sees("0s clerk#1> ");
    terminal.types("see\t.\t + 4000 + 321\r").sees("4321").sees("0s clerk#1> ");
}

#[test]
fn input_is_highlighted_and_goes_on_while_a_bracket_is_open() {
    let scratch = Scratch::new(PLANT);
    let mut terminal = Terminal::open(&scratch);
    terminal.types("for @t: tank {").0.exp_regex("\x1b\\[[0-9;]+mfor\x1b\\[0m").unwrap();
    terminal.types("\rprint @t.level * 1000\r}\r").sees("80000").answers("20000");
}

#[test]
fn history_outlives_the_session() {
    let scratch = Scratch::new(PLANT);
    let mut first = Terminal::open(&scratch);
    first.types("north.level * 3\r").answers("240").types("\x04").0.exp_eof().unwrap();
    Terminal::open(&scratch).types("\x1b[A\r").sees("240");
}

#[test]
fn control_c_interrupts_a_run_or_a_line_and_not_the_session() {
    let scratch = Scratch::new(
        "concept c { n: int = 0 }\nobject it: c
         action spin { when @c: c(n: @n); effect { set @c.n += 1; if @n == 9 { print \"under way\" } } }",
    );
    let mut terminal = Terminal::open(&scratch);
    terminal.types("run\r").sees("under way").types("\x03").answers("interrupted");
    terminal.types("half a line\x03").sees("\n").sees("s> ");
    terminal.types("goto 5\r").sees("#5 0s> ");
    terminal.types("it.n * 1111\r").answers("5555").types("quit\r").0.exp_eof().unwrap();
}
