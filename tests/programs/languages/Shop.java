// Two clerks price baskets side by side, and book each order under one monitor.
public class Shop {
    static volatile long total;

    static long priceBasket(long seed, int items) {
        for (int i = 0; i < items; i++)
            seed = seed * 6364136223846793005L + (seed >>> 31);
        return seed;
    }

    static synchronized void bookOrder(long price) {
        total = priceBasket(price, 300_000);
    }

    static class Clerk extends Thread {
        @Override
        public void run() {
            for (int order = 0; order < 1200; order++)
                bookOrder(priceBasket(order, 30_000));
        }
    }

    public static void main(String[] arguments) {
        new Clerk().start();
        new Clerk().start();
    }
}
