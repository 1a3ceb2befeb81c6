//! The clean room, in place and in a copy.

use super::coverage::{NEW_FILE, TESTED, covered};
use super::scene::Scene;
use super::{RETRY, RUN, with_agent, with_agents};
use crate::support::{Repo, one_task, prd, task};

/// Fails while there is a file called `unbuildable`.
pub(super) const SETUP: &str =
    "isolation.setup = 'if [ -e unbuildable ]; then echo cannot build; exit 4; fi'";

#[test]
fn a_variable_fails_the_attempt_and_the_next_first_look() {
    let agent = r#"if [ $CALL = 1 ]; then echo 'echo "[$KEY]"; [ "$KEY" ]'; else echo :; fi >t.sh"#;
    let repo = Repo::new()
        .prd(&one_task("**Max-Attempts**: 1", &["[shell: sh t.sh]"]))
        .file("t.sh", "exit 1\n")
        .env("KEY", "set")
        .config("verification.clean_room = 'env'");
    let mut scene = Scene::new(with_agent(repo, agent));
    scene.zurdo(RUN);
    scene.reports();
    scene.zurdo(RETRY);
    scene.prompts();
    scene.state();
    scene.assert_matches("clean_room_env");
}

#[test]
fn an_ignored_file_and_a_failed_set_up_with_coverage_green() {
    let twice = "**Max-Attempts**: 2";
    let plan = prd(&[
        task("task-a", "", twice, &[NEW_FILE, "[shell: test -s key]"]),
        task("task-b", "", twice, &["[file-exists: b]"]),
    ]);
    let first = format!(
        "if [ $N = 1 ]; then {TESTED}; mkdir -p out; echo k >out/key; ln -s out/key key; \
         else rm key; echo k >key; fi"
    );
    let agents = [
        ("task-a", first.as_str()),
        ("task-b", "touch b unbuildable"),
    ];
    let mut scene = Scene::new(with_agents(covered(&plan).config(SETUP), &agents));
    scene.zurdo("run prd.md --clean-room");
    scene.prompts();
    scene.state();
    scene.reports();
    scene.assert_matches("clean_room_tree");
}
