import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Sets up each of the JDK's pools as its documentation recommends for the workload. */
final class Pools {
    static ExecutorService create(String pool, String workload, int threads, Integer capacity) {
        switch (pool) {
            case "ForkJoinPool":
                // Asynchronous mode is for tasks that are never joined, and do not form a tree.
                boolean async = !workload.equals("tree") && !workload.equals("nested");
                return new ForkJoinPool(threads, Tally.ForkWorker::new, null, async);
            case "ScheduledThreadPoolExecutor":
                var scheduler = new ScheduledThreadPoolExecutor(threads, Tally.Worker::new);
                scheduler.setRemoveOnCancelPolicy(true);
                return scheduler;
            default:
                var queue = queue(workload, capacity);
                return new ThreadPoolExecutor(
                        threads, threads, 0, TimeUnit.SECONDS, queue, Tally.Worker::new, Pools::waitForRoom);
        }
    }

    private static BlockingQueue<Runnable> queue(String workload, Integer capacity) {
        if (workload.equals("priority")) {
            return new PriorityBlockingQueue<>();
        }
        if (capacity == null) {
            return new LinkedBlockingQueue<>();
        }
        return capacity == 0 ? new SynchronousQueue<>() : new ArrayBlockingQueue<>(capacity);
    }

    private static void waitForRoom(Runnable task, ThreadPoolExecutor pool) {
        try {
            pool.getQueue().put(task);
        } catch (InterruptedException interrupt) {
            throw new IllegalStateException(interrupt);
        }
    }
}
