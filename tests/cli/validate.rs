//! `zurdo validate`

use serde_json::json;

use crate::support::{HELLO, Repo, one_task, pluck};

const TEN_MISTAKES: &str = "# PRD: Ten mistakes

## Task: task-a — First
**Effort**: hihg
**Depends-on**: [task-limter]
**Max-Attemps**: 2

### Description
Text.

### Acceptance Criteria
- [ ] nothing checks this
- [ ] é🙂 a typo [shel: true]
- [ ] escapes [file-exists: ../secret]

## Task: task-limiter — Second
**Effort**: low
**Depends-on**: []
**Agent-timeout**: soon

### Requirements
- req-one: One.
- req-one: Again.

### Description
Text.

### Acceptance Criteria
- [ ] proves nothing known [manual] [proves: req-two]
- [ ] has no status [http: GET http://localhost/x]
";

#[test]
fn ten_mistakes_get_ten_diagnostics_each_on_its_span() {
    let repo = Repo::new().prd(TEN_MISTAKES).agent("true");
    let errors = &repo
        .zurdo("validate prd.md --format json")
        .assert_exit(2)
        .json()["data"]["errors"];
    let spanned = |error: &serde_json::Value| {
        let at = |field: &str| error[field].as_u64().unwrap() as usize - 1;
        let line = TEN_MISTAKES.lines().nth(at("line")).unwrap();
        assert!(
            error["help"].is_string() && error["file"] == "prd.md" && at("line") == at("end_line"),
            "{error}"
        );
        (
            error["code"].as_str().unwrap().to_owned(),
            at("line") + 1,
            line.chars()
                .take(at("end_column"))
                .skip(at("column"))
                .collect::<String>(),
        )
    };
    let expected = [
        ("unknown-effort", 4, "hihg"),
        ("unknown-dependency", 5, "task-limter"),
        ("unknown-metadata-key", 6, "Max-Attemps"),
        ("missing-hint", 12, "- [ ] nothing checks this"),
        ("unknown-hint", 13, "shel"),
        ("path-outside-repo", 14, "../secret"),
        ("invalid-metadata-value", 19, "soon"),
        ("duplicate-requirement", 23, "req-one"),
        ("unknown-requirement", 29, "req-two"),
        ("malformed-hint", 30, "[http: GET http://localhost/x]"),
    ];
    let found: Vec<_> = errors.as_array().unwrap().iter().map(spanned).collect();
    assert_eq!(
        found,
        expected.map(|(code, line, text)| (code.to_owned(), line, text.to_owned()))
    );

    let ran = repo
        .zurdo("validate prd.md")
        .assert_exit(2)
        .assert_stderr("did you mean `task-limiter`?");
    assert_eq!(
        (ran.stderr.matches("error[").count(), ran.stdout.as_str()),
        (10, "")
    );
}

#[test]
fn a_clean_prd_is_ok_with_no_config_and_runs_nothing() {
    let repo = Repo::new().prd(&HELLO.replace("[grep: hello in hello.txt]", "[shell: touch ran]"));
    let ran = repo.zurdo("validate prd.md").assert_exit(0);
    assert_eq!(
        (ran.stdout.as_str(), ran.stderr.as_str(), repo.has("ran")),
        ("OK\n", "", false)
    );
    let expected = json!({"schema_version": 1, "command": "validate", "data": {"ok": true, "errors": [], "warnings": []}});
    assert_eq!(repo.zurdo("validate prd.md --format json").json(), expected);
}

#[test]
fn strict_promotes_a_warning_and_q_hides_one() {
    let repo = Repo::new().prd(&HELLO.replace('—', "-"));
    repo.zurdo("validate prd.md")
        .assert_exit(0)
        .assert_stderr("warning[non-canonical]");
    repo.zurdo("validate prd.md -q")
        .assert_exit(0)
        .assert_never("warning");
    let data = &repo
        .zurdo("validate prd.md --strict --format json")
        .assert_exit(2)
        .json()["data"];
    assert_eq!(
        (pluck(&data["errors"], "family"), &data["warnings"]),
        (json!(["non-canonical"]), &json!([]))
    );
}

#[test]
fn several_files_share_one_list_of_config_problems() {
    let repo = Repo::new()
        .prd(HELLO)
        .file("other.md", HELLO)
        .config("defaults.max_atempts = 2");
    let data = &repo
        .zurdo("validate prd.md gone.md other.md --format json")
        .assert_exit(2)
        .json()["data"];
    assert_eq!(
        (
            pluck(&data["errors"], "file"),
            pluck(&data["warnings"], "code")
        ),
        (json!(["gone.md"]), json!(["unknown-config-key"]))
    );
}

#[test]
fn a_glob_under_a_linked_folder_says_why_it_finds_nothing() {
    let repo = Repo::new()
        .file("real/a.txt", "hello")
        .prd(&HELLO.replace("in hello.txt", "in link/*.txt"));
    repo.sh("ln -s real link");
    repo.zurdo("check prd.md")
        .assert_exit(5)
        .assert_stdout("does not follow links");
}

#[test]
fn a_frozen_path_may_have_a_space_if_it_exists() {
    let repo = Repo::new().prd(&HELLO.replace("[]\n", "[]\n**Frozen**: my notes/**\n"));
    repo.zurdo("validate prd.md")
        .assert_exit(2)
        .assert_stderr("error[spaced-path]");
    repo.file("my notes/a.md", "")
        .zurdo("validate prd.md")
        .assert_exit(0)
        .assert_never("spaced-path");
}

#[test]
fn a_folder_gives_its_prds_and_nothing_else() {
    let broken = HELLO.replace("[]", "[task-gone]");
    let utf16: Vec<u8> = HELLO.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let repo = Repo::new()
        .file(".gitignore", "drafts/\n")
        .file("README.md", "# Notes")
        .file("notes/a.md", "# A");
    let repo = [
        "docs/b.md",
        "docs/deep/a.markdown",
        "docs/drafts/c.md",
        "docs/c.txt",
        ".zurdo/d.md",
    ]
    .iter()
    .fold(repo.file("docs/wide.md", utf16), |repo, path| {
        repo.file(path, &broken)
    });
    let files = |args| {
        pluck(
            &repo
                .zurdo(&format!("validate --format json {args}"))
                .assert_exit(2)
                .json()["data"]["errors"],
            "file",
        )
    };
    assert_eq!(
        files(". docs/b.md"),
        json!(["docs/b.md", "docs/deep/a.markdown", "docs/wide.md"])
    );
    assert_eq!(files("docs/drafts"), json!(["docs/drafts/c.md"]));
    repo.zurdo("validate notes")
        .assert_exit(2)
        .assert_stderr("there is no PRD in the directory notes");
}

#[test]
fn the_config_can_be_validated_alone() {
    let repo = Repo::new().config("defaults.jobs = 2");
    repo.zurdo("validate .zurdo/config.toml").assert_exit(0);
    repo.config("defaults.jobs = 0")
        .zurdo("validate .zurdo/config.toml")
        .assert_exit(2)
        .assert_stderr("1 error found");
}

#[test]
fn stdin_is_validated_and_with_fix_printed() {
    let repo = Repo::new().prd(&HELLO.replace('—', "-"));
    let ran = repo
        .try_sh("\"$ZURDO\" validate - --format short <prd.md")
        .assert_exit(0);
    assert_eq!(
        ran.stdout,
        "<stdin>:3:20: warning[non-canonical]: a task's id and title are separated by `—`\n"
    );
    assert_eq!(repo.sh("\"$ZURDO\" validate --fix - <prd.md"), HELLO);
    repo.zurdo("validate --fix - --format json")
        .assert_exit(2)
        .assert_stdout("usage");
}

#[test]
fn fix_mends_what_is_certain_and_keeps_the_rest_of_the_file() {
    let clean = format!(
        "\u{feff}{}",
        HELLO.replace("[]", "[task-helo]").replace('\n', "\r\n")
    );
    let sloppy = clean
        .replace("## Task", "### TASK")
        .replace('—', "-")
        .replace("low\r\n", "low ")
        .replace("- [ ] ", "- ");
    let repo = Repo::new()
        .file("real.md", &sloppy)
        .file("README.md", "# Notes\n");
    repo.write(
        ".zurdo/config.toml",
        "[[verification.standing]]\nhint = '[Shell: make]' # kept\nwhy = 'x'\n",
    );
    repo.sh("chmod 640 real.md; ln -s real.md prd.md");
    let data = &repo
        .zurdo("validate --fix prd.md --format json")
        .assert_exit(2)
        .json()["data"];
    assert_eq!(
        (
            pluck(&data["errors"], "code"),
            &data["warnings"],
            &data["fixed"]
        ),
        (json!(["unknown-dependency"]), &json!([]), &json!(5))
    );
    assert_eq!(repo.read("real.md"), clean);
    assert!(
        repo.read(".zurdo/config.toml")
            .contains("'[shell: make]' # kept")
    );
    assert_eq!(
        repo.sh("test -L prd.md && ls -l real.md | cut -c1-10"),
        "-rw-r-----\n"
    );
    repo.zurdo("validate --fix prd.md README.md")
        .assert_exit(2)
        .assert_never("fixed");
    assert_eq!(repo.read("README.md"), "# Notes\n");
}

#[test]
fn fix_leaves_what_is_allowed() {
    let text =
        one_task("", &["[Manual]"]).replace("- [ ]", "<!-- zurdo: allow non-canonical -->\n- [ ]");
    let repo = Repo::new().prd(&text);
    repo.zurdo("validate --fix --strict prd.md").assert_exit(0);
    assert_eq!(repo.read("prd.md"), text);
}

#[test]
fn formats_for_ci_keep_the_exit_code_and_escape_the_user_s_text() {
    let repo = Repo::new().file(
        "a,b: é.md",
        one_task("**Coverage**: 100%\u{1b}[2J ::x", &["🚀 [Manual]"]),
    );
    let output = |format| {
        repo.zurdo(&format!("validate 'a,b: é.md' gone.md --format {format}"))
            .assert_exit(2)
    };
    assert_eq!(
        output("short").stdout,
        "gone.md:1:1: error[unreadable-prd]: there is no PRD at gone.md\n\
         a,b: é.md:6:15: error[invalid-metadata-value]: `100%\u{fffd}[2J ::x` is not a coverage threshold\n\
         a,b: é.md:12:18: warning[non-canonical]: a hint's kind is in lower case\n"
    );
    output("github")
        .assert_stdout("::error title=unreadable-prd,file=gone.md::")
        .assert_stdout("::`100%25\u{fffd}[2J")
        .assert_stdout(
            "\n::warning title=non-canonical,file=a%2Cb%3A é.md,line=12,endLine=12,col=18,endColumn=24::\
         a hint's kind is in lower case%0Ahelp: write `manual`\n",
        );
    let run = &output("sarif").json()["runs"][0];
    assert_eq!(
        pluck(&run["tool"]["driver"]["rules"], "id"),
        json!(["non-canonical", "invalid-metadata-value"])
    );
    assert_eq!(
        (
            pluck(&run["results"], "level"),
            &run["invocations"][0]["executionSuccessful"]
        ),
        (json!(["error", "warning"]), &json!(false))
    );
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        let short = rule["shortDescription"]["text"].as_str().unwrap();
        let full = rule["fullDescription"]["text"].as_str().unwrap();
        assert!(full.starts_with(short), "{full}");
        assert!(
            !full.contains("```") && full.chars().count() <= 1024,
            "{full}"
        );
    }
    let place = &run["results"][1]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%2Cb%3A%20%C3%A9.md");
    assert_eq!(
        place["region"],
        json!({"startLine": 12, "startColumn": 18, "endLine": 12, "endColumn": 24})
    );
}

#[test]
fn finished_work_is_a_tautology_only_to_validate() {
    let repo = Repo::new()
        .prd(HELLO)
        .file("hello.txt", "hello")
        .config("lints.grep-tautology = 'deny'");
    repo.zurdo("validate prd.md")
        .assert_exit(2)
        .assert_stderr("error[grep-tautology]");
    repo.zurdo("check prd.md")
        .assert_exit(0)
        .assert_never("tautology");
}

#[test]
fn a_skill_is_looked_for_in_the_project_the_home_and_the_search_paths() {
    let repo = Repo::new().prd(&one_task("**Skills**: a, b, c, d", &["[file-exists: a]"]));
    repo.write(".zurdo/config.toml", "skills.search_paths = ['~/more']");
    repo.sh("for skill in .claude/skills/a ~/.claude/skills/b ~/more/c .agents/skills/d; do mkdir -p $skill; touch $skill/SKILL.md; done");
    let warnings = &repo
        .zurdo("validate prd.md --strict --format json")
        .assert_exit(0)
        .json()["data"]["warnings"];
    assert_eq!(
        pluck(warnings, "message"),
        json!(["the skill `d` was not found"])
    );
}

#[test]
fn slips_that_would_change_what_is_checked_are_named() {
    for (hint, said) in [
        (
            "[no-grep: a in a.rs, b.rs]",
            "write several as `{a.rs,b.rs}`",
        ),
        (
            "[http: GET http://localhost:$PORT/ -> 200]",
            "only a service's `${PORT:NAME}` is expanded",
        ),
        (
            "[http: GET http://$HOST/ -> 200]",
            "only a service's `${PORT:NAME}` is expanded",
        ),
        ("[shell: make].", "remove the `.`"),
        (
            "[shell: make] <!-- zurdo: allow doc-echo -->",
            "on the line above",
        ),
        ("[shell: make] [timeout: 10m]", "inside a `shell` hint"),
    ] {
        Repo::new()
            .prd(&one_task("", &[hint]))
            .zurdo("validate prd.md")
            .assert_exit(2)
            .assert_stderr(said);
    }
    let fine = [
        "[no-grep: a in {a.rs,b.rs}]",
        "[http: GET http://me:pw@[::1]/a:b -> 200]",
        "[shell: true]",
    ];
    let reasoned = "<!-- zurdo: allow vacuous-shell -- it holds a place -->\n- [ ] point 3";
    let repo = Repo::new()
        .prd(&one_task("", &fine).replace("- [ ] point 3", reasoned))
        .config("");
    repo.zurdo("validate prd.md")
        .assert_exit(0)
        .assert_never("warning");

    let config = repo.read(".zurdo/config.toml");
    for pattern in [r"\bTODO\b", r"a\.b"] {
        let rule = format!(
            "\n[[verification.standing]]\nhint = \"[no-grep: {pattern} in a.rs]\"\nwhy = 'Done'"
        );
        repo.write(".zurdo/config.toml", format!("{config}{rule}"));
        repo.zurdo("validate prd.md")
            .assert_exit(2)
            .assert_stderr("in single quotes");
    }
}
