import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/** The workloads of the Rust side, on the JDK's pools. The driver sets the properties. */
public final class Workloads {
    private static final String WORKLOAD = System.getProperty("bench.workload");
    /** What this counts depends on the workload: bytes, levels, depth, tasks or timers. */
    private static final long SIZE = Long.getLong("bench.size");
    private static final int THREADS = Integer.getInteger("bench.threads");
    private static final int SUBMITTERS = Integer.getInteger("bench.submitters");
    private static final ExecutorService POOL = Pools.create(
            System.getProperty("bench.pool"), WORKLOAD, THREADS, Integer.getInteger("bench.capacity"));

    private static final int FLOOD = 1_000_000;
    private static final int STRIDE = 1_000;
    private static final long MILLI = 1_000_000;

    /** Written only when a value is impossible, which keeps the compiler from removing its source. */
    static volatile long sink;

    public static void main(String[] arguments) {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        System.out.println(switch (WORKLOAD) {
            case "flood" -> flood(n -> POOL.execute(nearEmpty(n)));
            case "priority" -> priority();
            case "results" -> Meter.throughput(() -> onSubmitters(Workloads::results));
            case "tree" -> Meter.throughput(() -> Tally.accounted(Workloads::tree));
            case "nested" -> Meter.throughput(Workloads::nested);
            case "work" -> work();
            case "cold" -> coldStart();
            case "trickle" -> trickle();
            case "churn" -> Meter.throughput(Workloads::churn);
            case "lateness" -> lateness();
            default -> throw new IllegalArgumentException(WORKLOAD);
        });
        System.exit(0);
    }

    private static void finish(long value) {
        if (value == -1) {
            sink = value;
        }
        Tally.count();
    }

    private static <T> T valueOf(Future<T> future) {
        try {
            return future.get();
        } catch (InterruptedException | ExecutionException error) {
            throw new IllegalStateException(error);
        }
    }

    private static long onSubmitters(LongSupplier body) {
        var others = new ArrayList<Future<Long>>();
        for (int i = 1; i < SUBMITTERS; i++) {
            var other = new FutureTask<>(body::getAsLong);
            new Thread(other).start();
            others.add(other);
        }
        return body.getAsLong() + others.stream().mapToLong(Workloads::valueOf).sum();
    }

    /** A task that holds {@code SIZE} bytes. */
    private static Runnable nearEmpty(long n) {
        if (SIZE == 0) {
            return Tally::count;
        }
        if (SIZE == 8) {
            return () -> finish(n);
        }
        long a = n + 1, b = n + 2, c = n + 3, d = n + 4;
        if (SIZE == 40) {
            return () -> finish(n + a + b + c + d);
        }
        long[] words = new long[(int) SIZE / 8];
        words[0] = n;
        return () -> finish(words[0]);
    }

    private static String flood(LongConsumer execute) {
        int share = FLOOD / SUBMITTERS;
        return Meter.throughput(() -> Tally.accounted(() -> onSubmitters(() -> {
            long giveUp = System.nanoTime() + 2 * Meter.DURATION;
            int offered = 0;
            while (offered < share && System.nanoTime() < giveUp) {
                offered = stride(execute, offered, Math.min(share, offered + STRIDE));
            }
            return offered;
        })));
    }

    private static int stride(LongConsumer execute, int from, int to) {
        for (int n = from; n < to; n++) {
            execute.accept(n);
        }
        return to;
    }

    /** Higher priority first and ties in order of arrival, as in our priority queue. */
    private record Ranked(int priority, long arrival) implements Runnable, Comparable<Ranked> {
        public void run() {
            finish(arrival);
        }

        public int compareTo(Ranked other) {
            int order = Integer.compare(other.priority, priority);
            return order != 0 ? order : Long.compare(arrival, other.arrival);
        }
    }

    private static String priority() {
        int[] keys = new SplittableRandom(1).longs(FLOOD, 0, SIZE).mapToInt(key -> (int) key).toArray();
        return flood(n -> POOL.execute(new Ranked(keys[(int) n], n)));
    }

    private static long results() {
        var futures = new ArrayList<Future<Long>>((int) SIZE);
        long end = System.nanoTime() + Meter.DURATION;
        long ran = 0;
        do {
            for (long left = STRIDE; left > 0; left -= SIZE) {
                submitAndJoin(futures);
                ran += SIZE;
            }
        } while (System.nanoTime() < end);
        return ran;
    }

    private static void submitAndJoin(ArrayList<Future<Long>> futures) {
        futures.clear();
        for (int i = 0; i < SIZE; i++) {
            long n = i;
            futures.add(POOL.submit(() -> n + 1));
        }
        for (int i = 0; i < SIZE; i++) {
            if (valueOf(futures.get(i)) != i + 1) {
                throw new IllegalStateException("a future gave another task's value");
            }
        }
    }

    private static final class Node extends RecursiveAction {
        private final int depth;

        Node(int depth) {
            this.depth = depth;
        }

        protected void compute() {
            if (depth > 0) {
                new Node(depth - 1).fork();
                new Node(depth - 1).fork();
            }
            Tally.count();
        }
    }

    private static void node(int depth) {
        if (depth > 0) {
            POOL.execute(() -> node(depth - 1));
            POOL.execute(() -> node(depth - 1));
        }
        Tally.count();
    }

    private static long tree() {
        int depth = (int) SIZE;
        if (POOL instanceof ForkJoinPool pool) {
            pool.execute(new Node(depth));
        } else {
            POOL.execute(() -> node(depth));
        }
        return (2L << depth) - 1;
    }

    /** Its value is a field, to spare the boxing of a {@code RecursiveTask}. */
    private static final class Subtree extends RecursiveAction {
        private final int depth;
        long leaves;

        Subtree(int depth) {
            this.depth = depth;
        }

        protected void compute() {
            leaves = leaves(depth);
        }
    }

    private static long leaves(int depth) {
        if (depth == 0) {
            return 1;
        }
        var there = new Subtree(depth - 1);
        there.fork();
        long here = leaves(depth - 1);
        there.join();
        return here + there.leaves;
    }

    private static long nested() {
        int depth = (int) SIZE;
        var root = new Subtree(depth);
        // With the pool's own invoke this thread might run the root, and fork into the common pool.
        POOL.execute(() -> root.invoke());
        root.join();
        if (root.leaves != 1L << depth) {
            throw new IllegalStateException("the tree had " + root.leaves + " leaves");
        }
        return root.leaves - 1;
    }

    private static void spinAndSleep(long state, long steps, long wait) {
        for (long step = 0; step < steps; step++) {
            state = (state ^ state >>> 29) * 0x9e3779b97f4a7c15L;
        }
        if (wait > 0) {
            pause(wait);
        }
        finish(state);
    }

    /** {@code Thread.sleep} rounds up to milliseconds, and a stray permit ends a park early. */
    private static void pause(long nanos) {
        long end = System.nanoTime() + nanos;
        for (long left = nanos; left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    private static String work() {
        long steps = Long.getLong("bench.steps");
        long wait = Long.getLong("bench.wait");
        boolean uneven = Boolean.getBoolean("bench.uneven");
        int share = (int) Math.max(1, SIZE * THREADS / SUBMITTERS);
        LongConsumer execute = n -> {
            long mine = uneven && n % 100 == 0 ? steps * 100 : steps;
            POOL.execute(() -> spinAndSleep(n + 1, mine, wait));
        };
        return Meter.throughput(() -> Tally.accounted(() -> onSubmitters(() -> stride(execute, 0, share))));
    }

    /** Executes the tasks that {@code task} makes, {@code gap} apart. */
    private static long drip(int tasks, long gap, IntFunction<Runnable> task) {
        return Tally.accounted(() -> {
            for (int i = 0; i < tasks; i++) {
                POOL.execute(task.apply(i));
                pause(gap);
            }
            return tasks;
        });
    }

    private static Runnable probe(long[] latencies, int index, long due) {
        return () -> {
            latencies[index] = System.nanoTime() - due;
            Tally.count();
        };
    }

    /** A trickle alone would take minutes to get compiled, so the warm-up has shorter gaps. */
    private static Meter.Pass warmDrip(IntFunction<Runnable> task) {
        Meter.warmUp(() -> drip(20_000, 0, task) + drip(2_000, 5_000, task));
        drip(20, MILLI, task);
        return Meter.idle(() -> drip(events(), MILLI, task));
    }

    private static int events() {
        return (int) Math.max(1, 2 * Meter.DURATION / MILLI);
    }

    private static String coldStart() {
        long[] latencies = new long[events()];
        // The last pass writes over what the warm-up has noted.
        Meter.Pass pass = warmDrip(i -> probe(latencies, i % latencies.length, System.nanoTime()));
        return Meter.latency(pass, latencies);
    }

    private static String trickle() {
        Meter.Pass pass = warmDrip(n -> () -> finish(n));
        return pass.json(pass.cpu(), new long[0]);
    }

    private static long churn() {
        var scheduler = (ScheduledExecutorService) POOL;
        var random = new SplittableRandom(1);
        var timers = new ArrayList<Future<?>>((int) SIZE);
        for (int i = 0; i < SIZE; i++) {
            long n = i;
            timers.add(scheduler.schedule(() -> finish(n), random.nextLong(3_600_000, 7_200_000), MILLISECONDS));
        }
        timers.forEach(timer -> timer.cancel(false));
        return SIZE;
    }

    private static long fire(long[] latencies, long spacing) {
        var scheduler = (ScheduledExecutorService) POOL;
        return Tally.accounted(() -> {
            for (int i = 0; i < latencies.length; i++) {
                long delay = (i + 5) * spacing;
                scheduler.schedule(probe(latencies, i, System.nanoTime() + delay), delay, NANOSECONDS);
            }
            pause((latencies.length + 5) * spacing);
            return latencies.length;
        });
    }

    private static String lateness() {
        Meter.warmUp(() -> fire(new long[10_000], 10_000));
        long[] latencies = new long[(int) SIZE];
        return Meter.latency(Meter.idle(() -> fire(latencies, 1_037_000)), latencies);
    }
}
