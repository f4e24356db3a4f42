//! The client's documents: their addresses, and the edits to them.

use super::capabilities::Client;
use super::positions::Lines;
use crate::workspace::{Place, Read, Workspace, file_name};
use lsp_types::{
    DidChangeTextDocumentParams, DidOpenTextDocumentParams, TextDocumentContentChangeEvent as Change, Uri,
};
use opportune_lang::File;
use serde_json::{Value, from_value, json};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

pub struct Documents {
    pub workspace: Workspace,
    pub client: Client,
    pub addresses: Addresses,
}

/// Turns places into the client's terms.
#[derive(Default)]
pub struct Addresses {
    /// By name: the address that the client used, which may be through a link, and the version.
    pub open: BTreeMap<String, (Uri, i32)>,
    lines: RefCell<BTreeMap<String, Rc<Lines>>>,
    pub encoding: super::positions::Encoding,
}

/// The standard modules are built in, so an editor is shown copies of them here.
fn standard_folder() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("opportune").join(env!("CARGO_PKG_VERSION")).join("std"))
}

fn standard_copy(name: &str) -> Option<PathBuf> {
    let (module, text) = name.strip_prefix("std/").zip(crate::workspace::standard_text(name))?;
    let path = standard_folder()?.join(format!("{module}.dsl"));
    if !std::fs::read(&path).is_ok_and(|copy| copy == text.as_bytes()) {
        std::fs::create_dir_all(path.parent()?).and_then(|()| std::fs::write(&path, text)).ok()?;
    }
    Some(path)
}

/// The workspace's name for a document. One that was never saved goes by its address.
pub fn name(uri: &Uri) -> String {
    let Some(path) = uri.to_file_path().ok().filter(|_| uri.scheme() == "file") else { return uri.to_string() };
    match path.file_stem().filter(|_| path.parent() == standard_folder().as_deref()) {
        Some(module) => format!("std/{}", module.display()),
        None => file_name(&path),
    }
}

pub fn document_name(params: &Value) -> serde_json::Result<String> {
    Ok(name(&from_value(params["textDocument"]["uri"].clone())?))
}

impl Addresses {
    pub fn uri(&self, name: &str) -> Option<Uri> {
        match self.open.get(name) {
            Some((uri, _)) => Some(uri.clone()),
            None => Uri::from_file_path(standard_copy(name).unwrap_or(name.into())).ok(),
        }
    }

    pub fn lines(&self, name: &str, text: &Arc<str>) -> Rc<Lines> {
        let mut known = self.lines.borrow_mut();
        if !known.get(name).is_some_and(|lines| Arc::ptr_eq(&lines.text, text)) {
            known.insert(name.into(), Rc::new(Lines::new(text, self.encoding)));
        }
        known[name].clone()
    }

    pub fn range(&self, file: &File, offsets: std::ops::Range<usize>) -> lsp_types::Range {
        self.lines(&file.name, &file.text).range(offsets)
    }

    pub fn location(&self, place: &Place) -> Option<Value> {
        Some(json!({"uri": self.uri(&place.file.name)?, "range": self.range(&place.file, place.range.clone())}))
    }

    /// A workspace edit that writes `text` at each place.
    pub fn edit(&self, places: &[Place], text: &str) -> Value {
        let mut changes: BTreeMap<Uri, Vec<Value>> = BTreeMap::new();
        for (uri, place) in places.iter().filter_map(|place| Some((self.uri(&place.file.name)?, place))) {
            changes
                .entry(uri)
                .or_default()
                .push(json!({"range": self.range(&place.file, place.range.clone()), "newText": text}));
        }
        json!({"changes": changes})
    }
}

impl Documents {
    pub fn new(read: Read) -> Self {
        Self { workspace: Workspace::new(read), client: Client::default(), addresses: Addresses::default() }
    }

    pub fn add_folder(&mut self, uri: &Value) {
        if let Some(folder) = uri.as_str().and_then(|uri| Uri::parse(uri).ok()?.to_file_path().ok()) {
            self.workspace.scan(&folder, usize::MAX);
        }
    }

    /// Takes in a notification. Unknown ones are ignored, as the protocol asks.
    pub fn notice(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        match method {
            "textDocument/didOpen" => {
                let document = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                let name = name(&document.uri);
                // Its user is likeliest to be beside it, and the editor may have opened no folder.
                if let Some(folder) = Path::new(&name).parent().filter(|folder| folder.is_absolute()) {
                    self.workspace.scan(folder, 1);
                }
                self.workspace.edit(&name, document.text.into());
                self.addresses.open.insert(name, (document.uri, document.version));
            }
            "textDocument/didChange" => self.change(from_value(params)?),
            "textDocument/didSave" => self.workspace.refresh(&document_name(&params)?),
            "textDocument/didClose" => {
                let name = document_name(&params)?;
                self.workspace.close(&name);
                self.addresses.open.remove(&name);
            }
            "workspace/didChangeWatchedFiles" => {
                for change in from_value::<lsp_types::DidChangeWatchedFilesParams>(params)?.changes {
                    self.workspace.refresh(&name(&change.uri));
                }
            }
            "workspace/didChangeWorkspaceFolders" => {
                params["event"]["added"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .for_each(|folder| self.add_folder(&folder["uri"]));
            }
            _ => {}
        }
        Ok(())
    }

    fn change(&mut self, DidChangeTextDocumentParams { text_document, content_changes }: DidChangeTextDocumentParams) {
        let name = name(&text_document.text_document_identifier.uri);
        let (Some(mut text), Some((_, version))) =
            (self.workspace.buffer(&name).cloned(), self.addresses.open.get_mut(&name))
        else {
            return;
        };
        *version = text_document.version;
        for change in content_changes {
            text = match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => whole.text.into(),
                Change::TextDocumentContentChangePartial(part) => {
                    let replaced = self.addresses.lines(&name, &text).offsets(part.range);
                    [&text[..replaced.start], &part.text, &text[replaced.end..]].concat().into()
                }
            };
        }
        self.workspace.edit(&name, text);
    }
}
