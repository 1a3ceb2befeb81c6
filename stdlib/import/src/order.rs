//! What waits for what, once finished items are left out.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};

use petgraph::Direction::Incoming;
use petgraph::algo::{DfsSpace, has_path_connecting, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::draft::{Draft, Task};
use crate::{Error, Result};

const MAX_ITEMS: usize = 10_000;
const MAX_DEPENDENCIES: usize = 50_000;

/// An edge runs from a task to one that it waits for.
type Graph = DiGraph<(), ()>;

pub(crate) fn require_few(items: usize) -> Result<()> {
    if items <= MAX_ITEMS {
        return Ok(());
    }
    let help = "split it, or remove what is finished";
    Err(Error::new("the plan has more than 10,000 items", help))
}

pub(crate) fn require_few_dependencies(count: usize) -> Result<()> {
    if count <= MAX_DEPENDENCIES {
        return Ok(());
    }
    let message = "the plan has more than 50,000 dependencies";
    Err(Error::new(
        message,
        "list only the direct ones, or split it",
    ))
}

/// Removes the tasks that are left out, and gives each other task its final `after`.
pub(crate) fn settle(draft: &mut Draft, file: &str) -> Result<()> {
    let tasks = &draft.tasks;
    let stated = tasks
        .iter()
        .map(|it| it.after.len() + it.rather_after.len());
    require_few_dependencies(stated.sum())?;
    let positions = positions(tasks, file)?;
    let mut graph = link(tasks, &positions, file)?;
    let mut space = DfsSpace::new(&graph);
    for (at, task) in tasks.iter().enumerate() {
        let waiter = NodeIndex::new(at);
        for &other in task
            .rather_after
            .iter()
            .filter_map(|key| positions.get(&**key))
        {
            if !has_path_connecting(&graph, other, waiter, Some(&mut space)) {
                graph.update_edge(waiter, other, ());
            }
        }
    }
    require_no_cycle(&graph, tasks, file)?;

    let mut settled = Vec::new();
    let mut count = 0;
    for node in graph.node_indices() {
        let after = awaited(&graph, tasks, node);
        count += after.len();
        require_few_dependencies(count)?;
        settled.push(after);
    }
    for (task, after) in draft.tasks.iter_mut().zip(settled) {
        task.after = after;
    }
    draft.tasks.retain(|task| !task.is_left_out);
    Ok(())
}

/// Sorts tasks so that each comes after those that it depends on. Ties keep their order.
pub(crate) fn sorted(tasks: &[Task], file: &str) -> Result<Vec<usize>> {
    require_few_dependencies(tasks.iter().map(|it| it.after.len()).sum())?;
    let graph = link(tasks, &positions(tasks, file)?, file)?;
    require_no_cycle(&graph, tasks, file)?;
    let mut unmet = Vec::new();
    let mut ready = BinaryHeap::new();
    for node in graph.node_indices() {
        let is_open = |other: &NodeIndex| !tasks[other.index()].is_left_out;
        let count = graph.neighbors(node).filter(is_open).count();
        unmet.push(count);
        if count == 0 {
            ready.push(Reverse(node));
        }
    }
    let mut order = Vec::new();
    while let Some(Reverse(node)) = ready.pop() {
        order.push(node.index());
        if tasks[node.index()].is_left_out {
            continue;
        }
        for waiter in graph.neighbors_directed(node, Incoming) {
            unmet[waiter.index()] -= 1;
            if unmet[waiter.index()] == 0 {
                ready.push(Reverse(waiter));
            }
        }
    }
    Ok(order)
}

fn positions<'a>(tasks: &'a [Task], file: &str) -> Result<HashMap<&'a str, NodeIndex>> {
    let mut positions = HashMap::new();
    for (at, task) in tasks.iter().enumerate() {
        if let Some(first) = positions.insert(task.key.as_str(), NodeIndex::new(at)) {
            let Task { key, line, .. } = task;
            let first = tasks[first.index()].line;
            let message = format!("{file}:{line}: the id `{key}` is also used on line {first}");
            return Err(Error::new(message, "give each item its own id"));
        }
    }
    Ok(positions)
}

fn link(tasks: &[Task], positions: &HashMap<&str, NodeIndex>, file: &str) -> Result<Graph> {
    let mut graph = Graph::new();
    for _ in tasks {
        graph.add_node(());
    }
    for (at, task) in tasks.iter().enumerate() {
        for wanted in &task.after {
            if let Some(&other) = positions.get(wanted.as_str()) {
                graph.add_edge(NodeIndex::new(at), other, ());
            } else if !task.is_left_out {
                let Task { key, line, .. } = task;
                return Err(missing(file, *line, key, wanted));
            }
        }
    }
    Ok(graph)
}

pub(crate) fn missing(file: &str, line: usize, key: &str, wanted: &str) -> Error {
    Error::new(
        format!("{file}:{line}: `{key}` depends on `{wanted}`, which is not in the plan"),
        "add that item, or remove the dependency",
    )
}

/// A cycle among finished items alone harms nothing.
fn require_no_cycle(graph: &Graph, tasks: &[Task], file: &str) -> Result<()> {
    for mut nodes in kosaraju_scc(graph) {
        let is_cycle = nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]);
        if !is_cycle || nodes.iter().all(|it| tasks[it.index()].is_left_out) {
            continue;
        }
        nodes.sort();
        let line = tasks[nodes[0].index()].line;
        let mut keys = Vec::new();
        for node in nodes.iter().take(10) {
            keys.push(format!("`{}`", tasks[node.index()].key));
        }
        return Err(Error::new(
            format!(
                "{file}:{line}: the dependencies of {} form a cycle",
                keys.join(", ")
            ),
            "remove one of those dependencies",
        ));
    }
    Ok(())
}

/// The keys of the open tasks that `start` waits for, directly or through tasks that are left out.
fn awaited(graph: &Graph, tasks: &[Task], start: NodeIndex) -> Vec<String> {
    if tasks[start.index()].is_left_out {
        return Vec::new();
    }
    let mut open = BTreeSet::new();
    let mut seen = HashSet::new();
    let mut pending = vec![start];
    while let Some(node) = pending.pop() {
        for other in graph.neighbors(node) {
            if !tasks[other.index()].is_left_out {
                open.insert(other.index());
            } else if seen.insert(other) {
                pending.push(other);
            }
        }
    }
    open.into_iter().map(|at| tasks[at].key.clone()).collect()
}
