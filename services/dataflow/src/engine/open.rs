//! The windows of one key.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use super::{Aggregate, Pane, Span, Time, Timing};

/// A list is fastest for the few windows that most keys have, and would be quadratic for many.
const LONGEST_LIST: usize = 32;

pub(super) struct OpenWindow<A> {
    pub span: Span,
    /// How many partials came since its last pane.
    pub unreported: u64,
    pub value: A,
}

impl<A: Aggregate> OpenWindow<A> {
    pub fn new(span: Span) -> Self {
        Self { span, unreported: 0, value: A::default() }
    }

    /// Merges two sessions.
    pub fn absorb(&mut self, mut other: Self) {
        if other.value.size() >= self.value.size() {
            std::mem::swap(&mut self.value, &mut other.value);
        }
        self.value.merge(&other.value);
        self.unreported += other.unreported;
        self.span.start = self.span.start.min(other.span.start);
        self.span.end = self.span.end.max(other.span.end);
    }

    pub fn fire<K>(
        &mut self,
        key: &K,
        timing: Timing,
        discard: bool,
        emit: &mut impl FnMut(Pane<K, A>),
    ) {
        emit(Pane { key, span: self.span, timing, value: &mut self.value });
        self.unreported = 0;
        if discard {
            self.value = A::default();
        }
    }
}

/// Windows in order of their ends, which is also that of their starts.
pub(super) enum OpenWindows<A> {
    List(Vec<OpenWindow<A>>),
    Tree(BTreeMap<Time, OpenWindow<A>>),
}

impl<A> OpenWindows<A> {
    pub fn new() -> Self {
        Self::List(Vec::with_capacity(1))
    }

    /// The first that ends after `time`.
    pub fn after(&mut self, time: Time) -> Option<&mut OpenWindow<A>> {
        match self {
            Self::List(list) => list.iter_mut().find(|open| open.span.end > time),
            Self::Tree(tree) => {
                tree.range_mut((Excluded(time), Unbounded)).next().map(|(_, open)| open)
            }
        }
    }

    pub fn prefetch(&self) {
        if let Self::List(list) = self {
            std::hint::black_box(list.iter().fold(0, |all, open| all ^ open.span.end));
        }
    }

    pub fn first(&mut self) -> Option<&mut OpenWindow<A>> {
        self.after(Time::MIN)
    }

    pub fn insert(&mut self, open: OpenWindow<A>) {
        match self {
            Self::List(list) if list.len() < LONGEST_LIST => {
                list.insert(list.partition_point(|other| other.span.end < open.span.end), open);
            }
            Self::List(list) => {
                let all = list.drain(..).chain([open]);
                *self = Self::Tree(all.map(|open| (open.span.end, open)).collect());
            }
            Self::Tree(tree) => drop(tree.insert(open.span.end, open)),
        }
    }

    /// Removes the first that ends after `time`, if `wanted` holds for it.
    pub fn take(&mut self, time: Time, wanted: impl Fn(Span) -> bool) -> Option<OpenWindow<A>> {
        let end = Some(self.after(time)?.span).filter(|&span| wanted(span))?.end;
        match self {
            Self::List(list) => Some(list.remove(list.partition_point(|open| open.span.end < end))),
            Self::Tree(tree) => tree.remove(&end),
        }
    }
}
