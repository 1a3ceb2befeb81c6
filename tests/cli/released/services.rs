//! Services that a task's checks need.

use super::scene::Scene;
use super::{RETRY, RUN, with_agent};
use crate::support::one_task;
use crate::support::projects::served;

#[test]
fn unavailable_and_then_ready() {
    let metadata = "**Services**: web\n**Max-Attempts**: 1";
    let (repo, _) = served(|_| one_task(metadata, &["[grep: new in page.txt]", "[manual]"]));
    // The port stays out of the tree, whose id would change with it.
    repo.sh(r#"mv serve.sh "$NOTES""#);
    let repo = repo
        .file("serve.sh", "echo no database; exit 3\n")
        .file(".zurdo/.gitignore", "*\n");
    let agent = r#"echo new >page.txt; [ $CALL = 1 ] || echo '. "$NOTES/serve.sh"' >serve.sh"#;
    let mut scene = Scene::new(with_agent(repo, agent));
    scene.zurdo(RUN);
    scene.reports();
    scene.zurdo(RETRY);
    scene.prompts();
    scene.state();
    scene.assert_matches("services");
}
