//! The concepts and events that every generated program declares.
//!
//! They are fixed so that any failure reads alike. Between them they have a diamond of
//! subclasses, no key, one and two, optional fields, and references three deep.

use std::sync::LazyLock;

use crate::model::{Expr, Name};

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Int,
    Number,
    Bool,
    Text,
    MaybeInt,
    MaybeItem,
    Object(Name),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Key,
    /// Tells apart objects that have no key, since their printed numbers are unspecified.
    Serial,
    /// No statement writes it, so an engine could wrongly take it for a constant.
    Input,
    Free,
}

pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub role: Role,
    pub default: Option<Expr>,
}

pub struct Class {
    pub name: Name,
    pub keyword: Name,
    pub parents: &'static [Name],
    pub fields: Vec<Field>,
}

const fn required(name: Name, role: Role) -> Field {
    Field { name, ty: Type::Int, role, default: None }
}

const fn free(name: Name, ty: Type, default: Expr) -> Field {
    Field { name, ty, role: Role::Free, default: Some(default) }
}

const fn int(name: Name, default: f64) -> Field {
    free(name, Type::Int, Expr::Num(default))
}

const fn input(name: Name) -> Field {
    Field { name, ty: Type::Int, role: Role::Input, default: Some(Expr::Num(0.0)) }
}

fn concept(name: Name, parents: &'static [Name], fields: Vec<Field>) -> Class {
    Class { name, keyword: "concept", parents, fields }
}

fn event(name: Name, parents: &'static [Name], fields: Vec<Field>) -> Class {
    Class { name, keyword: "event", parents, fields }
}

const ID: Field = required("id", Role::Key);
const ITEM: Field = free("item", Type::Object("item"), Expr::Named("i0"));

pub static CLASSES: LazyLock<Vec<Class>> = LazyLock::new(|| {
    vec![
        concept("zone", &[], vec![ID, int("level", 1.0), free("open", Type::Bool, Expr::Bool(true))]),
        concept(
            "item",
            &[],
            vec![
                ID,
                int("a", 0.0),
                int("b", 1.0),
                input("heat"),
                free("mass", Type::Number, Expr::Num(1.0)),
                free("opt", Type::MaybeInt, Expr::None),
                free("link", Type::MaybeItem, Expr::None),
                free("zone", Type::Object("zone"), Expr::Named("z0")),
            ],
        ),
        concept("gadget", &["item"], vec![int("b", 2.0), int("c", 0.0)]),
        concept("tool", &["item"], vec![int("d", 1.0)]),
        concept("widget", &["gadget", "tool"], vec![int("b", 3.0)]),
        concept("note", &[], vec![required("id", Role::Serial), int("n", 0.0), ITEM]),
        concept("edge", &[], vec![required("src", Role::Key), required("dst", Role::Key), int("cost", 1.0)]),
        concept(
            "panel",
            &[],
            vec![ID, int("mode", 0.0), input("dial"), free("flag", Type::Bool, Expr::Bool(true)), ITEM],
        ),
        concept("counter", &[], vec![int("next", 10.0)]),
        event("ping", &[], vec![int("n", 0.0)]),
        event("loud-ping", &["ping"], vec![int("m", 1.0)]),
        event("poke", &[], vec![int("n", 0.0), ITEM]),
    ]
});

/// The concepts that statements add and remove.
pub const TRANSIENT: [Name; 7] = ["item", "gadget", "tool", "widget", "zone", "note", "edge"];
pub const ITEMS: [Name; 4] = ["item", "gadget", "tool", "widget"];
pub const EVENTS: [Name; 3] = ["ping", "loud-ping", "poke"];

/// The first key of a concept and how many it has. Ranges within a lineage are apart, because
/// adding the key of another concept's object is an error.
pub fn key_range(class: Name) -> (usize, usize) {
    match class {
        "gadget" => (3, 2),
        "tool" => (5, 2),
        "widget" => (7, 1),
        "panel" => (0, 2),
        _ => (0, 3),
    }
}

fn find(name: Name) -> Option<&'static Class> {
    CLASSES.iter().find(|class| class.name == name)
}

/// The class, then its ancestors.
pub fn lineage(name: Name) -> Vec<Name> {
    let parents = find(name).map_or(&[][..], |class| class.parents);
    let mut names = vec![name];
    names.extend(parents.iter().flat_map(|parent| lineage(parent)));
    names
}

pub fn is_a(class: Name, ancestor: Name) -> bool {
    lineage(class).contains(&ancestor)
}

/// The fields of a class, inherited ones included, each with its nearest default.
pub fn fields(name: Name) -> Vec<&'static Field> {
    let mut fields: Vec<&Field> = Vec::new();
    for field in lineage(name).into_iter().filter_map(find).flat_map(|class| &class.fields) {
        if fields.iter().all(|known| known.name != field.name) {
            fields.push(field);
        }
    }
    fields
}

pub fn fields_with(name: Name, role: Role) -> Vec<&'static Field> {
    fields(name).into_iter().filter(|field| field.role == role).collect()
}
