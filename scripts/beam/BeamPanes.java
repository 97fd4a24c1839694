import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.testing.TestStream;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.AfterWatermark;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.Sessions;
import org.apache.beam.sdk.transforms.windowing.SlidingWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.TimestampedValue;
import org.joda.time.Duration;
import org.joda.time.Instant;

/** Runs a scenario on Beam's direct runner, one event at a time. */
final class BeamPanes {
    private static final Queue<String> PANES = new ConcurrentLinkedQueue<>();

    /** The lines that `braid windows` would print for Beam's panes. */
    static List<String> of(Scenario scenario) {
        var stream = TestStream.create(KvCoder.of(StringUtf8Coder.of(), VarLongCoder.of()));
        long watermark = Long.MIN_VALUE;
        for (var event : scenario.events()) {
            if (event.watermark() > watermark) {
                watermark = event.watermark();
                stream = stream.advanceWatermarkTo(Instant.ofEpochSecond(watermark));
            }
            var value = KV.of(event.key(), event.value());
            stream = stream.addElements(TimestampedValue.of(value, Instant.ofEpochSecond(event.time())));
        }
        var pipeline = Pipeline.create();
        pipeline.apply(stream.advanceWatermarkToInfinity())
                .apply(window(scenario))
                .apply(GroupByKey.create())
                .apply(ParDo.of(new Collect()));
        PANES.clear();
        pipeline.run().waitUntilFinish();
        return List.copyOf(PANES);
    }

    static String line(String key, long start, long end, String timing, long count, long sum) {
        return "{\"key\":\"" + key + "\",\"start\":" + start + ",\"end\":" + end
                + ",\"timing\":\"" + timing + "\",\"count\":" + count + ",\"sum\":" + sum + "}";
    }

    private static Window<KV<String, Long>> window(Scenario scenario) {
        var size = Duration.standardSeconds(scenario.size());
        var step = Duration.standardSeconds(scenario.step());
        Window<KV<String, Long>> window = Window.into(
                scenario.step() == 0 ? Sessions.withGapDuration(size)
                : step.equals(size) ? FixedWindows.of(size) : SlidingWindows.of(size).every(step));
        var trigger = AfterWatermark.pastEndOfWindow().withLateFirings(AfterPane.elementCountAtLeast(1));
        if (scenario.early() > 0) {
            trigger = trigger.withEarlyFirings(AfterPane.elementCountAtLeast(scenario.early()));
        }
        window = window.triggering(trigger).withAllowedLateness(Duration.standardSeconds(Scenario.LATENESS));
        return scenario.discard() ? window.discardingFiredPanes() : window.accumulatingFiredPanes();
    }

    static final class Collect extends DoFn<KV<String, Iterable<Long>>, Void> {
        private static final long serialVersionUID = 1;

        @ProcessElement
        public void process(ProcessContext context, IntervalWindow window) {
            long count = 0;
            long sum = 0;
            for (long value : context.element().getValue()) {
                count++;
                sum += value;
            }
            PANES.add(line(
                    context.element().getKey(),
                    window.start().getMillis() / 1000,
                    window.end().getMillis() / 1000,
                    context.pane().getTiming().name().toLowerCase(Locale.ROOT),
                    count,
                    sum));
        }
    }
}
