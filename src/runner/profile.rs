//! Where a run's time goes, by plan step, context and rule.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::agent::{Meter, Site};
use crate::term::{Compound, Term, plan_text};
use crate::threads::locked;

const ROWS: usize = 15;

struct Cost {
    site: Site,
    /// Holding the terms keeps their addresses, which are the key, from being used again.
    code: Term,
    step: Term,
    time: Duration,
    entries: u64,
}

#[derive(Default)]
struct Ledger {
    costs: Vec<Cost>,
    indexes: HashMap<(Site, usize, usize), usize>,
    open: Option<(usize, Instant)>,
    /// The step or context whose query is running.
    asker: Option<usize>,
}

/// Clones share one ledger.
#[derive(Clone, Default)]
pub(crate) struct Profile(Arc<Mutex<Ledger>>);

fn address(term: &Term) -> usize {
    term.as_compound().map_or(0, Compound::address)
}

impl Ledger {
    /// The time from now on goes to this cost.
    fn charge(&mut self, index: usize) {
        if self.open.is_none_or(|(open, _)| open != index) {
            self.open = Some((index, self.close()));
        }
    }

    fn close(&mut self) -> Instant {
        let now = Instant::now();
        if let Some((index, since)) = self.open.take() {
            self.costs[index].time += now - since;
        }
        now
    }
}

impl Meter for Profile {
    fn enter(&self, site: Site, code: &Term, step: &Term, is_new: bool) {
        let ledger = &mut *locked(&self.0);
        let index = *ledger
            .indexes
            .entry((site, address(code), address(step)))
            .or_insert_with(|| {
                ledger.costs.push(Cost {
                    site,
                    code: code.clone(),
                    step: step.clone(),
                    time: Duration::ZERO,
                    entries: 0,
                });
                ledger.costs.len() - 1
            });
        ledger.costs[index].entries += u64::from(is_new);
        if site != Site::Rule {
            ledger.asker = Some(index);
        }
        ledger.charge(index);
    }

    fn leave_rule(&self) {
        let ledger = &mut *locked(&self.0);
        if let Some(asker) = ledger.asker {
            ledger.charge(asker);
        }
    }

    fn pause(&self) {
        locked(&self.0).close();
    }
}

impl Cost {
    /// The plan's trigger, or the rule's head.
    fn owner(&self) -> String {
        let trigger = self.code.as_plan().map(|plan| plan.trigger());
        let head = trigger.or(self.code.as_rule().map(|rule| rule.head));
        let span = self
            .code
            .span()
            .map_or(String::new(), |span| format!("{span}  "));
        format!("{span}{}", shortened(head.unwrap_or(&self.code)))
    }

    fn describe(&self) -> String {
        match (self.site, self.step.span()) {
            (Site::Step, Some(span)) => format!("{span}  {}", shortened(self.step.first_step())),
            (Site::Step, None) => format!("{}, a step", self.owner()),
            (Site::Context, _) => format!("{}, head and context", self.owner()),
            (Site::Rule, _) => format!("{} :- ...", self.owner()),
        }
    }
}

fn shortened(code: &Term) -> String {
    let text = plan_text(code);
    if text.chars().count() > 60 {
        text.chars().take(57).chain("...".chars()).collect()
    } else {
        text
    }
}

impl Profile {
    /// Two tables, costliest first: whole plans and rules, then their parts.
    pub fn report(&self) -> String {
        let ledger = locked(&self.0);
        let total: Duration = ledger.costs.iter().map(|cost| cost.time).sum();
        let mut text = format!(
            "Agents ran for {total:.2?}, measuring included. A row leaves out the goals and rules that it calls.\n"
        );
        let whole: fn(&Cost) -> (String, bool) = |cost| (cost.owner(), cost.site != Site::Step);
        for (title, row_of) in [
            ("tries  plan or rule", whole),
            ("times  step or query", |cost| (cost.describe(), true)),
        ] {
            let mut rows: HashMap<String, (Duration, u64)> = HashMap::new();
            for cost in &ledger.costs {
                let (name, counts) = row_of(cost);
                let row = rows.entry(name).or_default();
                *row = (row.0 + cost.time, row.1 + cost.entries * u64::from(counts));
            }
            let mut rows: Vec<_> = rows.into_iter().collect();
            rows.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
            let _ = writeln!(text, "\n share       time       {title}");
            for (name, (time, entries)) in rows.iter().take(ROWS) {
                let share = 100.0 * time.as_secs_f64() / total.as_secs_f64().max(1e-9);
                let _ = writeln!(text, "{share:5.1}% {time:>10.2?} {entries:>11}  {name}");
            }
        }
        text
    }
}
