//! Declarations and their clauses.

use super::{COMMAND_KEYWORDS, Parsed, Parser, Reported, SENTENCE_ENDS, STEP_KEYWORDS};
use crate::syntax::ast::*;
use crate::syntax::lexer::Kind;

pub const DECLARATION_KEYWORDS: [&str; 17] = [
    "concept",
    "agent",
    "event",
    "output",
    "record",
    "object",
    "action",
    "plan",
    "fn",
    "modifier",
    "correspond",
    "start",
    "test",
    "use",
    "private",
    "ties",
    "integrate",
];

pub const CLAUSE_KEYWORDS: [&str; 19] = [
    "on",
    "when",
    "needs",
    "after",
    "expires",
    "once",
    "priority",
    "because",
    "takes",
    "immediate",
    "external",
    "effect",
    "steps",
    "finally",
    "until",
    "lasting",
    "fail",
    "within",
    "weight",
];

impl Parser<'_> {
    pub(super) fn declarations(&mut self) -> Vec<Declaration> {
        let mut declarations = Vec::new();
        loop {
            while self.eat_across_lines(";") {}
            if self.token().kind == Kind::End {
                return declarations;
            }
            declarations.extend(self.whole_declaration());
        }
    }

    pub(super) fn whole_declaration(&mut self) -> Option<Declaration> {
        let (start, failures) = (self.token(), self.failures);
        let private = self.word_ahead(0) == "private";
        let name = self.declared_name(usize::from(private));
        let kind = self.recovering(|parser| {
            parser.eat("private");
            let kind = parser.declaration()?;
            parser.end_of_item();
            Ok(kind)
        });
        let kind = kind.or(name.map(DeclarationKind::Unreadable))?;
        Some(Declaration { kind, private, broken: self.failures > failures, span: start.span.to(self.previous()) })
    }

    /// The name that the declaration `distance` tokens ahead sets out to declare.
    fn declared_name(&self, distance: usize) -> Option<Name> {
        let distance = distance + usize::from(self.word_ahead(distance) == "output");
        let token = self.ahead(distance + 1);
        let declares = !matches!(self.word_ahead(distance), "start" | "use" | "ties" | "integrate");
        (declares && token.kind == Kind::Name && !token.starts_line)
            .then(|| Name { text: self.written(token.span).into(), span: token.span })
    }

    /// Whether a declaration starts here, at the margin. Recovery never skips one.
    pub(super) fn at_declaration(&self) -> bool {
        let (token, next) = (self.token(), self.ahead(1));
        let word = self.word_ahead(0);
        token.starts_line
            && self.text[..token.span.start as usize].ends_with(['\n', '\r'])
            && word != "start"
            && DECLARATION_KEYWORDS.contains(&word)
            && matches!(next.kind, Kind::Name | Kind::TextStart | Kind::Variable)
            && !next.starts_line
    }

    fn declaration(&mut self) -> Parsed<DeclarationKind> {
        self.refuse_leading_operator()?;
        self.offer(&DECLARATION_KEYWORDS);
        let keyword = self.name("a declaration, such as `concept`, `action` or `plan`")?;
        match keyword.text.as_str() {
            "ties" => self.offer(&["oldest", "newest"]),
            "integrate" => self.offer(&["sum", "max"]),
            _ => {}
        }
        Ok(match keyword.text.as_str() {
            "concept" => self.concept(ConceptKind::Concept)?,
            "agent" => self.nested(Self::agent)?,
            "record" => self.concept(ConceptKind::Record)?,
            "event" => self.concept(ConceptKind::Event { output: false })?,
            "output" => {
                self.expect("event", "after `output`")?;
                self.concept(ConceptKind::Event { output: true })?
            }
            "object" => {
                let names = self.series(|parser| parser.name("the object's name"))?;
                self.expect(":", "and the object's concept")?;
                let concept = self.name("the object's concept")?;
                DeclarationKind::Objects { names, concept, fields: self.optional_arguments()? }
            }
            "action" => DeclarationKind::Action(self.action(false)?),
            "plan" => DeclarationKind::Action(self.action(true)?),
            "fn" => DeclarationKind::Function(self.function()?),
            "modifier" => DeclarationKind::Modifier(self.modifier()?),
            "correspond" => DeclarationKind::Correspond(self.series(Self::variable)?),
            "start" => DeclarationKind::Start(self.sentence()?),
            "test" => DeclarationKind::Test {
                name: self.plain_text("the test's name")?,
                body: self.block_of(&COMMAND_KEYWORDS)?,
            },
            "use" if self.eat("std") => {
                self.expect("/", "and a module's name")?;
                DeclarationKind::Use(Module::Standard(self.name("a module's name")?.text.into()))
            }
            "use" => DeclarationKind::Use(Module::File(self.plain_text("`std/NAME` or a file's name")?)),
            "ties" => DeclarationKind::Setting { value: self.name("`oldest` or `newest`")?, name: keyword },
            "integrate" => DeclarationKind::Setting { value: self.name("`sum` or `max`")?, name: keyword },
            word => {
                self.error(keyword.span, format!("`{word}` does not start a declaration"))
                    .help("a file holds declarations such as `concept`, `event`, `object`, `action`, `plan` and `test`")
                    .suggest(word, DECLARATION_KEYWORDS);
                return Err(Reported);
            }
        })
    }

    fn plain_text(&mut self, what: &str) -> Parsed<String> {
        if !self.at_kind(Kind::TextStart) {
            return Err(self.expected(&format!("{what}, in double quotes")));
        }
        let mut text = String::new();
        for part in self.text_parts()? {
            match part {
                TextPart::Characters(characters) => text += &characters,
                TextPart::Hole(hole) => {
                    return Err(self.fail(
                        hole.span,
                        "this text cannot hold a value",
                        "for a plain brace, write `\\{`",
                    ));
                }
            }
        }
        Ok(text)
    }

    fn concept(&mut self, kind: ConceptKind) -> Parsed<DeclarationKind> {
        let name = self.name("a name")?;
        let parents = self.parents()?;
        let fields = if self.word_ahead(0) == "{" { self.braced(true, Self::field)?.0 } else { Vec::new() };
        Ok(DeclarationKind::Concept(Concept { kind, name, parents, fields, body: Vec::new() }))
    }

    pub(super) fn parents(&mut self) -> Parsed<Vec<Name>> {
        if self.eat("is") { self.series(|parser| parser.name("a parent's name")) } else { Ok(Vec::new()) }
    }

    pub(super) fn field(&mut self) -> Parsed<Field> {
        self.offer(&["key"]);
        let key = self.ahead(1).kind == Kind::Name && self.eat("key");
        let name = self.name("a field, such as `size: int`")?;
        self.expect(":", "and the field's type")?;
        let ty = self.ty()?;
        let default = if self.eat("=") { Some(self.continued_expression()?) } else { None };
        Ok(Field { name, key, ty, default })
    }

    fn ty(&mut self) -> Parsed<Type> {
        let start = self.token().span;
        let kind = if self.word() == "[" {
            TypeKind::List(Box::new(self.bracketed("]", |parser| parser.nested(Self::ty))?))
        } else {
            TypeKind::Named(self.name("a type, such as `int`, `text` or a concept")?)
        };
        let ty = Type { kind, span: start.to(self.previous()) };
        if self.eat("?") {
            return Ok(Type { kind: TypeKind::Optional(Box::new(ty)), span: start.to(self.previous()) });
        }
        Ok(ty)
    }

    fn result(&mut self) -> Parsed<Option<Type>> {
        self.eat("->").then(|| self.ty()).transpose()
    }

    fn parameter(&mut self) -> Parsed<Parameter> {
        let name = self.variable()?;
        self.expect(":", "and the parameter's type")?;
        Ok(Parameter { name, ty: self.ty()? })
    }

    fn parameters(&mut self) -> Parsed<Vec<Parameter>> {
        self.bracketed(")", |parser| parser.separated(")", Self::parameter))
    }

    fn function(&mut self) -> Parsed<Function> {
        let name = self.name("the function's name")?;
        if self.word() != "(" {
            return Err(self.expected("`(` and the function's parameters"));
        }
        let (parameters, result) = (self.parameters()?, self.result()?);
        if self.word_ahead(0) == "{" && self.word_ahead(1) == super::cursor::CURSOR {
            self.offered.iter_mut().for_each(|words| words.push("native".into()));
        }
        let body = if [0, 1, 2].map(|distance| self.word_ahead(distance)) == ["{", "native", "}"] {
            FunctionBody::Native([(); 3].map(|()| self.advance())[1])
        } else {
            self.function_body()?
        };
        Ok(Function { name, parameters, result, body })
    }

    pub(super) fn function_body(&mut self) -> Parsed<FunctionBody> {
        if self.eat("=") {
            self.continued_expression().map(FunctionBody::Expr)
        } else if self.word_ahead(0) == "{" || self.is_cut() {
            self.block().map(FunctionBody::Block)
        } else {
            Err(self.expected("`=` and a value, or a block in `{ }`"))
        }
    }

    fn modifier(&mut self) -> Parsed<Modifier> {
        let name = self.name("the modifier's name")?;
        let parameters = if self.word() == "(" { self.parameters()? } else { Vec::new() };
        self.expect("for", "and what it modifies, as in `for @s: store`")?;
        let subject = self.parameter()?;
        self.expect("=", "and the modifier's value")?;
        Ok(Modifier { name, parameters, subject, value: self.continued_expression()? })
    }

    fn action(&mut self, is_plan: bool) -> Parsed<Action> {
        let name = self.name("a name")?;
        let mut template = Vec::new();
        loop {
            self.offer(&["is"]);
            if self.at_kind(Kind::Variable) {
                let name = self.take_name();
                template.push(TemplatePart::Parameter(name, self.eat(":").then(|| self.ty()).transpose()?));
            } else if self.at_kind(Kind::Name) && self.word() != "is" {
                template.push(TemplatePart::Word(self.template_word()));
            } else if self.word() == "(" {
                let help = "write them as a sentence: `action carry @box: box to @place: room`";
                return Err(self.fail(self.token().span, "an action's parameters stand in no brackets", help));
            } else {
                break;
            }
        }
        let (result, parents) = (self.result()?, self.parents()?);
        let clauses = if self.word_ahead(0) == "{" { self.braced(false, Self::clause)?.0 } else { Vec::new() };
        Ok(Action { is_plan, name, template, result, parents, clauses })
    }

    fn template_word(&mut self) -> Name {
        let word = self.take_name();
        let role = match word.text.as_str() {
            "anything" => "skips a parameter",
            text if SENTENCE_ENDS.contains(&text) => "ends a sentence",
            _ => return word,
        };
        self.error(word.span, format!("`{}` {role}, so it cannot be a template word", word.text))
            .help("choose another word");
        word
    }

    fn clause(&mut self) -> Parsed<Clause> {
        self.offer(&CLAUSE_KEYWORDS);
        let is_property = self.word_ahead(1) == "=";
        let start = self.token();
        if !is_property && let Some(guard) = self.guard()? {
            let keyword = Name { text: self.written(start.span).into(), span: start.span };
            if matches!(guard.kind, GuardKind::Times | GuardKind::Reconsider) {
                let message = format!("`{}` is not a clause", keyword.text);
                return Err(self.fail(start.span, message, "`times` follows a `focus` step, and `reconsider` a `do`"));
            }
            return Ok(Clause { kind: ClauseKind::Guard(guard.kind, guard.value), keyword, span: guard.span });
        }
        if !is_property {
            self.refuse_leading_operator()?;
        }
        let keyword = self.name("a clause, such as `on`, `when` or `effect`")?;
        let kind = match keyword.text.as_str() {
            // The core language lets a property be named `external` or `because`.
            word if is_property && !matches!(word, "external" | "because") && CLAUSE_KEYWORDS.contains(&word) => {
                let message = format!("`{word}` is a clause, so a property may not have that name");
                return Err(self.fail(keyword.span, message, "a clause takes no `=`"));
            }
            _ if self.eat("=") => ClauseKind::Property(self.continued_expression()?),
            "on" => ClauseKind::On(self.trigger()?),
            "when" => ClauseKind::When(self.expression()?),
            "after" => ClauseKind::After(self.expression()?),
            "expires" => ClauseKind::Expires(self.expression()?),
            "priority" => ClauseKind::Priority(self.expression()?),
            "because" => ClauseKind::Because(self.expression()?),
            "takes" => ClauseKind::Takes(self.expression()?),
            "once" => ClauseKind::Once,
            "immediate" => ClauseKind::Immediate,
            "external" => ClauseKind::External,
            "effect" => ClauseKind::Effect(self.block()?),
            "steps" => ClauseKind::Steps(self.block_of(&STEP_KEYWORDS)?),
            "finally" => ClauseKind::Finally(self.block()?),
            "fail" => return Err(self.expected("`when` after `fail`")),
            word => {
                self.error(keyword.span, format!("`{word}` does not start a clause"))
                    .help("statements belong in `effect { }`, and steps in `steps { }`")
                    .suggest(word, CLAUSE_KEYWORDS.into_iter().filter(|_| word.len() > 2));
                return Err(Reported);
            }
        };
        Ok(Clause { kind, span: keyword.span.to(self.previous()), keyword })
    }

    fn trigger(&mut self) -> Parsed<Trigger> {
        self.offer(&["added", "changed", "removed", "every", "request"]);
        let next = self.ahead(1);
        let pattern_follows = matches!(next.kind, Kind::Name | Kind::Variable) && !next.starts_line;
        let happening = match self.word() {
            "request" if self.word_ahead(1) != "(" => {
                self.advance();
                return Ok(Trigger::Request);
            }
            "every" => {
                self.advance();
                return Ok(Trigger::Every(self.expression()?));
            }
            "added" if pattern_follows => Happening::Added,
            "changed" if pattern_follows => Happening::Changed,
            "removed" if pattern_follows => Happening::Removed,
            _ => Happening::Event,
        };
        if happening != Happening::Event {
            self.advance();
        }
        let pattern = self.pattern()?;
        if self.word() == "and" {
            return Err(self.fail(self.token().span, "`on` takes one pattern", "put further conditions in a `when`"));
        }
        Ok(Trigger::Pattern(happening, pattern))
    }
}
