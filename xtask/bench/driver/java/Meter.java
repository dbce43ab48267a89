import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.function.LongSupplier;

/** Warms a workload up, measures it, and gives the sample as the JSON that the driver reads. */
final class Meter {
    static final long DURATION = Long.getLong("bench.duration");
    private static final long LONGEST_WARM_UP = 2_000_000_000L;
    private static final int[] PERCENTILES = {10, 50, 75, 90, 99};

    /** One pass: nanoseconds of wall and CPU time for each task, and how many tasks ran. */
    record Pass(double wall, double cpu, long ran) {
        String json(double cost, long[] percentiles) {
            return "{\"cost\":%s,\"cpu\":%s,\"ran\":%s,\"percentiles\":%s}"
                    .formatted(cost, cpu, ran, Arrays.toString(percentiles));
        }
    }

    /** The system counts this in ticks, commonly of 10 ms. */
    private static long processCpu() {
        return ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getProcessCpuTime();
    }

    /** Exact, but without the collector's and compiler's threads. */
    private static long threadsCpu() {
        var threads = ManagementFactory.getThreadMXBean();
        return Arrays.stream(threads.getAllThreadIds()).map(threads::getThreadCpuTime).sum();
    }

    private static Pass pass(LongSupplier body, LongSupplier cpuClock) {
        long cpu = cpuClock.getAsLong();
        long start = System.nanoTime();
        long ran = body.getAsLong();
        double wall = System.nanoTime() - start;
        return new Pass(wall / ran, (double) (cpuClock.getAsLong() - cpu) / ran, ran);
    }

    /** Repeats {@code batch}, which returns how many tasks ran, for at least {@code nanos}. */
    private static Pass repeat(LongSupplier batch, long nanos) {
        return pass(() -> {
            long start = System.nanoTime();
            long ran = 0;
            do {
                ran += batch.getAsLong();
            } while (System.nanoTime() - start < nanos);
            return ran;
        }, Meter::processCpu);
    }

    /** Runs {@code batch} until the compiler is all but idle and a pass is no faster than the last. */
    static void warmUp(LongSupplier batch) {
        var compiler = ManagementFactory.getCompilationMXBean();
        long start = System.nanoTime();
        double last = repeat(batch, DURATION).wall();
        while (System.nanoTime() - start < LONGEST_WARM_UP) {
            long compiled = compiler.getTotalCompilationTime();
            Pass pass = repeat(batch, DURATION);
            double compiling = (compiler.getTotalCompilationTime() - compiled) * 1e6;
            if (compiling <= 0.02 * pass.wall() * pass.ran() && pass.wall() > 0.95 * last) {
                return;
            }
            last = pass.wall();
        }
    }

    static String throughput(LongSupplier batch) {
        warmUp(batch);
        Pass pass = repeat(batch, DURATION);
        return pass.json(pass.wall(), new long[0]);
    }

    /** For a pool that is mostly idle, and uses less CPU than a tick. */
    static Pass idle(LongSupplier body) {
        threadsCpu();
        return pass(body, Meter::threadsCpu);
    }

    static String latency(Pass pass, long[] latencies) {
        Arrays.sort(latencies);
        long[] percentiles = Arrays.stream(PERCENTILES)
                .mapToLong(percentile -> latencies[(percentile * latencies.length + 99) / 100 - 1])
                .toArray();
        return pass.json(percentiles[1], percentiles);
    }
}
