//! The `graph` command: the hierarchies of a program, and what triggers and causes what.

use crate::options::{GraphFormat, GraphOptions, GraphPart};
use crate::output::unwritable;
use crate::{Stop, project};
use layout::backends::svg::SVGWriter;
use layout::gv::{DotParser, GraphBuilder};
use opportune_lang::ir::{ActionKind, ClassId, ClassKind, Link, Program};
use std::collections::BTreeSet;
use std::io::Write;
use std::process::ExitCode;

/// A larger picture is slow to lay out, and of no use to look at.
const MOST_DRAWN: usize = 500;

/// From, to, and its attributes in DOT.
type Edge = (ClassId, ClassId, &'static str);

pub fn graph(options: &GraphOptions) -> Result<ExitCode, Stop> {
    let knowledge = project::compile(&options.file)?;
    let (dot, size) = dot(&knowledge.program, options.only);
    let names_dot = options
        .output
        .as_ref()
        .and_then(|path| path.extension())
        .is_some_and(|extension| extension == "dot" || extension == "gv");
    let text = match options.format.unwrap_or(if names_dot { GraphFormat::Dot } else { GraphFormat::Svg }) {
        GraphFormat::Dot => dot,
        GraphFormat::Svg if size == 0 => return Err(Stop::Problem("there is nothing to draw".into())),
        GraphFormat::Svg if size > MOST_DRAWN => {
            return Err(Stop::Problem(format!(
                "this graph has {size} nodes and edges, and at most {MOST_DRAWN} are drawn; use --only, or --format dot"
            )));
        }
        GraphFormat::Svg => svg(&dot)?,
    };
    match &options.output {
        Some(path) => {
            project::refuse_overwriting("--output", path, &knowledge, &[])?;
            std::fs::write(path, text).map_err(|error| unwritable(&format!("`{}`", path.display()), &error))?;
        }
        None => std::io::stdout().write_all(text.as_bytes()).map_err(|error| unwritable("standard output", &error))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn edges(program: &Program, only: Option<GraphPart>) -> BTreeSet<Edge> {
    let mut edges = BTreeSet::new();
    for class in program.class_ids().filter(|_| only != Some(GraphPart::Links)) {
        edges.extend(
            program[class].parents.iter().map(|parent| (*parent, class, r##"color="#8a8a8a", style="dashed""##)),
        );
    }
    for action in program.action_ids().filter(|_| only != Some(GraphPart::Hierarchies)) {
        let own = program[action].class;
        edges.extend(program.links(action).into_iter().map(|(link, _)| match link {
            Link::TriggeredBy(class) => (class, own, r##"color="#c2410c", label="triggers""##),
            Link::Reads(class) => (class, own, r##"color="#0f766e", label="enables""##),
            Link::Causes(class) => (own, class, r##"color="#1d4ed8", label="causes""##),
            Link::Requests(other) => (own, program[other].class, r##"color="#7e22ce", label="asks for""##),
            Link::Favours(other) => (own, program[other].class, r##"color="#7e22ce", label="favours""##),
        }));
    }
    edges
}

/// With the number of its nodes and edges.
fn dot(program: &Program, only: Option<GraphPart>) -> (String, usize) {
    let edges = edges(program, only);
    let linked: BTreeSet<ClassId> = edges.iter().flat_map(|(from, to, _)| [*from, *to]).collect();
    let is_drawn = |class: &ClassId| {
        linked.contains(class)
            || (only.is_none() && program[*class].span.is_some() && program[*class].kind != ClassKind::Record)
    };
    let mut lines: Vec<String> = Vec::new();
    for id in program.class_ids().filter(is_drawn) {
        let (label, fill) = match program[id].kind {
            ClassKind::Action(action) => {
                let action = &program[action];
                let fill = match action.kind {
                    ActionKind::Class => "#eff6ff",
                    ActionKind::Effect => "#bfdbfe",
                    ActionKind::Plan => "#e9d5ff",
                };
                (action.sentence(|parameter| action.parameters[parameter].name.to_string()), fill)
            }
            ClassKind::Event { .. } => (program[id].name.to_string(), "#fed7aa"),
            _ => (program[id].name.to_string(), "#ccfbf1"),
        };
        // A name has no quote or backslash, so it needs no escape here.
        lines.push(format!(r#"  n{} [label="{label}", shape="box", style="filled", fillcolor="{fill}"];"#, id.0));
    }
    lines.extend(edges.iter().map(|(from, to, style)| format!("  n{} -> n{} [{style}];", from.0, to.0)));
    (format!("digraph program {{\n  rankdir=\"LR\";\n{}\n}}\n", lines.join("\n")), lines.len())
}

fn svg(dot: &str) -> Result<String, Stop> {
    let parsed = DotParser::new(dot)
        .process()
        .map_err(|problem| Stop::Problem(format!("cannot lay out the graph: {problem}")))?;
    let (mut builder, mut writer) = (GraphBuilder::new(), SVGWriter::new());
    builder.visit_graph(&parsed);
    builder.get().do_it(false, false, false, &mut writer);
    Ok(writer.finalize())
}
