// Snippets for declarations. A snippet file would offer them everywhere, in the middle of a sentence too.

import * as vscode from "vscode";

const SNIPPETS = [
  {
    label: "concept",
    description: "A class of objects",
    body: "concept ${1:name} { ${2:field}: ${3:int} }",
  },
  {
    label: "event",
    description: "Something that happens",
    body: "event ${1:name} { ${2:field}: ${3:int} }",
  },
  {
    label: "action-on",
    description: "An action that an event triggers",
    body: "action ${1:name} {\n\ton ${2:event}\n\teffect {\n\t\t$0\n\t}\n}",
  },
  {
    label: "action-when",
    description: "An action that a condition makes possible",
    body: "action ${1:name} {\n\twhen ${2:condition}\n\teffect {\n\t\t$0\n\t}\n}",
  },
  {
    label: "plan",
    description: "A plan with a focus",
    body: "plan ${1:name} {\n\tsteps {\n\t\tfocus $0\n\t}\n}",
  },
  {
    label: "modifier",
    description: "A word for sentences",
    body: "modifier ${1:name} for @${2:x}: ${3:concept} = $0",
  },
  {
    label: "fn",
    description: "A function",
    body: "fn ${1:name}(@${2:x}: ${3:int}) -> ${4:int} = $0",
  },
  {
    label: "test",
    description: "A test",
    body: "test \"${1:name}\" {\n\t$0\n}",
  },
];

export const snippets: vscode.CompletionItemProvider = {
  provideCompletionItems(document, position): vscode.CompletionItem[] {
    if (!/^[a-z-]*$/.test(document.lineAt(position).text.slice(0, position.character))) {
      return [];
    }
    return SNIPPETS.map(({ label, description, body }) => {
      const item = new vscode.CompletionItem({ label, description }, vscode.CompletionItemKind.Snippet);
      item.insertText = new vscode.SnippetString(body);
      return item;
    });
  },
};
