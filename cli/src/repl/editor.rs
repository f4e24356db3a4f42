//! Reading commands: from a terminal with editing, completion, highlighting and history, or else from a pipe.

use super::completion::Words;
use super::help;
use crate::Stop;
use crate::console::FAINT;
use anstyle::{AnsiColor, Style};
use opportune_lang::FileId;
use opportune_lang::syntax::lexer::{Kind, Tokens, lex};
use opportune_lang::syntax::{
    CLAUSE_KEYWORDS, COMMAND_KEYWORDS, DECLARATION_KEYWORDS, STATEMENT_KEYWORDS, STEP_KEYWORDS,
};
use rustyline::error::ReadlineError;
use rustyline::highlight::CmdKind;
use rustyline::validate::{ValidationContext, ValidationResult};
use rustyline::{CompletionType, Config, Context, history::FileHistory};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{BufRead, IsTerminal};
use std::path::PathBuf;

const OPERATOR_WORDS: [&str; 11] = ["and", "or", "not", "in", "is", "then", "else", "by", "true", "false", "none"];

pub enum Editor {
    Terminal(Box<rustyline::Editor<Words, FileHistory>>),
    Pipe(Box<dyn BufRead>),
}

fn history_file() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".local/state")))?;
    Some(state.join("opportune/history"))
}

impl Editor {
    pub fn new() -> Result<Self, Stop> {
        if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
            return Ok(Self::Pipe(Box::new(std::io::BufReader::new(crate::project::decoded(std::io::stdin())))));
        }
        let colours = if anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never {
            rustyline::ColorMode::Disabled
        } else {
            rustyline::ColorMode::Enabled
        };
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .auto_add_history(true)
            .color_mode(colours)
            .max_history_size(1_000);
        let mut editor = config
            .and_then(|config| rustyline::Editor::with_config(config.build()))
            .map_err(|error| Stop::Problem(format!("cannot use the terminal: {error}")))?;
        // The REPL works without a history, such as on its first use or in a read-only home.
        history_file().map(|file| editor.load_history(&file));
        Ok(Self::Terminal(Box::new(editor)))
    }

    pub fn is_interactive(&self) -> bool {
        matches!(self, Self::Terminal(_))
    }

    /// The next command, which may span lines; `None` at the end of input.
    pub fn read(&mut self, label: &str, words: impl FnOnce() -> Words) -> Result<Option<String>, Stop> {
        let problem = |error: &dyn std::fmt::Display| Stop::Problem(format!("cannot read a command: {error}"));
        match self {
            Self::Terminal(editor) => {
                editor.set_helper(Some(words()));
                let line = editor.readline(label);
                history_file()
                    .filter(|file| file.parent().is_some_and(|folder| std::fs::create_dir_all(folder).is_ok()))
                    .map(|file| editor.append_history(&file));
                match line {
                    Ok(line) => Ok(Some(line)),
                    Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
                    Err(ReadlineError::Eof) => Ok(None),
                    Err(error) => Err(problem(&error)),
                }
            }
            Self::Pipe(lines) => {
                let mut bytes = Vec::new();
                while lines.read_until(b'\n', &mut bytes).map_err(|error| problem(&error))? > 0
                    && is_unfinished(&String::from_utf8_lossy(&bytes))
                {}
                Ok((!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned()))
            }
        }
    }
}

fn tokens(text: &str) -> Tokens {
    // At the prompt `job#7` is an object, not the start of a comment.
    let is_number_sign =
        |at: usize| text[..at].ends_with(is_in_word) && text[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let text: String =
        text.char_indices().map(|(at, c)| if c == '#' && is_number_sign(at) { '_' } else { c }).collect();
    lex(FileId::default(), &text, &mut Vec::new())
}

/// Whether the text is only white space and comments.
pub fn is_blank(text: &str) -> bool {
    tokens(text).tokens.len() == 1
}

/// Whether a bracket is open, or the last line must go on. Two empty lines end the text all the same.
fn is_unfinished(text: &str) -> bool {
    let lexed = tokens(text).tokens;
    let words = lexed
        .iter()
        .filter(|token| token.kind != Kind::End)
        .map(|token| if matches!(token.kind, Kind::Symbol | Kind::Name) { &text[token.span.range()] } else { "" });
    let open: isize = words
        .clone()
        .map(|word| isize::from(matches!(word, "(" | "[" | "{")) - isize::from(matches!(word, ")" | "]" | "}")))
        .sum();
    let texts: isize = lexed
        .iter()
        .map(|token| isize::from(token.kind == Kind::TextStart) - isize::from(token.kind == Kind::TextEnd))
        .sum();
    let goes_on = match words.clone().next_back() {
        Some(last) => matches!(
            last,
            "," | "="
                | "+"
                | "-"
                | "*"
                | "/"
                | "%"
                | "??"
                | "=="
                | "!="
                | "<"
                | "<="
                | ">"
                | ">="
                | "and"
                | "or"
                | "then"
                | "else"
        ),
        None => text.trim_start().starts_with("##"),
    };
    (open > 0 || goes_on) && texts == 0 && !text.replace('\r', "").ends_with("\n\n\n")
}

pub fn highlighted(text: &str) -> String {
    let Tokens { tokens, comments, .. } = tokens(text);
    let is_keyword = |word: &str, starts: bool| {
        let leading =
            [&DECLARATION_KEYWORDS[..], &CLAUSE_KEYWORDS, &STATEMENT_KEYWORDS, &STEP_KEYWORDS, &COMMAND_KEYWORDS];
        OPERATOR_WORDS.contains(&word)
            || (starts
                && (leading.iter().any(|keywords| keywords.contains(&word))
                    || help::commands().any(|command| command == word)))
    };
    let mut spans: Vec<_> = comments.iter().map(|comment| (comment.range(), FAINT)).collect();
    spans.retain(|(range, _)| !text[range.start + 1..].starts_with(|c: char| c.is_ascii_digit()));
    for (index, token) in tokens.iter().enumerate() {
        let starts = token.starts_line || matches!(&text[tokens[index - 1].span.range()], "{" | ";");
        let colour = match token.kind {
            Kind::Name if is_keyword(&text[token.span.range()], starts) => AnsiColor::Magenta,
            Kind::Variable => AnsiColor::Cyan,
            Kind::Number => AnsiColor::Yellow,
            Kind::TextStart | Kind::Characters | Kind::Escape | Kind::TextEnd => AnsiColor::Green,
            _ => continue,
        };
        spans.push((token.span.range(), colour.on_default()));
    }
    spans.sort_by_key(|(range, _): &(std::ops::Range<usize>, Style)| range.start);
    let (mut coloured, mut done) = (String::new(), 0);
    for (range, style) in spans {
        coloured += &format!("{}{style}{}{style:#}", &text[done..range.start], &text[range.clone()]);
        done = range.end;
    }
    coloured + &text[done..]
}

pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-' | '\'' | '@')
}

impl rustyline::completion::Completer for Words {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        // An agent's name may hold `/` and `#`.
        let before = if line[..cursor].starts_with("agent ") && line[..cursor].matches(' ').count() == 1 {
            "agent "
        } else {
            line[..cursor].trim_end_matches(is_in_word)
        };
        let fitting: BTreeSet<String> =
            self.candidates(before).into_iter().filter(|word| word.starts_with(&line[before.len()..cursor])).collect();
        Ok((before.len(), fitting.into_iter().collect()))
    }
}

impl rustyline::highlight::Highlighter for Words {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        highlighted(line).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl rustyline::validate::Validator for Words {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if is_unfinished(&format!("{}\n", context.input())) {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}

impl rustyline::hint::Hinter for Words {
    type Hint = String;
}

impl rustyline::Helper for Words {}
