//! A file as people really save it gives the plan of the clean file.

use super::{CLEAN, codes, compile, compiler, meaning, plan_of, rendered, with_hints};

fn edited(from: &str, to: &str) -> String {
    assert!(CLEAN.contains(from), "the clean file has no {from:?}");
    CLEAN.replace(from, to)
}

#[test]
fn ordinary_ways_of_saving_are_silent() {
    let variants = [
        edited("\n", "\r\n"),
        edited("\n", "\r"),
        edited("\n", " \t\n"),
        edited("é", "e\u{301}"),
        edited("- [ ]", "- [x]"),
        edited("\n- ", "\n* "),
        edited("\n- ", "\n+\t"),
        edited("\n- [", "\n\n- ["),
        edited("\n## ", "\n---\n\n## "),
        edited("\n### ", "\n\n***\n\n### "),
        edited("### Description\n", "### Description\n\n\n"),
        edited("**: ", "**:\u{a0}"),
        edited(" — ", "\u{a0}—\u{a0}"),
        edited("the limit holds ", "the\u{a0}limit holds\u{a0}"),
        edited("medium", "medium  # a comment"),
        edited("cargo test --test", "cargo test\n      --test"),
        edited(" [proves:", "\n\t[proves:"),
        edited("101st request", "101st\n  request"),
        edited("\n- [ ] it reads", "\n  - a note\n  - [ ] it reads"),
        edited(
            "\n- [ ] it reads",
            "\n<!-- - [ ] old [manual] -->\n- [ ] it reads",
        ),
        edited("\n- [ ] it reads", "\n#### By eye\n- [ ] it reads"),
        format!("\u{feff}{CLEAN}"),
        format!("---\ntitle: x\n# a comment\nnote: |\n  ```\n---\n{CLEAN}"),
        format!("---\n{CLEAN}\n---\n"),
        format!("{CLEAN}\n## Requirements\nFree prose.\n"),
        CLEAN.trim_end().to_owned(),
    ];
    let clean = meaning(&plan_of(compile(CLEAN)));
    for variant in variants {
        let compilation = compile(&variant);
        assert_eq!(rendered(&compilation.diagnostics), "", "{variant:?}");
        assert_eq!(meaning(&plan_of(compilation)), clean, "{variant:?}");
    }
}

#[test]
fn non_canonical_forms_warn_and_their_fixes_restore_the_clean_file() {
    let edits = [
        (" — ", " - "),
        (" — ", " – "),
        (" — ", " -- "),
        (" — ", ": "),
        ("\n**", "\n\n**"),
        ("\n**Depends", " **Depends"),
        ("**Effort**", "**effort**"),
        ("**Effort**:", "**Effort:**"),
        ("**Frozen**:", "Frozen:"),
        ("**Effort**:", "- **Effort**:"),
        ("# PRD:", "# prd:"),
        ("Task:", "TASK:"),
        ("## Context", "## context"),
        ("Acceptance Criteria", "Acceptance criteria:"),
        ("[shell:", "[Shell:"),
        ("[manual]", "[MANUAL]"),
        ("[task-limiter]", "task-limiter"),
        (
            "tests/limits.rs, docs/{adr,rfc}/**",
            "[tests/limits.rs, docs/{adr,rfc}/**]",
        ),
        ("- [ ] ", "- "),
        ("- [ ] ", "1. [ ] "),
        ("- [ ] ", "-[] "),
        ("- [ ] ", "[ ] "),
        ("[shell: ", "[shell："),
        ("- req-429", "req-429"),
        ("[manual]", "`[manual]`"),
        (
            "[file-exists: src/limit.rs] [grep: ^/// in src/limit.rs]",
            "`[file-exists: src/limit.rs]` `[grep: ^/// in src/limit.rs]`",
        ),
        ("->", "→"),
    ];
    let clean = meaning(&plan_of(compile(CLEAN)));
    for (from, to) in edits {
        let mut text = edited(from, to);
        let compilation = compile(&text);
        for diagnostic in compilation.diagnostics.iter().rev() {
            assert_eq!(
                diagnostic.family,
                Some("non-canonical"),
                "{to:?}: {}",
                diagnostic.render(false)
            );
            let fix = diagnostic.fix.as_ref().expect("a fix");
            text.replace_range(fix.span.range(), &fix.replacement);
        }
        assert_eq!(text, CLEAN, "{to:?}");
        assert_eq!(meaning(&plan_of(compilation)), clean, "{to:?}");
    }
}

#[test]
fn a_prd_that_was_pasted_in_a_block_is_told_so() {
    let with_margin = |margin: &str| {
        CLEAN
            .lines()
            .map(|line| format!("{margin}{line}\n"))
            .collect::<String>()
    };
    for text in [
        format!("```markdown\n{CLEAN}```\n"),
        with_margin("> "),
        with_margin("    "),
    ] {
        let found = compile(&text)
            .diagnostics
            .into_iter()
            .find(|it| it.code == "no-tasks")
            .unwrap();
        assert_eq!(found.labels[0].span.start, text.find("## Task:").unwrap());
        assert!(found.message.contains("code blocks, comments and quotes"));
    }
}

#[test]
fn errors_with_a_certain_fix_are_mended_to_the_clean_file() {
    for (from, to) in [
        ("# PRD: ", "# PRD — "),
        ("# PRD: ", "# prd "),
        ("# PRD: ", "# "),
        ("**Effort**:", "**Effort**"),
        ("**Frozen**: ", "**Frozen**:\n"),
        ("tests/limits.rs, ", "tests/limits.rs,\n  "),
    ] {
        let text = edited(from, to);
        assert!(compile(&text).plan.is_none(), "{to:?}");
        assert_eq!(
            compiler("").fix("prd.md", &text, |_| true).text,
            CLEAN,
            "{to:?}"
        );
    }
}

#[test]
fn a_hint_on_an_unindented_next_line_is_kept() {
    let compilation = compile(&edited(" [proves:", "\n[proves:"));
    assert_eq!(codes(&compilation.diagnostics), ["non-canonical"]);
    assert_eq!(
        meaning(&plan_of(compilation)),
        meaning(&plan_of(compile(CLEAN)))
    );
}

#[test]
fn lookalikes_in_a_payload_are_kept_and_named() {
    for (pattern, cause) in [("cafe\u{301}", "NFD"), ("a\u{a0}b", "no-break space")] {
        let compilation = compile(&with_hints(&format!("[grep: {pattern} in a.txt]")));
        assert!(compilation.diagnostics[0].message.contains(cause));
        assert_eq!(compilation.diagnostics[0].fix, None);
        assert_eq!(
            plan_of(compilation).tasks()[0].criteria[0].hints[0].source,
            format!("grep: {pattern} in a.txt")
        );
    }
}

#[test]
fn a_heading_hidden_by_an_invisible_lead_is_named() {
    for (lead, cause) in [("\u{1b}[32m", "colour code"), ("\u{feff}", "zero-width")] {
        let compilation = compile(&edited(
            "## Task: task-page",
            &format!("{lead}## Task: task-page"),
        ));
        assert!(
            compilation.plan.is_none() && rendered(&compilation.diagnostics).contains(cause),
            "{cause}"
        );
    }
}
