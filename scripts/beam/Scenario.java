import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Events, and the flags that they are windowed by. A step of 0 means sessions, with a gap of `size`. */
record Scenario(int size, int step, int early, boolean discard, List<Event> events) {
    static final int LAG = 3;
    static final int LATENESS = 20;

    /** `watermark` is the one that it meets. */
    record Event(String key, long time, long value, long watermark) {}

    /** Mostly a little out of order, and at times far behind. */
    static List<Event> disordered(long seed, int count) {
        var random = new Random(seed);
        var events = new ArrayList<Event>();
        long now = 100;
        while (events.size() < count) {
            now += random.nextInt(5);
            long time = now - random.nextInt(random.nextInt(3) == 0 ? 60 : 6);
            append(events, "k" + random.nextInt(3), time, random.nextInt(100));
        }
        return events;
    }

    static List<Event> at(long... times) {
        var events = new ArrayList<Event>();
        for (long time : times) {
            append(events, "k", time, 1L << events.size());
        }
        return events;
    }

    private static void append(List<Event> events, String key, long time, long value) {
        long watermark = events.stream().mapToLong(event -> event.time - LAG).max().orElse(0);
        events.add(new Event(key, time, value, watermark));
    }

    /** Without the events that Beam is known to treat otherwise. None of them moves the watermark. */
    Scenario agreed() {
        var kept = new ArrayList<Event>();
        for (var event : events) {
            long end = event.time + size;
            boolean hasExpired = end + LATENESS <= event.watermark;
            boolean mayJoinTwo = event.time < event.watermark && kept.stream()
                    .anyMatch(other -> other.key.equals(event.key) && other.time > event.time && other.time < end);
            if (step > 0 || !(hasExpired || early > 0 && mayJoinTwo)) {
                kept.add(event);
            }
        }
        return new Scenario(size, step, early, discard, kept);
    }

    List<String> flags() {
        String window = step == 0 ? "session:" + size
                : step == size ? "fixed:" + size : "sliding:" + size + "/" + step;
        var flags = new ArrayList<>(List.of("--window=" + window, "--lag=" + LAG, "--lateness=" + LATENESS));
        if (early > 0) {
            flags.add("--early=" + early);
        }
        if (discard) {
            flags.add("--discard");
        }
        return flags;
    }
}
