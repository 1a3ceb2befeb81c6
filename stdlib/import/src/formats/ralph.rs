//! Ralph: the stories of `prd.json`, one after the other by their priority.

use serde_json::Value;

use crate::draft::{Draft, Task};
use crate::json::{self, Entry, Fields};
use crate::{Result, Source, checks, order};

const STORIES: [&str; 3] = ["userStories", "user_stories", "stories"];

pub(super) fn is_plan(fields: &Fields) -> bool {
    json::array(fields, &STORIES).is_some()
}

pub(super) fn read(source: &Source, all: bool) -> Result<Draft> {
    let fields = json::fields(&source.text);
    let text = |name: &str| {
        let raw = fields.get(name).map_or("", |raw| raw.get());
        json::as_text(&serde_json::from_str(raw).unwrap_or(Value::Null))
    };
    let mut titles = ["project", "projectName", "name", "title"]
        .into_iter()
        .map(text);
    let mut draft = Draft {
        title: titles.find(|it| !it.is_empty()).unwrap_or_default(),
        context: vec![text("description")],
        ..Draft::default()
    };
    let branch = text("branchName");
    if !branch.is_empty() {
        draft
            .appendix
            .push(format!("The plan's branch is `{branch}`."));
    }
    let Some(array) = json::array(&fields, &STORIES) else {
        return Ok(draft);
    };
    let mut stories = json::entries(&source.text, array, &mut draft)?;
    stories.sort_by(|a, b| json::priority(&a.value).total_cmp(&json::priority(&b.value)));
    let mut tasks = Vec::new();
    for (number, story) in (1..).zip(&stories) {
        tasks.push(task(number, story, all));
    }
    for at in order::sorted(&tasks, &source.name())? {
        let mut task = std::mem::take(&mut tasks[at]);
        if task.is_left_out {
            draft.left_out += 1;
        } else {
            task.after
                .retain(|key| draft.tasks.iter().any(|it| it.key == *key));
            draft.push_in_turn(task);
        }
    }
    Ok(draft)
}

fn task(number: usize, entry: &Entry, all: bool) -> Task {
    let story = &entry.value;
    let has_passed = json::text(story, &["passes"]) == "true" || json::is_finished(story);
    let mut task = Task {
        key: json::text(story, &["id"]),
        title: json::text(story, &["title", "name", "id"]),
        line: entry.line,
        is_left_out: has_passed && !all,
        after: json::list(story, &["dependsOn", "depends_on", "dependencies"]),
        description: vec![json::text(story, &["description", "story"])],
        ..Task::default()
    };
    if task.key.is_empty() {
        task.key = format!("story {number}");
    }
    task.describe("Steps", &json::text(story, &["steps"]));
    task.describe("Technical notes", &json::text(story, &["technicalNotes"]));
    task.describe("Notes", &json::text(story, &["notes"]));
    for text in json::list(
        story,
        &["acceptanceCriteria", "acceptance_criteria", "acceptance"],
    ) {
        task.criteria.push(checks::of_criterion(&text));
    }
    task
}
