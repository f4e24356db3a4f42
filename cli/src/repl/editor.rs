//! Reading commands: from a terminal with editing, completion, highlighting and history, or else from a pipe.

use super::help;
use crate::Stop;
use crate::console::FAINT;
use anstyle::{AnsiColor, Style};
use opportune_engine::Knowledge;
use opportune_lang::ir::{Action, ClassKind, Program, TemplatePart, Type};
use opportune_lang::syntax::lexer::{Kind, Tokens, lex};
use opportune_lang::syntax::{
    CLAUSE_KEYWORDS, COMMAND_KEYWORDS, DECLARATION_KEYWORDS, STATEMENT_KEYWORDS, STEP_KEYWORDS,
};
use opportune_lang::{FileId, Variables};
use rustyline::error::ReadlineError;
use rustyline::highlight::CmdKind;
use rustyline::validate::{ValidationContext, ValidationResult};
use rustyline::{CompletionType, Config, Context, history::FileHistory};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{BufRead, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;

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

/// What the prompt can complete.
pub struct Words {
    knowledge: Arc<Knowledge>,
    variables: Vec<String>,
}

impl Words {
    pub fn new(knowledge: Arc<Knowledge>, variables: &Variables) -> Self {
        Self { knowledge, variables: variables.names().map(String::from).collect() }
    }

    /// What can follow the text `before` the word at the cursor.
    fn candidates(&self, before: &str) -> Vec<String> {
        let program = &self.knowledge.program;
        let classes = |wanted: &dyn Fn(ClassKind) -> bool| -> Vec<String> {
            program.classes.iter().filter(|class| wanted(class.kind)).map(|class| class.name.to_string()).collect()
        };
        let own = |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<Vec<_>>();
        let objects = program.objects.iter().map(|object| object.name.to_string());
        let values = || {
            [
                objects.clone().chain(program.functions.iter().map(|f| f.name.to_string())).collect(),
                self.variables.clone(),
                classes(&|kind| kind == ClassKind::Concept),
            ]
            .concat()
        };
        let statement = before.rsplit([';', '{', '\n']).next().unwrap_or_default();
        let words: Vec<&str> = statement.split_whitespace().collect();
        if let Some(fields) = self.fields(statement) {
            return fields;
        }
        match words[..] {
            [] => [
                help::commands().chain(STATEMENT_KEYWORDS).chain(DECLARATION_KEYWORDS).map(String::from).collect(),
                values(),
            ]
            .concat(),
            ["help"] => help::commands().map(String::from).collect(),
            ["save"] => own(&["test"]),
            ["run"] => own(&["for", "to"]),
            ["why"] => [own(&["not"]), values()].concat(),
            ["expect"] => [own(&["possible", "impossible", "next", "printed"]), values()].concat(),
            ["break"] => [own(&["when", "end"]), sentence(program, &[])].concat(),
            ["board" | "add"] => classes(&|kind| kind == ClassKind::Concept),
            ["emit"] => classes(&|kind| matches!(kind, ClassKind::Event { .. })),
            ["show"] => [
                values(),
                classes(&|_| true),
                program.modifiers.iter().map(|modifier| modifier.name.to_string()).collect(),
            ]
            .concat(),
            ["break", "when", ..] => values(),
            ["why", "not", ref row @ ..]
            | ["break", "end", ref row @ ..]
            | ["expect", "possible" | "impossible" | "next", ref row @ ..]
            | ["start" | "break" | "do" | "focus", ref row @ ..] => sentence(program, row),
            _ => values(),
        }
    }

    /// The fields, after `name.` or where `concept(` wants a field's name.
    fn fields(&self, before: &str) -> Option<Vec<String>> {
        let program = &self.knowledge.program;
        let last_word = |text: &'_ str| {
            text[text.len()
                - text.chars().rev().take_while(|c| is_in_word(*c) || *c == '.').map(char::len_utf8).sum::<usize>()..]
                .to_string()
        };
        let (class, suffix) = if let Some(path) = before.strip_suffix('.').map(last_word) {
            let mut names = path.split('.');
            let first = names.next()?;
            let object = program.objects.iter().find(|object| object.name == first).map(|object| object.class);
            let class =
                object.and_then(|class| names.try_fold(class, |class, name| program[class].member(name)?.ty.class()));
            let Some(class) = class else {
                return Some(
                    program
                        .classes
                        .iter()
                        .flat_map(|class| &class.members)
                        .map(|member| member.name.to_string())
                        .collect(),
                );
            };
            (class, "")
        } else {
            let (head, arguments) = before.rsplit_once('(').filter(|_| before.trim_end().ends_with(['(', ',']))?;
            (program.class_named(&last_word(head)).filter(|_| !arguments.contains(')'))?, ":")
        };
        Some(program[class].members.iter().map(|member| format!("{}{suffix}", member.name)).collect())
    }
}

/// What can come next in a sentence that begins with `row`.
fn sentence(program: &Program, row: &[&str]) -> Vec<String> {
    let modifiers = |ty: &Type| -> Vec<String> {
        let applies = |modifier: &&opportune_lang::ir::Modifier| {
            modifier.definitions.iter().any(|own| program.types_overlap(&own.subject, ty))
        };
        program.modifiers.iter().filter(applies).map(|modifier| modifier.name.to_string()).collect()
    };
    let named = |word: &&str| program.actions.iter().find(|action| action.name == *word);
    let Some((at, action)): Option<(usize, &Action)> =
        row.iter().enumerate().find_map(|(at, word)| Some((at, named(word)?)))
    else {
        let any = Type::Object(opportune_lang::ir::ClassId::DECISION);
        return program.actions.iter().map(|action| action.name.to_string()).chain(modifiers(&any)).collect();
    };
    let is_modifier =
        |word: &&&str| program.modifiers.iter().any(|modifier| Some(modifier.name.as_str()) == word.split('(').next());
    match action.template.get(row[at + 1..].iter().filter(|word| !is_modifier(word)).count()) {
        Some(TemplatePart::Word(word)) => vec![word.to_string()],
        Some(TemplatePart::Parameter(index)) => {
            let ty = &action.parameters[*index].ty;
            let classes = program
                .class_ids()
                .filter(|class| program.types_overlap(&Type::Object(*class), ty))
                .map(|class| &program[class].name);
            let objects = program
                .objects
                .iter()
                .filter(|object| program.assignable(&Type::Object(object.class), ty))
                .map(|object| &object.name);
            classes
                .chain(objects)
                .map(|name| name.to_string())
                .chain(modifiers(ty))
                .chain(["anything".into()])
                .collect()
        }
        None => Vec::new(),
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-' | '\'' | '@')
}

impl rustyline::completion::Completer for Words {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let before = line[..cursor].trim_end_matches(is_in_word);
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
