//! The checks that a sentence of a plan asks for. In doubt there is none, and a person judges.

use crate::draft::{Check, Criterion};

/// With more words than this around its commands, a criterion asks for more than they check.
const FEW_WORDS: usize = 6;

/// A criterion that the plan states. What no command or file proves is left to a person.
pub(crate) fn of_criterion(text: &str) -> Criterion {
    let mut checks = Vec::new();
    let mut rest = text.to_owned();
    for command in commands(text) {
        rest = rest.replace(&command, "");
        checks.push(Check::Command(in_its_folder(&command, text)));
    }
    if let Some(path) = created_file(text) {
        rest = rest.replace(&path, "");
        checks.push(Check::FileExists(path));
    }
    let words = rest.split_whitespace().filter(|it| it.len() > 2).count();
    let most = match checks.last() {
        Some(Check::FileExists(_)) => 2,
        _ => FEW_WORDS,
    };
    if checks.is_empty() || words > most {
        checks.push(Check::Manual);
    }
    Criterion::new(text, checks)
}

/// The criteria in something that the agent is told to do.
pub(crate) fn of_step(text: &str) -> Vec<Criterion> {
    let labels = regex!(r"^(?:\**T?[0-9][0-9a-z.]*\**:?\s+|\[[A-Za-z0-9 ,-]{1,12}\]\s*)+");
    let text = labels.replace(text, "");
    let mut criteria: Vec<Criterion> = Vec::new();
    for command in commands(&text) {
        criteria.push(passes(&in_its_folder(&command, &text)));
    }
    if let Some(path) = created_file(&text) {
        criteria.push(exists(&path));
    }
    criteria
}

pub(crate) fn passes(command: &str) -> Criterion {
    let check = Check::Command(command.to_owned());
    Criterion::new("The plan's command passes", vec![check])
}

pub(crate) fn exists(path: &str) -> Criterion {
    let check = Check::FileExists(path.to_owned());
    Criterion::new(format!("`{path}` exists"), vec![check])
}

/// The commands that `text` says must succeed.
fn commands(text: &str) -> Vec<String> {
    let code = regex!(r"`([^`]+)`");
    let words = code.replace_all(text, "`");
    let words = words.trim_start_matches(['*', ' ']);
    let orders = regex!(r"(?i)^((re-?)?run|execute|verify|ensure|confirm|make sure|validate)\b");
    let edits = regex!(
        r"(?i)^(add|create|update|write|implement|document|configure|set|change|remove|replace)\b"
    );
    let outcome = regex!(
        r"(?i)\b(pass(es)?|succeeds?|successfully|green|clean(ly)?|exits? 0|to verify|no errors)\b"
    );
    let hedges = regex!(r"(?i)\b(if|unless|optional(ly)?|manual(ly)?|don't|do not|never|except)\b");
    let is_check = orders.is_match(words) || outcome.is_match(words) && !edits.is_match(words);
    if !is_check || hedges.is_match(words) || expects_failure(words) {
        return Vec::new();
    }
    let mut found: Vec<&str> = code
        .captures_iter(text)
        .map(|it| it.extract::<1>().1[0])
        .collect();
    if found.is_empty() {
        found = bare_commands(text);
    }
    found.retain(|command| is_check_command(command));
    found.into_iter().map(|it| it.trim().to_owned()).collect()
}

/// `command`, after a `cd` if `text` ends by saying where to run it.
fn in_its_folder(command: &str, text: &str) -> String {
    let place = regex!(r"\b(?:in|from) (?:the )?`?([\w./-]+/)`?(?: directory| folder)?\.?$");
    let folder = place.captures(text).and_then(|it| plain_path(&it[1]));
    match folder {
        Some(folder) if !command.contains(&folder) => format!("cd {folder} && {command}"),
        _ => command.to_owned(),
    }
}

/// Without backticks, only a few sentences show where a command ends.
fn bare_commands(text: &str) -> Vec<&str> {
    let shapes = [
        regex!(r"(?i)^[^:]*\b(?:pass(?:es)?|succeeds?|successfully|run\b[^:]*):\s+(.+?)$"),
        regex!(
            r"(?i)^(?:run\s+|verify\s+)?(.+?)\s+(?:passes|succeeds|exits 0|is clean)(?: in \S+/)?\.?$"
        ),
        regex!(r"(?i)^run\s+(.+?)\s+to (?:verify|ensure|confirm|check)\b"),
        regex!(r"(?i)^(?:run|verify)\b.*?\swith\s+(.+)$"),
        regex!(r"(?i)^[^(]*\b(?:pass(?:es)?|succeeds?)\s+\((.+)\)\.?$"),
    ];
    let prose = regex!(r"[,;()]|\w\.$| (the|for|with|to|in|on|is|all|that|then|still|also)( |$)");
    for shape in shapes {
        let Some(found) = shape.captures(text) else {
            continue;
        };
        let [list] = found.extract().1;
        let commands: Vec<&str> = if list.contains(['"', '\'']) {
            vec![list]
        } else {
            regex!(", and |, | and ").split(list).collect()
        };
        if commands
            .iter()
            .all(|it| is_check_command(it) && !prose.is_match(it))
        {
            return commands;
        }
    }
    Vec::new()
}

pub(crate) fn expects_failure(words: &str) -> bool {
    let denied =
        regex!(r"(?i)\b(no|zero|0|without|any|fix|resolve|not)( \w+){0,2} (fail\w*|errors?)");
    let failure = regex!(
        r"(?i)\b(fail\w*|red|non-?zero|errors?|exits? (with )?(code |status )?[1-9])\b|失敗|失败"
    );
    failure.is_match(&denied.replace_all(words, ""))
}

/// Whether this starts a known tool, to test, lint or build something.
fn is_check_command(command: &str) -> bool {
    let tool = regex!(concat!(
        r"^\(?(cd \S+ && )?([A-Z_][A-Z0-9_]*=\S* )*(",
        r"(pytest|make|tsc|tox|mypy|pyright|jest|rspec|phpunit|ctest|flake8)( |$)|",
        r"(npm|npx|pnpm|yarn|bunx?|deno|node|cargo|go|just|task|dotnet|mvn|gradle|sbt|swift|mix|",
        r"python3?|uvx?|poetry|ruff|eslint|vitest|bundle|rake|composer|php|flutter|dart|bazel|",
        r"cmake|zig|golangci-lint|shellcheck|openspec|terraform|bash|sh) \S|",
        r"\./[\w./-]+ \S|\./[\w./-]+\.sh$)"
    ));
    let purpose = regex!(
        r"test|\bspec|rspec|lint|check|build|\bvet\b|clippy|tsc|verify|compile|mypy|pyright|flake8|tox|jest|phpunit|analyze|validate"
    );
    let command = command.trim();
    tool.is_match(command) && purpose.is_match(command) && can_be_check(command)
}

/// A check ends by itself, can fail, changes nothing that matters and has no blank to fill in.
pub(crate) fn can_be_check(command: &str) -> bool {
    let unfit = regex!(concat!(
        r"<[A-Za-z][\w -]*>|(^| )\.\.\.( |$)|…|\|\| *(true|:|echo)|&$|",
        r"(^|[ ;&|(])(sudo|rm|mv|cp|ln|kill|pkill|touch|mkdir|chmod|tee|gh|ssh|scp|rsync)( |$)|",
        r"[ :](dev|serve|start|watch|install|add|init|new|publish|deploy|migrate|up|fix)( |$)|",
        r"\bnpm( \S+)* ci( |$)|\bsed -i| >>? ?[\w.]|",
        r" --?(watch|fix|write|ui|update\w*)( |$)|(^| )(/(home|Users|tmp|root|mnt)|~)/"
    ));
    // The exit code is that of the last command.
    let cannot_fail =
        regex!(r"(^|[;&|] *)(echo|printf|cat|ls|pwd|head|tail|wc|sort|find)\b[^;&|]*$");
    let git = regex!(r"(?:^|[ ;&|(])git ([^;&|]*)");
    let only_compares = regex!(r"^diff .*--(check|exit-code|quiet)");
    !command.is_empty()
        && !unfit.is_match(command)
        && !cannot_fail.is_match(command)
        && git
            .captures_iter(command)
            .all(|it| only_compares.is_match(&it[1]))
        && !needs_a_variable(command)
}

/// Whether it reads a variable that an earlier step of the plan has set.
fn needs_a_variable(command: &str) -> bool {
    regex!(r"\$\{?([A-Z][A-Z0-9_]*)")
        .captures_iter(command)
        .any(|found| {
            let name = &found[1];
            !["HOME", "PATH", "PWD"].contains(&name) && !command.contains(&format!("{name}="))
        })
}

/// The file or folder that `text` says to create, if it says where.
fn created_file(text: &str) -> Option<String> {
    let named = regex!(
        r"(?i)^\**create\b[:*]*\s+(?:(?:the|an?|new|test|file|directory|folder|module):?\s+)*(\S+)"
    );
    let placed = regex!(r"(?i)^\**create\b.*?\s(?:in|at)\s+(\S+/\S*)");
    let japanese = regex!(r"^(`[^`]+`)\s*を(?:新規)?作成");
    let word = |shape: &regex::Regex| Some(bare(shape.captures(text)?.get(1)?.as_str()));
    if regex!(r"(?i)\b(if|optional(ly)?|temporary|e\.g)\b").is_match(text) {
        return None;
    }
    let name = word(named).or_else(|| word(japanese))?;
    // `read/write` is no path.
    let is_file = |path: &str| regex!(r"[^/.]\.[A-Za-z][A-Za-z0-9]*$").is_match(path);
    let at_the_root = regex!(r"(?i)\b(in|at) (the )?(repo(sitory)?|project) root\b");
    let is_placed = name.contains('/') || at_the_root.is_match(text);
    let path = if is_placed && (is_file(name) || name.ends_with('/')) {
        name.to_owned()
    } else {
        match word(placed)? {
            folder if folder.ends_with('/') && is_file(name) => format!("{folder}{name}"),
            file if is_file(file) => file.to_owned(),
            _ => return None,
        }
    };
    plain_path(&path)
}

fn bare(word: &str) -> &str {
    word.trim_end_matches(['.', ',', ';', ':', ')'])
        .trim_matches('`')
}

/// `written`, if it is one path inside a repository, with no blank to fill in.
pub(crate) fn plain_path(written: &str) -> Option<String> {
    let path = written.trim_start_matches("./").trim_end_matches('/');
    let is_plain = regex!(r"^[\w.@+-]+(/[\w.@+()\[\]-]+)*$").is_match(path);
    let has_blank = regex!(r"\.\.|XXX|xxx|YYYY|NNN|\[\w+\]\w*\.(py|rs|go|java)|_\[").is_match(path);
    (is_plain && !has_blank && path != ".").then(|| path.to_owned())
}

/// The words of `text` that look like files.
pub(crate) fn paths(text: &str) -> impl Iterator<Item = &str> {
    let path = regex!(r"[A-Za-z0-9_.@-]+(?:/[A-Za-z0-9_.@-]+)*\.[A-Za-z][A-Za-z0-9]*");
    path.find_iter(text).map(|found| found.as_str())
}
