//! The commands that ask a model, the reasoner in a run, lessons and skills.

mod analyze;
mod diagnosis;
mod examples;
mod fix;
mod heal;
mod lessons;
mod scaffold;
mod skills;

use std::fs;

use crate::support::Repo;

const NO_FINDINGS: &str = r#"{"findings": []}"#;
/// A reply over the limit of 1 MiB, as a script.
const HUGE: &str = "yes '{\"findings\": []}' | head -c 3000000";

impl Repo {
    /// Makes a shell script the analyzer, and so the reasoner. Its prompt is in the file `$PROMPT`.
    fn analyzer(self, script: &str) -> Self {
        let keep = r#"PROMPT=$(mktemp); cat >"$PROMPT"; echo "$PROMPT" >>"$NOTES/asked""#;
        self.config("providers.thinker.kind = 'command'\nroles.analyzer = { provider = 'thinker', model = 'wise' }")
            .program("thinker", &format!("{keep}\n{script}"))
    }

    /// An analyzer that gives each reply in turn, and then the last for ever.
    fn replying(self, replies: &[&str]) -> Self {
        let script = self.script_of(replies);
        self.analyzer(&script)
    }

    fn script_of(&self, replies: &[&str]) -> String {
        let _ = fs::remove_file(self.notes.join("turns"));
        (1..).zip(replies).for_each(|(turn, reply)| {
            fs::write(self.notes.join(format!("reply-{turn}")), reply).unwrap()
        });
        let last = replies.len();
        format!(
            r#"echo >>"$NOTES/turns"; N=$(wc -l <"$NOTES/turns"); cat "$NOTES/reply-$((N < {last} ? N : {last}))""#
        )
    }

    /// The prompts that the analyzer got, in order.
    fn asked(&self) -> Vec<String> {
        let paths = fs::read_to_string(self.notes.join("asked")).unwrap_or_default();
        paths.lines().map(|path| self.read(path)).collect()
    }
}

fn lesson(cue: &str, body: &str) -> String {
    format!(
        "---\nschema: 1\nmatch: {{{cue}}}\nsource: {{kind: IntentReview}}\ncreated_at: 2026-01-01T00:00:00Z\n---\n{body}\n"
    )
}

fn chatty(answer: &str) -> String {
    format!(
        "Sure! Let me think {{a little}}.\n\n```markdown\n{answer}\n```\n\nI hope that helps.\n- One remark\n"
    )
}
