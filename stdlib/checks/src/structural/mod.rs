//! `symbol`, `references` and `callers`: a hint's question to the code index, and the verdict on the answer.

mod finding;
mod wording;

use zurdo_compiler::{
    self as compiler, Comparison, Config, FailureReason, StructuralCheck, SymbolKind,
};
use zurdo_index::{Kind, Language, Link, Occurrence, Relation, Settings, Symbol, View};

pub use self::finding::{Finding, FoundSymbol};
pub use self::wording::unresolved;
use crate::HintResult;

pub fn settings(config: &Config) -> Settings {
    let language = |language: &compiler::Language| match language {
        compiler::Language::Rust => Language::Rust,
        compiler::Language::Python => Language::Python,
        compiler::Language::Go => Language::Go,
        compiler::Language::TypeScript => Language::TypeScript,
        compiler::Language::JavaScript => Language::JavaScript,
    };
    Settings {
        languages: config.lumen.languages.iter().map(language).collect(),
        max_file_bytes: config.lumen.max_file_bytes,
    }
}

pub fn kind(kind: SymbolKind) -> Kind {
    match kind {
        SymbolKind::Function => Kind::Function,
        SymbolKind::Method => Kind::Method,
        SymbolKind::Type => Kind::Type,
        SymbolKind::Class => Kind::Class,
        SymbolKind::Struct => Kind::Struct,
        SymbolKind::Enum => Kind::Enum,
        SymbolKind::Interface => Kind::Interface,
        SymbolKind::Module => Kind::Module,
        SymbolKind::Constant => Kind::Constant,
        SymbolKind::Variable => Kind::Variable,
    }
}

pub fn evaluate(check: &StructuralCheck, view: &View) -> HintResult {
    let relation = |relation: &compiler::Relation| match relation {
        compiler::Relation::References => Relation::References,
        compiler::Relation::Callers => Relation::Callers,
    };
    let result = match check {
        StructuralCheck::Defines(symbol) => {
            resolve(view, symbol).map(|found| verdict(Finding::of(&found), None))
        }
        StructuralCheck::Within {
            relation: wanted,
            target,
            scope,
        } => within(view, relation(wanted), target, scope),
        StructuralCheck::Count {
            relation: wanted,
            path,
            comparison,
            bound,
        } => count(view, relation(wanted), path, *comparison, *bound),
    };
    result.unwrap_or_else(|message| without_answer(&message))
}

pub(crate) fn without_answer(why: &str) -> HintResult {
    verdict(
        Finding::default(),
        Some((FailureReason::SymbolUnresolved, why)),
    )
}

fn verdict(finding: Finding, failure: Option<(FailureReason, &str)>) -> HintResult {
    let result = failure.map_or_else(HintResult::green, |(reason, message)| {
        HintResult::red(reason, message)
    });
    HintResult {
        structural: Some(Box::new(finding)),
        ..result
    }
}

fn resolve(view: &View, symbol: &compiler::Symbol) -> Result<Symbol, String> {
    let (file, kind) = (symbol.file.as_str(), kind(symbol.kind));
    view.symbol_in(file, kind, &symbol.name)
        .map_err(|why| unresolved(&why, &format!("{kind} `{}`", symbol.name), file))
}

fn within(
    view: &View,
    relation: Relation,
    target: &compiler::Symbol,
    scope: &compiler::Symbol,
) -> Result<HintResult, String> {
    let (target, scope) = (resolve(view, target)?, resolve(view, scope)?);
    let found = view.occurrences_within(&target, relation, &scope);
    let finding = Finding {
        within: Some((&scope).into()),
        ..Finding::of(&target).with_sites(&found)
    };
    let failure =
        (!found.iter().any(is_sure)).then(|| wording::unbound(&target, relation, &scope, &found));
    Ok(verdict(
        finding,
        failure
            .as_deref()
            .map(|message| (FailureReason::BindingUnresolved, message)),
    ))
}

/// The true count lies between the sites that surely bind and all that might, so both must satisfy the hint.
fn count(
    view: &View,
    relation: Relation,
    path: &str,
    comparison: Comparison,
    bound: u64,
) -> Result<HintResult, String> {
    let target = view
        .symbol_at(path)
        .map_err(|why| unresolved(&why, &format!("definition `{path}`"), "the repository"))?;
    let mut found = view.occurrences(&target, relation);
    found.retain(|site| !matches!(site.link, Link::None(_)));
    let (allowed, sure) = (
        comparison.counts(bound),
        found.iter().filter(|site| is_sure(site)).count(),
    );
    let holds = allowed.contains(&(sure as i128)) && allowed.contains(&(found.len() as i128));
    let failure =
        (!holds).then(|| wording::miscounted(view.root(), path, relation, &allowed, &found));
    let finding = Finding::of(&target).with_sites(&found);
    Ok(verdict(
        finding,
        failure
            .as_deref()
            .map(|message| (FailureReason::CountOutOfBounds, message)),
    ))
}

fn is_sure(site: &Occurrence) -> bool {
    site.link == Link::Sure
}
