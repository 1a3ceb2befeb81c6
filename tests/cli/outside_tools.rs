//! zurdo against other people's programs, which `tests/real-tools/with-authoring-tools.sh` provides.

use serde_json::Value;

use crate::support::{HELLO, Repo, one_task};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

fn repo() -> Repo {
    let bin = std::path::Path::new(env!("CARGO_BIN_EXE_zurdo"))
        .parent()
        .unwrap()
        .display();
    Repo::new()
        .env("PATH", &format!("{bin}:{}", std::env::var("PATH").unwrap()))
        .env("PROJECT", PROJECT)
}

/// The first code block in this language on a page of the manual.
fn example(page: &str, language: &str) -> String {
    let page = std::fs::read_to_string(format!("{PROJECT}/docs/{page}")).unwrap();
    page.split(&format!("```{language}\n"))
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap()
        .to_owned()
}

#[test]
#[ignore = "needs nvim 0.11 or later"]
fn neovim_shows_fixes_completes_and_renames_with_the_documented_set_up() {
    for encoding in ["utf-8", "utf-16"] {
        let repo = repo()
            .env("ENCODING", encoding)
            .file("init.lua", example("editors.md", "lua"));
        repo.sh("cp \"$PROJECT/tests/fixtures/neovim/prd.md\" . && nvim --headless -u init.lua -l \"$PROJECT/tests/fixtures/neovim/session.lua\"");
        let plan = repo
            .zurdo("plan prd.md --format json")
            .assert_exit(0)
            .assert_never("warning")
            .json();
        assert_eq!(plan["data"]["tasks"][1]["depends_on"][0], "task-liftoff");
    }
}

#[test]
#[ignore = "needs check-jsonschema, and the SARIF 2.1.0 schema at $SARIF_SCHEMA"]
fn sarif_passes_its_schema() {
    let repo = repo().env("SARIF_SCHEMA", &std::env::var("SARIF_SCHEMA").unwrap());
    let repo = repo
        .prd(HELLO)
        .file("my plans/é.md", one_task("", &["[Manual]"]));
    repo.sh("cp -r \"$PROJECT/compiler/fixtures\" .; git add prd.md; git commit -qm add; mkdir .zurdo; cp fixtures/guards.toml .zurdo/config.toml");
    for args in [
        "validate . gone.md \"$PROJECT/compiler/fixtures/hints.md\"",
        "validate --at HEAD prd.md",
        "analyze --static-only 'my plans/é.md'",
    ] {
        repo.sh(&format!(
            "zurdo {args} --format sarif >log.json; check-jsonschema --regex-variant python --schemafile \"$SARIF_SCHEMA\" log.json"
        ));
        assert!(repo.read("log.json").contains("\"ruleId\""));
    }
}

#[test]
#[ignore = "needs check-jsonschema"]
fn the_config_schema_agrees_with_the_compiler() {
    let repo = repo().prd(HELLO);
    let schema_check =
        "check-jsonschema --schemafile \"$PROJECT/docs/config.schema.json\" .zurdo/config.toml";
    repo.sh(&format!("zurdo init --quiet && {schema_check}"));
    for (config, is_valid) in [
        (
            "pricing.copilot.multipliers.fast = 0.5\npricing.mine = { input = 1, output = 2.5 }\nlints.doc-echo = 'deny'",
            true,
        ),
        (
            "roles = { analyzer = { provider = 'codex', model = 'a' }, reasoner.model = 'b' }",
            true,
        ),
        ("defaults.analyzer_parallelism = 17", false),
        ("verification.clean_room = 'yes'", false),
        ("verification.protected = []", false),
        (
            "verification.standing = [{ hint = '[shell: make]' }]",
            false,
        ),
    ] {
        repo.write(".zurdo/config.toml", config);
        assert_eq!(
            [
                repo.try_sh(schema_check).code == 0,
                repo.zurdo("validate prd.md").code == 0
            ],
            [is_valid; 2],
            "{config}"
        );
    }
}

#[test]
#[ignore = "needs prettier"]
fn prettier_keeps_the_plan_or_the_change_is_reported() {
    let without_descriptions = |repo: &Repo| -> Value {
        let mut plan = repo
            .zurdo("plan prd.md --format json")
            .assert_exit(0)
            .json();
        plan["data"]["tasks"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|task| task["description"] = Value::Null);
        plan
    };
    for wrap in ["preserve", "always", "never"] {
        let repo = repo().prd(&example("language.md", "markdown"));
        let before = without_descriptions(&repo);
        repo.sh(&format!("prettier --prose-wrap {wrap} --write prd.md"));
        assert_eq!(without_descriptions(&repo), before);
    }
    let repo = repo().prd(&one_task(
        "**Frozen**: src/*/a.rs, lib/*/b.rs",
        &[
            "[shell: python3 pkg/__init__.py]",
            "[no-grep: a.*b in src/*.rs]",
        ],
    ));
    repo.sh("prettier --write prd.md");
    let warnings = repo.zurdo("validate prd.md --format short").stdout;
    assert_eq!(
        warnings.matches("[formatter-damage]").count(),
        3,
        "{warnings}{}",
        repo.read("prd.md")
    );
}

#[test]
#[ignore = "needs pre-commit"]
fn the_pre_commit_hook_stops_a_broken_prd() {
    let repo = repo().prd(HELLO).file("README.md", "# Notes\n");
    let hooks = "mkdir ../hooks && cd ../hooks && cp \"$PROJECT/.pre-commit-hooks.yaml\" . && git init -q && git add . && git commit -qm hooks";
    repo.sh(hooks);
    let hook = "git add . && pre-commit try-repo ../hooks zurdo-validate-installed";
    repo.try_sh(hook).assert_exit(0).assert_stdout("Passed");
    repo.write("prd.md", HELLO.replace("[]", "[task-gone]"));
    repo.try_sh(hook)
        .assert_exit(1)
        .assert_stdout("unknown-dependency");
}
