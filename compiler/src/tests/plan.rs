use std::time::Duration;

use super::{CLEAN, MemoryTree, codes, compile, compiler, plan_of, task, with_hints};
use crate::*;

fn check(hint: &str) -> Check {
    let plan =
        plan_of(compiler("lumen.enabled = true").compile("prd.md", with_hints(hint).as_bytes()));
    let hint_in_plan = &plan.tasks()[0].criteria[0].hints[0];
    assert_eq!(format!("[{}]", hint_in_plan.source), hint);
    hint_in_plan.check.clone()
}

fn ids(tasks: &[&Task]) -> String {
    tasks
        .iter()
        .map(|task| task.id.as_str().trim_start_matches("task-"))
        .collect()
}

#[test]
fn a_plan_has_what_was_written_and_where() {
    let plan = plan_of(compile(CLEAN));
    assert_eq!(
        (plan.title.as_str(), plan.context.as_deref()),
        ("Café limits", Some("Every task sees this."))
    );
    let task = plan.task("task-limiter").unwrap();
    assert_eq!(task.description, "Keep the café open.\n\n    indented code");
    assert_eq!(
        task.frozen.iter().map(Glob::as_str).collect::<Vec<_>>(),
        ["tests/limits.rs", "docs/{adr,rfc}/**"]
    );
    assert_eq!(
        (plan.model(task), plan.max_attempts(task)),
        (Some("claude-sonnet-5-6"), 3)
    );
    assert_eq!(task.criteria[0].text, "the limit holds");
    assert_eq!(task.criteria[0].proves, [task.requirements[0].id.clone()]);
    let last = &plan.tasks()[1].criteria[1];
    assert_eq!(
        (last.span.of(CLEAN), last.hints[0].span.of(CLEAN)),
        ("- [ ] it reads well [manual]", "[manual]")
    );
}

#[test]
fn optional_metadata_is_typed() {
    let metadata = "**Depends-on**: []\n**Max-Attempts**: 5\n**Agent-timeout**: 2h\n**Skills**: a, b:c\n**Category**: C# work\n\
                    **Coverage**: exempt — only docs\n**Services**: web\n**Always-run**: true";
    let prd = format!(
        "# PRD: A\n{}",
        task("task-a", metadata, "- [ ] it [manual] [temporary]")
    );
    let plan = plan_of(Compiler::new(MemoryTree::new(&[])).compile("prd.md", prd.as_bytes()));
    let task = &plan.tasks()[0];
    assert_eq!((plan.has_config, plan.model(task)), (false, None));
    assert_eq!(
        (plan.max_attempts(task), plan.agent_timeout(task)),
        (5, Duration::from_secs(7200))
    );
    assert_eq!(
        [
            task.skills.join(" "),
            task.services.join(" "),
            task.category.clone()
        ],
        ["a b:c", "web", "C# work"]
    );
    assert_eq!(
        task.coverage,
        Some(TaskCoverage::Exempt {
            reason: Some("only docs".into())
        })
    );
    assert!(task.always_run && task.criteria[0].temporary);
}

#[test]
fn shell_and_http_payloads_reach_their_checks() {
    let shell = |command: &str, seconds: Option<u64>| Check::Shell {
        command: command.into(),
        timeout: seconds.map(Duration::from_secs),
    };
    assert_eq!(check("[shell: [ -f x ]]"), shell("[ -f x ]", None));
    assert_eq!(
        check("[shell: echo  `date`  \\] timeout:10m]"),
        shell("echo  `date`  \\]", Some(600))
    );
    assert_eq!(
        check("[shell: echo timeout:1s x--timeout:2s]"),
        shell("echo timeout:1s x--timeout:2s", None)
    );
    let http = HttpCheck {
        method: "POST".into(),
        url: "http://[::1]:80/a?b=c".into(),
        status: 201,
        contains: Some(r#""a"\ \n"#.into()),
        headers: Vec::new(),
        body: None,
    };
    assert_eq!(
        check(r#"[http: POST http://[::1]:80/a?b=c -> 201 contains "\"a\"\\ \n"]"#),
        Check::Http(http)
    );
}

#[test]
fn a_search_splits_at_its_last_in() {
    for (hint, pattern, target) in [
        (
            "[grep: for x in xs in ./src/a.py]",
            "for x in xs",
            "src/a.py",
        ),
        ("[grep: log in in my file.txt]", "log in", "my file.txt"),
        (
            r"[grep: #\[ignore in app/[id]/*.rs]",
            r"#\[ignore",
            "app/[id]/*.rs",
        ),
    ] {
        let Check::File(FileCheck::Grep(search)) = check(hint) else {
            panic!("{hint} is not a grep")
        };
        assert_eq!(
            (search.pattern.as_str(), search.target.to_string().as_str()),
            (pattern, target)
        );
    }
}

#[test]
fn structural_hints_are_typed() {
    let symbol = |kind, name: &str, file| Symbol {
        kind,
        name: name.into(),
        file: RepoPath::new(file).unwrap(),
    };
    let target = symbol(SymbolKind::Interface, "a::B", "a.rs");
    assert_eq!(
        check("[symbol: trait a::B in a.rs]"),
        Check::Structural(StructuralCheck::Defines(target.clone()))
    );
    let scope = symbol(SymbolKind::Function, "main", "b.rs");
    assert_eq!(
        check("[references: interface a::B in a.rs within function main in b.rs]"),
        Check::Structural(StructuralCheck::Within {
            relation: Relation::References,
            target,
            scope
        })
    );
    let count = StructuralCheck::Count {
        relation: Relation::Callers,
        path: "a::f".into(),
        comparison: Comparison::AtMost,
        bound: 2,
    };
    assert_eq!(check("[callers: a::f <= 2]"), Check::Structural(count));
}

#[test]
fn order_follows_dependencies_and_then_the_prd() {
    let tasks = [
        ("a", "[task-c]"),
        ("b", "[]"),
        ("c", "[]"),
        ("d", "[task-a, task-b]"),
        ("e", "[]"),
    ];
    let tasks = tasks.map(|(id, on)| {
        task(
            &format!("task-{id}"),
            &format!("**Depends-on**: {on}"),
            "- [ ] it [manual]",
        )
    });
    let plan = plan_of(compile(&format!("# PRD: A\n{}", tasks.concat())));
    assert_eq!(ids(&plan.order()), "bcade");
    assert_eq!(
        plan.waves()
            .iter()
            .map(|wave| ids(wave))
            .collect::<Vec<_>>(),
        ["bce", "a", "d"]
    );
    assert_eq!(ids(&plan.dependencies_of(&plan.tasks()[3].id)), "abc");
    assert_eq!(ids(&plan.dependents_of(&plan.tasks()[2].id)), "ad");
}

#[test]
fn a_long_cycle_is_one_error_with_every_edge() {
    let link = |n| {
        task(
            &format!("task-{n}"),
            &format!("**Depends-on**: [task-{}]", (n + 1) % 2000),
            "- [ ] it [manual]",
        )
    };
    let diagnostics = compile(&format!(
        "# PRD: A\n{}",
        (0..2000).map(link).collect::<String>()
    ))
    .diagnostics;
    assert_eq!(codes(&diagnostics), ["dependency-cycle"]);
    assert_eq!(diagnostics[0].labels.len(), 2000);
    assert!(diagnostics[0].render(false).lines().count() < 100);
}

#[test]
fn a_bad_pattern_is_a_warning_until_the_plan_is_to_run() {
    let prd = with_hints("[grep: ( in a]");
    for (config, warnings) in [("", 1), ("lints.grep-target = 'allow'", 0)] {
        let compilation = compiler(config).compile("prd.md", prd.as_bytes());
        assert_eq!(
            (compilation.plan.is_some(), compilation.diagnostics.len()),
            (true, warnings)
        );
        let errors = compilation.into_plan().unwrap_err();
        assert!(matches!(&errors[..], [only] if only.is_error() && only.code == "grep-target"));
    }
    let standing = "verification.standing = [{ hint = '[grep: ( in a]', why = 'x' }]";
    assert!(
        compiler(standing)
            .compile("prd.md", CLEAN.as_bytes())
            .into_plan()
            .is_err()
    );
}

#[test]
fn strict_mode_and_the_lints_table_set_levels() {
    let prd = format!("{}## Notes\n- [ ] stray [manual]\n", with_hints("[Manual]"));
    let errors = |config, strict| {
        let mut compiler = compiler(config);
        compiler.set_strict(strict);
        compiler
            .compile("prd.md", prd.as_bytes())
            .diagnostics
            .iter()
            .map(Diagnostic::is_error)
            .collect::<Vec<_>>()
    };
    assert_eq!(errors("", false), [false, false]);
    assert_eq!(errors("", true), [true, false]);
    assert_eq!(
        errors(
            "[lints]\nnon-canonical = 'allow'\nstray-criterion = 'deny'",
            true
        ),
        [true]
    );
}

#[test]
fn limits_are_refused() {
    let nested = |depth| {
        with_hints(&format!(
            "[shell: {}{}]",
            "[".repeat(depth),
            "]".repeat(depth)
        ))
    };
    assert_eq!(compile(&nested(63)).diagnostics, []);
    let huge = " ".repeat(MAX_FILE_BYTES as usize + 1);
    let many_items = with_hints(&"\n-".repeat(100_000));
    for prd in [
        nested(64),
        "\n".repeat(2_000_001),
        many_items,
        with_hints(&format!("[shell: {}]", "x".repeat(64 * 1024))),
        huge,
    ] {
        assert_eq!(codes(&compile(&prd).diagnostics), ["limit-exceeded"]);
    }
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let diagnostics = compile(&format!("# PRD: A\n{}", "## Task:\n".repeat(5000))).diagnostics;
    assert_eq!(
        (diagnostics.len(), codes(&diagnostics).last()),
        (10_001, Some(&"limit-exceeded"))
    );
}

#[test]
fn other_encodings_are_refused_by_name() {
    let utf16: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&utf16[..], b"# PRD: Caf\xe9\n", b"\x7fELF\0\0"] {
        let diagnostics = compiler("").compile("prd.md", bytes).diagnostics;
        assert_eq!(codes(&diagnostics), ["invalid-encoding"]);
        assert!(diagnostics[0].render(false).contains("not UTF-8"));
    }
}
