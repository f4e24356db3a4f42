//! The language server, over standard input and output.

use crate::harness::{Scratch, command, root};
use rand::prelude::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

struct Client {
    server: Child,
    inbox: Receiver<Value>,
    /// What came while something else was awaited.
    skipped: Vec<Value>,
    scratch: Scratch,
    version: i32,
}

impl Client {
    fn spawn(scratch: Scratch) -> Self {
        let mut command = command(scratch.path(), "lsp");
        command.env("XDG_CACHE_HOME", scratch.path().join(".cache")).env("HOME", scratch.path());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, inbox)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).and_then(|_| output.read_line(&mut header)).is_ok_and(|read| read > 0) {
                let mut body = vec![0; std::mem::take(&mut header)["Content-Length:".len()..].trim().parse().unwrap()];
                output.read_exact(&mut body).unwrap();
                sender.send(serde_json::from_slice(&body).unwrap()).ok();
            }
        });
        Self { server, inbox, skipped: Vec::new(), scratch, version: 0 }
    }

    /// With `main.dsl` open.
    fn start(scratch: Scratch, encoding: &str) -> Self {
        let mut client = Self::spawn(scratch);
        let capabilities = json!({"general": {"positionEncodings": ["utf-7", encoding]}});
        let agreed = client.request("initialize", json!({"rootUri": client.uri(""), "capabilities": capabilities}));
        assert_eq!(agreed["result"]["capabilities"]["positionEncoding"], encoding);
        client.open("main.dsl");
        client
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}/{}", self.scratch.path().canonicalize().unwrap().display(), name.replace(' ', "%20"))
    }

    fn send(&mut self, body: &str) {
        let message = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.server.stdin.as_ref().unwrap().write_all(message.as_bytes()).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    #[track_caller]
    fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.skipped.iter().position(&wanted) {
                return self.skipped.remove(index);
            }
            let message = self.inbox.recv_timeout(Duration::from_secs(120));
            self.skipped.push(message.expect("the server has died or hangs"));
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).to_string());
        self.receive(|message| message["id"] == method)
    }

    /// A request about `main.dsl`, with what any of them needs.
    fn ask(&mut self, method: &str, line: u32, character: u32) -> Value {
        let (uri, position) = (self.uri("main.dsl"), json!({"line": line, "character": character}));
        let params = json!({"textDocument": {"uri": uri}, "position": position, "range": {"start": position, "end": position}, "newName": "new"});
        self.request(&format!("textDocument/{method}"), params)
    }

    fn open(&mut self, name: &str) {
        let document =
            json!({"uri": self.uri(name), "languageId": "opportune", "version": 0, "text": self.scratch.read(name)});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    fn edit(&mut self, name: &str, range: Value, text: &str) {
        self.version += 1;
        let document = json!({"uri": self.uri(name), "version": self.version});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": [{"range": range, "text": text}]}),
        );
    }

    /// Waits until the file is reported with this many diagnostics.
    #[track_caller]
    fn diagnostics(&mut self, name: &str, count: usize) -> Value {
        let uri = self.uri(name);
        let fits = |message: &Value| {
            message["params"]["uri"] == uri && message["params"]["diagnostics"].as_array().unwrap().len() == count
        };
        self.receive(fits)["params"]["diagnostics"].take()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

#[test]
fn positions_are_in_the_negotiated_encoding() {
    for (encoding, column) in [("utf-8", 31), ("utf-16", 28), ("utf-32", 27)] {
        let program = "concept c\r\nobject truc: c\rfn f() { print \"é🙂\"; print truk }";
        let mut client = Client::start(Scratch::new(program), encoding);
        assert_eq!(client.diagnostics("main.dsl", 1)[0]["range"], range(2, column, column + 4));
        let fix = client.ask("codeAction", 2, column)["result"][0]["edit"]["changes"][client.uri("main.dsl")][0].take();
        assert_eq!(fix, json!({"range": range(2, column, column + 4), "newText": "truc"}));
        client.edit("main.dsl", range(2, column + 3, column + 4), "c");
        client.diagnostics("main.dsl", 0);
        assert_eq!(client.ask("definition", 2, column)["result"][0]["range"], range(1, 7, 11));
        assert_eq!(
            client.ask("completion", 2, column + 4)["result"]["items"][0]["textEdit"]["range"],
            range(2, column, column + 4)
        );
    }
}

#[test]
fn an_unsaved_buffer_counts_for_the_files_that_use_it() {
    let scratch =
        Scratch::new("use \"my lib.dsl\"\nconcept base\nobject a: thing").with("my lib.dsl", "concept thing is base");
    let mut client = Client::start(scratch, "utf-16");
    client.open("my lib.dsl");
    client.diagnostics("my lib.dsl", 0);
    client.edit("my lib.dsl", range(0, 8, 13), "other");
    assert_eq!(client.diagnostics("main.dsl", 1)[0]["message"], "there is no concept `thing`");
    client.skipped.clear();
    client.notify("textDocument/didClose", json!({"textDocument": {"uri": client.uri("my lib.dsl")}}));
    client.diagnostics("main.dsl", 0);
    let renamed = client.ask("rename", 2, 11)["result"]["changes"].take();
    assert_eq!(renamed[client.uri("my lib.dsl")], json!([{"range": range(0, 8, 13), "newText": "new"}]));

    std::fs::write(client.scratch.path().join("my lib.dsl"), "concept thing is bass").unwrap();
    client
        .notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": client.uri("my lib.dsl"), "type": 2}]}));
    assert_eq!(client.diagnostics("my lib.dsl", 1)[0]["range"], range(0, 17, 21));
}

#[test]
fn a_definition_in_std_is_a_file_that_can_be_opened() {
    let mut client = Client::start(Scratch::new("use std/math\nfn f() -> int = sign(1)"), "utf-16");
    let place = client.ask("definition", 1, 17)["result"][0].take();
    let text = std::fs::read_to_string(&place["uri"].as_str().unwrap()["file://".len()..]).unwrap();
    assert!(
        text.lines().nth(place["range"]["start"]["line"].as_u64().unwrap() as usize).unwrap().starts_with("fn sign(")
    );
    let inside = json!({"textDocument": {"uri": place["uri"]}, "position": place["range"]["start"], "context": {"includeDeclaration": false}});
    assert_eq!(
        client.request("textDocument/references", inside)["result"][0],
        json!({"uri": client.uri("main.dsl"), "range": range(1, 16, 20)})
    );
}

#[test]
fn hierarchies_are_walked_from_their_items() {
    let mut client = Client::start(
        Scratch::new("event a\nevent b is a\nevent c is b\naction x { on b; effect { emit c } }"),
        "utf-16",
    );
    let item = json!({"item": client.ask("prepareTypeHierarchy", 1, 6)["result"][0]});
    assert_eq!(client.request("typeHierarchy/supertypes", item.clone())["result"][0]["name"], "a");
    assert_eq!(client.request("typeHierarchy/subtypes", item.clone())["result"][0]["name"], "c");
    assert_eq!(client.request("callHierarchy/outgoingCalls", item)["result"][0]["to"]["name"], "x");
    let item = json!({"item": client.ask("prepareCallHierarchy", 2, 6)["result"][0]});
    assert_eq!(
        client.request("callHierarchy/incomingCalls", item)["result"][0]["fromRanges"],
        json!([range(3, 26, 32)])
    );
    assert_eq!(
        client.request("workspace/symbol", json!({"query": "x"}))["result"][0]["location"]["range"],
        range(3, 7, 8)
    );
}

#[test]
fn formatting_leaves_a_broken_file_alone() {
    let mut client = Client::start(Scratch::new("concept   a"), "utf-16");
    assert_eq!(client.ask("formatting", 0, 0)["result"], json!([{"range": range(0, 0, 11), "newText": "concept a\n"}]));
    client.edit("main.dsl", range(0, 11, 11), " {");
    assert_eq!(client.ask("formatting", 0, 0)["result"], json!([]));
}

#[test]
fn a_bad_request_gets_an_error_and_the_server_carries_on() {
    let mut client = Client::spawn(Scratch::new("concept a"));
    assert_eq!(client.ask("hover", 0, 0)["error"]["code"], -32002);
    client.request("initialize", json!({}));
    client.open("main.dsl");
    for malformed in ["{\"jsonrpc\": ", "[]", "{\"id\": 1}"] {
        client.send(malformed);
        assert_eq!(client.receive(|message| message.get("error").is_some())["error"]["code"], -32700);
    }
    assert_eq!(client.request("no/such", json!({}))["error"]["code"], -32601);
    assert_eq!(client.request("textDocument/hover", json!({"textDocument": 7}))["error"]["code"], -32602);
    let missing = json!({"textDocument": {"uri": client.uri("missing.dsl")}});
    assert_eq!(client.request("textDocument/documentSymbol", missing)["error"]["code"], -32803);
    client.notify("textDocument/didChange", json!([]));
    assert_eq!(client.ask("hover", u32::MAX, u32::MAX)["result"]["range"], range(0, 8, 9));
    assert_eq!(client.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    assert_eq!(client.ask("hover", 0, 0)["error"]["code"], -32600);
    client.notify("exit", Value::Null);
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn every_request_is_answered_after_random_edits() {
    let robot = std::fs::read_to_string(root().join("examples/errand-robot/main.dsl")).unwrap();
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for encoding in ["utf-8", "utf-16", "utf-32"] {
        let mut client = Client::start(Scratch::new(&robot), encoding);
        for _ in 0..40 {
            let (line, column) = (random.random_range(0..300), random.random_range(0..50));
            let piece = ["", "{", "(", "\"", "@", ".", "\r\n", "\r", "é", "🙂"].choose(&mut random).unwrap();
            client.edit("main.dsl", range(line, column, column + random.random_range(0..4)), piece);
            let methods = "completion signatureHelp hover definition references documentHighlight prepareRename rename \
                documentSymbol semanticTokens/full foldingRange formatting codeAction codeLens prepareCallHierarchy";
            for method in methods.split_whitespace() {
                let answer = client.ask(method, line, column + 1);
                assert!(answer.get("result").is_some() || method.ends_with("ename"), "{method}: {answer}");
            }
        }
    }
}

#[test]
fn one_test_is_run_by_its_whole_name() {
    let scratch = Scratch::new("test \"a\" { }\ntest \"ab\" { expect false }");
    scratch.run("test main.dsl --filter a --exact").prints("ok    a\n1 passed, 0 failed\n");
}
