//! Words to lines, in one pass that looks at most a line ahead.
//!
//! The author's line breaks stay, and a line that is too long gets more. A line's indent follows from the line on
//! which its bracket or item began, whoever broke it, so a second pass changes nothing. A Wadler-style printer
//! indents by nesting instead, and could not promise that.

use super::roles::Level;
use super::words::{Word, gap};

const WIDTH: usize = 120;
const INDENT: usize = 2;

pub fn lay_out(words: Vec<Word>) -> String {
    let file = Frame { is_open: true, ..Frame::default() };
    let mut layout = Layout { words, frame: file, outer: Vec::new(), text: String::new(), indent: 0, column: 0 };
    (0..layout.words.len()).for_each(|at| layout.word(at));
    layout.text
}

/// The file, or the inside of a pair of braces or brackets.
#[derive(Clone, Copy, Default)]
struct Frame {
    /// The indent of its closer.
    outside: usize,
    /// The indent of its items or elements.
    inside: usize,
    /// The indent of the further lines of the current item or element.
    continued: usize,
    is_bracket: bool,
    /// Its content starts on a new line, and so does its closer.
    is_open: bool,
    /// The current item is too long for one line, so all its blocks open, as both arms of an `if` should.
    opens_blocks: bool,
    /// The level of the gap at which the latest line in it began.
    last_break: Option<Level>,
}

/// What a run of words comes to first, when put on one line.
#[derive(PartialEq)]
enum Reach {
    End,
    LineBreak,
    Margin,
}

struct Layout<'a> {
    words: Vec<Word<'a>>,
    frame: Frame,
    outer: Vec<Frame>,
    text: String,
    /// Of the current line.
    indent: usize,
    column: usize,
}

impl Layout<'_> {
    fn word(&mut self, at: usize) {
        let word = &self.words[at];
        if word.starts_line || (word.starts_item() && self.frame.is_open) || self.wraps(at) {
            self.break_line(at);
        } else {
            self.text += word.joint;
            self.column += word.joint.len();
        }
        if self.words[at].starts_item() {
            self.start_item(at);
        }
        let word = &self.words[at];
        self.text += word.text;
        self.column += word.width;
        if let Some(closer) = word.closer {
            self.enter(at, closer);
        } else if word.closes() {
            self.frame = self.outer.pop().unwrap_or_default();
        }
    }

    fn start_item(&mut self, at: usize) {
        let (end, has_block) = self.level_with(at).fold((at, false), |(_, has_block), next| {
            (self.after(next), has_block || (self.words[next].text == "{" && self.after(next) > next + 2))
        });
        self.frame.opens_blocks = has_block && self.reach(at, end, self.column) == Reach::Margin;
        // The further lines of a block's head must not look like its content.
        self.frame.continued = self.frame.inside + if has_block { 2 * INDENT } else { INDENT };
    }

    fn enter(&mut self, opener: usize, closer: usize) {
        let is_bracket = self.words[opener].text != "{";
        let reach = self.reach(opener, closer + 1, self.column - 1);
        let is_too_long = reach == Reach::Margin || (!is_bracket && self.frame.opens_blocks);
        let is_open = self.words[opener + 1].starts_line
            || (!is_bracket && reach == Reach::LineBreak && closer > opener + 1)
            || (is_too_long && self.can_open(opener));
        self.words[opener + 1].starts_line |= is_open;
        self.words[closer].starts_line |= is_open;
        let outside = if is_bracket { self.indent } else { self.frame.inside };
        let inside = outside + INDENT;
        // Where a bracket has several parts, the further lines of one must not look like the next.
        let has_parts =
            || self.level_with(opener + 1).any(|at| self.gap(at).is_some_and(|gap| gap <= Level::Qualifier));
        let continued = if is_bracket && closer > opener + 1 && has_parts() { inside + INDENT } else { inside };
        let frame = Frame { outside, inside, continued, is_bracket, is_open, ..Frame::default() };
        self.outer.push(std::mem::replace(&mut self.frame, frame));
    }

    /// Whether the word is an opener with enough in it to be worth lines of its own; `[int]` is not.
    fn can_open(&self, at: usize) -> bool {
        let word = &self.words[at];
        word.closer.is_some_and(|closer| closer > at + if word.text == "[" { 2 } else { 1 })
    }

    fn gap(&self, at: usize) -> Option<Level> {
        gap(&self.words[at.checked_sub(1)?], &self.words[at])
    }

    fn can_break(&self, at: usize) -> bool {
        self.words[at].starts_item() || self.gap(at).is_some() || self.can_open(at - 1)
    }

    /// The position after the word, and after all that it encloses.
    fn after(&self, at: usize) -> usize {
        self.words[at].closer.unwrap_or(at) + 1
    }

    /// The words from `at` to the end of its item or bracket, without what they enclose.
    fn level_with(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&last| {
            let next = self.after(last);
            self.words.get(next).filter(|word| !word.starts_item() && !word.closes()).map(|_| next)
        })
    }

    /// Measures the words from `start`, placed at `column`, up to the first chance to break from `end` on.
    fn reach(&self, start: usize, end: usize, mut column: usize) -> Reach {
        for (at, word) in (start..).zip(&self.words[start..]) {
            if at > start {
                if at >= end && (word.starts_line || self.can_break(at)) {
                    break;
                } else if word.starts_line {
                    return Reach::LineBreak;
                }
                column += word.joint.len();
            }
            column += word.width;
            if column > WIDTH {
                return Reach::Margin;
            }
        }
        Reach::End
    }

    /// Whether the operand or element that starts with this word has to move to the next line.
    fn wraps(&self, at: usize) -> bool {
        let Some(level) = self.gap(at) else { return false };
        // An element that took several lines must not hide the next at its end.
        if level <= Level::Qualifier && self.frame.last_break > Some(level) {
            return true;
        }
        let goes_on = |&next: &usize| {
            next == at || (self.words[next].text != "{" && self.gap(next).is_none_or(|inner| inner > level))
        };
        let last = self.level_with(at).take_while(goes_on).last().unwrap_or(at);
        let (end, column) = (self.after(last), self.column + self.words[at].joint.len());
        if self.reach(at, end, column) != Reach::Margin {
            return false;
        }
        // A call or a list that will open wherever it stands may as well open here.
        let is_one_bracket = self.can_open(last) && !(at + 1..=last).any(|next| self.can_break(next));
        !(is_one_bracket
            && level != Level::Comma
            && self.reach(at, last + 1, column) == Reach::End
            && self.reach(at, end, self.indent_of(at)) == Reach::Margin)
    }

    fn indent_of(&self, at: usize) -> usize {
        let (word, frame) = (&self.words[at], self.frame);
        let starts_element = frame.is_bracket && self.gap(at).is_none_or(|level| level <= Level::Qualifier);
        if word.closes() {
            frame.outside
        } else if starts_element || word.starts_item() || word.text == "{" || self.words[at - 1].text == "}" {
            frame.inside
        } else {
            frame.continued
        }
    }

    /// Ends the line, writes the comments before the word, and indents it.
    fn break_line(&mut self, at: usize) {
        let indent = self.indent_of(at);
        self.frame.last_break = self.gap(at);
        let closes = self.words[at].closes();
        // No blank line starts or ends the file or a block.
        let mut is_first = at == 0 || self.words[at - 1].opens();
        for comment in std::mem::take(&mut self.words[at].comments) {
            if comment.starts_line || at == 0 {
                self.new_line(comment.after_blank_line && !is_first, if closes { self.frame.inside } else { indent });
                is_first = false;
            } else {
                self.text += "  ";
            }
            self.text += comment.text;
        }
        let word = &self.words[at];
        self.new_line(word.after_blank_line && !is_first && !closes && !word.text.is_empty(), indent);
    }

    fn new_line(&mut self, after_blank_line: bool, indent: usize) {
        if !self.text.is_empty() {
            self.text += if after_blank_line { "\n\n" } else { "\n" };
        }
        self.text.extend(std::iter::repeat_n(' ', indent));
        (self.indent, self.column) = (indent, indent);
    }
}
