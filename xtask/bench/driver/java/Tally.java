import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/** Counts finished tasks in a counter that each worker has to itself, as the Rust side does. */
final class Tally {
    private static final long PATIENCE = 30_000_000_000L;
    /** The slot in use; the others keep neighbours off its cache line. */
    private static final int SLOT = 16;
    private static final List<AtomicLongArray> COUNTERS = new CopyOnWriteArrayList<>();

    static final class Worker extends Thread {
        final AtomicLongArray counter = register();

        Worker(Runnable body) {
            super(body);
        }
    }

    static final class ForkWorker extends ForkJoinWorkerThread {
        final AtomicLongArray counter = register();

        ForkWorker(ForkJoinPool pool) {
            super(pool);
        }
    }

    private static AtomicLongArray register() {
        var counter = new AtomicLongArray(2 * SLOT);
        COUNTERS.add(counter);
        return counter;
    }

    static void count() {
        Thread thread = Thread.currentThread();
        var counter = thread instanceof Worker worker ? worker.counter : ((ForkWorker) thread).counter;
        counter.setRelease(SLOT, counter.getPlain(SLOT) + 1);
    }

    private static long total() {
        long total = 0;
        for (var counter : COUNTERS) {
            total += counter.get(SLOT);
        }
        return total;
    }

    /** Runs {@code offer}, which returns how many tasks it offered, and waits until all have run. */
    static long accounted(LongSupplier offer) {
        long before = total();
        long start = System.nanoTime();
        long offered = offer.getAsLong();
        long seen = 0;
        long seenAt = System.nanoTime();
        for (long ran; (ran = total() - before) != offered; ) {
            long now = System.nanoTime();
            if (ran > seen) {
                seen = ran;
                seenAt = now;
            }
            if (ran > offered || now - seenAt > PATIENCE) {
                throw new IllegalStateException(ran + " tasks ran, of " + offered);
            }
            double estimate = (double) (now - start) * (offered - ran) / Math.max(ran, 1);
            LockSupport.parkNanos((long) Math.min(Math.max(estimate / 8, 10_000), 2_000_000));
        }
        return offered;
    }
}
