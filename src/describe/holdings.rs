//! What the agents hold most of.

use std::collections::BTreeMap;

use crate::agent::{Holding, Stock};
use crate::term::Sym;

const LITTLE: u64 = 1 << 18;

/// One kind of thing, over all agents.
struct Total {
    all: Holding,
    holders: usize,
    largest: (Sym, Holding),
}

#[derive(Default)]
pub(crate) struct Inventory(BTreeMap<Stock, Total>);

impl Inventory {
    pub fn add(&mut self, agent: &Sym, holding: Holding) {
        let Some(total) = self.0.get_mut(&holding.stock) else {
            let total = Total {
                all: holding.clone(),
                holders: 1,
                largest: (agent.clone(), holding),
            };
            self.0.insert(total.all.stock, total);
            return;
        };
        if holding.bytes > total.largest.1.bytes {
            total.largest = (agent.clone(), holding.clone());
        }
        total.holders += 1;
        total.all.add(holding);
    }

    /// A sentence for each of the few heaviest kinds.
    pub fn sentences(self) -> Vec<String> {
        let mut totals: Vec<Total> = self.0.into_values().collect();
        totals.sort_by_key(|total| std::cmp::Reverse(total.all.bytes));
        let Some(heaviest) = totals.first() else {
            return Vec::new();
        };
        let (bytes, (agent, _)) = (heaviest.all.bytes, &heaviest.largest);
        if bytes < LITTLE {
            return vec![format!(
                "between its steps no agent holds much; `{agent}` holds most"
            )];
        }
        // What agents share is weighed for each of them, which may hide that they are many.
        let is_crowd = |all: &Holding| all.stock == Stock::Agents && all.bytes >= 4 * LITTLE;
        totals.retain(|total| total.all.bytes >= bytes / 4 || is_crowd(&total.all));
        totals.iter().take(3).map(sentence).collect()
    }
}

fn sentence(total: &Total) -> String {
    let (Total { all, holders, .. }, (agent, own)) = (total, &total.largest);
    let what = match all.stock {
        Stock::Agents => return format!("there are {} agents; the newest is `{agent}`", all.count),
        Stock::Beliefs => "beliefs and rules",
        Stock::Plans => "plans",
        Stock::Mail => "unread messages",
        Stock::Inputs => "unread percepts and results",
        Stock::Events => "queued events",
        Stock::Intentions => "intentions",
        Stock::Goals => "goals under way",
        Stock::Timers => "timers",
        Stock::Collections => "sets, queues and maps",
        Stock::Items => "items in sets, queues and maps",
        Stock::Properties => "properties of namespaces",
        Stock::Enactments => "enactments",
        Stock::Sent => "messages on their way out",
        Stock::Printed => "lines to print",
        Stock::Reports => "reports and requests on their way out",
        Stock::Listings => "entries in the directory",
    };
    let example = own.example.as_ref();
    let example = example.map_or(String::new(), |term| {
        format!(", such as `{}`", term.brief())
    });
    if own.bytes > all.bytes / 4 * 3 {
        return format!("agent `{agent}` has {} {what}{example}", own.count);
    }
    format!(
        "{holders} agents have {} {what}; `{agent}` has {}{example}",
        all.count, own.count
    )
}
