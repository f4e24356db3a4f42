//! What a reload tells the user.

use super::Mapping;
use crate::knowledge::Knowledge;
use opportune_lang::diagnostic::counted;
use opportune_lang::ir::NamedObject;

/// So many agents have their notes listed.
const MOST_AGENTS: usize = 10;

/// Each agent's notes, behind its name unless it is the main one.
pub fn by_agent<'a>(all: impl Iterator<Item = (Option<&'a str>, &'a [String])>) -> Vec<String> {
    let (mut lines, mut affected) = (Vec::new(), all.filter(|(_, notes)| !notes.is_empty()));
    for (name, notes) in affected.by_ref().take(MOST_AGENTS) {
        let place = name.map(|name| format!("in `{name}`, ")).unwrap_or_default();
        lines.extend(notes.iter().map(|note| format!("{place}{note}")));
    }
    let others = affected.count();
    lines.extend(
        (others > 0).then(|| format!("plans or possible actions went in {} too", counted(others, "other agent"))),
    );
    lines
}

/// The values in declarations that have no effect, since their objects exist already.
pub fn on_kept_values(old: &Knowledge, new: &Knowledge, mapping: &Mapping) -> Vec<String> {
    let text = |k: &Knowledge, named: &NamedObject| {
        let given = named.fields.code.iter().filter_map(|(field, value)| {
            let member = k.program[named.class].members.iter().find(|member| member.field == *field)?;
            Some((member.name.clone(), k.files.quote(value.span)))
        });
        given.collect::<Vec<_>>()
    };
    let mut notes = Vec::new();
    for (named, earlier) in new.program.objects.iter().zip(&mapping.earlier) {
        let Some(before) = earlier.map(|earlier| &old.program[earlier]) else { continue };
        let (class, written, name) = (&old.program[before.class], text(old, before), &named.name);
        for (field, value) in
            text(new, named).iter().filter(|given| class.member(&given.0).is_some() && !written.contains(given))
        {
            notes.push(if class.is_agent {
                format!("`{name}` keeps its `{field}`, since an agent's fields never change")
            } else {
                format!("`{name}` keeps its values; `set {name}.{field} = {value}` gives it the new one")
            });
        }
    }
    notes
}
