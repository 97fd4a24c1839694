//! The window operator: combine, exchange by key, then add to the windows in order of arrival.

use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Operator;
use timely::dataflow::operators::vec::Map;

use super::combine::{Share, combine};
use super::in_order::InOrder;
use super::state::{PREFETCH, State};
use super::{Aggregate, Batch, Event, Key, Pane, Stream, Windowing};

/// The operator lets its results go downstream after about this many, so that they do not pile up
/// when every window ends at once.
const RESULTS_PER_TURN: usize = 1 << 17;

pub struct Output<K, A, R> {
    pub results: Vec<R>,
    /// The events that no window took.
    pub dropped: Vec<Event<K, A>>,
}

/// Groups events by key and window. `report` turns each pane into any number of results.
pub fn windows<'scope, K: Key, A: Aggregate, R: 'static>(
    batches: Stream<'scope, Batch<Event<K, A>>>,
    windowing: Windowing,
    mut report: impl FnMut(Pane<K, A>, &mut Vec<R>) + 'static,
) -> Stream<'scope, Output<K, A, R>> {
    let scope = batches.scope();
    let workers = scope.peers();
    let shares = batches.flat_map(move |batch| combine(batch, &windowing, workers));
    shares.unary(Exchange::new(|share: &Share<K, A>| share.worker), "Windows", |_, info| {
        let activator = scope.activator_for(info.address);
        let (mut shares, mut state) = (InOrder::new(), State::new(windowing));
        move |input, output| {
            input.for_each(|stamp, share| shares.put(&stamp, share));
            while let Some((capability, share)) = shares.current() {
                let mut made = Output { results: Vec::new(), dropped: Vec::new() };
                let is_done = work(&mut state, share, &mut made, &mut report);
                output.session(capability).give(made);
                if !is_done {
                    return activator.activate();
                }
                shares.finish_current();
            }
        }
    })
}

/// Works through a share for one turn, and says whether that finished it.
fn work<K: Key, A: Aggregate, R>(
    state: &mut State<K, A>,
    share: &mut Share<K, A>,
    made: &mut Output<K, A, R>,
    report: &mut impl FnMut(Pane<K, A>, &mut Vec<R>),
) -> bool {
    while made.results.len() < RESULTS_PER_TURN {
        let mut emit = |pane: Pane<K, A>| report(pane, &mut made.results);
        let watermark = share.partials.front().map_or(share.watermark, |next| next.event.watermark);
        if state.run_timer(watermark, &mut emit) {
            continue;
        }
        if share.partials.len().is_multiple_of(PREFETCH) {
            state.prefetch(share.partials.iter().map(|partial| &partial.event.key));
        }
        let Some(partial) = share.partials.pop_front() else {
            if let Some(clock) = share.clock {
                state.trigger(clock, watermark, &mut emit);
            }
            return true;
        };
        made.dropped.extend(state.add(partial, &mut emit));
    }
    false
}
