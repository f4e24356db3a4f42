//! Source files and places in them.

use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// A file's position in [`Sources`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileId(pub u32);

/// A range of bytes in one file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The place between two characters.
    pub fn at(file: FileId, offset: usize) -> Span {
        Span { file, start: offset as u32, end: offset as u32 }
    }

    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.start), ..self }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct File {
    /// The name that messages show, and that `use` paths are relative to.
    pub name: String,
    pub text: Arc<str>,
}

impl File {
    /// Whether it is a module that `use std/...` loads.
    pub fn is_standard(&self) -> bool {
        self.name.starts_with("std/") && !self.name.contains('.')
    }
}

/// Every file of one program. The main file is the first. Clones share the files, those added later too.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    files: Arc<boxcar::Vec<File>>,
    /// What each `use` gave, in the order of loading.
    pub(crate) used: Arc<[File]>,
}

impl Sources {
    pub const MAIN: FileId = FileId(0);
    /// A comment before each declaration that was typed at a prompt, and so added to a file's text.
    pub const TYPED: &str = "\n#\u{e000}\n";

    pub fn add(&mut self, file: File) -> FileId {
        FileId(self.files.push(file) as u32)
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().map(|(_, file)| file)
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.range()]
    }

    /// The span's text with each run of white space as one space.
    pub fn words(&self, span: Span) -> String {
        self.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Its first words, for quoting in a message.
    pub fn quote(&self, span: Span) -> String {
        const LONGEST: usize = 120;
        let words = self.words(span);
        match words.char_indices().nth(LONGEST) {
            Some((cut, _)) => format!("{}…", &words[..cut]),
            None => words,
        }
    }

    /// The name and the extent of the text that holds the span: its file as written, or a typed declaration.
    pub fn origin(&self, span: Span) -> (&str, Range<usize>) {
        let File { name, text } = self.file(span.file);
        let (start, end) = (span.start as usize, span.end as usize);
        let last = text[end..].find(Self::TYPED).map_or(text.len(), |length| end + length);
        text[..start].rfind(Self::TYPED).map_or((name, 0..last), |at| ("prompt", at + Self::TYPED.len()..last))
    }

    /// The line on which the span starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.file(span.file).text[self.origin(span).1.start..span.start as usize].matches('\n').count() + 1
    }

    /// `file:line`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.origin(span).0, self.line(span))
    }
}
