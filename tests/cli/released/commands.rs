//! The commands that need no run, and the MCP server.

use serde_json::{Value, json};

use super::scene::{Scene, folded};
use super::tasks::greetings;
use super::{RUN, with_agents};
use crate::support::{Repo, one_task};

const SOURCE: &str =
    "/// Reads the settings from disk.\npub fn load() {}\n\npub fn start() {\n    load();\n}\n";

const MCP_GREETING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
"#;

fn transcript_of(repo: Repo, commands: &[&str]) -> Scene {
    let mut scene = Scene::new(repo);
    for command in commands {
        scene.zurdo(command);
    }
    scene
}

#[test]
fn validate() {
    let warned = one_task("", &["[shell: true]"]).replace('—', "-");
    let repo = greetings()
        .file("bad.md", warned.replace("[]", "[task-z]"))
        .file("warned.md", warned);
    let commands = [
        "validate prd.md",
        "validate prd.md --authoring-state --format json",
        "validate bad.md",
        "validate bad.md --format short",
        "validate bad.md --format github",
        "validate bad.md --format json",
        "validate bad.md --format sarif",
        "validate warned.md --strict --format short",
        "validate warned.md --fix --format json",
        "explain",
        "explain doc-echo",
    ];
    transcript_of(repo, &commands).assert_matches("validate");
}

#[test]
fn plan() {
    let commands = [
        "plan prd.md",
        "plan prd.md --format json",
        "plan prd.md --format mermaid",
        "plan prd.md --format dot",
    ];
    transcript_of(greetings(), &commands).assert_matches("plan");
}

#[test]
fn doctor() {
    let mut scene = transcript_of(greetings(), &["doctor", "doctor --format json"]);
    scene.repo.sh(r#"rm "$NOTES/script" .zurdo/config.toml"#);
    scene.zurdo("doctor --skip-probes --format json");
    scene.assert_matches("doctor");
}

#[test]
fn init() {
    let mut scene = Scene::new(Repo::new());
    scene.repo.sh("rm -r .zurdo");
    scene.zurdo("init --provider anthropic");
    scene.files(".zurdo", "*");
    scene.zurdo("init");
    for provider in ["codex", "copilot"] {
        scene.zurdo(&format!("init --provider {provider} --force"));
        scene.files(".zurdo", "config.toml");
    }
    scene.zurdo("init --sync");
    scene.sh("find .agents .claude -type f | LC_ALL=C sort");
    scene.assert_matches("init");
}

#[test]
fn lessons_and_skills() {
    let repo = greetings().file("lessons/broken.md", "No front matter.\n");
    let commands = [
        "reason match prd.md",
        "reason status",
        "reason clear --yes",
        "skills install zurdo-lessons",
        "skills install nothing",
        "skills list",
    ];
    transcript_of(repo, &commands).assert_matches("lessons_and_skills");
}

fn indexed() -> Repo {
    let hints = [
        "[symbol: function load in src/lib.rs]",
        "[callers: function load in src/lib.rs within function start in src/lib.rs]",
        "[references: load >= 2]",
    ];
    Repo::new()
        .prd(&one_task("**Max-Attempts**: 1", &hints))
        .file("src/lib.rs", SOURCE)
        .config("lumen.enabled = true\npyxis.enabled = true")
}

#[test]
fn the_index_and_the_search() {
    let commands = [
        "lumen query --name load",
        "lumen query --callers load",
        "lumen query --references load",
        "lumen query --outline src/lib.rs --limit 1",
        "pyxis query 'read settings'",
        "check prd.md",
        "run prd.md",
        "report prd.md",
        "lumen clear --yes",
        "lumen status",
    ];
    let agent = [("task-a", "echo 'fn again() { load(); }' >>src/lib.rs")];
    transcript_of(with_agents(indexed(), &agent), &commands).assert_matches("index");
}

#[test]
fn the_mcp_tools() {
    let list = r#"{"jsonrpc":"2.0","id":2,"method":"tools/list"}"#;
    let requests = format!("{MCP_GREETING}{list}\n");
    let mut scene = Scene::new(indexed().file("requests", requests));
    let served = scene.repo.sh("$ZURDO mcp serve <requests");
    scene.show("replies", &served.replace(r#"{"name":"#, "\n{\"name\":"));
    scene.assert_matches("mcp");
}

#[test]
fn the_mcp_tools_that_answer_in_json() {
    let prd = json!({"prd": "prd.md"});
    let signature = json!({"prd": "prd.md", "address": "task-greet:3", "note": "Kind"});
    let calls = [
        ("validate_prd", &prd),
        ("pending_signoffs", &prd),
        ("sign_off", &signature),
        ("sign_off", &signature),
        ("run_report", &prd),
    ];
    let mut scene = Scene::new(greetings().config("lumen.enabled = true"));
    scene.repo.zurdo(RUN).assert_exit(0);
    for (name, arguments) in calls {
        let params = json!({"name": name, "arguments": arguments});
        let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params});
        let requests = format!("{MCP_GREETING}{call}\n");
        std::fs::write(scene.repo.notes.join("requests"), requests).unwrap();
        let served = scene.repo.sh(r#""$ZURDO" mcp serve <"$NOTES/requests""#);
        let reply: Value = serde_json::from_str(served.lines().last().unwrap()).unwrap();
        let result = &reply["result"];
        let text = result["content"][0]["text"].as_str().unwrap();
        let title = format!("{name}: isError {}", result["isError"]);
        scene.show(&title, &folded(text));
    }
    scene.assert_matches("mcp_answers");
}

#[test]
fn errors() {
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: a]"]))
        .file("bad.md", "# PRD: Empty\n");
    let commands = [
        "validate missing.md --format json",
        "plan bad.md --format json",
        "check missing.md --format json",
        "check bad.md --format junit",
        "check prd.md --task task-z --format json",
        "verify prd.md --format json",
        "report prd.md",
        "report prd.md --format junit",
        "review prd.md --format json",
        "analyze prd.md --format json",
        "state list --format json",
        "heal prd.md",
        "run prd.md",
        "run bad.md",
        "lumen query --name load",
    ];
    let mut scene = transcript_of(repo, &commands);
    scene.repo.write(".zurdo/prd-11c3/prd.json", "{");
    scene.zurdo("report prd.md");
    scene.zurdo("state list");
    scene.assert_matches("errors");
}
