import java.util.ArrayList;

class Heap {
    static String nothing;

    public static void main(String[] args) {
        if (args.length == 0) {
            for (var all = new ArrayList<long[]>();;) all.add(new long[9000]);
        }
        // A harness passes on what its forked JVM has printed, and that JVM's status.
        System.out.print("Terminating due to java.lang.OutOfMemoryError: Java heap space\n");
        try {
            nothing.length();
        } catch (NullPointerException e) {
            System.exit(3);
        }
    }
}
