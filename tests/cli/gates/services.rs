use std::net::TcpStream;

use super::{RUN, assert_says, attempt};
use crate::support::projects::served;
use crate::support::{Repo, Server, one_task};

fn project(agent: &str) -> (Repo, String) {
    let prd = |url: &str| {
        one_task(
            "**Services**: web\n**Max-Attempts**: 2",
            &[&format!("[http: GET {url} -> 200 contains \"new\"]")],
        )
    };
    let (repo, url) = served(prd);
    (repo.agent(agent), url)
}

fn with_service(repo: Repo, keys: &str) -> Repo {
    repo.config(&format!(
        "verification.service = [{{name = 'web', {keys}}}]"
    ))
}

#[test]
fn each_pass_meets_the_current_code_and_the_service_is_stopped_afterwards() {
    let (repo, url) = project("if [ $CALL = 1 ]; then echo wrong; else echo new; fi >page.txt");
    let repo = repo.config("verification.clean_room = 'tree'");
    repo.zurdo(RUN).assert_exit(0).assert_stdout("✓ clean room");
    assert_says(
        &repo.prompt("task-a", 2),
        &[
            "starts these services itself: web",
            "the service `web` printed",
            "serving wrong",
        ],
    );
    for command in [RUN, "check prd.md", "verify prd.md"] {
        repo.zurdo(command).assert_exit(0);
    }
    assert!(TcpStream::connect(url.trim_start_matches("http://").trim_end_matches('/')).is_err());
}

#[test]
fn a_service_may_put_itself_in_the_background() {
    let (repo, url) = project("echo new >page.txt");
    let repo = with_service(
        repo,
        &format!("command = 'sh serve.sh &', ready = '{url}', ready_seconds = 120"),
    );
    repo.zurdo(RUN).assert_exit(0);
}

#[test]
fn a_service_that_is_never_ready_makes_the_pass_red_with_its_output() {
    for (command, says) in [
        ("echo no port; exit 3", "exited with 3"),
        ("echo no port; sleep 600", "ready_seconds"),
    ] {
        let (repo, url) = project("true");
        let repo = with_service(
            repo,
            &format!("command = '{command}', ready = '{url}', ready_seconds = 2"),
        );
        repo.zurdo(RUN).assert_exit(5).assert_stdout(says);
        assert_eq!(
            attempt(&repo, "task-a", 1)["criteria_results"][0]["failure_reason"],
            "service_unavailable"
        );
        assert_says(&repo.prompt("task-a", 2), &["no port"]);
    }
}

#[test]
fn something_else_on_the_port_makes_the_pass_red() {
    let url = format!("{}/ok", Server::start().url);
    for hint in [format!("[http: GET {url} -> 200]"), "[manual]".to_owned()] {
        let repo = Repo::new()
            .prd(&one_task("**Services**: web", &[&hint]))
            .agent("true");
        let repo = with_service(repo, &format!("command = 'touch started', ready = '{url}'"));
        repo.zurdo(RUN)
            .assert_exit(5)
            .assert_stdout("something else already answers");
        assert!(!repo.has("started"));
    }
}

#[test]
fn check_without_a_config_cannot_start_a_service_and_says_so() {
    let repo = Repo::new().prd(&one_task("**Services**: web", &["[file-exists: prd.md]"]));
    repo.zurdo("check prd.md")
        .assert_exit(5)
        .assert_stdout("[[verification.service]]");
}
