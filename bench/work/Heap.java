// Keeps 256 MiB alive while it makes garbage. ZGC puts its heap in shared memory.
public class Heap {
    public static void main(String[] args) throws InterruptedException {
        byte[][] live = new byte[4096][];
        for (int i = 0; i < 4 * live.length; i++) {
            live[i % live.length] = new byte[64 << 10];
        }
        Thread.sleep(1000);
    }
}
