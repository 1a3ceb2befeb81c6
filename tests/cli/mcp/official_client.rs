use super::served;

#[test]
#[ignore = "needs the official Python client"]
fn outside_tools_the_official_client_gets_what_the_commands_print() {
    let repo = served().env("PATH", &std::env::var("PATH").unwrap());
    repo.zurdo("run prd.md").assert_exit(0);
    let script = concat!(
        "python3 '",
        env!("CARGO_MANIFEST_DIR"),
        "/tests/real-tools/call_every_tool.py' $ZURDO"
    );
    assert_eq!(repo.sh(script), "called 10 tools\n");
}
