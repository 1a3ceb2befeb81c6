//! Names that the work changed everywhere, from their definition on.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use similar::DiffTag;

use super::tokens::{Role, Statement, Token};
use super::{File, diff, key};

/// A name that another took the place of where it is defined.
struct Rename {
    file: usize,
    old: String,
    new: String,
    /// The function in the old text, for a local name.
    scope: Option<Range<usize>>,
    is_parameter: bool,
}

/// Where each name occurs in a text.
struct Names(HashMap<String, Vec<(usize, Role)>>);

impl Names {
    fn of(statements: &[Statement]) -> Self {
        let mut names: HashMap<String, Vec<_>> = HashMap::new();
        for token in statements.iter().flatten().filter(|token| token.is_name()) {
            names
                .entry(token.text.clone())
                .or_default()
                .push((token.offset, token.role));
        }
        Self(names)
    }

    /// In a function only variables count, since a field of the same name is something else.
    fn has(&self, name: &str, scope: &Option<Range<usize>>) -> bool {
        let Some(places) = self.0.get(name) else {
            return false;
        };
        let Some(scope) = scope else {
            return true;
        };
        let from = places.partition_point(|(offset, _)| *offset < scope.start);
        let mut inside = places[from..]
            .iter()
            .take_while(|(offset, _)| *offset < scope.end);
        inside.any(|(_, role)| *role == Role::Variable)
    }
}

/// Gives the old texts the new names, so that lines which differ in nothing else become equal.
pub(super) fn apply(files: &mut [File]) {
    let names: Vec<_> = files
        .iter()
        .map(|it| (Names::of(&it.old), Names::of(&it.new)))
        .collect();
    let mut renames = Vec::new();
    for (number, file) in files.iter().enumerate() {
        let (old_names, new_names) = &names[number];
        for (old, new) in differing_names(file) {
            // Without a definition, `min` to `max` would pass as a rename.
            let (Some(before), Some(after)) = (&old.definition, &new.definition) else {
                continue;
            };
            // Python gives a method such as `__lt__` its meaning by its name.
            let is_special = old.text.ends_with("__") || new.text.ends_with("__");
            let is_clean =
                !old_names.has(&new.text, &before.scope) && !new_names.has(&old.text, &after.scope);
            if is_clean && !is_special {
                renames.push(Rename {
                    file: number,
                    old: old.text.clone(),
                    new: new.text.clone(),
                    scope: before.scope.clone(),
                    is_parameter: before.is_parameter,
                });
            }
        }
    }
    let renames = one_to_one(renames);
    for (number, file) in files.iter_mut().enumerate() {
        let (old_names, new_names) = &names[number];
        for token in file
            .old
            .iter_mut()
            .flatten()
            .filter(|token| token.is_name())
        {
            let applies = |rename: &&Rename| match &rename.scope {
                Some(_) if token.role == Role::Keyword => rename.is_parameter,
                Some(scope) => {
                    rename.file == number
                        && token.role == Role::Variable
                        && scope.contains(&token.offset)
                }
                None => !old_names.has(&rename.new, &None) && !new_names.has(&rename.old, &None),
            };
            if let Some(rename) = renames.get(&token.text).into_iter().flatten().find(applies) {
                token.text = rename.new.clone();
            }
        }
    }
}

/// Leaves out a name that was split into two, and two that were merged into one.
fn one_to_one(renames: Vec<Rename>) -> HashMap<String, Vec<Rename>> {
    let place = |it: &Rename| (it.file, it.scope.as_ref().map(|scope| scope.start));
    let mut partners: BTreeMap<_, HashSet<String>> = BTreeMap::new();
    for rename in &renames {
        partners
            .entry((place(rename), rename.old.clone()))
            .or_default()
            .insert(rename.new.clone());
        partners
            .entry((place(rename), rename.new.clone()))
            .or_default()
            .insert(rename.old.clone());
    }
    let mut seen = HashSet::new();
    let mut by_old_name: HashMap<String, Vec<Rename>> = HashMap::new();
    for rename in renames {
        let is_single = |name: &String| partners[&(place(&rename), name.clone())].len() == 1;
        if is_single(&rename.old)
            && is_single(&rename.new)
            && seen.insert((place(&rename), rename.old.clone()))
        {
            by_old_name
                .entry(rename.old.clone())
                .or_default()
                .push(rename);
        }
    }
    by_old_name
}

/// The names that differ between statements which are otherwise the same.
fn differing_names(file: &File) -> Vec<(&Token, &Token)> {
    let keys = |statements: &[Statement]| statements.iter().map(key).collect::<Vec<_>>();
    let shapes = |statements: &[Statement]| statements.iter().map(shape).collect::<Vec<_>>();
    let mut pairs = Vec::new();
    for (tag, old, new) in diff(&keys(&file.old), &keys(&file.new)) {
        if tag != DiffTag::Replace {
            continue;
        }
        let old = &file.old[old];
        let new = &file.new[new];
        for (tag, in_old, in_new) in diff(&shapes(old), &shapes(new)) {
            if tag == DiffTag::Equal {
                let tokens = old[in_old]
                    .iter()
                    .flatten()
                    .zip(new[in_new].iter().flatten());
                pairs.extend(tokens.filter(|(old, new)| old.text != new.text));
            }
        }
    }
    pairs
}

/// A statement with its names left blank.
fn shape(statement: &Statement) -> String {
    let texts = statement
        .iter()
        .map(|token| if token.is_name() { "" } else { &token.text });
    texts.collect::<Vec<_>>().join("\0")
}
