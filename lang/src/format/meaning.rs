//! The safety net: formatted text must have the tokens, the comments and the tree of its source.

use super::Source;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::Declaration;

pub fn is_kept(source: &Source, formatted: &str) -> Result<(), Vec<Diagnostic>> {
    let changed = match Source::read(formatted) {
        Ok(result) => first_difference(tokens(source), tokens(&result))
            .or_else(|| first_difference(comments(source), comments(&result)))
            .or_else(|| first_difference(source.declarations.iter().map(shape), result.declarations.iter().map(shape))),
        Err(_) => Some(Span::default()),
    };
    let Some(span) = changed else { return Ok(()) };
    let mut refusal = Diagnostic::error(span, "formatting would change the meaning of this, so nothing is changed");
    refusal.help("this is a bug in the formatter; please report it with this file");
    Err(vec![refusal])
}

fn first_difference<T: PartialEq>(
    mut before: impl Iterator<Item = (Span, T)>,
    mut after: impl Iterator<Item = (Span, T)>,
) -> Option<Span> {
    let changed = before.find(|(_, old)| after.next().is_none_or(|(_, new)| new != *old));
    changed.map(|(span, _)| span).or_else(|| after.next().map(|_| Span::default()))
}

/// Without `;` and `,`, which a line end may replace. The tree shows if one mattered.
fn tokens<'a>(source: &'a Source) -> impl Iterator<Item = (Span, &'a str)> {
    let written = source.lexed.tokens.iter().map(|token| (token.span, &source.text[token.span.range()]));
    written.filter(|(_, text)| !matches!(*text, ";" | ","))
}

fn comments<'a>(source: &'a Source) -> impl Iterator<Item = (Span, &'a str)> {
    source.lexed.comments.iter().map(|span| (*span, source.text[span.range()].trim_end()))
}

/// The tree without its places. Dropping every digit is enough for that, since the tokens are compared too.
fn shape(declaration: &Declaration) -> (Span, Vec<u8>) {
    let mut described = format!("{declaration:?}").into_bytes();
    described.retain(|byte| !byte.is_ascii_digit());
    (declaration.span, described)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_token_comment_or_tree_is_refused() {
        let source = Source::read("start go near(1) # why").unwrap();
        assert!(is_kept(&source, "start  go near( 1 );  # why\n").is_ok());
        for changed in [
            "start go near(2) # why",
            "start go near(1)",
            "start go near(1) # why\n# more",
            "start go near (1) # why",
            "start go\nnear(1) # why",
        ] {
            assert!(is_kept(&source, changed).is_err(), "{changed}");
        }
    }
}
