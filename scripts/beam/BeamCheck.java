import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Requires the same panes of `braid windows` and of Beam. Its arguments are `braid` and a seed. */
final class BeamCheck {
    private static final int EVENTS = 120;

    private static String braid;

    static void main(String[] arguments) throws IOException, InterruptedException {
        braid = arguments[0];
        long seed = Long.parseLong(arguments[1]);
        for (int[] window : new int[][] {{15, 15}, {20, 8}, {8, 0}}) {
            for (boolean discard : new boolean[] {false, true}) {
                for (int early : new int[] {0, 2}) {
                    var events = Scenario.disordered(seed++, EVENTS);
                    compare(new Scenario(window[0], window[1], early, discard, events).agreed());
                }
            }
        }
        onlyBeamDropsAnOldEventWithinAnOpenSession();
        onlyBeamRestartsTheEarlyCountWhenAnEndedSessionJoinsAnOpenOne();
    }

    private static void compare(Scenario scenario) throws IOException, InterruptedException {
        var theirs = BeamPanes.of(scenario);
        require(scenario, braidPanes(scenario), theirs);
        if (theirs.stream().noneMatch(pane -> pane.contains("late"))) {
            throw new AssertionError("no pane of " + scenario.flags() + " was late");
        }
        IO.println(String.join(" ", scenario.flags()) + ": the same " + theirs.size() + " panes");
    }

    private static void onlyBeamDropsAnOldEventWithinAnOpenSession() throws IOException, InterruptedException {
        var scenario = new Scenario(8, 0, 0, false, Scenario.at(0, 7, 14, 21, 28, 35, 1));
        require(scenario, braidPanes(scenario), List.of(BeamPanes.line("k", 0, 43, "on_time", 7, 127)));
        require(scenario, BeamPanes.of(scenario), List.of(BeamPanes.line("k", 0, 43, "on_time", 6, 63)));
    }

    private static void onlyBeamRestartsTheEarlyCountWhenAnEndedSessionJoinsAnOpenOne()
            throws IOException, InterruptedException {
        var scenario = new Scenario(8, 0, 2, false, Scenario.at(0, 12, 6));
        String first = BeamPanes.line("k", 0, 8, "on_time", 1, 1);
        String early = BeamPanes.line("k", 0, 20, "early", 3, 7);
        String last = BeamPanes.line("k", 0, 20, "on_time", 3, 7);
        require(scenario, braidPanes(scenario), List.of(first, early, last));
        require(scenario, BeamPanes.of(scenario), List.of(first, last));
    }

    private static void require(Scenario scenario, List<String> found, List<String> expected) {
        var extra = without(found, expected);
        var missing = without(expected, found);
        if (!extra.isEmpty() || !missing.isEmpty()) {
            throw new AssertionError(scenario + "\nextra: " + extra + "\nmissing: " + missing);
        }
    }

    private static List<String> without(List<String> all, List<String> others) {
        var rest = new ArrayList<>(all);
        others.forEach(rest::remove);
        return rest;
    }

    private static List<String> braidPanes(Scenario scenario) throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of(braid, "windows", "--events=-", "--workers=2"));
        command.addAll(scenario.flags());
        var process = new ProcessBuilder(command).start();
        try (var input = process.outputWriter()) {
            for (var event : scenario.events()) {
                input.write("{\"key\":\"" + event.key() + "\",\"time\":" + event.time()
                        + ",\"value\":" + event.value() + "}\n");
            }
        }
        var panes = process.inputReader().readAllLines();
        if (process.waitFor() != 0) {
            throw new AssertionError("braid failed: " + process.errorReader().readAllAsString());
        }
        return panes;
    }
}
