import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.TextLineInputFormat;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/**
 * `braid windows` on Flink's local cluster: WINDOW LAG PARALLELISM OUT EVENTS...
 *
 * It runs a job for each file in one JVM, and prints each job's seconds without the cluster's start.
 * To be at its best it aggregates as events come, reuses objects, keeps state on the heap, takes no
 * checkpoints, and reads only the plain form of a line.
 */
final class FlinkWindows {
    static void main(String[] arguments) throws Exception {
        var lag = Duration.ofSeconds(Long.parseLong(arguments[1]));
        for (int file = 4; file < arguments.length; file++) {
            var flink = StreamExecutionEnvironment.createLocalEnvironment(Integer.parseInt(arguments[2]));
            flink.getConfig().enableObjectReuse();
            var events = new org.apache.flink.core.fs.Path(arguments[file]);
            var lines = FileSource.forRecordStreamFormat(new TextLineInputFormat(), events).build();
            flink.fromSource(lines, WatermarkStrategy.noWatermarks(), "events")
                    .map(FlinkWindows::parse, Types.TUPLE(Types.STRING, Types.LONG, Types.LONG))
                    .assignTimestampsAndWatermarks(WatermarkStrategy
                            .<Tuple3<String, Long, Long>>forBoundedOutOfOrderness(lag)
                            .withTimestampAssigner((event, _) -> event.f1 * 1000))
                    .keyBy(event -> event.f0, Types.STRING)
                    .window(window(arguments[0]))
                    .aggregate(new Totals(), new Print(arguments[3]))
                    .sinkTo(new DiscardingSink<>());
            IO.println("seconds " + flink.execute().getNetRuntime() / 1000.0);
        }
    }

    /** The key, the time and the value. */
    private static Tuple3<String, Long, Long> parse(String line) {
        int key = "{\"key\":\"".length();
        int keyEnd = line.indexOf('"', key);
        int time = keyEnd + "\",\"time\":".length();
        int timeEnd = line.indexOf(',', time);
        return Tuple3.of(
                line.substring(key, keyEnd),
                Long.parseLong(line, time, timeEnd, 10),
                Long.parseLong(line, timeEnd + ",\"value\":".length(), line.length() - 1, 10));
    }

    private static WindowAssigner<Object, TimeWindow> window(String text) {
        var parts = text.split("[:/]");
        var size = Duration.ofSeconds(Long.parseLong(parts[1]));
        return switch (parts[0]) {
            case "fixed" -> TumblingEventTimeWindows.of(size);
            case "sliding" -> SlidingEventTimeWindows.of(size, Duration.ofSeconds(Long.parseLong(parts[2])));
            // Flink also merges sessions that only touch, which a shorter gap keeps apart.
            default -> EventTimeSessionWindows.withGap(size.minusMillis(1));
        };
    }

    /** The count and the sum. */
    static final class Totals implements AggregateFunction<Tuple3<String, Long, Long>, long[], long[]> {
        private static final long serialVersionUID = 1;

        @Override
        public long[] createAccumulator() {
            return new long[2];
        }

        @Override
        public long[] add(Tuple3<String, Long, Long> event, long[] totals) {
            totals[0]++;
            totals[1] += event.f2;
            return totals;
        }

        @Override
        public long[] merge(long[] totals, long[] other) {
            totals[0] += other[0];
            totals[1] += other[1];
            return totals;
        }

        @Override
        public long[] getResult(long[] totals) {
            return totals;
        }
    }

    /** Writes each task's panes to a file of its own. */
    static final class Print extends ProcessWindowFunction<long[], String, String, TimeWindow> {
        private static final long serialVersionUID = 1;

        private final String folder;
        private transient Writer file;

        Print(String folder) {
            this.folder = folder;
        }

        @Override
        public void open(OpenContext context) throws IOException {
            int task = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
            file = Files.newBufferedWriter(Path.of(folder, "flink-" + task));
        }

        @Override
        public void process(String key, Context context, Iterable<long[]> all, Collector<String> out)
                throws IOException {
            long[] totals = all.iterator().next();
            file.write("{\"key\":\"" + key + "\",\"start\":" + context.window().getStart() / 1000
                    + ",\"end\":" + Math.ceilDiv(context.window().getEnd(), 1000)
                    + ",\"timing\":\"on_time\",\"count\":" + totals[0] + ",\"sum\":" + totals[1] + "}\n");
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}
