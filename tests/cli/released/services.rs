//! Services that a task's checks need.

use super::scene::Scene;
use super::{RETRY, RUN, with_agent};
use crate::support::one_task;
use crate::support::projects::served;

#[test]
fn unavailable_and_then_ready() {
    let metadata = "**Services**: web\n**Max-Attempts**: 1";
    let (repo, _) = served(|_| one_task(metadata, &["[grep: new in page.txt]", "[manual]"]));
    // The agent brings the real service back after its first call.
    repo.sh(r#"mv serve.sh "$NOTES""#);
    let repo = repo.file("serve.sh", "echo no database; exit 3\n");
    let agent = r#"echo new >page.txt; [ $CALL = 1 ] || echo '. "$NOTES/serve.sh"' >serve.sh"#;
    let mut scene = Scene::new(with_agent(repo, agent));
    scene.zurdo(RUN);
    scene.reports();
    scene.zurdo(RETRY);
    scene.prompts();
    scene.state();
    // The config names a free port, so the ids of the trees change with it.
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(
        r#"("(from|to|commit|base_commit|\w+_tree)": )"[0-9a-f]{40}""#,
        "$1[tree]",
    );
    settings.bind(|| scene.assert_matches("services"));
}
