//! What can be folded: brackets over several lines, and runs of comment lines.

use super::{lex, line_around};
use opportune_lang::FileId;
use opportune_lang::syntax::lexer::Kind;
use std::ops::Range;

#[derive(Debug, PartialEq)]
pub struct Fold {
    /// It ends before the closing bracket, so that a `} else {` stays in sight.
    pub range: Range<usize>,
    pub is_comment: bool,
}

pub fn folds(text: &str) -> Vec<Fold> {
    let lexed = lex(FileId::default(), text);
    let (mut folds, mut open) = (Vec::new(), Vec::new());
    for token in lexed.tokens.iter().filter(|token| token.kind == Kind::Symbol) {
        let at = token.span.range().start;
        let opener = match &text[token.span.range()] {
            "{" | "(" | "[" => {
                open.push(at);
                continue;
            }
            "}" => '{',
            ")" => '(',
            "]" => '[',
            _ => continue,
        };
        // A bracket that was left open gives way to the block around it.
        while opener == '{' && open.pop_if(|start| !text[*start..].starts_with('{')).is_some() {}
        if let Some(start) = open.pop_if(|start| text[*start..].starts_with(opener)) {
            folds.push(Fold { range: start..text[..at].trim_end().len(), is_comment: false });
        }
    }
    let mut comments: Vec<Range<usize>> = lexed.comments.iter().map(|comment| comment.range()).collect();
    comments.retain(|comment| text[line_around(text, comment.start).start..comment.start].trim().is_empty());
    let are_adjacent =
        |a: &Range<usize>, b: &Range<usize>| text[a.end..b.start].trim_matches([' ', '\t', '\r']) == "\n";
    folds.extend(
        comments
            .chunk_by(are_adjacent)
            .map(|run| Fold { range: run[0].start..run[run.len() - 1].end, is_comment: true }),
    );
    folds.retain(|fold| text[fold.range.clone()].contains(['\n', '\r']));
    folds.sort_by_key(|fold| fold.range.start);
    folds
}
