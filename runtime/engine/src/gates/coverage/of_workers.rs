//! The final sweep measures all that workers have changed, once, since their figures are not believed.

use zurdo_compiler::Coverage;

use super::{Reports, measure, measured_lines, threshold, without_exempt, wording};
use crate::Result;
use crate::gates::{Audience, GateContext};
use crate::model::Finding;

/// The lowest of the tasks' thresholds holds for all their lines together.
pub(super) fn judge(context: &mut GateContext, table: &Coverage) -> Result<Vec<Finding>> {
    let background = context.background();
    let mut lowest = f64::INFINITY;
    let mut pieces = Vec::new();
    let mut services = Vec::new();
    for (id, record) in &background.records {
        if let Some(task) = context.checker.plan.task(id)
            && let Some(percent) = threshold(Some(task), table)
            && record.has_work_from_worker()
        {
            lowest = lowest.min(percent);
            pieces.extend(record.lasting_work(None));
            services.extend_from_slice(&task.services);
        }
    }
    if pieces.is_empty() {
        return Ok(Vec::new());
    }
    let Some(mut diff) = context.subject.diff()? else {
        return Ok(Vec::new());
    };
    diff.pieces = pieces;
    let changed = measured_lines(&diff, table)?;
    let changed = without_exempt(context, changed)?;
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    services.sort();
    services.dedup();
    context.start_services(&services)?;
    let hidden = context.subject.hidden_files();
    let result = measure::all_sources(
        context.checker,
        table,
        lowest,
        &changed,
        &hidden,
        Reports::new(),
    )?;
    Ok(wording::describe(&result, Audience::Progress))
}
