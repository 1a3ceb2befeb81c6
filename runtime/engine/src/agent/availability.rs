//! Which providers can be called now. All jobs share this, so what one learns spares the others.

use std::collections::HashMap;
use std::sync::Mutex;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_compiler::{Config, Provider, Retry};
use zurdo_host::locked;
use zurdo_providers::Failure;

use super::Route;
use super::outage::{delay_after, reset_after};
use crate::{Error, Result};

/// By the provider's name.
#[derive(Default)]
pub(crate) struct Availability(Mutex<HashMap<String, Health>>);

#[derive(Default)]
struct Health {
    downtime: Option<Downtime>,
    /// How often it has been found unavailable since it last answered.
    failures: u32,
    /// Why it is out for the rest of the run.
    dropped: Option<Error>,
    /// A CLI that has worked in this run and then fails to start is most likely being updated.
    has_cli_worked: bool,
}

/// The providers that are out, as machines tell each other of them.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Outages(Vec<(String, Downtime)>);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Downtime {
    pub until: Timestamp,
    pub failure: Failure,
    /// A job has told the user that the run waits for it.
    pub is_awaited: bool,
}

pub(super) enum Choice<'a> {
    Call(&'a Route),
    /// None can be called, and this is the one that comes back first.
    WaitFor(&'a Route, Downtime),
}

impl Availability {
    /// The first of `routes` that is available, and whose provider is not among `tried`. It is an
    /// error if all are out for the rest of the run.
    pub(super) fn choose<'a>(&self, routes: &'a [Route], tried: &[&str]) -> Result<Choice<'a>> {
        let mut providers = locked(&self.0);
        let now = Timestamp::now();
        let mut soonest: Option<(&Route, Downtime)> = None;
        let mut refusal = None;
        for route in routes {
            let name = &route.provider.name;
            let health = providers.entry(name.clone()).or_default();
            if let Some(error) = &health.dropped {
                refusal.get_or_insert_with(|| error.clone());
                continue;
            }
            let Some(downtime) = &health.downtime else {
                return Ok(Choice::Call(route));
            };
            if downtime.until <= now && !tried.contains(&name.as_str()) {
                return Ok(Choice::Call(route));
            }
            if soonest
                .as_ref()
                .is_none_or(|(_, it)| downtime.until < it.until)
            {
                soonest = Some((route, downtime.clone()));
            }
        }
        match soonest {
            Some((route, downtime)) => Ok(Choice::WaitFor(route, downtime)),
            None => Err(refusal.expect("an attempt has at least one route")),
        }
    }

    /// The route that a call would take now, or else the one that it would wait for.
    pub(crate) fn likeliest<'a>(&self, routes: &'a [Route]) -> &'a Route {
        match self.choose(routes, &[]) {
            Ok(Choice::Call(route) | Choice::WaitFor(route, _)) => route,
            Err(_) => &routes[0],
        }
    }

    /// Leaves the provider alone until its reset, or for a time that grows with its failures.
    pub(super) fn note_outage(&self, provider: &Provider, failure: &Failure, retry: &Retry) {
        let now = Timestamp::now();
        let reset = reset_after(now, failure);
        self.change(provider, |health| {
            // Several jobs meet one outage at the same time.
            let known = health.downtime.as_ref().filter(|it| it.until > now);
            if known.is_some_and(|it| reset.is_none_or(|time| time <= it.until)) {
                return;
            }
            let delay = delay_after(health.failures, retry);
            health.failures += 1;
            health.downtime = Some(Downtime {
                until: reset.unwrap_or(now.saturating_add(delay).unwrap_or(now)),
                failure: failure.clone(),
                is_awaited: false,
            });
        });
    }

    /// Has every job that needs the provider sit out the wait that one of them has begun.
    pub(super) fn note_wait(&self, provider: &Provider, failure: &Failure, mut until: Timestamp) {
        self.change(provider, |health| {
            if let Some(earlier) = health.downtime.as_ref().filter(|it| it.is_awaited) {
                until = until.max(earlier.until);
            }
            health.downtime = Some(Downtime {
                until,
                failure: failure.clone(),
                is_awaited: true,
            });
        });
    }

    pub(crate) fn outages(&self) -> Outages {
        let mut outages = Vec::new();
        for (name, health) in locked(&self.0).iter() {
            let downtime = health
                .downtime
                .clone()
                .filter(|it| it.until > Timestamp::now());
            outages.extend(downtime.map(|it| (name.clone(), it)));
        }
        Outages(outages)
    }

    /// Takes in what another machine has found, for no longer than a run would wait.
    pub(crate) fn hear_of(&self, outages: Outages, config: &Config) {
        let now = Timestamp::now();
        let latest = now.saturating_add(config.retry.max_wait).unwrap_or(now);
        for (name, mut heard) in outages.0 {
            let Some(provider) = config.providers.get(&name) else {
                continue;
            };
            heard.is_awaited &= heard.until <= latest;
            self.change(provider, |health| {
                let order = |it: &Downtime| (it.until, it.is_awaited);
                if health
                    .downtime
                    .as_ref()
                    .is_none_or(|known| order(known) < order(&heard))
                {
                    health.downtime = Some(heard);
                }
            });
        }
    }

    pub(super) fn downtime(&self, provider: &Provider) -> Option<Downtime> {
        self.change(provider, |health| health.downtime.clone())
    }

    /// Says whether this is news.
    pub(super) fn drop_for_this_run(&self, provider: &Provider, why: &Error) -> bool {
        self.change(provider, |health| {
            health.dropped.replace(why.clone()).is_none()
        })
    }

    pub(super) fn note_answer(&self, provider: &Provider) {
        self.change(provider, |health| health.failures = 0);
    }

    pub(super) fn note_working_cli(&self, provider: &Provider) {
        self.change(provider, |health| health.has_cli_worked = true);
    }

    pub(super) fn has_cli_worked(&self, provider: &Provider) -> bool {
        self.change(provider, |health| health.has_cli_worked)
    }

    fn change<T>(&self, provider: &Provider, change: impl FnOnce(&mut Health) -> T) -> T {
        change(locked(&self.0).entry(provider.name.clone()).or_default())
    }
}
