import java.io.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * Reads scripts, takes their steps on a ThreadPoolExecutor, and describes it at rest after each.
 *
 * <p>Each task is one letter: q queued, r running, i running and interrupted, V gave its value,
 * F failed, X cancelled before it started, D discarded, R refused, C run by its caller.
 *
 * <p>A comment that begins "Ours" marks a deliberate difference, which the driver makes up for.
 */
public class Driver {
    public static void main(String[] arguments) throws Exception {
        Driver driver = null;
        for (String line : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
            String[] words = line.split(" ");
            if (!words[0].equals("Pool")) {
                System.out.println(driver.take(words));
                continue;
            }
            if (driver != null) {
                driver.pool.shutdownNow();
                driver.jobs.forEach(job -> job.gate.complete(false));
            }
            driver = new Driver(words);
        }
    }

    final ThreadPoolExecutor pool;
    final boolean briefKeepAlive;
    final List<Job> jobs = new ArrayList<>();
    final List<Thread> threads = new CopyOnWriteArrayList<>();
    final Thread caller = Thread.currentThread();
    String policy;

    Driver(String[] words) {
        policy = words[3];
        briefKeepAlive = Boolean.parseBoolean(words[4]);
        BlockingQueue<Runnable> queue = switch (words[6]) {
            case "Synchronous" -> new SynchronousQueue<>();
            case "Array" -> new ArrayBlockingQueue<>(Integer.parseInt(words[7]));
            case "Linked" -> new LinkedBlockingQueue<>(Integer.parseInt(words[7]));
            case "Unbounded" -> new LinkedBlockingQueue<>();
            // Ours keeps equal priorities in the order they came.
            case "Priority" -> new PriorityBlockingQueue<>(1, Comparator
                .comparingInt((Runnable task) -> -((Ticket) task).job.priority)
                .thenComparingInt(task -> ((Ticket) task).job.id));
            default -> throw new IllegalArgumentException(words[6]);
        };
        pool = new ThreadPoolExecutor(Integer.parseInt(words[1]), Integer.parseInt(words[2]),
            1, briefKeepAlive ? TimeUnit.NANOSECONDS : TimeUnit.HOURS,
            queue, this::newThread, this::reject);
        pool.allowCoreThreadTimeOut(Boolean.parseBoolean(words[5]));
    }

    Thread newThread(Runnable body) {
        Thread thread = new Thread(body);
        thread.setDaemon(true);
        threads.add(thread);
        return thread;
    }

    void reject(Runnable task, ThreadPoolExecutor pool) {
        // Ours refuses after shutdown whatever the policy, and when there is nothing to evict.
        boolean nothingToEvict = policy.equals("DiscardOldest") && pool.getQueue().isEmpty();
        String applied = pool.isShutdown() || nothingToEvict ? "Abort" : policy;
        // Ours settles the handle of a task that a policy drops.
        RejectedExecutionHandler handler = switch (applied) {
            case "Abort" -> new ThreadPoolExecutor.AbortPolicy();
            case "CallerRuns" -> new ThreadPoolExecutor.CallerRunsPolicy();
            case "Discard" -> {
                ((Ticket) task).job.end = 'D';
                yield new ThreadPoolExecutor.DiscardPolicy();
            }
            case "DiscardOldest" -> {
                ((Ticket) pool.getQueue().peek()).job.end = 'D';
                yield new ThreadPoolExecutor.DiscardOldestPolicy();
            }
            default -> throw new IllegalArgumentException(policy);
        };
        handler.rejectedExecution(task, pool);
    }

    String take(String[] words) {
        List<Runnable> returned = List.of();
        switch (words[0]) {
            case "Submit" -> submit(Integer.parseInt(words[1]));
            case "Finish", "Fail" -> pick(words[1], "ri").ifPresent(job -> {
                job.gate.complete(words[0].equals("Fail"));
                await(() -> job.end != 0);
            });
            case "Cancel" -> pick(words[1], "qr").ifPresent(this::cancel);
            case "Resize" -> resize(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
            case "SetPolicy" -> policy = words[1];
            case "Prestart" -> pool.prestartAllCoreThreads();
            case "Shutdown" -> pool.shutdown();
            case "ShutdownNow" -> returned = pool.shutdownNow();
            default -> throw new IllegalArgumentException(words[0]);
        }
        // Ours settles the handle of a returned task that is dropped.
        returned.forEach(task -> ((Ticket) task).job.end = 'X');
        await(this::isAtRest);
        return "size=" + pool.getPoolSize() + " largest=" + pool.getLargestPoolSize()
            + " active=" + pool.getActiveCount() + " queued=" + pool.getQueue().size()
            + " completed=" + pool.getCompletedTaskCount()
            + " shutdown=" + pool.isShutdown() + " terminated=" + pool.isTerminated()
            + " returned=" + returned.stream().map(task -> ((Ticket) task).job.id).toList()
            + " tasks=" + jobs.stream().map(job -> "" + job.letter()).collect(Collectors.joining());
    }

    void submit(int priority) {
        Job job = new Job(jobs.size(), priority);
        jobs.add(job);
        try {
            pool.execute(job.ticket);
        } catch (RejectedExecutionException refusal) {
            job.end = 'R';
        }
    }

    void cancel(Job job) {
        job.ticket.cancel(true);
        // Ours frees a cancelled task's place at once.
        if (pool.remove(job.ticket)) {
            job.end = 'X';
        }
    }

    void resize(int core, int max) {
        // Ours takes both in one step. Here each must be valid beside the other's old value.
        pool.setMaximumPoolSize(Math.max(max, pool.getMaximumPoolSize()));
        pool.setCorePoolSize(core);
        pool.setMaximumPoolSize(max);
    }

    List<Job> jobsAt(String letters) {
        return jobs.stream().filter(job -> letters.indexOf(job.letter()) >= 0).toList();
    }

    Optional<Job> pick(String pick, String letters) {
        List<Job> fit = jobsAt(letters);
        return fit.stream().skip(Integer.parseInt(pick) % Math.max(fit.size(), 1)).findFirst();
    }

    /** Rest is when every worker is at a gate, or sleeps on the queue with no reason to wake. */
    boolean isAtRest() {
        int waiting = jobsAt("q").size();
        int atGates = jobsAt("ri").size();
        threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
        int size = threads.size();
        int mayIdle = pool.isShutdown() ? 0
            : !briefKeepAlive ? pool.getMaximumPoolSize()
            : pool.allowsCoreThreadTimeOut() ? 0 : pool.getCorePoolSize();
        return threads.stream().allMatch(this::isAsleep) && pool.getPoolSize() == size
            && pool.getActiveCount() == atGates && pool.getQueue().size() == waiting
            && (size == atGates || (waiting == 0 && size <= mayIdle));
    }

    boolean isAsleep(Thread thread) {
        // In this order, because a thread still shows as waiting until it wakes to an interrupt.
        boolean interrupted = thread.isInterrupted();
        Thread.State state = thread.getState();
        return !interrupted && (state == Thread.State.WAITING
            || (state == Thread.State.TIMED_WAITING && !briefKeepAlive));
    }

    static void await(BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("the JDK's pool did not come to rest");
            }
            Thread.yield();
        }
    }

    class Job implements Callable<Void> {
        final int id;
        final int priority;
        final Ticket ticket = new Ticket(this);
        /** Gives whether the task is to fail. */
        final CompletableFuture<Boolean> gate = new CompletableFuture<>();
        volatile boolean started;
        volatile boolean interrupted;
        volatile char end;

        Job(int id, int priority) {
            this.id = id;
            this.priority = priority;
        }

        @Override
        public Void call() throws Exception {
            if (Thread.currentThread() == caller) {
                end = 'C';
                return null;
            }
            started = true;
            while (!gate.isDone()) {
                try {
                    gate.get();
                } catch (InterruptedException interrupt) {
                    interrupted = true;
                }
            }
            // Ours reports what an interrupted task returns, where a Future says "cancelled".
            end = gate.get() ? 'F' : 'V';
            if (end == 'F') {
                throw new IllegalStateException("told to fail");
            }
            return null;
        }

        char letter() {
            return end != 0 ? end : !started ? 'q' : interrupted ? 'i' : 'r';
        }
    }

    static class Ticket extends FutureTask<Void> {
        final Job job;

        Ticket(Job job) {
            super(job);
            this.job = job;
        }
    }
}
