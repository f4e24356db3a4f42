//! Each request, as a call of a feature.

use super::documents::{self, Addresses, Documents, document_name};
use super::positions::Lines;
use super::{Refusal, diagnostics, kinds};
use crate::features::{self, Entry};
use crate::workspace::Place;
use lsp_server::{ErrorCode, Request};
use opportune_lang::ir::{Class, ClassId};
use opportune_lang::syntax::ast::DeclarationKind;
use opportune_lang::{Analysis, FileId, Span};
use serde_json::{Value, from_value, json};
use std::rc::Rc;

type Answer = Result<Value, Refusal>;

/// The document that a request is about.
struct Asked<'a> {
    analysis: &'a mut Analysis,
    file: FileId,
    /// Of the text as it is now, which for an early answer is newer than the analysis.
    lines: Rc<Lines>,
    addresses: &'a Addresses,
    params: &'a Value,
}

pub fn answer(documents: &mut Documents, Request { method, params, .. }: &Request) -> Answer {
    let handler: fn(Asked) -> Answer = match method.as_str() {
        "workspace/symbol" => return search(documents, params),
        "textDocument/references" => return references(documents, params),
        "textDocument/rename" => return rename(documents, params),
        "textDocument/completion" => completion,
        "textDocument/signatureHelp" => signature,
        "textDocument/hover" => hover,
        "textDocument/definition" => definition,
        "textDocument/documentHighlight" => document_highlight,
        "textDocument/prepareRename" => prepare_rename,
        "textDocument/documentSymbol" => outline,
        "textDocument/semanticTokens/full" => semantic_tokens,
        "textDocument/foldingRange" => folding,
        "textDocument/formatting" => formatting,
        "textDocument/codeAction" => code_action,
        "textDocument/codeLens" => code_lens,
        "textDocument/prepareTypeHierarchy" | "textDocument/prepareCallHierarchy" => prepare_hierarchy,
        "typeHierarchy/supertypes" => |asked| relatives(asked, |_, own| own.parents.clone()),
        "typeHierarchy/subtypes" => |asked| relatives(asked, children),
        "callHierarchy/incomingCalls" => |asked| calls(asked, "from", features::callers),
        "callHierarchy/outgoingCalls" => |asked| calls(asked, "to", features::callees),
        _ => return Err(Refusal(ErrorCode::MethodNotFound, format!("there is no request `{method}`"))),
    };
    handler(Asked::new(documents, params)?.1)
}

/// An answer that need not wait for the analysis of the last keystroke.
pub fn answer_early(documents: &mut Documents, request: &Request) -> Option<Value> {
    if !matches!(request.method.as_str(), "textDocument/completion" | "textDocument/signatureHelp") {
        return None;
    }
    let name = document_name(&request.params).ok()?;
    let lines = documents.addresses.lines(&name, documents.workspace.buffer(&name)?);
    let offset = lines.offset(from_value(request.params["position"].clone()).ok()?);
    documents
        .workspace
        .is_known_but_for_line(&name, offset)
        .then(|| answer(documents, request).ok())?
        .filter(|result| !result.is_null())
}

impl<'a> Asked<'a> {
    /// With the document's name.
    fn new(
        Documents { workspace, addresses, .. }: &'a mut Documents,
        params: &'a Value,
    ) -> Result<(String, Self), Refusal> {
        let name = match params.get("item") {
            Some(item) => documents::name(&from_value(item["uri"].clone())?),
            None => document_name(params)?,
        };
        let buffer = workspace.buffer(&name).cloned();
        let (analysis, file) =
            workspace.program_of(&name).ok_or_else(|| format!("`{name}` is not open, and cannot be read"))?;
        let lines = addresses.lines(&name, buffer.as_ref().unwrap_or(&analysis.sources().file(file).text));
        Ok((name, Self { analysis, file, lines, addresses, params }))
    }

    fn offset(&self) -> Result<usize, Refusal> {
        let position =
            self.params.get("item").map_or(&self.params["position"], |item| &item["selectionRange"]["start"]);
        Ok(self.lines.offset(from_value(position.clone())?))
    }

    fn place(&self) -> Result<Span, Refusal> {
        Ok(Span::at(self.file, self.offset()?))
    }

    fn range(&self, span: Span) -> lsp_types::Range {
        self.addresses.range(self.analysis.sources().file(span.file), span.range())
    }

    fn symbol(&self, entry: &Entry) -> Value {
        json!({
            "name": entry.name,
            "kind": kinds::symbol(entry.kind),
            "detail": entry.detail,
            "range": self.range(entry.whole),
            "selectionRange": self.range(entry.name_span),
            "children": entry.children.iter().map(|child| self.symbol(child)).collect::<Value>(),
        })
    }

    /// A node of a hierarchy.
    fn item(&self, entry: &Entry) -> Option<Value> {
        let mut item = self.symbol(entry);
        item["uri"] = json!(self.addresses.uri(&self.analysis.sources().file(entry.whole.file).name)?);
        item.as_object_mut()?.remove("children");
        Some(item)
    }

    fn items(&self, classes: impl IntoIterator<Item = ClassId>) -> Value {
        classes.into_iter().filter_map(|class| self.item(&features::class_entry(self.analysis, class)?)).collect()
    }
}

fn markdown(text: &str) -> Value {
    json!({"kind": "markdown", "value": text})
}

fn completion(asked: Asked) -> Answer {
    let offset = asked.offset()?;
    let Some(found) = features::complete(asked.analysis, asked.file, &asked.lines.text, offset) else {
        return Ok(Value::Null);
    };
    let range = asked.lines.range(found.replaced);
    let items = found.items.iter().enumerate().map(|(rank, item)| {
        json!({
            "label": item.label,
            "kind": kinds::completion(item.kind),
            "detail": item.detail,
            "documentation": markdown(&item.documentation),
            "sortText": format!("{rank:03}"),
            "textEdit": {"range": range, "newText": item.inserted},
        })
    });
    Ok(json!({"isIncomplete": found.is_incomplete, "items": items.collect::<Value>()}))
}

fn signature(asked: Asked) -> Answer {
    let offset = asked.offset()?;
    Ok(json!(features::signature(asked.analysis, asked.file, &asked.lines.text, offset).map(|found| {
        let column = |offset| asked.addresses.encoding.measure(&found.label[..offset]);
        let parameters: Value = found.parameters.iter().map(|own| json!({"label": [column(own.start), column(own.end)]})).collect();
        let signature = json!({"label": found.label, "documentation": markdown(&found.documentation), "parameters": parameters});
        json!({"signatures": [signature], "activeSignature": 0, "activeParameter": found.active.unwrap_or(found.parameters.len())})
    })))
}

fn hover(asked: Asked) -> Answer {
    let found = features::hover(asked.analysis, asked.place()?);
    Ok(json!(found.map(|(span, text)| json!({"contents": markdown(&text), "range": asked.range(span)}))))
}

fn definition(asked: Asked) -> Answer {
    let spans = features::definitions(asked.analysis, asked.place()?);
    Ok(spans.into_iter().filter_map(|span| asked.addresses.location(&Place::new(asked.analysis, span))).collect())
}

fn document_highlight(asked: Asked) -> Answer {
    let own =
        features::occurrences(asked.analysis, asked.place()?).into_iter().filter(|own| own.span.file == asked.file);
    Ok(own.map(|own| json!({"range": asked.range(own.span), "kind": if own.declares { 3 } else { 2 }})).collect())
}

fn references(documents: &mut Documents, params: &Value) -> Answer {
    let (name, asked) = Asked::new(documents, params)?;
    let (offset, with_declarations) = (asked.offset()?, params["context"]["includeDeclaration"] != false);
    let places = features::references(&mut documents.workspace, &name, offset, with_declarations);
    Ok(places.iter().filter_map(|place| documents.addresses.location(place)).collect())
}

fn prepare_rename(asked: Asked) -> Answer {
    Ok(json!(asked.range(features::renamed_span(asked.analysis, asked.place()?)?)))
}

fn rename(documents: &mut Documents, params: &Value) -> Answer {
    let (name, asked) = Asked::new(documents, params)?;
    let (offset, new) = (asked.offset()?, from_value::<String>(params["newName"].clone())?);
    let (new, places) = features::rename(&mut documents.workspace, &name, offset, &new)?;
    Ok(documents.addresses.edit(&places, new))
}

fn outline(asked: Asked) -> Answer {
    Ok(features::outline(asked.analysis, asked.file).iter().map(|entry| asked.symbol(entry)).collect())
}

fn search(documents: &mut Documents, params: &Value) -> Answer {
    let found = features::search(&mut documents.workspace, &from_value::<String>(params["query"].clone())?);
    let symbol = |(place, entry): (Place, Entry)| {
        Some(
            json!({"name": entry.name, "kind": kinds::symbol(entry.kind), "location": documents.addresses.location(&place)?}),
        )
    };
    Ok(found.into_iter().filter_map(symbol).collect())
}

fn semantic_tokens(asked: Asked) -> Answer {
    let (mut data, mut last) = (Vec::new(), lsp_types::Position { line: 0, character: 0 });
    for highlight in features::highlights(asked.analysis, asked.file) {
        let lsp_types::Range { start, end } = asked.lines.range(highlight.span.range());
        let column = start.character - if start.line == last.line { last.character } else { 0 };
        let kind = kinds::token_type(highlight.kind) as u32;
        data.extend([start.line - last.line, column, end.character - start.character, kind, highlight.declares.into()]);
        last = start;
    }
    Ok(json!({"data": data}))
}

fn folding(asked: Asked) -> Answer {
    let each = |fold: features::Fold| {
        let range = asked.lines.range(fold.range);
        json!({"startLine": range.start.line, "endLine": range.end.line, "kind": if fold.is_comment { "comment" } else { "region" }})
    };
    Ok(features::folds(&asked.lines.text).into_iter().map(each).collect())
}

/// A file with syntax errors is left as it is; its diagnostics say why.
fn formatting(asked: Asked) -> Answer {
    let text = &asked.lines.text;
    let formatted = opportune_lang::format(text).ok().filter(|formatted| *formatted != **text);
    Ok(formatted
        .into_iter()
        .map(|formatted| json!({"range": asked.lines.range(0..text.len()), "newText": formatted}))
        .collect())
}

fn code_action(asked: Asked) -> Answer {
    let range = asked.lines.offsets(from_value(asked.params["range"].clone())?);
    let span = Span::at(asked.file, range.start).to(Span::at(asked.file, range.end));
    Ok(diagnostics::quick_fixes(asked.addresses, asked.analysis, span))
}

fn code_lens(asked: Asked) -> Answer {
    let own = asked.analysis.declarations().iter().filter(|declaration| declaration.span.file == asked.file);
    let lenses = own.filter_map(|declaration| {
        let DeclarationKind::Test { name, .. } = &declaration.kind else { return None };
        let arguments = json!([asked.params["textDocument"]["uri"], name]);
        let command = json!({"title": "Run test", "command": "opportune.runTest", "arguments": arguments});
        Some(json!({"range": asked.range(Span::at(asked.file, declaration.span.range().start)), "command": command}))
    });
    Ok(lenses.collect())
}

fn prepare_hierarchy(asked: Asked) -> Answer {
    Ok(asked.items(features::class_at(asked.analysis, asked.place()?)))
}

fn children(analysis: &Analysis, own: &Class) -> Vec<ClassId> {
    let is_child =
        |&class: &ClassId| analysis.program()[class].parents.iter().any(|parent| own.lineage.last() == Some(parent));
    own.descendants.iter().copied().filter(is_child).collect()
}

fn relatives(asked: Asked, of: fn(&Analysis, &Class) -> Vec<ClassId>) -> Answer {
    let class = features::class_at(asked.analysis, asked.place()?);
    Ok(asked.items(class.into_iter().flat_map(|class| of(asked.analysis, &asked.analysis.program()[class]))))
}

fn calls(asked: Asked, end: &str, linked: impl Fn(&Analysis, ClassId) -> Vec<(Entry, Vec<Span>)>) -> Answer {
    let class = features::class_at(asked.analysis, asked.place()?);
    let call = |(entry, spans): (Entry, Vec<Span>)| {
        Some(
            json!({end: asked.item(&entry)?, "fromRanges": spans.iter().map(|&span| asked.range(span)).collect::<Vec<_>>()}),
        )
    };
    Ok(class.into_iter().flat_map(|class| linked(asked.analysis, class)).filter_map(call).collect())
}
