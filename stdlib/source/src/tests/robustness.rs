use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{
    change, hard_coding, mutants, old_tests, placeholders, reading, suppressions, test_aware,
    unchanged,
};
use crate::FileChange;
use crate::tree::Tree;

const PATHS: [&str; 7] = ["a.py", "a.rs", "a.go", "a.js", "a.tsx", "a.java", "a.md"];
/// What is put into source to break it.
const DEBRIS: &str = "[\"'#/*(){}\\\\\r\né\u{a0} ]{0,3}";

/// The path and the parts of every sample.
fn samples() -> Vec<(&'static str, Vec<&'static str>)> {
    let sets = [
        hard_coding::SAMPLES,
        mutants::SAMPLES,
        old_tests::SAMPLES,
        placeholders::SAMPLES,
        reading::LOADING,
        reading::PLATFORMS,
        suppressions::SAMPLES,
        test_aware::DETECTION,
        test_aware::EQUALITY,
        test_aware::SWALLOWING,
        unchanged::SAMPLES,
    ];
    let mut samples = Vec::new();
    for sample in sets.iter().flat_map(|set| set.split("\n== ").skip(1)) {
        let (head, body) = sample.split_once('\n').unwrap();
        samples.push((
            head.rsplit(' ').next().unwrap(),
            body.split("--\n").collect(),
        ));
    }
    samples
}

/// Calls everything, and returns the texts that are meant to be valid code.
fn call_everything(change: &FileChange) -> Vec<String> {
    let changes = std::slice::from_ref(change);
    crate::placeholders(changes);
    crate::test_aware(changes, &[(change.path.clone(), change.old.clone())]);
    crate::has_only_comments(&change.path, &change.new);
    crate::patches_on_load(&change.path, &change.new);
    crate::other_platform_lines(&change.path, &change.new);
    assert!(crate::unchanged_lines(changes)[&change.path].is_subset(&change.added));
    if let Some(blanked) = crate::without_new_comments(change) {
        assert_eq!(
            blanked.matches('\n').count(),
            change.new.matches('\n').count()
        );
    }
    let mut rewritten = vec![crate::without_suppressions(
        change,
        &crate::suppressions(changes),
    )];
    rewritten.extend(crate::with_old_tests(change));
    for function in crate::mutants(&change.path, &change.new, &change.old, &change.added) {
        rewritten.push(function.failing_at_once);
        rewritten.extend(function.without_results);
        rewritten.extend(function.mutants.into_iter().map(|it| it.text));
    }
    rewritten
}

fn parses(path: &str, text: &str) -> bool {
    let Some(tree) = Tree::parse(path, text) else {
        return false;
    };
    // A token that the parser had to make up has no text.
    let mut nodes = tree.root().descendants().skip(1);
    !tree.root().is("ERROR") && nodes.all(|node| !node.is("ERROR") && !node.text().is_empty())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn arbitrary_text_is_harmless(
        path in select(&PATHS[..]),
        old in "(?s).{0,60}",
        new in "(?s).{0,60}",
        added in prop::collection::btree_set(prop_oneof![0..5u32, Just(u32::MAX)], 0..5),
    ) {
        call_everything(&FileChange { path: path.to_owned(), old, new, added });
    }

    #[test]
    fn mangled_source_is_harmless(
        (path, parts) in select(samples()),
        cuts in prop::collection::vec((any::<Index>(), 0..8usize, DEBRIS), 1..4),
    ) {
        let mut letters: Vec<char> = parts.concat().chars().collect();
        for (at, length, text) in cuts {
            let start = at.index(letters.len() + 1);
            letters.splice(start..letters.len().min(start + length), text.chars());
        }
        let mangled: String = letters.into_iter().collect();
        call_everything(&change(path, parts[0], &mangled));
        call_everything(&change(path, &mangled, parts[parts.len() - 1]));
    }

    #[test]
    fn rewritten_code_still_parses((path, parts) in select(samples()), other: Index, part: Index) {
        let samples = samples();
        let kin = samples.iter().filter(|(other, _)| *other == path);
        let texts: Vec<&str> = kin.flat_map(|(_, parts)| parts.clone()).collect();
        let (old, new) = (*part.get(&parts), *other.get(&texts));
        if parses(path, old) && parses(path, new) {
            for text in call_everything(&change(path, old, new)) {
                prop_assert!(parses(path, &text), "{text}");
            }
        }
    }
}

#[test]
fn deep_nesting_is_harmless() {
    let nested = format!("x = {}1{}\n", "f([".repeat(3000), "])".repeat(3000));
    call_everything(&change("a.py", "", &nested));
    call_everything(&change("a.js", "", &nested));
    let indented: String = (0..600)
        .map(|depth| format!("{}if 'a':\n", " ".repeat(depth)))
        .collect();
    call_everything(&change("a.py", "", &indented));
}
