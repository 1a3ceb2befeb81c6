use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, Walker};

use super::{StandingRule, Task, TaskId};
use crate::{Config, Provider};

/// Node `n` is the PRD's `n`th task; an edge runs from a task to one that it depends on.
pub(crate) type Dependencies = DiGraph<(), ()>;

/// A PRD and its config, compiled without error.
#[derive(Clone, Debug)]
pub struct Plan {
    pub title: String,
    /// The `## Context` section, for every task's prompt.
    pub context: Option<String>,
    /// The defaults when there is no config file.
    pub config: Arc<Config>,
    pub has_config: bool,
    tasks: Vec<Task>,
    positions: HashMap<TaskId, usize>,
    graph: Dependencies,
}

impl Plan {
    /// `graph` must be acyclic, with a node for each task.
    pub(crate) fn new(
        title: String,
        context: Option<String>,
        config: Option<Arc<Config>>,
        tasks: Vec<Task>,
        graph: Dependencies,
    ) -> Self {
        let positions = tasks
            .iter()
            .enumerate()
            .map(|(position, task)| (task.id.clone(), position))
            .collect();
        let has_config = config.is_some();
        Self {
            title,
            context,
            config: config.unwrap_or_default(),
            has_config,
            tasks,
            positions,
            graph,
        }
    }

    /// For judging a tree by the config's gates alone.
    pub fn without_tasks(title: &str, config: Arc<Config>) -> Self {
        let graph = Dependencies::default();
        Self::new(title.to_owned(), None, Some(config), Vec::new(), graph)
    }

    /// In PRD order.
    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    pub fn task(&self, id: &str) -> Option<&Task> {
        self.positions
            .get(id)
            .map(|&position| &self.tasks[position])
    }

    /// Dependency order. Of the tasks that are ready, the first in the PRD goes first.
    pub fn order(&self) -> Vec<&Task> {
        self.ordered_nodes()
            .into_iter()
            .map(|node| &self.tasks[node.index()])
            .collect()
    }

    /// Groups that can run at once: each task is in the wave after its last dependency.
    pub fn waves(&self) -> Vec<Vec<&Task>> {
        let mut depths = vec![0; self.tasks.len()];
        for node in self.ordered_nodes() {
            let after_dependencies = self
                .graph
                .neighbors(node)
                .map(|dependency| depths[dependency.index()] + 1);
            depths[node.index()] = after_dependencies.max().unwrap_or(0);
        }
        let mut waves = vec![Vec::new(); depths.iter().max().map_or(0, |deepest| deepest + 1)];
        for (task, depth) in self.tasks.iter().zip(depths) {
            waves[depth].push(task);
        }
        waves
    }

    /// Every task that `id` waits for, directly or not, in PRD order.
    pub fn dependencies_of(&self, id: &TaskId) -> Vec<&Task> {
        self.reached_from(id, |start| {
            Dfs::new(&self.graph, start).iter(&self.graph).collect()
        })
    }

    /// Every task that waits for `id`, directly or not, in PRD order.
    pub fn dependents_of(&self, id: &TaskId) -> Vec<&Task> {
        let reversed = Reversed(&self.graph);
        self.reached_from(id, |start| {
            Dfs::new(reversed, start).iter(reversed).collect()
        })
    }

    /// The provider that does the task while it is available.
    pub fn provider(&self, task: &Task) -> &Provider {
        self.config.providers_for(task)[0]
    }

    /// Each provider that may do one of `tasks`. For no task at all it is the executor.
    pub fn providers_of<'a>(&self, tasks: impl IntoIterator<Item = &'a Task>) -> Vec<&Provider> {
        let mut providers = Vec::new();
        for task in tasks {
            for provider in self.config.providers_for(task) {
                if !providers.contains(&provider) {
                    providers.push(provider);
                }
            }
        }
        if providers.is_empty() {
            providers.push(self.config.executor());
        }
        providers
    }

    /// The model of the task's provider for its effort. `None` only when there is no config.
    pub fn model(&self, task: &Task) -> Option<&str> {
        self.model_for_attempt(task, self.provider(task), 1)
    }

    /// With `escalate`, the last of several attempts gets the model of the next effort.
    pub fn model_for_attempt(
        &self,
        task: &Task,
        provider: &Provider,
        attempt: u32,
    ) -> Option<&str> {
        if !self.has_config {
            return None;
        }
        let efforts = self.config.effort_map.get(&provider.name)?;
        let (position, _, model) = efforts.get_full(&task.effort)?;
        let is_last_retry = attempt > 1 && attempt >= self.max_attempts(task);
        if self.config.roles.escalate
            && is_last_retry
            && let Some((_, next)) = efforts.get_index(position + 1)
        {
            return Some(next);
        }
        Some(model)
    }

    pub fn max_attempts(&self, task: &Task) -> u32 {
        task.max_attempts
            .unwrap_or(self.config.defaults.max_attempts)
    }

    pub fn agent_timeout(&self, task: &Task) -> Duration {
        task.agent_timeout.unwrap_or(self.config.timeouts.agent)
    }

    pub fn standing(&self) -> &[StandingRule] {
        &self.config.verification.standing
    }

    fn reached_from(
        &self,
        id: &TaskId,
        walk: impl FnOnce(NodeIndex) -> Vec<NodeIndex>,
    ) -> Vec<&Task> {
        let Some(&start) = self.positions.get(id) else {
            return Vec::new();
        };
        let mut reached = walk(NodeIndex::new(start));
        reached.sort_unstable();
        reached
            .into_iter()
            .filter(|node| node.index() != start)
            .map(|node| &self.tasks[node.index()])
            .collect()
    }

    /// Kahn's algorithm with a heap, since petgraph's `toposort` gives no say over ties.
    fn ordered_nodes(&self) -> Vec<NodeIndex> {
        let mut unmet: Vec<usize> = self
            .graph
            .node_indices()
            .map(|node| self.graph.neighbors(node).count())
            .collect();
        let mut ready: BinaryHeap<_> = self
            .graph
            .externals(Direction::Outgoing)
            .map(Reverse)
            .collect();
        let mut order = Vec::with_capacity(unmet.len());
        while let Some(Reverse(node)) = ready.pop() {
            order.push(node);
            for dependent in self.graph.neighbors_directed(node, Direction::Incoming) {
                unmet[dependent.index()] -= 1;
                if unmet[dependent.index()] == 0 {
                    ready.push(Reverse(dependent));
                }
            }
        }
        order
    }
}
