package io.olc.model;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/** What this process may use. Each of the gateway's bounds is a share of these. */
public final class Resources {
    private Resources() {}

    public static long heapBytes() {
        return Runtime.getRuntime().maxMemory();
    }

    /** Open files and sockets. */
    public static long fileDescriptors() {
        return ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getMaxFileDescriptorCount()
                : Integer.MAX_VALUE;
    }
}
