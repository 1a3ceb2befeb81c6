//! Lays out the task graph: columns from left to right, which wrap into bands as lines of text do.

use std::collections::HashMap;

use petgraph::algo::toposort;
use petgraph::algo::tred::{dag_to_toposorted_adjacency_list, dag_transitive_reduction_closure};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::IntoNeighbors;
use serde::Serialize;
use zurdo_engine::report::TaskReport;

/// Past this the picture tells nothing, and its lanes grow with the square.
const MOST_TASKS: usize = 1000;
const MOST_NAMED_TASKS: usize = 30;
const NAMED: Scale = Scale {
    is_named: true,
    width: 168,
    height: 50,
    gap: 42,
    columns: 5,
    rows: 8,
};
const WIDE: Scale = Scale {
    width: 290,
    gap: 60,
    columns: 3,
    ..NAMED
};
const NUMBERED: Scale = Scale {
    is_named: false,
    width: 32,
    height: 22,
    gap: 20,
    columns: 20,
    rows: 12,
};
const ROW_GAP: usize = 10;
const LANE: usize = 6;

#[derive(Clone, Copy, Serialize)]
struct Scale {
    is_named: bool,
    width: usize,
    height: usize,
    /// The space between columns.
    gap: usize,
    /// The most columns in a band, and the most tasks in a column.
    columns: usize,
    rows: usize,
}

#[derive(Serialize)]
pub(super) struct Graph {
    scale: Scale,
    bands: Vec<Band>,
}

#[derive(Default, Serialize)]
struct Band {
    width: usize,
    height: usize,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

#[derive(Serialize)]
struct Node {
    task: usize,
    x: usize,
    y: usize,
}

#[derive(Serialize)]
struct Edge {
    path: String,
    has_arrow: bool,
}

/// A place in a column: a task, or a lane on which all that task's longer edges pass through.
struct Slot {
    task: usize,
    is_lane: bool,
    /// The middles of the slots, in the column before, that lead here.
    sources: Vec<usize>,
    middle: usize,
}

/// `None` if there are too many tasks, or if edited state has a cycle.
pub(super) fn lay_out(tasks: &[TaskReport]) -> Option<Graph> {
    let scale = match tasks.len() {
        ..=MOST_NAMED_TASKS => NAMED,
        count if count <= MOST_TASKS => NUMBERED,
        _ => return None,
    };
    let needs = direct_needs(tasks)?;
    let assigned = assign_columns(&needs, scale.rows);
    let scale = if scale.is_named && assigned.len() <= WIDE.columns {
        WIDE
    } else {
        scale
    };
    let columns = place(&assigned, &needs, scale);
    let band = |first: usize| Band::new(&columns[first..], scale);
    Some(Graph {
        scale,
        bands: (0..columns.len())
            .step_by(scale.columns)
            .map(band)
            .collect(),
    })
}

/// For each task, the dependencies that no other one implies.
fn direct_needs(tasks: &[TaskReport]) -> Option<Vec<Vec<usize>>> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: HashMap<&str, NodeIndex> = tasks
        .iter()
        .map(|task| (task.id.as_str(), graph.add_node(())))
        .collect();
    for (index, task) in tasks.iter().enumerate() {
        for need in task
            .depends_on
            .iter()
            .filter_map(|id| nodes.get(id.as_str()))
        {
            graph.update_edge(NodeIndex::new(index), *need, ());
        }
    }
    let order = toposort(&graph, None).ok()?;
    let (sorted, rank) = dag_to_toposorted_adjacency_list::<_, u32>(&graph, &order);
    let (reduced, _) = dag_transitive_reduction_closure(&sorted);
    let mut needs = Vec::new();
    for task in rank {
        let direct = reduced.neighbors(task);
        needs.push(direct.map(|need| order[need as usize].index()).collect());
    }
    Some(needs)
}

/// Each column takes the first `rows` tasks whose needs all lie to its left.
fn assign_columns(needs: &[Vec<usize>], rows: usize) -> Vec<Vec<usize>> {
    let mut is_placed = vec![false; needs.len()];
    let mut columns = Vec::new();
    loop {
        let is_ready =
            |task: &usize| !is_placed[*task] && needs[*task].iter().all(|&need| is_placed[need]);
        let column: Vec<usize> = (0..needs.len()).filter(is_ready).take(rows).collect();
        if column.is_empty() {
            return columns;
        }
        for &task in &column {
            is_placed[task] = true;
        }
        columns.push(column);
    }
}

/// Adds the lanes, and puts each slot level with what leads to it where there is room, so that few
/// edges cross.
fn place(columns: &[Vec<usize>], needs: &[Vec<usize>], scale: Scale) -> Vec<Vec<Slot>> {
    let mut last_needed = vec![0; needs.len()];
    for (index, column) in columns.iter().enumerate() {
        for &task in column {
            for &need in &needs[task] {
                last_needed[need] = index;
            }
        }
    }
    let mut placed: Vec<Vec<Slot>> = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let before = placed.last().map_or(&[][..], Vec::as_slice);
        let mut slots = Vec::new();
        for &task in column {
            slots.push(Slot::new(task, false, &needs[task], before));
        }
        for earlier in before {
            if last_needed[earlier.task] > index {
                slots.push(Slot::new(earlier.task, true, &[earlier.task], before));
            }
        }
        slots.sort_by_key(|slot| (slot.sources.is_empty(), slot.middle));

        let room = match before.last() {
            Some(lowest) => lowest.middle + lowest.height(scale) / 2,
            None => 0,
        };
        let taken: usize = slots.iter().map(|slot| slot.height(scale)).sum();
        let mut spare = room.saturating_sub(taken);
        let mut top = 0;
        for slot in &mut slots {
            let height = slot.height(scale);
            let shift = slot.middle.saturating_sub(top + height / 2).min(spare);
            slot.middle = top + shift + height / 2;
            top += shift + height;
            spare -= shift;
        }
        placed.push(slots);
    }
    placed
}

impl Slot {
    /// A slot that is level with those slots in the column `before` whose tasks it comes `from`.
    fn new(task: usize, is_lane: bool, from: &[usize], before: &[Slot]) -> Self {
        let mut sources = Vec::new();
        for slot in before {
            if from.contains(&slot.task) {
                sources.push(slot.middle);
            }
        }
        let sum: usize = sources.iter().sum();
        let middle = sum.checked_div(sources.len()).unwrap_or(0);
        Self {
            task,
            is_lane,
            sources,
            middle,
        }
    }

    fn height(&self, scale: Scale) -> usize {
        if self.is_lane {
            LANE
        } else {
            scale.height + ROW_GAP
        }
    }
}

impl Band {
    /// The band of as many of `columns` as fit. The one after those gets only the edges into it,
    /// which leave the picture.
    fn new(columns: &[Vec<Slot>], scale: Scale) -> Self {
        let Scale {
            width, height, gap, ..
        } = scale;
        let mut band = Self {
            width: scale.columns * (width + gap) + gap / 2,
            ..Self::default()
        };
        for (index, column) in columns.iter().take(scale.columns + 1).enumerate() {
            let x = index * (width + gap) + gap;
            for Slot {
                task,
                is_lane,
                sources,
                middle,
            } in column
            {
                let start = x - gap;
                let bend = x - gap / 2;
                let onward = if *is_lane {
                    format!("h{width}")
                } else {
                    String::new()
                };
                for source in sources {
                    let path = format!(
                        "M{start} {source}C{bend} {source} {bend} {middle} {x} {middle}{onward}"
                    );
                    band.edges.push(Edge {
                        path,
                        has_arrow: !is_lane,
                    });
                }
                let lowest = sources.iter().chain([middle]).max().unwrap_or(middle);
                if index < scale.columns {
                    band.height = band.height.max(lowest + (height + ROW_GAP) / 2);
                    if !is_lane {
                        band.nodes.push(Node {
                            task: *task,
                            x,
                            y: middle - height / 2,
                        });
                    }
                }
            }
        }
        band
    }
}
