//! Task ids and the dependencies between them.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use super::Placed;
use crate::Span;
use crate::diagnostic::{Finding, MAX_DIAGNOSTICS};
use crate::ir::Dependencies;
use crate::lower::Identity;
use crate::text::{closest, excerpt, slug};

/// A suggestion compares a name with every id, so only this many unknown names get one.
const MAX_SUGGESTIONS: usize = 32;

pub(super) fn link(tasks: &[Placed<'_>], findings: &mut Vec<Finding>) -> Dependencies {
    let ids = index(tasks, findings);
    let mut graph = Dependencies::with_capacity(tasks.len(), tasks.len());
    let nodes: Vec<_> = tasks.iter().map(|_| graph.add_node(())).collect();
    // The place of each edge, by its index.
    let mut edges = Vec::new();
    let mut unknown: IndexMap<&str, Vec<Span>> = IndexMap::new();
    for (task, &node) in tasks.iter().zip(&nodes) {
        for name in &task.lowered.dependencies {
            let span = name.span.shifted(task.offset);
            match ids.get(name.text.as_str()) {
                Some(&(position, _)) => {
                    graph.add_edge(node, nodes[position], ());
                    edges.push(span);
                }
                None => unknown.entry(&name.text).or_default().push(span),
            }
        }
    }
    report_unknown(tasks, &ids, unknown, findings);
    // Kosaraju's algorithm is iterative in petgraph; Tarjan's would overflow the stack on a long chain.
    let components = kosaraju_scc(&graph);
    findings.extend(
        components
            .iter()
            .filter_map(|component| cycle(tasks, &graph, &edges, component)),
    );
    graph
}

/// The position of the first task with each id, and the place of the id.
type Ids<'a> = IndexMap<&'a str, (usize, Span)>;

fn index<'a>(tasks: &[Placed<'a>], findings: &mut Vec<Finding>) -> Ids<'a> {
    let mut ids = Ids::with_capacity(tasks.len());
    for (position, task) in tasks.iter().enumerate() {
        let Identity::Valid(span) = task.lowered.identity else {
            continue;
        };
        let (id, span) = (task.lowered.task.id.as_str(), span.shifted(task.offset));
        let &mut (first, first_span) = ids.entry(id).or_insert((position, span));
        if first != position {
            findings.push(
                Finding::error(
                    "duplicate-task",
                    span,
                    format!("two tasks are called `{}`", excerpt(id)),
                )
                .label(first_span, "first defined here")
                .help("give each task its own id"),
            );
        }
    }
    ids
}

fn report_unknown(
    tasks: &[Placed<'_>],
    ids: &Ids<'_>,
    unknown: IndexMap<&str, Vec<Span>>,
    findings: &mut Vec<Finding>,
) {
    let mut misspelt = HashSet::new();
    let mut without_id = 0_usize;
    for task in tasks {
        match &task.lowered.identity {
            Identity::Invalid { nearest } => _ = misspelt.insert(nearest.as_str()),
            Identity::Missing => without_id += 1,
            Identity::Valid(_) => {}
        }
    }
    let before = findings.len();
    for (count, (name, places)) in unknown.into_iter().enumerate() {
        if findings.len() - before > MAX_DIAGNOSTICS {
            return;
        }
        let nearest = slug("task-", name);
        if misspelt.contains(nearest.as_str()) {
            continue;
        }
        let meant = ids.get_key_value(nearest.as_str()).map(|(id, _)| *id);
        let meant = meant
            .or_else(|| (count < MAX_SUGGESTIONS).then(|| closest(name, ids.keys().copied()))?);
        // Each task whose heading has no id may be what one unknown name refers to.
        if meant.is_none() && without_id > 0 {
            without_id -= 1;
            continue;
        }
        let help = match meant {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "name a task of this PRD by its id".to_owned(),
        };
        findings.extend(places.into_iter().take(MAX_DIAGNOSTICS + 1).map(|span| {
            Finding::error(
                "unknown-dependency",
                span,
                format!("no task is called `{}`", excerpt(name)),
            )
            .label(span, "not defined in this PRD")
            .help(&help)
        }));
    }
}

/// The shortest cycle through the component's first task, if it has one.
fn cycle(
    tasks: &[Placed<'_>],
    graph: &Dependencies,
    edges: &[Span],
    component: &[NodeIndex],
) -> Option<Finding> {
    let start = *component.iter().min()?;
    if component.len() == 1 && !graph.contains_edge(start, start) {
        return None;
    }
    let members: HashSet<_> = component.iter().collect();
    let mut reached_by = HashMap::new();
    let mut queue = VecDeque::from([start]);
    while let Some(node) = queue.pop_front() {
        for edge in graph
            .edges(node)
            .filter(|edge| members.contains(&edge.target()))
        {
            if let Entry::Vacant(unreached) = reached_by.entry(edge.target()) {
                unreached.insert(edge);
                queue.push_back(edge.target());
            }
        }
    }
    let backwards = std::iter::successors(reached_by.get(&start), |edge| {
        Some(edge.source())
            .filter(|&source| source != start)
            .and_then(|source| reached_by.get(&source))
    });
    let mut path: Vec<_> = backwards.collect();
    path.reverse();

    let id = |node: NodeIndex| excerpt(tasks[node.index()].lowered.task.id.as_str());
    let message = match path.len() {
        1 => format!("`{}` depends on itself", id(start)),
        _ => {
            let route: Vec<_> = path
                .iter()
                .map(|edge| id(edge.source()))
                .chain([id(start)])
                .collect();
            format!(
                "tasks depend on each other in a cycle: {}",
                excerpt(&route.join(" -> "))
            )
        }
    };
    let finding = Finding::error(
        "dependency-cycle",
        edges[path.first()?.id().index()],
        message,
    );
    Some(path.iter().fold(
        finding.help("remove a dependency to break the cycle"),
        |finding, edge| {
            finding.label(
                edges[edge.id().index()],
                format!("`{}` waits for `{}`", id(edge.source()), id(edge.target())),
            )
        },
    ))
}
