//! The files that say where imports lead. One that does not parse says nothing.

use serde_json::Value;

use crate::facts::{Dependency, Manifest};
use crate::language::file_name;

pub(crate) fn manifest(path: &str, text: &str) -> Manifest {
    match file_name(path) {
        "Cargo.toml" => cargo(&toml::from_str(text).unwrap_or_default()),
        "go.mod" => go_module(text),
        "package.json" => npm_package(&serde_json::from_str(text).unwrap_or_default()),
        name if name.ends_with(".json") => tsconfig(&json5::from_str(text).unwrap_or_default()),
        _ => Manifest::default(),
    }
}

fn cargo(toml: &Value) -> Manifest {
    let as_crate = |name: &str| name.replace('-', "_");
    let targets = ["bin", "test", "example", "bench"]
        .iter()
        .filter_map(|kind| toml[kind].as_array())
        .flatten();
    let platforms = members(&toml["target"])
        .map(|(_, table)| table)
        .chain([toml, &toml["workspace"]]);
    let tables = platforms.flat_map(|it| {
        ["dependencies", "dev-dependencies", "build-dependencies"].map(|key| &it[key])
    });
    let dependency = |(name, spec): (&String, &Value)| Dependency {
        name: as_crate(name),
        package: as_crate(spec["package"].as_str().unwrap_or(name)),
        path: spec["path"].as_str().map(str::to_owned),
        is_from_workspace: spec["workspace"] == true,
    };
    Manifest {
        names: [&toml["lib"]["name"], &toml["package"]["name"]]
            .into_iter()
            .flat_map(Value::as_str)
            .map(as_crate)
            .collect(),
        entries: vec![
            toml["lib"]["path"]
                .as_str()
                .unwrap_or("src/lib.rs")
                .to_owned(),
        ],
        programs: targets
            .flat_map(|target| strings(&target["path"]))
            .collect(),
        dependencies: tables.flat_map(members).map(dependency).collect(),
        ..Manifest::default()
    }
}

fn go_module(text: &str) -> Manifest {
    let name = text.lines().find_map(|line| {
        line.trim_start()
            .strip_prefix("module")?
            .split_whitespace()
            .next()
    });
    let names = name
        .map(|name| name.trim_matches('"').to_owned())
        .into_iter()
        .collect();
    Manifest {
        names,
        has_replacements: text.contains("=>"),
        ..Manifest::default()
    }
}

fn npm_package(json: &Value) -> Manifest {
    let exports = &json["exports"];
    let entries = [
        &json["source"],
        exports.get(".").unwrap_or(exports),
        &json["module"],
        &json["main"],
        &json["types"],
    ];
    let subpaths = members(exports)
        .chain(members(&json["imports"]))
        .filter(|(key, _)| key.starts_with(['.', '#']));
    Manifest {
        names: strings(&json["name"]),
        entries: entries.into_iter().flat_map(strings).collect(),
        paths: subpaths
            .map(|(pattern, targets)| (pattern.clone(), strings(targets)))
            .collect(),
        ..Manifest::default()
    }
}

fn tsconfig(json: &Value) -> Manifest {
    let options = &json["compilerOptions"];
    Manifest {
        extends: strings(&json["extends"]),
        base_url: options["baseUrl"].as_str().map(str::to_owned),
        paths: members(&options["paths"])
            .map(|(pattern, targets)| (pattern.clone(), strings(targets)))
            .collect(),
        ..Manifest::default()
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Every string in `value`, at any depth.
fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        _ => members(value)
            .flat_map(|(_, inner)| strings(inner))
            .collect(),
    }
}
