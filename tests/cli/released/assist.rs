//! `analyze`, `heal` and `scaffold` with a scripted analyzer, and what it is asked.

use super::scene::Scene;
use super::{RUN, lesson, with_agent, with_analyzer};
use crate::support::{HELLO, Repo, one_task};

#[test]
fn analyze_and_fix() {
    let weak = one_task("", &["[shell: true]", "[file-exists: a]"]);
    let script = r#"if ! asks '{"findings":'; then sed 's/shell: true/shell: sh prove.sh/' "$REPO/prd.md"
        elif asks prove.sh; then echo '{"findings": []}'
        else echo '{"findings": [{"line": 9, "problem": "It is vague.", "suggestion": "Say more."}]}'
        fi"#;
    let mut scene = Scene::new(with_analyzer(Repo::new().prd(&weak), script));
    scene.zurdo("analyze prd.md --static-only");
    scene.zurdo("analyze prd.md --fix");
    scene.analyzer_prompts();
    scene.zurdo("analyze prd.md");
    scene.zurdo("analyze prd.md --fix --format json");
    scene.files(".", "prd.proposed.md");
    scene.assert_matches("analyze");
}

#[test]
fn heal() {
    let plan = one_task("**Max-Attempts**: 1", &["[grep: fn limit in src/lib.rs]"]);
    let repo = Repo::new()
        .prd(&plan)
        .file("src/lib.rs", "fn old() {}\n")
        .file(
            "lessons/names.md",
            lesson("hint_types: [grep], path_prefixes: [src/]", "Names drift."),
        );
    let script = r#"if [ -e "$NOTES/asked" ]; then P='fn throttle in src/rate.rs'; else P='.* in src/lib.rs'; fi
        touch "$NOTES/asked"; echo "{\"reason\": \"It has another name.\", \"payload\": \"$P\"}""#;
    let repo = with_agent(repo, "echo 'fn throttle() {}' >src/rate.rs");
    let mut scene = Scene::new(with_analyzer(repo, script));
    scene.repo.zurdo(RUN).assert_exit(5);
    scene.zurdo("heal prd.md");
    scene.analyzer_prompts();
    scene.files(".", "prd.proposed.md");
    scene
        .repo
        .on_a_terminal("heal prd.md", "y\n")
        .assert_exit(0);
    scene.state_files("heal-log.jsonl");
    scene.zurdo(RUN);
    scene.zurdo("report prd.md --format md");
    scene.assert_matches("heal");
}

#[test]
fn scaffold() {
    let repo = Repo::new().file("design.md", "# Design\n\nGreet people.\n");
    std::fs::write(repo.notes.join("draft"), HELLO).unwrap();
    let script = r#"if [ -e "$NOTES/asked" ]; then cat "$NOTES/draft"; else grep -v Effort "$NOTES/draft"; fi
        touch "$NOTES/asked""#;
    let mut scene = Scene::new(with_analyzer(repo, script));
    scene.zurdo("scaffold design.md --out prd.md");
    scene.analyzer_prompts();
    scene.files(".", "prd.md");
    scene.zurdo("scaffold design.md --out prd.md");
    scene.assert_matches("scaffold");
}
