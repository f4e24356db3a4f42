//! An agent's declaration: fields and further declarations, in any order.

use super::{Parsed, Parser};
use crate::syntax::ast::*;
use crate::syntax::lexer::Kind;

const TOP_LEVEL_ONLY: [&str; 5] = ["agent", "test", "use", "ties", "integrate"];

impl Parser<'_> {
    pub(super) fn agent(&mut self) -> Parsed<DeclarationKind> {
        let (name, parents) = (self.name("the agent's name")?, self.parents()?);
        let mut agent = Concept { kind: ConceptKind::Agent, name, parents, fields: Vec::new(), body: Vec::new() };
        if self.word_ahead(0) == "{" {
            self.agent_body(&mut agent);
        }
        Ok(DeclarationKind::Concept(agent))
    }

    /// Whether a `}` is still to come that closes no later `{`.
    fn has_closer_ahead(&self) -> bool {
        let mut open = 0;
        self.tokens[self.at..].iter().map(|token| self.word_of(*token)).any(|word| {
            open += i64::from(word == "{") - i64::from(word == "}");
            open < 0
        })
    }

    fn agent_body(&mut self, agent: &mut Concept) {
        let (opener, mut is_closed) = (self.advance(), None);
        loop {
            while self.eat_across_lines(";") || self.eat(",") {}
            if self.eat_across_lines("}") {
                return;
            }
            let (start, word) = (self.token(), self.word_ahead(usize::from(self.word_ahead(0) == "private")));
            // An agent that is left open must not take in the rest of the file, whose names would then be hidden.
            let is_outside = self.at_declaration()
                && (TOP_LEVEL_ONLY.contains(&word) || !*is_closed.get_or_insert_with(|| self.has_closer_ahead()));
            if start.kind == Kind::End || is_outside {
                self.error(opener, "this `{` is never closed").help("add `}` where the agent ends");
                self.failures += 1;
                return;
            }
            if self.word_ahead(1) == ":" || (word == "key" && self.word_ahead(2) == ":") {
                agent.fields.extend(self.recovering(|parser| {
                    let field = parser.field()?;
                    if parser.word() != "," {
                        parser.end_of_item();
                    }
                    Ok(field)
                }));
                continue;
            }
            let declaration = self.whole_declaration();
            self.offered.iter_mut().for_each(|words| words.retain(|word| !TOP_LEVEL_ONLY.contains(&word.as_str())));
            if TOP_LEVEL_ONLY.contains(&word) {
                self.error(start.span, format!("`{word}` cannot stand inside an agent"))
                    .help("move it to the top level of the file");
            } else {
                agent.body.extend(declaration);
            }
        }
    }
}
