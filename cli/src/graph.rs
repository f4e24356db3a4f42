//! The `graph` command: the hierarchies of a program, and what triggers and causes what.

use crate::options::{GraphFormat, GraphOptions, GraphPart};
use crate::output::unwritable;
use crate::{Stop, project};
use layout::backends::svg::SVGWriter;
use layout::core::style::StyleAttr;
use layout::core::{base::Orientation, color::Color, geometry::Point, geometry::Position};
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use opportune_lang::ir::{ActionId, ActionKind, ClassId, ClassKind, Link, Program};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::process::ExitCode;

/// A larger picture is slow to lay out, and of no use to look at.
const MOST_DRAWN: usize = 500;

/// A kind of edge: its label and its colour.
type Relation = (&'static str, &'static str);
const INCLUDES: Relation = ("includes", "#8a8a8a");
const TRIGGERS: Relation = ("triggers", "#ea580c");
const ENABLES: Relation = ("enables", "#059669");
const CAUSES: Relation = ("causes", "#1d4ed8");
const ASKS_FOR: Relation = ("asks for", "#7e22ce");
const FAVOURS: Relation = ("favours", "#db2777");
const SENDS: Relation = ("sends", "#0891b2");
const DELEGATES: Relation = ("delegates", "#a16207");
const REACHES: Relation = ("reaches", "#334155");

type Edge = (ClassId, ClassId, Relation);

/// One of the graphs in the picture.
struct Panel {
    title: String,
    /// Each with its label and its colour. A label is made of names, which hold nothing that DOT or XML would read.
    nodes: BTreeMap<ClassId, (String, &'static str)>,
    edges: BTreeSet<Edge>,
}

pub fn graph(options: &GraphOptions) -> Result<ExitCode, Stop> {
    let knowledge = project::compile(&options.file)?;
    let panels = panels(&knowledge.program, options.only);
    let size = panels.iter().map(|panel| panel.nodes.len() + panel.edges.len()).max().unwrap_or(0);
    let extension = options.output.as_ref().and_then(|path| path.extension()?.to_str()).map(str::to_lowercase);
    if let Some(other @ ("png" | "pdf" | "jpg" | "jpeg")) = extension.as_deref() {
        return Err(Stop::Problem(format!("`graph` writes SVG or DOT, not `.{other}`")));
    }
    let names_dot = matches!(extension.as_deref(), Some("dot" | "gv"));
    let text = match options.format.unwrap_or(if names_dot { GraphFormat::Dot } else { GraphFormat::Svg }) {
        GraphFormat::Dot => dot(&panels),
        GraphFormat::Svg if size == 0 => return Err(Stop::Problem("there is nothing to draw".into())),
        GraphFormat::Svg if size > MOST_DRAWN => {
            return Err(Stop::Problem(format!(
                "this graph has {size} nodes and edges, and at most {MOST_DRAWN} are drawn; use --only, or --format dot"
            )));
        }
        GraphFormat::Svg => svg(&panels),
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

fn panels(program: &Program, only: Option<GraphPart>) -> Vec<Panel> {
    let panel = |title: &str, classes: Vec<ClassId>, edges: BTreeSet<Edge>| {
        let linked = edges.iter().flat_map(|(from, to, _)| [*from, *to]);
        Panel {
            title: title.into(),
            nodes: linked.chain(classes).map(|class| (class, node(program, class))).collect(),
            edges,
        }
    };
    let built_in = program.society.as_ref().and_then(|society| program[society.agent].span).map(|span| span.file);
    let is_written = |class: ClassId| program[class].span.is_some_and(|span| Some(span.file) != built_in);
    let hierarchy = |title, of_actions: bool| {
        let is_shown =
            |class: &ClassId| is_written(*class) && matches!(program[*class].kind, ClassKind::Action(_)) == of_actions;
        let classes: Vec<ClassId> = program.class_ids().filter(is_shown).collect();
        let edges =
            classes.iter().flat_map(|class| program[*class].parents.iter().map(|parent| (*parent, *class, INCLUDES)));
        let mut panel = panel(title, classes.clone(), edges.filter(|(parent, ..)| is_shown(parent)).collect());
        for (class, (label, _)) in &mut panel.nodes {
            let home = program[*class].span.and_then(|span| program.home(span));
            label.insert_str(0, &home.map(|agent| format!("{}: ", program[agent].name)).unwrap_or_default());
        }
        panel
    };
    let mut by_home: BTreeMap<Option<ClassId>, BTreeSet<Edge>> = BTreeMap::new();
    for action in program.action_ids().filter(|action| is_written(program[*action].class)) {
        by_home.entry(program.home(program[action].span)).or_default().extend(links(program, action));
    }
    let mut all = vec![(GraphPart::Links, panel("Between agents", Vec::new(), between_agents(program, &by_home)))];
    all.extend(by_home.into_iter().map(|(home, edges)| {
        let title = match (home, &program.society) {
            (Some(agent), _) => format!("Links in {}", program[agent].name),
            (None, Some(_)) => "Links at the top level".into(),
            (None, None) => "Links".into(),
        };
        (GraphPart::Links, panel(&title, Vec::new(), edges))
    }));
    all.extend(
        [hierarchy("Actions", true), hierarchy("Concepts and events", false)]
            .map(|panel| (GraphPart::Hierarchies, panel)),
    );
    let wanted =
        all.into_iter().filter(|(part, panel)| only.is_none_or(|only| only == *part) && !panel.nodes.is_empty());
    wanted.map(|(_, panel)| panel).collect()
}

fn links(program: &Program, action: ActionId) -> impl Iterator<Item = Edge> {
    let own = program[action].class;
    let inward =
        program.links(action).into_iter().filter(|(link, _)| matches!(link, Link::TriggeredBy(_) | Link::Reads(_)));
    inward.map(|(link, _)| (link, false)).chain(program.deeds(action)).map(move |(link, crosses)| match link {
        Link::TriggeredBy(class) => (class, own, TRIGGERS),
        Link::Reads(class) => (class, own, ENABLES),
        Link::Causes(class) => (own, class, if crosses { SENDS } else { CAUSES }),
        Link::Requests(other) => (own, program[other].class, if crosses { DELEGATES } else { ASKS_FOR }),
        Link::Favours(other) => (own, program[other].class, FAVOURS),
    })
}

/// From each agent to what it sends or delegates, and on to the agents that can take that up.
fn between_agents(program: &Program, by_home: &BTreeMap<Option<ClassId>, BTreeSet<Edge>>) -> BTreeSet<Edge> {
    let (Some(society), mut edges) = (&program.society, BTreeSet::new()) else { return BTreeSet::new() };
    let all =
        || by_home.iter().flat_map(|(home, edges)| edges.iter().map(|edge| (home.unwrap_or(society.agent), *edge)));
    for (sender, (_, what, relation)) in all().filter(|(_, (.., relation))| [SENDS, DELEGATES].contains(relation)) {
        edges.insert((sender, what, relation));
        if let ClassKind::Action(asked) = program[what].kind {
            let homes = program.terminals_under(asked).filter_map(|terminal| program.home(program[terminal].span));
            edges.extend(homes.map(|agent| (what, agent, REACHES)));
        } else {
            let listeners =
                all().filter(|(_, (class, _, relation))| *relation == TRIGGERS && program.is_a(what, *class));
            edges.extend(listeners.map(|(agent, _)| (what, agent, REACHES)));
        }
    }
    edges
}

fn node(program: &Program, class: ClassId) -> (String, &'static str) {
    match program[class].kind {
        ClassKind::Action(action) => {
            let action = &program[action];
            let fill = match action.kind {
                ActionKind::Class => "#eff6ff",
                ActionKind::Effect => "#bfdbfe",
                ActionKind::Plan => "#e9d5ff",
            };
            (action.sentence(|parameter| action.parameters[parameter].name.to_string()), fill)
        }
        // In a picture, the class of all agents stands for the top level.
        _ if program.society.as_ref().is_some_and(|society| society.agent == class) => ("main".into(), "#fef08a"),
        _ if program[class].is_agent => (program[class].name.to_string(), "#fef08a"),
        ClassKind::Event { .. } => (program[class].name.to_string(), "#fed7aa"),
        _ => (program[class].name.to_string(), "#ccfbf1"),
    }
}

fn dot(panels: &[Panel]) -> String {
    let mut text = String::from("digraph program {\n  rankdir=LR\n  node [shape=box, style=filled]\n");
    for (index, panel) in panels.iter().enumerate() {
        let letter = ('a'..='z').nth(index).map_or(format!("p{index}_"), String::from);
        text += &format!("  subgraph cluster_{letter} {{\n    label=\"{}\"\n", panel.title);
        for (class, (label, fill)) in &panel.nodes {
            text += &format!("    {letter}{} [label=\"{label}\", fillcolor=\"{fill}\"]\n", class.0);
        }
        for (from, to, (label, colour)) in &panel.edges {
            text += &format!("    {letter}{} -> {letter}{} [label=\"{label}\", color=\"{colour}\"]\n", from.0, to.0);
        }
        text += "  }\n";
    }
    text + "}\n"
}

/// The panels one below the other. Edges are told apart by colour, since labels on them double the picture's width.
fn svg(panels: &[Panel]) -> String {
    let (mut body, mut width, mut height) = (String::new(), 500.0f64, 0.0);
    for panel in panels {
        let relations: BTreeSet<Relation> = panel.edges.iter().map(|(.., relation)| *relation).collect();
        let legend =
            relations.iter().map(|(label, colour)| format!(r#"<tspan dx="16" fill="{colour}">→ {label}</tspan>"#));
        let (drawing, size) = laid_out(panel);
        body += &format!(
            r#"<g transform="translate(0 {height})"><text x="12" y="26"><tspan font-weight="bold">{}</tspan>{}</text><g transform="translate(0 36)">{drawing}</g></g>"#,
            panel.title,
            legend.collect::<String>(),
        );
        (width, height) = (width.max(size.x), height + size.y + 60.0);
    }
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" style="background: white" font-family="sans-serif" font-size="14">{body}</svg>"#
    ) + "\n"
}

/// An `svg` element, and its size.
fn laid_out(panel: &Panel) -> (String, Point) {
    let (mut graph, mut writer) = (VisualGraph::new(Orientation::LeftToRight), SVGWriter::new());
    let look = |line, fill: Option<&str>| StyleAttr::new(Color::fast(line), 1, fill.map(Color::fast), 5, 14);
    let mut handles = BTreeMap::new();
    for (class, (label, fill)) in &panel.nodes {
        let size = Point::new(16.0 + 7.5 * label.chars().count() as f64, 26.0);
        let mut element =
            Element::create(ShapeKind::new_box(label), look("#555555", Some(fill)), Orientation::TopToBottom, size);
        element.pos = Position::new(Point::zero(), size, Point::zero(), Point::new(90.0, 14.0));
        handles.insert(*class, graph.add_node(element));
    }
    for (from, to, (_, colour)) in &panel.edges {
        let arrow = Arrow { look: look(colour, None), ..Arrow::simple("") };
        graph.add_edge(arrow, handles[from], handles[to]);
    }
    graph.do_it(false, false, false, &mut writer);
    let corners = graph.iter_nodes().map(|node| graph.pos(node).bbox(true).1);
    let size = corners.fold(Point::zero(), |size, corner| Point::new(size.x.max(corner.x), size.y.max(corner.y)));
    let document = writer.finalize();
    (document[document.find("<svg").unwrap_or(0)..].into(), size)
}
