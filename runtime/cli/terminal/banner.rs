//! The lines with which a run starts.

use zurdo_compiler::{Permissions, Provider, ProviderKind};
use zurdo_engine::Compiled;

use super::lane::Lane;
use super::layout::one_line;
use super::{BOLD, DIM};

pub(super) struct Banner {
    pub resumed: bool,
    /// The selected tasks, of which `done` passed earlier.
    pub tasks: usize,
    pub done: usize,
    pub jobs: usize,
}

impl Banner {
    pub(super) fn show(&self, compiled: &Compiled, lane: &Lane) {
        let Compiled { prd, plan, .. } = compiled;
        let mut others = plan.providers_of(plan.tasks());
        let executor = plan.config.executor();
        let position = others.iter().position(|it| *it == executor);
        let provider = others.remove(position.unwrap_or(0));
        let mut models = Vec::new();
        for (label, model) in plan
            .config
            .effort_map
            .get(&provider.name)
            .into_iter()
            .flatten()
        {
            models.push(format!("{label}={model}"));
        }
        let mut rows = vec![
            ("PRD", prd.name().to_owned()),
            ("State", format!(".zurdo/{}", prd.slug())),
            ("Provider", format!("{} ({})", provider.name, provider.cli)),
            ("Models", models.join(", ")),
            ("Permissions", permissions(provider).to_owned()),
        ];
        for other in others {
            let is_fallback = plan.config.roles.fallback.contains(&other.name);
            let label = if is_fallback { "Fallback" } else { "Also" };
            let Provider { name, cli, .. } = other;
            rows.push((
                label,
                format!("{name} ({cli}), permissions: {}", permissions(other)),
            ));
        }
        rows.push(("Tasks", self.tasks_among(plan.tasks().len())));
        let version = env!("CARGO_PKG_VERSION");
        let title = one_line(&plan.title);
        lane.wrapped("", &format!("{BOLD}zurdo {version}{BOLD:#} — {title}"));
        for (label, value) in rows {
            lane.wrapped(&format!("  {DIM}{label:<12}{DIM:#} "), &one_line(&value));
        }
    }

    fn tasks_among(&self, all: usize) -> String {
        let mut text = self.tasks.to_string();
        if self.tasks < all {
            text += &format!(" of {all}");
        }
        if self.resumed {
            text += &format!(", resumed with {} passed", self.done);
        }
        if self.jobs > 1 {
            text += &format!(", up to {} at once", self.jobs);
        }
        text
    }
}

fn permissions(provider: &Provider) -> &'static str {
    if provider.kind == ProviderKind::Command {
        return "the program's own";
    }
    if zurdo_providers::facts(provider.kind).permissions_are_in(&provider.extra_args) {
        return "as in extra_args";
    }
    match provider.permissions {
        Permissions::Workspace => "workspace",
        Permissions::Full => "full",
    }
}
