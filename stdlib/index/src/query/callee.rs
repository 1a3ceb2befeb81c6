//! What is being called, on one line and without arguments.

use crate::View;
use crate::facts::{Expr, ExprId, Site, UNKNOWN};
use crate::language::Family;
use crate::view::FileId;

/// Further back in a chain than this, and where the index keeps no expression, stands `…`.
const MAX_LINKS: u32 = 16;

pub(super) fn text(view: &View, file: FileId, site: &Site) -> String {
    let name = view.body(file).names.get(site.name);
    if site.expr == UNKNOWN || name == "super" {
        name.to_owned()
    } else {
        written(view, file, site.expr, MAX_LINKS)
    }
}

fn written(view: &View, file: FileId, expr: ExprId, links: u32) -> String {
    let (body, is_rust) = (view.body(file), view.family(file) == Some(Family::Rust));
    let inner = |expr| {
        if links == 0 {
            "…".to_owned()
        } else {
            written(view, file, expr, links - 1)
        }
    };
    match body.expr(expr) {
        Expr::Name { name, .. } => body.names.get(name).to_owned(),
        Expr::Member {
            of, name, is_path, ..
        } => {
            format!(
                "{}{}{}",
                inner(of),
                if is_path { "::" } else { "." },
                body.names.get(name)
            )
        }
        Expr::Call(callee) => format!("{}()", inner(callee)),
        Expr::Instance(named) => format!("{}{{}}", inner(named)),
        Expr::Unwrap(outer) if is_rust => format!("{}?", inner(outer)),
        Expr::Unwrap(outer) => format!("(await {})", inner(outer)),
        Expr::Module(name) if is_rust => format!("::{}", body.names.get(name)),
        Expr::Module(_) => "import()".to_owned(),
        Expr::Required(_) => "require()".to_owned(),
        Expr::As { of, implemented } => format!("<{} as {}>", inner(of), inner(implemented)),
        Expr::Root => "crate".to_owned(),
        Expr::Def(_) => "self".to_owned(),
        Expr::Super(_) if !is_rust => "super()".to_owned(),
        Expr::Super(of) if matches!(body.expr(of), Expr::Def(_)) => "super".to_owned(),
        Expr::Super(of) => format!("{}::super", inner(of)),
        _ => "…".to_owned(),
    }
}
