//! Other people's plans, in `$ZURDO_TEST_SAMPLES/FORMAT/NAME/`.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

use crate::support::Repo;

fn children(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).into_iter().flatten();
    listing.map(|entry| entry.unwrap().path()).collect()
}

fn samples() -> Vec<PathBuf> {
    let root = PathBuf::from(std::env::var("ZURDO_TEST_SAMPLES").unwrap());
    let samples: Vec<PathBuf> = children(&root).iter().flat_map(|it| children(it)).collect();
    assert!(!samples.is_empty());
    samples
}

/// Only letters and digits, so that wrapping and quoting make no difference.
fn letters(text: &str) -> String {
    let text = Regex::new("&#[0-9]+;").unwrap().replace_all(text, "");
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

fn id(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), str::to_owned)
}

/// The tasks, stories, issues and subtasks anywhere in `value`.
fn items<'a>(value: &'a Value, found: &mut Vec<&'a Value>) {
    found.extend(value.get("title").map(|_| value));
    let fields = value.as_object().into_iter().flat_map(|it| it.values());
    for inner in fields.chain(value.as_array().into_iter().flatten()) {
        items(inner, found);
    }
}

struct Imported {
    letters: String,
    tasks: Vec<Value>,
}

impl Imported {
    fn assert_has(&self, text: &str) {
        let marker = Regex::new(r"^\s*[-*] \[[ xX]\]").unwrap();
        for line in text.lines() {
            assert!(
                self.letters.contains(&letters(&marker.replace(line, ""))),
                "lost: {line}"
            );
        }
    }

    fn waits(&self, task: &Value, other: &Value) -> bool {
        let mut pending = vec![task];
        let mut seen = Vec::new();
        while let Some(task) = pending.pop() {
            if !seen.contains(&&task["id"]) {
                seen.push(&task["id"]);
                let after = task["depends_on"].as_array().unwrap();
                pending.extend(self.tasks.iter().filter(|it| after.contains(&it["id"])));
            }
        }
        seen.contains(&&other["id"])
    }

    fn with_id(&self, id: &str) -> &Value {
        let id = format!("task-{}", id.to_lowercase().replace('.', "-"));
        self.tasks.iter().find(|it| it["id"] == id).expect(&id)
    }

    fn with_text(&self, text: &str) -> Option<&Value> {
        self.tasks
            .iter()
            .find(|it| it["description"].as_str().unwrap().contains(text))
    }

    /// Each step waits for the one before, unless both have `[P]`, and for all of earlier phases.
    fn assert_markdown(&self, text: &str) {
        let step = Regex::new(r"(?m)^\s*- \[[ xX]\] (.{12,})").unwrap();
        let mut earlier: Vec<(&str, &Value)> = Vec::new();
        for found in step.captures_iter(text) {
            let [words] = found.extract().1;
            let Some(task) = self
                .with_text(words)
                .filter(|_| text.matches(words).count() == 1)
            else {
                continue;
            };
            for (other_words, other) in &earlier {
                let are_free = words.contains("[P]") && other_words.contains("[P]");
                assert!(are_free || self.waits(task, other), "{words}");
            }
            earlier.push((words, task));
        }
        for found in Regex::new(r"(?m)^- (T[0-9, T]+) blocks (.*)")
            .unwrap()
            .captures_iter(text)
        {
            for before in found[1].split(", ").filter_map(|it| self.with_text(it)) {
                for after in found[2].split(", ").filter_map(|it| self.with_text(it)) {
                    assert!(self.waits(after, before), "{}", &found[0]);
                }
            }
        }
    }

    fn assert_json(&self, text: &str) {
        let stream = serde_json::Deserializer::from_str(text).into_iter();
        let values: Vec<Value> = stream.map(Result::unwrap).collect();
        let mut all = Vec::new();
        for value in &values {
            items(value, &mut all);
        }
        for item in &all {
            for field in [
                "title",
                "description",
                "details",
                "testStrategy",
                "notes",
                "design",
            ] {
                self.assert_has(item[field].as_str().unwrap_or_default());
            }
            for criterion in item["acceptanceCriteria"].as_array().into_iter().flatten() {
                self.assert_has(criterion.as_str().unwrap());
            }
            let mut after = Vec::new();
            for edge in item["dependencies"].as_array().into_iter().flatten() {
                if edge["type"] == "blocks" {
                    after.push(id(&edge["depends_on_id"]));
                } else if item.get("subtasks").is_some() {
                    after.push(id(edge));
                }
            }
            if item.get("passes").is_some() {
                let sooner = all
                    .iter()
                    .filter(|it| it["priority"].as_u64() < item["priority"].as_u64());
                after.extend(sooner.map(|it| id(&it["id"])));
            }
            for other in after {
                assert!(self.waits(self.with_id(&id(&item["id"])), self.with_id(&other)));
            }
        }
    }

    fn assert_file(&self, path: &Path) {
        let Ok(text) = fs::read_to_string(path) else {
            return children(path).iter().for_each(|it| self.assert_file(it));
        };
        if text.starts_with('{') {
            return self.assert_json(&text);
        }
        // Headings become titles, and numbers become ids.
        let number = Regex::new(r"^[0-9]+\. ").unwrap();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            self.assert_has(&number.replace(line, ""));
        }
        self.assert_markdown(&text);
    }
}

#[test]
#[ignore = "needs other people's plans"]
fn samples_keep_every_item_and_every_dependency() {
    for sample in samples() {
        println!("{}", sample.display());
        let repo = Repo::new();
        repo.zurdo(&format!("import {} --all --out prd.md", sample.display()))
            .assert_exit(0);
        repo.zurdo("validate prd.md")
            .assert_exit(0)
            .assert_never("stray-criterion");
        let plan = repo
            .zurdo("plan prd.md --format json")
            .assert_exit(0)
            .json();
        let imported = Imported {
            letters: letters(&repo.read("prd.md")),
            tasks: plan["data"]["tasks"].as_array().unwrap().clone(),
        };
        imported.assert_file(&sample);
    }
}

#[test]
#[ignore = "needs other people's plans"]
fn samples_run_to_the_end_with_an_attempt_for_every_task() {
    let shell = Regex::new(r"(?m)\[shell: .*\]$").unwrap();
    let file = Regex::new(r"\[file-exists: (.*?)\]").unwrap();
    for sample in samples() {
        // The commands are a stranger's, so none of them is run: each stands for a green check.
        let repo = Repo::new().agent("echo $ZURDO_TASK_ID >>log");
        let ran = repo.zurdo(&format!("import {} --all --out -", sample.display()));
        let prd = shell.replace_all(&ran.stdout, "[shell: test -d .]");
        for found in file.captures_iter(&prd) {
            repo.sh(&format!("mkdir -p '{}'", &found[1]));
        }
        repo.write("prd.md", &*prd);
        repo.zurdo("run prd.md --skip-model-check").assert_exit(0);
        assert_eq!(repo.calls(), prd.matches("\n## Task: ").count());
    }
}
