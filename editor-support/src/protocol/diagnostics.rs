//! Diagnostics and their fixes, as the client gets them.

use super::documents::{Addresses, Documents};
use crate::workspace::Place;
use lsp_server::Notification;
use lsp_types::Uri;
use opportune_lang::{Analysis, Diagnostic, Span};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// For each file of a program. More would slow the editor and tell nothing.
const MOST: usize = 500;

/// What the client shows now, by document.
#[derive(Default)]
pub struct Published(BTreeMap<Uri, (Option<i32>, Vec<Value>)>);

impl Published {
    /// The notifications that bring the client up to date.
    pub fn update(&mut self, Documents { workspace, addresses, .. }: &Documents) -> Vec<Notification> {
        let mut now: BTreeMap<_, _> =
            addresses.open.values().map(|(uri, version)| (uri.clone(), (Some(*version), Vec::new()))).collect();
        for analysis in workspace.open_programs() {
            for of_file in analysis.diagnostics.chunk_by(|a, b| a.span.file == b.span.file) {
                let Some(uri) = addresses.uri(&analysis.sources().file(of_file[0].span.file).name) else { continue };
                let (_, shown) = now.entry(uri).or_default();
                // Programs that share a file mostly find the same in it.
                let earlier = shown.clone();
                let own = of_file.iter().take(MOST).map(|diagnostic| convert(addresses, analysis, diagnostic));
                shown.extend(own.filter(|diagnostic| !earlier.contains(diagnostic)));
            }
        }
        let before = std::mem::replace(&mut self.0, now);
        let nothing = (None, Vec::new());
        let cleared = before.keys().filter(|uri| !self.0.contains_key(uri)).map(|uri| (uri, &nothing));
        let changed = self.0.iter().filter(|(uri, shown)| before.get(uri) != Some(shown));
        let notify = |(uri, (version, diagnostics)): (&Uri, &(Option<i32>, Vec<Value>))| {
            let mut params = json!({"uri": uri, "diagnostics": diagnostics});
            version.iter().for_each(|&version| params["version"] = version.into());
            Notification::new("textDocument/publishDiagnostics".into(), params)
        };
        cleared.chain(changed).map(notify).collect()
    }
}

fn convert(addresses: &Addresses, analysis: &Analysis, diagnostic: &Diagnostic) -> Value {
    let note = |(span, message): &(Span, String)| {
        Some(json!({"location": addresses.location(&Place::new(analysis, *span))?, "message": message}))
    };
    let Diagnostic { span, message, help, notes, .. } = diagnostic;
    json!({
        "range": addresses.range(analysis.sources().file(span.file), span.range()),
        "severity": if diagnostic.is_error() { 1 } else { 2 },
        "source": "opportune",
        "message": help.as_ref().map_or(message.clone(), |help| format!("{message}\n{help}")),
        "relatedInformation": notes.iter().filter_map(note).collect::<Vec<_>>(),
    })
}

/// The fixes of the diagnostics that touch `asked`.
pub fn quick_fixes(addresses: &Addresses, analysis: &Analysis, asked: Span) -> Value {
    let touches = |own: Span| own.file == asked.file && own.start <= asked.end && asked.start <= own.end;
    let action = |diagnostic: &Diagnostic| {
        let fix = diagnostic.fix.as_ref()?;
        let verb = if fix.span.range().is_empty() { "Add" } else { "Write" };
        Some(json!({
            "title": format!("{verb} `{}`", fix.replacement.trim()),
            "kind": "quickfix",
            "isPreferred": true,
            "diagnostics": [convert(addresses, analysis, diagnostic)],
            "edit": addresses.edit(&[Place::new(analysis, fix.span)], &fix.replacement),
        }))
    };
    analysis.diagnostics.iter().filter(|diagnostic| touches(diagnostic.span)).filter_map(action).collect()
}
