//! What the client and the server agree on at the start.

use super::documents::Documents;
use super::kinds::TOKEN_TYPES;
use super::positions::Encoding;
use lsp_server::Request;
use serde_json::{Value, json};

#[derive(Default)]
pub struct Client {
    pub watches_files: bool,
    /// It has the command `opportune.runTest`.
    pub runs_tests: bool,
}

/// Clients differ in what they leave out, so this takes what it finds and requires nothing.
pub fn negotiate(documents: &mut Documents, params: &Value) -> Value {
    let offered = params["capabilities"]["general"]["positionEncodings"].as_array().into_iter().flatten();
    let (name, encoding) = offered
        .filter_map(Value::as_str)
        .find_map(|name| Some((name, Encoding::named(name)?)))
        .unwrap_or(("utf-16", Encoding::default()));
    documents.addresses.encoding = encoding;
    documents.client = Client {
        watches_files: params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true,
        runs_tests: params["initializationOptions"]["runTests"] == true,
    };
    match params["workspaceFolders"].as_array() {
        Some(folders) => folders.iter().for_each(|folder| documents.add_folder(&folder["uri"])),
        None => documents.add_folder(&params["rootUri"]),
    }
    let mut capabilities = json!({
        "positionEncoding": name,
        "textDocumentSync": {"openClose": true, "change": 2, "save": true},
        "completionProvider": {"triggerCharacters": [".", "@", "(", "/"]},
        "signatureHelpProvider": {"triggerCharacters": ["(", ","], "retriggerCharacters": [":", " "]},
        "renameProvider": {"prepareProvider": true},
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "semanticTokensProvider": {"legend": {"tokenTypes": TOKEN_TYPES, "tokenModifiers": ["declaration"]}, "full": true},
        "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
    });
    for feature in [
        "hover",
        "definition",
        "references",
        "documentHighlight",
        "documentSymbol",
        "workspaceSymbol",
        "foldingRange",
        "documentFormatting",
        "typeHierarchy",
        "callHierarchy",
    ] {
        capabilities[format!("{feature}Provider")] = true.into();
    }
    if documents.client.runs_tests {
        capabilities["codeLensProvider"] = json!({});
    }
    json!({"capabilities": capabilities, "serverInfo": {"name": "opportune", "version": env!("CARGO_PKG_VERSION")}})
}

/// Asks to be told of changes on disk.
pub fn watch_files(documents: &Documents) -> Option<Request> {
    let watcher = json!({
        "id": "sources",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": {"watchers": [{"globPattern": "**/*.dsl"}]},
    });
    let request = Request::new(0.into(), "client/registerCapability".into(), json!({"registrations": [watcher]}));
    documents.client.watches_files.then_some(request)
}
