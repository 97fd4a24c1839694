//! The rules of `braid windows`, as plainly as they can be written.

/// A key, a time and a value.
pub type Event = (u8, i64, i64);
/// A key, start, end, timing, count and sum.
pub type Pane = (u8, i64, i64, String, u64, i64);

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// The size of a window, or a session's gap.
    pub size: i64,
    /// `None` for sessions.
    pub step: Option<i64>,
    pub lag: i64,
    pub lateness: i64,
    pub early: Option<u64>,
    pub discard: bool,
}

#[derive(Default)]
struct Window {
    key: u8,
    start: i64,
    end: i64,
    all: Vec<i64>,
    unreported: Vec<i64>,
}

/// The panes in order, and the places of the events that no window takes.
pub fn run(rules: Rules, events: &[Event]) -> (Vec<Pane>, Vec<u64>) {
    let (mut panes, mut rejects, mut windows) = (Vec::new(), Vec::new(), Vec::<Window>::new());
    let mut fire = |window: &mut Window, timing: &str| {
        let values = if rules.discard { &window.unreported } else { &window.all };
        let (count, sum) = (values.len() as u64, values.iter().sum());
        panes.push((window.key, window.start, window.end, timing.into(), count, sum));
        window.unreported.clear();
    };
    let mut watermark = i64::MIN;
    for (place, &(key, time, value)) in events.iter().enumerate() {
        let starts = match rules.step {
            Some(step) => {
                (time - rules.size + 1..=time).filter(|start| start % step == 0).collect()
            }
            None => vec![time],
        };
        let mut is_taken = false;
        for start in starts {
            let end = start + rules.size;
            let mut window = Window { key, start, end, all: vec![value], unreported: vec![value] };
            let joins = |other: &mut Window| match rules.step {
                Some(_) => other.key == key && other.start == start,
                None => other.key == key && other.start < end && start < other.end,
            };
            for other in windows.extract_if(.., joins) {
                (window.start, window.end) =
                    (window.start.min(other.start), window.end.max(other.end));
                window.all.extend(other.all);
                window.unreported.extend(other.unreported);
            }
            if window.end + rules.lateness <= watermark {
                continue;
            } else if window.end <= watermark {
                fire(&mut window, "late");
            } else if rules.early.is_some_and(|early| window.unreported.len() as u64 >= early) {
                fire(&mut window, "early");
            }
            windows.push(window);
            is_taken = true;
        }
        rejects.extend((!is_taken).then_some(place as u64));
        let before = watermark;
        watermark = if place + 1 == events.len() { i64::MAX } else { before.max(time - rules.lag) };
        for window in
            windows.iter_mut().filter(|window| before < window.end && window.end <= watermark)
        {
            fire(window, "on_time");
        }
        windows.retain(|window| window.end + rules.lateness > watermark);
    }
    panes.sort();
    (panes, rejects)
}
