//! The structs of 0.1. Postcard knows a field only by its position, and writes a map as a list of pairs.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::terms::{Name, Prefix, Term};

/// Takes one value off the front.
pub(super) fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, String> {
    let (value, rest) = postcard::take_from_bytes(bytes)
        .map_err(|why| format!("its bytes are unreadable ({why})"))?;
    *bytes = rest;
    Ok(value)
}

pub(super) fn decode<T: DeserializeOwned>(mut bytes: &[u8]) -> Result<T, String> {
    let value = take(&mut bytes)?;
    match bytes {
        [] => Ok(value),
        _ => Err("its bytes go on after their end".into()),
    }
}

/// The item of a list that was always written empty.
#[derive(Deserialize)]
pub(super) enum Absent {}

#[derive(Deserialize)]
pub(super) struct Commit {
    pub outlines: Vec<Outline>,
    pub gone: Vec<Name>,
    pub agents: Vec<AgentChange>,
    pub world: Vec<DeltaPart>,
    pub post: Vec<DeltaPart>,
}

#[derive(Deserialize)]
pub(super) struct AgentChange {
    pub name: Name,
    pub origin: Option<(Origin, usize)>,
    pub journal: Journal,
    pub state: Vec<DeltaPart>,
}

#[derive(Deserialize)]
pub(super) enum DeltaPart {
    Old { start: usize, length: usize },
    New(Vec<u8>),
}

#[derive(Deserialize)]
pub(super) enum Origin {
    Declared(Name),
    File(String),
    Empty,
}

#[derive(Deserialize)]
pub(super) struct Outline {
    pub code: Vec<Term>,
    pub initial: Vec<Term>,
    pub casting: Vec<Term>,
    pub protocols: Vec<Signature>,
}

#[derive(Deserialize)]
pub(super) struct Signature {
    pub name: Name,
    pub roles: Vec<Name>,
    /// As in `seller -> buyer: offer[id key, item]`.
    pub schemas: Vec<String>,
    /// The keys of each table.
    pub tables: Vec<Vec<Name>>,
}

#[derive(Default, Deserialize)]
pub(super) struct Journal {
    pub beliefs: Vec<PredicateChange>,
    /// By protocol.
    pub records: Vec<Vec<Record>>,
}

#[derive(Deserialize)]
pub(super) struct PredicateChange {
    pub sample: Term,
    pub put: Vec<Clause>,
    pub dropped: Vec<i64>,
}

#[derive(Deserialize)]
pub(super) struct Clause {
    pub order: i64,
    pub head: Term,
    pub annots: Term,
    _vars: u32,
    pub rule: Option<CodeRef>,
}

#[derive(Deserialize)]
pub(super) enum CodeRef {
    Program(u32),
    Made(Term),
}

#[derive(Deserialize)]
pub(super) enum Record {
    Observed {
        message: Instance,
        sent: bool,
        received: bool,
    },
    Retired(Key),
    Active(Key, u64),
}

#[derive(Deserialize)]
pub(super) enum Key {
    One(Term),
    Other(Vec<Term>),
}

#[derive(Deserialize)]
pub(super) struct Instance {
    pub schema: usize,
    pub values: Vec<Term>,
    pub cast: Vec<Casting>,
}

#[derive(Deserialize)]
pub(super) struct Casting {
    pub role: usize,
    pub table: usize,
    pub agent: Name,
}

#[derive(Deserialize)]
pub(super) struct Message {
    pub from: Name,
    pub to: Name,
    pub performative: Name,
    pub content: Term,
    pub id: u64,
    pub reply_to: u64,
    pub instance: Option<Instance>,
}

/// An index into [`Intentions::slots`].
pub(super) type Id = u32;
/// A time, and a number that orders equal times.
pub(super) type TimerKey = (u64, u64);

#[derive(Deserialize)]
pub(super) struct State {
    pub name: Name,
    _beliefs: Vec<Absent>,
    pub library: Option<Library>,
    pub mailbox: Vec<Message>,
    pub events: Vec<Event>,
    pub intentions: Intentions,
    pub ready: Vec<Id>,
    pub atomic: Option<Id>,
    pub scoped: Vec<Id>,
    pub timers: Vec<(TimerKey, Timer)>,
    _watchers: Vec<((u64, u64), Id)>,
    pub random: u64,
    pub counter: u64,
    pub asleep: bool,
    pub extras: Option<Extras>,
}

#[derive(Default, Deserialize)]
pub(super) struct Extras {
    pub inputs: Vec<Input>,
    pub percepts: Vec<Term>,
    pub suspended: Vec<Goal>,
    pub collections: Vec<(u64, Collection)>,
    pub namespace_properties: Vec<(Name, Term, Term)>,
    pub verbosity: Option<u8>,
    pub enacting: Enacting,
}

/// A protocol's index, a schema's index, and the values of its `in` keys.
pub(super) type Announcement = (usize, usize, Key);
/// A protocol's index, and the values of the keys that all its messages share.
pub(super) type Enactment = (usize, Key);

#[derive(Default, Deserialize)]
pub(super) struct Enacting {
    _states: Vec<Absent>,
    pub fresh: u64,
    pub violations: u64,
    pub due: Vec<(Enactment, Vec<Announcement>)>,
    pub turns: Vec<(Id, Enactment)>,
    pub pending: Vec<(Announcement, Vec<u64>)>,
    _pending_by_belief: Vec<(u64, Announcement)>,
}

#[derive(Deserialize)]
pub(super) enum Input {
    Percepts(Vec<Term>),
    Done {
        ticket: u64,
        result: Result<Term, String>,
    },
    Event(Prefix, Term),
}

#[derive(Deserialize)]
pub(super) enum Collection {
    Set(Vec<Term>),
    Queue { items: Vec<Term>, by_priority: bool },
    Map(Vec<(Term, Term)>),
}

#[derive(Deserialize)]
pub(super) struct Library {
    /// Each with its plan as the library labels it.
    pub entries: Vec<(CodeRef, Term)>,
    pub functions: Vec<(Name, u32, Name)>,
    pub labels_made: u32,
}

#[derive(Deserialize)]
pub(super) struct Goal {
    pub prefix: Prefix,
    pub literal: Term,
    pub annots: Term,
    pub vars: u32,
    pub results: Option<Vec<Term>>,
}

#[derive(Deserialize)]
pub(super) struct Event {
    pub goal: Goal,
    pub intention: Option<Id>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "intentions and frames name their own timers")]
pub(super) enum Timer {
    Wake(Id),
    Post(Goal),
    Deadline { intention: Id, depth: usize },
}

#[derive(Deserialize)]
pub(super) struct Intentions {
    /// A vacant one has number 0.
    pub slots: Vec<Intention>,
    _vacant: Vec<Id>,
    pub started: u64,
}

#[derive(Deserialize)]
pub(super) struct Intention {
    pub number: u64,
    pub frames: Vec<Frame>,
    pub status: Status,
    pub suspended: bool,
    pub parent: Option<Id>,
    pub asker: Option<Asker>,
}

#[derive(Deserialize)]
pub(super) struct Asker {
    pub agent: Name,
    pub message: u64,
    pub question: Term,
}

#[derive(Deserialize)]
pub(super) struct Frame {
    pub plan: CodeRef,
    pub goal: Goal,
    pub slots: Vec<Option<Term>>,
    pub base: u32,
    pub next: u32,
    pub last: u32,
    pub atomic: bool,
    pub awaiting: Vec<u32>,
    pub extra: Option<FrameExtra>,
}

#[derive(Default, Deserialize)]
pub(super) struct FrameExtra {
    pub loops: Vec<Loop>,
    pub bound_goal: Option<Goal>,
    pub deadline: Option<TimerKey>,
    pub completing: Progress,
}

#[derive(Default, Deserialize)]
pub(super) enum Progress {
    #[default]
    Start,
    Message {
        index: u32,
        plan: u32,
    },
    Defaults,
}

#[derive(Deserialize)]
pub(super) struct Loop {
    pub slot_count: u32,
    pub unbound: Vec<u32>,
    pub solutions: Vec<Vec<(u32, Term)>>,
    pub taken: usize,
}

#[derive(Deserialize)]
pub(super) enum Status {
    Ready,
    Running,
    InEvent,
    Waiting(Box<Waiting>),
}

#[derive(Deserialize)]
pub(super) struct Waiting {
    pub wait: Wait,
    pub since: u64,
    pub timeout: Option<f64>,
    pub timer: Option<TimerKey>,
    pub elapsed: Option<Term>,
    /// Each is a hash, and the number that orders the waits.
    pub keys: Vec<(u64, u64)>,
}

#[derive(Deserialize)]
pub(super) enum Wait {
    Time,
    Event(Term),
    Condition(Term),
    Answer {
        message: u64,
        from: Vec<Name>,
        gathered: Option<Vec<Term>>,
        pattern: Term,
        is_know_how: bool,
    },
    Request {
        ticket: u64,
        result: Option<Term>,
        is_action: bool,
    },
    Branches {
        running: Vec<Id>,
        needs_all: bool,
    },
    GoalCondition,
}

#[derive(Deserialize)]
pub(super) struct World {
    pub now: u64,
    pub stop: Option<(u64, u8)>,
    pub shutdowns: Vec<(u64, Name)>,
    pub directory: Option<Directory>,
}

#[derive(Deserialize)]
pub(super) struct Directory {
    pub providers: Vec<(Term, Name)>,
    pub subscribers: Vec<(Term, Name)>,
}

#[derive(Deserialize)]
pub(super) struct Packed {
    pub origin: Origin,
    pub outline: Outline,
    pub journal: Journal,
    pub state: Vec<u8>,
    pub subscriptions: Vec<Term>,
    pub shutdown: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Post {
    pub incarnation: u64,
    pub node: Option<Name>,
    pub ledger: Ledger,
    pub datagrams: Vec<(Address, Vec<u8>)>,
}

#[derive(Deserialize)]
pub(super) enum Address {
    V4([u8; 4], u16),
    V6([u8; 16], u16),
}

#[derive(Deserialize)]
pub(super) struct Ledger {
    pub peers: Vec<(Name, Peer)>,
    pub whereabouts: Vec<(Name, Option<Name>)>,
    pub former_hosts: Vec<(Name, Name)>,
    pub arrivals: Vec<(Name, Arrival)>,
    pub is_stop_known: bool,
}

#[derive(Deserialize)]
pub(super) struct Peer {
    pub outbox: Outbox,
    pub inbox: Inbox,
    pub protocols: Vec<Signature>,
}

#[derive(Deserialize)]
pub(super) struct Outbox {
    pub confirmed: u64,
    pub pieces: Vec<(Piece, Vec<(Name, u64)>)>,
    _bytes: usize,
}

#[derive(Deserialize)]
pub(super) struct Inbox {
    pub incarnation: u64,
    pub expected: u64,
    pub partial: Option<Vec<u8>>,
}

#[derive(Deserialize)]
pub(super) struct Arrival {
    pub letters: Vec<Message>,
    pub packed: Option<Vec<u8>>,
}

#[derive(Deserialize)]
pub(super) struct Envelope {
    pub incarnation: u64,
    pub first: u64,
    pub pieces: Vec<Piece>,
}

#[derive(Deserialize)]
pub(super) struct Piece {
    pub is_first: bool,
    pub is_last: bool,
    pub bytes: Vec<u8>,
}

#[derive(Deserialize)]
pub(super) enum Parcel {
    Protocols(Vec<Signature>),
    Letter(Message),
    Born(Name),
    Gone(Name),
    Listing {
        service: Term,
        provider: Name,
        is_listed: bool,
    },
    Moved {
        agent: Name,
        node: Name,
    },
    Agent {
        name: Name,
        bytes: Vec<u8>,
    },
    Stop(u8),
}
