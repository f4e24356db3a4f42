//! Copies values and objects into the store of an agent with another program, field by field and by name.

use super::Mapping;
use crate::blackboard::{Flag, Place};
use crate::executor::Machine;
use crate::society::{AgentId, Card, ID_CELL};
use crate::value::{Kind, Object, Value};
use foldhash::HashMap;
use opportune_lang::ir::{ClassId, ClassKind, ExprKind, Member, ObjectId, Role, Type};
use std::sync::Arc;

pub struct Mover<'a> {
    pub old: &'a Machine,
    pub new: &'a mut Machine,
    pub mapping: &'a Mapping,
    moved: HashMap<Object, Object>,
    /// The objects whose fields are still to be copied.
    unfilled: Vec<(Object, Object)>,
    /// The new program's declared objects that the old had not.
    fresh: Vec<usize>,
    /// The first reason to refuse.
    problem: Option<String>,
}

impl<'a> Mover<'a> {
    pub fn new(old: &'a Machine, new: &'a mut Machine, mapping: &'a Mapping) -> Result<Self, String> {
        let k = new.knowledge.clone();
        let mut mover = Self {
            old,
            new,
            mapping,
            moved: HashMap::default(),
            unfilled: Vec::new(),
            fresh: Vec::new(),
            problem: None,
        };
        for (index, named) in k.program.objects.iter().enumerate() {
            let earlier = mapping.earlier[index].map(|id| old.knowledge.layout.objects[id.index()]);
            let serial = earlier.map_or_else(|| mover.new.next_stamp(), |earlier| old.board.store.serial(earlier));
            let object = mover
                .new
                .board
                .store
                .allocate(named.class, k.program[named.class].size, serial)
                .ok_or("the blackboard is full")?;
            if k.program[named.class].is_agent {
                mover.new.board.store.put(
                    object,
                    ID_CELL,
                    Value::int(AgentId::declared(ObjectId(index as u32)).0 as i64),
                );
            }
            // Another agent's objects have only their places here, and one that was the main agent's own is out of date.
            let is_foreign = k.program.home(named.span).is_some() && !mover.new.lists(named);
            let is_stale = mapping.earlier[index].is_some_and(|id| !old.lists(&old.knowledge.program[id]))
                && mover.new.lists(named);
            match earlier {
                _ if is_foreign => mover.moved.extend(earlier.map(|earlier| (earlier, object))),
                Some(earlier) if is_stale => {
                    mover.moved.insert(earlier, object);
                    mover.fresh.push(index);
                }
                Some(earlier) if mover.class_of(earlier) == Some(named.class) => mover.pair(earlier, object),
                Some(earlier) => {
                    let was = &old.knowledge.program[old.board.store.class(earlier)].name;
                    return Err(format!("`{}` is a `{was}`, and an object cannot change its concept", named.name));
                }
                None => mover.fresh.push(index),
            }
        }
        let mut known: Vec<Object> = old.acquaintances.values().map(|(agent, _)| *agent).collect();
        known.sort();
        known.into_iter().for_each(|agent| _ = mover.object(agent));
        if old.repertoire.is_some() {
            mover.new.own = mover.required(old.own).unwrap_or(mover.new.own);
        }
        let live = std::iter::successors(old.board.store.following(None, &old.knowledge.program), |object| {
            old.board.store.following(Some(*object), &old.knowledge.program)
        });
        for object in live.filter(|object| old.board.is_live(*object)) {
            // A past event that nothing can wait for any more is no loss.
            if old.knowledge.program[old.board.store.class(object)].is_event() {
                mover.object(object)
            } else {
                mover.required(object)
            };
        }
        Ok(mover)
    }

    fn class_of(&self, object: Object) -> Option<ClassId> {
        self.mapping.classes[self.old.board.store.class(object).index()]
    }

    fn pair(&mut self, old: Object, new: Object) {
        self.moved.insert(old, new);
        self.unfilled.push((old, new));
    }

    fn object(&mut self, old: Object) -> Option<Object> {
        if !self.moved.contains_key(&old) {
            let class = self.class_of(old)?;
            let new = self.new.board.store.allocate(
                class,
                self.new.knowledge.program[class].size,
                self.old.board.store.serial(old),
            )?;
            self.pair(old, new);
            self.new.board.store.set_flag(new, Flag::Unheeded, self.old.board.store.is(old, Flag::Unheeded));
            if self.old.is_agent(old) {
                // The card gets its cells once the object has them.
                let (id, name) = (self.mapping.agent(self.old.agent_id(old)), self.old.card(old).name.clone());
                self.new.board.store.put(new, ID_CELL, Value::int(id.0 as i64));
                self.new.acquaintances.insert(id, (new, Arc::new(Card { id, class, name, cells: Box::default() })));
            }
        }
        self.moved.get(&old).copied()
    }

    /// An object that must not be lost.
    pub fn required(&mut self, old: Object) -> Option<Object> {
        let new = self.object(old);
        if new.is_none() {
            let class = &self.old.knowledge.program[self.old.board.store.class(old)].name;
            self.refuse(format!("`{class}` is gone, but {} still exists", self.old.show_with_fields(old)));
        }
        new
    }

    pub fn refuse(&mut self, problem: String) {
        self.problem.get_or_insert(problem);
    }

    /// What is of a class that is gone becomes `none`; in a field, [`Self::conforms`] then refuses it.
    pub fn value(&mut self, value: Value) -> Value {
        let old = self.old;
        opportune_lang::with_stack(|| match value.kind {
            Kind::Text => self.new.heap.new_text(old.heap.text(value)),
            Kind::Object => self.object(value.as_object()).map_or(Value::NONE, Value::from),
            Kind::List => {
                let elements = self.values(old.heap.list(value));
                self.new.heap.new_list(Kind::List, &elements)
            }
            Kind::Record => self.record(old.heap.list(value)).unwrap_or(Value::NONE),
            _ => value,
        })
    }

    pub fn values(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| self.value(*value)).collect()
    }

    fn record(&mut self, cells: &[Value]) -> Option<Value> {
        let (old, class) = (ClassId(cells[0].bits as u32), self.mapping.classes[cells[0].bits as usize]?);
        let (offsets, values) = self.fields(old, class, |offset| cells[1 + offset as usize], "a stored record", false);
        self.new.new_record(class, &offsets, &values).ok()
    }

    /// The new offsets and values of the fields that both versions of a class have.
    fn fields(
        &mut self,
        old: ClassId,
        new: ClassId,
        read: impl Fn(u32) -> Value,
        whose: &str,
        is_declared: bool,
    ) -> (Vec<u32>, Vec<Value>) {
        let (before, k) = (&self.old.knowledge.program, self.new.knowledge.clone());
        let (class, mut kept) = (&k.program[new], (Vec::new(), Vec::new()));
        let is_same =
            |a: &Member, b: &Member| a.name == b.name && (a.role == Role::Parameter) == (b.role == Role::Parameter);
        let is_decision = matches!(class.kind, ClassKind::Action(_));
        for member in before[old].members.iter().filter(|member| member.role != Role::Property) {
            let stored = read(before[member.field].offset);
            let value = self.value(stored);
            match class.members.iter().find(|now| is_same(member, now)) {
                Some(now) if self.conforms(value, &now.ty) && value.is_none() == stored.is_none() => {
                    kept.0.push(k.program[now.field].offset);
                    kept.1.push(if *now.ty.unwrapped() == Type::Number { value.widened() } else { value });
                }
                _ if is_decision => {}
                Some(now) => self.refuse(format!(
                    "`{}` must now be {}, but in {whose} it is {}",
                    member.name,
                    k.program.described(&now.ty),
                    self.old.show_briefly(stored)
                )),
                None if self.is_default(member, stored) => {}
                None => self.refuse(format!(
                    "`{}` has no `{}` now, but in {whose} it is {}, which would be lost",
                    class.name,
                    member.name,
                    self.old.show_briefly(stored)
                )),
            }
        }
        if let Some(new) = class.members.iter().find(|now| {
            now.is_required()
                && !is_decision
                && !is_declared
                && !before[old].members.iter().any(|member| is_same(member, now))
        }) {
            self.refuse(format!("the new field `{}` of `{}` has no default for {whose}", new.name, class.name));
        }
        kept
    }

    fn is_default(&self, member: &Member, stored: Value) -> bool {
        match member.default.as_ref().map(|default| &default.code.kind) {
            Some(ExprKind::Constant(constant)) => {
                matches!(self.old.knowledge.compiler().constant(constant), crate::executor::Operand::Constant(value) if value == stored)
            }
            Some(ExprKind::List(elements)) => elements.is_empty() && self.old.heap.list(stored).is_empty(),
            _ => stored.is_none(),
        }
    }

    fn conforms(&self, value: Value, ty: &Type) -> bool {
        match (ty, value.kind) {
            (Type::Optional(inner), _) => value.is_none() || self.conforms(value, inner),
            (Type::List(element), Kind::List) => {
                self.new.heap.list(value).iter().all(|value| self.conforms(*value, element))
            }
            (Type::Record(class), Kind::Record) => self.new.heap.list(value)[0].bits == u64::from(class.0),
            (Type::Object(class), _) => self.new.is_instance(value, *class),
            _ => matches!(
                (ty, value.kind),
                (Type::Int | Type::Number, Kind::Int)
                    | (Type::Number, Kind::Whole | Kind::Real)
                    | (Type::Bool, Kind::Bool)
                    | (Type::Text, Kind::Text)
                    | (Type::Time, Kind::Time)
            ),
        }
    }

    /// Fills and lists the objects. Gives the declared ones that are new, and where each old object went.
    pub fn finish(mut self) -> Result<(Vec<usize>, HashMap<Object, Object>), String> {
        let (k, store, mut filled) = (self.new.knowledge.clone(), &self.old.board.store, Vec::new());
        let declared: HashMap<_, _> = k.layout.objects.iter().copied().zip(&k.program.objects).collect();
        while let Some((old, new)) = self.unfilled.pop() {
            let (before, class) = (&self.old.knowledge.program, self.new.board.store.class(new));
            let (offsets, values) = self.fields(
                store.class(old),
                class,
                |offset| store.get(old, offset),
                &format!("`{}`", self.old.show(old.into())),
                declared.contains_key(&new),
            );
            offsets.iter().zip(values).for_each(|(offset, value)| self.new.board.store.put(new, *offset, value));
            for (member, now) in before[store.class(old)]
                .members
                .iter()
                .filter_map(|member| Some((member, k.program[class].member(&member.name)?)))
            {
                let stamp = store.stamp(old, &[Place::of(before, member.field)]);
                if stamp > store.serial(old) {
                    self.new.board.store.stamp_change(new, k.program[class].size, k.program[now.field].offset, stamp);
                }
            }
            filled.push((store.serial(old), old, new));
        }
        self.problem.map_or(Ok(()), Err)?;
        filled.sort_unstable();
        for (_, old, new) in filled {
            let class = self.new.board.store.class(new);
            for offset in 0..k.program[class].size {
                if self.new.board.store.get(new, offset).kind == Kind::Unset {
                    let value = match declared.get(&new) {
                        Some(named) => self.new.declared_value(&k, named, offset),
                        None => self.new.tracked(|m| m.default(class, offset)),
                    };
                    let value = value.map_err(|error| error.into_error().message)?;
                    self.new.board.store.put(new, offset, value);
                }
            }
            let is_listed = self.old.board.is_live(old) && declared.get(&new).is_none_or(|named| self.new.lists(named));
            if is_listed && (!k.program[class].is_event() || k.classes[class.index()].awaited) {
                if let Some(other) = self.new.holder_of_key(new).map_err(|error| error.into_error().message)? {
                    return Err(format!(
                        "`{}` and `{}` would have the same key",
                        self.new.show(other.into()),
                        self.new.show(new.into())
                    ));
                }
                self.new.board.list(&k.program, new);
            }
        }
        self.new.reissue_cards().map_err(|error| error.into_error().message)?;
        Ok((self.fresh, self.moved))
    }
}
