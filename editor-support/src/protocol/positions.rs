//! Byte offsets to lines and columns, and back.

use line_index::{LineCol, LineIndex, WideEncoding, WideLineCol};
use lsp_types::{Position, Range};
use std::sync::Arc;

/// What a column counts; with `None`, bytes.
#[derive(Clone, Copy)]
pub struct Encoding(Option<WideEncoding>);

impl Default for Encoding {
    fn default() -> Self {
        Self(Some(WideEncoding::Utf16))
    }
}

impl Encoding {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "utf-8" => Some(Self(None)),
            "utf-16" => Some(Self(Some(WideEncoding::Utf16))),
            "utf-32" => Some(Self(Some(WideEncoding::Utf32))),
            _ => None,
        }
    }

    pub fn measure(self, text: &str) -> usize {
        self.0.map_or(text.len(), |wide| wide.measure(text))
    }
}

pub struct Lines {
    pub text: Arc<str>,
    index: LineIndex,
    encoding: Encoding,
}

impl Lines {
    pub fn new(text: &Arc<str>, encoding: Encoding) -> Self {
        // To the protocol a lone `\r` ends a line too, but not to the index.
        let index = if text.contains('\r') {
            LineIndex::new(&text.replace("\r\n", " \n").replace('\r', "\n"))
        } else {
            LineIndex::new(text)
        };
        Self { text: text.clone(), index, encoding }
    }

    /// A position past the end of its line, or inside a character, moves back.
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let Some(range) = self.index.line(line) else { return self.text.len() };
        let start = usize::from(range.start());
        let content = self.text[start..range.end().into()].trim_end_matches(['\n', '\r']);
        let wide =
            |wide| self.index.to_utf8(wide, WideLineCol { line, col: character }).map_or(u32::MAX, |own| own.col);
        start + content.floor_char_boundary(self.encoding.0.map_or(character, wide) as usize)
    }

    pub fn offsets(&self, range: Range) -> std::ops::Range<usize> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub fn position(&self, offset: usize) -> Position {
        let own @ LineCol { line, col } = self.index.line_col((self.text.floor_char_boundary(offset) as u32).into());
        let wide = self.encoding.0.and_then(|wide| self.index.to_wide(wide, own));
        Position { line, character: wide.map_or(col, |wide| wide.col) }
    }

    pub fn range(&self, offsets: std::ops::Range<usize>) -> Range {
        Range { start: self.position(offsets.start), end: self.position(offsets.end) }
    }
}
