//! Http hints with headers and a body, and services on free ports.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::{Repo, one_task, prd, task};

const RUN: &str = "run prd.md --skip-model-check";
/// Short, and under a name that does not say that it is a secret.
const TENANT: &str = "Zq7kw";

/// Answers with the request itself, or with a redirect for `/STATUS?TARGET`.
fn echo_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().flatten().for_each(echo));
    url
}

fn echo(mut stream: TcpStream) {
    let mut reader = BufReader::new(&stream);
    let mut head = String::new();
    while reader.read_line(&mut head).is_ok_and(|read| read > 2) {}
    let length = head
        .lines()
        .find_map(|it| it.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    let path = head.split(' ').nth(1).unwrap_or("/");
    let (status, target) = path[1..].split_once('?').unwrap_or(("200", ""));
    let answer = format!("{head}{}", String::from_utf8_lossy(&body));
    let length = answer.len();
    let _ = write!(
        stream,
        "HTTP/1.1 {status} X\r\nLocation: {target}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{answer}"
    );
}

#[test]
fn a_request_has_its_headers_and_body_and_no_other_server_gets_the_headers() {
    let (url, other) = (echo_server(), echo_server());
    let sent = r#"header "X-A: 1" body "{\"n\": [1]}" header "X-Tenant: is ${TENANT}""#;
    for (method, path, wanted, code) in [
        ("POST", "", r#"{\"n\": [1]}"#, 0),
        ("DELETE", "", r#"{\"n\": [1]}"#, 0),
        ("PUT", "", "x-tenant: is Zq7kw", 0),
        ("POST", "", "content-type: application/json", 0),
        ("POST", "307?/", r#"\"n\""#, 0),
        ("POST", "303?/", "x-a: 1", 0),
        ("POST", "303?/", r#"\"n\""#, 5),
        ("POST", &format!("307?{other}/"), "x-tenant", 5),
    ] {
        let hint = format!("[http: {method} {url}/{path} {sent} -> 200 contains \"{wanted}\"]");
        let repo = Repo::new()
            .prd(&one_task("", &[&hint]))
            .env("TENANT", TENANT);
        repo.zurdo("check prd.md").assert_exit(code);
    }
}

#[test]
fn a_headers_variable_is_needed_before_any_call_and_is_never_recorded() {
    let hint = format!(
        r#"[http: GET {} header "X: ${{TENANT}}" -> 201]"#,
        echo_server()
    );
    let repo = Repo::new()
        .prd(&one_task("**Max-Attempts**: 2", &[&hint]))
        .agent("true");
    repo.zurdo(RUN)
        .assert_exit(2)
        .assert_stderr("export TENANT");
    assert_eq!(repo.calls(), 0);
    let repo = repo.env("TENANT", TENANT);
    repo.zurdo(RUN).assert_exit(5).assert_never(TENANT);
    assert!(repo.prompt("task-a", 2).contains("x: [masked TENANT]"));
    repo.try_sh(&format!("grep -r {TENANT} .")).assert_exit(1);
}

#[test]
fn a_request_or_a_port_that_cannot_work_does_not_compile() {
    let free = "{name = 'db', command = 'db ${PORT}', ready = 'tcp://localhost:${PORT}'}";
    let api = "{name = 'api', command = 'api ${PORT:db}', ready = 'http://localhost:80'}";
    let both = format!("{free}, {api}");
    for (services, listed, hint, says) in [
        (
            free,
            "db",
            r#"[http: POST http://a/ header "X" -> 200]"#,
            "is not a header",
        ),
        (
            free,
            "db",
            r#"[http: POST http://a/ header "X: ${A:-b}" -> 200]"#,
            "`${NAME}`",
        ),
        (
            free,
            "db",
            r#"[http: POST http://a/ body "a" body "b" -> 200]"#,
            "only one body",
        ),
        (
            free,
            "db",
            r#"[http: GET http://a/ body "a" -> 200]"#,
            "send no body",
        ),
        (
            free,
            "db",
            "[http: GET http://a:${PORT}/ -> 200]",
            "${PORT:NAME}",
        ),
        (&both, "db", "[shell: ask ${PORT:api}]", "add `api`"),
        (&both, "db, api", "[shell: ask ${PORT:api}]", "a fixed port"),
        (&both, "api", "[shell: ask ${PORT:-80}]", "add `db`"),
        (
            "{name = 'db', command = 'db', ready = 'tcp://localhost'}",
            "db",
            "[shell: a]",
            "a host and a port",
        ),
        (
            "{name = 'db', command = 'db', ready = 'tcp://a:1', env.P = '${PORT}'}",
            "db",
            "[shell: a]",
            "no free port",
        ),
    ] {
        let repo = Repo::new()
            .prd(&one_task(&format!("**Services**: {listed}"), &[hint]))
            .config(&format!("verification.service = [{services}]"));
        repo.zurdo("validate prd.md")
            .assert_exit(2)
            .assert_stderr(says);
    }
}

#[test]
fn a_service_gets_its_variables_and_is_waited_for_at_a_tcp_port() {
    let command = "echo $GREETING ${PORT}; exit 3";
    let repo = Repo::new()
        .prd(&one_task("**Services**: db", &["[shell: true]"]))
        .config(&format!(
            "[[verification.service]]\nname = 'db'\ncommand = '{command}'\n\
         ready = 'tcp://127.0.0.1:${{PORT}}'\nenv.GREETING = 'on ${{PORT}}'"
        ));
    let printed = repo.zurdo("check prd.md").assert_exit(5).stdout;
    let ports = regex::Regex::new("on ([0-9]+) ([0-9]+)").unwrap();
    let [first, second] = ports.captures(&printed).expect(&printed).extract().1;
    assert_eq!(first, second);

    let taken = echo_server().replace("http", "tcp");
    let service = format!("{{name = 'db', command = 'true', ready = '{taken}'}}");
    let repo = repo.config(&format!("verification.service = [{service}]"));
    repo.zurdo("check prd.md")
        .assert_exit(5)
        .assert_stdout("something else already answers");
}

const REDIS_AND_API: &str = r#"
[[verification.service]]
name = "api"
command = "python3 api.py"
ready = "http://127.0.0.1:${PORT}/health"
env = { API_PORT = "${PORT}", REDIS_PORT = "${PORT:db}" }

[[verification.service]]
name = "db"
command = "redis-server --bind 127.0.0.1 --port ${PORT} --save ''"
ready = "tcp://127.0.0.1:${PORT}"
"#;

#[test]
#[ignore = "needs Redis and Python"]
fn real_database_serves_an_api_for_three_jobs_at_once() {
    // No job gets past this hint until all three have their services running.
    let meet = "[shell: echo ${PORT:db} >>$NOTES/ports; until [ $(wc -l <$NOTES/ports) -ge 3 ]; do sleep 0.1; done timeout:3m]";
    let mut tasks = Vec::new();
    for name in ["pears", "plums", "figs"] {
        let post =
            format!(r#"POST http://127.0.0.1:${{PORT:api}}/{name} body "{{\"kind\": \"ripe\"}}""#);
        let hints = [
            meet,
            &format!("[http: {post} -> 401]"),
            &format!(
                r#"[http: {post} header "Authorization: Bearer ${{API_TOKEN}}" -> 201 contains "\"count\": 1"]"#
            ),
            &format!(
                "[shell: redis-cli -h 127.0.0.1 -p ${{PORT:db}} lrange {name} 0 -1 | grep -x ripe]"
            ),
        ];
        tasks.push(task(
            &format!("task-{name}"),
            "",
            "**Services**: api, db",
            &hints,
        ));
    }
    let repo = Repo::new()
        .prd(&prd(&tasks))
        .file("api.py", include_str!("../../real-tools/fruit_api.py"))
        .agent("touch ${ZURDO_TASK_ID#task-}.route")
        .config(REDIS_AND_API)
        .env("PATH", &std::env::var("PATH").unwrap())
        .env("API_TOKEN", "orchard-gate-4711")
        .committed();
    repo.zurdo(&format!("{RUN} --jobs 3"))
        .assert_exit(0)
        .assert_never("its turn");
    assert_eq!(repo.calls(), 3);
    assert_eq!(
        repo.sh("head -n 3 $NOTES/ports | sort -u | wc -l").trim(),
        "3"
    );
    repo.try_sh("grep -r orchard-gate .").assert_exit(1);
    repo.zurdo("check prd.md").assert_exit(0);
}
