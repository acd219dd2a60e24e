//! An agent's commitments: how each instance stands, and why.

use crate::agent::Agent;
use crate::agent::enactment::{ContractTerms, Roles};
use crate::commitment::{Binding, Evidence, Fact, Record, Stage, Standing};
use crate::term::{Term, in_one_line};

const INSTANCES_EXPLAINED: usize = 10;

/// Gives the text for a time, in milliseconds since 1970.
type When<'w> = &'w dyn Fn(u64) -> String;

/// One commitment, as one agent judges it.
#[derive(Clone, Copy)]
struct Judged<'a> {
    terms: &'a ContractTerms,
    place: usize,
    record: &'a Record,
    evidence: Evidence<'a>,
}

pub(crate) struct Instance<'a> {
    /// `label(Debtor, Creditor, Key, ..)`.
    pub term: Term,
    /// The names of its arguments.
    #[cfg_attr(
        not(feature = "http"),
        expect(dead_code, reason = "only a client is told")
    )]
    pub parameters: Vec<&'a str>,
    /// In the order of their times.
    pub facts: Vec<Fact>,
}

fn all_judged(agent: &Agent) -> impl Iterator<Item = Judged<'_>> {
    let both = agent.program().roles().zip(agent.enactments());
    both.into_iter().flat_map(|(roles, enactments)| {
        roles.contracts.iter().enumerate().flat_map(|(at, terms)| {
            let (record, evidence) = enactments.record(roles, at);
            (0..terms.judged.len()).map(move |place| Judged {
                terms,
                place,
                record,
                evidence,
            })
        })
    })
}

impl<'a> Judged<'a> {
    fn instances(self, given: &Binding) -> impl Iterator<Item = Instance<'a>> + use<'a> {
        let found = self.record.facts(self.evidence.contract, self.place, given);
        found.into_iter().map(move |mut facts| {
            facts.sort_by_key(|it| it.time);
            Instance {
                term: (self.terms).instance(self.evidence, self.place, &facts[0].keys),
                parameters: self.terms.parameters(self.evidence.adapter, self.place),
                facts,
            }
        })
    }

    fn reasons(self, keys: &Binding, when: When) -> impl Iterator<Item = String> {
        let clause = |Standing {
                          keyword,
                          text,
                          since,
                          closing,
                      }| {
            let state = match (since, closing) {
                (Some(time), _) => format!("met at {}", when(time)),
                (None, Some(time)) if time <= self.record.horizon() => {
                    format!("not met, and too late since {}", when(time))
                }
                (None, Some(time)) => format!("not met yet, and open until {}", when(time)),
                (None, None) => "not met yet".into(),
            };
            format!("  {keyword} {}: {state}", in_one_line(text))
        };
        let clauses = self
            .record
            .standings(self.evidence, self.place, keys)
            .into_iter()
            .map(clause);
        let history = self
            .record
            .history(self.evidence, self.place, keys)
            .into_iter();
        let history =
            history.map(|(time, message)| format!("  at {}: {}", when(time), message.brief()));
        Vec::from_iter(clauses.chain(history)).into_iter()
    }
}

impl Instance<'_> {
    fn summary(&self, when: When) -> String {
        let stage = |fact: &Fact| match (fact.stage, fact.deadline) {
            (Stage::Pending, Some(deadline)) => format!("pending until {}", when(deadline)),
            (Stage::Pending, None) => "pending".into(),
            (stage, _) => format!("{} at {}", stage.name(), when(fact.time)),
        };
        format!(
            "{}: {}",
            self.term,
            Vec::from_iter(self.facts.iter().map(stage)).join(", ")
        )
    }
}

/// By commitment, and then by keys.
pub(crate) fn commitment_instances(agent: &Agent) -> impl Iterator<Item = Instance<'_>> {
    all_judged(agent).flat_map(|judged| judged.instances(&judged.evidence.contract.no_keys()))
}

/// A line for each instance.
pub(crate) fn commitments(agent: &Agent, when: When) -> Vec<String> {
    commitment_instances(agent)
        .map(|it| it.summary(when))
        .collect()
}

/// The stage, if there is one, and the instance. A bare label stands for any instance.
fn asked_about<'t>(roles: &Roles, subject: &'t Term) -> (Option<Stage>, &'t Term) {
    (roles.stage_of(subject)).map_or((None, subject), |(stage, instance)| (Some(stage), instance))
}

/// For a subject such as `violated(delivery(_, _, 1))`, or the instance alone. `None` if it is no commitment's.
pub(crate) fn why_commitment(agent: &Agent, subject: &Term, when: When) -> Option<Vec<String>> {
    let (stage, pattern) = asked_about(agent.program().roles()?, subject);
    let label = |it: &Judged| {
        it.evidence.contract.commitments[it.place]
            .label
            .atom
            .clone()
    };
    let is_meant = |it: &Judged| {
        it.terms.place_of(pattern) == Some(it.place)
            || pattern
                .as_atom()
                .is_some_and(|name| name.as_str() == label(it))
    };
    let judged = all_judged(agent).find(is_meant)?;
    if !judged.terms.judged[judged.place] {
        let (name, label) = (agent.name(), label(&judged));
        return Some(vec![format!(
            "{name} does not judge {label}: it is no party to it, and does not see all its messages"
        )]);
    }
    let given = judged.terms.keys_in(judged.place, pattern);
    let fits = |it: &Instance| {
        (pattern.args().iter().zip(it.term.args()))
            .all(|(wanted, own)| !wanted.is_ground() || wanted == own)
    };
    let has_stage = |it: &Instance| {
        it.facts
            .iter()
            .any(|fact| stage.is_none_or(|stage| fact.stage == stage))
    };
    let (with, without): (Vec<_>, Vec<_>) =
        judged.instances(&given).filter(fits).partition(has_stage);
    let negation = if with.is_empty() { "not " } else { "" };
    let heading = stage.map(|stage| format!("it is {negation}{}", stage.name()));
    let (mut lines, shown) = (
        Vec::from_iter(heading),
        if with.is_empty() { without } else { with },
    );
    if shown.is_empty() {
        lines.push(format!("no such {} has been created", label(&judged)));
    }
    for instance in shown.iter().take(INSTANCES_EXPLAINED) {
        lines.push(instance.summary(when));
        lines.extend(judged.reasons(&instance.facts[0].keys, when));
    }
    let more = shown.len().saturating_sub(INSTANCES_EXPLAINED);
    lines.extend((more > 0).then(|| format!("and {more} more")));
    Some(lines)
}
