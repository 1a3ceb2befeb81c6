use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zurdo_compiler::Plan;

use super::Concurrency::{Alone, Any, RefusedOnce};
use super::*;
use crate::Project;
use crate::model::Status;

/// Task `task-N` depends on the tasks whose numbers are in `dependencies[N]`.
fn plan(dependencies: &[Vec<usize>]) -> Plan {
    let mut prd = "# PRD: Schedule\n".to_owned();
    for (number, earlier) in dependencies.iter().enumerate() {
        let ids: Vec<String> = earlier.iter().map(|it| format!("task-{it}")).collect();
        prd += &format!("\n## Task: task-{number} — Work\n**Effort**: low\n");
        prd += &format!(
            "**Depends-on**: [{}]\n\n### Description\nDo it.\n",
            ids.join(", ")
        );
        prd += &format!("\n### Acceptance Criteria\n- [ ] done [file-exists: {number}.txt]\n");
    }
    let folder = tempfile::tempdir().unwrap();
    let mut compiler = Project::find(Some(folder.path())).unwrap().compiler();
    compiler.set_config(None);
    compiler
        .compile("prd.md", prd.as_bytes())
        .into_plan()
        .unwrap()
        .0
}

fn schedule<'a>(plan: &'a Plan, concurrency: &[Concurrency], jobs: usize) -> Schedule<'a> {
    let tasks = plan.tasks().iter().zip(concurrency.iter().copied());
    Schedule::new(tasks.collect(), jobs)
}

fn start_all(schedule: &mut Schedule) -> Vec<usize> {
    std::iter::from_fn(|| schedule.start_next())
        .map(number)
        .collect()
}

fn number(task: &Task) -> usize {
    task.id.as_str()["task-".len()..].parse().unwrap()
}

#[test]
fn independent_tasks_fill_the_jobs_in_order() {
    let plan = plan(&[vec![], vec![], vec![]]);
    let mut schedule = schedule(&plan, &[Any; 3], 2);
    assert_eq!(start_all(&mut schedule), [0, 1]);
    schedule.finish(&plan.tasks()[1]);
    assert_eq!(start_all(&mut schedule), [2]);
}

#[test]
fn the_longest_chain_starts_first() {
    let plan = plan(&[vec![], vec![], vec![], vec![1], vec![2], vec![4]]);
    assert_eq!(start_all(&mut schedule(&plan, &[Any; 6], 3)), [2, 1, 0]);
}

#[test]
fn a_task_waits_for_every_dependency_to_finish() {
    let plan = plan(&[vec![], vec![], vec![0, 1]]);
    let mut schedule = schedule(&plan, &[Any; 3], 4);
    assert_eq!(start_all(&mut schedule), [0, 1]);
    schedule.finish(&plan.tasks()[0]);
    schedule.requeue(&plan.tasks()[1], Any);
    assert_eq!(start_all(&mut schedule), [1]);
    schedule.finish(&plan.tasks()[1]);
    assert_eq!(start_all(&mut schedule), [2]);
}

#[test]
fn a_dependency_that_passed_earlier_holds_nothing_up() {
    let plan = plan(&[vec![], vec![0]]);
    let mut schedule = Schedule::new(vec![(&plan.tasks()[1], Any)], 2);
    assert_eq!(start_all(&mut schedule), [1]);
}

#[test]
fn tasks_that_were_refused_once_run_beside_others_but_not_each_other() {
    let plan = plan(&[vec![], vec![], vec![]]);
    let mut schedule = schedule(&plan, &[RefusedOnce, RefusedOnce, Any], 3);
    assert_eq!(start_all(&mut schedule), [0, 2]);
    schedule.finish(&plan.tasks()[0]);
    assert_eq!(start_all(&mut schedule), [1]);
}

#[test]
fn no_job_starts_while_a_task_waits_to_run_alone() {
    let plan = plan(&[vec![], vec![], vec![]]);
    let mut schedule = schedule(&plan, &[Any; 3], 2);
    assert_eq!(start_all(&mut schedule), [0, 1]);
    schedule.requeue(&plan.tasks()[0], Alone);
    assert!(start_all(&mut schedule).is_empty());
    schedule.finish(&plan.tasks()[1]);
    assert_eq!(start_all(&mut schedule), [0]);
    schedule.finish(&plan.tasks()[0]);
    assert_eq!(start_all(&mut schedule), [2]);
}

#[test]
fn refusals_and_edits_in_the_users_tree_narrow_what_may_run_beside_a_task() {
    let mut record = TaskRecord::default();
    for (refusals, expected) in [(0, Any), (1, RefusedOnce), (2, Alone), (5, Alone)] {
        record.unmerged.refused_calls = refusals;
        assert_eq!(Concurrency::of(&record), expected);
    }
    let in_place = TaskRecord {
        status: Status::InProgress,
        ..TaskRecord::default()
    };
    assert_eq!(Concurrency::of(&in_place), Alone);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn every_task_finishes_within_the_rules(
        edges in prop::collection::vec(any::<u8>(), 1..8),
        endings in prop::collection::vec(any::<(u8, bool)>(), 32),
        jobs in 1..5usize,
    ) {
        let mut dependencies = Vec::new();
        for (task, bits) in edges.iter().enumerate() {
            dependencies.push(Vec::from_iter((0..task).filter(|it| bits >> it & 1 == 1)));
        }
        let plan = plan(&dependencies);
        let mut kinds = vec![Any; edges.len()];
        let mut schedule = schedule(&plan, &kinds, jobs);
        let mut running = Vec::new();
        let mut finished = Vec::new();
        for (choice, is_refused) in endings {
            for task in start_all(&mut schedule) {
                prop_assert!(dependencies[task].iter().all(|it| finished.contains(it)));
                running.push(task);
            }
            if running.is_empty() {
                break;
            }
            let count = |kind| running.iter().filter(|&&it| kinds[it] == kind).count();
            prop_assert!(running.len() <= jobs);
            prop_assert!(count(RefusedOnce) <= 1);
            prop_assert!(count(Alone) == 0 || running.len() == 1);

            let task = running.remove(choice as usize % running.len());
            if is_refused && kinds[task] != Alone {
                kinds[task] = if kinds[task] == Any { RefusedOnce } else { Alone };
                schedule.requeue(&plan.tasks()[task], kinds[task]);
            } else {
                schedule.finish(&plan.tasks()[task]);
                finished.push(task);
            }
        }
        prop_assert_eq!(finished.len(), edges.len());
    }
}
