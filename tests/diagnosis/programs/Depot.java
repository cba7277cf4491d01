// java Depot MODE [fixed]: the cases of tests/diagnosis/cases.py on a JVM.
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.ReentrantLock;

public class Depot {
    static volatile long sink;
    static boolean fixed;

    interface Job {
        void run(int worker) throws Exception;
    }

    static void mix(int microseconds) {
        long seed = sink;
        for (int i = 0; i < microseconds * 500; i++)
            seed = (seed ^ seed >>> 27) * 0x2545F4914F6CDD1DL + i;
        sink = seed;
    }

    static void onThreads(int count, Job job) throws Exception {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int worker = i;
            threads[i] = new Thread(() -> {
                try {
                    job.run(worker);
                } catch (Exception failure) {
                    throw new IllegalStateException(failure);
                }
            }, "worker-" + i);
            threads[i].start();
        }
        for (Thread thread : threads)
            thread.join();
    }

    static class Stock {
        final ReentrantLock lock = new ReentrantLock();

        synchronized void recount() {
            mix(700);
        }

        void reprice() {
            lock.lock();
            try {
                mix(700);
            } finally {
                lock.unlock();
            }
        }
    }

    record Node(Node left, Node right) {}

    static Node grow(int depth) {
        return depth == 0 ? null : new Node(grow(depth - 1), grow(depth - 1));
    }

    static void contend(boolean isMonitor) throws Exception {
        Stock shared = new Stock();
        onThreads(2, worker -> {
            Stock stock = fixed ? new Stock() : shared;
            for (int i = 0; i < 1300; i++) {
                mix(80);
                if (isMonitor)
                    stock.recount();
                else
                    stock.reprice();
            }
        });
    }

    static void allocate() throws Exception {
        onThreads(2, worker -> {
            Node[] forest = new Node[fixed ? 1 : 160];
            for (int i = 0; i < 1500; i++) {
                forest[i % forest.length] = grow(13);
                mix(400);
            }
        });
    }

    static void cross() throws Exception {
        Object[] doors = {new Object(), new Object()};
        CyclicBarrier both = new CyclicBarrier(2);
        onThreads(2, worker -> {
            synchronized (fixed ? new Object() : doors[worker]) {
                both.await();
                synchronized (doors[1 - worker]) {
                    mix(1000);
                }
            }
        });
    }

    static void stream() throws Exception {
        BlockingQueue<Integer> parcels = new ArrayBlockingQueue<>(8);
        int packers = fixed ? 2 : 1;
        onThreads(1 + packers, worker -> {
            for (int i = 0; i < (worker == 0 ? 1600 : 1600 / packers); i++) {
                if (worker == 0) {
                    mix(150);
                    parcels.put(i);
                } else {
                    pack(parcels.take());
                }
            }
        });
    }

    static void pack(int parcel) {
        mix(1100 + parcel % 2);
    }

    public static void main(String[] arguments) throws Exception {
        fixed = arguments.length > 1;
        switch (arguments[0]) {
            case "monitor" -> contend(true);
            case "reentrant" -> contend(false);
            case "collector" -> allocate();
            case "deadlock" -> cross();
            case "queue" -> stream();
            default -> new ServerSocket(0, 1, InetAddress.getLoopbackAddress()).accept();
        }
    }
}
