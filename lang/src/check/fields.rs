//! The members of each class: fields, parameters and properties, own and inherited.

use super::Checker;
use crate::ir::*;
use crate::syntax::ast::{self, ClauseKind, Declaration, DeclarationKind, Name};
use compact_str::CompactString;
use indexmap::IndexSet;
use petgraph::unionfind::UnionFind;

/// Fields that two parents both have become one in their child.
type Fields = UnionFind<u32>;

/// The groups of parameter names that `correspond` joins.
pub struct Groups {
    names: IndexSet<CompactString, foldhash::fast::RandomState>,
    joined: UnionFind<u32>,
}

impl Groups {
    pub fn new(row: &[Declaration]) -> Self {
        let mut groups = Self { names: IndexSet::default(), joined: UnionFind::new_empty() };
        for declaration in row {
            if let DeclarationKind::Correspond(names) = &declaration.kind {
                for pair in names.windows(2) {
                    let (a, b) = (groups.of(&pair[0]), groups.of(&pair[1]));
                    groups.joined.union(a, b);
                }
            }
        }
        groups
    }

    fn of(&mut self, name: &Name) -> u32 {
        let (index, new) = self.names.insert_full(name.text.clone());
        if new {
            self.joined.new_set();
        }
        self.joined.find(index as u32)
    }
}

fn new_member(name: &str, ty: Type, role: Role, origin: ClassId, fields: &mut Fields) -> Member {
    Member { name: name.into(), field: FieldId(fields.new_set()), ty, role, origin, span: None, default: None }
}

impl Checker {
    pub(super) fn add_builtin_members(&mut self, fields: &mut Fields) {
        for (class, name, ty) in [
            (ClassId::DECISION, "name", Type::Text),
            (ClassId::DECISION, "parent", Type::Object(ClassId::DECISION).optional()),
            (ClassId::DECISION, "weight", Type::Number),
            (ClassId::DECISION, "since", Type::Time),
            (ClassId::PLAN_FAILED, "name", Type::Text),
            (ClassId::PLAN_FAILED, "reason", Type::Text),
        ] {
            self.program[class].members.push(new_member(name, ty, Role::Plain, class, fields));
        }
    }

    /// Adds the parents' members that `wanted` picks, each name once.
    fn inherit(&mut self, class: ClassId, members: &mut Vec<Member>, fields: &mut Fields, wanted: fn(Role) -> bool) {
        let own = &self.program[class];
        let (first, span) = (members.len(), own.span.unwrap_or_default());
        let mut clashes = Vec::new();
        for member in own.parents.iter().flat_map(|&parent| &self.program[parent].members).filter(|m| wanted(m.role)) {
            let Some(known) = members[first..].iter().find(|known| known.name == member.name) else {
                members.push(member.clone());
                continue;
            };
            fields.union(known.field.0, member.field.0);
            let (a, b) = (&self.program[known.origin].name, &self.program[member.origin].name);
            if known.ty != member.ty && known.ty != Type::Error && member.ty != Type::Error {
                clashes.push(format!("`{a}` and `{b}` disagree on the type of `{}`", member.name));
            } else if known.role != member.role {
                clashes.push(format!("`{a}` and `{b}` disagree on whether `{}` is a key", member.name));
            }
        }
        for message in clashes {
            self.error(span, message).help("rename one of the two fields");
        }
    }

    pub(super) fn add_fields(&mut self, class: ClassId, concept: &ast::Concept, fields: &mut Fields) {
        let mut members = Vec::new();
        self.inherit(class, &mut members, fields, |_| true);
        let mut owners = self.program[class].parents.iter().filter_map(|&parent| self.program[parent].key_owner);
        let mut key_owner = owners.next();
        if let Some((first, other)) = key_owner.zip(owners.find(|&owner| Some(owner) != key_owner)) {
            let (first, other) = (&self.program[first].name, &self.program[other].name);
            self.error(concept.name.span, format!("`{first}` and `{other}` both declare keys, but a lineage has one"));
        }
        for field in &concept.fields {
            let (name, ty) = (&field.name, self.resolve_type(&field.ty));
            if name.text == "concept" {
                self.error(name.span, "a field may not be named `concept`")
                    .help("records of input and output use that name for their own concept");
            }
            if let Some(known) = members.iter_mut().find(|known| known.name == name.text) {
                self.restate(class, known, field, &ty);
                continue;
            }
            if field.key && self.program[class].kind != ClassKind::Concept {
                self.error(name.span, "only a concept has key fields");
            } else if field.key && *key_owner.get_or_insert(class) != class {
                let owner = &self.program[key_owner.unwrap_or(class)].name;
                self.error(name.span, format!("`{owner}` already declares the key, and a lineage has only one"));
            }
            let role = if field.key { Role::Key } else { Role::Plain };
            members.push(Member { span: Some(name.span), ..new_member(&name.text, ty, role, class, fields) });
        }
        if key_owner.is_some() && self.program[class].is_agent {
            self.error(concept.name.span, "an agent has no key fields")
                .help("it is known by its name, or by a reference to it");
        }
        if let Some(society) = &self.program.society
            && self.program[class].kind == (ClassKind::Event { output: false })
            && members.iter().all(|member| member.name != SENDER)
        {
            let own = Framed {
                code: Expr { kind: ExprKind::Builtin(Builtin::Own, Vec::new()), span: concept.name.span },
                slots: 0,
            };
            members.push(Member {
                default: Some(own.into()),
                ..new_member(SENDER, Type::Object(society.agent), Role::Plain, class, fields)
            });
        }
        self.program[class].members = members;
        self.program[class].key_owner = key_owner;
    }

    fn restate(&mut self, class: ClassId, known: &mut Member, field: &ast::Field, ty: &Type) {
        let (name, origin) = (&field.name.text, &self.program[known.origin].name);
        if known.origin == class {
            self.error(field.name.span, format!("the field `{name}` is declared twice"));
        } else if known.ty != *ty && known.ty != Type::Error && *ty != Type::Error {
            let message = format!("`{name}` is {} in `{origin}`", self.program.described(&known.ty));
            self.error(field.ty.span, message).help("a subclass may give a field a new default, but not a new type");
        } else if field.key && known.role != Role::Key {
            self.error(field.name.span, format!("`{name}` is no key in `{origin}`, so it cannot become one here"));
        }
        (known.origin, known.span) = (class, Some(field.name.span));
    }

    /// An action is a class of decisions, with its parameters and properties as further fields.
    pub(super) fn add_parameters(
        &mut self,
        id: ActionId,
        action: &ast::Action,
        groups: &mut Groups,
        fields: &mut Fields,
    ) {
        let class = self.program[id].class;
        let ancestors: Vec<ActionId> = self.ancestor_actions(id).filter(|&ancestor| ancestor != id).collect();
        self.read_template(id, action, &ancestors, groups, fields);
        let mut members = self.program[ClassId::DECISION].members.clone();
        self.inherit(class, &mut members, fields, |role| role == Role::Property);
        for clause in &action.clauses {
            if let ClauseKind::Property(_) = clause.kind {
                let Name { text, span } = &clause.keyword;
                // A property's type comes from its values, which are checked later.
                let known = members.iter().position(|known| known.role == Role::Property && known.name == text);
                let index = known.unwrap_or_else(|| {
                    members.push(new_member(text, Type::Error, Role::Property, class, fields));
                    members.len() - 1
                });
                (members[index].origin, members[index].span) = (class, Some(*span));
            }
        }
        for owner in ancestors.into_iter().chain([id]) {
            for parameter in self.program[owner].parameters.clone() {
                let ty = self.inherit_parameter(id, owner, &parameter, fields);
                let (name, field, origin) = (&parameter.name[1..], parameter.field, self.program[owner].class);
                members.retain(|member| member.role != Role::Parameter || member.name != name);
                let span = Some(parameter.span);
                members.push(Member {
                    name: name.into(),
                    field,
                    ty,
                    role: Role::Parameter,
                    origin,
                    span,
                    default: None,
                });
            }
        }
        self.program[class].members = members;
    }

    /// The action's ancestors, each before its subclasses, and then the action itself.
    pub(super) fn ancestor_actions(&self, action: ActionId) -> impl DoubleEndedIterator<Item = ActionId> {
        self.program[self.program[action].class].lineage.iter().filter_map(|&class| match self.program[class].kind {
            ClassKind::Action(ancestor) => Some(ancestor),
            _ => None,
        })
    }

    fn read_template(
        &mut self,
        id: ActionId,
        action: &ast::Action,
        ancestors: &[ActionId],
        groups: &mut Groups,
        fields: &mut Fields,
    ) {
        for part in &action.template {
            let (name, ty) = match part {
                ast::TemplatePart::Parameter(name, ty) => (name, ty),
                ast::TemplatePart::Word(word) => {
                    self.program[id].template.push(TemplatePart::Word(word.text.clone()));
                    continue;
                }
            };
            if self.program[id].parameters.iter().any(|known| known.name == name.text) {
                self.error(name.span, format!("the parameter `{}` is declared twice", name.text));
            }
            let group = groups.of(name);
            let inherited = || ancestors.iter().rev().flat_map(|&ancestor| &self.program[ancestor].parameters);
            let inherited =
                inherited().find(|p| p.name == name.text).or_else(|| inherited().find(|p| p.group == group));
            let ty = match (ty, inherited) {
                (Some(ty), _) => self.resolve_type(ty),
                (None, Some(inherited)) => inherited.ty.clone(),
                (None, None) if self.incomplete.contains(&self.program[id].class) => Type::Error,
                (None, None) => {
                    self.error(name.span, format!("`{}` has no type, and no parent has such a parameter", name.text))
                        .help(format!("give it one, as in `{}: int`", name.text));
                    Type::Error
                }
            };
            let field = FieldId(fields.new_set());
            let own = &mut self.program[id];
            own.template.push(TemplatePart::Parameter(own.parameters.len()));
            own.parameters.push(ActionParameter { name: name.text.clone(), span: name.span, ty, field, group });
        }
        let inherited = ancestors.iter().rev().map(|&ancestor| self.program[ancestor].result.clone());
        let inherited: Vec<Type> = inherited.filter(|result| *result != Type::Nothing).collect();
        let result = action.result.as_ref().map(|ty| self.resolve_type(ty)).or(inherited.first().cloned());
        let result = result.unwrap_or(Type::Nothing);
        if let Some(wanted) = inherited.iter().find(|wanted| !self.program.assignable(&result, wanted)) {
            let (own, wanted) = (self.program.described(&result), self.program.described(wanted));
            let span = action.result.as_ref().map_or(action.name.span, |ty| ty.span);
            self.error(span, format!("`{}` gives {own}, but its ancestor promises {wanted}", action.name.text));
        }
        self.program[id].result = result;
    }

    /// Ties a parameter of `owner` to the action's own, and gives its type as the action sees it.
    fn inherit_parameter(
        &mut self,
        id: ActionId,
        owner: ActionId,
        wanted: &ActionParameter,
        fields: &mut Fields,
    ) -> Type {
        let (action, ancestor) = (&self.program[id], &self.program[owner]);
        let by_name = action.parameters.iter().find(|own| own.name == wanted.name);
        let mut unclaimed =
            action.parameters.iter().filter(|own| ancestor.parameters.iter().all(|p| p.name != own.name));
        // Parameters of one group pair off in order.
        let renamed =
            |p: &&ActionParameter| p.group == wanted.group && action.parameters.iter().all(|own| own.name != p.name);
        let rank = ancestor.parameters.iter().take_while(|p| p.name != wanted.name).filter(renamed).count();
        let Some(own) = by_name.or_else(|| unclaimed.by_ref().filter(|own| own.group == wanted.group).nth(rank)) else {
            if action.kind != ActionKind::Class {
                let message = format!("`{}` lacks the parameter `{}` of `{}`", action.name, wanted.name, ancestor.name);
                let class = action.class;
                self.error(action.span, message)
                    .note(wanted.span, "declared here")
                    .help("add it to the template, or say which one stands for it with `correspond`");
                self.incomplete.insert(class);
            }
            return wanted.ty.clone();
        };
        fields.union(own.field.0, wanted.field.0);
        let ty = own.ty.clone();
        if !self.program.assignable(&ty, &wanted.ty) {
            let (found, promised) = (self.program.described(&ty), self.program.described(&wanted.ty));
            let message = format!("`{}` is {found}, but `{}` takes {promised} there", own.name, ancestor.name);
            self.error(own.span, message).note(wanted.span, "declared here");
        }
        ty
    }
}
