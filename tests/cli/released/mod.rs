//! What the released zurdo prints, writes and asks, kept whole so that any change shows.
//!
//! Each scenario is one file in `snapshots/`. To accept a change that is meant, run its test with
//! `INSTA_UPDATE=always` and read the diff.

mod assist;
mod check;
mod clean_room;
mod closing;
mod commands;
mod coverage;
mod filters;
mod fixtures;
mod flags;
mod merges;
mod provider;
mod reasoner;
mod resuming;
mod rules;
mod scene;
mod services;
mod tasks;

use crate::support::Repo;

const RUN: &str = "run prd.md";
const RETRY: &str = "run prd.md --retry-failed";

const STANDING_RULE: &str = "
[[verification.standing]]
hint = '[no-grep: TODO in code.txt]'
why = 'Nothing ships half done.'
";

/// Makes a shell script the executor.
fn with_agent(repo: Repo, script: &str) -> Repo {
    // By its bare name, since a temporary path in the config would change every tree id.
    repo.agent(script).config("providers.script.cli = 'script'")
}

/// An executor with a script for each task, in which `$N` is the number of the attempt.
fn with_agents(repo: Repo, scripts: &[(&str, &str)]) -> Repo {
    let cases: String = scripts
        .iter()
        .map(|(id, script)| format!("{id}) {script}\n;;\n"))
        .collect();
    let script = format!("N=$ZURDO_ATTEMPT\ncase $ZURDO_TASK_ID in\n{cases}esac");
    with_agent(repo, &script)
}

/// Makes a shell script the analyzer, and so the reasoner. `asks TEXT` looks for text in its prompt.
fn with_analyzer(repo: Repo, script: &str) -> Repo {
    let asks = r#"cat >"$NOTES/prompt"; asks() { grep -qF "$1" "$NOTES/prompt"; }
        { cat "$NOTES/prompt"; echo '──── end of a prompt'; } >>"$NOTES/prompts""#;
    repo.program("thinker", &format!("{asks}\n{script}"))
        .config("providers.thinker = { kind = 'command', cli = 'thinker' }")
        .config("roles.analyzer = { provider = 'thinker', model = 'wise' }")
}

fn lesson(cue: &str, body: &str) -> String {
    format!(
        "---\nschema: 1\nmatch: {{{cue}}}\nsource: {{kind: IntentReview}}\n\
         created_at: 2026-01-01T00:00:00Z\n---\n{body}\n"
    )
}
