//! Types, and how they relate.

use super::{ClassId, ClassKind, Program};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Type {
    Int,
    Number,
    Bool,
    Text,
    Time,
    List(Arc<Type>),
    Optional(Arc<Type>),
    Record(ClassId),
    Object(ClassId),
    /// Objects with no ancestor in common.
    AnyObject,
    /// What `[]` and `none` hold.
    Never,
    /// What a function with no result gives.
    Nothing,
    /// Stands for what was already reported, and so fits everything.
    Error,
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    pub fn optional(self) -> Type {
        match self {
            Type::Optional(_) | Type::Error => self,
            _ => Type::Optional(Arc::new(self)),
        }
    }

    pub fn unwrapped(&self) -> &Type {
        if let Type::Optional(inner) = self { inner } else { self }
    }

    pub fn class(&self) -> Option<ClassId> {
        if let Type::Object(class) = self { Some(*class) } else { None }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self, Type::Int | Type::Number)
    }

    /// Whether it comes from a bare `[]` or `none`, which leaves open what it will hold.
    pub fn is_open(&self) -> bool {
        match self {
            Type::List(inner) | Type::Optional(inner) => inner.is_open(),
            other => *other == Type::Never,
        }
    }
}

impl Program {
    /// Whether a value of type `from` may stand where `to` is wanted.
    pub fn assignable(&self, from: &Type, to: &Type) -> bool {
        match (from, to) {
            (Type::Error | Type::Never, _) | (_, Type::Error) | (Type::Int, Type::Number) => true,
            (Type::Object(_), Type::AnyObject) => true,
            (Type::Object(class), Type::Object(ancestor)) => self.is_a(*class, *ancestor),
            (Type::List(from), Type::List(to)) => self.assignable(from, to),
            (_, Type::Optional(to)) => self.assignable(from.unwrapped(), to),
            _ => from == to,
        }
    }

    /// The narrowest type that holds both.
    pub fn join(&self, a: &Type, b: &Type) -> Option<Type> {
        match (a, b) {
            (Type::Error, _) | (_, Type::Error) => Some(Type::Error),
            _ if self.assignable(a, b) => Some(b.clone()),
            _ if self.assignable(b, a) => Some(a.clone()),
            (Type::Optional(_), _) | (_, Type::Optional(_)) => {
                Some(self.join(a.unwrapped(), b.unwrapped())?.optional())
            }
            (Type::List(a), Type::List(b)) => Some(Type::list(self.join(a, b)?)),
            (Type::Object(a), Type::Object(b)) => {
                let common = self[*a].lineage.iter().rev().find(|&&ancestor| self.is_a(*b, ancestor));
                Some(common.map_or(Type::AnyObject, |&class| Type::Object(class)))
            }
            _ => None,
        }
    }

    /// Whether some value is of both types.
    pub fn types_overlap(&self, a: &Type, b: &Type) -> bool {
        match (a.unwrapped(), b.unwrapped()) {
            (Type::Object(a), Type::Object(b)) => self.overlap(*a, *b),
            (a, b) => self.assignable(a, b) || self.assignable(b, a),
        }
    }

    /// This program's form of a type of `other`, going by names.
    pub fn same_type(&self, other: &Program, ty: &Type) -> Option<Type> {
        Some(match ty {
            Type::List(element) => Type::list(self.same_type(other, element)?),
            Type::Optional(inner) => self.same_type(other, inner)?.optional(),
            Type::Record(class) | Type::Object(class) => {
                let own = self.type_of(self.class_named(&other[*class].name)?);
                (std::mem::discriminant(&own) == std::mem::discriminant(ty)).then_some(own)?
            }
            _ => ty.clone(),
        })
    }

    /// The type of a class's values.
    pub fn type_of(&self, class: ClassId) -> Type {
        if self[class].kind == ClassKind::Record { Type::Record(class) } else { Type::Object(class) }
    }

    /// The type as it is written.
    pub fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Int => "int".into(),
            Type::Number => "number".into(),
            Type::Bool => "bool".into(),
            Type::Text => "text".into(),
            Type::Time => "time".into(),
            Type::List(element) => format!("[{}]", self.type_name(element)),
            Type::Optional(inner) if **inner == Type::Never => "none".into(),
            Type::Optional(inner) => format!("{}?", self.type_name(inner)),
            Type::Record(class) | Type::Object(class) => self[*class].name.to_string(),
            Type::AnyObject => "object".into(),
            Type::Nothing => "nothing".into(),
            Type::Never | Type::Error => String::new(),
        }
    }

    /// The type with its article, for a message: "an `int`".
    pub fn described(&self, ty: &Type) -> String {
        let name = self.type_name(ty);
        match ty {
            Type::Nothing => name,
            Type::Optional(inner) if **inner == Type::Never => "`none`".into(),
            Type::List(_) => format!("a list `{name}`"),
            _ if name.starts_with(['a', 'e', 'i', 'o']) => format!("an `{name}`"),
            _ => format!("a `{name}`"),
        }
    }
}
